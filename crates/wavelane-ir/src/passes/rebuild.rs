//! Streams a draft's live instructions through the builder again, which simplifies them with all that is now known.
//!
//! The walk is also where control flow changes: an `If` whose condition is now constant loses its brackets, and slots
//! move to the homes that [`Slots`] chose.

use super::liveness::Liveness;
use super::slots::Slots;
use crate::draft::{Draft, NONE};
use crate::facts::Facts;
use crate::{Builder, EarlyOp, Inst, Label, Op, Value};

#[derive(Debug, Default)]
pub(crate) struct Rebuilder {
    /// What each old value became.
    renamed: Vec<Value>,
    /// By old construct.
    states: Vec<State>,
    /// For each jump that was built: a link to the one before it with the same target, then its values.
    arrivals: Vec<Value>,
    starts: Vec<usize>,
    scratch: Vec<Value>,
}

#[derive(Clone, Copy, Debug)]
struct State {
    fate: Fate,
    last_arrival: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Fate {
    Kept(Label),
    /// Without brackets: at most one jump to it is built, and that is the last thing in it.
    Dissolved,
}

/// One walk over an old draft.
struct Walk<'a> {
    old: &'a Draft,
    slots: &'a Slots,
    builder: &'a mut Builder,
    buffers: &'a mut Rebuilder,
}

impl Rebuilder {
    /// `builder` must be freshly restarted, and is left closed.
    pub fn run(&mut self, old: &Draft, liveness: &Liveness, slots: &Slots, builder: &mut Builder) {
        self.renamed.clear();
        self.renamed.resize(old.insts.len(), Value::ROOT);
        self.states.clear();
        self.states.resize(old.constructs.len(), State { fate: Fate::Kept(Label::ROOT), last_arrival: NONE });
        self.arrivals.clear();
        let mut walk = Walk { old, slots, builder, buffers: self };
        for &value in old.floating.iter().filter(|value| liveness.is_live(value.0)) {
            walk.operation(value);
        }
        let mut position = 1;
        while position < old.len() {
            let live = liveness.is_live(position) && !old.notes[position as usize].floating;
            position = if live { walk.step(position) } else { position + 1 };
        }
    }
}

impl Walk<'_> {
    #[inline]
    fn renamed(&self, value: Value) -> Value {
        self.buffers.renamed[value.index()]
    }

    #[inline]
    fn rename(&mut self, old: Value, new: Value) {
        self.buffers.renamed[old.index()] = new;
    }

    /// Builds one instruction, and gives the position of the next.
    #[inline]
    fn step(&mut self, position: u32) -> u32 {
        let inst = &self.old.insts[position as usize];
        self.builder.set_origin(self.old.notes[position as usize].origin);
        match inst.op {
            Op::Param => {}
            Op::Block | Op::Loop | Op::If => return self.open(inst),
            Op::Else => return self.otherwise(inst.imm),
            Op::End => return self.end(inst.imm),
            Op::Jump => self.jump(inst.imm, position),
            _ => self.operation(Value(position)),
        }
        position + 1
    }

    #[inline]
    fn operation(&mut self, value: Value) {
        let mut inst = *self.old.inst(value);
        let new = if inst.arity == Inst::POOLED {
            let words: [Value; 4] = std::array::from_fn(|index| self.renamed(self.old.args(value)[index]));
            self.builder.tuple(&words)
        } else {
            // An unused operand is the root, which keeps its name.
            inst.args = inst.args.map(|operand| self.renamed(operand));
            match inst.op {
                Op::Early(EarlyOp::LoadSlot { .. } | EarlyOp::StoreSlot { .. }) => self.slots.build(inst, self.builder),
                _ => self.builder.build(inst),
            }
        };
        self.rename(value, new);
    }

    fn open(&mut self, inst: &Inst) -> u32 {
        let construct = self.old.construct(inst.imm);
        let condition = self.renamed(inst.args[0]);
        let truth = self.builder.as_constant(condition).map(|word| word != 0);
        let fate = match construct.op {
            _ if construct.is_transparent() => Fate::Dissolved,
            Op::Block => Fate::Kept(self.builder.begin_block()),
            Op::Loop => self.open_loop(inst.imm),
            _ if truth.is_some() && !construct.has_deep_jump => Fate::Dissolved,
            _ => Fate::Kept(self.builder.begin_if(condition, construct.hint)),
        };
        self.buffers.states[inst.imm as usize] = State { fate, last_arrival: NONE };
        match (truth, fate) {
            (Some(false), Fate::Dissolved) => construct.otherwise + 1,
            (Some(false), _) => construct.otherwise,
            _ => construct.open + 1,
        }
    }

    fn open_loop(&mut self, id: u32) -> Fate {
        let label = self.builder.begin(Op::Loop, &[], self.old.construct(id).hint);
        for param in self.old.params(id) {
            let inst = self.old.inst(param);
            let first = self.renamed(inst.args[0]);
            let new = self.builder.draft.push_param(label.0, inst.ty, &[first], Facts::UNKNOWN);
            self.rename(param, new);
        }
        Fate::Kept(label)
    }

    fn otherwise(&mut self, id: u32) -> u32 {
        let construct = self.old.construct(id);
        if self.buffers.states[id as usize].fate == Fate::Dissolved {
            return construct.end;
        }
        self.builder.begin_else();
        if self.builder.is_reachable() { construct.otherwise + 1 } else { construct.end }
    }

    fn jump(&mut self, id: u32, position: u32) {
        let State { fate, last_arrival } = self.buffers.states[id as usize];
        if self.old.construct(id).op == Op::Loop {
            for param in self.old.params(id) {
                let (new, next) = (self.renamed(param), self.renamed(self.old.inst(param).args[1]));
                self.builder.set_loop_operands(new, self.builder.draft.inst(new).args[0], next);
            }
        } else if self.old.construct(id).last_param != NONE {
            let Rebuilder { states, arrivals, renamed, .. } = self.buffers;
            states[id as usize].last_arrival = arrivals.len() as u32;
            arrivals.push(Value(last_arrival));
            arrivals.extend(self.old.params(id).map(|param| renamed[self.old.incoming(param, position).index()]));
        }
        if let Fate::Kept(label) = fate {
            self.builder.jump(label);
        }
    }

    fn end(&mut self, id: u32) -> u32 {
        let construct = self.old.construct(id);
        if let Fate::Kept(_) = self.buffers.states[id as usize].fate {
            self.builder.end();
        }
        if id == 0 {
            return self.old.len();
        }
        if !self.builder.is_reachable() {
            let outer = self.old.construct(construct.parent);
            return if construct.end < outer.otherwise { outer.otherwise.min(outer.end) } else { outer.end };
        }
        self.merge_arrivals(id);
        construct.end + 1
    }

    fn merge_arrivals(&mut self, id: u32) {
        let Rebuilder { states, arrivals, starts, scratch, renamed } = self.buffers;
        let State { fate, mut last_arrival } = states[id as usize];
        starts.clear();
        while last_arrival != NONE {
            starts.push(last_arrival as usize + 1);
            last_arrival = arrivals[last_arrival as usize].0;
        }
        for (index, param) in self.old.params(id).enumerate() {
            scratch.clear();
            scratch.extend(starts.iter().rev().map(|start| arrivals[start + index]));
            renamed[param.index()] = match fate {
                Fate::Kept(label) => self.builder.merge(label.0, scratch),
                Fate::Dissolved => scratch[0],
            };
        }
    }
}
