//! The errata that lie within one instruction, in its choice of operands.

use wavelane_isa::{Decoded, Flags, Inst, Op, Operand, Target};

use super::matrix::matrix_registers;
use crate::error::{Cause, Outcome};
use crate::loader::Descriptor;
use crate::uses::span;

pub(crate) fn check_alone(decoded: &Decoded, kernel: &Descriptor) -> Outcome {
    use Op::*;
    let (inst, has) = (&decoded.inst, kernel.target.hazards);
    if let Some(second) = &decoded.dual {
        return check_dual(inst, second, kernel.target);
    }
    let dpp = inst.mods.dpp.is_some();
    let fault = match inst.op {
        VMadU64U32 | VMadI64I32 if has.mad64_overlap && overwrites_source(inst, kernel) => {
            "the result of a 64-bit multiply-add overlaps a source"
        }
        VSubrevNcU32 | VSubrevNcU16 | VSubrevCoU32 | VSubrevCoCiU32 if dpp => {
            "on a reversed integer subtraction, DPP moves the second source"
        }
        VLshlrevB32 | VLshrrevB32 | VAshrrevI32 | VLshlrevB16 | VLshrrevB16 | VAshrrevI16
            if dpp && has.dpp_reversed_shifts =>
        {
            "on a reversed shift, DPP moves the second source"
        }
        VLshlrevB64 | VLshrrevB64 | VAshrrevI64 if has.shift64_last_vgpr && is_last_vgpr(inst.srcs[0], kernel) => {
            "a 64-bit shift misreads an amount in the last VGPR of the wave's last block"
        }
        op if op.is(Flags::MATRIX) && overwrites_matrix(inst, kernel) => {
            "the result of this matrix instruction must not overlap A or B, or a part of C"
        }
        _ => return Ok(()),
    };
    Cause::Hazard.trap(fault)
}

fn overwrites_source(inst: &Inst, kernel: &Descriptor) -> bool {
    let result = span(inst.defs[0], 2);
    inst.reads(kernel.wave).flat_map(|(source, dwords)| span(source, dwords)).any(|read| result.contains(&read))
}

/// LLVM lets D overlap a source only in an MFMA that is small, or that adds in place.
fn overwrites_matrix(inst: &Inst, kernel: &Descriptor) -> bool {
    let [a, b, addend, result] = matrix_registers(inst, kernel.wave);
    if inst.op.is_mfma() && (result.len() == 4 || addend == result) {
        return false;
    }
    let addend = if addend == result { 0..0 } else { addend };
    a.chain(b).chain(addend).any(|read| result.contains(&read))
}

fn is_last_vgpr(operand: Operand, kernel: &Descriptor) -> bool {
    matches!(operand, Operand::Vgpr(number) if number % 8 == 7 && usize::from(number) + 1 == kernel.vgprs)
}

/// Each source has a read port, which the two halves share, on each bank of VGPRs.
fn check_dual(x: &Inst, y: &Inst, target: &Target) -> Outcome {
    let (shares, both_move) = (!target.hazards.dual_no_sharing, x.op == Op::VMovB32 && y.op == Op::VMovB32);
    for (port, (x, y)) in x.srcs.into_iter().zip(y.srcs).enumerate() {
        let (Operand::Vgpr(x), Operand::Vgpr(y)) = (x, y) else { continue };
        if shares && (x == y || both_move) {
            continue;
        }
        if x % 2 == y % 2 && (port == 2 || target.hazards.dual_parity) {
            return Cause::Hazard.trap(format!("the halves of a VOPD read v{x} and v{y}, which must differ in parity"));
        }
        if x % 4 == y % 4 {
            return Cause::Hazard.trap(format!("the halves of a VOPD read v{x} and v{y}, which share a bank"));
        }
    }
    Ok(())
}
