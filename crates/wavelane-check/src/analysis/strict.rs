//! `--strict`: marks control flow as divergent wherever core SPIR-V does not promise reconvergence.
//!
//! The rest of the analysis assumes that invocations reconverge wherever they can, as they do on GPUs. Core SPIR-V
//! promises only that a whole invocation group which enters a construct reconverges at its merge block.

use spirv::ExecutionMode;

use super::{Analysis, Instance, Program};
use crate::Scope;
use crate::graph::BlockId;

pub(super) struct Promises {
    /// By function and block: whether invocations need not reconverge at that header's merge block. Empty if they all must.
    is_unpromised: Vec<Vec<bool>>,
}

impl Promises {
    /// `None` if invocations may be taken to reconverge wherever they can.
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
        let mut is_unpromised = Vec::new();
        if !covers_scope {
            is_unpromised = program.graph.functions.iter().map(|function| vec![false; function.blocks.len()]).collect();
            let whole = program.analyse(shader.invocation_group());
            for frame in whole.frames() {
                let instance = whole.instance(frame.instance);
                for (block, is_unpromised) in (0..).zip(&mut is_unpromised[instance.function]) {
                    *is_unpromised |= frame.is_flow_divergent_at(instance, block);
                }
            }
        }
        Some(Self { is_unpromised })
    }

    fn holds_at(&self, function: usize, header: BlockId) -> bool {
        self.is_unpromised.get(function).is_none_or(|blocks| !blocks[header as usize])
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
    let diverges_at = |block: BlockId| {
        let is_divergent = function.block(block).branch().is_some_and(|branch| !instance.fact(branch).is_uniform());
        is_divergent
            || instance.callee(block).is_some_and(|callee| analysis.instance(callee).divergent_return.is_some())
    };
    // By block: a divergent branch whose invocations may not have reconverged when they first reach the block.
    let mut unconverged: Vec<Option<BlockId>> = vec![None; function.blocks.len()];
    let after = |unconverged: &[Option<BlockId>], block: BlockId| {
        unconverged[block as usize].or(instance.divergent_branch(block)).or(diverges_at(block).then_some(block))
    };
    for block in 1..=function.exit() {
        let mut before = taken_into(block).filter(|&from| from < block);
        unconverged[block as usize] = match function.block(block).header {
            Some(header) if promises.holds_at(instance.function, header) => unconverged[header as usize],
            _ if instance.divergent_branch(block).is_some() => before.find_map(|from| unconverged[from as usize]),
            _ => before.find_map(|from| after(&unconverged, from)),
        };
    }

    // Invocations that are diverged at the end of one iteration stay so for all of the next.
    let (mut divergent_branches, mut divergent_loop) = (Vec::with_capacity(unconverged.len()), None);
    for block in 0..=function.exit() {
        divergent_loop = divergent_loop.filter(|&(merge, _)| block < merge).or_else(|| {
            let branch =
                taken_into(block).filter(|&from| from >= block).find_map(|latch| after(&unconverged, latch))?;
            Some((function.block(block).merge?.0, branch))
        });
        divergent_branches.push(
            instance
                .divergent_branch(block)
                .or(unconverged[block as usize])
                .or(divergent_loop.map(|(_, branch)| branch)),
        );
    }
    let divergent_return = taken_into(function.exit()).find_map(|from| divergent_branches[from as usize]);
    (instance.divergent_branches, instance.divergent_return) = (divergent_branches, divergent_return);
}
