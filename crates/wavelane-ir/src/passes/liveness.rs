//! Finds what a draft needs, and counts uses. Control flow is needed only for the sake of something in it.
//!
//! On the way it edits the operands of live instructions, so that none is a loop's `Param` that never changes, and so
//! that a value leaves its loop only by a jump. Afterwards each construct lists only its live `Param`s.

use crate::draft::{Draft, NONE};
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
        (self.cursor, self.found_copies) = (draft.len(), false);
        self.mark_construct(draft, 0);
        while self.cursor > 0 {
            self.cursor -= 1;
            let value = Value(self.cursor);
            if !self.is_live(value.0) {
                if !self.has_effect(draft, draft.inst(value)) {
                    continue;
                }
                self.uses[value.index()] = 1;
            }
            self.visit(draft, value);
            while let Some(value) = self.pending.pop() {
                self.visit(draft, value);
            }
        }
        for id in 0..draft.constructs.len() {
            self.unlink_dead_params(draft, id);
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
        let uses = &mut self.uses[value.index()];
        *uses += 1;
        if *uses == 1 && value.0 >= self.cursor {
            self.pending.push(value);
        }
    }

    #[inline]
    fn mark_construct(&mut self, draft: &Draft, id: u32) {
        let open = draft.construct(id).open;
        if !self.is_live(open) {
            self.mark(Value(open));
        }
    }

    #[inline]
    fn visit(&mut self, draft: &mut Draft, value: Value) {
        let (inst, scope) = (*draft.inst(value), draft.note(value).scope);
        self.mark_construct(draft, scope);
        match inst.op {
            Op::Param => return self.visit_param(draft, value),
            Op::Block | Op::Loop | Op::If => self.visit_construct(draft, inst.imm),
            _ => {}
        }
        for index in 0..inst.operands(&draft.pool).len() {
            self.use_operand(draft, value, index, value.0, scope);
        }
    }

    fn visit_construct(&mut self, draft: &Draft, id: u32) {
        let construct = draft.construct(id);
        for bracket in [construct.otherwise, construct.end].into_iter().filter(|&bracket| bracket != NONE) {
            self.uses[bracket as usize] = 1;
            // An arm may end in a loop that nothing leaves. `Param`s stand anywhere, so look past them.
            let mut before = draft.insts[..bracket as usize].iter().zip(&draft.notes).rev();
            let last = before.find(|(inst, note)| inst.op != Op::Param && !note.floating);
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

    fn visit_param(&mut self, draft: &mut Draft, param: Value) {
        let id = draft.inst(param).imm;
        self.mark_construct(draft, id);
        let construct = *draft.construct(id);
        if construct.op == Op::Loop {
            self.use_operand(draft, param, 0, construct.open, construct.parent);
        }
        let mut jump = construct.last_jump;
        while jump != NONE {
            let links = draft.jump_links(jump);
            let index = links.ordinal as usize + usize::from(construct.op == Op::Loop);
            self.use_operand(draft, param, index, jump, links.scope);
            jump = links.previous;
        }
    }

    /// Marks an operand of `user`, which is read at `position` in `scope`.
    #[inline]
    fn use_operand(&mut self, draft: &mut Draft, user: Value, index: usize, position: u32, scope: u32) {
        let written = draft.args(user)[index];
        let mut value = written;
        if is_copy(draft, value) {
            value = self.skip_copies(draft, value);
        }
        let home = draft.note(value).scope;
        if home != scope
            && let Some(cycle) = draft.constructs.get(draft.construct(home).in_loop as usize)
            && !cycle.contains(position)
        {
            value = self.carrier(draft, value, position);
        }
        if value != written {
            let inst = &mut draft.insts[user.index()];
            match inst.arity {
                Inst::POOLED => draft.pool[inst.args[0].index() + index] = value,
                _ => inst.args[index] = value,
            }
        }
        self.mark(value);
    }

    fn skip_copies(&mut self, draft: &mut Draft, mut copy: Value) -> Value {
        self.found_copies = true;
        let mut source = copy;
        while is_copy(draft, source) {
            source = draft.inst(source).args[0];
        }
        while copy != source {
            copy = std::mem::replace(&mut draft.insts[copy.index()].args[0], source);
        }
        source
    }

    /// The `Param` that brings `value` to `position`, which is after its loop. Visiting it goes on inwards.
    fn carrier(&mut self, draft: &mut Draft, value: Value, mut position: u32) -> Value {
        let home = draft.note(value).scope;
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

#[inline]
fn is_copy(draft: &Draft, value: Value) -> bool {
    let inst = draft.inst(value);
    inst.op == Op::Param && inst.arity == 1 && draft.construct(inst.imm).op == Op::Loop
}
