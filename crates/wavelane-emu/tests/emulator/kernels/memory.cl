KERNEL(lds_reduction) {
    local uint sums[GROUP];
    sums[LOCAL_ID] = A;
    for (uint step = GROUP / 2; step; step /= 2) {
        BARRIER();
        if (LOCAL_ID < step) sums[LOCAL_ID] += sums[LOCAL_ID + step];
    }
    BARRIER();
    PUT(0, sums[0]);
}

KERNEL(lds_widths) {
    local uint4 quads[GROUP];
    local ulong longs[GROUP];
    local uint words[2 * GROUP];
    local short shorts[GROUP];
    local char bytes[GROUP];
    uint mine = LOCAL_ID, other = GROUP - 1 - mine;
    quads[mine] = (uint4)(A, B, C, mine);
    longs[mine] = WIDE(B, C);
    words[mine] = A;
    words[mine + GROUP] = B;
    shorts[mine] = A >> 16;
    bytes[mine] = B;
    BARRIER();
    uint4 quad = quads[other];
    PUT(0, quad.x + quad.y * 3 + quad.z * 5 + quad.w);
    PUT_LONG(1, longs[other]);
    PUT(3, words[other] - words[other + GROUP]);
    PUT(4, shorts[other]);
    PUT(5, bytes[other]);
    PUT(6, (uchar)bytes[other ^ 1]);
}

KERNEL(lds_atomics) {
    local uint counts[8], largest[8], bits[8], swapped[GROUP];
    local float sums[8];
    uint slot = LOCAL_ID & 7, expected = A & 1 ? B : 0;
    if (LOCAL_ID < 8) counts[slot] = largest[slot] = bits[slot] = sums[slot] = 0;
    swapped[LOCAL_ID] = B;
    BARRIER();
    __atomic_fetch_add(&counts[A & 7], 1, __ATOMIC_RELAXED);
    __atomic_fetch_max(&largest[A & 7], B, __ATOMIC_RELAXED);
    __atomic_fetch_xor(&bits[A & 7], C, __ATOMIC_RELAXED);
    __atomic_fetch_add(&sums[A & 7], (float)(B & 255), __ATOMIC_RELAXED);
    __atomic_compare_exchange_n(&swapped[LOCAL_ID], &expected, C, false, __ATOMIC_RELAXED, __ATOMIC_RELAXED);
    BARRIER();
    PUT(0, counts[slot]);
    PUT(1, largest[slot]);
    PUT(2, bits[slot]);
    PUT_FLOAT(3, sums[slot]);
    PUT(4, swapped[LOCAL_ID]);
    PUT(5, expected);
}

#define ATOMIC(operation, pointer, value) __scoped_atomic_##operation(pointer, value, __ATOMIC_RELAXED, __MEMORY_SCOPE_DEVICE)

KERNEL(global_atomics) {
    uint slot = A & 7, expected = A & 1;
    ATOMIC(fetch_add, &out[slot], B);
    ATOMIC(fetch_min, (global int *)&out[ITEMS + slot], (int)B);
    ATOMIC(fetch_or, &out[2 * ITEMS + slot], 1u << (B & 31));
    ATOMIC(fetch_sub, &out[3 * ITEMS], B); // clang makes this one a scan and one atomic for the wave.
    ATOMIC(fetch_add, (global ulong *)&out[4 * ITEMS], WIDE(B, C));
    ATOMIC(fetch_add, (global float *)&out[5 * ITEMS + slot], (float)(B & 255));
    __atomic_compare_exchange_n(&out[6 * ITEMS + ID], &expected, C, false, __ATOMIC_RELAXED, __ATOMIC_RELAXED);
    PUT(7, ATOMIC(exchange_n, &out[6 * ITEMS + ID], B));
}

KERNEL(global_widths) {
    PUT(0, ((global const char *)in)[A & 1023]);
    PUT(1, ((global const uchar *)in)[B & 1023]);
    PUT(2, ((global const short *)in)[C & 511]);
    uint4 quad = ((global const uint4 *)in)[A & 127];
    PUT(3, quad.x ^ quad.y + quad.z ^ quad.w);
    global ushort *shorts = (global ushort *)&out[4 * ITEMS + ID];
    shorts[A & 1] = B >> 16;
    global uchar *bytes = (global uchar *)&out[5 * ITEMS + ID];
    bytes[A & 3] = B;
}

KERNEL(scratch_array) {
    volatile uint words[40];
    volatile uchar bytes[24];
    for (uint i = 0; i < 40; i++) words[i] = A * i + B;
    for (uint i = 0; i < 24; i++) bytes[i] = C >> i;
    words[C % 40] = 7;
    PUT(0, words[B % 40] + words[3]);
    PUT(1, bytes[A % 24]);
}

constant uint PRIMES[16] = {2, 3, 5, 7, 11, 13, 17, 19, 23, 29, 31, 37, 41, 43, 47, 53};

KERNEL(constant_table) { PUT(0, PRIMES[A & 15] * PRIMES[GROUP_ID + 4]); }
