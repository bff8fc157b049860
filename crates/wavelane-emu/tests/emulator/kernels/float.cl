#pragma OPENCL FP_CONTRACT OFF

// A multiple of 2^-16 between -128 and 128.
static float small(uint bits) { return (float)((int)bits >> 8) * 0x1p-16f; }

// Any number but a NaN or an infinity. Denormals are among them.
static float finite(uint bits) { return __builtin_astype((bits >> 23 & 255) == 255 ? bits & 0x807fffff : bits, float); }

KERNEL(float_arithmetic) {
    float a = small(A), b = small(B), c = small(C);
    PUT_FLOAT(0, a * b + c);
    PUT_FLOAT(1, __builtin_fmaf(-a, __builtin_fabsf(b), c));
    PUT_FLOAT(2, __builtin_fminf(__builtin_fmaxf(a, b), c));
    PUT_FLOAT(3, __builtin_floorf(a) + __builtin_ceilf(b) - __builtin_truncf(c));
    PUT_FLOAT(4, __builtin_rintf(a));
    PUT_FLOAT(5, __builtin_fminf(__builtin_fmaxf(a * 0.01f, 0.0f), 1.0f));
    PUT_FLOAT(6, a < b ? __builtin_copysignf(c, a) : __builtin_fmaf(a, 3.5f, b));
    PUT_FLOAT(7, __builtin_ldexpf(a, (int)B >> 24));
}

KERNEL(float_division) {
    PUT_FLOAT(0, small(A) / small(B | 256));
    PUT_FLOAT(1, finite(A) / finite(B | 1));
    PUT_FLOAT(2, __builtin_sqrtf(__builtin_fabsf(finite(C))));
}

KERNEL(float_conversions) {
    float a = small(A);
    PUT(0, (int)(a * 1000.0f));
    PUT(1, (uint)__builtin_fabsf(a * 1e7f));
    PUT_FLOAT(2, (float)B);
    PUT_FLOAT(3, (float)(B >> 8 & 255));
    PUT_FLOAT(4, (float)(long)WIDE(B, C));
    PUT_LONG(5, (long)(a * 1e12f));
    PUT_FLOAT(7, __builtin_amdgcn_frexp_mantf(finite(C | 1)));
    PUT(8, __builtin_amdgcn_frexp_expf(finite(C | 1)));
    PUT(9, __builtin_isnormal(__builtin_astype(C & 0x81ffffff, float)));
}

KERNEL(transcendentals) {
    float a = small(A), positive = __builtin_fabsf(small(B)) + 1.5f;
    PUT_FLOAT(0, __builtin_exp2f(a * 0.5f));
    PUT_FLOAT(1, __builtin_log2f(positive));
    PUT_FLOAT(2, __builtin_amdgcn_rsqf(positive) * 3.0f);
    PUT_FLOAT(3, __builtin_amdgcn_rcpf(positive) + 1.0f);
    PUT_FLOAT(4, __builtin_amdgcn_sinf(a) + 2.0f);
    PUT_FLOAT(5, __builtin_amdgcn_cosf(a) + 2.0f);
    PUT_FLOAT(6, __builtin_expf(a * 0.25f));
}

KERNEL(half_arithmetic) {
    half a = small(A), b = small(B), c = small(C);
    PUT_HALF(0, a + b);
    PUT_HALF(1, a * b);
    PUT_HALF(2, __builtin_fmaf16(a, b, -c));
    PUT_HALF(3, a < b ? __builtin_floorf16(c) : __builtin_fmaxf16(a, c));
    PUT(4, __builtin_astype((half2)(a, b) * (half2)(c, a) + (half2)(b, (half)2.0f), uint));
    PUT_FLOAT(5, __builtin_fmaf((float)a, (float)b, small(C)));
    PUT(6, (short)a);
    PUT_HALF(7, (half)(ushort)(A & 0x7fff));
}

KERNEL(double_arithmetic) {
    double a = (double)(int)A * 0.001, b = (double)B + 0.5, c = small(C);
    PUT_DOUBLE(0, a * b + c);
    PUT_DOUBLE(2, __builtin_fma(a, -b, c));
    PUT_DOUBLE(4, a < c ? __builtin_floor(a) : __builtin_fmin(a, b));
    PUT_FLOAT(6, a);
    PUT(7, (int)a);
    PUT_LONG(8, (long)(a * b));
    PUT_DOUBLE(10, (double)WIDE(A, B));
}

KERNEL(double_division) {
    double a = __builtin_astype(WIDE(A & 0xffefffff, B), double), b = __builtin_astype(WIDE(C & 0xffefffff, A | 1), double);
    PUT_DOUBLE(0, a / b);
    PUT_DOUBLE(2, __builtin_sqrt(__builtin_fabs(a)));
}
