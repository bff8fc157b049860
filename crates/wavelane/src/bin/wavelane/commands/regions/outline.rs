//! A function's control flow as one flat list, which text, JSON and DOT all render.

use std::cmp::Reverse;

use wavelane_check::Uniformity;
use wavelane_spirv::raw::{self, Function};
use wavelane_spirv::{Case, EdgeKind, Id, Location, Region, RegionKind, RegionTree};

use super::{Verdicts, cycles};

pub struct Outline<'m> {
    pub function: Function<'m>,
    pub items: Vec<Item<'m>>,
}

pub enum Item<'m> {
    /// The first block of a group comes right after its opening, unless another group opens there too.
    Open(Group),
    Block(Block<'m>),
    Close,
}

pub enum Group {
    Region(Region),
    Case(Case),
    ContinueConstruct,
    /// In a function without structure. It is irreducible if it has more than one entry; the first is its header.
    Cycle {
        entries: Vec<Id>,
    },
}

pub struct Block<'m> {
    pub raw: raw::Block<'m>,
    pub is_reachable: bool,
    /// Each distinct way out, with the label that it leads to.
    pub edges: Vec<(EdgeKind, Option<Id>)>,
    /// Where its terminator comes from.
    pub location: Option<Location<'m>>,
}

impl<'m> Outline<'m> {
    pub fn of(function: Function<'m>) -> wavelane_spirv::Result<Self> {
        let items = match function.region_tree() {
            Ok(tree) => structured(function, &tree),
            Err(_) if !function.module().is_structured() => cycles::items(function),
            Err(error) => return Err(error),
        };
        Ok(Self { function, items })
    }

    /// The function's own name, or its entry point's, or else its id.
    pub fn name(&self) -> String {
        let (module, id) = (self.function.module(), self.function.id());
        let entry = || module.entry_points().find(|entry| entry.function.id() == id).map(|entry| entry.name);
        module.name(id).or_else(entry).map_or_else(|| format!("%{id}"), |name| name.to_string())
    }

    /// The name without the parameter types that glslang appends.
    pub fn short_name(&self) -> String {
        let mut name = self.name();
        name.truncate(name.find('(').filter(|&at| at > 0).unwrap_or(name.len()));
        name
    }
}

impl<'m> Block<'m> {
    pub fn new(
        function: Function<'m>,
        raw: raw::Block<'m>,
        is_reachable: bool,
        edges: impl Iterator<Item = (EdgeKind, Option<Id>)>,
    ) -> Self {
        let mut seen = std::collections::HashSet::new();
        let edges = edges.filter(|&(_, target)| raw.successors().len() < 2 || seen.insert(target)).collect();
        let location = function.module().nearest_location(raw.terminator().offset());
        Self { raw, is_reachable, edges, location }
    }

    pub fn uniformity(&self, verdicts: &Verdicts) -> Option<Uniformity> {
        verdicts.get(&self.raw.label()).copied().filter(|_| self.is_conditional())
    }

    pub fn is_conditional(&self) -> bool {
        self.raw.successors().len() > 1
    }
}

impl Group {
    /// The group in a few words, given its first block.
    pub fn title(&self, first: Id) -> String {
        let list = |items: Vec<String>| items.join(", ");
        match self {
            Self::Region(Region { kind, info, .. }) => {
                let continue_target = info.continue_target.map(|label| format!(", continue %{label}"));
                let control = info.control.hints().next().map(|_| format!(" [{}]", info.control));
                let (continue_target, control) = (continue_target.unwrap_or_default(), control.unwrap_or_default());
                format!("{kind} %{first}, merge %{}{continue_target}{control}", info.merge)
            }
            Self::Case(case) if case.values.is_empty() => format!("default %{first}"),
            Self::Case(case) => {
                let default = case.is_default.then(|| "default".into());
                format!("case {} %{first}", list(case.values.iter().map(u64::to_string).chain(default).collect()))
            }
            Self::ContinueConstruct => format!("continue construct %{first}"),
            Self::Cycle { entries } if entries.len() == 1 => format!("cycle %{first}"),
            Self::Cycle { entries } => {
                format!("irreducible cycle, entries {}", list(entries.iter().map(|id| format!("%{id}")).collect()))
            }
        }
    }
}

/// The label of the first of `items` that is a block.
pub fn first_label(items: &[Item<'_>]) -> Id {
    let label = |item: &Item<'_>| if let Item::Block(block) = item { Some(block.raw.label()) } else { None };
    items.iter().find_map(label).expect("no group is empty")
}

fn structured<'m>(function: Function<'m>, tree: &RegionTree) -> Vec<Item<'m>> {
    let mut groups = Vec::new();
    for region in tree.regions() {
        groups.push((region.blocks.clone(), Group::Region(region.clone())));
        groups.extend(region.cases.iter().map(|case| (case.blocks.clone(), Group::Case(case.clone()))));
        if let (RegionKind::Loop, Some(start)) = (region.kind, region.continue_target)
            && start != region.blocks.start
        {
            groups.push((start..region.blocks.end, Group::ContinueConstruct));
        }
    }
    // The sort is stable, so of two groups with the same blocks the outer one stays first.
    groups.sort_by_key(|(blocks, _)| (blocks.start, Reverse(blocks.end)));
    let (mut groups, mut ends, mut items) = (groups.into_iter().peekable(), Vec::new(), Vec::new());
    for (position, block) in (0..).zip(tree.blocks()) {
        while let Some((blocks, group)) = groups.next_if(|(blocks, _)| blocks.start == position) {
            ends.push(blocks.end);
            items.push(Item::Open(group));
        }
        let label = |position: u32| tree.blocks()[position as usize].label;
        let edges = tree.edges(position).iter().map(|edge| (edge.kind, edge.target.map(label)));
        items.push(Item::Block(Block::new(function, function.block(block.index), block.is_reachable, edges)));
        while ends.pop_if(|end| *end == position + 1).is_some() {
            items.push(Item::Close);
        }
    }
    items
}
