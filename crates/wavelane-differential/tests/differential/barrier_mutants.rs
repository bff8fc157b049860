//! Shipped kernels without their barriers: which of those that race on the interpreter does `check` catch?

use std::fs;
use std::sync::Mutex;

use wavelane::{CheckOptions, ErrorKind, Rule, Shader, SourceOptions};
use wavelane_spirv::Module;
use wavelane_spirv::raw::Inst;
use wavelane_spirv::spirv::{Op, StorageClass};

use crate::corpus::{buffer_kernel_names, case_with_inputs};
use crate::settings::{stride, sweep};
use crate::tools::CORPUS;

/// `None` for a kernel with no barrier, or no shared memory.
fn without_barriers(bytes: &[u8]) -> Option<Vec<u8>> {
    let module = Module::parse(bytes).unwrap();
    let is_shared = |inst: Inst<'_>| inst.is(Op::Variable) && inst.operands()[0] == StorageClass::Workgroup as u32;
    let kept = module.insts().filter(|inst| !inst.is(Op::ControlBarrier)).flat_map(|inst| inst.words());
    let mutant: Vec<_> = module.words()[..5].iter().chain(kept).flat_map(|word| word.to_le_bytes()).collect();
    (module.globals().any(is_shared) && mutant.len() < bytes.len()).then_some(mutant)
}

fn is_caught(mutant: &[u8], strict: bool) -> bool {
    let mut options = CheckOptions::default();
    options.strict = strict;
    options.subgroup_size = Some(32);
    let shader = Shader::read("mutant.spv", mutant, &SourceOptions::default()).unwrap();
    wavelane::check(&shader, &options).unwrap().iter().any(|finding| finding.rule == Rule::SharedRace)
}

#[test]
#[ignore = "needs the corpus"]
fn most_mutants_that_race_are_caught() {
    let mutant = |name: &str| without_barriers(&fs::read(CORPUS.join(name)).unwrap());
    let names: Vec<_> = buffer_kernel_names().into_iter().filter(|it| mutant(it).is_some()).step_by(stride()).collect();
    // For each mutant with inputs: whether it races, is caught, and is caught with `--strict`.
    let verdicts = Mutex::new(Vec::new());
    sweep("mutants were tried", &names, |name| {
        let (Some((mut case, ..)), Some(mutant)) = (case_with_inputs(name, 32)?, mutant(name)) else { return Ok(()) };
        let result = wavelane::Interpreter::default().run(&mutant, &Default::default(), &mut case.dispatch);
        let races =
            result.is_err_and(|error| error.kind() == ErrorKind::Fault && error.to_string().contains("races with"));
        let verdict = [races, is_caught(&mutant, false), is_caught(&mutant, true)];
        if races != verdict[1] {
            println!("{name}: races {races}, caught {}, with --strict {}", verdict[1], verdict[2]);
        }
        verdicts.lock().unwrap().push(verdict);
        Ok(())
    });
    let verdicts = verdicts.into_inner().unwrap();
    let [racy, caught, strict] = [0, 1, 2].map(|column| verdicts.iter().filter(|it| it[0] && it[column]).count());
    println!(
        "{racy} of {} mutants race on the interpreter; check catches {caught}, and {strict} with --strict",
        verdicts.len()
    );
    assert!(racy > 0 && caught * 10 >= racy * 7 && strict * 10 >= racy * 9);
}
