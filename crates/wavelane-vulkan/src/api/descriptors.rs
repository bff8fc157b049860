//! Layouts, pools, and the allocation of sets.

use std::collections::BTreeMap;

use ash::vk;

use super::handles::{Handle, objects};
use super::pointers::{Output, array, find};
use super::{Allocator, Chain};
use crate::descriptors::{Pool, Set, SetLayout, Slot};
use crate::failure::{Result, require};
use crate::gpu::limits::{DESCRIPTORS, INLINE_BLOCK_BYTES};

unsafe fn set_layout(info: &vk::DescriptorSetLayoutCreateInfo) -> Result<SetLayout> {
    // SAFETY: the pointers are those of a valid `VkDescriptorSetLayoutCreateInfo`.
    let (bindings, flags) = unsafe {
        let flags = find::<vk::DescriptorSetLayoutBindingFlagsCreateInfo>(info.p_next);
        (
            array(info.p_bindings, info.binding_count),
            flags.map_or(&[][..], |it| array(it.p_binding_flags, it.binding_count)),
        )
    };
    let slot = |(index, it): (usize, &vk::DescriptorSetLayoutBinding)| {
        let is_variable =
            flags.get(index).is_some_and(|it| it.contains(vk::DescriptorBindingFlags::VARIABLE_DESCRIPTOR_COUNT));
        (it.binding, Slot { kind: it.descriptor_type, count: it.descriptor_count, is_variable })
    };
    let slots: BTreeMap<_, _> = bindings.iter().enumerate().map(slot).collect();
    let mut immutable_samplers = BTreeMap::new();
    for binding in bindings.iter().filter(|it| slots[&it.binding].has_sampler()) {
        // SAFETY: a binding with samplers has none here, or one for each element.
        let samplers = objects(unsafe { array(binding.p_immutable_samplers, binding.descriptor_count) })?;
        immutable_samplers.extend((0..).zip(samplers).map(|(element, sampler)| ((binding.binding, element), *sampler)));
    }
    Ok(SetLayout { slots, immutable_samplers: immutable_samplers.into() })
}

fn most(slot: &Slot) -> u32 {
    if slot.is_inline() { INLINE_BLOCK_BYTES } else { DESCRIPTORS }
}

fn free(pool: &mut Pool, sets: &[vk::DescriptorSet]) -> Result {
    sets.iter().try_for_each(|&set| set.destroy().map(|_| pool.remove(set)))
}

fn reset(pool: &mut Pool) -> Result {
    free(pool, &pool.sets())
}

entry_points!(
    fn vkCreateDescriptorSetLayout(
        _: vk::Device,
        info: *const vk::DescriptorSetLayoutCreateInfo,
        _: Allocator,
        out: *mut vk::DescriptorSetLayout,
    ) -> vk::Result {
        let layout = set_layout(&*info)?;
        let fits = |slot: &Slot| !slot.is_inline() || slot.count <= INLINE_BLOCK_BYTES;
        require!(layout.slots.values().all(fits), "an inline uniform block has at most {INLINE_BLOCK_BYTES} bytes");
        out.write(Handle::create(layout))
    }

    fn vkDestroyDescriptorSetLayout(_: vk::Device, layout: vk::DescriptorSetLayout, _: Allocator) {
        layout.destroy()?;
    }

    fn vkGetDescriptorSetLayoutSupport(
        _: vk::Device,
        info: *const vk::DescriptorSetLayoutCreateInfo,
        out: *mut vk::DescriptorSetLayoutSupport,
    ) {
        let slots = set_layout(&*info)?.slots;
        (*out).supported = slots.values().all(|slot| slot.count <= most(slot)).into();
        Output::new((*out).p_next).with(|it: &mut vk::DescriptorSetVariableDescriptorCountLayoutSupport| {
            it.max_variable_descriptor_count = slots.values().find(|slot| slot.is_variable).map_or(0, most);
        })
    }

    fn vkCreatePipelineLayout(
        _: vk::Device,
        info: *const vk::PipelineLayoutCreateInfo,
        _: Allocator,
        layout: *mut vk::PipelineLayout,
    ) -> vk::Result {
        layout.write(Handle::create(objects(array((*info).p_set_layouts, (*info).set_layout_count))?))
    }

    fn vkDestroyPipelineLayout(_: vk::Device, layout: vk::PipelineLayout, _: Allocator) {
        layout.destroy()?;
    }

    fn vkCreateDescriptorPool(
        _: vk::Device,
        info: *const vk::DescriptorPoolCreateInfo,
        _: Allocator,
        pool: *mut vk::DescriptorPool,
    ) -> vk::Result {
        let descriptors =
            array((*info).p_pool_sizes, (*info).pool_size_count).iter().map(|it| u64::from(it.descriptor_count));
        pool.write(Handle::create(Pool::new((*info).max_sets, descriptors.sum()).into()))
    }

    fn vkDestroyDescriptorPool(_: vk::Device, pool: vk::DescriptorPool, _: Allocator) {
        pool.destroy()?.map_or(Ok(()), |pool| reset(&mut pool.lock()))?
    }

    fn vkResetDescriptorPool(_: vk::Device, pool: vk::DescriptorPool, _: vk::DescriptorPoolResetFlags) -> vk::Result {
        reset(&mut pool.object()?.lock())?
    }

    fn vkAllocateDescriptorSets(
        _: vk::Device,
        info: *const vk::DescriptorSetAllocateInfo,
        sets: *mut vk::DescriptorSet,
    ) -> vk::Result {
        let info = &*info;
        sets.write_bytes(0, info.descriptor_set_count as usize);
        let counts = find::<vk::DescriptorSetVariableDescriptorCountAllocateInfo>(info.p_next);
        let counts = counts.map_or(&[][..], |it| array(it.p_descriptor_counts, it.descriptor_set_count));
        let layouts = objects(array(info.p_set_layouts, info.descriptor_set_count))?;
        let counts = counts.iter().copied().chain(std::iter::repeat(0));
        let layouts: Vec<_> =
            layouts.iter().zip(counts).map(|(layout, count)| layout.with_variable_count(count)).collect();
        let pool = info.descriptor_pool.object()?;
        let mut pool = pool.lock();
        if !pool.has_room(layouts.len(), layouts.iter().map(SetLayout::descriptors).sum()) {
            return Err(vk::Result::ERROR_OUT_OF_POOL_MEMORY.into());
        }
        for (index, layout) in layouts.into_iter().enumerate() {
            let (descriptors, set) = (layout.descriptors(), Handle::create(Set::new(layout)));
            pool.add(set, descriptors);
            sets.add(index).write(set);
        }
    }

    fn vkFreeDescriptorSets(
        _: vk::Device,
        pool: vk::DescriptorPool,
        count: u32,
        sets: *const vk::DescriptorSet,
    ) -> vk::Result {
        free(&mut pool.object()?.lock(), array(sets, count))?
    }
);
