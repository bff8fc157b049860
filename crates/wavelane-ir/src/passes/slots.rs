//! Decides where each local array lives, and builds its loads and stores there.
//!
//! A slot whose indices are all constant becomes variables. One that only ever holds the same constants becomes a
//! table in the code object. For the rest, [`super::homes`] chooses between a space and variables, with a select for each
//! element that an index may reach.

use std::collections::HashMap;

use super::costs::Costs;
use super::homes::Usage;
use super::liveness::Liveness;
use super::promotion::{Cost, Prices};
use crate::draft::Draft;
use crate::facts::Facts;
use crate::{
    Access, Address, Builder, Coherence, EarlyOp, Inst, IntCondition, Op, SlotInfo, Space, Ty, Value, Variable,
};

/// The most elements that one access selects among.
const MAX_CHOICES: u32 = 64;
/// The most scalars in a slot of variables with constant indices only, and with others.
const MAX_CELLS: u32 = 4096;
const MAX_INDEXED_CELLS: u32 = 256;
/// Up to this many elements of a table are selected among, as that is quicker than a load.
const MAX_TABLE_CHOICES: u32 = 4;
/// The most variables and selects that a kernel's slots may become together.
const MAX_GROWTH: u32 = 1 << 20;
const MAX_TABLE_BYTES: u32 = 1 << 20;

#[derive(Debug, Default)]
pub(crate) struct Slots {
    slots: Vec<SlotPlan>,
    /// The bytes of each slot that may be a table. `None` where nothing is stored.
    contents: Vec<Option<u8>>,
}

#[derive(Clone, Copy, Debug)]
struct SlotPlan {
    bytes: u32,
    variable: Option<u32>,
    /// The size of its smallest access, or `u32::MAX` if it has none.
    cell_bytes: u32,
    /// The most elements that one access may reach, or 0 if all indices are constant.
    choices: u32,
    /// The same, summed over its accesses.
    selects: u32,
    /// Some index will still be a variable after the unrolling that is planned.
    stays_indexed: bool,
    usage: Usage,
    table: Table,
    /// Counted only for a kernel that has passed its budget. For any other, it stays cheap.
    cost: Cost,
    home: Home,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Table {
    Unwritten,
    /// From this place in [`Slots::contents`].
    At(usize),
    Varies,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Home {
    Undecided,
    /// One for each cell.
    Variables(Variable),
    /// From this offset. In scratch memory it keeps its layout. Elsewhere each cell has a word of each lane's own.
    In(Space, u32),
    /// From this byte of the kernel's constant data.
    Table(u32),
}

/// The offsets at which an access stays inside its slot.
fn possible_offsets(slot_bytes: u32, offset: Facts, imm: u32, bytes: u8) -> impl ExactSizeIterator<Item = u32> {
    let step = 1u32 << offset.low_zeros().clamp(bytes.ilog2(), 31);
    let room = slot_bytes.checked_sub(imm).and_then(|room| room.checked_sub(bytes.into()));
    (0..room.map_or(0, |room| room.min(offset.bound) / step + 1)).map(move |index| index * step)
}

impl Slots {
    /// Looks at every access, and tells whether there is any. `unrolling` is a plan that is sure to have room.
    pub fn analyse(&mut self, builder: &Builder, liveness: &Liveness, unrolling: Option<&Costs>) -> bool {
        let (draft, slots) = (&builder.draft, &builder.slots);
        self.slots.clear();
        self.contents.clear();
        let plan = SlotPlan {
            bytes: 0,
            variable: None,
            cell_bytes: u32::MAX,
            choices: 0,
            selects: 0,
            stays_indexed: false,
            usage: Usage::default(),
            table: Table::Unwritten,
            cost: Cost::default(),
            home: Home::Undecided,
        };
        self.slots.extend(slots.iter().map(|&SlotInfo { bytes, variable }| SlotPlan { bytes, variable, ..plan }));
        if slots.is_empty() {
            return false;
        }
        let prices = builder.is_demoted.then(|| Prices::of(draft));
        for (value, inst) in liveness.live.iter().map(|&value| (value, draft.inst(value))) {
            if let Op::Early(EarlyOp::LoadSlot { bytes } | EarlyOp::StoreSlot { bytes }) = inst.op {
                let plan = &mut self.slots[draft.inst(inst.args[0]).imm as usize];
                plan.cell_bytes = plan.cell_bytes.min(bytes.into());
                if let Some(prices) = &prices {
                    prices.charge(draft, value, inst.ty == Ty::Void, &mut plan.cost);
                }
                let offset = Some(inst.args[1]).filter(|&offset| draft.constant(offset).is_none());
                let index =
                    offset.map(|it| (it, possible_offsets(plan.bytes, draft.facts(it), inst.imm, bytes).len() as u32));
                if let Some((offset, choices)) = index {
                    plan.stays_indexed =
                        plan.stays_indexed || unrolling.is_none_or(|costs| !costs.becomes_constant(draft, offset));
                    plan.choices = plan.choices.max(choices.max(1));
                    plan.selects = plan.selects.saturating_add(choices);
                }
                if unrolling.is_none() {
                    plan.usage.add(draft, value, index);
                }
                if inst.ty == Ty::Void && plan.table != Table::Varies {
                    plan.table = record_store(draft, inst, bytes, plan, &mut self.contents).unwrap_or(Table::Varies);
                }
            }
        }
        self.is_any_undecided()
    }

    pub fn is_any_undecided(&self) -> bool {
        self.slots.iter().any(|plan| plan.cell_bytes != u32::MAX && plan.home == Home::Undecided)
    }

    /// Gives a home to each slot whose indices need not wait for unrolling, and if `all` then to the others too.
    pub fn settle(&mut self, all: bool, builder: &mut Builder) {
        let (mut tables, mut room) = (HashMap::new(), MAX_GROWTH);
        for plan in self.slots.iter_mut().filter(|plan| plan.cell_bytes != u32::MAX) {
            let cells = plan.bytes.div_ceil(plan.cell_bytes);
            // Should an index stay a variable after all, selects will serve.
            let needs_no_index = !plan.stays_indexed || cells == 1;
            if needs_no_index && cells <= MAX_INDEXED_CELLS && plan.selects.saturating_add(cells) <= room {
                plan.choices = 0;
            }
            let limit = if plan.choices == 0 { MAX_CELLS } else { MAX_INDEXED_CELLS };
            let may_promote = cells <= limit && plan.choices <= MAX_CHOICES && plan.cost.is_cheap(cells);
            plan.home = match plan.table {
                Table::At(start) if cells > limit || all && plan.choices > MAX_TABLE_CHOICES => {
                    let (contents, data) = (&self.contents[start..][..plan.bytes as usize], &mut builder.interface);
                    Home::Table(*tables.entry(contents).or_insert_with(|| {
                        let start = data.constant_data.len().next_multiple_of(16);
                        data.constant_data.resize(start, 0);
                        data.constant_data.extend(contents.iter().map(|byte| byte.unwrap_or(0)));
                        start as u32
                    }))
                }
                _ if !all && plan.choices > 0 => Home::Undecided,
                _ => match space_for(plan, may_promote && plan.selects.saturating_add(cells) <= room, builder) {
                    Some((space, start)) => Home::In(space, start),
                    None => {
                        room -= plan.selects + cells;
                        Home::Variables(builder.variables(Ty::W1, cells))
                    }
                },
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
            Home::Table(_) if data.is_some() => Value::ROOT,
            Home::Table(start) => {
                let access = Access { space: Space::Global, bytes, align: bytes, coherence: Coherence::Constant };
                let (base, imm) = (Some(builder.constant_data()), start.wrapping_add(inst.imm) as i32);
                builder.load(access, Address { base, offset, imm })
            }
            Home::In(space, start) => {
                let (bytes, address) = match space {
                    Space::Private => (bytes, Address { base: None, offset, imm: start.wrapping_add(inst.imm) as i32 }),
                    _ => (4, word_address(plan, space, start, offset, inst.imm, builder)),
                };
                let access = Access { space, bytes, align: bytes, coherence: Coherence::Plain };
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

/// A space and an offset in it, unless the slot is to be variables. Instances of one variable share a place.
fn space_for(plan: &SlotPlan, can_select: bool, builder: &mut Builder) -> Option<(Space, u32)> {
    let cells = plan.bytes.div_ceil(plan.cell_bytes);
    let space = match plan.choices {
        0 => (!can_select).then_some(Space::Private)?,
        _ => plan.usage.choose(plan.bytes, cells, can_select, builder)?,
    };
    let interface = &mut builder.interface;
    let (end, size) = match space {
        Space::Registers => (&mut interface.array_words, cells),
        Space::Shared => {
            interface.shared_bytes = interface.shared_bytes.next_multiple_of(4);
            (&mut interface.shared_bytes, 4 * cells * interface.workgroup_size.iter().product::<u32>())
        }
        _ => {
            let unit = if plan.bytes <= 8 { 4 } else { 16 };
            (&mut interface.private_bytes, plan.bytes.div_ceil(unit).saturating_mul(unit))
        }
    };
    let mut allocate = || std::mem::replace(end, end.saturating_add(size));
    let start = match plan.variable {
        Some(variable) => *builder.array_starts.entry((variable, space, size)).or_insert_with(allocate),
        None => allocate(),
    };
    Some((space, start))
}

/// An index out of range stays in the slot, since its neighbours are other values' registers or other lanes' words.
fn word_address(plan: &SlotPlan, space: Space, start: u32, offset: Value, imm: u32, builder: &mut Builder) -> Address {
    let last = plan.bytes.div_ceil(plan.cell_bytes) - 1;
    let first = (imm / plan.cell_bytes).min(last);
    let index = bounded_cell(offset, plan.cell_bytes, last - first, builder);
    if space == Space::Registers {
        return Address { base: None, offset: index, imm: (start + first) as i32 };
    }
    // With the lanes' words side by side, no two lanes of a wave meet in a bank.
    let row = 4 * builder.interface.workgroup_size.iter().product::<u32>();
    let (lane, rows) = (builder.local_index(), builder.binary_imm(Op::Mul, index, row));
    let column = builder.binary_imm(Op::Shl, lane, 2);
    Address { base: None, offset: builder.add(rows, column), imm: (start + first * row) as i32 }
}

/// The cell at a byte offset, but at most `last`. Bounding whole elements gives all their words one index.
fn bounded_cell(offset: Value, cell_bytes: u32, last: u32, builder: &mut Builder) -> Value {
    // A product that wraps may be in range though its factor is not.
    let is_exact = |&(element, bytes): &(Value, u32)| {
        bytes > 0 && bytes.is_multiple_of(cell_bytes) && builder.draft.facts(element).bound.checked_mul(bytes).is_some()
    };
    let (element, bytes) = builder.as_multiple(offset).filter(is_exact).unwrap_or_else(|| {
        let shift = builder.draft.facts(offset).low_zeros().clamp(cell_bytes.ilog2(), 31);
        (builder.binary_imm(Op::ShrU, offset, shift), 1 << shift)
    });
    let element = builder.binary_imm(Op::MinU, element, last / (bytes / cell_bytes));
    builder.binary_imm(Op::Mul, element, bytes / cell_bytes)
}

/// Adds a store to a table's contents, unless the store shows that the slot is no table. A load that comes before the
/// store is undefined, so it may as well see the constant.
fn record_store(
    draft: &Draft,
    store: &Inst,
    bytes: u8,
    plan: &SlotPlan,
    contents: &mut Vec<Option<u8>>,
) -> Option<Table> {
    let (offset, word) = (draft.constant(store.args[1])?.wrapping_add(store.imm), draft.constant(store.args[2])?);
    let start = match plan.table {
        Table::At(start) => start,
        _ if contents.len() + plan.bytes as usize > MAX_TABLE_BYTES as usize => return None,
        _ => contents.len(),
    };
    contents.resize(contents.len().max(start + plan.bytes as usize), None);
    let place =
        contents[start..][..plan.bytes as usize].get_mut(offset as usize..offset as usize + usize::from(bytes))?;
    let agrees = place.iter_mut().zip(word.to_le_bytes()).all(|(known, byte)| *known.get_or_insert(byte) == byte);
    agrees.then_some(Table::At(start))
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
