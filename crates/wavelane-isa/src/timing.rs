//! How long instructions take. The scheduler and the emulator's estimate share these numbers, whose sources
//! `docs/estimate.md` gives.

use crate::op::{Flags, Format, Type};
use crate::table::Op;
use crate::target::{Target, Wave};

/// Instructions that take the same time.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rate {
    /// Branches, waits and hints.
    Control,
    Scalar,
    ScalarFloat,
    /// A vector instruction that both of RDNA3's ALUs have, so that in wave64 each takes half of the lanes.
    Dual,
    Vector,
    /// A 32-bit integer product.
    Multiply,
    Transcendental,
    Double,
    /// A matrix product with a result of 16 by 16, from 16-bit factors.
    Matrix,
    /// The same from 8-bit factors.
    ByteMatrix,
    /// A matrix product with a result of 32 by 32.
    LargeMatrix,
    ScalarMemory,
    Lds,
    VectorMemory,
}

impl Rate {
    pub const ALL: [Self; 14] = [
        Self::Control,
        Self::Scalar,
        Self::ScalarFloat,
        Self::Dual,
        Self::Vector,
        Self::Multiply,
        Self::Transcendental,
        Self::Double,
        Self::Matrix,
        Self::ByteMatrix,
        Self::LargeMatrix,
        Self::ScalarMemory,
        Self::Lds,
        Self::VectorMemory,
    ];

    const fn of(op: Op) -> Self {
        use Op::*;
        let info = op.info();
        match op.product() {
            Some(product) if product.size[0] == 32 => return Self::LargeMatrix,
            Some(product) if product.a.bytes() == 1 => return Self::ByteMatrix,
            Some(_) => return Self::Matrix,
            None => {}
        }
        match info.format {
            Format::Sopp => Self::Control,
            Format::Smem => Self::ScalarMemory,
            Format::Ds => Self::Lds,
            Format::Global | Format::Scratch | Format::Buffer | Format::TexelBuffer | Format::Image => {
                Self::VectorMemory
            }
            Format::Sop1 | Format::Sop2 | Format::Sopk | Format::Sopc if op.is(Flags::SCALAR_FLOAT) => {
                Self::ScalarFloat
            }
            Format::Sop1 | Format::Sop2 | Format::Sopk | Format::Sopc => Self::Scalar,
            _ if matches!(info.defs[0], Type::F64) || matches!(info.srcs[0], Type::F64) => Self::Double,
            _ if op.is(Flags::TRANSCENDENTAL) => Self::Transcendental,
            _ if matches!(op, VMulLoU32 | VMulHiU32 | VMulHiI32 | VMadU64U32 | VMadI64I32) => Self::Multiply,
            _ if op.leads_dual() || op.is(Flags::MIXED.or(Flags::COMPARE)) => Self::Dual,
            _ if matches!(op, VFmaF32 | VFmaF16 | VFmacF16 | VAddF16 | VSubF16 | VMulF16 | VMinF16 | VMaxF16) => {
                Self::Dual
            }
            _ => Self::Vector,
        }
    }
}

static RATES: [Rate; Op::ALL.len()] = {
    let (mut rates, mut at) = ([Rate::Control; Op::ALL.len()], 0);
    while at < rates.len() {
        rates[at] = Rate::of(Op::ALL[at]);
        at += 1;
    }
    rates
};

impl Op {
    #[inline]
    pub fn rate(self) -> Rate {
        RATES[self as usize]
    }
}

/// A GPU's speeds, in cycles at its default wave size.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Timing {
    /// From one instruction of a wave to its next.
    pub issue: u16,
    /// What the pipeline adds before a vector result can be read.
    pub vector_delay: u16,
    /// How long these hold their ALU.
    pub multiply: u16,
    pub double: u16,
    pub transcendental: u16,
    /// Transcendentals have an ALU of their own, with this latency.
    pub transcendental_latency: Option<u16>,
    /// How long these hold their unit, at either wave size.
    pub matrix: u16,
    pub byte_matrix: u16,
    pub large_matrix: u16,
    /// Matrix products have a unit of their own, so the vector ALU goes on beside them.
    pub matrix_coissue: bool,
    /// Latencies.
    pub scalar: u16,
    pub scalar_float: u16,
    pub scalar_memory: u16,
    pub lds: u16,
    pub vector_memory: u16,
    pub taken_branch: u16,
    /// How many SIMDs share a vector cache, and a set of LDS's banks.
    pub simds_per_unit: u16,
    /// For how many lanes their texture unit filters a square of four texels in a cycle.
    pub filters: u16,
}

impl Timing {
    pub(crate) const CDNA3: Self = Self {
        issue: 4,
        vector_delay: 0,
        multiply: 4,
        double: 4,
        transcendental: 16,
        transcendental_latency: None,
        matrix: 16,
        byte_matrix: 16,
        large_matrix: 32,
        matrix_coissue: true,
        scalar: 4,
        scalar_float: 4,
        scalar_memory: 20,
        lds: 20,
        vector_memory: 320,
        taken_branch: 32,
        simds_per_unit: 4,
        filters: 4,
    };
    pub(crate) const RDNA2: Self = Self {
        issue: 1,
        vector_delay: 4,
        multiply: 4,
        double: 16,
        transcendental: 4,
        transcendental_latency: Some(10),
        matrix_coissue: false,
        scalar: 2,
        simds_per_unit: 2,
        ..Self::CDNA3
    };
    pub(crate) const RDNA3: Self = Self { double: 32, matrix: 32, byte_matrix: 32, ..Self::RDNA2 };
    pub(crate) const RDNA4: Self = Self { transcendental_latency: Some(9), matrix: 16, byte_matrix: 8, ..Self::RDNA3 };
}

/// The time of one instruction.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Cycles {
    /// Until its wave can issue the next.
    pub issue: u16,
    /// Until its result can be read.
    pub latency: u16,
}

impl Target {
    /// How many times a vector instruction runs, for all the lanes of a wave.
    pub fn passes(&self, wave: Wave) -> u16 {
        (wave.lanes() / self.default_wave().lanes()).max(1) as u16
    }

    /// How many wait states a matrix instruction holds its unit for. CDNA's manual counts its hazards in these passes.
    pub fn matrix_passes(&self, op: Op) -> u16 {
        self.cycles(op.rate(), self.default_wave()).latency / self.timing.issue
    }

    pub fn cycles(&self, rate: Rate, wave: Wave) -> Cycles {
        let (timing, passes) = (&self.timing, self.passes(wave));
        let vector = |issue| Cycles { issue, latency: issue + timing.vector_delay };
        let after = |latency| Cycles { issue: timing.issue, latency };
        let matrix = |latency| if timing.matrix_coissue { after(latency) } else { Cycles { issue: latency, latency } };
        match rate {
            Rate::Control => after(0),
            Rate::Scalar => after(timing.scalar),
            Rate::ScalarFloat => after(timing.scalar_float),
            Rate::Dual if self.dual_issue => vector(timing.issue),
            Rate::Dual | Rate::Vector => vector(timing.issue * passes),
            Rate::Multiply => vector(timing.multiply * passes),
            Rate::Double => vector(timing.double * passes),
            Rate::Transcendental => match timing.transcendental_latency {
                Some(latency) => Cycles { issue: timing.issue * passes, latency },
                None => vector(timing.transcendental * passes),
            },
            Rate::Matrix => matrix(timing.matrix),
            Rate::ByteMatrix => matrix(timing.byte_matrix),
            Rate::LargeMatrix => matrix(timing.large_matrix),
            Rate::ScalarMemory => after(timing.scalar_memory),
            Rate::Lds => after(timing.lds),
            Rate::VectorMemory => after(timing.vector_memory),
        }
    }
}
