//! The forms of image instructions that GLSL and WGSL cannot spell.

use wavelane::{Binding, Dispatch, Filter, Format, Image, Sampler, Shape};
use wavelane_shapes::{BUFFER_BYTES, assemble, kernel};

use crate::case::{Case, bytes_of, same_words};
use crate::settings::{sweep, textured_machines};

const DECORATIONS: &str = "OpDecorate %planes DescriptorSet 0; OpDecorate %planes Binding 1
    OpDecorate %state DescriptorSet 0; OpDecorate %state Binding 2
    OpDecorate %cells DescriptorSet 0; OpDecorate %cells Binding 3; OpDecorate %words";

const GLOBALS: &str = "%float = OpTypeFloat 32; %vec2 = OpTypeVector %float 2; %vec4 = OpTypeVector %float 4
    %half = OpTypeFloat 16; %half2 = OpTypeVector %half 2; %half4 = OpTypeVector %half 4; %int = OpTypeInt 32 1
    %short = OpTypeInt 16 1; %short2 = OpTypeVector %short 2; %uvec2 = OpTypeVector %uint 2
    %f0 = OpConstant %float 0; %sixteenth = OpConstant %float 1031798784
    %plane = OpTypeImage %float 1 0 0 0 1 0; %combined = OpTypeSampledImage %plane; %pair = OpTypeArray %plane %u2
    %to_pair = OpTypePointer 0 %pair; %planes = OpVariable %to_pair 0; %to_plane = OpTypePointer 0 %plane
    %sampler = OpTypeSampler; %to_sampler = OpTypePointer 0 %sampler; %state = OpVariable %to_sampler 0
    %row = OpTypeImage %int 0 0 0 0 2 24; %to_row = OpTypePointer 0 %row; %cells = OpVariable %to_row 0
    %to_texel = OpTypePointer 11 %int";

/// `%ij` is a texel, or lies before the first, and `%st` is a place at which weights are exact.
const PROLOGUE: &str = "%at0 = OpAccessChain %to_plane %planes %u0; %first = OpLoad %plane %at0
    %at1 = OpAccessChain %to_plane %planes %u1; %second = OpLoad %plane %at1; %filter = OpLoad %sampler %state
    %both = OpSampledImage %combined %first %filter; %all_cells = OpLoad %row %cells; %back = OpISub %uint %lane %u9
    %column = OpUMod %uint %lane %u7; %i = OpISub %uint %column %u1; %j = OpUDiv %uint %lane %u15
    %ij = OpCompositeConstruct %uvec2 %i %j; %xy = OpConvertSToF %vec2 %ij; %st = OpVectorTimesScalar %vec2 %xy %sixteenth";

const RED: &str = "%red = OpCompositeExtract %float %colour 0; %x = OpBitcast %uint %red";
const TWO_HALVES: &str = "%bits = OpBitcast %uvec2 %colour; %x = OpCompositeExtract %uint %bits 0";
const TEXEL: &str = "%texel = OpImageTexelPointer %to_texel %cells %back %u0";

/// Each defines `%x`.
const BODIES: &[&str] = &[
    "%narrow = OpSConvert %short2 %ij; %colour = OpImageFetch %half4 %first %narrow 2 %u0; TWO_HALVES",
    "%narrow = OpFConvert %half2 %st; %colour = OpImageSampleExplicitLod %half4 %both %narrow 2 %f0; TWO_HALVES",
    "%colour = OpImageSampleExplicitLod %vec4 %both %st 18 %f0 %ij; RED",
    "%colour = OpImageFetch %vec4 %first %ij 18 %u0 %ij; RED",
    "%inner = OpImage %plane %both; %colour = OpImageFetch %vec4 %inner %ij 2 %u0; RED",
    "%copy = OpCopyObject %plane %second; %colour = OpImageFetch %vec4 %copy %ij 2 %u0; RED",
    "%narrow = OpSConvert %short %back; OpImageWrite %all_cells %lane %narrow 4096; %x = OpCopyObject %uint %lane",
    "%narrow = OpSConvert %short %back; OpImageWrite %all_cells %narrow %narrow 8192; %x = OpCopyObject %uint %lane",
    "%narrow = OpImageRead %short %all_cells %back 20480; %x = OpSConvert %uint %narrow",
    "TEXEL; %old = OpAtomicIIncrement %int %texel %u1 %u0; %x = OpBitcast %uint %old",
    "TEXEL; %old = OpAtomicIDecrement %int %texel %u1 %u0; %x = OpBitcast %uint %old",
    "TEXEL; %by = OpBitcast %int %lane; %old = OpAtomicISub %int %texel %u1 %u0 %by; %x = OpBitcast %uint %old",
];

fn dispatch() -> Dispatch {
    let (mut dispatch, mut sampler) = (Dispatch::new([1; 3]), Sampler::default());
    sampler.mag_filter = Filter::Linear;
    dispatch.bind(0, vec![0; BUFFER_BYTES]).bind_sampler(2, sampler);
    for element in 0..2 {
        let texels = bytes_of((0..32).map(|count| ((count + 32 * element) as f32).to_bits()));
        let image = Image::new(Shape::D2, Format::R32G32Float, [4, 4, 1]);
        dispatch.bind_image(Binding { element, ..1.into() }, image, texels);
    }
    dispatch.bind_image(3, Image::new(Shape::D1, Format::R32Sint, [40, 1, 1]), bytes_of((-20..20).map(|it| it as u32)));
    dispatch
}

#[test]
fn rare_forms_agree() {
    sweep("rare forms of image instructions agree", BODIES, |body| {
        let body = body.replace("RED", RED).replace("TWO_HALVES", TWO_HALVES).replace("TEXEL", TEXEL);
        let text = kernel(GLOBALS, &format!("{PROLOGUE}; {body}; OpStore %out %x; OpReturn"));
        let case =
            Case::with_dispatch("images-rare", assemble(&text.replace("OpDecorate %words", DECORATIONS)), dispatch());
        let expected = case.interpret(32)?;
        case.emulate(&textured_machines(), |actual| {
            expected.buffers().zip(actual.buffers()).try_for_each(|(expected, actual)| same_words(expected.1, actual.1))
        })
    });
}
