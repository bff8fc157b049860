//! The uniform values that only the host knows, and the choices made for them.

use foldhash::HashMap;
use spirv::BuiltIn;

/// The last slot stands for all further inputs.
const SLOTS: usize = u64::BITS as usize;
const MAX_HINTS: usize = 6;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Input {
    BuiltIn(BuiltIn, u8),
    /// A hash of the place in memory.
    Memory(u32),
    /// The same for memory that the shader writes, with the number of barriers so far.
    Written(u32),
}

impl Input {
    pub(super) fn is_workgroup_id(self) -> bool {
        matches!(self, Self::BuiltIn(BuiltIn::WorkgroupId, _))
    }
}

/// Gives each input a slot, which it keeps from one run to the next.
#[derive(Default)]
pub(crate) struct Inputs {
    by_input: HashMap<Input, usize>,
    pub slots: Vec<Slot>,
}

pub(crate) struct Slot {
    pub input: Input,
    /// The offset of an instruction that reads it.
    pub inst: u32,
    /// What the shader compares it with.
    pub(super) hints: Vec<u32>,
}

/// A value for every input.
#[derive(Clone, PartialEq)]
pub(crate) struct Scenario {
    usual: u32,
    /// By slot. The last for a slot counts.
    exceptions: Vec<(usize, u32)>,
}

/// The slots whose bits are set.
pub(crate) fn slots_in(inputs: u64) -> impl DoubleEndedIterator<Item = usize> {
    (0..SLOTS).filter(move |slot| inputs >> slot & 1 != 0)
}

impl Inputs {
    pub(super) fn slot(&mut self, input: Input, inst: u32) -> usize {
        if let Some(&slot) = self.by_input.get(&input) {
            return slot;
        }
        if self.slots.len() < SLOTS {
            self.by_input.insert(input, self.slots.len());
            self.slots.push(Slot { input, inst, hints: Vec::new() });
        }
        self.slots.len() - 1
    }

    /// Notes that a value which depends on one input alone is compared with `word`.
    pub(super) fn hint(&mut self, inputs: u64, word: u32) {
        if inputs.is_power_of_two() {
            let hints = &mut self.slots[inputs.trailing_zeros() as usize].hints;
            if hints.len() < MAX_HINTS && !hints.contains(&word) {
                hints.push(word);
            }
        }
    }

    pub fn value(&self, slot: usize, scenario: &Scenario) -> u32 {
        // The first workgroup passes the most bounds checks.
        let is_id = self.slots[slot].input.is_workgroup_id();
        let exception = scenario.exceptions.iter().rfind(|exception| exception.0 == slot);
        exception.map_or(if is_id { 0 } else { scenario.usual }, |exception| exception.1)
    }
}

impl Scenario {
    pub(super) fn all(usual: u32) -> Self {
        Self { usual, exceptions: Vec::new() }
    }

    pub fn with(&self, slot: usize, value: u32) -> Self {
        Self { usual: self.usual, exceptions: [&self.exceptions[..], &[(slot, value)]].concat() }
    }
}
