//! Works out, once for each instruction, the passes that execute it.

use wavelane_isa::{Encoding, Flags, Format, Inst, Op, Operand, Part, Rest, Target, Type, Wave};

use super::half::Widened;
use super::merge::Merge;
use super::value::{Function, Relation, lanewise};
use super::{Destination, Field, Flow, Location, Pass, Source, float, integer, narrow, split_name};
use crate::error::{Cause, Outcome};
use crate::exchange::DppPlan;
use crate::registers::Slot;

impl Field {
    fn half(high: bool) -> Self {
        Self { from: 16 * u32::from(high), bits: 16 }
    }

    fn dword(second: bool) -> Self {
        Self { from: 32 * u32::from(second), bits: 32 }
    }

    fn of_type(ty: Type, high: bool) -> Self {
        match ty {
            Type::B16 | Type::F16 => Self::half(high),
            Type::B64 | Type::F64 => Self { from: 0, bits: 64 },
            _ => Self::dword(false),
        }
    }

    fn of_part(part: Part) -> Option<Self> {
        match part {
            Part::Byte(byte) => Some(Self { from: 8 * u32::from(byte), bits: 8 }),
            Part::Word(word) => Some(Self::half(word == 1)),
            Part::Dword => None,
        }
    }
}

fn bit(mask: u8, index: usize) -> bool {
    mask >> index & 1 == 1
}

impl Source {
    fn with_signs(self, abs: bool, neg: bool) -> Self {
        let sign = if self.ty.is_16_bit() { 1 << 15 } else { 1 << 31 };
        Self { clear: if abs { sign } else { 0 }, flip: if neg { sign } else { 0 }, ..self }
    }
}

pub(crate) fn plan(inst: &Inst, encoding: Encoding, target: &Target, wave: Wave) -> Outcome<Vec<Pass>> {
    let planner = Planner { inst, encoding, target, wave };
    let result = inst.op.info().defs[0];
    let halves = |make: &dyn Fn(bool) -> Outcome<Pass>| [false, true].into_iter().map(make).collect();
    if let Some(function) = narrow::function(inst.op) {
        return planner.narrow(function);
    }
    match inst.op {
        Op::VSwapB32 => {
            let pairs = [[inst.defs[0], inst.srcs[0]], [inst.srcs[0], inst.defs[0]]];
            let moves = pairs.map(|[to, from]| Inst::new(Op::VMovB32, &[to], &[from]));
            moves.iter().map(|inst| Planner { inst, ..planner }.whole()).collect()
        }
        Op::VMovB64 => halves(&|high| planner.half_move(planner.source(0), Field::dword(high), Field::dword(high))),
        Op::VPkMovB32 => halves(&|high| {
            let from = Field::dword(bit(inst.mods.op_sel, high.into()));
            planner.half_move(planner.source(high.into()), from, Field::dword(high))
        }),
        Op::VPackB32F16 => halves(&|high| {
            let source = planner.source(high.into());
            planner.half_move(source, source.field, Field::half(high))
        }),
        _ if inst.op.format() == Format::Vop3p && matches!(result, Type::PkI16 | Type::PkF16 | Type::PkF32) => {
            halves(&|high| planner.packed_half(high))
        }
        _ => Ok(vec![planner.whole()?]),
    }
}

#[derive(Clone, Copy)]
struct Planner<'a> {
    inst: &'a Inst,
    encoding: Encoding,
    target: &'a Target,
    wave: Wave,
}

impl Planner<'_> {
    /// The operation and type in the mnemonic. Scalar and packed forms share the plain vector one's.
    fn name(&self) -> (&'static str, &'static str) {
        let name = self.inst.op.name();
        let packed = self.inst.op.format() == Format::Vop3p;
        let bare = name.strip_prefix("v_s_").or(name.strip_prefix("v_pk_").filter(|_| packed)).unwrap_or(&name[2..]);
        match split_name(bare).unwrap_or((bare, "")) {
            (stem, "iu8" | "iu4") => (stem, ["uu", "iu", "ui", "ii"][usize::from(self.inst.mods.neg & 3)]),
            name => name,
        }
    }

    fn whole(&self) -> Outcome<Pass> {
        let (inst, info) = (self.inst, self.inst.op.info());
        let (stem, suffix) = self.name();
        let relation = stem.strip_prefix("cmp_").or(stem.strip_prefix("cmpx_")).and_then(Relation::named);
        let saturates = inst.mods.clamp && !info.defs[0].is_float() && !info.srcs[0].is_float();
        let function = match relation {
            Some(_) => comparison(suffix),
            None if saturates => integer::function(stem, suffix, true),
            None => integer::function(stem, suffix, false).or_else(|| float::function(stem, suffix)),
        };
        let Some(function) = function else {
            return Cause::IllegalInstruction.trap("the emulator does not model this instruction or its clamp");
        };
        let mask_at = info.srcs.iter().position(|&ty| ty == Type::Mask);
        let sources = (0..3).filter(|&index| !matches!(info.srcs[index], Type::None | Type::Mask));
        let mask_destinations = match info.defs {
            _ if info.format == Format::Sopc => [Operand::Scc, Operand::None],
            _ if inst.op.is(Flags::WRITES_EXEC) => [inst.defs[0], Operand::Exec],
            [Type::Mask, _] => [inst.defs[0], Operand::None],
            _ => [inst.defs[1], Operand::None],
        };
        let mut pass = Pass {
            relation: relation.unwrap_or_default(),
            flow: match inst.op {
                Op::VCndmaskB32 | Op::VCndmaskB16 => Flow::Chosen,
                Op::VMadU64U32 | Op::VMadI64I32 | Op::VLshlrevB64 | Op::VLshlAddU64 => Flow::Upward,
                Op::VBfiB32 => Flow::Merged(Merge::Bits),
                Op::VPermB32 => Flow::Merged(Merge::Bytes),
                _ => Flow::All,
            },
            mask_source: mask_at.map_or(Operand::None, |index| inst.srcs[index]),
            mask_destinations,
            makes_nans: !["min", "max", "med", "div_fixup"].iter().any(|chooses| stem.starts_with(chooses)),
            exact_bits: stem.ends_with("_class"),
            ..self.pass(function, sources.map(|index| self.source(index)))
        };
        if inst.op.is(Flags::MIXED) {
            self.mix(&mut pass)?;
        } else if inst.op.is(Flags::DOT) {
            self.dot(&mut pass)?;
        }
        Ok(pass)
    }

    fn pass(&self, function: Function, sources: impl IntoIterator<Item = Source>) -> Pass {
        let (inst, mut sources) = (self.inst, sources.into_iter());
        Pass {
            function,
            relation: Relation::default(),
            flow: Flow::All,
            sources: std::array::from_fn(|_| sources.next()),
            mask_source: Operand::None,
            dpp: inst.mods.dpp.map(|dpp| Box::new(DppPlan::new(dpp, self.wave))),
            destination: self.destination(),
            mask_destinations: [Operand::None; 2],
            scalar: inst.op.format().is_salu() || inst.op.is(Flags::SCALAR_RESULT),
            exact_bits: false,
            makes_nans: false,
            clamp: inst.mods.clamp,
            omod: inst.mods.omod,
        }
    }

    fn source(&self, index: usize) -> Source {
        let (mods, ty) = (self.inst.mods, self.inst.op.info().srcs[index]);
        let mut source = Source {
            location: match self.inst.srcs[index] {
                Operand::Vgpr(number) => Location::Vgpr(number.into()),
                scalar => Location::Scalar(Slot::source(scalar, ty, self.wave)),
            },
            field: Field::of_type(ty, bit(mods.op_sel, index)),
            sign_extend: false,
            ty,
            widen: false,
            clear: 0,
            flip: 0,
        };
        if let Encoding::Sdwa(sdwa) = self.encoding
            && let Some(field) = sdwa.srcs.get(index).and_then(|&part| Field::of_part(part))
        {
            (source.field, source.sign_extend) = (field, sdwa.sign_extend[index]);
        }
        source.with_signs(bit(mods.abs, index), bit(mods.neg, index))
    }

    fn result(&self) -> Location {
        match self.inst.defs[0] {
            Operand::Vgpr(number) => Location::Vgpr(number.into()),
            scalar => Location::Scalar(Slot::result(scalar, Type::B32, self.wave)),
        }
    }

    fn destination(&self) -> Option<Destination> {
        let (op, ty) = (self.inst.op, self.inst.op.info().defs[0]);
        let short = self.target.short_opcode(op).is_some() || op == Op::VMadLegacyU16;
        let rest = if short && !self.target.preserves_high_half { Rest::Zero } else { Rest::Preserve };
        let (field, rest) = match self.encoding {
            Encoding::Sdwa(sdwa) => (Field::of_part(sdwa.dst).unwrap_or(Field::dword(false)), sdwa.rest),
            _ => (Field::of_type(ty, bit(self.inst.mods.op_sel, 3)), rest),
        };
        (!matches!(ty, Type::None | Type::Mask)).then_some(Destination { location: self.result(), field, rest, ty })
    }

    fn half_move(&self, source: Source, from: Field, to: Field) -> Outcome<Pass> {
        let (ty, function) =
            if to.bits == 16 { (Type::F16, lanewise!(|a: u16| a)) } else { (Type::B32, lanewise!(|a: u32| a)) };
        let destination = Some(Destination { location: self.result(), field: to, rest: Rest::Preserve, ty });
        Ok(Pass { destination, ..self.pass(function, [Source { field: from, ty, ..source }]) })
    }

    fn packed_half(&self, high: bool) -> Outcome<Pass> {
        let mods = self.inst.mods;
        let (ty, field): (_, fn(bool) -> Field) = match self.inst.op.info().defs[0] {
            Type::PkF32 => (Type::F32, Field::dword),
            Type::PkF16 => (Type::F16, Field::half),
            _ => (Type::B16, Field::half),
        };
        let (select, neg) = if high { (mods.op_sel_hi, mods.abs) } else { (mods.op_sel, mods.neg) };
        let mut pass = self.whole()?;
        for (index, source) in pass.sources.iter_mut().flatten().enumerate() {
            *source = Source { field: field(bit(select, index)), ty, ..*source }.with_signs(false, bit(neg, index));
        }
        pass.destination = Some(Destination { location: self.result(), field: field(high), rest: Rest::Preserve, ty });
        Ok(pass)
    }

    fn mix(&self, pass: &mut Pass) -> Outcome {
        let mods = self.inst.mods;
        for (index, source) in
            pass.sources.iter_mut().flatten().enumerate().filter(|&(index, _)| bit(mods.op_sel_hi, index))
        {
            if self.inst.srcs[index]
                .bits(Type::F32)
                .is_some_and(|bits| bits != 0 && wavelane_isa::is_inline(bits, Type::F32))
            {
                return Cause::Disputed.trap("the format of an inline constant read as a half is not documented");
            }
            (source.field, source.widen) = (Field::half(bit(mods.op_sel, index)), true);
        }
        if self.inst.op != Op::VFmaMixF32 {
            let field = Field::half(self.inst.op == Op::VFmaMixhiF16);
            pass.destination =
                Some(Destination { location: self.result(), field, rest: Rest::Preserve, ty: Type::F16 });
        }
        Ok(())
    }

    /// The instructions on bfloat16 and 8-bit floats, and the dot products with a 16-bit result.
    fn narrow(&self, function: Function) -> Outcome<Vec<Pass>> {
        let (op, mods) = (self.inst.op, self.inst.mods);
        if mods.omod != 0 || mods.clamp && op != Op::VDot2F32Bf16 {
            return Cause::IllegalInstruction.trap("this instruction has no clamp or output modifier");
        }
        let pass = |sources: &[Source], field: Field, ty: Type| Pass {
            destination: Some(Destination { location: self.result(), field, rest: Rest::Preserve, ty }),
            makes_nans: true,
            ..self.pass(function, sources.iter().copied())
        };
        let byte = |byte: u8, high: bool| {
            let field = Field { from: 8 * u32::from(byte), bits: 8 };
            pass(&[Source { field, ty: Type::B32, clear: 0, flip: 0, ..self.source(0) }], Field::dword(high), Type::B32)
        };
        // As plain bits, the result escapes the mode's rounding and flushing.
        let half = |sources: &[Source]| pass(sources, Field::half(bit(mods.op_sel, 3)), Type::B16);
        let [a, b, c] = [0, 1, 2].map(|index| self.source(index));
        Ok(match op {
            Op::VCvtF32Fp8 | Op::VCvtF32Bf8 => vec![byte(mods.selected_byte(), false)],
            Op::VCvtPkF32Fp8 | Op::VCvtPkF32Bf8 => {
                [false, true].map(|high| byte(2 * (mods.op_sel & 1) + u8::from(high), high)).into()
            }
            Op::VCvtPkFp8F32 | Op::VCvtPkBf8F32 => vec![half(&[a, b])],
            Op::VDot2F16F16 | Op::VDot2Bf16Bf16 if (mods.neg | mods.abs) & 3 != 0 => {
                return Cause::Disputed.trap("which halves of a factor the sign modifiers change is not documented");
            }
            Op::VDot2F16F16 | Op::VDot2Bf16Bf16 => vec![Pass { exact_bits: true, ..half(&[a, b, c]) }],
            _ => {
                let ty = if op == Op::VDot2F32Bf16 { Type::PkF16 } else { Type::B32 };
                let mut pass = pass(&[Source { ty, ..a }, Source { ty, ..b }, c], Field::dword(false), Type::F32);
                self.dot(&mut pass)?;
                vec![pass]
            }
        })
    }

    fn dot(&self, pass: &mut Pass) -> Outcome {
        let mods = self.inst.mods;
        let is_packed = pass.sources[0].is_some_and(|source| matches!(source.ty, Type::PkF16 | Type::PkI16));
        let halves = is_packed && self.inst.op.format() == Format::Vop3p;
        if halves && (mods.op_sel & 3 != 0 || mods.op_sel_hi & 3 != 3) {
            return Cause::IllegalInstruction.trap("the emulator does not model op_sel on a dot product");
        }
        for (index, source) in pass.sources.iter_mut().flatten().enumerate() {
            let [low, high] = [mods.neg, mods.abs].map(|signs| u32::from(bit(signs, index)));
            match source.ty {
                Type::PkF16 => (source.clear, source.flip) = (0, high << 31 | low << 15),
                Type::F32 => {}
                _ => (source.clear, source.flip) = (0, 0),
            }
        }
        Ok(())
    }
}

fn comparison(suffix: &str) -> Option<Function> {
    fn compare<T: super::Plain + PartialOrd>() -> Function {
        lanewise!(with op |a: T, b: T| op.relation.holds(a, b))
    }
    Some(match suffix {
        "u16" => compare::<u16>(),
        "u32" => compare::<u32>(),
        "u64" => compare::<u64>(),
        "i16" => compare::<i16>(),
        "i32" => compare::<i32>(),
        "i64" => compare::<i64>(),
        "f16" => lanewise!(with op |a: Widened, b: Widened| op.relation.holds(a.0, b.0)),
        "f32" => compare::<f32>(),
        "f64" => compare::<f64>(),
        _ => return None,
    })
}
