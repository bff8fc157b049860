//! Sorts instructions into their families, and decodes those on composites and plain arithmetic.

use std::ops::Range;

use spirv::{Decoration, FPRoundingMode, Op};

use super::types::{Layout, Type};
use super::{Component, Decoder, Error, Result};
use crate::arithmetic::{self, Operation};
use crate::conversions;
use crate::scalar::Scalar;
use crate::step::UNDEFINED;

impl Decoder<'_> {
    /// Any instruction in the body of a block, but for phis and calls.
    pub(super) fn instruction(&mut self, op: Op, operands: &[u32]) -> Result<()> {
        if self.memory(op, operands)?
            || self.across_lanes(op, operands)?
            || self.image(op, operands)?
            || self.derivative(op, operands)?
        {
            return Ok(());
        }
        match self.subgroup(op, operands)? {
            Some(result) => self.define(result),
            None if op == Op::ExtInst => self.extended(operands).and_then(|result| self.define(result)),
            None if matches!(op, Op::AssumeTrueKHR | Op::LifetimeStart | Op::LifetimeStop | Op::UntypedPrefetchKHR) => {
                Ok(())
            }
            None => self.pure(op, operands),
        }
    }

    /// An instruction whose result depends on its operands alone.
    pub(super) fn pure(&mut self, op: Op, operands: &[u32]) -> Result<()> {
        if matches!(op, Op::CopyObject | Op::CopyLogical | Op::ExpectKHR | Op::ArithmeticFenceEXT) {
            let value = self.value(self.take::<1>(operands)?[0])?;
            return self.define_with(value.components.to_vec(), value.provenance);
        }
        if let Some(result) = self.within_lanes(op, operands)? {
            return self.define(result);
        }
        self.check_types(op, operands)?;
        self.check_matrices(op, operands)?;
        let result = if let Some(operation) = self.by_component(op) {
            self.map_operands(operation, self.result_scalar()?, operands)?
        } else if let Some(result) = self.composite(op, operands)? {
            result
        } else {
            self.algebra(op, operands)?.ok_or_else(|| Error::unsupported(format_args!("Op{op:?}")))?
        };
        self.define(result)
    }

    pub(super) fn by_component(&self, op: Op) -> Option<Operation> {
        let rounding = || {
            self.module
                .decoration(self.inst.id(), Decoration::FPRoundingMode)
                .and_then(FPRoundingMode::from_u32)
                .unwrap_or(FPRoundingMode::RTE)
        };
        let saturates =
            || self.module.has_decoration(self.inst.id(), Decoration::SaturatedToLargestFloat8NormalConversionEXT);
        match op {
            Op::VectorTimesScalar | Op::MatrixTimesScalar => arithmetic::core(Op::FMul),
            Op::FConvert if saturates() => Some(conversions::from_float::<true>(rounding())),
            Op::FConvert => Some(conversions::from_float::<false>(rounding())),
            Op::ConvertUToF if saturates() => Some(conversions::from_unsigned::<true>()),
            Op::ConvertSToF if saturates() => Some(conversions::from_signed::<true>()),
            _ => arithmetic::core(op),
        }
    }

    pub(super) fn map_operands(
        &mut self,
        operation: Operation,
        scalar: Scalar,
        operands: &[u32],
    ) -> Result<Vec<Component>> {
        let inputs = operands.iter().map(|&id| self.components(id)).collect::<Result<Vec<_>>>()?;
        self.map(operation, scalar, &inputs.iter().map(|input| &**input).collect::<Vec<_>>())
    }

    fn composite(&mut self, op: Op, operands: &[u32]) -> Result<Option<Vec<Component>>> {
        Ok(Some(match op {
            Op::Undef => {
                let scalars = self.scalars(&*self.result_type()?)?;
                scalars.into_iter().map(|scalar| Component { slot: UNDEFINED, scalar }).collect()
            }
            Op::CompositeConstruct | Op::ConstantComposite | Op::SpecConstantComposite => self.concatenate(operands)?,
            Op::CompositeConstructReplicateEXT
            | Op::ConstantCompositeReplicateEXT
            | Op::SpecConstantCompositeReplicateEXT => {
                let count = self.scalars(&*self.result_type()?)?.len();
                self.concatenate(operands)?.into_iter().cycle().take(count).collect()
            }
            Op::CompositeExtract => {
                // Only the extracted part gets slots, as the whole may be a large constant.
                let whole = self.known_value(self.take::<1>(operands)?[0])?;
                match self.part(&whole.ty, &operands[1..])? {
                    Some(part) => self.in_slots(&whole.components[part]),
                    None => vec![Component { slot: UNDEFINED, scalar: self.result_scalar()? }],
                }
            }
            Op::CompositeInsert => {
                let [object, whole] = self.take(operands)?;
                let (object, whole) = (self.components(object)?, self.value(whole)?);
                let mut result = whole.components.to_vec();
                if let Some(part) = self.part(&whole.ty, &operands[2..])? {
                    self.require_alike(&result[part.clone()], &object)?;
                    result.splice(part, object.iter().copied());
                }
                result
            }
            Op::VectorShuffle => {
                let both = self.concatenate(&self.take::<2>(operands)?)?;
                let undefined = Component { slot: UNDEFINED, scalar: self.result_scalar()? };
                let pick =
                    |&index: &u32| both.get(index as usize).copied().or((index == u32::MAX).then_some(undefined));
                operands[2..].iter().map(pick).collect::<Option<_>>().ok_or_else(|| self.mismatch())?
            }
            Op::VectorExtractDynamic => {
                let [vector, index] = self.take(operands)?;
                let mut result = Component { slot: UNDEFINED, scalar: self.result_scalar()? };
                for (chosen, component) in self.choices(vector, index)? {
                    result = self.select(chosen, component, result);
                }
                vec![result]
            }
            Op::VectorInsertDynamic => {
                let [vector, new, index] = self.take(operands)?;
                let new = self.scalar(new)?;
                self.choices(vector, index)?.into_iter().map(|(chosen, old)| self.select(chosen, new, old)).collect()
            }
            Op::Select => {
                let [condition, if_true, if_false] = self.take(operands)?.map(|id| self.components(id));
                let (condition, if_true, if_false) = (condition?, if_true?, if_false?);
                self.require_alike(&if_true, &if_false)?;
                if ![1, if_true.len()].contains(&condition.len())
                    || condition.iter().any(|it| it.scalar != Scalar::Bool)
                {
                    return Err(self.mismatch());
                }
                let triples = condition.iter().cycle().zip(if_true.iter().zip(&*if_false));
                triples.map(|(&condition, (&a, &b))| self.select(condition, a, b)).collect()
            }
            Op::Bitcast => {
                let bits = self.concatenate(operands)?;
                let width = |scalar: Scalar, count: u64| u64::from(scalar.bits()) * count;
                if width(bits[0].scalar, bits.len() as u64)
                    != width(self.result_scalar()?, self.result_type()?.components)
                {
                    return Err(self.mismatch());
                }
                self.regroup(&bits, self.result_scalar()?)?
            }
            Op::Any | Op::All => {
                let vector = self.concatenate(operands)?;
                vec![self.fold(if op == Op::Any { Op::LogicalOr } else { Op::LogicalAnd }, &vector)?]
            }
            Op::IAddCarry => self.pair(Op::IAdd.into(), arithmetic::CARRY, operands)?,
            Op::ISubBorrow => self.pair(Op::ISub.into(), Op::ULessThan.into(), operands)?,
            Op::UMulExtended => self.pair(Op::IMul.into(), arithmetic::UNSIGNED_HIGH_PRODUCT, operands)?,
            Op::SMulExtended => self.pair(Op::IMul.into(), arithmetic::SIGNED_HIGH_PRODUCT, operands)?,
            _ => return Ok(None),
        }))
    }

    pub(super) fn concatenate(&mut self, operands: &[u32]) -> Result<Vec<Component>> {
        Ok(operands.iter().map(|&id| self.components(id)).collect::<Result<Vec<_>>>()?.concat())
    }

    /// The components that a path of indices picks. `None` for an index past a lane's share of a cooperative matrix,
    /// which a valid module may have, since it cannot know the length.
    fn part(&self, mut ty: &Type, path: &[u32]) -> Result<Option<Range<usize>>> {
        let mut first = 0;
        for index in path.iter().map(|&index| u64::from(index)) {
            if index >= ty.length() && ty.cooperative().is_some() {
                return Ok(None);
            }
            let child = ty.child(index, Layout::Components).filter(|_| index < ty.length());
            let (child, offset, _) = child.ok_or_else(|| self.damaged("has an index outside its composite"))?;
            (ty, first) = (child, first + offset as usize);
        }
        Ok(Some(first..first + ty.components as usize))
    }

    /// Each component of a vector, with whether `index` names it.
    fn choices(&mut self, vector: u32, index: u32) -> Result<Vec<(Component, Component)>> {
        let (vector, index) = (self.components(vector)?, self.scalar(index)?);
        let positions: Vec<_> = (0..vector.len() as u32).map(|position| self.uint(position)).collect();
        Ok(self
            .map(Op::IEqual, Scalar::Bool, &[&positions, &[index]])?
            .into_iter()
            .zip(vector.iter().copied())
            .collect())
    }

    /// A struct of two results.
    pub(super) fn pair(&mut self, first: Operation, second: Operation, operands: &[u32]) -> Result<Vec<Component>> {
        let [head, .., tail] = self.scalars(&*self.result_type()?)?[..] else { return Err(self.mismatch()) };
        Ok([self.map_operands(first, head, operands)?, self.map_operands(second, tail, operands)?].concat())
    }
}
