//! Views at device addresses.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

use crate::View;

/// A view at a device address.
#[derive(Clone, Debug)]
pub struct Region {
    /// What a fault calls it, such as "binding 0.1".
    pub name: Arc<str>,
    pub address: u64,
    pub view: View,
}

impl Region {
    pub fn end(&self) -> u64 {
        self.address.saturating_add(self.view.len() as u64)
    }
}

/// Disjoint regions, with nothing between them. Several may show the same bytes.
#[derive(Clone, Debug, Default)]
pub struct AddressSpace {
    regions: BTreeMap<u64, Region>,
    below: Option<Arc<AddressSpace>>,
}

/// The names of a region that could not be mapped, and of the one in its way.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Overlap(pub Arc<str>, pub Arc<str>);

impl fmt::Display for Overlap {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} overlaps {}", self.0, self.1)
    }
}

impl std::error::Error for Overlap {}

impl AddressSpace {
    /// A space that also holds the regions of `below`, so that a dispatch need not copy a device's many buffers.
    pub fn over(below: Arc<Self>) -> Self {
        Self { regions: BTreeMap::new(), below: Some(below) }
    }

    pub fn map(&mut self, region: Region) -> Result<(), Overlap> {
        let last = region.end().saturating_sub(1).max(region.address);
        match self.at_or_below(last).filter(|other| other.address >= region.address || other.end() > region.address) {
            Some(other) => Err(Overlap(region.name, other.name.clone())),
            None => {
                self.regions.insert(region.address, region);
                Ok(())
            }
        }
    }

    /// Places a view above every other region and returns its address, if there is room.
    ///
    /// Regions are further apart than a 32-bit offset reaches, so an overrun never lands in a neighbour. Each starts
    /// 256 bytes below a multiple of 4 GiB, so a lost carry in address arithmetic faults too.
    pub fn allocate(&mut self, name: &str, view: View) -> Option<u64> {
        let top = self.at_or_below(u64::MAX).map_or(0, Region::end);
        let address = top.checked_next_multiple_of(1 << 32)?.checked_add((2 << 32) - 256)?;
        self.map(Region { name: name.into(), address, view }).ok().map(|()| address)
    }

    /// Removes the region that this space itself has at `address`.
    pub fn unmap(&mut self, address: u64) -> Option<Region> {
        self.regions.remove(&address)
    }

    /// The only region that can hold `address`: the last that starts at or below it.
    pub fn at_or_below(&self, address: u64) -> Option<&Region> {
        let found = self.layers().filter_map(|layer| layer.regions.range(..=address).next_back());
        found.max_by_key(|(start, _)| **start).map(|(_, region)| region)
    }

    /// The region that a stray access was most likely meant for, if a 32-bit offset reaches from it to `address`.
    pub fn nearest(&self, address: u64) -> Option<&Region> {
        let distance = |region: &&Region| address.abs_diff(address.clamp(region.address, region.end()));
        let above = self.layers().filter_map(|layer| layer.regions.range(address..).next()).map(|(_, region)| region);
        self.at_or_below(address).into_iter().chain(above).min_by_key(distance).filter(|near| distance(near) <= 1 << 32)
    }

    fn layers(&self) -> impl Iterator<Item = &Self> {
        std::iter::successors(Some(self), |layer| layer.below.as_deref())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn region(name: &str, address: u64, len: usize) -> Region {
        Region { name: name.into(), address, view: View::zeroed(len).unwrap() }
    }

    #[test]
    fn layers_act_as_one_space() {
        let mut device = AddressSpace::default();
        device.map(region("a", 100, 10)).unwrap();
        let mut space = AddressSpace::over(Arc::new(device));
        for (address, len) in [(100, 0), (109, 4), (90, 11), (90, 100)] {
            assert_eq!(space.map(region("b", address, len)), Err(Overlap("b".into(), "a".into())));
        }
        space.map(region("b", 90, 10)).unwrap();
        space.map(region("c", 200, 4)).unwrap();
        let names = |found: [Option<&Region>; 4]| found.map(|region| region.map_or("-", |r| &r.name).to_owned());
        assert_eq!(names([89, 99, 199, 300].map(|at| space.at_or_below(at))), ["-", "b", "a", "c"]);
        assert_eq!(names([0, 120, 190, 1 << 40].map(|at| space.nearest(at))), ["b", "a", "c", "-"]);
    }
}
