//! Everything after register allocation: waits, hazards, VOPD, branches, encoding and the code object.
//!
//! `Finisher::default().finish(&kernel, Switches::default())` gives a `Result<Finished, FinishError>`, which has
//! `code_object()`, `assembly()`, `mir()`, `origins()` and `cost()`.

mod input;
mod launch;

pub use input::{ALLOCATABLE_SGPRS, Fence, Item, Kernel, Label, Step, Switches};
pub use launch::{Field, LaunchLayout, LaunchNeeds};
