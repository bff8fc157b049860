//! `--sampler`.

use super::{assert_reads, floats, reading, run};
use crate::buffers::npy;
use crate::common::Folder;
use crate::kernels::{ENGINES, assert_has};

/// Its image is 10 and 20 over 30 and 40, so level 1 is 25.
fn sampling(ty: &str, result: &str) -> Folder {
    let folder = reading(ty, &[result]);
    folder.write("in.npy", npy("<f4", "False", "(2, 2)", &floats(&[10., 20., 30., 40.])));
    folder
}

#[test]
fn each_setting_reaches_the_kernel() {
    let cases = [
        ("0.375, 0.25", 0.0, &[("", 10.), ("linear", 12.5), ("min=linear", 10.), ("Mag=Linear", 12.5)][..]),
        ("0.375, 0.25", 0.25, &[("min=linear", 12.5), ("mip=linear", 13.75), ("linear,max_lod=0", 12.5)]),
        ("0.375, 0.25", 0.0, &[("lod_bias=1", 25.), ("min_lod=1", 25.), ("linear,reduction=max", 20.)]),
        ("1.25, 1.25", 0.0, &[("clamp", 40.), ("repeat", 10.), ("u=repeat", 30.), ("v=repeat", 20.)]),
        ("1.75, 0.25", 0.0, &[("mirrored-repeat", 10.), ("clamp_to_border,border=opaque_white", 1.)]),
        ("-1.75, 0.25", 0.0, &[("mirror_clamp_to_edge", 20.)]),
        ("1.0, 0.5", 0.0, &[("unnormalized,linear", 15.)]),
    ];
    for (place, level, settings) in cases {
        let folder =
            sampling("texture_2d<f32>", &format!("textureSampleLevel(image, blend, vec2({place}), {level}).x"));
        for (engine, (settings, expected)) in ENGINES.into_iter().flat_map(|it| settings.iter().map(move |s| (it, s))) {
            let flags = format!("--on {engine} --image 0=in.npy,levels=all --sampler 1={settings}");
            assert_reads(&folder, &flags, 1., &[[*expected; 4]]);
        }
    }
}

#[test]
fn a_kernel_that_compares_depth_must_be_told_how() {
    let folder = sampling("texture_depth_2d", "textureSampleCompareLevel(image, blend, vec2(0.25), 5)");
    let flags = |settings| format!("--image 0=in.npy,format=d32_sfloat --sampler 1={settings}");
    assert_reads(&folder, &flags("compare=less"), 1., &[[1.; 4]]);
    assert_reads(&folder, &flags("compare=greater_or_equal"), 1., &[[0.; 4]]);
    assert_has(&run(&folder, &flags("linear")).failure(), &["compares depth", "`--sampler 0.1=compare=less`"]);
}

#[test]
fn a_bad_setting_is_named_with_the_known_ones() {
    let folder = sampling("texture_2d<f32>", "0.0");
    for (settings, causes) in [
        ("linear,repaet", &["unknown setting `repaet`", "nearest, linear, repeat, ", "lod_bias=", "reduction="][..]),
        ("anisotropy=4", &["unknown setting `anisotropy`"]),
        ("border=red", &["`border` cannot be `red`", "opaque_white"]),
        ("lod_bias=nan", &["from -16 to 16"]),
        ("min_lod=2,max_lod=1", &["above the `max_lod`"]),
        ("unnormalised,repeat", &["`unnormalised` needs `clamp_to_edge`"]),
        ("compare=less,reduction=min", &["no `reduction`"]),
    ] {
        assert_has(&run(&folder, &format!("--sampler 1={settings}")).failure(), causes);
    }
}
