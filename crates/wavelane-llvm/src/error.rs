use std::fmt;

/// Why LLVM IR text could not be read.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Error {
    /// Neither the text nor the options name a target.
    MissingTriple,
    /// The target is neither AMDGPU nor NVPTX.
    UnsupportedTriple(String),
    /// The text has a problem on a line, counted from 1.
    Invalid { line: usize, problem: String },
}

impl Error {
    /// A problem at `part`, which is a slice of `text`.
    pub(crate) fn at(text: &str, part: &str, problem: impl Into<String>) -> Self {
        let before = &text[..crate::tokens::offset(text, part)];
        Self::Invalid { line: 1 + before.matches('\n').count(), problem: problem.into() }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::MissingTriple => f.write_str("it names no target triple"),
            Self::UnsupportedTriple(triple) => write!(f, "there are rules for amdgcn and nvptx, not for `{triple}`"),
            Self::Invalid { line, problem } => write!(f, "line {line}: {problem}"),
        }
    }
}

impl std::error::Error for Error {}
