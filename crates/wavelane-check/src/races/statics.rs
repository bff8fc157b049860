//! What holds in every execution. It takes another analysis, so it is worked out only once a run has a conflict.

use std::cell::{Cell, OnceCell};

use crate::Scope;
use crate::analysis::{Analysis, Footprint, Program, Stability};
use crate::graph::BlockId;

/// How often the analysis is repeated as if a race had been mended.
const MAX_SUPPOSITIONS: usize = 4;

pub(super) struct Statics<'a> {
    program: &'a Program<'a>,
    tables: OnceCell<Tables<'a>>,
    suppositions: Cell<usize>,
}

struct Tables<'a> {
    refined: Program<'a>,
    /// By access.
    footprints: Vec<Option<Footprint>>,
    has_uniform_address: Vec<bool>,
    partings: Partings,
}

/// By function and block, over all calls: the offset of a branch that may keep part of the workgroup from it.
pub(super) struct Partings(Vec<Vec<Option<u32>>>);

impl Partings {
    fn new(analysis: &Analysis<'_>) -> Self {
        let mut partings: Vec<_> =
            analysis.program.graph.functions.iter().map(|it| vec![None; it.blocks.len()]).collect();
        // By frame: the branch that keeps some from its call.
        let (frames, mut outer) = (analysis.frames(), Vec::new());
        let within = |frame: usize, block| {
            let instance = frames[frame].instance;
            let branch = analysis.instance(instance).divergent_branch(block)?;
            Some(analysis.function(instance).block(branch).end)
        };
        for (index, frame) in frames.iter().enumerate() {
            outer.push(frame.caller.and_then(|(caller, block)| within(caller, block).or(outer[caller])));
            for (block, parting) in (0..).zip(&mut partings[analysis.instance(frame.instance).function]) {
                *parting = parting.or(within(index, block)).or(outer[index]);
            }
        }
        Self(partings)
    }

    pub fn get(&self, function: usize, block: BlockId) -> Option<u32> {
        self.0[function][block as usize]
    }
}

impl<'a> Statics<'a> {
    pub fn new(program: &'a Program<'a>) -> Self {
        Self { program, tables: OnceCell::new(), suppositions: Cell::new(0) }
    }

    pub fn footprint(&self, access: u32) -> Option<&Footprint> {
        self.tables().footprints[access as usize].as_ref()
    }

    pub fn has_uniform_address(&self, access: u32) -> bool {
        self.tables().has_uniform_address[access as usize]
    }

    pub fn partings(&self) -> &Partings {
        &self.tables().partings
    }

    /// The partings once barriers keep `read` from every write, if that may change them.
    pub fn partings_if_mended(&self, read: u32) -> Option<Partings> {
        let refined = &self.tables().refined;
        let is_racy = matches!(refined.stability[read as usize], Stability::Racy { .. });
        (is_racy && self.suppositions.replace(self.suppositions.get() + 1) < MAX_SUPPOSITIONS).then(|| {
            let mut mended = refined.clone();
            mended.stability[read as usize] = Stability::Fenced;
            Partings::new(&mended.analyse(Scope::Workgroup))
        })
    }

    fn tables(&self) -> &Tables<'a> {
        self.tables.get_or_init(|| {
            let mut refined = self.program.clone();
            refined.refine();
            let analysis = refined.analyse(Scope::Workgroup);
            let mut has_uniform_address = vec![true; refined.graph.accesses.len()];
            for instance in analysis.frames().iter().map(|frame| analysis.instance(frame.instance)) {
                for (index, access) in refined.graph.accesses_of(instance.function) {
                    has_uniform_address[index as usize] &= instance.fact(access.address.base).is_uniform();
                }
            }
            let (footprints, partings) = (analysis.footprints(), Partings::new(&analysis));
            Tables { refined, footprints, has_uniform_address, partings }
        })
    }
}
