//! The outside tools and data.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;
use std::{env, fs};

use tempfile::{NamedTempFile, tempdir};

/// Holds generated modules, the corpus, and the inputs of failures.
pub fn work_folder(name: &str) -> PathBuf {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join(name);
    fs::create_dir_all(&folder).unwrap();
    folder
}

pub fn output_of(command: &mut Command) -> Vec<u8> {
    let done = command.output().unwrap_or_else(|error| panic!("cannot start {command:?}: {error}"));
    let [out, error] = [&done.stdout, &done.stderr].map(|bytes| String::from_utf8_lossy(bytes));
    assert!(done.status.success(), "{command:?} failed:\n{out}{error}");
    done.stdout
}

/// What `make` gives, which must depend on `key` alone.
fn cached(key: impl Hash, make: impl FnOnce() -> Vec<u8>) -> Vec<u8> {
    let (mut hasher, folder) = (DefaultHasher::new(), work_folder("modules"));
    key.hash(&mut hasher);
    let path = folder.join(format!("{:016x}.spv", hasher.finish()));
    fs::read(&path).unwrap_or_else(|_| {
        let (bytes, file) = (make(), NamedTempFile::new_in(folder).unwrap());
        fs::write(&file, &bytes).unwrap();
        file.persist(path).unwrap();
        bytes
    })
}

/// Has a tool turn one file into another.
fn convert(tool: &[&str], name: &str, input: &[u8]) -> Vec<u8> {
    cached((tool, input), || {
        let folder = tempdir().unwrap();
        fs::write(folder.path().join(name), input).unwrap();
        output_of(Command::new(tool[0]).args(&tool[1..]).args([name, "-o", "out.spv"]).current_dir(&folder));
        fs::read(folder.path().join("out.spv")).unwrap()
    })
}

pub fn glslang(source: &str) -> Vec<u8> {
    convert(&["glslang", "-V", "-g", "--target-env", "vulkan1.3"], "kernel.comp", source.as_bytes())
}

pub fn assemble(source: &str) -> Vec<u8> {
    convert(&["spirv-as", "--target-env", "vulkan1.3"], "kernel.spvasm", source.as_bytes())
}

/// Panics unless `spirv-val` accepts the module.
pub fn validate(module: &[u8]) {
    let file = NamedTempFile::new().unwrap();
    fs::write(&file, module).unwrap();
    output_of(Command::new("spirv-val").args(["--target-env", "vulkan1.3"]).arg(file.path()));
}

/// `spirv-opt` optimises one random kernel in four, and gives one in eight phis but leaves its calls and exits.
pub fn in_some_form(module: Vec<u8>, seed: u64) -> Vec<u8> {
    let passes: &[&str] = match seed % 8 {
        0 | 4 => &["spirv-opt", "-O"],
        2 => &[
            "spirv-opt",
            "--private-to-local",
            "--ssa-rewrite",
            "--ccp",
            "--eliminate-dead-branches",
            "--merge-blocks",
        ],
        _ => return module,
    };
    convert(passes, "kernel.spv", &module)
}

/// The 4,096 bytes that Mesa's CPU driver leaves at binding 1, after 4 workgroups with subgroups of 8.
pub fn vk_run(module: &[u8], input: &[u8]) -> Vec<u8> {
    let folder = tempdir().unwrap();
    fs::write(folder.path().join("input"), input).unwrap();
    fs::write(folder.path().join("kernel.spv"), module).unwrap();
    let banner = output_of(Command::new("vk-run").args(["input", ".", "kernel.spv"]).current_dir(&folder));
    assert!(String::from_utf8_lossy(&banner).contains("subgroup size 8"), "the driver's subgroups are not of 8");
    fs::read(folder.path().join("kernel.bin")).unwrap()
}

/// The corpus, with a folder for each origin: the one that `WAVELANE_CORPUS` names, or else CI's archive of it.
pub static CORPUS: LazyLock<PathBuf> = LazyLock::new(|| {
    if let Some(folder) = env::var_os("WAVELANE_CORPUS") {
        return folder.into();
    }
    let archive = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../shared/outside/corpus.tar.xz");
    assert!(archive.exists(), "set WAVELANE_CORPUS to the folder that `python3 tools/measure corpus` prints");
    let folder = work_folder("corpus");
    output_of(Command::new("tar").arg("-xf").arg(archive).arg("-C").arg(&folder));
    folder
});
