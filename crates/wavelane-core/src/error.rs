//! The error of compiling or running a kernel.

use std::fmt;

use crate::Fault;

/// Why a shader could not be compiled, or run to its end.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    kind: ErrorKind,
    refusal: Option<Refusal>,
    message: String,
    offset: Option<u32>,
    faults: Vec<Fault>,
}

/// Whose fault an [`Error`] is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The shader is damaged, passes a limit, or uses a feature that Wavelane lacks.
    Shader,
    /// The options name an unknown target, entry point or pass, or a wave size that the target lacks.
    Options,
    /// A buffer or the push constants are missing or too small, or the run needs more memory than there is.
    Dispatch,
    /// The kernel started, and did something that it must not.
    Fault,
    /// Wavelane caught a mistake of its own, such as a missing wait in the code that it made.
    Bug,
    /// There is no HIP runtime or no GPU, or a call to HIP failed.
    Device,
}

/// Why a shader is refused.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Refusal {
    /// It is damaged, or breaks a rule of SPIR-V or Vulkan.
    Invalid,
    /// It uses a feature that Wavelane lacks.
    Unsupported,
    /// It passes a limit of Wavelane's or of the target's.
    Limit,
}

impl Error {
    pub(crate) fn new(kind: ErrorKind, message: impl fmt::Display) -> Self {
        Self::with_lines(kind, wavelane_spirv::raw::one_line(message))
    }

    /// For a message of several lines, in which the shader's own text is escaped already.
    pub(crate) fn with_lines(kind: ErrorKind, message: String) -> Self {
        Self { kind, refusal: None, message, offset: None, faults: Vec::new() }
    }

    /// The shader's own text is escaped in the message already.
    #[cfg(feature = "run")]
    pub(crate) fn faulted(message: String, faults: Vec<Fault>) -> Self {
        Self { faults, ..Self::with_lines(ErrorKind::Fault, message) }
    }

    pub(crate) fn refused(refusal: Refusal, message: impl fmt::Display) -> Self {
        Self { refusal: Some(refusal), ..Self::new(ErrorKind::Shader, message) }
    }

    pub(crate) fn unreadable(error: wavelane_spirv::Error) -> Self {
        let refusal = match error.kind() {
            wavelane_spirv::ErrorKind::Unsupported => Refusal::Unsupported,
            wavelane_spirv::ErrorKind::Limit => Refusal::Limit,
            _ => Refusal::Invalid,
        };
        Self::refused(refusal, error)
    }

    pub(crate) fn dispatch(message: impl fmt::Display) -> Self {
        Self::new(ErrorKind::Dispatch, message)
    }

    pub(crate) fn at(self, offset: Option<u32>) -> Self {
        Self { offset, ..self }
    }

    /// The word offset of the SPIR-V instruction at fault, where the message does not give its source line already.
    /// [`Module::nearest_location`](wavelane_spirv::Module::nearest_location) turns it into one.
    pub fn offset(&self) -> Option<u32> {
        self.offset
    }

    /// Whose fault it is.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    /// For an error of [`ErrorKind::Shader`], why the shader is refused.
    pub fn refusal(&self) -> Option<Refusal> {
        self.refusal
    }

    /// For an error of [`ErrorKind::Fault`], the faults that the run went past, and last the one that ended it. A real
    /// GPU tells of none.
    pub fn faults(&self) -> &[Fault] {
        &self.faults
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Error {}
