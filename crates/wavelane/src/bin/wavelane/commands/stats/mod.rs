mod baseline;

use std::cell::RefCell;
use std::num::NonZero;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use serde_json::{Value, json};
use wavelane::{Compiler, Purpose, SourceOptions};

use self::baseline::Baseline;
use crate::batch::BatchArgs;
use crate::compile_args::{CompileArgs, located};
use crate::outcome::{Failure, Outcome, Status};
use crate::{console, shader_args};

/// Compiles shaders, and reports their instructions, registers and occupancy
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
    let mut baseline = args.compare.as_deref().map(Baseline::read).transpose()?;
    let (source, json) = (args.compile.shader.options(Purpose::Run, args.batch.is_many()), args.format == Format::Json);
    let mut heading = Some(COLUMNS.map(|(_, heading)| format!("{heading:>8}")).concat() + "  file\n");
    let processors = Mutex::new(());
    let report = |_: &Path, mut row: Value| {
        let changes = baseline.as_mut().map(|baseline| baseline.compare(&row)).transpose()?.unwrap_or_default();
        let status = if changes.iter().any(|change| change.is_regression) { Status::Findings } else { Status::Done };
        if json {
            if baseline.is_some() {
                row["changes"] = changes.iter().map(baseline::Change::to_json).collect();
            }
            console::print(format!("{row}\n"))?;
        } else {
            let mut text = heading.take().unwrap_or_default();
            text.extend(COLUMNS.map(|(key, _)| format!("{:>8.0}", row[key].as_f64().unwrap_or_default())));
            text += &format!("  {}\n", row["file"].as_str().unwrap_or_default());
            text.extend(changes.iter().map(|change| format!("{:8}{change}\n", "")));
            console::print(console::printable(&text))?;
        }
        Ok(status)
    };
    let status = args.batch.run(json, |path| measure(args, &source, path, &processors), report)?;
    if let Some(baseline) = baseline {
        console::note(baseline.summary()?);
    }
    Ok(status)
}

fn measure(args: &Args, source: &SourceOptions, path: &Path, processors: &Mutex<()>) -> Result<Value, Failure> {
    thread_local!(static COMPILER: RefCell<Compiler> = RefCell::default());
    // Threads slow each other through shared caches and cores, so a file that is being timed has the machine alone.
    let _alone = args.repeat.map(|_| processors.lock().unwrap_or_else(PoisonError::into_inner));
    let shader = shader_args::load(path, source)?;
    let (options, mut best) = (args.compile.options(&shader), Duration::MAX);
    let mut compile = || {
        let start = Instant::now();
        let kernel = COMPILER.with_borrow_mut(|compiler| compiler.compile(shader.spirv(), &options));
        best = best.min(start.elapsed());
        kernel.map_err(|error| located(&error, &shader))
    };
    let kernel = compile()?;
    (1..args.repeat.map_or(1, NonZero::get)).try_for_each(|_| compile().map(drop))?;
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
