//! Measures each construct, and decides which to flatten into selects and which loops to unroll.

use super::guards;
use super::iterations::Exit;
use super::liveness::Liveness;
use super::unrolling::Grouping;
use crate::draft::{Draft, NONE, Variance};
use crate::properties::Class;
use crate::{Coherence, EarlyOp, FloatOp, Hint, Inst, Op, Precision, Space, Value};

/// The most that both arms of a flattened construct may cost, with its selects. A divergent branch costs mask
/// instructions and mostly runs both arms anyway, while a uniform one skips an arm for nothing.
const FLAT_COST: u32 = 12;
const UNIFORM_FLAT_COST: u32 = 4;
const HINTED_FLAT_COST: u32 = 256;

/// Sets of [`Space`]s.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Traffic {
    loads: u8,
    changes: u8,
}

impl Traffic {
    /// Stands for memory that nothing changes.
    const CONSTANT: u8 = 1 << Space::ALL.len();

    fn add(&mut self, op: Op) {
        match op {
            Op::Load(access) if access.coherence == Coherence::Constant => self.loads |= Self::CONSTANT,
            Op::Load(access) if access.coherence == Coherence::Plain && access.space != Space::Registers => {
                self.loads |= 1 << access.space as u8;
            }
            Op::Image(image) if image.coherence == Coherence::Constant => self.loads |= Self::CONSTANT,
            Op::Image(_) if op.class() == Class::Read => self.loads |= 1 << Space::Global as u8,
            Op::Load(_) | Op::Early(_) => {}
            _ => Space::ALL.iter().for_each(|&space| self.changes |= u8::from(op.may_change(space)) << space as u8),
        }
    }

    /// Whether some load could be issued before the previous iteration has ended.
    pub fn can_overlap(self) -> bool {
        self.loads & !self.changes != 0
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Summary {
    /// About how many machine instructions it holds, once the loops in it are unrolled.
    pub cost: u32,
    pub flatten: bool,
    /// For a loop to be unrolled, how often it repeats.
    pub iterations: Option<u32>,
    /// For a loop that stays one, whether its iterations are to run in groups.
    pub grouping: Option<Grouping>,
    /// For an `If`, that it is a loop's guard, whose first arm never runs.
    pub is_guard: bool,
    /// For a loop, the first and the last `If` that leaves it.
    pub exits: [Option<Exit>; 2],
    /// Nothing in it but pure operations, and jumps that selects can stand for.
    is_pure: bool,
    pub wants_constants: bool,
    pub multiplies_matrices: bool,
    /// A loop in it stays a loop.
    pub repeats: bool,
    pub holds_loops: bool,
    /// Something in it depends on which lanes run it together.
    pub needs_lockstep: bool,
    /// How many of the `If`s and barriers in it are to be kept, each of which ends a stretch that can be reordered.
    pub stops: u32,
    /// Some of those would stay even if the counters of the loops round them were constants.
    pub has_lasting_stop: bool,
    pub traffic: Traffic,
    /// The outermost construct that a jump in it goes to.
    outermost_target: u32,
}

#[derive(Debug, Default)]
pub(crate) struct Costs {
    summaries: Vec<Summary>,
    pub divides: bool,
    pub flattens: bool,
    pub unrolls: bool,
    /// Some loop is to run in groups, or to lose its guard.
    pub reshapes_loops: bool,
    pub has_packed_halves: bool,
    may_unroll: bool,
}

fn cost(inst: &Inst) -> u32 {
    use FloatOp::*;
    match inst.op {
        Op::Tuple | Op::Extract | Op::Not | Op::Float(Neg | Abs, _) | Op::Early(EarlyOp::Range { .. }) => 0,
        Op::Bundle => 0,
        Op::Early(EarlyOp::Index) | Op::MatrixMulAdd(_) => 1,
        Op::Float(Rcp | Rsq | Sqrt | Exp2 | Log2 | SinTurns | CosTurns, _) | Op::MulHighU | Op::MulHighS => 2,
        Op::Reduce(_) | Op::InclusiveScan(_) | Op::ExclusiveScan(_) => 8,
        Op::Early(EarlyOp::Divide { .. }) => 16,
        _ => inst.ty.words().max(1) as u32,
    }
}

impl Costs {
    #[inline]
    pub fn of(&self, id: u32) -> &Summary {
        &self.summaries[id as usize]
    }

    pub fn run(&mut self, draft: &Draft, liveness: &Liveness, may_flatten: bool, may_unroll: bool) {
        let empty = Summary {
            cost: 0,
            flatten: false,
            iterations: None,
            grouping: None,
            is_guard: false,
            exits: [None; 2],
            holds_loops: false,
            needs_lockstep: false,
            stops: 0,
            has_lasting_stop: false,
            traffic: Traffic::default(),
            is_pure: true,
            wants_constants: false,
            multiplies_matrices: false,
            repeats: false,
            outermost_target: NONE,
        };
        self.summaries.clear();
        self.summaries.resize(draft.constructs.len(), empty);
        (self.divides, self.flattens, self.unrolls) = (false, false, false);
        (self.reshapes_loops, self.has_packed_halves, self.may_unroll) = (false, false, may_unroll);
        for &value in &liveness.live {
            self.add_instruction(draft, draft.inst(value), value.0, draft.info(value).scope);
        }
        for id in (1..draft.constructs.len() as u32).rev().filter(|&id| liveness.is_live(draft.construct(id).open)) {
            match draft.construct(id).op {
                _ if draft.construct(id).is_transparent() => {}
                Op::Loop => self.close_loop(draft, id),
                _ => self.close_selection(draft, id, may_flatten),
            }
            let (inner, construct) = (*self.of(id), draft.construct(id));
            let is_lasting = inner.has_lasting_stop
                || may_unroll
                    && construct.op == Op::If
                    && construct.in_loop != NONE
                    && !(inner.flatten || inner.is_guard)
                    && !self.follows_any_counters(draft, draft.inst(Value(construct.open)).args[0]);
            let outer = &mut self.summaries[draft.construct(id).parent as usize];
            outer.cost = outer.cost.saturating_add(inner.cost);
            outer.holds_loops |= inner.holds_loops || draft.construct(id).op == Op::Loop;
            outer.stops += match draft.construct(id).op {
                _ if inner.flatten || inner.is_guard => 0,
                Op::If => inner.stops + 1,
                // Its exit goes.
                _ => inner.stops.saturating_sub(inner.iterations.is_some().into()),
            };
            outer.has_lasting_stop |= is_lasting;
            outer.traffic.loads |= inner.traffic.loads;
            outer.traffic.changes |= inner.traffic.changes;
            outer.needs_lockstep |= inner.needs_lockstep;
            outer.is_pure &= inner.is_pure;
            outer.repeats |= inner.repeats || draft.construct(id).op == Op::Loop && inner.iterations.is_none();
            outer.wants_constants |= inner.wants_constants;
            outer.multiplies_matrices |= inner.multiplies_matrices;
            outer.outermost_target = outer.outermost_target.min(inner.outermost_target);
        }
    }

    #[inline]
    fn add_instruction(&mut self, draft: &Draft, inst: &Inst, position: u32, scope: u32) {
        let summary = &mut self.summaries[scope as usize];
        match inst.op.class() {
            Class::Control if inst.op == Op::Jump => return self.add_jump(draft, inst.imm, position, scope),
            Class::Control => return,
            Class::Pure => {
                self.divides |= matches!(inst.op, Op::Early(EarlyOp::Divide { .. }));
                self.has_packed_halves |= matches!(inst.op, Op::Float(_, Precision::F16x2));
            }
            Class::Convergent | Class::Read | Class::Effect => {
                summary.traffic.add(inst.op);
                summary.needs_lockstep |= inst.op.needs_lockstep();
                summary.stops += u32::from(inst.op == Op::Barrier);
                summary.has_lasting_stop |= inst.op == Op::Barrier;
                summary.multiplies_matrices |= matches!(inst.op, Op::MatrixMulAdd(_));
                summary.is_pure = false;
                let is_indexed = draft.constant(inst.args[1]).is_none();
                summary.wants_constants |= matches!(inst.op, Op::Early(_) | Op::Shuffle) && is_indexed;
                if matches!(inst.op, Op::Early(_)) && !is_indexed {
                    // It will most likely be a variable.
                    return;
                }
            }
        }
        summary.cost += cost(inst);
    }

    fn add_jump(&mut self, draft: &Draft, target: u32, position: u32, scope: u32) {
        let summary = &mut self.summaries[scope as usize];
        summary.outermost_target = summary.outermost_target.min(target);
        let branch = draft.construct(scope);
        if branch.op == Op::If && branch.in_loop != NONE && target < branch.in_loop {
            let exit = Exit { branch: scope, when: position < branch.otherwise };
            if self.may_unroll && !branch.has_deep_jump && guards::is_guard(draft, branch.in_loop, exit) {
                (summary.is_guard, self.reshapes_loops) = (true, true);
                return;
            }
            let exits = &mut self.summaries[branch.in_loop as usize].exits;
            *exits = [exits[0].or(Some(exit)), Some(exit)];
        }
    }

    fn close_loop(&mut self, draft: &Draft, id: u32) {
        let summary = &mut self.summaries[id as usize];
        summary.is_pure = false;
        if self.may_unroll {
            summary.iterations = summary.iterations_to_unroll(draft, id, |value| draft.constant(value));
            summary.cost = summary.cost.saturating_mul(summary.iterations.unwrap_or(1).max(1));
            self.unrolls |= summary.iterations.is_some();
            summary.grouping = summary.iterations.map_or_else(|| summary.grouping(draft, id), |_| None);
            self.reshapes_loops |= summary.grouping.is_some();
        }
    }

    fn close_selection(&mut self, draft: &Draft, id: u32, may_flatten: bool) {
        let (construct, summary) = (draft.construct(id), &mut self.summaries[id as usize]);
        let is_closed = summary.outermost_target >= id;
        // Selects stand for jumps in the order of the jumps, which fails once two targets are interleaved.
        summary.is_pure &= (is_closed || !construct.has_deep_jump) && construct.hint != Hint::Keep;
        if !summary.is_pure || !may_flatten {
            return;
        }
        let words: usize = draft.params(id).map(|param| draft.inst(param).ty.words().max(1)).sum();
        summary.cost = summary.cost.saturating_add((words as u32).saturating_mul(construct.jumps.saturating_sub(1)));
        let condition = draft.inst(Value(construct.open)).args[0];
        let limit = match construct.hint {
            Hint::Remove => HINTED_FLAT_COST,
            _ if construct.op == Op::If && draft.info(condition).variance == Variance::Uniform => UNIFORM_FLAT_COST,
            _ => FLAT_COST,
        };
        summary.flatten = is_closed && summary.cost <= limit;
        self.flattens |= summary.flatten;
    }
}
