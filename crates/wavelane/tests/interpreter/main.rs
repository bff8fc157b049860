//! What the interpreter must refuse, and what it must not.

mod common;
mod dispatch;
mod tables;
mod types;
