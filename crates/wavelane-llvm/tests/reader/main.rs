//! Tests of the reader and the rules, through the verdicts that they lead to.

mod damage;
mod peers;
mod verdicts;

use std::collections::BTreeSet;

use wavelane_llvm::{Function, Options};
use wavelane_uniformity::Uniformity;

const SAMPLES: [&str; 3] =
    [include_str!("../data/amdgpu.ll"), include_str!("../data/control.ll"), include_str!("../data/nvptx.ll")];

/// With a triple for files that name none.
fn options(text: &str) -> Options {
    let mut options = Options::default();
    options.triple = (!text.contains("target triple")).then(|| "amdgcn--".into());
    options
}

/// Each as `function value`.
fn divergent_values(functions: &[Function]) -> BTreeSet<String> {
    let of_function = |function: &Function| -> Vec<_> {
        let uniformity = Uniformity::compute(function);
        let values = function.values().filter(|&value| uniformity.is_divergent_at_def(value));
        values.map(|value| format!("{} {}", function.name(), function.bare_name(value))).collect()
    };
    functions.iter().flat_map(of_function).collect()
}

/// The name after the first `sigil` in `line`.
fn name_after(line: &str, sigil: char) -> Option<&str> {
    line.split_once(sigil)?.1.split([' ', '(', ',', '\'']).next()
}

/// The values on the lines that `is_marked` picks, each as `function value`.
fn marked_values(text: &str, is_marked: impl Fn(&str) -> bool) -> BTreeSet<String> {
    let (mut function, mut marked) = ("", BTreeSet::new());
    for line in text.lines() {
        if line.starts_with("define") {
            function = name_after(line, '@').unwrap();
        } else if line.contains("for function '") {
            function = name_after(line, '\'').unwrap();
        } else if is_marked(line) {
            marked.extend(name_after(line, '%').map(|value| format!("{function} {value}")));
        }
    }
    marked
}
