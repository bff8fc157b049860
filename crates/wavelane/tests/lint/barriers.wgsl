struct Params { n: u32, m: u32 }
@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage, read_write> data: array<u32>;
@group(0) @binding(2) var<storage, read_write> next: atomic<u32>;
var<workgroup> job: u32;
var<workgroup> total: atomic<u32>;
var<private> mine: u32;
override WIDTH = 64u;

fn put(p: ptr<function, u32>, value: u32) { *p = value; }
fn keep(value: u32) { mine = value; }

@compute @workgroup_size(WIDTH)
fn values(@builtin(local_invocation_index) t: u32, @builtin(global_invocation_id) g: vec3u) {
    var x = 0u;
    put(&x, params.n);
    if x > 0 { workgroupBarrier(); }
    put(&x, t);
    if x > 0 { storageBarrier(); } // expect: divergent-barrier
    keep(g.x / WIDTH);
    if mine > params.n { workgroupBarrier(); }
    keep(g.x % WIDTH);
    if mine > params.n { textureBarrier(); } // expect: divergent-barrier
    if t < WIDTH { workgroupBarrier(); }
    if select(params.n, params.m, t > 1) > 0 { workgroupBarrier(); } // expect: divergent-barrier
    var pair = Params(t, params.m);
    if pair.m > 0 { workgroupBarrier(); }
    if pair.n > 0 { workgroupBarrier(); } // expect: divergent-barrier
}

@compute @workgroup_size(64)
fn memory(@builtin(local_invocation_index) t: u32) {
    loop {
        if t == 0 { job = atomicAdd(&next, 1u); }
        let current = workgroupUniformLoad(&job);
        if current >= params.n { break; }
        data[current + t] = t;
    }
    atomicAdd(&total, data[t]);
    workgroupBarrier();
    if atomicLoad(&total) > 0 { workgroupBarrier(); }
    if atomicLoad(&next) > 0 { workgroupBarrier(); } // expect: divergent-barrier
    if t > 0 { data[t] = workgroupUniformLoad(&job); } // expect: divergent-barrier
}

@compute @workgroup_size(64)
fn control(@builtin(local_invocation_index) t: u32) {
    var i = 0u;
    loop {
        workgroupBarrier(); // expect: divergent-barrier
        continuing {
            i++;
            break if i > t;
        }
    }
    for (var k = 0u; k < params.n; k++) {
        if data[k] == t { continue; }
        data[k] = 0;
    }
    switch t {
        case 0u: { workgroupBarrier(); } // expect: divergent-barrier
        default: {}
    }
    workgroupBarrier();
}
