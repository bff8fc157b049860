KERNEL(integer_arithmetic) {
    uint a = A, b = B, c = C;
    PUT(0, a + b + c);
    PUT(1, a * b - c);
    PUT(2, (ulong)a * b >> 32);
    PUT(3, (long)(int)a * (int)b >> 32);
    PUT(4, (a & 0xffffff) * (b & 0xffffff) + c);
    PUT(5, __builtin_elementwise_min(__builtin_elementwise_max((int)a, (int)b), (int)c));
    PUT(6, __builtin_elementwise_max(__builtin_elementwise_max(a, b), c));
    PUT(7, __builtin_elementwise_add_sat(a, b));
    PUT(8, __builtin_elementwise_sub_sat((int)a, (int)b));
    PUT(9, ((int)a >> 8) * ((int)b >> 8));
}

KERNEL(integer_bits) {
    uint a = A, b = B, c = C;
    PUT(0, __builtin_popcount(a) + b);
    PUT(1, __builtin_clzg(a >> (b & 31), 32));
    PUT(2, __builtin_ctzg(a << (b & 31), 32));
    PUT(3, __builtin_bitreverse32(a));
    PUT(4, __builtin_bswap32(a));
    PUT(5, __builtin_rotateright32(a, b));
    PUT(6, (a & b) | (~a & c));
    PUT(7, (a >> 5) & 0x7ff);
    PUT(8, (int)(a << 7) >> 20);
    PUT(9, (a << 3) + ~(b ^ c));
}

KERNEL(integer_division) {
    uint a = A, b = B >> (C & 31) | 2;
    int signed_b = C & 32 ? -(int)(b >> 1) - 1 : (int)(b >> 1);
    PUT(0, a / b);
    PUT(1, a % b);
    PUT(2, (int)a / signed_b);
    PUT(3, (int)a % signed_b);
    PUT(4, a / 7);
    PUT(5, (int)a % 1000);
}

KERNEL(long_arithmetic) {
    ulong x = WIDE(A, B), y = WIDE(C, A);
    PUT_LONG(0, x + y);
    PUT_LONG(2, x - y);
    PUT_LONG(4, x * y);
    PUT_LONG(6, x << (C & 63));
    PUT_LONG(8, (long)x >> (C & 63));
    PUT_LONG(10, (long)x < (long)y ? x >> (B & 63) : y);
    PUT_LONG(12, (long)(int)A * (int)B + y);
}

KERNEL(long_division) {
    ulong x = WIDE(A, B), y = WIDE(C, A) >> (B & 63) | 2;
    PUT_LONG(0, x / y);
    PUT_LONG(2, (long)x % (long)y);
}

KERNEL(short_arithmetic) {
    ushort2 a = __builtin_astype(A, ushort2), b = __builtin_astype(B, ushort2);
    PUT(0, __builtin_astype(a + b, uint));
    PUT(1, __builtin_astype(a * b.yx, uint));
    PUT(2, __builtin_astype(__builtin_elementwise_max(__builtin_astype(a, short2), __builtin_astype(b, short2)), uint));
    PUT(3, __builtin_astype(a >> (b & (ushort)15), uint));
    PUT(4, (ushort)(a.x * b.y + a.y));
    PUT(5, (short)a.y < (short)b.x);
    PUT(6, __builtin_astype(__builtin_astype(A, uchar4) + __builtin_astype(B, uchar4), uint));
}

// Every value here is the same for a whole group, so the scalar unit does the work.
KERNEL(scalar_arithmetic) {
    uint a = in[GROUP_ID], b = in[GROUP_ID + 2], c = in[GROUP_ID + 4];
    ulong x = WIDE(a, b), y = WIDE(c, a);
    PUT(0, a * b + (c >> 3));
    PUT(1, (int)a < (int)b ? a ^ c : b & ~c);
    PUT(2, __builtin_popcountl(x) + __builtin_clzg(b, 32) + __builtin_ctzg(c, 32));
    PUT(3, a / (b >> 20 | 1));
    PUT(4, ((int)(a << 4) >> 12) + (char)b + (short)c + (c >> 9 & 63));
    PUT_LONG(5, x * y + (x >> (c & 63)));
    PUT_LONG(7, (x << (b & 63)) - ((long)y >> (a & 63)));
    PUT(9, __builtin_bitreverse32(a) + __builtin_elementwise_min(b, c) + __builtin_elementwise_abs((int)b >> 1));
    PUT_FLOAT(10, __builtin_fmaf((float)(int)a, 0.25f, (float)b) * 3.0f);
}
