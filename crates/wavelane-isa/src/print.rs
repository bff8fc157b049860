//! Instructions as text that `llvm-mc` assembles to the same words.

mod image;

use std::fmt::{self, Display, Formatter};

use crate::encode::ds_data_order;
use crate::image::Address;
use crate::inst::{Cache, Decoded, Encoding, Inst, Part, Rest, Sdwa};
use crate::op::{Flags, Format, Type};
use crate::operand::{FIRST_FLOAT_CODE, Operand, inline_code, is_inline};
use crate::table::Op;
use crate::target::{Generation, Target, Wave};
use crate::wait::Waitcnt;

/// Displays an instruction, or a VOPD pair, in LLVM's syntax.
#[derive(Clone, Copy, Debug)]
pub struct Text<'a> {
    pub inst: &'a Inst,
    pub dual: Option<&'a Inst>,
    pub encoding: Encoding,
    pub target: &'a Target,
    pub wave: Wave,
}

impl Decoded {
    pub fn display<'a>(&'a self, target: &'a Target, wave: Wave) -> impl Display + 'a {
        let text = Text { inst: &self.inst, dual: self.dual.as_ref(), encoding: self.encoding, target, wave };
        fmt::from_fn(move |f| match self.scattered {
            None => text.fmt(f),
            scattered => Printer { text, scattered, f, operands: 0 }.instruction(),
        })
    }
}

impl Inst {
    pub fn display<'a>(&'a self, encoding: Encoding, target: &'a Target, wave: Wave) -> Text<'a> {
        Text { inst: self, dual: None, encoding, target, wave }
    }
}

impl Display for Text<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        Printer { text: *self, scattered: None, f, operands: 0 }.instruction()?;
        let Some(inst) = self.dual else { return Ok(()) };
        f.write_str(" :: ")?;
        Printer { text: Text { inst, ..*self }, scattered: None, f, operands: 0 }.instruction()
    }
}

struct Printer<'a, 'f> {
    text: Text<'a>,
    scattered: Option<Address>,
    f: &'a mut Formatter<'f>,
    operands: usize,
}

impl Printer<'_, '_> {
    fn instruction(&mut self) -> fmt::Result {
        let Text { inst, dual, encoding, target, .. } = self.text;
        let mnemonic = inst.op.mnemonic(target.generation);
        if dual.is_some() {
            write!(self.f, "v_dual{}", &mnemonic[1..])?;
        } else {
            let has_two_forms = target.short_opcode(inst.op).is_some() && !inst.op.is(Flags::SHORT_ONLY);
            let suffix = match (encoding, inst.mods.dpp) {
                (Encoding::Sdwa(_), _) => "_sdwa",
                (Encoding::Short, Some(_)) => "_dpp",
                (Encoding::Full, Some(_)) => "_e64_dpp",
                (Encoding::Short, None) if has_two_forms => "_e32",
                (Encoding::Full, None) if has_two_forms => "_e64",
                _ => "",
            };
            write!(self.f, "{mnemonic}{suffix}")?;
        }
        match inst.op.format() {
            Format::Sop1 | Format::Sop2 | Format::Sopc | Format::Sopk => self.scalar(),
            Format::Sopp => self.sopp(),
            Format::Valu | Format::Vop3p => self.vector(),
            Format::Smem => self.smem(),
            Format::Ds => self.ds(),
            Format::Global | Format::Scratch => self.flat(),
            Format::Buffer => self.buffer(),
            Format::TexelBuffer => self.texel_buffer(),
            Format::Image => self.image(),
        }
    }

    /// Starts the next operand.
    fn next(&mut self) -> fmt::Result {
        self.operands += 1;
        self.f.write_str(if self.operands == 1 { " " } else { ", " })
    }

    fn item(&mut self, item: impl Display) -> fmt::Result {
        self.next()?;
        item.fmt(self.f)
    }

    fn value(&mut self, operand: Operand, ty: Type) -> fmt::Result {
        const FLOATS: [&str; 8] = ["0.5", "-0.5", "1.0", "-1.0", "2.0", "-2.0", "4.0", "-4.0"];
        let dwords = u32::from(ty.dwords(self.text.wave));
        let f = &mut *self.f;
        let (file, first) = match operand {
            Operand::Sgpr(number) => ("s", number),
            Operand::Vgpr(number) => ("v", number),
            Operand::Ttmp(number) => ("ttmp", number),
            Operand::None => return f.write_str("off"),
            Operand::Vcc => return f.write_str(if dwords == 1 { "vcc_lo" } else { "vcc" }),
            Operand::VccHi => return f.write_str("vcc_hi"),
            Operand::Exec => return f.write_str(if dwords == 1 { "exec_lo" } else { "exec" }),
            Operand::ExecHi => return f.write_str("exec_hi"),
            Operand::M0 => return f.write_str("m0"),
            Operand::Null => return f.write_str("null"),
            Operand::Scc => return f.write_str("src_scc"),
            Operand::Const(_) | Operand::Unsigned(_) | Operand::Inline(_) => {
                let bits = operand.bits(ty).unwrap_or_default();
                return match inline_code(bits, ty) {
                    Some(code @ ..=192) => write!(f, "{}", code - 128),
                    Some(code @ ..FIRST_FLOAT_CODE) => write!(f, "-{}", code - 192),
                    Some(code @ ..248) => f.write_str(FLOATS[usize::from(code - FIRST_FLOAT_CODE)]),
                    Some(_) if matches!(ty, Type::B64 | Type::F64) => f.write_str("0.15915494309189532"),
                    Some(_) => f.write_str("0.15915494"),
                    // The assembler would take these for inline constants.
                    None if ty == Type::F64 && is_inline(bits >> 32, Type::B32) => write!(f, "lit({:#x})", bits >> 32),
                    None if ty == Type::B16 && is_inline(bits, Type::F16) => write!(f, "lit({bits:#x})"),
                    None if ty == Type::F64 => write!(f, "{:#x}", bits >> 32),
                    None => write!(f, "{bits:#x}"),
                };
            }
        };
        self.tuple(file, first, dwords)
    }

    fn tuple(&mut self, file: &str, first: u8, dwords: u32) -> fmt::Result {
        match dwords {
            0 | 1 => write!(self.f, "{file}{first}"),
            _ => write!(self.f, "{file}[{first}:{}]", u32::from(first) + dwords - 1),
        }
    }

    fn operand(&mut self, operand: Operand, ty: Type) -> fmt::Result {
        self.next()?;
        self.value(operand, ty)
    }

    fn result(&mut self) -> fmt::Result {
        let inst = self.text.inst;
        if inst.defs[0] == Operand::None { Ok(()) } else { self.operand(inst.defs[0], inst.op.info().defs[0]) }
    }

    fn source(&mut self, at: usize) -> fmt::Result {
        let inst = self.text.inst;
        match inst.srcs[at] {
            _ if !inst.has_source_field(at) => Ok(()),
            Operand::Const(bits) if inst.literal_source() == Some(at) => self.item(format_args!("{bits:#x}")),
            source => self.operand(source, inst.src_type(at)),
        }
    }

    fn scalar(&mut self) -> fmt::Result {
        let inst = self.text.inst;
        self.result()?;
        let sets_register = matches!(inst.op, Op::SSetregB32 | Op::SSetregImm32B32);
        if sets_register || inst.op == Op::SGetregB32 {
            let field = inst.mods.offset;
            self.item(format_args!("hwreg({}, {}, {})", field & 63, field >> 6 & 31, (field >> 11 & 31) + 1))?;
        }
        for at in 0..3 {
            match inst.srcs[at] {
                Operand::Const(bits) if inst.op.format() == Format::Sopk && !sets_register => {
                    self.item(format_args!("{:#x}", bits as u16))?;
                }
                _ => self.source(at)?,
            }
        }
        match inst.op {
            Op::SWaitcntVscnt | Op::SSetGprIdxOn => self.item(format_args!("{:#x}", inst.mods.offset)),
            _ => Ok(()),
        }
    }

    fn sopp(&mut self) -> fmt::Result {
        let Text { inst, target, .. } = self.text;
        let immediate = inst.mods.offset;
        let counts = Waitcnt::unpack(immediate, target.generation);
        let (vm, lgkm) = (counts.vm < target.counters.load, counts.lgkm < target.counters.lds);
        match inst.op {
            Op::SEndpgm | Op::SCodeEnd | Op::SBarrier | Op::SSetGprIdxOff => Ok(()),
            Op::SWaitcnt if counts.pack(target.generation) == immediate && (vm || lgkm) => {
                self.option(vm, format_args!("vmcnt({})", counts.vm))?;
                self.option(lgkm, format_args!("lgkmcnt({})", counts.lgkm))
            }
            Op::SBarrierWait => self.item(immediate as i16),
            Op::SDelayAlu => self.delay(immediate as usize),
            op if op.is(Flags::BRANCH) || op == Op::SNop => self.item(immediate),
            _ => self.item(format_args!("{:#x}", immediate as u16)),
        }
    }

    fn delay(&mut self, immediate: usize) -> fmt::Result {
        let dependency = |id: usize| match id {
            1..=4 => Some(("VALU_DEP", id)),
            5..=7 => Some(("TRANS32_DEP", id - 4)),
            9..=11 => Some(("SALU_CYCLE", id - 8)),
            _ => None,
        };
        let (skip, second) = (immediate >> 4 & 7, immediate >> 7);
        match (dependency(immediate & 15), skip, dependency(second)) {
            (Some((kind, n)), 0, None) if second == 0 => write!(self.f, " instid0({kind}_{n})"),
            (Some((kind, n)), ..=5, Some((second_kind, second_n))) => {
                write!(self.f, " instid0({kind}_{n})")?;
                self.option(skip == 1, "| instskip(NEXT)")?;
                self.option(skip > 1, format_args!("| instskip(SKIP_{})", skip.saturating_sub(1)))?;
                write!(self.f, " | instid1({second_kind}_{second_n})")
            }
            _ => write!(self.f, " {immediate:#x}"),
        }
    }

    fn option(&mut self, present: bool, option: impl Display) -> fmt::Result {
        if present { write!(self.f, " {option}") } else { Ok(()) }
    }

    /// Prints `name:[0,1,...]`, with one digit for each of the `places` in `mask`.
    fn bit_list(&mut self, name: &str, mask: u8, places: impl Iterator<Item = usize>) -> fmt::Result {
        let digits: Vec<&str> = places.map(|at| if mask >> at & 1 == 1 { "1" } else { "0" }).collect();
        write!(self.f, " {name}:[{}]", digits.join(","))
    }

    fn half(&mut self, operand: Operand, ty: Type, op_sel_bit: usize) -> fmt::Result {
        match self.text.inst.mods.op_sel >> op_sel_bit & 1 {
            _ if !(self.text.target.true16 && ty.is_16_bit() && operand.is_vgpr()) => Ok(()),
            0 => self.f.write_str(".l"),
            _ => self.f.write_str(".h"),
        }
    }

    /// Whether `.h` on the registers says all that `op_sel` does.
    fn names_show_halves(&self) -> bool {
        let inst = self.text.inst;
        let named = |at: usize| inst.srcs[at].is_vgpr() && inst.op.info().srcs[at].is_16_bit();
        self.text.target.true16 && (0..3).all(|at| inst.mods.op_sel >> at & 1 == 0 || named(at))
    }

    fn vector_source(&mut self, at: usize) -> fmt::Result {
        let inst = self.text.inst;
        let (source, ty) = (inst.srcs[at], inst.op.info().srcs[at]);
        let signs_apply = inst.op.format() == Format::Valu || inst.op.is(Flags::MIXED);
        let [neg, abs] = [inst.mods.neg, inst.mods.abs].map(|mask| signs_apply && mask >> at & 1 == 1);
        let extends = matches!(self.text.encoding, Encoding::Sdwa(sdwa) if sdwa.sign_extend.get(at) == Some(&true));
        let (open, close) = match (neg, abs) {
            _ if extends => ("sext(", ")"),
            (true, true) => ("-|", "|"),
            (true, false) if source.is_constant() => ("neg(", ")"),
            (true, false) => ("-", ""),
            (false, true) => ("|", "|"),
            (false, false) => ("", ""),
        };
        self.item(open)?;
        self.value(source, ty)?;
        self.half(source, ty, at)?;
        self.f.write_str(close)
    }

    fn vector(&mut self) -> fmt::Result {
        let Text { inst, dual, encoding, target, .. } = self.text;
        let (info, mods) = (inst.op.info(), inst.mods);
        if inst.op.is(Flags::WRITES_EXEC) && inst.defs[0] == Operand::None && target.generation == Generation::Gfx9 {
            self.item("exec")?;
        }
        self.result()?;
        self.half(inst.defs[0], info.defs[0], 3)?;
        if info.defs[1] == Type::Mask {
            self.operand(inst.defs[1], Type::Mask)?;
        }
        let sources = || (0..3).filter(|&at| inst.has_source_field(at));
        for at in sources().filter(|&at| dual.is_none() || info.srcs[at] != Type::Mask) {
            if inst.literal_source() == Some(at) { self.source(at)? } else { self.vector_source(at)? }
        }
        if info.format == Format::Vop3p {
            self.packed_modifiers()?;
        } else if matches!(inst.op, Op::VCvtF32Fp8 | Op::VCvtF32Bf8) {
            self.option(mods.op_sel != 0, format_args!("byte_sel:{}", mods.selected_byte()))?;
        } else if mods.op_sel != 0 && inst.op.is(Flags::FLOAT8) {
            self.bit_list("op_sel", mods.op_sel, sources().chain([3]))?;
        } else if mods.op_sel != 0 && inst.op.is(Flags::PERMUTE) {
            self.bit_list("op_sel", mods.op_sel, 0..2)?;
        } else if mods.op_sel != 0 && encoding == Encoding::Full && !self.names_show_halves() {
            let count = info.srcs.iter().filter(|&&ty| ty != Type::None).count();
            self.bit_list("op_sel", mods.op_sel, (0..count).chain([3]))?;
        }
        self.option(mods.clamp, "clamp")?;
        self.option(mods.omod != 0, ["", "mul:2", "mul:4", "div:2"][usize::from(mods.omod & 3)])?;
        if let Encoding::Sdwa(sdwa) = encoding {
            self.sdwa(sdwa)?;
        }
        mods.dpp.map_or(Ok(()), |dpp| write!(self.f, " {dpp}"))
    }

    fn packed_modifiers(&mut self) -> fmt::Result {
        let inst = self.text.inst;
        let (mods, mixed) = (inst.mods, inst.op.is(Flags::MIXED));
        let lists = [
            ("op_sel", mods.op_sel, mods.op_sel != 0),
            ("op_sel_hi", mods.op_sel_hi, inst.effective_op_sel_hi() != if mixed { 0 } else { 0b111 }),
            ("neg_lo", mods.neg, mods.neg != 0 && !mixed),
            ("neg_hi", mods.abs, mods.abs != 0 && !mixed),
        ];
        let mut shown = lists.into_iter().filter(|&(_, _, shown)| shown);
        shown.try_for_each(|(name, mask, _)| self.bit_list(name, mask, (0..3).filter(|&at| inst.has_source_field(at))))
    }

    fn sdwa(&mut self, sdwa: Sdwa) -> fmt::Result {
        let inst = self.text.inst;
        let name = |part: Part| match part {
            Part::Byte(at) => format!("BYTE_{at}"),
            Part::Word(at) => format!("WORD_{at}"),
            Part::Dword => "DWORD".to_owned(),
        };
        let rest = match sdwa.rest {
            Rest::Zero => "PAD",
            Rest::SignExtend => "SEXT",
            Rest::Preserve => "PRESERVE",
        };
        self.option(!inst.op.is(Flags::COMPARE), format_args!("dst_sel:{} dst_unused:UNUSED_{rest}", name(sdwa.dst)))?;
        (0..2).try_for_each(|at| {
            self.option(inst.has_source_field(at), format_args!("src{at}_sel:{}", name(sdwa.srcs[at])))
        })
    }

    fn offset(&mut self) -> fmt::Result {
        let offset = self.text.inst.mods.offset;
        self.option(offset != 0, format_args!("offset:{offset}"))
    }

    fn cache(&mut self) -> fmt::Result {
        let Text { inst, target, .. } = self.text;
        let returns = inst.op.is(Flags::ATOMIC) && inst.defs[0] != Operand::None;
        let policy = inst.mods.cache.0 | if returns { Cache::GLC } else { 0 };
        let names = match target.generation {
            Generation::Gfx12 => return self.hint_and_scope(policy),
            Generation::Gfx9 if inst.op.format() != Format::Smem => {
                [(Cache::GLC, "sc0"), (Cache::SLC, "nt"), (Cache::SC1, "sc1")]
            }
            _ => [(Cache::GLC, "glc"), (Cache::SLC, "slc"), (Cache::DLC, "dlc")],
        };
        names.into_iter().try_for_each(|(bit, name)| self.option(policy & bit != 0, name))
    }

    fn hint_and_scope(&mut self, policy: u8) -> fmt::Result {
        let op = self.text.inst.op;
        let (kind, hints) = if op.is(Flags::ATOMIC) {
            ("ATOMIC", ["RETURN", "NT", "NT_RETURN", "CASCADE_RT", "RESERVED", "CASCADE_NT", "RESERVED"])
        } else if op.is(Flags::STORE) {
            ("STORE", ["NT", "HT", "WB", "NT_RT", "RT_NT", "NT_HT", "NT_WB"])
        } else {
            ("LOAD", ["NT", "HT", "LU", "NT_RT", "RT_NT", "NT_HT", "RESERVED"])
        };
        if let Some(hint) = usize::from(policy & 7).checked_sub(1) {
            write!(self.f, " th:TH_{kind}_{}", hints[hint])?;
        }
        let scope = usize::from(policy >> Cache::SCOPE_SHIFT & 3);
        self.option(scope != 0, format_args!("scope:SCOPE_{}", ["CU", "SE", "DEV", "SYS"][scope]))
    }

    fn smem(&mut self) -> fmt::Result {
        let inst = self.text.inst;
        self.result()?;
        self.source(0)?;
        if inst.srcs[1] != Operand::None {
            self.source(1)?;
            self.offset()?;
        } else if inst.op.is(Flags::LOAD) {
            self.item(inst.mods.offset)?;
        }
        self.cache()
    }

    fn ds(&mut self) -> fmt::Result {
        let inst = self.text.inst;
        self.result()?;
        self.source(0)?;
        ds_data_order(inst.op, self.text.target.generation).into_iter().try_for_each(|at| self.source(at))?;
        if !inst.op.is(Flags::TWO_OFFSETS) {
            return self.offset();
        }
        let offsets = (inst.mods.offset as u16).to_le_bytes();
        (0..2).try_for_each(|at| self.option(offsets[at] != 0, format_args!("offset{at}:{}", offsets[at])))
    }

    fn flat(&mut self) -> fmt::Result {
        self.result()?;
        (0..3).try_for_each(|at| self.source(at))?;
        self.offset()?;
        self.cache()
    }

    fn buffer(&mut self) -> fmt::Result {
        let inst = self.text.inst;
        if inst.op.is(Flags::LOAD) {
            self.result()?;
        }
        [1, 0, 2].into_iter().try_for_each(|at| self.source(at))?;
        if inst.srcs[3] != Operand::None {
            self.operand(inst.srcs[3], Type::B32)?;
        }
        self.option(inst.srcs[0] != Operand::None, "offen")?;
        self.offset()?;
        self.cache()
    }
}
