//! The word reader. Internal to Wavelane: nothing here is covered by semantic versioning.
//!
//! [`Module::parse`](crate::Module::parse) walks the words once and fills tables indexed by id. Everything else is a
//! `Copy` view into those words, and strings are decoded only when asked for.

mod annotations;
mod copy;
mod enumerations;
mod function;
mod grammar;
mod inst;
pub(crate) mod module;
mod opcodes;
mod parse;
mod plain;
mod preamble;
mod printable;
mod unknown;

pub use annotations::Decoration;
pub use function::{Block, Function, Merge};
pub use grammar::Operand;
pub(crate) use grammar::mask_members;
pub(crate) use inst::wide_literal;
pub use inst::{Inst, Insts, Text};
pub use parse::is_spirv;
pub use preamble::{EntryPoint, ExecutionMode, ExtSet};
pub use printable::{is_unprintable, one_line};
