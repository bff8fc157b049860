//! Copies, blits and clears of images.

use ash::vk::{self, Filter, Format, ImageUsageFlags as Usage};

use crate::harness::{GENERAL, Gpu, Image, extent, image_info, offset, on_every_engine_with_images, with_usage};

#[test]
fn a_buffer_may_have_longer_rows_and_more_of_them_than_the_region() {
    on_every_engine_with_images(|gpu| unsafe {
        let image = gpu.image(image_info(Format::R8_UINT, &[6, 4]).array_layers(3).mip_levels(2));
        gpu.upload(image, 1, &[0u8; 18]);
        let region = vk::BufferImageCopy2::default().buffer_offset(4).buffer_row_length(3).buffer_image_height(2);
        let region = region.image_subresource(image.level(1).base_array_layer(1).layer_count(2));
        let regions = [region.image_offset(offset([1, 1, 0])).image_extent(extent([2, 1, 1]))];
        let (from, to) = (gpu.buffer(&[0, 0x0403_0201, 0x0807_0605]), gpu.buffer(&[!0; 3]));
        let upload = vk::CopyBufferToImageInfo2::default().src_buffer(from.raw).dst_image(image.raw);
        gpu.run(|it| gpu.cmd_copy_buffer_to_image2(it, &upload.dst_image_layout(GENERAL).regions(&regions)));
        assert_eq!(gpu.download::<u8>(image, 1), [0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1, 2, 0, 0, 0, 0, 7, 8]);
        let download = vk::CopyImageToBufferInfo2::default().src_image(image.raw).dst_buffer(to.raw);
        gpu.run(|it| gpu.cmd_copy_image_to_buffer2(it, &download.src_image_layout(GENERAL).regions(&regions)));
        assert_eq!(to.read(), [!0, 0xffff_0201, 0x0807_ffff]);
    });
}

#[test]
fn layers_are_copied_to_the_slices_of_a_volume_and_back() {
    on_every_engine_with_images(|gpu| unsafe {
        let layers = gpu.image_of(image_info(Format::R32_UINT, &[2, 1]).array_layers(3), &[1, 2, 3, 4, 5, 6]);
        let volume = gpu.image_of(image_info(Format::R8G8B8A8_UNORM, &[1, 2, 3]), &[9; 6]);
        let region = vk::ImageCopy::default().src_subresource(layers.level(0).base_array_layer(1).layer_count(2));
        let region =
            region.src_offset(offset([1, 0, 0])).dst_subresource(volume.level(0)).dst_offset(offset([0, 1, 1]));
        let regions = [region.extent(extent([1, 1, 2]))];
        gpu.run(|it| gpu.cmd_copy_image(it, layers.raw, GENERAL, volume.raw, GENERAL, &regions));
        assert_eq!(gpu.download::<u32>(volume, 0), [9, 9, 9, 4, 9, 6]);

        let region = vk::ImageCopy2::default().src_subresource(volume.level(0)).src_offset(offset([0, 1, 0]));
        let regions = [region.dst_subresource(layers.level(0)).extent(extent([1, 1, 3]))];
        let info = vk::CopyImageInfo2::default().src_image(volume.raw).src_image_layout(GENERAL).regions(&regions);
        gpu.run(|it| gpu.cmd_copy_image2(it, &info.dst_image(layers.raw).dst_image_layout(GENERAL)));
        assert_eq!(gpu.download::<u32>(layers, 0), [9, 2, 4, 4, 6, 6]);
    });
}

/// From all of level 0, between two corners of a new image of zeros.
fn blit<T: bytemuck::Pod>(
    gpu: &Gpu,
    from: Image,
    to: vk::ImageCreateInfo<'static>,
    corners: [[i32; 3]; 2],
    filter: Filter,
) -> Vec<T> {
    let to = gpu.image(to);
    gpu.upload(to, 0, &vec![0u8; to.bytes(0)]);
    let region = vk::ImageBlit::default().src_subresource(from.level(0)).dst_subresource(to.level(0));
    let region = region.src_offsets([[0; 3], from.size(0).map(u32::cast_signed)].map(offset));
    let regions = [region.dst_offsets(corners.map(offset))];
    gpu.run(|it| unsafe { gpu.cmd_blit_image(it, from.raw, GENERAL, to.raw, GENERAL, &regions, filter) });
    gpu.download(to, 0)
}

#[test]
fn a_blit_scales_flips_and_converts() {
    on_every_engine_with_images(|gpu| {
        let floats = |sides| image_info(Format::R32_SFLOAT, sides);
        let pair = gpu.image_of(floats(&[2, 1]), &[0f32, 8.0]);
        let flipped = [[5, 0, 0], [1, 1, 1]];
        assert_eq!(blit::<f32>(gpu, pair, floats(&[6, 1]), flipped, Filter::NEAREST), [0.0, 8.0, 8.0, 0.0, 0.0, 0.0]);
        assert_eq!(blit::<f32>(gpu, pair, floats(&[6, 1]), flipped, Filter::LINEAR), [0.0, 8.0, 6.0, 2.0, 0.0, 0.0]);

        let one_texel = [[0; 3], [1; 3]];
        let volume = gpu.image_of(floats(&[2, 2, 2]), &[1f32, 2.0, 4.0, 8.0, 16.0, 32.0, 64.0, 129.0]);
        assert_eq!(blit::<f32>(gpu, volume, floats(&[1, 1, 1]), one_texel, Filter::LINEAR), [32.0]);

        // Half-way between black and white is half the light, which sRGB holds as 188.
        let colours = gpu.image_of(image_info(Format::R8G8B8A8_SRGB, &[2, 1]), &[0xff00_00ffu32, 0xff00_ffff]);
        let mixed = blit::<u8>(gpu, colours, image_info(Format::B8G8R8A8_SRGB, &[1, 1]), one_texel, Filter::LINEAR);
        assert!(matches!(mixed[..], [0, 187 | 188, 255, 255]), "{mixed:?}");

        let wide = gpu.image_of(image_info(Format::R32_SINT, &[1, 1]).array_layers(3), &[-300, 5, 300]);
        let narrow = image_info(Format::R8_SINT, &[1, 1]).array_layers(3);
        assert_eq!(blit::<i8>(gpu, wide, narrow, one_texel, Filter::NEAREST), [-128, 5, 127]);
    });
}

#[test]
fn each_level_can_be_blitted_from_the_one_before() {
    on_every_engine_with_images(|gpu| unsafe {
        let texels = [0u8, 8, 40, 40, 16, 24, 80, 80];
        let image = gpu.image_of(image_info(Format::R8_UNORM, &[4, 2]).mip_levels(3), &texels);
        for level in 1..3 {
            let corners = |level| [[0; 3], image.size(level).map(u32::cast_signed)].map(offset);
            let region =
                vk::ImageBlit2::default().src_subresource(image.level(level - 1)).src_offsets(corners(level - 1));
            let regions = [region.dst_subresource(image.level(level)).dst_offsets(corners(level))];
            let info = vk::BlitImageInfo2::default().src_image(image.raw).src_image_layout(GENERAL).regions(&regions);
            let info = info.dst_image(image.raw).dst_image_layout(GENERAL).filter(Filter::LINEAR);
            gpu.run(|it| gpu.cmd_blit_image2(it, &info));
        }
        assert_eq!([0, 1, 2].map(|level| gpu.download::<u8>(image, level)), [&texels[..], &[12, 60], &[36]]);
    });
}

#[test]
fn a_clear_reaches_only_its_levels_and_layers() {
    on_every_engine_with_images(|gpu| unsafe {
        let image = gpu.image(image_info(Format::B8G8R8A8_UNORM, &[4, 1]).array_layers(2).mip_levels(3));
        let depth = gpu.image(image_info(Format::D16_UNORM, &[3, 1]));
        let part = image.whole().base_mip_level(1).base_array_layer(1);
        for (float32, range) in [([0.0; 4], image.whole()), ([1.0, 0.2, -1.0, 2.0], part)] {
            gpu.run(|it| gpu.cmd_clear_color_image(it, image.raw, GENERAL, &vk::ClearColorValue { float32 }, &[range]));
        }
        let colour = 0xffff_3300u32;
        let levels = [0, 1, 2].map(|level| gpu.download::<u32>(image, level));
        assert_eq!(levels, [&[0; 8][..], &[0, 0, colour, colour], &[0, colour]]);
        let value = vk::ClearDepthStencilValue { depth: 0.2, stencil: 0 };
        gpu.run(|it| gpu.cmd_clear_depth_stencil_image(it, depth.raw, GENERAL, &value, &[depth.whole()]));
        assert_eq!(gpu.download::<u16>(depth, 0), [0x3333; 3]);
    });
}

#[test]
fn a_render_pass_that_draws_nothing_clears_its_attachments() {
    on_every_engine_with_images(|gpu| unsafe {
        let volume = with_usage(image_info(Format::R32_UINT, &[2, 1, 3]), Usage::COLOR_ATTACHMENT);
        let volume = gpu.image_of(volume.flags(vk::ImageCreateFlags::TYPE_2D_ARRAY_COMPATIBLE), &[1; 6]);
        let depth = with_usage(image_info(Format::D32_SFLOAT, &[2, 1]), Usage::DEPTH_STENCIL_ATTACHMENT);
        let depth = gpu.image_of(depth, &[1f32; 2]);
        let slice = |index| {
            let part = volume.whole().base_array_layer(index).layer_count(1);
            gpu.view(volume.view_info(vk::ImageViewType::TYPE_2D).subresource_range(part))
        };
        let (clear, load) = (vk::AttachmentLoadOp::CLEAR, vk::AttachmentLoadOp::LOAD);
        let attachments = [(volume, load), (volume, clear), (depth, clear)].map(|(image, load_op)| {
            let attachment = vk::AttachmentDescription::default().format(image.info.format).samples(image.info.samples);
            attachment.load_op(load_op).initial_layout(GENERAL).final_layout(GENERAL)
        });
        let references = [0, 1, 2].map(|attachment| vk::AttachmentReference { attachment, layout: GENERAL });
        let subpass = vk::SubpassDescription::default().color_attachments(&references[..2]);
        let subpasses = [subpass.depth_stencil_attachment(&references[2])];
        let info = vk::RenderPassCreateInfo::default().attachments(&attachments).subpasses(&subpasses);
        let pass = gpu.own(gpu.create_render_pass(&info, None), ash::Device::destroy_render_pass);
        let views = [slice(0), slice(2), gpu.view_2d(depth)];
        let info =
            vk::FramebufferCreateInfo::default().render_pass(pass).attachments(&views).width(2).height(1).layers(1);
        let framebuffer = gpu.own(gpu.create_framebuffer(&info, None), ash::Device::destroy_framebuffer);

        let area = vk::Rect2D { offset: vk::Offset2D { x: 1, y: 0 }, extent: vk::Extent2D { width: 1, height: 1 } };
        let values =
            [5, 7, 0.5f32.to_bits()].map(|it| vk::ClearValue { color: vk::ClearColorValue { uint32: [it; 4] } });
        let begin = vk::RenderPassBeginInfo::default().render_pass(pass).framebuffer(framebuffer).render_area(area);
        gpu.run(|commands| {
            gpu.cmd_set_scissor(commands, 0, &[area]);
            gpu.cmd_begin_render_pass(commands, &begin.clear_values(&values), vk::SubpassContents::INLINE);
            gpu.cmd_end_render_pass(commands);
        });
        assert_eq!((gpu.download(volume, 0), gpu.download(depth, 0)), (vec![1, 1, 1, 1, 1, 7], vec![1f32, 0.5]));
    });
}
