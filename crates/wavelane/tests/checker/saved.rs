//! GLSL that was compiled earlier, so that the tests need no `glslang`.

use std::path::Path;
use std::{env, fs};

use wavelane::{Purpose, Shader, SourceOptions};

const FOLDER: &str = "tests/lint/spirv";

pub fn source_options(target_env: Option<&str>) -> SourceOptions {
    let mut options = SourceOptions::default();
    options.purpose = Purpose::Inspect;
    options.target_env = target_env.map(Into::into);
    options
}

/// The saved module of the GLSL `text`, whose stage `name` tells. With `WAVELANE_BLESS=1`, a stale one is compiled again.
pub fn compiled(name: &str, text: &str, target_env: Option<&str>) -> Shader {
    let options = source_options(target_env);
    let suffix = target_env.map(|target| format!(".{target}")).unwrap_or_default();
    let path = Path::new(FOLDER).join(format!("{name}{suffix}.spv"));
    let is_fresh =
        |shader: &Shader| shader.module().source_files().iter().any(|file| file.text.as_deref() == Some(text));
    if let Some(shader) = Shader::load(&path, &options).ok().filter(is_fresh) {
        return shader;
    }
    let may_write = env::var_os("WAVELANE_BLESS").is_some_and(|value| value == "1");
    assert!(may_write, "{} is missing or stale; run again with WAVELANE_BLESS=1 and glslang", path.display());
    let shader = Shader::read(name, text.as_bytes(), &options).unwrap_or_else(|error| panic!("{name}: {error}"));
    fs::write(path, shader.spirv()).unwrap();
    shader
}

/// A shader file: WGSL as it is, and GLSL from its saved module.
pub fn load(path: &Path, target_env: Option<&str>) -> Shader {
    if path.extension().is_some_and(|extension| extension == "wgsl") {
        let shader = Shader::load(path, &source_options(target_env));
        return shader.unwrap_or_else(|error| panic!("{}: {error}", path.display()));
    }
    compiled(path.file_name().unwrap().to_str().unwrap(), &fs::read_to_string(path).unwrap(), target_env)
}
