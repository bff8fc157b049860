//! A kernel as text, which prints and parses back. `docs/optimiser.md` gives the syntax.
//!
//! The text leaves out what a reader can infer: the root block, a jump with no operands to the end of its own arm, an
//! empty `else`, and the position of constants, which stand where they are used.

mod code;
mod header;
mod mnemonic;
mod print;
mod words;

use std::fmt;
use std::str::FromStr;

use crate::Kernel;

/// Why a text is not a kernel.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ParseError {
    /// Counted from 1.
    pub line: usize,
    pub message: String,
}

impl fmt::Display for ParseError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "line {}: {}", self.line, self.message)
    }
}

impl std::error::Error for ParseError {}

/// The kernel obeys the rules of the IR, but it may hold an [`crate::EarlyOp`] for the optimiser to expand. Call
/// [`Kernel::verify`] before giving it straight to the back end.
impl FromStr for Kernel {
    type Err = ParseError;

    fn from_str(text: &str) -> Result<Kernel, ParseError> {
        let mut lines = (1..).zip(text.lines().map(words::Words::of)).filter(|(_, words)| !words.is_empty()).peekable();
        let mut header = header::Header::default();
        while let Some((line, words)) = lines.next_if(|(_, words)| header::is_header(words)) {
            header.read(words).map_err(|message| ParseError { line, message })?;
        }
        let mut code = code::Code::new(header.finish());
        for (line, words) in lines {
            code.read(line, words).map_err(|message| ParseError { line, message })?;
        }
        code.finish()
    }
}
