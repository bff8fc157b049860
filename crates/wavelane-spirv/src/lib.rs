//! Reads SPIR-V and recovers its structured control flow.
//!
//! ```no_run
//! use wavelane_spirv::Module;
//!
//! let module = Module::parse(&std::fs::read("shader.spv")?)?;
//! for function in module.function_ids() {
//!     for region in module.region_tree(function)?.regions() {
//!         let line = module.location(region.info.offset).map(|location| location.line);
//!         println!("{} from %{} to %{}, line {line:?}", region.kind, region.info.header, region.info.merge);
//!     }
//! }
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! The reader is Wavelane's own because rspirv, the usual one, refuses valid modules. Version 0.13 cannot load one that
//! has an `OpExecutionModeId`, as Slang writes, or a capability that is newer than its grammar. This reader keeps the
//! words as they are and decodes an instruction only when asked, so an unknown extension costs only what depends on it.
//! The enumerations do come from rspirv's `spirv` crate.
#![warn(missing_docs)]

mod debug_info;
mod disassemble;
mod error;
mod line_directives;
#[doc(hidden)]
pub mod raw;
mod regions;
#[doc(hidden)]
pub mod resolved;

pub use debug_info::{Location, SourceFile};
pub use error::{Error, ErrorKind, Result};
pub use raw::module::Module;
pub use regions::{Block, Case, Control, Edge, EdgeKind, MergeInfo, Region, RegionId, RegionKind, RegionTree};
#[doc(hidden)]
pub use resolved::Resolved;
pub use spirv;

/// A SPIR-V id, as the module numbers it.
pub type Id = u32;
