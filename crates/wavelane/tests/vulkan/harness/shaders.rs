//! SPIR-V without outside tools, and the kernels that several tests use.

use ash::vk::DescriptorType as Kind;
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

/// Binding 1 has two descriptors of a kind, and 64 lanes take them in turn. Each lane fetches texel 1 of `r32_uint`, or
/// samples at u = 1.25. A sampler alone is used on the image at binding 2.
pub fn over_pair(kind: Kind) -> Vec<u8> {
    let (fetch, read) = ("%texel = OpImageFetch %v4 %it", "%texel = OpImageRead %v4 %it");
    let sample = |what| format!("%texel = OpImageSampleExplicitLod %v4 {what} %uv 2 %zero");
    // An image's numbers are its dimensions (1 for 2D, 5 for a buffer), three flags, 2 for storage, and its format.
    let (types, element, body) = match kind {
        Kind::SAMPLER => (
            "%sampler = OpTypeSampler",
            "%sampler",
            format!(
                "%loaded = OpLoad %image %alone; %both = OpSampledImage %combined %loaded %it; {}",
                sample("%both")
            ),
        ),
        Kind::COMBINED_IMAGE_SAMPLER => ("", "%combined", sample("%it")),
        Kind::SAMPLED_IMAGE => ("", "%image", format!("{fetch} %xy 2 %u0")),
        Kind::STORAGE_IMAGE => ("%own = OpTypeImage %uint 1 0 0 0 2 33", "%own", format!("{read} %xy")),
        Kind::UNIFORM_TEXEL_BUFFER => ("%own = OpTypeImage %uint 5 0 0 0 1 0", "%own", format!("{fetch} %u1")),
        _ => ("%own = OpTypeImage %uint 5 0 0 0 2 33", "%own", format!("{read} %u1")),
    };
    // 5300 is `NonUniform`.
    let both = if kind == Kind::SAMPLER { "OpDecorate %both 5300" } else { "" };
    let text = decorated(
        &format!(
            "OpDecorate %pair DescriptorSet 0; OpDecorate %pair Binding 1; OpDecorate %alone DescriptorSet 0
            OpDecorate %alone Binding 2; OpDecorate %at 5300; OpDecorate %it 5300; {both}"
        ),
        &format!(
            "%float = OpTypeFloat 32; %v2 = OpTypeVector %uint 2; %v4 = OpTypeVector %uint 4
            %f2 = OpTypeVector %float 2
            %zero = OpConstant %float 0; %far = OpConstant %float {}; %uv = OpConstantComposite %f2 %far %zero
            %xy = OpConstantComposite %v2 %u1 %u0; %image = OpTypeImage %uint 1 0 0 0 1 0
            %combined = OpTypeSampledImage %image; {types}; %array = OpTypeArray {element} %u2
            %to_array = OpTypePointer 0 %array; %to_element = OpTypePointer 0 {element}; %pair = OpVariable %to_array 0
            %to_image = OpTypePointer 0 %image; %alone = OpVariable %to_image 0",
            1.25f32.to_bits()
        ),
        &format!(
            "%which = OpBitwiseAnd %uint %lane %u1; %at = OpAccessChain %to_element %pair %which
            %it = OpLoad {element} %at
            {body}; %red = OpCompositeExtract %uint %texel 0; OpStore %out %red; OpReturn"
        ),
    );
    // The capabilities are for texel buffers of both kinds, and for a divergent index into each kind of array.
    let capabilities = [46, 47, 5301, 5307, 5309, 5311, 5312].map(|number| format!("OpCapability {number};")).concat();
    let header = format!("{capabilities} OpExtension \"SPV_EXT_descriptor_indexing\"; OpMemoryModel");
    assemble(&text.replacen("OpMemoryModel", &header, 1))
}
