//! Kernels reduced from disagreements. They are in WGSL, so these tests need no outside tool.

use wavelane::{Shader, SourceOptions};

use crate::case::Case;
use crate::golden;

/// Each of 64 lanes has its index in `i`, and changes its random word `x`.
fn agrees(name: &str, body: &str) {
    let source = format!(
        "@group(0) @binding(0) var<storage> input: array<u32, 1024>;
        @group(0) @binding(1) var<storage, read_write> output: array<u32, 64>;
        @compute @workgroup_size(64)
        fn main(@builtin(local_invocation_index) i: u32) {{ var x = input[i]; {body} output[i] = x; }}"
    );
    let shader = Shader::read("kernel.wgsl", source.as_bytes(), &SourceOptions::default()).unwrap();
    let case = Case::new(name, shader.spirv().to_vec(), 1, golden::input(), 256);
    case.agrees().unwrap_or_else(|problem| panic!("{problem}"));
}

#[test]
fn the_first_lane_changes_with_the_mask() {
    agrees("first-in-branch", "x += subgroupBroadcastFirst(i); if i % 7u == 1u { x ^= subgroupBroadcastFirst(i); }");
    agrees(
        "first-after-return",
        "x += subgroupBroadcastFirst(i); if i % 32u < 3u { return; } x ^= subgroupBroadcastFirst(i);",
    );
}

#[test]
fn a_value_leaves_two_loops_at_once() {
    let body = "for (var trip = 0u; trip < input[0] % 2u + 2u; trip++) {
        output[i] += x;
        var sum = 0u;
        x = subgroupMin(x);
        loop {
            var count = 0u;
            loop { x = x * 3u + 1u; count++; if count > input[1] % 3u { break; } }
            sum += count;
            if sum > i % 8u { break; }
        }
    }
    x = output[i];";
    agrees("two-loops", body);
}
