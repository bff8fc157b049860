//! Checks a kernel against the rules in [`crate::kernel`] and the types in [`crate::op`]. It shares nothing with the
//! passes that it checks.

use std::ops::Range;

use crate::{
    Access, AtomicOp, Coherence, EarlyOp, FloatOp, ImageKind, Inst, Kernel, Number, Op, Precision, Space, Ty, Value,
};

#[derive(Clone, Copy)]
struct Open {
    opener: Value,
    /// The last jump to it so far, and the last instruction that dominates all of them.
    jumps: Option<(Value, Value)>,
    /// The `End` of the innermost loop that it is or lies in.
    loop_end: Value,
}

struct Verifier<'a> {
    kernel: &'a Kernel,
    stage: Stage,
    open: Vec<Open>,
    /// For each instruction so far, its immediate dominator and the `End` of its loop.
    dominators: Vec<Value>,
    loop_ends: Vec<Value>,
    reachable: bool,
}

type Verdict = Result<(), &'static str>;

fn require(holds: bool, fault: &'static str) -> Verdict {
    if holds { Ok(()) } else { Err(fault) }
}

/// Which operations a kernel may hold.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Stage {
    /// Any, since the optimiser has yet to see it or to finish.
    Unfinished,
    /// No [`EarlyOp`].
    Finished,
}

impl Kernel {
    /// Names the first instruction that breaks a rule of the IR, or that the back end cannot take.
    pub fn verify(&self) -> Result<(), String> {
        self.verify_as(Stage::Finished)
    }

    pub(crate) fn verify_as(&self, stage: Stage) -> Result<(), String> {
        let count = self.insts.len();
        let has_root = self.insts.first().is_some_and(|root| root.op == Op::Block);
        if !has_root || self.origins.len() != count || self.upper_bounds.len() != count {
            return Err("the root or a side table is missing".into());
        }
        self.find_fault(stage).map_err(|(value, fault)| format!("`{}` {fault}", self.inst_text(value)))
    }

    /// The first faulty instruction of a kernel that has a root, and the rest of a sentence about it.
    pub(crate) fn find_fault(&self, stage: Stage) -> Result<(), (Value, &'static str)> {
        let values = (0..self.insts.len() as u32).map(Value);
        let mut verifier =
            Verifier { kernel: self, stage, open: vec![], dominators: vec![], loop_ends: vec![], reachable: true };
        values.clone().try_for_each(|value| verifier.check(value).map_err(|fault| (value, fault)))?;
        if let Some(open) = verifier.open.last() {
            return Err((open.opener, "is never closed"));
        }
        let subtrees = subtrees(&verifier.dominators);
        let reaches = |operand: Value, user: Value| {
            matches!(self.inst(operand).op, Op::Const | Op::Undef)
                || subtrees[operand.index()].contains(&subtrees[user.index()].start)
                    && user < verifier.loop_ends[operand.index()]
        };
        let mut strays = values.filter(|&user| !self.args(user).iter().all(|&operand| reaches(operand, user)));
        strays
            .next()
            .map_or(Ok(()), |user| Err((user, "uses a value of a closed loop or one that does not dominate it")))
    }
}

/// Numbers a tree, whose parents come before their children, so that each subtree is a range.
fn subtrees(parents: &[Value]) -> Vec<Range<u32>> {
    let mut sizes = vec![1; parents.len()];
    for (node, parent) in parents.iter().enumerate().skip(1).rev() {
        sizes[parent.index()] += sizes[node];
    }
    let mut next = vec![1; parents.len()];
    let mut ranges = vec![0..sizes[0]; parents.len()];
    for (node, parent) in parents.iter().enumerate().skip(1) {
        ranges[node] = next[parent.index()]..next[parent.index()] + sizes[node];
        (next[parent.index()], next[node]) = (ranges[node].end, ranges[node].start + 1);
    }
    ranges
}

impl Verifier<'_> {
    fn check(&mut self, value: Value) -> Verdict {
        let (kernel, inst) = (self.kernel, self.kernel.inst(value));
        require(value == Value::ROOT || !self.open.is_empty(), "follows the root's end")?;
        let closes = matches!(inst.op, Op::Else | Op::End);
        require(self.reachable != closes, if closes { "is fallen into" } else { "is unreachable" })?;
        require(kernel.args(value).iter().all(|&operand| operand < value), "uses a later value")?;
        let is_early = matches!(inst.op, Op::Early(_));
        require(!is_early || self.stage == Stage::Unfinished, "is an operation that the optimiser must expand")?;
        require(keeps_checks_whole(kernel, value), "uses a `range` or an `index` other than as a checked address")?;
        self.dominators.push(Value(value.0.saturating_sub(1)));
        self.loop_ends.push(self.open.last().map_or(Value(u32::MAX), |open| open.loop_end));
        match inst.op {
            Op::Block | Op::Loop | Op::If => self.open_construct(value),
            Op::Else | Op::End => self.close_arm(value),
            Op::Jump => self.jump(value),
            Op::Const | Op::Undef => Ok(()),
            _ => {
                require(is_valid_form(kernel, inst), "is a form of its operation that does not exist")?;
                require(is_well_typed(kernel, value), "does not have operands of the right types")
            }
        }
    }

    fn open_construct(&mut self, value: Value) -> Verdict {
        let (kernel, inst) = (self.kernel, self.kernel.inst(value));
        let closer = if inst.op == Op::If { Op::Else } else { Op::End };
        let partner = kernel.insts.get(inst.imm as usize).filter(|partner| partner.op == closer);
        let has_end = |partner: &Inst| closer == Op::End || (partner.imm as usize) < kernel.insts.len();
        require(partner.is_some_and(has_end), "does not point to its next marker")?;
        let loop_end = if inst.op == Op::Loop { Value(inst.imm) } else { self.loop_ends[value.index()] };
        self.open.push(Open { opener: value, jumps: None, loop_end });
        let types = kernel.args(value).iter().map(|&operand| kernel.inst(operand).ty);
        match inst.op {
            Op::Loop => self.check_arguments(value, value),
            Op::If => require(types.eq([Ty::Bool]), "needs one condition"),
            _ => require(inst.arity == 0, "takes no operands"),
        }
    }

    fn close_arm(&mut self, value: Value) -> Verdict {
        let (kernel, inst) = (self.kernel, self.kernel.inst(value));
        let Open { opener, jumps, .. } = *self.open.last().ok_or("closes nothing")?;
        if inst.op == Op::Else {
            (self.dominators[value.index()], self.reachable) = (opener, true);
            return require(kernel.inst(opener).imm == value.0, "does not belong to the open If");
        }
        let is_loop = kernel.inst(opener).op == Op::Loop;
        self.open.pop();
        self.dominators[value.index()] = jumps.map_or(opener, |(_, dominator)| dominator);
        self.reachable = !is_loop && jumps.is_some();
        require(inst.imm == opener.0 && kernel.end_of(opener) == value, "does not match the open construct")?;
        require(!is_loop || jumps.is_some(), "ends a loop with no back edge")
    }

    fn jump(&mut self, value: Value) -> Verdict {
        let target = Value(self.kernel.inst(value).imm);
        let depth = self.open.binary_search_by_key(&target, |open| open.opener).or(Err("has no open target"))?;
        let is_direct = depth + 1 == self.open.len();
        require(is_direct || self.kernel.inst(target).op == Op::Block, "leaves a construct for an If or a Loop")?;
        let (mut previous, dominator) = self.open[depth].jumps.unwrap_or((value, value));
        let mut common = value;
        while common != previous {
            let later = if common > previous { &mut common } else { &mut previous };
            *later = self.dominators[later.index()];
        }
        (self.open[depth].jumps, self.reachable) = (Some((value, dominator.min(common))), false);
        self.check_arguments(value, target)
    }

    fn check_arguments(&self, source: Value, target: Value) -> Verdict {
        let kernel = self.kernel;
        let params = kernel.insts[kernel.first_param(target).index()..].iter().take_while(|inst| inst.op == Op::Param);
        let given = kernel.args(source).iter().map(|&operand| (kernel.inst(operand).ty, target.0));
        require(given.eq(params.map(|param| (param.ty, param.imm))), "does not match its target's Params")
    }
}

/// Whether each `Range` and `Index` among the operands is where the expansion of checks will look for it.
fn keeps_checks_whole(kernel: &Kernel, value: Value) -> bool {
    let (op, operands) = (kernel.inst(value).op, kernel.args(value));
    let is_checked = is_checked(kernel, value);
    operands.iter().enumerate().all(|(place, &operand)| match kernel.inst(operand).op {
        Op::Early(EarlyOp::Range { .. }) => is_checked && place == 0,
        Op::Early(EarlyOp::Index) => is_checked && place == 1 || op == Op::Early(EarlyOp::Index) && place == 0,
        _ => true,
    })
}

fn is_checked(kernel: &Kernel, value: Value) -> bool {
    let is_range = |base: &Value| matches!(kernel.inst(*base).op, Op::Early(EarlyOp::Range { .. }));
    matches!(kernel.inst(value).op, Op::Load(access) | Op::Store(access) if access.space == Space::Global)
        && kernel.args(value).first().is_some_and(is_range)
}

/// Whether an operation's sizes, immediate and variant are among those that [`Op`] allows.
fn is_valid_form(kernel: &Kernel, inst: &Inst) -> bool {
    use FloatOp::*;
    let constant = |place: usize| kernel.constant(*inst.operands(&kernel.pool).get(place)?);
    match inst.op {
        Op::Argument => inst.imm.is_multiple_of(4),
        Op::WorkgroupId | Op::LocalId | Op::FirstLocalId => inst.imm < 3,
        Op::Float(op, Precision::F16x2) => matches!(op, Add | Mul | Fma | Min | Max | Neg),
        Op::Float(op, Precision::F16) => op != FrexpExponent,
        Op::Float(op, Precision::F64) => !matches!(op, Exp2 | Log2 | SinTurns | CosTurns),
        Op::FloatCompare(_, precision) => precision != Precision::F16x2,
        Op::Convert { from, to } => {
            let has = |number: Number| from == number || to == number;
            from != to && (has(Number::F32) || has(Number::F64) && !has(Number::F16))
        }
        Op::Load(access) | Op::Store(access) if access.space == Space::Registers => {
            let word = inst.imm.checked_add(constant(0).unwrap_or(0));
            (access.bytes, access.coherence) == (4, Coherence::Plain)
                && word.is_some_and(|word| word < kernel.interface.array_words)
        }
        Op::Load(Access { space, bytes, align, coherence }) | Op::Store(Access { space, bytes, align, coherence }) => {
            let may_be_constant = space == Space::Global && matches!(inst.op, Op::Load(_));
            matches!(bytes, 1 | 2 | 4 | 8 | 12 | 16)
                && (align.is_power_of_two() && (bytes.min(4)..=16).contains(&align))
                && (coherence != Coherence::Constant || may_be_constant)
        }
        Op::Atomic(op, space, _) => space == Space::Shared || space == Space::Global && op != AtomicOp::AddF32,
        Op::Image(op) => op.is_valid() && inst.imm < if op.kind == ImageKind::Gather { 4 } else { 1 },
        Op::Reduce(_) => inst.imm.is_power_of_two() && (2..=kernel.interface.wave_size).contains(&inst.imm),
        Op::Early(EarlyOp::LoadSlot { bytes } | EarlyOp::StoreSlot { bytes }) => {
            matches!(bytes, 1 | 2 | 4) && constant(0).is_some_and(|slot| (slot as usize) < kernel.slots.len())
        }
        Op::Early(EarlyOp::Range { scalar_bytes }) => matches!(scalar_bytes, 1 | 2 | 4 | 8),
        Op::Early(EarlyOp::Index) => constant(2).is_some(),
        _ => true,
    }
}

fn is_well_typed(kernel: &Kernel, value: Value) -> bool {
    use Ty::{Bool, Void, W1, W2};
    let inst = kernel.inst(value);
    let types: Vec<Ty> = kernel.args(value).iter().map(|&operand| kernel.inst(operand).ty).collect();
    let (ty, first) = (inst.ty, types.first().copied().unwrap_or(Void));
    let is = |result: Ty, operands: &[Ty]| ty == result && types == operands;
    let float = |precision: Precision| if precision == Precision::F64 { W2 } else { W1 };
    let number = |number: Number| if number == Number::F64 { W2 } else { W1 };
    let access = |space: Space, result: Ty, data: &[Ty]| {
        let address: &[Ty] = match (space, &types[..]) {
            (_, [_, W2, ..]) if is_checked(kernel, value) => &[W2, W2],
            (Space::Global, _) => &[W2, W1],
            _ => &[W1],
        };
        types.split_at_checked(address.len()) == Some((address, data)) && ty == result
    };
    let of_bytes = |bytes: u8| Ty::of_words(usize::from(bytes).div_ceil(4));
    let ballot = if kernel.interface.wave_size == 64 { W2 } else { W1 };
    match inst.op {
        Op::Param => matches!(kernel.inst(Value(value.0 - 1)).op, Op::Param | Op::End | Op::Loop) && is(ty, &[]),
        Op::Tuple | Op::Bundle => ty.words() > 1 && is(ty, &[W1; 16][..ty.words()]),
        Op::Extract => is(W1, &[first]) && first.words() > (inst.imm as usize).max(1),
        Op::Argument | Op::WorkgroupId | Op::LocalId | Op::FirstLocalId | Op::LaneId => is(W1, &[]),
        Op::ConstantData | Op::ArgumentAddress => is(W2, &[]),
        Op::Add | Op::Sub => is(W1, &[W1, W1]) || is(W2, &[W2, W2]),
        Op::And | Op::Or | Op::Xor => is(W1, &[W1, W1]) || is(Bool, &[Bool, Bool]),
        Op::Not | Op::ReadFirst => is(W1, &[W1]) || is(Bool, &[Bool]),
        Op::Shl | Op::ShrU | Op::ShrS => is(W1, &[W1, W1]) || is(W2, &[W2, W1]),
        Op::Mul | Op::MulHighU | Op::MulHighS | Op::PackHalves | Op::PackFloat8(_) | Op::Shuffle => is(W1, &[W1, W1]),
        Op::MinU | Op::MinS | Op::MaxU | Op::MaxS => is(W1, &[W1, W1]),
        Op::BitFieldU | Op::BitFieldS | Op::BitSelect | Op::Dot4 { .. } | Op::FloatDot { .. } | Op::Cube(_) => {
            is(W1, &[W1, W1, W1])
        }
        Op::BitCount | Op::BitReverse | Op::LeadingZeros | Op::TrailingZeros => is(W1, &[W1]),
        Op::Compare(_) => is(Bool, &[W1, W1]) || is(Bool, &[W2, W2]),
        Op::Select => is(W1, &[Bool, W1, W1]) || is(Bool, &[Bool; 3]),
        Op::Float(op, precision) => {
            let own = float(precision);
            match op {
                FloatOp::Fma => is(own, &[own; 3]),
                FloatOp::Add | FloatOp::Mul | FloatOp::Min | FloatOp::Max => is(own, &[own; 2]),
                FloatOp::Ldexp => is(own, &[own, W1]),
                FloatOp::FrexpExponent => is(W1, &[own]),
                _ => is(own, &[own]),
            }
        }
        Op::FloatCompare(_, precision) => is(Bool, &[float(precision); 2]),
        Op::Convert { from, to } => is(number(to), &[number(from)]),
        Op::Load(load) => access(load.space, of_bytes(load.bytes), &[]),
        Op::Store(store) => access(store.space, Void, &[of_bytes(store.bytes)]),
        Op::Atomic(op, space, _) => {
            let copies = if op == AtomicOp::CompareExchange { 2 } else { 1 };
            matches!(ty, W1 | W2) && access(space, ty, &[Ty::of_words(ty.words() * copies)])
        }
        Op::Image(op) => {
            let is_descriptor = |&it: &Value| match kernel.inst(it).ty {
                W1 => kernel.constant(it).is_some(),
                ty => ty == Ty::W3,
            };
            let third = kernel.args(value).get(2);
            let third_fits = match (op.kind, types.get(2)) {
                (ImageKind::Load, data) => data.is_none(),
                (ImageKind::Store, data) => data.is_some_and(|data| (1..=4).contains(&data.words())),
                (ImageKind::Atomic(op), data) => data == Some(if op == AtomicOp::CompareExchange { &W2 } else { &W1 }),
                _ => third.is_some_and(is_descriptor),
            };
            let address_fits = types.get(1).is_some_and(|address| address.words() == op.address_words());
            let has_operands = types.len() <= 3 && kernel.args(value).first().is_some_and(is_descriptor);
            has_operands && address_fits && third_fits && ty == op.result_type()
        }
        Op::MatrixMulAdd(_) => first.words() > 0 && ty.words() > 1 && is(ty, &[first, first, ty]),
        Op::Barrier | Op::Fence(_) => is(Void, &[]),
        Op::Ballot => is(ballot, &[Bool]),
        Op::InverseBallot => is(Bool, &[ballot]),
        Op::CountBelow => is(W1, &[ballot]),
        Op::Any => is(Bool, &[Bool]),
        Op::Reduce(_) | Op::InclusiveScan(_) | Op::ExclusiveScan(_) => is(W1, &[W1]) || is(W2, &[W2]),
        Op::Early(EarlyOp::Divide { .. }) => is(W1, &[W1, W1]) || is(W2, &[W2, W2]),
        Op::Early(EarlyOp::LoadSlot { .. }) => is(W1, &[W1, W1]),
        Op::Early(EarlyOp::StoreSlot { .. }) => is(Void, &[W1, W1, W1]),
        Op::Early(EarlyOp::Range { .. }) => is(W2, &[W2, W1]),
        Op::Early(EarlyOp::Index) => ty == W2 && matches!(types[..], [W1 | W2, W1 | W2, W1]),
        Op::Block | Op::Loop | Op::If | Op::Else | Op::End | Op::Jump | Op::Const | Op::Undef => false,
    }
}
