//! From SPIR-V to the IR.

mod error;
mod options;

pub use error::{Error, ErrorKind};
pub use options::Options;
