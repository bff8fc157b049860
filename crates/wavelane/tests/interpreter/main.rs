//! What the interpreter must refuse, and what it must not.

mod common;
mod dispatch;
mod races;
mod script;
mod tables;
mod types;
mod undefined;
