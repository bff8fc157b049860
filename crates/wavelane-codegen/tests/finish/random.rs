//! Random instructions on a few registers, with random branches, meet more hazards than any real kernel.

use wavelane_codegen::finish::{Fence, Label, Step, Switches};
use wavelane_isa::Operand::{Const, Exec, Sgpr, Vcc, Vgpr};
use wavelane_isa::{Dim, DppCtrl, Flags, Format, ImageShape, Inst, Modifiers, Op, Operand, Scope, Type};

use crate::kit::{Machine, Parts, machine, machines};
use crate::llvm;

const LABELS: u32 = 5;

struct Generator {
    random: fastrand::Rng,
    machine: Machine,
    families: Vec<Vec<Op>>,
}

impl Generator {
    fn new(machine: Machine) -> Self {
        // Only clang's or ACO's kernels hold these, but for `v_movrel`, which needs an array.
        let unused =
            ["gpr_idx", "movrel", "s_buffer", "pc_b64", "v_swap", "v_nop", "etreg", "s_wait", "barrier", "sendmsg"];
        let is_used = |op: &Op| machine.0.has(*op) && !unused.iter().any(|name| op.name().contains(name));
        let is_valu = |op: Op| op.format().is_valu();
        let tests: [&dyn Fn(Op) -> bool; 16] = [
            &is_valu,
            &|op| op.dual_opcode().is_some(),
            &|op| op.is(Flags::TRANSCENDENTAL.or(Flags::DOT)),
            &|op| op.is(Flags::LANE_ACCESS.or(Flags::PERMUTE)),
            &|op| op.is(Flags::COMPARE),
            &|op| is_valu(op) && (op.info().srcs.contains(&Type::Mask) || op.info().defs[1] == Type::Mask),
            &|op| op.format().is_salu(),
            &|op| op.format().is_salu() && op.is(Flags::WRITES_EXEC) || matches!(op, Op::SMovB32 | Op::SMovB64),
            &|op| op.format() == Format::Smem && op.is(Flags::LOAD),
            &|op| op.format() == Format::Ds && op.info().srcs[0] != Type::None,
            &|op| op.format() == Format::Global && op.is(Flags::LOAD),
            &|op| op.format() == Format::Global && op.is(Flags::STORE.or(Flags::ATOMIC)),
            &|op| op.format() == Format::Scratch,
            &|op| op.is(Flags::SAMPLER),
            &|op| op.format() == Format::Image && !op.is(Flags::SAMPLER),
            &|op| op.format() == Format::TexelBuffer,
        ];
        let family =
            |test: &dyn Fn(Op) -> bool| Op::ALL.iter().copied().filter(is_used).filter(|&op| test(op)).collect();
        Self { random: fastrand::Rng::with_seed(1), machine, families: tests.map(family).into() }
    }

    fn operand(&mut self, ty: Type, scalar: bool) -> Operand {
        match (ty, self.random.u8(..8)) {
            (Type::None, _) => Operand::None,
            (Type::Mask, ..4) => Vcc,
            (Type::B32 | Type::B64, 0) if scalar => Vcc,
            _ if scalar || ty == Type::Mask => Sgpr(self.random.u8(..10)),
            _ => Vgpr(self.random.u8(..10)),
        }
    }

    fn attempt(&mut self, op: Op) -> Inst {
        let (info, mut inst) = (op.info(), Inst::new(op, &[], &[]));
        let scalar = info.format.is_salu() || info.format == Format::Smem;
        inst.defs = info.defs.map(|ty| self.operand(ty, scalar || op.is(Flags::SCALAR_RESULT)));
        for (source, ty) in inst.srcs.iter_mut().zip(info.srcs) {
            *source = match self.random.u8(..12) {
                0 if ty != Type::None && !info.format.is_vmem() && info.format != Format::Smem => Const(1),
                1 if info.format.is_vmem() => Operand::None,
                choice => self.operand(ty, scalar || choice > 8),
            };
        }
        match self.random.u8(..6) {
            0 if info.format.is_valu() => inst.mods = Modifiers::dpp(DppCtrl::RowShr(1).into()),
            1 if info.format.is_valu() && info.defs[0].is_16_bit() && info.tied.is_none() => inst.mods.op_sel = 8,
            2 | 3 if op.is(Flags::ATOMIC.or(Flags::COMPARE)) && info.format != Format::Ds => {
                inst.defs[0] = Operand::None
            }
            4 if matches!(op, Op::SMovB32 | Op::SMovB64) => inst.defs[0] = Exec,
            _ if op.name().contains("div_scale") => inst.srcs[1] = inst.srcs[0],
            _ => {}
        }
        if info.format == Format::Vop3p && !op.is(Flags::MIXED) {
            (inst.mods.op_sel, inst.mods.op_sel_hi) = (0, 0b111);
        }
        if info.format.is_texture() {
            inst.srcs[2] = Sgpr(4 * self.random.u8(..3));
        }
        if info.format == Format::Image {
            let (dim, split) = (Dim::ALL[self.random.usize(..Dim::ALL.len())], self.random.u8(..4));
            inst.mods = Modifiers::image(ImageShape { dim, dmask: self.random.u8(1..16), split });
            inst.srcs[1] = if op.is(Flags::SAMPLER) { Sgpr(4 * self.random.u8(..3)) } else { inst.srcs[1] };
            inst.srcs[3] = if split == 0 { Operand::None } else { self.operand(Type::B32, false) };
        }
        if let Some(tied) = info.tied.filter(|_| !info.format.is_texture() || inst.defs[0] != Operand::None) {
            inst.srcs[usize::from(tied)] = inst.defs[0];
        }
        inst
    }

    fn instruction(&mut self, family: usize) -> Option<Step> {
        let (op, (target, wave)) = (*self.random.choice(&self.families[family])?, self.machine);
        let is_legal = |mut inst: Inst| {
            let encoding = inst.shrink(target);
            let scales = !op.name().contains("div_scale") || inst.srcs[0] == inst.srcs[1];
            scales && inst.encode(encoding, target, wave).is_ok()
        };
        (0..200).map(|_| self.attempt(op)).find(|&inst| is_legal(inst)).map(Step::Inst)
    }

    /// Each kernel draws on a few families only, so that their hazards are not hidden by others' fixes.
    fn kernel(&mut self) -> Parts {
        let families = [(); 5].map(|()| self.random.usize(..self.families.len()));
        let mut steps = Vec::new();
        for label in 0..LABELS {
            steps.push(Step::Label(Label(label)));
            for _ in 0..self.random.u8(..16) {
                let family = families[self.random.usize(..families.len())];
                steps.extend(self.instruction(family));
            }
            let branch = [Op::SCbranchScc0, Op::SCbranchVccnz, Op::SCbranchExecz][self.random.usize(..3)];
            let scope = [Scope::Workgroup, Scope::Device][self.random.usize(..2)];
            let [acquire, release, shared, global] = [(); 4].map(|()| self.random.bool());
            match self.random.u8(..8) {
                0 => steps.extend([Step::Fence(Fence { scope, acquire, release, shared, global }), Step::Barrier]),
                1 => steps.push(Step::ConstantAddress { sgpr: 4, offset: 0 }),
                _ => steps.push(Step::Branch(branch, Label(self.random.u32(..LABELS)))),
            }
        }
        let switches = Switches { force_long_branches: self.random.u8(..8) == 0, ..Switches::default() };
        Parts { switches, scratch_bytes: 4 * self.random.u32(..2), ..Parts::new(self.machine, &steps) }
    }
}

fn files(machine: Machine, count: usize, change: impl Fn(&mut Switches)) -> Vec<String> {
    let mut generator = Generator::new(machine);
    let file = |_| {
        let mut parts = generator.kernel();
        change(&mut parts.switches);
        parts.finish(|finished| finished.mir())
    };
    (0..count).map(file).collect()
}

#[test]
#[ignore = "needs llc-22"]
fn llvm_adds_nothing_to_random_kernels() {
    const KERNELS: usize = 500;
    let names: Vec<String> = (0..KERNELS).map(|number| format!("kernel {number}")).collect();
    for machine in machines().chain([machine("gfx1151", 64)]) {
        llvm::assert_nothing_added(&files(machine, KERNELS, |_| ()), &names, machine);
    }
}

#[test]
#[ignore = "needs llc-22"]
fn llvm_notices_when_waits_or_hazard_fixes_are_left_out() {
    for machine in machines() {
        let noticed = |files: Vec<String>| llvm::additions(&files, machine).iter().any(Option::is_some);
        assert!(noticed(files(machine, 30, |switches| switches.omit_waits = true)));
        let has_hazards = machine.0.name != "gfx1030";
        assert_eq!(noticed(files(machine, 30, |switches| switches.omit_hazard_fixes = true)), has_hazards);
    }
}
