//! Which of the original registers each place holds, at one point of the program.

use std::fmt;

use fixedbitset::FixedBitSet;
use rustc_hash::FxHashMap;

use crate::machine::Reg;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Place {
    Sgpr(u32),
    Vgpr(u32),
    ScalarSlot(u32),
    VectorSlot(u32),
    Argument(u32),
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Sgpr(number) => write!(f, "s{number}"),
            Self::Vgpr(number) => write!(f, "v{number}"),
            Self::ScalarSlot(number) => write!(f, "sslot{number}"),
            Self::VectorSlot(number) => write!(f, "vslot{number}"),
            Self::Argument(number) => write!(f, "argument{number}"),
        }
    }
}

/// A register that is not defined may have any value, so every place holds it.
pub struct State {
    /// Each register has the count of its definitions beside it, so that a later one outdates it.
    contents: FxHashMap<Place, Vec<(Reg, u32)>>,
    versions: index_vec::IndexVec<Reg, u32>,
    is_defined: FixedBitSet,
}

/// A state at the start of a block.
#[derive(Clone, PartialEq, Eq)]
pub struct Snapshot {
    /// Sorted.
    held: Vec<(Place, Reg)>,
    is_defined: FixedBitSet,
}

impl State {
    pub fn new(regs: usize) -> Self {
        let versions = index_vec::index_vec![0; regs];
        Self { contents: FxHashMap::default(), versions, is_defined: FixedBitSet::with_capacity(regs) }
    }

    pub fn holds(&self, place: Place, reg: Reg) -> bool {
        let is_there = || self.contents.get(&place).is_some_and(|held| held.contains(&(reg, self.versions[reg])));
        !self.is_defined[reg.index()] || is_there()
    }

    pub fn clobber(&mut self, place: Place) {
        self.contents.entry(place).or_default().clear();
    }

    /// Gives the register a new value, which only `place` holds.
    pub fn define(&mut self, reg: Reg, place: Place) {
        self.versions[reg] += 1;
        self.is_defined.insert(reg.index());
        self.add(reg, place);
    }

    pub fn undefine(&mut self, reg: Reg) {
        self.versions[reg] += 1;
        self.is_defined.remove(reg.index());
    }

    pub fn add(&mut self, reg: Reg, place: Place) {
        self.contents.entry(place).or_default().push((reg, self.versions[reg]));
    }

    /// Copies from the second place of each pair to the first, all at once.
    pub fn copy(&mut self, pairs: impl Iterator<Item = (Place, Place)>) {
        let copied: Vec<_> =
            pairs.map(|(to, from)| (to, self.contents.get(&from).cloned().unwrap_or_default())).collect();
        self.contents.extend(copied);
    }

    pub fn save(&self) -> Snapshot {
        let is_defined = self.is_defined.clone();
        let all = self
            .contents
            .iter()
            .flat_map(|(&place, held)| held.iter().map(move |&(reg, version)| (place, reg, version)));
        let current = all.filter(|&(_, reg, version)| version == self.versions[reg] && is_defined[reg.index()]);
        let mut held: Vec<_> = current.map(|(place, reg, _)| (place, reg)).collect();
        held.sort_unstable();
        Snapshot { held, is_defined }
    }

    pub fn load(&mut self, snapshot: &Snapshot) {
        self.contents.values_mut().for_each(Vec::clear);
        self.is_defined.clone_from(&snapshot.is_defined);
        snapshot.held.iter().for_each(|&(place, reg)| self.add(reg, place));
    }
}

impl Snapshot {
    /// Makes the registers that `is_forgotten` picks undefined.
    pub fn forget(&mut self, is_forgotten: impl Fn(Reg) -> bool) {
        self.held.retain(|&(_, reg)| !is_forgotten(reg));
        let forgotten: Vec<_> = self.is_defined.ones().filter(|&index| is_forgotten(Reg::new(index))).collect();
        forgotten.into_iter().for_each(|index| self.is_defined.remove(index));
    }

    /// What is true on both paths.
    pub fn meet(&self, other: &Self) -> Self {
        let mut held: Vec<_> = self.shared_with(other).chain(other.shared_with(self)).collect();
        held.sort();
        held.dedup();
        Self { held, is_defined: &self.is_defined | &other.is_defined }
    }

    fn shared_with(&self, other: &Self) -> impl Iterator<Item = (Place, Reg)> {
        self.held
            .iter()
            .copied()
            .filter(|pair| !other.is_defined[pair.1.index()] || other.held.binary_search(pair).is_ok())
    }
}
