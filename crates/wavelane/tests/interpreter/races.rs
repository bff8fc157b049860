//! Each rule of the race detector, with kernels that race and twins that do not. [`crate::script`] has the notation.

use wavelane::{Shader, SourceOptions};
use wavelane_interp::{Dispatch, Fault, FaultKind, Program, Region, View};
use wavelane_shapes::assemble;

use crate::common::{decode, dispatch, wgsl, words, zeros};
use crate::script::{ADDRESS, assembly};

const BARRIER: &str = "barrier workgroup workgroup both+shared";
const FENCE: &str = "fence device both+buffers";

/// Binding 1 starts at word 64 of binding 0, and the region at word 128.
fn faults(program: &Program, groups: u32) -> Vec<Fault> {
    let view = zeros(256 + groups as usize);
    let mut dispatch = Dispatch { keep_going: true, ..dispatch(groups, &[&view, &view.slice(256, 256).unwrap()]) };
    let region = Region { name: "the region".into(), address: ADDRESS, view: view.slice(512, 256).unwrap() };
    dispatch.addresses.map(region).unwrap();
    program.run(&dispatch, &mut ()).unwrap().faults
}

/// `expected` is a part of the report of the first race, or empty if there must be none.
#[track_caller]
fn assert_report(program: &Program, groups: u32, expected: &str, name: &str) {
    match faults(program, groups).first() {
        Some(fault) => {
            let is_race = matches!(fault.kind(), FaultKind::BufferRace | FaultKind::SharedMemoryRace);
            assert!(is_race && !expected.is_empty() && fault.to_string().contains(expected), "{name}\n{fault}");
        }
        None => assert!(expected.is_empty(), "no race in {name}"),
    }
}

/// Runs the script with each filling in the place of its `_`.
#[track_caller]
fn check(groups: u32, script: &str, cases: &[(&str, &str)]) {
    for (filling, expected) in cases {
        let script = script.replace('_', filling).replace("BARRIER", BARRIER).replace("FENCE", FENCE);
        assert_report(&decode(&assemble(&assembly(&script))), groups, expected, &script);
    }
}

#[test]
fn a_barrier_orders_the_storage_classes_that_it_names() {
    let (buffers, both) = ("barrier workgroup device both+buffers", "barrier workgroup workgroup both+buffers+shared");
    let images = "barrier workgroup workgroup both+images";
    for script in ["store #[lane] lane; _; load #[mirror]", "load #[mirror]; _; store #[lane] 0"] {
        let cases = [("", "no barrier in between"), ("BARRIER", ""), (both, ""), (images, "covers only images")];
        check(2, &script.replace('#', "tile"), &cases);
        check(2, &script.replace('#', "tile"), &[(buffers, "covers only buffers")]);
        check(1, &script.replace('#', "data"), &[("BARRIER", "covers only shared memory"), (buffers, ""), (both, "")]);
    }
}

#[test]
fn a_barrier_orders_the_lanes_in_both_of_its_scopes() {
    let (narrow_wait, narrow_memory) =
        ("barrier subgroup workgroup both+shared", "barrier workgroup subgroup both+shared");
    check(
        1,
        "store tile[lane] lane; _; load tile[pair]",
        &[(narrow_wait, ""), (narrow_memory, ""), ("", "subgroup barrier")],
    );
    let cases = [(narrow_wait, "race"), (narrow_memory, "memory scope must hold both lanes")];
    check(1, "store tile[lane] lane; _; load tile[mirror]", &cases);
    check(1, "lane=0 store tile[0] 1; _; lane=32 load tile[0]", &[(narrow_wait, "orders only one subgroup")]);
    let script = "store tile[lane] lane; lane<16 barrier subgroup subgroup both+shared; lane=0 load tile[_]";
    check(1, script, &[("15", ""), ("16", "both lanes must reach this barrier")]);
}

#[test]
fn a_barrier_must_release_and_acquire() {
    let cases = [
        ("barrier workgroup workgroup release+buffers", "an acquire"),
        ("barrier workgroup workgroup acquire+buffers", "both release and acquire"),
        ("barrier workgroup workgroup release+buffers; fence workgroup acquire+buffers", ""),
        ("fence workgroup release+buffers; barrier workgroup workgroup acquire+buffers", ""),
        ("fence workgroup release+buffers; BARRIER; fence workgroup acquire+buffers", ""),
        ("fence workgroup release+buffers; BARRIER; fence subgroup acquire+buffers", "an acquire"),
    ];
    check(1, "store data[lane] lane; _; load data[mirror]", &cases);
}

#[test]
fn a_fence_orders_lanes_only_before_a_barrier() {
    let cases = [
        ("FENCE", "a fence alone"),
        ("fence subgroup both+buffers", "a fence alone"),
        ("FENCE; BARRIER", ""),
        ("fence workgroup both+buffers+shared; BARRIER", ""),
        ("FENCE; barrier subgroup subgroup both+shared", ""),
        ("BARRIER; FENCE", "covers only shared memory"),
        ("lane<9 FENCE; BARRIER", "races with lane 9"),
        ("fence device both+shared; BARRIER", "race"),
    ];
    check(1, "store data[lane] lane; _; load data[pair]", &cases);
    let cases =
        [("lane=0 FENCE", ""), ("fence subgroup both+buffers", "race"), ("FENCE; lane=0 store data[0] 2", "race")];
    check(1, "lane=0 store data[0] 1; _; BARRIER; load data[0]", &cases);
}

#[test]
fn a_barrier_that_names_no_memory_is_glsls_only_in_the_glsl450_model() {
    let text = assembly("store tile[lane] lane; barrier workgroup device none; load tile[mirror]");
    assert_report(&decode(&assemble(&text)), 1, "", "GLSL450");
    assert_report(&decode(&assemble(&text.replace("GLSL450", "3"))), 1, "covers no memory", "Vulkan");
}

#[test]
fn no_barrier_orders_workgroups() {
    let script = "group=0 store data[lane] 1; barrier workgroup device both+buffers; group=1 _";
    let cases = [
        ("load data[lane]", "races with lane 0 of workgroup (0, 0, 0)"),
        ("store data[lane] 2", "no barrier orders workgroups"),
        ("store data[global] 2", ""),
    ];
    check(2, script, &cases);
    check(
        3,
        "load data[0]; FENCE; BARRIER; group=2 lane=5 store data[_] 1",
        &[("0", "of workgroup (0, 0, 0)"), ("1", "")],
    );
}

#[test]
fn a_far_reader_is_not_forgotten_among_near_ones() {
    let script = "lane=_ load tile[0]; barrier workgroup workgroup both+buffers; lane<9 load tile[0];
        barrier subgroup subgroup both+shared; lane=3 store tile[0] 1";
    check(1, script, &[("40", "races with lane 40"), ("20", "")]);
}

#[test]
fn stores_of_one_value_race_with_everything_but_each_other() {
    check(2, "store data[0] _", &[("7", ""), ("0", ""), ("group", "race"), ("lane", "race")]);
    let cases = [("lane=63 store tile[0] 8", "race"), ("lane=63 load tile[0]", "race"), ("BARRIER; load tile[0]", "")];
    check(1, "store tile[0] 7; _", &cases);
    // The inputs happen to be zeros, but the kernel is wrong for others.
    check(1, "load data[pair]; store data[_] 0", &[("lane", "race"), ("pair", "")]);
}

#[test]
fn atomics_race_with_plain_accesses_and_outside_their_scope() {
    check(2, "add data[0] _ none", &[("device", ""), ("workgroup", "the scope of each atomic")]);
    check(2, "add tile[0] _ none", &[("workgroup", ""), ("subgroup", "the scope of each atomic")]);
    let cases = [
        ("lane=63 load data[0]", "wrote it atomically"),
        ("lane=63 store data[0] 64", "race"),
        ("atomic-load data[0] device none", ""),
        ("FENCE; BARRIER; load data[0]", ""),
    ];
    check(1, "add data[0] device none; _", &cases);
    check(
        1,
        "lane=0 store data[0] 5; _ data[0] device none",
        &[("add", "atomic write"), ("atomic-load", "atomic read")],
    );
    check(1, "load data[0]; compare-exchange data[0] device none _", &[("0", "race"), ("9", "")]);
}

#[test]
fn races_are_between_bytes() {
    check(2, "store bytes[_] lane", &[("global", ""), ("group", "race")]);
    check(
        1,
        "lane=0 store data[1] 9; lane=1 load bytes[_]",
        &[("3", ""), ("4", "byte 4 of"), ("7", "race"), ("8", "")],
    );
    check(1, "lane=0 store bytes[_] 9; lane=1 load data[1]", &[("3", ""), ("6", "race"), ("8", "")]);
}

#[test]
fn every_way_to_a_byte_counts() {
    check(1, "lane=0 load alias[0]; lane=1 store data[_] 1", &[("64", "read it here through binding 0.1"), ("0", "")]);
    check(1, "lane=0 store data[_] 1; lane=1 load address[1]", &[("129", "byte 4 of the region"), ("1", "")]);
    check(1, "lane=0 load data[_]; lane=1 store address[1] 1", &[("129", "through binding 0.0"), ("1", "")]);
}

/// Lane 0 of workgroup 0 writes a word, then runs `send`. That of workgroup 1 runs `receive`, then reads the word.
#[track_caller]
fn check_message(send: &str, receive: &str, expected: &str) {
    let by = |group, text: &str| text.split(';').map(|it| format!("group={group} lane=0 {it};")).collect::<String>();
    let script = by(0, &format!("store data[1] 1;{send}")) + &by(1, &format!("{receive};load data[1]"));
    check(2, &script, &[("", expected)]);
}

#[test]
fn a_release_and_an_acquire_order_workgroups() {
    let (set, get) = ("atomic-store data[0] device", "atomic-load data[0] device");
    let sends = [format!("{set} release+buffers"), format!("FENCE;{set} none"), "FENCE;add data[0] device none".into()];
    let receives = [format!("{get} acquire+buffers"), format!("{get} none;fence device acquire+buffers")];
    for send in &sends {
        receives.iter().for_each(|receive| check_message(send, receive, ""));
        for receive in ["none", "acquire+shared", "none;fence workgroup both+buffers"] {
            check_message(send, &format!("{get} {receive}"), "an acquire at a scope");
        }
        check_message(send, &format!("FENCE;{get} none"), "an acquire at a scope");
        check_message(send, "atomic-load data[2] device none;FENCE", "no barrier orders workgroups");
    }
    let broken = [
        format!("{set} none"),
        format!("{set} none;FENCE"),
        format!("{set} release+shared"),
        format!("fence workgroup both+buffers;{set} none"),
        format!("FENCE;store data[1] 2;{set} none"),
        format!("{set} release+buffers;{set} none"),
        format!("add data[2] device release+buffers;{set} none"),
    ];
    for send in broken {
        receives.iter().for_each(|receive| check_message(&send, receive, "read of byte 4"));
    }
    check_message(&format!("{set} release+buffers;add data[0] device none"), &receives[0], "");
}

#[test]
fn a_release_covers_only_its_own_lane_unless_a_barrier_comes_first() {
    let script = "group=0 store data[lane] 1; _; group=0 lane=0 add data[64] device none;
        group=1 atomic-load data[64] device acquire+buffers; group=1 load data[lane]";
    let cases = [
        ("FENCE", "races with lane 1 of"),
        ("FENCE; BARRIER", ""),
        ("barrier workgroup device both+buffers", ""),
        ("barrier workgroup workgroup both+buffers; lane=0 FENCE", ""),
        ("barrier workgroup workgroup both+buffers", "race"),
        ("BARRIER; lane=0 FENCE", "race"),
    ];
    check(2, script, &cases);
}

#[test]
fn the_last_workgroup_may_read_all_results_and_reset_the_counter() {
    let script = "lane=7 store data[group] 1; FENCE; BARRIER; lane=0 add data[200] device none; _;
        group=63 load data[lane]; group=63 lane=0 store data[200] 0";
    let cases = [("lane=0 FENCE; BARRIER", ""), ("BARRIER; FENCE", ""), ("BARRIER", "an acquire"), ("FENCE", "race")];
    check(64, script, &cases);
}

#[test]
fn a_lock_orders_those_who_take_it() {
    let section = |who: &str, array, scope, semantics: [&str; 2]| {
        let [take, give] = semantics.map(|semantics| format!("{who} add {array}[0] {scope} {semantics}"));
        format!("{take}; {who} load {array}[1]; {who} store {array}[1] global; {give};")
    };
    for (semantics, expected) in
        [(["acquire+#", "release+#"], ""), (["none", "release+#"], "race"), (["acquire+#", "none"], "race")]
    {
        check(5, &section("lane=3", "data", "device", semantics).replace('#', "buffers"), &[("", expected)]);
        let both = ["lane=3", "lane=40"].map(|who| section(who, "tile", "workgroup", semantics)).concat();
        check(2, &both.replace('#', "shared"), &[("", expected)]);
    }
}

#[test]
fn order_passes_down_a_long_chain_of_workgroups() {
    let source = |fence| {
        format!(
            "@group(0) @binding(0) var<storage, read_write> sums: array<u32>;
            @group(0) @binding(1) var<storage, read_write> flags: array<atomic<u32>>;
            @compute @workgroup_size(1) fn main(@builtin(workgroup_id) id: vec3u) {{
                var sum = 1u;
                if id.x > 0u {{
                    while atomicLoad(&flags[id.x - 1u]) == 0u {{}}
                    {fence}
                    sum = sums[id.x - 1u] + sums[0];
                }}
                sums[id.x] = sum;
                storageBarrier();
                atomicStore(&flags[id.x], 1u);
            }}"
        )
    };
    for (fence, races) in [("storageBarrier();", 0), ("", 2)] {
        let (sums, flags) = (zeros(5000), zeros(5000));
        let summary =
            wgsl(&source(fence)).run(&Dispatch { keep_going: true, ..dispatch(5000, &[&sums, &flags]) }, &mut ());
        assert_eq!((summary.unwrap().faults.len(), words(&sums)[4999]), (races, 5000));
    }
}

#[test]
fn volatile_accesses_are_relaxed_atomics_in_the_glsl450_model() {
    let (send, receive) = ("FENCE;volatile-store data[0] 1", "volatile-load data[0];FENCE");
    check_message(send, receive, "");
    check_message(send, "volatile-load data[0]", "an acquire");
    check_message(send, "load data[0];FENCE", "read of byte 0");
    check(1, "volatile-store data[0] _", &[("1", ""), ("lane", "race")]);
    let text = assembly("lane=0 volatile-store data[0] 1; lane=1 volatile-load data[0]");
    assert_report(&decode(&assemble(&text.replace("GLSL450", "3"))), 1, "race", "Vulkan");

    let text = assembly("lane=0 store data[0] 1; lane=1 load data[0]");
    for (decoration, expected) in
        [("OpDecorate %buffer 21", ""), ("OpMemberDecorate %block 0 21", ""), ("OpDecorate %buffer 23", "race")]
    {
        let text = text.replace("OpDecorate %block", &format!("{decoration}; OpDecorate %block"));
        assert_report(&decode(&assemble(&text)), 1, expected, decoration);
    }
}

#[test]
fn wgsls_barriers_order_what_they_promise() {
    let check = |array: &str, other: &str, barrier: &str, expected: &str| {
        let text = format!(
            "@group(0) @binding(0) var<storage, read_write> data: array<u32>; var<workgroup> tile: array<u32, 64>;
            @compute @workgroup_size(64) fn main(@builtin(local_invocation_index) i: u32) {{
                {array}[i] = i;
                {barrier}Barrier();
                data[64u + i] = {array}[i ^ {other}];
            }}"
        );
        assert_report(&wgsl(&text), 1, expected, &text);
    };
    check("tile", "32u", "workgroup", "");
    check("data", "32u", "storage", "");
    check("tile", "1u", "subgroup", "");
    check("tile", "32u", "subgroup", "k.wgsl:3");
    check("tile", "32u", "storage", "k.wgsl:4");
    check("data", "32u", "workgroup", "k.wgsl:5");
}

#[test]
#[ignore = "needs glslang"]
fn so_do_glsls() {
    let cases = [
        ("barrier();", "covers only shared memory"),
        ("memoryBarrierBuffer();", "race"),
        ("memoryBarrierShared(); barrier();", "race"),
        ("memoryBarrierBuffer(); barrier();", ""),
        ("memoryBarrier(); barrier();", ""),
        ("groupMemoryBarrier(); barrier();", ""),
    ];
    for pragma in ["", "#extension GL_KHR_memory_scope_semantics : enable\n#pragma use_vulkan_memory_model"] {
        for (between, expected) in cases {
            let text = format!(
                "#version 450\n{pragma}\nlayout(local_size_x = 64) in; layout(binding = 0) coherent buffer B {{ uint data[]; }};
                void main() {{ uint i = gl_LocalInvocationIndex; data[i] = i; {between} data[64 + i] = data[63 - i]; }}"
            );
            let shader = Shader::read("k.comp", text.as_bytes(), &SourceOptions::default()).unwrap();
            assert_report(&decode(shader.spirv()), 1, expected, &text);
        }
    }
}

#[test]
fn a_few_bytes_of_a_huge_allocation_cost_little() {
    let whole = View::zeroed(1 << 30).unwrap();
    let program = decode(&assemble(&assembly("store data[200000000] group; store data[0] 1")));
    let fault = program.run(&dispatch(2, &[&whole]), &mut ()).unwrap_err();
    assert_eq!(fault.kind(), FaultKind::BufferRace);
    assert_eq!(
        fault.message(),
        "this write to byte 800000000 of binding 0.0 races with lane 63 of workgroup (0, 0, 0)"
    );
}
