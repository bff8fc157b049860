//! Damaged modules, from the reader through to the code object. Any refusal will do, but not a panic, a hang or
//! code that breaks the machine's rules.

use std::fs;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::thread;
use std::time::Duration;

use fastrand::Rng;
use wavelane::{ErrorKind, Interpreter, Options};
use wavelane_spirv::Module;

use crate::case::{Case, bytes_of};
use crate::settings::{Machine, machines, seeds, sweep, textured_machines};
use crate::tools::CORPUS;
use crate::{corpus, golden, images};

/// Only tells a hang from an answer, so it is far above what any module takes on a busy machine.
const PATIENCE: Duration = Duration::from_secs(120);
const HEADER_WORDS: usize = 5;
const ODD_NUMBERS: [u32; 14] = [0, 1, 2, 3, 8, 16, 31, 32, 64, 1024, 0xffff, 0x7fff_ffff, 0x8000_0000, u32::MAX];

/// Most changes keep the instructions' framing, and many keep their types, so that the later passes are reached.
fn mutate(module: &Module, random: &mut Rng) -> Vec<u8> {
    let mut insts: Vec<_> = module.insts().map(|inst| inst.words().to_vec()).collect();
    for _ in 0..random.usize(1..=3) {
        let at = random.usize(..insts.len());
        let near = (at + random.usize(..16)).saturating_sub(8).min(insts.len() - 1);
        let (other, word) =
            (insts[random.usize(..insts.len())].clone(), random.usize(..insts[at].len().max(2) - 1) + 1);
        match (random.u8(..16), insts[at].get_mut(word)) {
            (0..5, Some(id)) => *id = lookalike(module, *id, random),
            (5 | 6, Some(number)) => *number = random.choice(ODD_NUMBERS).unwrap(),
            (7, Some(id)) => *id = random.u32(..module.bound()),
            (8, Some(bits)) => *bits ^= 1 << random.u8(..32),
            (9, Some(_)) => insts[at].truncate(word),
            (10, _) => insts[at].push(random.u32(..module.bound())),
            (11, _) => insts[at][0] = other[0],
            (12, _) => insts[at][0] = (insts[at][0] & 0xffff) + random.u32(1..4),
            (13, _) => insts.swap(at, near),
            (14, _) => insts.insert(at, other),
            _ => drop(insts.remove(at)),
        }
    }
    for inst in &mut insts {
        inst[0] = (inst.len() as u32) << 16 | inst[0] & 0xffff;
    }
    let mut bytes = bytes_of(module.words()[..HEADER_WORDS].iter().copied().chain(insts.concat()));
    if random.u8(..32) == 0 {
        let at = random.usize(..bytes.len());
        if random.bool() { bytes.truncate(at) } else { bytes[at] = random.u8(..) }
    }
    bytes
}

/// Another value of the same type, or another type or label in place of one.
fn lookalike(module: &Module, id: u32, random: &mut Rng) -> u32 {
    let ty = |id| module.get(id).map(|inst| inst.ty());
    (0..64).map(|_| random.u32(..module.bound())).find(|&other| ty(other) == ty(id)).unwrap_or(id.wrapping_add(1))
}

/// Says whether the module compiled.
fn survive(case: &Case, options: &Options) -> Result<bool, String> {
    let mut dispatch = case.dispatch.clone();
    dispatch.step_limit = 20_000;
    let _ = Interpreter::default().run(&case.module, options, &mut dispatch.clone());
    let kernel = case.compiler().compile(&case.module, options);
    let compiled = kernel.is_ok();
    match kernel.and_then(|kernel| kernel.emulate(&mut dispatch)) {
        Err(error) if error.kind() == ErrorKind::Bug => Err(error.to_string()),
        _ => Ok(compiled),
    }
}

fn fuzz(originals: &[Case], machines: &[Machine], seeds: &[u64]) {
    let originals: Vec<_> =
        originals.iter().map(|case| (Module::parse(&case.module).unwrap(), &case.dispatch)).collect();
    let compiled = AtomicUsize::new(0);
    sweep("damaged modules get an answer", seeds, |&seed| {
        let mut random = Rng::with_seed(seed);
        let &(ref original, dispatch) = random.choice(&originals).unwrap();
        let module = mutate(original, &mut random);
        let case =
            Case { is_robust: seed % 4 == 0, ..Case::with_dispatch(format!("fuzz-{seed}"), module, dispatch.clone()) };
        let machine = random.choice(machines).unwrap();
        let (options, (answer, answered)) = (case.options(machine), channel());
        let attempt = case.clone();
        thread::spawn(move || answer.send(survive(&attempt, &options)));
        let outcome = match answered.recv_timeout(PATIENCE) {
            Ok(outcome) => outcome,
            Err(RecvTimeoutError::Timeout) => Err("hangs".into()),
            Err(RecvTimeoutError::Disconnected) => Err("panics".into()),
        };
        compiled
            .fetch_add(outcome.map_err(|problem| case.keep(&problem, &case.flags(machine)))?.into(), Ordering::Relaxed);
        Ok(())
    });
    let compiled = compiled.into_inner();
    println!("{compiled} of them compile");
    assert!(compiled >= seeds.len() / 50, "too few modules reach the back end");
}

fn with_buffers(module: Vec<u8>) -> Case {
    Case::new("", module, 1, golden::input(), 4096)
}

#[test]
fn damaged_golden_kernels() {
    let originals = golden::NAMES.map(|name| with_buffers(golden::case(name).module));
    fuzz(&originals, &machines(), &seeds(0..1000));
}

#[test]
#[ignore = "needs glslang and spirv-opt"]
fn damaged_image_kernels() {
    fuzz(&[images::samples(true), images::samples(false)].concat(), &textured_machines(), &seeds(5000..7000));
}

#[test]
#[ignore = "needs the corpus"]
fn damaged_shipped_kernels() {
    let originals: Vec<_> =
        corpus::kernel_names().iter().map(|name| with_buffers(fs::read(CORPUS.join(name)).unwrap())).collect();
    fuzz(&originals, &machines(), &seeds(0..5000));
}
