//! Why a module cannot be interpreted.

use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ErrorKind {
    /// The module breaks a rule of SPIR-V.
    Invalid,
    /// The module needs a feature that the interpreter lacks.
    Unsupported,
    /// The module is too large in some way.
    Limit,
    /// The options are wrong, or do not fit the module.
    Options,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    kind: ErrorKind,
    message: String,
}

impl Error {
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    pub(super) fn new(kind: ErrorKind, message: impl fmt::Display) -> Self {
        Self { kind, message: message.to_string() }
    }

    pub(super) fn unsupported(what: impl fmt::Display) -> Self {
        Self::new(ErrorKind::Unsupported, format_args!("the interpreter does not support {what}"))
    }

    pub(super) fn limit(what: impl fmt::Display) -> Self {
        Self { kind: ErrorKind::Limit, ..Self::unsupported(what) }
    }
}

impl From<wavelane_spirv::Error> for Error {
    fn from(error: wavelane_spirv::Error) -> Self {
        let is_unsupported = error.kind() == wavelane_spirv::ErrorKind::Unsupported;
        Self::new(if is_unsupported { ErrorKind::Unsupported } else { ErrorKind::Invalid }, error)
    }
}

impl fmt::Display for Error {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.message)
    }
}

impl std::error::Error for Error {}
