//! Where memory lies for the emulator and the interpreter. Each range has a place of its own with nothing near it, so
//! that an overrun faults and never lands in a neighbour.

use std::ops::Range;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use wavelane_memory::{AddressSpace, Region, View};

use super::Memory;
use crate::Error;

/// For memory that kernels reach by address. Like a GPU's, all addresses fit in 48 bits.
const EXPOSED: Range<u64> = 1 << 40..1 << 46;
const EXPOSED_GAP: u64 = 1 << 24;
/// The buffers that one launch binds lie above those, and share this much space between them.
const BOUND_GAPS: u64 = 1 << 44;

/// The device address of some memory, which is valid until this is dropped.
pub struct Address {
    value: u64,
    owner: Option<Arc<Addresses>>,
    _memory: Memory,
}

impl Address {
    pub(super) fn on_hip(memory: &Memory) -> Result<Self, Error> {
        Ok(Self { value: memory.span()?.address(), owner: None, _memory: memory.clone() })
    }

    /// The address, for push constants or a buffer.
    pub fn get(&self) -> u64 {
        self.value
    }
}

impl Drop for Address {
    fn drop(&mut self) {
        if let Some(owner) = &self.owner {
            Arc::make_mut(&mut owner.lock().space).unmap(self.value);
        }
    }
}

#[derive(Default)]
pub(super) struct Addresses(Mutex<Exposed>);

#[derive(Default)]
struct Exposed {
    /// A launch keeps the space that it started with.
    space: Arc<AddressSpace>,
    /// Addresses are handed out in turn, so that a stale one stays invalid for long.
    next: u64,
}

/// A view has the alignment on the device that it has on the host.
fn misalignment(view: &View) -> u64 {
    view.as_ptr().addr() as u64 % 64
}

impl Addresses {
    fn lock(&self) -> MutexGuard<'_, Exposed> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn expose(self: &Arc<Self>, memory: &Memory, name: &str) -> Result<Address, Error> {
        let (view, mut exposed) = (memory.view()?.clone(), self.lock());
        let gap = [exposed.next.max(EXPOSED.start), EXPOSED.start]
            .into_iter()
            .find_map(|from| exposed.gap(from, memory.len()));
        let address = gap.ok_or_else(|| Error::dispatch("the device has no addresses left"))? + misalignment(&view);
        Arc::make_mut(&mut exposed.space).map(Region { name: name.into(), address, view }).map_err(Error::dispatch)?;
        exposed.next = address + memory.len();
        Ok(Address { value: address, owner: Some(self.clone()), _memory: memory.clone() })
    }

    /// The space of a launch that will bind so many buffers and tables.
    pub fn for_launch(&self, regions: usize) -> LaunchSpace {
        let gap = (BOUND_GAPS / (regions as u64 + 1).next_power_of_two()).min(1 << 33);
        LaunchSpace { space: AddressSpace::over(self.lock().space.clone()), next: EXPOSED.end, gap }
    }
}

impl Exposed {
    /// The first address after `from` with room for `len` bytes, and a gap on each side.
    fn gap(&self, mut from: u64, len: u64) -> Option<u64> {
        loop {
            let start = from.next_multiple_of(EXPOSED_GAP) + EXPOSED_GAP;
            let end = Some(start + len + EXPOSED_GAP).filter(|end| EXPOSED.contains(end))?;
            match self.space.at_or_below(end).map(Region::end) {
                Some(taken) if taken > from => from = taken,
                _ => return Some(start),
            }
        }
    }
}

pub(super) struct LaunchSpace {
    pub space: AddressSpace,
    next: u64,
    gap: u64,
}

impl LaunchSpace {
    /// A buffer starts just below a round address, so that a lost carry faults too.
    pub fn place(&mut self, name: &str, view: View) -> Result<u64, Error> {
        let address = (self.next + self.gap).next_multiple_of(self.gap) - 256 + misalignment(&view);
        self.next = address + view.len() as u64;
        self.space.map(Region { name: name.into(), address, view }).map_err(Error::dispatch)?;
        Ok(address)
    }
}
