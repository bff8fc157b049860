//! The arguments of images and samplers, what may be assumed of their texels, and what is refused.

use wavelane_ir::ErrorKind::{Invalid, Unsupported};
use wavelane_ir::{ArgumentKind, Coherence, DescriptorArgument, Frontend, Op, Options, PassControl, Resource};
use wavelane_shapes::{assemble, mutate};
use wavelane_spirv::Module;

use crate::{assert_refused, decorated, lower, lower_with};

/// The operands of `OpTypeImage` after the texel's type.
const PLAIN: &str = "1 0 0 0 1 0";

/// A kernel with `%picture` of that type, an array `%samplers`, and `%counts`, a storage image of words.
fn kernel(image: &str, body: &str) -> String {
    decorated(
        "OpDecorate %picture Binding 5; OpDecorate %samplers Binding 3; OpDecorate %counts Binding 4",
        &format!(
            "%float = OpTypeFloat 32; %vec4 = OpTypeVector %float 4; %uvec4 = OpTypeVector %uint 4
            %image = OpTypeImage %float {image}; %to_image = OpTypePointer 0 %image; %picture = OpVariable %to_image 0
            %sampler = OpTypeSampler; %to_sampler = OpTypePointer 0 %sampler; %both = OpTypeSampledImage %image
            %all = OpTypeArray %sampler %u9; %to_all = OpTypePointer 0 %all; %samplers = OpVariable %to_all 0
            %storage = OpTypeImage %uint 1 0 0 0 2 33; %to_storage = OpTypePointer 0 %storage
            %counts = OpVariable %to_storage 0; %to_texel = OpTypePointer 11 %uint"
        ),
        &format!(
            "%f = OpConvertUToF %float %lane; %uv = OpCompositeConstruct %vec4 %f %f %f %f
            %xy = OpCompositeConstruct %uvec4 %lane %low %lane %low; %i = OpLoad %image %picture
            {body}
            %red = OpCompositeExtract %float %colour 0; %bits = OpBitcast %uint %red; OpStore %out %bits; OpReturn"
        ),
    )
}

const COMBINE: &str =
    "%p = OpAccessChain %to_sampler %samplers %low; %s = OpLoad %sampler %p; %c = OpSampledImage %both %i %s";
const FETCH: &str = "%colour = OpImageFetch %vec4 %i %xy";
const COUNT: &str = "%t = OpImageTexelPointer %to_texel %counts %xy %u0; %old = OpAtomicIAdd %uint %t %u1 %u0 %lane";

#[test]
fn descriptors_follow_the_buffers_in_order_of_binding() {
    let body = format!("{COUNT}; {COMBINE}; %colour = OpImageSampleExplicitLod %vec4 %c %uv 2 %f");
    let interface = lower(&kernel(PLAIN, &body)).unwrap().interface;
    let found = interface.arguments.iter().map(|argument| match argument.kind {
        ArgumentKind::Descriptor(DescriptorArgument { binding, resource, is_table, .. }) => {
            (argument.offset, argument.size, Some((binding, resource == Resource::Sampler, is_table)))
        }
        _ => (argument.offset, argument.size, None),
    });
    let expected = [
        (0, 8, None),
        (8, 8, Some((3, true, true))),
        (16, 32, Some((4, false, false))),
        (48, 32, Some((5, false, false))),
    ];
    assert_eq!(found.collect::<Vec<_>>(), expected);
    assert_eq!(interface.layout_version(), 2);
}

#[test]
fn a_kernel_that_uses_none_of_its_images_keeps_the_first_layout_and_needs_no_texture_unit() {
    let text = kernel(PLAIN, "%colour = OpCopyObject %vec4 %uv").replace("%i = OpLoad %image %picture", "");
    let kernel = lower_with(&text, &Options { texture_unit: None, ..Options::default() }).unwrap();
    assert_eq!(kernel.interface.layout_version(), 1);
}

#[test]
fn a_sampled_image_is_constant_unless_it_may_show_what_is_written() {
    let coherence = |aliased_buffers| {
        let kernel = lower_with(&kernel(PLAIN, FETCH), &Options { aliased_buffers, ..Options::default() }).unwrap();
        kernel.insts.iter().find_map(|inst| if let Op::Image(op) = inst.op { Some(op.coherence) } else { None })
    };
    assert_eq!([false, true].map(coherence), [Some(Coherence::Constant), Some(Coherence::Plain)]);
}

#[test]
fn a_storage_image_is_constant_unless_it_is_written() {
    let coherence = |text: &str| {
        let mut ops = lower(text).unwrap().insts.into_iter().map(|inst| inst.op);
        ops.find_map(|op| if let Op::Image(op) = op { Some(op.coherence) } else { None }).unwrap()
    };
    let after_read = |rest: &str| {
        let read = "%colour = OpImageRead %vec4 %i %xy; %w = OpLoad %storage %counts";
        kernel("1 0 0 0 2 1", &format!("{read}; {rest}"))
    };
    let writes_other = after_read("OpImageWrite %w %xy %lane");
    assert_eq!(coherence(&writes_other), Coherence::Constant);
    assert_eq!(coherence(&after_read(COUNT)), Coherence::Constant);
    assert_eq!(coherence(&writes_other.replace("%counts Binding 4", "%counts Binding 5")), Coherence::Plain);
    assert_eq!(coherence(&after_read("OpImageWrite %i %xy %uv")), Coherence::Plain);
    assert_eq!(coherence(&after_read("%j = OpCopyObject %image %i; OpImageWrite %j %xy %uv")), Coherence::Plain);
}

#[test]
fn an_image_may_be_returned_and_a_variable_of_one_may_go_unused() {
    let call = "%j = OpFunctionCall %image %get; %colour = OpImageFetch %vec4 %j %xy";
    let types = "%gives = OpTypeFunction %image; %to_local = OpTypePointer 7 %image; %sampler = OpTypeSampler";
    let with_getter = |body: &str| {
        let getter = format!(
            "OpFunctionEnd; %get = OpFunction %image 0 %gives; %start = OpLabel; %local = OpVariable %to_local 7
            %nothing = OpUndef %image; %got = OpLoad %image %picture; {body}; OpFunctionEnd"
        );
        kernel(PLAIN, call).replace("%sampler = OpTypeSampler", types).replace("OpFunctionEnd", &getter)
    };
    let direct = lower(&kernel(PLAIN, FETCH)).unwrap();
    assert_eq!(lower(&with_getter("OpReturnValue %got")).unwrap().insts, direct.insts);
    assert_refused(&with_getter("OpStore %local %got; OpReturnValue %got"), Unsupported, "in variables");
}

#[test]
fn what_the_compiler_lacks_is_refused_by_name() {
    assert_refused(&kernel("1 0 0 1 1 0", FETCH), Unsupported, "multisampled images");
    assert_refused(&kernel("6 0 0 0 2 0", FETCH), Unsupported, "SubpassData");
    assert_refused(&kernel("1 0 0 0 2 40", FETCH), Unsupported, "R64ui");
    assert_refused(&kernel(PLAIN, &FETCH.replace("Fetch", "SparseFetch")), Unsupported, "sparse images");
    assert_refused(
        &kernel(PLAIN, &format!("%j = OpSelect %image %odd %i %i; {FETCH}")),
        Unsupported,
        "chosen at run time",
    );
    let of_type = |ty: &str| kernel(PLAIN, FETCH).replace(&format!("OpTypeImage %float {PLAIN}"), ty);
    assert_refused(&of_type("OpTypeAccelerationStructureKHR"), Unsupported, "ray queries");
    let refusal = lower_with(&kernel(PLAIN, FETCH), &Options { texture_unit: None, ..Options::default() }).unwrap_err();
    assert!(refusal.kind() == Unsupported && refusal.to_string().contains("no texture unit"), "{refusal}");
}

#[test]
fn what_vulkan_forbids_is_invalid() {
    let implicit = kernel(PLAIN, &format!("{COMBINE}; %colour = OpImageSampleImplicitLod %vec4 %c %uv"));
    assert_refused(&implicit, Invalid, "DerivativeGroupQuadsKHR");
    let in_quads = |size| implicit.replace("64 1 1", &format!("{size}; OpExecutionMode %main 5289"));
    lower(&in_quads("8 8 1")).unwrap();
    assert_refused(&in_quads("64 1 1"), Invalid, "needs an even width and height");
    assert_refused(&kernel(PLAIN, &format!("OpImageWrite %i %xy %uv; {FETCH}")), Invalid, "needs a storage image");
    let offset = format!("{COMBINE}; %colour = OpImageSampleExplicitLod %vec4 %c %uv 18 %f %xy");
    assert_refused(&kernel("3 0 0 0 1 0", &offset), Invalid, "cannot take these operands for a cube");
}

#[test]
fn damaged_image_instructions_never_give_a_malformed_kernel() {
    let body = format!(
        "{COUNT}; {COMBINE}; %a = OpImageSampleExplicitLod %vec4 %c %uv 132 %uv %uv %f; %b = OpImageGather %vec4 %c %a %u2
        %d = OpImageSampleDrefExplicitLod %float %c %b %f 2 %f; %e = OpImage %image %c; %n = OpImageQueryLevels %uint %e
        %w = OpLoad %storage %counts; OpImageWrite %w %xy %n; %colour = OpImageSampleExplicitLod %vec4 %c %b 2 %d"
    );
    let (mut frontend, mut accepted) = (Frontend::default(), 0);
    for image in ["1 0 1 0 1 0", "3 0 1 0 1 0"] {
        let original = assemble(&kernel(image, &body));
        for module in (0..3000).filter_map(|seed| Module::parse(&mutate(&original, seed)).ok()) {
            if let Ok(kernel) = frontend.lower(&module, &Options::default(), &mut PassControl::default()) {
                assert_eq!(kernel.verify(), Ok(()), "{kernel}");
                accepted += 1;
            }
        }
    }
    assert!(accepted > 250, "only {accepted} modules were accepted");
}
