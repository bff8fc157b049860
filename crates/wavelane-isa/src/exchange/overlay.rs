//! Masked DPP moves that give some lanes of a pattern their values and leave the others unchanged.

use super::{Lanes, Pattern, single};
use crate::{Dpp16, DppCtrl, Target};

#[derive(Clone, Copy)]
pub(super) struct Overlay {
    pub dpp: Dpp16,
    /// The lanes that get the value that they want.
    pub served: u64,
}

/// Visits each control that gives some lane its value, with each maximal row and bank mask under which no lane gets a
/// wrong one.
pub(super) fn each(target: &Target, pattern: &Pattern, lanes: Lanes, mut visit: impl FnMut(Overlay)) {
    let by_lane = pattern.pairs().flat_map(|(lane, source)| single::controls(target, lane, source));
    let by_quad = (0..16).filter_map(|quad| single::quad_perm(pattern.without(!(15 << (4 * quad))).pairs()));
    let mut seen = [false; 0x170];
    for ctrl in by_lane.chain(by_quad) {
        if !std::mem::replace(&mut seen[usize::from(ctrl.encode())], true) {
            with_control(ctrl, pattern, lanes, &mut visit);
        }
    }
}

fn with_control(ctrl: DppCtrl, pattern: &Pattern, lanes: Lanes, visit: &mut impl FnMut(Overlay)) {
    let read = |lane: u8| ctrl.source_lane(lane.into(), pattern.wave());
    let right = pattern.lanes_where(|lane, source| read(lane) == Some(source.into()));
    // Without bound control, a lane with no source keeps its value. Descriptions of the hardware agree on that only if
    // all lanes are active.
    let sourceless = if lanes == Lanes::All { pattern.lanes_where(|lane, _| read(lane).is_none()) } else { 0 };
    let harmed = pattern.cared() & !right & !sourceless;
    let quads = |lanes: u64, row: u8| {
        (0..4).fold(0, |banks, bank| banks | u8::from(lanes >> (16 * row + 4 * bank) & 15 != 0) << bank)
    };
    let clear =
        [0, 1, 2, 3].map(|row| if single::usable_rows(ctrl) >> row & 1 == 1 { 15 & !quads(harmed, row) } else { 0 });
    for bank_mask in 1..16 {
        let rows = || (0..4).filter(|&row| clear[row] & bank_mask == bank_mask);
        if rows().fold(15, |banks, row| banks & clear[row]) != bank_mask {
            continue;
        }
        let row_mask = rows().fold(0, |mask, row| mask | 1 << row);
        let in_row: u64 = (0..4).filter(|bank| bank_mask >> bank & 1 == 1).map(|bank| 15 << (4 * bank)).sum();
        let written: u64 = rows().map(|row| in_row << (16 * row)).sum();
        if written & right != 0 {
            let dpp = Dpp16 { row_mask, bank_mask, bound_ctrl: written & sourceless == 0, ..Dpp16::new(ctrl) };
            visit(Overlay { dpp, served: written & right });
        }
    }
}
