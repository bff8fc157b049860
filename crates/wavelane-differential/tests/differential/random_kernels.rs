//! Random control flow with subgroup operations, whose results SPIR-V defines to the bit.

use wavelane_shapes::{PROGRAM_BYTES, PROGRAM_GROUPS, assemble, program};

use crate::case::{Case, Stress, output, same_words};
use crate::golden;
use crate::settings::{seeds, sweep};
use crate::tools::{in_some_form, validate, vk_run};

pub fn case(seed: u64) -> Case {
    let module = assemble(&program(seed));
    let case = Case::new(format!("seed-{seed}"), module, PROGRAM_GROUPS, golden::input(), PROGRAM_BYTES);
    Case { stress: Stress::of_seed(seed), ..case }
}

#[test]
fn compiled_code_agrees_with_the_interpreter() {
    sweep("random kernels agree between emulator and interpreter", &seeds(0..20), |&seed| case(seed).agrees());
}

#[test]
#[ignore = "needs spirv-opt"]
fn compiled_code_agrees_after_spirv_opt() {
    sweep("random kernels agree in other forms", &seeds(1000..1200), |&seed| {
        let case = case(seed);
        Case { name: format!("form-{seed}"), module: in_some_form(case.module, seed), ..case }.agrees()
    });
}

#[test]
#[ignore = "needs spirv-val and vk-run"]
fn the_interpreter_agrees_with_a_vulkan_driver() {
    sweep("random kernels agree between interpreter and vk-run", &seeds(1000..1040), |&seed| {
        let case = case(seed);
        validate(&case.module);
        let expected = vk_run(&case.module, case.dispatch.buffer(0).unwrap());
        same_words(&expected, output(&case.interpret(8)?))
            .map_err(|problem| case.keep(&problem, "--on interpreter --wave 8"))
    });
}
