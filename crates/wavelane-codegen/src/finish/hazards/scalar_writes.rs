//! Writes to SGPRs that a VALU instruction has read before.

use wavelane_isa::{AluWait, Format, Op, Type};

use crate::finish::flow::State;
use crate::finish::registers::{Registers, SCC, VCC};
use crate::finish::slot::Slot;

/// SCC, M0 and EXEC are exempt.
const AFFECTED: u128 = SCC - 1;

/// Adds `bits` to `set`, and says whether any was new.
fn grow(set: &mut u128, bits: u128) -> bool {
    let grew = bits & !*set != 0;
    *set |= bits;
    grew
}

fn valu_wait(registers: u128) -> AluWait {
    let mut wait = AluWait::NONE;
    if registers & VCC != 0 {
        wait |= AluWait::VA_VCC;
    }
    if registers & !VCC != 0 {
        wait |= AluWait::VA_SDST;
    }
    wait
}

/// RDNA3 in wave64: the SGPRs that were read as a lane mask and not written since.
#[derive(Debug, Default)]
pub struct MaskReads(u128);

impl State for MaskReads {
    fn merge(&mut self, other: &Self) -> bool {
        grow(&mut self.0, other.0)
    }
}

impl MaskReads {
    /// Checks `slots[0]`. If its write needs a wait, that goes straight after it, where LLVM puts it too.
    #[inline]
    pub fn step(&mut self, slots: &mut [Slot]) {
        let [slot, next, ..] = slots else { return };
        let writes = slot.writes.scalars() & AFFECTED;
        if writes & self.0 != 0 && slot.format != Format::Smem {
            next.alu_wait |= if slot.format.is_valu() { valu_wait(writes) } else { AluWait::SA_SDST };
        }
        self.0 &= !writes;
        if let Some(at) = (2..4).find(|&at| slot.inst.op.info().srcs[at] == Type::Mask) {
            self.0 |= Registers::of(slot.inst.srcs[at], 2).scalars();
        }
    }
}

/// RDNA4: once the VALU has read either SGPR of an aligned pair, each write to the pair must land before a read.
#[derive(Debug, Default)]
pub struct ScalarWrites {
    armed: u128,
    from_salu: u128,
    from_valu: u128,
}

impl State for ScalarWrites {
    fn merge(&mut self, other: &Self) -> bool {
        grow(&mut self.armed, other.armed)
            | grow(&mut self.from_salu, other.from_salu)
            | grow(&mut self.from_valu, other.from_valu)
    }
}

impl ScalarWrites {
    #[inline]
    pub fn step(&mut self, slot: &mut Slot) {
        const EVEN: u128 = u128::MAX / 3;
        let by_valu = slot.format.is_valu();
        if !(by_valu || slot.format.is_salu() || slot.format == Format::Sopp) {
            return;
        }
        // The two halves of VCC count as one register.
        let affected = |set: u128| set & AFFECTED | if set & VCC != 0 { VCC } else { 0 };
        let jumps = slot.inst.op == Op::SSetpcB64;
        let reads = if jumps { AFFECTED } else { affected(slot.reads.scalars()) };
        if reads & self.from_salu != 0 {
            slot.alu_wait |= AluWait::SA_SDST;
        }
        if by_valu || jumps {
            slot.alu_wait |= valu_wait(reads & self.from_valu);
        }
        // The scalar unit waits for the VALU by itself before it reads.
        self.from_valu &= !reads;
        if slot.alu_wait != AluWait::NONE {
            let landed = |wait: AluWait, registers: u128| if slot.alu_wait.has(wait) { registers } else { 0 };
            self.from_salu &= !landed(AluWait::SA_SDST, AFFECTED);
            self.from_valu &= !(landed(AluWait::VA_VCC, VCC) | landed(AluWait::VA_SDST, !VCC));
        }
        if by_valu {
            self.armed |= ((reads | reads >> 1) & EVEN) * 3;
        }
        *if by_valu { &mut self.from_valu } else { &mut self.from_salu } |=
            affected(slot.writes.scalars()) & self.armed;
    }
}
