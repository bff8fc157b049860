mod images;

use wavelane::{Compiler, Dispatch, Hip, Options, Shader, SourceOptions};
use wavelane_isa::Target;

use crate::console;
use crate::outcome::{Failure, Outcome, Status};

#[derive(clap::Args)]
#[command(after_help = "\
The report names the GPU and the HIP runtime, and holds nothing else about the machine.

Example:
  wavelane selftest > report.txt")]
pub struct Args {}

const KERNELS: &str = include_str!("kernels.wgsl");
const MATRIX_KERNELS: &str = include_str!("matrices.wgsl");
const IMAGE_KERNELS: &str = include_str!("images.wgsl");
const GROUPS: [u32; 3] = [2, 2, 1];
/// As `kernels.wgsl` has them.
const INVOCATIONS: usize = 512;
const ROWS: usize = 16;

pub fn run(_: &Args) -> Outcome {
    let hip = Hip::open()?;
    let (version, name, target) = (env!("CARGO_PKG_VERSION"), hip.name(), hip.target());
    let system = [std::env::consts::OS, std::env::consts::ARCH].join(" ");
    console::print(format!("wavelane {version} selftest\nHIP {} on {system}\n{name} ({target})\n\n", hip.version()))?;

    let gpu = Target::by_name(target)?;
    let mut suites = vec![suite(KERNELS, false)?];
    if gpu.matrix_unit.is_some() {
        suites.push(suite(MATRIX_KERNELS, false)?);
    }
    if gpu.texture_unit.is_some() {
        suites.push(suite(IMAGE_KERNELS, true)?);
    }
    let (mut compiler, mut options) = (Compiler::new(), Options::default());
    options.target = target.into();
    let (mut agreed, mut total) = (0, 0);
    for wave in gpu.waves {
        for ((shader, inputs), entry) in
            suites.iter().flat_map(|it| it.0.module().entry_points().map(move |entry| (it, entry)))
        {
            // A fault may end the process, so the line starts before the kernel does.
            console::print(format!("{:<16}wave{}  ", entry.name, wave.lanes()))?;
            (options.entry, options.wave_size) = (Some(entry.name.to_string()), Some(wave.lanes()));
            let verdict = compare(&hip, &mut compiler, shader, inputs, &options);
            (agreed, total) = (agreed + u32::from(verdict.is_ok()), total + 1);
            console::print(verdict.unwrap_or_else(|failure| format!("FAILED  {}", failure.message())) + "\n")?;
        }
    }
    console::print(format!("\n{agreed} of {total} kernels give the emulator's results\n"))?;
    Ok(if agreed == total { Status::Done } else { Status::Findings })
}

/// Kernels, and what they run on.
fn suite(source: &str, has_images: bool) -> Result<(Shader, Dispatch), Failure> {
    let noise =
        std::iter::successors(Some(1u32), |word| Some(word.wrapping_mul(0x2c92_77b5).rotate_left(13) ^ 0x9e37_79b9));
    let mut noise = noise.skip(1).flat_map(u32::to_le_bytes);
    let mut inputs = Dispatch::new(GROUPS);
    inputs.bind(0, noise.by_ref().take(4 * 3 * INVOCATIONS).collect());
    inputs.bind(1, vec![0; 4 * ROWS * INVOCATIONS]);
    if has_images {
        images::bind(&mut inputs, &mut noise);
    }
    Ok((Shader::read("selftest.wgsl", source.as_bytes(), &SourceOptions::default())?, inputs))
}

fn results(dispatch: &Dispatch) -> Vec<u32> {
    let outputs = [1.into()].into_iter().chain(images::WRITTEN).filter_map(|binding| dispatch.buffer(binding));
    outputs.flat_map(|bytes| bytes.as_chunks().0).map(|&word| u32::from_le_bytes(word)).collect()
}

fn compare(
    hip: &Hip,
    compiler: &mut Compiler,
    shader: &Shader,
    inputs: &Dispatch,
    options: &Options,
) -> Result<String, Failure> {
    let kernel = compiler.compile(shader.spirv(), options)?;
    let (mut emulated, mut real) = (inputs.clone(), inputs.clone());
    kernel.emulate(&mut emulated)?;
    let time = hip.run(&kernel, &mut real)?;

    let [real, emulated] = [&real, &emulated].map(results);
    let wrong: Vec<usize> = (0..real.len()).filter(|&at| real[at] != emulated[at]).collect();
    let Some(&first) = wrong.first() else { return Ok(format!("ok      {time:.1?}")) };
    let mut rows: Vec<usize> = wrong.iter().map(|at| at / INVOCATIONS).collect();
    rows.dedup();
    let [got, expected] = [real[first], emulated[first]];
    Err(Failure::new(format_args!(
        "{} words differ, in rows {rows:?}; first invocation {} has {got:#010x}, not {expected:#010x}",
        wrong.len(),
        first % INVOCATIONS,
    )))
}
