//! Picks the intervals to spill, so that the pressure on each register file stays under a limit, and gives each a slot.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use index_vec::{IndexVec, index_vec};

use super::intervals::{Intervals, Range};
use super::pressure::Pressure;
use crate::machine::{Class, Code, Flow, Kind, Operand, Reg};

/// A guess at how often a loop's body runs, and the depth past which that guess means nothing.
const LOOP_WEIGHT: u64 = 4;
const DEEPEST_WEIGHED_LOOP: u32 = 6;
/// A slot costs this many times as much as loading an argument again, which needs no store and no VGPR.
const SLOT_WEIGHT: u64 = 8;

/// Something for the SGPRs and for the VGPRs.
#[derive(Clone, Copy)]
pub struct ByFile<T>([T; 2]);

impl<T: Copy> ByFile<T> {
    pub fn both(item: T) -> Self {
        Self([item; 2])
    }
}

impl<T> std::ops::Index<Class> for ByFile<T> {
    type Output = T;

    fn index(&self, class: Class) -> &T {
        &self.0[usize::from(class != Class::Scalar)]
    }
}

impl<T> std::ops::IndexMut<Class> for ByFile<T> {
    fn index_mut(&mut self, class: Class) -> &mut T {
        &mut self.0[usize::from(class != Class::Scalar)]
    }
}

pub struct Spills {
    /// The slot or the argument that holds each spilled register. Coalesced registers share theirs.
    pub homes: IndexVec<Reg, Option<Operand>>,
    pub scalar_slots: u32,
    /// The address from which arguments are loaded.
    pub argument_address: Operand,
    pub limits: ByFile<u32>,
    /// That of the intervals that are not spilled.
    pub pressure: ByFile<Pressure>,
}

impl Spills {
    pub fn choose(code: &Code, flow: &Flow, intervals: &Intervals, limits: ByFile<u32>) -> Self {
        let (mut homes, argument_address) = arguments(code, intervals);
        let costs = costs(code, flow, intervals, &homes);
        let order = order_of_definition(code, intervals);
        let mut is_spilled = index_vec![false; code.regs.len()];
        let mut scalar_slots = 0;
        let pressure = ByFile([Class::Scalar, Class::Vector].map(|class| {
            let leaders =
                code.regs.indices().filter(|&reg| intervals.leader(reg) == reg && code.regs[reg].class == class);
            let mut ranges: Vec<_> =
                leaders.flat_map(|reg| intervals.ranges(reg).iter().map(move |&it| (it, reg))).collect();
            ranges.sort_unstable_by_key(|&(range, reg)| (range.start, order[reg]));
            let arrays = code.array_extent().filter(|_| class == Class::Vector).map(|extent| Range::of_insts(&extent));
            let limit = |range: Range| {
                let meets_arrays = arrays.is_some_and(|arrays| arrays.start < range.end && range.start < arrays.end);
                limits[class].saturating_sub(if meets_arrays { code.array_words } else { 0 })
            };
            let mut victims = pick_victims(&ranges, intervals, &costs, class, limit, &mut is_spilled);
            victims.sort_unstable_by_key(|&victim| (intervals[victim].extent.start, order[victim]));
            let slots = give_slots(victims, intervals, class, &mut homes);
            if class == Class::Scalar {
                scalar_slots = slots;
            }
            let kept = ranges.iter().filter(|(_, reg)| !is_spilled[*reg]).map(|&(range, _)| range);
            Pressure::new(2 * code.insts.len(), kept.chain((0..code.array_words).filter_map(|_| arrays)))
        }));
        let leaders = code.regs.indices().map(|reg| intervals.leader(reg));
        let homes = leaders.map(|leader| homes[leader].filter(|_| is_spilled[leader])).collect();
        Self { homes, scalar_slots, argument_address, limits, pressure }
    }
}

/// The registers that only ever hold one of the kernel's arguments, and the address of those.
fn arguments(code: &Code, intervals: &Intervals) -> (IndexVec<Reg, Option<Operand>>, Operand) {
    let (mut homes, mut address) = (index_vec![None; code.regs.len()], Operand::NONE);
    for inst in code.insts.iter().filter(|inst| inst.kind == Kind::LoadArguments) {
        address = inst.srcs[0];
        for (word, reg) in (inst.mods.offset as u32 / 4..).zip(inst.defs[0].regs()) {
            // Only a launch value is sure to stay in its registers.
            let can_reload = intervals.is_alone(reg) && intervals[intervals.leader(address.reg())].fixed.is_some();
            homes[reg] = can_reload.then_some(Operand::numbered(Class::Argument, word));
        }
    }
    (homes, address)
}

/// Breaks ties, so that the result does not depend on how the registers happen to be numbered.
fn order_of_definition(code: &Code, intervals: &Intervals) -> IndexVec<Reg, usize> {
    let mut order = index_vec![usize::MAX; code.regs.len()];
    let defs = code.insts.iter().flat_map(|inst| inst.defs).filter(|def| def.is_register());
    for (position, leader) in defs.flat_map(Operand::regs).map(|reg| intervals.leader(reg)).enumerate() {
        order[leader] = order[leader].min(position);
    }
    order
}

/// What spilling each interval would add, with loops weighed in.
fn costs(
    code: &Code,
    flow: &Flow,
    intervals: &Intervals,
    arguments: &IndexVec<Reg, Option<Operand>>,
) -> IndexVec<Reg, u64> {
    let mut costs = index_vec![0; code.regs.len()];
    for block in code.blocks.indices() {
        let weight = LOOP_WEIGHT.pow(flow.loop_depth(block).min(DEEPEST_WEIGHED_LOOP));
        let operands = code.insts_of(block).iter().flat_map(|inst| inst.defs.iter().chain(&inst.srcs));
        for reg in operands.filter(|operand| operand.is_register()).flat_map(|operand| operand.regs()) {
            costs[intervals.leader(reg)] += if arguments[reg].is_some() { weight } else { SLOT_WEIGHT * weight };
        }
    }
    costs
}

/// Wherever too many intervals are live, picks those that free the longest stretch for their cost.
fn pick_victims(
    ranges: &[(Range, Reg)],
    intervals: &Intervals,
    costs: &IndexVec<Reg, u64>,
    class: Class,
    limit: impl Fn(Range) -> u32,
    is_spilled: &mut IndexVec<Reg, bool>,
) -> Vec<Reg> {
    /// Keeps the quotient of a length and a cost exact enough.
    const SCALE: u64 = 1 << 24;
    let (mut ends, mut candidates, mut victims) = (BinaryHeap::new(), BinaryHeap::new(), Vec::new());
    let (mut is_live, mut live) = (index_vec![false; costs.len()], 0);
    for (order, &(range, reg)) in ranges.iter().enumerate() {
        while let Some(&Reverse((_, ended))) = ends.peek().filter(|Reverse((end, _))| *end <= range.start) {
            ends.pop();
            live -= u32::from(std::mem::take(&mut is_live[ended]));
        }
        if is_spilled[reg] {
            continue;
        }
        (is_live[reg], live) = (true, live + 1);
        ends.push(Reverse((range.end, reg)));
        // A value that dies at the next instruction would need a register there all the same.
        if intervals[reg].fixed.is_none() && intervals[reg].extent.instructions() > 1 {
            candidates.push((SCALE * u64::from(intervals[reg].extent.instructions()) / costs[reg].max(1), order, reg));
        }
        while live > limit(range)
            && let Some((.., victim)) = candidates.pop()
        {
            if !is_live[victim] {
                continue;
            }
            // To use a vector tuple that is spilled in part would take a second one. Scalar tuples are mostly read by word.
            let (first, words) =
                if class == Class::Vector { (intervals.first_of_tuple(victim), usize::MAX) } else { (victim, 1) };
            for word in intervals.tuple_from(first).take(words) {
                is_spilled[word] = true;
                live -= u32::from(std::mem::take(&mut is_live[word]));
                victims.push(word);
            }
        }
    }
    victims
}

/// The victims are in order of their starts. Those whose extents do not overlap share a slot. Returns how many slots there are.
fn give_slots(
    mut victims: Vec<Reg>,
    intervals: &Intervals,
    class: Class,
    homes: &mut IndexVec<Reg, Option<Operand>>,
) -> u32 {
    let class = if class == Class::Scalar { Class::ScalarSlot } else { Class::VectorSlot };
    victims.retain(|&victim| homes[victim].is_none());
    let mut taken = BinaryHeap::new();
    for victim in victims {
        let extent = intervals[victim].extent;
        let is_free = taken.peek().is_some_and(|&Reverse((end, _))| end <= extent.start);
        let slot = is_free.then(|| taken.pop()).flatten().map_or(taken.len() as u32, |Reverse((_, slot))| slot);
        taken.push(Reverse((extent.end, slot)));
        homes[victim] = Some(Operand::numbered(class, slot));
    }
    taken.len() as u32
}
