//! What has no right form in the dialect is refused by name.

mod common;

use common::{PHYSICAL, Shader, breaks_after, nested_structs};
use spirv::{Capability, Decoration, ExecutionModel, StorageClass};
use wavelane_mlir::Error;

#[track_caller]
fn assert_refused(shader: Shader, name: &str) {
    let result = shader.write();
    assert!(matches!(&result, Err(Error::Lacks(what)) if what.contains(name)), "expected `{name}`: {result:?}");
}

/// Uses the type `%1`, which `globals` defines.
fn with_type(globals: &str) -> Shader {
    Shader::new(globals, "%2 = OpUndef %1")
}

#[test]
fn types() {
    for (globals, name) in [
        ("%1 = OpTypePointer Private %void", "OpTypePointer of void"),
        ("%long = OpTypeVector %uint 8; %1 = OpTypeStruct %long", "OpTypeStruct of vector<8xi32>"),
        ("%1 = OpTypeImage %float 1 0 0 0 0 0 0", "OpTypeImage"),
        ("%texels = OpTypeImage %float 5 0 0 0 1 0; %1 = OpTypeSampledImage %texels", "sampled image of DimBuffer"),
        ("%ulong = OpTypeInt 64 0; %n = OpConstant %ulong 4294967297L; %1 = OpTypeArray %uint %n", "4294967297 elem"),
        ("%n = OpSpecConstantOp %uint 134 %u1 %u0; %1 = OpTypeArray %uint %n", "array of an undefined length"),
        ("%1 = OpTypeFloat 32 9", "OpTypeFloat"),
    ] {
        assert_refused(with_type(globals), name);
    }
    let partial = with_type("%1 = OpTypeStruct %uint %uint").annotations("OpMemberDecorate %1 1 Offset 0");
    assert_refused(partial, "Offset on only some");
    let array = with_type("%1 = OpTypeArray %uint %u2");
    assert_refused(array.clone().annotations("OpDecorate %1 ArrayStride 0"), "ArrayStride of 0");
    assert_refused(array.decorate("%1", Decoration::Volatile), "decoration Volatile on OpTypeArray");
}

#[test]
fn operands_that_the_verifier_rejects() {
    let globals = "%spec = OpSpecConstant %uint 2; %half = OpTypeFloat 16; %bfloat = OpTypeFloat 16 0
        %uvec4 = OpTypeVector %uint 4; %vec8 = OpTypeVector %float 8; %vec4 = OpTypeVector %float 4
        %vec2 = OpTypeVector %float 2; %image = OpTypeImage %float 1 0 0 0 1 0; %sampled = OpTypeSampledImage %image
        %h = OpUndef %half; %f = OpUndef %float; %uv2 = OpUndef %uvec2; %uv4 = OpUndef %uvec4; %v2 = OpUndef %vec2
        %v4 = OpUndef %vec4; %v8 = OpUndef %vec8; %texture = OpUndef %sampled";
    for (body, name) in [
        ("%1 = OpFConvert %bfloat %h", "OpFConvert between types of one width"),
        ("%1 = OpUDot %uint %uv2 %uv2", "OpUDot whose result has fewer bits"),
        ("%1 = OpVectorTimesScalar %vec8 %v8 %f", "more than 4 components"),
        ("%1 = OpImageSampleExplicitLod %vec4 %texture %v4 4 %v2 %v2", "Grad and a coordinate that has unused"),
        ("%1 = OpGroupBroadcast %uint %u2 %lane %uv4", "id of more than 3 components"),
        ("%1 = OpGroupIAdd %uint %u1 0 %lane", "OpGroupIAdd in the Device scope"),
        ("%1 = OpGroupNonUniformAny %bool %u2 %odd", "OpGroupNonUniformAny in the Workgroup scope"),
        ("%1 = OpGroupNonUniformIAdd %uint %u3 3 %lane %spec", "cluster size that is not a constant"),
        ("%1 = OpGroupNonUniformRotateKHR %uint %u3 %lane %u1 %u3", "cluster size of 3"),
        ("%1 = OpGroupNonUniformQuadSwap %uint %u3 %lane %spec", "direction that is not a constant"),
        ("%1 = OpGroupNonUniformBroadcast %uint %u3 %lane %low", "lane that is not a constant"),
        ("%1 = OpImageFetch %vec4 %texture %uv2 2 %u1", "OpImageFetch with Lod"),
        ("OpMemoryBarrier %u1 %u1", "memory semantics 0x1"),
        ("%1 = OpLoad %uint %out 2 3", "alignment of 3"),
    ] {
        assert_refused(Shader::new(globals, body), name);
    }
}

#[test]
fn a_bitcast_of_a_pointer_needs_an_integer_of_its_width() {
    assert_refused(Shader::new("", "%1 = OpBitcast %physical %lane").physical(), "between a pointer and i32");
    let halves = Shader::new("%1 = OpUndef %uvec2", "%2 = OpBitcast %physical %1").physical();
    assert_refused(halves.replace("OpCapability Int64", ""), "without the Int64 capability");
}

#[test]
fn only_an_address_can_step_by_a_stride() {
    let step = Shader::new("", "%1 = OpPtrAccessChain %to_word %out %u1");
    assert_refused(step.annotations("OpDecorate %to_word ArrayStride 8"), "ArrayStride on a pointer");
}

#[test]
fn a_pointer_that_would_make_a_nested_struct_a_block() {
    let passed = nested_structs("", "%1 = OpFunctionCall %void %callee %element").callee("%to_outer");
    assert_refused(passed, "StorageBuffer pointer to a struct that cannot be a Block");
}

#[test]
fn a_struct_can_be_made_a_block_once() {
    let globals = format!("%lone = OpTypeStruct %uint; %1 = OpTypePointer {PHYSICAL} %lone");
    let once = with_type(&globals).physical();
    assert_refused(once.clone(), "cannot be a Block");
    let once = once.annotations("OpMemberDecorate %lone 0 Offset 0");
    assert!(once.write().is_ok());
    let twice = once.replace("%main =", "%3 = OpTypePointer StorageBuffer %lone; %main =").callee("%3");
    assert_refused(twice, "cannot be a Block");
}

#[test]
fn decorations_that_would_be_lost() {
    let plain = Shader::new("", "").physical();
    let volatile = plain.clone().callee("%to_word").decorate("%parameter", Decoration::Volatile);
    assert_refused(volatile, "decoration Volatile on a parameter");
    assert_refused(plain.callee("%physical").decorate("%parameter", Decoration::Coherent), "both Coherent and Aliased");
    let array = Shader::new("%array = OpTypeArray %physical %u2; %local = OpTypePointer Function %array", "");
    assert_refused(array.physical().callee("%local"), "points to an array of physical pointers");

    let non_uniform = |body| Shader::new("", body).decorate("%1", Decoration::NonUniform);
    assert_refused(non_uniform("%1 = OpCopyObject %to_word %out"), "decoration NonUniform on OpCopyObject");
    assert!(non_uniform("%1 = OpCopyObject %uint %lane").write().is_ok());
    let folded = nested_structs("", "").decorate("%element", Decoration::NonUniform);
    assert_refused(folded, "decoration NonUniform on OpAccessChain");
}

#[test]
fn an_initialiser_of_an_output_that_invocations_share() {
    let class = StorageClass::Output as u32;
    let globals = format!("%to_output = OpTypePointer {class} %uint; %1 = OpVariable %to_output {class} %u1");
    let stage = |model: ExecutionModel| {
        Shader::new(&globals, "").replace("GLCompute %main \"main\"", &format!("{} %main \"main\" %1", model as u32))
    };
    assert!(stage(ExecutionModel::Vertex).write().unwrap().contains("spirv.Store \"Output\""));
    assert_refused(stage(ExecutionModel::TessellationControl), "output that TessellationControl invocations share");
}

#[test]
fn a_value_that_can_only_be_stored_cannot_leave_a_region() {
    let globals = "%half = OpTypeFloat 16; %to_half = OpTypePointer Private %half; %1 = OpVariable %to_half Private";
    let shader = Shader::new(globals, &breaks_after("%2 = OpLoad %half %1", "%3 = OpFConvert %float %2"));
    assert!(shader.clone().capability(Capability::Float16).write().is_ok());
    assert_refused(shader, "yield f16 from a region");
}

#[test]
fn a_layout_stays_out_of_the_function_class() {
    let shader = nested_structs("", &breaks_after("%1 = OpLoad %outer %element", "%2 = OpPhi %outer %1 %leave"));
    assert!(shader.clone().version(4).write().is_ok());
    assert_refused(shader.version(5), "explicit layout in a loop's merge block");
}
