// What every Vulkan 1.3 driver must compile, in one kernel.
#version 460
#extension GL_EXT_buffer_reference : require
#extension GL_EXT_integer_dot_product : require
#extension GL_EXT_null_initializer : require
#extension GL_EXT_scalar_block_layout : require
#extension GL_EXT_shader_explicit_arithmetic_types : require
#extension GL_EXT_shader_subgroup_extended_types_int8 : require
#extension GL_KHR_memory_scope_semantics : require
#extension GL_KHR_shader_subgroup_arithmetic : require
#extension GL_KHR_shader_subgroup_ballot : require
#pragma use_vulkan_memory_model

layout(local_size_x_id = 0) in;
layout(binding = 0, std430) uniform Input { uint given[1024]; };
layout(binding = 1) buffer Output { uint result[]; };
layout(buffer_reference, std430) nonprivate buffer Mailbox { uint arrivals; uint letters[]; };
layout(push_constant) uniform Push { Mailbox mailbox; };

shared uint zeroed[100] = {};
shared bool is_last;

void main() {
    uint lane = gl_LocalInvocationIndex, word = given[gl_GlobalInvocationID.x];
    uint bytes = dotPacked4x8EXT(word, 0x01020304u) + zeroed[lane];
    uint chosen = subgroupBroadcast(gl_SubgroupInvocationID, given[0] % 8u);
    mailbox.letters[gl_GlobalInvocationID.x] = bytes + chosen + uint(subgroupMax(uint8_t(lane % 4u)));

    // The last workgroup to arrive reads what all of them wrote.
    controlBarrier(gl_ScopeWorkgroup, gl_ScopeDevice, gl_StorageSemanticsBuffer,
                   gl_SemanticsAcquireRelease | gl_SemanticsMakeAvailable);
    if (lane == 0u) {
        uint before = atomicAdd(mailbox.arrivals, 1u, gl_ScopeDevice, gl_StorageSemanticsBuffer, gl_SemanticsAcquireRelease);
        is_last = before == gl_NumWorkGroups.x - 1u;
    }
    controlBarrier(gl_ScopeWorkgroup, gl_ScopeDevice, gl_StorageSemanticsBuffer | gl_StorageSemanticsShared,
                   gl_SemanticsAcquireRelease | gl_SemanticsMakeAvailable | gl_SemanticsMakeVisible);
    if (is_last) {
        uint sum = 0u;
        for (uint group = 0u; group < gl_NumWorkGroups.x; group++) sum += mailbox.letters[group * gl_WorkGroupSize.x + lane];
        result[lane] = sum;
    }
}
