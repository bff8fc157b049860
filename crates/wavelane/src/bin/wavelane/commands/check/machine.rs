//! Findings for programs: JSON, GitHub's annotations and SARIF.

use std::path::PathBuf;

use serde_json::{Value, json};
use wavelane::{Cause, Finding, Place, Severity};

use crate::console::one_line;
use crate::outcome::Failure;
use crate::sarif;

pub fn json(file: &str, finding: &Finding) -> Value {
    let head = json!({"file": file, "rule": finding.rule.name(), "severity": finding.severity.to_string()});
    let causes: Vec<_> = finding.causes.iter().map(cause_json).collect();
    let tail = json!({
        "message": finding.message,
        "help": finding.help,
        "entry": finding.entry,
        "repeats": finding.repeats,
        "causes": causes,
    });
    merge([head, place_json(&finding.place), tail])
}

fn cause_json(cause: &Cause) -> Value {
    merge([json!({"kind": cause.kind.to_string(), "message": cause.message}), place_json(&cause.place)])
}

fn place_json(place: &Place) -> Value {
    let line = place.line.as_ref();
    json!({
        "source": line.map(|line| &line.source),
        "line": line.map(|line| line.number),
        "column": line.and_then(|line| line.column),
        "function": place.function,
        "instruction": place.instruction,
    })
}

fn merge<const N: usize>(objects: [Value; N]) -> Value {
    objects.iter().filter_map(Value::as_object).flatten().map(|(key, value)| (key.clone(), value.clone())).collect()
}

/// Text as the message of a workflow command.
fn data(text: &str) -> String {
    one_line(text.replace('%', "%25").replace('\r', "%0D").replace('\n', "%0A"))
}

fn property(text: &str) -> String {
    data(text).replace(':', "%3A").replace(',', "%2C")
}

pub fn github_failure((path, failure): &(PathBuf, Failure)) -> String {
    format!("::error title=not checked,file={}::{}\n", property(&path.to_string_lossy()), data(failure.message()))
}

pub fn github(file: &str, finding: &Finding) -> String {
    let command = match finding.severity {
        Severity::Error => "error",
        Severity::Warning => "warning",
        Severity::Note => "notice",
    };
    let mut properties = format!("title={},file={}", finding.rule, property(source(file, &finding.place)));
    if let Some(line) = &finding.place.line {
        properties += &format!(",line={}", line.number);
        properties.extend(line.column.map(|column| format!(",col={column}")));
    }
    let causes = finding.causes.iter().map(|Cause { place, message, .. }| match &place.line {
        Some(line) => format!("{}:{}: {message}", source(file, place), line.number),
        None => format!("{}: {message}", place.instruction),
    });
    let lines = [finding.message.clone()].into_iter().chain(causes).chain([format!("help: {}", finding.help)]);
    format!("::{command} {properties}::{}\n", data(&lines.map(one_line).collect::<Vec<_>>().join("\n")))
}

/// The file that holds `place`: its source, or else the module.
fn source<'a>(file: &'a str, place: &'a Place) -> &'a str {
    place.line.as_ref().map(|line| line.source.as_str()).filter(|source| !source.is_empty()).unwrap_or(file)
}

pub fn sarif<'a>(file: &'a str, finding: &'a Finding) -> sarif::Finding<'a> {
    let location = |place: &'a Place| sarif::Location {
        file: source(file, place),
        line: place.line.as_ref().map(|line| (line.number, line.column.unwrap_or(1))),
        word: place.offset,
        function: &place.function,
    };
    sarif::Finding {
        rule: finding.rule.name(),
        level: finding.severity.to_string(),
        message: format!("{}; {}", finding.message, finding.help),
        location: location(&finding.place),
        label: &finding.label,
        causes: finding.causes.iter().map(|cause| (location(&cause.place), &*cause.message)).collect(),
    }
}
