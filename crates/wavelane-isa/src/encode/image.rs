//! Image instructions, and accesses to texel buffers.

use super::{Encoder, Illegal, Words, require};
use crate::layout::{self, Bits};
use crate::op::{Flags, Type};
use crate::operand::{Operand, ZERO_CODE};
use crate::target::{Generation, Target};

impl Encoder<'_> {
    /// One field serves for the data and the result.
    fn texel(&self, dwords: u8) -> Result<u32, Illegal> {
        let inst = self.inst;
        let texel = if inst.op.is(Flags::LOAD) { inst.defs[0] } else { inst.srcs[1] };
        require([Operand::None, texel].contains(&inst.defs[0]), Illegal::Tied)?;
        let first = self.fields.vgpr(texel, Type::B32)?;
        require(first + u32::from(dwords) <= Target::VGPRS, Illegal::Misaligned).map(|()| first)
    }

    #[inline(never)]
    pub(super) fn image(&mut self) -> Result<Words, Illegal> {
        let (inst, generation) = (self.inst, self.target.generation);
        let (op, shape, address) = (inst.op, inst.mods.image_shape(), inst.address());
        let total = op.address_dwords(shape.dim);
        require(op.takes_dmask(shape.dmask), Illegal::Modifier)?;
        require(inst.srcs[3] == Operand::None || (1..total).contains(&shape.split), Illegal::Modifier)?;
        require(address.len() == usize::from(total), Illegal::Operand)?;
        let fields = address.fields(generation);
        require(address.is_run_from(fields - 1), Illegal::Encoding)?;

        let image = layout::image(generation, op.is(Flags::SAMPLER));
        let mut bits = u128::from(image.prefix) | image.opcode.put(self.opcode) | self.cache();
        bits |= image.dim.put(shape.dim as u32) | image.dmask.put(shape.dmask.into());
        bits |= image.texel.put(self.texel(op.texel_dwords(shape.dmask))?);
        bits |= image.resource.put(self.fields.sgpr(inst.srcs[2], Type::B256)? >> image.sgpr_shift);
        bits |= match op.is(Flags::SAMPLER) {
            true => image.sampler.put(self.fields.sgpr(inst.srcs[1], Type::B128)? >> image.sgpr_shift),
            false => image.unnormalised.put(1),
        };

        // Before gfx12 the first address has a field of its own, and NSA appends a byte for each of the others.
        let appended = &address[usize::from(generation < Generation::Gfx12)..fields];
        bits |= image.address.put(address[0].into()) | image.nsa.put(appended.len().div_ceil(4) as u32);
        let word = |bytes: &[u8]| bytes.iter().rev().fold(0, |word, &byte| word << 8 | u32::from(byte));
        Ok(appended.chunks(4).fold(Words::new(bits, 2), |words, bytes| words.then(Some(word(bytes)))))
    }

    #[inline(never)]
    pub(super) fn texel_buffer(&mut self) -> Result<Words, Illegal> {
        let (inst, generation) = (self.inst, self.target.generation);
        require(inst.mods.offset == 0, Illegal::Offset)?;
        let (info, buffer) = (inst.op.info(), layout::texel_buffer(generation));
        let texel = if inst.op.is(Flags::LOAD) { info.defs[0] } else { info.srcs[1] };
        let mut bits = u128::from(buffer.prefix) | buffer.opcode.put(self.opcode) | self.cache() | 1 << buffer.indexed;
        bits |= buffer.texel.put(self.texel(texel.dwords(self.fields.wave))?) | buffer.index.put(self.data(0)?);
        bits |= buffer.resource.put(self.fields.sgpr(inst.srcs[2], Type::B128)? >> buffer.sgpr_shift);
        bits |= match generation {
            // The field for a format is unused, and assemblers put 1 there.
            Generation::Gfx12 => buffer.scalar_offset.put(layout::m0_and_null(generation).1) | Bits(55, 7).put(1),
            _ => buffer.scalar_offset.put(ZERO_CODE.into()),
        };
        Ok(Words::new(bits, buffer.dwords))
    }
}
