//! Works out where each virtual register is live, and which must be neighbours.
//!
//! Most registers get one span, from their first write to their last read, stretched over any loop that reads them. In
//! structured order that is safe for every lane and for the wave. Those that take part in a `Param` are traced back from
//! each read instead, so that they can be coalesced: a vector register along the paths of one lane, and a scalar one
//! along the path of the wave, which runs both arms of a branch.

use wavelane_isa::{Format, Op, Wave};

use super::Budget;
use super::webs::{NONE, Span, Web, Webs, shifted};
use crate::machine::{Class, Code, Inst, Kind, Operand};

/// VGPRs are allocated in blocks of 8, so the last one is always 3 modulo 4.
const NEVER_LAST_IN_BLOCK: u8 = 0b0111;

/// A copy between registers of one class.
#[derive(Clone, Copy)]
pub struct Move {
    pub at: u32,
    pub loop_depth: u32,
}

#[derive(Clone, Copy)]
struct Mention {
    position: u32,
    block: u32,
    writes: bool,
    /// The register's mention before this one.
    previous: u32,
}

#[derive(Clone, Copy)]
struct Block {
    span: Span,
    /// Where the loop that starts here ends, or 0.
    loop_end: u32,
    /// The heads of its lists of predecessors: for the wave, and for a lane.
    predecessors: [u32; 2],
    /// The last register found live at its end.
    live_out: u32,
    /// The last register traced that it mentions, and that register's last span here.
    mentions: (u32, u32),
}

#[derive(Default)]
pub struct Liveness {
    pub copies: Vec<Move>,
    blocks: Vec<Block>,
    /// A predecessor, and the next entry in its list.
    edges: Vec<(u32, u32)>,
    open_loops: Vec<Span>,
    mentions: Vec<Mention>,
    last_mention: Vec<u32>,
    in_order: Vec<Mention>,
    spans: Vec<Span>,
    live_in: Vec<u32>,
}

impl Liveness {
    pub fn run(&mut self, code: &Code, budget: Budget, webs: &mut Webs) {
        webs.reset(code.registers.iter().map(|register| Web {
            parent: NONE,
            rank: 0,
            hull: Span::EMPTY,
            list: NONE,
            below: NONE,
            above: NONE,
            residues: 15,
            fixed: register.fixed,
            prefers_vcc: register.prefers_vcc,
            is_traced: register.joins,
        }));
        self.find_blocks(code);
        self.find_mentions(code, budget, webs);
        for (register, facts) in code.registers.iter().enumerate() {
            if self.last_mention[register] != NONE {
                self.trace(register as u32, facts.class != Class::Scalar);
                webs.set_spans(register as u32, &self.spans);
            }
        }
    }

    fn add_edge(&mut self, from: usize, to: usize, of_lane: bool) {
        let head = &mut self.blocks[to].predecessors[usize::from(of_lane)];
        self.edges.push((from as u32, *head));
        *head = self.edges.len() as u32 - 1;
    }

    fn find_blocks(&mut self, code: &Code) {
        let unplaced =
            Block { span: Span::EMPTY, loop_end: 0, predecessors: [NONE; 2], live_out: NONE, mentions: (NONE, 0) };
        self.blocks.clear();
        self.blocks.resize(code.label_uses.len(), unplaced);
        self.edges.clear();
        let (mut block, mut falls_through) = (code.insts[0].label(), false);
        for (at, inst) in code.insts.iter().enumerate() {
            let position = 2 * at as u32;
            if inst.kind == Kind::Label {
                if falls_through {
                    self.add_edge(block, inst.label(), false);
                }
                self.blocks[block].span.end = position;
                (block, falls_through) = (inst.label(), true);
                self.blocks[block].span.start = position;
            } else if inst.kind == Kind::Branch {
                self.add_edge(block, inst.label(), false);
                falls_through = inst.op != Op::SBranch;
                if self.blocks[inst.label()].span.start < position {
                    self.blocks[inst.label()].loop_end = position + 2;
                }
            }
        }
        self.blocks[block].span.end = 2 * code.insts.len() as u32;
        for &(from, to) in &code.lane_edges {
            self.add_edge(from.0 as usize, to.0 as usize, true);
        }
    }

    fn find_mentions(&mut self, code: &Code, budget: Budget, webs: &mut Webs) {
        self.copies.clear();
        self.mentions.clear();
        self.open_loops.clear();
        self.last_mention.clear();
        self.last_mention.resize(code.registers.len(), NONE);
        let mut block = 0;
        for (at, inst) in code.insts.iter().enumerate() {
            let position = 2 * at as u32;
            match inst.kind {
                Kind::Removed | Kind::Branch => continue,
                Kind::Label => {
                    block = inst.label() as u32;
                    while self.open_loops.pop_if(|open| open.end <= position).is_some() {}
                    if let end @ 1.. = self.blocks[inst.label()].loop_end {
                        self.open_loops.push(Span { start: position, end });
                    }
                    continue;
                }
                Kind::Copy if inst.defs[0].class == inst.srcs[0].class => {
                    self.copies.push(Move { at: at as u32, loop_depth: self.open_loops.len() as u32 });
                }
                Kind::Updates => self.mention(webs, inst.defs[0], position, block, false),
                _ => {}
            }
            for &source in inst.srcs.iter().filter(|source| source.is_virtual()) {
                self.mention(webs, source, position, block, false);
                if source.words > 1 {
                    link(webs, source, budget);
                }
            }
            if budget.target.hazards.shift64_last_vgpr && has_vector_shift64_amount(inst) {
                webs.web_mut(inst.srcs[0].value).residues &= NEVER_LAST_IN_BLOCK;
            }
            for &def in inst.defs.iter().filter(|def| def.is_virtual()) {
                let early = is_written_early(inst, def, budget);
                self.mention(webs, def, position + u32::from(!early), block, true);
                if def.words > 1 {
                    link(webs, def, budget);
                }
            }
        }
    }

    #[inline(always)]
    fn mention(&mut self, webs: &mut Webs, operand: Operand, position: u32, block: u32, writes: bool) {
        let mut register = operand.value as usize;
        loop {
            let Web { hull, is_traced, .. } = &mut webs.all[register];
            if *is_traced {
                let previous = std::mem::replace(&mut self.last_mention[register], self.mentions.len() as u32);
                self.mentions.push(Mention { position, block, writes, previous });
            } else if writes {
                *hull = Span { start: hull.start.min(position), end: hull.end.max((position | 1) + 1) };
            } else if hull.end <= position {
                hull.start = hull.start.min(position);
                hull.end = match self.open_loops.last() {
                    Some(innermost) if innermost.start > hull.start => self.end_of_loop_after(hull.start),
                    _ => position + 1,
                };
            }
            register += 1;
            if register >= operand.registers().end {
                break;
            }
        }
    }

    /// The end of the outermost open loop that starts after `position`.
    #[inline(never)]
    fn end_of_loop_after(&self, position: u32) -> u32 {
        self.open_loops[self.open_loops.partition_point(|open| open.start < position)].end
    }

    /// Leaves the register's spans in `self.spans`.
    fn trace(&mut self, register: u32, of_lane: bool) {
        self.in_order.clear();
        let mut next = self.last_mention[register as usize];
        while let Some(&mention) = self.mentions.get(next as usize) {
            self.in_order.push(mention);
            next = mention.previous;
        }
        self.spans.clear();
        for mention in self.in_order.iter().rev() {
            let block = &mut self.blocks[mention.block as usize];
            if mention.writes {
                self.spans.push(Span { start: mention.position, end: (mention.position | 1) + 1 });
            } else if block.mentions.0 == register {
                self.spans[block.mentions.1 as usize].end = mention.position + 1;
            } else {
                self.spans.push(Span { start: block.span.start, end: mention.position + 1 });
                self.live_in.push(mention.block);
            }
            block.mentions = (register, self.spans.len() as u32 - 1);
        }

        // The wave may skip a write when no lane needs it, so a path can lead past the first one. Stop there.
        let first = self.spans[0].start;
        while let Some(block) = self.live_in.pop() {
            let mut edge = self.blocks[block as usize].predecessors[usize::from(of_lane)];
            while let Some(&(from, next)) = self.edges.get(edge as usize) {
                edge = next;
                let before = &mut self.blocks[from as usize];
                if before.live_out == register || before.span.end <= first {
                    continue;
                }
                before.live_out = register;
                if before.mentions.0 == register {
                    self.spans[before.mentions.1 as usize].end = before.span.end;
                } else {
                    self.spans.push(before.span);
                    self.live_in.push(from);
                }
            }
        }
        self.spans.sort_unstable_by_key(|span| span.start);
        self.spans.dedup_by(|next, kept| {
            let touches = next.start <= kept.end;
            if touches {
                kept.end = kept.end.max(next.end);
            }
            touches
        });
    }
}

fn has_vector_shift64_amount(inst: &Inst) -> bool {
    matches!(inst.op, Op::VLshlrevB64 | Op::VLshrrevB64 | Op::VAshrrevI64) && inst.srcs[0].is_vector()
}

/// Whether a result must not share a register with a source.
#[inline]
fn is_written_early(inst: &Inst, def: Operand, budget: Budget) -> bool {
    match def.class {
        Class::Scalar if inst.op.format() == Format::Smem => budget.target.hazards.scalar_replay && def.words > 1,
        // In wave64 a VALU instruction runs in two halves, and the second would read what the first wrote.
        Class::Scalar => budget.wave == Wave::W64 && inst.op.format() == Format::Valu,
        _ => matches!(inst.op, Op::VMadU64U32 | Op::VMadI64I32) && budget.target.hazards.mad64_overlap,
    }
}

/// Makes a tuple's words neighbours, and aligns it.
fn link(webs: &mut Webs, tuple: Operand, budget: Budget) {
    for register in tuple.value + 1..tuple.value + u32::from(tuple.words) {
        webs.web_mut(register - 1).above = register;
        webs.web_mut(register).below = register - 1;
    }
    let residues = match (tuple.class, tuple.words) {
        (Class::Scalar, 2) => 0b0101,
        (Class::Scalar, _) => 0b0001,
        _ if budget.target.vgpr_alignment == 2 => 0b0101,
        _ => 0b1111,
    };
    webs.web_mut(tuple.value).residues &= residues;
    // A chain's constraint is kept at its lowest web.
    let lowest = webs.lowest(tuple.value);
    webs.web_mut(lowest).residues &= shifted(residues, lowest.wrapping_sub(tuple.value));
}
