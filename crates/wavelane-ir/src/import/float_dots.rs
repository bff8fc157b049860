//! Dot products of narrow floats: bfloat16's, and those of SPV_VALVE_mixed_float_dot_product.

use spirv::FPRoundingMode;
use wavelane_spirv::raw::Inst;

use super::convert::pack_word;
use super::expr::Expr;
use super::types::Scalar;
use super::values::Operation;
use super::{Import, Result};
use crate::{Element, Op};

impl<'a> Import<'a> {
    /// An instruction that is newer than the `spirv` crate.
    #[cold]
    pub(super) fn newer_instruction(&mut self, inst: Inst<'a>) -> Result {
        let Some((length, sum_bits)) = inst.mixed_dot() else { return Ok(self.module.known_op(inst).map(drop)?) };
        let operation = Operation { id: inst.id(), ty: self.type_id(inst.ty())?, operands: inst.operands() };
        let [a, b, sum] = self.operands(operation)?;
        let (a, b, sum) = (self.numbers(a)?, self.numbers(b)?, self.numbers(sum)?);
        let is_float8 = |scalar| matches!(scalar, Scalar::Float8E4M3 | Scalar::Float8E5M2);
        let inputs_fit = match length {
            2 => matches!(a.scalar, Scalar::F16 | Scalar::BFloat16) && a.scalar == b.scalar,
            _ => is_float8(a.scalar) && is_float8(b.scalar),
        };
        let sum_scalar = if sum_bits == 32 { Scalar::F32 } else { a.scalar };
        if !inputs_fit || [a.count, b.count, sum.count] != [length, length, 1] || sum.scalar != sum_scalar {
            return Err(self.mismatch());
        }
        self.builder().set_exact(false);
        let dot = self.add_dot(&self.components(a), &self.components(b), self.component(sum, 0));
        self.define_from(operation, &[dot])
    }

    /// The instructions flush denormals, where `OpDot` must be as accurate as singles are.
    pub(super) fn bfloat16_dot(&mut self, operation: Operation<'_>) -> Result {
        let [a, b] = self.vectors(operation, Scalar::BFloat16.class())?;
        let [a, b] = [a, b].map(|vector| vector.map(|item| item.widen_small(self.options.float8)));
        self.define_from(operation, &[super::matrix::dot(&a, &b).to_bfloat16(FPRoundingMode::RTE)])
    }

    /// `a` and `b` each fill a word.
    fn add_dot(&self, a: &[Expr<'a>], b: &[Expr<'a>], sum: Expr<'a>) -> Expr<'a> {
        let has_instruction = match (a[0].scalar, sum.scalar) {
            (Scalar::F16, Scalar::F32) => true,
            (Scalar::F16 | Scalar::BFloat16, _) => self.options.narrow_dots,
            _ => self.options.float8,
        };
        if has_instruction {
            let [a_type, b_type, sum_type] = [a[0], b[0], sum].map(|item| element(item.scalar));
            let (op, operands) =
                (Op::FloatDot { a: a_type, b: b_type, sum: sum_type }, [pack_word(a, 0), pack_word(b, 0), sum]);
            return self.emit.build(sum.scalar, |builder| builder.word_op(op, &operands.map(|it| it.value)));
        }
        let widen = |item: Expr<'a>| item.widen_small(false);
        let total = a.iter().zip(b).fold(widen(sum), |total, (&a, &b)| widen(a).fma(widen(b), total));
        if sum.scalar == Scalar::BFloat16 { total.to_bfloat16(FPRoundingMode::RTE) } else { total }
    }
}

fn element(scalar: Scalar) -> Element {
    match scalar {
        Scalar::F16 => Element::F16,
        Scalar::F32 => Element::F32,
        Scalar::BFloat16 => Element::BFloat16,
        Scalar::Float8E4M3 => Element::Float8E4M3,
        Scalar::Float8E5M2 => Element::Float8E5M2,
        Scalar::Bool | Scalar::I8 | Scalar::I16 | Scalar::I32 | Scalar::I64 | Scalar::F64 => {
            unreachable!("no dot product of floats has {scalar:?}")
        }
    }
}
