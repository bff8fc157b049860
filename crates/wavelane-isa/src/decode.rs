//! Words to instructions.

mod image;

use std::fmt;

use crate::dpp::{Dpp, DppError};
use crate::encode::{ds_data_order, extend_sopk, sopk_constant};
use crate::image::Address;
use crate::inst::{Cache, Decoded, Encoding, Inst, Modifiers, Part, Rest, Sdwa};
use crate::layout::{self, Bits};
use crate::op::{Flags, Format, Type};
use crate::operand::{Operand, inline_value};
use crate::shrink::implied_compare_result;
use crate::table::Op;
use crate::target::{Generation, Target};

/// Why some words are not an instruction that Wavelane knows.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum DecodeError {
    /// The code ends within the instruction.
    Truncated,
    /// The table has no row for the instruction that starts with this word.
    Unknown(u32),
    /// A source or result code that names nothing Wavelane models.
    Operand(u32),
    /// A mode that Wavelane does not model.
    Unsupported(&'static str),
    Dpp(DppError),
}

impl fmt::Display for DecodeError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Truncated => f.write_str("the code ends within an instruction"),
            Self::Unknown(word) => write!(f, "unknown instruction {word:#010x}"),
            Self::Operand(code) => write!(f, "unknown operand code {code}"),
            Self::Unsupported(mode) => write!(f, "{mode} is not supported"),
            Self::Dpp(error) => error.fmt(f),
        }
    }
}

impl std::error::Error for DecodeError {}

/// A format's place in `BY_OPCODE`. Only VOP3 has more than 256 opcodes, so it comes last.
const fn first_slot(format: Format) -> usize {
    256 * if matches!(format, Format::Valu) { Format::Image as usize + 1 } else { format as usize }
}

static BY_OPCODE: [[Option<Op>; first_slot(Format::Valu) + 1024]; 4] = {
    let generations = [Generation::Gfx9, Generation::Gfx10, Generation::Gfx11, Generation::Gfx12];
    let mut index = [[None; first_slot(Format::Valu) + 1024]; 4];
    let mut at = 0;
    while at < 4 * Op::ALL.len() {
        let op = Op::ALL[at / 4];
        if let Some(opcode) = op.opcode(generations[at % 4]) {
            let slot = &mut index[at % 4][first_slot(op.format()) + opcode as usize];
            assert!(slot.is_none(), "two rows of the table share an opcode");
            *slot = Some(op);
        }
        at += 1;
    }
    index
};

/// Decodes the instruction at the start of `words`.
pub fn decode(words: &[u32], target: &Target) -> Result<Decoded, DecodeError> {
    let bits = words.iter().take(3).rev().fold(0, |bits, &word| bits << 32 | u128::from(word));
    let mut decoder =
        Decoder { target, words, bits, dwords: 1, extra: false, encoding: Encoding::Full, dual: None, scattered: None };
    let inst = decoder.any();
    let dwords = decoder.dwords + u8::from(decoder.extra);
    if usize::from(dwords) > words.len() {
        return Err(DecodeError::Truncated);
    }
    let with_tied = |mut inst: Inst| {
        if let Some(tied) = inst.op.info().tied.filter(|_| !inst.op.is(Flags::ATOMIC)) {
            inst.srcs[usize::from(tied)] = inst.defs[0];
        }
        inst
    };
    let Decoder { dual, encoding, scattered, .. } = decoder;
    Ok(Decoded { inst: with_tied(inst?), dual: dual.map(with_tied), encoding, scattered, dwords })
}

struct Decoder<'a> {
    target: &'a Target,
    words: &'a [u32],
    /// The first three of them.
    bits: u128,
    /// The format's own length.
    dwords: u8,
    /// Whether a literal, DPP or SDWA word follows.
    extra: bool,
    encoding: Encoding,
    dual: Option<Inst>,
    scattered: Option<Address>,
}

type Decoding<T = Inst> = Result<T, DecodeError>;

impl Decoder<'_> {
    fn get(&self, first: u32, width: u32) -> u32 {
        Bits(first, width).get(self.bits)
    }

    fn byte(&self, first: u32, width: u32) -> u8 {
        self.get(first, width) as u8
    }

    fn flag(&self, place: u32) -> bool {
        self.get(place, 1) == 1
    }

    fn extra_word(&mut self) -> u32 {
        self.extra = true;
        self.get(32 * u32::from(self.dwords), 32)
    }

    fn unknown(&self) -> DecodeError {
        DecodeError::Unknown(self.get(0, 32))
    }

    fn start(&mut self, format: Format, opcode: u32, dwords: u8) -> Decoding {
        self.dwords = dwords;
        let op = BY_OPCODE[self.target.generation as usize][first_slot(format) + opcode as usize];
        op.filter(|&op| self.target.has(op)).map(|op| Inst::new(op, &[], &[])).ok_or_else(|| self.unknown())
    }

    fn operand(&mut self, code: u32, ty: Type) -> Decoding<Operand> {
        let (m0, null) = layout::m0_and_null(self.target.generation);
        let constant = |bits: u64| Operand::from_bits(bits, ty);
        let operand = match code {
            _ if ty == Type::None => Some(Operand::None),
            _ if code < self.target.sgprs => Some(Operand::Sgpr(code as u8)),
            106 => Some(Operand::Vcc),
            107 => Some(Operand::VccHi),
            108..124 => Some(Operand::Ttmp(code as u8 - 108)),
            _ if code == m0 => Some(Operand::M0),
            _ if code == null && self.target.null_register => Some(Operand::Null),
            layout::EXEC => Some(Operand::Exec),
            127 => Some(Operand::ExecHi),
            layout::SCC => Some(Operand::Scc),
            layout::LITERAL => constant(u64::from(self.extra_word()) << if ty == Type::F64 { 32 } else { 0 }),
            layout::FIRST_VGPR.. => Some(Operand::Vgpr(code as u8)),
            _ => inline_value(code as u8, ty).and_then(constant),
        };
        operand.ok_or(DecodeError::Operand(code))
    }

    fn set_source(&mut self, inst: &mut Inst, at: usize, code: u32) -> Decoding<()> {
        if inst.has_source_field(at) {
            let ty = inst.op.info().srcs[at];
            if inst.op.is(Flags::ZERO_ONLY) && ty != Type::F32 && matches!(code, 129..=248) {
                return Err(DecodeError::Unsupported("an inline constant other than 0 in a source of this type"));
            }
            inst.srcs[at] = self.operand(code, ty)?;
        }
        Ok(())
    }

    fn set_vector_result(&mut self, inst: &mut Inst, field: u32) -> Decoding<()> {
        let scalar = inst.op.is(Flags::COMPARE.or(Flags::SCALAR_RESULT));
        let only_exec = field == layout::EXEC || self.target.generation != Generation::Gfx9;
        if !(inst.op.is(Flags::WRITES_EXEC) && only_exec) {
            let code = if scalar { field & 0x7f } else { layout::FIRST_VGPR + field };
            inst.defs[0] = self.operand(code, inst.op.info().defs[0])?;
        }
        Ok(())
    }

    fn any(&mut self) -> Decoding {
        let (word, generation) = (self.get(0, 32), self.target.generation);
        let texel_buffer = layout::texel_buffer(generation);
        match word & 0xfc00_0000 {
            ..0x8000_0000 => self.short(),
            0x8000_0000..0xc000_0000 => self.scalar(),
            0xc800_0000 if self.target.dual_issue => self.dual(),
            0xd800_0000 => self.ds(),
            prefix if prefix == texel_buffer.prefix && self.flag(texel_buffer.indexed) => self.texel_buffer(),
            0xe000_0000 if generation != Generation::Gfx12 => self.buffer(),
            prefix if prefix == layout::image(generation, false).prefix => self.image(false),
            prefix if prefix == layout::image(generation, true).prefix => self.image(true),
            _ if word & 0xff80_0000 == layout::vop3p_prefix(generation) => self.vop3(Format::Vop3p, self.get(16, 7)),
            prefix if prefix == layout::vop3_prefix(generation) => self.vop3(Format::Valu, self.get(16, 10)),
            prefix if prefix == layout::smem_prefix(generation) => self.smem(),
            prefix if prefix == layout::flat(generation).prefix => self.flat(),
            _ => Err(self.unknown()),
        }
    }

    fn scalar(&mut self) -> Decoding {
        let mut inst = match self.get(23, 7) {
            0x7d => self.start(Format::Sop1, self.get(8, 8), 1),
            0x7e => self.start(Format::Sopc, self.get(16, 7), 1),
            0x7f => self.start(Format::Sopp, self.get(16, 7), 1),
            0x60.. => self.start(Format::Sopk, self.get(23, 5), 1),
            opcode => self.start(Format::Sop2, opcode, 1),
        }?;
        let (op, register, immediate) = (inst.op, self.get(16, 7), self.get(0, 16) as u16);
        inst.defs[0] = self.operand(register, op.info().defs[0])?;
        match (op.format(), op) {
            (Format::Sopp, _) if op.is(Flags::BRANCH) => inst.mods.offset = (immediate as i16).into(),
            (Format::Sopp, _) | (_, Op::SGetregB32 | Op::SSetregB32 | Op::SWaitcntVscnt | Op::SSetregImm32B32) => {
                inst.mods.offset = immediate.into();
                self.set_source(&mut inst, 0, if op == Op::SSetregImm32B32 { layout::LITERAL } else { register })?;
            }
            (Format::Sopk, _) => {
                self.set_source(&mut inst, 0, register)?;
                inst.srcs[sopk_constant(op)] = Operand::Const(extend_sopk(op, immediate));
            }
            _ => {
                self.set_source(&mut inst, 0, self.get(0, 8))?;
                self.set_later_sources(&mut inst, self.get(8, 8))?;
                if op == Op::SSetGprIdxOn {
                    inst.mods.offset = self.get(8, 4) as i32;
                }
            }
        }
        Ok(inst)
    }

    /// Fills in the sources after the first, for a format that has one field for them.
    fn set_later_sources(&mut self, inst: &mut Inst, code: u32) -> Decoding<()> {
        if inst.op.info().srcs[2] == Type::Mask {
            inst.srcs[2] = Operand::Vcc;
        }
        let Some(literal) = inst.literal_source() else { return self.set_source(inst, 1, code) };
        self.set_source(inst, literal, layout::LITERAL)?;
        self.set_source(inst, 3 - literal, code)
    }

    /// The first source's real code, once any DPP word has been read.
    fn through_dpp(&mut self, inst: &mut Inst, code: u32) -> Decoding<u32> {
        let Ok(marker @ (Dpp::DPP16_MARKER | Dpp::DPP8_MARKER | Dpp::DPP8_FI_MARKER)) = u8::try_from(code) else {
            return Ok(code);
        };
        let word = self.extra_word();
        inst.mods.dpp = Some(Dpp::decode(marker, word, self.target).map_err(DecodeError::Dpp)?);
        Ok(layout::FIRST_VGPR + (word & 0xff))
    }

    fn short(&mut self) -> Decoding {
        let opcode = match self.get(25, 6) {
            0x3f if self.flag(16) => return Err(self.unknown()),
            0x3f => u32::from(self.target.first_vop1()) + self.get(9, 7),
            0x3e => self.get(17, 8),
            opcode => 0x100 + opcode,
        };
        let mut inst = self.start(Format::Valu, opcode, 1)?;
        self.encoding = Encoding::Short;
        if inst.op.is(Flags::COMPARE) {
            inst.defs[0] = implied_compare_result(inst.op, self.target);
        } else {
            self.set_vector_result(&mut inst, self.get(17, 8))?;
        }
        let mut codes = [self.through_dpp(&mut inst, self.get(0, 9))?, layout::FIRST_VGPR + self.get(9, 8)];
        if let Some(Dpp::Dpp16(_)) = inst.mods.dpp {
            inst.mods.neg = self.byte(52, 1) | self.byte(54, 1) << 1;
            inst.mods.abs = self.byte(53, 1) | self.byte(55, 1) << 1;
        } else if codes[0] == layout::SDWA && self.target.generation < Generation::Gfx11 {
            codes = self.sdwa(&mut inst)?;
        }
        self.set_source(&mut inst, 0, codes[0])?;
        self.set_later_sources(&mut inst, codes[1])?;
        inst.defs[1] = match inst.op.info().defs[1] {
            Type::None => Operand::None,
            Type::Mask => Operand::Vcc,
            _ => inst.srcs[0],
        };
        if self.target.generation >= Generation::Gfx11 {
            split_halves(&mut inst);
        }
        Ok(inst)
    }

    /// Reads the SDWA word, and gives the codes of the two sources.
    fn sdwa(&mut self, inst: &mut Inst) -> Decoding<[u32; 2]> {
        self.extra = true;
        let part = |select: u8| match select {
            0..4 => Part::Byte(select),
            4..6 => Part::Word(select - 4),
            _ => Part::Dword,
        };
        let srcs = [48, 56].map(|first| part(self.byte(first, 3)));
        let mut sdwa = Sdwa { dst: Part::Dword, rest: Rest::Zero, srcs, sign_extend: [self.flag(51), self.flag(59)] };
        if !inst.op.is(Flags::COMPARE) {
            sdwa.dst = part(self.byte(40, 3));
            sdwa.rest = [Rest::Zero, Rest::SignExtend, Rest::Preserve, Rest::Preserve][self.get(43, 2) as usize];
            (inst.mods.clamp, inst.mods.omod) = (self.flag(45), self.byte(46, 2));
        } else if self.flag(47) {
            self.set_vector_result(inst, self.get(40, 7))?;
        }
        inst.mods.neg = self.byte(52, 1) | self.byte(60, 1) << 1;
        inst.mods.abs = self.byte(53, 1) | self.byte(61, 1) << 1;
        self.encoding = Encoding::Sdwa(sdwa);
        let code =
            |field: u32, scalar: u32| self.get(field, 8) + if self.flag(scalar) { 0 } else { layout::FIRST_VGPR };
        Ok([code(32, 55), code(9, 63)])
    }

    fn vop3(&mut self, format: Format, opcode: u32) -> Decoding {
        let mut inst = self.start(format, opcode, 2)?;
        self.set_vector_result(&mut inst, self.get(0, 8))?;
        let codes = [self.through_dpp(&mut inst, self.get(32, 9))?, self.get(41, 9), self.get(50, 9)];
        for (at, code) in codes.into_iter().enumerate() {
            self.set_source(&mut inst, at, code)?;
        }
        if inst.op.is(Flags::READS_VCC) {
            inst.srcs[3] = Operand::Vcc;
        }
        if inst.op.is_mfma() {
            self.refuse(&[15, 59, 60], "an accumulator register")?;
            self.refuse(&[8, 9, 10, 11, 12, 13, 14, 61, 62, 63], "MFMA with `cbsz`, `abid` or `blgp`")?;
            return Ok(inst.with(Modifiers::PACKED));
        }
        let mods = &mut inst.mods;
        (mods.neg, mods.clamp) = (self.byte(61, 3), self.flag(15));
        if format == Format::Vop3p {
            (mods.abs, mods.op_sel) = (self.byte(8, 3), self.byte(11, 3));
            mods.op_sel_hi = self.byte(59, 2) | self.byte(14, 1) << 2;
        } else if inst.op.info().defs[1] == Type::Mask {
            mods.omod = self.byte(59, 2);
            inst.defs[1] = self.operand(self.get(8, 7), Type::Mask)?;
        } else {
            (mods.abs, mods.op_sel, mods.omod) = (self.byte(8, 3), self.byte(11, 4), self.byte(59, 2));
        }
        Ok(inst)
    }

    fn dual(&mut self) -> Decoding {
        self.dwords = 2;
        self.encoding = Encoding::Short;
        let x_result = self.byte(56, 8);
        let first = self.dual_half(self.byte(22, 4), x_result, 0)?;
        self.dual = Some(self.dual_half(self.byte(17, 5), self.byte(49, 7) << 1 | !x_result & 1, 32)?);
        Ok(first)
    }

    fn dual_half(&mut self, opcode: u8, result: u8, sources: u32) -> Decoding {
        let op = Op::ALL.iter().find(|op| op.dual_opcode() == Some(opcode)).ok_or_else(|| self.unknown())?;
        let mut inst = Inst::new(*op, &[Operand::Vgpr(result)], &[]);
        self.set_source(&mut inst, 0, self.get(sources, 9))?;
        self.set_later_sources(&mut inst, layout::FIRST_VGPR + self.get(sources + 9, 8))?;
        Ok(inst)
    }

    fn cache(&self, format: Format) -> Cache {
        let places = layout::cache_bits(format, self.target.generation).iter();
        Cache(places.filter(|&&(_, place)| self.flag(place)).map(|(bit, _)| bit).sum())
    }

    fn smem(&mut self) -> Decoding {
        let generation = self.target.generation;
        let mut inst = self.start(Format::Smem, layout::smem_opcode(generation).get(self.bits), 2)?;
        inst.defs[0] = self.operand(self.get(6, 7), inst.op.info().defs[0])?;
        inst.mods.cache = self.cache(Format::Smem);
        self.set_source(&mut inst, 0, self.get(0, 6) << 1)?;
        let (offset, register) = (layout::smem_offset(generation).get_signed(self.bits), self.get(57, 7));
        let (offset, register) = match generation {
            Generation::Gfx9 if self.flag(17) => (offset, self.flag(14).then_some(register)),
            Generation::Gfx9 => (0, Some(if self.flag(14) { register } else { self.get(32, 7) })),
            _ => (offset, (register != layout::m0_and_null(generation).1).then_some(register)),
        };
        inst.mods.offset = offset;
        register.map_or(Ok(()), |code| self.set_source(&mut inst, 1, code)).map(|()| inst)
    }

    fn refuse(&self, places: &[u32], mode: &'static str) -> Decoding<()> {
        if places.iter().any(|&place| self.flag(place)) { Err(DecodeError::Unsupported(mode)) } else { Ok(()) }
    }

    fn ds(&mut self) -> Decoding {
        let generation = self.target.generation;
        let mut inst = self.start(Format::Ds, layout::ds_opcode(generation).get(self.bits), 2)?;
        self.refuse(if generation == Generation::Gfx9 { &[16, 25] } else { &[17] }, "GDS or an accumulator register")?;
        self.set_vector_result(&mut inst, self.get(56, 8))?;
        let [first, second] = ds_data_order(inst.op, generation);
        for (at, field) in [(0, 32), (first, 40), (second, 48)] {
            self.set_source(&mut inst, at, layout::FIRST_VGPR + self.get(field, 8))?;
        }
        inst.mods.offset = self.get(0, 16) as i32;
        Ok(inst)
    }

    /// An atomic has a result only if a bit of its cache policy says so.
    fn set_access_result(&mut self, inst: &mut Inst, field: u32) -> Decoding<()> {
        let has_result = !inst.op.is(Flags::ATOMIC) || inst.mods.cache.0 & Cache::GLC != 0;
        if inst.op.is(Flags::ATOMIC) {
            inst.mods.cache.0 &= !Cache::GLC;
        }
        if has_result { self.set_vector_result(inst, field) } else { Ok(()) }
    }

    fn flat(&mut self) -> Decoding {
        let (generation, bits) = (self.target.generation, self.bits);
        let flat = layout::flat(generation);
        let format = match flat.segment.get(bits) {
            1 => Format::Scratch,
            2 => Format::Global,
            _ => return Err(DecodeError::Unsupported("flat addressing")),
        };
        let mut inst = self.start(format, flat.opcode.get(bits), flat.dwords)?;
        if self.target.accumulators {
            self.refuse(&[55], "an accumulator register")?;
        }
        (inst.mods.offset, inst.mods.cache) = (flat.offset.get_signed(bits), self.cache(format));
        self.set_access_result(&mut inst, flat.result.get(bits))?;
        let base = flat.base.get(bits);
        if base != flat.no_base && base != layout::GFX10_NO_SCRATCH_OFFSET {
            self.set_source(&mut inst, 2, base)?;
        }
        let has_offset =
            if generation == Generation::Gfx10 { base == flat.no_base } else { flat.has_address.get(bits) == 1 };
        if format == Format::Global || has_offset {
            self.set_source(&mut inst, 0, layout::FIRST_VGPR + flat.address.get(bits))?;
        }
        self.set_source(&mut inst, 1, layout::FIRST_VGPR + flat.data.get(bits))?;
        Ok(inst)
    }

    fn buffer(&mut self) -> Decoding {
        let mut inst = self.start(Format::Buffer, self.get(18, 8), 2)?;
        inst.mods.cache = self.cache(Format::Buffer);
        if inst.op.info().srcs[0] != Type::None {
            let (has_offset, others) = layout::buffer_modes(self.target.generation);
            self.refuse(others, "a buffer access to LDS or with a status")?;
            inst.mods.offset = self.get(0, 12) as i32;
            self.set_access_result(&mut inst, self.get(40, 8))?;
            if self.flag(has_offset) {
                inst.srcs[0] = Operand::Vgpr(self.byte(32, 8));
            }
            self.set_source(&mut inst, 1, layout::FIRST_VGPR + self.get(40, 8))?;
            self.set_source(&mut inst, 2, self.get(48, 5) << 2)?;
            inst.srcs[3] = self.operand(self.get(56, 8), Type::B32)?;
        }
        Ok(inst)
    }
}

/// From gfx11 on, the top bit of a 16-bit operand's register in a 32-bit encoding picks the upper half.
fn split_halves(inst: &mut Inst) {
    let info = inst.op.info();
    let [first, second, third, _] = &mut inst.srcs;
    let types = [info.srcs[0], info.srcs[1], info.srcs[2], info.defs[0]];
    for (at, operand) in [first, second, third, &mut inst.defs[0]].into_iter().enumerate() {
        if let Operand::Vgpr(number @ 128..) = operand
            && types[at].is_16_bit()
        {
            *number -= 128;
            inst.mods.op_sel |= 1 << at;
        }
    }
    if info.tied == Some(2) {
        inst.mods.op_sel |= inst.mods.op_sel >> 3 << 2;
    }
}
