//! Random kernels on random images and samplers, on the interpreter, the emulator and lavapipe. Results agree to the bit
//! where Vulkan is exact, and within its precision where it filters.

mod assembly;
mod glsl;
mod kernel;
mod lavapipe;
pub mod made_up;
mod operands;
mod operation;
mod resource;
mod sampling;
mod wgsl;

use std::collections::BTreeSet;

use fastrand::Rng;
use wavelane::{Format, Shader, Shape, SourceOptions};

use self::kernel::Kernel;
use crate::case::{Case, Stress};
use crate::settings::{seeds, sweep, textured_machines};
use crate::tools::{glslang, in_some_form};

const GROUPS: usize = 2;
/// The most times that a loop runs.
const ITERATIONS: usize = 2;

/// What a kernel may use.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Dialect {
    Wgsl,
    /// GLSL on which lavapipe must agree.
    Portable,
    /// Also null descriptors, the levels of storage images, and what Vulkan leaves open about quads.
    Extended,
}

fn pick<T: Copy>(random: &mut Rng, options: &[T]) -> T {
    options[random.usize(..options.len())]
}

fn case(name: &str, seed: u64, kernel: &Kernel, module: Vec<u8>) -> Case {
    let case = Case::with_dispatch(format!("{name}-{seed}"), module, kernel.dispatch());
    Case { stress: Stress::of_seed(seed), is_robust: seed.is_multiple_of(11), ..case }
}

/// A kernel that needs no outside tool.
fn from_wgsl(seed: u64) -> (Kernel, Case) {
    let kernel = Kernel::new(seed, Dialect::Wgsl);
    let shader = Shader::read("images.wgsl", wgsl::source(&kernel).as_bytes(), &SourceOptions::default());
    let case = case("images-wgsl", seed, &kernel, shader.unwrap_or_else(|error| panic!("{error}")).spirv().to_vec());
    (kernel, case)
}

/// Every other kernel leaves its divergent indices unmarked.
fn from_glsl(seed: u64, dialect: Dialect) -> (Kernel, Case) {
    let kernel = Kernel::new(seed, dialect);
    let module = in_some_form(glslang(&glsl::source(&kernel, (seed / 8).is_multiple_of(2))), seed);
    let case = case("images", seed, &kernel, module);
    (kernel, case)
}

/// Some kernels for other tests to start from. Those from GLSL need outside tools.
pub fn samples(is_glsl: bool) -> Vec<Case> {
    (0..if is_glsl { 24 } else { 5 })
        .map(|seed| if is_glsl { from_glsl(seed, Dialect::Extended) } else { from_wgsl(seed) }.1)
        .collect()
}

fn emulator_agrees((kernel, case): (Kernel, Case)) -> Result<(), String> {
    let expected = case.interpret(32)?;
    case.emulate(&textured_machines(), |actual| kernel.compare(&expected, actual, false))
}

#[test]
fn wgsl_kernels_agree() {
    sweep("WGSL image kernels agree between emulator and interpreter", &seeds(0..8), |&seed| {
        emulator_agrees(from_wgsl(seed))
    });
}

#[test]
#[ignore = "needs glslang and spirv-opt"]
fn compiled_code_agrees_with_the_interpreter() {
    sweep("image kernels agree between emulator and interpreter", &seeds(1000..1060), |&seed| {
        emulator_agrees(from_glsl(seed, Dialect::Extended))
    });
}

/// Prints what some seeds try, and says whether that is every format and shape.
fn print_coverage(seeds: &[u64]) -> bool {
    let (mut formats, mut shapes, mut operations) = (BTreeSet::new(), BTreeSet::new(), 0);
    for kernel in seeds.iter().map(|&seed| Kernel::new(seed, Dialect::Portable)) {
        operations += kernel.operations.len();
        formats.extend(kernel.resources.iter().map(|it| (it.usage.is_storage(), it.format())));
        shapes.extend(kernel.resources.iter().map(|it| (it.usage.is_storage(), it.shape())));
    }
    let stored = formats.iter().filter(|(is_storage, _)| *is_storage).count();
    let (sampled, storable) = (formats.len() - stored, Format::ALL.iter().filter(|it| it.is_storable()).count());
    let (all_formats, all_shapes) = (Format::ALL.len(), 2 * Shape::ALL.len());
    println!(
        "they have {operations} operations, on {sampled}/{all_formats} sampled formats, {stored}/{storable} storage formats \
        and {}/{all_shapes} shapes of sampled and storage images",
        shapes.len()
    );
    [sampled, stored, shapes.len()] == [all_formats, storable, all_shapes]
}

#[test]
#[ignore = "needs glslang, spirv-opt and vk-run"]
fn both_agree_with_lavapipe() {
    let (usual, seeds) = (Vec::from_iter(0..40), seeds(0..40));
    sweep("image kernels agree between emulator, interpreter and lavapipe", &seeds, |&seed| {
        let (kernel, case) = from_glsl(seed, Dialect::Portable);
        let expected = lavapipe::run(&kernel, &glslang(&glsl::source(&kernel, true)));
        let interpreted = case.interpret(8)?;
        kernel
            .compare(&expected, &interpreted, true)
            .map_err(|problem| case.keep(&problem, "--on interpreter --wave 8"))?;
        case.emulate(&textured_machines(), |actual| {
            kernel.compare(&expected, actual, true).and(kernel.compare(&interpreted, actual, false))
        })
    });
    assert!(print_coverage(&seeds) || seeds != usual, "the usual seeds leave something out");
}
