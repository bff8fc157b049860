//! Kernels reduced from disagreements. They are in WGSL, so these tests need no outside tool.

use wavelane::{Shader, SourceOptions};

use crate::case::{Case, Stress, bytes_of};
use crate::features::expect;
use crate::golden;

/// Each of 64 lanes has its index in `i`, and changes its random word `x`.
pub fn case(name: &str, globals: &str, body: &str) -> Case {
    let source = format!(
        "{globals} @group(0) @binding(0) var<storage> input: array<u32, 1024>;
        @group(0) @binding(1) var<storage, read_write> output: array<u32, 64>;
        @compute @workgroup_size(64)
        fn main(@builtin(local_invocation_index) i: u32) {{ var x = input[i]; {body} output[i] = x; }}"
    );
    let shader = Shader::read("kernel.wgsl", source.as_bytes(), &SourceOptions::default()).unwrap();
    Case::new(name, shader.spirv().to_vec(), 1, golden::input(), 256)
}

pub fn agrees(name: &str, body: &str) {
    case(name, "", body).assert_agrees();
}

#[test]
fn the_first_lane_changes_with_the_mask() {
    agrees("first-in-branch", "x += subgroupBroadcastFirst(i); if i % 7u == 1u { x ^= subgroupBroadcastFirst(i); }");
    agrees(
        "first-after-return",
        "x += subgroupBroadcastFirst(i); if i % 32u < 3u { return; } x ^= subgroupBroadcastFirst(i);",
    );
}

/// Switching all lanes on for the reduction overwrites SCC. The optimiser would move both selects above it.
#[test]
fn a_uniform_condition_is_used_on_both_sides_of_a_reduction_in_a_branch() {
    let body = "let is_zero = input[0] == 0u;
        if i < 15u { x = subgroupMin(x + select(3u, 7u, is_zero)); x += select(11u, 2u, is_zero); }";
    Case { stress: Stress::NoOptimiser, ..case("condition-across-reduction", "", body) }.assert_agrees();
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

#[test]
fn bools_do_not_overlap_in_any_kind_of_memory() {
    let places = [("", "var cells: Cells;"), ("var<private> cells: Cells;", ""), ("var<workgroup> cells: Cells;", "")];
    for (global, local) in places {
        let types = "struct Cell { flags: array<bool, 3>, axes: vec3<bool>, last: bool, count: u32 }
            alias Cells = array<Cell, 64>;";
        let body = "cells[i].count = i;
            for (var k = 0u; k < 3u; k++) { cells[i].flags[(i + k) % 3u] = k != 1u; }
            cells[i].last = true;
            cells[i].axes = vec3(true, false, false);
            x = cells[i].count * 8u + u32(cells[i].flags[0]) + 2u * u32(cells[i].axes.x) + 4u * u32(cells[i].last);";
        let case = case("bools", &format!("{types} {global}"), &format!("{local} {body}"));
        expect(&case, &bytes_of((0..64).map(|lane| lane * 8 + u32::from(lane % 3 != 2) + 6)));
    }
}

#[test]
fn a_number_beats_a_signalling_nan() {
    const TWO: u32 = 2f32.to_bits();
    for (name, number) in [("NMin", 79), ("NMax", 80)] {
        let body = format!(
            "%bits = OpLoad %uint %out; %nan = OpBitcast %float %bits
            %best = OpExtInst %float %glsl {number} %nan %two; %word = OpBitcast %uint %best; OpStore %out %word; OpReturn"
        );
        let text = wavelane_shapes::kernel(&format!("%float = OpTypeFloat 32; %two = OpConstant %float {TWO}"), &body)
            .replace("OpMemoryModel", "%glsl = OpExtInstImport \"GLSL.std.450\"; OpMemoryModel")
            .replace("Binding 0", "Binding 1");
        let mut case = Case::new(name, wavelane_shapes::assemble(&text), 1, Vec::new(), 0);
        case.dispatch.bind(1, bytes_of([0x7f80_0001; 64]));
        expect(&case, &bytes_of([TWO; 64]));
    }
}

#[test]
fn a_pointer_to_part_of_a_variable_can_be_passed() {
    let globals = "struct Pair { first: u32, rest: array<u32, 4> } var<private> kept: Pair;
        fn add(to: ptr<function, u32>, n: u32) -> u32 { *to += n; return *to; }
        fn add_inside(to: ptr<function, Pair>, at: u32) { add(&(*to).rest[at], 100u); }
        fn add_private(to: ptr<private, u32>) { *to += 1000u; }";
    let body = "var pair: Pair;
        x = add(&pair.first, 1u);
        for (var k = 0u; k < 2u; k++) { add(&pair.rest[i % 4u], 10u); add_private(&kept.rest[i]); }
        add_inside(&pair, 0u);
        x += pair.first + pair.rest[0] + kept.rest[3];";
    let expected = (0..64).map(|lane| 102 + 20 * u32::from(lane % 4 == 0) + 2000 * u32::from(lane >= 3));
    expect(&case("pointer-to-part", globals, body), &bytes_of(expected));
}

/// In groups of iterations, a lane with few would run its first beside another lane's ninth.
#[test]
fn lanes_with_different_trip_counts_stay_in_step() {
    agrees("reduce-in-step", "let n = x % 23u; for (var k = 0u; k < n; k++) { x += subgroupAdd(input[k * 32u + i]); }");
    agrees(
        "index-in-step",
        "var a: array<u32, 24>;
        for (var k = 0u; k < input[2] % 2u + 23u; k++) { a[k] = input[i + k * 32u]; }
        let n = x % 23u;
        for (var k = 0u; k < n; k++) { x += a[k] * input[k * 32u + i]; }",
    );
}

#[test]
fn a_carry_from_below_makes_a_lane_differ() {
    agrees("carry-into-lanes", "x = (i * 4u + (input[0] & 3u | 2u) + (input[1] & 3u | 2u)) / 128u;");
}

#[test]
fn a_counter_may_wrap_and_go_on() {
    agrees("wrapping-counter", "for (var k = 0x700000u; k < 0xffe00000u; k += 0xfff001u) { x += input[k >> 22]; }");
}
