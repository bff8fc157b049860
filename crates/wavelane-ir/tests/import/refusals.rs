//! Features that are refused by name, and invalid modules that must not reach the back end.

use wavelane_ir::ErrorKind::{self, Invalid, Unsupported};
use wavelane_ir::Options;
use wavelane_shapes::kernel;

use crate::{assert_refused, lower, lower_with};

#[test]
fn a_type_is_refused_by_name_but_only_if_it_is_used() {
    let types = [
        ("OpTypeImage %uint 1 0 0 0 2 33", "images (OpTypeImage)"),
        ("OpTypeCooperativeMatrixKHR %uint %u3 %u8 %u8 %u0", "cooperative matrices"),
        ("OpTypeFloat 16 0", "bfloat16"),
        ("OpTypeFloat 8 4214", "8-bit float"),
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
    assert_refused(&kernel("", "%x = OpDPdx %uint %lane; OpReturn"), Unsupported, "OpDPdx");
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
