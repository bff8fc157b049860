//! NumPy arrays and raw texels as images.

use super::{assert_reads, floats, reading, reading_two, run};
use crate::buffers::npy;
use crate::common::Run;
use crate::kernels::assert_has;

#[test]
fn the_type_of_an_array_chooses_the_format() {
    let cases: [(_, _, _, &[u8], _); 9] = [
        ("f32", "|u1", "(1, 2)", &[0, 51], [0.2, 0., 0., 1.]),
        ("f32", "|u1", "(1, 2, 3)", &[0, 0, 0, 51, 102, 153], [0.2, 0.4, 0.6, 1.]),
        ("f32", "|i1", "(1, 2, 3)", &[0, 0, 0, 129, 0, 127], [-1., 0., 1., 1.]),
        ("f32", ">u2", "(1, 2, 1)", &[0, 0, 0x40, 0], [0.25, 0., 0., 1.]),
        ("f32", "<f2", "(1, 2, 3)", &[0, 0, 0, 0, 0, 0, 0, 0x3e, 0, 0xc0, 0, 0], [1.5, -2., 0., 1.]),
        ("f32", "<f4", "(1, 2, 2)", &floats(&[0., 0., 7., -8.]), [7., -8., 0., 1.]),
        ("u32", "|u1", "(1, 2, 3)", &[0, 0, 0, 51, 102, 153], [51., 102., 153., 1.]),
        ("u32", ">u4", "(1, 2)", &[0, 0, 0, 0, 0, 1, 0, 0], [65536., 0., 0., 1.]),
        ("i32", "<i2", "(1, 2)", &[0, 0, 0xfe, 0xff], [-2., 0., 0., 1.]),
    ];
    for (class, descr, shape, data, second) in cases {
        let folder = reading(&format!("texture_2d<{class}>"), &["textureLoad(image, vec2(1, 0), 0)"]);
        assert_reads(folder.write("in.npy", npy(descr, "False", shape, data)), "--image 0=in.npy", 1., &[second]);
    }
}

#[test]
fn the_last_axis_before_the_channels_is_the_width_whatever_the_order() {
    let counting: Vec<u8> = (0..24).collect();
    for (ty, load, shape, order, expected) in [
        ("1d", "5", "(12, 2)", "False", [10., 11.]),
        ("2d", "vec2(1, 2)", "(3, 4, 2)", "False", [18., 19.]),
        ("2d", "vec2(1, 2)", "(3, 4, 2)", "True", [5., 17.]),
        ("2d_array", "vec2(3, 1), 1", "(2, 3, 4)", "False", [19., 0.]),
        ("3d", "vec3(1, 0, 2)", "(3, 2, 2, 2)", "False", [18., 19.]),
    ] {
        let folder = reading(&format!("texture_{ty}<u32>"), &[format!("textureLoad(image, {load}, 0)")]);
        folder.write("in.npy", npy("|u1", order, shape, &counting));
        assert_reads(&folder, "--image 0=in.npy", 1., &[[expected[0], expected[1], 0., 1.]]);
    }
}

#[test]
fn an_array_that_does_not_fit_is_named_by_its_binding() {
    const STORED: &str = "texture_storage_2d<rgba8unorm, read>";
    for (ty, descr, shape, bytes, cause) in [
        ("texture_2d<f32>", "<f8", "(1, 2)", 16, "it holds float64, but an image of floats is one of"),
        ("texture_2d<f32>", "<i4", "(1, 2)", 8, "`.astype(np.float32)`"),
        ("texture_2d<u32>", "|b1", "(1, 2)", 2, "it holds bool"),
        ("texture_2d<f32>", "|u1", "(8,)", 8, "its shape is [8], but must be [height, width] or"),
        ("texture_2d<f32>", "|u1", "(3, 5, 5)", 75, "[height, width, channels], with 1 to 4 channels"),
        ("texture_2d<f32>", "|u1", "(0, 5)", 0, "has 1 to 16384 texels"),
        ("texture_2d<f32>", "|u1", "(99999, 99999)", 4, "does not fit its 4 bytes"),
        (STORED, "<f4", "(1, 2, 4)", 32, "it holds float32, but must hold np.uint8, in which 255 stands for 1.0"),
        (STORED, "|u1", "(2, 4)", 8, "gives 1 channel, but r8g8b8a8_unorm has 4"),
    ] {
        let folder = reading_two(ty);
        let failure = run(folder.write("in.npy", npy(descr, "False", shape, &vec![0; bytes])), "--image 0=in.npy");
        assert_has(&failure.failure(), &["in.npy: cannot read it for binding 0.0, a 2D image of", cause]);
    }
}

#[test]
fn a_colour_picture_is_not_taken_for_a_narrow_volume() {
    let folder = reading("texture_3d<f32>", &["vec3f(textureDimensions(image)), 0"]);
    folder.write("in.npy", npy("|u1", "False", "(5, 6, 3)", &[0; 90]));
    assert_has(
        &run(&folder, "--image 0=in.npy").failure(),
        &["binding 0.0", "looks like one picture", "`,size=3x6x5`"],
    );
    assert_reads(&folder, "--image 0=in.npy,size=3x6x5", 1., &[[3., 6., 5., 0.]]);
}

#[test]
fn raw_texels_need_a_format_and_a_size() {
    let folder = reading_two("texture_2d<f32>");
    folder.write("in", floats(&[3., 4.]));
    assert_reads(&folder, "--image 0=in,format=r32_sfloat,size=2x1", 1., &[[3., 0., 0., 1.], [4., 0., 0., 1.]]);
    for (options, cause) in [
        ("", "add `,format=NAME`"),
        (",format=r32_sfloat", "add `,size=WIDTHxHEIGHT`"),
        (",format=r32_sfloat,size=2x2", "it has 8 bytes, but 2x2 texels of r32_sfloat take 16"),
        (",format=r8_unorm,size=2x2", "more than 4 bytes"),
    ] {
        assert_has(&run(&folder, &format!("--image 0=in{options}")).failure(), &["binding 0.0", cause]);
    }
}

#[test]
fn an_image_on_standard_input_is_known_by_its_start() {
    let folder = reading("texture_2d<u32>", &["textureLoad(image, vec2(1, 0), 0)"]);
    for file in [npy("|u1", "False", "(1, 2)", &[1, 7]), super::grey(2, &[1, 7])] {
        let input = std::fs::File::open(folder.write("in", file).path("in")).unwrap();
        let mut command = folder.command(&["run", "k.wgsl", "--buffer", "9=zeros:16", "--image", "0=-"]);
        assert_has(&Run::of(command.stdin(input)).output(), &["4 x f32 [7.0, "]);
    }
}
