//! One subgroup's slots, with a record of which values are undefined and why.

use bytemuck::try_zeroed_vec;
use rustc_hash::FxHashMap;

use super::lanes;
use crate::step::Slot;

/// Why a value is undefined.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Cause {
    Undef,
    Unwritten { step: usize },
    OutsideDomain { step: usize },
    InactiveLane { step: usize, reader: usize, source: u64 },
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct CauseId(u32);

impl CauseId {
    pub const UNDEF: Self = Self(0);
}

pub(super) struct Causes {
    list: Vec<Cause>,
    ids: FxHashMap<Cause, CauseId>,
}

impl Causes {
    pub fn new() -> Self {
        Self { list: vec![Cause::Undef], ids: FxHashMap::default() }
    }

    pub fn id(&mut self, cause: Cause) -> CauseId {
        *self.ids.entry(cause).or_insert_with(|| {
            self.list.push(cause);
            CauseId(self.list.len() as u32 - 1)
        })
    }

    pub fn get(&self, id: CauseId) -> Cause {
        self.list[id.0 as usize]
    }
}

#[derive(Clone, Copy)]
pub(super) struct Undefined {
    pub cause: CauseId,
    /// Which bits of the scalar. Some may lie above its width.
    pub bits: u64,
}

impl Undefined {
    pub fn whole(cause: CauseId) -> Self {
        Self { cause, bits: u64::MAX }
    }

    /// For a result in which each bit depends on all of an operand's.
    pub fn spread(self) -> Self {
        Self::whole(self.cause)
    }
}

/// One lane's scalar.
#[derive(Clone, Copy)]
pub(super) struct Cell {
    pub raw: u64,
    pub undefined: Option<Undefined>,
}

impl Cell {
    pub fn defined(raw: u64) -> Self {
        Self { raw, undefined: None }
    }

    pub fn undefined_bits(self) -> u64 {
        self.undefined.map_or(0, |undefined| undefined.bits)
    }
}

pub(super) struct Registers {
    width: usize,
    values: Vec<u64>,
    /// For each slot, the lanes in which it is undefined.
    undefined: Vec<u64>,
    /// This and `undefined_bits` are laid out like `values`, and meaningful only where a value is undefined.
    causes: Vec<u32>,
    undefined_bits: Vec<u64>,
}

impl Registers {
    /// `None` if there is not enough memory.
    pub fn new(constants: &[Option<u64>], width: usize) -> Option<Self> {
        let cells = constants.len() * width;
        let (values, causes) = (try_zeroed_vec(cells).ok()?, try_zeroed_vec(cells).ok()?);
        let mut registers = Self {
            width,
            values,
            undefined: try_zeroed_vec(constants.len()).ok()?,
            causes,
            undefined_bits: try_zeroed_vec(cells).ok()?,
        };
        for (slot, constant) in (0..).zip(constants) {
            if let Some(value) = constant {
                registers.row_mut(slot).fill(*value);
            }
        }
        Some(registers)
    }

    fn at(&self, slot: Slot, lane: usize) -> usize {
        slot as usize * self.width + lane
    }

    pub fn row(&self, slot: Slot) -> &[u64] {
        &self.values[self.at(slot, 0)..][..self.width]
    }

    pub fn row_mut(&mut self, slot: Slot) -> &mut [u64] {
        let start = self.at(slot, 0);
        &mut self.values[start..][..self.width]
    }

    pub fn raw(&self, slot: Slot, lane: usize) -> u64 {
        self.values[self.at(slot, lane)]
    }

    pub fn undefined_lanes(&self, slot: Slot) -> u64 {
        self.undefined[slot as usize]
    }

    pub fn get(&self, slot: Slot, lane: usize) -> Cell {
        let at = self.at(slot, lane);
        let undefined = (self.undefined_lanes(slot) >> lane & 1 == 1)
            .then(|| Undefined { cause: CauseId(self.causes[at]), bits: self.undefined_bits[at] });
        Cell { raw: self.values[at], undefined }
    }

    pub fn set(&mut self, slot: Slot, lane: usize, cell: Cell) {
        let at = self.at(slot, lane);
        self.values[at] = cell.raw;
        self.undefined[slot as usize] &= !(1 << lane);
        if let Some(Undefined { cause, bits }) = cell.undefined {
            self.undefined[slot as usize] |= 1 << lane;
            (self.causes[at], self.undefined_bits[at]) = (cause.0, bits);
        }
    }

    pub fn fill(&mut self, slot: Slot, active: u64, cell: Cell) {
        lanes(active).for_each(|lane| self.set(slot, lane, cell));
    }

    /// Gives each active lane a defined value.
    pub fn define(&mut self, slot: Slot, active: u64, value: impl Fn(&Self, usize) -> u64) {
        for lane in lanes(active) {
            let at = self.at(slot, lane);
            self.values[at] = value(self, lane);
        }
        self.undefined[slot as usize] &= !active;
    }

    pub fn copy(&mut self, result: Slot, value: Slot, active: u64) {
        if self.undefined_lanes(value) & active == 0 {
            self.define(result, active, |registers, lane| registers.raw(value, lane));
        } else {
            lanes(active).for_each(|lane| self.set(result, lane, self.get(value, lane)));
        }
    }

    /// The lanes among `active` in which a slot holds `value`.
    pub fn lanes_holding(&self, slot: Slot, value: u64, active: u64) -> u64 {
        let row = self.row(slot);
        lanes(active).fold(0, |mask, lane| mask | u64::from(row[lane] == value) << lane)
    }
}
