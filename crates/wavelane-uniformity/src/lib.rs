#![doc = include_str!("../README.md")]
#![forbid(unsafe_code)]
#![warn(missing_docs)]

mod causes;
mod cfg;
mod context;
mod control;
mod cycles;
mod dominators;
mod graph;
mod joins;
mod print;
mod reach;
mod regions;
mod tables;
mod uniformity;
mod values;
mod verify;

pub use causes::Cause;
pub use cfg::{Cfg, ControlFlow};
pub use context::{Context, Id, Merge, Rule};
pub use cycles::{Cycle, Cycles};
pub use dominators::DominatorTree;
pub use print::Names;
pub use uniformity::{Storage, TemporalDivergence, Uniformity};
pub use verify::{Violation, verify};
