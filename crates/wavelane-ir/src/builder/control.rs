//! Opening and closing constructs, and jumps.

use super::Builder;
use crate::draft::{Construct, NONE};
use crate::{Hint, Inst, Op, Ty, Value};

/// An open construct. A jump to it goes to its end.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Label(pub(crate) u32);

impl Label {
    /// A jump to this returns from the kernel.
    pub const ROOT: Label = Label(0);
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Frame {
    /// [`NONE`] if it was opened in unreachable code.
    id: u32,
    /// The condition of an `If` that is built as a `Block`, because only one arm can run.
    decided: Option<bool>,
}

impl Builder {
    /// False after a jump, after a construct that nothing leaves by its end, and in the dead arm of an `If`.
    #[inline]
    pub fn is_reachable(&self) -> bool {
        self.reachable
    }

    pub fn begin_block(&mut self) -> Label {
        self.begin(Op::Block, &[], Hint::None)
    }

    /// Falling off the end of the body repeats it. To break, jump to a block round the loop; to continue, jump to a
    /// block inside it. A loop that never repeats is fine.
    pub fn begin_loop(&mut self, hint: Hint) {
        self.begin(Op::Loop, &[], hint);
    }

    /// Opens the arm for a true condition. The label may be jumped to from any depth.
    pub fn begin_if(&mut self, condition: Value, hint: Hint) -> Label {
        let condition = if self.is_demoting { self.reloaded(condition) } else { condition };
        let Some(truth) = self.truth(condition).filter(|_| self.reachable) else {
            let label = self.begin(Op::If, &[condition], hint);
            if self.reachable {
                self.assume(condition, true);
            }
            return label;
        };
        let label = self.begin_block();
        self.frames.last_mut().expect("just opened").decided = Some(truth);
        self.reachable = truth;
        label
    }

    /// Opens the other arm of the innermost construct, an `If`. An empty one may be left out.
    pub fn begin_else(&mut self) {
        let frame = self.frames.last_mut().expect("an If is open");
        let (id, decided) = (frame.id, frame.decided.take());
        if id == NONE {
            return;
        }
        self.jump(Label(id));
        self.reachable = decided != Some(true);
        if decided.is_none() {
            self.draft.constructs[id as usize].otherwise = self.marker(Op::Else, &[], id);
            let open = self.draft.construct(id).open;
            self.hide_values_after(open);
            self.assume(self.draft.inst(Value(open)).args[0], false);
        }
    }

    /// Closes the innermost construct. The root is closed by the optimiser.
    pub fn end(&mut self) {
        let Frame { id, decided } = *self.frames.last().expect("a construct is open");
        if id != NONE {
            let construct = self.draft.construct(id);
            if decided.is_some() || construct.op == Op::If && construct.otherwise == NONE {
                self.begin_else();
            }
            self.jump(Label(id));
            let end = self.marker(Op::End, &[], id);
            let construct = &mut self.draft.constructs[id as usize];
            construct.end = end;
            self.reachable = construct.op != Op::Loop && construct.jumps > 0;
            if construct.op == Op::Loop {
                // Reusing a value after its loop would make it divergent wherever lanes leave in different iterations.
                let open = construct.open;
                self.hide_values_after(open);
                self.complete_loop_variables(id);
            } else {
                let first_jump = construct.first_jump;
                self.hide_values_after(first_jump);
            }
        }
        self.frames.pop();
        self.scope = self.frames.last().map_or(0, |frame| frame.id);
    }

    /// Leaves for the end of an open `Block` or `If`.
    pub fn jump(&mut self, target: Label) {
        if !self.reachable {
            return;
        }
        let (position, scope) = (self.draft.len(), self.scope());
        let construct = &mut self.draft.constructs[target.0 as usize];
        let args = [construct.jumps, construct.last_jump, scope].map(Value);
        construct.jumps += 1;
        construct.first_jump = construct.first_jump.min(position);
        construct.last_jump = position;
        construct.has_deep_jump |= scope != target.0;
        self.push(Inst { args, ..Inst::new(Op::Jump, Ty::Void, &[], target.0) });
        self.reachable = false;
    }

    pub fn jump_if(&mut self, condition: Value, target: Label) {
        self.begin_if(condition, Hint::None);
        self.jump(target);
        self.end();
    }

    /// The innermost open construct, in reachable code.
    #[inline]
    pub(super) fn scope(&self) -> u32 {
        self.scope
    }

    #[inline]
    pub(super) fn is_in_loop(&self) -> bool {
        self.draft.construct(self.scope()).in_loop != NONE
    }

    fn marker(&mut self, op: Op, operands: &[Value], id: u32) -> u32 {
        let position = self.push(Inst::new(op, Ty::Void, operands, id)).0;
        self.numbering.record_marker(op, position);
        position
    }

    pub(crate) fn begin(&mut self, op: Op, operands: &[Value], hint: Hint) -> Label {
        if !self.reachable {
            return self.enter(NONE);
        }
        let (id, parent) = (self.draft.constructs.len() as u32, self.scope());
        let (mut depth, mut far_ancestor, mut in_loop) = (0, 0, NONE);
        if let Some(outer) = self.draft.constructs.get(parent as usize) {
            // Myers's skew-binary ancestors.
            let far = self.draft.construct(outer.far_ancestor);
            let doubles = outer.depth - far.depth == far.depth - self.draft.construct(far.far_ancestor).depth;
            far_ancestor = if doubles { far.far_ancestor } else { parent };
            (depth, in_loop) = (outer.depth + 1, outer.in_loop);
        }
        let open = self.marker(op, operands, id);
        self.draft.constructs.push(Construct {
            op,
            hint,
            open,
            otherwise: NONE,
            end: NONE,
            parent,
            far_ancestor,
            depth,
            in_loop: if op == Op::Loop { id } else { in_loop },
            jumps: 0,
            first_jump: NONE,
            last_jump: NONE,
            has_deep_jump: false,
            last_param: NONE,
        });
        self.enter(id)
    }

    #[inline]
    fn enter(&mut self, id: u32) -> Label {
        self.frames.push(Frame { id, decided: None });
        self.scope = id;
        Label(id)
    }
}
