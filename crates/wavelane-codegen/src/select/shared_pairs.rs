//! Joins two accesses to shared memory that differ only in their offsets into one `2addr` instruction.

use wavelane_isa::Op::{self, *};
use wavelane_isa::{Flags, Format, Modifiers};

use super::Selector;
use crate::machine::{Class, Inst, Kind, Operand};

/// How many instructions apart two accesses may be, as the joined one holds registers for that long.
const MAX_DISTANCE: usize = 64;
const WIDE_STRIDE: i32 = 64;

/// The size of an element, and the instructions for two of them at a stride of one element, or of 64.
fn pair_forms(single: Op) -> Option<(i32, [Op; 2])> {
    Some(match single {
        DsLoadB32 => (4, [DsLoad2addrB32, DsLoad2addrStride64B32]),
        DsLoadB64 => (8, [DsLoad2addrB64, DsLoad2addrStride64B64]),
        DsStoreB32 => (4, [DsStore2addrB32, DsStore2addrStride64B32]),
        DsStoreB64 => (8, [DsStore2addrB64, DsStore2addrStride64B64]),
        _ => return None,
    })
}

/// The operation and the immediate of a pair, if the offsets fit it.
fn pair_of(first: &Inst, second: &Inst) -> Option<(Op, Modifiers)> {
    let (size, forms) = pair_forms(first.op).filter(|_| (first.op, first.srcs[0]) == (second.op, second.srcs[0]))?;
    let offsets = [first.mods.offset, second.mods.offset];
    forms.into_iter().zip([size, WIDE_STRIDE * size]).find_map(|(op, stride)| {
        let fits =
            offsets[0] != offsets[1] && offsets.iter().all(|offset| offset % stride == 0 && offset / stride < 256);
        fits.then(|| (op, Modifiers::offset((offsets[0] / stride) | (offsets[1] / stride) << 8)))
    })
}

impl Selector<'_> {
    /// The earlier access that this one can join, with what they become.
    fn partner(&mut self, access: &Inst) -> Option<(usize, Op, Modifiers)> {
        let (insts, block) = (&self.code.insts, self.start_of_block());
        let earliest = block.max(insts.len().saturating_sub(MAX_DISTANCE));
        self.singles.retain(|&at| at as usize >= earliest);
        let mut singles = self.singles.iter().enumerate().rev();
        let (index, (op, mods)) =
            singles.find_map(|(index, &at)| Some((index, pair_of(&insts[at as usize], access)?)))?;
        let at = self.singles.remove(index) as usize;
        // A load moves up to its partner, and a store's partner moves down to it.
        let is_in_the_way = |inst: &Inst| {
            let is_ordered =
                inst.op.format() == Format::Ds && (access.op.is(Flags::STORE) || inst.kind == Kind::Effect);
            is_ordered || inst.writes_exec() || matches!(inst.kind, Kind::Barrier | Kind::Fence(_))
        };
        (!insts[at + 1..].iter().any(is_in_the_way)).then_some((at, op, mods))
    }

    /// Appends a load that has no result yet, or joins it to an earlier one, and returns its words.
    pub(super) fn push_shared_load(&mut self, mut load: Inst, words: usize) -> Operand {
        if let Some((at, op, mods)) = self.partner(&load) {
            let both = self.code.fuse_with_next(self.code.insts[at].defs[0]);
            self.code.insts[at] = Inst { op, mods, defs: [both, Operand::NONE], ..self.code.insts[at] };
            return both.part(words, words);
        }
        load.defs[0] = self.code.new_value(Class::Vector, words);
        if pair_forms(load.op).is_some() {
            // Room for a partner's words.
            self.code.new_value(Class::Vector, words);
            self.singles.push(self.code.insts.len() as u32);
        }
        self.push(load);
        load.defs[0]
    }

    pub(super) fn push_shared_store(&mut self, mut store: Inst) {
        if let Some((at, op, mods)) = self.partner(&store) {
            let first = std::mem::replace(&mut self.code.insts[at], Inst::NOTHING);
            store = Inst { op, mods, srcs: [store.srcs[0], first.srcs[1], store.srcs[1], Operand::NONE], ..store };
        } else if pair_forms(store.op).is_some() {
            self.singles.push(self.code.insts.len() as u32);
        }
        self.push(store);
    }
}
