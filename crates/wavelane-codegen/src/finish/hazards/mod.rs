//! The dependencies between ALU instructions that the hardware leaves to the compiler.
//!
//! `docs/errata.md` gives each rule's source. The one on `v_cmpx` and permutes takes a real instruction, as does the
//! one on WMMA, so lowering sees to those.

mod forwarding;
mod matrix;
mod scalar_writes;
mod wait_states;

use wavelane_isa::{Target, Wave};

use super::flow::{self, State};
use super::slot::Code;

/// The last few events of some kind. At a join, the events of all predecessors are kept.
#[derive(Debug)]
struct Recent<Event>(Vec<Event>);

impl<Event> Default for Recent<Event> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<Event: Copy + PartialEq> State for Recent<Event> {
    fn merge(&mut self, other: &Self) -> bool {
        let known = self.0.len();
        for event in &other.0 {
            if !self.0.contains(event) {
                self.0.push(*event);
            }
        }
        self.0.len() > known
    }

    fn clear(&mut self) {
        self.0.clear();
    }
}

/// Each analysis's state at each label.
#[derive(Debug, Default)]
pub struct Buffers {
    wait_states: Vec<wait_states::History>,
    products: Vec<Recent<matrix::Product>>,
    forwarding: Vec<Recent<forwarding::Write>>,
    masks: Vec<scalar_writes::MaskReads>,
    scalars: Vec<scalar_writes::ScalarWrites>,
}

pub fn fix(code: &mut Code, target: &Target, wave: Wave, buffers: &mut Buffers) {
    let hazards = target.hazards;
    if hazards.wait_states && code.has_matrix_product {
        let step =
            |state: &mut Recent<_>, code: &mut Code, at| matrix::step(&mut state.0, &mut code.slots[at], target, wave);
        flow::run(code, &mut buffers.products, step);
    }
    if hazards.wait_states {
        flow::run(code, &mut buffers.wait_states, |state, code, at| state.step(&mut code.slots[at], wave));
    }
    let rules = forwarding::Rules {
        transcendentals: hazards.transcendental_use,
        exec_changes: hazards.partial_forwarding && wave == Wave::W64,
    };
    if rules.exec_changes || rules.transcendentals && code.has_transcendental {
        flow::run(code, &mut buffers.forwarding, |state, code, at| rules.step(&mut state.0, &mut code.slots[at]));
    }
    if hazards.mask_write && wave == Wave::W64 {
        flow::run(code, &mut buffers.masks, |state, code, at| state.step(&mut code.slots[at..]));
    }
    if hazards.sgpr_read {
        flow::run(code, &mut buffers.scalars, |state, code, at| state.step(&mut code.slots[at]));
    }
}
