//! How far a simulated value can be trusted.

use std::ops::{BitOr, BitOrAssign};

/// What a value depends on, beyond invocation ids and plain constants.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct Taint {
    /// A bit for each of the scenario's [inputs](super::Inputs).
    pub inputs: u64,
    /// A bit for each comparison whose outcome depends on data, or on what is not followed.
    pub guesses: u32,
    kinds: u8,
}

impl Taint {
    pub const NONE: Self = Self::of_kind(0);
    /// Read from a buffer at an address that differs between invocations.
    pub const DATA: Self = Self::of_kind(1);
    /// A hash that stands for the result of an operation which is not simulated, such as one on floats.
    pub const HASHED: Self = Self::of_kind(2);
    /// Stands for what the shader has stored or counted. Unlike data, that may follow a pattern.
    pub const STORED: Self = Self::of_kind(4);
    /// The same for a uniform value, such as an input that was read from memory which the shader writes.
    pub const LOADED: Self = Self::of_kind(8);
    /// No real execution need have this value.
    pub const UNFOUNDED: Self = Self::of_kind(16);
    /// Comes from a specialisation constant.
    pub const SPECIALISED: Self = Self::of_kind(32);
    /// Comes from the result of an atomic.
    pub const ATOMIC: Self = Self::of_kind(64);

    const fn of_kind(kinds: u8) -> Self {
        Self { inputs: 0, guesses: 0, kinds }
    }

    pub fn has(self, any: Self) -> bool {
        self.kinds & any.kinds != 0
    }

    /// Only whether it is specialised.
    pub fn specialisation(self) -> Self {
        Self::of_kind(self.kinds & Self::SPECIALISED.kinds)
    }

    /// Whether the value is made up, and not worked out from the scenario.
    pub fn is_arbitrary(self) -> bool {
        self.has(Self::DATA | Self::HASHED | Self::STORED | Self::UNFOUNDED)
    }

    /// Whether a comparison of the value is a guess.
    pub fn is_uncertain(self) -> bool {
        self.is_arbitrary() || self.has(Self::LOADED)
    }

    /// Whether the value is the same in every execution.
    pub fn is_exact(self) -> bool {
        self.inputs == 0 && !self.is_uncertain()
    }
}

impl BitOr for Taint {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self {
            inputs: self.inputs | other.inputs,
            guesses: self.guesses | other.guesses,
            kinds: self.kinds | other.kinds,
        }
    }
}

impl BitOrAssign for Taint {
    fn bitor_assign(&mut self, other: Self) {
        *self = *self | other;
    }
}

/// What the branches on the way to a block depended on.
#[derive(Clone, Copy, Default)]
pub(crate) struct Guard {
    /// Those that all invocations took the same way.
    pub uniform: Taint,
    pub varying: Taint,
}

impl BitOr for Guard {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self { uniform: self.uniform | other.uniform, varying: self.varying | other.varying }
    }
}
