//! Writes to scalar registers that a VALU instruction has read before, on RDNA3 (wave64) and RDNA4.

use wavelane_isa::{Format, Op};

use super::Drained;
use crate::error::{Cause, Outcome};
use crate::registers::{M0, VCC};
use crate::step::Step;
use crate::uses::register_name;

/// M0 and EXEC are exempt.
const AFFECTED: u128 = (1 << M0) - 1;
const VCC_PAIR: u128 = 3 << VCC;
const EVEN: u128 = u128::MAX / 3;

/// The read that makes a later write unsafe.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Trigger {
    /// As a lane mask. It affects the next write alone.
    MaskRead,
    /// Of either register of an aligned pair. It affects every later write.
    AnyRead,
}

/// Each field is a set of scalar registers.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct ScalarWrites {
    trigger: Trigger,
    armed: u128,
    unsafe_from_salu: u128,
    unsafe_from_valu: u128,
}

impl ScalarWrites {
    pub fn new(trigger: Trigger) -> Self {
        Self { trigger, armed: 0, unsafe_from_salu: 0, unsafe_from_valu: 0 }
    }

    pub fn issue(&mut self, step: &Step) -> Outcome {
        let (reads, writes) = (step.uses.scalar_reads & AFFECTED, step.uses.scalar_writes & AFFECTED);
        match step.inst().op.format() {
            Format::Smem | Format::Buffer | Format::TexelBuffer | Format::Image if self.trigger == Trigger::AnyRead => {
                (self.unsafe_from_salu, self.unsafe_from_valu) = (0, 0);
            }
            Format::Smem => self.armed &= !writes,
            Format::Buffer | Format::TexelBuffer | Format::Image | Format::Global | Format::Scratch | Format::Ds => {}
            Format::Valu | Format::Vop3p => {
                check(reads & self.unsafe_from_salu, "sa_sdst")?;
                check(reads & self.unsafe_from_valu & VCC_PAIR, "va_vcc")?;
                check(reads & self.unsafe_from_valu, "va_sdst")?;
                if self.trigger == Trigger::AnyRead {
                    self.armed |= ((reads | reads >> 1) & EVEN) * 3;
                }
                self.write(writes, true);
                self.armed |= step.uses.mask_reads;
            }
            _ => {
                check(reads & self.unsafe_from_salu, "sa_sdst")?;
                // The scalar unit waits for the VALU by itself before it reads.
                let drained = Drained::by(step.inst());
                if drained.va_vcc || reads & VCC_PAIR != 0 {
                    self.unsafe_from_valu &= !VCC_PAIR;
                }
                if drained.va_sdst || reads & !VCC_PAIR != 0 {
                    self.unsafe_from_valu &= VCC_PAIR;
                }
                if drained.sa_sdst {
                    self.unsafe_from_salu = 0;
                }
                self.write(writes, false);
                // LLVM looks for a mask read no further back than the start of a function.
                if step.inst().op == Op::SSwappcB64 && self.trigger == Trigger::MaskRead {
                    self.armed = 0;
                }
            }
        }
        Ok(())
    }

    fn write(&mut self, writes: u128, by_valu: bool) {
        if writes & VCC_PAIR != 0 && self.trigger == Trigger::AnyRead {
            self.unsafe_from_salu &= !VCC_PAIR;
            self.unsafe_from_valu &= !VCC_PAIR;
        }
        *if by_valu { &mut self.unsafe_from_valu } else { &mut self.unsafe_from_salu } |= writes & self.armed;
        if self.trigger == Trigger::MaskRead {
            self.armed &= !writes;
        }
    }
}

fn check(unsafe_reads: u128, counter: &str) -> Outcome {
    if unsafe_reads == 0 {
        return Ok(());
    }
    let name = register_name(unsafe_reads.trailing_zeros() as usize);
    Cause::Hazard.trap(format!("{name} was read by the VALU and then overwritten: wait for {counter}(0) to read it"))
}
