//! Finds the pairs of accesses in a trace that touch one cell with nothing to order them.

use foldhash::{HashMap, HashSet};

use super::accesses;
use super::order::Order;
use super::shadow::{Cell, Granules, Manner, Mark, Shadow};
use super::statics::Statics;
use crate::graph::{Access, Graph};
use crate::simulation::{Accessed, Lanes, Record, Study, Taint, Time, Touch, Trace};

/// No more different pairs of accesses are kept from one trace.
const MAX_CONFLICTS: usize = 256;
/// An index from data that allows more addresses than this is not tried at each.
const MAX_ADDRESSES: u64 = 1 << 14;

#[derive(Clone, Copy)]
pub(super) struct Conflict {
    pub earlier: Mark,
    pub later: Mark,
    pub address: u32,
    /// What has decided between the two that no barrier comes.
    pub decided: Taint,
    pub certainty: Certainty,
    /// Whether both write, and what they write was not watched.
    pub may_be_equal: bool,
}

#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub(crate) enum Certainty {
    /// An index comes from data, and other data might be safe.
    SomeData,
    /// An index comes from data, and no data is safe.
    AnyData,
    Exact,
}

struct Scan<'a, 'p> {
    graph: &'a Graph,
    statics: &'a Statics<'p>,
    trace: &'a Trace,
    order: Order,
    granules: &'a Granules,
    /// For exact addresses, then for arbitrary ones, which must not hide them.
    shadows: [Shadow; 2],
    /// By time: one more than the latest access that was compared with that one.
    compared: Vec<Time>,
    conflicts: Vec<Conflict>,
    /// By pair of accesses: its index in `conflicts`.
    known: HashMap<(u32, u32), usize>,
    /// The conflicts since the last barrier in which just one index comes from data.
    unproven: Vec<usize>,
}

/// The first and surest conflict of each pair of accesses, in order. Only the accesses at the times `suspects`
/// are looked at.
pub(super) fn find(
    study: &Study<'_>,
    statics: &Statics<'_>,
    granules: &Granules,
    trace: &Trace,
    suspects: &[Time],
) -> Vec<Conflict> {
    if suspects.is_empty() {
        return Vec::new();
    }
    let graph = study.program.graph;
    let mut scan = Scan {
        graph,
        statics,
        trace,
        order: Order::new(study.lanes, trace.subgroup_size),
        granules,
        shadows: Default::default(),
        compared: vec![0; trace.records.len()],
        conflicts: Vec::new(),
        known: HashMap::default(),
        unproven: Vec::new(),
    };
    let mut suspects = suspects.iter().peekable();
    for (time, record) in trace.records.iter().enumerate() {
        if let Record::Access(accessed) = record {
            if suspects.next_if_eq(&&time).is_some() {
                scan.access(time, accessed);
            }
        } else if let Some(start) = scan.order.restart_at(time, record) {
            scan.prove();
            scan.order.restart(start);
        } else {
            scan.order.note(time, record);
        }
    }
    scan.prove();
    // Defaults that put an access out of bounds are placeholders, which do not fit each other.
    let strays = trace.accesses().filter(|(_, it)| it.stray.is_some() && it.taint.has(Taint::SPECIALISED));
    let misfits: HashSet<_> = strays.filter(|(_, it)| it.taint.is_exact()).map(|(_, it)| it.access).collect();
    scan.conflicts.retain(|conflict| !accesses(trace, conflict).iter().any(|access| misfits.contains(access)));
    scan.conflicts
}

fn manner(access: &Access) -> Manner {
    match access {
        Access { is_atomic: true, .. } => Manner::Atomic,
        Access { is_write: true, .. } => Manner::Write,
        _ => Manner::Read,
    }
}

/// An access that is out of bounds for the chosen inputs shows that the host does not choose them.
fn is_plausible(accessed: &Accessed) -> bool {
    let taint = accessed.taint | accessed.guard.varying;
    (accessed.stray.is_none() || taint.is_exact()) && !(taint | accessed.guard.uniform).has(Taint::UNFOUNDED)
}

/// Whether the guesses that lead to two accesses, and past the barriers between them, are sure to fit together.
fn are_compatible(a: &Accessed, b: &Accessed, decided: Taint) -> bool {
    let varying = a.guard.varying | b.guard.varying;
    // Several tests, or one of what the shader has stored, may be how it elects one invocation.
    let may_elect = varying.guesses.count_ones() > 1 || varying.has(Taint::STORED | Taint::LOADED);
    let common = a.guard.uniform.guesses & b.guard.uniform.guesses;
    let own = [a.guard.uniform, b.guard.uniform, decided].map(|taint| taint.guesses & !common);
    !(may_elect && a.guard.varying.is_uncertain() && b.guard.varying.is_uncertain())
        && own.iter().filter(|&&guesses| guesses != 0).count() <= 1
        && !decided.has(Taint::UNFOUNDED)
}

impl<'a> Scan<'a, '_> {
    fn declared(&self, accessed: &Accessed) -> &'a Access {
        &self.graph.accesses[accessed.access as usize]
    }

    fn access(&mut self, time: Time, accessed: &Accessed) {
        let access = self.declared(accessed);
        let Some(extent) = access.extent.filter(|_| access.location.is_shared() && is_plausible(accessed)) else {
            return;
        };
        let (manner, layer) = (manner(access), usize::from(accessed.taint.is_arbitrary()));
        let (start, size) = (self.order.start, self.trace.subgroup_size);
        let Some((region, _)) =
            accessed.touches.iter().next().and_then(|touch| self.graph.shared.locate(touch.address))
        else {
            return;
        };
        let mut own = self.shadows[layer].take(region);
        let other = self.shadows[1 - layer].take(region);
        for touch in accessed.touches.iter() {
            let Some((_, offset)) = self.graph.shared.locate(touch.address).filter(|it| it.0 == region) else {
                continue;
            };
            let (cells, mark) = (self.granules.cells(region, offset, extent.bytes), Mark::new(time, touch.lane));
            if own.len() < cells.end {
                own.resize(cells.end.next_power_of_two(), Cell::default());
            }
            for index in cells {
                if let Some(cell) = other.get(index) {
                    self.meet(cell, manner, mark, touch);
                }
                self.meet(&own[index], manner, mark, touch);
                own[index].mark(manner, mark, start, size);
            }
        }
        self.shadows[layer].put(region, own);
        self.shadows[1 - layer].put(region, other);
    }

    #[inline(always)]
    fn meet(&mut self, cell: &Cell, manner: Manner, mark: Mark, touch: Touch) {
        let start = self.order.start;
        cell.for_each_rival(manner, |rival| {
            if rival.is_since(start) && rival.lane != mark.lane && self.compared[rival.time()] <= mark.time() {
                self.compare(rival, mark, touch);
            }
        });
    }

    #[cold]
    fn compare(&mut self, earlier: Mark, later: Mark, touch: Touch) {
        let [a, b] = [earlier, later].map(|mark| self.trace.access(mark.time()));
        let ([first, second], lanes) = ([a, b].map(|it| self.declared(it)), [earlier, later].map(|it| it.lane.into()));
        // Nothing says which lane of its subgroup holds an element of a matrix.
        let is_matrix = [first, second].iter().any(|access| access.extent.is_some_and(|extent| extent.rows.is_some()));
        if !first.is_write && !second.is_write
            || self.order.orders(earlier.time(), lanes[0], lanes[1])
            || is_matrix && self.order.share_subgroup(lanes[0], lanes[1])
        {
            return;
        }
        let mut may_be_equal = false;
        match (manner(first), manner(second), &a.value, &b.value) {
            (Manner::Write, Manner::Write, Some(x), Some(y))
                if x.get(lanes[0]) == y.get(lanes[1]) && x.taint.inputs == y.taint.inputs =>
            {
                return;
            }
            (Manner::Write, Manner::Write, None, _) | (Manner::Write, Manner::Write, _, None) if !is_matrix => {
                may_be_equal = true;
            }
            // The reader has written there too. Either all wrote one value, or the writes are a race of their own.
            (Manner::Write, Manner::Read, ..) if a.touches.contains(touch) => return,
            _ => {}
        }
        self.compared[earlier.time()] = later.time() + 1;
        let decided = self.order.decided_since(earlier.time());
        if are_compatible(a, b, decided) {
            self.keep(Conflict {
                earlier,
                later,
                address: touch.address,
                decided,
                certainty: self.certainty(a, b),
                may_be_equal,
            });
        }
    }

    fn certainty(&self, a: &Accessed, b: &Accessed) -> Certainty {
        if !a.taint.is_arbitrary() && !b.taint.is_arbitrary() {
            return Certainty::Exact;
        }
        let places = || {
            if self.statics.has_uniform_address(b.access) {
                Some(1)
            } else {
                Some(self.statics.footprint(b.access)?.count())
            }
        };
        let is_crowded = a.taint == b.taint
            && a.touches == b.touches
            && places().is_some_and(|places| places < b.touches.count() as u64);
        if is_crowded { Certainty::AnyData } else { Certainty::SomeData }
    }

    fn keep(&mut self, conflict: Conflict) {
        let [a, b] = [conflict.earlier, conflict.later].map(|mark| self.trace.access(mark.time()));
        let count = self.conflicts.len();
        let index = match self.known.get(&(a.access, b.access)) {
            Some(&known) if self.conflicts[known].certainty < conflict.certainty => known,
            None if count < MAX_CONFLICTS => {
                self.known.insert((a.access, b.access), count);
                self.conflicts.push(conflict);
                count
            }
            _ => return,
        };
        self.conflicts[index] = conflict;
        if conflict.certainty == Certainty::SomeData && a.taint.is_arbitrary() != b.taint.is_arbitrary() {
            self.unproven.push(index);
        }
    }

    /// Once all exact accesses between two barriers are known, sees whether they leave an index from data any room.
    fn prove(&mut self) {
        for index in std::mem::take(&mut self.unproven) {
            let conflict = self.conflicts[index];
            let both = [conflict.earlier, conflict.later].map(|mark| self.trace.access(mark.time()));
            let has_no_room =
                |accessed: &Accessed| accessed.taint.is_arbitrary() && self.has_no_room(accessed) == Some(true);
            if !self.order.has_subgroup_barriers() && both.into_iter().any(has_no_room) {
                self.conflicts[index].certainty = Certainty::AnyData;
            }
        }
    }

    /// Whether some lane conflicts with another at each address that it could have.
    fn has_no_room(&self, accessed: &Accessed) -> Option<bool> {
        let access = self.declared(accessed);
        let footprint = self.statics.footprint(accessed.access).filter(|it| it.count() <= MAX_ADDRESSES)?;
        let is_rival = |mark: &Mark| {
            mark.is_since(self.order.start)
                && (access.is_write || self.declared(self.trace.access(mark.time())).is_write)
        };
        // The lanes that have an address to themselves.
        let mut owners = Lanes::default();
        for address in footprint.addresses() {
            let (region, offset) = self.graph.shared.locate(address)?;
            let cells = self.granules.cells(region, offset, access.extent?.bytes);
            let mut marks = Vec::new();
            for cell in cells.filter_map(|cell| self.shadows[0].get(region).get(cell)) {
                cell.for_each_rival(manner(access), |mark| marks.push(mark));
            }
            let mut lanes = marks.into_iter().filter(is_rival).map(|mark| mark.lane);
            let first = lanes.next()?;
            if lanes.all(|lane| lane == first) {
                owners.insert(first.into());
            }
        }
        let must_share = self.statics.has_uniform_address(accessed.access) && accessed.touches.count() > 1;
        Some(must_share || accessed.touches.iter().any(|touch| !owners.contains(touch.lane as usize)))
    }
}
