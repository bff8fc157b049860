//! Joins accesses to neighbouring words. The builder has split every wider access, so that each word is numbered and
//! dropped on its own.

use crate::draft::{Draft, ValueInfo};
use crate::facts::Facts;
use crate::properties::Class;
use crate::{Access, Coherence, Inst, MemoryOperands, Op, Space, Ty, Value};

/// How many instructions apart two accesses may be, as the joined one holds registers for that long.
const MAX_DISTANCE: u32 = 256;

/// Accesses that differ only in their immediates, with nothing between them that they could not pass.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Family {
    /// The position of the last instruction that they could not pass.
    epoch: u32,
    offset: Value,
    /// The root, outside global memory.
    base: Value,
    kind: u8,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Word {
    family: Family,
    imm: i32,
    /// Its place in the block.
    index: u32,
}

#[derive(Debug, Default)]
pub(crate) struct Merger {
    words: Vec<Word>,
    /// New instructions, each with the place in the block that it goes before.
    inserted: Vec<(u32, Value)>,
}

fn access_of(inst: &Inst) -> Access {
    match inst.op {
        Op::Load(access) | Op::Store(access) => access,
        _ => unreachable!("only loads and stores are joined"),
    }
}

impl Merger {
    /// Appends a basic block to `order`, with its accesses joined.
    pub fn run(&mut self, draft: &mut Draft, block: &mut [Value], order: &mut Vec<Value>) {
        self.collect(draft, block);
        self.words.sort_unstable();
        self.drop_overwritten_stores(draft, block);
        self.inserted.clear();
        let mut rest = self.words.as_slice();
        while !rest.is_empty() {
            let group;
            (group, rest) = rest.split_at(group_length(draft, block, rest));
            if group.len() > 1 {
                join(draft, block, group, &mut self.inserted);
            }
        }
        self.inserted.sort_unstable();
        let mut inserted = self.inserted.iter().peekable();
        for (index, &value) in (0..).zip(&*block) {
            while let Some(&(_, new)) = inserted.next_if(|(before, _)| *before == index) {
                order.push(new);
            }
            order.extend((value != Value::ROOT).then_some(value));
        }
    }

    /// Leaves only the last store to each word, so that the others may move without passing it.
    fn drop_overwritten_stores(&mut self, draft: &Draft, block: &mut [Value]) {
        self.words.dedup_by(|later, kept| {
            let is_same_word = (later.family, later.imm) == (kept.family, kept.imm);
            let overwrites = is_same_word && draft.inst(block[kept.index as usize]).ty == Ty::Void;
            if overwrites {
                block[std::mem::replace(&mut kept.index, later.index) as usize] = Value::ROOT;
            }
            overwrites
        });
    }

    fn collect(&mut self, draft: &Draft, block: &[Value]) {
        self.words.clear();
        let mut last_write = [0; Space::ALL.len()];
        let mut open_stores = [None::<Family>; Space::ALL.len()];
        for (index, &value) in (0..).zip(block) {
            let inst = draft.inst(value);
            if inst.op.class() == Class::Pure {
                continue;
            }
            let (Op::Load(access) | Op::Store(access)) = inst.op else {
                for space in Space::ALL.into_iter().filter(|&space| inst.op.orders_stores(space)) {
                    (last_write[space as usize], open_stores[space as usize]) = (value.0, None);
                }
                continue;
            };
            let (space, is_store) = (access.space as usize, inst.ty == Ty::Void);
            let MemoryOperands { base, offset, .. } = inst.memory_operands();
            let kind = (space as u8) << 3 | (access.coherence as u8) << 1 | u8::from(is_store);
            let mut family = Family { epoch: 0, offset, base: base.unwrap_or_default(), kind };
            let joins = access.bytes == 4 && access.coherence != Coherence::Device && access.space != Space::Registers;
            if is_store {
                let open = open_stores[space].filter(|&open| Family { epoch: 0, ..open } == family);
                family.epoch = open.map_or(value.0, |open| open.epoch);
                (last_write[space], open_stores[space]) = (value.0, joins.then_some(family));
            } else if access.coherence != Coherence::Constant {
                (family.epoch, open_stores[space]) = (last_write[space], None);
            }
            if joins {
                self.words.push(Word { family, imm: inst.imm as i32, index });
            }
        }
    }
}

/// The largest power of two, up to 16, that is known to divide a word's address.
fn alignment(draft: &Draft, value: Value) -> u8 {
    let (inst, access) = (draft.inst(value), access_of(draft.inst(value)));
    match access.space {
        Space::Shared => {
            access.align.max(1 << (draft.facts(inst.memory_operands().offset).bits | inst.imm | 16).trailing_zeros())
        }
        _ => access.align,
    }
}

/// How many of the first words become one access.
fn group_length(draft: &Draft, block: &[Value], words: &[Word]) -> usize {
    let first = words[0];
    let inst = draft.inst(block[first.index as usize]);
    let align = |word: &Word| alignment(draft, block[word.index as usize]);
    let is_shared = inst.op.space() == Some(Space::Shared);
    // A load may take in a word that nothing wants, except from shared memory, where each word takes as long.
    let longest_step = if inst.ty == Ty::Void || is_shared { 4 } else { 8 };
    let follows = |pair: &&[Word]| {
        let (previous, word) = (&pair[0], &pair[1]);
        let (step, span) = (word.imm.abs_diff(previous.imm), word.imm.abs_diff(first.imm));
        let would_misalign = is_shared && align(word) > align(&first).max(span as u8);
        let fits = step <= longest_step && span < 16 && span.is_multiple_of(4) && !would_misalign;
        word.family == first.family && fits && word.index.abs_diff(first.index) <= MAX_DISTANCE
    };
    match 1 + words.windows(2).take_while(follows).count() {
        // The third word does better with the fourth, which lay too far from the first.
        3 if is_shared
            && words
                .get(3)
                .is_some_and(|next| (next.family, next.imm) == (first.family, first.imm.wrapping_add(12))) =>
        {
            2
        }
        length => length,
    }
}

/// Loads join at the first of them, and stores at the last.
fn join(draft: &mut Draft, block: &mut [Value], group: &[Word], inserted: &mut Vec<(u32, Value)>) {
    let lowest = block[group[0].index as usize];
    let (mut wide, info) = (*draft.inst(lowest), *draft.info(lowest));
    let place = |word: &Word| word.imm.abs_diff(group[0].imm) / 4;
    let words = place(&group[group.len() - 1]) as usize + 1;
    let access = Access { bytes: 4 * words as u8, align: alignment(draft, lowest), ..access_of(&wide) };
    let indices = group.iter().map(|word| word.index);
    let mut insert = |draft: &mut Draft, index: u32, inst: Inst| {
        let value = draft.push(inst, ValueInfo::new(info.origin, info.scope, Facts::UNKNOWN));
        inserted.push((index, value));
        value
    };
    if wide.ty == Ty::Void {
        let last = indices.max().expect("a group has members");
        let mut data = [Value::ROOT; 4];
        for word in group {
            let store = draft.inst(std::mem::take(&mut block[word.index as usize]));
            data[place(word) as usize] = store.memory_operands().data.expect("a store has data");
        }
        let tuple = Inst::with_pool(Op::Tuple, Ty::of_words(words), &data[..words], 0, &mut draft.pool);
        wide.op = Op::Store(access);
        *wide.data_mut() = insert(draft, last, tuple);
        insert(draft, last, wide);
    } else if words > 1 {
        (wide.op, wide.ty) = (Op::Load(access), Ty::of_words(words));
        let loaded = insert(draft, indices.min().expect("a group has members"), wide);
        for word in group {
            draft.insts[block[word.index as usize].index()] = Inst::new(Op::Extract, Ty::W1, &[loaded], place(word));
        }
    }
}
