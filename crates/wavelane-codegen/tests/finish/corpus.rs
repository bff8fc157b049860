//! On real kernels, LLVM's passes add nothing, and its assembler gives our bytes.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use wavelane_codegen::{Backend, Options};
use wavelane_ir::Frontend;
use wavelane_spirv::Module;

use crate::kit::{Machine, machine};
use crate::llvm;
use crate::object::{assemble, section};

/// The corpus's kernels that use only buffers, and the golden ones in their two forms.
const KERNELS: usize = 519 + 2 * 133;
const IMAGE_KERNELS: usize = 21;

fn entries(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path())
}

/// Each module's name and bytes.
static MODULES: LazyLock<Vec<(String, Vec<u8>)>> = LazyLock::new(|| {
    let (shared, corpus) =
        (Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../shared"), tempfile::tempdir().unwrap());
    let archive = shared.join("outside/corpus.tar.xz");
    assert!(Command::new("tar").arg("-xf").arg(archive).current_dir(&corpus).status().unwrap().success());
    let origins = entries(corpus.path()).filter(|path| path.is_dir());
    let kernels =
        origins.flat_map(|origin| entries(&origin)).filter(|path| path.to_string_lossy().ends_with(".comp.spv"));
    let paths = entries(&shared.join("golden/modules")).chain(kernels);
    paths.map(|path| (path.display().to_string(), fs::read(path).unwrap())).collect()
});

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Compiled {
    mir: String,
    assembly: String,
    object: Vec<u8>,
    name: String,
}

/// Each different kernel.
fn compile_all((target, wave): Machine) -> Vec<Compiled> {
    let (mut frontend, mut backend) = (Frontend::default(), Backend::default());
    let options = Options::new(target);
    let import = options.for_front_end(wave);
    let compile = |(name, bytes): &(String, Vec<u8>)| {
        let kernel = frontend.lower(&Module::parse(bytes).unwrap(), &import, &mut Default::default()).ok()?;
        let done = backend
            .compile(kernel, &options, &mut Default::default())
            .unwrap_or_else(|error| panic!("{name}: {error}"));
        Some(Compiled { mir: done.mir(), assembly: done.assembly(), object: done.code_object(), name: name.clone() })
    };
    let mut all: Vec<_> = MODULES.iter().filter_map(compile).collect();
    let with_images = all.iter().filter(|kernel| kernel.mir.contains("IMAGE_")).count();
    assert!(all.len() >= KERNELS, "only {} kernels compiled", all.len());
    assert_eq!(with_images, if target.texture_unit.is_some() { IMAGE_KERNELS } else { 0 });
    all.sort();
    all.dedup_by(|a, b| a.mir == b.mir);
    all
}

/// Assembles all the code in one file, with each kernel's labels made its own.
fn assert_same_bytes(kernels: &[Compiled], machine: Machine) {
    const ENTRY_ALIGNMENT: usize = 256;
    let code = |(number, kernel): (usize, &Compiled)| {
        let (header, rest) = kernel.assembly.split_once(":\n").unwrap();
        let data = format!("{}.data", header.lines().last().unwrap());
        let lines = rest.lines().take_while(|line| !line.contains(".rodata")).filter(|line| !line.contains(".size"));
        let text = lines.collect::<Vec<_>>().join("\n").replace(".L", &format!(".L{number}_"));
        format!(".balign {ENTRY_ALIGNMENT}, 1\n{}\n", text.replace(&data, &format!("data{number}")))
    };
    let object = assemble(&kernels.iter().enumerate().map(code).collect::<String>(), machine);
    let (theirs, mut start) = (section(&object, ".text"), 0);
    for kernel in kernels {
        let ours = section(&kernel.object, ".text");
        assert!(theirs[start..].starts_with(ours), "llvm-mc encodes {} differently", kernel.name);
        start += ours.len().next_multiple_of(ENTRY_ALIGNMENT);
    }
}

fn check(machine: Machine) {
    let kernels = compile_all(machine);
    assert_same_bytes(&kernels, machine);
    let (names, files): (Vec<_>, Vec<_>) = kernels.into_iter().map(|kernel| (kernel.name, kernel.mir)).unzip();
    llvm::assert_nothing_added(&files, &names, machine);

    // A kernel's first wait is for its arguments, so it cannot be spared.
    let file = files
        .iter()
        .filter(|file| file.contains("S_LOAD_") && file.contains("GLOBAL_STORE"))
        .min_by_key(|file| file.len())
        .unwrap();
    let wait =
        file.split_inclusive('\n').find(|line| line.contains("S_WAITCNT ") || line.contains("S_WAIT_KMCNT")).unwrap();
    assert!(llvm::additions(&[file.replacen(wait, "", 1)], machine)[0].is_some(), "LLVM did not miss {wait}");
}

macro_rules! checks {
    ($($test:ident: $target:literal $lanes:literal,)*) => {$(
        #[test]
        #[ignore = "needs llc-22, llvm-mc-22 and ../shared"]
        fn $test() {
            check(machine($target, $lanes));
        }
    )*};
}

checks! {
    gfx942: "gfx942" 64,
    gfx1030_wave32: "gfx1030" 32,
    gfx1030_wave64: "gfx1030" 64,
    gfx1100_wave32: "gfx1100" 32,
    gfx1100_wave64: "gfx1100" 64,
    gfx1201_wave32: "gfx1201" 32,
    gfx1201_wave64: "gfx1201" 64,
}
