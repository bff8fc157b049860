//! What a launch executed.

use crate::{Estimate, Fault};

/// The unit that executes an instruction.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Class {
    VectorAlu,
    Transcendental,
    /// WMMA and MFMA.
    Matrix,
    ScalarAlu,
    VectorMemory,
    ScalarMemory,
    Lds,
    Branch,
    /// Waits, barriers, hints and the end of the program.
    Control,
}

impl Class {
    pub const ALL: [Self; 9] = [
        Self::VectorAlu,
        Self::Transcendental,
        Self::Matrix,
        Self::ScalarAlu,
        Self::VectorMemory,
        Self::ScalarMemory,
        Self::Lds,
        Self::Branch,
        Self::Control,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Self::VectorAlu => "vector ALU",
            Self::Transcendental => "transcendental",
            Self::Matrix => "matrix",
            Self::ScalarAlu => "scalar ALU",
            Self::VectorMemory => "vector memory",
            Self::ScalarMemory => "scalar memory",
            Self::Lds => "LDS",
            Self::Branch => "branch",
            Self::Control => "control",
        }
    }

    /// Whether the instruction works lane by lane, so that lanes which are off waste their share of it.
    pub fn is_vector(self) -> bool {
        matches!(self, Self::VectorAlu | Self::Transcendental | Self::Matrix | Self::VectorMemory | Self::Lds)
    }
}

/// The counts for one instruction.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub struct Site {
    /// The distance in bytes from the kernel's entry.
    pub offset: i64,
    pub class: Class,
    /// How often a wave executed it.
    pub executions: u64,
    /// The lanes that were on, summed over the executions. Zero unless the class is a vector one.
    pub active_lanes: u64,
    /// The lanes that were off, likewise.
    pub idle_lanes: u64,
}

/// The instructions that a launch executed, each counted once for a whole wave.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Profile {
    pub waves: u64,
    /// Every instruction that ran, in order of offset.
    pub sites: Vec<Site>,
    /// The faults that [`Launch::keep_going`](crate::Launch::keep_going) continued past: the first of each instruction
    /// and cause, in order of workgroup.
    pub faults: Vec<Fault>,
    /// If [`Launch::estimate`](crate::Launch::estimate) asked for one.
    pub estimate: Option<Estimate>,
}

impl Profile {
    pub fn instructions(&self) -> u64 {
        self.sites.iter().map(|site| site.executions).sum()
    }

    /// The share of lanes that were on in vector instructions, from 0 to 1. It is 1 if none ran.
    pub fn active_share(&self) -> f64 {
        let active: u64 = self.sites.iter().map(|site| site.active_lanes).sum();
        let idle: u64 = self.sites.iter().map(|site| site.idle_lanes).sum();
        if idle == 0 { 1.0 } else { active as f64 / (active + idle) as f64 }
    }
}
