//! The scalar instructions that work on lane masks.

use wavelane_isa::{Op, Wave};

/// Scalar instructions that are as wide as the wave.
pub struct MaskOps {
    pub copy: Op,
    pub and: Op,
    pub and_not: Op,
    pub or: Op,
    pub or_not: Op,
    pub xor: Op,
    pub not: Op,
    pub select: Op,
    pub differs: Op,
    pub first_set: Op,
    pub test_bit: Op,
    pub and_save: Op,
    pub or_save: Op,
}

impl MaskOps {
    pub fn of(wave: Wave) -> &'static Self {
        match wave {
            Wave::W32 => &Self {
                copy: Op::SMovB32,
                and: Op::SAndB32,
                and_not: Op::SAndNot1B32,
                or: Op::SOrB32,
                or_not: Op::SOrNot1B32,
                xor: Op::SXorB32,
                not: Op::SNotB32,
                select: Op::SCselectB32,
                differs: Op::SCmpLgU32,
                first_set: Op::SCtzI32B32,
                test_bit: Op::SBitcmp1B32,
                and_save: Op::SAndSaveexecB32,
                or_save: Op::SOrSaveexecB32,
            },
            Wave::W64 => &Self {
                copy: Op::SMovB64,
                and: Op::SAndB64,
                and_not: Op::SAndNot1B64,
                or: Op::SOrB64,
                or_not: Op::SOrNot1B64,
                xor: Op::SXorB64,
                not: Op::SNotB64,
                select: Op::SCselectB64,
                differs: Op::SCmpLgU64,
                first_set: Op::SCtzI32B64,
                test_bit: Op::SBitcmp1B64,
                and_save: Op::SAndSaveexecB64,
                or_save: Op::SOrSaveexecB64,
            },
        }
    }
}
