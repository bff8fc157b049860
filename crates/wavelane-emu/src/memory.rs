//! Global memory: named regions in a 64-bit address space, with nothing between them.

use crate::Error;

/// Addresses from here up hold what a runtime would supply: the code, the arguments and scratch.
pub(crate) const RUNTIME_BASE: u64 = 0x7f00_0000_0000;

/// The device's global memory. It outlives a launch, so one kernel can read what another wrote.
#[derive(Debug, Clone, Default)]
pub struct Memory {
    /// Disjoint, in order of address.
    pub(crate) regions: Vec<Region>,
}

#[derive(Debug, Clone)]
pub(crate) struct Region {
    pub name: String,
    pub address: u64,
    pub bytes: Vec<u8>,
}

impl Region {
    pub fn end(&self) -> u64 {
        self.address + self.bytes.len() as u64
    }
}

impl Memory {
    pub fn new() -> Self {
        Self::default()
    }

    /// Places `bytes` at `address`. Faults call the region by `name`, such as "binding 0.1".
    pub fn map(&mut self, name: impl Into<String>, address: u64, mut bytes: Vec<u8>) -> Result<(), Error> {
        self.map_taking(name.into(), address, &mut bytes)
    }

    /// Like [`Self::map`], but after an error the caller still has its bytes.
    pub fn map_taking(&mut self, name: String, address: u64, bytes: &mut Vec<u8>) -> Result<(), Error> {
        let Some(end) = address.checked_add(bytes.len() as u64).filter(|&end| end <= RUNTIME_BASE) else {
            return Err(Error::Launch(format!("{name} must end below address {RUNTIME_BASE:#x}")));
        };
        let overlaps = |other: &&Region| other.address == address || other.address < end && address < other.end();
        if let Some(other) = self.regions.iter().find(overlaps) {
            return Err(Error::Launch(format!("{name} overlaps {}", other.name)));
        }
        let region = Region { name, address, bytes: std::mem::take(bytes) };
        self.regions.insert(self.regions.partition_point(|other| other.address < address), region);
        Ok(())
    }

    /// Places `bytes` above every other region and returns their address.
    ///
    /// Regions are further apart than a 32-bit offset reaches, so an overrun never lands in a neighbour. Each
    /// starts 256 bytes below a multiple of 4 GiB, so a lost carry in address arithmetic faults too.
    pub fn allocate(&mut self, name: impl Into<String>, bytes: Vec<u8>) -> Result<u64, Error> {
        let top = self.regions.last().map_or(0, Region::end);
        let address = top.next_multiple_of(1 << 32) + (2 << 32) - 256;
        self.map(name, address, bytes).map(|()| address)
    }

    /// Removes the region that starts at `address` and returns its bytes.
    pub fn unmap(&mut self, address: u64) -> Option<Vec<u8>> {
        let index = self.regions.binary_search_by_key(&address, |region| region.address).ok()?;
        Some(self.regions.remove(index).bytes)
    }

    /// The bytes from `address` to the end of the region that holds it.
    pub fn region(&self, address: u64) -> Option<&[u8]> {
        let region = &self.regions[self.last_at_or_below(address)?];
        region.bytes.get(usize::try_from(address - region.address).ok()?..)
    }

    /// Like [`Self::region`], for writing.
    pub fn region_mut(&mut self, address: u64) -> Option<&mut [u8]> {
        let index = self.last_at_or_below(address)?;
        let region = &mut self.regions[index];
        region.bytes.get_mut(usize::try_from(address - region.address).ok()?..)
    }

    fn last_at_or_below(&self, address: u64) -> Option<usize> {
        self.regions.partition_point(|region| region.address <= address).checked_sub(1)
    }
}
