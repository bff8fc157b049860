#define DPP(old, value, control, rows, banks, zero) __builtin_amdgcn_update_dpp(old, value, control, rows, banks, zero)

#if WAVE == 64
#define BALLOT __builtin_amdgcn_ballot_w64
#else
#define BALLOT __builtin_amdgcn_ballot_w32
#endif

KERNEL(dpp_moves) {
    uint a = A, b = B;
    PUT(0, DPP(b, a, 0x1b, 15, 15, false));  // quad_perm:[3,2,1,0]
    PUT(1, DPP(b, a, 0x103, 15, 15, false)); // row_shl:3
    PUT(2, DPP(b, a, 0x115, 15, 15, true));  // row_shr:5
    PUT(3, DPP(b, a, 0x127, 15, 15, false)); // row_ror:7
    PUT(4, DPP(b, a, 0x140, 5, 15, false));  // row_mirror
    PUT(5, DPP(b, a, 0x141, 15, 6, false));  // row_half_mirror
    PUT(6, DPP(b, a, 0x159, 15, 15, false)); // row_share:9 or row_newbcast:9
}

// clang folds these moves into the additions.
KERNEL(dpp_row_scan) {
    uint sum = A;
    sum += DPP(0u, sum, 0x111, 15, 15, false);
    sum += DPP(0u, sum, 0x112, 15, 15, false);
    sum += DPP(0u, sum, 0x114, 15, 15, false);
    sum += DPP(0u, sum, 0x118, 15, 15, false);
    PUT(0, sum);
}

KERNEL(dpp_wave_sum) {
    uint sum = A;
    sum += DPP(0u, sum, 0xb1, 15, 15, true);
    sum += DPP(0u, sum, 0x4e, 15, 15, true);
    sum += DPP(0u, sum, 0x141, 15, 15, true);
    sum += DPP(0u, sum, 0x140, 15, 15, true);
#ifdef __GFX9__
    sum += DPP(0u, sum, 0x142, 10, 15, false);
    sum += DPP(0u, sum, 0x143, 12, 15, false);
    PUT(0, __builtin_amdgcn_readlane(sum, 63));
#else
    sum += __builtin_amdgcn_permlanex16(sum, sum, 0, 0, false, false);
    PUT(0, __builtin_amdgcn_readlane(sum, 0) + (WAVE == 64 ? __builtin_amdgcn_readlane(sum, 32) : 0));
#endif
}

// The exchanges that only some generations have.
KERNEL(generation_exchanges) {
    uint a = A, b = B;
#ifdef __GFX9__
    PUT(0, DPP(b, a, 0x130, 15, 15, false)); // wave_shl:1
    PUT(1, DPP(b, a, 0x134, 15, 15, false)); // wave_rol:1
    PUT(2, DPP(b, a, 0x138, 15, 15, false)); // wave_shr:1
    PUT(3, DPP(b, a, 0x13c, 15, 15, false)); // wave_ror:1
#else
    PUT(0, DPP(b, a, 0x16b, 15, 15, false)); // row_xmask:11
    PUT(1, __builtin_amdgcn_mov_dpp8(a, 007654321));
    PUT(2, __builtin_amdgcn_permlane16(b, a, 0x87654321, 0x0fedcba9, false, false));
    PUT(3, __builtin_amdgcn_permlanex16(b, a, 0x76543210, 0xfedcba98, false, false));
#if WAVE == 64 && !defined(__GFX10__)
    PUT(4, __builtin_amdgcn_permlane64(a));
#endif
#endif
}

KERNEL(lds_exchanges) {
    uint a = A, half_wave = LANE & 32;
    PUT(0, __builtin_amdgcn_ds_bpermute((half_wave | B & 31) * 4, a));
    PUT(1, __builtin_amdgcn_ds_permute((half_wave | LANE + 5 & 31) * 4, a));
    PUT(2, __builtin_amdgcn_ds_swizzle(a, 0x401f));
    PUT(3, __builtin_amdgcn_ds_swizzle(a, 0x801b));
    PUT(4, __builtin_amdgcn_ds_swizzle(a, 0xc060));
}

KERNEL(ballots) {
    uint a = A;
    ulong odd = BALLOT(a & 1);
    PUT_LONG(0, odd);
    PUT(2, __builtin_amdgcn_mbcnt_hi(odd >> 32, __builtin_amdgcn_mbcnt_lo(odd, 0)));
    PUT(3, __builtin_amdgcn_readlane(a, in[0] % WAVE));
    if (a & 2) PUT(4, __builtin_amdgcn_readfirstlane(a));
}
