//! Which flag binds what, and how the errors teach it.

use super::{assert_reads, floats, grey, opaque, reading, run};
use crate::common::Folder;
use crate::kernels::{ENGINES, assert_has, words};

fn sampling() -> Folder {
    reading("texture_2d<f32>", &["textureSampleLevel(image, blend, vec2(0.5), 0)"])
}

#[test]
fn what_is_missing_is_named_with_its_flag() {
    let image = "help: binding 0.0 (`image`) is a 2D image of floats; give it `--image 0.0=PATH.png`";
    let sampler = "help: binding 0.1 (`blend`) is a sampler; give it `--sampler 0.1=linear`";
    for engine in ENGINES {
        assert_has(&run(&sampling(), &format!("--on {engine}")).failure(), &[image, sampler]);
        let failure = run(&sampling(), &format!("--on {engine} --image 0=zeros:1x1")).failure();
        assert!(failure.contains(sampler) && !failure.contains(image), "{failure}");
    }
}

#[test]
fn the_wrong_flag_is_answered_with_the_right_one() {
    let folder = sampling();
    for (flags, cause) in [
        ("--buffer 0=zeros:4", "`--image 0.0=PATH.png`"),
        ("--buffer 0=zeros:4x4", "an image is bound with --image"),
        ("--buffer 1=zeros:4", "`--sampler 0.1=linear`"),
        ("--image 9=zeros:4x4", "binding 0.9 (`out`) is a buffer; give it `--buffer 0.9=PATH`"),
        ("--image 1=zeros:4x4", "`--sampler 0.1=linear`"),
        ("--sampler 0=linear", "`--image 0.0=PATH.png`"),
        ("--image 5=zeros:4x4", "cannot bind 0.5, since the kernel has nothing there\nhelp: binding"),
        ("--image 0[1]=zeros:4x4", "declares no array"),
        ("--image 0=zeros:1x1 --image 0.0=zeros:1x1", "binding 0.0 is given two images"),
        ("--sampler 1=linear --sampler 1=nearest", "binding 0.1 is given two samplers"),
    ] {
        assert_has(&run(&folder, flags).failure(), &[cause]);
    }
}

#[test]
fn bad_sizes_and_options_are_named() {
    let folder = sampling();
    for (source, cause) in [
        ("zeros:4096", "binding 0.0, a 2D image of floats: its size is 4096, but must be WIDTHxHEIGHT"),
        ("zeros:4x0", "has 1 to 16384 texels"),
        ("zeros:16384x16384", "over the limit of 4294901759"),
        ("zeros:4,4", "the options after a size are format=NAME"),
        ("zeros:four", "`four` is not a size"),
        ("zeros:4x4,format=rgba8", "unknown format `rgba8`; the known ones are r8_unorm"),
        ("zeros:4x4,format=r8_uint", "binding 0.0: it is r8_uint, which gives unsigned integers"),
        ("zeros:4x4,shape=3d", "binding 0.0: it is a 3D image, but the kernel needs a 2D image"),
        ("zeros:4x4,mips=3", "unknown option `mips`; the known ones are format=NAME"),
        ("zeros:4x4,levels=2,levels=3", "`levels` is given twice"),
        ("absent.png,srgb", "the options after a path are format=NAME"),
    ] {
        assert_has(&run(&folder, &format!("--image 0={source}")).failure(), &[cause]);
    }
}

#[test]
fn a_target_with_no_texture_unit_is_named() {
    for engine in ENGINES {
        let flags = format!("--on {engine} --target gfx942 --image 0=zeros:1x1 --sampler 1=linear");
        assert_has(&run(&sampling(), &flags).failure(), &["texture unit"]);
    }
}

#[test]
fn each_element_of_an_array_takes_an_image() {
    let load = |index| format!("textureLoad(image[u32(out[2].x) + {index}], vec2(0), 0)");
    let flags = "--image 0=a.png --image 0[1]=b.png";
    // An index beyond a fixed length is clamped.
    for (length, last) in [(", 2", 7), ("", 1)] {
        let folder = reading(&format!("binding_array<texture_2d<f32>{length}>"), &[load(0), load(last), "0.0".into()]);
        folder.write("a.png", grey(1, &[10])).write("b.png", grey(1, &[20]));
        for engine in ENGINES {
            assert_reads(&folder, &format!("--on {engine} {flags}"), 255., &[opaque(10.), opaque(20.)]);
        }
        if last == 7 {
            assert_has(&run(&folder, "--image 0[2]=a.png").failure(), &["0.0[2]", "the array has 2 elements"]);
        }
    }
}

#[test]
fn reading_an_element_that_was_left_out_is_a_fault() {
    let load = "textureLoad(image[u32(out[1].x) + 1], vec2(0), 0)";
    let folder = reading("binding_array<texture_2d<f32>, 4>", &[load, "0.0"]);
    folder.write("a.png", grey(1, &[10]));
    for engine in ENGINES {
        assert_reads(&folder, &format!("--on {engine} --image 0[1]=a.png"), 255., &[opaque(10.)]);
        for others in ["--image 0=a.png", "--image 0[2]=a.png", "--image 0=a.png --image 0[2]=a.png"] {
            let stopped = run(&folder, &format!("--on {engine} {others}"));
            assert_eq!(stopped.status, 1);
            assert_has(&stopped.stderr, &["binding 0.0"]);
        }
    }
}

#[test]
fn the_type_is_that_of_the_chosen_entry_point() {
    let source = "@group(0) @binding(0) var flat: texture_2d<f32>; @group(0) @binding(0) var deep: texture_3d<u32>;
        @group(0) @binding(9) var<storage, read_write> out: vec4f;
        fn depth() -> u32 { return textureDimensions(deep).z; }
        @compute @workgroup_size(1) fn two() { out.x = f32(textureDimensions(flat).y); }
        @compute @workgroup_size(1) fn three() { out.x = f32(depth()); }";
    let module = wavelane::Shader::read("k.wgsl", source.as_bytes(), &Default::default()).unwrap();
    let folder = Folder::new();
    folder.write("k.wgsl", module.spirv());
    assert_reads(&folder, "--entry two --image 0=zeros:2x3", 1., &[[3., 0., 0., 0.]]);
    assert_reads(&folder, "--entry three --image 0=zeros:2x3x4", 1., &[[4., 0., 0., 0.]]);
}

#[test]
#[ignore = "needs glslang"]
fn combined_images_texel_buffers_and_heaps_are_bound() {
    let source = "#version 460
        layout(binding = 0) uniform sampler2D pair[2];
        layout(binding = 1) uniform samplerBuffer table;
        layout(binding = 2, r32ui) uniform uimageBuffer counts;
        layout(binding = 3) uniform sampler2D flats[2];
        layout(binding = 3) uniform sampler3D volumes[2];
        void main() {
            float sum = 255 * (textureLod(pair[0], vec2(0.5), 0).x + textureLod(pair[1], vec2(0.5), 0).x);
            imageStore(counts, 0, uvec4(round(sum + texelFetch(table, 1).x)));
            imageStore(counts, 1, uvec4(textureSize(flats[0], 0).y + 10 * textureSize(volumes[1], 0).z));
        }";
    let folder = Folder::new();
    folder.write("k.comp", source).write("a.png", grey(2, &[10, 30])).write("table", floats(&[1., 300.]));
    let run = |flags: &str| {
        let fixed = "run k.comp --image 0=a.png --image 0[1]=a.png --image 1=table,format=r32_sfloat \
                     --image 2=zeros:2 --save 2=out --image 3[1]=zeros:1x1x4,shape=3d --sampler 3=nearest";
        folder.run(&format!("{fixed} {flags}").split(' ').collect::<Vec<_>>())
    };
    for engine in ENGINES {
        let shown = run(&format!("--on {engine} --sampler 0=linear --image 3=zeros:1x3,shape=2d")).output();
        assert_has(&shown, &["binding 0.2: texel buffer of 2 r32_uint [340, 43]"]);
        assert_eq!(words(&folder, "out"), [340, 43]);
    }
    assert_has(&run("--image 3=zeros:1x3").failure(), &["binding 0.3", "`,shape=2d`", "`,shape=3d`"]);
    assert_has(&run("--image 3=zeros:1x3,shape=2d").failure(), &["0.0[1] has no sampler", "`--sampler 0.0=linear`"]);
}
