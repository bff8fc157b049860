//! Damaged modules must give findings or an error, and never a panic or a hang.
//!
//! `WAVELANE_FUZZ_MODULES` may name another folder of modules to damage.
//! The modules in `seeds/` are glslang's, from the shaders of the same names under `crates/wavelane/tests/lint/`.

use fastrand::Rng;
use wavelane_check::{Options, Rule, check, explain, fix};
use wavelane_shapes::seeds;
use wavelane_spirv::Module;

/// Changes keep the instructions' lengths, so that most mutants get past the reader.
fn mutate(module: &Module, random: &mut Rng) -> Vec<u32> {
    let (mut words, insts): (_, Vec<_>) = (module.words().to_vec(), module.insts().collect());
    for _ in 0..=random.usize(..3) {
        let (inst, other) = (insts[random.usize(..insts.len())], insts[random.usize(..insts.len())]);
        let (start, length) = (inst.offset() as usize, inst.words().len());
        let span = if random.usize(..4) == 0 { length } else { inst.operands().len().max(1) };
        let at = start + length - 1 - random.usize(..span);
        words[at] = match random.usize(..6) {
            0 if at == start => (length as u32) << 16 | random.u32(..420),
            _ if at == start => (length as u32) << 16 | u32::from(other.opcode()),
            0 => [0, 1, 2, 31, 32, 64, 1 << 31, u32::MAX][random.usize(..8)],
            1 => words[at].wrapping_add(random.u32(..7)).wrapping_sub(3),
            2 => other.words()[random.usize(..other.words().len())],
            _ => {
                let ty = module.get(words[at]).map(|old| (old.ty(), old.ty() == 0 && old.is(spirv::Op::Label)));
                let mut alike = insts.iter().skip(random.usize(..insts.len())).filter(|it| it.id() != 0);
                alike.find(|it| Some((it.ty(), it.is(spirv::Op::Label))) == ty).unwrap_or(&other).id()
            }
        };
    }
    words
}

/// Returns whether the checker took the module.
fn exercise(module: &Module, seed: u64) -> bool {
    let mut options = Options::default();
    options.strict = seed.is_multiple_of(3);
    options.subgroup_size = [None, None, Some(1), Some(32)][seed as usize % 4];
    if seed.is_multiple_of(5) {
        let _ = explain(module, &options);
    }
    let Ok(findings) = check(module, &options) else { return false };
    if findings.iter().any(|finding| finding.rule == Rule::MissingNonuniform) {
        let _ = fix(module, &options);
    }
    true
}

#[test]
fn mutated_modules_are_checked_or_refused() {
    let folder = std::env::var("WAVELANE_FUZZ_MODULES").unwrap_or("tests/seeds".into());
    let mut paths: Vec<_> = std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect();
    paths.sort();
    let modules: Vec<_> = paths.iter().map(|path| Module::parse(&std::fs::read(path).unwrap()).unwrap()).collect();
    let (mut tried, mut taken) = (0, 0);
    for seed in seeds(0..600) {
        let mut random = Rng::with_seed(seed);
        tried += 1;
        let words = mutate(&modules[random.usize(..modules.len())], &mut random);
        let Ok(module) = Module::from_words(words.clone()) else { continue };
        match std::panic::catch_unwind(|| exercise(&module, seed)) {
            Ok(was_taken) => taken += u64::from(was_taken),
            Err(_) => {
                let path = format!("{}/checker-{seed}.spv", env!("CARGO_TARGET_TMPDIR"));
                std::fs::write(&path, words.into_iter().flat_map(u32::to_le_bytes).collect::<Vec<_>>()).unwrap();
                panic!("the mutant is in {path}");
            }
        }
    }
    assert!(taken * 5 > tried, "only {taken} of {tried} mutants reached the analysis");
}
