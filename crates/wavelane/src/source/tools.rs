//! GLSL and SPIR-V assembly, through Khronos's own programs.

use std::ffi::OsString;
use std::io::ErrorKind;
use std::path::Path;
use std::process::{Command, Stdio};
use std::{fs, io};

use tempfile::TempDir;

use super::language::glsl_stage;
use super::{SourceError, SourceOptions};

/// Compiles `text`. If it is `on_disk` under `name`, glslang reads it there, and so finds the includes beside it.
pub(super) fn glslang(name: &Path, on_disk: bool, text: &str, options: &SourceOptions) -> Result<Vec<u8>, SourceError> {
    let stage = options.stage.as_deref().or(glsl_stage(name)).ok_or_else(|| {
        SourceError::Invalid(
            "the name does not tell the GLSL stage; give --stage, or name it like NAME.comp.glsl".into(),
        )
    })?;
    let scratch = TempDir::new()?;
    let mut command = Command::new("glslang");
    // glslang takes --stdin only before -S.
    command.args((!on_disk).then_some("--stdin"));
    command.args(["-V", "-g", "--quiet", "-S", stage]);
    command.args(["--target-env", options.target_env.as_deref().unwrap_or("vulkan1.3")]);
    // glslc, which many projects build with, allows #include without being asked.
    command.arg("-P#extension GL_GOOGLE_include_directive : enable");
    command.args(options.defines.iter().map(|define| format!("-D{define}")));
    command.args(options.include_dirs.iter().map(|dir| OsString::from_iter(["-I".as_ref(), dir.as_os_str()])));
    if !on_disk {
        command.stdin(as_file(&scratch, text)?);
    } else if name.as_os_str().as_encoded_bytes().starts_with(b"-") {
        command.arg(Path::new(".").join(name));
    } else {
        command.arg(name);
    }
    run(command, &scratch, "glslang", "glslang-tools")
}

pub(super) fn spirv_as(text: &str) -> Result<Vec<u8>, SourceError> {
    let scratch = TempDir::new()?;
    let mut command = Command::new("spirv-as");
    command.args(["--preserve-numeric-ids", "-"]).stdin(as_file(&scratch, text)?);
    run(command, &scratch, "spirv-as", "spirv-tools")
}

fn as_file(scratch: &TempDir, text: &str) -> io::Result<Stdio> {
    let path = scratch.path().join("input");
    fs::write(&path, text)?;
    Ok(fs::File::open(path)?.into())
}

fn run(
    mut command: Command,
    scratch: &TempDir,
    program: &'static str,
    package: &'static str,
) -> Result<Vec<u8>, SourceError> {
    let module = scratch.path().join("output.spv");
    let output = command.arg("-o").arg(&module).output().map_err(|error| match error.kind() {
        ErrorKind::NotFound => SourceError::MissingTool { program, package },
        _ => SourceError::Invalid(format!("cannot run {program}: {error}")),
    })?;
    if !output.status.success() {
        let messages = [output.stdout, output.stderr].concat();
        let messages = String::from_utf8_lossy(&messages);
        return Err(SourceError::Invalid(format!("{program} failed ({})\n{}", output.status, messages.trim())));
    }
    Ok(fs::read(module)?)
}
