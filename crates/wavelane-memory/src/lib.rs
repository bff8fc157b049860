//! Internal to Wavelane: the memory of a GPU that runs on the host.
//!
//! A [`View`] is some bytes of an allocation, which many threads may read and write at once. Views may overlap, as
//! Vulkan's buffers do. An [`AddressSpace`] gives views their device addresses.

mod lock;
mod space;
mod view;
mod words;

pub use lock::WideLock;
pub use space::{AddressSpace, Overlap, Region};
pub use view::View;
