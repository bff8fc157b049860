//! The outline of a function without structure, as OpenCL's flavour of SPIR-V has them.

use wavelane_spirv::EdgeKind;
use wavelane_spirv::raw::Function;
use wavelane_spirv::spirv::Op;
use wavelane_uniformity::{Cfg, ControlFlow, Cycle, Cycles};

use super::outline::{Block, Group, Item};

/// A function's blocks and edges.
struct Graph<'m>(Function<'m>);

impl Cfg for Graph<'_> {
    type Block = u32;

    fn blocks(&self) -> impl Iterator<Item = u32> {
        0..self.0.block_count() as u32
    }

    fn successors(&self, block: u32) -> impl Iterator<Item = u32> {
        self.0.block(block).successors().iter().copied()
    }
}

#[derive(Clone, Copy)]
enum Step {
    Block(u32),
    Open(Cycle),
    Close,
}

/// The reachable blocks in the module's order, but with each cycle gathered where its header stands.
pub fn items(function: Function<'_>) -> Vec<Item<'_>> {
    let flow = ControlFlow::new(&Graph(function));
    let cycles = flow.cycles();
    let mut members = std::collections::HashMap::<_, Vec<_>>::new();
    for block in (0..function.block_count() as u32).filter(|&block| flow.dominators().is_reachable(block)) {
        let (parent, step) = match cycles.innermost(block) {
            Some(cycle) if cycles.header(cycle) == block => (cycles.parent(cycle), Step::Open(cycle)),
            cycle => (cycle, Step::Block(block)),
        };
        members.entry(parent).or_default().push(step);
    }
    let mut members_of = |cycle| members.remove(&cycle).unwrap_or_default().into_iter().rev();
    let (mut pending, mut items): (Vec<_>, _) = (members_of(None).collect(), Vec::new());
    while let Some(step) = pending.pop() {
        items.push(match step {
            Step::Block(index) => Item::Block(block(function, cycles, index)),
            Step::Close => Item::Close,
            Step::Open(cycle) => {
                pending.push(Step::Close);
                pending.extend(members_of(Some(cycle)));
                pending.push(Step::Block(cycles.header(cycle)));
                let count = if cycles.is_reducible(cycle) { 1 } else { usize::MAX };
                let entries = cycles.entries(cycle).take(count).map(|index| function.block(index).label());
                Item::Open(Group::Cycle { entries: entries.collect() })
            }
        });
    }
    items
}

fn block<'m>(function: Function<'m>, cycles: Cycles<'_, u32>, index: u32) -> Block<'m> {
    let raw = function.block(index);
    let kind = |target: u32| match (cycles.innermost(index), cycles.innermost(target)) {
        (_, Some(cycle)) if cycles.header(cycle) == target && cycles.contains(cycle, index) => EdgeKind::Back,
        (Some(cycle), _) if !cycles.contains(cycle, target) => EdgeKind::Break,
        _ => EdgeKind::Forward,
    };
    let edges = raw.successors().iter().map(|&target| (kind(target), Some(function.block(target).label())));
    let returns = raw.successors().is_empty() && !raw.terminator().is(Op::Unreachable);
    Block::new(function, raw, true, edges.chain(returns.then_some((EdgeKind::Return, None))))
}
