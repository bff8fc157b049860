//! A dword for each lane, and loops over the lanes that compile to the host's vector instructions.
//!
//! Only code that is inlined into a [`vectorised`] function gets the wider instructions, so the loops and what they
//! call are `#[inline(always)]`. No result may depend on which version runs.

use std::ops::{Deref, DerefMut};

use wavelane_isa::Wave;

/// Compiles a function a second time for hosts that have AVX2, and chooses at run time.
macro_rules! vectorised {
    ($(#[$attribute:meta])* $visibility:vis fn $($function:tt)*) => {
        $(#[$attribute])*
        #[multiversion::multiversion(targets("x86_64+avx2+f16c+fma+bmi1+bmi2+lzcnt+popcnt"))]
        $visibility fn $($function)*
    };
}
pub(crate) use vectorised;

/// One dword for each lane. Wave32 uses the first half.
#[derive(Clone, Copy)]
#[repr(align(32))]
pub(crate) struct Lanes(pub [u32; 64]);

impl Deref for Lanes {
    type Target = [u32; 64];

    #[inline(always)]
    fn deref(&self) -> &[u32; 64] {
        &self.0
    }
}

impl DerefMut for Lanes {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [u32; 64] {
        &mut self.0
    }
}

impl Lanes {
    pub const ZERO: Self = Self([0; 64]);

    #[inline(always)]
    pub fn row(&self, row: usize) -> &Row {
        &self.0.as_chunks().0[row % 2]
    }

    #[inline(always)]
    pub fn row_mut(&mut self, row: usize) -> &mut Row {
        &mut self.0.as_chunks_mut().0[row % 2]
    }

    /// Replaces each of the wave's lanes by `function(lane, old)`.
    #[inline(always)]
    pub fn update(&mut self, wave: Wave, function: impl Fn(usize, u32) -> u32) {
        self.update_half::<0>(&function);
        if wave == Wave::W64 {
            self.update_half::<32>(&function);
        }
    }

    #[inline(always)]
    fn update_half<const FIRST: usize>(&mut self, function: &impl Fn(usize, u32) -> u32) {
        // The copy shows the optimiser that no store changes what `function` reads.
        let mut half = [0; 32];
        for (lane, value) in half.iter_mut().enumerate() {
            *value = function(FIRST + lane, self.0[FIRST + lane]);
        }
        self.0[FIRST..FIRST + 32].copy_from_slice(&half);
    }

    #[inline(always)]
    pub fn copy_from(&mut self, wave: Wave, other: &Self) {
        self.0[..32].copy_from_slice(&other[..32]);
        if wave == Wave::W64 {
            self.0[32..].copy_from_slice(&other[32..]);
        }
    }

    #[inline(always)]
    pub fn splat(&mut self, wave: Wave, value: u32) {
        self.update(wave, |_, _| value);
    }
}

/// The lanes that an operation writes, both as bits and as a dword of all ones or zero in each lane.
pub(crate) struct LaneMask {
    pub lanes: Lanes,
    pub bits: u64,
}

impl LaneMask {
    pub const EMPTY: Self = Self { lanes: Lanes::ZERO, bits: 0 };

    #[inline(always)]
    pub fn set(&mut self, wave: Wave, bits: u64) {
        let lane_bits = lane_bits();
        self.bits = bits;
        self.lanes.update(wave, |lane, _| all_ones_if((bits >> (lane & 32)) as u32 & lane_bits[lane % 32] != 0));
    }
}

/// Half of a wave64, or all of a wave32.
pub(crate) type Row = [u32; 32];

/// Each lane's bit in its dword of a mask.
#[inline(always)]
pub(crate) fn lane_bits() -> &'static Row {
    const BITS: Row = {
        let (mut bits, mut lane) = ([0; 32], 0);
        while lane < 32 {
            bits[lane] = 1 << lane;
            lane += 1;
        }
        bits
    };
    // If rustc can see these constants, it simplifies each lane differently, and then cannot vectorise the loop.
    std::hint::black_box(&BITS)
}

#[inline(always)]
pub(crate) fn all_ones_if(condition: bool) -> u32 {
    u32::from(condition).wrapping_neg()
}

/// The OR of `function(lane)` over the lanes of the wave.
#[inline(always)]
pub(crate) fn union(wave: Wave, function: impl Fn(usize) -> u32) -> u32 {
    union_of_half::<0>(&function) | if wave == Wave::W64 { union_of_half::<32>(&function) } else { 0 }
}

#[inline(always)]
fn union_of_half<const FIRST: usize>(function: &impl Fn(usize) -> u32) -> u32 {
    let mut union = 0;
    for lane in FIRST..FIRST + 32 {
        union |= function(lane);
    }
    union
}

/// The set lanes of a mask, lowest first.
#[inline(always)]
pub(crate) fn lanes_of(mut mask: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lane = (mask != 0).then(|| first_lane(mask));
        mask &= mask.wrapping_sub(1);
        lane
    })
}

/// Lane 0 if the mask is empty.
#[inline(always)]
pub(crate) fn first_lane(mask: u64) -> usize {
    mask.trailing_zeros() as usize % 64
}

#[inline(always)]
pub(crate) fn all_lanes(wave: Wave) -> u64 {
    if wave == Wave::W64 { u64::MAX } else { u32::MAX.into() }
}
