//! Sends each instruction to its lowering. Those that take a line are lowered here.

use spirv::{Decoration, FPFastMathMode, Op};
use wavelane_spirv::Id;
use wavelane_spirv::raw::Inst;

use super::atomics::is_atomic;
use super::expr::Expr;
use super::pointers::Root;
use super::types::{Class, Kind, Scalar};
use super::values::{Entry, Operation};
use super::{Error, Import, Result, images};
use crate::{FloatCondition, FloatOp, IntCondition};

impl<'a> Import<'a> {
    /// Any instruction of a block's body but a call, or an `OpExtInst` that means nothing.
    #[inline(always)]
    pub(super) fn instruction(&mut self, inst: Inst<'a>) -> Result {
        let Some(op) = inst.op() else { return self.newer_instruction(inst) };
        if inst.ty() == 0 {
            return self.statement(op, inst);
        }
        let operation = match self.type_id(inst.ty()) {
            Ok(ty) => Operation { id: inst.id(), ty, operands: inst.operands() },
            Err(refusal) => return self.resource_instruction(op, inst, refusal),
        };
        match op {
            Op::Load => {
                let pointer = self.pointer(inst.operand(0)?)?;
                let (pointer, (qualifiers, _)) =
                    (self.retype(pointer, operation.ty)?, self.qualifiers(inst.operands_from(1))?);
                let object = self.load(pointer, qualifiers)?;
                self.rename(operation, object)
            }
            Op::AccessChain
            | Op::InBoundsAccessChain
            | Op::PtrAccessChain
            | Op::InBoundsPtrAccessChain
            | Op::UntypedAccessChainKHR
            | Op::UntypedInBoundsAccessChainKHR
            | Op::UntypedPtrAccessChainKHR
            | Op::UntypedInBoundsPtrAccessChainKHR => self.access_chain(op, operation),
            Op::Variable | Op::UntypedVariableKHR => match self.local_variable(inst) {
                Ok(pointer) => self.define_pointer(inst.id(), pointer),
                Err(refusal) => self.refuse_declaration(inst, self.ty(self.resolved.contents(inst)?).id, refusal),
            },
            Op::ArrayLength | Op::UntypedArrayLengthKHR => self.array_length(op, operation),
            Op::PtrDiff => self.pointer_difference(operation),
            Op::Undef => self.undefined(operation.ty).and_then(|object| self.define(inst.id(), object)),
            Op::Phi => Err(self.invalid("is not at the start of a block that a branch names")),
            Op::ExtInstWithForwardRefsKHR if self.module.is_non_semantic(inst) => Ok(()),
            _ if is_atomic(op) => self.atomic(op, inst),
            _ => {
                let exact = self.always_exact || self.is_exact(inst.id());
                self.builder().set_exact(exact);
                if let Kind::CooperativeMatrix { .. } = self.ty(operation.ty).kind
                    && let Some(outcome) = self.matrix_result(op, operation)
                {
                    return outcome;
                }
                if op == Op::ExtInst { self.extended(inst, operation) } else { self.pure(op, operation) }
            }
        }
    }

    #[inline]
    fn statement(&mut self, op: Op, inst: Inst<'a>) -> Result {
        match op {
            Op::Store => {
                let [pointer, value] = inst.first()?;
                let pointer = self.pointer(pointer)?;
                if matches!(pointer.root, Root::Table) {
                    // It holds this, its only value, already.
                    return Ok(());
                }
                let (object, (qualifiers, _)) = (self.object(value)?, self.qualifiers(inst.operands_from(2))?);
                let pointer = self.retype(pointer, object.ty)?;
                self.store(pointer, object, qualifiers)
            }
            Op::Line => {
                (self.has_lines, self.unmarked_call) = (true, None);
                Ok(())
            }
            Op::NoLine | Op::Nop | Op::AssumeTrueKHR | Op::UntypedPrefetchKHR => Ok(()),
            Op::CopyMemory | Op::CopyMemorySized => self.copy_memory(inst),
            Op::CooperativeMatrixStoreKHR => self.store_matrix(inst),
            Op::ImageWrite => self.write_image(inst),
            Op::ControlBarrier => self.control_barrier(inst),
            Op::MemoryBarrier => self.memory_barrier(inst),
            Op::AtomicStore => self.atomic(op, inst),
            _ => Err(self.unsupported_instruction(inst.name())),
        }
    }

    #[inline(always)]
    fn is_exact(&mut self, id: Id) -> bool {
        let loose = (FPFastMathMode::ALLOW_CONTRACT | FPFastMathMode::ALLOW_REASSOC | FPFastMathMode::NSZ).bits();
        self.module.decorations(id).inspect(|_| self.work += 1).any(|decoration| match decoration.kind {
            Some(Decoration::FPFastMathMode) => decoration.operands.first().is_none_or(|mode| mode & loose != loose),
            kind => kind == Some(Decoration::NoContraction),
        })
    }

    /// The instructions that work on values alone.
    #[inline(always)]
    fn pure(&mut self, op: Op, operation: Operation<'a>) -> Result {
        use Class::{Bool, Float, Int};
        match op {
            Op::CopyObject | Op::CopyLogical | Op::ExpectKHR => match self.entry(self.operands::<1>(operation)?[0])? {
                Entry::Object(object) => self.rename(operation, object),
                other => {
                    self.define_entry(operation.id, other);
                    Ok(())
                }
            },
            Op::CompositeExtract => self.extract(operation),
            Op::CompositeInsert => self.insert(operation),
            Op::CompositeConstruct | Op::CompositeConstructReplicateEXT => self.construct(op, operation),
            Op::VectorShuffle => self.shuffle_vectors(operation),
            Op::VectorExtractDynamic => self.extract_dynamic(operation),
            Op::VectorInsertDynamic => self.insert_dynamic(operation),
            Op::Select => self.select(operation),

            Op::IAdd => self.map(operation, Int, |[a, b]| a + b),
            Op::ISub => self.map(operation, Int, |[a, b]| a - b),
            Op::IMul => self.map(operation, Int, |[a, b]| a * b),
            Op::SNegate => self.map(operation, Int, |[a]| -a),
            Op::UDiv | Op::SDiv => self.map(operation, Int, |[a, b]| a.divide(op == Op::SDiv, b)),
            Op::UMod | Op::SRem => self.map(operation, Int, |[a, b]| a.remainder(op == Op::SRem, b)),
            Op::SMod => self.map(operation, Int, |[a, b]| a.modulo(b)),
            Op::BitwiseAnd => self.map(operation, Int, |[a, b]| a & b),
            Op::BitwiseOr => self.map(operation, Int, |[a, b]| a | b),
            Op::BitwiseXor => self.map(operation, Int, |[a, b]| a ^ b),
            Op::Not => self.map(operation, Int, |[a]| !a),
            Op::BitReverse => self.map(operation, Int, |[a]| a.reverse_bits()),
            Op::BitCount => self.map_to(operation, Int, Int, |a, to| a.count_ones().resize(false, to)),
            Op::ShiftLeftLogical => self.shift(crate::Op::Shl, operation),
            Op::ShiftRightLogical => self.shift(crate::Op::ShrU, operation),
            Op::ShiftRightArithmetic => self.shift(crate::Op::ShrS, operation),
            Op::BitFieldInsert | Op::BitFieldSExtract | Op::BitFieldUExtract => self.bit_field(op, operation),
            Op::IAddCarry | Op::ISubBorrow | Op::UMulExtended | Op::SMulExtended => self.two_words(op, operation),
            Op::SDot | Op::UDot | Op::SUDot | Op::SDotAccSat | Op::UDotAccSat | Op::SUDotAccSat => {
                self.integer_dot(op, operation)
            }

            Op::IEqual | Op::PtrEqual => self.compare(operation, IntCondition::Eq, false),
            Op::INotEqual | Op::PtrNotEqual => self.compare(operation, IntCondition::Ne, false),
            Op::ULessThan | Op::UGreaterThan => self.compare(operation, IntCondition::LtU, op == Op::UGreaterThan),
            Op::SLessThan | Op::SGreaterThan => self.compare(operation, IntCondition::LtS, op == Op::SGreaterThan),
            Op::ULessThanEqual => self.compare(operation, IntCondition::LeU, false),
            Op::UGreaterThanEqual => self.compare(operation, IntCondition::LeU, true),
            Op::SLessThanEqual => self.compare(operation, IntCondition::LeS, false),
            Op::SGreaterThanEqual => self.compare(operation, IntCondition::LeS, true),

            Op::LogicalAnd => self.map(operation, Bool, |[a, b]| a & b),
            Op::LogicalOr => self.map(operation, Bool, |[a, b]| a | b),
            Op::LogicalNotEqual => self.map(operation, Bool, |[a, b]| a ^ b),
            Op::LogicalEqual => self.map(operation, Bool, |[a, b]| a.equals(b)),
            Op::LogicalNot => self.map(operation, Bool, |[a]| !a),
            Op::Any | Op::All => {
                let [vector] = self.vectors(operation, Bool)?;
                self.define_from(operation, &[vector.reduce(|a, b| if op == Op::Any { a | b } else { a & b })])
            }

            Op::FAdd => self.map(operation, Float, |[a, b]| a + b),
            Op::FSub => self.map(operation, Float, |[a, b]| a - b),
            Op::FMul => self.map(operation, Float, |[a, b]| a * b),
            Op::FDiv => self.map(operation, Float, |[a, b]| a / b),
            Op::FNegate => self.map(operation, Float, |[a]| -a),
            Op::FmaKHR => self.map(operation, Float, |[a, b, c]| a.exactly(|| a.fma(b, c))),
            Op::FRem => self.map(operation, Float, |[a, b]| a - b * (a / b).float(FloatOp::Trunc)),
            Op::FMod => self.map(operation, Float, |[a, b]| a - b * (a / b).float(FloatOp::Floor)),
            Op::IsNan => self.map(operation, Float, |[a]| a.is_nan()),
            Op::IsInf => self.map(operation, Float, |[a]| a.is_infinite()),
            _ if let Some((condition, swapped, inverted)) = float_comparison(op) => {
                self.map(operation, Float, |[a, b]| {
                    let truth = if swapped { b.float_compare(condition, a) } else { a.float_compare(condition, b) };
                    if inverted { !truth } else { truth }
                })
            }

            Op::UConvert | Op::ConvertPtrToU | Op::ConvertUToPtr | Op::SConvert => {
                self.map_to(operation, Int, Int, |a, to| a.resize(op == Op::SConvert, to))
            }
            Op::ConvertUToF | Op::ConvertSToF | Op::ConvertFToU | Op::ConvertFToS | Op::FConvert => {
                self.convert(op, operation)
            }
            Op::QuantizeToF16 => self.map(operation, Float, |[a]| a.quantise()),
            Op::Bitcast => self.bitcast(operation),

            Op::CooperativeMatrixLengthKHR => self.matrix_length(operation),
            Op::Dot if self.scalar_in(operation.ty) == Some(Scalar::BFloat16) => self.bfloat16_dot(operation),
            Op::VectorTimesScalar
            | Op::MatrixTimesScalar
            | Op::VectorTimesMatrix
            | Op::MatrixTimesVector
            | Op::MatrixTimesMatrix
            | Op::OuterProduct
            | Op::Dot => self.product(op, operation),
            Op::Transpose => self.transpose(operation),
            _ => self.image_instruction(op, operation).unwrap_or_else(|| self.subgroup(op, operation)),
        }
    }

    /// Like [`Import::map`] for one operand, where `f` is told the result's type.
    pub(super) fn map_to(
        &mut self,
        operation: Operation<'_>,
        from: Class,
        to: Class,
        f: impl Fn(Expr<'a>, Scalar) -> Expr<'a>,
    ) -> Result {
        let scalar = self.scalar_of(operation.ty)?;
        if scalar.class() != to {
            return Err(self.mismatch());
        }
        self.map(operation, from, |[a]| f(a, scalar))
    }

    fn compare(&mut self, operation: Operation<'_>, condition: IntCondition, swapped: bool) -> Result {
        self.map(
            operation,
            Class::Int,
            |[a, b]| if swapped { b.compare(condition, a) } else { a.compare(condition, b) },
        )
    }

    /// Names the feature that an instruction belongs to, where users know it by another name.
    #[cold]
    pub(super) fn unsupported_instruction(&self, name: String) -> Error {
        const FEATURES: [(&str, &str); 12] = [
            ("Sparse", "sparse images"),
            ("QuerySamples", "multisampled images"),
            ("TypeImage", images::AS_VALUES),
            ("TypeSampled", images::AS_VALUES),
            ("TypeSampler", images::AS_VALUES),
            ("Image", "extensions of images"),
            ("CooperativeMatrix", "extensions of cooperative matrices"),
            ("CooperativeVector", "cooperative vectors"),
            ("Tensor", "tensors"),
            ("Dot", "vendor dot products"),
            ("RayQuery", "ray queries"),
            ("AccelerationStructure", "ray queries"),
        ];
        match FEATURES.iter().find(|(part, _)| name.contains(part)) {
            Some((_, feature)) => self.unsupported(format_args!("{feature} ({name})")),
            None => self.unsupported(name),
        }
    }
}

/// The condition, whether its operands are swapped, and whether its result is inverted.
fn float_comparison(op: Op) -> Option<(FloatCondition, bool, bool)> {
    use FloatCondition::*;
    Some(match op {
        Op::FOrdEqual => (Eq, false, false),
        Op::FUnordNotEqual => (Eq, false, true),
        Op::FOrdNotEqual => (Lg, false, false),
        Op::FUnordEqual => (Lg, false, true),
        Op::FOrdLessThan => (Lt, false, false),
        Op::FOrdGreaterThan => (Lt, true, false),
        Op::FUnordGreaterThanEqual => (Lt, false, true),
        Op::FUnordLessThanEqual => (Lt, true, true),
        Op::FOrdLessThanEqual => (Le, false, false),
        Op::FOrdGreaterThanEqual => (Le, true, false),
        Op::FUnordGreaterThan => (Le, false, true),
        Op::FUnordLessThan => (Le, true, true),
        _ => return None,
    })
}
