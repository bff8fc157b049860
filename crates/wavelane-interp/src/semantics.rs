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
}

impl Class {
    pub const ALL: [Self; 2] = [Self::Shared, Self::Buffers];
}

/// The memory scope and the memory semantics of a barrier, a fence or an atomic.
#[derive(Clone, Copy)]
pub(crate) struct Semantics {
    pub scope: Scope,
    pub acquire: bool,
    pub release: bool,
    pub shared: bool,
    pub buffers: bool,
}

impl Semantics {
    pub const RELAXED: Self =
        Self { scope: Scope::Device, acquire: false, release: false, shared: false, buffers: false };
    /// Those of GLSL's `barrier()`.
    pub const SHARED: Self =
        Self { scope: Scope::Workgroup, acquire: true, release: true, shared: true, buffers: false };

    pub fn covers(self, class: Class) -> bool {
        match class {
            Class::Shared => self.shared,
            Class::Buffers => self.buffers,
        }
    }
}
