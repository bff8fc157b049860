//! Which values of a kernel may differ between the lanes of a wave.
//!
//! Data flow alone settles most of them, in one cheap sweep. The uniformity analysis gets only those that are left.

mod graph;
mod sweep;
#[cfg(test)]
mod tests;

use wavelane_uniformity::{Context, Merge, Rule, Storage, Uniformity, verify};

use crate::properties::LaneRule;
use crate::{Kernel, Op, Value};
use graph::Graph;
use sweep::{State, Sweep};

/// The verdicts on one kernel. It keeps its memory for the next.
#[derive(Debug, Default)]
pub struct Divergence {
    sweep: Sweep,
    graph: Graph,
    storage: Storage,
    divergent: Vec<u32>,
}

impl Divergence {
    pub fn compute(&mut self, kernel: &Kernel) {
        self.sweep.run(kernel);
        if !self.sweep.states.contains(&State::Open) {
            return;
        }
        self.graph.read(kernel, &self.sweep);
        let view = View { kernel, graph: &self.graph, states: &self.sweep.states };
        debug_assert_eq!(verify(&view).err().map(|violation| violation.to_string()), None, "in\n{kernel}");
        let uniformity = Uniformity::compute_in(&view, std::mem::take(&mut self.storage));
        let is_divergent = |&value: &u32| uniformity.is_divergent_at_def(value);
        self.divergent.clear();
        self.divergent.extend(self.graph.listed.iter().copied().filter(is_divergent));
        self.storage = uniformity.into_storage();
        for &value in &self.divergent {
            self.sweep.states[value as usize] = State::Divergent;
        }
    }

    /// Whether the active lanes may disagree on `value` or, for an `If`, on its condition.
    ///
    /// - A `Param` is uniform only if all lanes that arrive hold the same value, by whichever jump and on whichever
    ///   iteration. `Undef` counts as a value of its own.
    /// - A `Shuffle` of a uniform word is uniform, so it must compile to a copy: an exchange could read inactive lanes.
    #[inline]
    pub fn is_divergent(&self, value: Value) -> bool {
        self.sweep.states[value.index()] == State::Divergent
    }
}

/// A kernel as the analysis sees it. Instructions and values are positions in the list.
struct View<'a> {
    kernel: &'a Kernel,
    graph: &'a Graph,
    states: &'a [State],
}

impl View<'_> {
    /// The block that a `Param` starts, and the `Param`'s place among those of its construct.
    #[inline]
    fn locate(&self, param: u32) -> (u32, usize) {
        let first = self.kernel.first_param(Value(self.kernel.inst(Value(param)).imm)).0;
        (self.graph.block_after(first - 1), (param - first) as usize)
    }
}

impl Context for View<'_> {
    type Function = ();
    type Block = u32;
    type Inst = u32;
    type Value = u32;
    type Use = (u32, usize);

    fn function(&self) {}

    fn blocks(&self) -> impl Iterator<Item = u32> {
        0..self.graph.blocks.len() as u32
    }

    fn successors(&self, block: u32) -> impl Iterator<Item = u32> {
        self.graph.block(block).successors().iter().copied()
    }

    fn merge(&self, header: u32) -> Option<Merge<u32>> {
        self.graph.block(header).merge.map(Merge::at)
    }

    fn inputs(&self) -> impl Iterator<Item = (u32, Rule)> {
        let rule = |input| if self.states[input as usize] == State::Divergent { Rule::Divergent } else { Rule::Pure };
        self.graph.inputs.iter().map(move |&input| (input, rule(input)))
    }

    fn instructions(&self, block: u32) -> impl Iterator<Item = u32> {
        self.graph.instructions(block).iter().copied()
    }

    fn results(&self, inst: u32) -> impl Iterator<Item = u32> {
        std::iter::once(inst)
    }

    #[inline]
    fn operands(&self, inst: u32) -> impl Iterator<Item = u32> {
        let is_param = matches!(self.kernel.inst(Value(inst)).op, Op::Param);
        let mut own = self.kernel.args(Value(inst)).iter().copied();
        let mut jumps = is_param
            .then(|| self.locate(inst))
            .map(|(block, place)| self.graph.jumps_to(block).map(move |(_, jump)| self.kernel.args(jump)[place]));
        std::iter::from_fn(move || own.next().or_else(|| jumps.as_mut()?.next())).map(|value| value.0)
    }

    fn incoming(&self, param: u32) -> impl Iterator<Item = u32> {
        self.graph.jumps_to(self.locate(param).0).map(|(from, _)| from)
    }

    #[inline]
    fn rule(&self, inst: u32) -> Rule {
        match self.kernel.inst(Value(inst)).lane_rule(self.kernel.interface.wave_size) {
            LaneRule::Divergent | LaneRule::Unexpanded => Rule::Divergent,
            LaneRule::Uniform => Rule::Uniform,
            LaneRule::Pure => Rule::Pure,
            LaneRule::Operands => Rule::Operands,
            LaneRule::EitherOperand => Rule::Custom,
            LaneRule::Phi => Rule::Phi,
        }
    }

    fn is_uniform_given(&self, _shuffle: u32, uniform_operands: &[bool]) -> bool {
        uniform_operands.contains(&true)
    }

    fn are_equal(&self, a: u32, b: u32) -> bool {
        self.kernel.inst(Value(a)) == self.kernel.inst(Value(b)) && self.rule(a) == Rule::Pure
    }
}
