//! Moves each load up, with the arithmetic for its address, as far as its latency asks and the registers allow.

use std::ops::Range;

use wavelane_isa::Rate;

use super::Graph;
use super::node::{Memory, Place, Region, SPACES};
use super::pressure::Words;

/// How many instructions a load may bring along.
const LONGEST_SLICE: usize = 32;
/// When registers are short, a load waits for room for a few more, so that they still go out together. A wait for one
/// scalar load is a wait for all, so those need larger batches.
const BATCH: Words = Words { vector: 8, scalar: 32 };

/// An instruction's new place, whether it is a load, and its old position, packed to sort quickly.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Moved(u64);

impl Moved {
    fn new(place: Place, is_load: bool, at: u32) -> Self {
        Self(u64::from(place.0) << 32 | u64::from(is_load) << 31 | u64::from(at))
    }

    fn place(self) -> Place {
        Place((self.0 >> 32) as u32)
    }

    fn at(self) -> u32 {
        self.0 as u32 & i32::MAX as u32
    }
}

#[derive(Default)]
pub struct LoadMover {
    /// The instructions that have moved, in their new order.
    moved: Vec<Moved>,
    /// How many of those lie in the regions that have been listed.
    listed: usize,
    slice: Vec<u32>,
    growths: Vec<Words>,
    order: Vec<u32>,
}

impl LoadMover {
    /// `far` limits the pressure for loads that leave the compute unit, and `near` for the rest.
    pub fn run(&mut self, graph: &mut Graph, regions: &[Region], near: Words, far: Words) {
        self.moved.clear();
        self.listed = 0;
        for Region { insts: region, .. } in regions {
            // The earliest places for loads from each space, and for those of constants.
            let (mut floors, mut constant_floor) = ([region.start; SPACES], region.start);
            let mut batches = [0; Rate::ALL.len()];
            for at in region.clone() {
                let node = &graph.nodes[at as usize];
                let floor = match node.memory {
                    Memory::Untouched => continue,
                    Memory::ReadsConstant => constant_floor,
                    Memory::Reads(space) => floors[space as usize],
                    Memory::Writes(space) => {
                        floors[space as usize] = at + 1;
                        continue;
                    }
                    Memory::Orders { waits_for_loads } => {
                        floors = [at + 1; SPACES];
                        constant_floor = if waits_for_loads { at + 1 } else { constant_floor };
                        continue;
                    }
                };
                if let Some(rate @ (Rate::VectorMemory | Rate::Lds | Rate::ScalarMemory)) = node.rate {
                    let floor = Place::ahead_of(floor.max(at.saturating_sub(reach(graph, rate))));
                    self.hoist(
                        graph,
                        at,
                        floor,
                        &mut batches[rate as usize],
                        if rate == Rate::VectorMemory { far } else { near },
                    );
                }
            }
        }
        // Addresses come first, so that the loads form a clause.
        for moved in &mut self.moved {
            let node = &graph.nodes[moved.at() as usize];
            *moved = Moved::new(node.place, node.memory != Memory::Untouched, moved.at());
        }
        self.moved.sort_unstable();
    }

    /// `batch` is the position that the last load of this kind went to.
    fn hoist(&mut self, graph: &mut Graph, load: u32, floor: Place, batch: &mut u32, limits: Words) {
        let floor = self.find_slice(graph, load, floor);
        self.slice.retain(|&at| graph.nodes[at as usize].place > floor);
        self.growths.clear();
        self.growths.extend(self.slice.iter().map(|&at| graph.growth(at)));
        let need = self.growths.iter().fold(Words::default(), |sum, growth| Words {
            vector: sum.vector + growth.vector,
            scalar: sum.scalar + growth.scalar,
        });
        let earliest = |need| earliest_with_room(graph, floor.position(), load, need, limits);
        let mut position = earliest(need);
        if position > floor.position().max(*batch) {
            let is_scalar = graph.nodes[load as usize].rate == Some(Rate::ScalarMemory);
            let more =
                if is_scalar { Words { scalar: BATCH.scalar, ..need } } else { Words { vector: BATCH.vector, ..need } };
            position =
                Some(earliest(more)).filter(|&roomy| roomy < load || is_scalar).map_or(position, |it| it.max(position));
        }
        while position < load && graph.nodes[position as usize].needs_scc() {
            position += 1;
        }
        *batch = position;
        if position >= load {
            return;
        }
        let place = floor.max(Place::ahead_of(position));
        for (&at, &growth) in self.slice.iter().zip(&self.growths) {
            let node = &mut graph.nodes[at as usize];
            if node.place > place {
                let is_first_move = node.place == Place::at(at);
                self.moved.extend(is_first_move.then(|| Moved::new(place, false, at)));
                graph.pressure.add(position..node.place.position() + u32::from(is_first_move), growth);
                node.place = place;
            }
        }
    }

    /// Lists the load and what it would bring along to `floor`, and raises that past anything that cannot come.
    fn find_slice(&mut self, graph: &Graph, load: u32, mut floor: Place) -> Place {
        self.slice.clear();
        self.slice.push(load);
        let mut visited = 0;
        while let Some(&user) = self.slice.get(visited) {
            visited += 1;
            for source in graph.code.insts[user as usize].srcs.iter().filter(|source| source.is_register()) {
                let Some(writer) = graph.lives[source.reg()].start.checked_sub(1) else { continue };
                let node = &graph.nodes[writer as usize];
                let is_arithmetic = node.memory == Memory::Untouched && node.rate != Some(Rate::Lds);
                if node.place < floor || (is_arithmetic && node.place == floor) || self.slice.contains(&writer) {
                    continue;
                }
                match moves_with(graph, writer).filter(|_| is_arithmetic && self.slice.len() < LONGEST_SLICE) {
                    Some(group) => self.slice.extend(group),
                    None => floor = node.place.next(),
                }
            }
        }
        floor
    }

    /// Whether anything has moved in the next region.
    pub fn has_changed(&self, region: &Region) -> bool {
        self.moved.get(self.listed).is_some_and(|moved| region.insts.contains(&moved.at()))
    }

    /// The positions of a region's instructions, in their new order. Regions must be asked for in order.
    pub fn order(&mut self, graph: &Graph, region: Range<u32>) -> &[u32] {
        self.order.clear();
        for at in region {
            while let Some(&moved) = self.moved.get(self.listed).filter(|moved| moved.place() <= Place::at(at)) {
                self.order.push(moved.at());
                self.listed += 1;
            }
            if graph.nodes[at as usize].place == Place::at(at) {
                self.order.push(at);
            }
        }
        &self.order
    }
}

/// How many instructions ahead a load is worth issuing. Pairs issue two in a cycle, and a busy memory is slower.
fn reach(graph: &Graph, rate: Rate) -> u32 {
    let cycles = graph.cycles[rate as usize];
    u32::from(2 * cycles.latency / cycles.issue) + 24
}

/// The instructions that must move together, if this one can move at all. SCC may only pass between two neighbours.
fn moves_with(graph: &Graph, at: u32) -> Option<Range<u32>> {
    let node = &graph.nodes[at as usize];
    if !(node.reads_scc || node.writes_scc && node.keeps_scc) {
        return Some(at..at + 1);
    }
    let first = at.checked_sub(node.reads_scc.into())?;
    let [writer, reader] = graph.nodes.get(first as usize..)?.first_chunk()?;
    let is_closed = writer.writes_scc && !writer.reads_scc && reader.reads_scc && !reader.keeps_scc;
    (is_closed && reader.is_in_region && writer.is_in_region).then_some(first..first + 2)
}

/// The first position from `floor` on, from which `need` more registers are free until `load`.
fn earliest_with_room(graph: &Graph, floor: u32, load: u32, need: Words, limits: Words) -> u32 {
    let first = |file: &[i32], need: i32, limit: i32| {
        let live = file.get(floor as usize..=load as usize).filter(|_| need > 0).unwrap_or_default();
        live.iter().rposition(|live| live + need > limit).map_or(floor, |full| floor + full as u32 + 1)
    };
    first(&graph.pressure.vector, need.vector, limits.vector).max(first(
        &graph.pressure.scalar,
        need.scalar,
        limits.scalar,
    ))
}
