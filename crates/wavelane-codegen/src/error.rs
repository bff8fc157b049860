//! Why a kernel could not be compiled.

use std::fmt;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Error {
    WaveSize {
        target: &'static str,
        lanes: u32,
    },
    SharedMemory {
        target: &'static str,
        needed: u32,
        limit: u32,
    },
    ScratchMemory {
        target: &'static str,
        lanes: u32,
        needed: u32,
        limit: u32,
    },
    OutOfRegisters,
    /// The kernel was optimised for another target.
    NoIndexedRegisters {
        target: &'static str,
    },
    /// A pass has made code that breaks a rule.
    Bug(String),
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::WaveSize { target, lanes } => write!(f, "{target} has no waves of {lanes} lanes"),
            Self::SharedMemory { target, needed, limit } => {
                write!(f, "the kernel needs {needed} bytes of shared memory, but {target} has {limit}")
            }
            Self::ScratchMemory { target, lanes, needed, limit } => write!(
                f,
                "each lane needs {needed} bytes of scratch memory for its local arrays and spills, but the limit on \
                 {target} in wave{lanes} is {limit}"
            ),
            Self::OutOfRegisters => f.write_str("the kernel needs more registers than there are, even with spilling"),
            Self::NoIndexedRegisters { target } => write!(f, "{target} cannot index the registers of a local array"),
            Self::Bug(cause) => write!(f, "a bug in Wavelane: {cause}"),
        }
    }
}

impl std::error::Error for Error {}
