//! Propagates divergence through values: one sweep in reverse post-order, then a worklist.

use crate::control::{Control, Effect};
use crate::cycles::ROOT;
use crate::regions::{Kind, Passage, Place};
use crate::tables::{Lists, MinTree, NONE, Table};
use crate::{Context, Id, Rule};

/// Whether a value or a branch is divergent and, if so, the nearest cause.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Verdict {
    Uniform,
    Unknown,
    Source,
    Operand(u32),
    Join { branch: u32 },
    Temporal { operand: u32, cycle: u32 },
    Irreducible { cycle: u32 },
    Unmerged { branch: u32 },
}

#[derive(Clone, Copy)]
pub(crate) struct Value {
    pub verdict: Verdict,
    /// The defining instruction, or `NONE` for an input.
    pub inst: u32,
    /// The innermost cycle in which the value may change between iterations.
    pub home: u32,
    first_reader: u32,
}

pub(crate) const UNKNOWN: Value = Value { verdict: Verdict::Unknown, inst: NONE, home: ROOT, first_reader: NONE };

#[derive(Clone, Copy)]
pub(crate) struct Inst {
    pub block: u32,
    is_divergent: bool,
}

/// A block's last instruction, if it chooses among several successors.
#[derive(Clone, Copy)]
pub(crate) struct Branch {
    pub inst: u32,
    pub verdict: Verdict,
}

/// A use that the analysis watches because its value is uniform so far.
#[derive(Clone, Copy)]
struct Reader {
    inst: u32,
    /// For a custom rule, the index of a [`CustomOperand`].
    custom: u32,
}

/// An operand's flag in `Values::uniform_operands`, among those of its instruction.
#[derive(Clone, Copy)]
struct CustomOperand {
    flag: u32,
    start: u32,
    end: u32,
}

/// A use outside the home of its value.
#[derive(Clone, Copy)]
struct Crossing {
    value: u32,
    reader: Reader,
    passage: Passage,
}

#[derive(Clone, Copy)]
struct PhiOperand {
    phi: u32,
    value: u32,
    /// An index into `Values::joined_values`.
    group: u32,
}

#[derive(Default)]
pub(crate) struct Values {
    pub values: Table<Value>,
    pub insts: Table<Inst>,
    pub branches: Table<Branch>,
    /// Linked lists, one for each value.
    readers: Table<(Reader, u32)>,
    custom_operands: Table<CustomOperand>,
    uniform_operands: Vec<bool>,
    phis: Vec<u32>,
    /// By link.
    phi_operands: Lists<PhiOperand>,
    /// For each phi, the value that joined links bring: one for links from before, one for links back to a header.
    joined_values: Table<u32>,
    /// By the outermost cycle that they leave.
    crossings: Lists<Crossing>,
    /// Those that leave several cycles, sorted by home, with the depth of the outermost.
    deep_crossings: Vec<(u32, u32, Crossing)>,
    deep_crossing_depths: MinTree,
    /// The values by home, and whether each is pinned uniform. Filled only if there is an irreducible cycle.
    residents: Lists<(u32, bool)>,
    divergent_values: Vec<u32>,
    divergent_branches: Vec<u32>,
    due: Vec<Crossing>,
}

impl Values {
    pub fn compute<C: Context>(&mut self, context: &C, control: &mut Control) {
        let blocks = control.graph.blocks.len();
        let expected = blocks.saturating_mul(8);
        self.values.clear_for(expected);
        self.insts.clear_for(expected);
        self.branches.clear_for(blocks);
        self.readers.clear_for(expected);
        self.custom_operands.clear();
        self.uniform_operands.clear();
        self.joined_values.clear();
        self.deep_crossings.clear();
        self.phi_operands.reset_for(control.regions.links.len(), control.graph.edge_count());
        self.crossings.reset(control.forest.cycles.len());
        self.residents.reset(control.forest.cycles.len());

        for (value, rule) in context.inputs() {
            let verdict = if rule == Rule::Divergent { Verdict::Source } else { Verdict::Uniform };
            self.values.put(value.index() as u32, Value { verdict, ..UNKNOWN }, UNKNOWN);
        }
        for block in 0..control.graph.blocks.len() {
            self.read_block(context, control, block);
        }
        while let Some(phi) = self.phis.pop() {
            self.read_phi(context, control, phi);
        }
        self.deep_crossings.sort_unstable_by_key(|&(home, ..)| home);
        self.deep_crossing_depths.reset(self.deep_crossings.iter().map(|&(_, depth, _)| depth));
        self.propagate(context, control);
        control.settle();
    }

    #[inline]
    pub fn get(&self, value: u32) -> Value {
        self.values.get(value).unwrap_or(UNKNOWN)
    }

    fn read_block<C: Context>(&mut self, context: &C, control: &Control, block: u32) {
        let cycle = control.forest.innermost[block];
        let place = (block < control.graph.reachable).then(|| control.regions.in_block(block));
        let mut last = Branch { inst: NONE, verdict: Verdict::Source };
        for inst in context.instructions(control.graph.id(block)) {
            let (index, rule) = (inst.index() as u32, context.rule(inst));
            let (mut verdict, mut home) = (Verdict::Uniform, cycle);
            match rule {
                Rule::Divergent => verdict = Verdict::Source,
                Rule::Uniform => {}
                Rule::Phi => self.phis.push(index),
                Rule::Custom => verdict = self.read_custom(context, control, inst, place),
                Rule::Operands | Rule::Pure => {
                    let mut deepest = ROOT;
                    for operand in context.operands(inst) {
                        let (operand, reader) = (operand.index() as u32, Reader { inst: index, custom: NONE });
                        let Some(varies_in) = self.watch(control, operand, reader, place) else {
                            verdict = Verdict::Operand(operand);
                            break;
                        };
                        deepest = deepest.max(varies_in);
                    }
                    if rule == Rule::Pure {
                        home = deepest;
                    }
                }
            }
            let data = Inst { block, is_divergent: verdict != Verdict::Uniform };
            self.insts.put(index, data, Inst { block: NONE, is_divergent: true });
            for result in context.results(inst) {
                let result = result.index() as u32;
                self.values.put(result, Value { verdict, inst: index, home, first_reader: NONE }, UNKNOWN);
                if control.forest.has_irreducible {
                    self.residents.push(home, (result, rule == Rule::Uniform));
                }
            }
            last = Branch { inst: index, verdict };
        }
        if control.graph.successors(block).len() < 2 {
            last = Branch { inst: NONE, verdict: Verdict::Uniform };
        } else if last.verdict != Verdict::Uniform {
            self.divergent_branches.push(block);
        }
        self.branches.push(last);
    }

    /// Arranges for `reader` to hear when `value` turns divergent at `place`. Returns the innermost cycle around
    /// `place` in which the value may change, or `None` if it is divergent already.
    #[inline(always)]
    fn watch(&mut self, control: &Control, value: u32, reader: Reader, place: Option<Place>) -> Option<u32> {
        let data = self.values.get(value).filter(|data| matches!(data.verdict, Verdict::Uniform))?;
        if data.inst != NONE {
            self.values[value].first_reader = self.readers.push((reader, data.first_reader));
        }
        Some(match place {
            Some(place) if data.home != ROOT => {
                let stays = control.forest.contains(data.home, control.regions.nodes[place.node].region);
                if stays { data.home } else { self.watch_crossing(control, value, reader, place) }
            }
            _ => ROOT,
        })
    }

    fn watch_crossing(&mut self, control: &Control, value: u32, reader: Reader, place: Place) -> u32 {
        let Control { forest, regions, .. } = control;
        let home = self.values[value].home;
        let Some(left) = forest.outermost_without(home, regions.nodes[place.node].region) else { return home };
        let crossing = Crossing { value, reader, passage: regions.passage(forest, left, place) };
        self.crossings.push(left, crossing);
        if left != home {
            self.deep_crossings.push((home, forest.tree.depth(left), crossing));
        }
        forest.tree.parent(left)
    }

    fn read_custom<C: Context>(&mut self, context: &C, control: &Control, inst: C::Inst, at: Option<Place>) -> Verdict {
        let start = self.uniform_operands.len() as u32;
        let end = start + context.operands(inst).count() as u32;
        let mut blame = Verdict::Source;
        for (flag, operand) in (start..).zip(context.operands(inst)) {
            let custom = self.custom_operands.push(CustomOperand { flag, start, end });
            let operand = operand.index() as u32;
            let is_uniform = self.watch(control, operand, Reader { inst: inst.index() as u32, custom }, at).is_some();
            self.uniform_operands.push(is_uniform);
            if !is_uniform {
                blame = Verdict::Operand(operand);
            }
        }
        if context.is_uniform_given(inst, &self.uniform_operands[start as usize..]) { Verdict::Uniform } else { blame }
    }

    fn read_phi<C: Context>(&mut self, context: &C, control: &Control, phi: u32) {
        let Control { graph, regions, .. } = control;
        let (inst, block) = (C::Inst::from_index(phi as usize), self.insts[phi].block);
        let groups = self.joined_values.push(NONE);
        self.joined_values.push(NONE);
        for (operand, from) in context.operands(inst).zip(context.incoming(inst)) {
            let from = graph.reachable_number(from);
            if from.is_none() && block < graph.reachable {
                continue;
            }
            let place = from.and_then(|from| graph.edge(from, block)).map(|edge| regions.on_edge(edge));
            let value = operand.index() as u32;
            if self.watch(control, value, Reader { inst: phi, custom: NONE }, place).is_none() {
                return self.mark_inst(context, phi, Verdict::Operand(value));
            }
            if let Some(link) = place.and_then(|place| place.link) {
                let group = groups + u32::from(regions.nodes[regions.links[link].to].kind == Kind::Latch);
                self.phi_operands.push(link, PhiOperand { phi, value, group });
            }
        }
    }

    /// Cycles come last, so that one walk serves all the exits that have turned divergent.
    fn propagate<C: Context>(&mut self, context: &C, control: &mut Control) {
        loop {
            if let Some(value) = self.divergent_values.pop() {
                let mut cell = self.values[value].first_reader;
                while let Some((reader, next)) = self.readers.get(cell) {
                    self.notify(context, reader, Verdict::Operand(value));
                    cell = next;
                }
            } else if let Some(effect) = control.effects.pop() {
                self.apply(context, control, effect);
            } else if let Some(block) = self.divergent_branches.pop() {
                if block < control.graph.reachable {
                    control.diverge_at_branch(block);
                }
            } else if let Some(cycle) = control.diverge_at_next_cycle() {
                self.mark_crossings(context, control, cycle);
            } else {
                return;
            }
        }
    }

    fn apply<C: Context>(&mut self, context: &C, control: &Control, effect: Effect) {
        match effect {
            Effect::Joined { link, branch } => {
                while let Some(PhiOperand { phi, value, group }) = self.phi_operands.pop(link) {
                    let id = |value: u32| C::Value::from_index(value as usize);
                    match self.joined_values[group] {
                        NONE => self.joined_values[group] = value,
                        other if other == value || self.insts[phi].is_divergent => {}
                        other if context.are_equal(id(other), id(value)) => {}
                        _ => self.mark_inst(context, phi, Verdict::Join { branch }),
                    }
                }
            }
            Effect::Assumed { cycle } => {
                while let Some((value, is_pinned)) = self.residents.pop(cycle) {
                    if is_pinned {
                        self.mark_readers_elsewhere(context, value, Verdict::Irreducible { cycle });
                    } else {
                        self.mark_value(value, Verdict::Irreducible { cycle });
                    }
                }
            }
            Effect::Unmerged { block, branch } => {
                for inst in context.instructions(control.graph.id(block)) {
                    if !matches!(context.rule(inst), Rule::Pure | Rule::Phi) {
                        self.mark_inst(context, inst.index() as u32, Verdict::Unmerged { branch });
                    }
                }
            }
        }
    }

    /// Under another choice of headers, a cycle may hold the value's block and not the reader's.
    fn mark_readers_elsewhere<C: Context>(&mut self, context: &C, value: u32, verdict: Verdict) {
        let Value { inst, first_reader: mut cell, .. } = self.values[value];
        while let Some((reader, next)) = self.readers.get(cell) {
            if self.insts[reader.inst].block != self.insts[inst].block {
                self.notify(context, reader, verdict);
            }
            cell = next;
        }
    }

    /// Where `cycle` is the last that a use leaves, it matters which exit leads there. Further in, any exit counts.
    fn mark_crossings<C: Context>(&mut self, context: &C, control: &mut Control, cycle: u32) {
        for crossing in self.crossings.iter(cycle) {
            control.joins.spend(1);
            if control.joins.mixes_iterations(cycle, crossing.passage) {
                self.due.push(crossing);
            }
        }
        let first_at = |cycle: u32| self.deep_crossings.partition_point(|&(home, ..)| home < cycle) as u32;
        let range = first_at(cycle)..first_at(control.forest.cycles[cycle].end);
        self.deep_crossing_depths.take_below(range, control.forest.tree.depth(cycle), |index| {
            self.due.push(self.deep_crossings[index as usize].2);
        });
        while let Some(Crossing { value, reader, .. }) = self.due.pop() {
            self.notify(context, reader, Verdict::Temporal { operand: value, cycle });
        }
    }

    #[inline]
    fn notify<C: Context>(&mut self, context: &C, reader: Reader, verdict: Verdict) {
        if self.insts[reader.inst].is_divergent {
            return;
        }
        if let Some(CustomOperand { flag, start, end }) = self.custom_operands.get(reader.custom) {
            self.uniform_operands[flag as usize] = false;
            let flags = &self.uniform_operands[start as usize..end as usize];
            if context.is_uniform_given(C::Inst::from_index(reader.inst as usize), flags) {
                return;
            }
        }
        self.mark_inst(context, reader.inst, verdict);
    }

    fn mark_inst<C: Context>(&mut self, context: &C, inst: u32, verdict: Verdict) {
        if std::mem::replace(&mut self.insts[inst].is_divergent, true) {
            return;
        }
        for result in context.results(C::Inst::from_index(inst as usize)) {
            self.mark_value(result.index() as u32, verdict);
        }
        let block = self.insts[inst].block;
        if self.branches[block].inst == inst {
            self.branches[block].verdict = verdict;
            self.divergent_branches.push(block);
        }
    }

    #[inline]
    fn mark_value(&mut self, value: u32, verdict: Verdict) {
        if matches!(self.values[value].verdict, Verdict::Uniform) {
            self.values[value].verdict = verdict;
            self.divergent_values.push(value);
        }
    }
}
