//! What can go wrong: a bad code object, a bad launch, or a fault in the kernel.

use std::fmt;

/// Why a code object could not be loaded or run to its end.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub enum Error {
    /// The bytes are not a code object that the emulator can load.
    CodeObject(String),
    /// The launch or the memory layout does not suit the kernel.
    Launch(String),
    /// The kernel started, and did something that it must not.
    Fault(Box<Fault>),
}

/// Where a kernel did something that it must not, and what that was.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Fault {
    pub kernel: String,
    pub workgroup: [u32; 3],
    /// The wave's index in its workgroup.
    pub wave: u32,
    /// The first lane at fault, or `None` if the wave as a whole is.
    pub lane: Option<u32>,
    /// The instruction's distance in bytes from the kernel's entry.
    pub offset: i64,
    /// The instruction in LLVM's syntax.
    pub instruction: String,
    pub cause: Cause,
    pub message: String,
    /// For a fault that ends a launch, those that the launch went past before it.
    pub earlier: Vec<Fault>,
}

/// The kind of a [`Fault`].
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Cause {
    /// An access outside global memory's regions, LDS, scratch, the code or the declared registers.
    OutOfRange,
    /// An address lacks the alignment that the instruction needs.
    Misaligned,
    /// A value that was never written decided an address, a branch, EXEC or a store to global memory.
    Undefined,
    /// A result was used before the wait that covers it.
    MissingWait,
    /// Two instructions are closer than the target allows.
    Hazard,
    /// A matrix instruction lacks some of its lanes, or their copies of an operand differ.
    SplitMatrix,
    /// The image that is bound does not suit the instruction or its sampler, so the result is undefined.
    UnfitImage,
    /// A scalar load read memory that this dispatch wrote, before it or while it was in flight.
    StaleScalarLoad,
    /// A lane exchange on whose result the published descriptions disagree.
    Disputed,
    /// Bytes that are no instruction of the target, or one that the emulator does not model.
    IllegalInstruction,
    /// The kernel executed `s_trap`.
    Trap,
    /// The launch or a workgroup used up its steps.
    StepLimit,
    /// The host has no memory for the emulator's own records.
    OutOfMemory,
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { kernel, workgroup: [x, y, z], wave, offset, instruction, message, .. } = self;
        write!(f, "kernel `{kernel}`, workgroup ({x}, {y}, {z}), wave {wave}")?;
        if let Some(lane) = self.lane {
            write!(f, ", lane {lane}")?;
        }
        let sign = if *offset < 0 { '-' } else { '+' };
        write!(f, ", at {sign}{:#x} `{instruction}`: {message}", offset.unsigned_abs())
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::CodeObject(reason) => write!(f, "cannot load the code object: {reason}"),
            Self::Launch(reason) => write!(f, "cannot launch: {reason}"),
            Self::Fault(fault) => fault.fmt(f),
        }
    }
}

impl std::error::Error for Error {}

/// A [`Fault`] that does not yet have its workgroup, wave and instruction.
#[derive(Debug)]
pub(crate) struct Trap {
    pub cause: Cause,
    pub lane: Option<u32>,
    pub message: String,
}

pub(crate) type Outcome<T = ()> = Result<T, Box<Trap>>;

impl Cause {
    #[cold]
    pub(crate) fn trap<T>(self, message: impl Into<String>) -> Outcome<T> {
        Err(self.of_wave(message))
    }

    pub(crate) fn of_wave(self, message: impl Into<String>) -> Box<Trap> {
        Box::new(Trap { cause: self, lane: None, message: message.into() })
    }

    #[cold]
    pub(crate) fn trap_in<T>(self, lane: usize, message: impl Into<String>) -> Outcome<T> {
        Err(Box::new(Trap { cause: self, lane: Some(lane as u32), message: message.into() }))
    }
}
