//! Images that Wavelane does not have, and misuse of those that it has.

use ash::vk::{self, DescriptorType as Kind, Format, ImageCreateFlags as Flags, ImageViewType as Type};
use vk::{ImageUsageFlags as Usage, MemoryPropertyFlags as Memory, Result as Code};

use crate::harness::shaders::{self, wgsl};
use crate::harness::{
    ENGINES, GENERAL, STORAGE, extent, image_info, offset, with_images, with_usage, write, write_images,
};

const INVALID: Code = Code::ERROR_VALIDATION_FAILED_EXT;
const UNSUPPORTED: Code = Code::ERROR_FEATURE_NOT_PRESENT;

fn measure_image() -> Vec<u8> {
    wgsl(
        "@group(0) @binding(0) var<storage, read_write> out: u32;
        @group(0) @binding(1) var image: texture_2d<f32>;
        @compute @workgroup_size(1) fn main() { out = textureDimensions(image).x; }",
    )
}

#[test]
fn what_wavelane_lacks_is_refused_by_name() {
    with_images(|gpu| unsafe {
        let info = image_info(Format::R8G8B8A8_UNORM, &[4, 4]);
        for info in [
            info.samples(vk::SampleCountFlags::TYPE_4),
            info.flags(Flags::SPARSE_BINDING),
            info.format(Format::G8_B8R8_2PLANE_420_UNORM),
            info.format(Format::BC7_UNORM_BLOCK),
            info.format(Format::D32_SFLOAT_S8_UINT),
            info.format(Format::R8G8B8_UNORM),
            info.format(Format::R8G8B8A8_SRGB).usage(Usage::STORAGE),
        ] {
            assert_eq!(gpu.create_image(&info, None), Err(UNSUPPORTED));
        }
        let cubic = vk::SamplerCreateInfo::default().mag_filter(vk::Filter::CUBIC_EXT);
        assert_eq!(gpu.create_sampler(&cubic, None), Err(UNSUPPORTED));
        let image = gpu.image(info).raw;
        let resolve = |it| gpu.cmd_resolve_image(it, image, GENERAL, image, GENERAL, &[Default::default()]);
        assert_eq!(gpu.try_record(resolve), Err(UNSUPPORTED));
        let slices =
            gpu.view_2d(gpu.image(image_info(Format::R8_UNORM, &[4, 4, 1]).flags(Flags::TYPE_2D_ARRAY_COMPATIBLE)));
        gpu.update(
            gpu.set(&[(Kind::SAMPLED_IMAGE, 1)]),
            write_images(0, Kind::SAMPLED_IMAGE, &[(slices, Default::default())]),
        );
    })
    .assert_errors(
        &[],
        &[
            "no multisampled images",
            "no sparse images",
            "no YCbCr formats, such as G8_B8R8_2PLANE_420_UNORM",
            "no compressed formats, such as BC7_UNORM_BLOCK",
            "no stencil formats, such as D32_SFLOAT_S8_UINT",
            "the format R8G8B8_UNORM",
            "cannot store to r8g8b8a8_srgb",
            "the filter CUBIC_EXT",
            "to resolve",
            "a 2D view of a 3D image",
        ],
    );
}

#[test]
fn with_no_texture_unit_an_image_can_be_created_but_not_used() {
    let program = with_images(|gpu| unsafe {
        let image = gpu.image(with_usage(image_info(Format::R32_SFLOAT, &[1, 1]), Usage::STORAGE));
        let (out, set) = (gpu.buffer(&[1; 8]), gpu.set(&[(STORAGE, 1), (Kind::COMBINED_IMAGE_SAMPLER, 1)]));
        gpu.update(set, write(0, STORAGE, &[out.whole()]));
        let both = [(gpu.view_2d(image), gpu.sampler(Default::default()))];
        gpu.update(set, write_images(1, Kind::COMBINED_IMAGE_SAMPLER, &both));
        gpu.run_once(gpu.pipeline(&shaders::increment_eight(), &[set.layout]), &[set]);
        assert_eq!(out.read(), [2; 8]);

        let upload = |it| gpu.cmd_copy_buffer_to_image(it, out.raw, image.raw, GENERAL, &[image.packed(0)]);
        assert_eq!(gpu.try_record(upload), Err(UNSUPPORTED));
        assert_eq!(gpu.try_pipeline(gpu.pipeline_info(&measure_image(), &[set.layout])).unwrap_err(), UNSUPPORTED);
    });
    for engine in ["emulator", "interpreter"] {
        program.assert_errors(&["--target", "gfx942", "--on", engine], &["no texture unit"; 2]);
    }
}

#[test]
fn anisotropy_and_dynamic_rendering_may_be_taken_for_granted() {
    with_images(|gpu| unsafe {
        let features = vk::PhysicalDeviceFeatures::default().sampler_anisotropy(true);
        gpu.instance.device(vk::DeviceCreateInfo::default().enabled_features(&features)).unwrap().destroy_device(None);
        gpu.sampler(vk::SamplerCreateInfo::default().anisotropy_enable(true).max_anisotropy(16.0));

        let image = gpu.image_of(image_info(Format::R32_UINT, &[1, 1]).array_layers(3), &[1; 3]);
        let attachment = vk::RenderingAttachmentInfo::default().load_op(vk::AttachmentLoadOp::CLEAR);
        let attachments = [attachment, attachment.image_view(gpu.view(image.view_info(Type::TYPE_2D_ARRAY)))];
        let info = vk::RenderingInfo::default().render_area(vk::Extent2D { width: 1, height: 1 }.into());
        gpu.run(|commands| {
            gpu.cmd_begin_rendering(commands, &info.layer_count(2).color_attachments(&attachments));
            gpu.cmd_end_rendering(commands);
        });
        assert_eq!(gpu.download::<u32>(image, 0), [0, 0, 1]);
    })
    .assert_errors(&[], &[]);
}

#[test]
fn an_image_a_view_and_a_sampler_must_make_sense() {
    with_images(|gpu| unsafe {
        let info = image_info(Format::R32_UINT, &[4, 2]);
        for info in [info.extent(extent([0, 2, 1])), info.mip_levels(u32::MAX), info.array_layers(0)] {
            assert_eq!(gpu.create_image(&info, None), Err(INVALID));
        }
        let huge = image_info(Format::R32G32B32A32_UINT, &[8192; 3]);
        assert_eq!(gpu.create_image(&huge, None), Err(Code::ERROR_OUT_OF_DEVICE_MEMORY));
        for start in [4, 256] {
            let memory = gpu.memory(600, Memory::DEVICE_LOCAL);
            assert_eq!(gpu.bind_image_memory(gpu.unbound_image(info), memory, start), Err(INVALID));
        }
        let image = gpu.image(info.array_layers(6));
        let view = image.view_info(Type::TYPE_2D_ARRAY);
        let beyond = view.subresource_range(image.whole().base_array_layer(5).layer_count(u32::MAX - 1));
        for info in [view.format(Format::R16_UINT), view.view_type(Type::CUBE), view.view_type(Type::TYPE_3D), beyond] {
            assert_eq!(gpu.create_image_view(&info, None), Err(INVALID));
        }
        let texels = vk::BufferViewCreateInfo::default().buffer(gpu.buffer(&[0; 4]).raw).format(Format::R32_UINT);
        for info in [texels.range(20), texels.offset(2).range(4)] {
            assert_eq!(gpu.create_buffer_view(&info, None), Err(INVALID));
        }
        assert_eq!(gpu.create_sampler(&vk::SamplerCreateInfo::default().min_lod(f32::NAN), None), Err(INVALID));
    })
    .assert_errors(
        &[],
        &[
            "0 x 2 x 1",
            "1 to 3 levels",
            "0 layers",
            "alignment of 256",
            "lie outside the 600 bytes",
            "viewed as r16_uint",
            "a cube cannot be 4 x 2",
            "viewed as a 3D image",
            "layers 5..",
            "lie outside the 16 bytes",
            "multiple of 4",
            "level of detail",
        ],
    );
}

#[test]
fn a_transfer_must_lie_inside_its_images_and_its_buffer() {
    with_images(|gpu| unsafe {
        let (image, buffer) = (gpu.image(image_info(Format::R32_UINT, &[4, 2, 2])), gpu.buffer(&[0; 16]));
        let all = image.packed(0);
        for region in [
            all.image_offset(offset([-1, 0, 0])),
            all.image_offset(offset([0, i32::MAX, 0])).image_extent(extent([1, u32::MAX, 1])),
            all.buffer_offset(4),
            all.buffer_row_length(u32::MAX).buffer_image_height(u32::MAX),
            all.buffer_row_length(3),
            all.image_subresource(image.level(40)),
            all.image_subresource(image.level(0).aspect_mask(vk::ImageAspectFlags::STENCIL)),
        ] {
            let download = |it| gpu.cmd_copy_image_to_buffer(it, image.raw, GENERAL, buffer.raw, &[region]);
            assert_eq!(gpu.try_record(download), Err(INVALID));
        }
        let bytes = gpu.image(image_info(Format::R8_UNORM, &[4, 2, 2]));
        let region = vk::ImageCopy::default().src_subresource(image.level(0)).dst_subresource(image.level(0));
        let copy =
            |it| gpu.cmd_copy_image(it, image.raw, GENERAL, bytes.raw, GENERAL, &[region.extent(all.image_extent)]);
        assert_eq!(gpu.try_record(copy), Err(INVALID));
        let region = vk::ImageBlit::default().src_subresource(image.level(0)).dst_subresource(image.level(0));
        let extremes = [[i32::MIN; 3], [i32::MAX; 3]].map(offset);
        for (to, region) in
            [(bytes, region), (image, region.src_offsets(extremes)), (image, region.dst_offsets([offset([5; 3]); 2]))]
        {
            let blit = |it| gpu.cmd_blit_image(it, image.raw, GENERAL, to.raw, GENERAL, &[region], vk::Filter::NEAREST);
            assert_eq!(gpu.try_record(blit), Err(INVALID));
        }
        let unbound = gpu.unbound_image(image.info);
        let clear = |it| gpu.cmd_clear_color_image(it, unbound, GENERAL, &Default::default(), &[image.whole()]);
        assert_eq!(gpu.try_record(clear), Err(INVALID));
    })
    .assert_errors(
        &[],
        &[
            "at [-1, 0, 0] lie outside",
            "lie outside the [4, 2, 2]",
            "64 bytes at offset 4",
            "lie outside the 64 bytes",
            "does not fit the buffer's 3 x 2",
            "levels 40..41",
            "only the aspect COLOR",
            "another size",
            "cannot blit r32_uint",
            "at [-2147483648",
            "at [5, 5, 5]",
            "no memory bound",
        ],
    );
}

#[test]
fn a_layout_must_have_the_kind_of_image_that_the_shader_declares() {
    let program = with_images(|gpu| {
        for kind in [STORAGE, Kind::STORAGE_IMAGE, Kind::UNIFORM_TEXEL_BUFFER] {
            let layout = gpu.set(&[(STORAGE, 1), (kind, 1)]).layout;
            assert_eq!(gpu.try_pipeline(gpu.pipeline_info(&measure_image(), &[layout])).unwrap_err(), INVALID);
        }
        gpu.update(gpu.set(&[(Kind::SAMPLER, 1)]), write_images(0, Kind::SAMPLER, &[Default::default()]));
    });
    for engine in ENGINES {
        program.assert_errors(
            &["--on", engine],
            &["binding 0.1, which is no sampled 2D image", "VkSampler for binding 0"],
        );
    }
}
