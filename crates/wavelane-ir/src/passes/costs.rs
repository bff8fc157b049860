//! Measures each construct, and decides which to flatten into selects and which loops to unroll.

use super::iterations::{self, Exit};
use super::liveness::Liveness;
use crate::draft::{Draft, NONE, Variance};
use crate::properties::Class;
use crate::{EarlyOp, FloatOp, Hint, Inst, Op, Value};

/// The most that both arms of a flattened construct may cost, with its selects. A divergent branch costs mask
/// instructions and mostly runs both arms anyway, while a uniform one skips an arm for nothing.
const FLAT_COST: u32 = 12;
const UNIFORM_FLAT_COST: u32 = 4;
const HINTED_FLAT_COST: u32 = 256;

/// The most iterations that are unrolled, and the most that they may cost together.
struct UnrollLimit(u32, u32);

/// Copying a loop that holds another saves next to nothing.
const SINGLE_ITERATION: UnrollLimit = UnrollLimit(1, 0);
const PLAIN_LOOP: UnrollLimit = UnrollLimit(16, 96);
/// Where unrolling turns an array into registers, or a shuffle into DPP.
const PROFITABLE_LOOP: UnrollLimit = UnrollLimit(64, 2048);
const HINTED_LOOP: UnrollLimit = UnrollLimit(256, 16384);

#[derive(Clone, Copy, Debug)]
pub(crate) struct Summary {
    /// About how many machine instructions it holds, once the loops in it are unrolled.
    pub cost: u32,
    pub flatten: bool,
    /// For a loop to be unrolled, how often it repeats.
    pub iterations: Option<u32>,
    /// For a loop, the first and the last `If` that leaves it.
    pub exits: [Option<Exit>; 2],
    /// Nothing in it but pure operations, and jumps that selects can stand for.
    is_pure: bool,
    wants_constants: bool,
    /// A loop in it stays a loop.
    repeats: bool,
    /// The outermost construct that a jump in it goes to.
    outermost_target: u32,
}

#[derive(Debug, Default)]
pub(crate) struct Costs {
    summaries: Vec<Summary>,
    pub divides: bool,
    pub flattens: bool,
    pub unrolls: bool,
}

fn cost(inst: &Inst) -> u32 {
    use FloatOp::*;
    match inst.op {
        Op::Tuple | Op::Extract | Op::Not | Op::Float(Neg | Abs, _) | Op::Early(EarlyOp::Range { .. }) => 0,
        Op::Early(EarlyOp::Index) => 1,
        Op::Float(Rcp | Rsq | Sqrt | Exp2 | Log2 | SinTurns | CosTurns, _) | Op::MulHighU | Op::MulHighS => 2,
        Op::Reduce(_) | Op::InclusiveScan(_) | Op::ExclusiveScan(_) => 8,
        Op::Early(EarlyOp::Divide { .. }) => 16,
        _ => inst.ty.words().max(1) as u32,
    }
}

impl Summary {
    /// How often the loop repeats, if it should be unrolled. `known` gives the constants among values outside it.
    pub fn iterations_to_unroll(&self, draft: &Draft, id: u32, known: impl Fn(Value) -> Option<u32>) -> Option<u32> {
        let UnrollLimit(iterations, total) = match draft.construct(id).hint {
            Hint::Keep | Hint::Unlikely => return None,
            Hint::Remove => HINTED_LOOP,
            Hint::None if self.wants_constants => PROFITABLE_LOOP,
            Hint::None if self.repeats => SINGLE_ITERATION,
            Hint::None => PLAIN_LOOP,
        };
        let most = iterations.min(total / self.cost.max(1)).max(1);
        let [first, last] = self.exits;
        let mut exits = first.into_iter().chain(last.filter(|_| last != first));
        exits.find_map(|exit| iterations::count(draft, id, exit, most, &known))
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
            exits: [None; 2],
            is_pure: true,
            wants_constants: false,
            repeats: false,
            outermost_target: NONE,
        };
        self.summaries.clear();
        self.summaries.resize(draft.constructs.len(), empty);
        (self.divides, self.flattens, self.unrolls) = (false, false, false);
        for &value in &liveness.live {
            self.add_instruction(draft, draft.inst(value), value.0, draft.info(value).scope);
        }
        for id in (1..draft.constructs.len() as u32).rev().filter(|&id| liveness.is_live(draft.construct(id).open)) {
            match draft.construct(id).op {
                _ if draft.construct(id).is_transparent() => {}
                Op::Loop => self.close_loop(draft, id, may_unroll),
                _ => self.close_selection(draft, id, may_flatten),
            }
            let inner = *self.of(id);
            let outer = &mut self.summaries[draft.construct(id).parent as usize];
            outer.cost = outer.cost.saturating_add(inner.cost);
            outer.is_pure &= inner.is_pure;
            outer.repeats |= inner.repeats || draft.construct(id).op == Op::Loop && inner.iterations.is_none();
            outer.wants_constants |= inner.wants_constants;
            outer.outermost_target = outer.outermost_target.min(inner.outermost_target);
        }
    }

    #[inline]
    fn add_instruction(&mut self, draft: &Draft, inst: &Inst, position: u32, scope: u32) {
        let summary = &mut self.summaries[scope as usize];
        match inst.op.class() {
            Class::Control if inst.op == Op::Jump => return self.add_jump(draft, inst.imm, position, scope),
            Class::Control => return,
            Class::Pure => self.divides |= matches!(inst.op, Op::Early(EarlyOp::Divide { .. })),
            _ => {
                summary.is_pure = false;
                summary.wants_constants |=
                    matches!(inst.op, Op::Early(_) | Op::Shuffle) && draft.constant(inst.args[1]).is_none();
            }
        }
        summary.cost += cost(inst);
    }

    fn add_jump(&mut self, draft: &Draft, target: u32, position: u32, scope: u32) {
        let summary = &mut self.summaries[scope as usize];
        summary.outermost_target = summary.outermost_target.min(target);
        let branch = draft.construct(scope);
        if branch.op == Op::If && branch.in_loop != NONE && target < branch.in_loop {
            let exit = Some(Exit { branch: scope, when: position < branch.otherwise });
            let exits = &mut self.summaries[branch.in_loop as usize].exits;
            *exits = [exits[0].or(exit), exit];
        }
    }

    fn close_loop(&mut self, draft: &Draft, id: u32, may_unroll: bool) {
        let summary = &mut self.summaries[id as usize];
        summary.is_pure = false;
        if may_unroll {
            summary.iterations = summary.iterations_to_unroll(draft, id, |value| draft.constant(value));
            summary.cost = summary.cost.saturating_mul(summary.iterations.unwrap_or(1).max(1));
            self.unrolls |= summary.iterations.is_some();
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
