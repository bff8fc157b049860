//! Which of a trace's earlier accesses the barriers so far have ordered.

use crate::Scope;
use crate::graph::SyncKind;
use crate::simulation::{Lanes, Record, Taint, Time};

/// Any more are taken to be as recent as the oldest that is kept.
const MAX_DECISIONS: usize = 32;

pub(super) struct Order {
    /// Everything before this is ordered before all that follows.
    pub start: Time,
    /// By lane: its latest subgroup barrier.
    synced: Vec<Time>,
    latest_sync: Time,
    latest_fence: Option<Time>,
    subgroup_size: usize,
    /// The branches since `start` that have decided whether a barrier comes.
    decisions: Vec<(Time, Taint)>,
}

impl Order {
    pub fn new(lanes: usize, subgroup_size: usize) -> Self {
        Self {
            start: 0,
            synced: vec![0; lanes],
            latest_sync: 0,
            latest_fence: None,
            subgroup_size,
            decisions: Vec::new(),
        }
    }

    /// The new `start`, if `record` moves it. Where a record may order accesses, it is taken to.
    pub fn restart_at(&self, time: Time, record: &Record) -> Option<Time> {
        let fence = self.latest_fence.filter(|&fence| fence > self.start);
        match record {
            Record::Gap | Record::Sync { sync: SyncKind::Barrier(Scope::Workgroup), .. } => Some(time),
            Record::Sync { sync: SyncKind::Wait(Scope::Workgroup), .. } => fence.and(Some(time)),
            Record::Poll => fence,
            _ => None,
        }
    }

    pub fn restart(&mut self, start: Time) {
        self.start = start;
        self.decisions.clear();
    }

    pub fn note(&mut self, time: Time, record: &Record) {
        match *record {
            Record::Sync { sync: SyncKind::Fence, .. } => self.latest_fence = Some(time),
            Record::Sync { sync: SyncKind::Barrier(Scope::Subgroup), ref lanes, .. } => self.sync(time, lanes),
            Record::Sync { sync: SyncKind::Wait(Scope::Subgroup), ref lanes, .. }
                if self.latest_fence > Some(self.start) =>
            {
                self.sync(time, lanes);
            }
            Record::Decision { taint, .. } => {
                // A later decision of the same taint says all that an earlier one does.
                self.decisions.retain(|decision| decision.1 != taint);
                self.decisions.push((time, taint));
                if self.decisions.len() > MAX_DECISIONS {
                    let (_, oldest) = self.decisions.remove(0);
                    self.decisions[0].1 |= oldest;
                }
            }
            _ => {}
        }
    }

    fn sync(&mut self, time: Time, lanes: &Lanes) {
        self.latest_sync = time;
        lanes.iter().for_each(|lane| self.synced[lane] = time);
    }

    pub fn has_subgroup_barriers(&self) -> bool {
        self.latest_sync > self.start
    }

    pub fn share_subgroup(&self, a: usize, b: usize) -> bool {
        a ^ b < self.subgroup_size
    }

    /// Whether a subgroup barrier has ordered what one lane did at `time` before what another does now.
    pub fn orders(&self, time: Time, one: usize, other: usize) -> bool {
        self.share_subgroup(one, other) && self.synced[one].min(self.synced[other]) > time
    }

    /// What has decided since `time` that no barrier comes.
    pub fn decided_since(&self, time: Time) -> Taint {
        self.decisions.iter().filter(|decision| decision.0 > time).fold(Taint::NONE, |all, decision| all | decision.1)
    }
}
