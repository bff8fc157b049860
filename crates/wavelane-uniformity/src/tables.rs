//! Flat containers that keep their memory from one function to the next.

use std::ops::Range;

/// The absent index.
pub(crate) const NONE: u32 = u32::MAX;

/// A vector with 32-bit indices.
#[derive(Clone)]
pub(crate) struct Table<T>(Vec<T>);

impl<T> Default for Table<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<T: Copy> Table<T> {
    pub fn reset(&mut self, len: u32, value: T) {
        self.0.clear();
        self.0.resize(len as usize, value);
    }

    pub fn clear(&mut self) {
        self.0.clear();
    }

    /// Clears the table and makes room. Growing by steps would touch twice the memory, and first touches are slow.
    pub fn clear_for(&mut self, expected: u32) {
        self.0.clear();
        self.0.reserve(expected as usize);
    }

    #[inline]
    pub fn len(&self) -> u32 {
        self.0.len() as u32
    }

    #[inline]
    pub fn push(&mut self, value: T) -> u32 {
        self.0.push(value);
        self.len() - 1
    }

    #[inline]
    pub fn get(&self, index: u32) -> Option<T> {
        self.0.get(index as usize).copied()
    }

    /// Writes `value`, first growing the table with `filler` if it is too short.
    #[inline]
    pub fn put(&mut self, index: u32, value: T, filler: T) {
        if index >= self.len() {
            self.grow(index, filler);
        }
        self[index] = value;
    }

    #[cold]
    fn grow(&mut self, index: u32, filler: T) {
        self.0.resize(index as usize + 64, filler);
    }

    #[inline]
    pub fn slice(&self, range: Range<u32>) -> &[T] {
        &self.0[range.start as usize..range.end as usize]
    }
}

impl<T> std::ops::Index<u32> for Table<T> {
    type Output = T;

    #[inline]
    fn index(&self, index: u32) -> &T {
        &self.0[index as usize]
    }
}

impl<T> std::ops::IndexMut<u32> for Table<T> {
    #[inline]
    fn index_mut(&mut self, index: u32) -> &mut T {
        &mut self.0[index as usize]
    }
}

/// Many singly linked lists in one pool. Each list yields its newest item first.
pub(crate) struct Lists<T> {
    heads: Table<u32>,
    cells: Table<(T, u32)>,
}

impl<T> Default for Lists<T> {
    fn default() -> Self {
        Self { heads: Table::default(), cells: Table::default() }
    }
}

impl<T: Copy> Lists<T> {
    pub fn reset(&mut self, lists: u32) {
        self.reset_for(lists, 0);
    }

    pub fn reset_for(&mut self, lists: u32, expected_items: u32) {
        self.heads.reset(lists, NONE);
        self.cells.clear_for(expected_items);
    }

    #[inline]
    pub fn push(&mut self, list: u32, item: T) {
        self.heads[list] = self.cells.push((item, self.heads[list]));
    }

    #[inline]
    pub fn pop(&mut self, list: u32) -> Option<T> {
        let (item, next) = self.cells.get(self.heads[list])?;
        self.heads[list] = next;
        Some(item)
    }

    #[inline]
    pub fn clear(&mut self, list: u32) {
        self.heads[list] = NONE;
    }

    #[inline]
    pub fn is_empty(&self, list: u32) -> bool {
        self.heads[list] == NONE
    }

    #[inline]
    pub fn iter(&self, list: u32) -> impl Iterator<Item = T> {
        let mut cell = self.heads[list];
        std::iter::from_fn(move || {
            let (item, next) = self.cells.get(cell)?;
            cell = next;
            Some(item)
        })
    }
}

#[derive(Clone, Copy, Default)]
struct TreeNode {
    parent: u32,
    jump: u32,
    depth: u32,
}

/// A tree rooted at 0 that grows by leaves and finds ancestors in logarithmic time, by Myers's skew-binary jumps.
#[derive(Default)]
pub(crate) struct Tree(Table<TreeNode>);

impl Tree {
    pub fn reset(&mut self, len: u32) {
        self.0.reset(len, TreeNode::default());
    }

    #[inline]
    pub fn attach(&mut self, node: u32, parent: u32) {
        let above = self.0[parent];
        let skipped = self.0[above.jump];
        let doubles = above.depth - skipped.depth == skipped.depth - self.0[skipped.jump].depth;
        self.0[node] = TreeNode { parent, jump: if doubles { skipped.jump } else { parent }, depth: above.depth + 1 };
    }

    #[inline]
    pub fn parent(&self, node: u32) -> u32 {
        self.0[node].parent
    }

    #[inline]
    pub fn depth(&self, node: u32) -> u32 {
        self.0[node].depth
    }

    /// The last of `node` and its ancestors that passes `test`, which must pass up to some height and fail at the root.
    #[inline]
    pub fn highest(&self, mut node: u32, test: impl Fn(u32) -> bool) -> u32 {
        loop {
            let TreeNode { parent, jump, .. } = self.0[node];
            if !test(parent) {
                return node;
            }
            node = if test(jump) { jump } else { parent };
        }
    }

    /// The ancestor of `node` at `depth`, or `node` if it is no deeper.
    #[inline]
    pub fn ancestor_at(&self, node: u32, depth: u32) -> u32 {
        if depth == 0 { 0 } else { self.highest(node, |above| self.depth(above) >= depth) }
    }

    pub fn common_ancestor(&self, a: u32, b: u32) -> u32 {
        let (mut a, deeper) = if self.depth(a) <= self.depth(b) { (a, b) } else { (b, a) };
        let mut b = self.ancestor_at(deeper, self.depth(a));
        while a != b {
            let (x, y) = (self.0[a], self.0[b]);
            (a, b) = if x.jump == y.jump { (x.parent, y.parent) } else { (x.jump, y.jump) };
        }
        a
    }
}

/// Keys in a row, from which those below a bound can be taken out of a range in logarithmic time each.
#[derive(Default)]
pub(crate) struct MinTree {
    /// An implicit binary tree whose second half holds the keys.
    minima: Table<u32>,
    stack: Vec<u32>,
}

impl MinTree {
    pub fn reset(&mut self, keys: impl ExactSizeIterator<Item = u32>) {
        let leaves = keys.len().next_power_of_two() as u32;
        self.minima.reset(2 * leaves, NONE);
        for (leaf, key) in (leaves..).zip(keys) {
            self.minima[leaf] = key;
        }
        (1..leaves).rev().for_each(|node| self.refresh(node));
    }

    fn refresh(&mut self, node: u32) {
        self.minima[node] = self.minima[2 * node].min(self.minima[2 * node + 1]);
    }

    /// Removes the keys in `range` that are less than `bound`, and reports their places.
    pub fn take_below(&mut self, range: Range<u32>, bound: u32, mut report: impl FnMut(u32)) {
        let leaves = self.minima.len() / 2;
        let (mut low, mut high) = (leaves + range.start, leaves + range.end);
        while low < high {
            if low % 2 == 1 {
                self.stack.push(low);
            }
            if high % 2 == 1 {
                self.stack.push(high - 1);
            }
            (low, high) = (low.div_ceil(2), high / 2);
        }
        while let Some(mut node) = self.stack.pop() {
            if self.minima[node] >= bound {
                continue;
            }
            if node < leaves {
                self.stack.extend([2 * node, 2 * node + 1]);
                continue;
            }
            report(node - leaves);
            self.minima[node] = NONE;
            while node > 1 {
                node /= 2;
                self.refresh(node);
            }
        }
    }
}
