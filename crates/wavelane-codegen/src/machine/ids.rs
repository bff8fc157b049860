//! Typed indices.

use std::fmt;
use std::ops::{Add, Sub};

// `index_vec`'s own macro also compares `usize` with the new type, which would break type inference in users' crates.
macro_rules! id {
    ($(#[$doc:meta])* $name:ident) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name(pub(super) u32);

        impl $name {
            #[inline]
            pub const fn new(index: usize) -> Self {
                Self(index as u32)
            }

            #[inline]
            pub const fn index(self) -> usize {
                self.0 as usize
            }
        }

        impl index_vec::Idx for $name {
            #[inline]
            fn from_usize(index: usize) -> Self {
                Self::new(index)
            }

            #[inline]
            fn index(self) -> usize {
                self.index()
            }
        }

        impl Add<usize> for $name {
            type Output = Self;

            #[inline]
            fn add(self, steps: usize) -> Self {
                Self::new(self.index() + steps)
            }
        }

        impl Sub<usize> for $name {
            type Output = Self;

            #[inline]
            fn sub(self, steps: usize) -> Self {
                Self::new(self.index() - steps)
            }
        }
    };
}

id! {
    /// A virtual register: one word of a value.
    Reg
}

id! {
    /// A block's position in program order.
    BlockId
}

impl BlockId {
    pub const ENTRY: Self = Self(0);
}

impl wavelane_uniformity::Id for BlockId {
    fn index(self) -> usize {
        self.index()
    }

    fn from_index(index: usize) -> Self {
        Self::new(index)
    }
}

impl fmt::Display for BlockId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "b{}", self.0)
    }
}
