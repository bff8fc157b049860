//! Everything that belongs to one wave.

use crate::access::{Scratch, Unreleased};
use crate::history::Past;
use crate::mode::Mode;
use crate::registers::Registers;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Status {
    Running,
    /// Waits until every wave that has not ended has signalled as many barriers as this one has passed.
    AtBarrier,
    Ended,
}

pub(crate) struct WaveState {
    /// Its place in the workgroup.
    pub index: u32,
    pub status: Status,
    /// The address of the next instruction.
    pub pc: u64,
    pub registers: Registers,
    pub mode: Mode,
    /// Which operands `s_set_gpr_idx_on` has made relative to M0: bits 0 to 2 for the sources, 3 for the result.
    pub indexed_operands: u8,
    pub barriers_signalled: u64,
    pub barriers_passed: u64,
    pub scratch: Scratch,
    pub unreleased: Unreleased,
    pub past: Past,
}
