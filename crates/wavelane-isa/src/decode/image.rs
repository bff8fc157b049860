//! Image instructions, and accesses to texel buffers.

use super::{DecodeError, Decoder, Decoding};
use crate::image::{Address, Dim, ImageShape};
use crate::inst::{Inst, Modifiers};
use crate::layout;
use crate::op::{Flags, Format, Type};
use crate::operand::{Operand, ZERO_CODE};
use crate::target::Generation;

impl Decoder<'_> {
    /// Fills in the cache policy, and the result and the data, which share a field.
    fn set_texel(&mut self, inst: &mut Inst, field: u32) -> Decoding<()> {
        inst.mods.cache = self.cache(inst.op.format());
        if !inst.op.is(Flags::LOAD) {
            inst.srcs[1] = Operand::Vgpr(field as u8);
        }
        self.set_access_result(inst, field)
    }

    pub(super) fn image(&mut self, is_vsample: bool) -> Decoding {
        let (generation, bits) = (self.target.generation, self.bits);
        let image = layout::image(generation, is_vsample);
        let appended_dwords = if generation == Generation::Gfx12 { 1 } else { image.nsa.get(bits) as u8 };
        let mut inst = self.start(Format::Image, image.opcode.get(bits), 2 + appended_dwords)?;
        let samples = inst.op.is(Flags::SAMPLER);
        if generation == Generation::Gfx12 && samples != is_vsample || generation == Generation::Gfx10 && self.flag(0) {
            return Err(self.unknown());
        }
        self.refuse(image.other_modes, "an image instruction with `d16`, `a16`, `r128`, `tfe` or `lwe`")?;
        let dim = Dim::ALL.get(image.dim.get(bits) as usize).ok_or(DecodeError::Unsupported("a multisampled image"))?;
        let mut shape = ImageShape { dim: *dim, dmask: image.dmask.get(bits) as u8, split: 0 };
        if !inst.op.takes_dmask(shape.dmask) {
            return Err(DecodeError::Unsupported("this `dmask` on this image instruction"));
        }
        if samples && image.unnormalised.get(bits) == 1 {
            return Err(DecodeError::Unsupported("a sample with `unorm`"));
        }

        let address = self.address(image, inst.op.address_dwords(shape.dim))?;
        let first_run = (1..address.len()).find(|&at| address[at - 1].checked_add(1) != Some(address[at]));
        match first_run {
            None => inst.srcs[0] = Operand::Vgpr(address[0]),
            Some(split) if address.is_run_from(split) => {
                (inst.srcs[0], inst.srcs[3]) = (Operand::Vgpr(address[0]), Operand::Vgpr(address[split]));
                shape.split = split as u8;
            }
            Some(_) => self.scattered = Some(address),
        }
        inst.mods = Modifiers::image(shape);
        self.set_texel(&mut inst, image.texel.get(bits))?;
        inst.srcs[2] = self.operand(image.resource.get(bits) << image.sgpr_shift, Type::B256)?;
        if samples {
            inst.srcs[1] = self.operand(image.sampler.get(bits) << image.sgpr_shift, Type::B128)?;
        }
        Ok(inst)
    }

    fn address(&self, image: &layout::Image, dwords: u8) -> Decoding<Address> {
        let (generation, dwords) = (self.target.generation, usize::from(dwords));
        let appended = self.words.get(2..self.dwords.into()).ok_or(DecodeError::Truncated)?;
        let first = (generation < Generation::Gfx12).then(|| image.address.get(self.bits) as u8);
        let fields: Address = first.into_iter().chain(appended.iter().flat_map(|word| word.to_le_bytes())).collect();
        // The last field starts a run of the words that remain, but gfx10's NSA form has a field for every word.
        let has_run = generation != Generation::Gfx10 || appended.is_empty();
        let (last, named) = fields.split_last().ok_or(DecodeError::Truncated)?;
        let run = (*last..=u8::MAX).take(if has_run { dwords } else { 1 });
        let address: Address = named.iter().copied().chain(run).take(dwords).collect();
        if address.len() < dwords {
            return Err(DecodeError::Unsupported("an address with too few registers for its dimension"));
        }
        Ok(address)
    }

    pub(super) fn texel_buffer(&mut self) -> Decoding {
        let (generation, bits) = (self.target.generation, self.bits);
        let buffer = layout::texel_buffer(generation);
        let mut inst = self.start(Format::TexelBuffer, buffer.opcode.get(bits), buffer.dwords)?;
        self.refuse(buffer.other_modes, "an indexed buffer access with `offen`, `lds` or `tfe`")?;
        let zeros = [ZERO_CODE.into(), layout::m0_and_null(generation).1];
        if buffer.offset.get(bits) != 0 || !zeros.contains(&buffer.scalar_offset.get(bits)) {
            return Err(DecodeError::Unsupported("an indexed buffer access with an offset"));
        }
        self.set_texel(&mut inst, buffer.texel.get(bits))?;
        inst.srcs[0] = Operand::Vgpr(buffer.index.get(bits) as u8);
        inst.srcs[2] = self.operand(buffer.resource.get(bits) << buffer.sgpr_shift, Type::B128)?;
        Ok(inst)
    }
}
