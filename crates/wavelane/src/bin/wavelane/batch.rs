//! Works on many files at once, and reports on them in order.

use std::collections::BTreeMap;
use std::num::NonZero;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc;
use std::thread;
use std::time::Instant;

use indicatif::ProgressBar;

use crate::console;
use crate::folders::{Found, Kind, find_shaders};
use crate::outcome::{Failure, Outcome, Status};
use crate::progress::PATIENCE;

/// As much as a main thread usually has, so that a shader fares the same alone and in a folder.
const STACK_BYTES: usize = 8 << 20;

#[derive(clap::Args)]
pub struct BatchArgs {
    /// Shaders, folders to search for shaders, or `-` for standard input
    #[arg(required = true, value_name = "PATH")]
    pub paths: Vec<PathBuf>,
    /// How many files to work on at once [default: one for each processor]
    #[arg(short, long, value_name = "N")]
    jobs: Option<NonZero<usize>>,
    /// Only notes the shaders that a search of a folder does not read, such as HLSL, and does not fail for them
    #[arg(long)]
    skip_unread: bool,
}

pub struct Summary {
    /// The greatest of all.
    pub status: Status,
    /// The files that failed, in order, and why.
    pub failures: Vec<(PathBuf, Failure)>,
}

impl BatchArgs {
    /// Whether the paths may stand for more than one file.
    pub fn is_many(&self) -> bool {
        self.paths.len() > 1 || self.paths[0].is_dir()
    }

    pub fn one_at_a_time(&self) -> Self {
        Self { paths: self.paths.clone(), jobs: Some(NonZero::<usize>::MIN), ..*self }
    }

    /// Calls `work` on each file, on any thread, and then `report` with its result, on this thread and in order.
    ///
    /// A file whose `work` fails is reported by name, as a `{"file", "error"}` line if `json` is set, and the others
    /// still run. So is a shader that the search does not read, with `undone` saying what it is not: "checked".
    pub fn run<T: Send>(
        &self,
        undone: &str,
        json: bool,
        work: impl Fn(&Path) -> Result<T, Failure> + Sync,
        mut report: impl FnMut(&Path, T) -> Outcome,
    ) -> Result<Summary, Failure> {
        let mut files = find_shaders(&self.paths);
        files.retain(|file| match &file.kind {
            Kind::Unread(reason) if self.skip_unread => {
                console::note(console::one_line(format_args!("note: {}: not {undone}: {reason}", file.path.display())));
                false
            }
            _ => true,
        });
        let work = |file: &Found| match &file.kind {
            Kind::Shader => work(&file.path),
            Kind::Unread(reason) | Kind::Broken(reason) => Err(Failure::new(format_args!("not {undone}: {reason}"))),
        };
        let mut summary = Summary { status: Status::Done, failures: Vec::new() };
        let mut finish = |file: &Found, result: Result<T, Failure>| {
            summary.status = summary.status.max(match result {
                Ok(value) => report(&file.path, value)?,
                Err(failure) => {
                    summary.failures.push((file.path.clone(), failure.clone()));
                    report_failure(&file.path, failure, json)?
                }
            });
            Ok(())
        };
        match &files[..] {
            [file] => finish(file, work(file))?,
            _ => in_parallel(&files, self.jobs, work, finish)?,
        }
        Ok(summary)
    }
}

fn report_failure(path: &Path, failure: Failure, json: bool) -> Outcome {
    if json {
        console::print(wavelane::report::json_failure(&path.to_string_lossy(), failure.message()))?;
    } else {
        console::error(&failure.in_file(path));
    }
    Ok(Status::Failed)
}

fn in_parallel<T: Send>(
    files: &[Found],
    jobs: Option<NonZero<usize>>,
    work: impl Fn(&Found) -> T + Sync,
    mut finish: impl FnMut(&Found, T) -> Result<(), Failure>,
) -> Result<(), Failure> {
    let jobs = jobs.or_else(|| thread::available_parallelism().ok()).map_or(1, NonZero::get);
    let (next, work) = (&AtomicUsize::new(0), &work);
    thread::scope(|scope| {
        let (sender, results) = mpsc::channel();
        for sender in std::iter::repeat_n(sender, jobs.min(files.len())) {
            thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, move || {
                loop {
                    let index = next.fetch_add(1, Ordering::Relaxed);
                    if files.get(index).is_none_or(|file| sender.send((index, work(file))).is_err()) {
                        break;
                    }
                }
            })?;
        }
        let (start, mut bar) = (Instant::now(), ProgressBar::hidden());
        let (mut waiting, mut finished) = (BTreeMap::new(), 0);
        for (index, result) in results {
            waiting.insert(index, result);
            while let Some(result) = waiting.remove(&finished) {
                bar.suspend(|| finish(&files[finished], result))?;
                finished += 1;
            }
            if console::is_pipe_closed() {
                break;
            }
            if bar.length().is_none() && start.elapsed() > PATIENCE {
                // This draws only if standard error is a terminal, and clears itself when dropped.
                bar = ProgressBar::new(files.len() as u64);
            }
            bar.set_position((finished + waiting.len()) as u64);
        }
        Ok(())
    })
}
