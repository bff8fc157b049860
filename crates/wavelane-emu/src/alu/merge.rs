//! Instructions that put a value together from parts of others. A part that they leave out may be undefined.

use super::compute::Compute;
use super::integer::permute_bytes;
use crate::lanes::lanes_of;
use crate::registers::Vgpr;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Merge {
    /// `v_bfi_b32`
    Bits,
    /// `v_perm_b32`
    Bytes,
}

impl Merge {
    /// The lanes in which each half of the result is wholly undefined, or `None` if every source is defined.
    pub fn poison(self, operation: &Compute, vgprs: &[Vgpr], active: u64) -> Option<[u64; 2]> {
        let sources = operation.sources.each_ref().map(|source| source.low(vgprs));
        let tainted = sources.iter().fold(0, |lanes, source| lanes | source.poison[0] | source.poison[1]) & active;
        let selector = sources[if self == Self::Bits { 0 } else { 2 }];
        let mut poison = [selector.undefined(); 2];
        for lane in lanes_of(tainted) {
            let undefined = sources.map(|source| {
                let [low, high] = source.poison.map(|lanes| (lanes >> lane & 1) as u32 * 0xffff);
                high << 16 | low
            });
            let choice = selector.lanes[lane];
            let bits = match self {
                Self::Bits => choice & undefined[1] | !choice & undefined[2],
                // Some selectors give ones, whatever the sources hold.
                Self::Bytes => permute_bytes(undefined[0], undefined[1], choice) & !permute_bytes(0, 0, choice),
            };
            poison[0] |= u64::from(bits as u16 == u16::MAX) << lane;
            poison[1] |= u64::from(bits >> 16 == 0xffff) << lane;
        }
        (tainted != 0).then_some(poison)
    }
}
