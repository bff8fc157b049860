//! Dead code elimination, with counts of uses. A construct is live only if something in it is, or it has a live `Param`.
//!
//! On the way it edits the operands of live instructions, so that none is a loop's `Param` that never changes, and so
//! that a value leaves its loop only by a jump (LCSSA).
//! Afterwards each construct lists only its live `Param`s.

use crate::draft::{Construct, Draft, NONE};
use crate::hash::WordMap;
use crate::properties::Class;
use crate::{EarlyOp, Inst, Op, Value};

#[derive(Debug, Default)]
pub(crate) struct Liveness {
    /// Not zero for any live instruction. For a value, how many operands of live instructions it is.
    uses: Vec<u32>,
    /// The sweep goes backwards and has reached this position. What becomes live behind it waits in `pending`.
    cursor: u32,
    pending: Vec<Value>,
    /// The `Param` that carries a value out of a construct.
    carriers: WordMap<(Value, u32), Value>,
    incoming: Vec<Value>,
    /// By construct, the last position in the innermost loop that it is or lies in.
    loop_ends: Vec<u32>,
    /// Only a draft with a loop needs edits.
    may_edit: bool,
    /// The live instructions in order, but for launch-invariant values and `Param`s.
    pub live: Vec<Value>,
    pub has_loops: bool,
    /// For each slot, whether anything loads from it.
    slot_is_read: Vec<bool>,
    /// Whether a loop's `Param` turned out never to change, so that what uses it may now simplify.
    pub found_copies: bool,
}

impl Liveness {
    #[inline]
    pub fn is_live(&self, position: u32) -> bool {
        self.uses[position as usize] != 0
    }

    #[inline]
    pub fn uses(&self, value: Value) -> u32 {
        self.uses[value.index()]
    }

    pub fn run(&mut self, draft: &mut Draft, slots: usize) {
        self.uses.clear();
        self.uses.resize(draft.insts.len(), 0);
        self.carriers.clear();
        self.find_read_slots(draft, slots);
        self.loop_ends.clear();
        let loop_end = |inner: &Construct| draft.constructs.get(inner.in_loop as usize).map_or(NONE, |cycle| cycle.end);
        self.loop_ends.extend(draft.constructs.iter().map(loop_end));
        self.may_edit = draft.constructs.iter().any(|construct| construct.op == Op::Loop);
        (self.cursor, self.found_copies, self.has_loops) = (draft.len(), false, false);
        self.mark_construct(draft, 0);
        for position in (0..draft.len()).rev() {
            self.cursor = position;
            if !self.is_live(position) {
                if !self.has_effect(draft, &draft.insts[position as usize]) {
                    continue;
                }
                self.uses[position as usize] = 1;
            }
            self.visit(draft, Value(position));
            if !self.pending.is_empty() {
                self.visit_pending(draft);
            }
        }
        self.live.clear();
        self.live.resize(self.uses.len(), Value::ROOT);
        let mut count = 0;
        for (position, ((&uses, inst), info)) in self.uses.iter().zip(&draft.insts).zip(&draft.infos).enumerate() {
            // Without a branch, which could not be predicted.
            self.live[count] = Value(position as u32);
            count += usize::from((uses != 0) & !info.is_invariant & (inst.op != Op::Param));
        }
        self.live.truncate(count);
        for id in 0..draft.constructs.len() {
            self.unlink_dead_params(draft, id);
        }
    }

    /// Gives accesses to buffers other offsets, and drops the arithmetic that nothing then uses. Every access stays.
    pub fn replace_offsets(&mut self, draft: &mut Draft, moves: &[(Value, Value)]) {
        for &(access, offset) in moves {
            self.uses[offset.index()] += 1;
            self.pending.push(std::mem::replace(draft.insts[access.index()].offset_mut(), offset));
        }
        while let Some(value) = self.pending.pop() {
            let uses = &mut self.uses[value.index()];
            *uses -= u32::from(*uses > 1 || draft.inst(value).op.class() == Class::Pure);
            if *uses == 0 {
                self.pending.extend(draft.args(value));
            }
        }
        if !moves.is_empty() {
            self.live.retain(|value| self.uses[value.index()] != 0);
        }
    }

    fn find_read_slots(&mut self, draft: &Draft, slots: usize) {
        self.slot_is_read.clear();
        self.slot_is_read.resize(slots, false);
        if slots > 0 {
            for inst in draft.insts.iter().filter(|inst| matches!(inst.op, Op::Early(EarlyOp::LoadSlot { .. }))) {
                self.slot_is_read[draft.inst(inst.args[0]).imm as usize] = true;
            }
        }
    }

    #[inline]
    fn has_effect(&self, draft: &Draft, inst: &Inst) -> bool {
        match inst.op {
            Op::Early(EarlyOp::StoreSlot { .. }) => self.slot_is_read[draft.inst(inst.args[0]).imm as usize],
            op => op.class() == Class::Effect,
        }
    }

    #[inline]
    fn mark(&mut self, value: Value) {
        self.uses[value.index()] += 1;
        if value.0 >= self.cursor {
            self.mark_behind(value);
        }
    }

    #[inline(never)]
    fn mark_behind(&mut self, value: Value) {
        self.pending.extend((self.uses(value) == 1).then_some(value));
    }

    #[inline]
    fn mark_construct(&mut self, draft: &Draft, id: u32) {
        let open = draft.construct(id).open;
        if !self.is_live(open) {
            self.mark(Value(open));
        }
    }

    #[inline(never)]
    fn visit_pending(&mut self, draft: &mut Draft) {
        while let Some(value) = self.pending.pop() {
            self.visit(draft, value);
        }
    }

    #[inline(always)]
    fn visit(&mut self, draft: &mut Draft, value: Value) {
        let inst @ &Inst { op, arity, imm, .. } = draft.inst(value);
        let [a, b, c] = inst.padded_operands();
        let scope = draft.info(value).scope;
        self.mark_construct(draft, scope);
        match op {
            Op::Param => return self.visit_param(draft, value),
            Op::Block | Op::Loop | Op::If => self.visit_construct(draft, imm),
            _ => {}
        }
        let needs_edit = |operand| self.needs_edit(draft, operand, value.0);
        if arity == Inst::POOLED || self.may_edit && needs_edit(a) | needs_edit(b) | needs_edit(c) {
            return (0..draft.args(value).len()).for_each(|index| self.use_operand(draft, value, index, value.0));
        }
        self.mark(a);
        self.mark(b);
        self.mark(c);
    }

    #[inline(never)]
    fn visit_construct(&mut self, draft: &Draft, id: u32) {
        let construct = draft.construct(id);
        self.has_loops |= construct.op == Op::Loop;
        for marker in [construct.otherwise, construct.end].into_iter().filter(|&marker| marker != NONE) {
            self.uses[marker as usize] = 1;
            // An arm may end in a loop that nothing leaves. `Param`s stand anywhere, so look past them.
            let mut before = draft.insts[..marker as usize].iter().zip(&draft.infos).rev();
            let last = before.find(|(inst, info)| inst.op != Op::Param && !info.is_invariant);
            if let Some((&Inst { op: Op::End, imm, .. }, _)) = last {
                self.mark_construct(draft, imm);
            }
        }
        let mut jump = construct.last_jump;
        while jump != NONE {
            self.mark(Value(jump));
            jump = draft.jump_links(jump).previous;
        }
    }

    #[inline(never)]
    fn visit_param(&mut self, draft: &mut Draft, param: Value) {
        let id = draft.inst(param).imm;
        self.mark_construct(draft, id);
        let construct = *draft.construct(id);
        if construct.op == Op::Loop {
            self.use_operand(draft, param, 0, construct.open);
        }
        let mut jump = construct.last_jump;
        while jump != NONE {
            let links = draft.jump_links(jump);
            let index = links.ordinal as usize + usize::from(construct.op == Op::Loop);
            self.use_operand(draft, param, index, jump);
            jump = links.previous;
        }
    }

    #[inline]
    fn needs_edit(&self, draft: &Draft, operand: Value, position: u32) -> bool {
        let info = draft.info(operand);
        info.is_copy | (position > self.loop_ends[info.scope as usize])
    }

    /// Marks an operand of `user` that is read at `position`, after any edit that it needs.
    fn use_operand(&mut self, draft: &mut Draft, user: Value, index: usize, position: u32) {
        let written = draft.args(user)[index];
        let mut value = if draft.info(written).is_copy { self.skip_copies(draft, written) } else { written };
        if self.needs_edit(draft, value, position) && !draft.budget.is_passed() {
            value = self.carrier(draft, value, position);
        }
        if value != written {
            draft.infos[user.index()].is_edited = true;
            draft.insts[user.index()].operands_mut(&mut draft.pool)[index] = value;
        }
        self.mark(value);
    }

    fn skip_copies(&mut self, draft: &mut Draft, mut copy: Value) -> Value {
        self.found_copies = true;
        let mut source = copy;
        while draft.info(source).is_copy {
            source = draft.inst(source).args[0];
        }
        while copy != source {
            copy = std::mem::replace(&mut draft.insts[copy.index()].args[0], source);
        }
        source
    }

    /// The `Param` that brings `value` to `position`, which is after its loop. Visiting it goes on inwards.
    fn carrier(&mut self, draft: &mut Draft, value: Value, mut position: u32) -> Value {
        let home = draft.info(value).scope;
        let id = loop {
            let id = draft.outermost_without(home, position).expect("the position is outside the value's loop");
            let construct = draft.construct(id);
            let source = draft.construct(draft.jump_links(construct.last_jump).scope);
            if construct.jumps > 1 || source.in_loop != construct.in_loop {
                break id;
            }
            position = construct.last_jump;
        };
        *self.carriers.entry((value, id)).or_insert_with(|| {
            self.incoming.clear();
            self.incoming.resize(draft.construct(id).jumps as usize, value);
            self.uses.push(0);
            draft.push_param(id, draft.inst(value).ty, &self.incoming, draft.facts(value))
        })
    }

    /// Also reverses the list, so that it is in the order of creation.
    fn unlink_dead_params(&self, draft: &mut Draft, id: usize) {
        let mut param = std::mem::replace(&mut draft.constructs[id].last_param, NONE);
        while param != NONE {
            let link = &mut draft.insts[param as usize].args[2].0;
            let next = *link;
            if self.is_live(param) {
                *link = std::mem::replace(&mut draft.constructs[id].last_param, param);
            }
            param = next;
        }
    }
}
