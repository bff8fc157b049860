//! One thread's execution counts, kept for whole blocks.

use std::collections::BTreeMap;

use crate::block::Block;
use crate::profile::Site;
use crate::program::Program;
use crate::step::Step;

#[derive(Clone, Copy, Default)]
struct Count<'a> {
    steps: &'a [Step],
    executions: u64,
    active_lanes: u64,
}

pub(crate) struct Tally<'a> {
    program: &'a Program,
    lanes: u64,
    /// By the block's id.
    blocks: Vec<Count<'a>>,
    /// The instructions that ran outside any cached block, by address.
    singles: BTreeMap<u64, Site>,
}

impl<'a> Tally<'a> {
    pub fn new(program: &'a Program, lanes: u32) -> Self {
        Self { program, lanes: lanes.into(), blocks: Vec::new(), singles: BTreeMap::new() }
    }

    #[inline(always)]
    pub fn count(&mut self, block: &'a Block, exec: u64) {
        let Some(id) = block.id else { return };
        let lanes = u64::from(exec.count_ones());
        match self.blocks.get_mut(id) {
            Some(count) if count.executions != 0 => {
                count.executions += 1;
                count.active_lanes += lanes;
            }
            _ => self.count_first(id, &block.steps, lanes),
        }
    }

    #[cold]
    fn count_first(&mut self, id: usize, steps: &'a [Step], active_lanes: u64) {
        self.blocks.resize(self.blocks.len().max(id + 1), Count::default());
        self.blocks[id] = Count { steps, executions: 1, active_lanes };
    }

    pub fn count_single(&mut self, step: &Step, exec: u64) {
        let site = self.site(step, 1, exec.count_ones().into());
        self.singles.entry(step.pc).and_modify(|total| add(total, &site)).or_insert(site);
    }

    fn site(&self, step: &Step, executions: u64, active_lanes: u64) -> Site {
        let (active_lanes, all) = if step.class.is_vector() { (active_lanes, executions * self.lanes) } else { (0, 0) };
        let offset = self.program.offset(step.pc);
        Site { offset, class: step.class, executions, active_lanes, idle_lanes: all - active_lanes }
    }

    /// Adds the counts to `sites`, which is in order of offset and stays so.
    pub fn add_to(&self, sites: &mut Vec<Site>) {
        sites.reserve(self.blocks.iter().map(|count| count.steps.len()).sum());
        for count in &self.blocks {
            sites.extend(count.steps.iter().map(|step| self.site(step, count.executions, count.active_lanes)));
        }
        sites.extend(self.singles.values());
        sites.sort_by_key(|site| site.offset);
        sites.dedup_by(|site, total| (site.offset == total.offset).then(|| add(total, site)).is_some());
    }
}

fn add(total: &mut Site, site: &Site) {
    total.executions += site.executions;
    total.active_lanes += site.active_lanes;
    total.idle_lanes += site.idle_lanes;
}
