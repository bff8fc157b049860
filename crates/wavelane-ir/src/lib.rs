//! Internal to Wavelane, with no promise of stability: the compiler's SSA form, its import and its optimiser.

mod builder;
mod divergence;
mod draft;
mod evaluate;
mod facts;
mod frontend;
mod hash;
mod image;
mod import;
mod interface;
mod kernel;
mod op;
mod pass_control;
mod passes;
mod properties;
mod replay;
mod text;
mod verify;

pub use builder::{Address, Builder, Label, Slot, Variable};
pub use divergence::Divergence;
pub use evaluate::evaluate;
pub use frontend::Frontend;
pub use image::{CubePart, Extras, ImageKind, ImageOp};
pub use import::{Error, ErrorKind, Importer, Options};
pub use interface::*;
pub use kernel::*;
pub use op::*;
pub use pass_control::{PassControl, PassName};
pub use passes::{ArrayRoom, PASSES};
pub use text::ParseError;
pub use wavelane_image::{Field, ImageType, Resource, Shape};
pub use wavelane_matrix::Element;
