//! Wraps a few instructions in a code object and runs them.

use wavelane_codegen::finish::{Finisher, Item, Kernel, Label, LaunchNeeds, Step, Switches};
use wavelane_emu::{CodeObject, Error, Launch, Profile};
use wavelane_ir::{Argument, ArgumentKind, Interface};
use wavelane_isa::Operand::{Const, Exec, Sgpr, Vgpr};
use wavelane_isa::{Inst, Op, Operand, Target, Waitcnt, Wave};
use wavelane_memory::{AddressSpace, View};

/// The work-item's id at the start.
pub const ID: Operand = Vgpr(0);
/// What each lane that is on stores at the end, in its own word of the buffer.
pub const RESULT: Operand = Vgpr(1);
/// The buffer's address.
pub const BUFFER: Operand = Sgpr(2);
/// The offset of the lane's word.
pub const OFFSET: Operand = Vgpr(31);

pub const LDS_BYTES: u32 = 1024;
pub const SCRATCH_BYTES: u32 = 64;

#[derive(Clone, Copy)]
pub struct Machine {
    pub target: &'static Target,
    pub wave: Wave,
}

impl std::fmt::Display for Machine {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} wave{}", self.target.name, self.wave.lanes())
    }
}

impl Machine {
    pub fn new(name: &str, lanes: u32) -> Self {
        Self { target: Target::by_name(name).unwrap(), wave: Wave::from_lanes(lanes).unwrap() }
    }

    /// One target of each generation, at each of its wave sizes.
    pub fn all() -> impl Iterator<Item = Self> {
        let targets = ["gfx942", "gfx1030", "gfx1100", "gfx1201"].map(|name| Target::by_name(name).unwrap());
        targets.into_iter().flat_map(|target| target.waves.iter().map(move |&wave| Self { target, wave }))
    }

    pub fn lanes(self) -> u32 {
        self.wave.lanes()
    }

    pub fn set_exec(self, lanes: u64) -> Vec<Inst> {
        let halves = [(Exec, lanes), (Operand::ExecHi, lanes >> 32)].into_iter().take(self.wave.mask_dwords().into());
        halves.map(|(half, bits)| Inst::new(Op::SMovB32, &[half], &[Const(bits as u32)])).collect()
    }

    /// Leaves this many vector loads outstanding, and this many LDS instructions. 0 also waits for scalar loads.
    pub fn wait(self, loads: u8, lds: u8) -> Vec<Inst> {
        if self.target.has(Op::SWaitKmcnt) {
            let waits = [(Op::SWaitLoadcnt, loads), (Op::SWaitDscnt, lds), (Op::SWaitKmcnt, lds)];
            return waits.map(|(op, left)| Inst::immediate(op, left.into())).into();
        }
        vec![Inst::immediate(Op::SWaitcnt, Waitcnt { vm: loads, lgkm: lds }.pack(self.target.generation))]
    }

    /// A kernel of one wave, with exactly these instructions.
    pub fn kernel(self, body: &[Inst]) -> Snippet {
        self.program(&steps(body))
    }

    /// The same, with labels and branches.
    pub fn program(self, body: &[Step]) -> Snippet {
        let switches =
            Switches { omit_waits: true, omit_hazard_fixes: true, omit_dual_issue: true, ..Switches::default() };
        Snippet { machine: self, body: body.to_vec(), items: self.lanes(), scratch_bytes: SCRATCH_BYTES, switches }
    }
}

/// Shorthand for an instruction with at most one result.
pub fn inst(op: Op, result: Operand, sources: &[Operand]) -> Inst {
    Inst::new(op, &[result], sources)
}

pub fn steps(insts: &[Inst]) -> Vec<Step> {
    insts.iter().copied().map(Step::Inst).collect()
}

/// Runs `body` a number of times. Each loop needs a label of its own, and counts in the SGPR of that number.
pub fn repeat(label: u8, times: u32, body: &[Inst]) -> Vec<Step> {
    let (counter, label) = (Sgpr(label), Label(label.into()));
    let count =
        [inst(Op::SAddI32, counter, &[counter, Const(1)]), Inst::new(Op::SCmpEqU32, &[], &[counter, Const(times)])];
    let start = vec![Step::Inst(inst(Op::SMovB32, counter, &[Const(0)])), Step::Label(label)];
    [start, steps(body), steps(&count), vec![Step::Branch(Op::SCbranchScc0, label)]].concat()
}

pub struct Snippet {
    machine: Machine,
    body: Vec<Step>,
    items: u32,
    scratch_bytes: u32,
    switches: Switches,
}

impl Snippet {
    /// Lets the compiler add waits and hazard fixes.
    pub fn guarded(self) -> Self {
        Self { switches: Switches::default(), ..self }
    }

    pub fn items(self, items: u32) -> Self {
        Self { items, ..self }
    }

    pub fn scratch(self, scratch_bytes: u32) -> Self {
        Self { scratch_bytes, ..self }
    }

    pub fn code_object(&self) -> Vec<u8> {
        let Machine { target, wave } = self.machine;
        let start =
            [Inst::new(Op::SLoadB64, &[BUFFER], &[Sgpr(0)]), Inst::new(Op::VLshlrevB32, &[OFFSET], &[Const(2), ID])];
        let end = [Inst::new(Op::GlobalStoreB32, &[], &[OFFSET, RESULT, BUFFER]), Inst::immediate(Op::SEndpgm, 0)];
        let settle = [self.machine.wait(0, 0), vec![Inst::immediate(Op::SNop, 7)]].concat();
        let all = [steps(&start), steps(&settle), self.body.clone(), steps(&end)].concat();
        let code: Vec<Item> = all.into_iter().map(|step| Item { step, origin: 0 }).collect();
        let interface = Interface {
            name: "snippet".into(),
            workgroup_size: [self.items, 1, 1],
            arguments: vec![Argument { offset: 0, size: 8, kind: ArgumentKind::PushConstants }],
            argument_bytes: 8,
            ..Interface::default()
        };
        let launch = LaunchNeeds { local_id: [true, false, false], ..LaunchNeeds::default() };
        let (lds_bytes, scratch_bytes) = (LDS_BYTES, self.scratch_bytes);
        let kernel = Kernel {
            target,
            wave,
            interface: &interface,
            launch,
            arrays: (0, 0),
            lds_bytes,
            scratch_bytes,
            code: &code,
        };
        Finisher::default().finish(&kernel, self.switches).unwrap().code_object()
    }

    /// The buffer afterwards. Its word `i` starts as `1000 + i`.
    pub fn run(&self) -> Result<Vec<u32>, Error> {
        launch(&self.code_object(), self.items).map(|(words, _)| words)
    }
}

/// Runs one workgroup of a code object that takes a buffer with a word for each item.
pub fn launch(code_object: &[u8], items: u32) -> Result<(Vec<u32>, Profile), Error> {
    let mut memory = AddressSpace::default();
    let buffer = view_of(1000..1000 + items);
    let kernarg = memory.allocate("the buffer", buffer.clone()).unwrap().to_le_bytes();
    let mut launch = Launch::new([1; 3], [items, 1, 1], &kernarg);
    launch.step_limit = 10_000;
    let profile = CodeObject::parse(code_object)?.kernels()[0].launch(&launch, &memory)?;
    Ok((words_of(&buffer.to_vec()), profile))
}

pub fn bytes_of(words: impl IntoIterator<Item = u32>) -> Vec<u8> {
    words.into_iter().flat_map(u32::to_le_bytes).collect()
}

pub fn view_of(words: impl IntoIterator<Item = u32>) -> View {
    View::copy_of(&bytes_of(words)).unwrap()
}

pub fn words_of(bytes: &[u8]) -> Vec<u32> {
    bytes.as_chunks().0.iter().copied().map(u32::from_le_bytes).collect()
}
