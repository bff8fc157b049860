//! What happened in one run.

use std::rc::Rc;

use wavelane_spirv::Id;

use super::{Guard, Lanes, Probe, Scenario, Taint, Touches, Value};
use crate::graph::{BlockId, SyncKind};

/// An index into [`Trace::records`].
pub(crate) type Time = usize;
/// An index into [`Trace::contexts`].
pub(crate) type ContextId = usize;

/// The address of an access whose index is out of bounds.
pub(super) const OUT_OF_BOUNDS: u32 = u32::MAX;

pub(crate) struct Trace {
    pub scenario: Scenario,
    pub subgroup_size: usize,
    pub records: Vec<Record>,
    /// The first is the entry point's body.
    pub contexts: Vec<Context>,
    /// Whether the run came to its end, and cut no loop short that holds something watched.
    pub is_complete: bool,
    /// Whether the size of subgroups had any effect on the run.
    pub uses_subgroups: bool,
}

pub(crate) enum Record {
    Access(Accessed),
    Sync {
        sync: SyncKind,
        inst: u32,
        lanes: Rc<Lanes>,
    },
    /// A branch that is not exact has decided whether a barrier comes.
    Decision {
        taint: Taint,
        inst: u32,
    },
    /// A loop with a barrier was cut short, so what follows is not known to be next.
    Gap,
    /// A branch depends on what an atomic returned, as one does that waits for a flag.
    Poll,
    Probed(Box<Probed>),
}

/// One execution of a watched access.
pub(crate) struct Accessed {
    /// An index into [`Graph::accesses`](crate::graph::Graph::accesses).
    pub access: u32,
    pub context: ContextId,
    pub guard: Guard,
    /// That of the address.
    pub taint: Taint,
    /// Without those that are out of bounds.
    pub touches: Touches,
    /// The first lane whose index is out of bounds.
    pub stray: Option<usize>,
    /// What is written, if that is watched.
    pub value: Option<Value>,
}

pub(crate) struct Probed {
    pub probe: Probe,
    pub lanes: Lanes,
    pub guard: Guard,
    pub value: Value,
}

/// One execution of a construct, of an iteration or of a call.
pub(crate) struct Context {
    pub parent: ContextId,
    pub function: usize,
    /// The header, or the block that ends in the call.
    pub block: BlockId,
    pub kind: ContextKind,
    pub start: Time,
}

pub(crate) enum ContextKind {
    Selection,
    Loop,
    /// Counted from 1, with the loop's counter if it has one with a name.
    Iteration(u32, Option<(Id, Value)>),
    Call,
}

impl Trace {
    pub fn accesses(&self) -> impl Iterator<Item = (Time, &Accessed)> {
        self.records.iter().enumerate().filter_map(|(time, record)| match record {
            Record::Access(accessed) => Some((time, accessed)),
            _ => None,
        })
    }

    /// `time` must be that of an access.
    pub fn access(&self, time: Time) -> &Accessed {
        match &self.records[time] {
            Record::Access(accessed) => accessed,
            _ => unreachable!("no access happened then"),
        }
    }

    pub fn probed(&self) -> impl Iterator<Item = &Probed> {
        self.records
            .iter()
            .filter_map(|record| if let Record::Probed(probed) = record { Some(&**probed) } else { None })
    }

    /// `context` and those round it, innermost first, without the entry point's body.
    pub fn outwards(&self, context: ContextId) -> impl Iterator<Item = &Context> {
        let ids = std::iter::successors(Some(context), |&inner| Some(self.contexts[inner].parent));
        ids.take_while(|&id| id != 0).map(|id| &self.contexts[id])
    }
}
