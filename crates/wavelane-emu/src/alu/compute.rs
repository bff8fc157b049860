//! Runs a function over the lanes of some VGPRs. Each function gets a loop of its own, with nothing left to interpret.

use multiversion::target::match_target;
use wavelane_isa::{Type, Wave};

use super::Flow;
use super::float::{Float, Nan};
use super::half::{self, Half};
use super::merge::Merge;
use super::value::{Inputs, Output, Plain, Relation, Run, Signature};
use crate::lanes::{Lanes, Row, all_ones_if, lane_bits, lanes_of, vectorised};
use crate::registers::{Active, Bits, Registers, Slot, Vgpr, blend};

/// A value that a function can read in place: one or two VGPRs, half of one, or a constant.
#[derive(Clone)]
pub(crate) struct Argument {
    pub constant: Option<Box<Vgpr>>,
    /// Those of the low and the high dword.
    pub vgprs: [u16; 2],
    /// The lowest and the highest half of the low dword that it takes.
    pub halves: [bool; 2],
    pub ty: Type,
}

impl Argument {
    pub fn whole(vgprs: [u16; 2], ty: Type) -> Self {
        Self { constant: None, vgprs, halves: [false, true], ty }
    }

    #[inline(always)]
    pub fn shift(&self) -> u32 {
        16 * u32::from(self.halves[0])
    }

    #[inline(always)]
    pub fn low<'a>(&'a self, vgprs: &'a [Vgpr]) -> &'a Vgpr {
        self.constant.as_deref().unwrap_or_else(|| &vgprs[usize::from(self.vgprs[0])])
    }

    /// The lanes in which the low dword, or the half of it, is undefined.
    #[inline(always)]
    pub fn undefined(&self, vgprs: &[Vgpr]) -> u64 {
        let poison = &self.low(vgprs).poison;
        poison[usize::from(self.halves[0])] & poison[usize::from(self.halves[1])]
    }

    fn nan(&self, vgprs: &[Vgpr], lane: usize) -> Option<Nan> {
        let low = u64::from(self.low(vgprs).lanes[lane] >> self.shift());
        match self.ty {
            Type::F16 => Half::from_raw(low).as_nan(),
            Type::F32 => f32::from_raw(low).as_nan(),
            Type::F64 => f64::from_raw(u64::from(vgprs[usize::from(self.vgprs[1])].lanes[lane]) << 32 | low).as_nan(),
            _ => None,
        }
    }
}

/// Where a function's value goes.
#[derive(Clone, Copy)]
pub(crate) struct Landing {
    /// The first of two, for a 64-bit value.
    pub vgpr: u16,
    /// For a 16-bit value: it goes to the high half, and the other half stays instead of becoming zero.
    pub is_high: bool,
    pub keeps_other: bool,
}

impl Landing {
    pub fn whole(vgpr: u16) -> Self {
        Self { vgpr, is_high: false, keeps_other: false }
    }
}

/// The parameters of a function that cuts a field out of a dword and changes its sign.
#[derive(Clone, Copy, Default)]
pub(crate) struct Extraction {
    pub up: u8,
    pub down: u8,
    pub kept: u32,
    pub flipped: u32,
}

impl Extraction {
    #[inline(always)]
    pub fn field(&self, half: u16) -> u32 {
        (i32::from(half) << self.up >> self.down) as u32
    }

    #[inline(always)]
    pub fn signed(&self, field: u32) -> u32 {
        field & self.kept ^ self.flipped
    }
}

/// One function with its operands. The fields that most functions read come first, to share a cache line.
#[repr(C)]
pub(crate) struct Compute {
    pub run: Run,
    pub result: Landing,
    pub active: Active,
    /// The function may give a NaN whose bits depend on the host, so such results are replaced.
    pub makes_nans: bool,
    pub relation: Relation,
    /// Minimum and maximum turn a signalling NaN into a quiet one, instead of ignoring it.
    pub ieee: bool,
    pub sources: [Argument; 3],
    pub flow: Flow,
    pub extraction: Extraction,
    pub mask_source: Slot,
    pub mask_results: [Slot; 2],
}

vectorised!(
    pub(crate) fn run<S: Signature, T: Output, F: Fn(&Inputs, usize) -> T>(
        operation: &Compute,
        registers: &mut Registers,
        is_upper: bool,
        function: F,
    ) {
        let (row, first_lane) = (usize::from(is_upper), 32 * usize::from(is_upper));
        let active = &registers.masks[operation.active as usize];
        let (on, on_lanes) = ((active.bits >> first_lane) as u32, active.lanes.row(row));
        let mut flags = Bits::default();
        if on != 0 {
            let reads_mask = S::WIDTHS[2] == 1 || S::WIDTHS[3] == 1;
            let mask = if reads_mask { registers.get(operation.mask_source) } else { Bits::default() };
            let vgprs = &mut registers.vgprs[..];
            let sources =
                [operation.vgprs::<S, 0>(vgprs), operation.vgprs::<S, 1>(vgprs), operation.vgprs::<S, 2>(vgprs)];
            let poison = operation.poison::<S, T>(sources, mask);
            let lane_bits = if reads_mask || T::HAS_MASK { lane_bits() } else { &[0; 32] };
            let mut widened = [[0; 32]; 3];
            for index in 0..3 {
                let (halves, shift) = (sources[index][0].lanes.row(row), operation.sources[index].shift());
                if S::WIDENED[index] {
                    widened[index] = match_target! {
                        "x86_64+f16c" => half::f16c::widen(halves, shift),
                        _ => half::widen(halves, shift),
                    };
                }
            }
            let mask = (mask.value >> first_lane) as u32;
            let inputs = Inputs { operation, is_upper, sources, widened, mask, lane_bits };
            let (mut low, mut high, mut flagged, mut nans) = ([0; 32], [0; 32], 0, 0);
            for lane in 0..32 {
                let output = function(&inputs, lane);
                (low[lane], high[lane]) = (output.value() as u32, (output.value() >> 32) as u32);
                flagged |= all_ones_if(output.flag()) & lane_bits[lane];
                nans |= all_ones_if(output.holds_nan()) & on_lanes[lane];
            }
            if T::NEEDS_NARROWING {
                low = match_target! {
                    "x86_64+f16c" => half::f16c::narrow(&low),
                    _ => half::narrow(&low),
                };
            }
            let written = u64::from(on) << first_lane;
            if nans != 0 && operation.makes_nans {
                let high = (T::VALUE_WIDTH == 64).then_some(high);
                let [low, high] = &operation.settle_nans(T::VALUE_WIDTH, vgprs, written, low, high);
                operation.result.store::<T>([low, high], poison, vgprs, row, written, on_lanes);
            } else {
                operation.result.store::<T>([&low, &high], poison, vgprs, row, written, on_lanes);
            }
            flags = Bits { value: flagged.into(), poison: poison[1] >> first_lane }.map(|bits| bits & u64::from(on));
        }
        if T::HAS_MASK {
            registers.set_dword(operation.mask_results[0], is_upper, flags);
            registers.set_dword(operation.mask_results[1], is_upper, flags);
        }
    }
);

impl Compute {
    #[inline(always)]
    pub fn execute(&self, registers: &mut Registers) {
        match self.flow {
            Flow::Merged(merge) => self.merge(merge, registers),
            _ => self.run_rows(registers),
        }
    }

    #[inline(never)]
    fn merge(&self, merge: Merge, registers: &mut Registers) {
        let active = registers.masks[self.active as usize].bits;
        let poison = merge.poison(self, &registers.vgprs, active);
        self.run_rows(registers);
        if let Some(poison) = poison {
            registers.vgprs[usize::from(self.result.vgpr)].set_poison(active, poison);
        }
    }

    #[inline(always)]
    fn run_rows(&self, registers: &mut Registers) {
        (self.run)(self, registers, false);
        if registers.wave == Wave::W64 {
            (self.run)(self, registers, true);
        }
    }

    /// Those of a source's low and high dword.
    #[inline(always)]
    fn vgprs<'a, S: Signature, const SOURCE: usize>(&'a self, vgprs: &'a [Vgpr]) -> [&'a Vgpr; 2] {
        const ABSENT: &Vgpr = &Vgpr { lanes: Lanes::ZERO, poison: [0; 2] };
        let source = &self.sources[SOURCE];
        match S::WIDTHS[SOURCE] {
            0 | 1 => [ABSENT; 2],
            64 => [source.low(vgprs), &vgprs[usize::from(source.vgprs[1])]],
            _ => [source.low(vgprs), ABSENT],
        }
    }

    /// The lanes in which the result's low dword is undefined, and those in which its high dword or its flag is.
    #[inline(always)]
    fn poison<S: Signature, T: Output>(&self, sources: [[&Vgpr; 2]; 3], mask: Bits) -> [u64; 2] {
        let (mut lows, mut high) = ([0; 3], 0);
        for index in 0..3 {
            let ([first, second], half) = (sources[index], usize::from(self.sources[index].halves[0]));
            lows[index] = if S::WIDTHS[index] == 16 { first.poison[half] } else { first.undefined() };
            high |= second.undefined();
        }
        let low = lows[0] | lows[1] | lows[2] | mask.poison;
        match self.flow {
            Flow::Chosen if S::WIDTHS[2] == 1 => [blend(mask.value, lows[1], lows[0]) | mask.poison; 2],
            Flow::Upward if T::VALUE_WIDTH == 64 => [low, low | high],
            _ => [low | high; 2],
        }
    }

    /// Replaces each NaN among `lanes` of the results by the one that every host gives.
    #[cold]
    fn settle_nans(&self, width: u32, vgprs: &[Vgpr], lanes: u64, mut low: Row, high: Option<Row>) -> [Row; 2] {
        fn settled<F: Float>(bits: u64, source: impl Fn() -> Option<Nan>) -> u64 {
            if F::from_raw(bits).is_nan() { F::from_nan(source()).raw() } else { bits }
        }
        let mut high = high.unwrap_or_default();
        for lane in lanes_of(lanes) {
            let source = || self.sources.iter().find_map(|source| source.nan(vgprs, lane));
            let bits = u64::from(high[lane % 32]) << 32 | u64::from(low[lane % 32]);
            let bits = match width {
                16 => settled::<Half>(bits, source),
                32 => settled::<f32>(bits, source),
                _ => settled::<f64>(bits, source),
            };
            (low[lane % 32], high[lane % 32]) = (bits as u32, (bits >> 32) as u32);
        }
        [low, high]
    }
}

impl Landing {
    #[inline(always)]
    fn store<T: Output>(
        self,
        values: [&Row; 2],
        poison: [u64; 2],
        vgprs: &mut [Vgpr],
        row: usize,
        written: u64,
        on_lanes: &Row,
    ) {
        let keeps_other = T::VALUE_WIDTH == 16 && self.keeps_other;
        let shift = if T::VALUE_WIDTH == 16 { 16 * u32::from(self.is_high) } else { 0 };
        let changed = if keeps_other { 0xffff << shift } else { u32::MAX };
        for dword in 0..T::VALUE_WIDTH.div_ceil(32) as usize {
            let vgpr = &mut vgprs[usize::from(self.vgpr) + dword];
            let lanes = vgpr.lanes.row_mut(row);
            if T::VALUE_WIDTH > 16 && (written >> (32 * row)) as u32 == u32::MAX {
                *lanes = *values[dword];
            } else {
                let mut blended = *lanes;
                for (lane, old) in blended.iter_mut().enumerate() {
                    *old ^= (*old ^ values[dword][lane] << shift) & changed & on_lanes[lane];
                }
                *lanes = blended;
            }
            if keeps_other {
                let half = &mut vgpr.poison[usize::from(self.is_high)];
                *half = blend(written, poison[dword], *half);
            } else {
                vgpr.set_poison(written, [poison[dword]; 2]);
            }
        }
    }
}
