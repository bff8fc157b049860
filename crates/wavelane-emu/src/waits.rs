//! The wait counters. Memory instructions take effect at once here, but their results stay locked until a wait
//! proves that they would have arrived.

use std::collections::BTreeMap;

use wavelane_isa::{Flags, Format, Generation, Inst, Op, Target, Waitcnt};

use crate::error::{Cause, Outcome};
use crate::uses::{Uses, register_name};

/// A kind of memory instruction that is counted on its own.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Queue {
    Load,
    Store,
    Lds,
    /// The only one that completes out of order.
    Scalar,
    /// gfx12 counts the instructions that use a sampler apart from other loads.
    Sample,
}

impl Queue {
    pub const COUNT: usize = 5;

    pub fn of(inst: &Inst, uses: &Uses, target: &Target) -> Option<Self> {
        let stores = inst.op.is(Flags::STORE.or(Flags::ATOMIC)) && uses.writes.is_empty() || inst.op == Op::GlobalWb;
        match inst.op.format() {
            Format::Smem => Some(Self::Scalar),
            Format::Ds => Some(Self::Lds),
            _ if matches!(inst.op, Op::BufferGl0Inv | Op::BufferGl1Inv) => None,
            format if !format.is_vmem() => None,
            _ if inst.op.is(Flags::SAMPLER) && target.counters.sample.is_some() => Some(Self::Sample),
            _ if stores && target.counters.store.is_some() => Some(Self::Store),
            _ => Some(Self::Load),
        }
    }

    fn description(self) -> &'static str {
        match self {
            Self::Load | Self::Store => "a vector load",
            Self::Sample => "a sample",
            Self::Lds => "an LDS operation",
            Self::Scalar => "a scalar load",
        }
    }
}

/// The way by which a result comes back. Loads that share a counter still write their registers in order only if they
/// take the same way.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Route {
    Direct,
    Sampler,
    Either,
}

impl Route {
    pub fn of(op: Op, target: &Target) -> Self {
        match op.is(Flags::SAMPLER) {
            true if target.may_bypass_sampler(op) => Self::Either,
            true => Self::Sampler,
            false => Self::Direct,
        }
    }
}

/// For each queue, how many instructions a wait leaves outstanding.
#[derive(Clone, Copy)]
pub(crate) struct Wait([Option<u8>; Queue::COUNT]);

impl Wait {
    pub fn of(inst: &Inst, target: &Target) -> Option<Self> {
        // A count at the counter's maximum asks for no wait.
        let below = |count: u8, maximum: u8| (count < maximum).then_some(count);
        let field = |from: u32, bits: u32| below((inst.mods.offset >> from) as u8 % (1 << bits), (1 << bits) - 1);
        let [load, store, lds, scalar] = match inst.op {
            Op::SWaitcnt => {
                let Waitcnt { vm, lgkm } = Waitcnt::unpack(inst.mods.offset, target.generation);
                [below(vm, target.counters.load), None, below(lgkm, target.counters.lds), Some(lgkm)]
            }
            Op::SWaitLoadcnt => [field(0, 6), None, None, None],
            Op::SWaitStorecnt | Op::SWaitcntVscnt => [None, field(0, 6), None, None],
            Op::SWaitDscnt => [None, None, field(0, 6), None],
            Op::SWaitKmcnt => [None, None, None, field(0, 5)],
            Op::SWaitLoadcntDscnt => [field(8, 6), None, field(0, 6), None],
            Op::SWaitStorecntDscnt => [None, field(8, 6), field(0, 6), None],
            Op::SWaitSamplecnt => return Some(Self([None, None, None, None, field(0, 6)])),
            _ => return None,
        };
        Some(Self([load, store, lds, scalar.filter(|&left| left == 0), None]))
    }

    #[inline]
    pub fn leaves(self, queue: Queue) -> Option<u8> {
        self.0[queue as usize]
    }
}

/// No wait can leave this many instructions outstanding.
pub(crate) const MAX_OUTSTANDING: u8 = 64;

#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct Waits {
    /// The registers that are still locked: their queue and route, and how many instructions have joined the queue since.
    locked: BTreeMap<usize, (Queue, Route, u8)>,
    /// Vector loads write their registers in the order of issue, so one may overwrite another's result.
    loads_write_in_order: bool,
}

impl Waits {
    pub fn new(target: &Target) -> Self {
        Self { locked: BTreeMap::new(), loads_write_in_order: target.generation < Generation::Gfx12 }
    }

    pub fn wait(&mut self, wait: Wait) {
        self.locked.retain(|_, &mut (queue, _, younger)| wait.leaves(queue).is_none_or(|left| younger < left));
    }

    /// Checks an instruction's registers, and counts it if it belongs to a queue.
    pub fn issue(&mut self, uses: &Uses, queue: Option<Queue>, route: Route) -> Outcome {
        let missing = |register: usize, verb: &str, pending: Queue| {
            let (name, source) = (register_name(register), pending.description());
            Cause::MissingWait.trap(format!("{name} is {verb} before the wait for {source} that writes it"))
        };
        for &register in &uses.reads {
            if let Some((pending, _)) = self.pending(register) {
                return missing(register, "read", pending);
            }
        }
        let ordered = queue.filter(|&queue| queue == Queue::Lds || queue == Queue::Load && self.loads_write_in_order);
        let ordered = ordered.filter(|_| route != Route::Either).map(|queue| (queue, route));
        for &register in &uses.writes {
            if let Some((pending, _)) = self.pending(register).filter(|&pending| Some(pending) != ordered) {
                return missing(register, "overwritten", pending);
            }
        }
        if let Some(queue) = queue {
            // Only a wait for all scalar loads counts, so their order need not be kept.
            for (.., younger) in
                self.locked.values_mut().filter(|(other, ..)| *other == queue && queue != Queue::Scalar)
            {
                *younger = MAX_OUTSTANDING.min(*younger + 1);
            }
            self.locked.extend(uses.writes.iter().map(|&register| (register, (queue, route, 0))));
        }
        Ok(())
    }

    fn pending(&self, register: usize) -> Option<(Queue, Route)> {
        self.locked.get(&register).map(|&(queue, route, _)| (queue, route))
    }
}
