//! The time of one wave, which issues its instructions in order.

use std::collections::VecDeque;

use wavelane_isa::Target;

use super::Stall;
use crate::registers::SCALARS;
use crate::uses::Uses;
use crate::waits::{MAX_OUTSTANDING, Queue, Wait};

const QUEUES: [(Queue, Stall); Queue::COUNT] = [
    (Queue::Load, Stall::Memory),
    (Queue::Sample, Stall::Memory),
    (Queue::Store, Stall::Memory),
    (Queue::Scalar, Stall::Memory),
    (Queue::Lds, Stall::Lds),
];

pub(crate) struct Clock {
    pub now: u64,
    /// When each register's last ALU result can be read.
    ready: [u64; SCALARS + Target::VGPRS as usize],
    /// By queue, when each outstanding instruction completes.
    outstanding: [VecDeque<u64>; Queue::COUNT],
    /// When LDS and the vector cache have served all that the wave has asked of them.
    served: [u64; 2],
    /// When the matrix unit has finished the wave's last product.
    multiplied: u64,
    /// The address of the barrier that it waits at.
    pub barrier: Option<u64>,
}

impl Default for Clock {
    fn default() -> Self {
        Self { now: 0, ready: [0; _], outstanding: Default::default(), served: [0; 2], multiplied: 0, barrier: None }
    }
}

impl Clock {
    /// Lets time pass until `cycle`, and returns how much did.
    pub fn stall_until(&mut self, cycle: u64) -> u64 {
        let stall = cycle.saturating_sub(self.now);
        self.now += stall;
        stall
    }

    pub fn await_sources(&mut self, uses: &Uses) -> u64 {
        self.stall_until(uses.reads.iter().fold(0, |latest, &register| self.ready[register].max(latest)))
    }

    /// `stalled` is told of each queue's share.
    pub fn await_counters(&mut self, wait: Wait, mut stalled: impl FnMut(Stall, u64)) {
        for (queue, stall) in QUEUES {
            let outstanding = &mut self.outstanding[queue as usize];
            let awaited = wait.leaves(queue).map_or(0, |left| outstanding.len().saturating_sub(left.into()));
            let last = outstanding.drain(..awaited).fold(0, u64::max);
            stalled(stall, self.stall_until(last));
        }
    }

    /// Waits for the matrix unit, holds it for `cycles`, and returns how long the wait was.
    pub fn take_matrix_unit(&mut self, cycles: u64) -> u64 {
        let stall = self.stall_until(self.multiplied);
        self.multiplied = self.now + cycles;
        stall
    }

    pub fn compute(&mut self, uses: &Uses, latency: u64) {
        uses.writes.iter().for_each(|&register| self.ready[register] = self.now + latency);
    }

    /// Issues an access that holds its unit for `cycles`, once the earlier ones have left it.
    pub fn access(&mut self, queue: Queue, cycles: u64, latency: u64) {
        let start = match queue {
            Queue::Scalar => self.now,
            _ => {
                let served = &mut self.served[usize::from(queue == Queue::Lds)];
                *served = self.now.max(*served) + cycles;
                *served
            }
        };
        let outstanding = &mut self.outstanding[queue as usize];
        if outstanding.len() == MAX_OUTSTANDING.into() {
            outstanding.pop_front();
        }
        outstanding.push_back(start + latency);
    }
}
