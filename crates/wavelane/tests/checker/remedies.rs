//! What a finding of the simulated rules advises, and which barriers and modes count.

use wavelane::{CheckOptions, Finding, Rule, Shader};
use wavelane_shapes::{assemble, kernel};

use crate::saved::source_options;

/// The races of a kernel whose `main` starts on line 2.
fn races(body: &str, helpers: &str) -> Vec<Finding> {
    let text = format!(
        "var<workgroup> row: array<u32, 64>; var<workgroup> word: u32; var<private> v: u32; \
        @compute @workgroup_size(64) fn main(@builtin(local_invocation_index) t: u32) {{\n{body}\n}}\n{helpers}"
    );
    let shader = Shader::read("k.wgsl", text.as_bytes(), &source_options(None)).unwrap_or_else(|it| panic!("{it}"));
    let findings = wavelane::check(&shader, &CheckOptions::default()).unwrap();
    findings.into_iter().filter(|finding| finding.rule == Rule::SharedRace).collect()
}

#[test]
fn each_kind_of_race_gets_its_advice() {
    let cases = [
        ("row[t] = t;\nv = row[63 - t];", "barrier before the access on line 3"),
        ("row[t] = t;\nif t < 8 {\nv = row[63 - t]; }", "barrier before the branch on line 3"),
        ("row[t] = t;\nfor (var i = 0u; i < t; i++) {\nv += row[i]; }", "barrier before the loop on line 3"),
        ("row[t] = t;\nv = read(t);", "barrier before the call on line 3"),
        ("row[t] = t;\nif t > 40 { return; }\nv = row[63 - t];", "barrier after the access on line 2"),
        ("row[t] = row[63 - t];", "read into a local variable"),
        ("if t < 8 {\nrow[t] = t;\nv = row[7 - t]; }", "split the branch"),
        ("if t < 8 {\nrow[t] = t; } else {\nv = row[0]; }", "split the branch"),
        // Before the branch, a barrier would leave the last iteration racing with what follows the loop.
        (
            "for (var s = 32u; s > 0; s /= 2) {\nif t < s {\nrow[t] += row[t + s]; } }\nv = row[0];",
            "barrier after the branch on line 3",
        ),
        ("word += 1;", "use an atomic"),
        ("word = t;", "let one invocation write"),
        ("v = word;\nword = 0;", "barrier before the access on line 3"),
        // The loop is divergent only because of the race.
        (
            "loop {\nif t == 0 { word = v; }\nworkgroupBarrier();\nv++;\nif word > 900 { break; } }",
            "before the branch on line 3",
        ),
        // A barrier in the helper would hang its second call.
        ("swap(t);\nworkgroupBarrier();\nif t == 0 { swap(t); }", "split the branch"),
    ];
    let helpers = "fn read(t: u32) -> u32 { return row[63 - t]; }\nfn swap(t: u32) {\nrow[t] = t;\nv = row[t ^ 1]; }";
    for (body, advice) in cases {
        let helps: Vec<_> = races(body, helpers).into_iter().map(|finding| finding.help).collect();
        assert!(helps.len() == 1 && helps[0].contains(advice), "{body}\n{helps:?}");
    }
}

#[test]
fn a_witness_names_the_lanes_the_element_and_the_iterations() {
    let body = "row[t] = t;\nworkgroupBarrier();\nfor (var step = 32u; step > 0; step /= 2) {\nif t < step { row[t] += row[t + step]; } }";
    let [race] = races(body, "").try_into().unwrap();
    assert_eq!(
        race.message,
        "lane 0 reads `row[16]` on the iteration where `step` is 16, with no barrier since lane 16 wrote it"
    );
    assert_eq!(race.causes[0].message, "lane 16 wrote it here on the iteration where `step` is 32");
    let witness = race.witness.unwrap();
    assert_eq!((witness.lanes, &*witness.element, witness.subgroup_size), ([16, 0], "row[16]", None));
}

#[test]
fn races_that_one_barrier_mends_are_one_finding() {
    let [race] = races("row[t] = t;\nif t == 0 { word = 1; }\nv = row[63 - t];\nv += word;", "").try_into().unwrap();
    let lines: Vec<_> = race.causes.iter().map(|cause| cause.place.line.as_ref().unwrap().number).collect();
    assert_eq!((race.repeats, lines), (1, vec![2, 4, 3, 5]));
}

#[test]
fn a_barrier_counts_only_if_it_covers_shared_memory_for_the_whole_workgroup() {
    // The execution scope, the memory scope and the semantics.
    let cases = [
        ([2, 2, 0x108], true),
        ([2, 1, 0x948], true),
        ([2, 4, 0], true),
        ([2, 2, 0x48], false),
        ([2, 2, 0x208], false),
        ([2, 2, 0x408], false),
        ([2, 3, 0x108], false),
        ([3, 2, 0x108], false),
    ];
    for ([execution, memory, semantics], orders) in cases {
        let globals = format!(
            "%semantics = OpConstant %uint {semantics}
            %to_flag = OpTypePointer Workgroup %uint
            %flag = OpVariable %to_flag Workgroup"
        );
        let body = format!(
            "%is_first = OpIEqual %bool %lane %u0
            OpSelectionMerge %set None
            OpBranchConditional %is_first %first %set
            %first = OpLabel
            OpStore %flag %u1
            OpBranch %set
            %set = OpLabel
            OpControlBarrier %u{execution} %u{memory} %semantics
            %value = OpLoad %uint %flag
            %is_set = OpIEqual %bool %value %u1
            OpSelectionMerge %end None
            OpBranchConditional %is_set %wait %end
            %wait = OpLabel
            OpControlBarrier %u2 %u2 %u0
            OpBranch %end
            %end = OpLabel
            OpReturn"
        );
        let shader = Shader::read("k.spv", &assemble(&kernel(&globals, &body))[..], &source_options(None)).unwrap();
        let mut options = CheckOptions::default();
        options.subgroup_size = Some(32);
        let rules: Vec<_> = wavelane::check(&shader, &options).unwrap().iter().map(|finding| finding.rule).collect();
        let expected: &[_] = if orders { &[] } else { &[Rule::SharedRace, Rule::DivergentBarrier] };
        assert_eq!(rules, expected, "{execution} {memory} {semantics:#x}");
    }
}

#[test]
fn the_execution_mode_settles_the_size_of_subgroups() {
    let body = "%read = OpGroupNonUniformBroadcast %uint %u3 %lane %u15\nOpStore %out %read\nOpReturn";
    let text = kernel("", body).replace("OpCapability Int64", "OpCapability GroupNonUniformBallot");
    let messages = |text: &str| -> Vec<_> {
        let shader = Shader::read("k.spv", &assemble(text)[..], &source_options(None)).unwrap();
        wavelane::check(&shader, &CheckOptions::default()).unwrap().into_iter().map(|finding| finding.message).collect()
    };
    assert_eq!(messages(&text), ["this breaks in subgroups of 8 lanes: at 8, there is no lane 15 to read"]);
    // The mode is `SubgroupSize`.
    assert!(messages(&text.replace("64 1 1", "64 1 1\nOpExecutionMode %main 35 16")).is_empty());
}
