//! Finds the cheapest instructions that make each lane read a given other lane.
//!
//! ```
//! use wavelane_isa::exchange::{Lanes, Pattern, solve};
//! use wavelane_isa::{Target, Wave};
//!
//! let pattern = Pattern::new(Wave::W32, |lane| Some(lane ^ 5));
//! let plan = solve(Target::by_name("gfx1100")?, &pattern, Lanes::Any).expect("one DPP move");
//! assert_eq!(plan.cost(), 1);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod overlay;
mod pattern;
mod plan;
mod single;

pub use pattern::Pattern;
pub use plan::{Input, Move, Plan, Registers, Step};

use crate::dpp::DppCtrl;
use crate::{Op, Target, Wave};
use pattern::lanes_of;

/// Which lanes are on where the exchange runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Lanes {
    /// Every lane of the wave, so a value may pass through any of them.
    All,
    /// Any of them. A lane that is on gets its value if its source lane is on too, and no other lane is written.
    Any,
}

/// `ds_bpermute` and two instructions for its addresses.
const BPERMUTE_COST: u32 = plan::LDS_COST + 2;

/// The cheapest plan for the pattern, or `None` if `ds_bpermute` costs no more than any that the search finds.
///
/// The search covers every single move, pairs in which one feeds the other, masked DPP moves laid over those, and
/// a few lanes patched in one by one. Of two plans that cost the same, it picks one that works with any lanes on.
pub fn solve(target: &Target, pattern: &Pattern, lanes: Lanes) -> Option<Plan> {
    if pattern.crossing(u8::MAX) == 0 {
        return Some(Plan::EMPTY);
    }
    if let Some(lane) = pattern.only_source() {
        return Some(Plan::EMPTY.then(Move::Readlane(lane), Input::Source));
    }
    // Where it cannot cross between the halves of a wave, it has to run twice.
    let runs = if target.wide_bpermute || pattern.crossing(32) == 0 { 1 } else { 2 };
    Search { target, lanes }.best(pattern, runs * BPERMUTE_COST - 1)
}

struct Search<'a> {
    target: &'a Target,
    lanes: Lanes,
}

/// The best plan so far, among those within a budget.
struct Best {
    plan: Option<Plan>,
    budget: u32,
}

impl Best {
    fn offer(&mut self, plan: Option<Plan>) {
        let rank = |plan: &Plan| (plan.cost(), plan.needs_all_lanes());
        if let Some(plan) = plan.filter(|plan| plan.cost() <= self.budget)
            && self.plan.is_none_or(|best| rank(&plan) < rank(&best))
        {
            (self.plan, self.budget) = (Some(plan), plan.cost());
        }
    }
}

impl Search<'_> {
    /// A plan that leaves its result in a VGPR of its own and costs at most `budget`.
    fn best(&self, pattern: &Pattern, budget: u32) -> Option<Plan> {
        let mut best = Best { plan: None, budget };
        best.offer(self.single(pattern));
        // A plan of several moves costs at least 2, so it cannot be better.
        if best.budget < 2 || best.plan.is_some() && best.budget == 2 {
            return best.plan;
        }
        self.overlays(pattern, &mut best);
        if self.lanes == Lanes::All {
            self.chains(pattern, &mut best);
            self.patches(pattern, &mut best);
        }
        best.plan
    }

    fn single(&self, pattern: &Pattern) -> Option<Plan> {
        if let Some(exchange) = single::find(self.target, pattern) {
            return Some(Plan::EMPTY.then(exchange, Input::Source));
        }
        let read = Move::Readlane(pattern.only_source()?);
        Some(Plan::EMPTY.then(read, Input::Source).then(Move::Copy, Input::Scalar))
    }

    /// Tries plans in which a masked DPP move gives some lanes their values, after a plan for the other lanes.
    fn overlays(&self, pattern: &Pattern, best: &mut Best) {
        let mut widest = None;
        overlay::each(self.target, pattern, self.lanes, |overlay| {
            best.offer(self.single(&pattern.without(overlay.served)).map(|plan| plan.under(overlay.dpp)));
            if widest.is_none_or(|widest: overlay::Overlay| overlay.served.count_ones() > widest.served.count_ones()) {
                widest = Some(overlay);
            }
        });
        // Recursing is worth it only if moves that each fill this many lanes could fill them all within the budget.
        let lanes = pattern.cared().count_ones();
        if let Some(overlay) =
            widest.filter(|widest| best.budget > 2 && widest.served.count_ones() * best.budget >= lanes)
        {
            best.offer(
                self.best(&pattern.without(overlay.served), best.budget - 1).map(|plan| plan.under(overlay.dpp)),
            );
        }
    }

    /// Tries plans of two moves, in which the first is a permutation and the second reads its result.
    fn chains(&self, pattern: &Pattern, best: &mut Best) {
        use DppCtrl::*;
        let mut try_after = |carrier: Move, rest: Pattern| {
            let second = single::find(self.target, &rest);
            best.offer(second.map(|second| Plan::EMPTY.then(carrier, Input::Source).then(second, Input::Previous)));
        };
        if pattern.wave() == Wave::W64 && self.target.has(Op::VPermlane64B32) {
            try_after(Move::Permlane64, pattern.after(|lane| lane ^ 32));
        }
        // Only CDNA needs these. On RDNA, one permlane does all that two moves within a row can.
        if self.target.dpp_wave_controls {
            let rotations = (1..16).map(|by| (RowRor(by), RowRor(16 - by)));
            let others =
                [(RowHalfMirror, RowHalfMirror), (RowMirror, RowMirror), (WaveRol1, WaveRor1), (WaveRor1, WaveRol1)];
            for (carrier, inverse) in others.into_iter().chain(rotations) {
                let place = |lane: u8| inverse.source_lane(lane.into(), Wave::W64).unwrap_or(0) as u8;
                try_after(Move::whole(carrier), pattern.after(place));
            }
        }
    }

    /// Tries plans in which the few lanes with the most distant sources use `v_readlane` and `v_writelane`.
    fn patches(&self, pattern: &Pattern, best: &mut Best) {
        for far in [32, 32 | 16, u8::MAX].map(|bits| pattern.crossing(bits)) {
            let Some(budget) = best.budget.checked_sub(2 * far.count_ones()).filter(|_| far != 0) else { continue };
            let patch = |plan: Plan, lane: usize| plan.patched(lane as u8, pattern.sources[lane]);
            best.offer(self.best(&pattern.without(far), budget).map(|plan| lanes_of(far).fold(plan, patch)));
        }
    }
}
