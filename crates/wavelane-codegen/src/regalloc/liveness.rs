//! Works out where each register is live, and which must be neighbours.
//!
//! Most registers get one range, from their first write to their last read, stretched over any loop that reads them. In
//! program order that is safe for every lane and for the wave. Variables, and the values that are copied to them, are
//! traced back from each read instead. That finds their holes, so that they can be coalesced.

use index_vec::IndexVec;

use super::intervals::{Alignment, Intervals, Point, Range};
use super::shortcuts::Shortcuts;
use crate::machine::{BlockId, Code, Edges, Flow, Inst, Kind, Operand, Reg};

/// Tracing takes a step for each block where a register is live. After this many for each block and instruction, it
/// skips the stretches that do not name the register, and finds no holes in them. That keeps the pass about linear.
const EXACT_STEPS: usize = 32;

/// A copy between registers of one class.
#[derive(Clone, Copy)]
pub struct CopyPair {
    pub to: Reg,
    pub from: Reg,
    pub loop_depth: u32,
    /// Its block holds only copies, so removing them all removes the block too.
    pub is_in_bare_block: bool,
}

/// A definition or a use of a register that is traced.
#[derive(Clone, Copy)]
struct Occurrence {
    point: Point,
    block: BlockId,
    is_def: bool,
    /// The register's occurrence before this one, or [`END_OF_LIST`].
    previous: u32,
}

const END_OF_LIST: u32 = u32::MAX - 1;
const NOT_TRACED: u32 = u32::MAX;

/// What the register that is being traced has left in a block.
#[derive(Clone, Copy, Default)]
struct Marks {
    live_out: Option<Reg>,
    /// With its last range here, in [`Liveness::ranges`].
    occurs: Option<(Reg, u32)>,
}

#[derive(Default)]
pub struct Liveness {
    pub copies: Vec<CopyPair>,
    open_loops: Vec<Range>,
    occurrences: Vec<Occurrence>,
    last_occurrence: IndexVec<Reg, u32>,
    /// Those of the register that is being traced, last first.
    in_order: Vec<Occurrence>,
    marks: IndexVec<BlockId, Marks>,
    ranges: Vec<Range>,
    live_in: Vec<BlockId>,
}

impl Liveness {
    /// `always_skips` forces the coarse kind of tracing, to test it.
    pub fn run(&mut self, code: &Code, flow: &Flow, intervals: &mut Intervals, always_skips: bool) {
        intervals.reset(code.regs.iter().map(|info| info.prefers_vcc).chain([false; Inst::STAND_INS]));
        self.find_copies(code, flow);
        self.find_extents(code, flow, intervals);
        self.marks.clear();
        self.marks.resize(code.blocks.len(), Marks::default());
        let mut steps_left = if always_skips { 0 } else { EXACT_STEPS * (code.blocks.len() + code.insts.len()) };
        let mut shortcuts = [None, None];
        for reg in code.regs.indices() {
            if self.last_occurrence[reg] < END_OF_LIST {
                let edges = Edges::of(code.regs[reg].class);
                let shortcuts = (steps_left == 0)
                    .then(|| &*shortcuts[edges as usize].get_or_insert_with(|| Shortcuts::new(code, edges)));
                steps_left = steps_left.saturating_sub(self.trace(code, flow, reg, shortcuts));
                intervals.set_ranges(reg, &self.ranges);
            }
        }
    }

    fn find_copies(&mut self, code: &Code, flow: &Flow) {
        self.copies.clear();
        self.last_occurrence.clear();
        self.last_occurrence
            .extend(code.regs.iter().map(|info| if info.is_variable { END_OF_LIST } else { NOT_TRACED }));
        self.last_occurrence.extend([NOT_TRACED; Inst::STAND_INS]);
        for block in code.blocks.indices() {
            let insts = code.insts_of(block);
            let is_in_bare_block = insts.iter().all(|inst| matches!(inst.kind, Kind::Copy | Kind::Undefined));
            for inst in insts.iter().filter(|inst| matches!(inst.kind, Kind::Copy | Kind::Move)) {
                let (to, from) = (inst.defs[0], inst.srcs[0]);
                if to.is_register() && to.class == from.class {
                    let loop_depth = flow.loop_depth(block);
                    self.copies.push(CopyPair { to: to.reg(), from: from.reg(), loop_depth, is_in_bare_block });
                    if code.regs[to.reg()].is_variable {
                        from.each_reg(|reg| self.last_occurrence[reg] = END_OF_LIST);
                    }
                }
            }
        }
    }

    fn find_extents(&mut self, code: &Code, flow: &Flow, intervals: &mut Intervals) {
        self.occurrences.clear();
        self.open_loops.clear();
        for block in code.blocks.indices() {
            let insts = code.blocks[block].insts.clone();
            while self.open_loops.pop_if(|open| open.end <= Point::read(insts.start)).is_some() {}
            if let Some(latch) = flow.latch(block) {
                self.open_loops.push(Range::of_insts(&(insts.start..code.blocks[latch].insts.end)));
            }
            for (at, inst) in insts.zip(code.insts_of(block)) {
                inst.each_read(
                    code.regs.next_idx(),
                    #[inline(always)]
                    |reg| self.add_use(&mut intervals[reg].extent, reg, Point::read(at), block),
                );
                if inst.has_long_sources() {
                    inst.srcs.iter().filter(|source| source.is_register()).for_each(|&it| link(code, intervals, it));
                }
                for index in (0..2).filter(|&index| inst.defs[index].is_register()) {
                    let def = inst.defs[index];
                    let point = if inst.constraints.early[index] { Point::read(at) } else { Point::write(at) };
                    def.each_reg(|reg| {
                        intervals[reg].extent = intervals[reg].extent.join(Range::of_write(point));
                        self.note(reg, point, block, true);
                    });
                    link(code, intervals, def);
                }
                if inst.constraints.not_last {
                    let source = &mut intervals[inst.srcs[0].reg()];
                    source.alignment = source.alignment.and(Alignment::NEVER_LAST);
                }
                if let Kind::Launch { register } = inst.kind {
                    (register..).zip(inst.defs[0].regs()).for_each(|(number, reg)| intervals[reg].fixed = Some(number));
                }
            }
        }
    }

    #[inline(always)]
    fn add_use(&mut self, extent: &mut Range, reg: Reg, point: Point, block: BlockId) {
        let end = match self.open_loops.last() {
            Some(innermost) if innermost.start > extent.start && innermost.end > extent.end => {
                self.end_of_loop_after(extent.start)
            }
            _ => point.next(),
        };
        extent.end = extent.end.max(end);
        self.note(reg, point, block, false);
    }

    #[inline(always)]
    fn note(&mut self, reg: Reg, point: Point, block: BlockId, is_def: bool) {
        let previous = self.last_occurrence[reg];
        if previous != NOT_TRACED {
            self.last_occurrence[reg] = self.occurrences.len() as u32;
            self.occurrences.push(Occurrence { point, block, is_def, previous });
        }
    }

    /// The end of the outermost open loop that starts after `point`.
    #[inline(never)]
    fn end_of_loop_after(&self, point: Point) -> Point {
        self.open_loops[self.open_loops.partition_point(|open| open.start <= point)].end
    }

    /// Leaves the register's ranges in `self.ranges`, and returns how many blocks it visited.
    fn trace(&mut self, code: &Code, flow: &Flow, reg: Reg, shortcuts: Option<&Shortcuts>) -> usize {
        self.trace_within_blocks(code, reg);
        // The wave may skip a write when no lane needs it, so a path can lead past the first one. Stop there.
        let (first_write, edges, mut steps) = (self.ranges[0].start, Edges::of(code.regs[reg].class), 0);
        while let Some(block) = self.live_in.pop() {
            let block = shortcuts.map_or(block, |shortcuts| self.skip_back(code, flow, shortcuts, block));
            for &from in flow.predecessors(block, edges) {
                steps += 1;
                let (whole, marks) = (Range::of_insts(&code.blocks[from].insts), &mut self.marks[from]);
                if whole.end <= first_write || marks.live_out.replace(reg) == Some(reg) {
                    continue;
                }
                match marks.occurs {
                    Some((owner, last)) if owner == reg => self.ranges[last as usize].end = whole.end,
                    _ => {
                        self.ranges.extend((whole.start < whole.end).then_some(whole));
                        self.live_in.push(from);
                    }
                }
            }
        }
        self.ranges.sort_unstable_by_key(|range| range.start);
        self.ranges.dedup_by(|next, kept| {
            let touches = next.start <= kept.end;
            if touches {
                *kept = kept.join(*next);
            }
            touches
        });
        steps
    }

    /// Makes the register live from as early a dominator of `block` as its loop and its occurrences allow, and returns that.
    fn skip_back(&mut self, code: &Code, flow: &Flow, shortcuts: &Shortcuts, block: BlockId) -> BlockId {
        let previous = self.in_order.get(self.in_order.partition_point(|occurrence| occurrence.block >= block));
        let earliest =
            previous.map_or(block, |previous| previous.block + 1).max(flow.header(block).unwrap_or(BlockId::ENTRY));
        let dominator = shortcuts.first_dominator(block, earliest);
        let skipped = code.blocks[dominator].insts.start..code.blocks[block].insts.start;
        self.ranges.extend((!skipped.is_empty()).then(|| Range::of_insts(&skipped)));
        dominator
    }

    /// Also lists the blocks that read the register before they write it.
    fn trace_within_blocks(&mut self, code: &Code, reg: Reg) {
        self.in_order.clear();
        let mut next = self.last_occurrence[reg];
        while let Some(&occurrence) = self.occurrences.get(next as usize) {
            self.in_order.push(occurrence);
            next = occurrence.previous;
        }
        self.ranges.clear();
        for &Occurrence { point, block, is_def, .. } in self.in_order.iter().rev() {
            match self.marks[block].occurs {
                _ if is_def => self.ranges.push(Range::of_write(point)),
                Some((owner, last)) if owner == reg => self.ranges[last as usize].end = point.next(),
                _ => {
                    self.ranges.push(Range { start: Point::read(code.blocks[block].insts.start), end: point.next() });
                    self.live_in.push(block);
                }
            }
            self.marks[block].occurs = Some((reg, self.ranges.len() as u32 - 1));
        }
    }
}

/// Makes the words of an operand neighbours, and aligns them.
#[inline(always)]
fn link(code: &Code, intervals: &mut Intervals, operand: Operand) {
    if operand.words > 1 {
        std::hint::cold_path();
        operand.regs().skip(1).for_each(|reg| intervals.link(reg - 1, reg));
        let first = &mut intervals[operand.reg()];
        first.alignment =
            first.alignment.and(Alignment::multiple_of(code.alignment(operand.class, operand.words.into())));
    }
}
