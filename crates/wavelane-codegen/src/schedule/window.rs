//! List scheduling over a window of 64 instructions, whose dependences are bit masks.
//!
//! Each cycle issues the oldest instruction whose sources are ready and whose result has room, with a partner for VOPD
//! if there is one.

use std::ops::Range;

use super::Graph;
use super::node::{Memory, SPACES, Space};
use super::pressure::Words;
use crate::machine::Inst;
use crate::parity::{Half, Parities};

const SLOTS: usize = 64;
/// A result that is due within this many cycles has a place on the wheel.
const WHEEL: u32 = 16;
/// How many partners are tried, and how many cycles an instruction waits for one.
const PARTNERS: usize = 8;
const PATIENCE: u32 = 4;

/// A set of slots.
type Slots = u64;

fn each(mut slots: Slots) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let first = (slots != 0).then(|| slots.trailing_zeros() as usize % SLOTS);
        slots &= slots.wrapping_sub(1);
        first
    })
}

#[derive(Clone, Copy, Default)]
struct Entry {
    position: u32,
    /// Its position once the loads have moved.
    rank: u32,
    growth: Words,
    /// The cycle in which the sources that have been issued are all there.
    ready: u32,
    waits_for: Slots,
    /// Those that wait for it, and those of them that read its result.
    followers: Slots,
    readers: Slots,
    half: Option<Half>,
}

/// The instructions in the window, by what they wait for or hold up.
#[derive(Clone, Copy, Default)]
struct Sets {
    occupied: Slots,
    /// They could issue now.
    ready: Slots,
    /// Ready, but without room for the result.
    crowded: Slots,
    /// They wait only for time to pass: a little, or longer.
    soon: Slots,
    later: Slots,
    halves: Slots,
    scc_readers: Slots,
    scc_writers: Slots,
    loads: [Slots; SPACES],
    stores: [Slots; SPACES],
    /// Fences that even loads of constants wait for.
    fences: Slots,
}

pub struct Window {
    entries: [Entry; SLOTS],
    sets: Sets,
    /// Those of `soon`, by the cycle in which they are ready.
    wheel: [Slots; WHEEL as usize],
    /// The cycle in which the first of `later` is ready.
    first_later: u32,
    /// How many instructions have entered, and how many had before the oldest that is still here.
    entered: usize,
    oldest: usize,
    now: u32,
}

impl Default for Window {
    fn default() -> Self {
        let (entries, sets) = ([Entry::default(); SLOTS], Sets::default());
        Self { entries, sets, wheel: [0; _], first_later: u32::MAX, entered: 0, oldest: 0, now: 0 }
    }
}

impl Window {
    pub fn start_kernel(&mut self) {
        self.now = 0;
    }

    /// Appends the instructions at the positions of `order` to `out`. Each pair adds to `parities`.
    pub fn run(
        &mut self,
        graph: &mut Graph,
        order: &[u32],
        limits: Words,
        mut parities: Option<&mut Parities>,
        out: &mut Vec<Inst>,
    ) {
        (self.entered, self.oldest) = (0, 0);
        while self.oldest < order.len() {
            while self.entered < order.len().min(self.oldest + SLOTS) {
                self.enter(graph, order[self.entered], parities.is_some());
            }
            let Some(slot) = self.pick(graph, limits) else {
                self.wait();
                continue;
            };
            let partner = parities.as_deref_mut().and_then(|parities| self.partner(graph, slot, limits, parities));
            if let Some(partner) = partner {
                self.advance_to(self.entries[partner].ready);
            }
            let mut cycles = self.issue(graph, slot, out);
            if let Some(partner) = partner {
                out.last_mut().expect("just issued").constraints.pairs = true;
                cycles = self.issue(graph, partner, out);
            }
            self.advance_to(self.now + cycles);
        }
    }

    #[inline]
    fn enter(&mut self, graph: &mut Graph, position: u32, pairs: bool) {
        let (slot, inst, node) =
            (self.entered % SLOTS, &graph.code.insts[position as usize], graph.nodes[position as usize]);
        let (me, mut ready, mut waits_for) = (1 << slot, 0, 0);
        for source in inst.srcs.iter().filter(|source| source.is_register()) {
            let Some(writer) = graph.nodes.get(graph.lives[source.reg()].start.wrapping_sub(1) as usize) else {
                continue;
            };
            ready = ready.max(writer.done);
            if let Some(writer) = writer.slot {
                waits_for |= 1 << writer;
                self.entries[usize::from(writer) % SLOTS].readers |= me;
            }
        }
        waits_for |= graph.nodes[node.follows as usize].slot.map_or(0, |other| 1 << other);
        let sets = &mut self.sets;
        if node.reads_scc || node.writes_scc {
            // A write that nothing reads only has to stay out of the way of those that are read.
            waits_for |= if node.reads_scc || node.keeps_scc { sets.scc_writers } else { 0 };
            waits_for |= if node.writes_scc { sets.scc_readers } else { 0 };
            sets.scc_readers |= if node.reads_scc { me } else { 0 };
            sets.scc_writers |= if node.writes_scc { me } else { 0 };
        }
        if node.memory != Memory::Untouched {
            waits_for |= sets.order_access(node.memory, me);
        }
        each(waits_for).for_each(|other| self.entries[other].followers |= me);
        let half = (pairs && Half::is_possible(inst))
            .then(|| Half::of(inst, |reg| graph.lives[reg].end == position))
            .flatten();
        sets.halves |= if half.is_some() { me } else { 0 };
        sets.occupied |= me;
        let (rank, growth) = (node.place.position(), graph.lives.growth(inst));
        self.entries[slot] = Entry { position, rank, growth, ready, waits_for, followers: 0, readers: 0, half };
        graph.nodes[position as usize].slot = Some(slot as u8);
        self.entered += 1;
        if waits_for == 0 {
            self.release(slot);
        }
    }

    /// Files an instruction that waits for no other.
    #[inline]
    fn release(&mut self, slot: usize) {
        let ready = self.entries[slot].ready;
        if ready <= self.now {
            self.sets.ready |= 1 << slot;
        } else if ready < self.now + WHEEL {
            self.sets.soon |= 1 << slot;
            self.wheel[(ready % WHEEL) as usize] |= 1 << slot;
        } else {
            self.sets.later |= 1 << slot;
            self.first_later = self.first_later.min(ready);
        }
    }

    #[inline]
    fn advance_to(&mut self, cycle: u32) {
        while self.now < cycle && self.sets.soon != 0 {
            self.now += 1;
            let due = std::mem::take(&mut self.wheel[(self.now % WHEEL) as usize]);
            self.sets.soon &= !due;
            self.sets.ready |= due;
        }
        self.now = self.now.max(cycle);
        if self.first_later <= self.now {
            self.first_later = u32::MAX;
            each(std::mem::take(&mut self.sets.later)).for_each(|slot| self.release(slot));
        }
    }

    /// Nothing can issue, so time passes until something more is ready.
    fn wait(&mut self) {
        let soonest = each(self.sets.soon).map(|slot| self.entries[slot].ready).fold(self.first_later, u32::min);
        self.advance_to(soonest);
    }

    #[inline]
    fn oldest_first(&self, slots: Slots) -> impl Iterator<Item = usize> + use<> {
        let oldest = self.oldest % SLOTS;
        each(slots.rotate_right(oldest as u32)).map(move |age| (age + oldest) % SLOTS)
    }

    /// The positions over which an instruction's result would be live too, if it issued now.
    #[inline]
    fn lead(&self, slot: usize) -> Option<Range<u32>> {
        let oldest = self.oldest % SLOTS;
        (slot != oldest).then(|| self.entries[oldest].rank..self.entries[slot].rank + 1)
    }

    #[inline]
    fn has_room(&self, graph: &Graph, slot: usize, limits: Words) -> bool {
        self.lead(slot).is_none_or(|lead| graph.pressure.has_room(lead, self.entries[slot].growth, limits))
    }

    #[inline]
    fn pick(&mut self, graph: &Graph, limits: Words) -> Option<usize> {
        for slot in self.oldest_first(self.sets.ready & !self.sets.crowded) {
            if self.has_room(graph, slot, limits) {
                return Some(slot);
            }
            self.sets.crowded |= 1 << slot;
        }
        None
    }

    #[inline]
    fn partner(&self, graph: &Graph, slot: usize, limits: Words, parities: &mut Parities) -> Option<usize> {
        let half = self.entries[slot].half.as_ref()?;
        let others = self.sets.halves & !self.sets.crowded & !(1 << slot);
        let candidates = self.oldest_first(others & self.sets.ready).chain(self.oldest_first(others & self.sets.soon));
        candidates.take(PARTNERS).find(|&other| {
            let Entry { ready, half: Some(partner), .. } = &self.entries[other] else { return false };
            *ready <= self.now + PATIENCE
                && self.has_room(graph, other, limits)
                && parities.pair(half, partner, |reg| graph.code.in_value(reg))
        })
    }

    /// Returns how many cycles that takes.
    #[inline(always)]
    fn issue(&mut self, graph: &mut Graph, slot: usize, out: &mut Vec<Inst>) -> u32 {
        let Entry { position, growth, followers, readers, .. } = self.entries[slot];
        if let Some(lead) = self.lead(slot) {
            graph.pressure.add(lead, growth);
        }
        out.push(graph.code.insts[position as usize]);
        let node = &mut graph.nodes[position as usize];
        let cycles = node.rate.map(|rate| graph.cycles[rate as usize]).unwrap_or_default();
        let done = self.now + u32::from(cycles.latency);
        (node.done, node.slot) = (done, None);
        self.sets.remove(slot, node.memory != Memory::Untouched);
        for follower in each(followers) {
            let entry = &mut self.entries[follower];
            entry.ready = entry.ready.max(if readers >> follower & 1 == 1 { done } else { 0 });
            entry.waits_for &= !(1 << slot);
            if entry.waits_for == 0 {
                self.release(follower);
            }
        }
        if slot == self.oldest % SLOTS {
            let gone = self.sets.occupied.rotate_right(slot as u32).trailing_zeros() as usize;
            (self.oldest, self.sets.crowded) = (self.entered.min(self.oldest + gone), 0);
        }
        cycles.issue.into()
    }
}

impl Sets {
    /// Adds an access, and returns those that it must not pass.
    fn order_access(&mut self, memory: Memory, me: Slots) -> Slots {
        let all = |sets: [Slots; SPACES]| sets.iter().fold(0, |all, set| all | set);
        let (earlier, set) = match memory {
            Memory::Untouched => return 0,
            Memory::ReadsConstant => (self.fences, &mut self.loads[Space::Global as usize]),
            Memory::Reads(space) => (self.stores[space as usize], &mut self.loads[space as usize]),
            Memory::Writes(space) => {
                (self.loads[space as usize] | self.stores[space as usize], &mut self.stores[space as usize])
            }
            Memory::Orders { waits_for_loads } => {
                let earlier = all(self.loads) | all(self.stores);
                self.stores.iter_mut().for_each(|stores| *stores |= me);
                self.fences |= if waits_for_loads { me } else { 0 };
                return earlier;
            }
        };
        *set |= me;
        earlier
    }

    #[inline]
    fn remove(&mut self, slot: usize, is_access: bool) {
        let others = !(1 << slot);
        for set in [&mut self.occupied, &mut self.ready, &mut self.halves, &mut self.scc_readers, &mut self.scc_writers]
        {
            *set &= others;
        }
        if is_access {
            self.loads.iter_mut().chain(&mut self.stores).chain([&mut self.fences]).for_each(|set| *set &= others);
        }
    }
}
