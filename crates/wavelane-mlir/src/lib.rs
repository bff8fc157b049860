//! Internal to Wavelane: writes SPIR-V as MLIR text in the `spirv` dialect, as MLIR 22 has it.
//!
//! The dialect's regions have one way out. So a selection that is left by `break` or `continue` yields a flag for each
//! such exit, and a branch after it takes the exit one region further.

mod decorations;
mod dialect;
mod fixed;
mod function;
mod module;
mod syntax;
mod types;

use std::fmt;

use wavelane_spirv::{Module, Resolved};

/// Writes `module` as a `spirv.module`. `specs` gives new defaults to specialisation constants: bits, by `SpecId`.
/// One that sizes an array or a workgroup is fixed at that value, and a comment in the text says so.
///
/// A valid module gives text that MLIR serialises to a valid module of the same meaning, or an error.
pub fn write(module: &Module, specs: &[(u32, u64)]) -> Result<String> {
    module::write(&Resolved::new(module, specs))
}

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Error {
    /// The module is not valid.
    Spirv(wavelane_spirv::Error),
    /// The dialect lacks what this names.
    Lacks(String),
    /// The text would be larger than [`MAX_BYTES`].
    TooLarge,
    /// More than [`MAX_DEPTH`] constructs are inside each other.
    TooDeep,
}

/// A value is written again at each region that it leaves, so the text can be far larger than the module.
pub const MAX_BYTES: usize = 128 << 20;

/// Four times what SPIR-V itself allows.
pub const MAX_DEPTH: u32 = 4096;

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Spirv(error) => error.fmt(f),
            Self::Lacks(what) => write!(f, "MLIR's spirv dialect has no {what}"),
            Self::TooDeep => write!(f, "constructs are nested deeper than the limit of {MAX_DEPTH} for MLIR text"),
            Self::TooLarge => write!(f, "the MLIR text would be larger than the limit of {} MiB", MAX_BYTES >> 20),
        }
    }
}

impl std::error::Error for Error {}

impl From<wavelane_spirv::Error> for Error {
    fn from(error: wavelane_spirv::Error) -> Self {
        Self::Spirv(error)
    }
}

fn lacks<T>(what: impl fmt::Display) -> Result<T> {
    // It may hold a name from the module, which must not start a line of its own.
    Err(Error::Lacks(wavelane_spirv::raw::one_line(what).replace('\t', "\\t")))
}
