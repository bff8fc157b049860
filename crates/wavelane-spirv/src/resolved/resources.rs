//! Global variables, and the buffers among them.

use spirv::{Decoration, StorageClass};

use super::constants::misfit;
use super::{Kind, Resolved, TypeId, unsupported};
use crate::Result;
use crate::raw::Inst;

/// Where a resource is bound.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Descriptor {
    pub set: u32,
    pub binding: u32,
}

/// A uniform or storage buffer, or an array of them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Buffer {
    pub descriptor: Descriptor,
    /// What one buffer holds.
    pub block: TypeId,
    /// For an array, how many buffers it has, which is 0 if it has no fixed length.
    pub array_length: Option<u32>,
    pub is_storage: bool,
}

impl<'m> Resolved<'m> {
    /// The variables outside functions, in order.
    pub fn variables(&self) -> &[Inst<'m>] {
        &self.variables
    }

    /// The type that a variable holds, which is [`TypeId::NOTHING`] for an untyped one that names none.
    pub fn contents(&self, variable: Inst<'_>) -> Result<TypeId> {
        match (self[self.earlier_type(variable, variable.ty())?].kind, variable.operands()) {
            (Kind::Pointer { pointee: Some(data), .. }, _) | (Kind::Pointer { .. }, &[_, data, ..]) => {
                self.earlier_type(variable, data)
            }
            (Kind::Pointer { .. }, _) => Ok(TypeId::NOTHING),
            _ => Err(misfit(variable)),
        }
    }

    /// A variable that states no set is in set 0.
    pub fn descriptor(&self, variable: Inst<'_>) -> Option<Descriptor> {
        let binding = self.module.decoration(variable.id(), Decoration::Binding)?;
        Some(Descriptor { set: self.module.decoration(variable.id(), Decoration::DescriptorSet).unwrap_or(0), binding })
    }

    /// Describes a variable of the Uniform or StorageBuffer class.
    pub fn buffer(&self, variable: Inst<'_>) -> Result<Buffer> {
        let (class, ty) = (variable.enumerant(0, StorageClass::from_u32)?, self.contents(variable)?);
        let descriptor = self.descriptor(variable).ok_or_else(|| variable.error("has no binding"))?;
        let (block, array_length) = match self[ty].kind {
            Kind::Array(elements) => (elements.ty, Some(elements.length)),
            _ => (ty, None),
        };
        if let Kind::Array(_) = self[block].kind {
            return Err(unsupported(variable, "arrays of arrays of buffers"));
        }
        let is_storage =
            class == StorageClass::StorageBuffer || self.module.has_decoration(self[block].id, Decoration::BufferBlock);
        Ok(Buffer { descriptor, block, array_length, is_storage })
    }

    /// The least size of a buffer that holds `block`. WGSL clamps an index to the length less one, so its runtime
    /// arrays must have a whole element.
    pub fn least_bytes(&self, block: TypeId, is_from_webgpu: bool) -> u32 {
        match self.members(block).last().map(|member| (member.offset, self[member.ty].kind)) {
            Some((offset, Kind::Array(elements))) if elements.length == 0 && is_from_webgpu => {
                offset.saturating_add(elements.stride)
            }
            _ => self[block].bytes,
        }
    }
}
