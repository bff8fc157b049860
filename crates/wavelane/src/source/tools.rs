//! Runs Khronos's programs.

use std::io::ErrorKind;
use std::process::Command;
use std::{fs, io};

use wavelane_spirv::raw::one_line;

use super::SourceError;
use crate::Temporary;

pub(super) struct Tool {
    pub command: Command,
    /// Holds its input and its output.
    scratch: Temporary,
    program: &'static str,
    package: &'static str,
}

impl Tool {
    /// `package` has the program in Debian and Ubuntu.
    pub fn new(program: &'static str, package: &'static str) -> Result<Self, SourceError> {
        let scratch = Temporary::folder()
            .map_err(|error| SourceError::Invalid(one_line(format_args!("cannot make a temporary folder: {error}"))))?;
        Ok(Self { command: Command::new(program), scratch, program, package })
    }

    /// Makes `text` the standard input.
    pub fn feed(&mut self, text: &str) -> io::Result<()> {
        let path = self.scratch.path().join("input");
        fs::write(&path, text)?;
        self.command.stdin(fs::File::open(path)?);
        Ok(())
    }

    /// The module that the program writes.
    pub fn run(self) -> Result<Vec<u8>, SourceError> {
        let Self { mut command, scratch, program, package } = self;
        let module = scratch.path().join("output.spv");
        let output = command.arg("-o").arg(&module).output().map_err(|error| match error.kind() {
            ErrorKind::NotFound => SourceError::MissingTool { program, package },
            _ => SourceError::Invalid(format!("cannot run {program}: {error}")),
        })?;
        if output.status.success() {
            return Ok(fs::read(module)?);
        }
        // The messages quote the shader, so each line is marked as the tool's.
        let messages = [output.stdout, output.stderr].concat();
        let messages = String::from_utf8_lossy(&messages);
        let lines: String = messages.trim().lines().map(|line| format!("\n  | {}", one_line(line))).collect();
        Err(SourceError::Invalid(format!("{program} failed ({}){lines}", output.status)))
    }
}
