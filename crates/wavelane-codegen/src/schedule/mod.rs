//! Orders the instructions of each block to hide latency, with no more registers than an occupancy allows.
//!
//! Nothing crosses a write of EXEC, so those cut a block into *regions*. First [`loads`] moves each load up its region
//! as far as the registers allow. Then [`window`] walks the region cycle by cycle, fills each stall with a later
//! instruction, and pairs instructions for VOPD. Both charge every move to [`pressure`].

mod loads;
mod node;
mod pressure;
mod window;

use wavelane_isa::{Cycles, Rate};

use crate::finish::ALLOCATABLE_SGPRS;
use crate::machine::{Class, Code, Flow, Inst, Kind, LaneExit, Operand};
use crate::parity::Parities;
use loads::LoadMover;
use node::{Node, Region};
use pressure::{Lives, Pressure, Words};
use window::Window;

/// A kernel gives up a step of occupancy, if that is what it takes to have this many VGPRs for loads from global memory.
const VGPRS_FOR_LOADS: u32 = 16;
/// Loads leave this many for the window.
const VGPRS_FOR_THE_WINDOW: u32 = 4;
/// The allocator leaves holes between tuples, so the pressure stays under this share of the registers.
const USABLE_SIXTEENTHS: u32 = 14;
const SHORTEST_HOT_REGION: usize = 128;
const SHORTEST_HOT_REGION_IN_LOOP: usize = 8;

#[derive(Default)]
pub struct Scheduler {
    lives: Lives,
    pressure: Pressure,
    nodes: Vec<Node>,
    regions: Vec<Region>,
    mover: LoadMover,
    window: Box<Window>,
    parities: Parities,
}

/// What both steps work on. Positions are those of the code as it came.
struct Graph<'a> {
    code: &'a Code,
    lives: &'a Lives,
    nodes: &'a mut [Node],
    pressure: &'a mut Pressure,
    cycles: [Cycles; Rate::ALL.len()],
}

impl Graph<'_> {
    #[inline]
    fn growth(&self, position: u32) -> Words {
        self.lives.growth(&self.code.insts[position as usize])
    }
}

impl Scheduler {
    pub fn run(&mut self, code: &mut Code, flow: &Flow, pairs: bool, spare: &mut Vec<Inst>) {
        let Self { lives, pressure, nodes, regions, mover, window, parities } = self;
        lives.compute(code, flow);
        pressure.compute(code, lives);
        node::describe(code, flow, lives, nodes, regions);
        let cycles = Rate::ALL.map(|rate| code.target.cycles(rate, code.wave));
        let mut graph = Graph { code, lives, nodes, pressure, cycles };

        let highest = graph.pressure.highest();
        let [near, far] =
            [0, VGPRS_FOR_LOADS].map(|more| limits(vgprs_for(code, highest + more), VGPRS_FOR_THE_WINDOW));
        mover.run(&mut graph, regions, near, far);

        let vgprs = vgprs_for(code, graph.pressure.highest());
        let mut parities = (pairs && code.issues_pairs()).then_some(parities);
        if let Some(parities) = parities.as_mut().filter(|_| regions.iter().any(is_hot)) {
            relate_copies(code, parities);
        }
        window.start_kernel();
        spare.clear();
        spare.reserve(code.insts.len());
        for region in regions.iter() {
            if !is_hot(region) && !mover.has_changed(region) {
                continue;
            }
            spare.extend_from_slice(&code.insts[spare.len()..region.insts.start as usize]);
            let order = mover.order(&graph, region.insts.clone());
            if is_hot(region) {
                window.run(&mut graph, order, limits(vgprs, 0), parities.as_deref_mut(), spare);
            } else {
                spare.extend(order.iter().map(|&at| code.insts[at as usize]));
            }
        }
        spare.extend_from_slice(&code.insts[spare.len()..]);
        std::mem::swap(&mut code.insts, spare);
        code.vgprs.planned = vgprs;
    }
}

/// Whether the window has enough to gain. In a short region, a stall is nothing beside one wait for memory.
fn is_hot(region: &Region) -> bool {
    region.insts.len() >= if region.is_in_loop { SHORTEST_HOT_REGION_IN_LOOP } else { SHORTEST_HOT_REGION }
}

/// All the VGPRs that come with the best occupancy that a pressure allows.
fn vgprs_for(code: &Code, pressure: u32) -> u32 {
    let (target, wave) = (code.target, code.wave);
    let needed = (pressure * 16).div_ceil(USABLE_SIXTEENTHS);
    target.vgprs_for_waves(wave, target.waves_per_simd(wave, needed)).max(code.vgprs.planned).min(code.vgprs.goal)
}

fn limits(vgprs: u32, reserve: u32) -> Words {
    let usable = |registers: u32| (registers * USABLE_SIXTEENTHS / 16) as i32;
    Words { vector: usable(vgprs) - reserve as i32, scalar: usable(ALLOCATABLE_SGPRS.into()) }
}

/// The two sides of a copy will most likely share a register.
fn relate_copies(code: &Code, parities: &mut Parities) {
    parities.reset(code.regs.len());
    let mut relate = |to: Operand, from: Operand| {
        if (to.class, from.class) == (Class::Vector, Class::Vector) {
            parities.require(code.in_value(to.reg()), code.in_value(from.reg()), false);
        }
    };
    for block in code.blocks.indices().filter(|&block| matches!(code.blocks[block].lanes, LaneExit::Jump(_))) {
        code.args_of(block).iter().for_each(|arg| relate(arg.to, arg.from));
    }
    for collect in code.insts.iter().filter(|inst| inst.kind == Kind::Collect) {
        let mut first = 0;
        for &part in &collect.srcs {
            relate(collect.defs[0].word(first), part);
            first += usize::from(part.words);
        }
    }
}
