//! Takes back the meetings that GPUs grant but core SPIR-V does not promise.
//!
//! The one promise is that a whole invocation group which enters a construct is whole again at its merge block.

use spirv::ExecutionMode;

use super::{Analysis, Instance, Program};
use crate::Scope;
use crate::graph::BlockId;

pub(super) struct Promises {
    /// By function and block: whether a header there makes no promise. Empty if all do.
    is_void: Vec<Vec<bool>>,
}

impl Promises {
    /// `None` if invocations may be taken to meet wherever they can.
    pub fn new(program: &Program<'_>, scope: Scope) -> Option<Self> {
        let shader = program.shader;
        let has = |mode| shader.mode(mode).is_some();
        if !shader.options.strict || !shader.module.is_structured() || has(ExecutionMode::MaximallyReconvergesKHR) {
            return None;
        }
        let covers_scope = match scope {
            Scope::Command | Scope::Workgroup => true,
            Scope::Subgroup | Scope::Quad => has(ExecutionMode::SubgroupUniformControlFlowKHR),
            Scope::Primitive => false,
        };
        let mut is_void = Vec::new();
        if !covers_scope {
            is_void = program.graph.functions.iter().map(|function| vec![false; function.blocks.len()]).collect();
            let whole = program.analyse(shader.invocation_group());
            for frame in whole.frames() {
                let instance = whole.instance(frame.instance);
                for (block, is_void) in (0..).zip(&mut is_void[instance.function]) {
                    *is_void |= frame.is_parted || instance.parting(block).is_some();
                }
            }
        }
        Some(Self { is_void })
    }

    fn holds_at(&self, function: usize, header: BlockId) -> bool {
        self.is_void.get(function).is_none_or(|blocks| !blocks[header as usize])
    }
}

pub(super) fn apply(analysis: &Analysis<'_>, instance: &mut Instance) {
    let Some(promises) = &analysis.promises else { return };
    let function = &analysis.program.graph.functions[instance.function];
    let schedule = &analysis.program.schedules[instance.function];
    let taken_into = |block: BlockId| {
        let edges = function.block(block).predecessors.iter().zip(schedule.edges_into(block));
        edges.filter(|&(_, edge)| instance.is_taken[edge]).map(|(&from, _)| from)
    };
    let parts_at = |block: BlockId| {
        let is_divergent = function.block(block).branch().is_some_and(|branch| !instance.fact(branch).is_uniform());
        is_divergent || instance.callee(block).is_some_and(|callee| analysis.instance(callee).returns_apart.is_some())
    };
    // By block: the branch whose invocations may still be apart when they first come to it.
    let mut unmet: Vec<Option<BlockId>> = vec![None; function.blocks.len()];
    let after = |unmet: &[Option<BlockId>], block: BlockId| {
        unmet[block as usize].or(instance.parting(block)).or(parts_at(block).then_some(block))
    };
    for block in 1..=function.exit() {
        let mut before = taken_into(block).filter(|&from| from < block);
        unmet[block as usize] = match function.block(block).header {
            Some(header) if promises.holds_at(instance.function, header) => unmet[header as usize],
            _ if instance.parting(block).is_some() => before.find_map(|from| unmet[from as usize]),
            _ => before.find_map(|from| after(&unmet, from)),
        };
    }

    // Invocations that are apart at the end of one trip are apart for all of the next.
    let (mut partings, mut torn_loop) = (Vec::with_capacity(unmet.len()), None);
    for block in 0..=function.exit() {
        torn_loop = torn_loop.filter(|&(merge, _)| block < merge).or_else(|| {
            let branch = taken_into(block).filter(|&from| from >= block).find_map(|latch| after(&unmet, latch))?;
            Some((function.block(block).merge?.0, branch))
        });
        partings.push(instance.parting(block).or(unmet[block as usize]).or(torn_loop.map(|(_, branch)| branch)));
    }
    let returns_apart = taken_into(function.exit()).find_map(|from| partings[from as usize]);
    (instance.partings, instance.returns_apart) = (partings, returns_apart);
}
