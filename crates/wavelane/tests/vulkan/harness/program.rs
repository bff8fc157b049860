//! Makes a part of a test the program that `wavelane vulkan` runs.

use std::env::consts::{DLL_PREFIX, DLL_SUFFIX};
use std::path::PathBuf;
use std::process::Command;
use std::{env, fs, thread};

use serde_json::Value;

use super::{Folder, Gpu, Run};

pub const ENGINES: [&str; 3] = ["emulator", "interpreter", "hip"];
const CHILD_VARIABLE: &str = "WAVELANE_TEST_IS_PROGRAM";
/// The program leaves this file at its end, as a test binary also succeeds when no test has the name that it is given.
const FINISHED: &str = "finished";

fn library(name: &str) -> PathBuf {
    env::current_exe().unwrap().with_file_name(format!("{DLL_PREFIX}{name}{DLL_SUFFIX}"))
}

pub fn driver() -> PathBuf {
    library("wavelane_vulkan")
}

/// Gives a command that ends in the test binary what it needs to run this test's program.
fn as_program(command: &mut Command) -> &mut Command {
    command
        .args(["--exact", thread::current().name().unwrap(), "--nocapture", "--include-ignored"])
        .env(CHILD_VARIABLE, "1")
}

pub struct Program {
    /// Its working folder.
    pub folder: Folder,
}

impl Program {
    /// Under the command, this runs `main` and exits. So a test has one program, and makes it first.
    #[allow(clippy::exit)]
    pub fn new(main: impl FnOnce()) -> Self {
        if env::var_os(CHILD_VARIABLE).is_some() {
            main();
            fs::write(FINISHED, "").unwrap();
            std::process::exit(0);
        }
        Self { folder: Folder::new() }
    }

    pub fn with_gpu(main: impl FnOnce(&Gpu)) -> Self {
        Self::new(|| main(&Gpu::new()))
    }

    /// `flags` are the command's. They may end in `--` and a wrapper, which is given the program and its arguments.
    pub fn command(&self, flags: &[&str]) -> Command {
        let mut command = self.folder.command(&["vulkan"]);
        if !flags.contains(&"--report") {
            command.args(["--report", "report.json"]);
        }
        command.args(flags).arg(env::current_exe().unwrap());
        as_program(&mut command).env("WAVELANE_VULKAN_DRIVER", driver());
        command.env("WAVELANE_HIP_LIBRARY", library("wavelane_hip_mock"));
        command.env("MOCK_HIP_GPU", "gfx1100").env("MOCK_HIP_LOG", "hip-calls");
        command
    }

    /// The program must reach its end.
    #[track_caller]
    pub fn run(&self, flags: &[&str]) -> Run {
        let run = Run::of(&mut self.command(flags));
        assert!(fs::remove_file(self.folder.path(FINISHED)).is_ok(), "{flags:?}\n{}\n{}", run.stdout, run.stderr);
        run
    }

    /// Nor may there be a finding, a refused call, or a word from Khronos's validation layer if that is switched on.
    #[track_caller]
    pub fn passes(&self, flags: &[&str]) {
        let run = self.run(&[&["--deny"], flags].concat());
        assert!(run.status == 0 && !run.stdout.contains("Validation "), "{flags:?}\n{}\n{}", run.stdout, run.stderr);
    }

    #[track_caller]
    pub fn passes_on_every_engine(&self) {
        for engine in ENGINES {
            self.passes(&["--on", engine]);
        }
        let calls = self.hip_calls();
        let count = |function| calls.matches(function).count();
        assert_eq!(
            ["hipMalloc", "hipHostMalloc", "hipModuleLoadData", "hipEventCreate"].map(count),
            ["hipFree", "hipHostFree", "hipModuleUnload", "hipEventDestroy"].map(count),
            "something of HIP's has leaked"
        );
    }

    /// Checks the test's own expectations, if `WAVELANE_LAVAPIPE` names lavapipe's manifest. It tells whether it did.
    #[track_caller]
    pub fn passes_on_lavapipe(&self) -> bool {
        let Some(manifest) = env::var_os("WAVELANE_LAVAPIPE") else { return false };
        let mut command = Command::new(env::current_exe().unwrap());
        command.current_dir(self.folder.path("")).env("WAVELANE_TEST_LOADER", "1").env("VK_DRIVER_FILES", manifest);
        let run = Run::of(as_program(&mut command));
        assert!(fs::remove_file(self.folder.path(FINISHED)).is_ok(), "on lavapipe\n{}\n{}", run.stdout, run.stderr);
        true
    }

    pub fn hip_calls(&self) -> String {
        fs::read_to_string(self.folder.path("hip-calls")).unwrap()
    }

    pub fn json(&self, name: &str) -> Value {
        serde_json::from_slice(&fs::read(self.folder.path(name)).unwrap()).unwrap()
    }

    /// Those of the last run.
    pub fn findings(&self) -> Vec<Value> {
        self.json("report.json")["findings"].as_array().unwrap().clone()
    }

    /// The rule of each finding of the last run.
    pub fn rules(&self) -> Vec<String> {
        self.findings().iter().map(|finding| finding["rule"].as_str().unwrap().into()).collect()
    }

    /// The run must have one error for each of `parts`, which contains it, and no other.
    #[track_caller]
    pub fn assert_errors(&self, flags: &[&str], parts: &[&str]) {
        let run = self.run(&[&["--deny"], flags].concat());
        let messages: Vec<_> = run.stderr.lines().filter(|line| line.starts_with("wavelane: error: ")).collect();
        let agree = messages.iter().zip(parts).all(|(message, part)| message.contains(part));
        assert!(agree && messages.len() == parts.len(), "{flags:?}\n{}", run.stderr);
        assert_eq!(run.status, i32::from(!parts.is_empty()), "`--deny` fails a run that has an error");
        assert_eq!(self.json("report.json")["failures"].as_array().unwrap().len(), parts.len());
    }
}

#[track_caller]
pub fn on_emulator(main: impl FnOnce(&Gpu)) {
    Program::with_gpu(main).passes(&[]);
}

#[track_caller]
pub fn on_every_engine(main: impl FnOnce(&Gpu)) {
    Program::with_gpu(main).passes_on_every_engine();
}

pub fn with_images(main: impl FnOnce(&Gpu)) -> Program {
    Program::new(|| main(&Gpu::for_images()))
}

#[track_caller]
pub fn on_every_engine_with_images(main: impl FnOnce(&Gpu)) {
    let program = with_images(main);
    program.passes_on_lavapipe();
    program.passes_on_every_engine();
}
