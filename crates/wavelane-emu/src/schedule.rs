//! What the threads of a launch share: which workgroups are left, and how far each thread has got.

use std::mem::take;
use std::ops::Range;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::{AtomicU64, AtomicUsize};
use std::sync::{LazyLock, Mutex, MutexGuard, PoisonError};

use crate::bugs::Event;
use crate::estimate::{Meter, Reading};
use crate::ledger::{Batch, Finding, Ledger};
use crate::profile::Site;
use crate::tally::Tally;

/// Bounds the threads that a caller can ask for.
const MAX_THREADS: usize = 1024;
/// The spin count of a thread that has not started, or has ended.
const IDLE: u64 = u64::MAX;

/// What ran, and how long the timed workgroups took.
type Counts = (Vec<Site>, Reading);

pub(crate) struct Schedule<'a> {
    workgroups: u64,
    next: AtomicU64,
    /// The lowest workgroup that is known to end the launch. Later ones need not run.
    last_needed: AtomicU64,
    started_threads: AtomicUsize,
    /// For each thread, how often it has been found spinning.
    spins: Box<[AtomicU64]>,
    /// Copies of the ledger's figures, to be read without its lock.
    judged: AtomicU64,
    judged_steps: AtomicU64,
    ledger: Mutex<Ledger<'a>>,
    counts: Mutex<Counts>,
}

impl<'a> Schedule<'a> {
    pub fn new(workgroups: u64, threads: usize, ledger: Ledger<'a>) -> Self {
        // Asking the system takes longer than a small launch.
        static CORES: LazyLock<usize> = LazyLock::new(|| std::thread::available_parallelism().map_or(1, usize::from));
        let threads = if threads == 0 { *CORES } else { threads }.min(MAX_THREADS) as u64;
        Self {
            workgroups,
            next: AtomicU64::new(0),
            last_needed: AtomicU64::new(u64::MAX),
            started_threads: AtomicUsize::new(1),
            spins: (0..threads.min(workgroups.max(1))).map(|_| AtomicU64::new(IDLE)).collect(),
            judged: AtomicU64::new(0),
            judged_steps: AtomicU64::new(0),
            ledger: Mutex::new(ledger),
            counts: Mutex::default(),
        }
    }

    /// The next workgroups, up to `most`. Batches shrink towards the end, so that the threads finish together.
    pub fn claim(&self, most: u64) -> Option<Range<u64>> {
        let end = |next: u64| next + ((self.workgroups - next) / (2 * self.spins.len() as u64)).clamp(1, most);
        let start = self.next.try_update(Relaxed, Relaxed, |next| self.is_left(next).then(|| end(next))).ok()?;
        Some(start..end(start))
    }

    fn is_left(&self, workgroup: u64) -> bool {
        workgroup < self.workgroups && self.is_needed(workgroup)
    }

    pub fn is_needed(&self, workgroup: u64) -> bool {
        workgroup <= self.last_needed.load(Relaxed)
    }

    pub fn has_fault(&self) -> bool {
        !self.is_needed(u64::MAX)
    }

    /// The number for one more thread, if it is allowed and would find work.
    pub fn recruit(&self) -> Option<usize> {
        let is_wanted = |started: usize| started < self.spins.len() && self.is_left(self.next.load(Relaxed));
        self.started_threads.try_update(Relaxed, Relaxed, |started| is_wanted(started).then_some(started + 1)).ok()
    }

    pub fn enter(&self, thread: usize) {
        self.spins[thread].store(0, SeqCst);
    }

    pub fn leave(&self, thread: usize, tally: &Tally, meter: Option<&Meter>) {
        self.spins[thread].store(IDLE, SeqCst);
        let (sites, reading) = &mut *lock(&self.counts);
        tally.add_to(sites);
        if let Some(meter) = meter {
            meter.add_to(reading);
        }
    }

    /// Notes that a thread's workgroup has been spinning, and tells whether that counts against the step limits.
    ///
    /// It does not while another thread may yet end the wait. So it counts only for the earliest batch, and only if
    /// every other thread has spun too since it last counted. `seen` holds their counts from then.
    pub fn spin(&self, thread: usize, batch: &Range<u64>, seen: &mut Vec<u64>) -> bool {
        self.spins[thread].fetch_add(1, SeqCst);
        seen.resize(self.spins.len(), 0);
        let now: Vec<u64> = self.spins.iter().map(|spins| spins.load(SeqCst)).collect();
        let all_spin = now.iter().zip(&*seen).all(|(&now, &before)| now == IDLE || now != before && now != 0);
        let counts = all_spin && self.judged.load(SeqCst) == batch.start;
        if counts {
            *seen = now;
        }
        counts
    }

    /// The steps of the batches that have been judged, all of which come before any that is running.
    pub fn judged_steps(&self) -> u64 {
        self.judged_steps.load(Relaxed)
    }

    pub fn submit(&self, batch: Batch) {
        if let Some((place, Event::Fatal(_))) = batch.events.last() {
            self.last_needed.fetch_min(place.workgroup, Relaxed);
        }
        let mut ledger = lock(&self.ledger);
        ledger.add(batch);
        self.judged.store(ledger.judged, SeqCst);
        self.judged_steps.store(ledger.steps, Relaxed);
        if let Some((place, _)) = ledger.fatal {
            self.last_needed.fetch_min(place.workgroup, Relaxed);
        }
    }

    /// The faults that the launch continued past, and then either the execution counts or the fault that ended it.
    pub fn finish(&self) -> (Vec<Finding>, Result<Counts, Finding>) {
        let mut ledger = lock(&self.ledger);
        (take(&mut ledger.bugs), ledger.fatal.take().map_or_else(|| Ok(take(&mut *lock(&self.counts))), Err))
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
