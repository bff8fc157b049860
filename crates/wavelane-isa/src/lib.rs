//! AMD GPU targets, instructions and DPP lane controls.
//!
//! The [`dpp`] module is public, with [`Target`] and [`Wave`] as far as it needs them. The rest is internal to Wavelane
//! and may change in any release.

mod decode;
pub mod dpp;
mod dual;
mod encode;
pub mod exchange;
mod image;
mod inst;
mod layout;
mod matrix;
mod mir;
mod op;
mod operand;
mod print;
mod shrink;
mod table;
mod target;
mod timing;
mod wait;

pub use decode::{DecodeError, decode};
pub use dpp::{Dpp, Dpp8, Dpp16, DppCtrl, DppError};
pub use encode::{Illegal, Words};
pub use image::{Address, Dim, ImageShape, Lod, Sampling};
pub use inst::{Cache, Decoded, Encoding, Inst, Modifiers, Part, Rest, Sdwa};
pub use mir::Mir;
pub use op::{Flags, Format, OpInfo, Type};
pub use operand::{Operand, is_inline};
pub use print::Text;
pub use table::Op;
pub use target::{CacheControl, Counters, Generation, Hazards, Scope, ShortOpcode, Target, UnknownTarget, Wave};
pub use timing::{Cycles, Rate, Timing};
pub use wait::{AluWait, Waitcnt};
