//! Damaged modules must give findings or an error, and never a panic or a hang.
//!
//! `WAVELANE_FUZZ_SECONDS` makes the run long and its seed fresh, and `WAVELANE_FUZZ_MODULES` names another folder.
//! The modules in `seeds/` are glslang's, from the shaders of the same names in `crates/wavelane/tests/lint/`.

use std::time::{Duration, Instant, SystemTime};

use wavelane_check::{Options, Rule, check, explain, fix};
use wavelane_spirv::Module;

struct Random(u64);

impl Random {
    fn below(&mut self, bound: usize) -> usize {
        self.0 = self.0.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (self.0 >> 33) as usize % bound
    }
}

/// Changes keep the instructions' lengths, so that most mutants get past the reader.
fn mutate(module: &Module, random: &mut Random) -> Vec<u32> {
    let (mut words, insts): (_, Vec<_>) = (module.words().to_vec(), module.insts().collect());
    for _ in 0..=random.below(3) {
        let (inst, other) = (insts[random.below(insts.len())], insts[random.below(insts.len())]);
        let (start, length) = (inst.offset() as usize, inst.words().len());
        let span = if random.below(4) == 0 { length } else { inst.operands().len().max(1) };
        let at = start + length - 1 - random.below(span);
        words[at] = match random.below(6) {
            0 if at == start => (length as u32) << 16 | random.below(420) as u32,
            _ if at == start => (length as u32) << 16 | u32::from(other.opcode()),
            0 => [0, 1, 2, 31, 32, 64, 1 << 31, u32::MAX][random.below(8)],
            1 => words[at].wrapping_add(random.below(7) as u32).wrapping_sub(3),
            2 => other.words()[random.below(other.words().len())],
            _ => {
                let ty = module.get(words[at]).map(|old| (old.ty(), old.ty() == 0 && old.is(spirv::Op::Label)));
                let mut alike = insts.iter().skip(random.below(insts.len())).filter(|it| it.id() != 0);
                alike.find(|it| Some((it.ty(), it.is(spirv::Op::Label))) == ty).unwrap_or(&other).id()
            }
        };
    }
    words
}

/// Returns whether the checker took the module.
fn exercise(module: &Module, round: u64) -> bool {
    let mut options = Options::default();
    options.strict = round.is_multiple_of(3);
    options.subgroup_size = [None, None, Some(1), Some(32)][round as usize % 4];
    if round.is_multiple_of(5) {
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
    let seconds = std::env::var("WAVELANE_FUZZ_SECONDS").ok().map(|text| Duration::from_secs(text.parse().unwrap()));
    let folder = std::env::var("WAVELANE_FUZZ_MODULES").unwrap_or("tests/seeds".into());
    let mut paths: Vec<_> = std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect();
    paths.sort();
    let modules: Vec<_> = paths.iter().map(|path| Module::parse(&std::fs::read(path).unwrap()).unwrap()).collect();
    let seed = seconds.map_or(1, |_| SystemTime::UNIX_EPOCH.elapsed().unwrap().as_secs());
    let (mut random, start, mut taken, mut round) = (Random(seed), Instant::now(), 0, 0);
    while seconds.map_or(round < 600, |limit| start.elapsed() < limit) {
        round += 1;
        let words = mutate(&modules[random.below(modules.len())], &mut random);
        let Ok(module) = Module::from_words(words.clone()) else { continue };
        match std::panic::catch_unwind(|| exercise(&module, round)) {
            Ok(was_taken) => taken += u64::from(was_taken),
            Err(_) => {
                let path = format!("{}/checker-{seed}-{round}.spv", env!("CARGO_TARGET_TMPDIR"));
                std::fs::write(&path, words.into_iter().flat_map(u32::to_le_bytes).collect::<Vec<_>>()).unwrap();
                panic!("the mutant is in {path}");
            }
        }
    }
    assert!(taken * 5 > round, "only {taken} of {round} mutants reached the analysis");
}
