//! Kernels from `gen-kernel`, whose results SPIR-V defines to the bit.

use std::fs;
use std::process::Command;

use crate::case::{Case, Stress, output, same_words};
use crate::golden;
use crate::settings::{machines_by_wave, seeds, sweep};
use crate::tools::{cached, glslang, output_of, shared, spirv_opt, vk_run};

/// The golden kernels have the seeds below this.
const FIRST_FRESH_SEED: u64 = 1000;

/// One kernel in four has been through `spirv-opt`, and of each five, three are compiled under a stress.
fn case(seed: u64) -> Case {
    let generator = shared().join("tools/gen-kernel");
    let source =
        cached((fs::read(&generator).unwrap(), seed), || output_of(Command::new(&generator).arg(seed.to_string())));
    let module = glslang(str::from_utf8(&source).unwrap());
    let module = if seed.is_multiple_of(4) { spirv_opt(&module) } else { module };
    let stress = Stress::ALL.get((seed % 5) as usize).copied().unwrap_or(Stress::None);
    Case { stress, ..Case::new(format!("seed-{seed}"), module, 4, golden::input(), 4096) }
}

#[test]
#[ignore = "needs ../shared, glslang and spirv-opt"]
fn compiled_code_agrees_with_the_interpreter() {
    sweep(
        "random kernels agree between emulator and interpreter",
        &seeds(FIRST_FRESH_SEED..FIRST_FRESH_SEED + 200),
        |&seed| {
            let case = case(seed);
            machines_by_wave().iter().try_for_each(|(wave, machines)| {
                let expected = case.interpret(*wave)?;
                case.emulate(machines, |actual| same_words(output(&expected), output(actual)))
            })
        },
    );
}

#[test]
#[ignore = "needs ../shared, glslang, spirv-opt and vk-run"]
fn the_interpreter_agrees_with_a_vulkan_driver() {
    sweep(
        "random kernels agree between interpreter and vk-run",
        &seeds(FIRST_FRESH_SEED..FIRST_FRESH_SEED + 40),
        |&seed| {
            let case = case(seed);
            let expected = vk_run(&case.module, case.dispatch.buffer(0).unwrap());
            same_words(&expected, output(&case.interpret(8)?))
                .map_err(|problem| case.keep(&problem, "--on interpreter --wave 8"))
        },
    );
}
