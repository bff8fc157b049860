use std::fmt;

/// The result of reading a module.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a module could not be read.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error(Box<Details>);

#[derive(Clone, Debug, PartialEq, Eq)]
struct Details {
    kind: ErrorKind,
    offset: Option<u32>,
    message: String,
}

/// The broad cause of an [`Error`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The bytes do not start as SPIR-V does.
    NotSpirv,
    /// The module is cut short, or its instructions do not fit together.
    Damaged,
    /// The module needs a version or an opcode that is newer than this crate.
    Unsupported,
    /// A function breaks a rule of structured control flow.
    Structure,
    /// The module passes a stated limit.
    Limit,
    /// The module has no entry point of the name that was asked for, or has several and none was named.
    EntryPoint,
}

impl Error {
    #[cold]
    pub(crate) fn new(kind: ErrorKind, offset: Option<u32>, message: impl Into<String>) -> Self {
        Self(Box::new(Details { kind, offset, message: crate::raw::one_line(message.into()) }))
    }

    #[cold]
    pub(crate) fn damaged(offset: u32, message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Damaged, Some(offset), message)
    }

    /// The broad cause.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// What is wrong, without the heading and the place that [`fmt::Display`] adds.
    pub fn message(&self) -> &str {
        &self.0.message
    }

    /// The word offset of the instruction at fault, if one is.
    pub fn offset(&self) -> Option<u32> {
        self.0.offset
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let heading = match self.0.kind {
            ErrorKind::NotSpirv => "not SPIR-V",
            ErrorKind::Damaged => "damaged SPIR-V",
            ErrorKind::Unsupported | ErrorKind::Limit => "unsupported SPIR-V",
            ErrorKind::Structure => "invalid control flow",
            ErrorKind::EntryPoint => return f.write_str(&self.0.message),
        };
        write!(f, "{heading}: {}", self.0.message)?;
        self.0.offset.map_or(Ok(()), |offset| write!(f, " (at word {offset})"))
    }
}

impl std::error::Error for Error {}
