//! Findings for programs: JSON, GitHub's annotations and SARIF.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};
use wavelane::{Cause, Finding, Place, Rule, Severity};

use crate::console::one_line;
use crate::outcome::Failure;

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

#[derive(Default)]
pub struct Sarif {
    results: Vec<Value>,
}

impl Sarif {
    pub fn add(&mut self, path: &Path, findings: &[Finding]) {
        let file = &path.to_string_lossy();
        for finding in findings {
            let step = |place, message: &str| merge([location(file, place), json!({"message": text(message)})]);
            let related = finding.causes.iter().enumerate();
            let related = related.map(|(id, cause)| merge([json!({"id": id}), step(&cause.place, &cause.message)]));
            let flow = finding.causes.iter().rev().map(|cause| (&cause.place, &cause.message));
            let flow = flow
                .chain([(&finding.place, &finding.label)])
                .map(|(place, message)| json!({"location": step(place, message)}));
            self.results.push(json!({
                "ruleId": finding.rule.name(),
                "level": finding.severity.to_string(),
                "message": text(&format!("{}; {}", finding.message, finding.help)),
                "locations": [location(file, &finding.place)],
                "relatedLocations": related.collect::<Vec<_>>(),
                "codeFlows": [{"threadFlows": [{"locations": flow.collect::<Vec<_>>()}]}],
            }));
        }
    }

    /// `failures` are the files that could not be checked, and why.
    pub fn finish(self, failures: &[(PathBuf, Failure)]) -> String {
        let rule = |rule: &Rule| {
            let help = json!({"text": rule.page(), "markdown": rule.page()});
            json!({"id": rule.name(), "shortDescription": text(rule.summary()), "help": help})
        };
        let notification = |(path, failure): &(PathBuf, Failure)| {
            let location = json!({"physicalLocation": {"artifactLocation": {"uri": uri(&path.to_string_lossy())}}});
            json!({"level": "error", "message": text(failure.message()), "locations": [location]})
        };
        let rules: Vec<_> = Rule::ALL.iter().map(rule).collect();
        let notifications: Vec<_> = failures.iter().map(notification).collect();
        let run = json!({
            "tool": {"driver": {"name": "wavelane", "version": env!("CARGO_PKG_VERSION"), "rules": rules}},
            "invocations": [{"executionSuccessful": failures.is_empty(), "toolExecutionNotifications": notifications}],
            "results": self.results,
        });
        let schema = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";
        format!("{:#}\n", json!({"$schema": schema, "version": "2.1.0", "runs": [run]}))
    }
}

/// In a SARIF message, square brackets would make a link.
fn text(message: &str) -> Value {
    json!({"text": message.replace('[', "\\[").replace(']', "\\]")})
}

fn location(file: &str, place: &Place) -> Value {
    let region = match &place.line {
        Some(line) => json!({"startLine": line.number, "startColumn": line.column.unwrap_or(1)}),
        None => json!({"byteOffset": u64::from(place.offset) * 4}),
    };
    json!({
        "physicalLocation": {"artifactLocation": {"uri": uri(source(file, place))}, "region": region},
        "logicalLocations": [{"name": place.function, "kind": "function"}],
    })
}

fn uri(path: &str) -> String {
    const ESCAPED: &percent_encoding::AsciiSet =
        &percent_encoding::NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_');
    let scheme = if path.starts_with('/') { "file://" } else { "" };
    let path = path.trim_start_matches("./").replace(std::path::MAIN_SEPARATOR, "/");
    format!("{scheme}{}", percent_encoding::utf8_percent_encode(&path, ESCAPED))
}
