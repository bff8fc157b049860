//! Which lanes of a subgroup run together, under maximal reconvergence.
//!
//! Lanes that are not running wait on a stack, each group at the start of a block. A construct pushes an empty group
//! for each block at which lanes rejoin, and a branch adds its lanes to the group that waits at its target, or pushes
//! a new one. The top group runs next, so a rejoining block runs only after all that lies inside its construct.

use std::hash::{DefaultHasher, Hash, Hasher};

use crate::step::Block;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Role {
    Plain,
    AfterCall,
    AfterLoop { iterations: u64 },
}

struct Group {
    block: Block,
    lanes: u64,
    role: Role,
}

#[derive(Default)]
pub(super) struct Flow {
    stack: Vec<Group>,
}

impl Flow {
    fn waiting_at(&mut self, block: Block) -> Option<&mut Group> {
        self.stack.iter_mut().rfind(|group| group.block == block)
    }

    pub fn rejoin_at(&mut self, block: Block) {
        self.stack.push(Group { block, lanes: 0, role: Role::Plain });
    }

    pub fn start_iteration(&mut self, merge: Block, continuing: Option<Block>) {
        match self.waiting_at(merge) {
            Some(Group { role: Role::AfterLoop { iterations }, .. }) => *iterations += 1,
            _ => self.stack.push(Group { block: merge, lanes: 0, role: Role::AfterLoop { iterations: 0 } }),
        }
        if let Some(block) = continuing {
            self.rejoin_at(block);
        }
    }

    pub fn send(&mut self, lanes: u64, block: Block) {
        match self.waiting_at(block) {
            _ if lanes == 0 => {}
            Some(group) => group.lanes |= lanes,
            None => self.stack.push(Group { block, lanes, role: Role::Plain }),
        }
    }

    pub fn call(&mut self, lanes: u64, callee: Block, after: Block) {
        self.stack.push(Group { block: after, lanes: 0, role: Role::AfterCall });
        self.send(lanes, callee);
    }

    /// Lanes that return with no call open are done.
    pub fn leave_function(&mut self, lanes: u64) {
        if let Some(group) = self.stack.iter_mut().rfind(|group| group.role == Role::AfterCall) {
            group.lanes |= lanes;
        }
    }

    /// Takes the next lanes to run, and their block.
    pub fn next(&mut self) -> Option<(u64, Block)> {
        while let Some(Group { block, lanes, .. }) = self.stack.pop() {
            // A block may end several constructs at once.
            match self.waiting_at(block) {
                Some(outer) => outer.lanes |= lanes,
                None if lanes != 0 => return Some((lanes, block)),
                None => {}
            }
        }
        None
    }

    pub fn depth(&self) -> usize {
        self.stack.len()
    }

    /// A hash of the call stack and of each open loop's iteration, which identifies one dynamic instance of an
    /// instruction.
    pub fn instance(&self) -> u64 {
        let mut hasher = DefaultHasher::new();
        for group in self.stack.iter().filter(|group| group.role != Role::Plain) {
            (group.block, group.role).hash(&mut hasher);
        }
        hasher.finish()
    }
}
