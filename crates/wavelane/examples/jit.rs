//! Fuses each expression into a kernel at run time, as an array library would, and runs it on the emulator.
//!
//!     cargo run --release --example jit

#![expect(clippy::print_stdout, reason = "an example shows its results")]

use std::error::Error;
use std::time::Instant;

use wavelane::{Compiler, Dispatch, Options, Shader, SourceOptions};

fn kernel_source(expression: &str) -> String {
    format!(
        "@group(0) @binding(0) var<storage, read_write> data: array<f32, 64>;

        @compute @workgroup_size(64)
        fn main(@builtin(local_invocation_index) index: u32) {{
            let x = data[index];
            data[index] = {expression};
        }}"
    )
}

fn main() -> Result<(), Box<dyn Error>> {
    let mut dispatch = Dispatch::new([1, 1, 1]);
    dispatch.bind(0, (1..=64u8).map(f32::from).flat_map(f32::to_le_bytes).collect());

    let (mut compiler, options) = (Compiler::new(), Options::default());
    for expression in ["2.0 * x + 1.0", "subgroupInclusiveAdd(x)", "x / subgroupMax(x)"] {
        let shader = Shader::read("fused.wgsl", kernel_source(expression).as_bytes(), &SourceOptions::default())?;
        let start = Instant::now();
        let kernel = compiler.compile(shader.spirv(), &options)?;
        let elapsed = start.elapsed();

        // With a GPU, `kernel.code_object()` would go to `hipModuleLoadData` instead.
        kernel.emulate(&mut dispatch)?;
        let words = dispatch.buffer(0).unwrap_or_default().as_chunks().0;
        let first: Vec<_> = words.iter().take(4).map(|&word| f32::from_le_bytes(word)).collect();
        println!(
            "{expression:<26}{first:?}, from {} instructions compiled in {elapsed:.0?}",
            kernel.statistics().instructions
        );
    }
    Ok(())
}
