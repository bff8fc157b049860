//! One instruction, checked and prepared once so that executing it again is cheap.

use wavelane_isa::{Decoded, Dpp, Flags, Format, Inst, Op, Operand, Type, Wave};

use crate::access::{Access, ScalarLoad, TextureAccess};
use crate::alu::{self, Broadcast, Compute, Move};
use crate::control::Branch;
use crate::error::{Cause, Outcome};
use crate::loader::Descriptor;
use crate::matrix::Matrix;
use crate::mode::Mode;
use crate::profile::Class;
use crate::registers::{EXEC, FIRST_TTMP, SCALARS};
use crate::scalar::ScalarOp;
use crate::uses::{Uses, register_name, span};
use crate::waits::{Queue, Route, Wait};
use crate::{control, exchange, hazards};

/// What an instruction does to registers and memory.
#[repr(u8)]
pub(crate) enum Action {
    Compute(Compute),
    Broadcast(Broadcast),
    Move(Move),
    Matrix(Box<Matrix>),
    Scalar(ScalarOp),
    Exchange,
    Access(Access),
    Texture(Box<TextureAccess>),
    ScalarLoad(ScalarLoad),
    Wait(Wait),
    Branch(Branch),
    Control,
    /// Follows a write of EXEC, which must leave it defined.
    CheckExec,
}

/// An instruction as the checks see it.
pub(crate) struct Step {
    pub pc: u64,
    pub decoded: Decoded,
    pub class: Class,
    pub uses: Uses,
    pub queue: Option<Queue>,
    pub route: Route,
    pub wait: Option<Wait>,
    /// It came from a `movrel`.
    pub is_relative: bool,
}

impl Step {
    /// Hints and cache control have no action, since memory is coherent here. A `movrel` has none until M0 is known.
    /// `s_branch` needs none, since its block continues at the target.
    pub fn new(pc: u64, decoded: Decoded, kernel: &Descriptor, mode: Mode) -> Outcome<(Self, Vec<Action>)> {
        let Descriptor { target, wave, .. } = *kernel;
        let inst = &decoded.inst;
        check_operands(inst, decoded.reads(wave), kernel)?;
        decoded.dual.iter().try_for_each(|second| check_operands(second, second.reads(wave), kernel))?;
        hazards::check_alone(&decoded, kernel)?;
        let uses = Uses::new(&decoded, wave);
        let (queue, wait) = (Queue::of(inst, &uses, target), Wait::of(inst, target));
        let route = Route::of(inst.op, target);
        let step = Self { pc, decoded, class: class(inst.op), uses, queue, route, wait, is_relative: false };
        step.actions(kernel, mode).map(|actions| (step, actions))
    }

    fn actions(&self, kernel: &Descriptor, mode: Mode) -> Outcome<Vec<Action>> {
        let (inst, Descriptor { target, wave, .. }) = (self.inst(), kernel);
        let (op, format) = (inst.op, inst.op.format());
        let action = match self.wait {
            Some(wait) => {
                return Ok(wait
                    .leaves(Queue::Lds)
                    .or(wait.leaves(Queue::Scalar))
                    .map(|_| Action::Wait(wait))
                    .into_iter()
                    .collect());
            }
            _ if control::is_hint(inst) || op == Op::SBranch => return Ok(Vec::new()),
            _ if op.is(Flags::BRANCH) => Some(Action::Branch(Branch::new(inst, *wave))),
            _ if control::is_control(op) => Some(Action::Control),
            _ if exchange::is_exchange(op) => inst.mods.dpp.is_none().then_some(Action::Exchange),
            _ if self.is_movrel() || op.info().srcs[0] == Type::None => return Ok(Vec::new()),
            _ if mode.saturates() && op.is(Flags::MATRIX.or(Flags::FLOAT8)) => {
                return Cause::IllegalInstruction.trap("the emulator does not model this instruction with FP16_OVFL");
            }
            _ if op.is(Flags::MATRIX) => Some(Action::Matrix(Matrix::new(inst, kernel)?.into())),
            _ if format.is_valu() || op.is(Flags::SCALAR_FLOAT) => {
                let mut passes = alu::plan(inst, self.decoded.encoding, target, *wave)?;
                if let Some(second) = &self.decoded.dual {
                    if *wave == Wave::W64 {
                        return Cause::IllegalInstruction.trap("VOPD exists only in wave32");
                    }
                    passes.extend(alu::plan(second, self.decoded.encoding, target, *wave)?);
                }
                return alu::lower(&passes, kernel, mode);
            }
            _ if format.is_salu() => ScalarOp::new(inst, *wave).map(Action::Scalar),
            _ if format == Format::Smem => {
                return Ok(ScalarLoad::new(inst, *wave).map(Action::ScalarLoad).into_iter().collect());
            }
            _ if format.is_texture() => TextureAccess::new(&self.decoded, *wave).map(|it| Action::Texture(it.into())),
            _ => Access::new(inst, *wave).map(Action::Access),
        };
        action.map_or_else(
            || Cause::IllegalInstruction.trap("the emulator does not model this instruction"),
            |action| Ok(vec![action]),
        )
    }

    /// The address of the instruction that follows, unless an action changes it.
    pub fn next(&self) -> u64 {
        let skipped = if self.inst().op == Op::SBranch { self.inst().mods.offset } else { 0 };
        self.pc.wrapping_add_signed(4 * (i64::from(self.decoded.dwords) + i64::from(skipped)))
    }

    pub fn is_movrel(&self) -> bool {
        self.inst().op.is(Flags::READS_M0) && !control::is_control(self.inst().op)
    }

    #[inline]
    pub fn inst(&self) -> &Inst {
        &self.decoded.inst
    }

    pub fn is_valu(&self) -> bool {
        matches!(self.class, Class::VectorAlu | Class::Transcendental | Class::Matrix)
    }

    /// Whether DPP may leave some lanes that are on unwritten.
    pub fn keeps_dpp_lanes(&self) -> bool {
        matches!(self.inst().mods.dpp, Some(Dpp::Dpp16(dpp)) if !dpp.bound_ctrl || dpp.row_mask & dpp.bank_mask != 15)
    }

    /// The same instruction with M0 added to the registers that are relative to it.
    ///
    /// `indexed` has bits 0 to 2 for the VGPR sources and bit 3 for the result. For a `movrel`, the opcode decides
    /// instead.
    pub fn resolved(&self, m0: u64, indexed: u8, kernel: &Descriptor, mode: Mode) -> Outcome<(Self, Vec<Action>)> {
        let mut decoded = self.decoded;
        let inst = &mut decoded.inst;
        let (op, chosen, by) = match inst.op {
            Op::SMovrelsB32 => (Op::SMovB32, 1, m0),
            Op::SMovrelsB64 => (Op::SMovB64, 1, m0),
            Op::VMovrelsB32 => (Op::VMovB32, 1, m0),
            Op::SMovreldB32 => (Op::SMovB32, 8, m0),
            Op::SMovreldB64 => (Op::SMovB64, 8, m0),
            Op::VMovreldB32 => (Op::VMovB32, 8, m0),
            op => (op, indexed, m0 & 0xff),
        };
        let operands = inst.srcs[..3].iter_mut().chain(&mut inst.defs[..1]).enumerate();
        for (_, operand) in operands.filter(|(index, _)| chosen >> index & 1 == 1) {
            let number = match operand {
                Operand::Vgpr(number) => number,
                Operand::Sgpr(number) if op.format().is_salu() => number,
                _ => continue,
            };
            let Ok(moved) = u8::try_from(u64::from(*number) + by) else {
                return Cause::OutOfRange.trap(format!("the register index {by} in m0 is out of range"));
            };
            *number = moved;
        }
        inst.op = op;
        let (step, actions) = Self::new(self.pc, decoded, kernel, mode)?;
        Ok((Self { is_relative: self.is_movrel(), ..step }, actions))
    }
}

fn check_operands(inst: &Inst, reads: impl Iterator<Item = (Operand, u8)>, kernel: &Descriptor) -> Outcome {
    for (operand, dwords) in reads.chain(inst.writes(kernel.wave)) {
        let end = span(operand, dwords).end;
        let (limit, file) = match operand {
            Operand::Vgpr(_) => (SCALARS + kernel.vgprs, "the VGPRs that the descriptor declares"),
            Operand::Sgpr(_) => (kernel.sgprs, "the SGPRs that the descriptor declares"),
            Operand::Vcc | Operand::VccHi => (FIRST_TTMP, "vcc"),
            _ if inst.op.format() == Format::Smem => (EXEC, "the registers that a scalar load can use"),
            _ => (SCALARS, "the scalar registers"),
        };
        if end > limit {
            let name = if operand.is_vgpr() { register_name(end - 1) } else { format!("scalar register {}", end - 1) };
            return Cause::OutOfRange.trap(format!("{name} is beyond {file}"));
        }
    }
    if inst.op == Op::VLshlAddU64 && inst.srcs[1].bits(Type::B32).is_some_and(|shift| shift > 4) {
        return Cause::IllegalInstruction.trap("this instruction can shift by at most 4");
    }
    let mut sources = inst.srcs.iter().zip(inst.op.info().srcs);
    if sources.any(|(source, ty)| ty == Type::Mask && source.is_vgpr()) {
        return Cause::IllegalInstruction.trap("a lane mask cannot be a VGPR");
    }
    Ok(())
}

fn class(op: Op) -> Class {
    match op.format() {
        _ if control::is_jump(op) => Class::Branch,
        _ if op.is(Flags::TRANSCENDENTAL) => Class::Transcendental,
        _ if op.is(Flags::MATRIX) => Class::Matrix,
        _ if matches!(op, Op::SWaitcntVscnt | Op::SBarrierSignal) => Class::Control,
        Format::Sopp => Class::Control,
        Format::Valu | Format::Vop3p => Class::VectorAlu,
        Format::Sop1 | Format::Sop2 | Format::Sopk | Format::Sopc => Class::ScalarAlu,
        Format::Smem => Class::ScalarMemory,
        Format::Ds => Class::Lds,
        Format::Global | Format::Scratch | Format::Buffer | Format::TexelBuffer | Format::Image => Class::VectorMemory,
    }
}
