//! Splits the live range of each spilled register into parts, each a new value, with moves to and from its slot.
//!
//! Every write starts a part, and is stored at once. A read takes the latest part if that dominates it, and if the
//! pressure leaves room to keep it so long. Otherwise the read starts a part with a reload, ahead of its loops where
//! they have room. A move stands beside the instruction that needs it, or where lanes enter a loop, because elsewhere
//! EXEC may lack some of the lanes.

use index_vec::{IndexVec, index_vec};

use super::intervals::{Point, Range};
use super::spill::Spills;
use crate::machine::{BlockId, Class, Code, Dominance, Edges, Flow, Inst, Kind, LaneExit, Operand, Reg, WaveExit};

/// A stretch of the program in which a new value stands in for some spilled words.
#[derive(Clone, Copy)]
struct Part {
    original: Operand,
    value: Operand,
    block: BlockId,
    /// How far its registers have been counted in the pressure.
    end: Point,
}

#[derive(Clone, Copy)]
struct Loop {
    header: BlockId,
    range: Range,
    /// The block from which the lanes, and the wave, all enter.
    preheader: Option<BlockId>,
}

struct Splitter<'a> {
    flow: &'a Flow,
    spills: Spills,
    /// By [`Edges`]. Without it, no part outlives an instruction.
    dominance: Option<[Dominance; 2]>,
    parts: Vec<Part>,
    latest_part: IndexVec<Reg, Option<usize>>,
    /// The writes of spilled registers, sorted.
    writes: Vec<(Reg, Point)>,
    open_loops: Vec<Loop>,
    /// What goes at the end of each block.
    hoisted: IndexVec<BlockId, Vec<Inst>>,
    block: BlockId,
    /// The position of the instruction in the code as it was.
    at: u32,
    origin: u32,
}

pub fn run(code: &mut Code, flow: &Flow, spills: Spills, keeps_parts: bool) {
    let defs = (0..).zip(&code.insts).flat_map(|(at, inst)| inst.defs.map(|def| (def, Point::write(at))));
    let writes = defs.filter(|(def, _)| def.is_register()).flat_map(|(def, at)| def.regs().map(move |reg| (reg, at)));
    let mut writes: Vec<_> = writes.filter(|&(reg, _)| spills.homes[reg].is_some()).collect();
    writes.sort_unstable();
    let mut splitter = Splitter {
        flow,
        spills,
        dominance: keeps_parts.then(|| [Edges::Lane, Edges::Wave].map(|edges| Dominance::new(code, edges))),
        parts: Vec::new(),
        latest_part: index_vec![None; code.regs.len()],
        writes,
        open_loops: Vec::new(),
        hoisted: index_vec![Vec::new(); code.blocks.len()],
        block: BlockId::ENTRY,
        at: 0,
        origin: 0,
    };
    let mut spare = Vec::new();
    code.rewrite(&mut spare, |code, block, insts| {
        splitter.enter(code, block);
        insts.iter().for_each(|&inst| splitter.rewrite(code, inst));
    });
    code.rewrite(&mut spare, |code, block, insts| code.insts.extend(insts.iter().chain(&splitter.hoisted[block])));
}

impl Splitter<'_> {
    fn enter(&mut self, code: &Code, block: BlockId) {
        let flow = self.flow;
        self.block = block;
        while self.open_loops.pop_if(|open| flow.latch(open.header) < Some(block)).is_some() {}
        if let Some(latch) = flow.latch(block) {
            let before = &code.blocks[block - 1];
            let leads_here = before.lanes == LaneExit::Jump(block) && before.wave == WaveExit::Next;
            let is_only_way = [Edges::Lane, Edges::Wave]
                .map(|edges| flow.predecessors(block, edges).iter().filter(|&&from| from < block).count())
                == [1, 1];
            let range = Range::of_insts(&(self.at..code.blocks[latch].insts.end));
            self.open_loops.push(Loop {
                header: block,
                range,
                preheader: (leads_here && is_only_way).then_some(block - 1),
            });
        }
    }

    fn home(&self, word: Operand) -> Option<Operand> {
        word.is_register().then(|| self.spills.homes[word.reg()]).flatten()
    }

    fn is_spilled(&self, operand: Operand) -> bool {
        operand.each_word().any(|word| self.home(word).is_some())
    }

    fn rewrite(&mut self, code: &mut Code, mut inst: Inst) {
        self.origin = inst.origin;
        let (defs, srcs) = (inst.defs, inst.srcs);
        let slot = self.home(defs[0]).filter(|slot| slot.is_slot() && defs[0].words == 1);
        match (inst.kind, slot) {
            (Kind::Undefined, Some(slot)) => inst.defs[0] = slot,
            (Kind::Copy, Some(slot)) if self.home(srcs[0]) == Some(slot) => (inst.defs[0], inst.srcs[0]) = (slot, slot),
            _ => self.rename(code, &mut inst),
        }
        code.insts.push(inst);
        for (original, written) in defs.into_iter().zip(inst.defs).filter(|(original, written)| original != written) {
            if written.is_slot() {
                self.latest_part[original.reg()] = None;
            } else {
                self.store(code, original, written);
            }
        }
        self.at += 1;
    }

    fn rename(&mut self, code: &mut Code, inst: &mut Inst) {
        let srcs = inst.srcs;
        for (at, &source) in srcs.iter().enumerate() {
            if let Some(earlier) = srcs[..at].iter().position(|&other| other == source) {
                inst.srcs[at] = inst.srcs[earlier];
            } else if self.is_spilled(source) && source.is_vector() && inst.defs[0].class == Class::WholeWave {
                // With all lanes on, a reload into an ordinary register would overwrite what the waiting lanes hold.
                inst.srcs[at] = code.new_value(Class::WholeWave, source.words.into());
                code.insts.extend(self.reload(inst.srcs[at], source));
            } else if self.is_spilled(source) {
                let may_share = !(inst.constraints.tied && source == inst.defs[0] && source.words > 1);
                inst.srcs[at] = may_share
                    .then(|| self.extend_part(source))
                    .flatten()
                    .unwrap_or_else(|| self.start_part(code, source));
            }
        }
        for at in 0..inst.defs.len() {
            let def = inst.defs[at];
            if !self.is_spilled(def) {
                // It may have been copied into a part, beside words that are spilled.
                def.each_word().filter(|word| word.is_register()).for_each(|word| self.latest_part[word.reg()] = None);
                continue;
            }
            let is_tied = at == 0 && inst.constraints.tied;
            inst.defs[at] = if is_tied { inst.srcs[inst.tied_source()] } else { new_value_like(code, def) };
            code.mark(inst.defs[at], |info| info.is_variable = is_tied);
            self.add_part(def, inst.defs[at], self.block, Range::of_write(Point::write(self.at)));
        }
    }

    /// The latest part that holds `source`, if it can live until here.
    fn extend_part(&mut self, source: Operand) -> Option<Operand> {
        let index = self.latest_part[source.reg()]?;
        let part = self.parts[index];
        let dominates = self.dominance.as_ref()?[Edges::of(source.class) as usize].dominates(part.block, self.block);
        // A slice of a part may lack the alignment that its reader needs.
        let holds_source = source.words == 1 || source == part.original;
        let reaches = dominates && self.flow.stays_in_loops_of(part.block, self.block);
        if !reaches || !holds_source || source.regs().any(|reg| self.latest_part[reg] != Some(index)) {
            return None;
        }
        let entered = self.open_loops.get(self.open_loops.partition_point(|open| open.header <= part.block));
        let end = entered.map_or(Point::write(self.at), |entered| entered.range.end).max(part.end);
        let extension = Range { start: part.end, end };
        let is_rewritten = entered.is_some_and(|entered| self.is_written_in(source, entered.range));
        if is_rewritten || !self.has_room(part.value, extension) {
            return None;
        }
        self.spills.pressure[source.class].add(extension, part.value.words);
        self.parts[index].end = end;
        Some(part.value.part(source.reg().index() - part.original.reg().index(), source.words.into()))
    }

    fn start_part(&mut self, code: &mut Code, source: Operand) -> Operand {
        let value = new_value_like(code, source);
        let reloads = self.reload(value, source);
        let suits = |open: &&Loop| {
            self.dominance.is_some() && !self.is_written_in(source, open.range) && self.has_room(value, open.range)
        };
        let outermost = self
            .open_loops
            .iter()
            .rev()
            .take_while(suits)
            .filter_map(|open| Some((open.preheader?, open.range)))
            .last();
        if let Some((preheader, range)) = outermost {
            self.hoisted[preheader].extend(reloads);
            self.add_part(source, value, preheader, range);
        } else {
            code.insts.extend(reloads);
            self.add_part(source, value, self.block, Range { start: Point::read(self.at), end: Point::write(self.at) });
        }
        value
    }

    fn add_part(&mut self, original: Operand, value: Operand, block: BlockId, range: Range) {
        self.spills.pressure[original.class].add(range, value.words);
        original.each_reg(|reg| self.latest_part[reg] = Some(self.parts.len()));
        self.parts.push(Part { original, value, block, end: range.end });
    }

    fn has_room(&self, value: Operand, range: Range) -> bool {
        let (highest, limit) = (self.spills.pressure[value.class].highest(range), self.spills.limits[value.class]);
        range.start == range.end || highest + u32::from(value.words) <= limit
    }

    fn is_written_in(&self, operand: Operand, range: Range) -> bool {
        operand.regs().any(|reg| {
            let next = self.writes.get(self.writes.partition_point(|&write| write < (reg, range.start)));
            self.spills.homes[reg].is_none() || next.is_some_and(|&write| write < (reg, range.end))
        })
    }

    fn make_move(&self, to: Operand, from: Operand) -> Inst {
        let address = if from.class == Class::Argument { self.spills.argument_address } else { Operand::NONE };
        let mut inst = Inst::pseudo(Kind::Move, to, [from, address]).at(self.origin);
        // A load of a pair may be replayed, so it must leave its address alone.
        inst.constraints.early[0] = to.words > 1;
        inst
    }

    fn reload(&self, value: Operand, original: Operand) -> Vec<Inst> {
        let homes: Vec<_> = original.each_word().map(|word| self.home(word).unwrap_or(word)).collect();
        match homes[..] {
            [low, high] if low.class == Class::Argument && high == low.word(1) => {
                vec![self.make_move(value, low.part(0, 2))]
            }
            _ => value.each_word().zip(homes).map(|(to, from)| self.make_move(to, from)).collect(),
        }
    }

    fn store(&mut self, code: &mut Code, original: Operand, written: Operand) {
        for (word, from) in original.each_word().zip(written.each_word()) {
            let to = self.home(word).unwrap_or(word);
            if to.class != Class::Argument {
                code.insts.push(self.make_move(to, from));
            }
        }
    }
}

fn new_value_like(code: &mut Code, original: Operand) -> Operand {
    let (value, prefers_vcc) =
        (code.new_value(original.class, original.words.into()), code.regs[original.reg()].prefers_vcc);
    code.mark(value, |info| info.prefers_vcc = prefers_vcc);
    value
}
