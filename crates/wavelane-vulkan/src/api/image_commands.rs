//! The commands that copy, blit and clear images. An image has one layout, so those that commands name are passed over.

use ash::vk::{self, CommandBuffer, ImageLayout};

use super::command_buffers::append;
use super::graphics::shared_commands;
use super::handles::Handle;
use super::pointers::array;
use crate::commands::Command;
use crate::failure::{Failure, Result, require};
use crate::images::{self, Blit, Block};

/// Gives each region of a command's second form as the structure of its first, which has the same members.
macro_rules! regions {
    ($info:ident => $plain:ident [$($member:ident)*]) => {
        array((*$info).p_regions, (*$info).region_count)
            .iter()
            .map(|it| vk::$plain { $($member: it.$member),* })
            .collect::<Vec<_>>()
    };
    ($info:ident => BufferImageCopy) => {
        regions!($info => BufferImageCopy [
            buffer_offset buffer_row_length buffer_image_height image_subresource image_offset image_extent
        ])
    };
}

fn each<R>(buffer: CommandBuffer, regions: &[R], command: impl Fn(&R) -> Result<Command>) -> Result {
    append(buffer, || regions.iter().map(command).collect::<Result<Vec<_>>>())
}

fn copy(from: Block, to: Block) -> Result<Command> {
    to.require_match(&from).map(|()| Command::CopyTexels { from: from.into(), to: to.into() })
}

/// The buffer's texels, and then the image's.
fn both_sides(buffer: vk::Buffer, image: vk::Image, region: &vk::BufferImageCopy) -> Result<[Block; 2]> {
    let texels = image.object()?.region(region.image_subresource, region.image_offset, region.image_extent)?;
    let size = [region.buffer_row_length, region.buffer_image_height];
    Ok([texels.matching(buffer.object()?.range()?, region.buffer_offset, size)?, texels])
}

fn upload(buffer: CommandBuffer, from: vk::Buffer, to: vk::Image, regions: &[vk::BufferImageCopy]) -> Result {
    each(buffer, regions, |region| both_sides(from, to, region).and_then(|[from, to]| copy(from, to)))
}

fn download(buffer: CommandBuffer, from: vk::Image, to: vk::Buffer, regions: &[vk::BufferImageCopy]) -> Result {
    each(buffer, regions, |region| both_sides(to, from, region).and_then(|[to, from]| copy(from, to)))
}

fn copy_image(buffer: CommandBuffer, from: vk::Image, to: vk::Image, regions: &[vk::ImageCopy]) -> Result {
    each(buffer, regions, |region| {
        let source = from.object()?.region(region.src_subresource, region.src_offset, region.extent)?;
        copy(source, to.object()?.region(region.dst_subresource, region.dst_offset, region.extent)?)
    })
}

fn blit(
    buffer: CommandBuffer,
    from: vk::Image,
    to: vk::Image,
    regions: &[vk::ImageBlit],
    filter: vk::Filter,
) -> Result {
    let side = |image: vk::Image, layers, corners: [vk::Offset3D; 2]| {
        let (image, [mut first, mut second]) = (image.object()?, corners.map(|it| [it.x, it.y, it.z]));
        let block = image.layers(layers)?;
        if !image.is_3d() {
            (first[2], second[2]) = (0, block.extent[2].cast_signed());
        }
        Ok::<_, Failure>(((block, [first, second]), image.is_3d()))
    };
    each(buffer, regions, |region| {
        let (source, is_from_3d) = side(from, region.src_subresource, region.src_offsets)?;
        let (target, is_to_3d) = side(to, region.dst_subresource, region.dst_offsets)?;
        let layers = [source.0.extent[2], target.0.extent[2]];
        require!(is_from_3d || is_to_3d || layers[0] == layers[1], "cannot blit {} layers to {}", layers[0], layers[1]);
        Ok(Command::Blit(Box::new(Blit::new(source, target, images::filter(filter)?)?)))
    })
}

fn clear(buffer: CommandBuffer, image: vk::Image, colour: [u32; 4], ranges: &[vk::ImageSubresourceRange]) -> Result {
    append(buffer, || {
        let blocks = ranges.iter().map(|&range| image.object()?.levels(range)).collect::<Result<Vec<_>>>()?;
        Ok(blocks.into_iter().flatten().map(move |to| Command::Clear { to: to.into(), colour }))
    })
}

fn cannot_resolve() -> Result {
    Err(Failure::unsupported("Wavelane has no multisampled images to resolve"))
}

shared_commands! { RESOLVES, cannot_resolve(), [vkCmdResolveImage vkCmdResolveImage2] }

entry_points!(
    fn vkCmdCopyBufferToImage(
        buffer: CommandBuffer,
        from: vk::Buffer,
        to: vk::Image,
        _: ImageLayout,
        count: u32,
        regions: *const vk::BufferImageCopy,
    ) {
        upload(buffer, from, to, array(regions, count))?
    }

    fn vkCmdCopyBufferToImage2(buffer: CommandBuffer, info: *const vk::CopyBufferToImageInfo2) {
        upload(buffer, (*info).src_buffer, (*info).dst_image, &regions!(info => BufferImageCopy))?
    }

    fn vkCmdCopyImageToBuffer(
        buffer: CommandBuffer,
        from: vk::Image,
        _: ImageLayout,
        to: vk::Buffer,
        count: u32,
        regions: *const vk::BufferImageCopy,
    ) {
        download(buffer, from, to, array(regions, count))?
    }

    fn vkCmdCopyImageToBuffer2(buffer: CommandBuffer, info: *const vk::CopyImageToBufferInfo2) {
        download(buffer, (*info).src_image, (*info).dst_buffer, &regions!(info => BufferImageCopy))?
    }

    fn vkCmdCopyImage(
        buffer: CommandBuffer,
        from: vk::Image,
        _: ImageLayout,
        to: vk::Image,
        _: ImageLayout,
        count: u32,
        regions: *const vk::ImageCopy,
    ) {
        copy_image(buffer, from, to, array(regions, count))?
    }

    fn vkCmdCopyImage2(buffer: CommandBuffer, info: *const vk::CopyImageInfo2) {
        let regions = regions!(info => ImageCopy [src_subresource src_offset dst_subresource dst_offset extent]);
        copy_image(buffer, (*info).src_image, (*info).dst_image, &regions)?
    }

    fn vkCmdBlitImage(
        buffer: CommandBuffer,
        from: vk::Image,
        _: ImageLayout,
        to: vk::Image,
        _: ImageLayout,
        count: u32,
        regions: *const vk::ImageBlit,
        filter: vk::Filter,
    ) {
        blit(buffer, from, to, array(regions, count), filter)?
    }

    fn vkCmdBlitImage2(buffer: CommandBuffer, info: *const vk::BlitImageInfo2) {
        let regions = regions!(info => ImageBlit [src_subresource src_offsets dst_subresource dst_offsets]);
        blit(buffer, (*info).src_image, (*info).dst_image, &regions, (*info).filter)?
    }

    fn vkCmdClearColorImage(
        buffer: CommandBuffer,
        image: vk::Image,
        _: ImageLayout,
        colour: *const vk::ClearColorValue,
        count: u32,
        ranges: *const vk::ImageSubresourceRange,
    ) {
        clear(buffer, image, (*colour).uint32, array(ranges, count))?
    }

    fn vkCmdClearDepthStencilImage(
        buffer: CommandBuffer,
        image: vk::Image,
        _: ImageLayout,
        value: *const vk::ClearDepthStencilValue,
        count: u32,
        ranges: *const vk::ImageSubresourceRange,
    ) {
        clear(buffer, image, [(*value).depth.to_bits(), 0, 0, 0], array(ranges, count))?
    }
);
