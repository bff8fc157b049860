//! Follows the journal that the driver writes, and shows each thing in it once.

use std::collections::{HashMap, HashSet};
use std::fs::File;
use std::io::{BufRead, BufReader};
use std::path::Path;

use wavelane_journal::{Finding, Key, PipelineId, Record, Severity};

use crate::console::{self, one_line};
use crate::outcome::Failure;

/// All that happened in a run.
#[derive(Default)]
pub struct Summary {
    pub devices: usize,
    pub pipelines: usize,
    pub dispatches: u64,
    pub findings: Vec<Finding>,
    /// The calls that were refused, and the reasons for which devices were lost.
    pub failures: Vec<String>,
}

impl Summary {
    pub fn is_failing(&self) -> bool {
        !self.failures.is_empty() || self.findings.iter().any(|finding| finding.severity > Severity::Note)
    }
}

pub struct Log<'a> {
    journal: BufReader<File>,
    /// A line whose end has not been written yet.
    partial: Vec<u8>,
    allowed: &'a [String],
    /// Findings in pipelines that may yet be named, each with its pipeline's position in the run.
    unnamed: HashMap<PipelineId, (usize, Vec<Finding>)>,
    shown: HashSet<Key>,
    summary: Summary,
}

impl<'a> Log<'a> {
    pub fn create(path: &Path, allowed: &'a [String]) -> Result<Self, Failure> {
        let journal = BufReader::new(File::create_new(path)?);
        Ok(Self {
            journal,
            partial: Vec::new(),
            allowed,
            unnamed: HashMap::new(),
            shown: HashSet::new(),
            summary: Summary::default(),
        })
    }

    /// Takes in what has been written since the last call.
    pub fn follow(&mut self) {
        while self.journal.read_until(b'\n', &mut self.partial).is_ok() && self.partial.ends_with(b"\n") {
            match serde_json::from_slice(&std::mem::take(&mut self.partial)) {
                Ok(record) => self.take(record),
                Err(_) => self.fail("a message from the driver was cut short; is the temporary folder full?".into()),
            }
        }
    }

    pub fn finish(mut self) -> Summary {
        self.follow();
        let mut rest: Vec<_> = std::mem::take(&mut self.unnamed).into_values().collect();
        rest.sort_by_key(|(position, _)| *position);
        rest.into_iter().flat_map(|(_, findings)| findings).for_each(|finding| self.show(finding));
        self.summary
    }

    fn take(&mut self, record: Record) {
        match record {
            Record::Device => self.summary.devices += 1,
            Record::Pipeline { id, findings } => {
                self.summary.pipelines += 1;
                if !findings.is_empty() {
                    self.unnamed.insert(id, (self.summary.pipelines, findings));
                }
            }
            Record::Named { id, name } => {
                let findings = self.unnamed.remove(&id).unwrap_or_default().1;
                findings.into_iter().for_each(|finding| self.show(Finding { pipeline: name.clone(), ..finding }));
            }
            Record::Dispatches(count) => self.summary.dispatches += count,
            Record::Fault(finding) => self.show(*finding),
            Record::Refused(message) => self.fail(message),
            Record::Lost(reason) => self.fail(format!("the device is lost: {reason}")),
        }
    }

    fn show(&mut self, finding: Finding) {
        let is_mirror = |earlier: &Finding| earlier.is_mirror_of(&finding);
        let is_new = self.shown.insert(finding.key()) && !self.summary.findings.iter().any(is_mirror);
        if is_new && !self.allowed.contains(&finding.rule) {
            console::note(format_args!("wavelane: {finding}\n"));
            self.summary.findings.push(finding);
        }
    }

    fn fail(&mut self, message: String) {
        if !self.summary.failures.contains(&message) {
            console::note(format_args!("wavelane: error: {}", one_line(&message)));
            self.summary.failures.push(message);
        }
    }
}
