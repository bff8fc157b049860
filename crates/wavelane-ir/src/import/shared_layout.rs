//! How far a pointer into shared memory steps.
//!
//! Vulkan ignores a pointer's `ArrayStride` there unless the shared variables are blocks, which have an explicit layout.
//! The pointer steps as the arrays do that it can point into.

use std::cell::OnceCell;

use wavelane_spirv::Resolved;

use super::types::{Kind, TypeId};
use crate::hash::WordMap;

#[derive(Default)]
pub(super) struct SharedLayout {
    pub is_explicit: bool,
    /// The types of the shared variables in use.
    pub variables: Vec<TypeId>,
    /// By element, the stride of its arrays in those variables, or `None` if they disagree.
    strides: OnceCell<WordMap<TypeId, Option<u32>>>,
}

impl SharedLayout {
    pub fn stride(&self, types: &Resolved<'_>, element: TypeId) -> Option<u32> {
        let found = self.strides.get_or_init(|| self.find_strides(types)).get(&element);
        found.copied().unwrap_or(Some(types[element].natural_stride()))
    }

    fn find_strides(&self, types: &Resolved<'_>) -> WordMap<TypeId, Option<u32>> {
        let (mut strides, mut seen) = (WordMap::default(), WordMap::default());
        let mut pending = self.variables.clone();
        while let Some(ty) = pending.pop() {
            if seen.insert(ty, ()).is_some() {
                continue;
            }
            pending.extend(types.members(ty).iter().map(|member| member.ty));
            if let Kind::Array(elements) = types[ty].kind {
                let stride = strides.entry(elements.ty).or_insert(Some(elements.stride));
                stride.take_if(|known| *known != elements.stride);
                pending.push(elements.ty);
            }
        }
        strides
    }
}
