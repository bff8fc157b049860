//! How `wavelane vulkan` runs a program.

use std::io::{BufRead, BufReader, Read};
use std::process::{Command, Stdio};

use rustix::process::{Pid, Signal, kill_process};

use crate::harness::{Digits, Folder, Instance, Program, Run, driver};

fn vulkan(folder: &Folder, args: &[&str]) -> Command {
    let mut command = folder.command(&[&["vulkan"], args].concat());
    command.env("WAVELANE_VULKAN_DRIVER", driver());
    command
}

fn shell(folder: &Folder, flags: &[&str], script: &str) -> Command {
    vulkan(folder, &[flags, &["--", "sh", "-c", script]].concat())
}

#[test]
fn the_programs_streams_arguments_and_status_are_its_own() {
    let folder = Folder::new();
    let input = std::fs::File::open(folder.write("input", "in\n").path("input")).unwrap();
    let mut command = shell(&folder, &["--deny"], "cat; echo \"$0\" \"$1\"; echo error >&2; exit 42");
    let run = Run::of(command.args(["--wave", "a b"]).stdin(input));
    assert_eq!((run.status, &*run.stdout), (42, "in\n--wave a b\n"));
    assert!(run.stderr.starts_with("error\nwavelane: the program created no Vulkan device"), "{run:?}");
    assert_eq!(Run::of(&mut shell(&folder, &["--quiet"], "true")).stderr, "");
}

#[test]
fn death_by_a_signal_gives_the_shells_status() {
    let run = Run::of(&mut shell(&Folder::new(), &[], "kill -KILL $$"));
    assert!(run.status == 137 && run.stderr.contains("SIGKILL"), "{run:?}");
}

#[test]
fn sigterm_goes_to_the_program_and_the_report_is_still_written() {
    let folder = Folder::new();
    let mut command = shell(&folder, &["--report", "report.json"], "echo \"$VK_DRIVER_FILES\"; exec sleep 120");
    let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let manifest = BufReader::new(child.stdout.take().unwrap()).lines().next().unwrap().unwrap();
    assert!(std::fs::exists(&manifest).unwrap());
    kill_process(Pid::from_child(&child), Signal::TERM).unwrap();
    let mut errors = String::new();
    child.stderr.take().unwrap().read_to_string(&mut errors).unwrap();
    assert_eq!(child.wait().unwrap().code(), Some(143), "{errors}");
    assert!(std::fs::read_to_string(folder.path("report.json")).unwrap().contains("findings"));
    assert!(!std::fs::exists(manifest).unwrap(), "the temporary folder is left");
}

#[test]
fn what_cannot_work_is_refused_before_the_program_starts() {
    let folder = Folder::new();
    for (flags, expected) in [
        (&["--target", "gfx942", "--wave", "32"][..], "gfx942"),
        (&["--report", "absent/report.json"], "absent/report.json"),
        (&["--allow", "no-such-rule"], "out-of-range"),
        (&["--on", "hip"], "Install ROCm"),
        (&["--profile", "--on", "interpreter"], "needs --on emulator"),
    ] {
        let failure = Run::of(shell(&folder, flags, "touch ran").env("WAVELANE_HIP_LIBRARY", "./absent.so")).failure();
        assert!(failure.contains(expected) && !folder.path("ran").exists(), "{failure}");
    }
    let failure = Run::of(&mut vulkan(&folder, &["./absent"])).failure();
    assert!(failure.contains("cannot run ./absent"), "{failure}");
}

#[test]
fn a_missing_driver_is_explained() {
    let folder = Folder::new();
    for (path, expected) in [("absent.so", "absent.so"), (".", "is a directory")] {
        let failure = Run::of(shell(&folder, &[], "true").env("WAVELANE_VULKAN_DRIVER", path)).failure();
        assert!(failure.contains(expected) && failure.contains("WAVELANE_VULKAN_DRIVER"), "{failure}");
    }

    // The binary stands alone, as after `cargo install`. It is linked, as a file that was just written may be busy.
    let alone = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
    std::fs::hard_link(env!("CARGO_BIN_EXE_wavelane"), alone.path().join("wavelane")).unwrap();
    let mut command = Command::new(alone.path().join("wavelane"));
    let failure = Run::of(command.args(["vulkan", "true"]).env_remove("WAVELANE_VULKAN_DRIVER")).failure();
    assert!(failure.contains("the Vulkan driver is not at") && failure.contains("pip install"), "{failure}");
}

#[test]
fn a_driver_of_another_version_refuses_to_start() {
    let program = Program::new(|| assert!(Instance::with(&[]).is_err()));
    let run = program.run(&["--", "env", "WAVELANE_VULKAN={}"]);
    assert!(run.stderr.contains("was not set by that version"), "{run:?}");
}

#[test]
fn the_summary_counts_the_work() {
    let program = Program::with_gpu(|gpu| {
        let digits = Digits::new(gpu);
        gpu.finish(&[digits.appending(1), digits.appending(2)]);
        gpu.finish(&[digits.appending(3)]);
    });
    let run = program.run(&["--target", "gfx1201", "--wave", "64"]);
    assert_eq!(run.stderr, "wavelane: 3 dispatches of 1 pipeline on gfx1201 wave64: no findings\n");
    let expected = serde_json::json!({
        "format": 1, "target": "gfx1201", "wave": 64, "on": "emulator", "pipelines": 1, "dispatches": 3,
        "findings": [], "failures": [], "estimates": null,
    });
    assert_eq!(program.json("report.json"), expected);
}

#[test]
fn on_hip_the_target_is_the_gpus_and_kernels_run_there() {
    let program = Program::with_gpu(|gpu| {
        let digits = Digits::new(gpu);
        gpu.finish(&[digits.appending(1), digits.appending(2)]);
        assert_eq!(digits.read(), 12);
    });
    let run = Run::of(program.command(&["--on", "hip"]).env("MOCK_HIP_GPU", "gfx942:sramecc+:xnack-"));
    assert!(run.status == 0 && run.stderr.contains("on gfx942 wave64"), "{run:?}");
    let count = |function| program.hip_calls().matches(function).count();
    assert_eq!(["hipModuleLoadData", "hipModuleLaunchKernel", "hipModuleUnload"].map(count), [1, 2, 1]);

    let failure = Run::of(&mut program.command(&["--on", "hip", "--target", "gfx1030"])).failure();
    assert!(failure.contains("the target is gfx1030, but the GPU is gfx1100"), "{failure}");
    let run = Run::of(program.command(&["--on", "hip"]).env("MOCK_HIP_FAIL", "hipModuleLaunchKernel"));
    assert!(run.stderr.contains("ERROR_DEVICE_LOST") && run.stderr.contains("hipModuleLaunchKernel failed"), "{run:?}");
}
