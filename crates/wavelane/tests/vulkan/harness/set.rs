//! Descriptor sets. A layout is given as the type and the count of each binding from 0 on.

use ash::Device;
use ash::prelude::VkResult;
use ash::vk::{self, DescriptorType};

use super::{Buffer, GENERAL, Gpu};

pub const STORAGE: DescriptorType = DescriptorType::STORAGE_BUFFER;
pub const UNIFORM: DescriptorType = DescriptorType::UNIFORM_BUFFER;

type Bindings<'a> = &'a [(DescriptorType, u32)];

#[derive(Clone, Copy)]
pub struct Set {
    pub raw: vk::DescriptorSet,
    pub layout: vk::DescriptorSetLayout,
}

pub fn write(binding: u32, kind: DescriptorType, buffers: &[vk::DescriptorBufferInfo]) -> vk::WriteDescriptorSet<'_> {
    vk::WriteDescriptorSet::default().dst_binding(binding).descriptor_type(kind).buffer_info(buffers)
}

/// The array is leaked, so that the result borrows nothing.
pub fn write_images(
    binding: u32,
    kind: DescriptorType,
    pairs: &[(vk::ImageView, vk::Sampler)],
) -> vk::WriteDescriptorSet<'static> {
    let info = |&(image_view, sampler)| vk::DescriptorImageInfo { sampler, image_view, image_layout: GENERAL };
    write(binding, kind, &[]).image_info(pairs.iter().map(info).collect::<Vec<_>>().leak())
}

impl Gpu {
    /// `info` gives all but the bindings.
    pub fn set_layout(&self, bindings: Bindings, info: vk::DescriptorSetLayoutCreateInfo) -> vk::DescriptorSetLayout {
        let binding = |(index, &(kind, count))| {
            let binding = vk::DescriptorSetLayoutBinding::default().binding(index).descriptor_type(kind);
            binding.descriptor_count(count).stage_flags(vk::ShaderStageFlags::COMPUTE)
        };
        let bindings: Vec<_> = (0..).zip(bindings).map(binding).collect();
        let created = unsafe { self.create_descriptor_set_layout(&info.bindings(&bindings), None) };
        self.own(created, Device::destroy_descriptor_set_layout)
    }

    pub fn descriptor_pool(&self, sets: u32, sizes: Bindings) -> vk::DescriptorPool {
        use vk::DescriptorPoolCreateFlags as Flags;
        let sizes = sizes.iter().filter(|(_, count)| *count > 0);
        let sizes: Vec<_> =
            sizes.map(|&(ty, descriptor_count)| vk::DescriptorPoolSize { ty, descriptor_count }).collect();
        let mut inline = vk::DescriptorPoolInlineUniformBlockCreateInfo::default().max_inline_uniform_block_bindings(1);
        let info = vk::DescriptorPoolCreateInfo::default().flags(Flags::FREE_DESCRIPTOR_SET | Flags::UPDATE_AFTER_BIND);
        let info = info.max_sets(sets).pool_sizes(&sizes).push_next(&mut inline);
        self.own(unsafe { self.create_descriptor_pool(&info, None) }, Device::destroy_descriptor_pool)
    }

    pub fn try_set(&self, pool: vk::DescriptorPool, layout: vk::DescriptorSetLayout) -> VkResult<Set> {
        let layouts = [layout];
        let info = vk::DescriptorSetAllocateInfo::default().descriptor_pool(pool).set_layouts(&layouts);
        Ok(Set { raw: unsafe { self.allocate_descriptor_sets(&info) }?[0], layout })
    }

    /// A set with nothing written.
    pub fn set(&self, bindings: Bindings) -> Set {
        self.try_set(self.descriptor_pool(1, bindings), self.set_layout(bindings, Default::default())).unwrap()
    }

    pub fn update(&self, set: Set, write: vk::WriteDescriptorSet) {
        unsafe { self.update_descriptor_sets(&[write.dst_set(set.raw)], &[]) };
    }

    /// A set with one storage buffer, at binding 0.
    pub fn storage_range(&self, range: vk::DescriptorBufferInfo) -> Set {
        let set = self.set(&[(STORAGE, 1)]);
        self.update(set, write(0, STORAGE, &[range]));
        set
    }

    pub fn storage(&self, buffer: &Buffer) -> Set {
        self.storage_range(buffer.whole())
    }
}
