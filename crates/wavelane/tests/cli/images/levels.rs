//! Mip levels, made and given.

use super::{assert_reads, floats, grey, opaque, reading, run};
use crate::buffers::npy;
use crate::common::Folder;
use crate::kernels::assert_has;

/// Reads the first texel of levels 1 and 2, and then the number of levels.
fn reading_levels() -> Folder {
    let loads = ["textureLoad(image, vec2(0), 1)", "textureLoad(image, vec2(0), 2)"];
    reading("texture_2d<f32>", &[loads[0], loads[1], "f32(textureNumLevels(image)) / 255"])
}

#[test]
fn a_box_filter_makes_the_levels_that_no_file_gives() {
    let folder = reading_levels();
    folder.write("0.png", grey(4, &[0, 8, 40, 40, 16, 24, 80, 80])).write("1.png", grey(2, &[100, 200]));
    folder.write("odd.png", grey(5, &[10, 20, 90, 0, 0])).write("contrast.png", grey(4, &[0, 255, 0, 255]));
    folder.write("all", [0, 0, 0, 0, 7, 0, 9]);
    let red = |value| [value, 0., 0., 255.];
    for (source, first, second, levels) in [
        ("0.png,levels=all", opaque(12.), opaque(36.), 3.),
        ("0.png,levels=2", opaque(12.), [0.; 4], 2.),
        ("0.png,level1=1.png", opaque(100.), [0.; 4], 2.),
        ("0.png,level1=1.png,levels=3", opaque(100.), opaque(150.), 3.),
        ("odd.png,levels=all", opaque(30.), opaque(24.), 3.),
        // Half the light is stored as 188.
        ("contrast.png,format=r8g8b8a8_srgb,levels=all", opaque(128.24), opaque(128.24), 3.),
        ("all,format=r8_unorm,size=4x1,levels=all", red(7.), red(9.), 3.),
    ] {
        assert_reads(&folder, &format!("--image 0={source}"), 255., &[first, second, [levels; 4]]);
    }
}

#[test]
fn slices_are_averaged_and_layers_are_not() {
    let file = npy("<f4", "False", "(2, 1, 2)", &floats(&[1., 3., 10., 30.]));
    for (ty, place, expected) in [("3d", "vec3(0)", 11.), ("2d_array", "vec2(0), 1", 20.)] {
        let folder = reading(&format!("texture_{ty}<f32>"), &[format!("textureLoad(image, {place}, 1)")]);
        assert_reads(folder.write("in.npy", &file), "--image 0=in.npy,levels=all", 1., &[[expected, 0., 0., 1.]]);
    }
}

#[test]
fn a_level_that_does_not_fit_is_named() {
    let folder = reading_levels();
    folder.write("0.png", grey(4, &[0; 8])).write("1.npy", npy("|u1", "False", "(2, 2, 4)", &[0; 16]));
    for (options, cause) in [
        ("levels=4", "has 1 to 3 levels, not 4"),
        ("levels=0", "has 1 to 3 levels, not 0"),
        ("levels=2,level2=0.png", "it has no level 2"),
        ("level1=0.png", "level 1 of binding 0.0, a 2D image of floats: it is 4x2 pixels, but must be 2x1"),
        ("level1=1.npy", "its shape is [2, 2, 4], but must start with [1, 2]"),
    ] {
        assert_has(&run(&folder, &format!("--image 0=0.png,{options}")).failure(), &["binding 0.0", cause]);
    }
}
