//! What the checks find in kernels with images, and which of those kernels are refused.

use wavelane::{Binding, Dispatch, Format, Image, Interpreter, Options, Sampler, Shape};
use wavelane_shapes::assemble;

use crate::image_kernel::{assembly, counting, image, run, wgsl, with_quads};

const ROW: &str = "%uint 0 0 0 0 2 33";

fn row() -> Dispatch {
    counting(Image::new(Shape::D1, Format::R32Uint, [64, 1, 1]), Sampler::default())
}

/// `expected` is a part of the error, or empty if there must be none.
#[track_caller]
fn assert_report(module: &[u8], mut dispatch: Dispatch, expected: &str) {
    let report = run(module, &mut dispatch).err().map_or_else(String::new, |error| error.to_string());
    assert!(report.contains(expected) && report.is_empty() == expected.is_empty(), "not `{expected}` but `{report}`");
}

#[test]
fn texels_race_unless_a_barrier_covers_images() {
    let check = |body: &str, expected| {
        let globals = "@group(0) @binding(1) var t: texture_storage_2d<r32float, read_write>;";
        let dispatch = counting(image(Shape::D2, [8, 8, 1], 1, 1), Sampler::default());
        assert_report(&wgsl(globals, "64", body), dispatch, expected);
    };
    let barriers = [
        ("", "read of texel (7, 3) of binding 0.1 races with lane 31"),
        ("storageBarrier();", "covers only buffers; images need textureBarrier()"),
        ("workgroupBarrier();", "covers only shared memory"),
        ("textureBarrier();", ""),
    ];
    for (barrier, expected) in barriers {
        check(
            &format!(
                "textureStore(t, vec2(i % 8, i / 8), vec4(0.5)); {barrier} out[i] = textureLoad(t, vec2(7 - i % 8, 3));"
            ),
            expected,
        );
    }
    check("textureStore(t, vec2(1), vec4(0.5));", "");
    check("textureStore(t, vec2(1), vec4(f32(i)));", "write to texel (1, 1)");
    check("textureStore(t, vec2(8), vec4(f32(i)));", "");

    let body = "%texel = OpImageTexelPointer %to_texel %at0 %u3 %u0; %old = OpAtomicIAdd %uint %texel %u1 %u0 %u1";
    assert_report(&assemble(&assembly(ROW, "", body)), row(), "");
    let body = format!("{body}; %seen = OpImageRead %uint %first %lane");
    assert_report(&assemble(&assembly(ROW, "", &body)), row(), "read of texel 3 of binding 0.1 races with lane");
}

#[test]
fn an_element_must_be_in_its_array_and_be_bound() {
    let module = |index: &str| {
        let body = format!(
            "%at = OpAccessChain %to_image %images {index}; %chosen = OpLoad %image %at
            %size = OpImageQuerySize %uint %chosen; OpStore %out %size"
        );
        assemble(&assembly(ROW, "", &body))
    };
    assert_report(&module("%u2"), row(), "index 2 is outside its array");
    assert_report(&module("%low"), row(), "lane 1: binding 0.1[1] has no image");
    let mut with_null = row();
    with_null.bind(Binding { element: 1, ..1.into() }, Vec::new());
    assert_eq!(run(&module("%low"), &mut with_null).unwrap()[..2], [64, 0]);
}

#[test]
fn undefined_values_are_followed_through_images() {
    let globals = "%junk = OpUndef %uint; %uvec4 = OpTypeVector %uint 4";
    let cases = [
        ("OpImageWrite %first %lane %junk", "is stored in an image"),
        ("%v = OpCompositeConstruct %uvec4 %lane %junk %junk %junk; OpImageWrite %first %lane %v", ""),
        ("OpImageWrite %first %junk %u1", "picks a texel"),
        ("%x = OpImageRead %uint %first %junk", ""),
        ("%x = OpImageRead %uint %first %junk; OpStore %out %x", "is stored in a buffer"),
        ("%none = OpUndef %image; %x = OpImageRead %uint %none %lane", "picks an image"),
    ];
    for (body, expected) in cases {
        assert_report(&assemble(&assembly(ROW, globals, body)), row(), expected);
    }
}

#[test]
fn a_derivative_needs_its_quad() {
    let text = |op: &str| {
        let body = format!(
            "%f = OpConvertUToF %float %lane; OpSelectionMerge %join None; OpBranchConditional %odd %then %join
            %then = OpLabel; %d = {op} %float %f; %x = OpBitcast %uint %d; OpStore %out %x; OpBranch %join; %join = OpLabel"
        );
        assembly(ROW, "", &body)
    };
    assert_report(&with_quads(&text("OpDPdxFine"), true), row(), "lane 1 read it from lane 0, which was inactive");
    assert_report(&with_quads(&text("OpDPdyFine"), true), row(), "");
    assert_report(&assemble(&text("OpDPdyFine")), row(), "needs the execution mode DerivativeGroupQuadsKHR");
    let flat = text("OpDPdx").replace("64 1 1", "64 1 1; OpExecutionMode %main 5289");
    assert_report(&assemble(&flat), row(), "needs an even width and height");
}

#[test]
fn what_is_missing_is_refused_by_name() {
    let cases = [
        ("%float 1 0 0 1 2 0", "", "multisampled images"),
        ("%float 6 0 0 0 2 0", "", "subpass inputs"),
        ("%ulong 1 0 0 0 2 40", "", "images of 64-bit numbers"),
        (ROW, "%x = OpImageSparseRead %uint %first %lane", "sparse images"),
    ];
    for (ty, body, expected) in cases {
        assert_report(&assemble(&assembly(ty, "", body)), row(), expected);
    }
    let mut options = Options::default();
    options.target = "gfx942".into();
    let error = Interpreter::default().run(&assemble(&assembly(ROW, "", "")), &options, &mut row()).unwrap_err();
    assert!(error.to_string().contains("the target has no texture unit"), "{error}");
}
