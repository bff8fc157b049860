//! The library's one error type.

use std::fmt;

/// Why a shader could not be compiled, checked or run to its end.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    kind: ErrorKind,
    message: String,
    offset: Option<u32>,
}

/// Whose fault an [`Error`] is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The shader is damaged, passes a limit, or uses a feature that Wavelane lacks.
    Shader,
    /// The options name an unknown target or entry point, or a wave size that the target lacks.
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

impl Error {
    pub(crate) fn new(kind: ErrorKind, message: impl fmt::Display) -> Self {
        Self::with_lines(kind, wavelane_spirv::raw::one_line(message))
    }

    /// For a message of several lines, in which the shader's own text is escaped already.
    pub(crate) fn with_lines(kind: ErrorKind, message: String) -> Self {
        Self { kind, message, offset: None }
    }

    pub(crate) fn shader(message: impl fmt::Display) -> Self {
        Self::new(ErrorKind::Shader, message)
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
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Error {}
