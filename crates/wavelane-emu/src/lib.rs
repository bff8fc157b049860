//! Internal to Wavelane: a strict emulator for AMD code objects.
//!
//! It executes the bytes that a GPU would, and stops with a [`Fault`] wherever hardware would quietly give a wrong or
//! unpredictable result. `docs/emulator.md` lists what it checks.
//!
//! ```no_run
//! use wavelane_emu::{CodeObject, Launch};
//! use wavelane_memory::{AddressSpace, View};
//!
//! # fn main() -> Result<(), Box<dyn std::error::Error>> {
//! let object = CodeObject::parse(&std::fs::read("scale.hsaco")?)?;
//! let mut memory = AddressSpace::default();
//! let buffer = View::zeroed(1024).ok_or("out of memory")?;
//! let kernarg = memory.allocate("data", buffer.clone()).ok_or("out of addresses")?.to_le_bytes();
//! let profile = object.kernels()[0].launch(&Launch::new([4, 1, 1], [64, 1, 1], &kernarg), &memory)?;
//! println!("{} instructions gave {:?}", profile.instructions(), buffer.to_vec());
//! # Ok(())
//! # }
//! ```

mod access;
mod alu;
mod block;
mod bugs;
mod control;
mod error;
mod estimate;
mod exchange;
mod hazards;
mod history;
mod lanes;
mod launch;
mod ledger;
mod loader;
mod matrix;
mod mode;
mod profile;
mod program;
mod registers;
mod scalar;
mod schedule;
mod setup;
mod step;
mod tally;
mod units;
mod uses;
mod waits;
mod wave;
mod worker;

pub use error::{Cause, Error, Fault};
pub use estimate::{Estimate, Stall, Time, Unit};
pub use launch::Launch;
pub use loader::{Argument, BareShader, CodeObject, Kernel};
pub use matrix::{MatrixLayout, Strip};
pub use profile::{Class, Profile, Site};
