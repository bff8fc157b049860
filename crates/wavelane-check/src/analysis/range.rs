//! Intervals of unsigned integers.

/// The values that an integer may have, read as unsigned. Booleans are 0 and 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Range {
    pub low: u64,
    pub high: u64,
}

/// The largest value of `bits` bits.
pub(crate) fn mask(bits: u8) -> u64 {
    u64::MAX >> (64 - bits)
}

pub(crate) fn sign_extend(value: u64, bits: u8) -> i64 {
    (value << (64 - bits)) as i64 >> (64 - bits)
}

impl Range {
    pub const ALL: Self = Self { low: 0, high: u64::MAX };
    pub const EMPTY: Self = Self { low: u64::MAX, high: 0 };

    pub fn exactly(value: u64) -> Self {
        Self { low: value, high: value }
    }

    pub fn up_to(high: u64) -> Self {
        Self { low: 0, high }
    }

    /// The interval from `low` to `high` modulo 2^`bits`, or everything if it wraps.
    pub fn wrapping(low: i128, high: i128, bits: u8) -> Self {
        if low >> bits == high >> bits {
            Self { low: low as u64 & mask(bits), high: high as u64 & mask(bits) }
        } else {
            Self::up_to(mask(bits))
        }
    }

    pub fn constant(self) -> Option<u64> {
        (self.low == self.high).then_some(self.low)
    }

    pub fn contains(self, value: u64) -> bool {
        self.low <= value && value <= self.high
    }

    pub fn hull(self, other: Self) -> Self {
        Self { low: self.low.min(other.low), high: self.high.max(other.high) }
    }

    /// The same knowledge about a value that is known to have `bits` bits.
    pub fn within(self, bits: u8) -> Self {
        let high = self.high.min(mask(bits));
        if self.low <= high { Self { low: self.low, high } } else { Self::up_to(mask(bits)) }
    }

    /// The least and the greatest value, read as signed or as unsigned.
    pub fn bounds(self, signed: bool, bits: u8) -> (i128, i128) {
        if !signed {
            return (self.low.into(), self.high.into());
        }
        let (low, high) = (sign_extend(self.low, bits), sign_extend(self.high, bits));
        let largest = i128::from(mask(bits) >> 1);
        if low <= high { (low.into(), high.into()) } else { (-largest - 1, largest) }
    }
}
