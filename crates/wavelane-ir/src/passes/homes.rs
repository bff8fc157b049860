//! Chooses, by cost, where a local array with variable indices lives.

use super::agreement::is_uniform;
use crate::draft::{Draft, NONE};
use crate::{Builder, Space, Value};

/// What an access costs, in half instructions. A select needs a comparison too, which an element's words share.
const SELECT: u64 = 3;
const REGISTER: u64 = 2;
const SHARED: u64 = 8;
const SCRATCH: u64 = 32;
/// A guess at how often a loop's body runs.
const LOOP_WEIGHT: u64 = 8;
/// Scratch memory slows the launch of every wave, so an array this small stays out of it.
const LARGEST_SMALL_ARRAY: u32 = 256;
/// How many bytes of shared memory a lane can have at full occupancy. Twice as many halve it.
const FREE_SHARED_BYTES: u32 = 64;
const MOST_SHARED_BYTES: u32 = 1 << 16;
/// A workgroup of more lanes than this leaves each so few registers that arrays get half as many.
const LARGEST_ROOMY_WORKGROUP: u32 = 256;

/// What a kernel's local arrays may take, beside scratch memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ArrayRoom {
    /// Vector registers: none where the target cannot index them.
    pub registers: u32,
    /// Bytes of shared memory for each lane, with the kernel's own.
    pub lane_shared_bytes: u32,
}

impl Default for ArrayRoom {
    fn default() -> Self {
        Self { registers: 0, lane_shared_bytes: 2 * FREE_SHARED_BYTES }
    }
}

/// An array's accesses, weighted by the loops that they lie in.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Usage {
    accesses: u64,
    /// Of those with a variable index: how many there are, and how many elements they may reach.
    indexed: u64,
    choices: u64,
    may_diverge: bool,
}

impl Usage {
    /// `index` is a variable offset, with the number of elements that it may reach.
    pub fn add(&mut self, draft: &Draft, access: Value, index: Option<(Value, u32)>) {
        let innermost = draft.constructs.get(draft.construct(draft.info(access).scope).in_loop as usize);
        let depth = innermost.map_or(0, |innermost| 1 + u32::from(draft.construct(innermost.parent).in_loop != NONE));
        let weight = LOOP_WEIGHT.pow(depth);
        self.accesses += weight;
        if let Some((offset, choices)) = index {
            self.indexed += weight;
            self.choices += weight * u64::from(choices);
            self.may_diverge = self.may_diverge || !is_uniform(draft, offset);
        }
    }

    /// The cheapest space for an array of `cells` scalars, or `None` for selects among variables, if it `can_select`.
    pub fn choose(&self, bytes: u32, cells: u32, can_select: bool, builder: &Builder) -> Option<Space> {
        let (interface, cells) = (&builder.interface, u64::from(cells));
        let lanes = interface.workgroup_size.iter().product::<u32>().max(1);
        let registers = builder.array_room.registers >> u32::from(lanes > LARGEST_ROOMY_WORKGROUP);
        let fits_registers = !self.may_diverge && u64::from(interface.array_words) + cells <= registers.into();

        let shared_bytes = u64::from(interface.shared_bytes).next_multiple_of(4) + 4 * cells * u64::from(lanes);
        let lane_bytes = shared_bytes.div_ceil(lanes.next_multiple_of(interface.wave_size.max(1)).into());
        let fits_shared =
            lane_bytes <= builder.array_room.lane_shared_bytes.into() && shared_bytes <= MOST_SHARED_BYTES.into();
        let share = lane_bytes.div_ceil(FREE_SHARED_BYTES.into()).min(2);
        let homes = [
            (can_select, SELECT * self.choices, None),
            (fits_registers, REGISTER * (self.accesses + self.indexed), Some(Space::Registers)),
            (fits_shared, SHARED * share * self.accesses, Some(Space::Shared)),
        ];
        let best = homes.into_iter().filter(|home| home.0).min_by_key(|home| home.1);
        let is_kept = |cost| bytes <= LARGEST_SMALL_ARRAY || cost <= SCRATCH * self.accesses;
        best.filter(|&(_, cost, _)| is_kept(cost)).map_or(Some(Space::Private), |(.., space)| space)
    }
}
