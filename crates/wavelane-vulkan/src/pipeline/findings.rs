//! The checker's findings and a dispatch's faults, in the one form that the command reports.

use wavelane::{Fault, FaultKind};
use wavelane_journal::{Cause, Finding, Place, Severity};

use super::Program;

fn place(program: &Program, offset: Option<u32>) -> Place {
    offset.map_or_else(Place::default, |offset| Place::of(program.shader.module(), offset))
}

pub fn foreseen(finding: &wavelane::Finding, program: &Program, pipeline: &str) -> Finding {
    let cause = |cause: &wavelane::Cause| Cause {
        message: cause.message.clone(),
        place: place(program, Some(cause.place.offset)),
    };
    Finding {
        rule: finding.rule.name().into(),
        severity: match finding.severity {
            wavelane::Severity::Note => Severity::Note,
            wavelane::Severity::Warning => Severity::Warning,
            wavelane::Severity::Error => Severity::Error,
        },
        message: finding.message.clone(),
        help: Some(finding.help.clone()),
        pipeline: pipeline.into(),
        entry: finding.entry.clone(),
        module: program.recipe.module_digest(),
        workgroup: None,
        lane: None,
        place: place(program, Some(finding.place.offset)),
        causes: finding.causes.iter().map(cause).collect(),
    }
}

pub fn met(fault: &Fault, program: &Program, pipeline: &str) -> Finding {
    let cause = |(message, site): &(String, wavelane::Site)| Cause {
        message: message.clone(),
        place: place(program, site.offset),
    };
    Finding {
        rule: fault.kind.name().into(),
        // As in `check`, an undefined result is a warning, and undefined behaviour is an error.
        severity: match fault.kind {
            FaultKind::UndefinedValue | FaultKind::InactiveLane => Severity::Warning,
            _ => Severity::Error,
        },
        message: fault.message.clone(),
        help: None,
        pipeline: pipeline.into(),
        entry: fault.kernel.clone(),
        module: program.recipe.module_digest(),
        workgroup: Some(fault.workgroup),
        lane: fault.lane,
        place: place(program, fault.site.offset),
        causes: fault.notes.iter().map(cause).collect(),
    }
}
