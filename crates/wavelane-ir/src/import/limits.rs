//! Bounds on what a module may ask for. `docs/limits.md` states them for users.

/// Instructions read and scalars handled, with every call inlined.
pub(super) const WORK: usize = 1 << 21;
/// What a scalar under robust buffer access counts for, as its test is built only later.
pub(super) const CHECKED_SCALAR_WORK: usize = 8;
/// Operations built.
pub(super) const OPERATIONS: usize = 1 << 20;
/// Open calls and constructs. A loop takes up to three, and a selection one.
pub(super) const NESTING: usize = 1 << 13;
/// Scalars in a composite that is handled whole.
pub(super) const SCALARS: u32 = 1 << 16;
pub(super) const SHARED_BYTES: u32 = 1 << 16;
pub(super) const LOCAL_BYTES: u32 = 1 << 17;
pub(super) const CONSTANT_DATA_BYTES: usize = 1 << 24;
pub(super) const PUSH_CONSTANT_BYTES: u32 = 1 << 12;
pub(super) const BUFFERS: u32 = 1 << 12;
/// Variables of images and samplers. An array is one.
pub(super) const RESOURCES: usize = 1 << 12;
pub(super) const WORKGROUP_LANES: u32 = 1 << 10;
