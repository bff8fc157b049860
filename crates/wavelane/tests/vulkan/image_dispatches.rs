//! What a kernel sees through views and samplers.

use ash::vk::{self, ComponentSwizzle as Swizzle, DescriptorType as Kind, Format, ImageViewType as Type};
use vk::{ImageCreateFlags as Flags, ImageUsageFlags as Usage, SamplerAddressMode as Mode, SamplerCreateInfo};

use crate::harness::shaders::wgsl;
use crate::harness::{
    Gpu, STORAGE, image_info, on_every_engine_with_images, with_images, with_usage, write, write_images,
};

type Resource = (Kind, vk::ImageView, vk::Sampler);

/// The resources are at bindings 1 and on, and `body` sets `out`.
fn run(gpu: &Gpu, resources: &[(&str, Resource)], body: &str) -> [f32; 4] {
    let kinds = resources.iter().map(|(_, (kind, ..))| (*kind, 1));
    let (out, set) = (gpu.buffer(&[0; 4]), gpu.set(&[(STORAGE, 1)].into_iter().chain(kinds).collect::<Vec<_>>()));
    gpu.update(set, write(0, STORAGE, &[out.whole()]));
    let mut source = "@group(0) @binding(0) var<storage, read_write> out: vec4f;".to_owned();
    for (binding, &(declaration, (kind, view, sampler))) in (1..).zip(resources) {
        gpu.update(set, write_images(binding, kind, &[(view, sampler)]));
        source += &format!("@group(0) @binding({binding}) var {declaration};");
    }
    let shader = wgsl(&format!("{source} @compute @workgroup_size(1) fn main() {{ {body} }}"));
    gpu.run_once(gpu.pipeline(&shader, &[set.layout]), &[set]);
    std::array::from_fn(|at| f32::from_bits(out.read()[at]))
}

fn sampled(view: vk::ImageView) -> Resource {
    (Kind::SAMPLED_IMAGE, view, vk::Sampler::null())
}

fn sampler(gpu: &Gpu, info: SamplerCreateInfo) -> Resource {
    (Kind::SAMPLER, vk::ImageView::null(), gpu.sampler(info))
}

#[test]
fn a_view_picks_levels_layers_a_format_and_a_swizzle() {
    on_every_engine_with_images(|gpu| {
        let info = image_info(Format::R32_SFLOAT, &[4, 2]).mip_levels(3).array_layers(3);
        let image = gpu.image(info.flags(Flags::MUTABLE_FORMAT));
        gpu.upload(image, 1, &[0, 0, 0, 0, 0, 0x0403_0201]);
        let part = image.whole().base_mip_level(1).base_array_layer(1);
        let view = image.view_info(Type::TYPE_2D_ARRAY).format(Format::R8G8B8A8_UINT).subresource_range(part);
        let swizzle = vk::ComponentMapping { r: Swizzle::A, g: Swizzle::IDENTITY, b: Swizzle::ZERO, a: Swizzle::B };
        let image = [("image: texture_2d_array<u32>", sampled(gpu.view(view.components(swizzle))))];
        assert_eq!(run(gpu, &image, "out = vec4f(textureLoad(image, vec2(1, 0), 1, 0));"), [4.0, 2.0, 0.0, 3.0]);
        let sizes = "out = vec4f(vec4(textureDimensions(image), textureNumLayers(image), textureNumLevels(image)));";
        assert_eq!(run(gpu, &image, sizes), [2.0, 1.0, 2.0, 2.0]);
    });
}

#[test]
fn a_cube_array_starts_at_the_first_layer_of_its_view() {
    on_every_engine_with_images(|gpu| {
        let info = image_info(Format::R32_SFLOAT, &[1, 1]).array_layers(13).flags(Flags::CUBE_COMPATIBLE);
        let image = gpu.image_of(info, &Vec::from_iter((0..13).map(|layer| layer as f32)));
        let view = gpu.view(image.view_info(Type::CUBE_ARRAY).subresource_range(image.whole().base_array_layer(1)));
        let both =
            [("cubes: texture_cube_array<f32>", sampled(view)), ("s: sampler", sampler(gpu, Default::default()))];
        assert_eq!(
            run(gpu, &both, "out = textureSampleLevel(cubes, s, vec3f(0, -1, 0), 1, 0);"),
            [10.0, 0.0, 0.0, 1.0]
        );
    });
}

#[test]
fn each_setting_of_a_sampler_has_its_effect() {
    on_every_engine_with_images(|gpu| {
        let image = gpu.image_of(image_info(Format::R32_SFLOAT, &[2, 1]).mip_levels(2), &[8f32, 16.0]);
        gpu.upload(image, 1, &[32f32]);
        let view = gpu.view(image.view_info(Type::TYPE_2D));
        let plain = SamplerCreateInfo::default().max_lod(vk::LOD_CLAMP_NONE);
        let linear = plain.mag_filter(vk::Filter::LINEAR);
        let mut greatest = vk::SamplerReductionModeCreateInfo::default().reduction_mode(vk::SamplerReductionMode::MAX);
        let white = plain.address_mode_u(Mode::CLAMP_TO_BORDER).border_color(vk::BorderColor::FLOAT_OPAQUE_WHITE);
        for (info, u, lod, expected) in [
            (plain, 1.25, 0.0, 8.0),
            (plain.address_mode_u(Mode::MIRRORED_REPEAT), 1.25, 0.0, 16.0),
            (plain.address_mode_u(Mode::MIRROR_CLAMP_TO_EDGE), -1.75, 0.0, 16.0),
            (white, 1.25, 0.0, 1.0),
            (linear, 0.375, 0.0, 10.0),
            (linear.min_filter(vk::Filter::LINEAR).push_next(&mut greatest), 0.375, 0.0, 16.0),
            (plain.min_filter(vk::Filter::LINEAR), 0.375, 0.25, 10.0),
            (plain.mipmap_mode(vk::SamplerMipmapMode::LINEAR), 0.25, 0.5, 20.0),
            (plain.mip_lod_bias(1.0), 0.25, 0.0, 32.0),
            (plain.min_lod(1.0), 0.25, 0.0, 32.0),
            (plain.max_lod(0.0), 0.25, 1.0, 8.0),
        ] {
            let both = [("image: texture_2d<f32>", sampled(view)), ("s: sampler", sampler(gpu, info))];
            let body = format!("out = textureSampleLevel(image, s, vec2f({u:?}, 0.5), {lod:?});");
            assert_eq!(run(gpu, &both, &body)[0], expected, "{info:?}");
        }
    });
}

#[test]
fn a_sampler_compares_depth() {
    on_every_engine_with_images(|gpu| {
        let view = gpu.view_2d(gpu.image_of(image_info(Format::D32_SFLOAT, &[1, 1]), &[0.5f32]));
        // The bits of Vulkan's number for a comparison say whether it passes for less, equal and greater.
        for bits in 0..8 {
            let info = SamplerCreateInfo::default().compare_enable(true).compare_op(vk::CompareOp::from_raw(bits));
            let both = [("image: texture_depth_2d", sampled(view)), ("s: sampler_comparison", sampler(gpu, info))];
            let body = "for (var i = 0; i < 3; i++) {
                out[i] = textureSampleCompareLevel(image, s, vec2f(), f32(i + 1) / 4);
            }";
            assert_eq!(run(gpu, &both, body), [0, 1, 2, 3].map(|at| (bits >> at & 1) as f32));
        }
    });
}

#[test]
fn a_kernel_writes_one_level_from_another_on_each_generation() {
    let program = with_images(|gpu| {
        let info = with_usage(image_info(Format::R8G8B8A8_UNORM, &[37, 3, 2]).mip_levels(2), Usage::STORAGE);
        let image = gpu.image_of(info, &Vec::from_iter(0..37 * 3 * 2));
        let [from, to] = [0, 1].map(|level| {
            gpu.view(
                image.view_info(Type::TYPE_3D).subresource_range(image.whole().base_mip_level(level).level_count(1)),
            )
        });
        let to = (Kind::STORAGE_IMAGE, to, vk::Sampler::null());
        let both = [("fine: texture_3d<f32>", sampled(from)), ("coarse: texture_storage_3d<rgba8unorm, write>", to)];
        let body = "for (var x = 0; x < 20; x++) {
            textureStore(coarse, vec3(x, 0, 0), textureLoad(fine, vec3(x, 2, 1), 0));
        }";
        run(gpu, &both, body);
        assert_eq!(gpu.download::<u32>(image, 1), Vec::from_iter(185..203));
        assert_eq!(gpu.download::<u32>(image, 0), Vec::from_iter(0..222));
    });
    program.passes_on_every_engine();
    program.passes_on_lavapipe();
    for target in ["gfx1030", "gfx1201"] {
        program.passes(&["--target", target]);
    }
}
