//! For Wavelane's tests: SPIR-V of every legal shape and size, made without outside tools.

mod assemble;
mod large;
mod mutate;
mod program;
mod random;
mod seeds;

pub use assemble::assemble;
pub use large::{Large, nest};
pub use mutate::mutate;
pub use program::{PROGRAM_BYTES, PROGRAM_GROUPS, program};
pub use random::random;
pub use seeds::seeds;

/// The size of the buffer, at binding 0, to which a [`kernel`] writes.
pub const BUFFER_BYTES: usize = 512;

/// The assembly of a kernel of 64 invocations, whose `main` goes on with `body`.
///
/// The body has the invocation's index `%lane`, the divergent `%odd`, the pointer `%out` to the invocation's own word
/// of the buffer, `%true`, and the numbers `%u0` to `%u15`. `globals` adds types and constants.
pub fn kernel(globals: &str, body: &str) -> String {
    let numbers: String = (0..16).map(|number| format!("%u{number} = OpConstant %uint {number}\n")).collect();
    format!(
        "OpCapability Shader
        OpCapability Int64
        OpMemoryModel Logical GLSL450
        OpEntryPoint GLCompute %main \"main\" %index
        OpExecutionMode %main LocalSize 64 1 1
        OpDecorate %index BuiltIn LocalInvocationIndex
        OpDecorate %words ArrayStride 4
        OpDecorate %block Block
        OpMemberDecorate %block 0 Offset 0
        OpDecorate %buffer DescriptorSet 0
        OpDecorate %buffer Binding 0
        %void = OpTypeVoid
        %bool = OpTypeBool
        %uint = OpTypeInt 32 0
        %signature = OpTypeFunction %void
        %words = OpTypeRuntimeArray %uint
        %block = OpTypeStruct %words
        %to_block = OpTypePointer StorageBuffer %block
        %to_word = OpTypePointer StorageBuffer %uint
        %to_input = OpTypePointer Input %uint
        %buffer = OpVariable %to_block StorageBuffer
        %index = OpVariable %to_input Input
        %true = OpConstantTrue %bool
        {numbers}{globals}
        %main = OpFunction %void None %signature
        %entry = OpLabel
        %lane = OpLoad %uint %index
        %low = OpBitwiseAnd %uint %lane %u1
        %odd = OpIEqual %bool %low %u1
        %out = OpAccessChain %to_word %buffer %u0 %lane
        {body}
        OpFunctionEnd"
    )
}
