//! Runs the code of Mesa's ACO on our emulator. That code is proven on hardware, so it checks the emulator from outside.

use std::collections::BTreeSet;
use std::fs;
use std::process::Command;
use std::sync::{LazyLock, Mutex};

use tempfile::tempdir;
use wavelane::Dispatch;
use wavelane_emu::{BareShader, Launch};
use wavelane_isa::{Target, Wave};
use wavelane_memory::{AddressSpace, Region, View};
use wavelane_spirv::Module;
use wavelane_spirv::spirv::{Decoration, Op};

use crate::case::{Case, bytes_of, output, same_words};
use crate::corpus::{agrees, case_with_inputs, sampled_kernel_names};
use crate::settings::{Machine, seeds, stride, sweep};
use crate::tools::output_of;
use crate::{golden, random_kernels};

/// RADV's pointers have 32 bits, below these.
pub const UPPER_HALF: u64 = 0xffff_8000 << 32;
pub const DESCRIPTOR_SET: u32 = 0x1_0000;
const PUSH_CONSTANTS: u32 = 0x2_0000;
const KEEP_DENORMALS: u32 = 3 << 16;

/// Without two faults that LLVM works round, and that Mesa 25.0 guards against only in part.
static TARGET: LazyLock<Target> = LazyLock::new(|| {
    let mut target = Target::by_name("gfx1100").unwrap().clone();
    (target.hazards.dual_parity, target.hazards.mask_write) = (false, false);
    target
});

/// A shader as Mesa 25.0 keeps it in a pipeline cache. The offsets are those of its structures.
struct Cached(Vec<u8>);

impl Cached {
    const RESOURCES: usize = 0x2c;
    /// A bit for each word of the push constants that comes in an SGPR.
    const INLINED_WORDS: usize = 0x38;
    /// The first user SGPR of each, or -1.
    const SET_SGPR: usize = 0x50;
    const PUSH_POINTER_SGPR: usize = 0x92;
    const INLINED_SGPR: usize = 0x94;
    const GRID_SGPR: usize = 0xb4;
    const GROUP_SIZE: usize = 0x334;
    const CODE: usize = 0x4b0;

    /// The cache holds the pipeline too, which is smaller.
    fn in_cache(cache: &[u8]) -> Self {
        let word = |at: usize| u32::from_le_bytes(*cache[at..].first_chunk().unwrap()) as usize;
        let mut next = 0x24;
        let objects = (0..word(0x20)).map(|_| {
            let start = (next + 12 + word(next + 4)).next_multiple_of(8);
            next = start + word(next + 8);
            &cache[start..next]
        });
        Self(objects.max_by_key(|object| object.len()).unwrap().to_vec())
    }

    fn words<const N: usize>(&self, at: usize) -> [u32; N] {
        std::array::from_fn(|index| u32::from_le_bytes(*self.0[at + 4 * index..].first_chunk().unwrap()))
    }

    fn user_sgprs(&self, push: &[u32], groups: [u32; 3]) -> Vec<u32> {
        let [low, high] = self.words(Self::INLINED_WORDS).map(u64::from);
        let inlined: Vec<_> =
            (0..64).filter(|word| (high << 32 | low) >> word & 1 == 1).map(|word| push[word]).collect();
        let mut sgprs = vec![0; 16];
        for (at, values) in [
            (Self::SET_SGPR, &[DESCRIPTOR_SET][..]),
            (Self::PUSH_POINTER_SGPR, &[PUSH_CONSTANTS]),
            (Self::INLINED_SGPR, &inlined),
            (Self::GRID_SGPR, &groups),
        ] {
            if let Ok(first) = usize::try_from(self.0[at] as i8) {
                assert_eq!(usize::from(self.0[at + 1]), values.len(), "the pipeline cache has another layout");
                sgprs[first..][..values.len()].copy_from_slice(values);
            }
        }
        sgprs
    }
}

/// The shader, and the statistic that a name gives.
fn compile(module: &[u8], wave: u32) -> (Cached, impl Fn(&str) -> u32 + use<>) {
    let folder = tempdir().unwrap();
    fs::write(folder.path().join("kernel.spv"), module).unwrap();
    let mut command = Command::new("aco-stats");
    let line = output_of(command.args(["-b", "cache", "-w", &wave.to_string(), "kernel.spv"]).current_dir(&folder));
    let statistics: serde_json::Value = serde_json::from_slice(&line).unwrap();
    let cached = Cached::in_cache(&fs::read(folder.path().join("cache")).unwrap());
    (cached, move |name: &str| statistics[name].as_u64().unwrap() as u32)
}

/// The bindings in the order of their descriptors, unless one is an array or lies in a later set.
fn bindings(module: &[u8]) -> Option<BTreeSet<u32>> {
    let module = Module::parse(module).unwrap();
    let variables = module.globals().filter(|inst| inst.is(Op::Variable));
    let bound = variables.filter_map(|inst| Some((inst, module.decoration(inst.id(), Decoration::Binding)?)));
    let is_plain = |id| {
        let contents = module.def(module.type_of(id).unwrap().operands()[1]).unwrap();
        contents.is(Op::TypeStruct) && module.decoration(id, Decoration::DescriptorSet) == Some(0)
    };
    bound.map(|(inst, binding)| is_plain(inst.id()).then_some(binding)).collect()
}

/// Launches ACO's code as RADV does, and gives what it leaves in the buffers.
pub fn run(case: &Case, wave: u32) -> Result<Dispatch, String> {
    Ok(run_in_mode(case, wave, 0)?.0)
}

/// Gives the modelled cycles too. `mode` has further bits for `COMPUTE_PGM_RSRC1`.
fn run_in_mode(case: &Case, wave: u32, mode: u32) -> Result<(Dispatch, u64), String> {
    let (cached, statistic) = compile(&case.module, wave);
    let (group_size, [rsrc1, rsrc2]) = (cached.words(Cached::GROUP_SIZE), cached.words(Cached::RESOURCES));
    let shader = BareShader {
        target: &TARGET,
        wave: Wave::from_lanes(wave).unwrap(),
        code: &cached.0[Cached::CODE..],
        resources: [rsrc1 | mode, rsrc2],
        group_size,
        lds_bytes: statistic("LDS size"),
        scratch_bytes: statistic("Scratch size") / wave,
    };

    let (mut memory, mut done) = (AddressSpace::default(), case.dispatch.clone());
    let mut views = Vec::new();
    for (binding, bytes) in case.dispatch.buffers() {
        let (address, view) = (case.dispatch.address(binding).unwrap(), View::copy_of(bytes).unwrap());
        views.push((binding, view.clone()));
        memory.map(Region { name: format!("binding {binding}").into(), address, view }).unwrap();
    }
    let descriptor = |binding: u32| {
        let (address, bytes) = (done.address(binding).unwrap_or(0), done.buffer(binding).map_or(0, <[u8]>::len));
        [address as u32, (address >> 32) as u32, bytes as u32, 0]
    };
    let set = bytes_of(bindings(&case.module).unwrap().into_iter().flat_map(descriptor));
    let mut push = case.dispatch.push_constants.clone();
    push.resize(256, 0);
    let tables = [("the descriptor set", DESCRIPTOR_SET, &set), ("the push constants", PUSH_CONSTANTS, &push)].map(
        |(name, low, bytes)| Region {
            name: name.into(),
            address: UPPER_HALF | u64::from(low),
            view: View::copy_of(bytes).unwrap(),
        },
    );
    let user_sgprs = cached.user_sgprs(&crate::case::words(&push).collect::<Vec<_>>(), done.groups);

    let mut launch = Launch::new(done.groups, group_size, &[]);
    (launch.user_sgprs, launch.driver_tables, launch.threads) = (&user_sgprs, &tables, 1);
    launch.estimate = true;
    let launched = shader.load().and_then(|kernel| kernel.launch(&launch, &memory));
    let profile = launched.map_err(|error| format!("wave{wave}: {error}"))?;
    for (binding, view) in views {
        done.bind(binding, view.to_vec());
    }
    Ok((done, profile.estimate.unwrap().cycles))
}

fn our_cycles(case: &Case) -> u64 {
    let (options, mut dispatch) =
        (case.options(&Machine { target: TARGET.name.into(), wave: 32 }), case.dispatch.clone());
    dispatch.estimate = true;
    case.compiler().compile(&case.module, &options).unwrap().emulate(&mut dispatch).unwrap().estimate.unwrap().cycles
}

#[test]
#[ignore = "needs aco-stats"]
fn acos_code_gives_the_recorded_outputs() {
    sweep("golden kernels are right in ACO's code", &golden::NAMES, |name| {
        let case = golden::case(name);
        same_words(&golden::recorded(name), output(&run(&case, 32)?))?;
        same_words(output(&case.interpret(64)?), output(&run(&case, 64)?))
    });
}

#[test]
#[ignore = "needs aco-stats and the corpus"]
fn acos_code_agrees_with_the_interpreter_on_shipped_kernels() {
    let ratios = Mutex::new(Vec::new());
    sweep("corpus kernels show no disagreement in ACO's code", &sampled_kernel_names(4 * stride() + 1), |name| {
        let found = case_with_inputs(name, 32)?.filter(|(case, ..)| bindings(&case.module).is_some());
        let Some((case, inputs, tolerance)) = found else { return Ok(()) };
        let (done, cycles) = run_in_mode(&case, 32, 0)?;
        let ratio = our_cycles(&case) as f64 / cycles as f64;
        ratios.lock().unwrap().push((ratio, name.clone()));
        // RADV flushes denormal floats, which the interpreter keeps and some of the made-up inputs are.
        agrees(&inputs, tolerance, &done)
            .or_else(|_| agrees(&inputs, tolerance, &run_in_mode(&case, 32, KEEP_DENORMALS)?.0))
    });
    let ratios = ratios.into_inner().unwrap();
    let mean = (ratios.iter().map(|(ratio, _)| ratio.ln()).sum::<f64>() / ratios.len() as f64).exp();
    if let Some((worst, name)) = ratios.iter().max_by(|a, b| a.0.total_cmp(&b.0)) {
        println!("on {}, our modelled time is {mean:.2} of ACO's, and at worst {worst:.2}, in {name}", ratios.len());
    }
}

#[test]
#[ignore = "needs aco-stats"]
fn acos_code_agrees_with_the_interpreter_on_random_kernels() {
    sweep("random kernels are right in ACO's code", &seeds(0..8), |&seed| {
        let (case, wave) = (random_kernels::case(seed), 32 << (seed % 2));
        same_words(output(&case.interpret(wave)?), output(&run(&case, wave)?))
    });
}
