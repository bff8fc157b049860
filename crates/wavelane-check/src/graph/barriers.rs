//! What each barrier and fence orders.

use spirv::{MemoryModel, MemorySemantics as Semantics, Op as Spirv};
use wavelane_spirv::Id;

use super::lower::Builder;
use super::{Event, SyncKind};
use crate::Scope;

const SHARED: Semantics = Semantics::WORKGROUP_MEMORY.union(Semantics::OUTPUT_MEMORY);

impl Builder<'_> {
    fn semantics(&self, id: Id) -> Semantics {
        Semantics::from_bits_retain(self.types.scalar(id).unwrap_or(0) as u32)
    }

    fn push_sync(&mut self, sync: SyncKind) {
        self.function.blocks[self.block as usize].events.push(Event::Sync(sync, self.inst));
    }

    pub(super) fn barrier(&mut self, [execution, memory, semantics]: [Id; 3]) {
        let Some(execution) = self.shader.scope(execution) else { return self.fence(semantics) };
        let semantics = self.semantics(semantics);
        let follows_fence =
            matches!(self.function.block(self.block).events.last(), Some(Event::Sync(SyncKind::Fence, _)));
        // GLSL's `barrier()` names no memory in tessellation shaders, nor did it in old compilers.
        // naga's `subgroupBarrier()` names only the subgroup's.
        let implies_shared = semantics.is_empty() && (follows_fence || !self.has_vulkan_model())
            || execution == Scope::Subgroup && semantics.contains(Semantics::SUBGROUP_MEMORY);
        self.push_sync(match self.shader.scope(memory) {
            Some(memory) if semantics.intersects(SHARED) => SyncKind::Barrier(execution.max(memory)),
            _ if implies_shared => SyncKind::Barrier(execution),
            _ => SyncKind::Wait(execution),
        });
    }

    /// The second half of a split barrier. Its first half is taken to have released what it acquires.
    pub(super) fn split_barrier(&mut self, execution: Id) {
        self.push_sync(SyncKind::Fence);
        self.shader.scope(execution).into_iter().for_each(|scope| self.push_sync(SyncKind::Wait(scope)));
    }

    /// A fence, or an atomic that may act as one.
    pub(super) fn fence(&mut self, semantics: Id) {
        let semantics = self.semantics(semantics);
        let orders = Semantics::ACQUIRE | Semantics::RELEASE | Semantics::ACQUIRE_RELEASE;
        let is_relaxed = !semantics.intersects(orders | Semantics::SEQUENTIALLY_CONSISTENT);
        if semantics.intersects(SHARED) && (!is_relaxed || self.current().is(Spirv::MemoryBarrier)) {
            self.push_sync(SyncKind::Fence);
        }
    }

    fn has_vulkan_model(&self) -> bool {
        self.module.memory_model() == Some(MemoryModel::Vulkan)
    }
}
