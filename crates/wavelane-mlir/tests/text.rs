//! What the text says, and what is refused, without MLIR at hand.

use wavelane_mlir::{Error, MAX_DEPTH, Result};
use wavelane_shapes::{assemble, kernel, nest};
use wavelane_spirv::Module;

fn write(assembly: &str) -> Result<String> {
    wavelane_mlir::write(&Module::parse(&assemble(assembly)).unwrap(), &[])
}

/// The lines from the first region on, without their indentation.
fn regions(body: &str) -> String {
    let text = write(&kernel("", body)).unwrap();
    let lines = text.lines().map(str::trim).skip_while(|line| !line.contains("mlir.loop"));
    lines.take_while(|line| *line != "spirv.Return").collect::<Vec<_>>().join("\n")
}

#[test]
fn a_loop_of_one_block_gets_a_continue_block() {
    let text = regions(
        "OpBranch %1; %1 = OpLabel; %3 = OpLoad %uint %out; %4 = OpIEqual %bool %3 %3
        OpLoopMerge %2 %1 Unroll; OpBranchConditional %4 %2 %1; %2 = OpLabel; OpReturn",
    );
    assert!(text.starts_with("spirv.mlir.loop control(Unroll) {\nspirv.Branch ^header1\n^header1:\n"), "{text}");
    let end = "spirv.BranchConditional %4, ^merge2, ^continue1\n^continue1:\nspirv.Branch ^header1\n^merge2:";
    assert!(text.contains(end), "{text}");
}

#[test]
fn a_value_that_leaves_by_a_break_is_yielded_by_each_region() {
    let text = regions(
        "OpBranch %1; %1 = OpLabel; OpLoopMerge %6 %5 None; OpBranch %2
        %2 = OpLabel; OpSelectionMerge %4 None; OpBranchConditional %odd %3 %4
        %3 = OpLabel; %7 = OpIAdd %uint %lane %lane; OpBranch %6
        %4 = OpLabel; OpBranch %5; %5 = OpLabel; OpBranch %1; %6 = OpLabel; OpStore %out %7; OpReturn",
    );
    let results = |operation: &str| text.split_once(operation).expect(&text).0.lines().last().unwrap();
    let (flag, value) = results(" = spirv.mlir.selection -> i1, i32 {").split_once(", ").unwrap();
    assert!(
        text.contains(", %7 : i1, i32)") && text.contains(&format!("BranchConditional {flag}, ^merge6,")),
        "{text}"
    );
    assert!(text.contains(&format!("^merge6:\nspirv.mlir.merge {value} : i32\n")), "{text}");
    assert!(text.ends_with(&format!(", {} : i32", results(" = spirv.mlir.loop -> i32 {"))), "{text}");
}

#[test]
fn operands_of_mixed_sign_are_cast() {
    let text =
        write(&kernel("%int = OpTypeInt 32 1", "%1 = OpLoad %uint %out; %2 = OpSNegate %int %1; OpReturn")).unwrap();
    assert!(text.contains("spirv.Bitcast %1 : i32 to si32") && text.contains("%2 = spirv.SNegate %"), "{text}");
}

#[test]
fn a_buffer_block_moves_to_the_storage_buffer_class() {
    let old =
        kernel("", "OpStore %out %u1; OpReturn").replace(" Block", " BufferBlock").replace("StorageBuffer", "Uniform");
    assert_eq!(write(&old), write(&kernel("", "OpStore %out %u1; OpReturn")));
}

#[test]
fn floats_keep_their_bits_and_names_stay_text() {
    let globals =
        "%float = OpTypeFloat 32; %half = OpConstant %float 1056964608; %tenth = OpConstant %float 1036831949";
    let assembly = kernel(globals, "%1 = OpFAdd %float %half %tenth; OpReturn").replace("\"main\"", r#""é"\n""#);
    let text = write(&assembly).unwrap();
    assert!(text.contains("Constant 0.5 : f32") && text.contains("Constant 0x3DCCCCCD : f32"), "{text}");
    assert!(text.contains(r#"spirv.func @"\C3\A9\22\0A"()"#), "{text}");
}

#[test]
fn what_the_dialect_lacks_is_named() {
    for (globals, body, name) in [
        ("OpExtension \"SPV_KHR_maximal_reconvergence\"", "", "extension SPV_KHR_maximal_reconvergence"),
        ("%fp8 = OpTypeFloat 8 4214", "%1 = OpUndef %fp8", "OpTypeFloat"),
        ("%sampler = OpTypeSampler", "%1 = OpUndef %sampler", "OpTypeSampler"),
        ("OpDecorate %1 5300", "%1 = OpIAdd %uint %lane %lane", "decoration NonUniform on OpIAdd"),
    ] {
        let result = write(&kernel(globals, &format!("{body}; OpReturn")));
        assert!(matches!(&result, Err(Error::Lacks(what)) if what.contains(name)), "{result:?}");
    }
}

#[test]
fn depth_has_a_limit() {
    assert!(write(&nest(MAX_DEPTH as usize)).is_ok());
    assert_eq!(write(&nest(MAX_DEPTH as usize + 1)), Err(Error::TooDeep));
}
