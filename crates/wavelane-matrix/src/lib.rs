//! Internal to Wavelane: the matrix products that AMD GPUs have, and how their lanes hold a matrix.
//!
//! The importer, the interpreter and the driver all read this, so that they agree on what is offered and on which
//! element a lane sees at each index. The emulator has the hardware's layouts for itself.

mod fragment;
mod product;
mod unit;

pub use fragment::{Fragment, Packing, Position, Shape, Use};
pub use product::{Element, Product};
pub use unit::MatrixUnit;
