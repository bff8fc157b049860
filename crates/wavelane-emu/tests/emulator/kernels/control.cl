KERNEL(collatz) {
    uint value = (A & 1023) + 1, steps = 0;
    for (; value != 1; steps++) value = value & 1 ? 3 * value + 1 : value / 2;
    PUT(0, steps);
}

KERNEL(nested_exits) {
    uint sum = 0;
    for (uint i = 0; i < (A & 7); i++) {
        if (B >> i & 1) continue;
        for (uint j = 0; j < 6; j++) {
            if (in[i * 8 + j] < C / 4) break;
            sum += in[i + j];
        }
        if (sum % 5 == 1) return;
    }
    PUT(0, sum + 1);
}

KERNEL(switch_fallthrough) {
    uint value = B;
    switch (A & 7) {
    case 0: value += in[C & 255];
    case 1: value *= 3; break;
    case 4: value = in[value & 255];
    case 5: value ^= C; break;
    default: value = ~value;
    }
    PUT(0, value);
}

static __attribute__((noinline)) uint gcd(uint a, uint b) {
    while (b) {
        uint rest = a % b;
        a = b;
        b = rest;
    }
    return a;
}

KERNEL(function_call) { PUT(0, gcd(A & 0xfff0, B & 0xfff0)); }

// Hidden arguments and the dispatch packet, which the launch supplies.
KERNEL(grid_shape) {
    PUT(0, ((constant uint *)__builtin_amdgcn_implicitarg_ptr())[0]);
    PUT(1, ((constant ushort *)__builtin_amdgcn_dispatch_ptr())[2]);
    PUT(2, __builtin_amdgcn_grid_size_x());
    PUT(3, __builtin_amdgcn_workgroup_id_y() + __builtin_amdgcn_workgroup_id_z());
}
