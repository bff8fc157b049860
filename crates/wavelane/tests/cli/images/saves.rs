//! `--save` for images, and the summary.

use std::fs;

use png::ColorType::{Grayscale, Rgb, Rgba};
use wavelane::{Format, TexelClass};

use super::{decoded, floats, grey, reading, run};
use crate::buffers::npy;
use crate::common::Folder;
use crate::kernels::{ENGINES, assert_has};

fn writing(format: &str, value: &str) -> Folder {
    let source = format!(
        "@group(0) @binding(0) var image: texture_storage_2d<{format}, write>;
        @compute @workgroup_size(1) fn main() {{ textureStore(image, vec2(1, 0), vec4({value})); }}"
    );
    let folder = Folder::new();
    folder.write("k.wgsl", source);
    folder
}

/// A shader that leaves its image alone.
fn keeping(ty: &str) -> Folder {
    reading(ty, &["f32(textureNumLevels(image))"])
}

#[test]
fn what_a_kernel_writes_is_shown_and_saved_in_each_kind_of_file() {
    let folder = writing("rgba8unorm", "0.2, 0.4, 0.6, 1.0");
    let texels = [0, 0, 0, 0, 51, 102, 153, 255, 0, 0, 0, 0];
    for engine in ENGINES {
        let flags = format!("--on {engine} --image 0=zeros:3x1 --save 0=out.PNG --save 0=out.npy --save 0=out");
        let line = "binding 0.0: 2D image of 3x1 r8g8b8a8_unorm [(0, 0, 0, 0), (51, 102, 153, 255), ...]\n";
        assert_has(&run(&folder, &flags).output(), &[line]);
        assert_eq!(decoded(&folder, "out.PNG"), ([3, 1], Rgba, 8, texels.map(u16::from).into()));
        assert_eq!(fs::read(folder.path("out")).unwrap(), texels);
        let saved = fs::read(folder.path("out.npy")).unwrap();
        let saved = npyz::NpyFile::new(&saved[..]).unwrap();
        assert_eq!((saved.shape().to_vec(), saved.into_vec::<u8>().unwrap()), (vec![1, 3, 4], texels.into()));
    }
    assert_has(&run(&folder, "--image 0=zeros:1x1").output(), &["no buffer or image changed"]);
}

#[test]
fn floats_that_a_png_does_not_hold_are_counted() {
    let flags = "--quiet --image 0=zeros:2x1 --save 0=out.png";
    let folder = writing("rgba32float", "2.0, -1.0, 0.5, 1.0");
    let warning = "warning: out.png: 2 values clamped to the range 0 to 1, and 1 value rounded to 16 bits";
    assert_has(&run(&folder, flags).stderr, &[warning]);
    assert_eq!(decoded(&folder, "out.png"), ([2, 1], Rgba, 16, vec![0, 0, 0, 0, 65535, 0, 32768, 65535]));
    let folder = writing("r32float", "0.2");
    assert_eq!(run(&folder, flags).stderr, "");
    assert_eq!(decoded(&folder, "out.png"), ([2, 1], Grayscale, 16, vec![0, 13107]));
    let folder = writing("rg16uint", "300u, 2u, 0u, 0u");
    assert_eq!(run(&folder, flags).stderr, "");
    assert_eq!(decoded(&folder, "out.png"), ([2, 1], Rgb, 16, vec![0, 0, 0, 300, 2, 0]));
}

#[test]
fn every_format_comes_back_from_its_files_unchanged() {
    // One run binds them all.
    let class = |format: Format| match format.class() {
        TexelClass::Float => "f32",
        TexelClass::Sint => "i32",
        TexelClass::Uint => "u32",
    };
    let declare =
        |(at, &format)| format!("@group(1) @binding({at}) var image{at}: texture_2d_array<{}>;", class(format));
    let declarations: String = Format::ALL.iter().enumerate().map(declare).collect();
    let folder = Folder::new();
    folder.write("k.wgsl", declarations + "@compute @workgroup_size(1) fn main() {}");
    for &format in Format::ALL {
        let mut texels = vec![0; 6 * format.bytes()];
        for (at, texel) in (0..).zip(texels.chunks_mut(format.bytes())) {
            let word = |step: u32| if class(format) == "f32" { (step as f32 / 10.).to_bits() } else { step };
            format.encode([1, 3, 2, 4].map(|channel| word(at + channel)), texel);
        }
        folder.write(&format!("{format}.raw"), texels);
    }
    let fits_png = |name: &str| ["unorm", "srgb", "uint"].iter().any(|it| name.ends_with(it)) && !name.contains("32");
    for extension in ["npy", "png"] {
        let formats = Format::ALL.iter().map(Format::to_string).enumerate();
        let formats: Vec<_> = formats.filter(|(_, name)| extension == "npy" || fits_png(name)).collect();
        for (from, to) in [("raw", extension), (extension, "back")] {
            let flags = formats.iter().map(|(at, name)| {
                format!("--image 1.{at}={name}.{from},format={name},size=3x1x2 --save 1.{at}={name}.{to} ")
            });
            let run = run(&folder, &flags.collect::<String>());
            assert_eq!((run.status, &*run.stderr), (0, ""));
        }
        for (_, name) in formats {
            let [raw, back] = ["raw", "back"].map(|it| fs::read(folder.path(format!("{name}.{it}"))).unwrap());
            assert_eq!(raw, back, "{name} through .{extension}");
        }
    }
}

#[test]
fn an_array_keeps_its_shape_and_a_level_can_be_chosen() {
    let folder = keeping("texture_2d<f32>");
    for (shape, smaller) in [("(1, 2)", &[1, 1][..]), ("(1, 2, 1)", &[1, 1, 1])] {
        folder.write("in.npy", npy("<f4", "False", shape, &floats(&[1., 2.])));
        run(&folder, "--image 0=in.npy,levels=2 --save 0=out.npy,level=1 --save 0=all").output();
        let saved = fs::read(folder.path("out.npy")).unwrap();
        let saved = npyz::NpyFile::new(&saved[..]).unwrap();
        assert_eq!((saved.shape().to_vec(), saved.into_vec::<f32>().unwrap()), (smaller.into(), vec![1.5]));
        assert_eq!(fs::read(folder.path("all")).unwrap(), floats(&[1., 2., 1.5]));
    }
}

#[test]
fn what_cannot_be_saved_is_refused_before_the_run() {
    // With no sampler the run itself would fail.
    let folder = reading("texture_2d<f32>", &["textureSampleLevel(image, blend, vec2(0.5), 0)"]);
    for (options, target, cause) in [
        (",format=r8_snorm", "out.png", "out.png: cannot save binding 0.0: a PNG cannot hold r8_snorm"),
        (",levels=2", "out.png", "it has 2 levels, and such a file holds one; add `,level=0`"),
        (",levels=2", "out.npy,level=2", "no level `2`"),
        ("", "out.png,format=r8_unorm", "unknown option `format`"),
        ("", "out.jpg", "not .jpg"),
        ("", "k.wgsl,level=0", "would replace this shader"),
        ("", "results,level=0", "two buffers or images"),
    ] {
        assert_has(&run(&folder, &format!("--image 0=zeros:2x2{options} --save 0={target}")).failure(), &[cause]);
    }
}

#[test]
fn images_are_saved_all_or_none() {
    let (folder, old) = (writing("rgba8unorm", "1.0"), grey(2, &[1, 2]));
    folder.write("old.png", &old);
    let failure = run(&folder, "--image 0=old.png --save 0=old.png --save 0=missing/new.png").failure();
    assert_has(&failure, &["new.png: cannot write it"]);
    assert_eq!(fs::read(folder.path("old.png")).unwrap(), old);
}
