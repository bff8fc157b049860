//! The terms of Vulkan's memory model.

/// A scope: the invocations that an operation involves, from the smallest set to the largest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Scope {
    Invocation,
    Subgroup,
    Workgroup,
    Device,
}

/// The kinds of memory that a barrier orders separately.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Class {
    Shared,
    Buffers,
    /// With texel buffers.
    Images,
}

impl Class {
    pub const ALL: [Self; 3] = [Self::Shared, Self::Buffers, Self::Images];

    /// Numbers the two address spaces. A buffer and an image may be the same bytes.
    pub fn space(self) -> usize {
        usize::from(self != Self::Shared)
    }
}

/// The memory scope and the memory semantics of a barrier, a fence or an atomic.
#[derive(Clone, Copy)]
pub(crate) struct Semantics {
    pub scope: Scope,
    pub acquire: bool,
    pub release: bool,
    pub shared: bool,
    pub buffers: bool,
    pub images: bool,
}

impl Semantics {
    pub const RELAXED: Self =
        Self { scope: Scope::Device, acquire: false, release: false, shared: false, buffers: false, images: false };
    /// Those of GLSL's `barrier()`.
    pub const SHARED: Self =
        Self { scope: Scope::Workgroup, acquire: true, release: true, shared: true, buffers: false, images: false };

    pub fn covers(self, class: Class) -> bool {
        match class {
            Class::Shared => self.shared,
            Class::Buffers => self.buffers,
            Class::Images => self.images,
        }
    }
}
