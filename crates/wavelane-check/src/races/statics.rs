//! What holds in every execution. It takes another analysis, so it is worked out only once a run has a conflict.

use std::cell::OnceCell;

use crate::Scope;
use crate::analysis::{Footprint, Program};
use crate::graph::BlockId;

pub(super) struct Statics<'a> {
    program: &'a Program<'a>,
    tables: OnceCell<Tables>,
}

struct Tables {
    /// By access.
    footprints: Vec<Option<Footprint>>,
    /// By function and block, over all calls.
    partings: Vec<Vec<Option<u32>>>,
}

impl<'a> Statics<'a> {
    pub fn new(program: &'a Program<'a>) -> Self {
        Self { program, tables: OnceCell::new() }
    }

    pub fn footprint(&self, access: u32) -> Option<&Footprint> {
        self.tables().footprints[access as usize].as_ref()
    }

    /// The offset of a branch that may keep part of the workgroup from a block.
    pub fn parting(&self, function: usize, block: BlockId) -> Option<u32> {
        self.tables().partings[function][block as usize]
    }

    fn tables(&self) -> &Tables {
        self.tables.get_or_init(|| {
            let (shader, graph) = (self.program.shader, self.program.graph);
            let mut program = Program::follow_addresses(shader, graph);
            if program.has_races() {
                program.refine();
            }
            let analysis = program.analyse(Scope::Workgroup);
            let mut partings: Vec<_> = graph.functions.iter().map(|it| vec![None; it.blocks.len()]).collect();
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
            Tables { footprints: analysis.footprints(), partings }
        })
    }
}
