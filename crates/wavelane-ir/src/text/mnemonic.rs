//! The names of operations, such as `cmp.lt_u` and `load.global.16.constant`. Each is written once, for both directions.

use std::fmt::{self, Write};
use std::iter::Peekable;
use std::str::{FromStr, Split};

use wavelane_image::{Shape, TexelClass};

use crate::{
    Access, AtomicOp, Coherence, CubePart, EarlyOp, Element, Extras, Fence, FloatCondition, FloatOp, Hint, ImageKind,
    ImageOp, IntCondition, Number, Op, Precision, Reduction, Scope, Space, Tile, Ty,
};

/// An enum with a word for each variant.
pub(super) trait Named: Sized {
    fn name(self) -> &'static str;
    fn named(name: &str) -> Option<Self>;
}

macro_rules! names {
    ($($type:ident { $($variant:ident $name:literal)* })*) => {$(
        impl Named for $type {
            fn name(self) -> &'static str {
                match self { $(Self::$variant => $name,)* }
            }

            fn named(name: &str) -> Option<Self> {
                match name { $($name => Some(Self::$variant),)* _ => None }
            }
        }
    )*};
}

names! {
    Ty {
        Void "void" Bool "bool" W1 "w1" W2 "w2" W3 "w3" W4 "w4" W5 "w5" W6 "w6" W7 "w7" W8 "w8" W9 "w9" W10 "w10"
        W11 "w11" W16 "w16"
    }
    CubePart { Face "face" S "s" T "t" Major "major" }
    Shape {
        Buffer "buffer" D1 "1d" D1Array "1d_array" D2 "2d" D2Array "2d_array" D3 "3d" Cube "cube" CubeArray "cube_array"
    }
    TexelClass { Float "float" Sint "sint" Uint "uint" }
    IntCondition { Eq "eq" Ne "ne" LtU "lt_u" LeU "le_u" LtS "lt_s" LeS "le_s" }
    FloatCondition { Eq "eq" Lt "lt" Le "le" Lg "lg" Ordered "ordered" }
    Precision { F16 "f16" F16x2 "f16x2" F32 "f32" F64 "f64" }
    Number { U32 "u32" I32 "i32" F16 "f16" F32 "f32" F64 "f64" Float8E4M3 "e4m3" Float8E5M2 "e5m2" }
    Space { Global "global" Shared "shared" Private "private" Registers "registers" }
    Coherence { Constant "constant" Plain "plain" Device "device" }
    Scope { Subgroup "subgroup" Workgroup "workgroup" Device "device" }
    FloatOp {
        Add "add" Mul "mul" Fma "fma" Min "min" Max "max" Neg "neg" Abs "abs" Floor "floor" Ceil "ceil" Trunc "trunc"
        RoundEven "round_even" Fract "fract" Ldexp "ldexp" FrexpMantissa "frexp_mantissa" FrexpExponent "frexp_exponent"
        Rcp "rcp" Rsq "rsq" Sqrt "sqrt" Exp2 "exp2" Log2 "log2" SinTurns "sin_turns" CosTurns "cos_turns"
    }
    AtomicOp {
        Exchange "exchange" CompareExchange "compare_exchange" Add "add" Sub "sub" MinU "min_u" MinS "min_s"
        MaxU "max_u" MaxS "max_s" And "and" Or "or" Xor "xor" AddF32 "add_f32"
    }
}

impl Named for Element {
    fn name(self) -> &'static str {
        Element::name(self)
    }

    fn named(name: &str) -> Option<Self> {
        Element::ALL.into_iter().find(|element| element.name() == name)
    }
}

/// Defines `stem`, the part of an operation's name before any dot, and `bare`, its inverse for the first group.
macro_rules! stems {
    ({ $($bare:ident $name:literal)* } { $($other:pat => $stem:expr,)* }) => {
        fn stem(op: Op) -> &'static str {
            match op { $(Op::$bare => $name,)* $($other => $stem,)* }
        }

        fn bare(stem: &str) -> Option<Op> {
            match stem { $($name => Some(Op::$bare),)* _ => None }
        }
    };
}

stems!({
    Block "block" Loop "loop" If "if" Else "else" End "end" Jump "jump" Param "param" Tuple "tuple" Extract "extract"
    Argument "argument" ConstantData "constant_data" ArgumentAddress "argument_address" WorkgroupId "workgroup_id"
    LocalId "local_id" LaneId "lane_id" Add "add" Sub "sub" Mul "mul" MulHighU "mul_high_u" MulHighS "mul_high_s"
    And "and" Or "or" Xor "xor" Not "not" Shl "shl" ShrU "shr_u" ShrS "shr_s" MinU "min_u" MinS "min_s" MaxU "max_u"
    MaxS "max_s" BitFieldU "bit_field_u" BitFieldS "bit_field_s" BitSelect "bit_select" BitCount "bit_count"
    BitReverse "bit_reverse" LeadingZeros "leading_zeros" TrailingZeros "trailing_zeros" PackHalves "pack_halves"
    Select "select" Barrier "barrier" Ballot "ballot" InverseBallot "inverse_ballot" CountBelow "count_below"
    Any "any" ReadFirst "read_first" Shuffle "shuffle" FirstLocalId "first_local_id" Bundle "bundle"
} {
    Op::Const => "const",
    Op::Undef => "undef",
    Op::Dot4 { .. } => "dot4",
    Op::Compare(_) | Op::FloatCompare(..) => "cmp",
    Op::Float(op, _) => op.name(),
    Op::Convert { .. } => "convert",
    Op::PackFloat8(_) => "pack_float8",
    Op::FloatDot { .. } => "float_dot",
    Op::MatrixMulAdd(_) => "matrix_mul_add",
    Op::Load(_) => "load",
    Op::Store(_) => "store",
    Op::Atomic(..) => "atomic",
    Op::Cube(_) => "cube",
    Op::Image(_) => "image",
    Op::Fence(_) => "fence",
    Op::Reduce(_) => "reduce",
    Op::InclusiveScan(_) => "inclusive_scan",
    Op::ExclusiveScan(_) => "exclusive_scan",
    Op::Early(EarlyOp::Divide { .. }) => "div",
    Op::Early(EarlyOp::LoadSlot { .. }) => "load_slot",
    Op::Early(EarlyOp::StoreSlot { .. }) => "store_slot",
    Op::Early(EarlyOp::Range { .. }) => "range",
    Op::Early(EarlyOp::Index) => "index",
});

/// An atomic on an image is named by its operation.
const IMAGE_KINDS: [(ImageKind, &str); 8] = [
    (ImageKind::Load, "load"),
    (ImageKind::Store, "store"),
    (ImageKind::Sample, "sample"),
    (ImageKind::SampleBias, "sample_bias"),
    (ImageKind::SampleLevel, "sample_level"),
    (ImageKind::SampleGradients, "sample_gradients"),
    (ImageKind::Gather, "gather"),
    (ImageKind::QueryLod, "query_lod"),
];
const IMAGE_EXTRAS: [(Extras, &str); 3] =
    [(Extras::OFFSET, "offset"), (Extras::COMPARE, "compare"), (Extras::MIN_LOD, "min_lod")];

const AXES: [&str; 3] = ["x", "y", "z"];

/// The word after a loop or an `if` that gives its hint.
pub(super) fn hint_name(hint: Hint, construct: Op) -> Option<&'static str> {
    match (hint, construct == Op::Loop) {
        (Hint::None, _) => None,
        (Hint::Remove, true) => Some("unroll"),
        (Hint::Remove, false) => Some("flatten"),
        (Hint::Keep, true) => Some("dont_unroll"),
        (Hint::Keep, false) => Some("dont_flatten"),
        (Hint::Unlikely, _) => Some("unlikely"),
    }
}

/// Whether an operation's `imm` is a number of bytes, which follows its operands.
pub(super) fn has_displacement(op: Op) -> bool {
    op.space().is_some() || matches!(op, Op::Early(EarlyOp::LoadSlot { .. } | EarlyOp::StoreSlot { .. }))
}

/// The operation that a reduction repeats, which gives it its name.
fn step_of(reduction: Reduction) -> Op {
    match reduction {
        Reduction::Add => Op::Add,
        Reduction::Mul => Op::Mul,
        Reduction::MinU => Op::MinU,
        Reduction::MinS => Op::MinS,
        Reduction::MaxU => Op::MaxU,
        Reduction::MaxS => Op::MaxS,
        Reduction::And => Op::And,
        Reduction::Or => Op::Or,
        Reduction::Xor => Op::Xor,
        Reduction::FloatAdd(precision) => Op::Float(FloatOp::Add, precision),
        Reduction::FloatMul(precision) => Op::Float(FloatOp::Mul, precision),
        Reduction::FloatMin(precision) => Op::Float(FloatOp::Min, precision),
        Reduction::FloatMax(precision) => Op::Float(FloatOp::Max, precision),
    }
}

pub(super) fn write(out: &mut impl Write, op: Op, imm: u32) -> fmt::Result {
    let sign = |signed: bool| if signed { "s" } else { "u" };
    out.write_str(stem(op))?;
    match op {
        Op::Extract | Op::Argument | Op::Early(EarlyOp::Index) => write!(out, ".{imm}"),
        Op::WorkgroupId | Op::LocalId | Op::FirstLocalId => write!(out, ".{}", AXES.get(imm as usize).unwrap_or(&"?")),
        Op::Dot4 { a_signed, b_signed } => write!(out, ".{}.{}", sign(a_signed), sign(b_signed)),
        Op::Compare(condition) => write!(out, ".{}", condition.name()),
        Op::Float(_, precision) => write!(out, ".{}", precision.name()),
        Op::FloatCompare(condition, precision) => write!(out, ".{}.{}", condition.name(), precision.name()),
        Op::Convert { from, to } => write!(out, ".{}.{}", from.name(), to.name()),
        Op::PackFloat8(to) => write!(out, ".{}", to.name()),
        Op::FloatDot { a, b, sum } => write!(out, ".{}.{}.{}", a.name(), b.name(), sum.name()),
        Op::MatrixMulAdd(Tile { side, a, b, accumulator }) => {
            write!(out, ".{side}.{}.{}.{}", a.name(), b.name(), accumulator.name())
        }
        Op::Load(access) | Op::Store(access) => {
            write!(out, ".{}.{}", access.space.name(), access.bytes)?;
            if access.align != access.bytes.min(4) {
                write!(out, ".align{}", access.align)?;
            }
            if access.coherence == Coherence::Plain { Ok(()) } else { write!(out, ".{}", access.coherence.name()) }
        }
        Op::Atomic(op, space, scope) => write!(out, ".{}.{}.{}", op.name(), space.name(), scope.name()),
        Op::Cube(part) => write!(out, ".{}", part.name()),
        Op::Image(ImageOp { kind, shape, coherence, extras }) => {
            let name = match kind {
                ImageKind::Atomic(op) => Some(op.name()),
                _ => IMAGE_KINDS.iter().find(|(other, _)| *other == kind).map(|(_, name)| *name),
            };
            let extras = IMAGE_EXTRAS.iter().filter(|(extra, _)| extras.has(*extra)).map(|(_, name)| *name);
            let coherence = (coherence != Coherence::Plain).then(|| coherence.name());
            let mut parts = name.into_iter().chain([shape.name()]).chain(extras).chain(coherence);
            parts.try_for_each(|part| write!(out, ".{part}"))?;
            if kind == ImageKind::Gather { write!(out, ".{imm}") } else { Ok(()) }
        }
        Op::Fence(Fence { scope, acquire, release, global }) => {
            let parts = [(true, scope.name()), (acquire, "acquire"), (release, "release"), (global, "global")];
            parts.iter().filter(|(is_set, _)| *is_set).try_for_each(|(_, part)| write!(out, ".{part}"))
        }
        Op::Reduce(reduction) | Op::InclusiveScan(reduction) | Op::ExclusiveScan(reduction) => {
            out.write_char('.')?;
            write(out, step_of(reduction), 0)?;
            if matches!(op, Op::Reduce(_)) { write!(out, ".{imm}") } else { Ok(()) }
        }
        Op::Early(EarlyOp::Divide { signed }) => write!(out, ".{}", sign(signed)),
        Op::Early(
            EarlyOp::LoadSlot { bytes } | EarlyOp::StoreSlot { bytes } | EarlyOp::Range { scalar_bytes: bytes },
        ) => {
            write!(out, ".{bytes}")
        }
        _ => Ok(()),
    }
}

/// The operation of this name, and its `imm` if the name holds that.
pub(super) fn parse(name: &str) -> Option<(Op, u32)> {
    let mut parts = Parts(name.split('.').peekable());
    let op = parts.op()?;
    let imm = match op {
        Op::Extract | Op::Argument | Op::Reduce(_) | Op::Early(EarlyOp::Index) => parts.number()?,
        Op::Image(ImageOp { kind: ImageKind::Gather, .. }) => parts.number()?,
        Op::WorkgroupId | Op::LocalId | Op::FirstLocalId => {
            parts.read(|part| AXES.iter().position(|&axis| axis == part))? as u32
        }
        _ => 0,
    };
    parts.0.next().is_none().then_some((op, imm))
}

/// The parts of a name that are still to be read. A method that reads one part takes it only if it fits.
struct Parts<'a>(Peekable<Split<'a, char>>);

impl Parts<'_> {
    fn read<T>(&mut self, parse: impl FnOnce(&str) -> Option<T>) -> Option<T> {
        parse(self.0.peek()?).inspect(|_| _ = self.0.next())
    }

    fn named<T: Named>(&mut self) -> Option<T> {
        self.read(T::named)
    }

    fn number<T: FromStr>(&mut self) -> Option<T> {
        self.read(|part| part.parse().ok())
    }

    fn flag(&mut self, name: &str) -> bool {
        self.0.next_if_eq(&name).is_some()
    }

    fn is_signed(&mut self) -> Option<bool> {
        self.read(|part| matches!(part, "s" | "u").then_some(part == "s"))
    }

    fn op(&mut self) -> Option<Op> {
        Some(match self.0.next()? {
            "dot4" => Op::Dot4 { a_signed: self.is_signed()?, b_signed: self.is_signed()? },
            "cmp" => match (self.0.next()?, self.named()) {
                (condition, Some(precision)) => Op::FloatCompare(Named::named(condition)?, precision),
                (condition, None) => Op::Compare(Named::named(condition)?),
            },
            "convert" => Op::Convert { from: self.named()?, to: self.named()? },
            "pack_float8" => Op::PackFloat8(self.named()?),
            "float_dot" => Op::FloatDot { a: self.named()?, b: self.named()?, sum: self.named()? },
            "matrix_mul_add" => {
                let side = self.number()?;
                Op::MatrixMulAdd(Tile { side, a: self.named()?, b: self.named()?, accumulator: self.named()? })
            }
            "load" => Op::Load(self.access()?),
            "store" => Op::Store(self.access()?),
            "atomic" => Op::Atomic(self.named()?, self.named()?, self.named()?),
            "cube" => Op::Cube(self.named()?),
            "image" => Op::Image(self.image()?),
            "fence" => {
                let (scope, [acquire, release, global]) =
                    (self.named()?, ["acquire", "release", "global"].map(|name| self.flag(name)));
                Op::Fence(Fence { scope, acquire, release, global })
            }
            "reduce" => Op::Reduce(self.reduction()?),
            "inclusive_scan" => Op::InclusiveScan(self.reduction()?),
            "exclusive_scan" => Op::ExclusiveScan(self.reduction()?),
            "div" => Op::Early(EarlyOp::Divide { signed: self.is_signed()? }),
            "load_slot" => Op::Early(EarlyOp::LoadSlot { bytes: self.number()? }),
            "store_slot" => Op::Early(EarlyOp::StoreSlot { bytes: self.number()? }),
            "range" => Op::Early(EarlyOp::Range { scalar_bytes: self.number()? }),
            "index" => Op::Early(EarlyOp::Index),
            stem => self.arithmetic(stem)?,
        })
    }

    fn arithmetic(&mut self, stem: &str) -> Option<Op> {
        self.named().map_or_else(|| bare(stem), |precision| Some(Op::Float(Named::named(stem)?, precision)))
    }

    fn access(&mut self) -> Option<Access> {
        let (space, bytes): (Space, u8) = (self.named()?, self.number()?);
        let align = self.read(|part| part.strip_prefix("align")?.parse().ok()).unwrap_or(bytes.min(4));
        Some(Access { space, bytes, align, coherence: self.named().unwrap_or(Coherence::Plain) })
    }

    fn image(&mut self) -> Option<ImageOp> {
        let plain = self.read(|part| IMAGE_KINDS.iter().find(|(_, name)| *name == part).map(|(kind, _)| *kind));
        let (kind, shape) = (plain.or_else(|| self.named().map(ImageKind::Atomic))?, self.named()?);
        let extras = IMAGE_EXTRAS.iter().fold(Extras::NONE, |all, &(extra, name)| all.with(extra, self.flag(name)));
        Some(ImageOp { kind, shape, extras, coherence: self.named().unwrap_or(Coherence::Plain) })
    }

    fn reduction(&mut self) -> Option<Reduction> {
        use Reduction::*;
        let stem = self.0.next()?;
        let step = self.arithmetic(stem)?;
        let is_named = |reduction: &Reduction| step_of(*reduction) == step;
        match step {
            Op::Float(_, precision) => {
                [FloatAdd, FloatMul, FloatMin, FloatMax].map(|float| float(precision)).into_iter().find(is_named)
            }
            _ => [Add, Mul, MinU, MinS, MaxU, MaxS, And, Or, Xor].into_iter().find(is_named),
        }
    }
}
