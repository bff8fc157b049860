//! The operands of image instructions, checked and widened to 32 bits.

use spirv::{ImageOperands as Mask, Op};
use wavelane_spirv::Id;

use crate::decode::{Component, Decoder, Error, Result};
use crate::scalar::Scalar;
use crate::step::{Slot, ZERO};

/// The optional operands that follow a mask.
#[derive(Default)]
pub(super) struct Optional {
    pub bias: Option<Id>,
    pub lod: Option<Id>,
    pub gradients: Option<[Id; 2]>,
    pub offset: Option<Id>,
    pub offsets: Option<Id>,
    pub min_lod: Option<Id>,
    /// Whether an integer texel is signed, if the instruction says.
    pub is_signed: Option<bool>,
}

/// The slots of some components, with zeros for those that are missing.
pub(super) fn padded<const N: usize>(components: &[Component]) -> [Slot; N] {
    std::array::from_fn(|index| components.get(index).map_or(ZERO, |component| component.slot))
}

impl Decoder<'_> {
    /// Reads a mask and its operands. Of those that have a value, only the `allowed` may be there.
    pub(super) fn optional(&self, words: &[u32], allowed: Mask) -> Result<Optional> {
        let Some((&bits, mut rest)) = words.split_first() else { return Ok(Optional::default()) };
        let mask =
            Mask::from_bits(bits).ok_or_else(|| Error::unsupported(format_args!("the image operands {bits:#x}")))?;
        let mut optional = Optional::default();
        for flag in mask.iter() {
            let mut next = || rest.split_off_first().copied().ok_or_else(|| self.damaged("has too few operands"));
            match flag {
                Mask::MAKE_TEXEL_AVAILABLE | Mask::MAKE_TEXEL_VISIBLE => _ = next()?,
                Mask::NON_PRIVATE_TEXEL | Mask::VOLATILE_TEXEL | Mask::NONTEMPORAL => {}
                Mask::SIGN_EXTEND | Mask::ZERO_EXTEND => optional.is_signed = Some(flag == Mask::SIGN_EXTEND),
                Mask::SAMPLE => return Err(Error::unsupported("multisampled images")),
                _ if !allowed.contains(flag) => {
                    let name = flag.iter_names().next().map_or("", |(name, _)| name);
                    return Err(Error::unsupported(format_args!("{} with the operand {name}", self.inst.name())));
                }
                Mask::BIAS => optional.bias = Some(next()?),
                Mask::LOD => optional.lod = Some(next()?),
                Mask::GRAD => optional.gradients = Some([next()?, next()?]),
                Mask::CONST_OFFSET | Mask::OFFSET => optional.offset = Some(next()?),
                Mask::MIN_LOD => optional.min_lod = Some(next()?),
                _ => optional.offsets = Some(next()?),
            }
        }
        Ok(optional)
    }

    /// Converts numbers to another width. `widen` says how an integer grows.
    pub(super) fn resized(&mut self, values: &[Component], to: Scalar, widen: Op) -> Result<Vec<Component>> {
        let resize = |&value: &Component| match (value.scalar, to) {
            (from, _) if from == to => Ok(value),
            (Scalar::Float(_), Scalar::Float(_)) => Ok(self.compute(Op::FConvert, to, &[value])),
            (Scalar::Int(_), Scalar::Int(_)) => Ok(self.compute(widen, to, &[value])),
            _ => Err(self.mismatch()),
        };
        values.iter().map(resize).collect()
    }

    /// The first `count` components of a value, as floats or as signed integers.
    pub(super) fn leading(&mut self, id: Id, count: usize, scalar: Scalar) -> Result<Vec<Component>> {
        let components = self.components(id)?;
        self.resized(components.get(..count).ok_or_else(|| self.mismatch())?, scalar, Op::SConvert)
    }

    /// The same for an operand that is zero if it is absent.
    pub(super) fn or_zeros<const N: usize>(
        &mut self,
        id: Option<Id>,
        count: usize,
        scalar: Scalar,
    ) -> Result<[Slot; N]> {
        id.map_or(Ok([ZERO; N]), |id| Ok(padded(&self.leading(id, count, scalar)?)))
    }
}
