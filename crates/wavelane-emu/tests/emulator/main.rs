// Some tests print their figures, for `--show-output`.
#![allow(clippy::print_stderr)]

mod clang;
mod coverage;
mod errata;
mod fuzz;
mod harness;
mod host;
mod launches;
mod matrix;
mod semantics;
mod solver;
mod texture;
mod threads;
mod traps;
