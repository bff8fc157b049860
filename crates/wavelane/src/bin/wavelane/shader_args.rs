//! The flags that say how to read a shader, shared by every command that takes one.

use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use clap::builder::{PossibleValuesParser, TypedValueParser};
use wavelane::{Language, Purpose, Shader, SourceOptions};

use crate::files::is_standard_stream;
use crate::outcome::{Failure, Outcome, Status};

#[derive(clap::Args)]
pub struct ShaderArgs {
    /// The entry point to use
    #[arg(long, value_name = "NAME", help_heading = HEADING)]
    pub entry: Option<String>,
    /// Sets a specialisation constant or a WGSL override, by id or by name
    #[arg(long = "spec", value_name = "ID=VALUE", value_parser = key_and_value, help_heading = HEADING)]
    specs: Vec<(String, String)>,
    /// The language of a text whose name does not tell
    #[arg(long, value_parser = language_parser(), help_heading = HEADING)]
    language: Option<Language>,
    /// The stage of GLSL whose name does not tell
    #[arg(long, value_parser = PossibleValuesParser::new(Language::GLSL_STAGES), help_heading = HEADING)]
    stage: Option<String>,
    /// Adds a folder to search for GLSL's #include
    #[arg(short = 'I', long = "include", value_name = "DIR", help_heading = HEADING)]
    include_dirs: Vec<PathBuf>,
    /// Defines a GLSL macro
    #[arg(short = 'D', long = "define", value_name = "NAME[=VALUE]", help_heading = HEADING)]
    #[arg(value_parser = clap::builder::NonEmptyStringValueParser::new())]
    defines: Vec<String>,
    /// What to compile GLSL for [default: vulkan1.3]
    #[arg(long, value_name = "ENV", help_heading = HEADING)]
    #[arg(value_parser = ["vulkan1.0", "vulkan1.1", "vulkan1.2", "vulkan1.3", "vulkan1.4"])]
    target_env: Option<String>,
}

const HEADING: &str = "Shader options";

fn key_and_value(text: &str) -> Result<(String, String), &'static str> {
    let (key, value) = text.split_once('=').ok_or("write it as ID=VALUE, such as 0=64")?;
    Ok((key.trim().into(), value.trim().into()))
}

fn language_parser() -> impl TypedValueParser<Value = Language> {
    PossibleValuesParser::new(["wgsl", "glsl", "spvasm"]).map(|name| match name.as_str() {
        "wgsl" => Language::Wgsl,
        "glsl" => Language::Glsl,
        _ => Language::SpirvAssembly,
    })
}

impl ShaderArgs {
    /// The options for [`load`]. With `many` shaders, each may lack some of the constants that `--spec` sets.
    pub fn options(&self, purpose: Purpose, many: bool) -> SourceOptions {
        let mut options = SourceOptions::default();
        options.purpose = purpose;
        options.language = self.language;
        options.stage = self.stage.clone();
        options.include_dirs = self.include_dirs.clone();
        options.defines = self.defines.clone();
        options.target_env = self.target_env.clone();
        options.entry = self.entry.clone();
        options.specs = self.specs.clone();
        options.allow_unknown_specs = many;
        options
    }
}

/// Loads the shader at `path`, or from standard input for `-`. A failure does not yet name the file.
pub fn load(path: &Path, options: &SourceOptions) -> Result<Shader, Failure> {
    if is_standard_stream(path) {
        return Ok(Shader::read("<stdin>", std::io::stdin().lock(), options)?);
    }
    Ok(Shader::load(path, options)?)
}

/// Loads the shaders of a batch. Each may lack some of the constants that `--spec` sets, but not all may lack one.
pub struct Loader {
    options: SourceOptions,
    /// The keys that no shader has had so far.
    unused: Mutex<Vec<String>>,
}

impl Loader {
    pub fn new(options: SourceOptions) -> Self {
        Self { unused: Mutex::new(options.specs.iter().map(|(key, _)| key.clone()).collect()), options }
    }

    pub fn load(&self, path: &Path) -> Result<Shader, Failure> {
        let shader = load(path, &self.options)?;
        self.unused.lock().unwrap_or_else(PoisonError::into_inner).retain(|key| shader.unknown_specs().contains(key));
        Ok(shader)
    }

    /// The batch's `status`, unless a key was of no use. A shader that failed, or was never reached, may have had it.
    pub fn finish(self, status: Status) -> Outcome {
        match self.unused.into_inner().unwrap_or_else(PoisonError::into_inner).first() {
            Some(key) if status != Status::Failed && !crate::console::is_pipe_closed() => {
                Err(Failure::new(format_args!("none of the shaders has a constant `{key}`")))
            }
            _ => Ok(status),
        }
    }
}
