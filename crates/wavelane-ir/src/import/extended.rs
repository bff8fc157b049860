//! The GLSL.std.450 instructions.

use spirv::GlslStd450Op as Glsl;
use wavelane_spirv::raw::{ExtSet, Inst};

use super::convert::{pack_word, unpack};
use super::expr::{Expr, Exprs};
use super::matrix::dot;
use super::memory::Qualifiers;
use super::types::Class::{Float, Int};
use super::types::Scalar;
use super::values::Operation;
use super::{Import, Result};
use crate::FloatOp;

impl<'a> Import<'a> {
    pub(super) fn extended(&mut self, inst: Inst<'a>, operation: Operation<'a>) -> Result {
        let [set, _] = inst.first()?;
        if self.module.ext_set(set) != Some(ExtSet::Glsl) {
            return Err(self.unsupported(format_args!("the instruction set {}", self.module.def(set)?.text(0)?)));
        }
        let (op, operation) =
            (inst.enumerant(1, Glsl::from_u32)?, Operation { operands: inst.operands_from(2), ..operation });
        let mut unary = |f: fn(Expr<'a>) -> Expr<'a>| self.map(operation, Float, |[x]| f(x));
        match op {
            Glsl::Round | Glsl::RoundEven => unary(|x| x.float(FloatOp::RoundEven)),
            Glsl::Trunc => unary(|x| x.float(FloatOp::Trunc)),
            Glsl::Floor => unary(|x| x.float(FloatOp::Floor)),
            Glsl::Ceil => unary(|x| x.float(FloatOp::Ceil)),
            Glsl::Fract => unary(|x| x.float(FloatOp::Fract)),
            Glsl::FAbs => unary(Expr::abs),
            Glsl::FSign => unary(Expr::sign),
            Glsl::Radians => unary(|x| x * 1f64.to_radians()),
            Glsl::Degrees => unary(|x| x * 1f64.to_degrees()),
            Glsl::Sin => unary(Expr::sin),
            Glsl::Cos => unary(Expr::cos),
            Glsl::Tan => unary(|x| x.sin() / x.cos()),
            Glsl::Asin => unary(|x| x.in_single(Expr::asin)),
            Glsl::Acos => unary(|x| x.in_single(Expr::acos)),
            Glsl::Atan => unary(|x| x.in_single(Expr::atan)),
            Glsl::Sinh => unary(|x| x.in_single(Expr::sinh)),
            Glsl::Cosh => unary(|x| x.in_single(Expr::cosh)),
            Glsl::Tanh => unary(|x| x.in_single(Expr::tanh)),
            Glsl::Asinh => unary(|x| x.in_single(Expr::asinh)),
            Glsl::Acosh => unary(|x| x.in_single(Expr::acosh)),
            Glsl::Atanh => unary(|x| x.in_single(Expr::atanh)),
            Glsl::Exp => unary(Expr::exp),
            Glsl::Log => unary(Expr::ln),
            Glsl::Exp2 => unary(Expr::exp2),
            Glsl::Log2 => unary(Expr::log2),
            Glsl::Sqrt => unary(Expr::sqrt),
            Glsl::InverseSqrt => unary(Expr::inverse_sqrt),
            Glsl::Atan2 => self.map(operation, Float, |[y, x]| y.in_single(|y| y.atan2(x.to_precision(y.scalar)))),
            Glsl::Pow => self.map(operation, Float, |[x, y]| x.pow(y)),
            Glsl::FMin | Glsl::NMin => self.map(operation, Float, |[x, y]| x.min(y)),
            Glsl::FMax | Glsl::NMax => self.map(operation, Float, |[x, y]| x.max(y)),
            Glsl::FClamp | Glsl::NClamp => self.map(operation, Float, |[x, low, high]| x.clamp(low, high)),
            Glsl::FMix => self.map(operation, Float, |[x, y, a]| y.fma(a, (-x).fma(a, x))),
            Glsl::Step => self.map(operation, Float, |[edge, x]| x.less(edge).select(x.like(0.0), 1.0)),
            Glsl::SmoothStep => self.map(operation, Float, |[low, high, x]| {
                let t = ((x - low) / (high - low)).clamp(0.0, 1.0);
                t * t * t.fma(-2.0, 3.0)
            }),
            Glsl::Fma => self.map(operation, Float, |[a, b, c]| a.fma(b, c)),
            Glsl::Ldexp => {
                let [x, exponent] = self.operands(operation)?;
                let operands = [self.numbers_of(x, Float)?, self.numbers_of(exponent, Int)?];
                self.map_over(operation, operands, &|[x, exponent]| x.ldexp(exponent))
            }
            Glsl::Modf | Glsl::ModfStruct | Glsl::Frexp | Glsl::FrexpStruct => self.two_parts(op, operation),

            Glsl::SAbs => self.map(operation, Int, |[x]| x.int_abs()),
            Glsl::SSign => self.map(operation, Int, |[x]| x.int_sign()),
            Glsl::UMin | Glsl::SMin => self.map(operation, Int, |[x, y]| x.int_min(op == Glsl::SMin, y)),
            Glsl::UMax | Glsl::SMax => self.map(operation, Int, |[x, y]| x.int_max(op == Glsl::SMax, y)),
            Glsl::UClamp | Glsl::SClamp => self.map(operation, Int, |[x, low, high]| {
                x.int_max(op == Glsl::SClamp, low).int_min(op == Glsl::SClamp, high)
            }),
            Glsl::FindILsb => self.map_to(operation, Int, Int, |x, to| x.lowest_bit().resize(true, to)),
            Glsl::FindUMsb => self.map_to(operation, Int, Int, |x, to| x.highest_bit().resize(true, to)),
            Glsl::FindSMsb => {
                self.map_to(operation, Int, Int, |x, to| (x ^ x.sign_mask()).highest_bit().resize(true, to))
            }

            Glsl::PackSnorm4x8 | Glsl::PackUnorm4x8 => {
                self.pack_normalised(operation, op == Glsl::PackSnorm4x8, Scalar::I8)
            }
            Glsl::PackSnorm2x16 | Glsl::PackUnorm2x16 => {
                self.pack_normalised(operation, op == Glsl::PackSnorm2x16, Scalar::I16)
            }
            Glsl::UnpackSnorm4x8 | Glsl::UnpackUnorm4x8 => {
                self.unpack_normalised(operation, op == Glsl::UnpackSnorm4x8, Scalar::I8)
            }
            Glsl::UnpackSnorm2x16 | Glsl::UnpackUnorm2x16 => {
                self.unpack_normalised(operation, op == Glsl::UnpackSnorm2x16, Scalar::I16)
            }
            Glsl::PackHalf2x16 => self.pack_into_word(operation, |x| x.to_precision(Scalar::F16)),
            Glsl::UnpackHalf2x16 => self.unpack_word(operation, Scalar::F16, |half| half.to_precision(Scalar::F32)),
            Glsl::PackDouble2x32 | Glsl::UnpackDouble2x32 => self.bitcast(operation),

            Glsl::Length
            | Glsl::Distance
            | Glsl::Normalize
            | Glsl::Cross
            | Glsl::FaceForward
            | Glsl::Reflect
            | Glsl::Refract => {
                let result = self.geometric(op, operation)?;
                self.define_from(operation, &result)
            }
            Glsl::Determinant | Glsl::MatrixInverse => {
                self.determinant_or_inverse(op == Glsl::MatrixInverse, operation)
            }
            _ => Err(self.unsupported(format_args!("GLSL.std.450's {op:?}"))),
        }
    }

    /// `Modf` and `Frexp`, whose second part goes through a pointer or into a struct.
    fn two_parts(&mut self, op: Glsl, operation: Operation<'_>) -> Result {
        let [x] = self.vectors(operation, Float)?;
        let pointer = match op {
            Glsl::Modf | Glsl::Frexp => Some(self.pointer(self.operands::<2>(operation)?[1])?),
            _ => None,
        };
        let second_type = pointer.map_or_else(|| self.part(operation.ty, 1).map(|part| part.0), |it| Ok(it.pointee))?;
        let (first, second) = if matches!(op, Glsl::Modf | Glsl::ModfStruct) {
            (x.map(Expr::signed_fraction), x.map(|x| x.float(FloatOp::Trunc)))
        } else {
            let to = self.scalar_of(second_type)?.as_int();
            (x.map(|x| x.float(FloatOp::FrexpMantissa)), x.map(|x| x.exponent().resize(true, to)))
        };
        let Some(pointer) = pointer else { return self.define_pair(operation, &first, &second) };
        let second = self.collect(second_type, &second)?;
        self.store(pointer, second, Qualifiers::default())?;
        self.define_from(operation, &first)
    }

    fn pack_into_word(&mut self, operation: Operation<'_>, narrow: impl Fn(Expr<'a>) -> Expr<'a>) -> Result {
        let [vector] = self.vectors(operation, Float)?;
        self.define_from(operation, &[pack_word(&vector.map(narrow), 0)])
    }

    fn unpack_word(&mut self, operation: Operation<'_>, part: Scalar, widen: impl Fn(Expr<'a>) -> Expr<'a>) -> Result {
        let word = self.word(self.operands::<1>(operation)?[0])?;
        let parts: Exprs<'_> = (0..4 / part.bytes()).map(|index| widen(unpack(|_| word, part, index))).collect();
        self.define_from(operation, &parts)
    }

    fn pack_normalised(&mut self, operation: Operation<'_>, signed: bool, part: Scalar) -> Result {
        let (lowest, scale) = (if signed { -1.0 } else { 0.0 }, largest(signed, part));
        self.pack_into_word(operation, |x| {
            (x.clamp(lowest, 1.0) * scale).float(FloatOp::RoundEven).to_int(signed, part)
        })
    }

    fn unpack_normalised(&mut self, operation: Operation<'_>, signed: bool, part: Scalar) -> Result {
        self.unpack_word(operation, part, |x| {
            let scaled = x.to_float(signed, Scalar::F32) * largest(signed, part).recip();
            if signed { scaled.max(-1.0) } else { scaled }
        })
    }

    fn geometric(&mut self, op: Glsl, operation: Operation<'_>) -> Result<Exprs<'a>> {
        let length = |v: Exprs<'a>| Exprs::from_iter([if let [x] = *v { x.abs() } else { dot(&v, &v).sqrt() }]);
        let [a] = self.vectors(operation, Float)?;
        Ok(match op {
            Glsl::Length => length(a),
            Glsl::Normalize => {
                let scale = dot(&a, &a).inverse_sqrt();
                a.map(|x| x * scale)
            }
            Glsl::FaceForward => {
                let [_, incident, reference] = self.vectors(operation, Float)?;
                let faces = dot(&reference, &incident).less(0.0);
                a.map(|x| faces.select(x, -x))
            }
            _ => {
                let [_, b] = self.vectors(operation, Float)?;
                match op {
                    Glsl::Distance => length(a.zip(&b, |a, b| a - b)),
                    Glsl::Reflect => {
                        let scale = dot(&b, &a) * -2.0;
                        a.zip(&b, |incident, normal| normal * scale + incident)
                    }
                    Glsl::Refract => refract(a, b, self.scalar(self.operands::<3>(operation)?[2], Float)?),
                    _ if a.len() == 3 => {
                        [(1, 2), (2, 0), (0, 1)].into_iter().map(|(i, j)| a[i] * b[j] - b[i] * a[j]).collect()
                    }
                    _ => return Err(self.mismatch()),
                }
            }
        })
    }
}

fn largest(signed: bool, part: Scalar) -> f64 {
    f64::from((1u32 << (part.bits() - u32::from(signed))) - 1)
}

fn refract<'a>(incident: Exprs<'a>, normal: Exprs<'a>, ratio: Expr<'a>) -> Exprs<'a> {
    let (cosine, ratio) = (dot(&normal, &incident), ratio.to_precision(incident[0].scalar));
    let k = -(ratio * ratio * (-(cosine * cosine) + 1.0)) + 1.0;
    let (reflects, scale) = (k.less(0.0), ratio * cosine + k.sqrt());
    incident.zip(&normal, |incident, normal| reflects.select(k.like(0.0), ratio * incident - scale * normal))
}
