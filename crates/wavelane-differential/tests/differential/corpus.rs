//! Shipped kernels, on inputs that are made up for them.

use std::fs;
use std::sync::Mutex;

use wavelane::Dispatch;
use wavelane_interp::{Options, Program, Scalar};
use wavelane_spirv::Module;
use wavelane_spirv::spirv::Op;

use crate::case::{Case, same_described_words};
use crate::inputs::{self, Inputs, Store};
use crate::settings::{filter, is_selected, machines_by_wave, sweep};
use crate::tools::CORPUS;

const KERNELS_THAT_MUST_RUN: usize = 300;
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

/// Requires floats to be close, and all other bytes equal.
fn agrees(inputs: &Inputs, tolerance: f64, actual: &Dispatch) -> Result<(), String> {
    for (buffer, ((binding, actual), expected)) in actual.buffers().zip(&inputs.results).enumerate() {
        if actual == expected {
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

#[test]
#[ignore = "needs ../shared"]
fn shipped_kernels_agree() {
    for (wave, machines) in machines_by_wave() {
        let varieties = Mutex::new(Vec::new());
        sweep(&format!("corpus kernels show no disagreement in wave{wave}"), &buffer_kernel_names(), |name| {
            let bytes = fs::read(CORPUS.join(name)).unwrap();
            let module = Module::parse(&bytes).unwrap();
            let program = Program::new(module.clone().into(), &Options { subgroup_size: wave, ..Options::default() });
            let Some(inputs) = inputs::find(&program.map_err(|error| error.to_string())?) else {
                println!("no inputs found for {name}");
                return Ok(());
            };
            let has_halves = module.globals().any(|inst| inst.is(Op::TypeFloat) && inst.operands() == [16]);
            let case =
                Case::with_dispatch(format!("{}-w{wave}", name.replace('/', "-")), bytes, inputs.dispatch.clone());
            case.emulate(&machines, |actual| {
                agrees(&inputs, if has_halves { HALF_TOLERANCE } else { TOLERANCE }, actual)
            })?;
            varieties.lock().unwrap().push(inputs.variety);
            Ok(())
        });
        let varieties = varieties.into_inner().unwrap();
        let rich = varieties.iter().filter(|&&variety| variety >= 8).count();
        println!(
            "{} of them finish, store something and agree; {rich} store 8 or more different values",
            varieties.len()
        );
        assert!(varieties.len() >= KERNELS_THAT_MUST_RUN || filter().is_some(), "too few kernels ran");
    }
}
