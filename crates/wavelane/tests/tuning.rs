//! What the library gives a program that tunes kernels: estimates, limits on registers, and listings.

use wavelane::{
    Compiler, Device, Dispatch, ErrorKind, Launch, Listing, Options, Profile, Shader, SourceOptions, Statistics,
};

const WORDS: usize = 1 << 16;

/// `body` starts on line 5.
fn shader(body: &str) -> Shader {
    let source = format!(
        "@group(0) @binding(0) var<storage, read_write> data: array<u32, {WORDS}>;
        var<workgroup> tile: array<u32, 2048>;
        @compute @workgroup_size(64)
        fn main(@builtin(local_invocation_index) i: u32, @builtin(workgroup_id) group: vec3u) {{
        {body}
        }}"
    );
    Shader::read("k.wgsl", source.as_bytes(), &SourceOptions::default()).unwrap()
}

fn profile_of(body: &str, groups: u32, threads: usize) -> Profile {
    let mut dispatch = Dispatch::new([groups, 1, 1]);
    (dispatch.estimate, dispatch.threads) = (true, threads);
    let kernel = Compiler::new().compile(shader(body).spirv(), &Options::default()).unwrap();
    kernel.emulate(dispatch.bind(0, vec![0; 4 * WORDS])).unwrap()
}

fn profile(body: &str) -> Profile {
    profile_of(body, 1, 1)
}

#[test]
fn lanes_that_meet_in_a_bank_conflict_unless_they_share_a_word() {
    // Two waves read once each.
    for (index, cycles) in [("i", 0), ("i * 33u % 2048u", 0), ("i / 8u", 0), ("i * 2u", 2), ("i * 32u", 62)] {
        assert_eq!(profile(&format!("data[i] = tile[{index}];")).total.conflict_cycles, cycles, "{index}");
    }
}

#[test]
fn scattered_addresses_touch_extra_lines() {
    for (index, lines) in [("i", 0), ("i + 5u", 0), ("63u - i", 0), ("i * 4u", 6), ("i * 32u", 62)] {
        assert_eq!(profile(&format!("data[{index}] = 1u;")).total.extra_lines, lines, "{index}");
    }
}

#[test]
fn loads_in_series_stall_for_longer_than_loads_that_overlap() {
    let trips = |body: &str| profile(body).total.stalls.memory / 2 / 320;
    assert_eq!(trips("data[i] = data[i + 64u] + data[i + 128u] + data[i + 192u];"), 1);
    assert_eq!(trips("data[i] = data[data[data[i + 64u]]];"), 3);
}

#[test]
fn a_barrier_holds_a_wave_until_the_slowest_arrives() {
    let body = "var x = i;\nif i >= 32u { x = data[data[i]]; }\nstorageBarrier();\ndata[i] = x;";
    let stalls = profile(body).total.stalls;
    assert!((600..800).contains(&stalls.barrier), "{stalls:?}");
}

#[test]
fn many_waves_hide_latency_until_a_unit_is_busy() {
    let body = "var x = i;\nfor (var k = 0u; k < 200u; k++) { x = x * x + k; }\ndata[group.x * 64u + i] = x;";
    let (few, many) = (profile(body).estimate.unwrap(), profile_of(body, 64, 1).estimate.unwrap());
    assert_eq!((few.bound_by, few.waves_per_simd), ("latency", 2));
    assert_eq!((many.bound_by, many.waves_per_simd), ("vector ALU", 16));
}

#[test]
fn a_sample_scales_to_the_launch_on_any_number_of_threads() {
    let body = "data[(group.x * 64u + i) * 32u % 65536u] = 1u;";
    let (one, all) = (profile(body).total, profile_of(body, 600, 1));
    assert_eq!((all.total.cycles, all.total.extra_lines), (600 * one.cycles, 600 * one.extra_lines));
    assert_eq!(profile_of(body, 600, 3), all);
}

#[test]
fn only_the_emulator_profiles() {
    let device = Device::interpreter(Default::default());
    let kernel = device.load(shader("").spirv(), &Options::default()).unwrap();
    assert_eq!(kernel.profile(&Launch::new([1; 3])).unwrap_err().kind(), ErrorKind::Options);
}

#[test]
fn a_kernel_keeps_to_its_registers_and_gives_the_same_results() {
    let loads: String = (0..120).map(|at| format!("let x{at} = data[i + {at}u * 64u];\n")).collect();
    let stores: String = (0..120).map(|at| format!("data[i + {at}u * 64u] = x{};\n", 119 - at)).collect();
    let shader = shader(&(loads + "storageBarrier();" + &stores));
    let run = |max_vgprs, occupancy| {
        let (mut options, mut dispatch) = (Options::default(), Dispatch::new([1; 3]));
        (options.max_vgprs, options.occupancy) = (max_vgprs, occupancy);
        let kernel = Compiler::new().compile(shader.spirv(), &options)?;
        kernel.emulate(dispatch.bind(0, (0..WORDS as u32).flat_map(u32::to_le_bytes).collect()))?;
        Ok::<_, wavelane::Error>((kernel.statistics(), dispatch.buffer(0).unwrap().to_vec()))
    };
    let [(free, expected), (limited, first), (crowded, second)] =
        [run(None, None), run(Some(40), None), run(None, Some(16))].map(Result::unwrap);
    assert!(free.vgprs >= 120 && free.scratch_bytes == 0 && free.waves_per_simd < 16, "{free:?}");
    assert!(limited.vgprs <= 40 && crowded.waves_per_simd == 16, "{limited:?} {crowded:?}");
    assert!(first == expected && second == expected);
    for refused in [run(Some(23), None), run(Some(257), None), run(None, Some(0)), run(None, Some(17))] {
        assert_eq!(refused.unwrap_err().kind(), ErrorKind::Options);
    }
}

fn statistics(body: &str, occupancy: Option<u32>) -> Statistics {
    let mut options = Options::default();
    options.occupancy = occupancy;
    Compiler::new().compile(shader(body).spirv(), &options).unwrap().statistics()
}

#[test]
fn a_local_array_takes_no_shared_memory_that_the_goal_for_occupancy_needs() {
    let body = "var counts: array<u32, 32>;
        for (var k = 0u; k < data[0]; k++) { counts[data[i + k] % 32u]++; }
        data[i] = counts[data[i] % 32u];";
    assert_eq!([None, Some(8), Some(16)].map(|waves| statistics(body, waves).lds_bytes), [8192, 8192, 0]);
}

#[test]
fn two_unrolled_loops_do_not_hold_all_that_both_load() {
    let each = "for (var k = 0u; k < 16u; k++) { for (var j = 0u; j < 16u; j++)";
    let body = format!(
        "var x = 0u; {each} {{ x += data[i + k * 64u + j]; }} }}
        var y = 0u; {each} {{ y ^= data[i + k * 64u + j] * x; }} }} data[i] = y;"
    );
    let found = statistics(&body, None);
    assert!(found.instructions > 512 && found.vgprs <= 128 && found.scratch_bytes == 0, "{found:?}");
}

#[test]
fn a_loop_with_a_branch_is_unrolled_only_if_its_iterations_are_short() {
    let stores = |work: &str| {
        let body = format!(
            "for (var k = 0u; k < 4u; k++) {{ var x = data[i + k * 64u]; {work} if x > 9u {{ data[x] = k; }} }}"
        );
        let listing = Compiler::new().list(shader(&body).spirv(), &Options::default(), Listing::Assembly).unwrap();
        listing.matches("global_store").count()
    };
    assert_eq!([stores(""), stores(&"x = x * x + i;".repeat(16))], [4, 1]);
}

#[test]
fn a_listing_shows_each_source_line_as_one_comment() {
    let shader = shader("data[i] = 7u; // \u{1b}[2J");
    let listing = Compiler::new().list(shader.spirv(), &Options::default(), Listing::Assembly).unwrap();
    let (before, _) = listing.split_once("global_store").unwrap();
    assert_eq!(before.lines().rfind(|line| line.starts_with(';')), Some("; k.wgsl:5  data[i] = 7u; // \\u{1b}[2J"));
}
