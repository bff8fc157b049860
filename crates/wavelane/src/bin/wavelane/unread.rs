//! Tells the shaders that Wavelane does not read from the headers that others include.

use std::collections::HashSet;
use std::fs::{self, File};
use std::io::Read;
use std::path::{Component, Path, PathBuf};

use wavelane::Shader;

use crate::files::has_extension;

const OTHER_LANGUAGES: &[(&str, &[&str])] = &[
    ("HLSL", &["hlsl", "fx", "compute", "usf", "raytrace"]),
    ("Slang", &["slang"]),
    ("Metal", &["metal", "msl", "metallib"]),
    ("WESL", &["wesl"]),
    ("Cg", &["cg", "cgfx"]),
    ("Direct3D bytecode", &["dxil", "dxbc", "cso"]),
    ("an engine's own shader language", &["shader", "gdshader", "azsl", "pssl", "sksl"]),
];

/// These serve for headers and for other languages too, so it takes a `main` to make a shader.
const SHADER_IF_MAIN: &[&str] = &[
    "glsl", "essl", "vs", "fs", "gs", "cs", "ps", "tcs", "tes", "vsh", "fsh", "gsh", "csh", "psh", "vp", "fp", "glslv",
    "glslf", "glslc", "vertex", "fragment", "vshader", "fshader", "sc",
];

const HEADERS: &[&str] = &["h", "inc", "glsl", "glslh", "glsli", "hlsli", "fxh", "cginc", "ush", "slangh"];

fn has_one_of(path: &Path, extensions: &[&str]) -> bool {
    extensions.iter().any(|extension| has_extension(path, extension))
}

fn other_language(path: &Path) -> Option<&'static str> {
    OTHER_LANGUAGES.iter().find(|(_, extensions)| has_one_of(path, extensions)).map(|&(language, _)| language)
}

pub fn has_shader_suffix(path: &Path) -> bool {
    other_language(path).is_some() || has_one_of(path, SHADER_IF_MAIN)
}

pub fn may_be_header(path: &Path) -> bool {
    has_one_of(path, HEADERS)
}

/// Why a file that looks like a shader is not read, or `None` if it does not look like one.
pub fn reason(path: &Path) -> Option<String> {
    if let Some(language) = other_language(path) {
        return Some(format!("Wavelane does not read {language}; compile it to SPIR-V"));
    }
    let reason = "it has a `main`, but its name tells no GLSL stage; give it by name with --stage";
    (has_one_of(path, SHADER_IF_MAIN) && defines_main(&code(path))).then(|| reason.into())
}

/// A regular file's text without its comments. Dropping zeros makes enough sense of UTF-16.
fn code(path: &Path) -> String {
    let mut bytes = Vec::new();
    if path.is_file() {
        let _ = File::open(path).and_then(|file| file.take(Shader::MAX_BYTES).read_to_end(&mut bytes));
    }
    let text = String::from_utf8_lossy(&bytes).replace(['\0', '\u{feff}', '\u{fffd}'], "").replace('\r', "\n");
    let (mut code, mut rest) = (String::new(), text.as_str());
    while let Some(slash) = rest.find('/') {
        code += &rest[..slash];
        let (kept, after) = match &rest.as_bytes()[slash + 1..] {
            [b'/', ..] => ('\n', rest[slash..].split_once('\n').map_or("", |parts| parts.1)),
            [b'*', ..] => (' ', rest[slash + 2..].split_once("*/").map_or("", |parts| parts.1)),
            _ => ('/', &rest[slash + 1..]),
        };
        code.push(kept);
        rest = after;
    }
    code + rest
}

/// `void main(` in GLSL; in HLSL also `float4 main(`, or a compute shader of any name.
fn defines_main(code: &str) -> bool {
    code.contains("[numthreads")
        || code.match_indices("main").any(|(at, name)| {
            let (before, after) = (&code[..at], &code[at + name.len()..]);
            before.ends_with(char::is_whitespace)
                && ["void", "float4", "half4"].iter().any(|ty| before.trim_end().ends_with(ty))
                && after.trim_start().starts_with('(')
        })
}

/// What some files include or import.
#[derive(Default)]
pub struct Includes {
    /// The real paths of those that lie beside their includer.
    found: HashSet<PathBuf>,
    /// How the paths of the others end.
    endings: HashSet<PathBuf>,
}

impl Includes {
    /// A header counts only if one of `sources` leads to it.
    pub fn of(mut sources: Vec<PathBuf>, mut headers: Vec<PathBuf>) -> Self {
        let mut includes = Self::default();
        while !sources.is_empty() {
            includes.follow(sources);
            (sources, headers) = headers.into_iter().partition(|header| includes.has(header));
        }
        includes
    }

    fn follow(&mut self, mut pending: Vec<PathBuf>) {
        while let Some(path) = &pending.pop() {
            for name in code(path).lines().flat_map(|line| included_names(line, path)) {
                match fs::canonicalize(path.with_file_name("").join(&name)) {
                    Ok(real) if fs::canonicalize(path).is_ok_and(|own| own == real) => {}
                    Ok(real) => pending.extend(self.found.insert(real.clone()).then_some(real)),
                    Err(_) => {
                        let plain = name.components().filter(|part| matches!(part, Component::Normal(_)));
                        self.endings.insert(plain.collect());
                    }
                }
            }
        }
    }

    pub fn has(&self, path: &Path) -> bool {
        let Ok(real) = fs::canonicalize(path) else { return false };
        let mut endings = real.ancestors().skip(1).filter_map(|folder| real.strip_prefix(folder).ok());
        real.is_file() && (self.found.contains(&real) || endings.any(|ending| self.endings.contains(ending)))
    }
}

/// The names that `#include "a/b.h"`, or Slang's `import a.b;`, may stand for.
fn included_names(line: &str, includer: &Path) -> Vec<PathBuf> {
    let line = line.trim();
    if let Some(rest) = line.strip_prefix('#').and_then(|rest| rest.trim_start().strip_prefix("include")) {
        return rest.split(['"', '<', '>']).nth(1).map(|name| name.replace('\\', "/").into()).into_iter().collect();
    }
    let mut words = line.trim_end_matches(';').split_whitespace().skip_while(|&word| word == "__exported");
    match (words.next(), words.next()) {
        (Some("import" | "__include"), Some(module)) if has_extension(includer, "slang") => {
            let stem = match module.strip_prefix('"') {
                Some(quoted) => quoted.trim_end_matches('"').trim_end_matches(".slang").to_owned(),
                None => module.replace('.', "/"),
            };
            [stem.replace('_', "-"), stem].map(|stem| format!("{stem}.slang").into()).into()
        }
        _ => Vec::new(),
    }
}
