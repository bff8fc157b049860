//! Chooses the instructions that move out of loops.
//!
//! This is loop-invariant code motion. A hoisted value holds a register for the whole loop, so each nest of loops has a
//! budget of registers, which its own `Param`s draw on too. An instruction that the back end folds into its user, such as
//! a negation, moves only if a user moves.

use std::ops::RangeInclusive;

use super::liveness::Liveness;
use crate::draft::{Draft, Variance};
use crate::properties::Class;
use crate::{Coherence, FloatOp, Hint, Inst, Number, Op, Ty, Value};

/// How many vector registers a nest's `Param`s and hoisted values may hold together, and how many scalar ones the
/// latter may.
const VECTOR_WORDS: i32 = 32;
const SCALAR_WORDS: i32 = 16;
/// Between these numbers of `Param`s, occupancy is so low that a few more registers seldom lower it, and spills are far.
const MANY_PARAMS: RangeInclusive<i32> = 20..=160;
/// In a loop of more instructions than this, such as an interpreter's, one that only some iterations run saves too little
/// to be worth a vector register all through the rest.
const LONG_LOOP: u32 = 1024;

#[derive(Clone, Copy, Debug, Default)]
struct Placement {
    /// How many loops the value lies in, after any move.
    depth: u32,
    moves: bool,
    has_moved_user: bool,
}

#[derive(Debug, Default)]
pub(crate) struct Hoister {
    places: Vec<Placement>,
    /// The opening markers of the open loops.
    loops: Vec<Value>,
    /// Each instruction that moves, after the marker that it moves before. Sorted.
    pub moves: Vec<(Value, Value)>,
}

fn is_free_in_place(inst: &Inst, variance: Variance) -> bool {
    match inst.op {
        Op::Tuple | Op::Extract | Op::Not | Op::Float(FloatOp::Neg | FloatOp::Abs | FloatOp::Mul, _) => true,
        Op::Convert { from: Number::F16, .. } => true,
        _ => inst.ty == Ty::Bool && variance != Variance::Varying,
    }
}

impl Hoister {
    #[inline]
    pub fn has_moved(&self, value: Value) -> bool {
        self.places.get(value.index()).is_some_and(|place| place.moves)
    }

    pub fn run(&mut self, draft: &Draft, liveness: &Liveness, enabled: bool) {
        self.moves.clear();
        self.places.clear();
        if !enabled || !liveness.has_loops {
            return;
        }
        self.places.resize(draft.insts.len(), Placement::default());
        self.propose(draft, liveness);
        for &(_, value) in self.moves.iter().rev() {
            let place = &mut self.places[value.index()];
            place.moves = place.has_moved_user || !is_free_in_place(draft.inst(value), draft.info(value).variance);
            if place.moves {
                draft.args(value).iter().for_each(|operand| self.places[operand.index()].has_moved_user = true);
            }
        }
        self.moves.retain(|(_, value)| self.places[value.index()].moves);
        self.moves.sort_unstable();
    }

    fn propose(&mut self, draft: &Draft, liveness: &Liveness) {
        let (mut room, mut unlikely_until, mut params, mut is_certain) = ([0; 2], 0, 0, false);
        // Until which position the walk is in a branch of a long loop, and how deep that loop is.
        let (mut branch_end, mut long_depth) = (0, 0);
        let charge = |params: i32| if MANY_PARAMS.contains(&params) { *MANY_PARAMS.start() } else { params };
        for &value in &liveness.live {
            let inst = draft.inst(value);
            if inst.op.is_control() && !draft.construct(inst.imm).is_transparent() {
                is_certain = inst.op == Op::Loop;
            }
            match inst.op {
                Op::Loop => {
                    if self.loops.is_empty() {
                        room = [VECTOR_WORDS, SCALAR_WORDS];
                    }
                    room[0] += charge(params);
                    params += draft.params(inst.imm).count() as i32;
                    room[0] -= charge(params);
                    self.loops.push(value);
                }
                Op::End if draft.construct(inst.imm).op == Op::Loop => {
                    room[0] += charge(params);
                    params -= draft.params(inst.imm).count() as i32;
                    room[0] -= charge(params);
                    self.loops.pop();
                    continue;
                }
                _ if self.loops.is_empty() => continue,
                Op::If if draft.construct(inst.imm).hint == Hint::Unlikely => {
                    unlikely_until = draft.construct(inst.imm).otherwise;
                }
                Op::If if value.0 > branch_end && self.is_in_long_loop(draft) => {
                    (branch_end, long_depth) = (draft.construct(inst.imm).end, self.loops.len() as u32);
                }
                _ => {}
            }
            let depth = self.loops.len() as u32;
            self.places[value.index()].depth = depth;
            match inst.op.class() {
                Class::Pure if value.0 > unlikely_until => {
                    let stays_inside = value.0 < branch_end && draft.info(value).variance != Variance::Uniform;
                    self.propose_one(draft, liveness, value, if stays_inside { long_depth } else { 0 }, &mut room);
                }
                // A load that every first iteration makes, such as that of the loop's limit, is safe to make before it.
                Class::Read
                    if is_certain && matches!(inst.op, Op::Load(access) if access.coherence == Coherence::Constant) =>
                {
                    self.propose_one(draft, liveness, value, depth - 1, &mut room);
                }
                _ if matches!(inst.op, Op::Loop | Op::End) => {
                    draft.params(inst.imm).for_each(|param| self.places[param.index()].depth = depth);
                }
                _ => {}
            }
        }
    }

    fn is_in_long_loop(&self, draft: &Draft) -> bool {
        self.loops.last().is_some_and(|&opener| draft.construct(draft.inst(opener).imm).end - opener.0 > LONG_LOOP)
    }

    #[inline(always)]
    fn propose_one(&mut self, draft: &Draft, liveness: &Liveness, value: Value, least_depth: u32, room: &mut [i32; 2]) {
        let operands = draft.args(value);
        let depth = operands.iter().map(|operand| self.places[operand.index()].depth).fold(least_depth, u32::max);
        let Some(&target) = self.loops.get(depth as usize) else { return };
        let bank = |value: Value| {
            usize::from(draft.info(value).variance == Variance::Uniform || draft.inst(value).ty == Ty::Bool)
        };
        let words = |value: Value| draft.inst(value).ty.words().max(1) as i32;
        let mut left = *room;
        left[bank(value)] -= words(value);
        for &operand in operands.iter().filter(|&&operand| self.has_moved(operand) && liveness.uses(operand) == 1) {
            left[bank(operand)] += words(operand);
        }
        if left[bank(value)] >= 0 {
            *room = left;
            self.places[value.index()] = Placement { depth, moves: true, has_moved_user: false };
            self.moves.push((target, value));
        }
    }
}
