// Kernels of one wave for ../matrix/clang.rs. Each lane has 48 words, with A, B, C and D at 0, 8, 16 and 32.
#pragma OPENCL EXTENSION cl_khr_fp16 : enable

#define KERNEL(name) kernel __attribute__((reqd_work_group_size(WAVE, 1, 1))) void name(global uint *image)
#define AT(type, word) (*(global type *)(image + 64 + 48 * __builtin_amdgcn_workitem_id_x() + (word)))
#define JOIN(a, b) JOIN_NOW(a, b)
#define JOIN_NOW(a, b) a##b

// D = A × B + (A × B + C), where `call` multiplies `a` by `b` and adds `c`.
#define TWICE(name, Factor, Sum, call) KERNEL(name) { \
    Factor a = AT(Factor, 0), b = AT(Factor, 8); \
    Sum c = AT(Sum, 16); \
    c = call; \
    AT(Sum, 32) = call; \
}
// D = A' × B + C, where A' is the first words of A × B + C.
#define FEEDS(name, Factor, Sum, call) KERNEL(name##_feeds) { \
    Factor a = AT(Factor, 0), b = AT(Factor, 8); \
    Sum c = AT(Sum, 16), first = call; \
    a = *(Factor *)&first; \
    AT(Sum, 32) = call; \
}

#if defined(__gfx942__)
#define MFMA(name) __builtin_amdgcn_mfma_##name(a, b, c, 0, 0, 0)
TWICE(v_mfma_f32_16x16x16_f16, half4, float4, MFMA(f32_16x16x16f16))
TWICE(v_mfma_f32_32x32x8_f16, half4, float16, MFMA(f32_32x32x8f16))
TWICE(v_mfma_f32_16x16x16_bf16, short4, float4, MFMA(f32_16x16x16bf16_1k))
TWICE(v_mfma_f32_32x32x8_bf16, short4, float16, MFMA(f32_32x32x8bf16_1k))
TWICE(v_mfma_i32_16x16x32_i8, long, int4, MFMA(i32_16x16x32_i8))
TWICE(v_mfma_i32_32x32x16_i8, long, int16, MFMA(i32_32x32x16_i8))
FEEDS(v_mfma_i32_16x16x32_i8, long, int4, MFMA(i32_16x16x32_i8))
FEEDS(v_mfma_i32_32x32x16_i8, long, int16, MFMA(i32_32x32x16_i8))
#else

// A lane's share of 256 elements, and twice that.
#if WAVE == 32
#define SHARE(type) type##8
#define SPREAD(type) type##16
#define BYTES int2
#else
#define SHARE(type) type##4
#define SPREAD(type) type##8
#define BYTES int
#endif

// An integer A is signed and B is not, and their sum saturates. On gfx11, a 16-bit sum takes the upper halves.
#if defined(__GFX11__)
#define WMMA(name) JOIN(__builtin_amdgcn_wmma_##name##_w, WAVE)
TWICE(v_wmma_f32_16x16x16_f16, half16, SHARE(float), WMMA(f32_16x16x16_f16)(a, b, c))
TWICE(v_wmma_f32_16x16x16_bf16, short16, SHARE(float), WMMA(f32_16x16x16_bf16)(a, b, c))
TWICE(v_wmma_f16_16x16x16_f16, half16, SPREAD(half), WMMA(f16_16x16x16_f16_tied)(a, b, c, true))
TWICE(v_wmma_bf16_16x16x16_bf16, short16, SPREAD(short), WMMA(bf16_16x16x16_bf16_tied)(a, b, c, true))
TWICE(v_wmma_i32_16x16x16_iu8, int4, SHARE(int), WMMA(i32_16x16x16_iu8)(true, a, false, b, c, true))
#else
#define WMMA(name) JOIN(JOIN(__builtin_amdgcn_wmma_##name##_w, WAVE), _gfx12)
TWICE(v_wmma_f32_16x16x16_f16, SHARE(half), SHARE(float), WMMA(f32_16x16x16_f16)(a, b, c))
TWICE(v_wmma_f32_16x16x16_bf16, SHARE(short), SHARE(float), WMMA(f32_16x16x16_bf16)(a, b, c))
TWICE(v_wmma_f16_16x16x16_f16, SHARE(half), SHARE(half), WMMA(f16_16x16x16_f16)(a, b, c))
TWICE(v_wmma_bf16_16x16x16_bf16, SHARE(short), SHARE(short), WMMA(bf16_16x16x16_bf16)(a, b, c))
TWICE(v_wmma_i32_16x16x16_iu8, BYTES, SHARE(int), WMMA(i32_16x16x16_iu8)(true, a, false, b, c, true))
FEEDS(v_wmma_i32_16x16x16_iu8, BYTES, SHARE(int), WMMA(i32_16x16x16_iu8)(true, a, false, b, c, true))
TWICE(v_wmma_f32_16x16x16_fp8_fp8, BYTES, SHARE(float), WMMA(f32_16x16x16_fp8_fp8)(a, b, c))
TWICE(v_wmma_f32_16x16x16_fp8_bf8, BYTES, SHARE(float), WMMA(f32_16x16x16_fp8_bf8)(a, b, c))
TWICE(v_wmma_f32_16x16x16_bf8_fp8, BYTES, SHARE(float), WMMA(f32_16x16x16_bf8_fp8)(a, b, c))
TWICE(v_wmma_f32_16x16x16_bf8_bf8, BYTES, SHARE(float), WMMA(f32_16x16x16_bf8_bf8)(a, b, c))

// Word 0's four bytes one by one, and then in pairs.
#define WIDEN(format) KERNEL(widen_##format) { \
    int word = AT(int, 0); \
    AT(float4, 32) = (float4)(__builtin_amdgcn_cvt_f32_##format(word, 0), __builtin_amdgcn_cvt_f32_##format(word, 1), \
        __builtin_amdgcn_cvt_f32_##format(word, 2), __builtin_amdgcn_cvt_f32_##format(word, 3)); \
    AT(float4, 36) = (float4)(__builtin_amdgcn_cvt_pk_f32_##format(word, false), __builtin_amdgcn_cvt_pk_f32_##format(word, true)); \
}
// The first four words, as the bytes of one.
#define NARROW(format) KERNEL(narrow_##format) { \
    float4 values = AT(float4, 0); \
    int low = __builtin_amdgcn_cvt_pk_##format##_f32(values.x, values.y, 0, false); \
    AT(int, 32) = __builtin_amdgcn_cvt_pk_##format##_f32(values.z, values.w, low, true); \
}
WIDEN(fp8)
WIDEN(bf8)
NARROW(fp8)
NARROW(bf8)

#define DOT4(formats) KERNEL(v_dot4_f32_##formats) { \
    AT(float, 32) = __builtin_amdgcn_dot4_f32_##formats(AT(uint, 0), AT(uint, 8), AT(float, 16)); \
}
DOT4(fp8_fp8)
DOT4(fp8_bf8)
DOT4(bf8_fp8)
DOT4(bf8_bf8)
#endif

KERNEL(v_dot2_f32_bf16) { AT(float, 32) = __builtin_amdgcn_fdot2_f32_bf16(AT(short2, 0), AT(short2, 8), AT(float, 16), false); }
KERNEL(v_dot2_f16_f16) { AT(half, 32) = __builtin_amdgcn_fdot2_f16_f16(AT(half2, 0), AT(half2, 8), AT(half, 16)); }
KERNEL(v_dot2_bf16_bf16) { AT(short, 32) = __builtin_amdgcn_fdot2_bf16_bf16(AT(short2, 0), AT(short2, 8), AT(short, 16)); }
#endif
