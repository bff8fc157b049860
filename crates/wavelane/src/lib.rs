//! Compiles compute shaders to AMD machine code, and finds divergence bugs.

#![warn(missing_docs)]

mod dispatch;
mod error;
mod interpreter;
mod options;
mod source;

pub use dispatch::{Binding, Dispatch};
pub use error::{Error, ErrorKind};
pub use interpreter::{Interpreted, Interpreter};
pub use options::Options;
pub use source::{Language, Purpose, Shader, SourceError, SourceOptions};
