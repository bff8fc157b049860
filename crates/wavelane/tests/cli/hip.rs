//! `run --on hip` and `selftest`, against `wavelane-hip-mock`.

use std::env::consts::{DLL_PREFIX, DLL_SUFFIX};
use std::process::Command;

use crate::common::{Folder, Run};

const SCALE: &str = "
    @group(0) @binding(0) var<storage, read_write> data: array<u32>;
    @compute @workgroup_size(64)
    fn scale(@builtin(global_invocation_id) id: vec3u, @builtin(num_workgroups) groups: vec3u) {
        data[id.x] = id.x * groups.x + arrayLength(&data);
    }";
const RUN: [&str; 10] =
    ["run", "scale.wgsl", "--on", "hip", "--buffer", "0=zeros:768", "--save", "0=out", "--groups", "3"];

pub fn on_gpu(folder: &Folder, gpu: &str, args: &[&str]) -> Command {
    let mock = std::env::current_exe().unwrap().with_file_name(format!("{DLL_PREFIX}wavelane_hip_mock{DLL_SUFFIX}"));
    let mut command = folder.write("scale.wgsl", SCALE).command(args);
    command.env("WAVELANE_HIP_LIBRARY", mock).env("MOCK_HIP_GPU", gpu).env("MOCK_HIP_LOG", "calls");
    command
}

#[track_caller]
pub fn assert_nothing_leaked(folder: &Folder) {
    let calls = std::fs::read_to_string(folder.path("calls")).unwrap();
    let count = |function| calls.matches(function).count();
    assert_eq!(
        ["Malloc", "ModuleLoadData", "EventCreate"].map(count),
        ["Free", "ModuleUnload", "EventDestroy"].map(count)
    );
}

#[test]
fn run_compiles_for_the_gpu_that_it_finds() {
    for (gpu, machine) in [("gfx1201", "gfx1201 wave32"), ("gfx942:sramecc+:xnack-", "gfx942 wave64")] {
        let folder = Folder::new();
        let output = Run::of(&mut on_gpu(&folder, gpu, &RUN)).output();
        assert!(output.contains(machine) && output.contains("ran on Emulated GPU in "), "{output}");
        assert!(!output.contains(" in 0.0ns"), "{output}");
        let expected: Vec<u8> = (0..192u32).flat_map(|id| (id * 3 + 192).to_le_bytes()).collect();
        assert_eq!(std::fs::read(folder.path("out")).unwrap(), expected);
        assert_nothing_leaked(&folder);
    }
}

#[test]
fn a_kernel_whose_arguments_are_all_hidden_is_given_none() {
    let folder = Folder::new();
    folder.write("idle.wgsl", "@compute @workgroup_size(1) fn idle(@builtin(num_workgroups) n: vec3u) { _ = n.x; }");
    let output = Run::of(&mut on_gpu(&folder, "gfx1100", &["run", "idle.wgsl", "--on", "hip"])).output();
    assert!(output.contains("ran on Emulated GPU"), "{output}");
}

#[test]
fn a_missing_runtime_or_gpu_is_explained() {
    for args in [&RUN[..], &["selftest"]] {
        let folder = Folder::new();
        let failure = Run::of(on_gpu(&folder, "gfx1100", args).env("WAVELANE_HIP_LIBRARY", "./absent.so")).failure();
        assert!(failure.contains("Install ROCm") && failure.contains("absent.so"), "{failure}");
        let failure = Run::of(on_gpu(&folder, "", args).env_remove("MOCK_HIP_GPU")).failure();
        assert!(failure.contains("no ROCm-capable device"), "{failure}");
        let failure = Run::of(&mut on_gpu(&folder, "gfx803", args)).failure();
        assert!(failure.contains("unknown target `gfx803`"), "{failure}");
    }
}

#[test]
fn a_launch_that_hip_cannot_make_is_refused_first() {
    let folder = Folder::new();
    let run = |args: &[&[&str]]| Run::of(&mut on_gpu(&folder, "gfx1100", &args.concat()));
    assert!(run(&[&RUN, &["--target", "gfx1030"]]).failure().contains("compiled for gfx1030, but the GPU is gfx1100"));
    assert!(run(&[&RUN[..9], &["67108864"]]).failure().contains("2^32"));
    let tall = Run::of(&mut on_gpu(&folder, "gfx1201", &[&RUN[..9], &["1,65537"]].concat()));
    assert!(tall.failure().contains("at most 65536 workgroups"));
    assert!(run(&[&RUN[..4]]).failure().contains("binding 0.0"));
    run(&[&RUN[..9], &["0"]]).output();
    assert_eq!(std::fs::read(folder.path("out")).unwrap(), [0; 768]);
}

#[test]
fn a_call_that_fails_is_named_and_leaks_nothing() {
    let functions = "Malloc Memcpy ModuleLoadData ModuleGetFunction EventCreateWithFlags EventRecord \
                     ModuleLaunchKernel EventSynchronize EventElapsedTime";
    for function in functions.split(' ').map(|name| format!("hip{name}")) {
        let folder = Folder::new();
        let failure = Run::of(on_gpu(&folder, "gfx1100", &RUN).env("MOCK_HIP_FAIL", &function)).failure();
        assert!(failure.contains(&format!("{function} failed: out of memory")), "{failure}");
        assert!(!folder.path("out").exists());
        assert_nothing_leaked(&folder);
    }
}

#[test]
fn selftest_passes_on_each_generation() {
    for (gpu, kernels) in [("gfx942", 16), ("gfx1030", 36), ("gfx1100", 38), ("gfx1201", 38)] {
        let report = Run::of(&mut on_gpu(&Folder::new(), gpu, &["selftest"])).output();
        assert!(report.contains("HIP 6.3.42134") && report.contains(&format!("Emulated GPU ({gpu})")), "{report}");
        assert!(report.ends_with(&format!("{kernels} of {kernels} kernels give the emulator's results\n")), "{report}");
    }
}

#[test]
fn selftest_reports_one_wrong_bit() {
    let run = Run::of(on_gpu(&Folder::new(), "gfx942", &["selftest"]).env("MOCK_HIP_FLIP", "1"));
    let line = "FAILED  1 words differ, in rows [15]; first invocation 511 has 0x80000000, not 0x00000000";
    assert_eq!((run.status, run.stdout.matches(line).count()), (1, 16), "{run:?}");
}
