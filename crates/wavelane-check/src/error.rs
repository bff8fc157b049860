use std::fmt;

/// The result of analysing a module.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a module could not be analysed.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Error {
    /// The module is not valid SPIR-V.
    Invalid(wavelane_spirv::Error),
    /// The module passes one of the checker's limits.
    Limit(String),
    /// An option does not fit the module.
    Option(String),
}

impl From<wavelane_spirv::Error> for Error {
    fn from(error: wavelane_spirv::Error) -> Self {
        Self::Invalid(error)
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Invalid(error) => error.fmt(f),
            Self::Limit(message) => write!(f, "too large to analyse: {message}"),
            Self::Option(message) => f.write_str(&wavelane_spirv::raw::one_line(message)),
        }
    }
}

impl std::error::Error for Error {}
