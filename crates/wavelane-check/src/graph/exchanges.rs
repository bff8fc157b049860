//! What each operation across a subgroup computes. Its node says only where the result is uniform.

use spirv::{GroupOperation, Op as Spirv};
use wavelane_spirv::raw::Inst;

use super::lower::Builder;
use super::{Integer, NodeId, Op};
use crate::opcodes::is_between;
use crate::{Result, Scope};

pub(crate) struct Exchange {
    /// The result or, if that is a vector, what its leaves are parts of.
    pub node: NodeId,
    pub kind: ExchangeKind,
    /// The leaves of the operand that is exchanged.
    pub value: Vec<NodeId>,
    /// The lane, the distance, the mask or the size of a cluster.
    pub selector: Option<NodeId>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum ExchangeKind {
    Elect,
    Ballot,
    AllEqual,
    First,
    Shuffle(Shuffle),
    /// A reduction or a scan. The operation is `None` on floats.
    Combine(Option<Integer>, GroupOperation),
    BitCount(GroupOperation),
    /// The bit of a ballot that the selector names, or else the lane's own.
    Bit,
    LowestBit,
    HighestBit,
}

/// How the selector names the lane to read.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Shuffle {
    Lane,
    Xor,
    Up,
    Down,
    Rotate,
    QuadLane,
    QuadSwap,
}

impl Exchange {
    pub fn operands(&self) -> impl Iterator<Item = NodeId> {
        self.value.iter().copied().chain(self.selector)
    }
}

impl Builder<'_> {
    /// Describes `inst`, which has been lowered, if it works across a subgroup.
    pub(super) fn note_exchange(&mut self, op: Spirv, inst: Inst<'_>) -> Result<()> {
        let has_scope = is_between(op, Spirv::GroupNonUniformElect, Spirv::GroupNonUniformQuadSwap)
            || op == Spirv::GroupNonUniformRotateKHR;
        if has_scope && self.shader.scope(inst.operand(0)?) != Some(Scope::Subgroup) {
            return Ok(());
        }
        let operands = inst.operands_from(has_scope.into());
        let scan = operands.first().copied().and_then(GroupOperation::from_u32);
        let Some((kind, has_scan)) = kind_of(op, scan, operands.len()) else { return Ok(()) };
        let operands = operands.get(has_scan.into()..).unwrap_or_default();
        let Some(&leaf) = self.leaves(inst.id())?.first() else { return Ok(()) };
        let node = if let Op::Part(_) = self.function.node(leaf).op { self.function.operands(leaf)[0] } else { leaf };
        let value = operands.first().map(|&id| self.leaves(id)).transpose()?.unwrap_or_default();
        let selector = operands.get(1).map(|&id| self.scalar(id)).transpose()?;
        self.function.exchanges.push(Exchange { node, kind, value, selector });
        Ok(())
    }
}

/// The kind, and whether `scan` is an operand of it.
fn kind_of(op: Spirv, scan: Option<GroupOperation>, operands: usize) -> Option<(ExchangeKind, bool)> {
    use {ExchangeKind::*, Spirv::*};
    let shuffle = |shuffle| Some((ExchangeKind::Shuffle(shuffle), false));
    let operation = match op {
        GroupNonUniformElect => return Some((Elect, false)),
        GroupNonUniformBallot | SubgroupBallotKHR => return Some((Ballot, false)),
        GroupNonUniformAllEqual | SubgroupAllEqualKHR => return Some((AllEqual, false)),
        GroupNonUniformBroadcastFirst | SubgroupFirstInvocationKHR => return Some((First, false)),
        GroupNonUniformAll | SubgroupAllKHR => {
            return Some((Combine(Some(Integer::And), GroupOperation::Reduce), false));
        }
        GroupNonUniformAny | SubgroupAnyKHR => {
            return Some((Combine(Some(Integer::Or), GroupOperation::Reduce), false));
        }
        GroupNonUniformBallotBitCount => return Some((ExchangeKind::BitCount(scan?), true)),
        GroupNonUniformBallotBitExtract | GroupNonUniformInverseBallot => return Some((Bit, false)),
        GroupNonUniformBallotFindLSB => return Some((LowestBit, false)),
        GroupNonUniformBallotFindMSB => return Some((HighestBit, false)),
        GroupNonUniformBroadcast | GroupNonUniformShuffle | SubgroupReadInvocationKHR => {
            return shuffle(self::Shuffle::Lane);
        }
        GroupNonUniformShuffleXor => return shuffle(self::Shuffle::Xor),
        GroupNonUniformShuffleUp => return shuffle(self::Shuffle::Up),
        GroupNonUniformShuffleDown => return shuffle(self::Shuffle::Down),
        // A third operand would be the size of a cluster.
        GroupNonUniformRotateKHR if operands == 2 => return shuffle(self::Shuffle::Rotate),
        GroupNonUniformQuadBroadcast => return shuffle(self::Shuffle::QuadLane),
        GroupNonUniformQuadSwap => return shuffle(self::Shuffle::QuadSwap),
        GroupNonUniformIAdd => Some(Integer::Add),
        GroupNonUniformIMul => Some(Integer::Multiply),
        GroupNonUniformSMin | GroupNonUniformUMin => Some(Integer::Minimum { signed: op == GroupNonUniformSMin }),
        GroupNonUniformSMax | GroupNonUniformUMax => Some(Integer::Maximum { signed: op == GroupNonUniformSMax }),
        GroupNonUniformBitwiseAnd | GroupNonUniformLogicalAnd => Some(Integer::And),
        GroupNonUniformBitwiseOr | GroupNonUniformLogicalOr => Some(Integer::Or),
        GroupNonUniformBitwiseXor | GroupNonUniformLogicalXor => Some(Integer::Xor),
        GroupNonUniformFAdd | GroupNonUniformFMul | GroupNonUniformFMin | GroupNonUniformFMax => None,
        _ => return None,
    };
    let scan = scan.filter(|&scan| scan as u32 <= GroupOperation::ClusteredReduce as u32)?;
    Some((Combine(operation, scan), true))
}
