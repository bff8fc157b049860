//! Subgroup operations, in terms of ballots, shuffles and combinations.

use spirv::{GlslStd450Op as Glsl, GroupOperation, Op, Scope};

use super::{Component, Decoder, Error, Result};
use crate::arithmetic::{self, Operation};
use crate::scalar::{Scalar, ones};
use crate::step::{self, Combiner, Span, Step};

const LANE: Component = Component { slot: step::LANE, scalar: Scalar::U32 };

fn combiner(op: Op, scalar: Scalar) -> Option<Combiner> {
    let bits = scalar.bits();
    let (operation, identity): (Operation, u64) = match op {
        Op::GroupNonUniformIAdd => (Op::IAdd.into(), 0),
        Op::GroupNonUniformIMul => (Op::IMul.into(), 1),
        Op::GroupNonUniformFAdd => (Op::FAdd.into(), 0),
        Op::GroupNonUniformFMul => (Op::FMul.into(), scalar.encode_float(1.0)),
        Op::GroupNonUniformUMin => (Glsl::UMin.into(), ones(bits)),
        Op::GroupNonUniformSMin => (Glsl::SMin.into(), ones(bits - 1)),
        Op::GroupNonUniformFMin => (Glsl::NMin.into(), scalar.encode_float(f64::INFINITY)),
        Op::GroupNonUniformUMax => (Glsl::UMax.into(), 0),
        Op::GroupNonUniformSMax => (Glsl::SMax.into(), 1 << (bits - 1)),
        Op::GroupNonUniformFMax => (Glsl::NMax.into(), scalar.encode_float(f64::NEG_INFINITY)),
        Op::GroupNonUniformBitwiseAnd | Op::GroupNonUniformLogicalAnd => (Op::BitwiseAnd.into(), ones(bits)),
        Op::GroupNonUniformBitwiseOr | Op::GroupNonUniformLogicalOr => (Op::BitwiseOr.into(), 0),
        Op::GroupNonUniformBitwiseXor | Op::GroupNonUniformLogicalXor => (Op::BitwiseXor.into(), 0),
        _ => return None,
    };
    Some(Combiner { operation, identity, scalar })
}

impl Decoder<'_> {
    pub(super) fn subgroup(&mut self, op: Op, operands: &[u32]) -> Result<Option<Vec<Component>>> {
        // The older extensions, and the quad votes, name no scope.
        let (op, operands) = match op {
            Op::SubgroupBallotKHR => (Op::GroupNonUniformBallot, operands),
            Op::SubgroupFirstInvocationKHR => (Op::GroupNonUniformBroadcastFirst, operands),
            Op::SubgroupReadInvocationKHR => (Op::GroupNonUniformBroadcast, operands),
            Op::SubgroupAllKHR => (Op::GroupNonUniformAll, operands),
            Op::SubgroupAnyKHR => (Op::GroupNonUniformAny, operands),
            Op::SubgroupAllEqualKHR => (Op::GroupNonUniformAllEqual, operands),
            Op::GroupNonUniformQuadAllKHR | Op::GroupNonUniformQuadAnyKHR => (op, operands),
            _ if op == Op::GroupNonUniformRotateKHR
                || (Op::GroupNonUniformElect as u32..=Op::GroupNonUniformQuadSwap as u32).contains(&(op as u32)) =>
            {
                if self.constant_value(self.take::<1>(operands)?[0])? != Scope::Subgroup as u64 {
                    return Err(Error::unsupported(format_args!("Op{op:?} outside the Subgroup scope")));
                }
                (op, &operands[1..])
            }
            _ => return Ok(None),
        };
        let (scalar, whole) = (self.result_scalar()?, self.options.subgroup_size as usize);
        let names_operation = op == Op::GroupNonUniformBallotBitCount || combiner(op, Scalar::U32).is_some();
        self.check_types(op, operands.get(names_operation.into()..).unwrap_or_default())?;
        Ok(Some(match (op, operands) {
            (Op::GroupNonUniformElect, _) => {
                let first = self.first_lane();
                vec![self.test(Op::IEqual, LANE, first)]
            }
            (Op::GroupNonUniformAll, &[vote]) => {
                self.combine(Op::GroupNonUniformLogicalAnd, vote, Span::Cluster(whole))?
            }
            (Op::GroupNonUniformAny, &[vote]) => {
                self.combine(Op::GroupNonUniformLogicalOr, vote, Span::Cluster(whole))?
            }
            (Op::GroupNonUniformQuadAllKHR, &[vote]) => {
                self.combine(Op::GroupNonUniformLogicalAnd, vote, Span::Cluster(4))?
            }
            (Op::GroupNonUniformQuadAnyKHR, &[vote]) => {
                self.combine(Op::GroupNonUniformLogicalOr, vote, Span::Cluster(4))?
            }
            (Op::GroupNonUniformAllEqual, &[value]) => vec![self.all_equal(value)?],
            (Op::GroupNonUniformBallot, &[predicate]) => {
                let predicate = self.scalar(predicate)?;
                let mask = self.ballot(predicate);
                self.ballot_words(mask)?
            }
            (Op::GroupNonUniformInverseBallot, &[ballot]) => vec![self.ballot_bit(ballot, LANE)?],
            (Op::GroupNonUniformBallotBitExtract, &[ballot, index]) => {
                let index = self.scalar(index)?;
                vec![self.ballot_bit(ballot, index)?]
            }
            (Op::GroupNonUniformBallotBitCount, &[operation, ballot]) => {
                let count = match self.span(operation, None)? {
                    Span::Cluster(_) => self.uint(whole as u64),
                    Span::Inclusive => self.with(Op::IAdd, LANE, 1u32),
                    Span::Exclusive => LANE,
                };
                let mask = self.ballot_mask(ballot, count)?;
                vec![self.compute(Op::BitCount, scalar, &[mask])]
            }
            (Op::GroupNonUniformBallotFindLSB | Op::GroupNonUniformBallotFindMSB, &[ballot]) => {
                let count = self.uint(whole as u64);
                let mask = self.ballot_mask(ballot, count)?;
                let find = if op == Op::GroupNonUniformBallotFindLSB { Glsl::FindILsb } else { Glsl::FindUMsb };
                vec![self.compute(Operation { domain: Some(|o| o.unsigned(0) != 0), ..find.into() }, scalar, &[mask])]
            }
            (_, &[operation, value, ref cluster @ ..]) if combiner(op, scalar).is_some() => {
                self.combine(op, value, self.span(operation, cluster.first().copied())?)?
            }
            (_, &[value, ref rest @ ..]) => {
                let source = self.source_lane(op, rest)?;
                self.shuffle(value, source)?
            }
            _ => return Err(self.mismatch()),
        }))
    }

    fn cluster_size(&self, id: Option<u32>) -> Result<u64> {
        let whole = self.options.subgroup_size.into();
        match id.map_or(Ok(whole), |id| self.constant_value(id))? {
            size if size.is_power_of_two() => Ok(size.min(whole)),
            size => Err(self.damaged(format_args!("has a cluster size of {size}, which is no power of two"))),
        }
    }

    fn span(&self, operation: u32, cluster: Option<u32>) -> Result<Span> {
        match GroupOperation::from_u32(operation) {
            Some(GroupOperation::Reduce | GroupOperation::ClusteredReduce) => {
                Ok(Span::Cluster(self.cluster_size(cluster)? as usize))
            }
            Some(GroupOperation::InclusiveScan) => Ok(Span::Inclusive),
            Some(GroupOperation::ExclusiveScan) => Ok(Span::Exclusive),
            _ => Err(Error::unsupported("partitioned subgroup operations")),
        }
    }

    fn combine(&mut self, op: Op, value: u32, span: Span) -> Result<Vec<Component>> {
        let mut results = Vec::new();
        for &Component { slot: value, scalar } in &*self.components(value)? {
            let combiner = combiner(op, scalar).ok_or_else(|| self.mismatch())?;
            results.push(self.produce(scalar, |result| Step::Combine { result, value, combiner, span }));
        }
        Ok(results)
    }

    fn ballot(&mut self, predicate: Component) -> Component {
        self.produce(Scalar::U64, |result| Step::Ballot { result, predicate: predicate.slot })
    }

    /// A 64-bit mask as SPIR-V's four words.
    pub(super) fn ballot_words(&mut self, mask: Component) -> Result<Vec<Component>> {
        self.regroup(&[mask, Component { slot: step::ZERO, scalar: Scalar::U64 }], Scalar::U32)
    }

    /// The lowest `count` bits of a ballot.
    fn ballot_mask(&mut self, ballot: u32, count: Component) -> Result<Component> {
        let words = self.components(ballot)?;
        let both = [self.regroup(&words, Scalar::U64)?[0], self.compute(arithmetic::BITS_BELOW, Scalar::U64, &[count])];
        Ok(self.op(Op::BitwiseAnd, &both))
    }

    fn ballot_bit(&mut self, ballot: u32, index: Component) -> Result<Component> {
        let count = self.uint(self.options.subgroup_size);
        let mask = self.ballot_mask(ballot, count)?;
        Ok(self.compute(Op::ShiftRightLogical, Scalar::Bool, &[mask, index]))
    }

    fn first_lane(&mut self) -> Component {
        let everyone = self.constant(Scalar::Bool, 1);
        let active = self.ballot(everyone);
        self.compute(Glsl::FindILsb, Scalar::U32, &[active])
    }

    fn all_equal(&mut self, value: u32) -> Result<Component> {
        let (own, source) = (self.components(value)?, self.first_lane());
        let first = self.shuffle(value, source)?;
        let floats = own.iter().any(|component| matches!(component.scalar, Scalar::Float(_)));
        let differences =
            self.map(if floats { Op::FUnordNotEqual } else { Op::INotEqual }, Scalar::Bool, &[&own, &first])?;
        let differs = self.fold(Op::LogicalOr, &differences)?;
        let (dissent, nobody) = (self.ballot(differs), self.uint(0u32));
        Ok(self.test(Op::IEqual, dissent, nobody))
    }

    fn shuffle(&mut self, value: u32, source: Component) -> Result<Vec<Component>> {
        let value = self.components(value)?;
        let read = |part: &Component| {
            self.produce(part.scalar, |result| Step::Shuffle { result, value: part.slot, source: source.slot })
        };
        Ok(value.iter().map(read).collect())
    }

    /// The lane that each lane reads. It is computed in 64 bits, so that it never wraps back into the subgroup.
    fn source_lane(&mut self, op: Op, operands: &[u32]) -> Result<Component> {
        if op == Op::GroupNonUniformBroadcastFirst {
            return Ok(self.first_lane());
        }
        let (lane, amount) = (Component { scalar: Scalar::U64, ..LANE }, self.scalar(self.take::<1>(operands)?[0])?);
        Ok(match op {
            Op::GroupNonUniformBroadcast | Op::GroupNonUniformShuffle => amount,
            Op::GroupNonUniformShuffleXor => self.op(Op::BitwiseXor, &[lane, amount]),
            Op::GroupNonUniformShuffleUp => self.op(Op::ISub, &[lane, amount]),
            Op::GroupNonUniformShuffleDown => self.op(Op::IAdd, &[lane, amount]),
            Op::GroupNonUniformQuadSwap => {
                let flipped = self.with(Op::IAdd, amount, 1u32);
                self.op(Op::BitwiseXor, &[lane, flipped])
            }
            Op::GroupNonUniformQuadBroadcast => {
                let quad = self.with(Op::BitwiseAnd, lane, !3u64);
                self.op(Op::IAdd, &[quad, amount])
            }
            Op::GroupNonUniformRotateKHR => {
                let inside = self.cluster_size(operands.get(1).copied())? - 1;
                let ahead = self.op(Op::IAdd, &[lane, amount]);
                let parts = [self.with(Op::BitwiseAnd, lane, !inside), self.with(Op::BitwiseAnd, ahead, inside)];
                self.op(Op::BitwiseOr, &parts)
            }
            _ => return Err(self.mismatch()),
        })
    }
}
