//! Brings the demand for one class of register under a limit.
//!
//! A spilled web is stored after each write and loaded before each read: a scalar one in a lane of a VGPR, a vector one
//! in scratch memory. A kernel argument is loaded again from where it came.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use wavelane_isa::{Modifiers, Op};

use super::Budget;
use super::webs::{NONE, Span, Webs};
use crate::machine::{Class, Code, Inst, Kind, Operand};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Home {
    Register,
    Slot(u32),
    Argument(u16),
}

#[derive(Default)]
pub struct Spiller {
    budget: Option<Budget>,
    scalar_slots: u32,
    vector_slots: u32,
}

impl Spiller {
    pub fn start(&mut self, budget: Budget) {
        *self = Self { budget: Some(budget), scalar_slots: 0, vector_slots: 0 };
    }

    fn budget(&self) -> Budget {
        self.budget.expect("the spiller has been started")
    }

    /// How many VGPRs hold spilled SGPRs.
    pub fn lane_registers(&self) -> u32 {
        self.scalar_slots.div_ceil(self.budget().wave.lanes())
    }

    pub fn scratch_bytes(&self) -> u32 {
        slot_offset(self.budget(), self.vector_slots)
    }

    /// Says whether it spilled anything.
    pub fn run(&mut self, code: &mut Code, webs: &Webs, class: Class, limit: u32) -> bool {
        let mut victims = choose(webs, &costs(code, webs, class), code, class, limit);
        if victims.is_empty() {
            return false;
        }
        let is_merged = merged_webs(webs);
        let slots = if class == Class::Scalar { &mut self.scalar_slots } else { &mut self.vector_slots };
        let mut web_homes = vec![Home::Register; webs.all.len()];
        let mut taken = BinaryHeap::new();
        victims.sort_unstable_by_key(|&web| webs.web(web).hull.start);
        for web in victims {
            let hull = webs.web(web).hull;
            if let (Some(word), false) = (code.registers[web as usize].argument, is_merged[web as usize]) {
                web_homes[web as usize] = Home::Argument(word);
                continue;
            }
            let slot = match taken.peek() {
                Some(&Reverse((end, slot))) if end <= hull.start => {
                    taken.pop();
                    slot
                }
                _ => std::mem::replace(slots, *slots + 1),
            };
            taken.push(Reverse((hull.end, slot)));
            web_homes[web as usize] = Home::Slot(slot);
        }
        let homes = (0..).zip(&mut code.registers).map(|(id, register)| {
            let home = if register.unspillable { Home::Register } else { web_homes[webs.root(id) as usize] };
            register.unspillable |= home != Home::Register;
            home
        });
        let homes = homes.collect();
        Rewriter { code, homes, budget: self.budget(), origin: 0 }.run();
        true
    }
}

fn slot_offset(budget: Budget, slot: u32) -> u32 {
    budget.private_bytes.next_multiple_of(4) + 4 * slot
}

fn merged_webs(webs: &Webs) -> Vec<bool> {
    let mut is_merged = vec![false; webs.all.len()];
    for web in webs.all.iter().filter(|web| web.parent != NONE) {
        is_merged[web.parent as usize] = true;
    }
    is_merged
}

/// What spilling each web would add, with loops weighed in. Zero if it cannot be spilled.
fn costs(code: &Code, webs: &Webs, class: Class) -> Vec<u64> {
    let mut costs = vec![0; webs.all.len()];
    let mut placed = vec![false; code.label_uses.len()];
    let mut open_loops = Vec::new();
    for inst in code.insts.iter().rev() {
        match inst.kind {
            Kind::Removed => continue,
            Kind::Label => {
                placed[inst.label()] = true;
                open_loops.pop_if(|header| *header == inst.label());
            }
            Kind::Branch if !placed[inst.label()] => open_loops.push(inst.label()),
            _ => {}
        }
        let weight = 1 << (2 * open_loops.len().min(6));
        for operand in inst.defs.iter().chain(&inst.srcs).filter(|operand| operand.class == class) {
            for id in operand.registers().filter(|&id| !code.registers[id].unspillable) {
                let is_argument = code.registers[id].argument.is_some();
                costs[webs.root(id as u32) as usize] += if is_argument { weight } else { 8 * weight };
            }
        }
    }
    costs
}

/// Wherever too many webs are live, picks those that free the longest stretch for their cost.
fn choose(webs: &Webs, costs: &[u64], code: &Code, class: Class, limit: u32) -> Vec<u32> {
    let roots = (0..webs.all.len() as u32).filter(|&web| webs.web(web).parent == NONE);
    let roots = roots.filter(|&web| code.registers[web as usize].class == class);
    let mut spans: Vec<(Span, u32)> = roots.flat_map(|web| webs.spans(web).iter().map(move |&s| (s, web))).collect();
    spans.sort_unstable_by_key(|(span, _)| span.start);

    let (mut ends, mut candidates, mut victims) = (BinaryHeap::new(), BinaryHeap::new(), Vec::new());
    let mut is_victim = vec![false; webs.all.len()];
    let mut live = 0;
    for (span, web) in spans {
        while let Some(&Reverse((_, ended))) = ends.peek().filter(|Reverse((end, _))| *end <= span.start) {
            ends.pop();
            live -= u32::from(!is_victim[ended as usize]);
        }
        if is_victim[web as usize] {
            continue;
        }
        live += 1;
        ends.push(Reverse((span.end, web)));
        let hull = webs.web(web).hull;
        if let Some(gain) = (u64::from(hull.end - hull.start) << 20).checked_div(costs[web as usize]) {
            candidates.push((gain, web, span.end));
        }
        while live > limit
            && let Some((_, victim, end)) = candidates.pop()
        {
            if end > span.start && !std::mem::replace(&mut is_victim[victim as usize], true) {
                victims.push(victim);
                live -= 1;
            }
        }
    }
    victims
}

struct Rewriter<'a> {
    code: &'a mut Code,
    homes: Vec<Home>,
    budget: Budget,
    origin: u32,
}

impl Rewriter<'_> {
    fn run(mut self) {
        for mut inst in std::mem::take(&mut self.code.insts) {
            self.origin = inst.origin;
            let is_needless = match inst.kind {
                Kind::Removed => true,
                Kind::Undefined => self.homes(inst.defs[0]).iter().all(|home| matches!(home, Home::Slot(_))),
                Kind::Copy => {
                    let (to, from) = (inst.defs[0], inst.srcs[0]);
                    let in_slots = self.homes(to).iter().all(|home| matches!(home, Home::Slot(_)));
                    to.class == from.class && in_slots && self.homes(to) == self.homes(from)
                }
                _ => false,
            };
            if is_needless {
                continue;
            }
            let (defs, srcs) = (inst.defs, inst.srcs);
            for (at, source) in srcs.into_iter().enumerate() {
                if let Some(earlier) = srcs[..at].iter().position(|&other| other == source) {
                    inst.srcs[at] = inst.srcs[earlier];
                } else if self.homes(source).iter().any(|&home| home != Home::Register) {
                    // With all lanes on, a reload into an ordinary register would overwrite what other lanes hold.
                    let whole_wave = source.class == Class::Vector && defs[0].class == Class::WholeWave;
                    inst.srcs[at] = self.temporary(source, if whole_wave { Class::WholeWave } else { source.class });
                    self.load(inst.srcs[at], source);
                }
            }
            for (at, def) in defs.into_iter().enumerate() {
                if self.homes(def).iter().any(|home| matches!(home, Home::Slot(_))) {
                    inst.defs[at] = self.temporary(def, def.class);
                    if inst.kind == Kind::Updates {
                        self.load(inst.defs[at], def);
                    }
                }
            }
            self.code.insts.push(inst);
            for (written, def) in inst.defs.into_iter().zip(defs).filter(|(written, def)| written != def) {
                self.store(def, written);
            }
        }
    }

    fn homes(&self, operand: Operand) -> &[Home] {
        if operand.is_virtual() { &self.homes[operand.registers()] } else { &[] }
    }

    fn temporary(&mut self, like: Operand, class: Class) -> Operand {
        let temporary = self.code.new_register(class, like.words.into());
        let prefers_vcc = self.code.registers[like.value as usize].prefers_vcc;
        self.code.mark(temporary, |register| (register.unspillable, register.prefers_vcc) = (true, prefers_vcc));
        temporary
    }

    fn push(&mut self, inst: Inst) {
        self.code.insts.push(Inst { origin: self.origin, ..inst });
    }

    /// The VGPR and the lane of a scalar slot.
    fn lane(&self, slot: u32) -> (Operand, Operand) {
        let lanes = self.budget.wave.lanes();
        (Operand::fixed(Class::SpillLanes, slot / lanes), Operand::constant(slot % lanes))
    }

    fn scratch_address(&mut self, slot: u32) -> (Operand, Modifiers) {
        let offset = slot_offset(self.budget, slot);
        if self.budget.target.scratch_offsets.contains(&(offset as i32)) {
            return (Operand::NONE, Modifiers::offset(offset as i32));
        }
        let base = self.code.new_register(Class::Scalar, 1);
        self.code.mark(base, |register| register.unspillable = true);
        self.push(Inst::copy(base, Operand::constant(offset)));
        (base, Modifiers::NONE)
    }

    fn load(&mut self, into: Operand, spilled: Operand) {
        let argument = |word: u16| Modifiers::offset(4 * i32::from(word));
        if let [Home::Argument(low), Home::Argument(_)] = *self.homes(spilled) {
            return self.push(Inst::new(Op::SLoadB64, into, [self.code.arguments]).with(argument(low)));
        }
        for index in 0..usize::from(spilled.words) {
            let to = into.word(index);
            let inst = match self.homes(spilled)[index] {
                Home::Register => Inst::copy(to, spilled.word(index)),
                Home::Argument(word) => Inst::new(Op::SLoadB32, to, [self.code.arguments]).with(argument(word)),
                Home::Slot(slot) if spilled.class == Class::Scalar => {
                    Inst::new(Op::VReadlaneB32, to, <[Operand; 2]>::from(self.lane(slot)))
                }
                Home::Slot(slot) => {
                    let (base, mods) = self.scratch_address(slot);
                    Inst::new(Op::ScratchLoadB32, to, [Operand::NONE, Operand::NONE, base]).with(mods)
                }
            };
            self.push(inst);
        }
    }

    fn store(&mut self, spilled: Operand, from: Operand) {
        for index in 0..usize::from(spilled.words) {
            let word = from.word(index);
            let inst = match self.homes(spilled)[index] {
                Home::Register => Inst::copy(spilled.word(index), word),
                Home::Argument(_) => continue,
                Home::Slot(slot) if spilled.class == Class::Scalar => {
                    let (register, lane) = self.lane(slot);
                    Inst::new(Op::VWritelaneB32, register, [word, lane, register]).of_kind(Kind::Effect)
                }
                Home::Slot(slot) => {
                    let (base, mods) = self.scratch_address(slot);
                    let store = Inst::new(Op::ScratchStoreB32, Operand::NONE, [Operand::NONE, word, base]);
                    store.with(mods).of_kind(Kind::Effect)
                }
            };
            self.push(inst);
        }
    }
}
