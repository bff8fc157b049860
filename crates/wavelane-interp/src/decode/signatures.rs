//! The types that instructions on numbers take and give.
//!
//! A slot holds bare bits, so without this check an integer would pass for a float, or a scalar for a vector.

use spirv::{GlslStd450Op as Glsl, Op};

use super::types::{Kind, Type};
use super::{Decoder, Result};
use crate::scalar::Scalar;

/// A scalar or a vector.
#[derive(Clone, Copy)]
struct Pattern {
    class: fn(Scalar) -> bool,
    scalar: Size,
    count: Size,
}

#[derive(Clone, Copy)]
enum Size {
    Any,
    /// All of a signature's operands and results that are marked `Same` must have one size.
    Same,
    /// So many bits, or so many components.
    Is(u8),
}

impl Pattern {
    const fn any_width(self) -> Self {
        Self { scalar: Size::Any, ..self }
    }

    const fn bits(self, bits: u8) -> Self {
        Self { scalar: Size::Is(bits), ..self }
    }

    const fn times(self, count: u8) -> Self {
        Self { count: Size::Is(count), ..self }
    }
}

const VALUE: Pattern = Pattern { class: |it| it != Scalar::Pointer, scalar: Size::Same, count: Size::Same };
const INT: Pattern = Pattern { class: |it| matches!(it, Scalar::Int(_)), ..VALUE };
const FLOAT: Pattern = Pattern { class: |it| matches!(it, Scalar::Float(_)), ..VALUE };
const BOOL: Pattern = Pattern { class: |it| it == Scalar::Bool, ..VALUE }.any_width();
const POINTER: Pattern = Pattern { class: |it| it == Scalar::Pointer, ..VALUE }.any_width();
const ANY_INT: Pattern = INT.any_width();
const ANY_FLOAT: Pattern = FLOAT.any_width();
const INDEX: Pattern = ANY_INT.times(1);
const ONE_VALUE: Pattern = VALUE.times(1);
const ONE_FLOAT: Pattern = FLOAT.times(1);
const ONE_BOOL: Pattern = BOOL.times(1);
const WORD: Pattern = INT.bits(32).times(1);
const BALLOT: Pattern = INT.bits(32).times(4);
const BITS: Pattern = Pattern { class: |it| it != Scalar::Bool, scalar: Size::Any, count: Size::Any };

/// The result, or each member of a struct of results, and then the operands.
type Signature = &'static [Pattern];

/// What a signature's patterns stand for.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Form {
    Vectors,
    /// The same, but the result is a struct of two.
    Pair,
    CooperativeMatrices,
}

impl Form {
    fn scalar(self, ty: &Type) -> Option<Scalar> {
        match self {
            Self::Vectors | Self::Pair => ty.vector_scalar(),
            Self::CooperativeMatrices => ty.cooperative().map(|(_, scalar)| scalar),
        }
    }
}

macro_rules! signature {
    ($($pattern:expr),+) => { const { &[$($pattern),+] } };
}

fn is_between(op: Op, first: Op, last: Op) -> bool {
    (first as u32..=last as u32).contains(&(op as u32))
}

fn core(op: Op) -> Option<Signature> {
    use Op::*;
    Some(match op {
        SNegate | Not | BitReverse => &[INT; 2],
        IAdd | ISub | IMul | UDiv | SDiv | UMod | SRem | SMod | BitwiseOr | BitwiseXor | BitwiseAnd => &[INT; 3],
        IAddCarry | ISubBorrow | UMulExtended | SMulExtended => &[INT; 4],
        ShiftRightLogical | ShiftRightArithmetic | ShiftLeftLogical => &[INT, INT, ANY_INT],
        BitFieldInsert => &[INT, INT, INT, INDEX, INDEX],
        BitFieldSExtract | BitFieldUExtract => &[INT, INT, INDEX, INDEX],
        BitCount | UConvert | SConvert => &[ANY_INT; 2],
        SDot | UDot | SUDot => &[INDEX, INT, INT],
        SDotAccSat | UDotAccSat | SUDotAccSat => &[INDEX, INT, INT, INDEX],
        _ if is_between(op, IEqual, SLessThanEqual) => &[BOOL, INT, INT],

        FNegate | QuantizeToF16 => &[FLOAT; 2],
        _ if is_between(op, DPdx, FwidthCoarse) => &[FLOAT; 2],
        FAdd | FSub | FMul | FDiv | FRem | FMod => &[FLOAT; 3],
        FmaKHR => &[FLOAT; 4],
        VectorTimesScalar => &[FLOAT, FLOAT, ONE_FLOAT],
        Dot => &[ONE_FLOAT, FLOAT, FLOAT],
        IsNan | IsInf => &[BOOL, FLOAT],
        _ if is_between(op, FOrdEqual, FUnordGreaterThanEqual) => &[BOOL, FLOAT, FLOAT],
        FConvert => &[ANY_FLOAT; 2],
        ConvertFToU | ConvertFToS => &[INT, ANY_FLOAT],
        ConvertUToF | ConvertSToF => &[FLOAT, ANY_INT],
        ConvertPtrToU => &[INT, POINTER],
        ConvertUToPtr => &[POINTER, INT],
        PtrEqual | PtrNotEqual => &[BOOL, POINTER, POINTER],
        Bitcast => &[BITS; 2],

        LogicalNot => &[BOOL; 2],
        LogicalEqual | LogicalNotEqual | LogicalOr | LogicalAnd => &[BOOL; 3],
        Any | All => &[ONE_BOOL, BOOL],
        VectorExtractDynamic => &[ONE_VALUE, VALUE, INDEX],
        VectorInsertDynamic => &[VALUE, VALUE, ONE_VALUE, INDEX],
        VectorShuffle => {
            signature![VALUE, Pattern { count: Size::Any, ..VALUE }, Pattern { count: Size::Any, ..VALUE }]
        }

        // Subgroup operations, less their scope and their group operation.
        GroupNonUniformElect => &[ONE_BOOL],
        GroupNonUniformAll | GroupNonUniformAny | GroupNonUniformQuadAllKHR | GroupNonUniformQuadAnyKHR => {
            &[ONE_BOOL; 2]
        }
        GroupNonUniformAllEqual => &[ONE_BOOL, VALUE],
        GroupNonUniformBroadcastFirst => &[VALUE; 2],
        GroupNonUniformBroadcast | GroupNonUniformQuadBroadcast | GroupNonUniformQuadSwap => &[VALUE, VALUE, INDEX],
        GroupNonUniformRotateKHR => &[VALUE, VALUE, INDEX],
        _ if is_between(op, GroupNonUniformShuffle, GroupNonUniformShuffleDown) => &[VALUE, VALUE, INDEX],
        GroupNonUniformBallot => &[BALLOT, ONE_BOOL],
        GroupNonUniformInverseBallot => &[ONE_BOOL, BALLOT],
        GroupNonUniformBallotBitExtract => &[ONE_BOOL, BALLOT, INDEX],
        _ if is_between(op, GroupNonUniformBallotBitCount, GroupNonUniformBallotFindMSB) => &[INDEX, BALLOT],
        GroupNonUniformFAdd | GroupNonUniformFMul | GroupNonUniformFMin | GroupNonUniformFMax => &[FLOAT; 2],
        _ if is_between(op, GroupNonUniformIAdd, GroupNonUniformBitwiseXor) => &[INT; 2],
        _ if is_between(op, GroupNonUniformLogicalAnd, GroupNonUniformLogicalXor) => &[BOOL; 2],

        // Atomics, less their pointer, scope and semantics.
        AtomicLoad => signature![Pattern { class: |it| it != Scalar::Bool, ..ONE_VALUE }],
        AtomicExchange => signature![Pattern { class: |it| it != Scalar::Bool, ..VALUE }, VALUE],
        AtomicIIncrement | AtomicIDecrement => signature![INT.times(1)],
        AtomicCompareExchange | AtomicCompareExchangeWeak => signature![INT.times(1), INT.times(1), INT.times(1)],
        _ if is_between(op, AtomicIAdd, AtomicXor) => signature![INT.times(1), INT.times(1)],
        AtomicFAddEXT | AtomicFMinEXT | AtomicFMaxEXT => &[FLOAT; 2],
        _ => return None,
    })
}

fn glsl(op: Glsl) -> Option<Signature> {
    use Glsl::*;
    Some(match op {
        Round | RoundEven | Trunc | FAbs | FSign | Floor | Ceil | Fract | Radians | Degrees | Sin | Cos | Tan
        | Asin | Acos | Atan | Sinh | Cosh | Tanh | Asinh | Acosh | Atanh | Exp | Log | Exp2 | Log2 | Sqrt
        | InverseSqrt | Normalize | Modf | Frexp => &[FLOAT; 2],
        Atan2 | Pow | FMin | FMax | NMin | NMax | Step | Cross | Reflect | ModfStruct => &[FLOAT; 3],
        FClamp | NClamp | FMix | SmoothStep | Fma | FaceForward => &[FLOAT; 4],
        Ldexp => &[FLOAT, FLOAT, ANY_INT],
        FrexpStruct => &[FLOAT, ANY_INT, FLOAT],
        Length => &[ONE_FLOAT, FLOAT],
        Distance => &[ONE_FLOAT, FLOAT, FLOAT],
        Refract => signature![FLOAT, FLOAT, FLOAT, ANY_FLOAT.times(1)],
        SAbs | SSign => &[INT; 2],
        UMin | SMin | UMax | SMax => &[INT; 3],
        UClamp | SClamp => &[INT; 4],
        FindILsb | FindSMsb | FindUMsb => &[ANY_INT; 2],
        PackSnorm4x8 | PackUnorm4x8 => signature![WORD, FLOAT.times(4)],
        PackSnorm2x16 | PackUnorm2x16 | PackHalf2x16 => signature![WORD, FLOAT.times(2)],
        UnpackSnorm4x8 | UnpackUnorm4x8 => signature![FLOAT.bits(32).times(4), WORD],
        UnpackSnorm2x16 | UnpackUnorm2x16 | UnpackHalf2x16 => signature![FLOAT.bits(32).times(2), WORD],
        PackDouble2x32 => signature![FLOAT.bits(64).times(1), INT.bits(32).times(2)],
        UnpackDouble2x32 => signature![INT.bits(32).times(2), FLOAT.bits(64).times(1)],
        _ => return None,
    })
}

impl Decoder<'_> {
    /// Fails unless the result and the first `operands` suit `op`. Matrices and composites are checked where they are
    /// decoded.
    pub(super) fn check_types(&mut self, op: Op, operands: &[u32]) -> Result<()> {
        let is_pair = matches!(op, Op::IAddCarry | Op::ISubBorrow | Op::UMulExtended | Op::SMulExtended);
        let form = if is_pair { Form::Pair } else { Form::Vectors };
        core(op).map_or(Ok(()), |signature| self.check_signature(signature, form, operands))
    }

    /// The same for an instruction on the elements of cooperative matrices.
    pub(super) fn check_element_types(&mut self, op: Op, operands: &[u32]) -> Result<()> {
        core(op).map_or(Ok(()), |signature| self.check_signature(signature, Form::CooperativeMatrices, operands))
    }

    pub(super) fn check_glsl_types(&mut self, op: Glsl, operands: &[u32]) -> Result<()> {
        let form = if matches!(op, Glsl::ModfStruct | Glsl::FrexpStruct) { Form::Pair } else { Form::Vectors };
        glsl(op).map_or(Ok(()), |signature| self.check_signature(signature, form, operands))
    }

    fn check_signature(&mut self, signature: Signature, form: Form, operands: &[u32]) -> Result<()> {
        let (result, is_pair) = (self.result_type()?, form == Form::Pair);
        let mut types = match &result.kind {
            Kind::Struct(members) if is_pair && members.len() == 2 => members.iter().map(|it| it.ty.clone()).collect(),
            _ if is_pair => return Err(self.mismatch()),
            _ => vec![result],
        };
        let operands =
            operands.get(..signature.len() - types.len()).ok_or_else(|| self.damaged("has too few operands"));
        for &id in operands? {
            types.push(self.value(id)?.ty);
        }
        let (mut same_scalar, mut same_count) = (None, None);
        let fits = signature.iter().zip(&types).all(|(pattern, ty)| {
            let Some(scalar) = form.scalar(ty).filter(|&scalar| (pattern.class)(scalar)) else { return false };
            let has_scalar = match pattern.scalar {
                Size::Any => true,
                Size::Same => *same_scalar.get_or_insert(scalar) == scalar,
                Size::Is(bits) => scalar.bits() == bits,
            };
            let has_count = match pattern.count {
                Size::Any => true,
                Size::Same => *same_count.get_or_insert(ty.components) == ty.components,
                Size::Is(count) => ty.components == count.into(),
            };
            has_scalar && has_count
        });
        if fits { Ok(()) } else { Err(self.mismatch()) }
    }
}
