#version 460
// Each condition picks one invocation, although no id says which.
layout(local_size_x = 64) in;
layout(binding = 0) readonly buffer Src { uint src[]; };
layout(binding = 1) buffer Dst { uint dst[]; };
layout(push_constant) uniform Params { uint n; uint m; };
shared uint starts[65];
shared uint ticket;
shared uint a, b, c, d, e;

void main() {
    uint t = gl_LocalInvocationIndex, g = gl_GlobalInvocationID.x;
    uint v = src[g];
    if (t == 0) { ticket = 0; starts[64] = ~0u; }
    starts[t] = v;
    barrier();
    if (atomicAdd(ticket, 1) == 0) a = v;
    if (starts[t] <= n && n < starts[t + 1]) b = v;
    if (src[t] <= m && m < src[t + 1]) c = v;
    if (v == n) d = t;
    if (float(t) < 0.5) e = v;
    barrier();
    dst[g] = a + b + c + d + e;
}
