//! Damaged files must give verdicts or an error, never a panic.

use fastrand::Rng;
use wavelane_llvm::{explain, read};
use wavelane_shapes::seeds;
use wavelane_uniformity::{Cause, Context, Uniformity};

use crate::{SAMPLES, options};

const STRAYS: [&str; 20] = [
    "\"",
    "(",
    ")",
    "[",
    "]",
    "{",
    "}",
    "!{",
    ",",
    "=",
    ":",
    "%",
    "@",
    "#",
    "é",
    "\n",
    " label ",
    " define ",
    "/*",
    " 4294967295 ",
];

fn damage(text: &str, seed: u64) -> String {
    let mut rng = Rng::with_seed(seed);
    let mut below = |bound: usize| rng.usize(..bound);
    let separators: &[char] = [&['\n'][..], &[' ', '\n'], &[' ', '\n', ',', '(', ')', '%', '"']][below(3)];
    let mut pieces: Vec<_> = text.split_inclusive(separators).collect();
    for _ in 0..=below(3) {
        let (a, b) = (below(pieces.len()), below(pieces.len()));
        match below(16) {
            0 => pieces.truncate(a + 1),
            1..=3 => pieces[a] = "",
            4..=6 => pieces[a] = pieces[b],
            7..=9 => pieces.insert(a, STRAYS[below(STRAYS.len())]),
            // A neighbour of the same kind often leaves a valid function with another graph.
            _ => {
                let is_alike = |other: &&&str| other.get(..1) == pieces[a].get(..1) && **other != pieces[a];
                pieces[a] = pieces[a..].iter().filter(is_alike).nth(below(4)).copied().unwrap_or_default();
            }
        }
    }
    pieces.concat()
}

/// Returns whether the text was accepted.
fn exercise(text: &str) -> bool {
    let Ok(functions) = read(text, &options(text)) else { return false };
    for function in &functions {
        let uniformity = Uniformity::compute(function);
        assert!(explain(function, &uniformity).to_string().starts_with('@'));
        assert!(uniformity.display(function).to_string().ends_with('\n'));
        for last in function.values().filter_map(|value| uniformity.causes(value).pop()) {
            let is_reachable = |block| uniformity.dominators().is_reachable(block);
            let ends_at_source = matches!(last, Cause::Source { .. } | Cause::Terminator { .. });
            assert!(ends_at_source || !function.blocks().all(is_reachable));
        }
    }
    true
}

pub fn survives_damage(texts: &[&str]) {
    let seeds = seeds(0..600);
    let count = seeds.end - seeds.start;
    let is_accepted = |&seed: &u64| {
        let text = damage(texts[seed as usize % texts.len()], seed);
        std::panic::catch_unwind(|| exercise(&text)).unwrap_or_else(|_| panic!("seed {seed}:\n{text}"))
    };
    let accepted = seeds.filter(is_accepted).count() as u64;
    assert!((count / 10..count * 9 / 10).contains(&accepted), "{accepted} of {count} were accepted");
}

#[test]
fn the_samples_survive_damage() {
    survives_damage(&SAMPLES);
}
