//! SARIF 2.1.0, which code scanning services read.

use serde_json::{Value, json};

use super::file_of;
use crate::escape::printable_json;
use crate::{Finding, Place, Position, Rule};

/// A place in a source file, or else a word of a module.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct Location<'a> {
    /// The source file or, without `start`, the module.
    pub file: &'a str,
    /// Where it starts in the source.
    pub start: Option<Position>,
    /// Just after its end. Without this, it runs to the end of the line.
    pub end: Option<Position>,
    /// The instruction's offset in the module, in words.
    pub word: u32,
    /// The function that holds it.
    pub function: &'a str,
}

/// A result that is no [`Finding`], such as a fault of a run.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Entry<'a> {
    /// The name of the rule or of the kind of fault.
    pub rule: &'a str,
    /// `error`, `warning` or `note`.
    pub level: String,
    /// What is wrong.
    pub message: String,
    /// Where it is.
    pub location: Location<'a>,
    /// What the last step of the code flow says.
    pub label: &'a str,
    /// From the location back to the first cause, each with its message.
    pub causes: Vec<(Location<'a>, &'a str)>,
}

/// One log, for any number of shaders.
#[derive(Clone, Debug, Default)]
pub struct Log {
    results: Vec<Value>,
    failures: Vec<Value>,
}

impl Log {
    /// Adds a finding in the shader called `name`.
    pub fn add(&mut self, finding: &Finding, name: &str) {
        self.add_entry(&Entry {
            rule: finding.rule.name(),
            level: finding.severity.to_string(),
            message: format!("{}; {}", finding.message, finding.help),
            location: Location::of(&finding.place, name),
            label: &finding.label,
            causes: finding.causes.iter().map(|cause| (Location::of(&cause.place, name), &*cause.message)).collect(),
        });
    }

    /// Adds any other result.
    pub fn add_entry(&mut self, entry: &Entry) {
        let step = |location: &Location, message: &str| {
            let mut step = location.to_json();
            step["message"] = text(message);
            step
        };
        let related = entry.causes.iter().enumerate().map(|(id, (location, message))| {
            let mut related = step(location, message);
            related["id"] = id.into();
            related
        });
        let flow = entry.causes.iter().rev().map(|(location, message)| step(location, message));
        let flow = flow.chain([step(&entry.location, entry.label)]).map(|step| json!({"location": step}));
        self.results.push(json!({
            "ruleId": entry.rule,
            "level": entry.level,
            "message": text(&entry.message),
            "locations": [entry.location.to_json()],
            "relatedLocations": related.collect::<Vec<_>>(),
            "codeFlows": [{"threadFlows": [{"locations": flow.collect::<Vec<_>>()}]}],
        }));
    }

    /// Adds something that could not be done, such as reading `file`.
    pub fn add_failure(&mut self, file: Option<&str>, message: &str) {
        let locations =
            Vec::from_iter(file.map(|file| json!({"physicalLocation": {"artifactLocation": {"uri": uri(file)}}})));
        self.failures.push(json!({"level": "error", "message": text(message), "locations": locations}));
    }

    /// The log as JSON.
    pub fn finish(self) -> String {
        let rule = |rule: &Rule| {
            let help = json!({"text": rule.page(), "markdown": rule.page()});
            json!({"id": rule.name(), "shortDescription": text(rule.summary()), "help": help})
        };
        let rules: Vec<_> = Rule::ALL.iter().map(rule).collect();
        let run = json!({
            "tool": {"driver": {"name": "wavelane", "version": env!("CARGO_PKG_VERSION"), "rules": rules}},
            "invocations": [{"executionSuccessful": self.failures.is_empty(), "toolExecutionNotifications": self.failures}],
            "columnKind": "utf16CodeUnits",
            "results": self.results,
        });
        let schema = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";
        printable_json(&format!("{:#}\n", json!({"$schema": schema, "version": "2.1.0", "runs": [run]})))
    }
}

impl<'a> Location<'a> {
    fn of(place: &'a Place, name: &'a str) -> Self {
        let point = place.line.as_ref().map(|line| Position { line: line.number, column: line.column.unwrap_or(1) });
        Self {
            file: file_of(place, name),
            start: place.span.as_ref().map(|span| span.start).or(point),
            end: place.span.as_ref().map(|span| span.end),
            word: place.offset,
            function: &place.function,
        }
    }

    fn to_json(self) -> Value {
        let region = match (self.start, self.end) {
            (Some(start), Some(end)) => json!({
                "startLine": start.line, "startColumn": start.column, "endLine": end.line, "endColumn": end.column,
            }),
            (Some(start), None) => json!({"startLine": start.line, "startColumn": start.column}),
            (None, _) => json!({"byteOffset": u64::from(self.word) * 4}),
        };
        json!({
            "physicalLocation": {"artifactLocation": {"uri": uri(self.file)}, "region": region},
            "logicalLocations": [{"name": self.function, "kind": "function"}],
        })
    }
}

/// In a SARIF message, square brackets would make a link.
fn text(message: &str) -> Value {
    json!({"text": message.replace('[', "\\[").replace(']', "\\]")})
}

fn uri(path: &str) -> String {
    const ESCAPED: &percent_encoding::AsciiSet =
        &percent_encoding::NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_');
    let scheme = if path.starts_with('/') { "file://" } else { "" };
    let path = path.trim_start_matches("./").replace(std::path::MAIN_SEPARATOR, "/");
    format!("{scheme}{}", percent_encoding::utf8_percent_encode(&path, ESCAPED))
}
