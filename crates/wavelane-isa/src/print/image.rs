//! Image instructions, and accesses to texel buffers.

use std::fmt;

use super::Printer;
use crate::op::{Flags, Type};
use crate::operand::Operand;
use crate::target::Generation;

impl Printer<'_, '_> {
    /// The result or the data.
    fn texel(&mut self) -> fmt::Result {
        let (inst, wave) = (self.text.inst, self.text.wave);
        let (texel, dwords) = match inst.op.is(Flags::LOAD) {
            true => (inst.defs[0], inst.def_dwords(0, wave)),
            false => (inst.srcs[1], inst.src_dwords(1, wave)),
        };
        self.next()?;
        match texel {
            Operand::Vgpr(first) => self.tuple("v", first, dwords.into()),
            other => self.value(other, Type::B32),
        }
    }

    pub(super) fn image(&mut self) -> fmt::Result {
        let (inst, generation) = (self.text.inst, self.text.target.generation);
        self.texel()?;
        let operands = self.scattered.unwrap_or_else(|| inst.address()).operands(generation);
        let (open, close) = if operands.len() > 1 { ("[", "]") } else { ("", "") };
        self.item(open)?;
        for (at, (first, dwords)) in operands.enumerate() {
            self.f.write_str(if at == 0 { "" } else { ", " })?;
            self.tuple("v", first, dwords.into())?;
        }
        self.f.write_str(close)?;
        self.source(2)?;
        if inst.op.is(Flags::SAMPLER) {
            self.source(1)?;
        }
        let shape = inst.mods.image_shape();
        let dim = ["1D", "2D", "3D", "CUBE", "1D_ARRAY", "2D_ARRAY"][shape.dim as usize];
        write!(self.f, " dmask:{:#x} dim:SQ_RSRC_IMG_{dim}", shape.dmask)?;
        self.option(generation < Generation::Gfx12 && !inst.op.is(Flags::SAMPLER), "unorm")?;
        self.cache()
    }

    pub(super) fn texel_buffer(&mut self) -> fmt::Result {
        self.texel()?;
        self.source(0)?;
        self.source(2)?;
        self.item(if self.text.target.generation == Generation::Gfx12 { "null idxen" } else { "0 idxen" })?;
        self.cache()
    }
}
