//! What a run found, as a line of text, JSON or SARIF.

use serde_json::json;
use wavelane::Position;
use wavelane::report::sarif;
use wavelane_journal::{Finding, Place, Settings, Severity, Timing};

use super::log::Summary;
use crate::console::{self, count};

/// The version of the JSON report's format.
const FORMAT: u32 = 1;

pub fn summary(summary: &Summary, settings: &Settings) -> String {
    if summary.devices == 0 && summary.failures.is_empty() {
        return "the program created no Vulkan device, so nothing was checked\n\
                If it found none, it may lack the Vulkan loader, libvulkan.so.1, whose Debian package is libvulkan1"
            .into();
    }
    let counts = [Severity::Error, Severity::Warning, Severity::Note].map(|severity| {
        (summary.findings.iter().filter(|finding| finding.severity == severity).count(), severity.to_string())
    });
    let counts =
        counts.into_iter().chain([(summary.failures.len(), "failure".into())]).filter(|(number, _)| *number > 0);
    let counts: Vec<_> = counts.map(|(number, noun)| count(number, &noun)).collect();
    let mut text = format!(
        "{} {} of {} on {} wave{}: {}",
        summary.dispatches,
        if summary.dispatches == 1 { "dispatch" } else { "dispatches" },
        count(summary.pipelines, "pipeline"),
        settings.target.as_deref().unwrap_or_default(),
        settings.wave_size.unwrap_or_default(),
        if counts.is_empty() { "no findings".into() } else { counts.join(", ") }
    );
    if summary.findings.iter().any(|finding| finding.place.line.is_none()) {
        text += "\nFor source lines, compile the shaders with debug info: glslang -g, dxc -Zi, slangc -g";
    }
    text
}

pub fn json(summary: &Summary, settings: &Settings, timings: Option<&[Timing]>) -> String {
    console::json_line(json!({
        "format": FORMAT,
        "target": settings.target,
        "wave": settings.wave_size,
        "on": settings.engine,
        "pipelines": summary.pipelines,
        "dispatches": summary.dispatches,
        "findings": summary.findings,
        "failures": summary.failures,
        "estimates": timings,
    }))
}

fn location<'a>(finding: &'a Finding, place: &'a Place) -> sarif::Location<'a> {
    let mut location = sarif::Location::default();
    location.file = place.source.as_deref().filter(|source| !source.is_empty()).unwrap_or(&finding.pipeline);
    location.start = place.line.map(|line| Position { line, column: 1 });
    location.word = place.offset.unwrap_or(0);
    location.function = &finding.entry;
    location
}

pub fn sarif(summary: &Summary) -> String {
    let mut log = sarif::Log::default();
    for finding in &summary.findings {
        let help = finding.help.as_ref().map(|help| format!("; {help}")).unwrap_or_default();
        let mut entry = sarif::Entry::default();
        entry.rule = &finding.rule;
        entry.level = finding.severity.to_string();
        entry.message = format!("in {}: {}{help}", finding.whereabouts(), finding.message);
        entry.location = location(finding, &finding.place);
        entry.label = &finding.message;
        entry.causes = finding.causes.iter().map(|cause| (location(finding, &cause.place), &*cause.message)).collect();
        log.add_entry(&entry);
    }
    summary.failures.iter().for_each(|failure| log.add_failure(None, failure));
    log.finish()
}
