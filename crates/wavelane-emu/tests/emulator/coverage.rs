//! Every row of the instruction table executes.

use wavelane_emu::{Cause, Error};
use wavelane_isa::Operand::{self, Const, Sgpr, Vcc, Vgpr};
use wavelane_isa::{Dim, Flags, Format, ImageShape, Inst, Modifiers, Op, Type};

use crate::harness::Machine;

/// The instruction on registers that nothing has written.
pub fn sample(op: Op, machine: Machine) -> Inst {
    let info = op.info();
    let per_lane = info.format.is_valu() || info.format.is_vmem() || info.format == Format::Ds;
    let operand = |ty: Type, in_vgpr: bool, number: u8| match ty {
        Type::None => Operand::None,
        Type::Mask => Vcc,
        _ if in_vgpr => Vgpr(number),
        _ => Sgpr(number),
    };
    let has_scalar_source = |at: usize| match op {
        Op::VReadlaneB32 | Op::VPermlane16B32 | Op::VPermlanex16B32 => at > 0,
        _ if op.is(Flags::SAMPLER) => at > 0,
        _ => op == Op::VWritelaneB32 || op.name().starts_with("v_s_") || info.format.is_vmem() && at > 1,
    };
    let mut inst = Inst::new(op, &info.defs.map(|ty| operand(ty, per_lane && !op.is(Flags::SCALAR_RESULT), 32)), &[]);
    inst.srcs = std::array::from_fn(|at| operand(info.srcs[at], per_lane && !has_scalar_source(at), 48 + 4 * at as u8));
    match op {
        _ if info.format == Format::Buffer && op.is(Flags::ATOMIC) => inst.defs[0] = inst.srcs[1],
        _ if info.format == Format::Image => {
            let dmask = if op == Op::ImageAtomicCmpswap { 3 } else { 1 };
            inst.mods = Modifiers::image(ImageShape { dim: Dim::D2, dmask, split: 0 });
            inst.srcs[3] = Operand::None;
        }
        Op::VSwapB32 => inst.defs[1] = inst.srcs[0],
        Op::SWaitcntVscnt => inst.srcs[0] = Operand::Null,
        Op::SSetregImm32B32 | Op::SMovkI32 | Op::SCmovkI32 | Op::SBarrierSignal => inst.srcs[0] = Const(u32::MAX),
        _ if op.name().contains("fmaak") => inst.srcs[2] = Const(99),
        _ if op.is(Flags::LITERAL) || op == Op::VWritelaneB32 => inst.srcs[1] = Const(9),
        _ if info.format == Format::Sopk && info.srcs[1] != Type::None => inst.srcs[1] = Const(99),
        _ if info.format == Format::Scratch => inst.srcs[2] = Operand::None,
        _ if op.is(Flags::MATRIX) => {
            inst.srcs[..3].copy_from_slice(&[Vgpr(48), Vgpr(56), Vgpr(64)]);
            inst.mods = Modifiers::PACKED;
        }
        _ if info.format == Format::Vop3p && !op.is(Flags::MIXED) => inst.mods = Modifiers::PACKED,
        _ if op.name().starts_with("v_cmpx") && machine.target.null_register => inst.defs[0] = Operand::None,
        _ => {}
    }
    if let Some(tied) = info.tied {
        inst.srcs[usize::from(tied)] = inst.defs[0];
    }
    inst
}

#[test]
fn no_instruction_of_the_table_is_unknown() {
    // What these do depends on their immediate, or on the instruction before.
    let conditional = [Op::SSendmsg, Op::SGetregB32, Op::SSetregImm32B32, Op::SBarrierWait];
    let mut unknown = Vec::new();
    for machine in Machine::all() {
        for &op in Op::ALL.iter().filter(|&&op| machine.target.has(op) && !conditional.contains(&op)) {
            match machine.kernel(&[sample(op, machine)]).guarded().run() {
                Err(Error::Fault(fault)) if fault.cause == Cause::IllegalInstruction => {
                    unknown.push(format!("{machine}: {fault}"))
                }
                Ok(_) | Err(Error::Fault(_)) => {}
                Err(error) => panic!("{machine}: {error}"),
            }
        }
    }
    assert!(unknown.is_empty(), "{}", unknown.join("\n"));
}
