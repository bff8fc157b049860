//! Image instructions, and accesses to texel buffers.

use super::{Line, tuple};
use crate::inst::Cache;
use crate::op::{Flags, Format};
use crate::operand::Operand;
use crate::table::Op;
use crate::target::Generation;

/// LLVM's verifier wants an image instruction to say how it accesses memory.
pub(super) fn memory_operand(op: Op) -> &'static str {
    match op {
        _ if op.format() != Format::Image || op == Op::ImageGetLod => "",
        _ if op.is(Flags::LOAD) => " :: (load (s32), addrspace 8)",
        _ if op.is(Flags::STORE) => " :: (store (s32), addrspace 8)",
        _ => " :: (load store (s32), addrspace 8)",
    }
}

impl Line<'_> {
    /// Names the result and the data at their true widths. Gives whether it is an atomic that returns, and its cache policy.
    fn texel(&mut self) -> (bool, u8) {
        let (inst, wave) = (self.text.inst, self.text.wave);
        if let Operand::Vgpr(first) = inst.defs[0] {
            self.results = vec![tuple("vgpr", first, inst.def_dwords(0, wave))];
        }
        if let Operand::Vgpr(first) = inst.srcs[1] {
            self.operands.push(tuple("vgpr", first, inst.src_dwords(1, wave)));
        }
        self.implicit.push("implicit $exec");
        let returns = inst.op.is(Flags::ATOMIC) && inst.defs[0] != Operand::None;
        (returns, inst.mods.cache.0 | if returns { Cache::GLC } else { 0 })
    }

    pub(super) fn image(&mut self) {
        let (inst, generation) = (self.text.inst, self.text.target.generation);
        let (op, shape, address) = (inst.op, inst.mods.image_shape(), inst.address());
        let ((returns, cache), samples) = (self.texel(), op.is(Flags::SAMPLER));
        let is_nsa = generation < Generation::Gfx12 && address.fields(generation) > 1;
        self.name += &format!(
            "{}_V{}_V{}{}_gfx{}",
            if op.is(Flags::ATOMIC) && !returns { "_NORTN" } else { "" },
            op.texel_dwords(shape.dmask),
            address.len(),
            if is_nsa { "_nsa" } else { "" },
            9 + generation as u8,
        );
        self.operands.extend(address.operands(generation).map(|(first, dwords)| tuple("vgpr", first, dwords)));
        self.sources(if samples { &[2, 1] } else { &[2] });
        self.number(shape.dmask);
        self.number(shape.dim as u8);
        // gfx12's VIMAGE has neither `unorm` nor `lwe`.
        let has_all_modes = samples || generation < Generation::Gfx12;
        if has_all_modes {
            self.number(!samples);
        }
        self.number(cache);
        let has_d16 = !op.is(Flags::ATOMIC) && op != Op::ImageGetLod;
        (0..3 + u8::from(has_all_modes) + u8::from(has_d16)).for_each(|_| self.number(0));
    }

    pub(super) fn texel_buffer(&mut self) {
        let (returns, cache) = self.texel();
        let is_vbuffer = self.text.target.generation == Generation::Gfx12;
        self.name += if is_vbuffer { "_VBUFFER_IDXEN" } else { "_IDXEN" };
        self.name += if returns { "_RTN" } else { "" };
        self.sources(&[0, 2]);
        self.operands.push(if is_vbuffer { "$sgpr_null" } else { "0" }.to_owned());
        self.number(0);
        self.number(cache);
        if !self.text.inst.op.is(Flags::ATOMIC) {
            self.number(0);
        }
    }
}
