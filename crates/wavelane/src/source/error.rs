use std::{fmt, io};

use super::Shader;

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
    /// The source text has errors, or the options do not fit it.
    Invalid(String),
    /// The SPIR-V cannot be read.
    Spirv(wavelane_spirv::Error),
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
