//! Register allocation: lifetimes with holes, eager coalescing, then a linear scan that never splits.
//!
//! When the scan runs out of registers, the cheapest values are spilled everywhere and all three steps run again.

mod coalesce;
mod liveness;
mod scan;
mod spill;
mod webs;

use wavelane_ir::Interface;
use wavelane_isa::{Target, Wave};

use crate::Options;
use crate::finish::ALLOCATABLE_SGPRS;
use crate::machine::{Class, Code, Operand};
use liveness::Liveness;
use scan::Scan;
pub use scan::VCC;
use spill::Spiller;
use webs::Webs;

/// What a kernel may use.
#[derive(Clone, Copy)]
pub struct Budget {
    pub target: &'static Target,
    pub wave: Wave,
    pub vgprs: u32,
    /// Where spill slots start in each lane's scratch memory.
    pub private_bytes: u32,
    pub force_spills: bool,
}

impl Budget {
    pub fn new(interface: &Interface, wave: Wave, options: &Options) -> Self {
        // All of a workgroup's waves must fit at once on the four SIMDs that share its memory.
        let waves = interface.workgroup_size.iter().product::<u32>().div_ceil(4 * wave.lanes());
        let Options { target, force_spills, .. } = *options;
        let vgprs = target.vgprs_for_waves(wave, waves);
        Self { target, wave, vgprs, private_bytes: interface.private_bytes, force_spills }
    }
}

/// Even with everything spilled, the kernel needs more registers than there are.
pub struct OutOfRegisters;

#[derive(Default)]
pub struct Allocator {
    liveness: Liveness,
    webs: Webs,
    scan: Scan,
    spiller: Spiller,
    numbers: Vec<u8>,
    spill_lanes_base: u32,
}

/// Room left for the short lives of reloaded values. It grows each time that the scan still fails.
const SPILL_HEADROOM: u32 = 6;
const FORCED_PRESSURE: u32 = 5;

impl Allocator {
    pub fn run(&mut self, code: &mut Code, budget: Budget) -> Result<(), OutOfRegisters> {
        self.spiller.start(budget);
        let mut forced = if budget.force_spills { &[Class::Scalar, Class::Vector][..] } else { &[] };
        let dual_issue = budget.target.dual_issue && budget.wave == Wave::W32;
        let (mut scalar_headroom, mut vector_headroom) = (0, 0);
        loop {
            self.liveness.run(code, budget, &mut self.webs);
            coalesce::run(code, &mut self.liveness.copies, &mut self.webs);
            if let [class, rest @ ..] = forced {
                self.spiller.run(code, &self.webs, *class, FORCED_PRESSURE);
                forced = rest;
                continue;
            }
            let vgprs = budget.vgprs.checked_sub(self.spiller.lane_registers()).ok_or(OutOfRegisters)?;
            let (class, limit, headroom) =
                match self.scan.run(code, &self.webs, ALLOCATABLE_SGPRS.into(), vgprs, dual_issue) {
                    Err(Class::Scalar) => (Class::Scalar, ALLOCATABLE_SGPRS.into(), &mut scalar_headroom),
                    Ok(used) => {
                        let whole_wave_base = used.vector.next_multiple_of(budget.target.vgpr_alignment);
                        self.spill_lanes_base = whole_wave_base + used.whole_wave;
                        if self.spill_lanes_base <= vgprs {
                            self.number_registers(code, whole_wave_base);
                            return Ok(());
                        }
                        (Class::Vector, vgprs.saturating_sub(used.whole_wave), &mut vector_headroom)
                    }
                    Err(_) => (Class::Vector, vgprs, &mut vector_headroom),
                };
            loop {
                if *headroom >= limit {
                    return Err(OutOfRegisters);
                }
                *headroom += SPILL_HEADROOM + *headroom / 4;
                if self.spiller.run(code, &self.webs, class, limit.saturating_sub(*headroom)) {
                    break;
                }
            }
        }
    }

    fn number_registers(&mut self, code: &Code, whole_wave_base: u32) {
        self.numbers.clear();
        self.numbers.extend((0..).zip(&code.registers).map(|(id, register)| {
            let base = if register.class == Class::WholeWave { whole_wave_base as u8 } else { 0 };
            self.scan.place(self.webs.root(id)).wrapping_add(base)
        }));
    }

    /// The number of the SGPR or VGPR where a virtual register starts.
    #[inline(always)]
    pub fn place(&self, operand: Operand) -> u8 {
        self.numbers[operand.value as usize]
    }

    pub fn place_spill_lanes(&self, operand: Operand) -> u8 {
        (self.spill_lanes_base + operand.value) as u8
    }

    /// Each lane's scratch memory, spills included.
    pub fn scratch_bytes(&self) -> u32 {
        self.spiller.scratch_bytes()
    }
}
