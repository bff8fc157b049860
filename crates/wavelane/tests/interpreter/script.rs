//! Litmus tests of the memory model, as SPIR-V with 64 lanes in two subgroups.
//!
//! A script is statements with `;` between them. Each may start with guards, `lane=N`, `lane<N` or `group=N`.
//!
//! | Statement | Operands |
//! |---|---|
//! | `load`, `volatile-load` | PLACE |
//! | `store`, `volatile-store` | PLACE VALUE |
//! | `add`, `atomic-load`, `atomic-store` | PLACE SCOPE SEMANTICS |
//! | `compare-exchange` | PLACE SCOPE SEMANTICS EXPECTED |
//! | `fence` | SCOPE SEMANTICS |
//! | `barrier` | EXECUTION-SCOPE SCOPE SEMANTICS |
//!
//! A place is `data[I]` in binding 0, `alias[I]` in binding 1, `address[I]` at [`ADDRESS`], `tile[I]` in shared memory,
//! or `bytes[I]` in binding 0. A value is a number, `lane`, `mirror` (63 - lane), `pair` (lane ^ 1), `group`, `global`,
//! or `before` (the group, less one).

use std::collections::BTreeSet;

use wavelane_shapes::kernel;

pub const ADDRESS: u64 = 4096;

const DECORATIONS: &str = "OpDecorate %ids BuiltIn 26; OpDecorate %alias DescriptorSet 0; OpDecorate %alias Binding 1
    OpDecorate %bytes DescriptorSet 0; OpDecorate %bytes Binding 0; OpDecorate %byte_array ArrayStride 1
    OpMemberDecorate %byte_block 0 Offset 0; OpDecorate %to_address ArrayStride 4; OpDecorate %words";

const GLOBALS: &str = "%u63 = OpConstant %uint 63; %u64 = OpConstant %uint 64; %uvec3 = OpTypeVector %uint 3
    %to_ids = OpTypePointer Input %uvec3; %ids = OpVariable %to_ids Input; %alias = OpVariable %to_block StorageBuffer
    %tile_array = OpTypeArray %uint %u64; %to_tile = OpTypePointer 4 %tile_array; %tile = OpVariable %to_tile 4
    %to_shared = OpTypePointer 4 %uint; %ulong = OpTypeInt 64 0; %to_address = OpTypePointer 5349 %uint
    %byte = OpTypeInt 8 0; %byte_array = OpTypeRuntimeArray %byte; %byte_block = OpTypeStruct %byte_array
    %to_bytes = OpTypePointer StorageBuffer %byte_block; %bytes = OpVariable %to_bytes StorageBuffer
    %to_byte = OpTypePointer StorageBuffer %byte";

const PROLOGUE: &str = "%id = OpLoad %uvec3 %ids; %group = OpCompositeExtract %uint %id 0
    %mirror = OpISub %uint %u63 %lane; %pair = OpBitwiseXor %uint %lane %u1; %before = OpISub %uint %group %u1
    %first = OpIMul %uint %group %u64; %global = OpIAdd %uint %first %lane; %region = OpConvertUToPtr %to_address %base";

/// A scope, or semantics such as `release+buffers`.
fn enumerant(text: &str) -> Option<u32> {
    let part = |name| match name {
        "none" => Some(0),
        "device" => Some(1),
        "workgroup" | "acquire" => Some(2),
        "subgroup" => Some(3),
        "release" => Some(4),
        "both" => Some(8),
        "buffers" => Some(0x40),
        "shared" => Some(0x100),
        "images" => Some(0x800),
        number => number.parse().ok(),
    };
    text.split('+').map(part).sum()
}

/// `?` stands for what makes ids differ between statements.
fn statement(text: &str, value: &mut impl FnMut(&str) -> String) -> String {
    let (head, rest) = text.trim().split_once(' ').unwrap();
    if let Some((name, bound)) = head.split_once(['=', '<']) {
        let (test, depth) = (if head.contains('=') { "OpIEqual" } else { "OpULessThan" }, rest.len());
        let (bound, body) = (value(bound), statement(rest, value));
        return format!(
            "%if?{depth} = {test} %bool %{name} {bound}; OpSelectionMerge %end?{depth} None
            OpBranchConditional %if?{depth} %then?{depth} %end?{depth}
            %then?{depth} = OpLabel; {body}; OpBranch %end?{depth}; %end?{depth} = OpLabel"
        );
    }
    let Some((array, rest)) = rest.split_once('[') else {
        let operands = rest.split(' ').map(value).collect::<Vec<_>>().join(" ");
        return format!("{} {operands}", if head == "fence" { "OpMemoryBarrier" } else { "OpControlBarrier" });
    };
    let operands: Vec<_> = rest.replace(']', "").split(' ').map(value).collect();
    let (index, rest, ty) = (&operands[0], operands[1..].join(" "), if array == "bytes" { "%byte" } else { "%uint" });
    let pointer = match array {
        "data" => format!("OpAccessChain %to_word %buffer %u0 {index}"),
        "alias" => format!("OpAccessChain %to_word %alias %u0 {index}"),
        "bytes" => format!("OpAccessChain %to_byte %bytes %u0 {index}"),
        "tile" => format!("OpAccessChain %to_shared %tile {index}"),
        _ => format!("OpPtrAccessChain %to_address %region {index}"),
    };
    let access = match head {
        "load" => format!("%x? = OpLoad {ty} %p?"),
        "volatile-load" => format!("%x? = OpLoad {ty} %p? 1"),
        "store" => format!("%x? = OpUConvert {ty} {rest}; OpStore %p? %x?"),
        "volatile-store" => format!("OpStore %p? {rest} 1"),
        "add" => format!("%x? = OpAtomicIAdd %uint %p? {rest} %u1"),
        "atomic-load" => format!("%x? = OpAtomicLoad %uint %p? {rest}"),
        "atomic-store" => format!("OpAtomicStore %p? {rest} %u1"),
        "compare-exchange" => {
            format!("%x? = OpAtomicCompareExchange %uint %p? {} %u0 %u1 {}", operands[1..3].join(" "), operands[3])
        }
        _ => panic!("no statement {head}"),
    };
    format!("%p? = {pointer}; {access}")
}

/// Assembly in the GLSL450 memory model.
pub fn assembly(script: &str) -> String {
    let mut constants = BTreeSet::new();
    let mut value = |text: &str| match enumerant(text) {
        Some(number) => {
            constants.insert(format!("%n{number} = OpConstant %uint {number};"));
            format!("%n{number}")
        }
        None => format!("%{text}"),
    };
    let statements = script.split(';').filter(|text| !text.trim().is_empty()).enumerate();
    let body: String =
        statements.map(|(at, text)| statement(text, &mut value).replace('?', &format!("{at}_")) + ";").collect();
    let globals = format!("{GLOBALS}; %base = OpConstant %ulong {ADDRESS}L; {}", String::from_iter(constants));
    kernel(&globals, &format!("{PROLOGUE}; {body} OpReturn")).replace("OpDecorate %words", DECORATIONS)
}
