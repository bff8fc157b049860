//! What a block does to memory that other invocations can see, and what orders that.

use spirv::StorageClass;
use wavelane_spirv::Id;

use super::{BlockId, NodeId};
use crate::Scope;

#[derive(Clone, Copy)]
pub(crate) enum Event {
    /// An index into [`Graph::accesses`](super::Graph::accesses).
    Access(u32),
    /// A barrier or a fence, and the offset of its instruction.
    Sync(SyncKind, u32),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum SyncKind {
    /// Orders the accesses of a workgroup, or of a subgroup, to shared memory.
    Barrier(Scope),
    /// A barrier that only waits, as it names other memory. It needs a fence to order shared memory.
    Wait(Scope),
    /// Orders one invocation's own accesses to shared memory, and waits for nobody.
    Fence,
}

impl Event {
    pub fn is_sync(self) -> bool {
        matches!(self, Self::Sync(..))
    }

    /// Whether it orders all the accesses of a workgroup.
    pub fn is_barrier(self) -> bool {
        matches!(self, Self::Sync(SyncKind::Barrier(Scope::Workgroup), _))
    }
}

pub(crate) struct Access {
    pub location: Location,
    pub is_write: bool,
    pub is_atomic: bool,
    pub inst: u32,
    pub function: usize,
    pub block: BlockId,
    pub address: Address,
    /// `None` if it is not known how far the access reaches.
    pub extent: Option<Extent>,
    /// What is written, as one node.
    pub value: Option<NodeId>,
}

/// A byte offset in a buffer or, in shared memory, what [`SharedMemory`](super::SharedMemory) makes of one.
#[derive(Clone, Copy)]
pub(crate) struct Address {
    pub base: NodeId,
    pub offset: u32,
}

#[derive(Clone, Copy)]
pub(crate) struct Extent {
    pub bytes: u32,
    /// Set for a cooperative matrix, which a subgroup reads or writes together. `bytes` is then one row's.
    pub rows: Option<Rows>,
}

#[derive(Clone, Copy)]
pub(crate) struct Rows {
    pub count: u32,
    /// The distance between two, in units of `unit` bytes.
    pub stride: NodeId,
    pub unit: u32,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Location {
    pub class: StorageClass,
    /// The variable, if it is known. Memory behind a physical pointer goes by the type that is pointed to.
    pub root: Option<Id>,
    /// The members and elements on the way from the root, where they are constant.
    pub path: Vec<Option<u64>>,
}

impl Location {
    /// Whether only one workgroup sees the memory.
    pub fn is_shared(&self) -> bool {
        matches!(self.class, StorageClass::Workgroup | StorageClass::TaskPayloadWorkgroupEXT | StorageClass::Output)
    }
}
