//! The walk that expands checked accesses. It gathers them in groups, since a group shares one test and one branch.
//!
//! Later loads move up to the first, with the arithmetic for their addresses, and stores move down to the last.

use super::Walk;
use crate::builder::Checked;
use crate::properties::Class;
use crate::{Coherence, EarlyOp, Inst, Op, Space, Value};

/// How many words a group may load or store.
const GROUP_WORDS: usize = 24;
/// How far a group of loads looks for members: in loads, and in instructions.
const WINDOW_LOADS: usize = 32;
const WINDOW: u32 = 1024;

#[derive(Debug, Default)]
pub(super) struct Groups {
    stores: Vec<Checked>,
    loads: Vec<Checked>,
    /// The old value of each of `loads`.
    members: Vec<Value>,
    /// By distance from the first load.
    marks: Vec<Mark>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Mark {
    Fixed,
    /// It could be built before the first load.
    Movable,
    Needed,
}

impl Walk<'_> {
    /// Sees each live instruction first, and says whether it belongs to a group or has been built for one.
    #[inline(never)]
    pub(super) fn gather(&mut self, groups: &mut Groups, position: u32) -> bool {
        let (value, inst) = (Value(position), &self.old.insts[position as usize]);
        if self.must_follow_stores(inst) {
            self.build_stores(groups);
        }
        match inst.op {
            _ if inst.op.class() != Class::Control && self.is_built(value) => {}
            Op::Load(_) if self.is_checked(inst) => self.build_loads(groups, position),
            Op::Store(access) if self.is_checked(inst) => {
                groups.stores.push(self.checked(value));
                let words = groups.stores.iter().map(|store| self.builder.ty(store.inst.args[2]).words());
                if access.coherence == Coherence::Device || words.sum::<usize>() >= GROUP_WORDS {
                    self.build_stores(groups);
                }
            }
            _ => return false,
        }
        true
    }

    fn is_checked(&self, access: &Inst) -> bool {
        matches!(self.old.inst(access.args[0]).op, Op::Early(EarlyOp::Range { .. }))
    }

    fn is_built(&self, value: Value) -> bool {
        self.renamed(value) != Value::ROOT
    }

    fn checked(&self, value: Value) -> Checked {
        let inst = self.with_new_operands(self.old.inst(value));
        Checked { inst, origin: self.old.info(value).origin, result: Value::ROOT }
    }

    fn is_branch(&self, inst: &Inst) -> bool {
        inst.op.class() == Class::Control && inst.op != Op::Param && !self.old.construct(inst.imm).is_transparent()
    }

    fn must_follow_stores(&self, inst: &Inst) -> bool {
        match inst.op {
            Op::Load(access) => access.space == Space::Global && access.coherence != Coherence::Constant,
            Op::Store(_) if self.is_checked(inst) => false,
            op => op.orders_stores(Space::Global) || self.is_branch(inst),
        }
    }

    fn build_stores(&mut self, groups: &mut Groups) {
        self.builder.expand_checked(&mut groups.stores);
        groups.stores.clear();
    }

    fn build_loads(&mut self, groups: &mut Groups, first: u32) {
        self.choose_loads(groups, first);
        let Groups { loads, members, marks, .. } = groups;
        for at in (0..marks.len()).rev() {
            if marks[at] == Mark::Needed {
                let operands = self.old.args(Value(first + at as u32)).iter().filter(|&&it| !self.is_built(it));
                operands.for_each(|operand| marks[(operand.0 - first) as usize] = Mark::Needed);
            }
        }
        for (value, _) in (first..).map(Value).zip(&*marks).filter(|&(_, &mark)| mark == Mark::Needed) {
            if self.old.inst(value).op.class() == Class::Pure {
                self.builder.set_origin(self.old.info(value).origin);
                self.simplify(value);
            }
        }
        loads.clear();
        loads.extend(members.iter().map(|&member| self.checked(member)));
        self.builder.expand_checked(loads);
        members.iter().zip(&*loads).for_each(|(&member, load)| self.rename(member, load.result));
    }

    /// Lists the loads that can join the one at `first`, and marks them as needed.
    fn choose_loads(&self, groups: &mut Groups, first: u32) {
        let Groups { stores, members, marks, .. } = groups;
        members.clear();
        members.push(Value(first));
        marks.clear();
        marks.push(Mark::Needed);
        let leader = self.old.inst(Value(first));
        if leader.op.class() != Class::Read || !self.builder.enabled.group_checks {
            return;
        }
        let (mut words, mut passed, mut is_written) = (leader.ty.words(), 0, !stores.is_empty());
        for value in (first + 1..self.old.len().min(first + WINDOW)).map(Value) {
            let inst = self.old.inst(value);
            if !self.plan.liveness.is_live(value.0) || self.is_built(value) {
                marks.push(Mark::Fixed);
                continue;
            }
            let is_movable = |operand: &Value| {
                let mark = operand.0.checked_sub(first).and_then(|at| marks.get(at as usize));
                self.is_built(*operand) || mark == Some(&Mark::Movable)
            };
            let is_ready = || self.old.args(value).iter().all(is_movable);
            let mark = match (inst.op, inst.op.class()) {
                _ if self.is_branch(inst) || passed == WINDOW_LOADS => return,
                (_, Class::Pure) if is_ready() => Mark::Movable,
                (Op::Load(access), Class::Read) if self.is_checked(inst) => {
                    passed += 1;
                    if is_written && access.coherence != Coherence::Constant || !is_ready() {
                        Mark::Fixed
                    } else if words + inst.ty.words() > GROUP_WORDS {
                        return;
                    } else {
                        words += inst.ty.words();
                        members.push(value);
                        Mark::Needed
                    }
                }
                (Op::Barrier, _) => return,
                (op, _) => {
                    is_written |= op.may_change(Space::Global);
                    Mark::Fixed
                }
            };
            marks.push(mark);
        }
    }
}
