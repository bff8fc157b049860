#version 460
// Explicit layouts: matrices of either order, padded arrays, narrow members, and whole copies between layouts.
#extension GL_EXT_scalar_block_layout : require
#extension GL_EXT_shader_explicit_arithmetic_types : require
layout(local_size_x = 32) in;
struct Item { uint8_t tag; u16vec3 size; uint64_t key; uint pair[2]; };
layout(binding = 0, std140) readonly buffer Padded { uint words[4]; layout(row_major) mat3x2 rows[8]; mat2x3 columns[8]; } padded;
layout(binding = 0, scalar) readonly buffer Tight { layout(row_major) mat4x3 matrix; Item items[]; } tight;
layout(binding = 1) buffer Output { uint results[768]; layout(row_major) mat2 stored[64]; };
shared Item items[32];
uint private_table[5] = uint[](3u, 1u, 4u, 1u, 5u);

uint bits(float value) { return floatBitsToUint(value) & 0x007fffffu; }

void main() {
    uint id = gl_GlobalInvocationID.x, lane = gl_LocalInvocationIndex;
    items[lane] = tight.items[id % 100u];
    barrier();
    Item item = items[31u - lane];
    mat3x2 whole = padded.rows[lane % 8u];
    vec3 column = tight.matrix[lane % 4u];
    private_table[lane % 5u] += item.pair[lane & 1u];
    results[id] = padded.words[lane % 4u] + bits(whole[2][1]) + bits(padded.rows[3][lane % 3u][lane % 2u]);
    results[id + 128u] = bits(column.x) + 3u * bits(column.z) + bits(padded.columns[lane % 8u][1].z);
    results[id + 256u] = uint(item.tag) + uint(item.size.z) + uint(item.key >> 20) + uint(tight.items[id].size[lane % 3u]);
    results[id + 384u] = private_table[id % 5u] + tight.items.length();
    if (id < 64u) stored[id] = mat2(id, 1, 2, lane);
}
