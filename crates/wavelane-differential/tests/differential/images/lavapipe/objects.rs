//! Vulkan's objects, made from Wavelane's descriptions.

use ash::prelude::VkResult;
use ash::{Device, vk};
use wavelane::{
    AddressMode, Border, Channel, Compare, Filter, Image, ImageView, Reduction, Sampler, Shape, TexelClass,
};

pub struct Buffer {
    pub handle: vk::Buffer,
    pub bytes: *mut [u8],
}

/// Destroys what it made when it is dropped.
pub struct Objects<'a> {
    pub device: &'a Device,
    destructors: Vec<Box<dyn FnOnce() + 'a>>,
}

impl Drop for Objects<'_> {
    fn drop(&mut self) {
        self.destructors.drain(..).rev().for_each(|destroy| destroy());
    }
}

fn aspect(image: &Image) -> vk::ImageAspectFlags {
    if image.format.is_depth() { vk::ImageAspectFlags::DEPTH } else { vk::ImageAspectFlags::COLOR }
}

fn extent([width, height, depth]: [u32; 3]) -> vk::Extent3D {
    vk::Extent3D { width, height, depth }
}

/// The copies between an image and its packed texels.
pub fn packed_regions(image: &Image) -> Vec<vk::BufferImageCopy> {
    let region = |level| {
        let mut above = *image;
        above.levels = level;
        let layers = vk::ImageSubresourceLayers::default().aspect_mask(aspect(image)).layer_count(image.layers);
        let region = vk::BufferImageCopy::default().buffer_offset(above.packed_bytes());
        region.image_subresource(layers.mip_level(level)).image_extent(extent(image.level_extent(level)))
    };
    (0..image.levels).map(region).collect()
}

impl<'a> Objects<'a> {
    pub fn new(device: &'a Device) -> Self {
        Self { device, destructors: Vec::new() }
    }

    fn own<T: Copy + 'a>(
        &mut self,
        made: VkResult<T>,
        destroy: unsafe fn(&Device, T, Option<&vk::AllocationCallbacks>),
    ) -> T {
        let (device, object) = (self.device, made.unwrap());
        self.destructors.push(Box::new(move || unsafe { destroy(device, object, None) }));
        object
    }

    /// Lavapipe has one type of memory, which the host can map.
    unsafe fn memory(&mut self, needs: vk::MemoryRequirements) -> vk::DeviceMemory {
        let info = vk::MemoryAllocateInfo::default().allocation_size(needs.size);
        self.own(unsafe { self.device.allocate_memory(&info, None) }, Device::free_memory)
    }

    pub unsafe fn buffer(&mut self, contents: &[u8]) -> Buffer {
        use vk::BufferUsageFlags as Usage;
        let texels = Usage::UNIFORM_TEXEL_BUFFER | Usage::STORAGE_TEXEL_BUFFER;
        let usage = Usage::TRANSFER_SRC | Usage::TRANSFER_DST | Usage::STORAGE_BUFFER | texels;
        let (device, info) = (self.device, vk::BufferCreateInfo::default().size(contents.len() as u64).usage(usage));
        unsafe {
            let handle = self.own(device.create_buffer(&info, None), Device::destroy_buffer);
            let memory = self.memory(device.get_buffer_memory_requirements(handle));
            device.bind_buffer_memory(handle, memory, 0).unwrap();
            let start = device.map_memory(memory, 0, vk::WHOLE_SIZE, Default::default()).unwrap();
            let bytes = std::ptr::slice_from_raw_parts_mut(start.cast::<u8>(), contents.len());
            (*bytes).copy_from_slice(contents);
            Buffer { handle, bytes }
        }
    }

    pub unsafe fn texel_buffer(&mut self, buffer: vk::Buffer, view: &ImageView) -> vk::BufferView {
        let format = vk::Format::from_raw(view.image.format.vulkan());
        let info = vk::BufferViewCreateInfo::default().buffer(buffer).format(format).range(vk::WHOLE_SIZE);
        self.own(unsafe { self.device.create_buffer_view(&info, None) }, Device::destroy_buffer_view)
    }

    pub unsafe fn image(&mut self, view: &ImageView, is_storage: bool) -> (vk::Image, vk::ImageView) {
        use vk::{ComponentSwizzle as Swizzle, ImageUsageFlags as Usage, ImageViewType as Type};
        let (device, image, format) = (self.device, &view.image, vk::Format::from_raw(view.image.format.vulkan()));
        let info = vk::ImageCreateInfo::default()
            .flags(if view.shape.is_cube() { vk::ImageCreateFlags::CUBE_COMPATIBLE } else { Default::default() })
            .image_type(
                [vk::ImageType::TYPE_1D, vk::ImageType::TYPE_2D, vk::ImageType::TYPE_3D][view.shape.dimensions() - 1],
            )
            .format(format)
            .extent(extent(image.extent))
            .mip_levels(image.levels)
            .array_layers(image.layers)
            .samples(vk::SampleCountFlags::TYPE_1)
            .usage(
                Usage::TRANSFER_SRC | Usage::TRANSFER_DST | if is_storage { Usage::STORAGE } else { Usage::SAMPLED },
            );
        let ty = match view.shape {
            Shape::Buffer | Shape::D1 => Type::TYPE_1D,
            Shape::D1Array => Type::TYPE_1D_ARRAY,
            Shape::D2 => Type::TYPE_2D,
            Shape::D2Array => Type::TYPE_2D_ARRAY,
            Shape::D3 => Type::TYPE_3D,
            Shape::Cube => Type::CUBE,
            Shape::CubeArray => Type::CUBE_ARRAY,
        };
        let [r, g, b, a] = view.swizzle.map(|channel| match channel {
            Channel::R => Swizzle::R,
            Channel::G => Swizzle::G,
            Channel::B => Swizzle::B,
            Channel::A => Swizzle::A,
            Channel::Zero => Swizzle::ZERO,
            Channel::One => Swizzle::ONE,
        });
        let range = vk::ImageSubresourceRange {
            aspect_mask: aspect(image),
            base_mip_level: view.levels.start,
            level_count: view.levels.len() as u32,
            base_array_layer: view.layers.start,
            layer_count: view.layers.len() as u32,
        };
        unsafe {
            let handle = self.own(device.create_image(&info, None), Device::destroy_image);
            device.bind_image_memory(handle, self.memory(device.get_image_memory_requirements(handle)), 0).unwrap();
            let info = vk::ImageViewCreateInfo::default().image(handle).view_type(ty).format(format);
            let info = info.components(vk::ComponentMapping { r, g, b, a }).subresource_range(range);
            (handle, self.own(device.create_image_view(&info, None), Device::destroy_image_view))
        }
    }

    pub unsafe fn sampler(&mut self, sampler: &Sampler, class: TexelClass, compares: bool) -> vk::Sampler {
        use vk::{BorderColor as Colour, CompareOp as Op, SamplerAddressMode as Mode, SamplerMipmapMode as Mipmap};
        let filter = |filter| if filter == Filter::Linear { vk::Filter::LINEAR } else { vk::Filter::NEAREST };
        let [u, v, w] = sampler.address_modes.map(|mode| match mode {
            AddressMode::Repeat => Mode::REPEAT,
            AddressMode::MirroredRepeat => Mode::MIRRORED_REPEAT,
            AddressMode::ClampToEdge => Mode::CLAMP_TO_EDGE,
            AddressMode::ClampToBorder => Mode::CLAMP_TO_BORDER,
            AddressMode::MirrorClampToEdge => Mode::MIRROR_CLAMP_TO_EDGE,
        });
        let borders = match sampler.border {
            Border::TransparentBlack => [Colour::FLOAT_TRANSPARENT_BLACK, Colour::INT_TRANSPARENT_BLACK],
            Border::OpaqueBlack => [Colour::FLOAT_OPAQUE_BLACK, Colour::INT_OPAQUE_BLACK],
            Border::OpaqueWhite => [Colour::FLOAT_OPAQUE_WHITE, Colour::INT_OPAQUE_WHITE],
        };
        let compare = match sampler.compare {
            Compare::Never => Op::NEVER,
            Compare::Less => Op::LESS,
            Compare::Equal => Op::EQUAL,
            Compare::LessOrEqual => Op::LESS_OR_EQUAL,
            Compare::Greater => Op::GREATER,
            Compare::NotEqual => Op::NOT_EQUAL,
            Compare::GreaterOrEqual => Op::GREATER_OR_EQUAL,
            Compare::Always => Op::ALWAYS,
        };
        let mut reduction = vk::SamplerReductionModeCreateInfo::default().reduction_mode(match sampler.reduction {
            Reduction::Average => vk::SamplerReductionMode::WEIGHTED_AVERAGE,
            Reduction::Min => vk::SamplerReductionMode::MIN,
            Reduction::Max => vk::SamplerReductionMode::MAX,
        });
        let info = vk::SamplerCreateInfo::default()
            .mag_filter(filter(sampler.mag_filter))
            .min_filter(filter(sampler.min_filter))
            .mipmap_mode(if sampler.mip_filter == Filter::Linear { Mipmap::LINEAR } else { Mipmap::NEAREST })
            .address_mode_u(u)
            .address_mode_v(v)
            .address_mode_w(w)
            .mip_lod_bias(sampler.lod_bias)
            .compare_enable(compares)
            .compare_op(compare)
            .min_lod(sampler.min_lod)
            .max_lod(sampler.max_lod)
            .border_color(borders[usize::from(class != TexelClass::Float)])
            .unnormalized_coordinates(sampler.unnormalised)
            .push_next(&mut reduction);
        self.own(unsafe { self.device.create_sampler(&info, None) }, Device::destroy_sampler)
    }

    /// From the number, the type and the length of each binding.
    pub unsafe fn descriptor_set(
        &mut self,
        bindings: &[(u32, vk::DescriptorType, u32)],
    ) -> (vk::DescriptorSet, vk::PipelineLayout) {
        let (device, any) =
            (self.device, vk::DescriptorSetLayoutBinding::default().stage_flags(vk::ShaderStageFlags::COMPUTE));
        let sizes: Vec<_> =
            bindings.iter().map(|&(_, ty, descriptor_count)| vk::DescriptorPoolSize { ty, descriptor_count }).collect();
        let bindings: Vec<_> = bindings
            .iter()
            .map(|&(at, ty, count)| any.binding(at).descriptor_type(ty).descriptor_count(count))
            .collect();
        unsafe {
            let info = vk::DescriptorSetLayoutCreateInfo::default().bindings(&bindings);
            let layouts =
                [self.own(device.create_descriptor_set_layout(&info, None), Device::destroy_descriptor_set_layout)];
            let info = vk::DescriptorPoolCreateInfo::default().max_sets(1).pool_sizes(&sizes);
            let pool = self.own(device.create_descriptor_pool(&info, None), Device::destroy_descriptor_pool);
            let info = vk::DescriptorSetAllocateInfo::default().descriptor_pool(pool).set_layouts(&layouts);
            let set = device.allocate_descriptor_sets(&info).unwrap()[0];
            let info = vk::PipelineLayoutCreateInfo::default().set_layouts(&layouts);
            (set, self.own(device.create_pipeline_layout(&info, None), Device::destroy_pipeline_layout))
        }
    }

    pub unsafe fn pipeline(&mut self, code: &[u32], layout: vk::PipelineLayout) -> vk::Pipeline {
        let (device, info) = (self.device, vk::ShaderModuleCreateInfo::default().code(code));
        unsafe {
            let module = self.own(device.create_shader_module(&info, None), Device::destroy_shader_module);
            let stage = vk::PipelineShaderStageCreateInfo::default().stage(vk::ShaderStageFlags::COMPUTE);
            let info =
                vk::ComputePipelineCreateInfo::default().stage(stage.module(module).name(c"main")).layout(layout);
            let pipelines = device.create_compute_pipelines(vk::PipelineCache::null(), &[info], None);
            self.own(pipelines.map(|all| all[0]).map_err(|error| error.1), Device::destroy_pipeline)
        }
    }

    pub unsafe fn command_buffer(&mut self) -> vk::CommandBuffer {
        let device = self.device;
        unsafe {
            let pool = self.own(device.create_command_pool(&Default::default(), None), Device::destroy_command_pool);
            let info = vk::CommandBufferAllocateInfo::default().command_pool(pool).command_buffer_count(1);
            device.allocate_command_buffers(&info).unwrap()[0]
        }
    }
}
