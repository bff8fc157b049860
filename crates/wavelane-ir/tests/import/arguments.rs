//! The layout of arguments, and which loads count as constant.

use wavelane_ir::{ArgumentKind, BufferSlot, Coherence, Kernel, Op, Options};
use wavelane_shapes::kernel;

use crate::{decorated, lower, lower_with};

fn layout(kernel: &Kernel) -> Vec<(u32, u32, ArgumentKind)> {
    kernel.interface.arguments.iter().map(|argument| (argument.offset, argument.size, argument.kind)).collect()
}

#[test]
fn arguments_follow_the_documented_order() {
    let text = decorated(
        "OpDecorate %pair DescriptorSet 0; OpDecorate %pair Binding 7; OpDecorate %unused Binding 3
        OpDecorate %table DescriptorSet 1; OpDecorate %table Binding 0; OpDecorate %groups BuiltIn 24",
        "%two = OpTypeArray %block %u2; %to_two = OpTypePointer StorageBuffer %two
        %many = OpTypeRuntimeArray %block; %to_many = OpTypePointer StorageBuffer %many
        %table = OpVariable %to_many StorageBuffer; %pair = OpVariable %to_two StorageBuffer
        %unused = OpVariable %to_block StorageBuffer
        %uvec3 = OpTypeVector %uint 3; %to_uvec3 = OpTypePointer Input %uvec3; %groups = OpVariable %to_uvec3 Input
        %fields = OpTypeStruct %uvec3; %to_fields = OpTypePointer 9 %fields; %push = OpVariable %to_fields 9",
        "%a = OpAccessChain %to_block %pair %u1; %b = OpArrayLength %uint %a 0
        %c = OpAccessChain %to_word %table %b %u0 %u0; %d = OpLoad %uint %c
        %e = OpLoad %fields %push; %f = OpLoad %uvec3 %groups; OpStore %out %d; OpReturn",
    );
    let slot = |binding, element| BufferSlot { set: 0, binding, element };
    let buffer = |slot, writable| ArgumentKind::Buffer { slot, writable, min_bytes: 0 };
    let expected = [
        (0, 8, buffer(slot(0, 0), true)),
        (8, 8, buffer(slot(7, 0), false)),
        (16, 8, ArgumentKind::BufferSize(slot(7, 0))),
        (24, 8, buffer(slot(7, 1), false)),
        (32, 8, ArgumentKind::BufferSize(slot(7, 1))),
        (40, 8, ArgumentKind::BufferTable { set: 1, binding: 0, min_bytes: 0 }),
        (48, 12, ArgumentKind::PushConstants),
        (64, 4, ArgumentKind::WorkgroupCount(0)),
        (68, 4, ArgumentKind::WorkgroupCount(1)),
        (72, 4, ArgumentKind::WorkgroupCount(2)),
    ];
    assert_eq!(layout(&lower(&text).unwrap()), expected);
}

#[test]
fn a_dispatch_base_moves_the_workgroup_id_and_not_the_count() {
    let text = decorated(
        "OpDecorate %groups BuiltIn 24; OpDecorate %group BuiltIn 26",
        "%uvec3 = OpTypeVector %uint 3; %to_uvec3 = OpTypePointer Input %uvec3
        %groups = OpVariable %to_uvec3 Input; %group = OpVariable %to_uvec3 Input",
        "%count = OpLoad %uvec3 %groups; %id = OpLoad %uvec3 %group; %both = OpBitwiseXor %uvec3 %count %id
        %y = OpCompositeExtract %uint %both 1; OpStore %out %y; OpReturn",
    );
    let kernel = lower_with(&text, &Options { dispatch_base: true, ..Options::default() }).unwrap();
    let bases = [0, 1, 2].map(|axis| (8 + 4 * u32::from(axis), 4, ArgumentKind::WorkgroupBase(axis)));
    assert_eq!(layout(&kernel)[1..5], [bases[0], bases[1], bases[2], (24, 4, ArgumentKind::WorkgroupCount(0))]);

    let made_by = |op| kernel.insts.iter().find(|inst| inst.op == op).unwrap().args.map(|it| *kernel.inst(it));
    let has = |op, wanted| made_by(op).iter().any(|operand| (operand.op, operand.imm) == wanted);
    assert!(has(Op::Add, (Op::WorkgroupId, 1)) && has(Op::Add, (Op::Argument, 12)), "{kernel}");
    assert!(has(Op::Xor, (Op::Add, 0)) && has(Op::Xor, (Op::Argument, 28)), "{kernel}");
}

#[test]
fn a_robust_buffer_has_its_size_and_needs_no_bytes() {
    let text = decorated(
        "OpDecorate %other Binding 1",
        "%fields = OpTypeStruct %uint %uint; %to_fields = OpTypePointer StorageBuffer %fields
        %other = OpVariable %to_fields StorageBuffer",
        "%place = OpAccessChain %to_word %other %u1; %value = OpLoad %uint %place; OpStore %out %value; OpReturn",
    );
    let kernel = lower_with(&text, &Options { robust_buffer_access: true, ..Options::default() }).unwrap();
    let slot = BufferSlot { set: 0, binding: 1, element: 0 };
    let buffer = ArgumentKind::Buffer { slot, writable: false, min_bytes: 0 };
    assert_eq!(layout(&kernel)[2..], [(16, 8, buffer), (24, 8, ArgumentKind::BufferSize(slot))]);
}

/// How a second buffer is read, by a kernel that goes on with `rest` and writes the first.
fn coherence(decorations: &str, rest: &str) -> Coherence {
    let text = decorated(
        decorations,
        "%other = OpVariable %to_block StorageBuffer; %takes = OpTypeFunction %void %to_word
        %clear = OpFunction %void None %takes; %place = OpFunctionParameter %to_word; %start = OpLabel
        OpStore %place %u0; OpReturn; OpFunctionEnd",
        &format!(
            "%in = OpAccessChain %to_word %other %u0 %u3; %x = OpLoad %uint %in; {rest}; OpStore %out %x; OpReturn"
        ),
    );
    let text = if rest.contains("OpSelect") { text.replace("Int64", "4441") } else { text };
    first_load(&text)
}

fn first_load(text: &str) -> Coherence {
    let coherence = |op| if let Op::Load(access) = op { Some(access.coherence) } else { None };
    lower(text).unwrap().insts.iter().find_map(|inst| coherence(inst.op)).unwrap()
}

#[test]
fn only_what_nothing_writes_is_constant() {
    const OWN: &str = "OpDecorate %other Binding 1";
    let chosen = "%either = OpSelect %to_word %odd %in %out; OpStore %either %u1";
    let cases = [
        (OWN, "", Coherence::Constant),
        (OWN, "OpStore %in %u1", Coherence::Plain),
        (OWN, "%copy = OpCopyObject %to_word %in; OpCopyMemory %copy %out", Coherence::Plain),
        (OWN, "%old = OpAtomicIAdd %uint %in %u1 %u0 %u1", Coherence::Plain),
        (OWN, "%none = OpFunctionCall %void %clear %in", Coherence::Plain),
        (OWN, chosen, Coherence::Plain),
        ("OpDecorate %other Binding 0", "", Coherence::Plain),
        ("OpDecorate %other Binding 1; OpDecorate %other 20", "", Coherence::Constant),
        ("OpDecorate %other Binding 1; OpDecorate %other 20; OpDecorate %buffer 20", "", Coherence::Plain),
        ("OpDecorate %other Binding 1; OpDecorate %other 23", "", Coherence::Device),
        ("OpDecorate %other Binding 1; OpMemberDecorate %block 0 21", "", Coherence::Device),
    ];
    for (decorations, rest, expected) in cases {
        assert_eq!(coherence(decorations, rest), expected, "with `{decorations}` and `{rest}`");
    }
}

#[test]
fn memory_behind_an_address_is_constant_only_if_no_write_can_reach_it() {
    let coherence = |decorations, rest| {
        let text = decorated(
            decorations,
            "%ulong = OpTypeInt 64 0; %to_far = OpTypePointer 5349 %uint; %number = OpConstant %ulong 4096L",
            &format!("%far = OpConvertUToPtr %to_far %number; %x = OpLoad %uint %far 2 4; OpStore %out %x; {rest}"),
        );
        first_load(&text.replace("Logical", "5348"))
    };
    const RESTRICT: &str = "OpDecorate %buffer 19";
    assert_eq!(coherence(RESTRICT, "OpReturn"), Coherence::Constant);
    assert_eq!(coherence(RESTRICT, "OpStore %far %u1 2 4; OpReturn"), Coherence::Plain);
    assert_eq!(coherence("", "OpReturn"), Coherence::Plain);
}

#[test]
fn shared_memory_that_is_specialised_away_takes_no_room() {
    let text = decorated(
        "OpDecorate %wanted SpecId 4",
        "%wanted = OpSpecConstantFalse %bool; %tile = OpTypeArray %uint %u15; %to_tile = OpTypePointer 4 %tile
        %to_shared = OpTypePointer 4 %uint; %shared = OpVariable %to_tile 4",
        "OpSelectionMerge %end None; OpBranchConditional %wanted %then %end; %then = OpLabel
        %p = OpAccessChain %to_shared %shared %low; OpCopyMemory %out %p; OpBranch %end; %end = OpLabel; OpReturn",
    );
    let bytes = |given| {
        let options = Options { specialisations: vec![(4, given)], ..Options::default() };
        lower_with(&text, &options).unwrap().interface.shared_bytes
    };
    assert_eq!([bytes(0), bytes(1)], [0, 60]);
}

#[test]
fn copies_of_a_constant_array_share_one_table() {
    let elements: String = (0..20).map(|index| format!(" %u{}", index % 16)).collect();
    let text = kernel(
        &format!(
            "%u20 = OpConstant %uint 20; %row = OpTypeArray %uint %u20; %values = OpConstantComposite %row{elements}
            %to_row = OpTypePointer Private %row; %to_private = OpTypePointer Private %uint
            %first = OpVariable %to_row Private %values; %second = OpVariable %to_row Private"
        ),
        "OpStore %first %values; OpStore %second %values; OpStore %second %values
        %p = OpAccessChain %to_private %first %low; %x = OpLoad %uint %p
        %q = OpAccessChain %to_private %second %x; OpCopyMemory %out %q; OpReturn",
    );
    let expected: Vec<_> = (0..20u32).flat_map(|index| (index % 16).to_le_bytes()).collect();
    assert_eq!(lower(&text).unwrap().interface.constant_data, expected);
}
