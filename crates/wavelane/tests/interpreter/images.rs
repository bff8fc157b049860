//! Storage images, texel buffers, arrays of images, and derivatives.

use wavelane::{Binding, Format, Image, Sampler, Shape};
use wavelane_shapes::assemble;

use crate::image_kernel::{assembly, counting, floats, image, run, wgsl, with_quads, words};

#[test]
fn a_texel_that_is_out_of_range_reads_as_zero_and_is_not_written() {
    let volume = counting(image(Shape::D3, [3, 2, 2], 1, 1), Sampler::default());
    // WGSL would clamp the coordinates.
    let read = |position: &str, component| {
        let body = format!(
            "%position = OpCompositeConstruct %uvec3 {position}; %colour = OpImageRead %vec4 %first %position
            %part = OpCompositeExtract %float %colour {component}; %x = OpBitcast %uint %part; OpStore %out %x"
        );
        let module = assemble(&assembly("%float 2 0 0 0 2 3", "%uvec3 = OpTypeVector %uint 3", &body));
        floats(&run(&module, &mut volume.clone()).unwrap()[..4])
    };
    assert_eq!(read("%lane %u1 %u0", 0), [3.0, 4.0, 5.0, 0.0]);
    assert_eq!(read("%u2 %lane %u0", 0), [2.0, 5.0, 0.0, 0.0]);
    assert_eq!(read("%u2 %u1 %lane", 0), [5.0, 11.0, 0.0, 0.0]);
    assert_eq!(read("%lane %u1 %u0", 3), [1.0; 4]);

    let globals = "@group(0) @binding(1) var t: texture_storage_2d<rgba8unorm, write>;";
    let module = wgsl(globals, "8", "textureStore(t, vec2(i32(i) - 2, 1), vec4(f32(i) / 255, 0.5, -1, 2));");
    let mut dispatch = volume;
    dispatch.bind_image(1, Image::new(Shape::D2, Format::R8G8B8A8Unorm, [2, 3, 1]), vec![0; 24]);
    run(&module, &mut dispatch).unwrap();
    assert_eq!(words(dispatch.buffer(1).unwrap()), [0, 0, 0xff00_8002, 0xff00_8003, 0, 0]);
}

#[test]
fn atomics_update_texels() {
    let body = "%x = OpBitwiseAnd %uint %lane %u3; %texel = OpImageTexelPointer %to_texel %at0 %x %u0
        %old = OpAtomicIAdd %uint %texel %u1 %u0 %u10; OpStore %out %old";
    let mut dispatch = counting(Image::new(Shape::Buffer, Format::R32Uint, [3, 1, 1]), Sampler::default());
    let output = run(&assemble(&assembly("%uint 5 0 0 0 2 33", "", body)), &mut dispatch).unwrap();
    assert_eq!(output[..8], [0, 1, 2, 0, 10, 11, 12, 0]);
    assert_eq!(words(dispatch.buffer(1).unwrap()), [160, 161, 162]);
}

#[test]
fn lanes_may_choose_different_images_in_every_way() {
    let globals = "%to_local = OpTypePointer Private %image; %local = OpVariable %to_local Private";
    let second = "%at1 = OpAccessChain %to_image %images %u1; %second = OpLoad %image %at1";
    let choices = [
        "%at = OpAccessChain %to_image %images %low; %chosen = OpLoad %image %at",
        "%chosen = OpSelect %image %odd %second %first",
        "%all = OpLoad %pair %images; %other = OpCompositeExtract %image %all 1; %chosen = OpSelect %image %odd %other %first",
        "OpSelectionMerge %join None; OpBranchConditional %odd %then %join; %then = OpLabel; OpBranch %join
        %join = OpLabel; %met = OpPhi %image %second %then %first %entry; OpStore %local %met; %chosen = OpLoad %image %local",
    ];
    for choice in choices {
        let body = format!("{second}; {choice}; %size = OpImageQuerySize %uint %chosen; OpStore %out %size");
        let mut dispatch = counting(image(Shape::D1, [5, 1, 1], 1, 1), Sampler::default());
        dispatch.bind_image(Binding { element: 1, ..1.into() }, image(Shape::D1, [7, 1, 1], 1, 1), vec![0; 28]);
        let output = run(&assemble(&assembly("%float 0 0 0 0 2 3", globals, &body)), &mut dispatch).unwrap();
        assert_eq!(output[..3], [5, 7, 5], "{choice}");
    }
}

#[test]
fn narrow_coordinates_and_texels_are_converted() {
    let globals = "%short = OpTypeInt 16 1; %half = OpTypeFloat 16; %half4 = OpTypeVector %half 4";
    let body = "%x = OpUConvert %short %lane; %colour = OpImageFetch %half4 %first %x 10 %u1 %u1
        %both = OpBitcast %uvec2 %colour; %low_half = OpCompositeExtract %uint %both 0; OpStore %out %low_half";
    let mut dispatch = counting(image(Shape::D1, [7, 1, 1], 1, 2), Sampler::default());
    let output = run(&assemble(&assembly("%float 0 0 0 0 1 0", globals, body)), &mut dispatch).unwrap();
    // 8 and 9, as halves.
    assert_eq!(output[..3], [0x4800, 0x4880, 0]);
}

#[test]
fn derivatives_are_differences_within_a_quad() {
    // Of the square of the local index, at indices 0, 1, 2, 8, 9 and 63.
    let slopes = |op: &str, squares| {
        let body = format!(
            "%f = OpConvertUToF %float %lane; %p = OpFMul %float %f %f; %d = {op} %float %p
            %x = OpBitcast %uint %d; OpStore %out %x"
        );
        let module = with_quads(&assembly("%float 0 0 0 0 1 0", "", &body), squares);
        let output = floats(&run(&module, &mut counting(image(Shape::D1, [1; 3], 1, 1), Sampler::default())).unwrap());
        [0, 1, 2, 8, 9, 63].map(|index| output[index])
    };
    assert_eq!(slopes("OpDPdxFine", true), [1.0, 1.0, 5.0, 17.0, 17.0, 125.0]);
    assert_eq!(slopes("OpDPdx", true), [1.0, 1.0, 5.0, 1.0, 1.0, 109.0]);
    assert_eq!(slopes("OpDPdyFine", true), [64.0, 80.0, 96.0, 64.0, 80.0, 944.0]);
    assert_eq!(slopes("OpFwidthCoarse", true), [65.0, 65.0, 101.0, 65.0, 65.0, 1037.0]);
    assert_eq!(slopes("OpDPdyFine", false), [4.0, 8.0, 4.0, 36.0, 40.0, 248.0]);
}
