//! Drops the shared variables whose accesses have all been optimised away, and moves the later ones down.
//!
//! An address does not show its variable, but an access keeps its origin, and the importer notes which variable each
//! origin reaches. If any access has no one variable, nothing moves.

use std::ops::Range;

use super::liveness::Liveness;
use crate::hash::WordMap;
use crate::{Builder, Space};

/// Variables move by multiples of this, so that every access keeps its alignment.
const STEP: u32 = 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct SharedVariable(u16);

#[derive(Debug, Default)]
pub(crate) struct SharedVariables {
    /// The bytes of each, in order.
    places: Vec<Range<u32>>,
    /// `None` for an origin that reaches several, or one that is not known.
    by_origin: WordMap<u32, Option<SharedVariable>>,
    /// By variable, how far it moves, or `None` if nothing accesses it.
    moves: Vec<Option<u32>>,
}

impl SharedVariables {
    pub fn clear(&mut self) {
        self.places.clear();
        self.by_origin.clear();
    }

    /// `None` once there are too many to name.
    pub fn add(&mut self, place: Range<u32>) -> Option<SharedVariable> {
        let variable = SharedVariable(self.places.len().try_into().ok()?);
        self.places.push(place);
        Some(variable)
    }

    pub fn note_access(&mut self, origin: u32, variable: Option<SharedVariable>) {
        self.by_origin.entry(origin).or_insert(variable).take_if(|known| Some(*known) != variable);
    }

    fn index_of(&self, origin: u32) -> Option<usize> {
        self.by_origin.get(&origin).copied().flatten().map(|variable| variable.0.into())
    }
}

pub(super) fn drop_unused(builder: &mut Builder, liveness: &Liveness) {
    let Builder { shared_variables: variables, draft, interface, .. } = builder;
    // Otherwise local arrays lie behind the variables.
    if variables.places.last().is_none_or(|last| last.end.next_multiple_of(4) != interface.shared_bytes) {
        return;
    }
    variables.moves.clear();
    variables.moves.resize(variables.places.len(), None);
    for &value in liveness.live.iter().filter(|&&value| draft.inst(value).op.space() == Some(Space::Shared)) {
        let Some(index) = variables.index_of(draft.info(value).origin) else { return };
        variables.moves[index] = Some(0);
    }
    if !variables.moves.contains(&None) {
        return;
    }
    // Blocks with an explicit layout lie before the first.
    let mut end = variables.places[0].start;
    for (place, distance) in variables.places.iter().zip(&mut variables.moves) {
        if let Some(distance) = distance {
            *distance = (place.start - end) / STEP * STEP;
            end = place.end - *distance;
        }
    }
    interface.shared_bytes = end.next_multiple_of(4);
    for &value in &liveness.live {
        if draft.inst(value).op.space() == Some(Space::Shared) {
            let distance = variables.index_of(draft.info(value).origin).and_then(|index| variables.moves[index]);
            let imm = &mut draft.insts[value.index()].imm;
            *imm = imm.wrapping_sub(distance.expect("each access has a variable"));
        }
    }
}
