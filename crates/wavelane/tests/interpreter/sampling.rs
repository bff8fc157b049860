//! Samplers, with values worked out from the Vulkan specification's formulas.

use wavelane::{AddressMode, Border, Channel, Compare, Filter, Format, ImageView, Reduction, Sampler, Shape};

use crate::image_kernel::{assembly, assert_gives, counting, floats, image, run, with_quads};

const PLANE: &str = "texture_2d<f32>";

fn sampler(change: impl FnOnce(&mut Sampler)) -> Sampler {
    let mut sampler = Sampler::default();
    change(&mut sampler);
    sampler
}

fn linear(change: impl FnOnce(&mut Sampler)) -> Sampler {
    sampler(|it| {
        [it.mag_filter, it.min_filter, it.mip_filter] = [Filter::Linear; 3];
        change(it);
    })
}

/// Its levels start with 0, 16 and 20.
fn pyramid() -> ImageView {
    image(Shape::D2, [4, 4, 1], 1, 3).into()
}

#[test]
fn each_address_mode_wraps() {
    let modes = [
        (AddressMode::Repeat, [2.0, 1.0, 3.0]),
        (AddressMode::MirroredRepeat, [1.0, 2.0, 3.0]),
        (AddressMode::ClampToEdge, [0.0, 3.0, 0.0]),
        (AddressMode::ClampToBorder, [1.0, 1.0, 1.0]),
        (AddressMode::MirrorClampToEdge, [1.0, 3.0, 3.0]),
    ];
    // Texels -2, 5 and -5.
    let expressions = [-0.375, 1.375, -1.125].map(|u| format!("textureSampleLevel(t, s, vec2({u}, 0.1), 0)"));
    for (mode, reds) in modes {
        let sampler = sampler(|it| (it.address_modes[0], it.border) = (mode, Border::OpaqueWhite));
        let colours = reds.map(|red| [red, 0.0, 0.0, 1.0]);
        let cases: Vec<_> = expressions.iter().zip(&colours).map(|(text, colour)| (&**text, &colour[..])).collect();
        assert_gives(PLANE, &counting(pyramid(), sampler), &cases);
    }
}

#[test]
fn a_linear_filter_blends_texels_and_levels() {
    let between = "textureSampleLevel(t, s, vec2(0.4375, 0.5), 0)";
    let cases: [(_, &[_]); 5] = [
        (between, &[7.25]),
        ("textureSampleLevel(t, s, vec2(0.4375, 0.5), 0, vec2(1, -1))", &[4.25]),
        ("textureSampleLevel(t, s, vec2(0.5), 1.25)", &[0.75 * 17.5 + 0.25 * 20.0]),
        ("textureSampleLevel(t, s, vec2(0.5), 9)", &[20.0]),
        ("textureSampleGrad(t, s, vec2(0.5), vec2(0.1, 0), vec2(0.3, -0.4))", &[17.5]),
    ];
    assert_gives(PLANE, &counting(pyramid(), linear(|_| {})), &cases);
    let on_a_row = "textureSampleLevel(t, s, vec2(0.4375, 0.375), 0)";
    assert_gives(PLANE, &counting(pyramid(), linear(|it| it.reduction = Reduction::Min)), &[(between, &[5.0])]);
    let greatest = counting(pyramid(), linear(|it| it.reduction = Reduction::Max));
    assert_gives(PLANE, &greatest, &[(between, &[10.0]), (on_a_row, &[6.0])]);
    let in_texels = counting(pyramid(), linear(|it| it.unnormalised = true));
    assert_gives(PLANE, &in_texels, &[("textureSampleLevel(t, s, vec2(1.75, 2), 0)", &[7.25])]);
    let volume = counting(image(Shape::D3, [2, 2, 2], 1, 1), linear(|_| {}));
    assert_gives("texture_3d<f32>", &volume, &[("textureSampleLevel(t, s, vec3(0.25, 0.5, 0.625), 0)", &[4.0])]);
}

#[test]
fn the_level_of_detail_is_biased_and_clamped() {
    let at = |lod: f32| format!("textureSampleLevel(t, s, vec2(0.25), {lod})");
    let plain = counting(pyramid(), sampler(|it| it.mag_filter = Filter::Linear));
    assert_gives(PLANE, &plain, &[(&at(0.0), &[2.5]), (&at(0.5), &[5.0]), (&at(0.6), &[16.0])]);
    let biased = counting(pyramid(), sampler(|it| (it.lod_bias, it.max_lod) = (1.0, 1.0)));
    assert_gives(PLANE, &biased, &[(&at(-1.0), &[5.0]), (&at(0.0), &[16.0]), (&at(1.0), &[16.0])]);
    assert_gives(PLANE, &counting(pyramid(), sampler(|it| it.min_lod = 2.0)), &[(&at(0.0), &[20.0])]);
}

#[test]
fn a_view_picks_levels_and_layers_and_swizzles() {
    let mut view = ImageView::from(image(Shape::D2Array, [4, 4, 1], 4, 3));
    (view.levels, view.layers, view.swizzle) = (1..2, 1..4, [Channel::One, Channel::R, Channel::A, Channel::Zero]);
    let cases: [(_, &[_]); 5] = [
        ("textureSampleLevel(t, s, vec2(0.9), 0, 5)", &[1.0, 71.0, 1.0, 0.0]),
        ("textureSampleLevel(t, s, vec2(0.0), 7, 0).g", &[76.0]),
        ("textureGather(1, t, s, vec2(0.5), 1)", &[74.0, 75.0, 73.0, 72.0]),
        ("textureLoad(t, vec2(1, 0), 2, 0).g", &[77.0]),
        ("vec4(textureDimensions(t), textureNumLayers(t), textureNumLevels(t))", &[2.0, 2.0, 3.0, 1.0]),
    ];
    assert_gives("texture_2d_array<f32>", &counting(view, Sampler::default()), &cases);
}

#[test]
fn a_cube_is_filtered_across_its_edges() {
    let cases: [(_, &[_]); 6] = [
        ("textureSampleLevel(t, s, vec3(2, 1, 1), 0)", &[0.0]),
        ("textureSampleLevel(t, s, vec3(1, -2, 1), 0)", &[13.0]),
        ("textureSampleLevel(t, s, vec3(1, -1, -2), 0)", &[22.0]),
        // Between +Z and +X, and then between them and +Y.
        ("textureGather(0, t, s, vec3(0.9, 0, 1))", &[19.0, 2.0, 0.0, 17.0]),
        ("textureGather(0, t, s, vec3(0.9, 0.9, 1))", &[17.0, 0.0, 28.0 / 3.0, 11.0]),
        ("textureSampleLevel(t, s, vec3(1, 0.5, 1), 0)", &[8.5]),
    ];
    assert_gives("texture_cube<f32>", &counting(image(Shape::Cube, [2, 2, 1], 6, 1), linear(|_| {})), &cases);
    let cubes = counting(image(Shape::CubeArray, [2, 2, 1], 12, 2), Sampler::default());
    let cases: [(_, &[_]); 3] = [
        ("textureSampleLevel(t, s, vec3(-2, 1, 1), 1, 0)", &[29.0]),
        ("textureSampleGrad(t, s, vec3(0, 0, 2), 1, vec3(4, 0, 0), vec3(0))", &[58.0]),
        ("f32(textureNumLayers(t))", &[2.0]),
    ];
    assert_gives("texture_cube_array<f32>", &cubes, &cases);
}

#[test]
fn depths_are_compared_before_they_are_blended() {
    let mut depths = image(Shape::D2, [2, 2, 1], 1, 1);
    depths.format = Format::D32Float;
    // The reference is 1, and the texels are gathered as 2, 3, 1 and 0.
    let results = [
        (Compare::Never, [0.0; 4]),
        (Compare::Less, [1.0, 1.0, 0.0, 0.0]),
        (Compare::Equal, [0.0, 0.0, 1.0, 0.0]),
        (Compare::LessOrEqual, [1.0, 1.0, 1.0, 0.0]),
        (Compare::Greater, [0.0, 0.0, 0.0, 1.0]),
        (Compare::NotEqual, [1.0, 1.0, 0.0, 1.0]),
        (Compare::GreaterOrEqual, [0.0, 0.0, 1.0, 1.0]),
        (Compare::Always, [1.0; 4]),
    ];
    for (compare, passes) in results {
        let cases: [(_, &[_]); 2] = [
            ("textureGatherCompare(t, s, vec2(0.5), 1)", &passes),
            ("textureSampleCompareLevel(t, s, vec2(0.5), 1)", &[passes.iter().sum::<f32>() / 4.0]),
        ];
        assert_gives("texture_depth_2d", &counting(depths, linear(|it| it.compare = compare)), &cases);
    }
}

#[test]
fn an_implicit_level_follows_the_quad() {
    // From one lane of a square to the next, s moves by 1 / q.
    let reds = |q: f32, instruction: &str| {
        let body = format!(
            "%state0 = OpLoad %state %sampler; %both = OpSampledImage %combined %first %state0
            %s = OpConvertUToF %float %low; %sq = OpCompositeConstruct %vec4 %s %one %q %q
            %t = OpFDiv %float %s %q; %st = OpCompositeConstruct %vec2 %t %t
            %colour = {instruction}; %red = OpCompositeExtract %float %colour 0; %x = OpBitcast %uint %red; OpStore %out %x"
        );
        let globals = format!("%one = OpConstant %float {}; %q = OpConstant %float {}", 1f32.to_bits(), q.to_bits());
        let module = with_quads(&assembly("%float 1 0 0 0 1 0", &globals, &body), true);
        floats(&run(&module, &mut counting(pyramid(), Sampler::default())).unwrap()[..2])
    };
    let projected = "OpImageSampleProjImplicitLod %vec4 %both %sq";
    assert_eq!(reds(4.0, projected), [4.0, 5.0]);
    assert_eq!(reds(2.0, projected), [18.0, 19.0]);
    assert_eq!(reds(4.0, &format!("{projected} 1 %one")), [16.0, 16.0]);
    assert_eq!(reds(4.0, &format!("{projected} 128 %q")), [20.0, 20.0]);
    assert_eq!(reds(1.25, "OpImageQueryLod %vec2 %both %st"), [2.0, 2.0]);
}
