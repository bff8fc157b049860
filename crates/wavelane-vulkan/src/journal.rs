//! Passes what happens on to the command, or to standard error where there is none.

use std::collections::HashSet;
use std::fs::File;
use std::io::Write;
use std::path::Path;
use std::sync::LazyLock;

use parking_lot::Mutex;
use wavelane_journal::{PipelineId, Record, Timing};

use crate::settings::settings;

pub fn write(record: Record) {
    // The file is opened each time, as a program may close descriptors that it does not know.
    let path = settings().ok().and_then(|settings| settings.journal.as_ref());
    let appended = path.map(|path| {
        let mut line = serde_json::to_vec(&record)?;
        line.push(b'\n');
        File::options().append(true).open(path)?.write_all(&line)
    });
    if !matches!(appended, Some(Ok(()))) {
        show(record);
    }
}

/// Replaces the pipeline's file in one step, so that a crash leaves the earlier one.
pub fn save_timing(folder: &Path, pipeline: PipelineId, timing: &Timing) {
    let draft = folder.join(pipeline.to_string());
    let saved = serde_json::to_vec(timing)
        .map_err(Into::into)
        .and_then(|text| std::fs::write(&draft, text))
        .and_then(|()| std::fs::rename(&draft, draft.with_extension("json")));
    if let Err(error) = saved {
        refuse(format!("cannot save a pipeline's profile: {error}"));
    }
}

/// Reports a refused call, once however often the program repeats it.
pub fn refuse(message: String) {
    static SEEN: LazyLock<Mutex<HashSet<String>>> = LazyLock::new(Mutex::default);
    if SEEN.lock().insert(message.clone()) {
        write(Record::Refused(message));
    }
}

fn show(record: Record) {
    let texts = match record {
        Record::Pipeline { findings, .. } => findings.iter().map(ToString::to_string).collect(),
        Record::Fault(finding) => vec![finding.to_string()],
        Record::Refused(message) => vec![format!("error: {}", message.escape_debug())],
        Record::Lost(message) => vec![format!("error: the device is lost: {}", message.escape_debug())],
        Record::Device | Record::Named { .. } | Record::Dispatches(_) => return,
    };
    for text in texts {
        // There is nowhere left to report a failure to.
        let _ = writeln!(std::io::stderr(), "wavelane: {text}");
    }
}
