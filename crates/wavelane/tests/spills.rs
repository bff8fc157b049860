//! A kernel with more live values than there are registers still gives the interpreter's result.

use wavelane::{Compiler, Dispatch, Interpreter, Listing, Options, Shader, SourceOptions};

/// Reads each value in order and then in reverse, inside a divergent branch, so that all are live in between.
fn keep_alive(count: u32, index: &str) -> Vec<u8> {
    let loads = (0..count).map(|at| format!("let v{at} = input[{index} + {}u] * 77u; x = x * x + v{at};", 8 * at));
    let uses = (0..count).rev().map(|at| format!("x = (x * x) ^ v{at};"));
    let (loads, uses): (String, String) = (loads.collect(), uses.collect());
    let source = format!(
        "@group(0) @binding(0) var<storage, read> input: array<u32, 4096>;
        @group(0) @binding(1) var<storage, read_write> output: array<u32, 64>;
        @compute @workgroup_size(64)
        fn main(@builtin(local_invocation_index) i: u32, @builtin(workgroup_id) group: vec3u) {{
            var x = i; {loads} if x % 3u != 0u {{ {uses} }} output[i] = x;
        }}"
    );
    Shader::read("kernel.wgsl", source.as_bytes(), &SourceOptions::default()).unwrap().spirv().to_vec()
}

#[test]
fn more_live_values_than_registers_are_spilled_and_come_back() {
    for (index, spill) in [("i", "scratch_store"), ("(group.x & 1u)", "v_writelane_b32")] {
        let (module, options) = (keep_alive(300, index), Options::default());
        let assembly = Compiler::new().list(&module, &options, Listing::Assembly).unwrap();
        assert!(assembly.contains(spill), "no {spill} in\n{assembly}");

        let input = (0..4096u32).flat_map(|at| at.wrapping_mul(0x9e37_79b9).to_le_bytes());
        let mut emulated = Dispatch::new([1, 1, 1]);
        emulated.bind(0, input.collect::<Vec<u8>>()).bind(1, vec![0; 256]);
        let mut interpreted = emulated.clone();
        Compiler::new().compile(&module, &options).unwrap().emulate(&mut emulated).unwrap();
        Interpreter::default().run(&module, &options, &mut interpreted).unwrap();
        assert_eq!(emulated.buffer(1), interpreted.buffer(1));
    }
}
