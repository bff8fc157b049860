#version 460
// Device addresses in push constants and in memory, arrays of buffers, and their lengths.
#extension GL_EXT_buffer_reference2 : require
#extension GL_EXT_nonuniform_qualifier : require
#extension GL_EXT_shader_explicit_arithmetic_types : require
layout(local_size_x = 64) in;
layout(buffer_reference) buffer Node;
layout(buffer_reference, buffer_reference_align = 8) buffer Node { Node next; uint value; };
layout(buffer_reference, buffer_reference_align = 4) buffer Word { uint word; };
layout(push_constant) uniform Push { Node head; uint64_t input_address; };
layout(binding = 1) buffer Output { uint dst[]; };
layout(binding = 2) readonly buffer Fixed { uint header; uint items[]; } fixed_array[3];
layout(set = 1, binding = 0) readonly buffer Open { uint items[]; } open_array[];

void main() {
    uint lane = gl_LocalInvocationIndex;
    Node node = head;
    for (uint hop = 0u; hop < lane % 5u; hop++) node = node.next;
    dst[lane] = node.value + (Word(input_address) + lane).word + fixed_array[nonuniformEXT(lane % 3u)].items.length()
        + fixed_array[2].header + open_array[nonuniformEXT(lane % 2u)].items[1];
}
