//! Compiles compute shaders to AMD machine code, and finds divergence bugs.
//!
//! A [`Shader`] is SPIR-V from any source language. A [`Compiler`] makes a [`Kernel`] of it: an HSA code object with its
//! [`ArgumentLayout`]. A [`Dispatch`] holds the buffers for a run on the emulator or the [`Interpreter`].
//! A [`Device`] keeps memory and kernels for many runs.
//!
//! ```
//! use wavelane::{Compiler, Dispatch, Options, Shader, SourceOptions};
//!
//! # fn main() -> Result<(), Box<dyn std::error::Error>> {
//! let source = "
//!     @group(0) @binding(0) var<storage, read_write> sum: u32;
//!     @compute @workgroup_size(32)
//!     fn main(@builtin(local_invocation_index) index: u32) { sum = subgroupAdd(index); }";
//! let shader = Shader::read("sum.wgsl", source.as_bytes(), &SourceOptions::default())?;
//! let kernel = Compiler::new().compile(shader.spirv(), &Options::default())?;
//! assert!(kernel.code_object().starts_with(b"\x7fELF"));
//!
//! let mut dispatch = Dispatch::new([1, 1, 1]);
//! kernel.emulate(dispatch.bind(0, vec![0; 4]))?;
//! assert_eq!(dispatch.buffer(0), Some(&496u32.to_le_bytes()[..]));
//! # Ok(())
//! # }
//! ```
//!
//! The library neither prints nor exits. Turn off the default `cli` feature to leave out the command's dependencies.

#![warn(missing_docs)]

mod arguments;
mod check;
mod compiler;
mod device;
mod dispatch;
mod emulation;
mod error;
mod fault;
mod hip;
mod interpreter;
mod options;
mod profile;
mod source;
mod stack;
mod temporary;

pub use arguments::{Argument, ArgumentKind, ArgumentLayout};
pub use check::{Cause, CauseKind, CheckError, CheckOptions, Finding, Line, Place, Rule, Severity, check, render};
pub use compiler::{Compiler, Kernel, Listing, Statistics};
pub use device::{Address, Device, Launch, LoadedKernel, Memory, Placement};
pub use dispatch::{Binding, Dispatch};
pub use error::{Error, ErrorKind, Refusal};
pub use fault::{Fault, FaultKind, Site};
pub use hip::Hip;
pub use interpreter::{Interpreted, Interpreter};
pub use options::Options;
pub use profile::{Profile, Work};
#[doc(hidden)]
pub use source::read_text;
pub use source::{Language, Purpose, Shader, SourceError, SourceOptions};
#[doc(hidden)]
pub use temporary::Temporary;
