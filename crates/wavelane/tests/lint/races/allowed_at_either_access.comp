#version 460
// A comment on either access allows the race.
layout(local_size_x = 64) in;
layout(binding = 0) readonly buffer Src { uint src[]; };
layout(binding = 1) buffer Dst { uint dst[]; };
shared uint first[64];
shared uint second[64];

void main() {
    uint t = gl_LocalInvocationIndex, g = gl_GlobalInvocationID.x;
    uint v = src[g];
    first[t] = v; // wavelane: allow(shared-race)
    second[t] = v;
    v += first[63 - t];
    // wavelane: allow(shared-race)
    dst[g] = v + second[63 - t];
}
