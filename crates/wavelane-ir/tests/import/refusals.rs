//! Features that are refused by name, and invalid modules that must not reach the back end.

use wavelane_ir::ErrorKind::{self, Invalid, Unsupported};
use wavelane_ir::Options;
use wavelane_shapes::kernel;

use crate::{assert_refused, lower, lower_with};

#[test]
fn a_type_is_refused_by_name_but_only_if_it_is_used() {
    let types = [
        ("OpTypeImage %uint 1 0 0 0 2 33", "images and samplers in variables"),
        ("OpTypeCooperativeMatrixKHR %uint %u3 %u4 %u8 %u0", "a matrix A of 4x8 32-bit integers; this target's"),
        ("OpTypeCooperativeMatrixKHR %uint %u2 %u8 %u8 %u0", "any scope but the subgroup"),
        ("OpTypeCooperativeMatrixNV %uint %u3 %u8 %u8", "OpTypeCooperativeMatrixNV"),
        ("OpTypeFloat 32 77", "32-bit floats of encoding 77"),
        ("OpTypeInt 4 0", "4-bit integers"),
        ("OpTypeVector %uint 8", "length 8"),
    ];
    for (declaration, words) in types {
        let globals = format!("%t = {declaration}; %to_t = OpTypePointer Private %t; %v = OpVariable %to_t Private");
        assert_refused(&kernel(&globals, "%x = OpLoad %t %v; OpReturn"), Unsupported, words);
        lower(&kernel(&globals, "OpReturn")).unwrap();
    }
}

#[test]
fn stages_modes_and_instructions_are_refused_by_name() {
    let plain = kernel("", "OpReturn");
    assert_refused(&plain.replace("GLCompute", "4"), Unsupported, "Fragment stage");
    assert_refused(&plain.replace("64 1 1", "64 1 1; OpExecutionMode %main 4463 32"), Unsupported, "RoundingModeRTZ");
    assert_refused(&plain.replace("LocalInvocationIndex", "42"), Unsupported, "VertexIndex");
    assert_refused(&kernel("", "%x = OpIsHelperInvocationEXT %bool; OpReturn"), Unsupported, "OpIsHelperInvocation");
    assert_refused(&kernel("", "OpKill"), Unsupported, "OpKill");
}

#[test]
fn an_entry_point_is_chosen_by_name() {
    let text =
        kernel("", "OpReturn").replace("OpExecutionMode", "OpEntryPoint GLCompute %main \"twin\"\nOpExecutionMode");
    assert_refused(&text, ErrorKind::Options, "`main`, `twin`");
    let named = |name: &str| lower_with(&text, &Options { entry: Some(name.into()), ..Options::default() });
    assert_eq!(named("twin").unwrap().interface.name, "twin");
    assert!(named("other").unwrap_err().to_string().contains("there is no entry point `other`"));
}

#[test]
fn recursion_is_refused() {
    assert_refused(&kernel("", "%x = OpFunctionCall %void %main; OpReturn"), Invalid, "recursion");
}

#[test]
fn operands_must_have_the_right_types() {
    let bodies = [
        "%x = OpIAdd %uint %lane %wide",
        "%x = OpIAdd %ulong %lane %lane",
        "%x = OpFAdd %uint %lane %lane",
        "%x = OpSelect %uint %lane %u1 %u2",
        "%x = OpBitcast %ulong %lane",
        "%x = OpCompositeConstruct %uvec2 %lane",
        "%x = OpLoad %ulong %index",
    ];
    let globals = "%ulong = OpTypeInt 64 0; %wide = OpConstant %ulong 1L; %uvec2 = OpTypeVector %uint 2";
    for body in bodies {
        assert_refused(&kernel(globals, &format!("{body}; OpReturn")), Invalid, "wrong type");
    }
}

#[test]
fn small_floats_are_never_taken_for_halves_or_bytes() {
    for ty in ["16 0", "8 4214", "8 4215"] {
        let globals = format!("%t = OpTypeFloat {ty}; %one = OpConstant %t 1");
        for body in ["%x = OpFAdd %t %one %one", "%x = OpIAdd %t %one %one", "%x = OpFOrdEqual %bool %one %one"] {
            assert_refused(&kernel(&globals, &format!("{body}; OpReturn")), Invalid, "convert them first");
        }
    }
}

#[test]
fn a_product_of_matrices_must_be_one_of_the_targets() {
    let globals = "%byte = OpTypeInt 8 0; %half = OpTypeFloat 16; %side = OpConstant %uint 16
        %a = OpTypeCooperativeMatrixKHR %byte %u3 %side %side %u0; %b = OpTypeCooperativeMatrixKHR %byte %u3 %side %side %u1
        %c = OpTypeCooperativeMatrixKHR %uint %u3 %side %side %u2; %h = OpTypeCooperativeMatrixKHR %half %u3 %side %side %u2
        %a0 = OpConstantNull %a; %b0 = OpConstantNull %b; %c0 = OpConstantNull %c; %h0 = OpConstantNull %h";
    let product = |operands: &str| kernel(globals, &format!("%x = OpCooperativeMatrixMulAddKHR {operands}; OpReturn"));
    lower(&product("%c %a0 %b0 %c0 1")).unwrap();
    assert_refused(&product("%h %a0 %b0 %h0 3"), Unsupported, "the product 16x16x16 i8*i8+f16; this target's");
    assert_refused(&product("%c %a0 %b0 %c0 19"), Unsupported, "the saturating product 16x16x16 i8*i8+u32");
    assert_refused(&product("%c %a0 %b0 %h0"), Unsupported, "addend and result differ");
    assert_refused(&product("%c %b0 %a0 %c0"), Invalid, "do not fit together");
}

#[test]
fn a_definition_must_dominate_its_uses() {
    let after = |otherwise: &str| {
        kernel(
            "",
            &format!(
                "OpSelectionMerge %end None; OpBranchConditional %odd %then %else
                %then = OpLabel; %x = OpIMul %uint %lane %lane; OpBranch %end
                %else = OpLabel; {otherwise}; %end = OpLabel; OpStore %out %x; OpReturn"
            ),
        )
    };
    lower(&after("OpReturn")).unwrap();
    assert_refused(&after("OpBranch %end"), Invalid, "on every path");
    assert_refused(&after("OpStore %out %x; OpReturn"), Invalid, "on every path");
}
