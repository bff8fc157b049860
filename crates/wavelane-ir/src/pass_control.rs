//! Printing, verifying and disabling passes by name, for the optimiser and the back end alike.

use std::fmt::{Display, Write};

/// What to do around the passes of a compile, and the text that this has printed.
#[derive(Clone, Debug)]
pub struct PassControl {
    /// The passes whose output to print. `all` stands for every pass.
    pub print_after: Vec<String>,
    /// The optimisations to skip. `all` stands for every one.
    pub disable: Vec<String>,
    /// Runs the verifier after each pass, and the checker after register allocation. On in debug builds.
    pub verify: bool,
    pub printed: String,
}

impl Default for PassControl {
    fn default() -> Self {
        Self { print_after: Vec::new(), disable: Vec::new(), verify: cfg!(debug_assertions), printed: String::new() }
    }
}

impl PassControl {
    /// The default, but for the optimisations that it skips.
    pub fn disabling(passes: &[&str]) -> Self {
        Self { disable: passes.iter().map(|&pass| pass.to_owned()).collect(), ..Self::default() }
    }

    pub fn is_enabled(&self, pass: &str) -> bool {
        !names(&self.disable, pass)
    }

    pub fn prints(&self, pass: &str) -> bool {
        names(&self.print_after, pass)
    }

    /// Prints `code` if the output of `pass` was asked for.
    pub fn print(&mut self, pass: &str, code: impl Display) {
        if self.prints(pass) {
            write!(self.printed, "; after {pass}\n{code}").expect("a string takes any text");
        }
    }
}

fn names(list: &[String], pass: &str) -> bool {
    list.iter().any(|name| name == pass || name == "all")
}

/// A pass's name, as `--print-after` and `--disable` take it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PassName {
    pub name: &'static str,
    /// Whether the code is still right without it, so that it may be disabled.
    pub is_optional: bool,
}
