//! The optional operands that end an image instruction.

use spirv::ImageOperands as Mask;
use wavelane_spirv::Id;

use crate::import::{Import, Result};
use crate::{Coherence, Scope};

#[derive(Clone, Copy, Default)]
pub(super) struct ImageOperands {
    pub bias: Option<Id>,
    pub lod: Option<Id>,
    pub gradients: Option<[Id; 2]>,
    /// Constant or not.
    pub offset: Option<Id>,
    /// One for each texel of a gather.
    pub offsets: Option<Id>,
    pub min_lod: Option<Id>,
    /// Whether narrow integers are signed, if that is stated.
    pub is_signed: Option<bool>,
    /// The access must reach the level of the caches that other waves see.
    is_coherent: bool,
}

impl ImageOperands {
    /// That of an access to an image whose own is `stated`.
    pub fn coherence(&self, stated: Coherence) -> Coherence {
        if self.is_coherent { Coherence::Device } else { stated }
    }
}

impl Import<'_> {
    /// Reads the mask and the operands, which start at `first`. Those that `allowed` lacks are an error.
    pub(super) fn image_operands(&mut self, all: &[u32], first: usize, allowed: Mask) -> Result<ImageOperands> {
        const ANYWHERE: Mask = Mask::MAKE_TEXEL_AVAILABLE
            .union(Mask::MAKE_TEXEL_VISIBLE)
            .union(Mask::NON_PRIVATE_TEXEL)
            .union(Mask::VOLATILE_TEXEL)
            .union(Mask::SIGN_EXTEND)
            .union(Mask::ZERO_EXTEND)
            .union(Mask::NONTEMPORAL);
        let mut operands = ImageOperands::default();
        let Some((&mask, mut rest)) = all.get(first..).and_then(<[u32]>::split_first) else { return Ok(operands) };
        let mask = Mask::from_bits(mask).ok_or_else(|| self.unsupported(format_args!("image operands {mask:#x}")))?;
        if let Some((name, _)) = mask.difference(allowed | ANYWHERE).iter_names().next() {
            return Err(self.unsupported(format_args!("{} with the operand {name}", self.instruction_name())));
        }
        // The operands come in the order of their bits.
        for flag in (0..u32::BITS).map(|bit| Mask::from_bits_retain(1 << bit)).filter(|&flag| mask.contains(flag)) {
            let mut next = || rest.split_off_first().copied().ok_or_else(|| self.invalid("has too few operands"));
            match flag {
                Mask::BIAS => operands.bias = Some(next()?),
                Mask::LOD => operands.lod = Some(next()?),
                Mask::GRAD => operands.gradients = Some([next()?, next()?]),
                Mask::CONST_OFFSET | Mask::OFFSET => operands.offset = Some(next()?),
                Mask::CONST_OFFSETS | Mask::OFFSETS => operands.offsets = Some(next()?),
                Mask::MIN_LOD => operands.min_lod = Some(next()?),
                Mask::MAKE_TEXEL_AVAILABLE | Mask::MAKE_TEXEL_VISIBLE => {
                    let scope = next()?;
                    operands.is_coherent |= self.scope(scope)? == Some(Scope::Device);
                }
                Mask::VOLATILE_TEXEL => operands.is_coherent = true,
                Mask::SIGN_EXTEND | Mask::ZERO_EXTEND => operands.is_signed = Some(flag == Mask::SIGN_EXTEND),
                _ => {}
            }
        }
        Ok(operands)
    }
}
