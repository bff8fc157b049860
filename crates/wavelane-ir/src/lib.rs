//! Internal to Wavelane, with no promise of stability: the compiler's SSA form, its import and its optimiser.

mod builder;
mod divergence;
mod draft;
mod import;
mod interface;
mod kernel;
mod op;

pub use builder::{Address, Builder, Label, Slot, Variable};
pub use divergence::Divergence;
pub use draft::Hint;
pub use import::{Error, ErrorKind, Options};
pub use interface::*;
pub use kernel::*;
pub use op::*;
