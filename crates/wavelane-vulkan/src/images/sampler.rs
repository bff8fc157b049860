//! Samplers.

use std::fmt::Debug;

use ash::vk;
use wavelane::{AddressMode, Border, Compare, Filter, Reduction, Sampler};

use crate::failure::{Failure, Result, require};

/// The value that one of Vulkan's stands for.
fn choose<T: PartialEq + Debug, U: Copy>(what: &str, given: T, choices: &[(T, U)]) -> Result<U> {
    let choice = choices.iter().find(|(known, _)| *known == given);
    choice.map(|&(_, value)| value).ok_or_else(|| Failure::unsupported(format!("the {what} {given:?} is not offered")))
}

pub fn filter(filter: vk::Filter) -> Result<Filter> {
    choose("filter", filter, &[(vk::Filter::NEAREST, Filter::Nearest), (vk::Filter::LINEAR, Filter::Linear)])
}

fn mip_filter(mode: vk::SamplerMipmapMode) -> Result<Filter> {
    use vk::SamplerMipmapMode as Mode;
    choose("mipmap mode", mode, &[(Mode::NEAREST, Filter::Nearest), (Mode::LINEAR, Filter::Linear)])
}

fn address_mode(mode: vk::SamplerAddressMode) -> Result<AddressMode> {
    use vk::SamplerAddressMode as Mode;
    let modes = [
        (Mode::REPEAT, AddressMode::Repeat),
        (Mode::MIRRORED_REPEAT, AddressMode::MirroredRepeat),
        (Mode::CLAMP_TO_EDGE, AddressMode::ClampToEdge),
        (Mode::CLAMP_TO_BORDER, AddressMode::ClampToBorder),
        (Mode::MIRROR_CLAMP_TO_EDGE, AddressMode::MirrorClampToEdge),
    ];
    choose("address mode", mode, &modes)
}

fn border(colour: vk::BorderColor) -> Result<Border> {
    use vk::BorderColor as Colour;
    let colours = [
        (Colour::FLOAT_TRANSPARENT_BLACK, Border::TransparentBlack),
        (Colour::INT_TRANSPARENT_BLACK, Border::TransparentBlack),
        (Colour::FLOAT_OPAQUE_BLACK, Border::OpaqueBlack),
        (Colour::INT_OPAQUE_BLACK, Border::OpaqueBlack),
        (Colour::FLOAT_OPAQUE_WHITE, Border::OpaqueWhite),
        (Colour::INT_OPAQUE_WHITE, Border::OpaqueWhite),
    ];
    choose("border colour", colour, &colours)
}

fn compare(op: vk::CompareOp) -> Result<Compare> {
    use vk::CompareOp as Op;
    let ops = [
        (Op::NEVER, Compare::Never),
        (Op::LESS, Compare::Less),
        (Op::EQUAL, Compare::Equal),
        (Op::LESS_OR_EQUAL, Compare::LessOrEqual),
        (Op::GREATER, Compare::Greater),
        (Op::NOT_EQUAL, Compare::NotEqual),
        (Op::GREATER_OR_EQUAL, Compare::GreaterOrEqual),
        (Op::ALWAYS, Compare::Always),
    ];
    choose("comparison", op, &ops)
}

fn reduction(mode: vk::SamplerReductionMode) -> Result<Reduction> {
    use vk::SamplerReductionMode as Mode;
    let modes =
        [(Mode::WEIGHTED_AVERAGE, Reduction::Average), (Mode::MIN, Reduction::Min), (Mode::MAX, Reduction::Max)];
    choose("reduction mode", mode, &modes)
}

/// Anisotropy is passed over: Vulkan clamps it to `maxSamplerAnisotropy`, which is 1.
pub fn sampler(info: &vk::SamplerCreateInfo, reduction_mode: vk::SamplerReductionMode) -> Result<Sampler> {
    let vk::SamplerCreateInfo { min_lod, max_lod, mip_lod_bias, .. } = *info;
    let is_range = min_lod <= max_lod;
    require!(is_range, "the least level of detail, {min_lod}, is not at or below the greatest, {max_lod}");
    require!(mip_lod_bias.is_finite(), "the level of detail cannot have a bias of {mip_lod_bias}");
    let mut sampler = Sampler::default();
    (sampler.mag_filter, sampler.min_filter) = (filter(info.mag_filter)?, filter(info.min_filter)?);
    (sampler.mip_filter, sampler.reduction) = (mip_filter(info.mipmap_mode)?, reduction(reduction_mode)?);
    let [u, v, w] = [info.address_mode_u, info.address_mode_v, info.address_mode_w].map(address_mode);
    sampler.address_modes = [u?, v?, w?];
    (sampler.min_lod, sampler.max_lod, sampler.lod_bias) = (min_lod, max_lod, mip_lod_bias);
    sampler.unnormalised = info.unnormalized_coordinates != vk::FALSE;
    // Members that have no effect may hold anything.
    if sampler.address_modes.contains(&AddressMode::ClampToBorder) {
        sampler.border = border(info.border_color)?;
    }
    if info.compare_enable != vk::FALSE {
        sampler.compare = compare(info.compare_op)?;
    }
    Ok(sampler)
}
