//! Samples, gathers and levels of detail. A numbered image gives each texel's place as its value.

use wavelane_image::AddressMode::{ClampToBorder, ClampToEdge, MirrorClampToEdge, MirroredRepeat, Repeat};
use wavelane_image::{Border, Compare, Filter, Format, Image, ImageView, Reduction, Sampler, Shape};
use wavelane_isa::Operand::Const;
use wavelane_isa::{Dim, Op};

use super::{Scene, access, image, machines};
use crate::harness::{Machine, RESULT, inst};

fn linear(sampler: &mut Sampler) {
    (sampler.mag_filter, sampler.min_filter, sampler.mip_filter) = (Filter::Linear, Filter::Linear, Filter::Linear);
}

/// 8 by 8 texels, with all four levels.
fn square(machine: Machine) -> Scene {
    Scene::numbered(machine, &image(Shape::D2, Format::R32Float, [8, 8, 1], 1, 4).into())
}

#[test]
fn each_address_mode_picks_its_texel() {
    let cases = [
        (Repeat, [2.0, 3.0, 0.0, 1.0, 1.0]),
        (MirroredRepeat, [2.0, 0.0, 3.0, 2.0, 1.0]),
        (ClampToEdge, [0.0, 0.0, 3.0, 3.0, 3.0]),
        (MirrorClampToEdge, [3.0, 0.0, 3.0, 3.0, 3.0]),
        (ClampToBorder, [1.0; 5]),
    ];
    for (machine, (mode, expected)) in machines().into_iter().flat_map(|it| cases.map(|case| (it, case))) {
        let scene = Scene::numbered(machine, &Image::new(Shape::D1, Format::R32Float, [4, 1, 1]).into());
        let scene = scene.sampled(|it| (it.address_modes[0], it.border) = (mode, Border::OpaqueWhite));
        let places = [-6.0, -1.0, 4.0, 5.0, 9.0].map(|texel| [(texel + 0.5) / 4.0]);
        assert_eq!(scene.floats(Op::ImageSampleLz, Dim::D1, &places), expected, "{machine}: {mode:?}");
    }
}

#[test]
fn the_border_has_its_alpha_in_place_whatever_the_order_of_channels() {
    for format in [Format::R8Unorm, Format::B8G8R8A8Unorm, Format::B4G4R4A4Unorm, Format::R8G8B8A8Uint] {
        let scene = Scene::new(machines()[0], &Image::new(Shape::D1, format, [1; 3]).into(), &[77; 4]);
        let scene = scene.sampled(|it| (it.address_modes[0], it.border) = (ClampToBorder, Border::OpaqueBlack));
        let one = if format == Format::R8G8B8A8Uint { 1 } else { 1f32.to_bits() };
        assert_eq!(
            scene.read(access(Op::ImageSampleLz, Dim::D1, 15), &[[2f32.to_bits()]]),
            [[0, 0, 0, one]],
            "{format}"
        );
    }
}

#[test]
fn a_linear_filter_has_eight_bits_of_weight() {
    for machine in machines() {
        let scene = square(machine).sampled(linear);
        let places = [[2.5, 3.5], [2.75, 4.0], [2.5 + 1.4 / 256.0, 0.0]].map(|place| place.map(|texels| texels / 8.0));
        assert_eq!(scene.floats(Op::ImageSampleLz, Dim::D2, &places), [32.0, 37.25, 2.0 + 1.0 / 256.0], "{machine}");
        let volume = Scene::numbered(machine, &Image::new(Shape::D3, Format::R32Float, [2; 3]).into()).sampled(linear);
        assert_eq!(volume.floats(Op::ImageSampleLz, Dim::D3, &[[0.5, 0.25, 0.375]]), [25.5], "{machine}");
    }
}

#[test]
fn a_reduction_ignores_texels_of_no_weight() {
    for (reduction, expected) in [(Reduction::Min, [32.0, 32.0]), (Reduction::Max, [43.0, 33.0])] {
        let scene = square(machines()[1]).sampled(|sampler| {
            linear(sampler);
            (sampler.reduction, sampler.unnormalised) = (reduction, true);
        });
        assert_eq!(scene.floats(Op::ImageSampleLz, Dim::D2, &[[3.0, 4.0], [3.0, 3.5]]), expected);
    }
}

#[test]
fn truncation_decides_just_below_a_texel_and_between_layers() {
    let view = image(Shape::D1Array, Format::R32Float, [4, 1, 1], 3, 1).into();
    let places = [[0.4999, 0.75], [0.0, 7.0], [0.0, -1.0]];
    let nearest = Scene::numbered(machines()[0], &view);
    assert_eq!(nearest.floats(Op::ImageSampleLz, Dim::D1Array, &places), [1.0, 200.0, 0.0]);
    let mixed = nearest.sampled(|it| it.min_filter = Filter::Linear);
    assert_eq!(mixed.floats(Op::ImageSampleLz, Dim::D1Array, &places), [102.0, 200.0, 0.0]);
}

#[test]
fn the_level_follows_the_bias_the_clamps_and_the_view() {
    for machine in machines() {
        let levels =
            |scene: &Scene, lods: [f32; 4]| scene.floats(Op::ImageSampleL, Dim::D2, &lods.map(|it| [0.0, 0.0, it]));
        assert_eq!(levels(&square(machine), [-1.0, 0.4, 0.6, 9.0]), [0.0, 0.0, 1000.0, 3000.0], "{machine}");
        let scene = square(machine).sampled(|sampler| {
            linear(sampler);
            (sampler.lod_bias, sampler.min_lod, sampler.max_lod) = (-0.5, 0.25, 2.5);
        });
        assert_eq!(levels(&scene, [0.0, 1.0, 2.25, 9.0]), [250.0, 500.0, 1750.0, 2500.0], "{machine}");
        let mut view = ImageView::from(image(Shape::D2, Format::R32Float, [8, 8, 1], 1, 4));
        view.levels = 1..3;
        assert_eq!(levels(&Scene::numbered(machine, &view), [0.0, 1.0, 2.0, 3.0]), [1000.0, 2000.0, 2000.0, 2000.0]);
    }
}

#[test]
fn the_longer_gradient_gives_the_level() {
    let scene = square(machines()[1]).sampled(linear);
    let gradients = [
        [0.25, 0.0, 0.0, 0.125, 0.0, 0.0, 0.0],
        [0.0, 0.0, 0.3, 0.4, 0.0, 0.0, 0.0],
        [0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 1.5],
    ];
    assert_eq!(scene.floats(Op::ImageSampleDCl, Dim::D2, &gradients), [1000.0, 2000.0, 1500.0]);
}

#[test]
fn a_quad_gives_the_implicit_level_even_from_lanes_that_are_off() {
    for machine in machines() {
        let scene = square(machine).sampled(|it| it.max_lod = 1.0);
        let quad = [[0.0, 0.0], [0.125, 0.0], [0.0, 0.5], [0.9, 0.9]].map(|place| place.map(f32::to_bits));
        let lods = scene.read(access(Op::ImageGetLod, Dim::D2, 3), &quad);
        assert_eq!(lods, [[1.0, 2.0, 0.0, 0.0].map(f32::to_bits); 4], "{machine}");
        let lanes = quad.map(|[x, y]| ([0; 4], vec![0.75f32.to_bits(), x, y]));
        let body = [machine.set_exec(1), vec![access(Op::ImageSampleB, Dim::D2, 1)]].concat();
        assert_eq!(f32::from_bits(square(machine).launch(&body, &lanes).unwrap().0[0][0]), 3000.0, "{machine}");
    }
}

#[test]
fn a_gather_goes_round_from_the_lower_left_with_its_offset() {
    for machine in machines() {
        let (offsets, middle) = (2 << 8 | 63, 0.5f32.to_bits());
        let gathered = square(machine).read(access(Op::ImageGather4LzO, Dim::D2, 1), &[[offsets, middle, middle]]);
        assert_eq!(gathered[0].map(f32::from_bits), [62.0, 63.0, 53.0, 52.0], "{machine}");
    }
}

#[test]
fn comparisons_are_blended_and_the_reference_is_clamped_for_unorm() {
    let view = Image::new(Shape::D2, Format::D16Unorm, [2, 1, 1]).into();
    let cases = [
        (Compare::Less, [0.25, 0.0]),
        (Compare::LessOrEqual, [0.25, 0.25]),
        (Compare::Greater, [0.75, 0.75]),
        (Compare::NotEqual, [1.0, 0.75]),
    ];
    for (compare, expected) in cases {
        let scene = Scene::new(machines()[2], &view, &[0, 0, 255, 255]).sampled(|sampler| {
            linear(sampler);
            sampler.compare = compare;
        });
        assert_eq!(scene.floats(Op::ImageSampleCLz, Dim::D2, &[[0.5, 0.375, 0.5], [7.0, 0.375, 0.5]]), expected);
    }
}

#[test]
fn a_cube_has_no_seams() {
    for machine in machines() {
        let scene = Scene::numbered(machine, &image(Shape::CubeArray, Format::R32Float, [2, 2, 1], 12, 1).into());
        let places = [[1.75, 1.25, 3.0], [2.0, 2.0, 8.0 + 5.0], [1.25, 1.25, 80.0 + 1.0], [1.25, 1.25, -8.0 + 2.0]];
        assert_eq!(scene.floats(Op::ImageSampleLz, Dim::Cube, &places), [301.0, 1111.0, 700.0, 200.0], "{machine}");
        // On +Z: its right edge meets the left of +X, and its top the bottom of +Y. The three meet at its top right.
        let places = [[2.0, 1.75, 4.0], [1.25, 1.0, 4.0], [2.0, 1.0, 4.0]];
        let expected = [(411.0 + 10.0) / 2.0, (400.0 + 210.0) / 2.0, (401.0 + 0.0 + 211.0) / 3.0];
        assert_eq!(scene.sampled(linear).floats(Op::ImageSampleLz, Dim::Cube, &places), expected, "{machine}");
    }
}

#[test]
fn the_cube_instructions_project_on_the_major_axis() {
    let cases: [([f32; 3], [f32; 4]); 7] = [
        ([5.0, 1.0, 2.0], [0.0, -2.0, -1.0, 10.0]),
        ([-5.0, 1.0, 2.0], [1.0, 2.0, -1.0, -10.0]),
        ([1.0, 5.0, 2.0], [2.0, 1.0, 2.0, 10.0]),
        ([5.0, -5.0, 2.0], [3.0, 5.0, -2.0, -10.0]),
        ([1.0, 2.0, 5.0], [4.0, 1.0, -2.0, 10.0]),
        ([1.0, 2.0, -5.0], [5.0, -1.0, -2.0, -10.0]),
        ([5.0; 3], [4.0, 5.0, -5.0, 10.0]),
    ];
    for (direction, expected) in cases {
        let sources = [2, 3, 4].map(wavelane_isa::Operand::Vgpr);
        let found = [Op::VCubeidF32, Op::VCubescF32, Op::VCubetcF32, Op::VCubemaF32].map(|op| {
            let mut body: Vec<_> =
                (0..3).map(|at| inst(Op::VMovB32, sources[at], &[Const(direction[at].to_bits())])).collect();
            body.push(inst(op, RESULT, &sources));
            f32::from_bits(machines()[1].kernel(&body).run().unwrap()[0])
        });
        assert_eq!(found, expected, "{direction:?}");
    }
}

#[test]
fn the_estimate_charges_for_each_level_that_is_filtered() {
    let scene = square(machines()[2]).sampled(linear);
    let cycles = |lod: f32| {
        let lanes = vec![([0; 4], vec![0, 0, lod.to_bits()]); 32];
        let (_, profile) = scene.launch(&[access(Op::ImageSampleL, Dim::D2, 1)], &lanes).unwrap();
        profile.estimate.unwrap().cycles
    };
    // Four lanes a cycle.
    assert_eq!(cycles(0.5) - cycles(0.0), 32 / 4);
}
