//! What the interpreter catches at run time.

use crate::common::{Folder, Run};
use crate::kernels::{assert_has, folder_with};

fn interpret(body: &str, flags: &[&str]) -> Run {
    let folder = folder_with(body);
    let command = ["run", "k.wgsl", "--on", "interpreter", "--buffer", "0=zeros:256", "--save", "0=out.bin"];
    let run = folder.run(&[&command, flags].concat());
    assert_eq!(folder.path("out.bin").exists(), run.status == 0);
    run
}

#[track_caller]
fn assert_faults(body: &str, parts: &[&str]) {
    let run = interpret(body, &[]);
    assert_eq!(run.status, 1, "{run:?}");
    assert_has(&run.stderr, parts);
}

#[test]
fn a_divergent_barrier_names_the_lanes_that_left() {
    let body = "if i >= 48u { return; }\nworkgroupBarrier();\ndata[i] = 1u;";
    assert_faults(
        body,
        &["kernel `main`", "workgroup (0, 0, 0)", "lanes 48-63", "barrier", "k.wgsl:6", "workgroupBarrier();"],
    );
    interpret(body, &["--allow", "divergent-barrier"]).output();
}

#[test]
fn whole_subgroups_that_skip_a_barrier_are_caught_too() {
    assert_faults("if i < 32u {\nworkgroupBarrier();\n}\ndata[i] = 1u;", &["lanes 32-63", "k.wgsl:6"]);
    assert_faults("if i < 32u {\nworkgroupBarrier();\n} else {\nworkgroupBarrier();\n}", &["k.wgsl:6", "k.wgsl:8"]);
    assert_faults("for (var n = 0u; n <= i / 32u; n++) {\nworkgroupBarrier();\n}", &["k.wgsl:6"]);
}

#[test]
fn a_barrier_under_a_condition_that_all_share_is_no_fault() {
    interpret("if data[0] == 0u { workgroupBarrier(); }\nif i > 5u { data[i] = 1u; }", &[]).output();
}

#[test]
fn a_read_from_an_inactive_lane_names_the_read_and_the_use() {
    let body = "if i % 2u == 0u {\nlet other = subgroupShuffleXor(i, 1u);\ndata[i] = other + 1u;\n}";
    assert_faults(body, &["inactive lane", "lanes 0, 2, 4", "k.wgsl:6", "k.wgsl:7"]);
    interpret(body, &["--allow", "inactive-lane"]).output();
}

#[test]
fn a_read_from_an_inactive_lane_that_is_thrown_away_is_no_fault() {
    interpret("let before = subgroupShuffleUp(i, 1u);\ndata[i] = select(0u, before, i % 32u > 0u);", &[]).output();
}

#[test]
fn a_race_names_both_accesses() {
    let body = "tile[i] = i;\ndata[i] = tile[63u - i];";
    assert_faults(body, &["lane 32", "races with lane 31", "k.wgsl:5", "k.wgsl:6"]);
    assert_faults("tile[0] = i;\nworkgroupBarrier();\ndata[i] = tile[0];", &["race", "k.wgsl:5"]);
    assert_faults("data[i] = tile[i ^ 32u];\ntile[i] = 7u;", &["race", "k.wgsl:5", "k.wgsl:6"]);
    interpret(body, &["--allow", "race"]).output();
}

#[test]
fn a_barrier_between_the_accesses_ends_the_race() {
    let shown = interpret("tile[i] = i;\nworkgroupBarrier();\ndata[i] = tile[63u - i];", &[]).output();
    assert_has(&shown, &["binding 0.0: 64 x u32 [63, 62, 61,"]);
}

#[test]
fn a_kernel_that_never_ends_is_stopped() {
    let run = interpret("while data[0] == 0u { if i == 1u { data[1] += 1u; } }", &["--step-limit", "1000"]);
    assert_eq!(run.status, 1, "{run:?}");
    assert_has(&run.stderr, &["1000 steps", "k.wgsl:5"]);
}

#[test]
fn a_zero_factor_excuses_an_inactive_lane() {
    let body = "data[i] = subgroupShuffleUp(i, 1u) * u32(i % 32u > 0u);";
    interpret(body, &[]).output();
    interpret(body, &["--undefined"]).output();
}

#[test]
#[ignore = "needs glslang"]
fn an_atomic_hides_no_plain_access() {
    let bodies = [
        ("if (i == 0) s = 5; atomicAdd(s, 1);", 1),
        ("atomicAdd(s, 1); if (i == 31) data[0] = s;", 1),
        ("if (i == 0) s = 5; barrier(); atomicAdd(s, 1); barrier(); data[i] = s;", 0),
    ];
    for (body, status) in bodies {
        let folder = Folder::new();
        let head = "#version 450\nlayout(local_size_x = 32) in; layout(binding = 0) buffer B { uint data[]; };";
        folder.write(
            "k.comp",
            format!("{head} shared uint s; void main() {{ uint i = gl_LocalInvocationIndex; {body} }}"),
        );
        let run = folder.run(&["run", "k.comp", "--on", "interpreter", "--buffer", "0=zeros:256"]);
        assert_eq!((run.status, run.stderr.contains("races with")), (status, status == 1), "{body}: {run:?}");
    }
}
