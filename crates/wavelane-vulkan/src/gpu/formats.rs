//! Which images there can be, and what can be done with each format. A GPU with no texture unit offers none.

use ash::vk::{self, FormatFeatureFlags2 as Can, ImageCreateFlags as Flags, ImageUsageFlags as Usage};
use wavelane::{Format, Image, Shape, TexelClass};

use super::Gpu;
use super::limits::BUFFER_BYTES;
use crate::failure::{Failure, Result};

/// A refusal names the family of the format.
pub fn known(format: vk::Format) -> Result<Format> {
    Format::from_vulkan(format.as_raw()).ok_or_else(|| {
        let name = format!("{format:?}");
        Failure::unsupported(match () {
            _ if name.contains("_BLOCK") => format!("Wavelane has no compressed formats, such as {name}"),
            _ if name.ends_with("S8_UINT") => format!("Wavelane has no stencil formats, such as {name}"),
            _ if name.contains("PLANE") || name.contains("_422") => {
                format!("Wavelane has no YCbCr formats, such as {name}")
            }
            _ => format!("Wavelane does not have the format {name}"),
        })
    })
}

pub fn require_storable(format: Format) -> Result {
    let refusal = || Failure::unsupported(format_args!("a shader cannot store to {format}"));
    format.is_storable().then_some(()).ok_or_else(refusal)
}

pub fn require_flags(flags: Flags) -> Result {
    let of_views = Flags::MUTABLE_FORMAT | Flags::CUBE_COMPATIBLE | Flags::TYPE_2D_ARRAY_COMPATIBLE;
    match flags & !(of_views | Flags::EXTENDED_USAGE | Flags::ALIAS) {
        others if others.is_empty() => Ok(()),
        others if others.intersects(Flags::SPARSE_BINDING | Flags::SPARSE_RESIDENCY | Flags::SPARSE_ALIASED) => {
            Err(Failure::unsupported("Wavelane has no sparse images"))
        }
        others => Err(Failure::unsupported(format_args!("an image cannot be {others:?}, as that is not offered"))),
    }
}

pub fn shape(image_type: vk::ImageType, has_layers: bool) -> Result<Shape> {
    Ok(match (image_type, has_layers) {
        (vk::ImageType::TYPE_1D, false) => Shape::D1,
        (vk::ImageType::TYPE_1D, true) => Shape::D1Array,
        (vk::ImageType::TYPE_2D, false) => Shape::D2,
        (vk::ImageType::TYPE_2D, true) => Shape::D2Array,
        (vk::ImageType::TYPE_3D, _) => Shape::D3,
        _ => return Err(Failure::invalid(format_args!("{image_type:?} is no type of image"))),
    })
}

fn offered(gpu: &Gpu, format: vk::Format) -> Option<Format> {
    gpu.target.texture_unit.and(Format::from_vulkan(format.as_raw()))
}

fn those_that_hold<const N: usize>(features: [(bool, Can); N]) -> Can {
    features.into_iter().filter(|(holds, _)| *holds).fold(Can::empty(), |all, (_, can)| all | can)
}

fn has_atomics(format: Format) -> bool {
    matches!(format, Format::R32Uint | Format::R32Sint | Format::R32Float)
}

fn storage_features(format: Format, plain: Can, atomic: Can) -> Can {
    let without_format = Can::STORAGE_READ_WITHOUT_FORMAT | Can::STORAGE_WRITE_WITHOUT_FORMAT;
    those_that_hold([(format.is_storable(), plain | without_format), (has_atomics(format), atomic)])
}

fn image_features(format: Format) -> Can {
    let is_float = format.class() == TexelClass::Float;
    // An attachment can only be cleared. But engines ask for that usage by habit, and wgpu zeroes textures with it.
    let is_colour = !format.is_depth() && format != Format::E5B9G9R9Float;
    let always = Can::SAMPLED_IMAGE | Can::TRANSFER_SRC | Can::TRANSFER_DST | Can::BLIT_SRC | Can::BLIT_DST;
    let others = those_that_hold([
        (is_float, Can::SAMPLED_IMAGE_FILTER_LINEAR | Can::SAMPLED_IMAGE_FILTER_MINMAX),
        (format.is_depth(), Can::SAMPLED_IMAGE_DEPTH_COMPARISON | Can::DEPTH_STENCIL_ATTACHMENT),
        (is_colour, Can::COLOR_ATTACHMENT),
        (is_colour && is_float, Can::COLOR_ATTACHMENT_BLEND),
    ]);
    always | others | storage_features(format, Can::STORAGE_IMAGE, Can::STORAGE_IMAGE_ATOMIC)
}

fn buffer_features(format: Format) -> Can {
    those_that_hold([(format.suits_texel_buffers(), Can::UNIFORM_TEXEL_BUFFER)])
        | storage_features(format, Can::STORAGE_TEXEL_BUFFER, Can::STORAGE_TEXEL_BUFFER_ATOMIC)
}

pub fn properties3(gpu: &Gpu, format: vk::Format) -> vk::FormatProperties3<'static> {
    let [image, buffer] = offered(gpu, format).map(|it| [image_features(it), buffer_features(it)]).unwrap_or_default();
    vk::FormatProperties3::default()
        .linear_tiling_features(image)
        .optimal_tiling_features(image)
        .buffer_features(buffer)
}

pub fn properties(gpu: &Gpu, format: vk::Format) -> vk::FormatProperties {
    // The older flags are the low 31 bits of the newer.
    let older = |can: Can| vk::FormatFeatureFlags::from_raw(can.as_raw() as u32 & (u32::MAX >> 1));
    let all = properties3(gpu, format);
    vk::FormatProperties {
        linear_tiling_features: older(all.linear_tiling_features),
        optimal_tiling_features: older(all.optimal_tiling_features),
        buffer_features: older(all.buffer_features),
    }
}

fn allows(format: Format, usage: Usage) -> bool {
    let needs = [
        (Usage::STORAGE, Can::STORAGE_IMAGE),
        (Usage::COLOR_ATTACHMENT, Can::COLOR_ATTACHMENT),
        (Usage::DEPTH_STENCIL_ATTACHMENT, Can::DEPTH_STENCIL_ATTACHMENT),
    ];
    image_features(format).contains(those_that_hold(needs.map(|(used, can)| (usage.contains(used), can))))
}

/// `None` if there can be no such image.
pub fn image_properties(gpu: &Gpu, info: &vk::PhysicalDeviceImageFormatInfo2) -> Option<vk::ImageFormatProperties> {
    let (format, shape) = (offered(gpu, info.format)?, shape(info.ty, true).ok()?);
    let is_possible = matches!(info.tiling, vk::ImageTiling::OPTIMAL | vk::ImageTiling::LINEAR)
        && require_flags(info.flags).is_ok()
        && (info.flags.contains(Flags::EXTENDED_USAGE) || allows(format, info.usage));
    let extent @ [width, height, depth] =
        [0, 1, 2].map(|it| if it < shape.dimensions() { shape.max_side() } else { 1 });
    is_possible.then_some(vk::ImageFormatProperties {
        max_extent: vk::Extent3D { width, height, depth },
        max_mip_levels: Image::new(shape, format, extent).max_levels(),
        max_array_layers: if shape.is_arrayed() { Image::MAX_LAYERS } else { 1 },
        sample_counts: vk::SampleCountFlags::TYPE_1,
        max_resource_size: BUFFER_BYTES,
    })
}
