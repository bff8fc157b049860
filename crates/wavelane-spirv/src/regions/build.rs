//! Builds the region tree, and checks the rules of the specification's section 2.11 on the way.
//!
//! Blocks are visited in structured order. A header reserves its merge block, continue target and cases; a branch to a
//! reserved block must be an exit that the rules allow, and any other branch hands its own construct on to its target.
//! A block that is handed two constructs has been entered from the side. So no dominator tree is needed.

use spirv::Op;

use super::order::{FallThroughs, NONE, structured_order};
use super::{Block, Case, Control, Edge, EdgeKind, MergeInfo, Region, RegionId, RegionKind, RegionTree};
use crate::raw::{self, Function, Merge};
use crate::{Error, ErrorKind, Id, Result};

pub(super) fn build(function: Function<'_>) -> Result<RegionTree> {
    let mut builder = Builder::run(function, FallThroughs::default())?;
    if !builder.falls.is_empty() {
        // Only now is it known which cases belong next to each other.
        builder = Builder::run(function, builder.falls)?;
    }
    builder.finish()
}

/// The construct that a block is directly in.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Construct {
    region: Option<RegionId>,
    /// The index of its first block: a header, a continue target or a case.
    first: u32,
    innermost_loop: Option<RegionId>,
    /// The innermost switch, if no loop is nearer.
    innermost_switch: Option<RegionId>,
    in_continue: bool,
}

const FUNCTION_BODY: Construct =
    Construct { region: None, first: 0, innermost_loop: None, innermost_switch: None, in_continue: false };

#[derive(Clone, Copy, PartialEq, Eq)]
enum Role {
    Merge,
    ContinueTarget,
    Case,
}

impl Role {
    fn name(self) -> &'static str {
        match self {
            Self::Merge => "the merge block",
            Self::ContinueTarget => "the continue target",
            Self::Case => "a case",
        }
    }
}

#[derive(Clone, Copy, Default)]
struct State {
    construct: Option<Construct>,
    role: Option<(Role, RegionId)>,
    is_reachable: bool,
    /// Whether a conditional branch or a switch leads here.
    starts_arm: bool,
    /// For a loop header, the label of the block that branches back to it, or 0.
    latch: Id,
}

struct Builder<'m> {
    function: Function<'m>,
    tree: RegionTree,
    /// By index in the function.
    states: Vec<State>,
    falls: FallThroughs,
}

fn broken(inst: raw::Inst<'_>, message: String) -> Error {
    Error::new(ErrorKind::Structure, Some(inst.offset()), message)
}

impl<'m> Builder<'m> {
    fn run(function: Function<'m>, falls: FallThroughs) -> Result<Self> {
        let (order, positions) = structured_order(function, &falls);
        let tree = RegionTree {
            function: function.id(),
            blocks: Vec::with_capacity(order.len()),
            edges: Vec::with_capacity(order.len() * 2),
            regions: Vec::with_capacity(order.len() / 2),
            positions,
        };
        let mut builder = Self { function, tree, states: vec![State::default(); function.block_count()], falls };
        if let Some(entry) = builder.states.first_mut() {
            (entry.construct, entry.is_reachable) = (Some(FUNCTION_BODY), true);
        }
        order.into_iter().try_for_each(|index| builder.visit(function.block(index)))?;
        Ok(builder)
    }

    fn visit(&mut self, block: raw::Block<'m>) -> Result<()> {
        let State { construct, is_reachable, .. } = self.states[block.index() as usize];
        let mut construct = construct.expect("whatever put a block in the order has handed it a construct");
        let (merge, terminator) = (block.merge(), block.terminator());
        if let Some(merge) = merge {
            construct = self.open_region(block, merge, construct)?;
        }
        let first_edge = self.tree.edges.len();
        if merge.is_none_or(|merge| merge.continue_block.is_some()) {
            self.check_needs_no_merge(block)?;
        }
        for &target in block.successors() {
            let (kind, region) = self.classify(block, construct, target)?;
            self.tree.edges.push(Edge { kind, target: Some(self.position(target)), region });
            let state = &mut self.states[target as usize];
            state.is_reachable |= is_reachable;
            state.starts_arm |= block.successors().len() > 1;
        }
        if block.successors().is_empty() && !terminator.is(Op::Unreachable) {
            self.tree.edges.push(Edge { kind: EdgeKind::Return, target: None, region: None });
        }
        if construct.in_continue && is_reachable {
            self.check_stays_in_continue(block, construct, &self.tree.edges[first_edge..])?;
        }
        self.tree.blocks.push(Block {
            label: block.label(),
            index: block.index(),
            region: construct.region,
            is_header: merge.is_some(),
            is_reachable,
            edges: first_edge as u32..self.tree.edges.len() as u32,
        });
        Ok(())
    }

    /// Adds the region that `header` opens, and returns the construct that its branch is in.
    fn open_region(&mut self, header: raw::Block<'m>, merge: Merge<'m>, outer: Construct) -> Result<Construct> {
        let kind = match (merge.continue_block, header.terminator().op()) {
            (Some(_), Some(Op::Branch | Op::BranchConditional)) => RegionKind::Loop,
            (None, Some(Op::BranchConditional)) => RegionKind::Selection,
            (None, Some(Op::Switch)) => RegionKind::Switch,
            _ => {
                let (label, merge_name, name) = (header.label(), merge.inst.name(), header.terminator().name());
                return Err(broken(
                    merge.inst,
                    format!("block %{label} has {merge_name} before {name}, which cannot follow it"),
                ));
            }
        };
        let id = RegionId(self.tree.regions.len() as u32);
        self.tree.regions.push(Region {
            kind,
            parent: outer.region,
            depth: outer.region.map_or(0, |parent| self.tree.region(parent).depth + 1),
            blocks: self.position(header.index())..self.position(merge.merge_block),
            continue_target: merge.continue_block.map(|block| self.position(block)),
            cases: Vec::new(),
            info: MergeInfo {
                header: header.label(),
                merge: self.label(merge.merge_block),
                continue_target: merge.continue_block.map(|block| self.label(block)),
                control: Control::of(merge),
                offset: merge.inst.offset(),
            },
        });
        self.reserve(merge.inst, merge.merge_block, Role::Merge, id, outer)?;
        let mut inner = Construct { region: Some(id), first: header.index(), ..outer };
        if let Some(first) = merge.continue_block {
            inner = Construct { innermost_loop: Some(id), innermost_switch: None, in_continue: false, ..inner };
            if first != header.index() {
                self.reserve(
                    merge.inst,
                    first,
                    Role::ContinueTarget,
                    id,
                    Construct { first, in_continue: true, ..inner },
                )?;
            }
        } else if kind == RegionKind::Switch {
            inner.innermost_switch = Some(id);
            for &first in header.successors() {
                if self.states[first as usize].role.is_none() {
                    self.reserve(header.terminator(), first, Role::Case, id, Construct { first, ..inner })?;
                }
            }
        }
        Ok(inner)
    }

    fn reserve(
        &mut self,
        inst: raw::Inst<'_>,
        index: u32,
        role: Role,
        region: RegionId,
        construct: Construct,
    ) -> Result<()> {
        let state = self.states[index as usize];
        let problem = match state.role {
            Some((other_role, other)) => {
                format!(
                    "it is also {} of {}; a block can have only one such role",
                    other_role.name(),
                    self.describe(other)
                )
            }
            None if state.construct.is_some() => {
                "it can be reached without passing that header, which must dominate it".into()
            }
            None if self.position(index) <= self.tree.region(region).blocks.start => "it leads to that header".into(),
            None => {
                self.states[index as usize] = State { construct: Some(construct), role: Some((role, region)), ..state };
                return Ok(());
            }
        };
        Err(broken(
            inst,
            format!("%{} is {} of {}, but {problem}", self.label(index), role.name(), self.describe(region)),
        ))
    }

    fn classify(
        &mut self,
        block: raw::Block<'m>,
        from: Construct,
        target: u32,
    ) -> Result<(EdgeKind, Option<RegionId>)> {
        if self.position(target) <= self.position(block.index()) {
            return self.back_edge(block, from, target);
        }
        let state = &mut self.states[target as usize];
        let Some((role, region)) = state.role else {
            let to = *state.construct.get_or_insert(from);
            if to == from {
                return Ok((EdgeKind::Forward, None));
            }
            let (here, there) = (self.describe_construct(from), self.describe_construct(to));
            let rule = "a construct is entered only at its first block, and left only by a structured exit";
            return Err(self.bad_branch(block, target, format!("from {here} into {there}; {rule}")));
        };
        let is = |other: Option<RegionId>| other == Some(region);
        let kind = match role {
            Role::Merge if is(from.innermost_loop) || is(from.innermost_switch) => EdgeKind::Break,
            Role::Merge if is(from.region) => EdgeKind::Forward,
            Role::ContinueTarget if is(from.innermost_loop) => EdgeKind::Continue,
            Role::Case if is(from.region) && block.merge().is_some() => return Ok((EdgeKind::Forward, None)),
            Role::Case if is(from.region) => self.fall_through(block, from.first, target)?,
            _ => {
                let rule = match role {
                    Role::Merge => "a branch can leave only the innermost selection, switch or loop that it is in",
                    Role::ContinueTarget => "a branch can continue only the innermost loop that it is in",
                    Role::Case => {
                        "only the switch, or another of its cases from outside any nested construct, can enter a case"
                    }
                };
                let (owner, here) = (self.describe(region), self.describe_construct(from));
                return Err(self.bad_branch(block, target, format!("{} of {owner}, from {here}; {rule}", role.name())));
            }
        };
        Ok((kind, Some(region)))
    }

    fn back_edge(
        &mut self,
        block: raw::Block<'m>,
        from: Construct,
        target: u32,
    ) -> Result<(EdgeKind, Option<RegionId>)> {
        let continue_block = self.function.block(target).merge().and_then(|merge| merge.continue_block);
        let closes_own_loop = from.region.is_some_and(|id| self.tree.region(id).blocks.start == self.position(target));
        let latch = std::mem::replace(&mut self.states[target as usize].latch, block.label());
        let problem = match continue_block {
            _ if target == 0 => "the entry block, which no branch may name".into(),
            None => "which closes a cycle; a back edge must go to a block with OpLoopMerge".into(),
            Some(first) if !closes_own_loop || from.first != first => format!(
                "a loop header, from {}; a back edge must come from the loop's continue construct, which starts at %{}",
                self.describe_construct(from),
                self.label(first)
            ),
            Some(_) if latch != 0 && latch != block.label() => {
                format!("as %{latch} does; a loop has exactly one back edge")
            }
            Some(_) => return Ok((EdgeKind::Back, from.region)),
        };
        Err(self.bad_branch(block, target, problem))
    }

    fn fall_through(&mut self, block: raw::Block<'m>, case: u32, target: u32) -> Result<EdgeKind> {
        let problem = match (self.falls.next(case), self.falls.previous(target)) {
            (Some(other), _) if other != target => format!(
                "but its case also falls through to %{}; a case can fall through to only one other",
                self.label(other)
            ),
            (_, Some(other)) if other != case => {
                format!("as case %{} does; only one case can fall through to another", self.label(other))
            }
            _ => {
                self.falls.add(case, target, self.states.len());
                return Ok(EdgeKind::FallThrough);
            }
        };
        Err(self.bad_branch(block, target, problem))
    }

    /// Like `spirv-val`, this lets a branch share a target with an earlier one, which the specification does not.
    fn check_needs_no_merge(&self, block: raw::Block<'m>) -> Result<()> {
        let is_new = |index: u32| {
            let state = &self.states[index as usize];
            state.role.is_none() && !state.starts_arm && self.position(index) > self.position(block.index())
        };
        let terminator = block.terminator();
        let problem = match *block.successors() {
            _ if terminator.is(Op::Switch) => "a switch".into(),
            [a, b] if a != b && is_new(a) && is_new(b) => {
                format!("a choice between %{} and %{}", self.label(a), self.label(b))
            }
            _ => return Ok(()),
        };
        let rule = "but has no OpSelectionMerge; selections must be structured";
        Err(broken(terminator, format!("block %{} ends in {problem}, {rule}", block.label())))
    }

    fn check_stays_in_continue(&self, block: raw::Block<'m>, from: Construct, edges: &[Edge]) -> Result<()> {
        let leaves = |edge: &Edge| {
            edge.kind == EdgeKind::Return || (edge.kind == EdgeKind::Break && edge.region == from.innermost_loop)
        };
        match from.innermost_loop {
            Some(id) if edges.iter().any(leaves) && edges.iter().all(|edge| edge.kind != EdgeKind::Back) => {
                let (label, region) = (block.label(), self.describe(id));
                let rule = "only the block with the back edge can";
                Err(broken(
                    block.terminator(),
                    format!("block %{label} leaves the continue construct of {region}; {rule}"),
                ))
            }
            _ => Ok(()),
        }
    }

    fn finish(mut self) -> Result<RegionTree> {
        for id in 0..self.tree.regions.len() {
            let region = &self.tree.regions[id];
            let header = self.function.block(self.tree.blocks[region.blocks.start as usize].index);
            if region.kind == RegionKind::Switch {
                self.check_case_order(header)?;
                self.tree.regions[id].cases = self.cases(header, RegionId(id as u32));
            } else if region.continue_target.is_some_and(|position| self.tree.blocks[position as usize].is_reachable)
                && self.states[header.index() as usize].latch == 0
            {
                let message = format!(
                    "nothing branches back to the loop at %{}; a loop has exactly one back edge",
                    header.label()
                );
                return Err(broken(header.terminator(), message));
            }
        }
        Ok(self.tree)
    }

    fn cases(&self, header: raw::Block<'m>, switch: RegionId) -> Vec<Case> {
        let default = (None, header.successors()[0]);
        let mut labels: Vec<_> = header.cases().map(|(value, target)| (Some(value), target)).chain([default]).collect();
        labels.retain(|&(_, target)| self.states[target as usize].role == Some((Role::Case, switch)));
        labels.sort_by_key(|&(_, target)| self.position(target));
        let mut end = self.tree.region(switch).blocks.end;
        let case = |labels: &[(Option<u64>, u32)]| {
            let start = self.position(labels[0].1);
            Case {
                blocks: start..std::mem::replace(&mut end, start),
                values: labels.iter().filter_map(|&(value, _)| value).collect(),
                is_default: labels.iter().any(|(value, _)| value.is_none()),
                falls_through: self.falls.next(labels[0].1).is_some(),
            }
        };
        let mut cases: Vec<_> = labels.chunk_by(|a, b| a.1 == b.1).rev().map(case).collect();
        cases.reverse();
        cases
    }

    fn check_case_order(&self, header: raw::Block<'m>) -> Result<()> {
        let (&default, listed) = header.successors().split_first().expect("a switch has a default");
        let unlisted_default = (!listed.contains(&default)).then_some(default);
        for (index, &case) in listed.iter().enumerate() {
            let mut next = self.falls.next(case);
            if next.is_some() && next == unlisted_default {
                next = self.falls.next(default);
            }
            if let Some(next) = next.filter(|&next| listed.get(index + 1).is_none_or(|&it| it != case && it != next)) {
                let (case, next) = (self.label(case), self.label(next));
                let message =
                    format!("case %{case} falls through to %{next}, so OpSwitch must list them one after the other");
                return Err(broken(header.terminator(), message));
            }
        }
        Ok(())
    }

    fn position(&self, index: u32) -> u32 {
        let position = self.tree.positions[index as usize];
        debug_assert_ne!(position, NONE);
        position
    }

    fn label(&self, index: u32) -> Id {
        self.function.block(index).label()
    }

    #[cold]
    fn bad_branch(&self, block: raw::Block<'m>, target: u32, problem: String) -> Error {
        broken(block.terminator(), format!("block %{} branches to %{}, {problem}", block.label(), self.label(target)))
    }

    fn describe(&self, id: RegionId) -> String {
        let region = self.tree.region(id);
        format!("the {} at %{}", region.kind, region.info.header)
    }

    fn describe_construct(&self, construct: Construct) -> String {
        let Some(id) = construct.region else { return "the function's body".into() };
        match self.states[construct.first as usize].role {
            Some((Role::ContinueTarget, owner)) if owner == id => {
                format!("the continue construct of {}", self.describe(id))
            }
            Some((Role::Case, owner)) if owner == id => {
                format!("case %{} of {}", self.label(construct.first), self.describe(id))
            }
            _ => self.describe(id),
        }
    }
}
