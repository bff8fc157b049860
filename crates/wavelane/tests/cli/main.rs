//! Runs the binary as a user would.

mod common;
mod shell;
