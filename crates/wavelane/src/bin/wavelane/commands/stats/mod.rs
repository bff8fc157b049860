mod baseline;

use std::cell::Cell;
use std::num::NonZero;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use serde_json::{Value, json};
use wavelane::{Compiler, Options, Purpose, Shader};
use wavelane_spirv::spirv::ExecutionModel;

use self::baseline::Baseline;
use crate::batch::BatchArgs;
use crate::compile_args::{CompileArgs, located, show_printed};
use crate::console::{self, one_line};
use crate::outcome::{Failure, Outcome, Status};
use crate::shader_args::Loader;

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  wavelane stats shaders/ --format json > saved.jsonl
  wavelane stats shaders/ --compare saved.jsonl")]
pub struct Args {
    #[command(flatten)]
    batch: BatchArgs,
    /// Compiles each shader N times, with no other at the same time, and reports the shortest time
    #[arg(long, value_name = "N")]
    repeat: Option<NonZero<u32>>,
    /// Compares with what `--format json` printed earlier; the status is 1 if VGPRs, occupancy or scratch got worse
    #[arg(long, value_name = "SAVED")]
    compare: Option<PathBuf>,
    /// How to print the figures
    #[arg(long, value_enum, default_value = "text")]
    format: Format,
    #[command(flatten)]
    compile: CompileArgs,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Format {
    Text,
    Json,
}

/// People save the JSON, so this changes whenever one of its keys changes meaning.
const JSON_VERSION: u32 = 1;

/// The JSON key and the heading of each column of text.
const COLUMNS: [(&str, &str); 8] = [
    ("instructions", "instrs"),
    ("code_bytes", "bytes"),
    ("vgprs", "VGPRs"),
    ("sgprs", "SGPRs"),
    ("waves_per_simd", "waves"),
    ("scratch_bytes", "scratch"),
    ("lds_bytes", "LDS"),
    ("compile_us", "time/us"),
];

pub fn run(args: &Args) -> Outcome {
    // A wrong pass name is reported once, and not for each file.
    args.compile.passes.compiler()?;
    let mut baseline = args.compare.as_deref().map(Baseline::read).transpose()?;
    let loader = Loader::new(args.compile.shader.options(Purpose::Run, args.batch.is_many()));
    let json = args.format == Format::Json;
    let mut heading = Some(COLUMNS.map(|(_, heading)| format!("{heading:>8}")).concat() + "  file\n");
    let mut report_row = |mut row: Value, has_siblings: bool| -> Outcome {
        let changes = baseline.as_mut().map(|baseline| baseline.compare(&row)).transpose()?.unwrap_or_default();
        let status = if changes.iter().any(|change| change.is_regression) { Status::Findings } else { Status::Done };
        if json {
            if baseline.is_some() {
                row["changes"] = changes.iter().map(baseline::Change::to_json).collect();
            }
            console::print(console::json_line(row))?;
        } else {
            let mut text = heading.take().unwrap_or_default();
            text.extend(COLUMNS.map(|(key, _)| format!("{:>8.0}", row[key].as_f64().unwrap_or_default())));
            let [file, entry] = ["file", "entry"].map(|key| one_line(row[key].as_str().unwrap_or_default()));
            text += &if has_siblings { format!("  {file} ({entry})\n") } else { format!("  {file}\n") };
            text.extend(changes.iter().map(|change| format!("{:8}{change}\n", "")));
            console::print(console::printable(&text))?;
        }
        Ok(status)
    };
    let report = |path: &Path, rows: Vec<Value>| {
        if rows.is_empty() {
            console::note(format_args!("{}: skipped, as it is no compute shader", one_line(path.display())));
        }
        let has_siblings = rows.len() > 1;
        rows.into_iter().try_fold(Status::Done, |status, row| Ok(status.max(report_row(row, has_siblings)?)))
    };
    // Threads slow each other through shared caches and cores, so a file that is being timed has the machine alone.
    let batch = if args.repeat.is_some() { &args.batch.one_at_a_time() } else { &args.batch };
    let status = batch.run("compiled", json, |path| measure(args, &loader, path), report)?.status;
    if let Some(baseline) = baseline {
        console::note(baseline.summary()?);
    }
    loader.finish(status)
}

/// A row for each compute entry point.
fn measure(args: &Args, loader: &Loader, path: &Path) -> Result<Vec<Value>, Failure> {
    let shader = loader.load(path)?;
    let mut options = args.compile.options();
    let entries = || shader.module().entry_points();
    let kernels: Vec<_> = entries().filter(|entry| entry.model == ExecutionModel::GLCompute).collect();
    let is_from_folder = !args.batch.paths.iter().any(|given| given == path);
    let is_other_stage = kernels.is_empty() && entries().next().is_some() && is_from_folder;
    if !is_other_stage && (options.entry.is_some() || kernels.len() < 2) {
        return Ok(vec![measure_kernel(args, path, &shader, &options)?]);
    }
    let rows = kernels.iter().map(|kernel| {
        options.entry = Some(kernel.name.to_string());
        measure_kernel(args, path, &shader, &options)
    });
    rows.collect()
}

fn measure_kernel(args: &Args, path: &Path, shader: &Shader, options: &Options) -> Result<Value, Failure> {
    thread_local!(static COMPILER: Cell<Option<Compiler>> = const { Cell::new(None) });
    let mut compiler = COMPILER.take().map_or_else(|| args.compile.passes.compiler(), Ok)?;
    let mut best = Duration::MAX;
    let mut compile = || {
        let start = Instant::now();
        let kernel = compiler.compile(shader.spirv(), options);
        best = best.min(start.elapsed());
        kernel
    };
    let kernel = compile().and_then(|first| (1..args.repeat.map_or(1, NonZero::get)).try_fold(first, |_, _| compile()));
    show_printed(&compiler, path);
    COMPILER.set(Some(compiler));
    let kernel = kernel.map_err(|error| located(&error, shader))?;
    let cost = kernel.statistics();
    Ok(json!({
        "file": path.to_string_lossy(),
        "entry": kernel.entry(),
        "target": kernel.target(),
        "wave": kernel.wave_size(),
        "compile_us": (best.as_secs_f64() * 1e7).round() / 10.0,
        "instructions": cost.instructions,
        "code_bytes": cost.code_bytes,
        "vgprs": cost.vgprs,
        "sgprs": cost.sgprs,
        "waves_per_simd": cost.waves_per_simd,
        "scratch_bytes": cost.scratch_bytes,
        "lds_bytes": cost.lds_bytes,
        "version": JSON_VERSION,
    }))
}
