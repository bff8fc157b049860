//! Register allocation: live intervals with holes, eager coalescing, and a linear scan that places tuples.
//!
//! It follows Wimmer and Mössenböck, "Optimized interval splitting in a linear scan register allocator" (2005), but
//! spills in a step of its own. If the scan runs out of registers, [`spill`] picks intervals until the pressure is
//! under a limit, [`split`] cuts them into parts that live in registers where there is room, and the scan runs again.
//! Each such round starts from the original code, with a lower limit.
//!
//! The allocator keeps the instructions and their order. It renames operands, and adds only [`Kind::Move`]s.
//!
//! [`Kind::Move`]: crate::machine::Kind::Move

mod coalesce;
mod intervals;
mod liveness;
mod pairs;
mod pressure;
mod register_file;
mod scan;
mod shortcuts;
mod spill;
mod split;

use crate::finish::ALLOCATABLE_SGPRS;
use crate::machine::{Class, Code, Flow, Form};
use coalesce::Coalescer;
use intervals::Intervals;
use liveness::Liveness;
use scan::Scan;
use spill::{ByFile, Spills};

/// Even with everything spilled, the kernel needs more registers than there are.
pub struct OutOfRegisters;

#[derive(Clone, Copy)]
pub struct Strategy {
    pub coalesces: bool,
    /// Without this, a spilled value is loaded again for each instruction that reads it.
    pub splits: bool,
    pub force_spills: bool,
}

#[derive(Default)]
pub struct Allocator {
    liveness: Liveness,
    intervals: Intervals,
    coalescer: Coalescer,
    scan: Scan,
}

/// The first limit on pressure leaves this much room for reloads, and for holes too small for a tuple.
const SPILL_HEADROOM: u32 = 6;
const FORCED_PRESSURE: u32 = 5;

/// The register file that ran out, and how many registers ordinary values had there.
struct Shortage {
    class: Class,
    available: u32,
}

/// What each round of spilling starts from.
struct Original<'a> {
    code: Code,
    intervals: Intervals,
    flow: &'a Flow,
    strategy: Strategy,
}

impl Allocator {
    pub fn run(&mut self, code: &mut Code, flow: &Flow, strategy: Strategy) -> Result<(), OutOfRegisters> {
        let (most_vgprs, goal) = (code.vgprs.limit, code.vgprs.goal.min(code.vgprs.limit));
        self.analyse(code, flow, strategy);
        let shortage = match strategy.force_spills {
            true => None,
            false => match self.assign(code, goal) {
                Ok(()) => return Ok(()),
                Err(shortage) => Some(shortage),
            },
        };
        let original = Original { code: code.clone(), intervals: self.intervals.clone(), flow, strategy };
        match self.spill_to(goal, shortage, &original, code) {
            Err(OutOfRegisters) if goal < most_vgprs => self.spill_to(most_vgprs, None, &original, code),
            result => result,
        }
    }

    fn analyse(&mut self, code: &Code, flow: &Flow, strategy: Strategy) {
        self.liveness.run(code, flow, &mut self.intervals, strategy.force_spills);
        if strategy.coalesces {
            self.coalescer.run(&mut self.liveness.copies, &mut self.intervals);
        }
    }

    fn spill_to(
        &mut self,
        vgprs: u32,
        mut shortage: Option<Shortage>,
        original: &Original,
        code: &mut Code,
    ) -> Result<(), OutOfRegisters> {
        let Original { flow, strategy, .. } = *original;
        let mut limits = ByFile::both(if strategy.force_spills { FORCED_PRESSURE } else { u32::MAX });
        let mut headroom = ByFile::both(0);
        loop {
            if let Some(Shortage { class, available }) = shortage {
                let lower = limits[class].checked_sub(1).ok_or(OutOfRegisters)?;
                headroom[class] += SPILL_HEADROOM + headroom[class] / 4;
                limits[class] = available.saturating_sub(headroom[class]).min(lower);
            }
            let spills = Spills::choose(&original.code, flow, &original.intervals, limits);
            let available = vgprs.checked_sub(spills.scalar_slots.div_ceil(code.wave.lanes())).ok_or(OutOfRegisters)?;
            code.clone_from(&original.code);
            split::run(code, flow, spills, strategy.splits);
            self.analyse(code, flow, strategy);
            shortage = self.assign(code, available).err();
            if shortage.is_none() {
                return Ok(());
            }
        }
    }

    /// The VGPRs are laid out as ordinary values and arrays, then whole-wave values, then the lanes of scalar spill slots.
    fn assign(&mut self, code: &mut Code, vgprs: u32) -> Result<(), Shortage> {
        let sgprs = ALLOCATABLE_SGPRS.into();
        let used = self.scan.run(code, &self.intervals, sgprs, vgprs).map_err(|class| match class {
            Class::Scalar => Shortage { class, available: sgprs },
            _ => Shortage { class: Class::Vector, available: vgprs },
        })?;
        let whole_wave_base = used.vector.next_multiple_of(code.target.vgpr_alignment);
        if whole_wave_base + used.whole_wave > vgprs {
            return Err(Shortage { class: Class::Vector, available: vgprs.saturating_sub(used.whole_wave) });
        }
        code.places.clear();
        code.places.extend(code.regs.iter_enumerated().map(|(reg, info)| {
            let base = if info.class == Class::WholeWave { whole_wave_base as u8 } else { 0 };
            self.scan.place(self.intervals.leader(reg)).unwrap_or(0) + base
        }));
        (code.spill_vgpr, code.form) = (whole_wave_base + used.whole_wave, Form::Allocated);
        code.array_vgpr = used.first_of_arrays;
        Ok(())
    }
}
