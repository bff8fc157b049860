//! Runs an instruction's passes: fetch, compute, write back.

use half::f16;
use wavelane_isa::{Operand, Rest, Type};

use super::float::Float;
use super::value::{Column, Inputs, Outputs, Relation};
use super::{Destination, Field, Flow, Pass, Source};
use crate::error::{Cause, Outcome};
use crate::mode::Mode;
use crate::registers::{Bits, Registers, Vgpr, blend, lanes_of, low_bits};

/// The lanes in which a value's low dword is undefined, and those in which its high dword is.
type Poison = [u64; 2];

/// What a pass has computed, until it is written back.
struct Pending {
    outputs: Outputs,
    written: u64,
    poison: Poison,
}

/// The buffers for one instruction, kept so that nothing is cleared or allocated for the next.
pub(crate) struct Alu {
    inputs: Inputs,
    pending: [Pending; 2],
}

impl Alu {
    pub fn new() -> Self {
        let zero = [[0; 64]; 2];
        let inputs = Inputs { lanes: 0, sources: [zero; 3], mask: 0, relation: Relation::default(), ieee: false };
        let pending = || Pending { outputs: Outputs { values: zero, mask: 0 }, written: 0, poison: [0; 2] };
        Self { inputs, pending: [pending(), pending()] }
    }

    pub fn execute(&mut self, passes: &[Pass], registers: &mut Registers, mode: Mode) -> Outcome {
        for (pass, pending) in passes.iter().zip(&mut self.pending) {
            pass.compute(registers, mode, &mut self.inputs, pending)?;
        }
        passes.iter().zip(&self.pending).for_each(|(pass, pending)| pass.write_back(pending, registers));
        Ok(())
    }
}

/// Replaces each float in the column by what `function` makes of it. Other types are left alone.
macro_rules! map_floats {
    ($column:expr, $ty:expr, |$value:ident| $body:expr) => {
        match $ty {
            Type::F16 => map_column($column, |$value: f16| $body),
            Type::F32 => map_column($column, |$value: f32| $body),
            Type::F64 => map_column($column, |$value: f64| $body),
            _ => {}
        }
    };
}

fn map_column<F: Float>([low, high]: &mut Column, function: impl Fn(F) -> F) {
    for (low, high) in low.iter_mut().zip(high) {
        let bits = function(F::from_raw(u64::from(*high) << 32 | u64::from(*low))).raw();
        (*low, *high) = (bits as u32, (bits >> 32) as u32);
    }
}

impl Pass {
    fn compute(&self, registers: &Registers, mode: Mode, inputs: &mut Inputs, pending: &mut Pending) -> Outcome {
        (inputs.lanes, pending.written) = if self.scalar { (1, 1) } else { (registers.lanes, registers.exec()) };
        (inputs.relation, inputs.ieee) = (self.relation, mode.ieee());
        let mut poison = [[0; 2]; 3];
        for ((source, column), poison) in self.sources.iter().zip(&mut inputs.sources).zip(&mut poison) {
            *poison = source.fetch(registers, column);
        }
        if let Some(dpp) = &self.dpp {
            let dwords = 1 + usize::from(self.sources[0].field.bits == 64);
            let exec = pending.written;
            for (lanes, poison) in inputs.sources[0].iter_mut().zip(&mut poison[0]).take(dwords) {
                pending.written = dpp.apply(exec, lanes, poison)?;
            }
        }
        for (source, column) in self.sources.iter().zip(&mut inputs.sources) {
            source.modify(column, registers.lanes);
            if !mode.is_plain() && !self.exact_bits && mode.flushes_sources(source.ty) {
                map_floats!(column, source.ty, |value| value.flushed());
            }
        }
        let mask = self.mask_source.map_or(Bits::default(), |operand| registers.read(operand, Type::Mask));
        (inputs.mask, pending.outputs.mask) = (mask.value, 0);
        (self.function)(inputs, &mut pending.outputs);

        let [low, high] = [0, 1].map(|dword| poison.iter().fold(mask.poison, |all, source| all | source[dword]));
        pending.poison = match self.flow {
            Flow::All => [low | high; 2],
            Flow::Upward => [low, low | high],
            Flow::Chosen => [blend(mask.value, poison[1][0], poison[0][0]) | mask.poison; 2],
        };
        match self.destination {
            Some(Destination { ty, .. }) if ty.is_float() => self.finish_floats(&mut pending.outputs.values, ty, mode),
            _ => Ok(()),
        }
    }

    fn finish_floats(&self, column: &mut Column, ty: Type, mode: Mode) -> Outcome {
        if !mode.rounds_to_nearest(ty) {
            return Cause::IllegalInstruction.trap("the emulator models no rounding mode but to nearest");
        }
        if self.omod != 0 {
            if mode.ieee() || !mode.flushes_results(ty) {
                return Cause::Disputed
                    .trap("an output modifier may be ignored in IEEE mode, or if denormals are kept");
            }
            let factor = [1.0, 2.0, 4.0, 0.5][usize::from(self.omod & 3)];
            map_floats!(column, ty, |value| Float::round(value.wide() * factor + 0.0));
        }
        if self.clamp {
            let clamp =
                |wide: f64| if wide.is_nan() && mode.clamps_nan_to_zero() { 0.0 } else { wide.clamp(0.0, 1.0) + 0.0 };
            map_floats!(column, ty, |value| Float::round(clamp(value.wide())));
        }
        if mode.flushes_results(ty) {
            map_floats!(column, ty, |value| value.flushed());
        }
        Ok(())
    }

    fn write_back(&self, pending: &Pending, registers: &mut Registers) {
        if let Some(destination) = self.destination {
            destination.write(pending, registers);
        }
        let mask = Bits { value: pending.outputs.mask, poison: pending.poison[1] }.map(|bits| bits & pending.written);
        for operand in self.mask_destinations {
            match operand {
                Operand::None => {}
                Operand::Scc => registers.scc = mask,
                _ => registers.write(operand, Type::Mask, mask),
            }
        }
    }
}

impl Field {
    /// The field's bits within its own dword.
    fn mask(self) -> u32 {
        (low_bits(self.bits) << (self.from % 32)) as u32
    }

    fn dword_index(self) -> usize {
        self.from as usize / 32
    }

    fn half_index(self) -> usize {
        self.from as usize / 16 % 2
    }
}

fn copy_lanes(to: &mut [u32; 64], from: &[u32; 64], lanes: usize) {
    to[..32].copy_from_slice(&from[..32]);
    if lanes > 32 {
        to[32..].copy_from_slice(&from[32..]);
    }
}

impl Source {
    /// Copies the one or two dwords that hold the field.
    fn fetch(&self, registers: &Registers, [low, high]: &mut Column) -> Poison {
        let field = self.field;
        let Operand::Vgpr(first) = self.operand else {
            let bits = registers.read(self.operand, self.whole).map(|bits| bits >> (32 * field.dword_index()));
            low[..registers.lanes].fill(bits.value as u32);
            let everywhere = |poison: u32| if poison == 0 { 0 } else { u64::MAX };
            if field.bits < 64 {
                return [everywhere(bits.poison as u32 & field.mask()), 0];
            }
            high.fill((bits.value >> 32) as u32);
            return [bits.poison as u32, (bits.poison >> 32) as u32].map(everywhere);
        };
        let vgprs = &registers.vgprs[usize::from(first) + field.dword_index()..];
        copy_lanes(low, &vgprs[0].lanes, registers.lanes);
        match field.bits {
            64 => {
                copy_lanes(high, &vgprs[1].lanes, registers.lanes);
                [vgprs[0].undefined(), vgprs[1].undefined()]
            }
            32 => [vgprs[0].undefined(), 0],
            _ => [vgprs[0].poison[field.half_index()], 0],
        }
    }

    /// Narrows the fetched dwords to the field, and applies the sign modifiers.
    fn modify(&self, column: &mut Column, lanes: usize) {
        let Field { from, bits } = self.field;
        let top = &mut column[usize::from(bits == 64)][..lanes];
        if bits < 32 {
            let (up, down) = (32 - from - bits, 32 - bits);
            for value in &mut *top {
                *value = if self.sign_extend { ((*value << up) as i32 >> down) as u32 } else { *value << up >> down };
            }
        }
        if self.widen {
            top.iter_mut().for_each(|value| *value = f16::from_bits(*value as u16).to_f32().to_bits());
        }
        if self.clear | self.flip != 0 {
            top.iter_mut().for_each(|value| *value = *value & !self.clear ^ self.flip);
        }
    }
}

impl Destination {
    fn write(&self, pending: &Pending, registers: &mut Registers) {
        let Pending { outputs: Outputs { values, .. }, written, poison } = pending;
        let Operand::Vgpr(first) = self.operand else {
            return registers.write(
                self.operand,
                Type::B32,
                Bits::poisoned_if(values[0][0].into(), poison[0] & 1 != 0),
            );
        };
        let (lanes, all) = (registers.lanes, registers.all_lanes());
        let vgprs = &mut registers.vgprs[usize::from(first) + self.field.dword_index()..];
        if self.field.bits < 32 {
            self.write_part(&mut vgprs[0], pending);
            return;
        }
        for dword in 0..self.field.bits as usize / 32 {
            let vgpr = &mut vgprs[dword];
            vgpr.set_poison(*written, [poison[dword]; 2]);
            if *written == all {
                copy_lanes(&mut vgpr.lanes, &values[dword], lanes);
            } else {
                lanes_of(*written).for_each(|lane| vgpr.lanes[lane] = values[dword][lane]);
            }
        }
    }

    fn write_part(&self, vgpr: &mut Vgpr, pending: &Pending) {
        let (Field { from, bits }, mask) = (self.field, self.field.mask());
        for lane in lanes_of(pending.written) {
            let part = pending.outputs.values[0][lane] << from & mask;
            let rest = match self.rest {
                Rest::Preserve => vgpr.lanes[lane] & !mask,
                Rest::SignExtend if part >> (from + bits - 1) == 1 => !low_bits(from + bits) as u32,
                _ => 0,
            };
            vgpr.lanes[lane] = part | rest;
        }
        let mut poison = if self.rest == Rest::Preserve { vgpr.poison } else { [pending.poison[0]; 2] };
        poison[self.field.half_index()] = pending.poison[0];
        vgpr.set_poison(pending.written, poison);
    }
}
