//! Sound, near-linear uniformity analysis for any IR.
//!
//! A GPU runs many lanes through one function. A value is *uniform* if the lanes that compute it together always agree
//! on it. Describe a function through [`Context`], call [`Uniformity::compute`], and ask.
//!
//! ```
//! use wavelane_uniformity::{Cause, Context, Rule, Uniformity, verify};
//!
//! /// A toy IR, in which each instruction is also the value that it defines.
//! struct Inst { rule: Rule, operands: &'static [usize], incoming: &'static [usize] }
//! struct Block { insts: std::ops::Range<usize>, successors: &'static [usize] }
//! struct Toy { insts: Vec<Inst>, blocks: Vec<Block> }
//!
//! impl Context for Toy {
//!     type Function = ();
//!     type Block = usize;
//!     type Inst = usize;
//!     type Value = usize;
//!     type Use = (usize, usize);
//!
//!     fn function(&self) {}
//!     fn blocks(&self) -> impl Iterator<Item = usize> { 0..self.blocks.len() }
//!     fn successors(&self, b: usize) -> impl Iterator<Item = usize> { self.blocks[b].successors.iter().copied() }
//!     fn instructions(&self, b: usize) -> impl Iterator<Item = usize> { self.blocks[b].insts.clone() }
//!     fn results(&self, i: usize) -> impl Iterator<Item = usize> { std::iter::once(i) }
//!     fn operands(&self, i: usize) -> impl Iterator<Item = usize> { self.insts[i].operands.iter().copied() }
//!     fn incoming(&self, i: usize) -> impl Iterator<Item = usize> { self.insts[i].incoming.iter().copied() }
//!     fn rule(&self, i: usize) -> Rule { self.insts[i].rule }
//! }
//!
//! let op = |rule, operands| Inst { rule, operands, incoming: &[] };
//! let toy = Toy {
//!     insts: vec![
//!         op(Rule::Divergent, &[]),                                       // 0: lane
//!         op(Rule::Pure, &[]),                                            // 1: zero
//!         Inst { rule: Rule::Phi, operands: &[1, 3], incoming: &[0, 1] }, // 2: i = phi(zero, next)
//!         op(Rule::Pure, &[2]),                                           // 3: next = i + 1
//!         op(Rule::Pure, &[3, 0]),                                        // 4: repeat while next < lane
//!         op(Rule::Pure, &[2]),                                           // 5: after = 2 * i
//!     ],
//!     blocks: vec![
//!         Block { insts: 0..2, successors: &[1] },
//!         Block { insts: 2..5, successors: &[1, 2] },
//!         Block { insts: 5..6, successors: &[] },
//!     ],
//! };
//! verify(&toy).unwrap();
//! let uniformity = Uniformity::compute(&toy);
//!
//! // The lanes still in the loop agree on `i`, but they leave on different trips.
//! assert!(uniformity.is_uniform_at_def(2));
//! assert!(uniformity.is_divergent_at_use(&toy, (5, 0)));
//! assert!(!uniformity.all_lanes_reach(1) && uniformity.all_lanes_reach(2));
//! assert!(matches!(
//!     uniformity.causes(5)[..],
//!     [Cause::Temporal { operand: 2, branch: 1, .. }, Cause::Operand { operand: 0, .. }, Cause::Source { value: 0 }]
//! ));
//! ```
//!
//! Lanes are taken to rejoin as early as they can (LLVM's *maximal convergence*), unless [`Context::merge`] declares
//! where they do. Irreducible cycles follow LLVM's rules of m-convergence. Nothing recurses, and memory is linear.

#![forbid(unsafe_code)]
#![warn(missing_docs)]

mod causes;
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
pub use context::{Context, Id, Merge, Rule};
pub use cycles::{Cycle, Cycles};
pub use dominators::DominatorTree;
pub use print::Names;
pub use uniformity::{Storage, TemporalDivergence, Uniformity};
pub use verify::{Violation, verify};
