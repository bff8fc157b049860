//! Descriptor sets, their layouts, and their pools.

mod layout;
mod pool;
mod set;

pub use layout::{SetLayout, Slot};
pub use pool::Pool;
pub use set::{BufferPart, Contents, Descriptor, Set, Write};
