//! Instructions to words. The encoder refuses whatever the hardware cannot do, so a fault in selection shows here.

mod image;

use std::fmt;

use crate::dpp::Dpp;
use crate::inst::{Cache, Encoding, Inst};
use crate::layout::{self, Bits};
use crate::matrix;
use crate::op::{Flags, Format, Type};
use crate::operand::{Operand, ZERO_CODE, inline_code};
use crate::table::Op;
use crate::target::{Generation, ShortOpcode, Target, Wave};

/// An encoded instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Words {
    words: [u32; Self::MAX],
    len: u8,
}

impl Words {
    /// The length of the longest instruction.
    pub const MAX: usize = 5;

    #[inline]
    pub(crate) fn new(bits: u128, len: u8) -> Self {
        Self { words: [bits as u32, (bits >> 32) as u32, (bits >> 64) as u32, 0, 0], len }
    }

    #[inline]
    pub fn append_to(&self, code: &mut Vec<u32>) {
        // A copy of fixed length is much cheaper than a call to copy one to five words.
        code.extend_from_slice(&self.words);
        code.truncate(code.len() - Self::MAX + usize::from(self.len));
    }

    #[inline]
    pub(crate) fn then(mut self, word: Option<u32>) -> Self {
        if let Some(word) = word {
            self.words[usize::from(self.len)] = word;
            self.len += 1;
        }
        self
    }
}

impl std::ops::Deref for Words {
    type Target = [u32];

    #[inline]
    fn deref(&self) -> &[u32] {
        &self.words[..usize::from(self.len)]
    }
}

/// Why the target cannot run an instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Illegal {
    Absent,
    Operand,
    Misaligned,
    Literal,
    ConstantBus,
    Modifier,
    Dpp,
    Offset,
    Tied,
    Overlap,
    Encoding,
}

impl fmt::Display for Illegal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Absent => "the target does not have the instruction",
            Self::Operand => "an operand is missing or of the wrong kind",
            Self::Misaligned => "a register tuple is misaligned or runs past the last register",
            Self::Literal => "there is no room for a literal",
            Self::ConstantBus => "it reads too many scalar values",
            Self::Modifier => "it cannot have a modifier that it has",
            Self::Dpp => "it cannot use DPP in this way",
            Self::Offset => "the offset or immediate does not fit",
            Self::Tied => "a tied source is not in the result's register",
            Self::Overlap => "the result overlaps a source",
            Self::Encoding => "the operands do not fit the encoding",
        })
    }
}

impl std::error::Error for Illegal {}

#[inline]
pub(crate) fn require(holds: bool, otherwise: Illegal) -> Result<(), Illegal> {
    if holds {
        return Ok(());
    }
    std::hint::cold_path();
    Err(otherwise)
}

/// Turns operands into codes, and collects what they ask of the instruction as a whole.
pub(crate) struct Fields<'a> {
    target: &'a Target,
    wave: Wave,
    pub literal: Option<u32>,
    /// The different scalar registers read so far, each as its code and width.
    scalars: [u32; 4],
    scalar_count: usize,
}

impl<'a> Fields<'a> {
    #[inline]
    pub fn new(target: &'a Target, wave: Wave) -> Self {
        Self { target, wave, literal: None, scalars: [u32::MAX; 4], scalar_count: 0 }
    }

    #[inline]
    pub fn vgpr(&self, operand: Operand, ty: Type) -> Result<u32, Illegal> {
        let Operand::Vgpr(number) = operand else { return Err(Illegal::Operand) };
        let (number, dwords) = (u32::from(number), u32::from(ty.dwords(self.wave)));
        let fits = dwords == 1 || (number & (self.target.vgpr_alignment - 1) == 0 && number + dwords <= Target::VGPRS);
        require(fits, Illegal::Misaligned).map(|()| number)
    }

    /// A VGPR where the table has a type, and otherwise zero.
    #[inline]
    fn optional_vgpr(&self, operand: Operand, ty: Type) -> Result<u32, Illegal> {
        if ty == Type::None { Ok(0) } else { self.vgpr(operand, ty) }
    }

    #[inline(always)]
    fn sgpr(&self, operand: Operand, ty: Type) -> Result<u32, Illegal> {
        let (m0, null) = layout::m0_and_null(self.target.generation);
        let dwords = u32::from(ty.dwords(self.wave));
        let (code, end) = match operand {
            Operand::Null if self.target.null_register => return Ok(null),
            Operand::Sgpr(number) => (number.into(), self.target.sgprs),
            Operand::M0 => (m0, m0 + 1),
            _ => (operand.scalar_index().ok_or(Illegal::Operand)?.into(), 128),
        };
        let aligned = dwords <= 1 || code & if dwords == 2 { 1 } else { 3 } == 0;
        require(aligned && code + dwords <= end, Illegal::Misaligned).map(|()| code)
    }

    #[inline]
    pub fn force_literal(&mut self, operand: Operand) -> Result<u32, Illegal> {
        let (Operand::Const(word) | Operand::Unsigned(word)) = operand else { return Err(Illegal::Operand) };
        require(*self.literal.get_or_insert(word) == word, Illegal::Literal).map(|()| layout::LITERAL)
    }

    /// The 9-bit code of any source.
    #[inline(always)]
    pub fn source(&mut self, operand: Operand, ty: Type) -> Result<u32, Illegal> {
        if operand.is_vgpr() && ty != Type::Mask {
            return Ok(layout::FIRST_VGPR + self.vgpr(operand, ty)?);
        }
        let code = self.scalar_source(operand, ty)?;
        if !operand.is_constant() && !matches!(operand, Operand::Null) {
            let key = code << 8 | u32::from(ty.dwords(self.wave));
            let is_new = self.scalar_count == 0 || !self.scalars.contains(&key);
            self.scalars[self.scalar_count & 3] = key;
            self.scalar_count += usize::from(is_new);
        }
        Ok(code)
    }

    fn constant(&mut self, operand: Operand, ty: Type) -> Result<u32, Illegal> {
        let bits = operand.bits(ty).filter(|_| ty != Type::Mask).ok_or(Illegal::Operand)?;
        match inline_code(bits, ty) {
            Some(code) => Ok(code.into()),
            None if ty == Type::B64 && bits >> 32 != 0 => Err(Illegal::Literal),
            None if ty.is_16_bit() => self.force_literal(Operand::Const(bits as u32)),
            None => self.force_literal(operand),
        }
    }

    /// The code of a source of a scalar instruction.
    #[inline(always)]
    fn scalar_source(&mut self, operand: Operand, ty: Type) -> Result<u32, Illegal> {
        match operand {
            Operand::Const(small @ 0..=64) if matches!(ty, Type::B32 | Type::F32) => Ok(u32::from(ZERO_CODE) + small),
            Operand::Const(_) | Operand::Unsigned(_) | Operand::Inline(_) => self.constant(operand, ty),
            Operand::Scc => Ok(layout::SCC),
            _ => self.sgpr(operand, ty),
        }
    }

    #[inline]
    pub fn check_bus(&self, limit: u8) -> Result<(), Illegal> {
        require(self.scalar_count + usize::from(self.literal.is_some()) <= limit.into(), Illegal::ConstantBus)
    }
}

impl Inst {
    /// The instruction's words. [`shrink`](Self::shrink) picks the `encoding`.
    #[inline(always)]
    pub fn encode(&self, encoding: Encoding, target: &Target, wave: Wave) -> Result<Words, Illegal> {
        require(target.has(self.op), Illegal::Absent)?;
        let (info, opcode) = (self.op.info(), self.op.opcode(target.generation).map_or(0, u32::from));
        if let Some(tied) = info.tied {
            let is_in_place = [Operand::None, self.defs[0]].contains(&self.srcs[usize::from(tied)]);
            require(is_in_place || self.op.is(Flags::ATOMIC), Illegal::Tied)?;
        }
        let mut encoder = Encoder { inst: self, opcode, fields: Fields::new(target, wave), target };
        match info.format {
            Format::Valu | Format::Vop3p => encoder.vector(encoding),
            Format::Sop1 | Format::Sop2 | Format::Sopc | Format::Sopk | Format::Sopp => encoder.scalar(),
            Format::Smem => encoder.smem(),
            Format::Ds => encoder.ds(),
            Format::Global | Format::Scratch => encoder.flat(),
            Format::Buffer => encoder.buffer(),
            Format::TexelBuffer => encoder.texel_buffer(),
            Format::Image => encoder.image(),
        }
    }

    /// Whether the table has this source and the instruction has a field for it.
    #[inline]
    pub(crate) fn has_source_field(&self, at: usize) -> bool {
        let info = self.op.info();
        info.srcs[at] != Type::None && info.tied != Some(at as u8) && at < 3
    }

    /// Which source is always the literal, in `fmaak` and `fmamk`.
    #[inline]
    pub(crate) fn literal_source(&self) -> Option<usize> {
        let adds_it = matches!(self.op, Op::VFmaakF32 | Op::VFmaakF16 | Op::SFmaakF32);
        self.op.is(Flags::LITERAL).then_some(1 + usize::from(adds_it))
    }
}

impl Op {
    /// The one word of an instruction that has only an immediate, as [`Inst::immediate`] makes it.
    #[inline]
    pub fn encode_immediate(self, immediate: u16, target: &Target) -> Result<u32, Illegal> {
        match self.opcode(target.generation) {
            Some(opcode) if self.format() == Format::Sopp => Ok(sopp(opcode.into(), immediate.into())),
            _ => {
                Inst::immediate(self, immediate.into()).encode(Encoding::Full, target, Wave::W64).map(|words| words[0])
            }
        }
    }
}

fn sopp(opcode: u32, immediate: u32) -> u32 {
    0xbf80_0000 | opcode << 16 | immediate
}

/// The sources in a DS instruction's two data fields. Before gfx11, `ds_cmpst` has the expected value first.
pub(crate) fn ds_data_order(op: Op, generation: Generation) -> [usize; 2] {
    let compares = op.is(Flags::ATOMIC) && op.info().srcs[2] != Type::None;
    if compares && generation < Generation::Gfx11 { [2, 1] } else { [1, 2] }
}

struct Encoder<'a> {
    inst: &'a Inst,
    opcode: u32,
    fields: Fields<'a>,
    target: &'a Target,
}

impl Encoder<'_> {
    fn immediate(&self) -> Result<u32, Illegal> {
        let immediate = self.inst.mods.offset;
        require((-0x8000..=0xffff).contains(&immediate), Illegal::Offset).map(|()| immediate as u32 & 0xffff)
    }

    #[inline(always)]
    fn scalar_source(&mut self, at: usize) -> Result<u32, Illegal> {
        let inst = self.inst;
        if inst.has_source_field(at) {
            self.fields.scalar_source(inst.srcs[at], inst.op.info().srcs[at])
        } else {
            Ok(0)
        }
    }

    fn scalar(&mut self) -> Result<Words, Illegal> {
        let (inst, info, opcode) = (self.inst, self.inst.op.info(), self.opcode);
        require(inst.mods.neg | inst.mods.abs | inst.mods.op_sel == 0 && !inst.mods.clamp, Illegal::Modifier)?;
        let result = if info.defs[0] == Type::None { 0 } else { self.fields.sgpr(inst.defs[0], info.defs[0])? << 16 };
        let word = match info.format {
            Format::Sop1 => 0xbe80_0000 | result | opcode << 8 | self.scalar_source(0)?,
            Format::Sop2 => {
                let second = match inst.literal_source() {
                    Some(at) => self.fields.force_literal(inst.srcs[at]).map(|_| 3 - at)?,
                    None => 1,
                };
                0x8000_0000 | opcode << 23 | result | self.scalar_source(second)? << 8 | self.scalar_source(0)?
            }
            Format::Sopc => {
                let second = if info.srcs[1] == Type::None { self.immediate()? & 15 } else { self.scalar_source(1)? };
                0xbf00_0000 | opcode << 16 | second << 8 | self.scalar_source(0)?
            }
            Format::Sopk => 0xb000_0000 | opcode << 23 | result | self.sopk_operands()?,
            _ => sopp(opcode, self.immediate()?),
        };
        Ok(Words::new(word.into(), 1).then(self.fields.literal))
    }

    fn sopk_operands(&mut self) -> Result<u32, Illegal> {
        let inst = self.inst;
        let register = || self.fields.sgpr(inst.srcs[0], Type::B32).map(|code| code << 16);
        match inst.op {
            Op::SGetregB32 => self.immediate(),
            Op::SSetregB32 | Op::SWaitcntVscnt => Ok(register()? | self.immediate()?),
            Op::SSetregImm32B32 => self.fields.force_literal(inst.srcs[0]).and(self.immediate()),
            op => {
                let Operand::Const(bits) = inst.srcs[sopk_constant(op)] else { return Err(Illegal::Operand) };
                require(extend_sopk(op, bits as u16) == bits, Illegal::Offset)?;
                Ok(if op.info().defs[0] == Type::None { register()? } else { 0 } | bits & 0xffff)
            }
        }
    }

    fn vector(&mut self, encoding: Encoding) -> Result<Words, Illegal> {
        let (inst, target) = (self.inst, self.target);
        if inst.op.is(Flags::MATRIX.or(Flags::FLOAT8).or(Flags::ZERO_ONLY)) {
            self.check_narrow_formats()?;
        } else if inst.mods.neg | inst.mods.abs | inst.mods.op_sel | inst.mods.omod != 0 {
            self.check_modifiers()?;
        }
        let words = match encoding {
            Encoding::Short if inst.fits_short(target) => self.short()?,
            Encoding::Full if !inst.op.is(Flags::SHORT_ONLY) => self.vop3()?,
            _ => return Err(Illegal::Encoding),
        };
        let limit = match inst.op {
            Op::VWritelaneB32 if inst.srcs[1] == Operand::M0 => 2,
            op if op.is(Flags::ONE_SCALAR) => 1,
            _ => target.constant_bus,
        };
        self.fields.check_bus(limit)?;
        if inst.op.is(Flags::LANE_ACCESS.or(Flags::PERMUTE).or(Flags::SCALAR_RESULT)) {
            self.check_lane_operands()?;
        }
        Ok(words.then(self.fields.literal))
    }

    fn check_modifiers(&self) -> Result<(), Illegal> {
        let (op, info, mods) = (self.inst.op, self.inst.op.info(), self.inst.mods);
        let selects = matches!(op, Op::VCndmaskB32 | Op::VCndmaskB16);
        let signed = |at: usize| info.srcs[at].is_float() || (selects && at < 2);
        let signs_fit = (0..3).all(|at| (mods.neg | mods.abs) >> at & 1 == 0 || signed(at));
        let signs_fit = (signs_fit || op.is(Flags::DOT)) && (mods.abs == 0 || info.defs[1] == Type::None);
        let halves_fit = info.format == Format::Vop3p || op.is(Flags::PERMUTE) || self.target.has_op_sel(op);
        let scale_fits = mods.omod == 0 || (info.format == Format::Valu && info.defs[0].is_float() && mods.omod < 4);
        require(signs_fit && (mods.op_sel == 0 || halves_fit) && scale_fits, Illegal::Modifier)
    }

    /// The rules of the instructions on matrices, bfloat16 and 8-bit floats, which have few of the usual freedoms.
    #[cold]
    fn check_narrow_formats(&self) -> Result<(), Illegal> {
        let (Inst { op, defs, srcs, mods }, target) = (*self.inst, self.target);
        let fits = |at: usize| match srcs[at] {
            Operand::Const(bits) => target.takes_constant(op, at, bits),
            Operand::None | Operand::Vgpr(_) => true,
            _ => !op.is(Flags::MATRIX),
        };
        require((0..3).all(fits), Illegal::Operand)?;
        if let Some(product) = op.product() {
            let (Operand::Vgpr(result), wave) = (defs[0], self.fields.wave) else { return Err(Illegal::Operand) };
            let span = |first: u8, ty: Type| (u32::from(first), u32::from(first) + u32::from(ty.dwords(wave)));
            let (start, end) = span(result, op.info().defs[0]);
            let is_apart = |at: usize| match srcs[at] {
                Operand::Vgpr(first) if at != 2 || first != result => {
                    let (from, to) = span(first, op.info().srcs[at]);
                    to <= start || from >= end
                }
                _ => true,
            };
            require(!self.inst.writes_matrix_early() || (0..3).all(is_apart), Illegal::Overlap)?;
            return require(matrix::takes_modifiers(op, product, mods), Illegal::Modifier);
        }
        let (signs, op_sel) = match op {
            Op::VCvtF32Fp8 | Op::VCvtF32Bf8 => (0, 0b0011),
            Op::VCvtPkF32Fp8 | Op::VCvtPkF32Bf8 => (0, 0b0001),
            Op::VCvtPkFp8F32 | Op::VCvtPkBf8F32 => (0, 0b1000),
            Op::VDot2F16F16 | Op::VDot2Bf16Bf16 => (0b100, 0b1100),
            Op::VDot2F32Bf16 => (0b111, 0),
            _ => (0b100, 0),
        };
        let clamp_fits = !mods.clamp || op == Op::VDot2F32Bf16;
        require(
            (mods.neg | mods.abs) & !signs | mods.op_sel & !op_sel | mods.omod == 0 && clamp_fits,
            Illegal::Modifier,
        )
    }

    fn check_lane_operands(&self) -> Result<(), Illegal> {
        let (op, srcs) = (self.inst.op, self.inst.srcs);
        let vector = match op {
            Op::VPermlane16VarB32 | Op::VPermlanex16VarB32 => 2,
            _ => usize::from(op != Op::VWritelaneB32 && !op.is(Flags::TRANSCENDENTAL)),
        };
        let fits = |at: usize| !self.inst.has_source_field(at) || srcs[at].is_vgpr() == (at < vector);
        require((0..3).all(fits), Illegal::Operand)
    }

    /// The result's field in a VALU instruction.
    #[inline(always)]
    fn vector_result(&self) -> Result<u32, Illegal> {
        let (inst, ty) = (self.inst, self.inst.op.info().defs[0]);
        match inst.defs[0] {
            Operand::None if inst.op.is(Flags::WRITES_EXEC) => Ok(layout::EXEC),
            _ if inst.op.is(Flags::WRITES_EXEC) && self.target.generation != Generation::Gfx9 => Err(Illegal::Operand),
            def if inst.op.is(Flags::COMPARE.or(Flags::SCALAR_RESULT)) => self.fields.sgpr(def, ty),
            def => self.fields.optional_vgpr(def, ty),
        }
    }

    /// Moves the first source's register into a DPP word. Gives the code that takes its place, and that word.
    #[inline(always)]
    fn through_dpp(&self, first: u32) -> Result<(u32, Option<u32>), Illegal> {
        let Some(dpp) = self.inst.mods.dpp else { return Ok((first, None)) };
        let legal = self.target.encodes_dpp(self.inst.op) && dpp.check(self.target).is_ok();
        require(legal && first >= layout::FIRST_VGPR && self.fields.literal.is_none(), Illegal::Dpp)?;
        let (marker, word) = dpp.encode();
        Ok((marker.into(), Some(word | first & 0xff)))
    }

    fn short(&mut self) -> Result<Words, Illegal> {
        let (inst, info, mods) = (self.inst, self.inst.op.info(), &self.inst.mods);
        let half = |at: usize| u32::from(mods.op_sel >> at & 1) << 7;
        let first = match inst.op {
            Op::VNop => 0,
            _ => self.fields.source(inst.srcs[0], info.srcs[0])? | half(0),
        };
        if let Some(at) = inst.literal_source() {
            self.fields.force_literal(inst.srcs[at])?;
        } else if info.srcs[2] == Type::Mask {
            self.fields.source(inst.srcs[2], Type::Mask)?;
        }
        let at = inst.short_second_source();
        let second = (self.fields.optional_vgpr(inst.srcs[at], info.srcs[at])? | half(at)) << 9;
        let word = match self.target.short_opcode(inst.op).ok_or(Illegal::Encoding)? {
            ShortOpcode::Vop1(opcode) => 0x7e00_0000 | (self.vector_result()? | half(3)) << 17 | u32::from(opcode) << 9,
            ShortOpcode::Vop2(opcode) => u32::from(opcode) << 25 | (self.vector_result()? | half(3)) << 17 | second,
            ShortOpcode::Vopc(opcode) => 0x7c00_0000 | u32::from(opcode) << 17 | second,
        };
        let (first, mut dpp) = self.through_dpp(first)?;
        if let (Some(word), Some(Dpp::Dpp16(_))) = (&mut dpp, mods.dpp) {
            let signs = |at: u8| u32::from(mods.neg >> at & 1 | (mods.abs >> at & 1) << 1);
            *word |= signs(0) << 20 | signs(1) << 22;
        }
        Ok(Words::new((word | first).into(), 1).then(dpp))
    }

    fn vop3(&mut self) -> Result<Words, Illegal> {
        let (inst, info, mods, target) = (self.inst, self.inst.op.info(), &self.inst.mods, self.target);
        let mut codes = [0; 3];
        for (at, code) in codes.iter_mut().enumerate() {
            if inst.has_source_field(at) {
                *code = self.fields.source(inst.srcs[at], info.srcs[at])?;
                require(*code != layout::LITERAL || target.takes_vop3_literal(inst.op, at), Illegal::Literal)?;
            }
        }
        if inst.op.is(Flags::READS_VCC) {
            require(inst.srcs[3] == Operand::Vcc, Illegal::Operand)?;
            self.fields.source(Operand::Vcc, Type::Mask)?;
        }

        if mods.dpp.is_some() {
            let scalar_fits = target.dpp_scalar_src1 && info.format == Format::Valu;
            let second_fits = scalar_fits || info.srcs[1] == Type::None || inst.srcs[1].is_vgpr();
            require(target.dpp_vop3 && second_fits, Illegal::Dpp)?;
        }
        let (first, dpp) = self.through_dpp(codes[0])?;
        let mut low = self.opcode << 16 | u32::from(mods.clamp) << 15 | self.vector_result()?;
        let mut high = u32::from(mods.neg) << 29 | codes[2] << 18 | codes[1] << 9 | first;
        let selects = u32::from(mods.op_sel) << 11 | u32::from(mods.abs) << 8;
        if info.format == Format::Vop3p {
            let upper = if inst.op.is_mfma() { 0 } else { u32::from(inst.effective_op_sel_hi()) };
            low |= layout::vop3p_prefix(target.generation) | upper >> 2 << 14 | selects;
            high |= (upper & 3) << 27;
        } else {
            let carries = info.defs[1] == Type::Mask;
            low |= layout::vop3_prefix(target.generation);
            low |= if carries { self.fields.sgpr(inst.defs[1], Type::Mask)? << 8 } else { selects };
            high |= u32::from(mods.omod) << 27;
            if target.hazards.mad64_overlap && matches!(inst.op, Op::VMadU64U32 | Op::VMadI64I32) {
                let result = layout::FIRST_VGPR + (low & 0xff);
                let apart = |(code, width): (u32, u32)| code + width <= result || code >= result + 2;
                require(codes.into_iter().zip([1, 1, 2]).all(apart), Illegal::Overlap)?;
            }
        }
        Ok(Words::new(u128::from(high) << 32 | u128::from(low), 2).then(dpp))
    }

    #[inline(always)]
    fn cache(&self) -> u128 {
        let inst = self.inst;
        let returns = inst.op.is(Flags::ATOMIC) && inst.defs[0] != Operand::None;
        let policy = inst.mods.cache.0 | if returns { Cache::GLC } else { 0 };
        if policy == 0 {
            return 0;
        }
        let places = layout::cache_bits(inst.op.format(), self.target.generation).iter();
        places.filter(|(bit, _)| policy & bit != 0).map(|(_, place)| 1 << place).sum()
    }

    fn smem(&mut self) -> Result<Words, Illegal> {
        let (inst, generation) = (self.inst, self.target.generation);
        let mut bits = u128::from(layout::smem_prefix(generation)) | layout::smem_opcode(generation).put(self.opcode);
        if inst.op.is(Flags::LOAD) {
            require(self.target.scalar_offsets.contains(&inst.mods.offset), Illegal::Offset)?;
            bits |= Bits(6, 7).put(self.fields.sgpr(inst.defs[0], inst.op.info().defs[0])?);
            bits |= Bits(0, 6).put(self.fields.sgpr(inst.srcs[0], inst.src_type(0))? >> 1);
            bits |= layout::smem_offset(generation).put(inst.mods.offset as u32) | self.cache();
            let register = match inst.srcs[1] {
                Operand::None => None,
                offset => Some(self.fields.sgpr(offset, Type::B32)?),
            };
            bits |= match (generation, register) {
                (Generation::Gfx9, None) => 1 << 17,
                (Generation::Gfx9, Some(code)) if inst.mods.offset == 0 => Bits(32, 7).put(code),
                (Generation::Gfx9, Some(code)) => 1 << 17 | 1 << 14 | Bits(57, 7).put(code),
                _ => Bits(57, 7).put(register.unwrap_or(layout::m0_and_null(generation).1)),
            };
        }
        Ok(Words::new(bits, 2))
    }

    /// A memory instruction's data source, which a d16 load has only as its tied old value.
    fn data(&self, at: usize) -> Result<u32, Illegal> {
        let inst = self.inst;
        if inst.has_source_field(at) { self.fields.vgpr(inst.srcs[at], inst.op.info().srcs[at]) } else { Ok(0) }
    }

    fn ds(&mut self) -> Result<Words, Illegal> {
        let (inst, generation) = (self.inst, self.target.generation);
        let offset = u16::try_from(inst.mods.offset).map_err(|_| Illegal::Offset)?;
        let [first, second] = ds_data_order(inst.op, generation);
        let result = self.fields.optional_vgpr(inst.defs[0], inst.op.info().defs[0])?;
        let high = result << 24 | self.data(second)? << 16 | self.data(first)? << 8 | self.data(0)?;
        let low = 0xd800_0000 | layout::ds_opcode(generation).put(self.opcode) | u128::from(offset);
        Ok(Words::new(u128::from(high) << 32 | low, 2))
    }

    fn flat(&mut self) -> Result<Words, Illegal> {
        let (inst, info, target) = (self.inst, self.inst.op.info(), self.target);
        let (flat, scratch) = (layout::flat(target.generation), info.format == Format::Scratch);
        let offsets = if scratch { &target.scratch_offsets } else { &target.global_offsets };
        require(offsets.contains(&inst.mods.offset), Illegal::Offset)?;
        let mut bits = u128::from(flat.prefix) | flat.opcode.put(self.opcode) | self.cache();
        bits |= flat.segment.put(if scratch { 1 } else { 2 }) | flat.offset.put(inst.mods.offset as u32);
        if inst.defs[0] != Operand::None || inst.op.is(Flags::LOAD) {
            bits |= flat.result.put(self.fields.vgpr(inst.defs[0], info.defs[0])?);
        }
        let has_address = info.srcs[0] != Type::None && !(scratch && inst.srcs[0] == Operand::None);
        if has_address {
            bits |= flat.address.put(self.fields.vgpr(inst.srcs[0], inst.src_type(0))?);
            bits |= flat.has_address.put(scratch.into());
        }
        let base = match inst.srcs[2] {
            Operand::None if !has_address && target.generation == Generation::Gfx10 => layout::GFX10_NO_SCRATCH_OFFSET,
            Operand::None => flat.no_base,
            _ if scratch && has_address && !target.scratch_both_offsets => return Err(Illegal::Operand),
            base => self.fields.sgpr(base, info.srcs[2])?,
        };
        Ok(Words::new(bits | flat.data.put(self.data(1)?) | flat.base.put(base), flat.dwords))
    }

    fn buffer(&mut self) -> Result<Words, Illegal> {
        let (inst, info) = (self.inst, self.inst.op.info());
        let mut bits = 0xe000_0000 | Bits(18, 8).put(self.opcode) | self.cache();
        if info.srcs[0] != Type::None {
            require((0..4096).contains(&inst.mods.offset), Illegal::Offset)?;
            if inst.srcs[0] != Operand::None {
                bits |= 1 << layout::buffer_modes(self.target.generation).0 | Bits(32, 8).put(self.data(0)?);
            }
            // One field serves for the data and the result.
            let data =
                if inst.op.is(Flags::LOAD) { self.fields.vgpr(inst.defs[0], info.defs[0])? } else { self.data(1)? };
            require([Operand::None, Operand::Vgpr(data as u8)].contains(&inst.defs[0]), Illegal::Tied)?;
            bits |= Bits(0, 12).put(inst.mods.offset as u32) | Bits(40, 8).put(data);
            bits |= Bits(48, 5).put(self.fields.sgpr(inst.srcs[2], Type::B128)? >> 2);
            bits |= Bits(56, 8).put(self.fields.scalar_source(inst.srcs[3], Type::B32)?);
            require(self.fields.literal.is_none(), Illegal::Literal)?;
        }
        Ok(Words::new(bits, 2))
    }
}

impl Inst {
    /// `op_sel_hi` as it is encoded: set for each source that has no halves to pick from.
    pub(crate) fn effective_op_sel_hi(&self) -> u8 {
        match self.op.info().srcs {
            _ if self.op.is(Flags::MATRIX) => 0b111,
            [Type::B32, ..] => 0b111,
            [_, _, Type::None, _] => self.mods.op_sel_hi | 0b100,
            _ => self.mods.op_sel_hi,
        }
    }
}

/// Which source of a SOPK instruction is its constant.
pub(crate) fn sopk_constant(op: Op) -> usize {
    usize::from(!matches!(op, Op::SMovkI32 | Op::SCmovkI32))
}

pub(crate) fn extend_sopk(op: Op, immediate: u16) -> u32 {
    use Op::{SCmpkEqU32, SCmpkGeU32, SCmpkGtU32, SCmpkLeU32, SCmpkLgU32, SCmpkLtU32};
    match op {
        SCmpkEqU32 | SCmpkLgU32 | SCmpkGtU32 | SCmpkGeU32 | SCmpkLtU32 | SCmpkLeU32 => immediate.into(),
        _ => immediate as i16 as u32,
    }
}
