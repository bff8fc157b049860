//! What MLIR would reject, or serialise wrongly, if it were written as it stands.

mod common;

use common::tools::{assert_survives, round_trip};
use common::{PHYSICAL, Shader, breaks_after, glsl, nested_structs};
use spirv::{Capability, Decoration, GlslStd450Op};
use wavelane_shapes::mutate;
use wavelane_spirv::Module;

struct Case {
    name: &'static str,
    shader: Shader,
    present: &'static [&'static str],
    absent: &'static [&'static str],
    /// Whether it writes to the buffer, so that its meaning can be compared.
    is_run: bool,
}

impl Case {
    fn new(name: &'static str, shader: Shader, present: &'static [&'static str]) -> Self {
        Self { name, shader, present, absent: &[], is_run: false }
    }

    fn without(self, absent: &'static [&'static str]) -> Self {
        Self { absent, ..self }
    }

    fn run(self) -> Self {
        Self { is_run: true, ..self }
    }
}

fn signs() -> Vec<Case> {
    let signed = |op| {
        let body = format!(
            "%1 = OpSNegate %int %lane; %2 = OpExtInst %int {} %1; %3 = OpBitcast %uint %2; OpStore %out %3",
            glsl(op)
        );
        Shader::new("", &body)
    };
    let packing = format!(
        "%1 = OpBitcast %int %lane; %2 = OpExtInst %vec2 {} %1; %3 = OpExtInst %int {} %2
        %4 = OpBitcast %uint %3; OpStore %out %4",
        glsl(GlslStd450Op::UnpackHalf2x16),
        glsl(GlslStd450Op::PackHalf2x16)
    );
    let dot = Shader::new(
        "%ivec2 = OpTypeVector %int 2; %1 = OpUndef %ivec2; %2 = OpUndef %uvec2",
        "%3 = OpSUDot %ulong %1 %2",
    );
    let dot = dot.physical().capability(Capability::DotProduct).capability(Capability::DotProductInputAll);
    vec![
        Case::new("FindSMsb", signed(GlslStd450Op::FindSMsb), &["GL.FindSMsb", ": (i32) -> i32"]).run(),
        Case::new("FindUMsb", signed(GlslStd450Op::FindUMsb), &["GL.FindUMsb", ": (i32) -> i32"]).run(),
        Case::new(
            "signed packing",
            Shader::new("%vec2 = OpTypeVector %float 2", &packing),
            &["(i32) -> vector<2xf32>", "(vector<2xf32>) -> i32"],
        )
        .run(),
        Case::new("SUDot", dot.extension("SPV_KHR_integer_dot_product"), &["(vector<2xi32>, vector<2xi32>) -> i64"]),
    ]
}

fn pointers() -> Vec<Case> {
    let address = "%long = OpTypeInt 64 1; %1 = OpConstant %long 64L; %2 = OpUndef %uvec2";
    let array = "%array = OpTypeArray %physical %u2; %local = OpTypePointer Function %array";
    vec![
        Case::new(
            "a signed address",
            Shader::new(address, "%3 = OpConvertUToPtr %physical %1").physical(),
            &["(i64) -> !spirv.ptr"],
        ),
        Case::new(
            "bitcasts of pointers",
            Shader::new(address, "%3 = OpBitcast %physical %2; %4 = OpBitcast %long %3").physical(),
            &["vector<2xi32> to i64", "spirv.ConvertUToPtr", "spirv.ConvertPtrToU", "i64 to si64"],
        ),
        Case::new(
            "a local array of pointers",
            Shader::new(array, "").replace("%lane =", "%1 = OpVariable %local Function; %lane =").physical(),
            &["spirv.Variable {aliased_pointer}"],
        ),
        Case::new(
            "a huge alignment",
            Shader::new("", "%1 = OpLoad %uint %out 2 2147483648"),
            &["[\"Aligned\", 1073741824]"],
        ),
    ]
}

fn structs() -> Vec<Case> {
    const NO_POINTER: &[&str] = &["-> !spirv.ptr<!struct"];
    let edit = "%1 = OpLoad %outer %element; %2 = OpCompositeExtract %uint %1 1 1 0
        %3 = OpCompositeInsert %outer %2 %1 0; %4 = OpCompositeInsert %outer %lane %3 1 0; OpStore %element %4";
    let escape = breaks_after(
        "%1 = OpIAdd %uint %lane %u0; %2 = OpAccessChain %to_inner %buffer %u0 %1 %u1; %3 = OpCopyObject %to_inner %2",
        "%4 = OpAccessChain %to_word %3 %u0; OpStore %4 %lane",
    );
    let copy = "%1 = OpAccessChain %to_inner %element %u1; %2 = OpAccessChain %to_inner %buffer %u0 %u0 %u1
        %5 = OpIEqual %bool %lane %u1; OpSelectionMerge %4 None; OpBranchConditional %5 %3 %4
        %3 = OpLabel; OpCopyMemory %1 %2; OpBranch %4; %4 = OpLabel";
    let physical = format!(
        "%to_far = OpTypePointer {PHYSICAL} %block; %to_part = OpTypePointer {PHYSICAL} %outer; %1 = OpUndef %to_far"
    );
    let aligned = breaks_after("%2 = OpAccessChain %to_part %1 %u0 %lane", "%3 = OpLoad %outer %2 2 32");
    let old_buffers = Shader::new(
        "%old = OpTypeStruct %uint; %row = OpTypeArray %old %u2; %rows = OpTypeArray %row %u2
        %to_rows = OpTypePointer Uniform %rows; %1 = OpVariable %to_rows Uniform",
        "",
    )
    .annotations("OpDecorate %old BufferBlock; OpMemberDecorate %old 0 Offset 0");
    vec![
        Case::new("a whole nested struct", nested_structs("", edit), &["CompositeConstruct"]).without(NO_POINTER).run(),
        Case::new("an address that leaves a loop", nested_structs("", &escape), &["spirv.mlir.loop -> i32"])
            .without(NO_POINTER)
            .run(),
        Case::new("a copy of a nested struct", nested_structs("", copy), &["spirv.Store"]).without(NO_POINTER).run(),
        Case::new(
            "the alignment of members",
            nested_structs(&physical, &aligned).physical(),
            &["[\"Aligned\", 32] : i32", "[\"Aligned\", 8] : i32", "[\"Aligned\", 8] : vector<2xi32>"],
        )
        .without(NO_POINTER),
        Case::new("BufferBlocks in two dimensions", old_buffers, &["@id1 : !spirv.ptr<!array"]).without(&["Uniform"]),
        Case::new(
            "an empty struct",
            Shader::new("%empty = OpTypeStruct; %1 = OpConstantComposite %empty", "%2 = OpCopyObject %empty %1"),
            &["spirv.Undef : !struct"],
        ),
    ]
}

fn decorations() -> Vec<Case> {
    let parameter = |decoration| Shader::new("", "").callee("%to_word").decorate("%parameter", decoration);
    let table = Shader::new("%local = OpTypePointer Function %uint", "%2 = OpLoad %uint %1; OpStore %out %2")
        .replace("%lane =", "%1 = OpVariable %local Function %u7; %lane =")
        .replace("\"main\" %index", "\"main\" %index %buffer")
        .decorate("%1", Decoration::NonWritable)
        .version(4);
    vec![
        Case::new("an aliased parameter", parameter(Decoration::Aliased), &["#spirv.decoration<Aliased>"]),
        Case::new("a coherent parameter", parameter(Decoration::Coherent), &["#spirv.decoration<Coherent>"]),
        Case::new("a constant variable", table, &["spirv.Store \"Function\" %1,"]).without(&["non_writable"]).run(),
    ]
}

fn others() -> Vec<Case> {
    // The inner selection's result reaches a phi by a fall-through, so it is copied.
    let fall_through = "%1 = OpCompositeConstruct %uvec2 %lane %u1; %2 = OpCompositeConstruct %uvec2 %u9 %lane
        OpSelectionMerge %20 None; OpSwitch %low %14 1 %11
        %11 = OpLabel; OpSelectionMerge %13 None; OpBranchConditional %odd %12 %13; %12 = OpLabel; OpBranch %13
        %13 = OpLabel; %3 = OpPhi %uvec2 %1 %11 %2 %12; OpBranch %14
        %14 = OpLabel; %4 = OpPhi %uvec2 %1 %entry %3 %13; %5 = OpCompositeExtract %uint %4 0; OpStore %out %5
        OpBranch %20; %20 = OpLabel";
    let names = r#"%file = OpString "a"\n}\"; OpName %buffer "b"\n}\"; OpName %index "b"\n}\""#;
    let names =
        Shader::new("", "OpLine %file 1 2; OpStore %out %u1").debug_info(names).replace("\"main\"", "\"1\\s@\"");
    let long_name = format!("OpName %buffer \"{}\"", "x".repeat(260_000));
    vec![
        Case::new("a copied vector", Shader::new("", fall_through), &["spirv.CompositeInsert"])
            .without(&["spirv.Select "])
            .run(),
        Case::new(
            "names",
            names,
            &[r#"loc("a\22\0A}\5C":1:2)"#, r#"Variable @"b\22\0A}\5C" "#, r#"@"b\22\0A}\5C_"#, r#"func @"1 @"()"#],
        )
        .run(),
        Case::new("a long name", Shader::new("", "").debug_info(&long_name), &["addressof @id"]).without(&["xxx"]),
    ]
}

fn cases() -> impl Iterator<Item = Case> {
    [signs(), pointers(), structs(), decorations(), others()].into_iter().flatten()
}

#[test]
fn the_text_has_each_rewrite() {
    for Case { name, shader, present, absent, .. } in cases() {
        let text = shader.write().unwrap_or_else(|error| panic!("{name}: {error}"));
        for part in present {
            assert!(text.contains(part), "{name} lacks `{part}`:\n{text}");
        }
        for part in absent {
            assert!(!text.contains(part), "{name} has `{part}`:\n{text}");
        }
    }
}

#[test]
#[ignore = "needs mlir-translate-22 and spirv-val"]
fn each_rewrite_comes_back_valid_and_keeps_its_meaning() {
    let buffer: Vec<_> = (0..2048u32).map(|index| (index % 251) as u8).collect();
    for Case { name, shader, is_run, .. } in cases() {
        if is_run {
            assert_survives(name, &shader.spirv(), 1, std::slice::from_ref(&buffer));
        } else {
            round_trip(name, &shader.spirv());
        }
    }
}

#[test]
fn a_damaged_module_gives_text_or_an_error() {
    let (mut written, mut refused) = (0, 0);
    for spirv in cases().map(|case| case.shader.spirv()) {
        for module in (0..300).filter_map(|seed| Module::parse(&mutate(&spirv, seed)).ok()) {
            match wavelane_mlir::write(&module, &[]) {
                Ok(_) => written += 1,
                Err(_) => refused += 1,
            }
        }
    }
    assert!(written > 100 && refused > 100, "{written} were written and {refused} refused");
}

#[test]
fn an_entry_point_keeps_the_bytes_of_its_name() {
    let mut spirv = Shader::new("", "").spirv();
    let at = spirv.windows(4).position(|window| window == b"main").unwrap();
    spirv[at] = 0xff;
    let text = wavelane_mlir::write(&Module::parse(&spirv).unwrap(), &[]).unwrap();
    assert!(text.contains(r#"spirv.EntryPoint "GLCompute" @"\FFain""#), "{text}");
}

#[test]
fn only_a_stage_with_workgroups_gets_their_size() {
    let size = "%uvec3 = OpTypeVector %uint 3; %size = OpConstantComposite %uvec3 %u2 %u3 %u4";
    let compute = Shader::new(size, "")
        .replace("OpExecutionMode %main LocalSize 64 1 1", "")
        .annotations(&format!("OpDecorate %size BuiltIn {}", spirv::BuiltIn::WorkgroupSize as u32));
    assert!(compute.write().unwrap().contains("\"LocalSize\", 2, 3, 4"));
    let rays = compute.replace("GLCompute", &(spirv::ExecutionModel::RayGenerationKHR as u32).to_string());
    assert!(!rays.write().unwrap().contains("LocalSize"));
}
