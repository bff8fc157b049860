//! Bounds how many operands of `Param`s each slot would need in SSA form, for a kernel that has passed its budget.
//!
//! A slot needs at most one `Param` for each construct that holds a store to it, and one for each loop that holds a load.

use crate::draft::Draft;
use crate::{Op, Value};

/// A slot is promoted only if it needs at most this many operands for each access, so the total is linear.
const OPERANDS_PER_ACCESS: u64 = 16;

/// What one slot's accesses add up to so far.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Cost {
    operands: u64,
    accesses: u64,
    /// The positions of its last load and its last store, or 0.
    last: [u32; 2],
}

impl Cost {
    pub fn is_cheap(&self, cells: u32) -> bool {
        self.operands.saturating_mul(cells.into()) <= OPERANDS_PER_ACCESS * self.accesses
    }
}

/// By construct, the operands that a load and a store in it need in it and in all the constructs round it.
pub(super) struct Prices(Vec<[u64; 2]>);

impl Prices {
    pub fn of(draft: &Draft) -> Self {
        let mut sums = vec![[0; 2]; draft.constructs.len()];
        for (id, construct) in draft.constructs.iter().enumerate().skip(1) {
            let ([load, store], is_loop) = (sums[construct.parent as usize], u64::from(construct.op == Op::Loop));
            let jumps = if construct.is_transparent() { 0 } else { construct.jumps.into() };
            sums[id] = [load + 2 * is_loop, store + jumps + is_loop];
        }
        Prices(sums)
    }

    /// Adds the constructs that hold this access but not the last one like it. Accesses must come in order.
    pub fn charge(&self, draft: &Draft, access: Value, is_store: bool, cost: &mut Cost) {
        let (scope, kind) = (draft.info(access).scope, usize::from(is_store));
        let counted = match std::mem::replace(&mut cost.last[kind], access.0) {
            0 => 0,
            last => draft.outermost_without(scope, last).map_or(scope, |outermost| draft.construct(outermost).parent),
        };
        cost.operands += self.0[scope as usize][kind] - self.0[counted as usize][kind];
        cost.accesses += 1;
    }
}
