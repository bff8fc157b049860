//! SARIF 2.1.0, which code scanning services read.

use serde_json::{Value, json};
use wavelane::Rule;

/// A line in a source file, or else a word of a module.
pub struct Location<'a> {
    pub file: &'a str,
    /// With its column.
    pub line: Option<(u32, u32)>,
    pub word: u32,
    pub function: &'a str,
}

pub struct Finding<'a> {
    pub rule: &'a str,
    pub level: String,
    pub message: String,
    pub location: Location<'a>,
    /// What the location needs.
    pub label: &'a str,
    /// From the location back to the first cause.
    pub causes: Vec<(Location<'a>, &'a str)>,
}

#[derive(Default)]
pub struct Log {
    results: Vec<Value>,
    failures: Vec<Value>,
}

impl Log {
    pub fn add(&mut self, finding: &Finding) {
        let step = |location: &Location, message: &str| {
            let mut step = location.to_json();
            step["message"] = text(message);
            step
        };
        let related = finding.causes.iter().enumerate().map(|(id, (location, message))| {
            let mut related = step(location, message);
            related["id"] = id.into();
            related
        });
        let flow = finding.causes.iter().rev().map(|(location, message)| step(location, message));
        let flow = flow.chain([step(&finding.location, finding.label)]).map(|step| json!({"location": step}));
        self.results.push(json!({
            "ruleId": finding.rule,
            "level": finding.level,
            "message": text(&finding.message),
            "locations": [finding.location.to_json()],
            "relatedLocations": related.collect::<Vec<_>>(),
            "codeFlows": [{"threadFlows": [{"locations": flow.collect::<Vec<_>>()}]}],
        }));
    }

    /// Something that could not be done.
    pub fn add_failure(&mut self, file: Option<&str>, message: &str) {
        let locations =
            Vec::from_iter(file.map(|file| json!({"physicalLocation": {"artifactLocation": {"uri": uri(file)}}})));
        self.failures.push(json!({"level": "error", "message": text(message), "locations": locations}));
    }

    pub fn finish(self) -> String {
        let rule = |rule: &Rule| {
            let help = json!({"text": rule.page(), "markdown": rule.page()});
            json!({"id": rule.name(), "shortDescription": text(rule.summary()), "help": help})
        };
        let rules: Vec<_> = Rule::ALL.iter().map(rule).collect();
        let run = json!({
            "tool": {"driver": {"name": "wavelane", "version": env!("CARGO_PKG_VERSION"), "rules": rules}},
            "invocations": [{"executionSuccessful": self.failures.is_empty(), "toolExecutionNotifications": self.failures}],
            "results": self.results,
        });
        let schema = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";
        crate::console::printable_json(&format!(
            "{:#}\n",
            json!({"$schema": schema, "version": "2.1.0", "runs": [run]})
        ))
    }
}

impl Location<'_> {
    fn to_json(&self) -> Value {
        let region = match self.line {
            Some((line, column)) => json!({"startLine": line, "startColumn": column}),
            None => json!({"byteOffset": u64::from(self.word) * 4}),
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
