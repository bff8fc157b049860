//! Decides where each local array lives, and builds its loads and stores there.
//!
//! A slot whose indices are all constant becomes variables. So does a small one with other indices, through a select
//! for each element that an index may reach. The rest go to private memory.

use super::liveness::Liveness;
use crate::draft::Draft;
use crate::facts::Facts;
use crate::{Access, Address, Builder, Coherence, EarlyOp, Inst, IntCondition, Op, Space, Ty, Value, Variable};

/// The most elements that one access selects among.
const MAX_CHOICES: u32 = 64;
/// The most scalars in a slot of variables with constant indices only, and with others.
const MAX_CELLS: u32 = 4096;
const MAX_INDEXED_CELLS: u32 = 128;

#[derive(Debug, Default)]
pub(crate) struct Slots {
    slots: Vec<Plan>,
}

#[derive(Clone, Copy, Debug)]
struct Plan {
    bytes: u32,
    /// The size of its smallest access, or `u32::MAX` if it has none.
    cell_bytes: u32,
    /// The most elements that one access may reach, or 0 if all indices are constant.
    choices: u32,
    home: Home,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Home {
    Undecided,
    /// One for each cell.
    Variables(Variable),
    Private(u32),
}

/// The offsets at which an access stays inside its slot.
fn possible_offsets(slot_bytes: u32, offset: Facts, imm: u32, bytes: u8) -> impl ExactSizeIterator<Item = u32> {
    let step = 1u32 << offset.low_zeros().clamp(bytes.ilog2(), 31);
    let room = slot_bytes.checked_sub(imm).and_then(|room| room.checked_sub(bytes.into()));
    (0..room.map_or(0, |room| room.min(offset.bound) / step + 1)).map(move |index| index * step)
}

impl Slots {
    /// Looks at every access, and tells whether there is any.
    pub fn survey(&mut self, draft: &Draft, liveness: &Liveness, sizes: &[u32]) -> bool {
        self.slots.clear();
        self.slots.extend(sizes.iter().map(|&bytes| Plan {
            bytes,
            cell_bytes: u32::MAX,
            choices: 0,
            home: Home::Undecided,
        }));
        if sizes.is_empty() {
            return false;
        }
        for (position, inst) in (0..).zip(&draft.insts) {
            if let Op::Early(EarlyOp::LoadSlot { bytes } | EarlyOp::StoreSlot { bytes }) = inst.op
                && liveness.is_live(position)
            {
                let plan = &mut self.slots[draft.inst(inst.args[0]).imm as usize];
                plan.cell_bytes = plan.cell_bytes.min(bytes.into());
                if draft.constant(inst.args[1]).is_none() {
                    let choices = possible_offsets(plan.bytes, draft.facts(inst.args[1]), inst.imm, bytes).len();
                    plan.choices = plan.choices.max(choices.max(1) as u32);
                }
            }
        }
        self.slots.iter().any(|plan| plan.cell_bytes != u32::MAX)
    }

    /// Gives a home to each slot with constant indices, and if `all` then to the others too.
    pub fn settle(&mut self, all: bool, builder: &mut Builder) {
        for plan in self.slots.iter_mut().filter(|plan| plan.cell_bytes != u32::MAX && (all || plan.choices == 0)) {
            let cells = plan.bytes.div_ceil(plan.cell_bytes);
            let limit = if plan.choices == 0 { MAX_CELLS } else { MAX_INDEXED_CELLS };
            plan.home = if cells <= limit && plan.choices <= MAX_CHOICES {
                Home::Variables(builder.variables(Ty::W1, cells))
            } else {
                let start = builder.interface.private_bytes;
                builder.interface.private_bytes = start.saturating_add(plan.bytes.div_ceil(16).saturating_mul(16));
                Home::Private(start)
            };
        }
    }

    /// Builds a `LoadSlot` or `StoreSlot` whose operands are new values.
    pub fn build(&self, inst: Inst, builder: &mut Builder) -> Value {
        let [number, offset, data] = inst.args;
        let plan = &self.slots[builder.draft.inst(number).imm as usize];
        let (bytes, data) = match inst.op {
            Op::Early(EarlyOp::StoreSlot { bytes }) => (bytes, Some(data)),
            Op::Early(EarlyOp::LoadSlot { bytes }) => (bytes, None),
            _ => unreachable!("not an access to a slot"),
        };
        match plan.home {
            Home::Undecided => builder.build(inst),
            Home::Private(start) => {
                let access = Access { space: Space::Private, bytes, align: bytes, coherence: Coherence::Plain };
                let address = Address { base: None, offset, imm: start.wrapping_add(inst.imm) as i32 };
                let Some(data) = data else { return builder.load(access, address) };
                builder.store(access, address, data);
                Value::ROOT
            }
            Home::Variables(first) => {
                let (imm, offset) = match builder.as_constant(offset) {
                    Some(constant) => (inst.imm.wrapping_add(constant), builder.constant(0)),
                    None => (inst.imm, offset),
                };
                let offsets = possible_offsets(plan.bytes, builder.draft.facts(offset), imm, bytes);
                let cells = offsets.map(|at| (at, first.offset((at + imm) / plan.cell_bytes)));
                let Some(data) = data else { return load(cells, offset, builder) };
                store(cells, offset, data, builder);
                Value::ROOT
            }
        }
    }
}

fn is_at(offset: Value, at: u32, builder: &mut Builder) -> Value {
    let at = builder.constant(at);
    builder.compare(IntCondition::Eq, offset, at)
}

fn load(mut cells: impl Iterator<Item = (u32, Variable)>, offset: Value, builder: &mut Builder) -> Value {
    let Some((_, first)) = cells.next() else { return builder.undef(Ty::W1) };
    cells.fold(builder.read(first), |other, (at, cell)| {
        let (chosen, value) = (is_at(offset, at, builder), builder.read(cell));
        builder.select(chosen, value, other)
    })
}

fn store(cells: impl ExactSizeIterator<Item = (u32, Variable)>, offset: Value, data: Value, builder: &mut Builder) {
    let is_certain = cells.len() == 1;
    for (at, cell) in cells {
        let mut value = data;
        if !is_certain {
            let (chosen, old) = (is_at(offset, at, builder), builder.read(cell));
            value = builder.select(chosen, data, old);
        }
        builder.write(cell, value);
    }
}
