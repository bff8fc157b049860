//! Issues loads early and together, so that their latencies overlap.
//!
//! At each load that has not yet moved, later loads from the same memory join it, with the arithmetic for their
//! addresses, until the batch holds its share of registers. A load whose address needs the batch waits for the next.

use crate::draft::Draft;
use crate::properties::Class;
use crate::{Coherence, Op, Space, Value};

/// How many later loads are considered, and how many instructions one may bring along.
const WINDOW: usize = 32;
const MAX_SLICE: usize = 96;

/// How many words a batch may load. Each holds a register from the batch's start, which pays most for the slowest memory.
fn batch_words(space: Space) -> usize {
    match space {
        Space::Global => 24,
        Space::Shared => 12,
        Space::Private => 8,
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
enum State {
    /// Already in the new order, as is every value from an earlier block.
    #[default]
    Placed,
    Waiting,
    InBatch,
}

#[derive(Clone, Copy, Debug, Default)]
struct Mark {
    state: State,
    index: u32,
    /// The block's last instruction that it depends on and that cannot move with it, or the root.
    obstacle: Value,
}

#[derive(Debug, Default)]
pub(crate) struct Batcher {
    /// By value.
    marks: Vec<Mark>,
    /// By [`Space`], the loads of the block, each with the last write before it.
    loads: [Vec<(Value, Value)>; 3],
    slice: Vec<Value>,
    batch: Vec<Value>,
}

impl Batcher {
    /// Appends a basic block to `order`.
    pub fn run(&mut self, draft: &Draft, block: &[Value], order: &mut Vec<Value>) {
        self.prepare(draft, block);
        let mut passed = [0; 3];
        for &value in block {
            let inst = draft.inst(value);
            let space = inst.op.space().filter(|_| inst.op.class() == Class::Read).map(|space| space as usize);
            if let Some(space) = space {
                passed[space] += 1;
            }
            match space {
                _ if self.marks[value.index()].state == State::Placed => {}
                Some(space) => self.issue_batch(draft, space, passed[space] - 1, order),
                None => {
                    self.marks[value.index()].state = State::Placed;
                    order.push(value);
                }
            }
        }
    }

    fn prepare(&mut self, draft: &Draft, block: &[Value]) {
        // Each block leaves all marks `Placed`, so they need no clearing.
        self.marks.resize(self.marks.len().max(draft.insts.len()), Mark::default());
        self.loads.iter_mut().for_each(Vec::clear);
        let mut last_write = [Value::ROOT; 3];
        for (index, &value) in (1..).zip(block) {
            let op = draft.inst(value).op;
            let obstacle = if op.class() == Class::Pure { self.last_obstacle(draft, value) } else { value };
            self.marks[value.index()] = Mark { state: State::Waiting, index, obstacle };
            match (op, op.class()) {
                (Op::Load(access), Class::Read) => {
                    let is_constant = access.coherence == Coherence::Constant;
                    let write = if is_constant { Value::ROOT } else { last_write[access.space as usize] };
                    self.loads[access.space as usize].push((value, write));
                }
                (_, Class::Effect) => {
                    for space in Space::ALL.into_iter().filter(|&space| op.may_change(space)) {
                        last_write[space as usize] = value;
                    }
                }
                _ => {}
            }
        }
    }

    #[inline]
    fn last_obstacle(&self, draft: &Draft, value: Value) -> Value {
        let waiting = draft.args(value).iter().map(|operand| &self.marks[operand.index()]);
        let obstacles = waiting.filter(|mark| mark.state != State::Placed).map(|mark| mark.obstacle);
        obstacles.max_by_key(|obstacle| self.marks[obstacle.index()].index).unwrap_or(Value::ROOT)
    }

    #[inline]
    fn is_placed(&self, value: Value) -> bool {
        self.marks[value.index()].state == State::Placed
    }

    fn issue_batch(&mut self, draft: &Draft, space: usize, first: usize, order: &mut Vec<Value>) {
        let mut words = 0;
        for index in first..self.loads[space].len().min(first + WINDOW) {
            let (load, write) = self.loads[space][index];
            if self.is_placed(load) || !self.is_placed(write) || !self.is_placed(self.last_obstacle(draft, load)) {
                continue;
            }
            words += draft.inst(load).ty.words();
            if words > batch_words(Space::ALL[space]) {
                break;
            }
            if self.take_slice(draft, load) {
                order.extend_from_slice(&self.slice[1..]);
                self.marks[load.index()].state = State::InBatch;
                self.batch.push(load);
            }
        }
        for load in self.batch.drain(..) {
            self.marks[load.index()].state = State::Placed;
            order.push(load);
        }
    }

    /// Lists the load, then in order what its address still needs, and marks that as placed. Fails if it cannot move.
    fn take_slice(&mut self, draft: &Draft, load: Value) -> bool {
        self.slice.clear();
        self.slice.push(load);
        let mut visited = 0;
        while let Some(&value) = self.slice.get(visited) {
            if visited > 0 && draft.inst(value).op.class() != Class::Pure || visited > MAX_SLICE {
                for &taken in &self.slice[1..] {
                    let in_batch = self.batch.contains(&taken);
                    self.marks[taken.index()].state = if in_batch { State::InBatch } else { State::Waiting };
                }
                return false;
            }
            for &operand in draft.args(value) {
                if std::mem::take(&mut self.marks[operand.index()].state) != State::Placed {
                    self.slice.push(operand);
                }
            }
            visited += 1;
        }
        self.slice[1..].sort_unstable_by_key(|value| self.marks[value.index()].index);
        true
    }
}
