//! MLIR's serialiser, the validator and the interpreter.

use std::fs;
use std::process::Command;

use wavelane_interp::{Buffer, Descriptor, Dispatch, Options, Program, View};
use wavelane_spirv::Module;

/// Runs a tool on `input`, and returns what it writes.
fn tool(command: &[&str], input: &[u8]) -> Result<Vec<u8>, String> {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("in"), input).unwrap();
    let output =
        Command::new(command[0]).args(&command[1..]).arg("in").current_dir(&folder).output().expect(command[0]);
    if !output.status.success() {
        return Err(format!("{}: {}", command[0], String::from_utf8_lossy(&output.stderr)));
    }
    Ok(fs::read(folder.path().join("out")).unwrap_or_default())
}

fn serialise(text: &str) -> Result<Vec<u8>, String> {
    tool(&["mlir-translate-22", "--no-implicit-module", "--serialize-spirv", "-o", "out"], text.as_bytes())
}

fn run(spirv: &[u8], groups: u32, buffers: &[Vec<u8>]) -> Vec<Vec<u8>> {
    let bound = (0..).zip(buffers).map(|(binding, bytes)| Buffer {
        descriptor: Descriptor { set: 0, binding, element: 0 },
        view: View::copy_of(bytes).unwrap(),
    });
    let program = Program::new(Module::parse(spirv).unwrap().into(), &Options::default()).unwrap();
    let dispatch = Dispatch::new([groups, 1, 1], bound.collect());
    program.run(&dispatch, &mut ()).unwrap();
    dispatch.buffers.iter().map(|buffer| buffer.view.to_vec()).collect()
}

/// `spirv` after our text and MLIR's serialiser. It must be valid both before and after.
pub fn round_trip(name: &str, spirv: &[u8]) -> Vec<u8> {
    tool(&["spirv-val"], spirv).unwrap_or_else(|error| panic!("{name} is invalid to begin with: {error}"));
    let text =
        wavelane_mlir::write(&Module::parse(spirv).unwrap(), &[]).unwrap_or_else(|error| panic!("{name}: {error}"));
    let again = serialise(&text).and_then(|again| tool(&["spirv-val"], &again).map(|_| again));
    again.unwrap_or_else(|error| panic!("{name}: {error}\n{text}"))
}

pub fn assert_survives(name: &str, spirv: &[u8], groups: u32, buffers: &[Vec<u8>]) {
    let (again, expected) = (round_trip(name, spirv), run(spirv, groups, buffers));
    assert!(expected != buffers, "{name} writes nothing");
    assert!(run(&again, groups, buffers) == expected, "{name} changed its meaning");
}
