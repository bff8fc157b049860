//! Runs the binary as a user would.

mod buffers;
mod check;
mod common;
mod compile;
mod dpp;
mod explain_llvm;
mod explain_shaders;
mod faults;
mod hip;
mod input;
mod kernels;
mod regions;
mod run;
mod shell;
mod stats;
mod wave_sums;
