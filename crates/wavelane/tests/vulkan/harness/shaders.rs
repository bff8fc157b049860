//! SPIR-V without outside tools, and the kernels that several tests use.

use wavelane::{Purpose, Shader, SourceOptions};
use wavelane_shapes::{assemble, kernel};

/// The file is called `test.wgsl`. Indices are not clamped, so that a kernel can have bugs.
pub fn wgsl(source: &str) -> Vec<u8> {
    let mut options = SourceOptions::default();
    options.purpose = Purpose::Inspect;
    Shader::read("test.wgsl", source.as_bytes(), &options).unwrap_or_else(|error| panic!("{error}")).spirv().to_vec()
}

/// Appends the push constant, as a decimal digit, to the word at binding 0.
pub fn append_digit() -> Vec<u8> {
    wgsl(
        "@group(0) @binding(0) var<storage, read_write> number: u32;
        var<immediate> digit: u32;
        @compute @workgroup_size(1) fn main() { number = number * 10 + digit; }",
    )
}

/// Line 4 adds one to eight words, however many the buffer has.
pub fn increment_eight() -> Vec<u8> {
    wgsl(
        "@group(0) @binding(0) var<storage, read_write> data: array<u32>;
        @compute @workgroup_size(8)
        fn main(@builtin(local_invocation_index) i: u32) {
            data[i] += 1;
        }",
    )
}

/// A [`kernel`] with its decorations where SPIR-V wants them.
fn decorated(decorations: &str, globals: &str, body: &str) -> String {
    kernel(globals, body).replacen("%void =", &format!("{decorations}; %void ="), 1)
}

/// Each of 64 lanes stores `flag ? lane * factor + (wide >> 32) : 0`. Constants 0 to 2 are `factor`, `flag` and `wide`,
/// and their defaults are 1, true and 0.
pub fn specialisable() -> Vec<u8> {
    assemble(&decorated(
        "OpDecorate %factor SpecId 0; OpDecorate %flag SpecId 1; OpDecorate %wide SpecId 2",
        "%ulong = OpTypeInt 64 0; %u32 = OpConstant %uint 32
        %factor = OpSpecConstant %uint 1; %flag = OpSpecConstantTrue %bool; %wide = OpSpecConstant %ulong 0L",
        "%shifted = OpShiftRightLogical %ulong %wide %u32; %high = OpUConvert %uint %shifted
        %product = OpIMul %uint %lane %factor; %sum = OpIAdd %uint %product %high
        %result = OpSelect %uint %flag %sum %u0; OpStore %out %result; OpReturn",
    ))
}

/// Of 64 lanes, those below constant 0 reach a barrier. Its default is 64.
pub fn barrier_below_constant() -> Vec<u8> {
    assemble(&decorated(
        "OpDecorate %limit SpecId 0",
        "%limit = OpSpecConstant %uint 64",
        "%below = OpULessThan %bool %lane %limit; OpSelectionMerge %end None; OpBranchConditional %below %then %end
        %then = OpLabel; OpControlBarrier %u2 %u2 %u0; OpBranch %end
        %end = OpLabel; OpStore %out %lane; OpReturn",
    ))
}

/// Words 64 and 65 of binding 0 hold an address. Each of 64 lanes copies its word from there to binding 0, and leaves
/// its index in its place.
pub fn through_address() -> Vec<u8> {
    // The numbers are PhysicalStorageBuffer's capability, addressing model and storage class, and 2 is `Aligned`.
    let text = kernel(
        "%ulong = OpTypeInt 64 0; %pair = OpTypeVector %uint 2; %to_far = OpTypePointer 5349 %uint
        %u64 = OpConstant %uint 64; %u65 = OpConstant %uint 65",
        "%to_low = OpAccessChain %to_word %buffer %u0 %u64; %low_half = OpLoad %uint %to_low
        %to_high = OpAccessChain %to_word %buffer %u0 %u65; %high_half = OpLoad %uint %to_high
        %halves = OpCompositeConstruct %pair %low_half %high_half; %base = OpBitcast %ulong %halves
        %bytes = OpIMul %uint %lane %u4; %offset = OpUConvert %ulong %bytes; %address = OpIAdd %ulong %base %offset
        %far = OpConvertUToPtr %to_far %address; %word = OpLoad %uint %far 2 4
        OpStore %out %word; OpStore %far %lane 2 4; OpReturn",
    );
    let header = "OpCapability 5347; OpExtension \"SPV_KHR_physical_storage_buffer\"; OpMemoryModel 5348";
    assemble(&text.replacen("OpMemoryModel Logical", header, 1))
}
