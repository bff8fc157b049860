//! How the selections, switches and loops of a function nest. Each is a range of its blocks.

use crate::graph::{BlockId, Function};

/// An index into [`Constructs::all`]. The first is the function's body.
pub(crate) type ConstructId = usize;

pub(crate) struct Construct {
    pub header: BlockId,
    /// The block right after its range.
    pub merge: BlockId,
    pub parent: ConstructId,
    pub is_loop: bool,
    /// The innermost loop that holds it, which may be itself.
    pub innermost_loop: Option<ConstructId>,
    /// The furthest block that a branch inside goes to. It lies past the function's last if an invocation may end.
    pub furthest: BlockId,
}

impl Construct {
    /// Whether invocations may leave it other than at its merge block.
    pub fn has_exits(&self) -> bool {
        self.furthest > self.merge
    }
}

pub(crate) struct Constructs {
    /// Each comes after its parent.
    pub all: Vec<Construct>,
    /// By block: the construct that holds its branch.
    of_branch: Vec<ConstructId>,
}

impl Constructs {
    pub fn new(function: &Function) -> Self {
        let body = Construct {
            header: 0,
            merge: function.exit(),
            parent: 0,
            is_loop: false,
            innermost_loop: None,
            furthest: 0,
        };
        let (mut all, mut of_branch, mut current) = (vec![body], Vec::with_capacity(function.blocks.len()), 0);
        for (index, block) in (0..).zip(&function.blocks) {
            while current != 0 && all[current].merge <= index {
                current = all[current].parent;
            }
            if let Some((merge, continue_target)) = block.merge.filter(|_| index != 0) {
                let (parent, is_loop) = (&all[current], continue_target.is_some());
                let innermost_loop = if is_loop { Some(all.len()) } else { parent.innermost_loop };
                let merge = merge.min(parent.merge).max(index + 1);
                all.push(Construct { header: index, merge, parent: current, is_loop, innermost_loop, furthest: 0 });
                current = all.len() - 1;
            }
            let ends = block.successors.is_empty() && !block.predecessors.is_empty() && !block.is_unreachable;
            let furthest = if ends { BlockId::MAX } else { block.successors.iter().copied().max().unwrap_or(0) };
            all[current].furthest = all[current].furthest.max(furthest);
            of_branch.push(current);
        }
        for child in (1..all.len()).rev() {
            let Construct { parent, furthest, .. } = all[child];
            all[parent].furthest = all[parent].furthest.max(furthest);
        }
        Self { all, of_branch }
    }

    pub fn of_branch(&self, block: BlockId) -> ConstructId {
        self.of_branch[block as usize]
    }

    /// The construct that holds a block's instructions. Those of a selection's header run before it starts.
    pub fn of_body(&self, block: BlockId) -> ConstructId {
        match self.headed_by(block) {
            Some(construct) if !self.all[construct].is_loop => self.all[construct].parent,
            _ => self.of_branch(block),
        }
    }

    pub fn headed_by(&self, block: BlockId) -> Option<ConstructId> {
        Some(self.of_branch(block)).filter(|&construct| construct != 0 && self.all[construct].header == block)
    }

    /// `construct` and those round it, innermost first, without the function's body.
    pub fn outwards(&self, construct: ConstructId) -> impl Iterator<Item = ConstructId> {
        std::iter::successors(Some(construct), |&inner| Some(self.all[inner].parent)).take_while(|&it| it != 0)
    }

    /// By construct: whether it holds the body of a block that passes `test`.
    pub fn holding(&self, test: impl Fn(BlockId) -> bool) -> Vec<bool> {
        let mut holds = vec![false; self.all.len()];
        for block in (0..self.of_branch.len() as BlockId).filter(|&block| test(block)) {
            holds[self.of_body(block)] = true;
        }
        (1..holds.len()).rev().for_each(|child| holds[self.all[child].parent] |= holds[child]);
        holds
    }
}
