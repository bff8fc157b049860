//! Builds kernels by hand.

use wavelane_codegen::finish::{Finished, Finisher, Item, Kernel, Label, LaunchNeeds, Step, Switches};
use wavelane_emu::{CodeObject, Launch};
use wavelane_ir::Interface;
use wavelane_isa::Operand::{Sgpr, Vgpr};
use wavelane_isa::{Inst, Op, Operand, Target, Wave};
use wavelane_memory::{AddressSpace, View};

pub type Machine = (&'static Target, Wave);

pub fn machine(name: &str, lanes: u32) -> Machine {
    (Target::by_name(name).unwrap(), Wave::from_lanes(lanes).unwrap())
}

/// One target of each generation, at each of its wave sizes.
pub fn machines() -> impl Iterator<Item = Machine> {
    let targets = ["gfx942", "gfx1030", "gfx1100", "gfx1201"].map(|name| Target::by_name(name).unwrap());
    targets.into_iter().flat_map(|target| target.waves.iter().map(move |&wave| (target, wave)))
}

pub fn inst(op: Op, defs: &[Operand], srcs: &[Operand]) -> Step {
    Step::Inst(Inst::new(op, defs, srcs))
}

/// A kernel's parts. Its code is the steps, then `s_endpgm`.
pub struct Parts {
    pub machine: Machine,
    pub interface: Interface,
    pub launch: LaunchNeeds,
    pub lds_bytes: u32,
    pub scratch_bytes: u32,
    pub switches: Switches,
    pub steps: Vec<Step>,
}

impl Parts {
    pub fn new(machine: Machine, steps: &[Step]) -> Self {
        let wave_size = machine.1.lanes();
        Self {
            machine,
            interface: Interface {
                name: "main".to_owned(),
                wave_size,
                workgroup_size: [256, 1, 1],
                ..Interface::default()
            },
            launch: LaunchNeeds::default(),
            lds_bytes: 0,
            scratch_bytes: 0,
            switches: Switches::default(),
            steps: steps.to_vec(),
        }
    }

    pub fn finish<T>(&self, read: impl FnOnce(&Finished) -> T) -> T {
        let Self { machine: (target, wave), ref interface, launch, lds_bytes, scratch_bytes, .. } = *self;
        let steps = self.steps.iter().copied().chain([inst(Op::SEndpgm, &[], &[])]);
        let code: &Vec<Item> = &steps.zip(0..).map(|(step, origin)| Item { step, origin }).collect();
        let kernel = Kernel { target, wave, interface, launch, arrays: (0, 0), lds_bytes, scratch_bytes, code };
        read(&Finisher::default().finish(&kernel, self.switches).unwrap())
    }

    /// Runs one workgroup on the emulator, with the address of `buffer` as its argument. Gives what the buffer then holds.
    pub fn run(&self, buffer: &[u32]) -> Vec<u32> {
        let object = CodeObject::parse(&self.finish(|finished| finished.code_object())).unwrap();
        let mut memory = AddressSpace::default();
        let view = View::copy_of(&Vec::from_iter(buffer.iter().flat_map(|word| word.to_le_bytes()))).unwrap();
        let argument = memory.allocate("buffer", view.clone()).unwrap().to_le_bytes();
        let launch = Launch::new([1; 3], self.interface.workgroup_size, &argument);
        object.kernels()[0].launch(&launch, &memory).unwrap();
        view.to_vec().as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)).collect()
    }
}

/// The instructions and labels of an assembly file's kernel, without `s_endpgm` and the hints.
pub fn code(assembly: &str) -> Vec<String> {
    let lines = assembly.lines().skip_while(|line| !line.ends_with(':')).skip(1).map(str::trim);
    let kept = lines
        .take_while(|&line| line != "s_endpgm")
        .filter(|line| !line.starts_with("s_delay_alu") && !line.starts_with("s_clause"));
    kept.map(str::to_owned).collect()
}

/// The finished code in one line: each wait and hazard fix in full, and any other instruction as a dot.
pub fn stalls(machine: Machine, steps: &[Step]) -> String {
    let switches = Switches { omit_dual_issue: true, ..Switches::default() };
    let lines = Parts { switches, ..Parts::new(machine, steps) }.finish(|finished| code(&finished.assembly()));
    let is_shown = |line: &str| ["s_wait", "s_nop", ".L"].iter().any(|start| line.starts_with(start));
    lines.iter().map(|line| if is_shown(line) { line } else { "." }).collect::<Vec<_>>().join(" ")
}

pub fn load(result: u8) -> Step {
    inst(Op::GlobalLoadB32, &[Vgpr(result)], &[Vgpr(0), Operand::None, Sgpr(0)])
}

pub fn store(data: u8) -> Step {
    inst(Op::GlobalStoreB32, &[], &[Vgpr(0), Vgpr(data), Sgpr(0)])
}

pub fn lds_load(result: u8) -> Step {
    inst(Op::DsLoadB32, &[Vgpr(result)], &[Vgpr(0)])
}

pub fn scalar_load(result: u8) -> Step {
    inst(Op::SLoadB32, &[Sgpr(result)], &[Sgpr(0)])
}

/// A vector instruction that reads the operand, and writes a register that nothing else uses.
pub fn read(operand: Operand) -> Step {
    inst(Op::VNotB32, &[Vgpr(30)], &[operand])
}

pub fn write(vgpr: u8) -> Step {
    inst(Op::VNotB32, &[Vgpr(vgpr)], &[Operand::Const(0)])
}

pub fn label(number: u32) -> Step {
    Step::Label(Label(number))
}

pub fn branch(number: u32) -> Step {
    Step::Branch(Op::SCbranchScc1, Label(number))
}
