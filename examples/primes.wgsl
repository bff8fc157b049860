// Counts the primes below 16,384 in 256 workgroups, and finds the largest. Each lane tests one number.

struct Found {
    count: atomic<u32>,
    largest: atomic<u32>,
}

@group(0) @binding(0) var<storage, read_write> found: Found;

// Lanes leave this loop after different numbers of trips, but `divisor` is the same in all that are still in it.
fn is_prime(number: u32) -> bool {
    for (var divisor = 2u; divisor * divisor <= number; divisor++) {
        if number % divisor == 0u {
            return false;
        }
    }
    return number > 1u;
}

@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) id: vec3u, @builtin(subgroup_invocation_id) lane: u32) {
    let prime = is_prime(id.x);
    let count = subgroupAdd(u32(prime));
    let largest = subgroupMax(select(0u, id.x, prime));
    if lane == 0u {
        atomicAdd(&found.count, count);
        atomicMax(&found.largest, largest);
    }
}
