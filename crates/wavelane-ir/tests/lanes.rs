//! The interpreter compares the lanes of every result that [`Divergence`] calls uniform.

use std::collections::BTreeMap;
use std::fs;
use std::ops::Range;
use std::path::Path;
use std::process::Command;

use wavelane_interp::{Buffer, Descriptor, Dispatch, Observation, Observer, Program, View};
use wavelane_ir::{Divergence, Frontend, Kernel, Op, Options, PassControl, Value};
use wavelane_shapes::{PROGRAM_BYTES, PROGRAM_GROUPS, assemble, program, seeds};
use wavelane_spirv::Module;

/// Its kernels take the same buffers as a random [`program`].
const GOLDEN: &str = "../wavelane-differential/golden";

/// For each result that was computed, whether its lanes always agreed.
#[derive(Default)]
struct Agreement(BTreeMap<u32, bool>);

impl Observer for Agreement {
    fn result(&mut self, result: &Observation) {
        *self.0.entry(result.id).or_insert(true) &= result.is_uniform();
    }
}

fn observe(module: &Module, subgroup_size: u32) -> Agreement {
    let options = wavelane_interp::Options { subgroup_size, observe_results: true, ..Default::default() };
    let contents = [fs::read(Path::new(GOLDEN).join("input.bin")).unwrap(), vec![0; PROGRAM_BYTES]];
    let buffers = (0..).zip(&contents).map(|(binding, bytes)| Buffer {
        descriptor: Descriptor { set: 0, binding, element: 0 },
        view: View::copy_of(bytes).unwrap(),
    });
    let mut dispatch = Dispatch::new([PROGRAM_GROUPS, 1, 1], buffers.collect());
    dispatch.checks.undefined_values = true;
    let mut agreement = Agreement::default();
    Program::new(module.clone().into(), &options).unwrap().run(&dispatch, &mut agreement).unwrap();
    agreement
}

fn called_uniform(kernel: &Kernel) -> impl Iterator<Item = u32> {
    let mut divergence = Divergence::default();
    divergence.compute(kernel);
    let mut verdicts = BTreeMap::new();
    for (id, value) in kernel.traced() {
        *verdicts.entry(id).or_insert(true) &= !divergence.is_divergent(value);
    }
    verdicts.into_iter().filter_map(|(id, is_uniform)| is_uniform.then_some(id))
}

/// Hides all divergent control flow from the analysis.
fn with_uniform_branches(kernel: &Kernel) -> Kernel {
    let constant = (0..).map(Value).find(|&value| kernel.constant(value).is_some()).unwrap();
    let mut kernel = kernel.clone();
    kernel.insts.iter_mut().filter(|inst| inst.op == Op::If).for_each(|inst| inst.args[0] = constant);
    kernel
}

/// Fails on a false "uniform". Gives how many results are rightly called uniform, and whether the same check catches an
/// analysis that ignores divergent control flow.
fn check(name: &str, module: &[u8]) -> (usize, bool) {
    let (module, mut frontend) = (Module::parse(module).unwrap(), Frontend::default());
    let (mut confirmed, mut is_caught) = (0, false);
    for wave_size in [32, 64] {
        let Agreement(agreed) = observe(&module, wave_size);
        for disabled in [&["all"][..], &[]] {
            let options = Options { wave_size, trace: true, ..Options::default() };
            let kernel = frontend.lower(&module, &options, &mut PassControl::disabling(disabled)).unwrap();
            for id in called_uniform(kernel).filter(|id| agreed.contains_key(id)) {
                assert!(
                    agreed[&id],
                    "lanes disagree on %{id} of {name} in wave{wave_size}, with {disabled:?} disabled"
                );
                confirmed += 1;
            }
            is_caught |= called_uniform(&with_uniform_branches(kernel)).any(|id| agreed.get(&id) == Some(&false));
        }
    }
    (confirmed, is_caught)
}

#[test]
fn lanes_agree_on_whatever_is_called_uniform_in_golden_kernels() {
    let paths = fs::read_dir(GOLDEN).unwrap().map(|entry| entry.unwrap().path());
    let (mut confirmed, mut caught) = (0, Vec::new());
    for path in paths.filter(|path| path.extension().is_some_and(|extension| extension == "spv")) {
        let name = path.file_stem().unwrap().display().to_string();
        let (count, is_caught) = check(&name, &fs::read(&path).unwrap());
        confirmed += count;
        caught.extend(is_caught.then_some(name));
    }
    assert!(confirmed > 500, "only {confirmed} results are called uniform");
    assert!(caught.contains(&"waterfall".into()), "an unsound analysis is caught only on {caught:?}");
}

fn check_random_kernels(seeds: Range<u64>, prepare: impl Fn(Vec<u8>) -> Vec<u8>) {
    let results: Vec<_> =
        seeds.map(|seed| check(&format!("seed {seed}"), &prepare(assemble(&program(seed))))).collect();
    let confirmed: usize = results.iter().map(|(confirmed, _)| confirmed).sum();
    let caught = results.iter().filter(|(_, is_caught)| *is_caught).count();
    assert!(confirmed > 100 * results.len(), "only {confirmed} results are called uniform");
    assert!(2 * caught > results.len(), "an unsound analysis is caught on only {caught} kernels");
}

#[test]
fn lanes_agree_on_whatever_is_called_uniform_in_random_kernels() {
    check_random_kernels(seeds(0..20), |module| module);
}

/// These have phis in place of variables.
#[test]
#[ignore = "needs spirv-opt"]
fn lanes_agree_on_whatever_is_called_uniform_after_spirv_opt() {
    let path = Path::new(env!("CARGO_TARGET_TMPDIR")).join("lanes.spv");
    check_random_kernels(seeds(100..160), |module| {
        fs::write(&path, module).unwrap();
        let done = Command::new("spirv-opt").arg("-O").arg(&path).args(["-o", "-"]).output().unwrap();
        assert!(done.status.success(), "{done:?}");
        done.stdout
    });
}
