//! A kernel that carries so many variables across so many jumps that the compiler keeps them in scratch memory.

use wavelane::{Shader, SourceOptions};

use crate::case::{Case, bytes_of};
use crate::settings::machines;

const VARIABLES: u32 = 330;

fn each(line: impl Fn(u32) -> String) -> String {
    (0..VARIABLES).map(line).collect()
}

#[test]
fn variables_in_scratch_memory_follow_each_lane_round_a_loop() {
    check_switch_in("for (var i = 0u; i < lane % 4u; i++)");
}

#[test]
fn variables_in_scratch_memory_hold_no_registers_across_a_switch() {
    check_switch_in("let i = lane % 4u;");
}

/// `head` gives `i`, and stands before the block that holds the switch.
fn check_switch_in(head: &str) {
    let source = format!(
        "@group(0) @binding(0) var<storage, read> input: array<u32>;
        @group(0) @binding(1) var<storage, read_write> output: array<u32>;
        @compute @workgroup_size(64) fn main(@builtin(local_invocation_index) lane: u32) {{
            var x = lane; {}
            {head} {{ switch input[i + lane] {{ {} default {{}} }} }}
            {} output[lane] = x;
        }}",
        each(|at| format!("var v{at} = lane + {at}u;\n")),
        each(|at| format!("case {at}u {{ v{at} *= i + 3u; }}\n")),
        each(|at| format!("x = 3u * x + v{at};\n")),
    );
    let shader = Shader::read("kernel.wgsl", source.as_bytes(), &SourceOptions::default()).unwrap();
    let case = Case::new("carried", shader.spirv().to_vec(), 1, bytes_of((0..68).map(|at| at / 2 * 11)), 256);
    let kernel = case.compiler().compile(&case.module, &case.options(&machines()[0])).unwrap();
    assert!(kernel.statistics().instructions < 40 * VARIABLES, "{:?}", kernel.statistics());
    assert!(kernel.statistics().scratch_bytes >= 4 * VARIABLES, "{:?}", kernel.statistics());
    assert!(kernel.statistics().vgprs < VARIABLES / 3, "{:?}", kernel.statistics());
    case.agrees().unwrap();
}
