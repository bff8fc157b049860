//! How a command ends.

use std::fmt;
use std::path::Path;

use crate::console::one_line;

pub type Outcome = Result<Status, Failure>;

/// The exit status. Of several, the greatest counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Status {
    Done,
    /// `check` has findings, or `run` caught a fault in the kernel.
    Findings,
    Failed,
    /// That of the program that `vulkan` ran.
    Program(u8),
}

impl Status {
    pub fn code(self) -> u8 {
        match self {
            Self::Done => 0,
            Self::Findings => 1,
            Self::Failed => 2,
            Self::Program(code) => code,
        }
    }
}

/// Why a job could not be done. `?` makes one from any error.
#[derive(Clone, Debug)]
pub struct Failure(String);

impl Failure {
    /// A message of one line, whatever the names in it hold.
    pub fn new(message: impl fmt::Display) -> Self {
        Self(one_line(message))
    }

    /// A message of several lines, in which the names are escaped already, as in the library's errors.
    pub fn with_lines(message: impl fmt::Display) -> Self {
        Self(message.to_string())
    }

    /// Puts the file's name before the message.
    pub fn in_file(self, path: &Path) -> Self {
        Self(format!("{}: {}", one_line(path.display()), self.0))
    }

    pub fn message(&self) -> &str {
        &self.0
    }
}

impl<E: std::error::Error + 'static> From<E> for Failure {
    fn from(error: E) -> Self {
        let any: &dyn std::error::Error = &error;
        if any.is::<wavelane::Error>() || any.is::<wavelane::SourceError>() {
            Self::with_lines(error)
        } else {
            Self::new(error)
        }
    }
}
