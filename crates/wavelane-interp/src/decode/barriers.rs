//! Barriers and fences, and the scopes and semantics that atomics share with them.

use spirv::{MemoryModel, MemorySemantics as Bits};
use wavelane_spirv::Id;

use super::{Decoder, Result};
use crate::semantics::{Scope, Semantics};
use crate::step::Step;

impl Decoder<'_> {
    /// Older compilers declare the GLSL450 memory model, and leave out some semantics that their source languages
    /// promise.
    pub(super) fn has_vulkan_model(&self) -> bool {
        self.memory_model == Some(MemoryModel::Vulkan)
    }

    fn scope(&self, id: Id) -> Result<Scope> {
        match u32::try_from(self.constant_value(id)?).ok().and_then(spirv::Scope::from_u32) {
            Some(spirv::Scope::CrossDevice | spirv::Scope::Device | spirv::Scope::QueueFamily) => Ok(Scope::Device),
            Some(spirv::Scope::Workgroup) => Ok(Scope::Workgroup),
            Some(spirv::Scope::Subgroup) => Ok(Scope::Subgroup),
            Some(spirv::Scope::Invocation | spirv::Scope::ShaderCallKHR) => Ok(Scope::Invocation),
            None => Err(self.damaged("has an unknown scope")),
        }
    }

    fn bits(&self, id: Id) -> Result<Bits> {
        Ok(Bits::from_bits_retain(self.constant_value(id)? as u32))
    }

    pub(super) fn semantics(&self, scope: Id, bits: Id) -> Result<Semantics> {
        let (bits, both) = (self.bits(bits)?, Bits::ACQUIRE_RELEASE | Bits::SEQUENTIALLY_CONSISTENT);
        Ok(Semantics {
            scope: self.scope(scope)?,
            acquire: bits.intersects(both | Bits::ACQUIRE),
            release: bits.intersects(both | Bits::RELEASE),
            shared: bits.contains(Bits::WORKGROUP_MEMORY),
            buffers: bits.contains(Bits::UNIFORM_MEMORY),
            images: bits.contains(Bits::IMAGE_MEMORY),
        })
    }

    fn barrier_semantics(&self, scope: Id, bits: Id) -> Result<Semantics> {
        let mut semantics = self.semantics(scope, bits)?;
        if !self.has_vulkan_model() && !semantics.acquire && !semantics.release {
            (semantics.acquire, semantics.release) = (true, true);
        }
        Ok(semantics)
    }

    pub(super) fn fence(&mut self, [scope, bits]: [Id; 2]) -> Result<()> {
        self.emit(Step::Fence(self.barrier_semantics(scope, bits)?));
        Ok(())
    }

    pub(super) fn barrier(&mut self, [execution, scope, bits]: [Id; 3]) -> Result<()> {
        let (execution, mut semantics) = (self.scope(execution)?, self.barrier_semantics(scope, bits)?);
        let bits = self.bits(bits)?;
        if !self.has_vulkan_model() && !semantics.shared && !semantics.buffers && !semantics.images {
            // Early glslang names no memory for `barrier()`, and naga only SubgroupMemory for `subgroupBarrier()`.
            let all = bits.contains(Bits::SUBGROUP_MEMORY);
            semantics = Semantics { scope: execution, buffers: all, images: all, ..Semantics::SHARED };
        }
        self.emit(match execution {
            Scope::Invocation => Step::Fence(semantics),
            Scope::Subgroup => Step::SubgroupBarrier(semantics),
            Scope::Workgroup | Scope::Device => Step::WorkgroupBarrier(semantics),
        });
        Ok(())
    }
}
