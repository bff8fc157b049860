//! Findings as lines of JSON.

use serde_json::{Value, json};

use crate::escape::printable_json;
use crate::{Cause, Finding, Place, Position, Witness};

/// `finding` as one line of JSON, with the keys of `wavelane check --format json`.
pub fn json(finding: &Finding, name: &str) -> String {
    let head = json!({"file": name, "rule": finding.rule.name(), "severity": finding.severity.to_string()});
    let tail = json!({
        "message": finding.message,
        "help": finding.help,
        "entry": finding.entry,
        "repeats": finding.repeats,
        "witness": finding.witness.as_ref().map(witness),
        "causes": finding.causes.iter().map(cause).collect::<Value>(),
    });
    printable_json(&format!("{}\n", merge([head, place(&finding.place), tail])))
}

/// The line of JSON for a file that could not be read or checked.
pub fn json_failure(name: &str, message: &str) -> String {
    printable_json(&format!("{}\n", json!({"file": name, "error": message})))
}

fn witness(witness: &Witness) -> Value {
    json!({"lanes": witness.lanes, "element": witness.element, "subgroup_size": witness.subgroup_size})
}

fn cause(cause: &Cause) -> Value {
    merge([json!({"kind": cause.kind.to_string(), "message": cause.message}), place(&cause.place)])
}

fn place(place: &Place) -> Value {
    let line = place.line.as_ref();
    let position = |Position { line, column }| json!({"line": line, "column": column});
    json!({
        "source": line.map(|line| &line.source),
        "line": line.map(|line| line.number),
        "column": line.and_then(|line| line.column),
        "span": place.span.as_ref().map(|span| json!({"start": position(span.start), "end": position(span.end)})),
        "function": place.function,
        "instruction": place.instruction,
    })
}

fn merge<const N: usize>(objects: [Value; N]) -> Value {
    objects.iter().filter_map(Value::as_object).flatten().map(|(key, value)| (key.clone(), value.clone())).collect()
}
