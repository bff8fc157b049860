//! Runs an instruction's passes: fetch, compute, write back.

use wavelane_isa::{Rest, Wave};

use super::half::Half;
use super::value::{Column, Inputs, Outputs};
use super::{Destination, Field, Flow, Location, Pass, Source, finish};
use crate::error::Outcome;
use crate::exchange::DppPlan;
use crate::lanes::{Lanes, ballot, spread, vectorised};
use crate::mode::Mode;
use crate::registers::{Bits, Registers, Vgpr, blend};

/// The lanes in which a value's low dword is undefined, and those in which its high dword is.
type Poison = [u64; 2];

/// What a pass has computed, until it is written back.
struct Pending {
    outputs: Outputs,
    written: u64,
    poison: Poison,
}

/// The sources that cannot be read where they lie.
struct Buffers {
    sources: [Column; 3],
    mask: Lanes,
}

/// The buffers for one instruction, kept so that nothing is cleared or allocated for the next.
pub(crate) struct Alu {
    buffers: Buffers,
    pending: [Pending; 2],
}

impl Alu {
    pub fn new() -> Self {
        let (column, mask) = ([Lanes::ZERO; 2], Lanes::ZERO);
        let pending = || Pending { outputs: Outputs { values: column, mask }, written: 0, poison: [0; 2] };
        Self { buffers: Buffers { sources: [column; 3], mask }, pending: [pending(), pending()] }
    }

    #[inline(always)]
    pub fn execute(&mut self, passes: &[Pass], registers: &mut Registers, mode: Mode) -> Outcome {
        for (index, pass) in passes.iter().enumerate() {
            pass.compute(registers, mode, &mut self.buffers, &mut self.pending[index % 2])?;
        }
        for (index, pass) in passes.iter().enumerate() {
            pass.write_back(&self.pending[index % 2], registers);
        }
        Ok(())
    }
}

impl Pass {
    #[inline(always)]
    fn compute(&self, registers: &Registers, mode: Mode, buffers: &mut Buffers, pending: &mut Pending) -> Outcome {
        let wave = registers.wave;
        pending.written = if self.scalar { 1 } else { registers.exec() };
        let [first, second, third] = &mut buffers.sources;
        let (a, a_poison) = self.fetch(0, registers, mode, first, &mut pending.written)?;
        let (b, b_poison) = self.fetch(1, registers, mode, second, &mut pending.written)?;
        let (c, c_poison) = self.fetch(2, registers, mode, third, &mut pending.written)?;
        let mut mask = Bits::default();
        if let Some(slot) = self.mask_source {
            mask = registers.get(slot);
            buffers.mask.update(wave, |lane, _| spread(mask.value, lane));
        }
        let any = |dword: usize| a_poison[dword] | b_poison[dword] | c_poison[dword] | mask.poison;
        pending.poison = match self.flow {
            Flow::All => [any(0) | any(1); 2],
            Flow::Upward => [any(0), any(0) | any(1)],
            Flow::Chosen => [blend(mask.value, b_poison[0], a_poison[0]) | mask.poison; 2],
        };

        let inputs =
            Inputs { wave, sources: [a, b, c], mask: &buffers.mask, relation: self.relation, ieee: mode.ieee() };
        (self.function)(&inputs, &mut pending.outputs);
        match self.destination {
            Some(Destination { ty, .. }) if ty.is_float() => {
                self.finish(&inputs, &mut pending.outputs.values, pending.written & !pending.poison[0], ty, mode)
            }
            _ => Ok(()),
        }
    }

    /// The dwords of a source as the function sees them. DPP may take lanes out of `written`.
    #[inline(always)]
    fn fetch<'a>(
        &self,
        index: usize,
        registers: &'a Registers,
        mode: Mode,
        buffer: &'a mut Column,
        written: &mut u64,
    ) -> Outcome<([&'a Lanes; 2], Poison)> {
        let Some(source) = &self.sources[index] else { return Ok(([&buffer[0]; 2], [0; 2])) };
        let (wave, field) = (registers.wave, source.field);
        let flushes = !mode.is_plain() && !self.exact_bits && source.ty.is_float() && mode.flushes_sources(source.ty);
        let is_plain = source.is_plain && !flushes;
        let mut poison = match source.location {
            Location::Vgpr(first) => {
                let low = &registers.vgprs[first + field.dword_index()];
                let (high, poison) = match field.bits {
                    32 => (low, [low.undefined(), 0]),
                    64 => (&registers.vgprs[first + 1], [low.undefined(), registers.vgprs[first + 1].undefined()]),
                    _ => (low, [low.poison[field.half_index()], 0]),
                };
                if is_plain {
                    return Ok(([&low.lanes, &high.lanes], poison));
                }
                buffer[0].copy_from(wave, &low.lanes);
                if field.bits == 64 {
                    buffer[1].copy_from(wave, &high.lanes);
                }
                poison
            }
            Location::Scalar(slot) => field.broadcast(registers.get(slot), wave, buffer),
        };
        if !is_plain {
            if let Some(dpp) = self.dpp.as_ref().filter(|_| index == 0) {
                *written = field.exchange(dpp, wave, *written, buffer, &mut poison)?;
            }
            modify(source, wave, &mut buffer[usize::from(field.bits == 64)]);
            if flushes {
                finish::flush(buffer, wave, source.ty);
            }
        }
        Ok(([&buffer[0], &buffer[1]], poison))
    }

    #[inline(always)]
    fn write_back(&self, pending: &Pending, registers: &mut Registers) {
        if let Some(destination) = &self.destination {
            destination.write(pending, registers);
        }
        if let Some([first, second]) = self.mask_destinations {
            let value = ballot(registers.wave, |lane| pending.outputs.mask[lane]);
            let mask = Bits { value, poison: pending.poison[1] }.map(|bits| bits & pending.written);
            registers.set(first, mask);
            registers.set(second, mask);
        }
    }
}

impl Field {
    /// The field's bits within its own dword.
    #[inline]
    fn mask(self) -> u32 {
        (u64::MAX >> (64 - self.bits) << (self.from % 32)) as u32
    }

    #[inline]
    fn dword_index(self) -> usize {
        self.from as usize / 32
    }

    #[inline]
    fn half_index(self) -> usize {
        self.from as usize / 16 % 2
    }

    /// Gives every lane the one or two dwords of a scalar that hold the field.
    #[inline(always)]
    fn broadcast(self, scalar: Bits, wave: Wave, [low, high]: &mut Column) -> Poison {
        let bits = scalar.map(|bits| bits >> (self.from & 32));
        let everywhere = |poison: u32| if poison == 0 { 0 } else { u64::MAX };
        low.splat(wave, bits.value as u32);
        if self.bits < 64 {
            return [if bits.poison == 0 { 0 } else { everywhere(bits.poison as u32 & self.mask()) }, 0];
        }
        high.splat(wave, (bits.value >> 32) as u32);
        [everywhere(bits.poison as u32), everywhere((bits.poison >> 32) as u32)]
    }

    /// Applies DPP to the dwords that hold the field, and gives the lanes that go on to compute.
    fn exchange(self, dpp: &DppPlan, wave: Wave, exec: u64, column: &mut Column, poison: &mut Poison) -> Outcome<u64> {
        if self.bits == 64 {
            dpp.apply(wave, exec, &mut column[1], &mut poison[1])?;
        }
        dpp.apply(wave, exec, &mut column[0], &mut poison[0])
    }
}

vectorised! {
    /// Narrows a source's top dword to the field, and applies the sign modifiers.
    fn modify(source: &Source, wave: Wave, top: &mut Lanes) {
        let Source { field: Field { from, bits }, clear, flip, .. } = *source;
        let (up, down) = if bits < 32 { (32 - from - bits, 32 - bits) } else { (0, 0) };
        if source.widen {
            let widen = |value: u32| Half::from_bits((value >> (from & 16)) as u16).to_f32().to_bits();
            top.update(wave, #[inline(always)] |_, value| widen(value) & !clear ^ flip);
        } else {
            let kept = if source.sign_extend { u32::MAX } else { u32::MAX >> down } & !clear;
            top.update(wave, |_, value| ((value << up) as i32 >> down) as u32 & kept ^ flip);
        }
    }
}

impl Destination {
    #[inline(always)]
    fn write(&self, pending: &Pending, registers: &mut Registers) {
        let Pending { outputs: Outputs { values, .. }, written, poison } = pending;
        let (wave, first) = match self.location {
            Location::Vgpr(first) => (registers.wave, first + self.field.dword_index()),
            Location::Scalar(slot) => {
                return registers.set(slot, Bits::poisoned_if(values[0][0].into(), poison[0] & 1 != 0));
            }
        };
        if self.field.bits < 32 {
            return write_part(self, wave, pending, &mut registers.vgprs[first]);
        }
        registers.vgprs[first].write(wave, *written, &values[0], [poison[0]; 2]);
        if self.field.bits == 64 {
            registers.vgprs[first + 1].write(wave, *written, &values[1], [poison[1]; 2]);
        }
    }
}

vectorised! {
    fn write_part(destination: &Destination, wave: Wave, pending: &Pending, vgpr: &mut Vgpr) {
        let (Destination { field, rest, .. }, written) = (*destination, pending.written);
        let (from, mask, values) = (field.from % 32, field.mask(), &pending.outputs.values[0]);
        let changed = if rest == Rest::Preserve { mask } else { u32::MAX };
        let sign = if rest == Rest::SignExtend { 1 << (from + field.bits - 1) } else { 0 };
        vgpr.lanes.update(wave, |lane, old| {
            let extended = (values[lane] << from & mask ^ sign).wrapping_sub(sign);
            old ^ (old ^ extended) & changed & spread(written, lane)
        });
        let mut poison = if rest == Rest::Preserve { vgpr.poison } else { [pending.poison[0]; 2] };
        poison[field.half_index()] = pending.poison[0];
        vgpr.set_poison(written, poison);
    }
}
