//! The runs of one shader under one watch, and the means to make more.

use std::cell::RefCell;
use std::rc::Rc;

use super::{Constructs, Inputs, Scenario, Simulator, Trace, Watch};
use crate::analysis::Program;

pub(crate) struct Study<'a> {
    pub program: &'a Program<'a>,
    /// By function.
    pub constructs: &'a [Constructs],
    pub lanes: usize,
    pub inputs: RefCell<Inputs>,
    pub simulator: Simulator<'a>,
    /// As [`Simulator::explore`] gives them.
    pub traces: Vec<Rc<Trace>>,
}

impl<'a> Study<'a> {
    /// With `only_size`, no other size of subgroups is tried.
    pub fn new(
        program: &'a Program<'a>,
        constructs: &'a [Constructs],
        lanes: usize,
        watch: Watch,
        only_size: Option<usize>,
    ) -> Self {
        let (simulator, mut inputs) = (Simulator::new(program, constructs, lanes, watch), Inputs::default());
        let traces = simulator.explore(&mut inputs, only_size).into_iter().map(Rc::new).collect();
        Self { program, constructs, lanes, inputs: RefCell::new(inputs), simulator, traces }
    }

    /// A simulator that also watches what `add` adds.
    pub fn look_closer(&self, add: impl FnOnce(&mut Watch)) -> Simulator<'a> {
        let mut watch = self.simulator.watch.clone();
        add(&mut watch);
        Simulator::new(self.program, self.constructs, self.lanes, watch)
    }

    pub fn run(&self, simulator: &Simulator<'_>, scenario: &Scenario, subgroup_size: usize) -> Trace {
        simulator.run(&mut self.inputs.borrow_mut(), scenario.clone(), subgroup_size)
    }
}
