//! Forward dataflow over the slots, along the wave's path.

use wavelane_isa::Op;

use super::slot::{Code, Role};

/// What is known at one point. The default must be the state that adds nothing to a merge.
pub trait State: Default {
    /// Adds what may hold on another path, and says whether anything was new.
    fn merge(&mut self, other: &Self) -> bool;

    /// Returns to the default, keeping any buffers.
    fn clear(&mut self) {
        *self = Self::default();
    }
}

/// Calls `step` on each slot but a pair's second half, going round a loop until the state at its head stops growing.
///
/// A slot may thus be visited again, so `step` must only ever strengthen its annotations.
#[inline]
pub fn run<S: State>(code: &mut Code, at_labels: &mut Vec<S>, mut step: impl FnMut(&mut S, &mut Code, usize)) {
    at_labels.iter_mut().take(code.labels.len()).for_each(S::clear);
    if at_labels.len() < code.labels.len() {
        at_labels.resize_with(code.labels.len(), S::default);
    }
    let mut state = S::default();
    let mut at = 0;
    while at < code.slots.len() {
        step(&mut state, code, at);
        let slot = &code.slots[at];
        at += 1;
        match slot.role {
            Role::DualFirst => at += 1,
            Role::Label(label) => {
                let (saved, info) = (&mut at_labels[label.0 as usize], code.labels[label.0 as usize]);
                state.merge(saved);
                if info.last_branch as usize >= at {
                    saved.merge(&state);
                }
            }
            Role::Branch(label) => {
                let grew = at_labels[label.0 as usize].merge(&state);
                let head =
                    code.labels[label.0 as usize].slot.map(|head| head as usize).filter(|&head| grew && head < at);
                if head.is_some() || matches!(slot.inst.op, Op::SBranch | Op::SSetpcB64) {
                    state.clear();
                }
                at = head.unwrap_or(at);
            }
            _ if slot.inst.op == Op::SEndpgm => state.clear(),
            _ => {}
        }
    }
}
