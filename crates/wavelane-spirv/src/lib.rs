//! Reads SPIR-V and recovers its structured control flow.

mod error;
#[doc(hidden)]
pub mod raw;

pub use error::{Error, ErrorKind, Result};
pub use raw::module::Module;
pub use spirv;

/// A SPIR-V id, as the module numbers it.
pub type Id = u32;
