//! Runs the binary as a user would.

mod buffers;
mod check;
mod common;
mod dpp;
mod compile;
mod explain_llvm;
mod explain_shaders;
mod faults;
mod hip;
mod input;
mod kernels;
mod regions;
mod shell;
mod wave_sums;
mod run;
mod stats;
