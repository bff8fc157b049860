//! Shipped kernels, on inputs that are made up for them.

use std::fs;
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};

use fastrand::Rng;
use wavelane::Dispatch;
use wavelane_interp::{Options, Program, Scalar};
use wavelane_spirv::Module;
use wavelane_spirv::spirv::Op;

use crate::case::{Case, same_described_words};
use crate::images::made_up::same_texels;
use crate::inputs::{self, Inputs, Store};
use crate::settings::{Machine, filter, is_selected, machines_by_wave, stride, sweep};
use crate::tools::CORPUS;

const KERNELS_THAT_MUST_RUN: usize = 300;
const IMAGE_KERNELS_THAT_MUST_RUN: usize = 18;
/// The largest error of a float, as a share of its size or of the mean size in its buffer, whichever is greater.
const TOLERANCE: f64 = 1e-4;
/// The same in kernels that have 16-bit floats.
const HALF_TOLERANCE: f64 = 1e-2;

pub fn kernel_names() -> Vec<String> {
    let origins = fs::read_dir(&*CORPUS).unwrap().map(|origin| origin.unwrap().path()).filter(|path| path.is_dir());
    let paths = origins.flat_map(|origin| fs::read_dir(origin).unwrap()).map(|file| file.unwrap().path());
    let names = paths.map(|path| path.strip_prefix(&*CORPUS).unwrap().to_str().unwrap().to_owned());
    let mut names: Vec<_> = names.filter(|name| name.ends_with(".comp.spv") && is_selected(name)).collect();
    names.sort();
    names
}

/// Whether a module has no image, cooperative matrix, bfloat16 or vendor dot product.
fn is_buffer_kernel(bytes: &[u8]) -> bool {
    let exotic = Module::parse(bytes).unwrap().globals().any(|inst| {
        inst.is(Op::TypeImage)
            || inst.is(Op::TypeCooperativeMatrixKHR)
            || inst.is(Op::TypeFloat) && inst.operands().len() > 1
    });
    !exotic && !bytes.windows(9).any(|text| text == b"SPV_VALVE")
}

pub fn buffer_kernel_names() -> Vec<String> {
    kernel_names().into_iter().filter(|name| is_buffer_kernel(&fs::read(CORPUS.join(name)).unwrap())).collect()
}

pub fn image_kernel_names() -> Vec<String> {
    let has_images = |bytes: &[u8]| Module::parse(bytes).unwrap().globals().any(|inst| inst.is(Op::TypeImage));
    kernel_names().into_iter().filter(|name| has_images(&fs::read(CORPUS.join(name)).unwrap())).collect()
}

pub fn sampled_kernel_names(stride: usize) -> Vec<String> {
    buffer_kernel_names().into_iter().step_by(stride).collect()
}

/// Requires floats to be close, and all other bytes equal.
pub fn agrees(inputs: &Inputs, tolerance: f64, actual: &Dispatch) -> Result<(), String> {
    for (buffer, ((binding, actual), expected)) in actual.buffers().zip(&inputs.results).enumerate() {
        if actual == expected {
            continue;
        }
        if let Some(view) = inputs.dispatch.image(binding) {
            same_texels(view.image.format, expected, actual, tolerance)
                .map_err(|problem| format!("in binding {binding}, {problem}"))?;
            continue;
        }
        let floats =
            inputs.stores.iter().filter(|store| store.buffer == buffer && matches!(store.scalar, Scalar::Float(_)));
        let value = |store: &Store, bytes| store.scalar.decode_float(store.read(bytes));
        let sizes: Vec<_> =
            floats.clone().map(|store| value(store, expected).abs()).filter(|size| size.is_finite()).collect();
        let mean = sizes.iter().sum::<f64>() / sizes.len().max(1) as f64;
        let mut rest = actual.to_vec();
        for store in floats {
            let (right, ours) = (value(store, expected), value(store, actual));
            let close = right.is_finite() && (right - ours).abs() <= tolerance * right.abs().max(mean);
            if !(close || right == ours || right.is_nan() && ours.is_nan()) {
                return Err(format!(
                    "the float at byte {} of binding {binding} is {ours:e}, not {right:e}",
                    store.offset
                ));
            }
            let range = store.offset..store.offset + store.scalar.bytes();
            rest[range.clone()].copy_from_slice(&expected[range]);
        }
        same_described_words(expected, &rest, |word| format!("word {word} of binding {binding}"))?;
    }
    Ok(())
}

/// A kernel with inputs on which it does some work, and the error that its floats may have.
pub fn case_with_inputs(name: &str, wave: u32) -> Result<Option<(Case, Inputs, f64)>, String> {
    let bytes = fs::read(CORPUS.join(name)).unwrap();
    let module = Module::parse(&bytes).unwrap();
    let program = Program::new(module.clone().into(), &Options { subgroup_size: wave, ..Options::default() });
    let Some(inputs) = inputs::find(&program.map_err(|error| error.to_string())?) else {
        println!("no inputs found for {name}");
        return Ok(None);
    };
    let has_halves = module.globals().any(|inst| inst.is(Op::TypeFloat) && inst.operands() == [16]);
    let case = Case::with_dispatch(format!("{}-w{wave}", name.replace('/', "-")), bytes, inputs.dispatch.clone());
    Ok(Some((case, inputs, if has_halves { HALF_TOLERANCE } else { TOLERANCE })))
}

/// `least` of the kernels must find inputs.
fn compare_kernels(what: &str, names: &[String], least: usize, can_run: fn(&Machine) -> bool) {
    for (wave, mut machines) in machines_by_wave() {
        machines.retain(can_run);
        if machines.is_empty() {
            continue;
        }
        let varieties = Mutex::new(Vec::new());
        sweep(&format!("{what} show no disagreement in wave{wave}"), names, |name| {
            let Some((case, inputs, tolerance)) = case_with_inputs(name, wave)? else { return Ok(()) };
            case.emulate(&machines, |actual| agrees(&inputs, tolerance, actual))?;
            varieties.lock().unwrap().push(inputs.variety);
            Ok(())
        });
        let varieties = varieties.into_inner().unwrap();
        let rich = varieties.iter().filter(|&&variety| variety >= 8).count();
        println!(
            "{} of them finish, store something and agree; {rich} store 8 or more different values",
            varieties.len()
        );
        assert!(varieties.len() >= least / stride() || filter().is_some(), "too few kernels ran");
    }
}

#[test]
#[ignore = "needs the corpus"]
fn shipped_kernels_agree() {
    compare_kernels("corpus kernels", &sampled_kernel_names(stride()), KERNELS_THAT_MUST_RUN, |_| true);
}

#[test]
#[ignore = "needs the corpus"]
fn shipped_image_kernels_agree() {
    let names: Vec<_> = image_kernel_names().into_iter().step_by(stride()).collect();
    compare_kernels("corpus kernels with images", &names, IMAGE_KERNELS_THAT_MUST_RUN, Machine::has_images);
}

/// Ends one of the buffers somewhere among the bytes that the kernel uses.
fn cut_a_buffer(case: &mut Case, inputs: &mut Inputs) {
    let mut random = Rng::with_seed(case.module.len() as u64);
    let extents = inputs.results.iter().map(|bytes| bytes.iter().rposition(|&byte| byte != 0));
    let used: Vec<_> = extents.enumerate().filter_map(|(buffer, last)| Some((buffer, last?))).collect();
    let Some((buffer, last)) = random.choice(used) else { return };
    let (binding, bytes) = case.dispatch.buffers().nth(buffer).unwrap();
    let kept = bytes[..random.usize(..=last)].to_vec();
    inputs.stores.retain(|store| store.buffer != buffer || store.offset + store.scalar.bytes() <= kept.len());
    case.dispatch.bind(binding, kept);
}

#[test]
#[ignore = "needs the corpus"]
fn shipped_kernels_agree_with_robust_access() {
    // All of them take ten minutes.
    let stride = if filter().is_some() { 1 } else { stride().max(6) };
    let names = sampled_kernel_names(stride);
    for (wave, machines) in machines_by_wave() {
        let (costs, cut) = (Mutex::new(Vec::new()), AtomicUsize::new(0));
        sweep(&format!("robust corpus kernels show no disagreement in wave{wave}"), &names, |name| {
            let Some((mut case, mut inputs, tolerance)) = case_with_inputs(name, wave)? else { return Ok(()) };
            let executed = |case: &Case| {
                let kernel = case.compiler().compile(&case.module, &case.options(&machines[0])).unwrap();
                kernel.emulate(&mut case.dispatch.clone()).map(|profile| profile.total.instructions as f64)
            };
            let plain = executed(&case).map_err(|error| error.to_string())?;
            case.is_robust = true;
            case.emulate(&machines, |actual| agrees(&inputs, tolerance, actual))?;
            costs.lock().unwrap().push(executed(&case).unwrap() / plain);

            // With zeros for some of its data, a kernel may do what SPIR-V does not define.
            cut_a_buffer(&mut case, &mut inputs);
            case.dispatch.step_limit = 1 << 24;
            let Ok(expected) = case.interpret(wave) else { return Ok(()) };
            inputs.results = expected.buffers().map(|(_, bytes)| bytes.to_vec()).collect();
            cut.fetch_add(1, Ordering::Relaxed);
            case.emulate(&machines, |actual| agrees(&inputs, tolerance, actual))
        });
        let mut costs = costs.into_inner().unwrap();
        assert!(costs.len() >= KERNELS_THAT_MUST_RUN / stride || filter().is_some(), "too few kernels ran");
        costs.sort_by(f64::total_cmp);
        let [median, high, most] = [50, 90, 100].map(|percent| costs[(costs.len() - 1) * percent / 100]);
        println!("{} of them run, and {} also with a buffer cut short", costs.len(), cut.into_inner());
        println!(
            "executed instructions grow by {median:.2} at the median, {high:.2} at the 90th percentile, {most:.2} at most"
        );
    }
}
