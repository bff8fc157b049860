//! Instructions as LLVM's machine IR, on which its wait-count and hazard passes can check ours.
//!
//! LLVM names its pseudo instructions after the oldest mnemonic, and lists each modifier as a number. It has none for
//! DPP8 or fetch-inactive, which therefore appear as plain DPP16 on the same registers.

mod image;

use std::fmt::{self, Display, Formatter};

use crate::dpp::{Dpp, Dpp16, DppCtrl};
use crate::encode::ds_data_order;
use crate::inst::{Cache, Encoding};
use crate::op::{Flags, Format, Type};
use crate::operand::{Operand, inline_code, inline_value};
use crate::print::Text;
use crate::table::Op;
use crate::target::Generation;

/// Displays an instruction as a line of MIR.
#[derive(Clone, Copy, Debug)]
pub struct Mir<'a> {
    pub text: Text<'a>,
    /// Where a branch goes.
    pub block: Option<usize>,
}

impl Display for Mir<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let mut inst = *self.text.inst;
        if inst.op == Op::VFmacF16 && self.text.encoding == Encoding::Full && inst.mods.dpp.is_some() {
            // LLVM's verifier refuses this form whatever its operands.
            (inst.op, inst.srcs[2]) = (Op::VFmaF16, inst.defs[0]);
        }
        let mut line = Line::of(Text { inst: &inst, ..self.text });
        if let Some(inst) = self.text.dual {
            let second = Line::of(Text { inst, ..self.text });
            let generation = if self.text.target.generation == Generation::Gfx11 { 11 } else { 12 };
            line.name = format!("V_DUAL_{}_X_{}_gfx{generation}", &line.name[2..], &second.name[2..]);
            line.results.extend(second.results);
            line.operands.extend(second.operands);
            line.implicit.extend(second.implicit);
        }
        let vector = line.indexed_vector();
        line.operands.extend(self.block.map(|block| format!("%bb.{block}")));
        if !line.results.is_empty() {
            write!(f, "{} = ", line.results.join(", "))?;
        }
        line.operands.extend(line.implicit.iter().map(|&operand| operand.to_owned()));
        line.operands.extend(vector);
        write!(f, "{} {}{}", line.name, line.operands.join(", "), image::memory_operand(inst.op))
    }
}

struct Line<'a> {
    text: Text<'a>,
    results: Vec<String>,
    name: String,
    operands: Vec<String>,
    implicit: Vec<&'static str>,
}

/// Which of the optional operands a VOP3 pseudo instruction has.
struct Shape {
    source_modifiers: bool,
    clamp: bool,
    omod: bool,
    op_sel: bool,
}

fn tuple(file: &str, first: u8, dwords: u8) -> String {
    let names: Vec<String> = (u32::from(first)..).take(dwords.max(1).into()).map(|at| format!("{file}{at}")).collect();
    format!("${}", names.join("_"))
}

fn stem(op: Op, generation: Generation) -> String {
    let generations = [Generation::Gfx9, Generation::Gfx10, Generation::Gfx11];
    let oldest = generations.into_iter().find(|&generation| op.opcode(generation).is_some());
    let name = match op {
        Op::SAddNcU64 => "s_add_u64",
        Op::SSubNcU64 => "s_sub_u64",
        Op::SLoadB96 => "s_load_dwordx3",
        Op::VAddCoCiU32 => "v_addc_u32",
        Op::VSubCoCiU32 => "v_subb_u32",
        Op::VSubrevCoCiU32 => "v_subbrev_u32",
        Op::VMadLegacyU16 => "v_mad_u16",
        Op::VAddNcU16 | Op::VSubNcU16 => op.mnemonic(generation),
        _ if op.name().starts_with("ds_cmpstore") => op.mnemonic(generation),
        _ => oldest.map_or(op.name(), |oldest| op.mnemonic(oldest)),
    };
    name.to_uppercase()
}

impl<'a> Line<'a> {
    fn of(text: Text<'a>) -> Self {
        let (inst, op) = (text.inst, text.inst.op);
        let name = stem(op, text.target.generation);
        let mut line = Self { text, results: Vec::new(), name, operands: Vec::new(), implicit: Vec::new() };
        let masks_are_implied = text.encoding == Encoding::Short;
        for (def, ty) in inst.defs.into_iter().zip(op.info().defs).filter(|&(def, _)| def != Operand::None) {
            if ty == Type::Mask && masks_are_implied {
                line.implicit.push("implicit-def $vcc");
            } else {
                line.results.push(line.value(def, ty, 3));
            }
        }
        match op.format() {
            Format::Sop1 | Format::Sop2 | Format::Sopc | Format::Sopk | Format::Sopp => line.scalar(),
            Format::Vop3p if op.is(Flags::MATRIX) => line.matrix(),
            Format::Valu | Format::Vop3p if op.is(Flags::FLOAT8) => line.float8(),
            Format::Valu | Format::Vop3p => line.vector(),
            Format::Smem => line.smem(),
            Format::Ds => line.ds(),
            Format::Global | Format::Scratch | Format::Buffer => line.vmem(),
            Format::TexelBuffer => line.texel_buffer(),
            Format::Image => line.image(),
        }
        let implicit = [
            (Flags::WRITES_EXEC, "implicit-def $exec"),
            (Flags::WRITES_SCC, "implicit-def $scc"),
            (Flags::READS_SCC, "implicit $scc"),
            (Flags::READS_EXEC, "implicit $exec"),
            (Flags::READS_VCC, "implicit $vcc"),
            (Flags::READS_M0, "implicit $m0"),
            (Flags::SCALAR_FLOAT, "implicit $mode"),
        ];
        line.implicit.extend(implicit.into_iter().filter(|&(flag, _)| op.is(flag)).map(|(_, operand)| operand));
        line
    }

    /// LLVM wants `v_movrels` and `v_movreld` to name a tuple that they index, after their other operands.
    fn indexed_vector(&mut self) -> Option<String> {
        let inst = self.text.inst;
        let first = match inst.op {
            Op::VMovrelsB32 => inst.srcs[0],
            Op::VMovreldB32 => inst.defs[0],
            _ => return None,
        };
        let tuple = self.value(first, Type::B64, 0);
        self.implicit = vec!["implicit $m0", "implicit $exec"];
        if inst.op == Op::VMovrelsB32 {
            return Some(format!("implicit {tuple}"));
        }
        self.operands.splice(..0, self.results.drain(..));
        Some(format!("implicit-def {tuple}, implicit {tuple}(tied-def {})", self.operands.len() + 2))
    }

    /// Whether LLVM has variants of the instruction for 16-bit registers, on this generation.
    fn has_half_variants(&self) -> bool {
        let (op, info) = (self.text.inst.op, self.text.inst.op.info());
        let halves = info.defs.iter().chain(&info.srcs).any(|ty| ty.is_16_bit());
        halves
            && info.format == Format::Valu
            && !op.is(Flags::SCALAR_RESULT)
            && self.text.target.generation >= Generation::Gfx11
    }

    fn value(&self, operand: Operand, ty: Type, op_sel_bit: usize) -> String {
        let dwords = ty.dwords(self.text.wave);
        let named = |one: &str, two: &str| format!("${}", if dwords == 1 { one } else { two });
        match operand {
            Operand::Vgpr(number) if ty.is_16_bit() && self.text.target.true16 => {
                format!("$vgpr{number}_{}16", ["lo", "hi"][usize::from(self.text.inst.mods.op_sel >> op_sel_bit & 1)])
            }
            Operand::Vgpr(number) => tuple("vgpr", number, dwords),
            Operand::Sgpr(number) => tuple("sgpr", number, dwords),
            Operand::Ttmp(number) => tuple("ttmp", number, dwords),
            Operand::Vcc => named("vcc_lo", "vcc"),
            Operand::Exec => named("exec_lo", "exec"),
            Operand::Null => named("sgpr_null", "sgpr_null64"),
            Operand::VccHi => "$vcc_hi".to_owned(),
            Operand::ExecHi => "$exec_hi".to_owned(),
            Operand::M0 => "$m0".to_owned(),
            Operand::Scc => "$src_scc".to_owned(),
            Operand::None => "$noreg".to_owned(),
            Operand::Const(_) | Operand::Unsigned(_) | Operand::Inline(_) => {
                let bits = operand.bits(ty).unwrap_or_default();
                match ty {
                    // LLVM holds these as 16-bit constants.
                    _ if self.text.inst.op.is(Flags::MIXED) => {
                        let half = inline_code(bits, ty).and_then(|code| inline_value(code, Type::F16));
                        (half.unwrap_or_default() as i16).to_string()
                    }
                    Type::B16 | Type::F16 => (bits as i16).to_string(),
                    Type::B64 | Type::F64 => (bits as i64).to_string(),
                    _ => (bits as i32).to_string(),
                }
            }
        }
    }

    fn number(&mut self, number: impl Into<i32>) {
        self.operands.push(number.into().to_string());
    }

    /// Adds each of these sources that the instruction has.
    fn sources(&mut self, order: &[usize]) {
        let inst = self.text.inst;
        for &at in order {
            let source = if inst.op.info().tied == Some(at as u8) { inst.defs[0] } else { inst.srcs[at] };
            if source != Operand::None {
                self.operands.push(self.value(source, inst.src_type(at), at));
            }
        }
    }

    fn scalar(&mut self) {
        let (inst, op) = (self.text.inst, self.text.inst.op);
        match op {
            Op::SCmovB32 | Op::SCmovB64 | Op::SCmovkI32 => self.sources(&[0]),
            _ => self.sources(&[0, 1, 2]),
        }
        match op {
            Op::SBarrierSignal => self.name += "_IMM",
            Op::SBarrier | Op::SCodeEnd => {}
            Op::SBarrierWait => self.number(inst.mods.offset as i16),
            Op::SSetregB32 | Op::SSetregImm32B32 | Op::SGetregB32 | Op::SWaitcntVscnt => {
                self.number(inst.mods.offset as i16)
            }
            _ if op.format() == Format::Sopp && !op.is(Flags::BRANCH) => self.number(inst.mods.offset),
            _ => {}
        }
        if matches!(op, Op::SSetregB32 | Op::SSetregImm32B32 | Op::SGetregB32) {
            self.implicit.extend(["implicit-def $mode", "implicit $mode"]);
        }
    }

    fn vector_name(&mut self) {
        use Op::*;
        let Text { inst, encoding, target, .. } = self.text;
        let (op, generation) = (inst.op, target.generation);
        let variants = [
            (matches!(op, VFmaF16 | VMadU16 | VMadI16 | VDivFixupF16), "_gfx9"),
            (matches!(op, VMadU64U32 | VMadI64I32) && target.hazards.mad64_overlap, "_gfx11"),
            (matches!(op, VAddF64 | VMulF64 | VLshlrevB64) && generation == Generation::Gfx12, "_pseudo"),
            (self.has_half_variants(), if target.true16 { "_t16" } else { "_fake16" }),
            (op.is(Flags::WRITES_EXEC) && inst.defs[0] == Operand::None, "_nosdst"),
        ];
        if matches!(op, VMinF64 | VMaxF64) && generation == Generation::Gfx12 {
            self.name = op.mnemonic(generation).to_uppercase();
        }
        self.name.extend(variants.into_iter().filter(|&(applies, _)| applies).map(|(_, suffix)| suffix));
        let has_one_form = op.is(Flags::LANE_ACCESS.or(Flags::LITERAL)) || matches!(op, VPermlane64B32 | VSwapB32);
        self.name += match (encoding, inst.mods.dpp) {
            (_, None) if has_one_form || op.format() == Format::Vop3p => "",
            (Encoding::Full, None) => "_e64",
            (Encoding::Full, Some(_)) if op.format() == Format::Valu => "_e64_dpp",
            (_, Some(_)) if op.is(Flags::COMPARE) => "_e32_dpp",
            (_, Some(_)) => "_dpp",
            (_, None) => "_e32",
        };
    }

    fn shape(&self) -> Shape {
        let (op, target) = (self.text.inst.op, self.text.target);
        let (info, name) = (op.info(), op.name());
        let named = |prefixes: &[&str]| prefixes.iter().any(|prefix| name[2..].starts_with(prefix));
        let floats = info.srcs.iter().any(|ty| ty.is_float());
        let selects_lanes = op.is(Flags::PERMUTE);
        let op_sel = selects_lanes || (target.has_op_sel(op) && !op.is(Flags::SCALAR_RESULT));
        let omod = info.defs[0].is_float()
            || named(&[
                "cvt_i32_f",
                "cvt_u32_f",
                "cvt_i16_f",
                "cvt_u16_f",
                "cvt_pk_rtz",
                "frexp_exp_i16",
                "frexp_exp_i32_f64",
            ]);
        let saturates = named(&["add_nc", "add_co", "sub", "mad_", "mul_i32_i24", "mul_u32_u24", "sad", "msad"]);
        let three_halves = info.srcs[2].is_16_bit();
        if matches!(op, Op::VDot2F16F16 | Op::VDot2Bf16Bf16) {
            return Shape { source_modifiers: true, clamp: false, omod: false, op_sel: true };
        }
        let clamp = omod || saturates || three_halves || (floats && !name.contains("class"));
        Shape { source_modifiers: floats || op_sel || named(&["cndmask"]), clamp, omod, op_sel }
    }

    fn vector(&mut self) {
        let Text { inst, encoding, .. } = self.text;
        let (op, info, mods) = (inst.op, inst.op.info(), inst.mods);
        self.vector_name();
        self.implicit.extend(["implicit $mode", "implicit $exec"]);
        let full = encoding == Encoding::Full && !op.is(Flags::LANE_ACCESS);
        let shape = self.shape();
        let packed = info.format == Format::Vop3p;
        if mods.dpp.is_some() && !op.is(Flags::COMPARE) && (info.tied != Some(2) || full) {
            self.operands.push(self.results[0].clone());
        }
        let modified = packed || (shape.source_modifiers && (full || mods.dpp.is_some()));
        for at in (0..3).filter(|&at| info.srcs[at] != Type::None) {
            let integer_class =
                op.name().contains("class") && at == 1 && !self.has_half_variants() && inst.defs[0] != Operand::None;
            if info.srcs[at] == Type::Mask && !full {
                self.implicit.push("implicit $vcc");
                continue;
            }
            if modified && info.srcs[at] != Type::Mask && !integer_class && (full || at < 2) && !self.is_kept_result(at)
            {
                self.source_modifiers(at);
            }
            self.sources(&[at]);
        }
        if packed {
            self.number(mods.clamp);
            self.sources(&[3]);
            let lists =
                if op.is(Flags::MIXED) || info.defs[0] == Type::B32 && info.srcs[0] == Type::B32 { 2 } else { 4 };
            (0..lists).for_each(|_| self.number(0));
        } else if full {
            self.operands.extend((info.tied == Some(3)).then(|| self.results[0].clone()));
            let tail = [(shape.clamp, mods.clamp.into()), (shape.omod, mods.omod), (shape.op_sel, 0)];
            tail.into_iter().filter(|&(present, _)| present).for_each(|(_, value)| self.number(value));
        }
        let dpp = match mods.dpp {
            None => return,
            Some(Dpp::Dpp16(dpp)) => dpp,
            Some(Dpp::Dpp8(_)) => Dpp16::new(DppCtrl::IDENTITY),
        };
        self.number(dpp.ctrl.encode());
        [dpp.row_mask, dpp.bank_mask, dpp.bound_ctrl.into()].into_iter().for_each(|field| self.number(field));
    }

    fn source_modifiers(&mut self, at: usize) {
        let (mods, packed) = (self.text.inst.mods, self.text.inst.op.format() == Format::Vop3p);
        let bit = |mask: u8, place: u8| (mask >> at & 1) << place;
        let upper = if packed { bit(mods.op_sel_hi, 3) } else { (mods.op_sel & 8) * u8::from(at == 0) };
        self.number(bit(mods.neg, 0) | bit(mods.abs, 1) | bit(mods.op_sel, 2) | upper);
    }

    /// Adds the three sources, each with its modifiers if its bit in `modified` is set, and then the other fields.
    fn sources_and_fields(&mut self, modified: u8, fields: &[u8]) {
        for at in 0..3 {
            if modified >> at & 1 == 1 {
                self.source_modifiers(at);
            }
            self.sources(&[at]);
        }
        fields.iter().for_each(|&field| self.number(field));
    }

    fn matrix(&mut self) {
        let Text { inst, target, wave, .. } = self.text;
        let (op, clamp) = (inst.op, u8::from(inst.mods.clamp));
        self.name = op.mnemonic(target.generation).to_uppercase();
        let is_in_place = inst.defs[0] == inst.srcs[2];
        if inst.writes_matrix_early() {
            self.results[0].insert_str(0, "early-clobber ");
        }
        if op.is_mfma() {
            self.name.remove(self.name.rfind('_').unwrap_or_default());
            self.name += if self.name.ends_with("BF16") { "_1K" } else { "" };
            self.name += if is_in_place && op.has_early_result() { "_mac_vgprcd_e64" } else { "_vgprcd_e64" };
            self.implicit.extend(["implicit $mode", "implicit $exec"]);
            return self.sources_and_fields(0, &[0; 3]);
        }
        let (form, lanes) = (if is_in_place { "twoaddr" } else { "threeaddr" }, wave.lanes());
        self.name += &match target.generation {
            Generation::Gfx11 => format!("_{form}_w{lanes}"),
            _ => format!("_w{lanes}_{form}"),
        };
        self.implicit.push("implicit $exec");
        match op {
            Op::VWmmaF16F16 | Op::VWmmaBf16Bf16 => self.sources_and_fields(0b111, &[0; 4]),
            Op::VWmmaI32Iu8 => self.sources_and_fields(0b111, &[clamp, 0, 0]),
            Op::VWmmaI32Iu8Gfx12 => self.sources_and_fields(0b011, &[clamp, 0]),
            _ if op.info().srcs[0] == Type::Tile8 => self.sources_and_fields(0b100, &[0; 2]),
            _ => self.sources_and_fields(0b111, &[0; 2]),
        }
    }

    fn float8(&mut self) {
        let Text { inst, encoding, .. } = self.text;
        let byte = inst.mods.selected_byte();
        let (variant, modified, fields): (_, _, &[u8]) = match inst.op {
            Op::VCvtF32Fp8 | Op::VCvtF32Bf8 => ("_OP_SEL", 0, &[byte]),
            Op::VCvtPkF32Fp8 | Op::VCvtPkF32Bf8 => ("_fake16", 0b001, &[0]),
            Op::VCvtPkFp8F32 | Op::VCvtPkBf8F32 => ("_fake16", 0b011, &[0]),
            _ => ("", 0b100, &[0; 2]),
        };
        self.name += variant;
        self.implicit.extend(["implicit $mode", "implicit $exec"]);
        if encoding == Encoding::Short {
            self.name += "_e32";
            return self.sources(&[0]);
        }
        self.name += if inst.op.format() == Format::Valu { "_e64" } else { "" };
        self.sources_and_fields(modified, fields);
    }

    /// Whether the source is the old result of a permute, which takes no modifiers.
    fn is_kept_result(&self, at: usize) -> bool {
        let op = self.text.inst.op;
        op.is(Flags::PERMUTE) && op.info().tied == Some(at as u8)
    }

    fn smem(&mut self) {
        let inst = self.text.inst;
        if inst.op.is(Flags::LOAD) {
            self.name += if inst.srcs[1] == Operand::None { "_IMM" } else { "_SGPR_IMM" };
            self.sources(&[0, 1]);
            self.number(inst.mods.offset);
            self.number(inst.mods.cache.0);
        }
    }

    fn ds(&mut self) {
        let (inst, op) = (self.text.inst, self.text.inst.op);
        let (permutes, keeps_half) = (op.name().contains("permute"), op.info().tied.is_some());
        let is_new = op.name().contains("d16") || matches!(op, Op::DsSwizzleB32 | Op::DsAddF64 | Op::DsAddRtnF64);
        if !permutes && !is_new {
            self.name += "_gfx9";
        }
        self.sources(&[0]);
        if !keeps_half {
            self.sources(&ds_data_order(op, self.text.target.generation));
        }
        if op.is(Flags::TWO_OFFSETS) {
            (inst.mods.offset as u16).to_le_bytes().into_iter().for_each(|offset| self.number(offset));
        } else {
            self.number(inst.mods.offset);
        }
        if !permutes {
            self.number(0);
        }
        if keeps_half {
            self.sources(&[1]);
        }
        self.implicit.extend((op == Op::DsBpermuteFiB32).then_some("implicit $m0"));
        self.implicit.push("implicit $exec");
    }

    fn vmem(&mut self) {
        let (inst, op) = (self.text.inst, self.text.inst.op);
        self.implicit.push("implicit $exec");
        if op.info().srcs[0] == Type::None {
            if !matches!(op, Op::BufferGl0Inv | Op::BufferGl1Inv) {
                self.number(inst.mods.cache.0);
            }
            return;
        }
        let (scratch, loads) = (op.format() == Format::Scratch, op.is(Flags::LOAD));
        let returns = op.is(Flags::ATOMIC) && inst.defs[0] != Operand::None;
        self.name += match (inst.srcs[0] != Operand::None, inst.srcs[2] != Operand::None) {
            (true, false) => "",
            (true, true) if scratch => "_SVS",
            (_, true) => "_SADDR",
            (false, false) => "_ST",
        };
        self.name += if returns { "_RTN" } else { "" };
        self.sources(match (scratch, loads) {
            (false, true) => &[2, 0],
            (false, false) => &[0, 1, 2],
            (true, true) => &[0, 2],
            (true, false) => &[1, 0, 2],
        });
        self.number(inst.mods.offset);
        self.number(inst.mods.cache.0 | if returns { Cache::GLC } else { 0 });
        if loads {
            self.sources(&[1]);
        }
        self.implicit.extend(scratch.then_some("implicit $flat_scr"));
    }
}
