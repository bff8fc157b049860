//! Compiles compute shaders to AMD machine code, and finds divergence bugs.

mod source;

pub use source::{Language, Purpose, Shader, SourceError, SourceOptions};
