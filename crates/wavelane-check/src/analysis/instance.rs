//! The verdicts on one function, for one set of facts about its inputs.

use foldhash::HashMap;

use super::Fact;
use crate::graph::{BlockId, Function, NodeId, Op};

pub(crate) type InstanceId = u32;

pub(crate) struct Instance {
    pub function: usize,
    /// By node.
    pub(super) facts: Vec<Fact>,
    /// By node: why it first ceased to be uniform.
    pub(super) reasons: Vec<Option<Reason>>,
    /// By block.
    pub(super) is_live: Vec<bool>,
    /// By edge, as the schedule numbers them.
    pub(super) is_taken: Vec<bool>,
    /// By block: the instance that it calls.
    pub(super) callees: Vec<Option<InstanceId>>,
    /// By block: a divergent branch that keeps some invocations from it. Empty if there is none.
    pub(super) divergent_branches: Vec<Option<BlockId>>,
    /// Whether an invocation can end inside.
    pub(super) ends: bool,
    /// A branch after which some invocations end and others return.
    pub divergent_end: Option<BlockId>,
    /// A branch after which invocations return with no promise of reconvergence.
    pub divergent_return: Option<BlockId>,
    /// By output: the input that it varies because of.
    pub(super) passes_on: Vec<Option<u32>>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Reason {
    /// The node is an input, a source, or the result of a call, and nothing else in this function explains it.
    Itself,
    Operand(NodeId),
    /// The node merges values from paths that diverged at this block's branch.
    Join(BlockId),
    /// The node reads `operand` after a loop that the branch of `exit` makes invocations leave on different iterations.
    Temporal {
        operand: NodeId,
        exit: BlockId,
    },
}

impl Instance {
    pub fn fact(&self, node: NodeId) -> Fact {
        self.facts[node as usize]
    }

    /// Why `node` is not uniform, if it is not.
    pub fn reason(&self, node: NodeId) -> Option<Reason> {
        self.reasons[node as usize]
    }

    pub fn is_live(&self, block: BlockId) -> bool {
        self.is_live[block as usize]
    }

    pub fn callee(&self, block: BlockId) -> Option<InstanceId> {
        self.callees[block as usize]
    }

    pub fn divergent_branch(&self, block: BlockId) -> Option<BlockId> {
        *self.divergent_branches.get(block as usize)?
    }

    /// The next node on the way from `node` back to the source of its divergence, within this function.
    pub fn blame(&self, function: &Function, node: NodeId) -> Option<NodeId> {
        match self.reason(node)? {
            Reason::Itself => None,
            Reason::Operand(operand) => Some(operand),
            Reason::Join(block) | Reason::Temporal { exit: block, .. } => function.block(block).branch(),
        }
    }

    /// Follows each output's reasons, so that a caller's explanation can step over the call.
    pub(super) fn summarise(&mut self, function: &Function) {
        let mut known = HashMap::default();
        for &(_, output) in &function.outputs {
            let (mut path, mut next, mut input) =
                (Vec::new(), Some(output).filter(|&it| self.reason(it).is_some()), None);
            while let Some(node) = next {
                if let Some(&found) = known.get(&node) {
                    input = found;
                    break;
                }
                known.insert(node, None);
                path.push(node);
                input = if let Op::Input(index) = function.node(node).op { Some(index) } else { None };
                next = self.blame(function, node);
            }
            known.extend(path.into_iter().map(|node| (node, input)));
            self.passes_on.push(input);
        }
    }
}
