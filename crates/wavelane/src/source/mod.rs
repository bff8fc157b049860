//! Turns a shader, in any language that Wavelane reads, into a SPIR-V module.

mod assembly;
mod error;
mod glsl;
mod language;
mod specs;
mod tools;
mod value;
mod wgsl;

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

pub use error::{SourceError, TextError};
pub use language::Language;
use wavelane_spirv::Module;
use wavelane_spirv::raw::is_spirv;

/// What a shader is loaded for. Only WGSL comes out differently.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Purpose {
    /// To be compiled or run, with the bounds checks and the zeroed workgroup memory that WGSL promises.
    #[default]
    Run,
    /// To be checked or explained, with no control flow but the author's.
    Inspect,
}

/// How to load a shader.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct SourceOptions {
    /// What the shader is loaded for.
    pub purpose: Purpose,
    /// The language of a text whose name does not tell. SPIR-V is always known by its first word.
    pub language: Option<Language>,
    /// The GLSL stage, such as `comp`, of a text whose name does not tell.
    pub stage: Option<String>,
    /// Folders to search for GLSL's `#include`.
    pub include_dirs: Vec<PathBuf>,
    /// GLSL macros, each `NAME` or `NAME=VALUE`.
    pub defines: Vec<String>,
    /// The environment to compile GLSL for, in glslang's words. The default is `vulkan1.3`.
    pub target_env: Option<String>,
    /// The one entry point of a WGSL shader to keep, so that overrides which only the others use need no value.
    pub entry: Option<String>,
    /// Values for specialisation constants or WGSL overrides: an id or a name, and a number, `true` or `false`.
    pub specs: Vec<(String, String)>,
    /// Whether `specs` may name constants that the shader lacks, as when one list serves many shaders.
    pub allow_unknown_specs: bool,
}

/// A shader as SPIR-V, whatever it was written in.
#[derive(Clone, Debug)]
pub struct Shader {
    language: Language,
    spirv: Vec<u8>,
    module: Module,
    specs: specs::Specs,
}

impl Shader {
    /// The most bytes that a shader may have.
    pub const MAX_BYTES: u64 = 128 << 20;

    /// Reads the file at `path`. GLSL needs `glslang` on `PATH`, and SPIR-V assembly needs `spirv-as`.
    pub fn load(path: impl AsRef<Path>, options: &SourceOptions) -> Result<Self, SourceError> {
        let path = path.as_ref();
        let file = File::open(path)?;
        let metadata = file.metadata()?;
        Self::convert(path, metadata.is_file(), read_limited(file, metadata.len())?, options)
    }

    /// Reads a shader from memory or a stream. The extension of `name` gives its language, and messages use the name.
    pub fn read(name: impl AsRef<Path>, reader: impl Read, options: &SourceOptions) -> Result<Self, SourceError> {
        Self::convert(name.as_ref(), false, read_limited(reader, 0)?, options)
    }

    /// What the shader was written in.
    pub fn language(&self) -> Language {
        self.language
    }

    /// The module's bytes, in which each constant that [`SourceOptions::specs`] sets has that value as its default.
    pub fn spirv(&self) -> &[u8] {
        &self.spirv
    }

    /// The module, parsed, with its own defaults. Its instructions have the same offsets as in [`Self::spirv`].
    pub fn module(&self) -> &Module {
        &self.module
    }

    /// [`SourceOptions::specs`] as each constant's `SpecId` and the bits of its value. WGSL has none here, as its
    /// overrides are already in the module.
    pub fn specs(&self) -> &[(u32, u64)] {
        &self.specs.values
    }

    /// The keys of [`SourceOptions::specs`] that the shader lacks. See [`SourceOptions::allow_unknown_specs`].
    pub fn unknown_specs(&self) -> &[String] {
        &self.specs.unknown
    }

    /// The shader with these constants in place of [`Self::specs`], each a `SpecId` and the bits of its value. Ids that
    /// it lacks are ignored, as in Vulkan. WGSL has no such ids: only [`SourceOptions::specs`] sets its overrides.
    pub fn specialised(mut self, values: &[(u32, u64)]) -> Self {
        self.spirv = specs::with_defaults(&self.module, values);
        self.specs.values = values.to_vec();
        self
    }

    pub(crate) fn of_module(module: Module, values: &[(u32, u64)]) -> Self {
        Self { language: Language::Spirv, spirv: Vec::new(), module, specs: Default::default() }.specialised(values)
    }

    fn convert(name: &Path, on_disk: bool, bytes: Vec<u8>, options: &SourceOptions) -> Result<Self, SourceError> {
        let language = if is_spirv(&bytes) { Language::Spirv } else { Language::of_text(name, &bytes, options)? };
        let (spirv, overrides) = match language {
            Language::Spirv => (bytes, None),
            Language::Wgsl => {
                let (spirv, overrides) = wgsl::translate(&name.to_string_lossy(), &text(&bytes)?, options)?;
                (spirv, Some(overrides))
            }
            Language::Glsl => (glsl::compile(name, on_disk, &bytes, options)?, None),
            Language::SpirvAssembly => (assembly::assemble(&text(&bytes)?)?, None),
        };
        let module = Module::parse(&spirv)?;
        let specs = overrides.map_or_else(|| specs::resolve(&module, options), Ok)?;
        let spirv = if specs.values.is_empty() { spirv } else { specs::with_defaults(&module, &specs.values) };
        Ok(Self { language, spirv, module, specs })
    }
}

fn read_limited(reader: impl Read, expected: u64) -> Result<Vec<u8>, SourceError> {
    if expected <= Shader::MAX_BYTES {
        let mut bytes = Vec::new();
        bytes.try_reserve_exact(expected as usize + 1).map_err(std::io::Error::from)?;
        if reader.take(Shader::MAX_BYTES + 1).read_to_end(&mut bytes)? as u64 <= Shader::MAX_BYTES {
            return Ok(bytes);
        }
    }
    Err(SourceError::TooLarge)
}

/// Bytes that are not UTF-8 do no harm in a comment, and anywhere else the language's parser reports them.
fn text(bytes: &[u8]) -> Result<String, SourceError> {
    if bytes.starts_with(b"\xff\xfe") || bytes.starts_with(b"\xfe\xff") || bytes.contains(&0) {
        return Err(SourceError::Invalid("the file is UTF-16 or binary; save it as UTF-8".into()));
    }
    let text = String::from_utf8_lossy(bytes.strip_prefix(b"\xef\xbb\xbf").unwrap_or(bytes));
    Ok(text.replace("\r\n", "\n").replace('\r', "\n"))
}

/// For the command's other text inputs. It is not part of the stable API.
pub fn read_text(reader: impl Read) -> Result<String, SourceError> {
    text(&read_limited(reader, 0)?)
}
