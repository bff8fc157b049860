//! Comparisons with LLVM's tests and tools.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::process::Command;

use wavelane_llvm::read;
use wavelane_uniformity::Uniformity;

use crate::{damage, divergent_values, marked_values, options};

fn llvm_tests(folder: &str) -> Vec<(PathBuf, String)> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../shared/outside/llvm-tests").join(folder);
    let paths = folder.read_dir().unwrap().map(|entry| entry.unwrap().path()).filter(|path| path.is_file());
    let mut files: Vec<_> = paths.map(|path| (path.clone(), std::fs::read_to_string(path).unwrap())).collect();
    files.sort();
    assert!(!files.is_empty());
    files
}

/// What `opt` prints for one of its analyses.
fn printed(analysis: &str, path: &Path) -> String {
    let output =
        Command::new("opt-22").arg(format!("-passes=print<{analysis}>")).arg("-disable-output").arg(path).output();
    let output = output.unwrap();
    assert!(output.status.success(), "{output:?}");
    String::from_utf8(output.stderr).unwrap()
}

/// A printed cycle as its function, its depth and header, its entries and its other blocks.
fn cycle_parts(function: &str, line: &str) -> (String, [BTreeSet<String>; 2]) {
    let (depth, blocks) = line.trim().split_once(": entries(").unwrap();
    let (entries, others) = blocks.split_once(')').unwrap();
    let header = entries.split(' ').next().unwrap();
    let sets = [entries, others].map(|list| list.split_whitespace().map(String::from).collect());
    (format!("{function} {depth} {header}"), sets)
}

#[test]
#[ignore = "needs opt-22 and ../shared"]
fn cycle_forests_match_llvms() {
    let mut total = 0;
    for (path, text) in ["CycleInfo", "UniformityAnalysis/AMDGPU/irreducible"].into_iter().flat_map(llvm_tests) {
        let (mut theirs, mut ours) = (BTreeSet::new(), BTreeSet::new());
        for section in printed("cycles", &path).split("CycleInfo for function: ").skip(1) {
            let mut lines = section.lines();
            let function = lines.next().unwrap();
            theirs.extend(lines.map(|line| cycle_parts(function, line)));
        }
        for function in read(&text, &options(&text)).unwrap() {
            let uniformity = Uniformity::compute(&function);
            let cycles = uniformity.cycles();
            let lines = cycles.iter().map(|cycle| cycles.display(cycle, &function).to_string());
            ours.extend(lines.map(|line| cycle_parts(function.name(), &line)));
        }
        assert_eq!(ours, theirs, "{path:?}");
        total += ours.len();
    }
    assert!(total > 50, "{total}");
}

#[test]
#[ignore = "needs ../shared"]
fn llvms_newer_tests_get_the_right_verdicts() {
    // The first file's CHECK lines record LLVM's fault. The others' cannot be read as lists of values.
    let also_divergent = ["constant_phi_at_cycle_exit exit.phi", "wave_shuffle_both_divergent v"];
    let also_uniform = [
        "callbr_results uniform.use",
        "invoke_results uniform.use",
        "wave_shuffle_all_uniform v",
        "wave_shuffle_divergent_val_uniform_idx v",
        "wave_shuffle_uniform_val_divergent_idx v",
    ];
    let (mut found, mut divergent, mut uniform) = (BTreeSet::new(), BTreeSet::new(), BTreeSet::new());
    for (_, text) in llvm_tests("newer") {
        found.extend(divergent_values(&read(&text, &options(&text)).unwrap()));
        divergent.extend(marked_values(&text, |line| line.starts_with("; CHECK: DIVERGENT: ")));
        uniform.extend(marked_values(&text, |line| line.starts_with("; CHECK-NOT: DIVERGENT: ")));
    }
    divergent.extend(also_divergent.map(String::from));
    uniform.extend(also_uniform.map(String::from));
    assert!(divergent.len() > 10 && uniform.len() > 8);
    assert!(divergent.is_subset(&found), "{:?}", divergent.difference(&found));
    assert!(uniform.is_disjoint(&found), "{:?}", uniform.intersection(&found));
}

#[test]
#[ignore = "needs clang-22 and opt-22"]
fn what_clang_emits_is_read_at_llvms_precision() {
    let amdgpu = ["-xhip", "--offload-arch=gfx1100"];
    let nvptx = ["-xcuda", "--offload-arch=sm_52"];
    let path = Path::new(env!("CARGO_TARGET_TMPDIR")).join("kernel.ll");
    for (target, level) in [amdgpu, nvptx].into_iter().flat_map(|target| [(target, "-O0"), (target, "-O2")]) {
        let mut clang = Command::new("clang-22");
        clang.args(target).args([level, "-g", "--offload-device-only", "-nogpuinc", "-nogpulib", "-S", "-emit-llvm"]);
        clang.args(["-Wall", "-Werror", "-Xclang", "-disable-O0-optnone", "tests/data/kernel.cu", "-o"]).arg(&path);
        assert!(clang.status().unwrap().success());
        let text = std::fs::read_to_string(&path).unwrap();
        let ours = divergent_values(&read(&text, &options(&text)).unwrap());
        let theirs = marked_values(&printed("uniformity", &path), |line| line.starts_with("  DIVERGENT: "));
        assert!(ours.len() > 10 && ours.is_subset(&theirs), "{target:?} {level}: {:?}", ours.difference(&theirs));
        damage::survives_damage(&[&text]);
    }
}

#[test]
#[ignore = "needs ../shared"]
fn llvms_tests_survive_damage() {
    let folders = ["CycleInfo", "newer", "UniformityAnalysis/AMDGPU", "UniformityAnalysis/AMDGPU/irreducible"];
    let files: Vec<_> = folders.into_iter().flat_map(llvm_tests).collect();
    damage::survives_damage(&files.iter().map(|(_, text)| text.as_str()).collect::<Vec<_>>());
}
