//! A bug in a program's kernel, whether `check` foresaw it or a dispatch met it.

use std::fmt;

use serde::{Deserialize, Serialize};
use wavelane_spirv::Module;
use wavelane_spirv::raw::one_line;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Finding {
    pub rule: String,
    pub severity: Severity,
    pub message: String,
    pub help: Option<String>,
    /// The pipeline's debug name, or else its entry point and a hash.
    pub pipeline: String,
    pub entry: String,
    /// A hash of the SPIR-V, without its constants.
    pub module: String,
    /// Where a dispatch first met it.
    pub workgroup: Option<[u32; 3]>,
    /// By local invocation index.
    pub lane: Option<u32>,
    #[serde(flatten)]
    pub place: Place,
    pub causes: Vec<Cause>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    Note,
    Warning,
    Error,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Cause {
    pub message: String,
    #[serde(flatten)]
    pub place: Place,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Place {
    pub source: Option<String>,
    pub line: Option<u32>,
    /// The line itself, if the module holds its source.
    pub text: Option<String>,
    /// In words from the start of the module.
    pub offset: Option<u32>,
    pub instruction: Option<String>,
}

impl Place {
    /// That of the instruction at a word offset.
    pub fn of(module: &Module, offset: u32) -> Self {
        let location = module.nearest_location(offset);
        Self {
            source: location.map(|location| location.file.name.clone()),
            line: location.map(|location| location.line),
            text: location.and_then(|location| location.line_text()).map(|text| text.trim().into()),
            offset: Some(offset),
            instruction: Some(module.disassemble(module.inst_at(offset))),
        }
    }
}

/// Equal for findings that are one bug: the rule, the module, and the place in it.
pub type Key = (String, Option<String>, Place);

impl Finding {
    /// Variants of a shader are different modules, but they share their lines.
    pub fn key(&self) -> Key {
        self.key_at(&self.place)
    }

    /// Whether the two are one race, met once from each of its ends.
    pub fn is_mirror_of(&self, other: &Self) -> bool {
        let ends_at = |a: &Self, b: &Self| a.causes.first().is_some_and(|cause| a.key_at(&cause.place) == b.key());
        self.rule == other.rule && ends_at(self, other) && ends_at(other, self)
    }

    fn key_at(&self, place: &Place) -> Key {
        let Place { source, line, text, offset, .. } = place.clone();
        let module = text.is_none().then(|| self.module.clone());
        let offset = offset.filter(|_| line.is_none());
        (self.rule.clone(), module, Place { source, line, text, offset, instruction: None })
    }

    /// The pipeline, the workgroup and the lane.
    pub fn whereabouts(&self) -> String {
        let workgroup = self.workgroup.map(|[x, y, z]| format!(", workgroup ({x}, {y}, {z})")).unwrap_or_default();
        let lane = self.lane.map(|lane| format!(", lane {lane}")).unwrap_or_default();
        format!("pipeline `{}`{workgroup}{lane}", one_line(&self.pipeline))
    }
}

impl fmt::Display for Severity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Note => "note",
            Self::Warning => "warning",
            Self::Error => "error",
        })
    }
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}[{}]: {}", self.severity, self.rule, one_line(&self.message))?;
        write!(f, "\n  in {}{}", self.whereabouts(), self.place)?;
        self.causes.iter().try_for_each(|cause| write!(f, "\n  note: {}{}", one_line(&cause.message), cause.place))?;
        self.help.iter().try_for_each(|help| write!(f, "\n  help: {}", one_line(help)))
    }
}

/// Each line comes after a line break.
impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (&self.source, self.line, self.offset) {
            (Some(source), Some(line), _) if !source.is_empty() => write!(f, "\n  --> {}:{line}", one_line(source))?,
            (_, Some(line), _) => write!(f, "\n  --> line {line}")?,
            (_, None, Some(offset)) => write!(f, "\n  --> word {offset}")?,
            (_, None, None) => {}
        }
        self.text.as_ref().or(self.instruction.as_ref()).map_or(Ok(()), |text| write!(f, "\n   |  {}", one_line(text)))
    }
}
