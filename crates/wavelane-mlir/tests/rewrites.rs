//! What MLIR would reject, or serialise wrongly, if it were written as it stands.

mod common;

use common::tools::{assert_survives, round_trip};
use common::{PHYSICAL, Shader, breaks_after, glsl, nested_structs};
use spirv::{Capability, Decoration, GlslStd450Op, Op};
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

/// `%n` sizes an array through `%length`. `%twin` has the same `SpecId`, and `%free` another.
fn specialised_array() -> Shader {
    let add = Op::IAdd as u32;
    let globals = format!(
        "%n = OpSpecConstant %uint 3; %twin = OpSpecConstant %uint 3; %free = OpSpecConstant %uint 9
        %length = OpSpecConstantOp %uint {add} %n %u2; %mixed = OpSpecConstantOp %uint {add} %twin %free
        %array = OpTypeArray %uint %length; %to_array = OpTypePointer Private %array
        %to_item = OpTypePointer Private %uint; %items = OpVariable %to_array Private"
    );
    let body = "%1 = OpAccessChain %to_item %items %n; OpStore %1 %mixed; %2 = OpLoad %uint %1
        %3 = OpIMul %uint %2 %length; OpStore %out %3";
    Shader::new(&globals, body)
        .debug_info("OpName %n \"n\"; OpName %twin \"twin\"; OpName %free \"free\"")
        .annotations("OpDecorate %n SpecId 1; OpDecorate %twin SpecId 1; OpDecorate %free SpecId 2")
}

fn sizes() -> Vec<Case> {
    let size = "%uvec3 = OpTypeVector %uint 3; %x = OpSpecConstant %uint 8
        %size = OpSpecConstantComposite %uvec3 %x %u2 %u1";
    let workgroup = Shader::new(size, "%1 = OpCompositeExtract %uint %size 0; OpStore %out %1").annotations(&format!(
        "OpDecorate %x SpecId 0; OpDecorate %size BuiltIn {}",
        spirv::BuiltIn::WorkgroupSize as u32
    ));
    let fixed = &[
        "!spirv.array<5 x i32>",
        "// @n spec_id(1) is fixed at 3,",
        "// @twin spec_id(1) is fixed at 3,",
        "spirv.SpecConstant @free spec_id(2) = 9",
        "referenceof @free",
    ];
    vec![
        Case::new("a specialised array", specialised_array(), fixed)
            .without(&["SpecConstant @n", "SpecConstant @twin"])
            .run(),
        Case::new(
            "a specialised workgroup",
            workgroup,
            &["\"LocalSize\", 8, 2, 1", "is fixed at 8", "dense<[8, 2, 1]>"],
        )
        .without(&["SpecConstant"])
        .run(),
    ]
}

#[test]
fn a_size_is_fixed_at_the_value_that_is_given() {
    let text = wavelane_mlir::write(&Module::parse(&specialised_array().spirv()).unwrap(), &[(1, 10), (2, 4)]).unwrap();
    for part in
        ["!spirv.array<12 x i32>", "// @n spec_id(1) is fixed at 10,", "@free spec_id(2) = 4", "Constant 12 : i32"]
    {
        assert!(text.contains(part), "no `{part}` in\n{text}");
    }
}

fn expansions() -> Vec<Case> {
    let vote = |op: Op| {
        let body = format!(
            "%1 = OpULessThan %bool %lane %u9; %2 = OpUGreaterThan %bool %lane %u3; %3 = OpCompositeConstruct %bvec3 %odd %1 %2
            %4 = Op{op:?} %bool %3; %5 = OpSelect %uint %4 %u1 %u2; OpStore %out %5"
        );
        Shader::new("%bvec3 = OpTypeVector %bool 3", &body)
    };
    // `%x` runs from -1 to 3.2, and `%v` holds four numbers near it.
    let on_floats = |body: String| {
        let numbers = "%1 = OpISub %int %lane %u15; %2 = OpConvertSToF %float %1; %3 = OpConvertUToF %float %u15
            %x = OpFDiv %float %2 %3; %y = OpFMul %float %x %x; %z = OpFNegate %float %x; %w = OpFSub %float %y %x
            %v = OpCompositeConstruct %vec4 %x %y %z %w";
        Shader::new("%vec4 = OpTypeVector %float 4", &format!("{numbers}; {body}; OpStore %out %bits"))
    };
    let picked =
        "%4 = OpBitwiseAnd %uint %lane %u3; %5 = OpVectorExtractDynamic %float %r %4; %bits = OpBitcast %uint %5";
    let [trunc, smooth, pack, unpack] = {
        use GlslStd450Op::*;
        [Trunc, SmoothStep, PackUnorm4x8, UnpackUnorm4x8].map(glsl)
    };
    // Vulkan lets it round as its formula does, so only the leading digits are compared.
    let smooth = format!(
        "%low_edge = OpConvertUToF %float %u0; %high_edge = OpConvertUToF %float %u2
        %r = OpExtInst %float {smooth} %low_edge %high_edge %x; %many = OpShiftLeftLogical %uint %u1 %u14
        %scale = OpConvertUToF %float %many; %scaled = OpFMul %float %r %scale; %bits = OpConvertFToU %uint %scaled"
    );
    let unpack = format!("%word = OpLoad %uint %out; %r = OpExtInst %vec4 {unpack} %word; {picked}");

    let plain = "%loose = OpTypeStruct %uint %pair; %whole = OpTypeStruct %uint %loose";
    let copies = "%1 = OpLoad %outer %element; %2 = OpCopyLogical %whole %1; %3 = OpCompositeExtract %uint %2 1 1 1
        %4 = OpCompositeInsert %whole %3 %2 0; %5 = OpCopyLogical %outer %4; OpStore %element %5";
    let copies = nested_structs(plain, copies).replace("\"main\" %index", "\"main\" %index %buffer").version(4);

    let fetch = Shader::new(
        "%uvec4 = OpTypeVector %uint 4; %image = OpTypeImage %uint 1 0 0 0 1 0; %to_image = OpTypePointer 0 %image
        %texture = OpVariable %to_image 0; %at = OpConstantComposite %uvec2 %u1 %u2",
        "%1 = OpLoad %image %texture; %2 = OpImageFetch %uvec4 %1 %at 2 %u0",
    );
    // The kernel steps back from an address and forward again, and stores where it lands.
    let steps = "%1 = OpConvertUToPtr %to_pair %base; %2 = OpSNegate %uint %lane; %3 = OpPtrAccessChain %to_pair %1 %2
        %4 = OpPtrAccessChain %physical %3 %three %u1; %5 = OpConvertPtrToU %ulong %4; %6 = OpUConvert %uint %5
        OpStore %out %6";
    let addresses = format!(
        "%to_pair = OpTypePointer {PHYSICAL} %uvec2; %base = OpConstant %ulong 65536L; %three = OpConstant %ulong 3L"
    );
    let steps = Shader::new(&addresses, steps).physical().annotations("OpDecorate %to_pair ArrayStride 24");
    vec![
        Case::new("OpAll", vote(Op::All), &["LogicalAnd"]).run(),
        Case::new("OpAny", vote(Op::Any), &["LogicalOr"]).run(),
        Case::new("Trunc", on_floats(format!("%r = OpExtInst %vec4 {trunc} %v; {picked}")), &["GL.Floor"]).run(),
        Case::new("SmoothStep", on_floats(smooth), &["GL.FClamp"]).run(),
        Case::new("PackUnorm4x8", on_floats(format!("%bits = OpExtInst %uint {pack} %v")), &["GL.Round"]).run(),
        Case::new("UnpackUnorm4x8", on_floats(unpack), &["ConvertUToF"]).run(),
        Case::new("OpCopyLogical", copies, &["CompositeConstruct"]).run(),
        Case::new("a fetch of level 0", fetch, &["spirv.ImageFetch"]).without(&["Lod"]),
        Case::new("a pointer's stride", steps, &["Constant 24 : i64", "SConvert"]).without(&["PtrAccessChain"]).run(),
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
    [signs(), pointers(), structs(), decorations(), sizes(), expansions(), others()].into_iter().flatten()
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
