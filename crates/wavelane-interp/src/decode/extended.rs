//! The instructions of GLSL.std.450 that do more than one operation on each component.

use spirv::{GlslStd450Op as Glsl, Op};
use wavelane_spirv::raw::ExtSet;

use super::{Component, Decoder, Error, Result};
use crate::arithmetic;
use crate::scalar::{Scalar, ones};

const F32: Scalar = Scalar::F32;

/// Whether a packed format is signed, and the width of its fields.
fn normalized_format(op: Glsl) -> (bool, u8) {
    match op {
        Glsl::PackSnorm4x8 | Glsl::UnpackSnorm4x8 => (true, 8),
        Glsl::PackUnorm4x8 | Glsl::UnpackUnorm4x8 => (false, 8),
        Glsl::PackSnorm2x16 | Glsl::UnpackSnorm2x16 => (true, 16),
        _ => (false, 16),
    }
}

impl Decoder<'_> {
    pub(super) fn extended(&mut self, operands: &[u32]) -> Result<Vec<Component>> {
        let [set, _, first] = self.take(operands)?;
        if self.module.ext_set(set) != Some(ExtSet::Glsl) {
            return Err(Error::unsupported(format_args!("the instruction set {}", self.module.def(set)?.text(0)?)));
        }
        let (op, operands) = (self.inst.enumerant(1, Glsl::from_u32)?, &operands[2..]);
        self.check_glsl_types(op, operands)?;
        let (scalar, x) = (self.result_scalar()?, self.components(first)?);
        match op {
            Glsl::Ldexp => {
                let exponent = self.map_operands(Op::SConvert.into(), Scalar::U64, &operands[1..])?;
                self.map(op, scalar, &[&x, &exponent])
            }
            Glsl::ModfStruct => self.pair(arithmetic::SIGNED_FRACTION, Glsl::Trunc.into(), operands),
            Glsl::FrexpStruct => self.pair(arithmetic::SIGNIFICAND, arithmetic::EXPONENT, operands),
            Glsl::Modf | Glsl::Frexp => {
                let (returned, stored) = match op {
                    Glsl::Modf => (arithmetic::SIGNED_FRACTION, Glsl::Trunc.into()),
                    _ => (arithmetic::SIGNIFICAND, arithmetic::EXPONENT),
                };
                let pointer = self.value(self.take::<2>(operands)?[1])?;
                let pointee = self.pointee(&pointer.ty)?;
                let fits =
                    |&part: &Scalar| if op == Glsl::Modf { part == scalar } else { matches!(part, Scalar::Int(_)) };
                let part = pointee.vector_scalar().filter(fits).filter(|_| pointee.components == x.len() as u64);
                let stored = self.map(stored, part.ok_or_else(|| self.mismatch())?, &[&x])?;
                self.store(&pointer, &pointee, &stored)?;
                self.map(returned, scalar, &[&x])
            }
            Glsl::Determinant => {
                let determinant = self.square_matrix(first).and_then(|matrix| self.determinant(&matrix))?;
                Ok(self.converted(&[determinant], scalar))
            }
            Glsl::MatrixInverse => {
                let inverse = self.square_matrix(first).and_then(|matrix| self.inverse(&matrix))?;
                Ok(self.converted(&inverse, scalar))
            }

            Glsl::PackDouble2x32 | Glsl::UnpackDouble2x32 => self.regroup(&x, scalar),
            Glsl::PackHalf2x16 => {
                let halves = self.map(Op::FConvert, Scalar::F16, &[&x])?;
                self.regroup(&halves, scalar)
            }
            Glsl::UnpackHalf2x16 => {
                let halves = self.regroup(&x, Scalar::F16)?;
                self.map(Op::FConvert, scalar, &[&halves])
            }
            Glsl::PackSnorm4x8 | Glsl::PackUnorm4x8 | Glsl::PackSnorm2x16 | Glsl::PackUnorm2x16 => {
                let (signed, bits) = normalized_format(op);
                let [low, high, scale] = self.normalized_range(signed, bits);
                let clamped = self.map(Glsl::FClamp, F32, &[&x, &[low], &[high]])?;
                let scaled = self.map(Op::FMul, F32, &[&clamped, &[scale]])?;
                let rounded = self.map(Glsl::Round, F32, &[&scaled])?;
                let fields =
                    self.map(if signed { Op::ConvertFToS } else { Op::ConvertFToU }, Scalar::Int(bits), &[&rounded])?;
                self.regroup(&fields, scalar)
            }
            Glsl::UnpackSnorm4x8 | Glsl::UnpackUnorm4x8 | Glsl::UnpackSnorm2x16 | Glsl::UnpackUnorm2x16 => {
                let (signed, bits) = normalized_format(op);
                let [low, _, scale] = self.normalized_range(signed, bits);
                let fields = self.regroup(&x, Scalar::Int(bits))?;
                let whole = self.map(if signed { Op::ConvertSToF } else { Op::ConvertUToF }, F32, &[&fields])?;
                let scaled = self.map(Op::FDiv, F32, &[&whole, &[scale]])?;
                self.map(Glsl::FMax, F32, &[&scaled, &[low]])
            }
            _ => match arithmetic::glsl(op) {
                Some(operation) => self.map_operands(operation, scalar, operands),
                None => {
                    let x = self.promoted(&x);
                    let result = self.geometric(op, scalar.working(), &x, &operands[1..])?;
                    Ok(self.converted(&result, scalar))
                }
            },
        }
    }

    /// The lowest and highest values of a packed format, and the field that stands for the highest.
    fn normalized_range(&mut self, signed: bool, bits: u8) -> [Component; 3] {
        [if signed { -1.0 } else { 0.0 }, 1.0, ones(bits - u8::from(signed)) as f64].map(|value| self.float(F32, value))
    }

    fn length(&mut self, vector: &[Component]) -> Result<Component> {
        if let [only] = *vector {
            return Ok(self.op(Glsl::FAbs, &[only]));
        }
        let square = self.dot(vector, vector)?;
        Ok(self.op(Glsl::Sqrt, &[square]))
    }

    fn geometric(&mut self, op: Glsl, scalar: Scalar, x: &[Component], rest: &[u32]) -> Result<Vec<Component>> {
        let rest =
            rest.iter().map(|&id| self.components(id).map(|it| self.promoted(&it))).collect::<Result<Vec<_>>>()?;
        let [zero, one] = [0.0, 1.0].map(|value| self.float(scalar, value));
        match (op, &rest[..]) {
            (Glsl::Length, []) => Ok(vec![self.length(x)?]),
            (Glsl::Distance, [y]) => {
                let difference = self.map(Op::FSub, scalar, &[x, y])?;
                Ok(vec![self.length(&difference)?])
            }
            (Glsl::Normalize, []) => {
                let length = self.length(x)?;
                self.map(Op::FDiv, scalar, &[x, &[length]])
            }
            (Glsl::Cross, [y]) if x.len() == 3 && y.len() == 3 => {
                let ahead = self.map(Op::FMul, scalar, &[&[x[1], x[2], x[0]], &[y[2], y[0], y[1]]])?;
                let behind = self.map(Op::FMul, scalar, &[&[x[2], x[0], x[1]], &[y[1], y[2], y[0]]])?;
                self.map(Op::FSub, scalar, &[&ahead, &behind])
            }
            (Glsl::FaceForward, [incident, reference]) => {
                let facing = self.dot(reference, incident)?;
                let keep = self.test(Op::FOrdLessThan, facing, zero);
                let flipped = self.map(Op::FNegate, scalar, &[x])?;
                Ok(x.iter().zip(flipped).map(|(&kept, flipped)| self.select(keep, kept, flipped)).collect())
            }
            (Glsl::Reflect, [normal]) => {
                let cosine = self.dot(normal, x)?;
                let twice = self.op(Op::FAdd, &[cosine, cosine]);
                self.subtract_along(x, normal, twice)
            }
            (Glsl::Refract, [normal, eta]) if eta.len() == 1 => {
                let (cosine, eta) = (self.dot(normal, x)?, self.compute(Op::FConvert, scalar, eta));
                let [cosine2, eta2] = [cosine, eta].map(|value| self.op(Op::FMul, &[value, value]));
                let sine2 = self.op(Op::FSub, &[one, cosine2]);
                let bent2 = self.op(Op::FMul, &[eta2, sine2]);
                let k = self.op(Op::FSub, &[one, bent2]);
                let terms = [self.op(Op::FMul, &[eta, cosine]), self.op(Glsl::Sqrt, &[k])];
                let (along, scaled) = (self.op(Op::FAdd, &terms), self.map(Op::FMul, scalar, &[x, &[eta]])?);
                let (refracted, reflected) =
                    (self.subtract_along(&scaled, normal, along)?, self.test(Op::FOrdLessThan, k, zero));
                Ok(refracted.into_iter().map(|component| self.select(reflected, zero, component)).collect())
            }
            _ => Err(Error::unsupported(format_args!("{op:?} of GLSL.std.450 with {} operands", rest.len() + 1))),
        }
    }

    fn subtract_along(
        &mut self,
        vector: &[Component],
        direction: &[Component],
        amount: Component,
    ) -> Result<Vec<Component>> {
        let offset = self.map(Op::FMul, amount.scalar, &[direction, &[amount]])?;
        self.map(Op::FSub, amount.scalar, &[vector, &offset])
    }
}
