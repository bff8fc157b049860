//! A compute pipeline: a loaded kernel, its name, and the bugs that have been found in it.

mod findings;
mod program;
mod saved;
mod statistics;

use std::collections::HashSet;
use std::hash::{BuildHasher, RandomState};
use std::path::Path;
use std::sync::Arc;

use parking_lot::Mutex;
pub use program::{Cache, Program, Recipe, ShaderModule};
pub use statistics::{assembly, statistics};
use wavelane::{Error, Fault, FaultKind, Launch, LoadedKernel};
use wavelane_journal::{PipelineId, Record, Totals};

use crate::failure::{Failure, Result};
use crate::journal;
use crate::settings::settings;

pub struct Pipeline {
    pub program: Arc<Program>,
    id: PipelineId,
    name: Mutex<String>,
    /// The kind and the instruction of each fault that has been reported.
    reported: Mutex<HashSet<(FaultKind, Option<u32>)>>,
    totals: Mutex<Totals>,
}

impl Pipeline {
    /// `name` is the shader module's debug name.
    pub fn new(program: Arc<Program>, name: Option<String>) -> Self {
        saved::save(&program, name.as_deref());
        let name = name.unwrap_or_else(|| program.recipe.name());
        let id = RandomState::new().hash_one(std::process::id());
        let findings = program.findings.iter().map(|finding| findings::foreseen(finding, &program, &name)).collect();
        journal::write(Record::Pipeline { id, findings });
        Self { program, id, name: name.into(), reported: Mutex::default(), totals: Mutex::default() }
    }

    pub fn name(&self) -> String {
        self.name.lock().clone()
    }

    pub fn rename(&self, name: &str) {
        let earlier = std::mem::replace(&mut *self.name.lock(), name.into());
        saved::rename(&self.program, &earlier, name);
        journal::write(Record::Named { id: self.id, name: name.into() });
    }

    pub fn kernel(&self) -> &LoadedKernel {
        &self.program.kernel
    }

    /// Reports the program's bugs, and fails only if the kernel could not be run to its end.
    pub fn run(&self, launch: &Launch) -> Result {
        let outcome = match &settings()?.timings {
            Some(folder) => self.time(launch, folder),
            None => self.kernel().launch(launch),
        };
        outcome.as_deref().unwrap_or_else(|error| error.faults()).iter().for_each(|fault| self.report(fault));
        outcome.map(drop).map_err(|error| match error.faults().last() {
            Some(fault) => Failure::invalid(&fault.message),
            None => error.into(),
        })
    }

    fn time(&self, launch: &Launch, folder: &Path) -> std::result::Result<Vec<Fault>, Error> {
        let (faults, profile) = self.kernel().profile(launch)?;
        let mut totals = self.totals.lock();
        totals.add(&profile);
        journal::save_timing(folder, self.id, &totals.timing(&self.name(), self.program.shader.module()));
        Ok(faults)
    }

    fn report(&self, fault: &Fault) {
        if self.reported.lock().insert((fault.kind, fault.site.offset)) {
            journal::write(Record::Fault(Box::new(findings::met(fault, &self.program, &self.name()))));
        }
    }
}
