//! Signals, limits on memory and on files, and links.

use std::fs;
use std::os::unix::fs::symlink;
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use crate::buffers::npy;
use crate::common::{Folder, Run};
use crate::kernels::{ENGINES, assert_has, folder_with};

/// `wavelane ARGUMENTS`, after the shell has run `setup`.
fn after(folder: &Folder, setup: &str, arguments: &str) -> Command {
    let mut command = Command::new("sh");
    command.args(["-c", &format!("{setup}; exec \"$0\" {arguments}"), env!("CARGO_BIN_EXE_wavelane")]);
    command.current_dir(folder.path(""));
    command
}

fn temporaries(folder: &Path) -> usize {
    let names = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().file_name());
    names.filter(|name| name.to_string_lossy().contains("wavelane")).count()
}

fn wait_until(condition: impl Fn() -> bool) {
    let start = Instant::now();
    while !condition() {
        assert!(start.elapsed() < Duration::from_secs(60));
        std::thread::sleep(Duration::from_millis(5));
    }
}

fn signal(child: &Child, number: i32) {
    assert!(Command::new("sh").args(["-c", &format!("kill -{number} {}", child.id())]).status().unwrap().success());
}

/// SIGHUP, SIGINT and SIGTERM, less those that whatever started the tests has had ignored.
fn signals() -> impl Iterator<Item = i32> {
    let is_fatal = |number: &i32| {
        let status = Command::new("sh").args(["-c", &format!("kill -{number} $$")]).status().unwrap();
        status.signal().is_some()
    };
    [1, 2].into_iter().filter(is_fatal).chain([15])
}

/// A run that has drafted `out`, and waits for its standard output to be read.
fn stalled_run(folder: &Folder, setup: &str) -> Child {
    let arguments = "run k.wgsl -q --buffer 0=zeros:4000000 --save 0=out --save 0=-";
    let child = after(folder, setup, arguments).stdout(Stdio::piped()).spawn().unwrap();
    wait_until(|| temporaries(&folder.path("")) == 1);
    child
}

#[test]
fn a_signal_leaves_the_old_output_and_no_draft() {
    for number in signals() {
        let folder = folder_with("");
        let mut child = stalled_run(folder.write("out", "old"), ":");
        signal(&child, number);
        assert_eq!(child.wait().unwrap().signal(), Some(number));
        assert_eq!((temporaries(&folder.path("")), fs::read(folder.path("out")).unwrap()), (0, b"old".to_vec()));
    }
}

#[test]
fn a_signal_that_the_parent_ignores_stays_ignored() {
    let folder = folder_with("");
    let child = stalled_run(&folder, "trap '' HUP");
    signal(&child, 1);
    assert!(child.wait_with_output().unwrap().status.success());
    assert_eq!(fs::metadata(folder.path("out")).unwrap().len(), 4_000_000);
}

#[test]
fn a_signal_leaves_nothing_of_a_tools_folder() {
    let folder = Folder::new();
    // The stand-in for glslang lives as long as the command does.
    folder
        .write("k.comp", "void main() {}")
        .write("script", "#!/bin/sh\n: > started; while kill -0 $PPID; do sleep 1; done");
    let setup = "cp script glslang; chmod +x glslang; export PATH=$PWD:$PATH TMPDIR=$PWD";
    let mut child = after(&folder, setup, "check k.comp").spawn().unwrap();
    wait_until(|| folder.path("started").exists());
    assert_eq!(temporaries(&folder.path("")), 1);
    signal(&child, 15);
    assert_eq!((child.wait().unwrap().signal(), temporaries(&folder.path(""))), (Some(15), 0));
}

#[test]
fn a_file_over_the_size_limit_is_an_error_and_leaves_no_draft() {
    let folder = folder_with("");
    let run = Run::of(&mut after(&folder, "ulimit -f 8", "run k.wgsl --buffer 0=zeros:100000 --save 0=out"));
    assert_has(&run.failure(), &["out: cannot write it"]);
    assert_eq!(temporaries(&folder.path("")), 0);
}

#[test]
fn a_buffer_is_held_once_and_one_too_large_is_an_error() {
    let folder = folder_with("data[i] = i;");
    let header = |order, shape| npy("<u4", order, shape, &[]);
    for (name, header, size) in [
        ("huge.bin", Vec::new(), 2_000_000_000),
        ("rows.npy", header("False", "(2, 40000000)"), 320_000_000),
        ("columns.npy", header("True", "(2, 40000000)"), 320_000_000),
    ] {
        let file = fs::File::options().append(true).open(folder.write(name, &header).path(name)).unwrap();
        file.set_len(header.len() as u64 + size).unwrap();
    }
    let run = |flags: &str| Run::of(&mut after(&folder, "ulimit -v 600000", &format!("run k.wgsl -q {flags}")));
    for buffer in ["zeros:2000000000", "huge.bin", "columns.npy", "- < huge.bin"] {
        assert_has(&run(&format!("--buffer 0={buffer}")).failure(), &["binding 0.0", "out of memory"]);
    }
    symlink("/dev/null", folder.path("null.npy")).unwrap();
    for engine in ENGINES {
        run(&format!("--on {engine} --buffer 0=rows.npy --save 0=null.npy")).output();
    }
}

#[test]
fn output_goes_through_a_link_even_to_a_new_file() {
    let folder = folder_with("");
    fs::create_dir(folder.path("far")).unwrap();
    for (name, target) in [("out", "far/next"), ("far/next", "new"), ("circle", "circle")] {
        symlink(target, folder.path(name)).unwrap();
    }
    let saves = ["run", "k.wgsl", "--buffer", "0=zeros:4", "--save", "0=out", "--save", "0=far/../far/new"];
    assert_has(&folder.run(&saves).failure(), &["two buffers"]);
    folder.run(&["compile", "k.wgsl", "-o", "out"]).output();
    assert!(folder.path("out").is_symlink() && fs::read(folder.path("far/new")).unwrap().starts_with(b"\x7fELF"));
    assert_has(&folder.run(&["compile", "k.wgsl", "-o", "circle"]).failure(), &["circle: cannot write it"]);
}

#[test]
fn the_command_can_load_at_any_address() {
    const POSITION_INDEPENDENT: u16 = 3;
    let elf = fs::read(env!("CARGO_BIN_EXE_wavelane")).unwrap();
    assert_eq!(elf[16..18], POSITION_INDEPENDENT.to_ne_bytes());
}
