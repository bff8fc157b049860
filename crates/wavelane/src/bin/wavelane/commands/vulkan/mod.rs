mod driver;
mod log;
mod program;
mod report;
mod timings;

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

use clap::builder::PossibleValuesParser;
use wavelane::{Dispatch, FaultKind, Hip, Options, Rule, Temporary};
use wavelane_journal::{Engine, Settings};

use self::log::Log;
use crate::compile_args::MachineArgs;
use crate::outcome::{Failure, Outcome, Status};
use crate::{console, files};

#[derive(clap::Args)]
#[command(after_help = "\
The exit status is the program's own.

Examples:
  wavelane vulkan --target gfx1201 --wave 64 -- ./my-tests
  wavelane vulkan --on interpreter --deny --report bugs.sarif -- pytest")]
pub struct Args {
    #[command(flatten)]
    machine: MachineArgs,
    /// What runs the kernels
    #[arg(long, value_enum, default_value = "emulator")]
    on: On,
    /// Exits with 1 if the program succeeds, but has an error or a warning
    #[arg(long)]
    deny: bool,
    /// Leaves a rule out
    #[arg(short = 'A', long, value_name = "RULE", value_parser = rule_parser(), value_delimiter = ',')]
    allow: Vec<String>,
    /// Writes the findings to a file: SARIF if it ends in .sarif, and otherwise JSON
    #[arg(long, value_name = "PATH")]
    report: Option<PathBuf>,
    /// Estimates each pipeline's cycles, and shows the source lines where waves stall
    #[arg(long)]
    profile: bool,
    /// Saves each pipeline's SPIR-V, with its constants, for `stats` and `check`
    #[arg(long, value_name = "DIR")]
    save_kernels: Option<PathBuf>,
    /// Loses the device when one workgroup takes so many steps
    #[arg(long, value_name = "STEPS", default_value_t = Dispatch::STEP_LIMIT)]
    step_limit: u64,
    /// The emulator's threads; with 1, atomics come in the same order on every run [default: one a core]
    #[arg(long, value_name = "N")]
    threads: Option<std::num::NonZeroUsize>,
    /// Prints no summary
    #[arg(short, long)]
    quiet: bool,
    /// The program and its arguments
    #[arg(value_name = "COMMAND", required = true, trailing_var_arg = true)]
    command: Vec<OsString>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum On {
    /// Compiles each shader and executes the machine code, watching for accesses out of range and undefined values
    Emulator,
    /// Executes the SPIR-V itself, watching for races and divergent barriers too
    Interpreter,
    /// Compiles each shader for the AMD GPU that HIP finds, and runs it there unwatched
    Hip,
}

fn rule_parser() -> PossibleValuesParser {
    let names = Rule::ALL.iter().map(|rule| rule.name()).chain(FaultKind::ALL.iter().map(|kind| kind.name()));
    PossibleValuesParser::new(names.collect::<std::collections::BTreeSet<_>>())
}

impl Args {
    fn options(&self) -> Result<Options, Failure> {
        let mut options = self.machine.options();
        if let On::Hip = self.on {
            let hip = Hip::open()?;
            if self.machine.target.as_ref().is_some_and(|target| target != hip.target()) {
                return Err(Failure::new(format_args!(
                    "the target is {}, but the GPU is {}",
                    options.target,
                    hip.target()
                )));
            }
            options.target = hip.target().into();
        }
        options.wave_size = Some(options.machine()?.1.lanes());
        Ok(options)
    }

    fn settings(&self, journal: &Path) -> Result<Settings, Failure> {
        if self.profile && !matches!(self.on, On::Emulator) {
            return Err(Failure::new("--profile times machine instructions, so it needs --on emulator"));
        }
        let options = self.options()?;
        // The program may change its working folder.
        let folder = |path: &PathBuf| {
            fs::create_dir_all(path)
                .and_then(|()| std::path::absolute(path))
                .map_err(|error| Failure::new(error).in_file(path))
        };
        Ok(Settings {
            version: wavelane_journal::VERSION.into(),
            target: Some(options.target),
            wave_size: options.wave_size,
            engine: match self.on {
                On::Emulator => Engine::Emulator,
                On::Interpreter => Engine::Interpreter,
                On::Hip => Engine::Hip,
            },
            step_limit: Some(self.step_limit),
            threads: self.threads.map_or(0, Into::into),
            save_kernels: self.save_kernels.as_ref().map(folder).transpose()?,
            timings: self.profile.then(|| folder(&journal.with_file_name("timings"))).transpose()?,
            journal: Some(std::path::absolute(journal)?),
        })
    }
}

pub fn run(args: &Args) -> Outcome {
    let folder =
        Temporary::folder().map_err(|error| Failure::new(format_args!("cannot make a temporary folder: {error}")))?;
    let journal = folder.path().join("journal");
    let settings = args.settings(&journal)?;
    let mut log = Log::create(&journal, &args.allow)?;
    // A report that cannot be written should not cost the user a long run.
    if let Some(path) = args.report.as_ref().filter(|path| !files::is_standard_stream(path)) {
        fs::File::options().append(true).create(true).open(path).map_err(|error| Failure::new(error).in_file(path))?;
    }

    let mut command = std::process::Command::new(&args.command[0]);
    driver::select(command.args(&args.command[1..]), folder.path(), &settings)?;
    let status = program::run(command, || log.follow())?;
    let summary = log.finish();
    let timings = settings.timings.as_deref().map(timings::read).transpose()?;

    if !args.quiet {
        timings.iter().for_each(|timings| timings::show(timings));
        console::note(format_args!("wavelane: {}", report::summary(&summary, &settings)));
    }
    if let Some(path) = &args.report {
        let is_sarif = files::has_extension(path, "sarif") || path.to_string_lossy().ends_with(".sarif.json");
        files::write(
            path,
            if is_sarif { report::sarif(&summary) } else { report::json(&summary, &settings, timings.as_deref()) },
        )?;
    }
    Ok(match status {
        0 if args.deny && summary.is_failing() => Status::Findings,
        _ => Status::Program(status),
    })
}
