//! Wavelane's compiler alone: a SPIR-V compute shader goes in, and an HSA code object comes out.
//!
//! ```no_run
//! use wavelane_core::{Compiler, Options};
//!
//! let kernel = Compiler::new().compile(&std::fs::read("scan.spv")?, &Options::default())?;
//! std::fs::write("scan.hsaco", kernel.code_object())?;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! The `run` feature adds the emulator, the interpreter and HIP. The `wavelane` crate re-exports all of this, and adds
//! source languages and the checker.

#![warn(missing_docs)]

mod arguments;
mod binding;
mod compiler;
mod error;
mod fault;
mod options;
mod passes;
#[cfg(feature = "run")]
mod run;
mod textures;

pub use arguments::{Argument, ArgumentKind, ArgumentLayout};
pub use binding::Binding;
pub use compiler::{Compiler, Kernel, Listing, Statistics};
pub use error::{Error, ErrorKind, Refusal};
pub use fault::{Fault, FaultKind, Site};
pub use options::Options;
pub use passes::{Pass, PassOptions};
#[cfg(feature = "run")]
pub use run::{
    device::{Address, Device, Launch, LoadedKernel, Memory, Placement},
    dispatch::Dispatch,
    hip::Hip,
    interpreter::{Interpreted, Interpreter},
    profile::{Estimate, Profile, Stalls, Work},
};
pub use textures::Textures;
pub use wavelane_image::{
    AddressMode, Border, Channel, Compare, Filter, Format, Image, ImageError, ImageType, ImageView,
    Layout as ImageLayout, Level as ImageLevel, Reduction, Resource, Sampler, Shape, TexelClass,
};
