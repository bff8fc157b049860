//! Loads, stores and atomics.

use wavelane_image::{Channel, Format, Image, ImageView, Shape};
use wavelane_isa::{Dim, Generation, Op, Operand};

use super::{Scene, access, image, machines};
use crate::harness::{bytes_of, words_of};

const OUTSIDE: u32 = u32::MAX;

#[test]
fn every_format_loads_and_stores_as_the_host_converts_it() {
    let mut random = fastrand::Rng::with_seed(1);
    for (machine, &format) in machines().into_iter().flat_map(|it| Format::ALL.iter().map(move |format| (it, format))) {
        let mut bytes: Vec<u8> = (0..2 * format.bytes()).map(|_| random.u8(..)).collect();
        let scene = Scene::new(machine, &Image::new(Shape::D2, format, [1, 2, 1]).into(), &bytes);
        let colour = format.decode(&bytes[format.bytes()..]);
        assert_eq!(scene.read(access(Op::ImageLoad, Dim::D2, 15), &[[0, 1]]), [colour], "{machine}: {format}");
        scene.launch(&[access(Op::ImageStore, Dim::D2, 15)], &[(colour, vec![0, 0])]).unwrap();
        format.encode(colour, &mut bytes);
        assert_eq!(scene.packed(), bytes, "{machine}: {format}");
    }
}

#[test]
fn a_load_finds_each_level_and_layer_of_a_view_and_zero_outside_it() {
    for machine in machines() {
        let load = |scene: &Scene, dim, addresses: &[[u32; 4]]| -> Vec<f32> {
            scene.read(access(Op::ImageLoadMip, dim, 1), addresses).iter().map(|it| f32::from_bits(it[0])).collect()
        };
        // These sides round up and down differently, and these rows differently to 128 and 256 bytes.
        let mut view = ImageView::from(image(Shape::D2Array, Format::R32Float, [131, 7, 1], 4, 5));
        (view.levels, view.layers) = (1..4, 1..3);
        let scene = Scene::numbered(machine, &view);
        let inside = [[0, 0, 0, 0], [64, 2, 1, 0], [31, 0, 1, 1], [15, 0, 0, 2]];
        assert_eq!(load(&scene, Dim::D2Array, &inside), [1100.0, 1284.0, 2231.0, 3115.0], "{machine}");
        let outside = [[65, 0, 0, 0], [0, 3, 0, 0], [0, 0, 2, 0], [0, 0, 0, 3], [OUTSIDE, 0, 0, 0], [0, 0, 0, OUTSIDE]];
        assert_eq!(load(&scene, Dim::D2Array, &outside), [0.0; 6], "{machine}");
        assert_eq!(load(&scene, Dim::D2, &[[3, 1, 0, 0]]), [1113.0], "{machine}");

        let volume = Scene::numbered(machine, &image(Shape::D3, Format::R32Float, [4, 4, 5], 1, 2).into());
        assert_eq!(load(&volume, Dim::D3, &[[3, 2, 4, 0], [1, 1, 1, 1], [1, 1, 2, 1]]), [423.0, 1111.0, 0.0]);
        let rows = Scene::numbered(machine, &image(Shape::D1Array, Format::R32Float, [8, 1, 1], 3, 2).into());
        assert_eq!(load(&rows, Dim::D1Array, &[[3, 2, 1, 0]]), [1203.0], "{machine}");
    }
}

#[test]
fn selectors_come_before_the_mask_and_a_null_descriptor_gives_zeros() {
    for machine in machines() {
        let mut view = ImageView::from(Image::new(Shape::D1, Format::R8G8B8A8Uint, [1; 3]));
        view.swizzle = [Channel::B, Channel::R, Channel::One, Channel::G];
        let mut scene = Scene::new(machine, &view, &[10, 20, 30, 40]);
        let load = access(Op::ImageLoad, Dim::D1, 0b1101);
        assert_eq!(scene.read(load, &[[0], [1]]), [[30, 1, 20, 0], [0, 1, 0, 0]], "{machine}");
        scene.resource.fill(0);
        assert_eq!(scene.launch(&[load], &[([9; 4], vec![0])]).unwrap().0, [[0, 0, 0, 9]], "{machine}");
    }
}

#[test]
fn a_store_fills_what_it_leaves_out_and_is_dropped_outside() {
    for machine in machines() {
        let scene = Scene::new(machine, &Image::new(Shape::D2, Format::R8G8B8A8Uint, [1, 2, 1]).into(), &[9; 8]);
        let lanes = [vec![0, 1], vec![1, 0], vec![0, 2]].map(|address| ([5, 6, 7, 8], address));
        scene.launch(&[access(Op::ImageStore, Dim::D2, 0b1010)], &lanes).unwrap();
        let filler = if machine.target.generation == Generation::Gfx12 { 5 } else { 0 };
        assert_eq!(scene.packed(), [9, 9, 9, 9, filler, 5, filler, 6], "{machine}");
        assert_eq!(scene.memory.to_vec().iter().filter(|&&byte| byte == 6).count(), 1, "{machine}");
    }
}

#[test]
fn a_texel_buffer_is_indexed_in_texels() {
    for machine in machines() {
        let view = Image::new(Shape::Buffer, Format::R16G16Uint, [3, 1, 1]).into();
        let scene = Scene::new(machine, &view, &bytes_of([0x2_0001, 0x4_0003, 0x6_0005]));
        let texels = scene.read(access(Op::BufferLoadFormatXyzw, Dim::D1, 0), &[[2], [3]]);
        assert_eq!(texels, [[5, 6, 0, 1], [0, 0, 0, 1]], "{machine}");
        let lanes = [1, 3].map(|index| ([7, 8, 0, 0], vec![index]));
        scene.launch(&[access(Op::BufferStoreFormatXy, Dim::D1, 0)], &lanes).unwrap();
        assert_eq!(words_of(&scene.packed()), [0x2_0001, 0x8_0007, 0x6_0005], "{machine}");
    }
}

#[test]
fn each_atomic_returns_the_old_value_and_leaves_its_own() {
    use Op::*;
    let (old, data) = (-6i32 as u32, 3);
    let cases = [
        (ImageAtomicSwap, TexelAtomicSwap, 3),
        (ImageAtomicCmpswap, TexelAtomicCmpswap, 3),
        (ImageAtomicAdd, TexelAtomicAdd, -3),
        (ImageAtomicSub, TexelAtomicSub, -9),
        (ImageAtomicSmin, TexelAtomicSmin, -6),
        (ImageAtomicUmin, TexelAtomicUmin, 3),
        (ImageAtomicSmax, TexelAtomicSmax, 3),
        (ImageAtomicUmax, TexelAtomicUmax, -6),
        (ImageAtomicAnd, TexelAtomicAnd, 2),
        (ImageAtomicOr, TexelAtomicOr, -5),
        (ImageAtomicXor, TexelAtomicXor, -7),
    ];
    for (machine, (on_image, on_buffer, new)) in machines().into_iter().flat_map(|it| cases.map(|case| (it, case))) {
        for (op, shape) in [(on_image, Shape::D1), (on_buffer, Shape::Buffer)] {
            let scene = Scene::new(machine, &Image::new(shape, Format::R32Uint, [2, 1, 1]).into(), &bytes_of([1, old]));
            let atomic = access(op, Dim::D1, if on_image == ImageAtomicCmpswap { 3 } else { 1 });
            let (results, _) = scene.launch(&[atomic], &[1, 2].map(|x| ([data, old, 0, 0], vec![x]))).unwrap();
            assert_eq!([results[0][0], results[1][0]], [old, 0], "{machine}: {op:?}");
            assert_eq!(words_of(&scene.packed()), [1, new as u32], "{machine}: {op:?}");
        }
    }
}

#[test]
fn no_atomic_is_lost_between_threads() {
    let mut scene = Scene::new(machines()[1], &Image::new(Shape::D1, Format::R32Uint, [1; 3]).into(), &[0; 4]);
    scene.groups = 1500;
    let mut add = access(Op::ImageAtomicAdd, Dim::D1, 1);
    add.defs[0] = Operand::None;
    scene.launch(&[add; 2], &vec![([1; 4], vec![0]); 16]).unwrap();
    assert_eq!(words_of(&scene.packed()), [1500 * 2 * 16]);
}
