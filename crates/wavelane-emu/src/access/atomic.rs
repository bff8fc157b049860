//! What each atomic operation stores.

use crate::alu::{Plain, extreme, sum};

/// From the old value, the data, and the value that a compare-and-swap expects. Each is zero-extended.
pub(super) type Combine = fn(u64, u64, u64) -> u64;

pub(super) fn combine(stem: &str, suffix: &str) -> Option<Combine> {
    macro_rules! typed {
        ($type:ty, $function:expr) => {
            |old, data, _| $function(<$type>::from_raw(old), <$type>::from_raw(data)).raw()
        };
    }
    Some(match (stem, suffix) {
        ("add", "f32") => typed!(f32, sum),
        ("add", "f64") => typed!(f64, sum),
        ("min", "f32") => typed!(f32, |a, b| extreme(a, b, false, false)),
        ("min", "f64") => typed!(f64, |a, b| extreme(a, b, false, false)),
        ("max", "f32") => typed!(f32, |a, b| extreme(a, b, true, false)),
        ("max", "f64") => typed!(f64, |a, b| extreme(a, b, true, false)),
        ("min", "i32") => typed!(i32, Ord::min),
        ("min", "i64") => typed!(i64, Ord::min),
        ("max", "i32") => typed!(i32, Ord::max),
        ("max", "i64") => typed!(i64, Ord::max),
        ("min", _) => typed!(u64, Ord::min),
        ("max", _) => typed!(u64, Ord::max),
        ("add", _) => typed!(u64, u64::wrapping_add),
        ("sub", _) => typed!(u64, u64::wrapping_sub),
        ("and", _) => |old, data, _| old & data,
        ("or", _) => |old, data, _| old | data,
        ("xor", _) => |old, data, _| old ^ data,
        ("inc", _) => |old, limit, _| if old >= limit { 0 } else { old + 1 },
        ("dec", _) => |old, limit, _| if old == 0 || old > limit { limit } else { old - 1 },
        ("swap" | "storexchg", _) => |_, data, _| data,
        ("cmpswap" | "cmpstore", _) => |old, data, expected| if old == expected { data } else { old },
        _ => return None,
    })
}
