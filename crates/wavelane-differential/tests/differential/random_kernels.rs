//! Kernels from `gen-kernel`, whose results SPIR-V defines to the bit.

use std::fs;
use std::process::Command;

use crate::case::{Case, Stress, output, same_words};
use crate::golden;
use crate::settings::{seeds, sweep};
use crate::tools::{cached, in_some_form, output_of, shared, vk_run};

/// The golden kernels have the seeds below this.
const FIRST_FRESH_SEED: u64 = 1000;

fn case(seed: u64) -> Case {
    let generator = shared().join("tools/gen-kernel");
    let source =
        cached((fs::read(&generator).unwrap(), seed), || output_of(Command::new(&generator).arg(seed.to_string())));
    let module = in_some_form(str::from_utf8(&source).unwrap(), seed);
    Case { stress: Stress::of_seed(seed), ..Case::new(format!("seed-{seed}"), module, 4, golden::input(), 4096) }
}

#[test]
#[ignore = "needs ../shared, glslang and spirv-opt"]
fn compiled_code_agrees_with_the_interpreter() {
    sweep(
        "random kernels agree between emulator and interpreter",
        &seeds(FIRST_FRESH_SEED..FIRST_FRESH_SEED + 200),
        |&seed| case(seed).agrees(),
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
