//! The figures of `stats` and the assembly, for `VK_KHR_pipeline_executable_properties`.

use wavelane::{Compiler, Listing};

use super::Program;
use crate::failure::Result;
use crate::gpu::Gpu;
use crate::threads;

/// Each one's name, description and value. The names are RADV's where it has one, as programs look for those.
pub fn statistics(gpu: &Gpu, program: &Program) -> Result<[(&'static str, &'static str, u32); 7]> {
    let figures = match program.kernel.compiled() {
        Some(kernel) => kernel.statistics(),
        None => threads::run(|| Ok(Compiler::new().compile(&program.recipe.module, &program.recipe.options(gpu))?))?
            .statistics(),
    };
    Ok([
        ("Instructions", "Machine instructions, waits and hints among them", figures.instructions),
        ("Code size", "Their size in bytes", figures.code_bytes),
        ("VGPRs", "Vector registers", figures.vgprs),
        ("SGPRs", "Scalar registers", figures.sgprs),
        ("Subgroups per SIMD", "How many waves fit on one SIMD, as far as registers decide", figures.waves_per_simd),
        ("Scratch size", "Bytes of private memory for each lane, spills included", figures.scratch_bytes),
        ("LDS size", "Bytes of shared memory for each workgroup", figures.lds_bytes),
    ])
}

pub fn assembly(gpu: &Gpu, program: &Program) -> Result<String> {
    threads::run(|| {
        Ok(Compiler::new().list(&program.recipe.module, &program.recipe.options(gpu), Listing::Assembly)?)
    })
}
