use std::{fmt, io};

use super::Shader;
use crate::{Refusal, Span};

/// Why a shader could not be loaded. The message leaves it to the caller to name the file.
#[derive(Debug)]
#[non_exhaustive]
pub enum SourceError {
    /// The file could not be read.
    Io(io::Error),
    /// The file has more than [`Shader::MAX_BYTES`].
    TooLarge,
    /// Neither the file's first word, its name nor the options tell its language.
    UnknownLanguage,
    /// The language needs a program that is not on `PATH`.
    MissingTool {
        /// The program.
        program: &'static str,
        /// The package that has it in Debian and Ubuntu.
        package: &'static str,
    },
    /// A WGSL text has an error at a known place.
    Text(Box<TextError>),
    /// The source text has other errors, such as those that glslang reports, or the options do not fit it.
    Invalid(String),
    /// The SPIR-V cannot be read.
    Spirv(wavelane_spirv::Error),
}

/// An error at a known place in a source text.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct TextError {
    /// Whether the text is invalid or passes a limit.
    pub refusal: Refusal,
    /// What is wrong.
    pub message: String,
    /// Where it is.
    pub span: Span,
    /// The parts of the text that have a share in it, each with a remark that may be empty.
    pub labels: Vec<(Span, String)>,
    /// Further remarks.
    pub notes: Vec<String>,
    /// All of that for a terminal, as the [`SourceError`] displays it.
    pub(super) report: String,
}

impl fmt::Display for SourceError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Io(error) => write!(f, "cannot read it: {error}"),
            Self::TooLarge => write!(f, "larger than the limit of {} MiB", Shader::MAX_BYTES >> 20),
            Self::UnknownLanguage => f.write_str(
                "not SPIR-V, and not named as WGSL (.wgsl), GLSL (.comp, .frag and so on) or SPIR-V assembly \
                 (.spvasm); say which it is with --language, or with --stage for GLSL",
            ),
            Self::MissingTool { program, package } => write!(
                f,
                "reading this language needs `{program}` on PATH; install it with `apt install {package}`, or from \
                 the Vulkan SDK"
            ),
            Self::Text(error) => f.write_str(&error.report),
            Self::Invalid(message) => f.write_str(message),
            Self::Spirv(error) => error.fmt(f),
        }
    }
}

impl std::error::Error for SourceError {}

impl From<io::Error> for SourceError {
    fn from(error: io::Error) -> Self {
        Self::Io(error)
    }
}

impl From<wavelane_spirv::Error> for SourceError {
    fn from(error: wavelane_spirv::Error) -> Self {
        Self::Spirv(error)
    }
}
