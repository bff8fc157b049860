//! The moves into and out of temporaries, for operands that a function cannot use in place.

use wavelane_isa::Rest;

use super::Field;
use super::compute::Argument;
use crate::error::Outcome;
use crate::exchange::DppPlan;
use crate::lanes::{Lanes, all_ones_if, vectorised};
use crate::registers::{Active, Bits, Registers, Slot};

/// Gives every lane of a VGPR one dword of a scalar.
pub(crate) struct Broadcast {
    pub from: Slot,
    /// 0 or 32.
    pub shift: u32,
    /// The bits that must be defined.
    pub used: u32,
    pub to: u16,
}

impl Broadcast {
    #[inline(always)]
    pub fn execute(&self, registers: &mut Registers) {
        let bits = registers.get(self.from).map(|bits| bits >> self.shift);
        let vgpr = &mut registers.vgprs[usize::from(self.to)];
        vgpr.lanes.splat(registers.wave, bits.value as u32);
        vgpr.poison = [Bits::poisoned_if(0, bits.poison as u32 & self.used != 0).poison; 2];
    }
}

pub(crate) enum Move {
    /// Also sets [`Active::Exchanged`].
    Dpp { plan: Box<DppPlan>, from: Argument, to: u16 },
    /// Puts the low bits of a VGPR into a field of another.
    Insert { from: u16, to: u16, field: Field, rest: Rest, active: Active },
    /// Takes the first lane.
    ToScalar { from: u16, to: Slot },
}

vectorised!(
    pub(crate) fn execute(operation: &Move, registers: &mut Registers) -> Outcome {
        let wave = registers.wave;
        match *operation {
            Move::Dpp { ref plan, ref from, to } => {
                let (mut lanes, poison) = (Lanes::ZERO, from.undefined(&registers.vgprs));
                lanes.copy_from(wave, &from.low(&registers.vgprs).lanes);
                let written =
                    plan.apply(wave, registers.exec(), &lanes, poison, &mut registers.vgprs[usize::from(to)])?;
                registers.masks[Active::Exchanged as usize].set(wave, written);
            }
            Move::Insert { from, to, field, rest, active } => {
                let (source, active) = (registers.vgprs[usize::from(from)], &registers.masks[active as usize]);
                let (vgpr, shift, mask) = (&mut registers.vgprs[usize::from(to)], field.from % 32, field.mask());
                let changed = mask | all_ones_if(rest != Rest::Preserve);
                let sign = if rest == Rest::SignExtend { 1 << (shift + field.bits - 1) } else { 0 };
                vgpr.lanes.update(wave, |lane, old| {
                    let extended = (source.lanes[lane] << shift & mask ^ sign).wrapping_sub(sign);
                    old ^ (old ^ extended) & changed & active.lanes[lane]
                });
                let mut poison = if rest == Rest::Preserve { vgpr.poison } else { source.poison };
                poison[usize::from(field.is_high())] = source.undefined();
                vgpr.set_poison(active.bits, poison);
            }
            Move::ToScalar { from, to } => {
                let vgpr = &registers.vgprs[usize::from(from)];
                registers.set(to, Bits::poisoned_if(vgpr.lanes[0].into(), vgpr.undefined() & 1 != 0));
            }
        }
        Ok(())
    }
);
