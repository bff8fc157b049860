//! SSA construction, on demand as in Braun et al., "Simple and Efficient Construction of SSA Form".
//!
//! A read does not walk the blocks. It finds the variable's last write in list order, and visits only the constructs
//! that hold that write but not the read. So a variable costs nothing where it is not written, or not read later.

use super::{Builder, Slot};
use crate::draft::NONE;
use crate::facts::Facts;
use crate::hash::WordMap;
use crate::{Ty, Value};

/// A `Bool`, a word or a pair of words that can be assigned many times.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Variable(u32);

impl Variable {
    /// The variable `count` places later in a run made by [`Builder::variables`] or consecutive declarations.
    #[inline]
    pub fn offset(self, count: u32) -> Variable {
        Variable(self.0 + count)
    }
}

#[derive(Debug, Default)]
pub(super) struct Variables {
    declared: Vec<Declared>,
    writes: Vec<Write>,
    /// A variable's value at the end of a construct, or at the head of a loop.
    merged: WordMap<(Variable, u32), Value>,
    merges: Vec<Merge>,
    incoming: Vec<Value>,
    /// `Param`s of closed loops whose operands are still to be found.
    incomplete: Vec<Value>,
}

#[derive(Clone, Copy, Debug)]
struct Declared {
    ty: Ty,
    last_write: u32,
    /// A position where an earlier search went on, and the point where that search ended. Without it, a chain of
    /// `Else`s that each read the variable would take quadratic time.
    shortcut: (u32, Point),
    /// Its home while the builder demotes variables.
    slot: Option<Slot>,
}

#[derive(Clone, Copy, Debug)]
struct Write {
    point: Point,
    value: Value,
    previous: u32,
    /// An earlier write, chosen so that a search takes a logarithmic number of steps.
    far: u32,
    count: u32,
}

/// The point just before an instruction.
#[derive(Clone, Copy, Debug, Default)]
struct Point {
    position: u32,
    scope: u32,
}

/// A construct whose jumps are being visited, last to first.
#[derive(Clone, Copy, Debug)]
struct Merge {
    id: u32,
    jump: u32,
}

/// Where the value that a variable has at some point comes from.
enum Source {
    Nothing,
    Write(Value),
    /// The head of this loop round the point.
    Loop(u32),
    /// The jumps to this construct, which has ended.
    End(u32),
    /// Wherever it comes from just before this construct, in which no write reaches the point.
    Before(u32),
}

impl Variables {
    pub fn clear(&mut self) {
        self.declared.clear();
        self.writes.clear();
        self.merged.clear();
    }

    fn last_write_before(&self, variable: Variable, position: u32) -> Option<&Write> {
        let mut write = self.writes.get(self.declared[variable.0 as usize].last_write as usize)?;
        while write.point.position > position {
            let far = &self.writes[write.far as usize];
            let previous = self.writes.get(write.previous as usize)?;
            write = if far.point.position > position { far } else { previous };
        }
        Some(write)
    }
}

impl Builder {
    /// A variable that is undefined from the kernel's start, wherever it is declared. Writing an `Undef` to it, as on
    /// entry to a function, keeps an old value from being carried round a loop.
    pub fn variable(&mut self, ty: Ty) -> Variable {
        self.variables(ty, 1)
    }

    /// The first of `count` variables.
    pub fn variables(&mut self, ty: Ty, count: u32) -> Variable {
        let declared = &mut self.variables.declared;
        let first = declared.len();
        declared.resize(
            first + count as usize,
            Declared { ty, last_write: NONE, shortcut: (NONE, Point::default()), slot: None },
        );
        Variable(first as u32)
    }

    pub fn write(&mut self, variable: Variable, value: Value) {
        if !self.reachable {
            return;
        }
        if self.is_demoting {
            let slot = self.slot_of(variable);
            self.store_whole(slot, value);
        }
        self.draft.budget.accesses += 1;
        let point = self.here();
        let Variables { declared, writes, .. } = &mut self.variables;
        let index = writes.len() as u32;
        let previous = std::mem::replace(&mut declared[variable.0 as usize].last_write, index);
        let (far, count) = writes.get(previous as usize).map_or((index, 0), |last| {
            let far = &writes[last.far as usize];
            let doubles = last.count - far.count == far.count - writes[far.far as usize].count;
            (if doubles { far.far } else { previous }, last.count + 1)
        });
        writes.push(Write { point, value, previous, far, count });
    }

    pub fn read(&mut self, variable: Variable) -> Value {
        let Declared { ty, last_write, .. } = self.variables.declared[variable.0 as usize];
        if !self.reachable {
            return self.undef(ty);
        }
        let point = self.here();
        if let Some(write) = self.variables.writes.get(last_write as usize)
            && self.plainly_reaches(write, point)
            && !(self.is_demoting && self.would_stay_live(write, point))
        {
            return write.value;
        }
        if self.is_demoting {
            let slot = self.slot_of(variable);
            return self.load_whole(slot, ty);
        }
        self.draft.budget.accesses += 1;
        let value = self.value_at(variable, point);
        self.complete_loop_params();
        value
    }

    /// Whether a variable's last write is in an arm that is still open, with no loop opened since.
    #[inline]
    fn plainly_reaches(&self, write: &Write, point: Point) -> bool {
        let home = self.draft.construct(write.point.scope);
        let is_open = home.end == NONE && (home.otherwise == NONE || home.otherwise < write.point.position);
        is_open && home.in_loop == self.draft.construct(point.scope).in_loop
    }

    /// Whether using the written value would hold a register into a construct, which its slot is there to avoid.
    fn would_stay_live(&self, write: &Write, point: Point) -> bool {
        write.point.scope != point.scope && !self.draft.info(write.value).is_invariant
    }

    fn slot_of(&mut self, variable: Variable) -> Slot {
        let Declared { ty, slot, .. } = self.variables.declared[variable.0 as usize];
        let slot = slot.unwrap_or_else(|| self.slot_for(ty));
        *self.variables.declared[variable.0 as usize].slot.insert(slot)
    }

    /// Gives their operands to the `Param`s that reads made while this loop was open.
    pub(super) fn complete_loop_variables(&mut self, id: u32) {
        let mut param = self.draft.construct(id).last_param;
        while let Some(inst) = self.draft.insts.get(param as usize) {
            if inst.arity == 0 {
                self.variables.incomplete.push(Value(param));
            }
            param = inst.args[2].0;
        }
        self.complete_loop_params();
    }

    fn complete_loop_params(&mut self) {
        while let Some(param) = self.variables.incomplete.pop() {
            let inst = *self.draft.inst(param);
            let (variable, construct) = (Variable(inst.args[0].0), *self.draft.construct(inst.imm));
            let first = self.value_at(variable, Point { position: construct.open, scope: construct.parent });
            let next = match construct.last_jump {
                NONE => param,
                position => self.value_at(variable, Point { position, scope: inst.imm }),
            };
            self.set_loop_operands(param, first, next);
        }
    }

    pub(crate) fn set_loop_operands(&mut self, param: Value, first: Value, next: Value) {
        let inst = &mut self.draft.insts[param.index()];
        (inst.args[0], inst.args[1]) = (first, next);
        let is_copy = next == param || next == first;
        (inst.arity, self.draft.infos[param.index()].is_copy) = (2 - u8::from(is_copy), is_copy);
    }

    /// The value at the end of a construct that its jumps bring these values to.
    pub(crate) fn merge(&mut self, id: u32, incoming: &[Value]) -> Value {
        let first = incoming[0];
        if incoming.iter().all(|&value| value == first) {
            return first;
        }
        let facts = incoming.iter().map(|&value| self.draft.facts(value)).fold(Facts::exactly(0), Facts::either);
        let param = self.draft.push_param(id, self.ty(first), incoming, facts);
        if self.is_demoting {
            self.store_if_in_loop(param);
        }
        param
    }

    #[inline]
    fn here(&self) -> Point {
        Point { position: self.draft.len(), scope: self.scope() }
    }

    fn value_at(&mut self, variable: Variable, mut point: Point) -> Value {
        loop {
            if self.draft.budget.is_passed() {
                self.variables.merges.clear();
                self.variables.incoming.clear();
                return self.undef(self.variables.declared[variable.0 as usize].ty);
            }
            match self.find(variable, point) {
                Err(id) => self.variables.merges.push(Merge { id, jump: self.draft.construct(id).last_jump }),
                Ok(mut value) => loop {
                    let Some(merge) = self.variables.merges.last_mut() else { return value };
                    self.variables.incoming.push(value);
                    merge.jump = self.draft.jump_links(merge.jump).previous;
                    if merge.jump != NONE {
                        break;
                    }
                    value = self.finish_merge(variable);
                },
            }
            let position = self.variables.merges.last().expect("a merge is under way").jump;
            point = Point { position, scope: self.draft.jump_links(position).scope };
        }
    }

    fn finish_merge(&mut self, variable: Variable) -> Value {
        let id = self.variables.merges.pop().expect("a merge is under way").id;
        let mut incoming = std::mem::take(&mut self.variables.incoming);
        let start = incoming.len() - self.draft.construct(id).jumps as usize;
        incoming[start..].reverse();
        let value = self.merge(id, &incoming[start..]);
        incoming.truncate(start);
        self.variables.incoming = incoming;
        self.variables.merged.insert((variable, id), value);
        value
    }

    /// The variable's value at a point, or else the construct whose jumps decide it.
    fn find(&mut self, variable: Variable, mut point: Point) -> Result<Value, u32> {
        let (mut first_skip, (known, destination)) = (None, self.variables.declared[variable.0 as usize].shortcut);
        let source = loop {
            self.draft.spend(1);
            match self.source(variable, point) {
                Source::Before(id) => {
                    let construct = self.draft.construct(id);
                    first_skip.get_or_insert(construct.open);
                    let before = Point { position: construct.open, scope: construct.parent };
                    point = if construct.open == known { destination } else { before };
                }
                Source::Nothing => break Ok(self.undef(self.variables.declared[variable.0 as usize].ty)),
                Source::Write(value) => break Ok(value),
                Source::Loop(id) => break Ok(self.loop_param(variable, id)),
                Source::End(id) => break self.variables.merged.get(&(variable, id)).copied().ok_or(id),
            }
        };
        if let Some(position) = first_skip {
            self.variables.declared[variable.0 as usize].shortcut = (position, point);
        }
        source
    }

    #[inline]
    fn source(&self, variable: Variable, point: Point) -> Source {
        let write = self.variables.last_write_before(variable, point.position);
        let in_loop = self.draft.construct(point.scope).in_loop;
        if let Some(cycle) = self.draft.constructs.get(in_loop as usize)
            && write.is_none_or(|write| write.point.position <= cycle.open)
        {
            let last = self.variables.last_write_before(variable, cycle.end);
            let may_change = cycle.end == NONE || last.is_some_and(|write| write.point.position > cycle.open);
            return if may_change { Source::Loop(in_loop) } else { Source::Before(in_loop) };
        }
        let Some(write) = write else { return Source::Nothing };
        let closed = self.draft.outermost_without(write.point.scope, point.position);
        let common = closed.map_or(write.point.scope, |id| self.draft.construct(id).parent);
        if (write.point.position..point.position).contains(&self.draft.construct(common).otherwise) {
            return Source::Before(common);
        }
        closed.map_or(Source::Write(write.value), Source::End)
    }

    /// Until it is complete, such a `Param` has no operands and holds its variable in place of the first.
    fn loop_param(&mut self, variable: Variable, id: u32) -> Value {
        let Variables { merged, declared, incomplete, .. } = &mut self.variables;
        *merged.entry((variable, id)).or_insert_with(|| {
            let ty = declared[variable.0 as usize].ty;
            let param = self.draft.push_param(id, ty, &[Value::ROOT], Facts::UNKNOWN);
            let inst = &mut self.draft.insts[param.index()];
            (inst.arity, inst.args[0]) = (0, Value(variable.0));
            if self.draft.construct(id).end != NONE {
                incomplete.push(param);
            }
            param
        })
    }
}
