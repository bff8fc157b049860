//! Which images there can be, and where their texels lie.

use ash::vk::{self, Format, FormatFeatureFlags2 as Can, ImageCreateFlags as Flags, ImageUsageFlags as Usage};

use crate::harness::{Instance, Program, image_info, with_images};

fn properties(instance: &Instance, format: Format) -> vk::FormatProperties3<'static> {
    let mut newer = vk::FormatProperties3::default();
    let mut chain = vk::FormatProperties2::default().push_next(&mut newer);
    unsafe { instance.get_physical_device_format_properties2(instance.physical, format, &mut chain) };
    let older = chain.format_properties;
    let older = [older.linear_tiling_features, older.optimal_tiling_features, older.buffer_features];
    let all = [newer.linear_tiling_features, newer.optimal_tiling_features, newer.buffer_features];
    assert_eq!(older.map(|it| u64::from(it.as_raw())), all.map(|it| it.as_raw() % (1 << 31)));
    newer
}

#[test]
fn each_format_has_what_suits_it() {
    Program::new(|| {
        let instance = Instance::new();
        for format in wavelane::Format::ALL {
            let can = properties(&instance, Format::from_raw(format.vulkan()));
            assert!(can.optimal_tiling_features.contains(Can::SAMPLED_IMAGE | Can::TRANSFER_DST | Can::BLIT_SRC));
            assert_eq!(can.linear_tiling_features, can.optimal_tiling_features);
        }
        let (linear, storage) =
            (Can::SAMPLED_IMAGE_FILTER_LINEAR, Can::STORAGE_IMAGE | Can::STORAGE_READ_WITHOUT_FORMAT);
        let (atomic, compare) = (Can::STORAGE_IMAGE_ATOMIC, Can::SAMPLED_IMAGE_DEPTH_COMPARISON);
        let texels = Can::UNIFORM_TEXEL_BUFFER | Can::STORAGE_TEXEL_BUFFER;
        for (format, expected) in [
            (Format::R8G8B8A8_UNORM, linear | storage | texels),
            (Format::A8B8G8R8_UINT_PACK32, storage | texels),
            (Format::R8G8B8A8_SRGB, linear),
            (Format::B8G8R8A8_UNORM, linear | Can::UNIFORM_TEXEL_BUFFER),
            (Format::R32_SINT, storage | atomic | texels),
            (Format::D16_UNORM, linear | compare),
            (Format::D24_UNORM_S8_UINT, Can::empty()),
            (Format::BC1_RGB_UNORM_BLOCK, Can::empty()),
        ] {
            let can = properties(&instance, format);
            let both = can.optimal_tiling_features | can.buffer_features;
            assert_eq!(both & (linear | storage | atomic | compare | texels), expected, "{format:?}");
        }
    })
    .passes(&[]);
}

#[test]
fn an_image_has_the_limits_of_its_type_or_is_not_supported() {
    Program::new(|| unsafe {
        let instance = Instance::new();
        let limits = |info: vk::PhysicalDeviceImageFormatInfo2| {
            let mut out = vk::ImageFormatProperties2::default();
            instance.get_physical_device_image_format_properties2(instance.physical, &info, &mut out).map(|()| {
                let it = out.image_format_properties;
                [it.max_extent.width, it.max_extent.height, it.max_extent.depth, it.max_mip_levels, it.max_array_layers]
            })
        };
        let info = vk::PhysicalDeviceImageFormatInfo2::default().format(Format::R8G8B8A8_UNORM).usage(Usage::STORAGE);
        assert_eq!(limits(info), Ok([16384, 1, 1, 15, 8192]));
        assert_eq!(limits(info.ty(vk::ImageType::TYPE_2D)), Ok([16384, 16384, 1, 15, 8192]));
        assert_eq!(limits(info.ty(vk::ImageType::TYPE_3D)), Ok([8192, 8192, 8192, 14, 1]));
        let srgb = info.format(Format::R8G8B8A8_SRGB);
        assert!(limits(srgb.flags(Flags::MUTABLE_FORMAT | Flags::EXTENDED_USAGE)).is_ok());
        let mut external = vk::PhysicalDeviceExternalImageFormatInfo::default()
            .handle_type(vk::ExternalMemoryHandleTypeFlags::OPAQUE_FD);
        for info in
            [srgb, info.flags(Flags::SPARSE_BINDING), info.format(Format::S8_UINT), info.push_next(&mut external)]
        {
            assert_eq!(limits(info), Err(vk::Result::ERROR_FORMAT_NOT_SUPPORTED));
        }
    })
    .passes(&[]);
}

#[test]
fn a_gpu_with_no_texture_unit_offers_no_format_and_no_feature_of_images() {
    Program::new(|| {
        let instance = Instance::new();
        let can = properties(&instance, Format::R8G8B8A8_UNORM);
        assert!((can.buffer_features | can.linear_tiling_features | can.optimal_tiling_features).is_empty());
        let core = unsafe { instance.get_physical_device_features(instance.physical) };
        let newer: vk::PhysicalDeviceVulkan12Features = instance.features();
        assert_eq!([core.image_cube_array, core.shader_resource_min_lod, newer.sampler_filter_minmax], [vk::FALSE; 3]);
    })
    .passes(&["--target", "gfx942"]);
}

#[test]
fn the_host_finds_each_texel_of_a_linear_image_by_its_layout() {
    let program = with_images(|gpu| unsafe {
        let linear = |sides| image_info(Format::R16_UINT, sides).tiling(vk::ImageTiling::LINEAR).mip_levels(3);
        for info in [linear(&[70, 5]).array_layers(2), linear(&[9, 3, 6])] {
            let image = gpu.image(info);
            let mut early = vk::MemoryRequirements2::default();
            let question = vk::DeviceImageMemoryRequirements::default().create_info(&info);
            gpu.get_device_image_memory_requirements(&question, &mut early);
            let vk::MemoryRequirements { size, alignment, .. } = gpu.get_image_memory_requirements(image.raw);
            assert_eq!((early.memory_requirements.size, early.memory_requirements.alignment), (size, alignment));
            let first = gpu.map_memory(image.memory, alignment, size, Default::default()).unwrap();
            for level in 0..3 {
                let texels = Vec::from_iter((1000 * level as u16..).take(image.bytes(level) / 2));
                gpu.upload(image, level, &texels);
                let ([width, height, depth], mut seen) = (image.size(level).map(u64::from), Vec::<u16>::new());
                for array_layer in 0..info.array_layers {
                    let aspect_mask = vk::ImageAspectFlags::COLOR;
                    let part = vk::ImageSubresource { aspect_mask, mip_level: level, array_layer };
                    let layout = gpu.get_image_subresource_layout(image.raw, part);
                    for row in 0..height * depth {
                        let start = row / height * layout.depth_pitch + row % height * layout.row_pitch;
                        assert!(start + 2 * width <= layout.size && layout.offset + layout.size <= size);
                        let row = first.byte_add((layout.offset + start) as usize).cast();
                        seen.extend_from_slice(std::slice::from_raw_parts(row, width as usize));
                    }
                }
                assert_eq!(seen, texels);
            }
        }
    });
    for target in ["gfx1030", "gfx1201"] {
        program.passes(&["--target", target]);
    }
}
