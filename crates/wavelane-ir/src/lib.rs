//! Internal to Wavelane, with no promise of stability: the compiler's SSA form, its import and its optimiser.

mod interface;
mod kernel;
mod op;

pub use interface::*;
pub use kernel::*;
pub use op::*;
