//! The conversions that give a float, which decorations may modify.

use spirv::FPRoundingMode::{self, RTE, RTN, RTP, RTZ};

use crate::arithmetic::{Operands, Operation};
use crate::float::FloatFormat;
use crate::scalar::Scalar;

fn round<const SATURATES: bool>(operands: &Operands, value: f64, mode: FPRoundingMode) -> u64 {
    operands.types.result.format().map_or(0, |format| {
        let limit = if SATURATES { format.saturation() } else { f64::INFINITY };
        format.convert(value.clamp(-limit, limit), mode)
    })
}

fn round_float<const SATURATES: bool>(operands: &Operands, mode: FPRoundingMode) -> u64 {
    // This one only pads with zeros, so even a signalling NaN keeps its bits.
    if (operands.types.first, operands.types.result) == (Scalar::Float(FloatFormat::BFloat16), Scalar::F32) {
        return operands.unsigned(0) << 16;
    }
    round::<SATURATES>(operands, operands.float(0), mode)
}

/// Goes straight to a single where one is on the way, since 64 bits by way of a double would be rounded twice.
fn round_integer<const SATURATES: bool>(operands: &Operands, value: i128) -> u64 {
    let value = if operands.types.result.working() == Scalar::F32 { (value as f32).into() } else { value as f64 };
    round::<SATURATES>(operands, value, RTE)
}

pub(crate) fn from_float<const SATURATES: bool>(mode: FPRoundingMode) -> Operation {
    Operation::total(match mode {
        RTE => |o| round_float::<SATURATES>(o, RTE),
        RTZ => |o| round_float::<SATURATES>(o, RTZ),
        RTP => |o| round_float::<SATURATES>(o, RTP),
        RTN => |o| round_float::<SATURATES>(o, RTN),
    })
}

pub(crate) fn from_unsigned<const SATURATES: bool>() -> Operation {
    Operation::total(|o| round_integer::<SATURATES>(o, o.unsigned(0).into()))
}

pub(crate) fn from_signed<const SATURATES: bool>() -> Operation {
    Operation::total(|o| round_integer::<SATURATES>(o, o.signed(0).into()))
}
