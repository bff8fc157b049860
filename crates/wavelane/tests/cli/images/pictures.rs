//! PNG files as images.

use png::ColorType::{Grayscale, GrayscaleAlpha, Indexed, Rgb, Rgba};

use super::{Png, assert_reads, grey, opaque, reading, reading_two, run};
use crate::kernels::assert_has;

const FLOATS: &str = "texture_2d<f32>";

#[test]
fn every_kind_of_png_is_read_as_red_green_blue_and_alpha() {
    let two = |colour, depth| Png::new([2, 1], colour, depth);
    let palette: (_, &[u8]) = (b"PLTE", &[1, 2, 3, 4, 5, 6]);
    let colours = [[1., 2., 3., 255.], [4., 5., 6., 255.]];
    let cases = [
        (two(Grayscale, 8).with_rows(&[&[7, 200]]), [opaque(7.), opaque(200.)]),
        (two(Grayscale, 1).with_rows(&[&[0b0100_0000]]), [opaque(0.), opaque(255.)]),
        (two(Grayscale, 4).with_rows(&[&[0x1e]]), [opaque(17.), opaque(238.)]),
        (two(Grayscale, 16).with_rows(&[&[1, 128, 255, 255]]), [opaque(384. / 257.), opaque(255.)]),
        (two(GrayscaleAlpha, 8).with_rows(&[&[1, 2, 3, 4]]), [[1., 1., 1., 2.], [3., 3., 3., 4.]]),
        (two(Rgb, 8).with_rows(&[&[1, 2, 3, 4, 5, 6]]), colours),
        (two(Rgba, 8).with_rows(&[&[1, 2, 3, 4, 5, 6, 7, 8]]), [[1., 2., 3., 4.], [5., 6., 7., 8.]]),
        (Png { is_interlaced: true, ..two(Rgb, 8) }.with_rows(&[&[1, 2, 3], &[4, 5, 6]]), colours),
        (Png { chunks: &[(b"gAMA", &[0, 0, 177, 143])], ..two(Rgb, 8) }.with_rows(&[&[1, 2, 3, 4, 5, 6]]), colours),
        (Png { chunks: &[palette], ..two(Indexed, 2) }.with_rows(&[&[0b0001_0000]]), colours),
        (
            Png { chunks: &[palette, (b"tRNS", &[9])], ..two(Indexed, 8) }.with_rows(&[&[1, 0]]),
            [colours[1], [1., 2., 3., 9.]],
        ),
        (
            Png { chunks: &[(b"tRNS", &[0, 7])], ..two(Grayscale, 8) }.with_rows(&[&[7, 8]]),
            [[7., 7., 7., 0.], opaque(8.)],
        ),
    ];
    let folder = reading_two(FLOATS);
    for (file, expected) in cases {
        assert_reads(folder.write("a,b.PNG", file), "--image 0=a,b.PNG", 255.0, &expected);
    }
}

#[test]
fn a_png_is_converted_to_the_stated_format() {
    let rgb = |row: &[u8]| Png::new([2, 1], Rgb, 8).with_rows(&[row]);
    let deep = Png::new([2, 1], Grayscale, 16).with_rows(&[&[1, 129, 255, 255]]);
    let shallow = Png::new([2, 1], Grayscale, 2).with_rows(&[&[0b0111_0000]]);
    let with_alpha = Png::new([2, 1], GrayscaleAlpha, 8).with_rows(&[&[1, 2, 3, 4]]);
    let red = |value| [value, 0., 0., 255.];
    let cases = [
        ("texture_storage_2d<r32float, read>", "", grey(2, &[51, 255]), 255., [red(51.), red(255.)]),
        ("texture_storage_2d<r32float, read>", "", rgb(&[9, 9, 9, 5, 5, 5]), 255., [red(9.), red(5.)]),
        ("texture_storage_2d<rgba8unorm, read>", "", deep.clone(), 255., [opaque(1.), opaque(255.)]),
        ("texture_storage_2d<rg32uint, read>", "", with_alpha, 1., [[1., 2., 0., 1.], [3., 4., 0., 1.]]),
        ("texture_storage_2d<r32uint, read>", "", shallow, 1., [[1., 0., 0., 1.], [3., 0., 0., 1.]]),
        ("texture_2d<u32>", "", grey(2, &[3, 200]), 1., [opaque(3.), opaque(200.)]),
        ("texture_2d<i32>", "", deep, 1., [[385., 385., 385., 65535.], [65535.; 4]]),
        (FLOATS, ",format=b8g8r8a8_unorm", rgb(&[1, 2, 3, 4, 5, 6]), 255., [[1., 2., 3., 255.], [4., 5., 6., 255.]]),
        (FLOATS, ",format=R8G8B8A8_SRGB", grey(2, &[128, 255]), 255., [opaque(55.04), opaque(255.)]),
    ];
    for (ty, options, file, scale, expected) in cases {
        assert_reads(reading_two(ty).write("in.png", file), &format!("--image 0=in.png{options}"), scale, &expected);
    }
}

#[test]
fn layers_slices_and_faces_lie_one_below_the_other() {
    let strip = grey(1, &[10, 20, 30, 40, 50, 60]);
    for (ty, result, flags, expected) in [
        ("texture_2d_array<f32>", "textureLoad(image, vec2(0, 4), 0, 0)", "", 50.),
        ("texture_2d_array<f32>", "textureLoad(image, vec2(0, 1), 1, 0)", ",size=1x2x3", 40.),
        ("texture_3d<f32>", "textureLoad(image, vec3(0, 1, 1), 0)", ",size=1x3x2", 50.),
        ("texture_cube<f32>", "textureSampleLevel(image, blend, vec3(0, -1.0, 0), 0)", " --sampler 1=", 40.),
    ] {
        let folder = reading(ty, &[result]);
        assert_reads(folder.write("in.png", &strip), &format!("--image 0=in.png{flags}"), 255., &[opaque(expected)]);
    }
}

#[test]
fn a_png_that_does_not_fit_is_named_by_its_binding() {
    let colourful = Png::new([2, 1], Rgba, 8).with_rows(&[&[1, 2, 3, 255, 4, 5, 6, 7]]);
    let deep = Png::new([2, 1], Grayscale, 16).with_rows(&[&[1, 0, 0, 0]]);
    let square = grey(2, &[0; 4]);
    for (ty, options, file, cause) in [
        (FLOATS, ",format=r8_unorm", &colourful, "it is in colour, but r8_unorm has one channel"),
        (FLOATS, ",format=r8g8_unorm", &colourful, "has no blue"),
        (FLOATS, ",format=r5g6b5_unorm", &colourful, "partly transparent"),
        (FLOATS, ",format=r8_snorm", &square, "no negative values"),
        (FLOATS, ",size=2x3", &square, "it is 2x2 pixels, but must be 2x3"),
        ("texture_2d<u32>", ",format=r8_uint", &deep, "the value 256, too large for r8_uint"),
        ("texture_1d<f32>", "", &square, "a 1D image of floats: it is 2x2 pixels, but must be one row"),
        ("texture_3d<f32>", "", &square, "`,size=WIDTHxHEIGHTxDEPTH`"),
        ("texture_cube<f32>", "", &square, "six square faces"),
    ] {
        let folder = reading(ty, &["f32(textureNumLevels(image))"]);
        let failure = run(folder.write("in.png", file), &format!("--image 0=in.png{options}")).failure();
        assert_has(&failure, &["in.png: cannot read it for binding 0.0", cause]);
    }
}

#[test]
fn a_damaged_or_hostile_png_is_refused() {
    let whole = grey(2, &[1, 2, 3, 4]);
    let mut flipped = whole.clone();
    flipped[50] ^= 1;
    let indexed = |chunks| Png { chunks, ..Png::new([1, 1], Indexed, 8) }.with_rows(&[&[0]]);
    let first_frame = [&[0; 7][..], &[1, 0, 0, 0, 1], &[0; 14]].concat();
    let animation: [(_, &[u8]); 2] = [(b"acTL", &[0, 0, 0, 2, 0, 0, 0, 0]), (b"fcTL", &first_frame)];
    let cases = [
        (Vec::new(), "it is empty"),
        (b"\xff\xd8\xff\xe0\0\x10JFIF".into(), "it is a JPEG"),
        (b"P5 1 1 255 x".into(), "it is not a PNG"),
        (whole[..20].into(), "ends before its last pixel"),
        (whole[..50].into(), "ends before its last pixel"),
        (flipped, "damaged PNG"),
        (Png::new([2, 2], Grayscale, 8).with_rows(&[&[1, 2]]), "damaged PNG"),
        (Png::new([16384, 16384], Rgba, 16).with_rows(&[&[0]]), "ends before its last pixel"),
        (Png::new([i32::MAX as u32; 2], Rgba, 16).with_rows(&[&[0]]), "has 1 to 16384 texels"),
        (indexed(&[]), "damaged PNG"),
        (indexed(&[(b"PLTE", &[1, 2, 3, 4])]), "palette ends inside a colour"),
        (Png { chunks: &animation, ..Png::new([1, 1], Grayscale, 8) }.with_rows(&[&[0]]), "it is animated"),
    ];
    let folder = reading_two(FLOATS);
    for (file, cause) in cases {
        assert_has(&run(folder.write("in.png", file), "--image 0=in.png").failure(), &["binding 0.0", cause]);
    }
    let padded = std::fs::File::options().append(true).open(folder.write("in.png", &whole).path("in.png"));
    padded.unwrap().set_len(1 << 30).unwrap();
    assert_has(&run(&folder, "--image 0=in.png").failure(), &["binding 0.0", "it has more than"]);
    assert_has(&run(folder.write("in.JPG", "x"), "--image 0=in.JPG").failure(), &["binding 0.0", "not .jpg"]);
}
