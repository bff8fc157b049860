//! Findings as the workflow commands of GitHub Actions.

use wavelane_spirv::raw::one_line;

use super::file_of;
use crate::{Cause, Finding, Severity};

/// `finding` as an annotation for GitHub Actions.
pub fn github(finding: &Finding, name: &str) -> String {
    let command = match finding.severity {
        Severity::Error => "error",
        Severity::Warning => "warning",
        Severity::Note => "notice",
    };
    let mut properties = format!("title={},file={}", finding.rule, property(file_of(&finding.place, name)));
    if let Some(line) = &finding.place.line {
        properties += &format!(",line={}", line.number);
        properties.extend(line.column.map(|column| format!(",col={column}")));
    }
    let causes = finding.causes.iter().map(|Cause { place, message, .. }| match &place.line {
        Some(line) => format!("{}:{}: {message}", file_of(place, name), line.number),
        None => format!("{}: {message}", place.instruction),
    });
    let lines = [finding.message.clone()].into_iter().chain(causes).chain([format!("help: {}", finding.help)]);
    format!("::{command} {properties}::{}\n", data(&lines.map(one_line).collect::<Vec<_>>().join("\n")))
}

/// The annotation for a file that could not be read or checked.
pub fn github_failure(name: &str, message: &str) -> String {
    format!("::error title=not checked,file={}::{}\n", property(name), data(message))
}

/// Text as the message of a workflow command.
fn data(text: &str) -> String {
    one_line(text.replace('%', "%25").replace('\r', "%0D").replace('\n', "%0A"))
}

fn property(text: &str) -> String {
    data(text).replace(':', "%3A").replace(',', "%2C")
}
