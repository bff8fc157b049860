//! How a program's bugs are reported.

use std::io::{BufRead, BufReader};
use std::process::Stdio;
use std::time::Duration;

use serde_json::json;

use crate::harness::shaders::{self, wgsl};
use crate::harness::{ENGINES, Gpu, PATIENCE, Program, STORAGE, constants};

/// Lanes 5 to 7 read and write past the end of their buffer, at line 4, in each of three dispatches.
fn overrun(gpu: &Gpu, name: &str) {
    let buffer = gpu.buffer(&[0; 5]);
    let set = gpu.storage(&buffer);
    let pipeline = gpu.pipeline(&shaders::increment_eight(), &[set.layout]);
    gpu.name(pipeline.raw, name);
    (0..3).for_each(|_| gpu.run_once(pipeline, &[set]));
    assert_eq!(buffer.read(), [3; 5], "the run goes on");
}

/// Creates a pipeline whose barrier only so many of its 64 lanes reach.
fn barrier_below(gpu: &Gpu, lanes: u32, name: &str) {
    let info = gpu.pipeline_info(&shaders::barrier_below_constant(), &[gpu.set(&[(STORAGE, 1)]).layout]);
    let info = info.stage(info.stage.specialization_info(constants(&[(0, &lanes.to_ne_bytes())])));
    gpu.name(gpu.try_pipeline(info).unwrap().raw, name);
}

#[test]
fn a_place_is_reported_once_over_many_dispatches_pipelines_and_processes() {
    let program = Program::with_gpu(|gpu| ["blur", "sharpen"].into_iter().for_each(|name| overrun(gpu, name)));
    for engine in ["emulator", "interpreter"] {
        let run = program.run(&["--on", engine, "--", "sh", "-c", r#""$@" & "$@" && wait $!"#, "sh"]);
        assert_eq!((run.status, run.stderr.matches("error[out-of-range]").count()), (0, 1), "{run:?}");
        let place = "in pipeline `blur`, workgroup (0, 0, 0), lane 5\n  --> test.wgsl:4\n   |  data[i] += 1;\n";
        assert!(run.stderr.contains(place), "{}", run.stderr);
        assert!(run.stderr.ends_with("12 dispatches of 4 pipelines on gfx1100 wave32: 1 error\n"), "{}", run.stderr);
    }
}

#[test]
fn a_finding_is_shown_while_the_program_runs_and_outlives_its_crash() {
    let program = Program::with_gpu(|gpu| {
        overrun(gpu, "blur");
        // It waits until the test has seen the finding, and closes its input.
        let (sender, closed) = std::sync::mpsc::channel();
        std::thread::spawn(move || sender.send(std::io::stdin().lines().count()));
        closed.recv_timeout(Duration::from_nanos(PATIENCE)).unwrap();
        rustix::process::kill_process(rustix::process::getpid(), rustix::process::Signal::KILL).unwrap();
    });
    let mut command = program.command(&[]);
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap();
    let mut lines = BufReader::new(child.stderr.take().unwrap()).lines().map(Result::unwrap);
    let first = lines.next().unwrap();
    assert!(first.contains("out-of-range") && child.try_wait().unwrap().is_none(), "{first}");
    drop(child.stdin.take());
    assert!(lines.last().unwrap().ends_with("1 error"));
    assert_eq!((child.wait().unwrap().code(), program.rules()), (Some(137), vec!["out-of-range".into()]));
}

#[test]
fn only_deny_makes_a_finding_fail_the_run_and_allow_leaves_it_out() {
    let program = Program::with_gpu(|gpu| overrun(gpu, "blur"));
    assert_eq!([program.run(&[]).status, program.run(&["--deny"]).status], [0, 1]);
    assert_eq!(program.run(&["--deny", "--allow", "shared-race"]).status, 1);
    assert_eq!(program.run(&["--deny", "--", "sh", "-c", r#""$@"; exit 7"#, "sh"]).status, 7);
    let run = program.run(&["--deny", "-A", "shared-race,out-of-range"]);
    assert!(run.status == 0 && !run.stderr.contains("out-of-range") && program.rules().is_empty(), "{run:?}");
}

#[test]
fn reports_give_the_rule_the_pipeline_and_the_line() {
    let program = Program::with_gpu(|gpu| overrun(gpu, "blur"));
    program.run(&[]);
    let [finding] = program.findings().try_into().unwrap();
    let fields = ["rule", "severity", "pipeline", "entry", "workgroup", "lane", "source", "line"];
    let expected = json!(["out-of-range", "error", "blur", "main", [0, 0, 0], 5, "test.wgsl", 4]);
    assert_eq!(json!(fields.map(|field| &finding[field])), expected);

    program.run(&["--report", "bugs.sarif"]);
    let log = program.json("bugs.sarif");
    let [result] = log["runs"][0]["results"].as_array().unwrap().clone().try_into().unwrap();
    let place = &result["locations"][0]["physicalLocation"];
    let found = [&log["version"], &result["ruleId"], &place["artifactLocation"]["uri"], &place["region"]["startLine"]];
    assert_eq!(json!(found), json!(["2.1.0", "out-of-range", "test.wgsl", 4]));
    assert!(result["message"]["text"].as_str().unwrap().contains("pipeline `blur`"), "{result}");
}

#[test]
fn check_sees_each_pipeline_with_its_real_constants() {
    let program = Program::with_gpu(|gpu| {
        barrier_below(gpu, 64, "whole");
        barrier_below(gpu, 40, "partial");
    });
    for engine in ENGINES {
        let run = program.run(&["--on", engine]);
        let [finding] = program.findings().try_into().unwrap();
        assert_eq!([&finding["rule"], &finding["pipeline"]], ["divergent-barrier", "partial"]);
        assert!(run.stderr.contains("--> word ") && run.stderr.contains("For source lines"), "{}", run.stderr);
    }
}

#[test]
fn check_sees_the_real_subgroup_size_and_a_barrier_that_a_run_meets_too_is_one_finding() {
    let program = Program::with_gpu(|gpu| {
        let shader = wgsl(
            "@compute @workgroup_size(64)
            fn main(@builtin(local_invocation_index) i: u32) {
                if subgroupBroadcastFirst(i) == 0 { workgroupBarrier(); }
            }",
        );
        gpu.run_once(gpu.pipeline(&shader, &[]), &[]);
    });
    for engine in ["emulator", "interpreter"] {
        program.passes(&["--on", engine, "--wave", "64"]);
        assert_eq!(program.run(&["--on", engine, "--wave", "32"]).status, 0);
        assert_eq!(program.rules(), ["divergent-barrier"]);
    }
}

#[test]
fn shared_memory_that_was_never_written_is_a_warning() {
    let program = Program::with_gpu(|gpu| {
        let shader = wgsl(
            "@group(0) @binding(0) var<storage, read_write> out: array<u32>;
            var<workgroup> tile: array<u32, 8>;
            @compute @workgroup_size(4) fn main(@builtin(local_invocation_index) i: u32) {
                tile[i] = i;
                workgroupBarrier();
                out[i] = tile[i + 1];
            }",
        );
        let set = gpu.storage(&gpu.buffer(&[0; 4]));
        gpu.run_once(gpu.pipeline(&shader, &[set.layout]), &[set]);
    });
    for engine in ["emulator", "interpreter"] {
        assert_eq!(program.run(&["--on", engine, "--deny"]).status, 1);
        let [finding] = program.findings().try_into().unwrap();
        let found = ["rule", "severity", "lane", "line"].map(|field| &finding[field]);
        assert_eq!(json!(found), json!(["undefined-value", "warning", 3, 6]));
    }
}

#[test]
fn the_interpreter_finds_races() {
    let program = Program::with_gpu(|gpu| unsafe {
        let shader = wgsl(
            "@group(0) @binding(0) var<storage, read_write> out: array<u32>;
            var<workgroup> tile: array<u32, 64>;
            @compute @workgroup_size(64)
            fn main(@builtin(local_invocation_index) i: u32, @builtin(workgroup_id) group: vec3u) {
                tile[i] = 0;
                workgroupBarrier();
                tile[i] = i;
                let mirrored = tile[63 - i];
                out[i] = mirrored + group.x;
            }",
        );
        let set = gpu.storage(&gpu.buffer(&[0; 64]));
        let info = gpu.pipeline_info(&shader, &[set.layout]);
        gpu.name(info.stage.module, "mirror");
        let pipeline = gpu.try_pipeline(info).unwrap();
        gpu.run(|commands| {
            gpu.bind(commands, pipeline, &[set]);
            gpu.cmd_dispatch(commands, 2, 1, 1);
        });
    });
    program.run(&["--on", "interpreter"]);
    let findings = program.findings();
    let lines = |finding: &serde_json::Value| {
        let mut lines = [&finding["line"], &finding["causes"][0]["line"]].map(|line| line.as_u64().unwrap());
        lines.sort();
        (finding["rule"].as_str().unwrap().to_owned(), lines)
    };
    let found = std::collections::BTreeSet::from_iter(findings.iter().map(lines));
    assert_eq!(Vec::from_iter(found), [("buffer-race".into(), [9, 9]), ("shared-race".into(), [7, 8])]);
    assert!(findings.iter().all(|finding| finding["pipeline"] == "mirror"), "a pipeline takes its module's name");
}

#[test]
fn an_overrun_through_an_address_names_the_buffer_and_spares_its_neighbour() {
    let program = Program::with_gpu(|gpu| {
        let whole = gpu.buffer(&[7; 64]);
        let half = gpu.buffer_in(whole.memory, 0, 128);
        gpu.name(half, "weights");
        let address = gpu.address(half);
        let set = gpu.storage(&gpu.buffer(&[&[0; 64][..], &[address as u32, (address >> 32) as u32]].concat()));
        gpu.run_once(gpu.pipeline(&shaders::through_address(), &[set.layout]), &[set]);
        assert_eq!(whole.read(), Vec::from_iter((0..32).chain([7; 32])));
    });
    for engine in ["emulator", "interpreter"] {
        let run = program.run(&["--on", engine]);
        assert_eq!(program.rules(), ["out-of-range"; 2], "for the load and the store");
        assert!(run.stderr.contains("buffer `weights`"), "{}", run.stderr);
    }
}

#[test]
fn a_hostile_name_stays_text() {
    const NAME: &str = "../../up\n::error::forged\u{1b}[2J\"</script>";
    let program = Program::with_gpu(|gpu| {
        overrun(gpu, NAME);
        barrier_below(gpu, 40, NAME);
        let info = gpu.pipeline_info(&shaders::append_digit(), &[]);
        gpu.name(info.stage.module, NAME);
        assert!(gpu.try_pipeline(info.stage(info.stage.name(c"\n::error::\x1b"))).is_err());
    });
    let run = program.run(&["--save-kernels", "a/b/kernels"]);
    assert!(run.stderr.matches("forged").count() == 3 && !run.stderr.contains('\u{1b}'), "{run:?}");
    assert!(!run.stderr.lines().any(|line| line.trim_start().starts_with("::")), "{run:?}");
    assert_eq!(json!(Vec::from_iter(program.findings().iter().map(|it| &it["pipeline"]))), json!([NAME, NAME]));
    let count = |folder| std::fs::read_dir(program.folder.path(folder)).unwrap().count();
    assert_eq!(["a", "a/b", "a/b/kernels"].map(count), [1, 1, 3]);
}

#[test]
fn saved_kernels_carry_their_constants_to_stats_and_check() {
    let program = Program::with_gpu(|gpu| {
        barrier_below(gpu, 64, "whole");
        barrier_below(gpu, 40, "partial");
    });
    program.run(&["--save-kernels", "kernels", "--wave", "64"]);
    let saved = std::fs::read_dir(program.folder.path("kernels")).unwrap();
    let mut names: Vec<_> = saved.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
    names.sort();
    let [partial, whole] = names.try_into().unwrap();
    assert!(
        partial.starts_with("partial-") && whole.starts_with("whole-") && whole.ends_with(".wave64.spv"),
        "{whole}"
    );
    let check = |name| program.folder.run(&["check", &format!("kernels/{name}")]).status;
    assert_eq!([check(&whole), check(&partial)], [0, 1]);
    let statistics = program.folder.run(&["stats", "kernels"]).output();
    assert!(statistics.contains(&whole) && statistics.contains(&partial), "{statistics}");
}

#[test]
fn a_profile_gives_each_pipelines_estimate_and_the_line_where_it_stalls() {
    let program = Program::with_gpu(|gpu| overrun(gpu, "blur"));
    let run = program.run(&["--profile", "--report", "timed.json"]);
    assert!(run.stderr.contains("pipeline `blur` takes 100% of the modelled time\nestimate: "), "{run:?}");
    let report = program.json("timed.json");
    let estimate = &report["estimates"][0];
    assert_eq!((&estimate["dispatches"], &estimate["places"][0]["line"]), (&json!(3), &json!(4)));
    assert!(estimate["places"][0]["stalls"]["memory"].as_u64() > Some(3 * 300), "{estimate}");
}
