#version 460
// The frame of the mixed random kernels. The generator fills in the workgroup's size and the statements.
#extension GL_EXT_buffer_reference : require
#extension GL_EXT_control_flow_attributes : require
#extension GL_EXT_integer_dot_product : require
#extension GL_EXT_maximal_reconvergence : require
#extension GL_EXT_shader_atomic_int64 : require
#extension GL_EXT_shader_explicit_arithmetic_types : require
#extension GL_EXT_shader_subgroup_extended_types_int8 : require
#extension GL_EXT_shader_subgroup_extended_types_int16 : require
#extension GL_EXT_shader_subgroup_extended_types_int64 : require
#extension GL_EXT_shader_subgroup_extended_types_float16 : require
#extension GL_KHR_shader_subgroup_arithmetic : require
#extension GL_KHR_shader_subgroup_ballot : require
#extension GL_KHR_shader_subgroup_clustered : require
#extension GL_KHR_shader_subgroup_shuffle : require
#extension GL_KHR_shader_subgroup_vote : require
// DEFINES
#define SIZE (gl_WorkGroupSize.x * gl_WorkGroupSize.y * gl_WorkGroupSize.z)
#define TID gl_LocalInvocationIndex
#define LANE gl_SubgroupInvocationID
#define ID (gl_WorkGroupID.x * SIZE + TID)
#define SHUFFLE(T, x, lane) mix(T(0), subgroupShuffle(x, lane), subgroupBallotBitExtract(subgroupBallot(true), lane))

struct Cell { uint8_t m8[8]; uint16_t m16[8]; uint32_t m32[8]; uint64_t m64[8]; uvec4 quad; };
layout(binding = 0) readonly buffer Input { Cell inputs[24]; uint words[]; };
layout(binding = 1) buffer Output { uint32_t total32[8]; uint64_t total64[8]; Cell cells[]; };
layout(buffer_reference, buffer_reference_align = 4) readonly buffer Far { uint at[]; };
layout(push_constant) uniform Push { uint64_t address; uint pushed[8]; };
shared Cell tiles[SIZE];
const uint table[8] = uint[](7u, 1u, 0x80000000u, 255u, 65536u, 3u, 0xffffffffu, 12345u);
Cell own;
uint few[4] = uint[](1u, 2u, 3u, 4u);
u16vec4 parts = u16vec4(5);

// Those with a `u` are given only uniform values, so that any divergence in them comes from control flow.
uint8_t v8, u8;
uint16_t v16, u16;
uint32_t v32, w32, u32, t32;
uint64_t v64, u64;
float16_t vf16, uf16;
float32_t vf32, uf32;
float64_t vf64, uf64;
bool vb, wb, ub;

void helper() {
// HELPER
}

void body() {
// BODY
}

void main() [[maximally_reconverges]] {
    v64 = pack64(uvec2(words[ID % 150u], words[TID % 7u])), u64 = inputs[gl_WorkGroupID.x].m64[1];
    v32 = uint(v64), w32 = TID, u32 = words[gl_WorkGroupID.x], t32 = 3u;
    v16 = uint16_t(v32 >> 3), u16 = uint16_t(u64), v8 = uint8_t(v32 >> 20), u8 = uint8_t(u32);
    vf16 = float16_t(v32 & 7u), vf32 = float(int(v32) >> 28), vf64 = double(TID & 3u);
    uf16 = float16_t(u32 & 3u), uf32 = 2.0, uf64 = double(int(u32) >> 29);
    vb = v32 % 3u == 0u, wb = false, ub = u32 % 2u == 0u;
    own = inputs[TID % 24u];
    tiles[TID] = inputs[ID % 23u];
    barrier();
    body();
    cells[2u * SIZE + ID] = own;
    cells[4u * SIZE + ID] = tiles[TID];
    cells[6u * SIZE + ID] = Cell(
        uint8_t[](v8, u8, uint8_t(vb), uint8_t(wb), uint8_t(ub), uint8_t(0), uint8_t(0), uint8_t(0)),
        uint16_t[](v16, u16, uint16_t(int(vf16)), uint16_t(int(uf16)), 0us, 0us, 0us, 0us),
        uint[](v32, w32, u32, t32, int(vf32), int(uf32), int(vf64), int(uf64)),
        uint64_t[](v64, u64, pack64(parts), 0ul, 0ul, 0ul, 0ul, 0ul), uvec4(few[0], few[1], few[2], few[3]));
}
