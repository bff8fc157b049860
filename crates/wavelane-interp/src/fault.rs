//! What goes wrong in a run, and where.

use std::fmt;

use wavelane_spirv::raw::one_line;

use crate::Program;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum FaultKind {
    OutOfBounds,
    DivergentBarrier,
    InactiveLane,
    SharedMemoryRace,
    BufferRace,
    UndefinedValue,
    Unreachable,
    StepLimit,
    /// The host cannot hold one workgroup's values, or the record of the accesses so far.
    OutOfMemory,
}

/// An instruction of the module.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Site {
    /// Such as `%12 = OpLoad %uint %11`.
    pub instruction: String,
    /// In words from the start of the module.
    pub offset: u32,
    /// The file and the line, if the module has debug information.
    pub source: Option<(String, u32)>,
    /// The line itself, if the module holds its source.
    pub text: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fault(Box<Details>);

#[derive(Clone, Debug, PartialEq, Eq)]
struct Details {
    kind: FaultKind,
    kernel: String,
    workgroup: [u32; 3],
    lanes: Vec<u32>,
    message: String,
    site: Site,
    notes: Vec<(String, Site)>,
    earlier: Vec<Fault>,
}

impl Fault {
    pub fn kind(&self) -> FaultKind {
        self.0.kind
    }

    pub fn workgroup(&self) -> [u32; 3] {
        self.0.workgroup
    }

    /// The lanes at fault, by local invocation index.
    pub fn lanes(&self) -> &[u32] {
        &self.0.lanes
    }

    /// What went wrong, without the kernel, the lanes or the sites.
    pub fn message(&self) -> &str {
        &self.0.message
    }

    /// The instruction at fault.
    pub fn site(&self) -> &Site {
        &self.0.site
    }

    /// The other instructions that took part, each with a sentence that says how.
    pub fn notes(&self) -> impl Iterator<Item = (&str, &Site)> {
        self.0.notes.iter().map(|(note, site)| (note.as_str(), site))
    }

    /// For the fault that ended a run, what [`crate::Summary::faults`] held until then.
    pub fn earlier(&self) -> &[Fault] {
        &self.0.earlier
    }

    pub(crate) fn after(mut self, earlier: Vec<Fault>) -> Self {
        self.0.earlier = earlier;
        self
    }

    /// The instruction at fault, then those that led to the fault.
    pub fn sites(&self) -> impl Iterator<Item = &Site> {
        std::iter::once(&self.0.site).chain(self.0.notes.iter().map(|note| &note.1))
    }
}

impl fmt::Display for Site {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.source {
            Some((file, line)) => write!(out, "  --> {}:{line}", one_line(file))?,
            None => write!(out, "  --> word {}", self.offset)?,
        }
        self.text.iter().try_for_each(|text| write!(out, "\n   |  {}", one_line(text)))?;
        write!(out, "\n   =  {}", one_line(&self.instruction))
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Details { kernel, workgroup: [x, y, z], lanes, message, site, notes, .. } = &*self.0;
        let (kernel, lanes) = (one_line(kernel), describe_lanes(lanes));
        write!(out, "kernel `{kernel}`, workgroup ({x}, {y}, {z}), {lanes}: {message}\n{site}")?;
        notes.iter().try_for_each(|(note, site)| write!(out, "\nnote: {note}\n{site}"))
    }
}

impl std::error::Error for Fault {}

/// Such as "lanes 0-15, 32". The list is in order.
pub(crate) fn describe_lanes(lanes: &[u32]) -> String {
    const MOST_RUNS: usize = 8;
    let mut runs = lanes.chunk_by(|a, b| a + 1 == *b);
    let shown = runs.by_ref().take(MOST_RUNS).map(|run| match run {
        [first, .., last] => format!("{first}-{last}"),
        _ => run[0].to_string(),
    });
    let shown = shown.collect::<Vec<_>>().join(", ");
    match runs.flatten().count() {
        0 if lanes.len() == 1 => format!("lane {shown}"),
        0 => format!("lanes {shown}"),
        rest => format!("lanes {shown} and {rest} more"),
    }
}

/// A fault whose places are still indices of steps.
pub(crate) struct Trap {
    pub kind: FaultKind,
    pub step: usize,
    pub lanes: Vec<u32>,
    pub message: String,
    pub notes: Vec<(String, usize)>,
}

impl Trap {
    pub fn with_note(mut self: Box<Self>, note: String, step: usize) -> Box<Self> {
        self.notes.push((note, step));
        self
    }

    pub fn into_fault(self, program: &Program, workgroup: [u32; 3]) -> Fault {
        let site = |step: usize| {
            let (module, offset) = (&program.module, program.code.sources[step]);
            let location = module.nearest_location(offset);
            Site {
                instruction: module.disassemble(module.inst_at(offset)),
                source: location.map(|location| (location.file.name.clone(), location.line)),
                text: location.and_then(|location| location.line_text()).map(|text| text.trim().to_owned()),
                offset,
            }
        };
        let Self { kind, step, lanes, message, notes } = self;
        let notes = notes.into_iter().map(|(note, step)| (note, site(step))).collect();
        Fault(Box::new(Details {
            kind,
            kernel: program.name.clone(),
            workgroup,
            lanes,
            message,
            site: site(step),
            notes,
            earlier: Vec::new(),
        }))
    }
}
