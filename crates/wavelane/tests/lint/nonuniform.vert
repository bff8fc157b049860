#version 460
#extension GL_EXT_nonuniform_qualifier : require
#extension GL_EXT_multiview : require
layout(binding = 0) readonly buffer Mesh { vec4 positions[]; } meshes[];
layout(binding = 1) readonly buffer Draws { uint meshOf[]; };
layout(location = 0) in uint attribute_;

void main() {
    gl_Position = meshes[gl_DrawID].positions[gl_VertexIndex];
    gl_Position += meshes[meshOf[gl_DrawID]].positions[0];
    gl_Position += meshes[gl_BaseInstance].positions[1];
    gl_Position += meshes[gl_InstanceIndex].positions[2]; // expect: missing-nonuniform
    gl_Position += meshes[meshOf[gl_InstanceIndex]].positions[3]; // expect: missing-nonuniform
    gl_Position += meshes[attribute_].positions[4]; // expect: missing-nonuniform
    gl_Position += meshes[nonuniformEXT(gl_InstanceIndex)].positions[5];
}
