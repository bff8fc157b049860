//! Standard output and standard error.

use std::io::{self, ErrorKind, IsTerminal, Write};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering};

use clap::ColorChoice;
use clap::builder::styling::{AnsiColor, Style};
pub use wavelane::escape::{printable, printable_json, printable_line};
pub use wavelane_spirv::raw::one_line;

use crate::outcome::Failure;

static COLOR: OnceLock<ColorChoice> = OnceLock::new();
static PIPE_CLOSED: AtomicBool = AtomicBool::new(false);

pub fn choose_color(choice: ColorChoice) {
    COLOR.get_or_init(|| choice);
}

/// Whether what goes to `stream` should be in colour.
pub fn has_color(stream: impl IsTerminal) -> bool {
    match COLOR.get() {
        Some(ColorChoice::Always) => true,
        Some(ColorChoice::Never) => false,
        _ => stream.is_terminal() && std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty()),
    }
}

/// Writes to standard output, adding nothing. If the reader has gone, as `head` does, that is no error.
pub fn print(bytes: impl AsRef<[u8]>) -> Result<(), Failure> {
    let mut stdout = io::stdout().lock();
    match stdout.write_all(bytes.as_ref()).and_then(|()| stdout.flush()) {
        Err(error) if error.kind() == ErrorKind::BrokenPipe => PIPE_CLOSED.store(true, Ordering::Relaxed),
        Err(error) => return Err(Failure::new(format!("cannot write to standard output: {error}"))),
        Ok(()) => {}
    }
    Ok(())
}

/// Whether nobody reads standard output any more.
pub fn is_pipe_closed() -> bool {
    PIPE_CLOSED.load(Ordering::Relaxed)
}

/// Writes a line to standard error. Names in it must have been through [`one_line`].
pub fn note(line: impl std::fmt::Display) {
    write_error_line(format_args!("{}", printable(&line.to_string())));
}

fn write_error_line(line: std::fmt::Arguments<'_>) {
    // There is nowhere left to report a failure to.
    let _ = writeln!(io::stderr(), "{line}");
}

pub fn error(failure: &Failure) {
    let style = if has_color(io::stderr()) { AnsiColor::Red.on_default().bold() } else { Style::new() };
    write_error_line(format_args!("{style}error:{style:#} {}", printable(failure.message())));
}

/// One line of [`printable_json`].
pub fn json_line(value: serde_json::Value) -> String {
    printable_json(&format!("{value}\n"))
}

pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}
