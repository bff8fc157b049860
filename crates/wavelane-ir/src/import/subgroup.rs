//! Subgroup operations. A subgroup is a wave.

use spirv::{GroupOperation, Op};
use wavelane_spirv::Id;

use super::expr::{Expr, Exprs};
use super::types::{Class, Scalar};
use super::values::Operation;
use super::{Import, Result};
use crate::{Reduction, Ty};

impl Expr<'_> {
    pub fn read_first(self) -> Self {
        self.emit.build(self.scalar, |builder| builder.read_first(self.value))
    }

    pub fn shuffle(self, lane: Self) -> Self {
        let stored = self.to_stored();
        self.emit.build(stored.scalar, |builder| builder.shuffle(stored.value, lane.value)).stored_as(self.scalar)
    }

    fn ballot(self) -> Self {
        let ballot = self.emit.builder().ballot(self.value);
        let scalar = if self.emit.builder().ty(ballot) == Ty::W2 { Scalar::I64 } else { Scalar::I32 };
        self.emit.wrap(scalar, ballot)
    }

    fn inverse_ballot(self) -> Self {
        self.emit.build(Scalar::Bool, |builder| builder.inverse_ballot(self.value))
    }

    fn count_below(self) -> Self {
        self.emit.build(Scalar::I32, |builder| builder.count_below(self.value))
    }

    fn any(self) -> Self {
        self.emit.build(Scalar::Bool, |builder| builder.any(self.value))
    }

    fn all(self) -> Self {
        !(!self).any()
    }
}

/// Which lanes' values go into each lane's result.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Lanes {
    Cluster(u32),
    UpToThis,
    BelowThis,
}

impl<'a> Import<'a> {
    pub(super) fn ballot_type(&self) -> Scalar {
        if self.options.wave_size == 64 { Scalar::I64 } else { Scalar::I32 }
    }

    /// One of the four words that SPIR-V gives a ballot.
    pub(super) fn ballot_word(&self, ballot: Expr<'a>, index: u32) -> Expr<'a> {
        if index * 32 >= self.options.wave_size {
            return self.emit.word(0);
        }
        self.emit.build(Scalar::I32, |builder| builder.extract(ballot.value, index))
    }

    fn ballot_operand(&mut self, id: Id) -> Result<Expr<'a>> {
        match *self.vector(id, Class::Int)? {
            [low, high, _, _] if low.scalar == Scalar::I32 => {
                Ok(if self.options.wave_size == 64 { low.join(high) } else { low })
            }
            _ => Err(self.mismatch()),
        }
    }

    /// Also refuses whatever instruction is left over.
    pub(super) fn subgroup(&mut self, op: Op, mut operation: Operation<'a>) -> Result {
        let has_scope = (Op::GroupNonUniformElect..=Op::GroupNonUniformQuadSwap).contains(&op)
            || op == Op::GroupNonUniformRotateKHR;
        if has_scope {
            let [scope] = self.operands(operation)?;
            if self.constant_operand(scope)? != spirv::Scope::Subgroup as u64 {
                return Err(self.unsupported(format_args!("Op{op:?} at any scope but Subgroup")));
            }
            operation.operands = &operation.operands[1..];
        }
        let result = match op {
            Op::GroupNonUniformElect => {
                let active = self.emit.boolean(true).ballot();
                (active & -active).inverse_ballot()
            }
            Op::GroupNonUniformAll | Op::SubgroupAllKHR => self.predicate(operation)?.all(),
            Op::GroupNonUniformAny | Op::SubgroupAnyKHR => self.predicate(operation)?.any(),
            Op::GroupNonUniformQuadAllKHR | Op::GroupNonUniformQuadAnyKHR => {
                let truth = self.predicate(operation)?;
                let reduction = if op == Op::GroupNonUniformQuadAllKHR { Reduction::And } else { Reduction::Or };
                self.combine_truths(reduction, Lanes::Cluster(4), truth)
            }
            Op::GroupNonUniformAllEqual | Op::SubgroupAllEqualKHR => {
                let value = self.numbers(self.operands::<1>(operation)?[0])?;
                self.components(value).map(|item| item.equals(item.read_first())).reduce(|a, b| a & b).all()
            }
            Op::GroupNonUniformBallot | Op::SubgroupBallotKHR => {
                let ballot = self.predicate(operation)?.ballot();
                return self.define_from(
                    operation,
                    &(0..4).map(|index| self.ballot_word(ballot, index)).collect::<Exprs<'_>>(),
                );
            }
            Op::GroupNonUniformInverseBallot => {
                self.ballot_operand(self.operands::<1>(operation)?[0])?.inverse_ballot()
            }
            Op::GroupNonUniformBallotBitExtract => {
                let [ballot, lane] = self.operands(operation)?;
                ((self.ballot_operand(ballot)? >> self.word(lane)?).resize(false, Scalar::I32) & 1).is_nonzero()
            }
            Op::GroupNonUniformBallotBitCount | Op::GroupNonUniformBallotFindLSB | Op::GroupNonUniformBallotFindMSB => {
                self.measure_ballot(op, operation)?.resize(false, self.scalar_of(operation.ty)?.as_int())
            }
            Op::GroupNonUniformBroadcastFirst | Op::SubgroupFirstInvocationKHR => {
                let value = self.numbers(self.operands::<1>(operation)?[0])?;
                return self.map_over(operation, [value], &|[item]| item.read_first());
            }
            Op::SubgroupReadInvocationKHR => return self.exchange(Op::GroupNonUniformBroadcast, operation),
            _ if (Op::GroupNonUniformIAdd..=Op::GroupNonUniformLogicalXor).contains(&op) => {
                return self.arithmetic(op, operation);
            }
            _ if has_scope => return self.exchange(op, operation),
            _ => return Err(self.unsupported_instruction(format!("Op{op:?}"))),
        };
        self.define_from(operation, &[result])
    }

    fn predicate(&mut self, operation: Operation<'_>) -> Result<Expr<'a>> {
        self.scalar(self.operands::<1>(operation)?[0], Class::Bool)
    }

    fn measure_ballot(&mut self, op: Op, operation: Operation<'_>) -> Result<Expr<'a>> {
        if op != Op::GroupNonUniformBallotBitCount {
            let ballot = self.ballot_operand(self.operands::<1>(operation)?[0])?;
            return Ok(if op == Op::GroupNonUniformBallotFindLSB { ballot.lowest_bit() } else { ballot.highest_bit() });
        }
        let ballot = self.ballot_operand(self.operands::<2>(operation)?[1])?;
        Ok(match self.lanes(operation)? {
            Lanes::Cluster(_) => ballot.count_ones(),
            Lanes::BelowThis => ballot.count_below(),
            Lanes::UpToThis => ballot.count_below() + ((ballot >> self.lane()).resize(false, Scalar::I32) & 1),
        })
    }

    fn exchange(&mut self, op: Op, operation: Operation<'_>) -> Result {
        let [value, other] = self.operands(operation)?;
        let (value, other, lane) = (self.numbers(value)?, self.word(other)?, self.lane());
        let within = |cluster: u32, place: Expr<'a>| lane & !(cluster - 1) | place & (cluster - 1);
        let source = match op {
            Op::GroupNonUniformBroadcast => other.read_first(),
            Op::GroupNonUniformShuffleXor => lane ^ other,
            Op::GroupNonUniformShuffleUp => lane - other,
            Op::GroupNonUniformShuffleDown => lane + other,
            Op::GroupNonUniformQuadBroadcast => within(4, other),
            Op::GroupNonUniformQuadSwap => lane ^ (other + 1),
            Op::GroupNonUniformRotateKHR => within(self.cluster(operation.operands.get(2))?, lane + other),
            _ => other,
        };
        self.map_over(operation, [value], &|[item]| item.shuffle(source))
    }

    /// A cluster's size, limited to the wave's.
    fn cluster(&mut self, id: Option<&Id>) -> Result<u32> {
        let Some(&id) = id else { return Ok(self.options.wave_size) };
        match self.constant_operand(id)? {
            size if size.is_power_of_two() => Ok(size.min(self.options.wave_size.into()) as u32),
            size => Err(self.invalid(format_args!("has clusters of {size}, which is not a power of two"))),
        }
    }

    fn lanes(&mut self, operation: Operation<'_>) -> Result<Lanes> {
        let [kind] = self.operands(operation)?;
        match GroupOperation::from_u32(kind) {
            Some(GroupOperation::Reduce) => Ok(Lanes::Cluster(self.options.wave_size)),
            Some(GroupOperation::ClusteredReduce) => self.cluster(operation.operands.get(2)).map(Lanes::Cluster),
            Some(GroupOperation::InclusiveScan) => Ok(Lanes::UpToThis),
            Some(GroupOperation::ExclusiveScan) => Ok(Lanes::BelowThis),
            _ => Err(self.unsupported("partitioned subgroup operations")),
        }
    }

    fn arithmetic(&mut self, op: Op, operation: Operation<'_>) -> Result {
        let (lanes, precision) = (self.lanes(operation)?, self.scalar_of(operation.ty)?.precision());
        let (reduction, class) = match op {
            Op::GroupNonUniformIAdd => (Reduction::Add, Class::Int),
            Op::GroupNonUniformIMul => (Reduction::Mul, Class::Int),
            Op::GroupNonUniformSMin => (Reduction::MinS, Class::Int),
            Op::GroupNonUniformUMin => (Reduction::MinU, Class::Int),
            Op::GroupNonUniformSMax => (Reduction::MaxS, Class::Int),
            Op::GroupNonUniformUMax => (Reduction::MaxU, Class::Int),
            Op::GroupNonUniformBitwiseAnd => (Reduction::And, Class::Int),
            Op::GroupNonUniformBitwiseOr => (Reduction::Or, Class::Int),
            Op::GroupNonUniformBitwiseXor => (Reduction::Xor, Class::Int),
            Op::GroupNonUniformLogicalAnd => (Reduction::And, Class::Bool),
            Op::GroupNonUniformLogicalOr => (Reduction::Or, Class::Bool),
            Op::GroupNonUniformLogicalXor => (Reduction::Xor, Class::Bool),
            Op::GroupNonUniformFAdd => (Reduction::FloatAdd(precision), Class::Float),
            Op::GroupNonUniformFMul => (Reduction::FloatMul(precision), Class::Float),
            Op::GroupNonUniformFMin => (Reduction::FloatMin(precision), Class::Float),
            _ => (Reduction::FloatMax(precision), Class::Float),
        };
        let value = self.vector(self.operands::<2>(operation)?[1], class)?;
        let is_ordered = matches!(reduction, Reduction::MinS | Reduction::MinU | Reduction::MaxS | Reduction::MaxU);
        let result = value.map(|item| match item.scalar.bits() {
            _ if class == Class::Bool => self.combine_truths(reduction, lanes, item),
            // At the top of a word, a narrow integer has the word's order and the word's identities.
            bits @ ..32 if is_ordered => {
                (combine(reduction, lanes, item.cast(Scalar::I32) << (32 - bits)) >> (32 - bits)).cast(item.scalar)
            }
            _ => combine(reduction, lanes, item),
        });
        self.define_from(operation, &result)
    }

    fn combine_truths(&self, reduction: Reduction, lanes: Lanes, truth: Expr<'a>) -> Expr<'a> {
        if reduction == Reduction::And {
            return !self.combine_truths(Reduction::Or, lanes, !truth);
        }
        let count = match lanes {
            Lanes::Cluster(size) if size < self.options.wave_size => {
                let members = (truth.ballot() >> (self.lane() & !(size - 1))).resize(false, Scalar::I32)
                    & u32::MAX >> (32 - size);
                if reduction == Reduction::Or { members } else { members.count_ones() }
            }
            Lanes::Cluster(_) if reduction == Reduction::Or => return truth.any(),
            Lanes::Cluster(_) => truth.ballot().count_ones(),
            Lanes::BelowThis => truth.ballot().count_below(),
            Lanes::UpToThis => truth.ballot().count_below() + truth.to_stored(),
        };
        if reduction == Reduction::Or { count } else { count & 1 }.is_nonzero()
    }
}

fn combine(reduction: Reduction, lanes: Lanes, item: Expr<'_>) -> Expr<'_> {
    item.emit.build(item.scalar, |builder| match lanes {
        Lanes::Cluster(size) => builder.reduce(reduction, item.value, size),
        _ => builder.scan(lanes == Lanes::UpToThis, reduction, item.value),
    })
}
