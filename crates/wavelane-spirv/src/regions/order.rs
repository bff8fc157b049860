//! Structured order: a reverse post-order in which a header's merge block is visited first and its continue target
//! second, so that they end up last.

use spirv::Op;

use crate::raw::{Block, Function};

pub(super) const NONE: u32 = u32::MAX;

/// Which cases fall through to which, by the index of each case's first block. Empty if none does.
#[derive(Default)]
pub(super) struct FallThroughs {
    links: Vec<(Option<u32>, Option<u32>)>,
}

impl FallThroughs {
    pub fn is_empty(&self) -> bool {
        self.links.is_empty()
    }

    pub fn next(&self, case: u32) -> Option<u32> {
        self.links.get(case as usize)?.1
    }

    pub fn previous(&self, case: u32) -> Option<u32> {
        self.links.get(case as usize)?.0
    }

    pub fn add(&mut self, from: u32, to: u32, block_count: usize) {
        self.links.resize(block_count, (None, None));
        self.links[from as usize].1 = Some(to);
        self.links[to as usize].0 = Some(from);
    }
}

/// Returns the indices of the blocks in order, and each index's position or [`NONE`].
pub(super) fn structured_order(function: Function<'_>, falls: &FallThroughs) -> (Vec<u32>, Vec<u32>) {
    const FINISH: u32 = 1 << 31;
    let count = function.block_count();
    let (mut order, mut positions) = (Vec::with_capacity(count), vec![NONE; count]);
    let mut stack = Vec::with_capacity(count * 2);
    stack.extend((count > 0).then_some(0));
    while let Some(index) = stack.pop() {
        if index & FINISH != 0 {
            order.push(index & !FINISH);
        } else if std::mem::replace(&mut positions[index as usize], 0) == NONE {
            stack.push(index | FINISH);
            push_followers(function.block(index), falls, &mut stack);
        }
    }
    order.reverse();
    for (position, &index) in order.iter().enumerate() {
        positions[index as usize] = position as u32;
    }
    (order, positions)
}

/// Pushes what comes after `block`, in the order in which it should stand.
fn push_followers(block: Block<'_>, falls: &FallThroughs, stack: &mut Vec<u32>) {
    let Some(merge) = block.merge() else {
        stack.extend(block.successors());
        return stack.extend(falls.next(block.index()));
    };
    match block.successors() {
        [default, cases @ ..] if block.terminator().is(Op::Switch) => {
            // A case that another falls into is placed by that one.
            stack.extend(cases.iter().chain([default]).filter(|&&case| falls.previous(case).is_none()));
        }
        successors => stack.extend(successors),
    }
    stack.extend(merge.continue_block);
    stack.push(merge.merge_block);
    stack.extend(falls.next(block.index()));
}
