//! GLSL, through `glslang`.

use std::ffi::OsString;
use std::fs;
use std::path::{Component, Path, PathBuf};

use wavelane_spirv::Module;
use wavelane_spirv::spirv::Op;

use super::language::glsl_stage;
use super::tools::Tool;
use super::{SourceError, SourceOptions, read_text};

/// Compiles `bytes`. If they are `on_disk` under `name`, glslang reads them there, and so finds the includes beside it.
pub(super) fn compile(
    name: &Path,
    on_disk: bool,
    bytes: &[u8],
    options: &SourceOptions,
) -> Result<Vec<u8>, SourceError> {
    let text = &super::text(bytes)?;
    let stage = options.stage.as_deref().or(glsl_stage(name)).ok_or_else(|| {
        SourceError::Invalid(
            "the name does not tell the GLSL stage; give --stage, or name it like NAME.comp.glsl".into(),
        )
    })?;
    let is_like_flag = name.as_os_str().as_encoded_bytes().starts_with(b"-");
    let path = on_disk.then(|| if is_like_flag { Path::new(".").join(name) } else { name.into() });
    let job = Job { path, text, stage, options };

    // glslang counts no line at a bare carriage return. Only a compile tells which files a shader includes.
    let result = job.tool(Path::to_owned)?.run();
    let mut files = Vec::from_iter(job.path.clone());
    let mut miscounts = on_disk && has_bare_return(bytes);
    if let Some(spirv) = result.as_ref().ok().filter(|spirv| spirv.contains(&b'\r')) {
        for file in Module::parse(spirv)?.source_files() {
            let Some(text) = file.text.as_ref().filter(|_| Path::new(&file.name).is_file()) else { continue };
            miscounts |= has_bare_return(text.as_bytes());
            files.push(file.name.clone().into());
        }
    }
    if miscounts { job.compile_copies(&files) } else { result }
}

fn has_bare_return(bytes: &[u8]) -> bool {
    bytes.windows(2).any(|pair| pair[0] == b'\r' && pair[1] != b'\n')
}

struct Job<'a> {
    /// `None` for a text that is in no file.
    path: Option<PathBuf>,
    text: &'a str,
    stage: &'a str,
    options: &'a SourceOptions,
}

impl Job<'_> {
    /// glslang, with `place` applied to each path that it is to read.
    fn tool(&self, place: impl Fn(&Path) -> PathBuf) -> Result<Tool, SourceError> {
        let (mut tool, options) = (Tool::new("glslang", "glslang-tools")?, self.options);
        let command = &mut tool.command;
        // glslang takes --stdin only before -S.
        command.args(self.path.is_none().then_some("--stdin"));
        command.args(["-V", "-g", "--quiet", "-S", self.stage]);
        command.args(["--target-env", options.target_env.as_deref().unwrap_or("vulkan1.3")]);
        // glslc, which many projects build with, allows #include without being asked.
        command.arg("-P#extension GL_GOOGLE_include_directive : enable");
        command.args(options.defines.iter().map(|define| format!("-D{define}")));
        command.args(options.include_dirs.iter().map(|dir| include_flag(&place(dir))));
        match &self.path {
            Some(path) => drop(command.arg(place(path))),
            None => tool.feed(self.text)?,
        }
        Ok(tool)
    }

    /// Compiles copies of `files` that have plain line ends, and gives the result the names of the originals.
    fn compile_copies(&self, files: &[PathBuf]) -> Result<Vec<u8>, SourceError> {
        let scratch = crate::Temporary::folder()?;
        // The copies lie deep enough that no `..` leads out of the scratch folder.
        let climbs = files.iter().map(|path| path.components().filter(|part| *part == Component::ParentDir).count());
        let padding = "_/".repeat(climbs.max().unwrap_or(0));
        let [root, here] = ["root", "here"].map(|name| scratch.path().join(name).join(&padding).join("_"));
        let place = |path: &Path| -> PathBuf {
            if !path.has_root() {
                return here.join(path);
            }
            let parts = path.components().filter(|part| !matches!(part, Component::Prefix(_) | Component::RootDir));
            root.join(parts.collect::<PathBuf>())
        };
        fs::create_dir_all(&here)?;
        for path in files {
            let copy = place(path);
            fs::create_dir_all(copy.parent().unwrap_or(&here))?;
            fs::write(copy, read_text(fs::File::open(path)?)?)?;
        }
        let mut tool = self.tool(place)?;
        // After a failed compile only the shader itself is known, so the originals stand in for its includes.
        let beside = self.path.as_deref().map(|path| path.with_file_name("."));
        for dir in beside.iter().chain(&self.options.include_dirs) {
            tool.command.arg(include_flag(&std::path::absolute(dir)?));
        }
        tool.command.current_dir(&here);
        let (root, here) = (root.display().to_string(), format!("{}{}", here.display(), std::path::MAIN_SEPARATOR));
        let restore = |text: &str| text.replace(&root, "").replace(&here, "");
        match tool.run() {
            Ok(spirv) => Ok(with_strings(&Module::parse(&spirv)?, restore)),
            Err(SourceError::Invalid(message)) => Err(SourceError::Invalid(restore(&message))),
            Err(error) => Err(error),
        }
    }
}

fn include_flag(dir: &Path) -> OsString {
    OsString::from_iter(["-I".as_ref(), dir.as_os_str()])
}

/// The module with `shorten` applied to each `OpString`.
fn with_strings(module: &Module, shorten: impl Fn(&str) -> String) -> Vec<u8> {
    let mut words = module.words()[..5].to_vec();
    for inst in module.insts() {
        let Some(Ok(text)) = inst.is(Op::String).then(|| inst.text(0)) else {
            words.extend(inst.words());
            continue;
        };
        let mut bytes = shorten(&text.to_string()).into_bytes();
        bytes.resize(bytes.len() / 4 * 4 + 4, 0);
        words.extend([(2 + bytes.len() as u32 / 4) << 16 | Op::String as u32, inst.id()]);
        words.extend(bytes.as_chunks().0.iter().map(|&chunk| u32::from_le_bytes(chunk)));
    }
    words.into_iter().flat_map(u32::to_le_bytes).collect()
}
