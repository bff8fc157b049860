//! The interpreter compares lanes for every result of every golden module that [`Divergence`] calls uniform.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use wavelane_interp::{Buffer, Descriptor, Dispatch, Observation, Observer, Program, View};
use wavelane_ir::{Divergence, Frontend, Kernel, Op, Options, PassControl, Value};
use wavelane_spirv::Module;

fn golden() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../shared/golden")
}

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
    let contents = [std::fs::read(golden().join("input.bin")).unwrap(), vec![0; 4096]];
    let buffers = (0..).zip(&contents).map(|(binding, bytes)| Buffer {
        descriptor: Descriptor { set: 0, binding, element: 0 },
        view: View::copy_of(bytes).unwrap(),
    });
    let mut dispatch = Dispatch::new([4, 1, 1], buffers.collect());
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

#[test]
#[ignore = "needs ../shared"]
fn lanes_agree_on_whatever_is_called_uniform() {
    let mut frontend = Frontend::default();
    let (mut confirmed, mut caught) = (0, BTreeSet::new());
    for path in golden().join("modules").read_dir().unwrap().map(|entry| entry.unwrap().path()) {
        let module = Module::parse(&std::fs::read(&path).unwrap()).unwrap();
        let name = path.file_prefix().unwrap().display().to_string();
        let has_output = |size: &u32| golden().join(format!("expected/{name}.w{size}.bin")).exists();
        for wave_size in [32, 64].into_iter().filter(has_output) {
            let Agreement(agreed) = observe(&module, wave_size);
            for disabled in [&["all"][..], &[]] {
                let options = Options { wave_size, trace: true, ..Options::default() };
                let kernel = frontend.lower(&module, &options, &mut PassControl::disabling(disabled)).unwrap();
                for id in called_uniform(kernel).filter(|id| agreed.contains_key(id)) {
                    assert!(
                        agreed[&id],
                        "lanes disagree on %{id} of {path:?} with {options:?} and {disabled:?} disabled"
                    );
                    confirmed += 1;
                }
                if called_uniform(&with_uniform_branches(kernel)).any(|id| agreed.get(&id) == Some(&false)) {
                    caught.insert(name.clone());
                }
            }
        }
    }
    assert!(confirmed > 50_000, "only {confirmed} results are called uniform");
    assert!(caught.contains("waterfall") && caught.len() > 50, "an unsound analysis is caught only on {caught:?}");
}
