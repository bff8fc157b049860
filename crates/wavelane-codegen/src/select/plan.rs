//! What selection must know ahead: how often each value is used, which register file suits it, and where lanes wait.

use wavelane_ir::{
    Coherence, Divergence, FloatOp, Inst, IntCondition, Kernel, Number, Op, Precision, Space, Ty, Value,
};
use wavelane_isa::Target;

use crate::finish::LaunchNeeds;

#[derive(Clone, Copy, Default)]
struct Facts {
    /// Saturates, as only small counts matter.
    uses: u8,
    /// A bit for each of its first words that something reads.
    words_read: u8,
    /// Something other than a float addition or negation uses it.
    needs_rounding: bool,
    /// It lives in SGPRs. For a `Bool`, all its bits are equal; otherwise that is a mask of lanes.
    scalar: bool,
    /// The scalar unit computes it.
    on_salu: bool,
    /// The base of the accesses that it is the offset of. The root, if it has other uses or they have several.
    sole_base: Value,
    /// A `Param` that some jump gives a value from outside the SGPRs.
    fed_by_vector: bool,
    /// A construct at whose `End` lanes may wait while others run.
    masked: bool,
    /// A construct that some lanes may leave for good while others stay.
    loses_lanes: bool,
}

/// The outermost constructs that jumps from inside an open one go to.
#[derive(Clone, Copy)]
struct Exits {
    any: Value,
    /// Counting only jumps that leave other lanes behind.
    partial: Value,
    first_jump: usize,
}

#[derive(Default)]
pub struct Plan {
    pub needs: LaunchNeeds,
    /// Whether each word of the kernel's arguments is read.
    pub arguments: Vec<bool>,
    facts: Vec<Facts>,
    open: Vec<Exits>,
    /// The targets of jumps that have not yet crossed a masked construct.
    jumps: Vec<Value>,
}

/// A loop's `Param`s are first taken to be scalar. Those still wrong after this many passes read their first lane.
const FILE_PASSES: usize = 3;

impl Plan {
    pub fn run(&mut self, kernel: &Kernel, divergence: &Divergence, target: &Target) {
        self.facts.clear();
        self.facts.resize(kernel.insts.len(), Facts::default());
        self.survey(kernel, divergence);
        for _ in 0..FILE_PASSES {
            if self.choose_register_files(kernel, divergence, target) {
                break;
            }
        }
    }

    #[inline]
    pub fn uses(&self, value: Value) -> u8 {
        self.facts[value.index()].uses
    }

    pub fn words_read(&self, value: Value) -> u8 {
        self.facts[value.index()].words_read
    }

    #[inline]
    pub fn needs_rounding(&self, value: Value) -> bool {
        self.facts[value.index()].needs_rounding
    }

    #[inline]
    pub fn is_scalar(&self, value: Value) -> bool {
        self.facts[value.index()].scalar
    }

    #[inline]
    pub fn is_on_salu(&self, value: Value) -> bool {
        self.facts[value.index()].on_salu
    }

    /// Whether it is only ever the offset into one buffer.
    pub fn has_one_base(&self, offset: Value) -> bool {
        self.facts[offset.index()].sole_base != Value::ROOT
    }

    pub fn is_masked(&self, construct: Value) -> bool {
        self.facts[construct.index()].masked
    }

    pub fn loses_lanes(&self, construct: Value) -> bool {
        self.facts[construct.index()].loses_lanes
    }

    fn survey(&mut self, kernel: &Kernel, divergence: &Divergence) {
        self.needs = LaunchNeeds::default();
        self.arguments.clear();
        self.arguments.resize(kernel.interface.argument_bytes.div_ceil(4) as usize, false);
        self.jumps.clear();
        for (value, inst) in (0..).map(Value).zip(&kernel.insts) {
            let rounds = !matches!(inst.op, Op::Float(FloatOp::Add | FloatOp::Neg, _)) || inst.flags.is_exact();
            let base = match inst.op {
                Op::Load(access) | Op::Store(access) if access.space == Space::Global => inst.args[0],
                _ => Value::ROOT,
            };
            let words = if inst.op == Op::Extract { 1u8.unbounded_shl(inst.imm) } else { u8::MAX };
            for arg in kernel.args(value) {
                let facts = &mut self.facts[arg.index()];
                let is_sole =
                    base != Value::ROOT && *arg == inst.args[1] && (facts.uses == 0 || facts.sole_base == base);
                facts.sole_base = if is_sole { base } else { Value::ROOT };
                facts.uses = facts.uses.saturating_add(1);
                facts.words_read |= words;
                facts.needs_rounding |= rounds;
            }
            match inst.op {
                Op::Argument => self.arguments[inst.imm as usize / 4] = true,
                Op::WorkgroupId => self.needs.workgroup_id[inst.imm as usize] = true,
                Op::LocalId | Op::FirstLocalId => self.needs.local_id[inst.imm as usize] = true,
                Op::Block | Op::Loop | Op::If => {
                    self.facts[value.index()].masked = inst.op == Op::If && divergence.is_divergent(inst.args[0]);
                    self.open.push(Exits { any: value, partial: value, first_jump: self.jumps.len() });
                }
                Op::Jump => {
                    let exits = self.open.last_mut().expect("a jump stands in a construct");
                    exits.any = exits.any.min(Value(inst.imm));
                    self.jumps.push(Value(inst.imm));
                }
                Op::End => self.close(Value(inst.imm)),
                _ => {}
            }
        }
    }

    fn close(&mut self, construct: Value) {
        let mut exits = self.open.pop().expect("each `End` has an opener");
        if self.is_masked(construct) {
            exits.partial = exits.any;
            for target in self.jumps.drain(exits.first_jump..).filter(|&target| target < construct) {
                self.facts[target.index()].masked = true;
            }
        }
        self.facts[construct.index()].loses_lanes = exits.partial < construct;
        if let Some(outer) = self.open.last_mut() {
            (outer.any, outer.partial) = (outer.any.min(exits.any), outer.partial.min(exits.partial));
        }
    }

    /// Says whether every scalar `Param` is fed only scalars.
    fn choose_register_files(&mut self, kernel: &Kernel, divergence: &Divergence, target: &Target) -> bool {
        let splits_loads = target.hazards.split_loads && kernel.interface.wave_size == 64;
        let mut settled = true;
        for (value, inst) in (0..).map(Value).zip(&kernel.insts) {
            if matches!(inst.op, Op::Jump | Op::Loop) {
                let first = kernel.first_param(if inst.op == Op::Loop { value } else { Value(inst.imm) }).index();
                for (param, &arg) in (first..).zip(kernel.args(value)) {
                    if !self.is_scalar(arg) {
                        settled &= param > value.index() || !self.facts[param].scalar;
                        self.facts[param].fed_by_vector = true;
                    }
                }
                continue;
            }
            if inst.ty == Ty::Void || divergence.is_divergent(value) {
                continue;
            }
            let args = kernel.args(value);
            let scalar = |args: &[Value]| args.iter().all(|&arg| self.is_scalar(arg));
            let uniform = |args: &[Value]| args.iter().all(|&arg| !divergence.is_divergent(arg));
            let on_salu = match inst.op {
                Op::Param => !self.facts[value.index()].fed_by_vector,
                Op::Select => scalar(&args[1..]) && uniform(&args[..1]),
                Op::Ballot | Op::Any | Op::ReadFirst => true,
                Op::Shuffle => scalar(&args[..1]) || !uniform(&args[..1]),
                Op::Load(access) => access.coherence == Coherence::Constant && access.bytes >= 4 && uniform(args),
                _ => scalar(args) && has_scalar_form(kernel, inst, target),
            };
            // What follows a conversion to an integer is mostly addresses and counts, which belong in SGPRs.
            let moves_over = match inst.op {
                Op::Convert { to: Number::U32 | Number::I32, .. } => true,
                // A load that races with a write is uniform only if one lane's result serves for all.
                Op::Load(access) if access.coherence == Coherence::Device && splits_loads => true,
                Op::Reduce(_) | Op::Tuple | Op::Bundle => false,
                _ => inst.ty != Ty::Bool && !uniform(args),
            };
            let facts = &mut self.facts[value.index()];
            (facts.on_salu, facts.scalar) = (on_salu, on_salu || moves_over);
        }
        settled
    }
}

fn has_scalar_form(kernel: &Kernel, inst: &Inst, target: &Target) -> bool {
    use FloatOp::*;
    match inst.op {
        Op::Const | Op::Undef | Op::Tuple | Op::Extract => true,
        Op::Argument | Op::ConstantData | Op::ArgumentAddress | Op::WorkgroupId | Op::FirstLocalId => true,
        Op::Add | Op::Sub | Op::Mul | Op::MulHighU | Op::MulHighS | Op::MinU | Op::MinS | Op::MaxU | Op::MaxS => true,
        Op::And | Op::Or | Op::Xor | Op::Not | Op::Shl | Op::ShrU | Op::ShrS | Op::PackHalves => true,
        Op::BitSelect | Op::BitCount | Op::BitReverse | Op::LeadingZeros | Op::TrailingZeros => true,
        Op::BitFieldU | Op::BitFieldS => inst.args[1..].iter().all(|&arg| kernel.constant(arg).is_some()),
        Op::Compare(condition) => {
            kernel.inst(inst.args[0]).ty == Ty::W1 || matches!(condition, IntCondition::Eq | IntCondition::Ne)
        }
        Op::Float(Neg | Abs, _) => true,
        Op::Float(Add | Mul | Fma | Min | Max | Floor | Ceil | Trunc | RoundEven, Precision::F32)
        | Op::FloatCompare(_, Precision::F32) => target.scalar_float,
        Op::Convert { from, to } => {
            target.scalar_float
                && to != Number::F64
                && matches!(from, Number::U32 | Number::I32 | Number::F16 | Number::F32)
        }
        _ => false,
    }
}
