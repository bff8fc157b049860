#version 460
// The read and the barrier are under the same conditions.
layout(local_size_x = 64) in;
layout(binding = 0) readonly buffer Src { uint src[]; };
layout(binding = 1) buffer Dst { uint dst[]; };
layout(push_constant) uniform Params { uint n; float scale; };
shared uint row[64];
shared uint other[64];

void main() {
    uint t = gl_LocalInvocationIndex, g = gl_GlobalInvocationID.x;
    uint v = src[g];
    row[t] = v;
    if (n > 4) barrier();
    if (n >= 5) v += row[63 - t];
    other[t] = v;
    if (scale > 0.0) barrier();
    if (!(scale <= 0.0)) v += other[63 - t];
    dst[g] = v;
}
