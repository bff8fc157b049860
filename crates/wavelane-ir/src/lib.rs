//! Internal to Wavelane, with no promise of stability: the compiler's SSA form, its import and its optimiser.

mod import;
mod interface;
mod kernel;
mod op;

pub use import::{Error, ErrorKind, Options};
pub use interface::*;
pub use kernel::*;
pub use op::*;
