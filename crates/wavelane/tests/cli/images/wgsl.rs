//! WGSL's textures, through naga.

use super::{assert_reads, floats, reading, run};
use crate::buffers::npy;
use crate::common::Folder;
use crate::kernels::{ENGINES, assert_has};

#[test]
fn each_built_in_function_gives_its_result() {
    let results = [
        ("textureLoad(image, vec2(1, 1), 0)", [40., 0., 0., 1.]),
        ("textureLoad(image, vec2(2, 0), 0)", [0., 0., 0., 1.]),
        ("textureLoad(image, vec2(-1, 0), 0)", [0., 0., 0., 1.]),
        ("vec2f(textureDimensions(image, 1)), f32(textureNumLevels(image)), 0", [1., 1., 2., 0.]),
        ("textureGather(0, image, blend, vec2(0.5))", [30., 40., 20., 10.]),
        ("textureSampleLevel(image, blend, vec2(0.25), 0, vec2(0, 1))", [30., 0., 0., 1.]),
        ("textureSampleGrad(image, blend, vec2(0.25), vec2(1, 0), vec2(0, 1))", [25., 0., 0., 1.]),
        ("textureSampleBaseClampToEdge(image, blend, vec2(1.1, 0))", [20., 0., 0., 1.]),
    ];
    let folder = reading("texture_2d<f32>", &results.map(|it| it.0));
    folder.write("in.npy", npy("<f4", "False", "(2, 2)", &floats(&[10., 20., 30., 40.])));
    for engine in ENGINES {
        let flags = format!("--on {engine} --image 0=in.npy,levels=2 --sampler 1=linear,repeat");
        assert_reads(&folder, &flags, 1., &results.map(|it| it.1));
    }
}

#[test]
fn each_storage_format_is_written() {
    let narrow = ["8unorm", "8snorm", "8uint", "8sint", "16unorm", "16snorm", "16uint", "16sint", "16float"];
    let widths = narrow.into_iter().chain(["32uint", "32sint", "32float"]);
    let plain = widths.flat_map(|width| ["r", "rg", "rgba"].map(|channels| format!("{channels}{width}")));
    let formats: Vec<_> =
        plain.chain(["bgra8unorm", "rgb10a2uint", "rgb10a2unorm", "rg11b10ufloat"].map(Into::into)).collect();
    let [mut declarations, mut stores, mut flags] = [const { String::new() }; 3];
    for (at, format) in formats.iter().enumerate() {
        declarations += &format!("@group(1) @binding({at}) var image{at}: texture_storage_2d<{format}, write>;\n");
        let one = if format.ends_with("uint") {
            "1u"
        } else if format.ends_with("sint") {
            "1i"
        } else {
            "1f"
        };
        stores += &format!("textureStore(image{at}, vec2(0), vec4({one}));\n");
        flags += &format!(" --image 1.{at}=zeros:1x1");
    }
    let folder = Folder::new();
    folder.write("k.wgsl", format!("{declarations} @compute @workgroup_size(1) fn main() {{ {stores} }}"));
    for engine in ENGINES {
        let shown = run(&folder, &format!("--on {engine} {flags}")).output();
        assert_eq!(shown.matches("2D image of 1x1").count(), formats.len(), "{shown}");
        let lines =
            ["r8g8_snorm [(127, 127)]", "r16_sfloat [1.0]", "r32_sint [1]", "b10g11r11_ufloat [(1.0, 1.0, 1.0)]"];
        assert_has(&shown, &lines);
    }
}

#[test]
fn a_multisampled_texture_is_refused_by_name() {
    let folder = reading("texture_multisampled_2d<f32>", &["textureLoad(image, vec2(0), 1)"]);
    assert_has(&run(&folder, "--image 0=zeros:1x1").failure(), &["binding 0.0", "multisampled"]);
    assert_has(&folder.run(&["compile", "k.wgsl", "-o", "out"]).failure(), &["multisampled"]);
}
