//! Finds code that is right at some sizes of subgroups, and wrong at others.
//!
//! `subjects` lists the code that might be, and says what to watch. Each of `operands`, `results` and `memory` then
//! judges its subjects in the traces of each size. A subject that is wrong at every size has some other fault, or none.

mod lineage;
mod memory;
mod operands;
mod results;
mod specialised;
mod subjects;
mod uses;

use std::collections::BTreeMap;

pub(crate) use specialised::{Ingredients, is_fitted_by_host, is_workgroup_fitted};
use subjects::Subjects;
pub(crate) use subjects::may_depend_on_size;

use crate::analysis::Program;
use crate::graph::Graph;
use crate::simulation::{Constructs, Probe, Probed, SUBGROUP_SIZES, Study, Taint, Trace};

/// The sizes of subgroups at which some code is right, and those at which it is wrong. Each is a bit of its own value.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) struct Sizes {
    right: usize,
    wrong: usize,
}

impl Sizes {
    pub fn note(&mut self, size: usize, is_right: bool) {
        *(if is_right { &mut self.right } else { &mut self.wrong }) |= size;
        self.right &= !self.wrong;
    }

    pub fn is_mixed(self) -> bool {
        self.right != 0 && self.wrong != 0
    }

    /// What holds of two pieces of code together.
    pub fn and(self, other: Self) -> Self {
        Self { right: self.right & other.right, wrong: self.wrong | other.wrong }
    }

    pub fn right(self) -> impl Iterator<Item = usize> {
        (0..8).map(|power| 1 << power).filter(move |size| self.right & size != 0)
    }

    pub fn wrong(self) -> impl Iterator<Item = usize> {
        Self { right: self.wrong, wrong: 0 }.right()
    }
}

/// Code that breaks at some sizes.
pub(crate) struct Breakage {
    pub inst: u32,
    pub sizes: Sizes,
    /// What goes wrong, at the size `size`.
    pub symptom: Symptom,
    pub size: usize,
    taint: Taint,
}

pub(crate) enum Symptom {
    /// A shuffle or a broadcast reads a lane that the subgroup does not have.
    NoSuchLane(u32),
    /// A cluster of this many lanes is wider than the subgroup.
    WideCluster(u32),
    /// Only a ballot's first word is used, by this instruction if it is known.
    DroppedWord(Option<u32>),
    /// A 32-bit word is shifted by this many bits.
    LongShift(u32),
    /// The lanes of a loop do not fill its step, or overlap.
    WrongStep(u32),
    /// Shuffles combine 32 lanes, and this store takes that for the whole subgroup's result.
    ShortLadder {
        store: u32,
    },
    /// No lane stores what an operation gave the subgroup that starts at `lane`. `is_elected` if, at a right size,
    /// one lane in each of several subgroups does.
    LostResult {
        operation: u32,
        guard: Option<u32>,
        lane: usize,
        is_elected: bool,
    },
    /// Two lanes of one subgroup store what an operation gave it.
    RepeatedResult {
        operation: u32,
        guard: Option<u32>,
        lanes: [usize; 2],
    },
    OutOfBounds {
        access: u32,
        lane: usize,
    },
    /// A subgroup's result is written to an address, and never read.
    Unread {
        write: u32,
        address: u32,
    },
    Unwritten {
        access: u32,
        address: u32,
    },
    /// Two lanes store different values to one element of a buffer.
    Collision {
        lanes: [usize; 2],
    },
}

/// What one trace says of a subject: nothing, that it is right, or what goes wrong.
type Verdict = Option<Result<(), (Symptom, Taint)>>;

/// A trace, with its probes sorted.
struct Run<'a> {
    trace: &'a Trace,
    probes: BTreeMap<Probe, Vec<&'a Probed>>,
}

impl<'a> Run<'a> {
    fn new(trace: &'a Trace) -> Self {
        let mut probes = BTreeMap::<_, Vec<_>>::new();
        trace.probed().for_each(|probed| probes.entry(probed.probe).or_default().push(probed));
        Self { trace, probes }
    }

    fn size(&self) -> usize {
        self.trace.subgroup_size
    }

    fn probed(&self, probe: Probe) -> &[&'a Probed] {
        self.probes.get(&probe).map_or(&[], Vec::as_slice)
    }
}

pub(crate) fn find<'a>(program: &'a Program<'a>, constructs: &'a [Constructs], lanes: usize) -> Vec<Breakage> {
    let subjects = &Subjects::new(program, constructs);
    let Some(watch) = Some(subjects.watch(program.graph)).filter(|watch| !watch.is_empty()) else { return Vec::new() };
    let study = &Study::new(program, constructs, lanes, watch, None);
    // Only a scenario that ran at every size can be compared.
    let traces = study.traces.iter().map(|trace| &**trace);
    let narrowest = traces.clone().filter(|trace| trace.subgroup_size == SUBGROUP_SIZES[1]);
    let is_compared = |trace: &&Trace| narrowest.clone().any(|other| other.scenario == trace.scenario);
    let runs: Vec<_> = traces.filter(is_compared).map(Run::new).collect();
    let mut found = operands::find(&subjects.operands, &runs);
    found.extend(results::find(study, subjects, &runs));
    found.extend(memory::find(study, subjects, &runs));
    found.retain(|breakage| !is_fitted_by_host(program, breakage.sizes, breakage.ingredients(program.graph)));
    found
}

impl Breakage {
    fn ingredients(&self, graph: &Graph) -> Ingredients {
        let region = match self.symptom {
            Symptom::OutOfBounds { access, .. } => graph.region_of(&graph.accesses[access as usize]),
            _ => None,
        };
        let has_workgroup_size = match self.symptom {
            Symptom::LostResult { is_elected, .. } => !is_elected,
            Symptom::Collision { .. } => true,
            _ => false,
        };
        Ingredients { taint: self.taint, region, has_workgroup_size }
    }
}

/// The breakage at `inst`, if the verdicts on it are mixed.
fn judge(inst: u32, verdicts: impl IntoIterator<Item = (usize, Verdict)>) -> Option<Breakage> {
    let (mut sizes, mut first) = (Sizes::default(), None);
    for (size, verdict) in verdicts {
        let Some(verdict) = verdict else { continue };
        sizes.note(size, verdict.is_ok());
        first = first.or(verdict.err().map(|wrong| (size, wrong)));
    }
    let (size, (symptom, taint)) = first.filter(|_| sizes.is_mixed())?;
    Some(Breakage { inst, sizes, symptom, size, taint })
}

fn judge_runs(inst: u32, runs: &[Run<'_>], verdict: impl Fn(&Run<'_>) -> Verdict) -> Option<Breakage> {
    judge(inst, runs.iter().map(|run| (run.size(), verdict(run))))
}
