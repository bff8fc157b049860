//! What the interpreter must refuse, and what it must not.

mod tables;
mod types;
