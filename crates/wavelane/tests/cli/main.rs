//! Runs the binary as a user would.

mod buffers;
mod common;
mod faults;
mod kernels;
mod shell;
