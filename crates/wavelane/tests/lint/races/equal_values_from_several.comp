#version 460
// Several invocations store equal values, which are not constants.
layout(local_size_x = 64) in;
layout(binding = 0) readonly buffer Src { uint src[]; };
layout(binding = 1) buffer Dst { uint dst[]; };
layout(push_constant) uniform Params { uint n; float scale; };
shared float scaled;
shared uint halo[32];
shared uint seen[16];
shared vec4 zero;

void main() {
    uint t = gl_LocalInvocationIndex, g = gl_GlobalInvocationID.x;
    uint v = src[g];
    scaled = scale * float(n);
    halo[t / 2] = src[t / 2] * 3;
    seen[v & 15] = 1;
    if (t < 8) zero = vec4(0.0); else zero.y = 0.0;
    barrier();
    dst[g] = uint(scaled + zero.x) + halo[t / 2] + seen[t % 16];
}
