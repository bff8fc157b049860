//! Branches, barriers, hardware registers and hints.

use wavelane_isa::{Flags, Format, Inst, Op, Operand, Type, Wave};

use crate::access::Lds;
use crate::bugs::Bugs;
use crate::error::{Cause, Outcome};
use crate::registers::{Bits, M0, Slot, blend, low_bits};
use crate::wave::{Status, WaveState};

const DEALLOCATE_VGPRS: i32 = 3;
const MODE_REGISTER: i32 = 1;
const FLAT_SCRATCH_LOW: i32 = 20;
const FLAT_SCRATCH_HIGH: i32 = 21;

pub(crate) fn is_control(op: Op) -> bool {
    use Op::*;
    op.format() == Format::Sopp
        || is_jump(op)
        || matches!(op, SGetpcB64 | SBarrierSignal | SSetGprIdxOn | SGetregB32 | SSetregB32 | SSetregImm32B32)
}

pub(crate) fn is_jump(op: Op) -> bool {
    op.is(Flags::BRANCH) || matches!(op, Op::SSetpcB64 | Op::SSwappcB64)
}

pub(crate) fn deallocates_vgprs(inst: &Inst) -> bool {
    inst.op == Op::SSendmsg && inst.mods.offset == DEALLOCATE_VGPRS
}

/// Whether the instruction matters only to timing, or to the checks of a wave's history.
pub(crate) fn is_hint(inst: &Inst) -> bool {
    use Op::*;
    matches!(inst.op, SNop | SSleep | SSetprio | SClause | SDelayAlu | SSetInstPrefetchDistance | SWaitcntDepctr)
        || matches!(inst.op, SWaitBvhcnt | SWaitExpcnt)
        || deallocates_vgprs(inst)
}

/// A conditional branch.
pub(crate) struct Branch {
    tested: Slot,
    on_zero: bool,
    /// In bytes from the instruction's end.
    distance: i64,
}

impl Branch {
    pub fn new(inst: &Inst, wave: Wave) -> Self {
        use Op::*;
        let tested = match inst.op {
            SCbranchScc0 | SCbranchScc1 => Operand::Scc,
            SCbranchVccz | SCbranchVccnz => Operand::Vcc,
            _ => Operand::Exec,
        };
        let on_zero = matches!(inst.op, SCbranchScc0 | SCbranchVccz | SCbranchExecz);
        Self { tested: Slot::source(tested, Type::Mask, wave), on_zero, distance: 4 * i64::from(inst.mods.offset) }
    }

    #[inline]
    pub fn execute(&self, wave: &mut WaveState, bugs: &mut Bugs) -> Outcome {
        if (bugs.observe(wave.registers.get(self.tested).any(), "the branch's condition")? == 0) == self.on_zero {
            wave.pc = wave.pc.wrapping_add_signed(self.distance);
        }
        Ok(())
    }
}

/// Executes any other control instruction. The wave's `pc` has already moved past it.
pub(crate) fn execute(inst: &Inst, wave: &mut WaveState, lds: &mut Lds, bugs: &mut Bugs) -> Outcome {
    use Op::*;
    let immediate = inst.mods.offset;
    let mut source = |ty, what| bugs.observe(wave.registers.read(inst.srcs[0], ty), what);
    match inst.op {
        SGetpcB64 | SSetpcB64 | SSwappcB64 => {
            let next = if inst.op == SGetpcB64 { wave.pc } else { source(Type::B64, "the branch's target")? };
            wave.registers.write(inst.defs[0], Type::B64, Bits::new(std::mem::replace(&mut wave.pc, next)));
        }
        SEndpgm => wave.status = Status::Ended,
        SBarrier => {
            signal(wave, lds)?;
            wait_at_barrier(wave)?;
        }
        SBarrierSignal if source(Type::B32, "the barrier")? as i32 == -1 => signal(wave, lds)?,
        SBarrierWait if immediate as i16 == -1 => wait_at_barrier(wave)?,
        SRoundMode => wave.mode.0 = wave.mode.0 & !0xf | immediate as u32 & 0xf,
        SDenormMode => wave.mode.0 = wave.mode.0 & !0xf0 | (immediate as u32 & 0xf) << 4,
        SGetregB32 if immediate & 63 == MODE_REGISTER => {
            let (from, mask) = hardware_field(immediate);
            wave.registers.write(inst.defs[0], Type::B32, Bits::new((u64::from(wave.mode.0) & mask) >> from));
        }
        SSetregB32 | SSetregImm32B32 => {
            let value = source(Type::B32, "the value")?;
            set_hardware_register(wave, immediate, value)?;
        }
        SSetGprIdxOn => {
            let index = source(Type::B32, "the register index")? & 0xff;
            wave.registers.set_scalar(M0, 1, Bits::new(index | (immediate as u64) << 12));
            wave.indexed_operands = immediate as u8;
        }
        SSetGprIdxOff => wave.indexed_operands = 0,
        STrap => return Cause::Trap.trap("the kernel raised a trap"),
        SCodeEnd => return Cause::OutOfRange.trap("ran past the end of the kernel"),
        _ => return Cause::IllegalInstruction.trap("the emulator does not model this use of the instruction"),
    }
    Ok(())
}

fn signal(wave: &mut WaveState, lds: &mut Lds) -> Outcome {
    if wave.barriers_signalled > wave.barriers_passed {
        return Cause::IllegalInstruction.trap("signals the barrier twice with no wait between");
    }
    wave.barriers_signalled += 1;
    lds.arrive(wave.index, wave.barriers_signalled, &wave.unreleased);
    Ok(())
}

fn wait_at_barrier(wave: &mut WaveState) -> Outcome {
    if wave.barriers_signalled == wave.barriers_passed {
        return Cause::IllegalInstruction.trap("waits for a barrier that it has not signalled");
    }
    wave.barriers_passed += 1;
    wave.status = Status::AtBarrier;
    Ok(())
}

/// The first bit and the mask that an `hwreg` operand names.
fn hardware_field(immediate: i32) -> (u32, u64) {
    let (from, bits) = (immediate as u32 >> 6 & 31, (immediate as u32 >> 11 & 31) + 1);
    (from, low_bits(bits) << from & low_bits(32))
}

fn set_hardware_register(wave: &mut WaveState, immediate: i32, value: u64) -> Outcome {
    let (from, mask) = hardware_field(immediate);
    match immediate & 63 {
        MODE_REGISTER => wave.mode.0 = blend(mask, value << from, wave.mode.0.into()) as u32,
        register @ (FLAT_SCRATCH_LOW | FLAT_SCRATCH_HIGH) => {
            let dword = 32 * (register - FLAT_SCRATCH_LOW) as u32;
            let (old, mask) = (wave.scratch.flat_base, mask << dword);
            wave.scratch.flat_base =
                Bits { value: blend(mask, value << from << dword, old.value), poison: old.poison & !mask };
        }
        _ => return Cause::IllegalInstruction.trap("the emulator does not model this hardware register"),
    }
    Ok(())
}
