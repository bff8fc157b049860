//! A switch becomes one `If` for each run of cases that fall through to one another.
//!
//! Within a run, each later case has a `Block` that ends where it starts, so that the graph is SPIR-V's own and values
//! dominate what they did before.

use wavelane_spirv::raw::Block;
use wavelane_spirv::{Case, Region, RegionId};

use super::expr::Expr;
use super::flow::{Action, Frame, selection_hint};
use super::types::{Class, Scalar};
use super::{Import, Result};
use crate::{Label, Value};

/// Up to this many cases form a chain of `Else`s, which can become selects. More stand in a row, since a chain holds a
/// mask for each link.
const LONGEST_CHAIN: usize = 8;

#[derive(Clone, Copy, Debug)]
pub(super) struct Switch {
    region: RegionId,
    selector: Value,
    scalar: Scalar,
    exit: Label,
}

impl<'a> Import<'a> {
    pub(super) fn begin_switch(&mut self, frame: &Frame<'a>, header: Block<'a>, region: &Region) -> Result {
        let (tree, merge) = (&frame.plan.tree, region.blocks.end);
        let selector = self.scalar(header.terminator().operand(0)?, Class::Int)?;
        let exit = self.open_block(frame, merge);
        let (&default, listed) = tree.edges(region.blocks.start).split_first().expect("a switch has a default");
        self.spend(listed.len())?;
        for ((value, _), &edge) in header.cases().zip(listed) {
            if edge.region.is_some() && edge != default {
                self.take_if(frame, matches_any(selector, [&value]), edge);
            }
        }
        if default.region.is_some() && default.target != Some(merge) {
            self.take_if(frame, !matches_any(selector, region.cases.iter().flat_map(|case| &case.values)), default);
        }
        if let (Some(first), Some(id)) = (region.cases.first(), tree.blocks()[region.blocks.start as usize].region) {
            let switch = Switch { region: id, selector: selector.value, scalar: selector.scalar, exit };
            self.defer(frame, first.blocks.start, Action::Case(switch, 0));
        }
        Ok(())
    }

    pub(super) fn start_case(&mut self, frame: &Frame<'a>, switch: Switch, index: usize) -> Result {
        let cases = &frame.plan.tree.region(switch.region).cases;
        if index == 0 || !cases[index - 1].falls_through {
            self.start_run(frame, switch, index);
        } else {
            self.builder().end();
        }
        let case = &cases[index];
        if index + 1 < cases.len() {
            self.defer(frame, case.blocks.end, Action::Case(switch, index + 1));
        }
        self.open_joins(frame, Some(switch.region), case.blocks.clone());
        self.spend(1)
    }

    fn start_run(&mut self, frame: &Frame<'a>, switch: Switch, first: usize) {
        let region = frame.plan.tree.region(switch.region);
        let (cases, merge) = (&region.cases, region.blocks.end);
        let end = (first + 1..cases.len()).find(|&index| !cases[index - 1].falls_through).unwrap_or(cases.len());
        let is_chain = cases.len() <= LONGEST_CHAIN;
        match first {
            0 => {}
            _ if is_chain => self.builder().begin_else(),
            _ => self.builder().end(),
        }
        let selector = self.emit.wrap(switch.scalar, switch.selector);
        let enters = |range: std::ops::Range<usize>| enters(selector, cases, range);
        let default_leaves = frame.plan.tree.edges(region.blocks.start)[0].target == Some(merge);
        if end < cases.len() || default_leaves {
            let condition = enters(first..end);
            let label = self.builder().begin_if(condition.value, selection_hint(region));
            self.set_label(frame, merge, if is_chain { label } else { switch.exit });
            if is_chain || end == cases.len() {
                self.defer(frame, merge, Action::End);
            }
        }
        for index in (first + 1..end).rev() {
            let condition = enters(index..index + 1);
            let label = self.builder().begin_block();
            self.set_label(frame, cases[index].blocks.start, label);
            self.builder().jump_if(condition.value, label);
        }
    }
}

/// Whether the switch goes to one of a range of its cases, given that it goes to some case or to the default.
fn enters<'a>(selector: Expr<'a>, cases: &[Case], range: std::ops::Range<usize>) -> Expr<'a> {
    if cases[range.clone()].iter().any(|case| case.is_default) {
        !matches_any(selector, cases[..range.start].iter().chain(&cases[range.end..]).flat_map(|case| &case.values))
    } else {
        matches_any(selector, cases[range].iter().flat_map(|case| &case.values))
    }
}

fn matches_any<'a, 'v>(selector: Expr<'a>, values: impl IntoIterator<Item = &'v u64>) -> Expr<'a> {
    let tests = values.into_iter().map(|&value| selector.equals(selector.emit.constant(selector.scalar, value)));
    tests.reduce(|a, b| a | b).unwrap_or_else(|| selector.emit.boolean(false))
}
