// Each kernel runs as 2 by 2 workgroups of 128, and writes rows of results with one word for each invocation.
// Every result is exact and independent of the order in which waves run.
enable f16, wgpu_f64;

const INVOCATIONS = 512u;

@group(0) @binding(0) var<storage, read> input: array<u32>;
@group(0) @binding(1) var<storage, read_write> output: array<atomic<u32>>;

var<workgroup> cells: array<u32, 128>;
var<workgroup> counts: array<atomic<u32>, 8>;

struct Place {
    @builtin(workgroup_id) group: vec3u,
    @builtin(num_workgroups) groups: vec3u,
    @builtin(local_invocation_index) local: u32,
}

var<private> id: u32;

// Notes the invocation's number, and gives its three random words.
fn start(place: Place) -> vec3u {
    id = (place.group.y * place.groups.x + place.group.x) * 128 + place.local;
    return vec3(input[id], input[INVOCATIONS + id], input[2 * INVOCATIONS + id]);
}

fn put(row: u32, value: u32) {
    atomicStore(&output[row * INVOCATIONS + id], value);
}

fn put_float(row: u32, value: f32) {
    put(row, bitcast<u32>(value));
}

@compute @workgroup_size(128)
fn launch(place: Place, @builtin(subgroup_id) wave: u32, @builtin(subgroup_invocation_id) lane: u32) {
    put(0, start(place).x);
    put(1, place.groups.x + 10 * place.groups.y + 100 * place.groups.z);
    put(2, wave);
    put(3, lane);
    put(4, arrayLength(&input));
}

@compute @workgroup_size(128)
fn integers(place: Place) {
    let r = start(place);
    put(0, r.x * r.y + r.z);
    put(1, r.x / (r.y >> (r.z & 31) | 1));
    put(2, u32(i32(r.x) % (i32(r.y >> 12) + 1)));
    put(3, countOneBits(r.x) + firstLeadingBit(r.y) + reverseBits(r.z));
    put(4, extractBits(r.x, r.y & 15, r.z & 15));
    put(5, u32(clamp(i32(r.x), -1000000000, 1000000000)));
    put(6, dot4U8Packed(r.x, r.y));
    let wide = (u64(r.x) << 32 | u64(r.y)) * u64(r.z) >> (r.x & 63);
    put(7, u32(wide) ^ u32(wide >> 32));
}

@compute @workgroup_size(128)
fn floats(place: Place) {
    let f = vec3f(vec3i(start(place)) >> vec3(8)) / 65536;
    put_float(0, fma(f.x, f.y, f.z));
    put_float(1, floor(f.x) + round(f.y) - abs(f.z));
    put_float(2, clamp(f.x, min(f.y, f.z), max(f.y, f.z)));
    put(3, u32(i32(f.x * 1000)));
    put_float(4, f32(f16(f.x) * f16(f.y) + f16(f.z)));
    put_float(5, f32(f64(f.x) * f64(f.y) + f64(f.z)));
    // The last bits of these are the hardware's own, so round them off from results that are exact.
    let whole = abs(floor(f.x)) + 1;
    put(6, u32(round(sqrt(whole * whole)) + round(exp2(log2(whole))) + round(whole * 7 / whole)));
}

@compute @workgroup_size(128)
fn divergence(place: Place) {
    let r = start(place);
    var value = (r.x & 1023) + 1;
    var steps = 0u;
    for (; value != 1; steps++) {
        if (value & 1) == 0 {
            value /= 2;
            continue;
        }
        if value == (r.y & 63) {
            break;
        }
        value = 3 * value + 1;
    }
    put(0, steps);
    switch r.z & 7 {
        case 0, 3: { put(1, value); }
        case 5: { return; }
        default: { put(1, input[r.y % INVOCATIONS]); }
    }
    put(2, subgroupBallot(true).x);
}

@compute @workgroup_size(128)
fn shared_memory(place: Place) {
    cells[place.local] = start(place).x;
    for (var step = 64u; step > 0; step /= 2) {
        workgroupBarrier();
        if place.local < step {
            cells[place.local] += cells[place.local + step];
        }
    }
    workgroupBarrier();
    put(0, cells[127 - place.local]);
}

@compute @workgroup_size(128)
fn atomics(place: Place) {
    let r = start(place);
    atomicAdd(&counts[r.x & 7], r.y);
    atomicMax(&output[r.x & 7], r.y);
    atomicAdd(&output[INVOCATIONS], r.z);
    workgroupBarrier();
    put(2, atomicLoad(&counts[place.local & 7]));
    put(3, atomicCompareExchangeWeak(&output[4 * INVOCATIONS + id], r.x & 1, r.y).old_value);
}

@compute @workgroup_size(128)
fn scratch_memory(place: Place) {
    let r = start(place);
    var words: array<u32, 300>;
    for (var i = 0u; i < 300; i++) {
        words[i] = r.x * i;
    }
    words[r.y % 300] = r.z;
    put(0, words[r.z % 300] + words[r.y % 300]);
}

fn combine(r: vec3u) {
    put(0, subgroupAdd(r.x));
    put(1, u32(subgroupMin(i32(r.y))));
    put(2, subgroupXor(r.z));
    put_float(3, subgroupAdd(f32(r.x & 255)));
    put(4, subgroupInclusiveAdd(r.y));
    put(5, subgroupExclusiveAdd(r.z));
    put(6, subgroupInclusiveMul(r.x | 1));
    put(7, subgroupBroadcastFirst(r.x));
    put(8, u32(subgroupAny(r.y < 0x4000000)));
}

@compute @workgroup_size(128)
fn reductions(place: Place) {
    combine(start(place));
}

@compute @workgroup_size(128)
fn some_lanes_off(place: Place) {
    let r = start(place);
    if (r.z & 0x300) != 0 {
        combine(r);
    }
}

@compute @workgroup_size(128)
fn shuffles(place: Place, @builtin(subgroup_invocation_id) lane: u32, @builtin(subgroup_size) lanes: u32) {
    let r = start(place);
    put(0, subgroupShuffleXor(r.x, 1u));
    put(1, subgroupShuffleXor(r.x, 5u));
    put(2, subgroupShuffleXor(r.x, 15u));
    put(3, subgroupShuffleXor(r.x, 16u));
    put(4, subgroupShuffleXor(r.x, lanes - 1));
    put(5, subgroupShuffle(r.x, (lane + 1) % lanes));
    put(6, subgroupShuffle(r.x, (lane + lanes - 3) % lanes));
    put(7, subgroupShuffle(r.x, (lane & ~7u) | (lane * 3 & 7)));
    put(8, subgroupShuffle(r.x, (lane & ~15u) | (lane * 5 & 15)));
    put(9, subgroupShuffle(r.x, (lane & ~15u) | 9));
    put(10, subgroupShuffle(r.x, r.y % lanes));
    put(11, subgroupBroadcast(r.x, 17u));
    put(12, quadSwapDiagonal(r.x));
}

// Each of the rest would meet an erratum of docs/errata.md, if the compiler did not avoid it.

// Independent operations that pair up, on results that are fresh from DPP.
@compute @workgroup_size(128)
fn dual_issue(place: Place) {
    let r = start(place);
    var v = vec4f(vec4(r, r.x >> 8) & vec4(15));
    for (var row = 0u; row < 8; row += 2) {
        let theirs = vec4(subgroupShuffleXor(v.x, 1u), subgroupShuffleXor(v.y, 2u), subgroupShuffleXor(v.z, 3u), v.w);
        v = max((v + theirs).xzyw * 0.5, theirs.wxzy) - v.ywxz;
        put_float(row, v.x + v.z);
        put_float(row + 1, v.y - v.w);
    }
}

// An exchanged value as the operand that a reversed instruction would take first.
@compute @workgroup_size(128)
fn reversed_dpp(place: Place) {
    let r = start(place);
    put(0, r.x - subgroupShuffleXor(r.y, 1u));
    put(1, r.x << subgroupShuffleXor(r.y & 31, 2u));
    put(2, r.x >> subgroupShuffleXor(r.z & 31, 3u));
    put(3, u32(i32(r.y) >> subgroupShuffleXor(r.z & 31, 1u)));
    let wide = (u64(r.x) << 32 | u64(r.z)) - (u64(subgroupShuffleXor(r.z, 2u)) << 32 | u64(subgroupShuffleXor(r.y, 3u)));
    put(4, u32(wide));
    put(5, u32(wide >> 32));
}

// Few enough values for one block of VGPRs, with the amounts last.
@compute @workgroup_size(128)
fn wide_shifts(place: Place) {
    let at = place.local * 8;
    let a = u64(input[at]) | u64(input[at + 1]) << 32;
    let b = u64(input[at + 2]) | u64(input[at + 3]) << 32;
    let extra = input[at + 4];
    let mixed = (a << input[at + 5]) ^ (b >> input[at + 6]);
    id = (place.group.y * 2 + place.group.x) * 128 + place.local;
    put(0, u32(mixed) + extra);
    put(1, u32(mixed >> 32));
}

// Whatever a wave reads from a counter that others are raising, all its lanes read the same.
@compute @workgroup_size(128)
fn racing_loads(place: Place, @builtin(subgroup_size) lanes: u32) {
    let r = start(place);
    var sum = r.y;
    for (var trip = 0u; trip < 64; trip++) {
        atomicAdd(&counts[(r.x >> (trip & 15)) & 1], 1u);
        sum += atomicLoad(&counts[0]);
    }
    cells[place.local] = sum - r.y;
    workgroupBarrier();
    put(0, sum - r.y - cells[place.local ^ (lanes - 1)]);
}

// Nearly all that a wave of 64 lanes can have before RDNA4.
const MOST_WORDS = 32760u;

fn use_most_scratch(r: vec3u) {
    var words: array<u32, MOST_WORDS>;
    words[r.x & 7] = r.y;
    words[MOST_WORDS - 1 - (r.x & 7)] = r.z;
    put(0, words[r.y & 7] + words[MOST_WORDS - 1 - (r.x & 7)]);
    put(1, words[r.x & 7] + words[r.z % MOST_WORDS]);
}

@compute @workgroup_size(128)
fn most_scratch(place: Place) {
    let r = start(place);
    // The last lane of a wave reaches furthest, and one is enough.
    if place.local == 127 {
        use_most_scratch(r);
    }
}
