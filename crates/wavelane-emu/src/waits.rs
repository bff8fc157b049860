//! The wait counters. Memory instructions take effect at once here, but their results stay locked until a wait
//! proves that they would have arrived.

use wavelane_isa::{Flags, Format, Generation, Inst, Op, Target, Waitcnt};

use crate::error::{Cause, Outcome};
use crate::uses::{REGISTERS, Uses, register_name};

/// A kind of memory instruction that is counted on its own.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Queue {
    Load,
    Store,
    Lds,
    /// The only one that completes out of order.
    Scalar,
}

impl Queue {
    pub fn of(inst: &Inst, uses: &Uses, target: &Target) -> Option<Self> {
        let stores = inst.op.is(Flags::STORE.or(Flags::ATOMIC)) && uses.writes.is_empty() || inst.op == Op::GlobalWb;
        match inst.op.format() {
            Format::Smem => Some(Self::Scalar),
            Format::Ds => Some(Self::Lds),
            _ if matches!(inst.op, Op::BufferGl0Inv | Op::BufferGl1Inv) => None,
            format if !format.is_vmem() => None,
            _ if stores && target.counters.store.is_some() => Some(Self::Store),
            _ => Some(Self::Load),
        }
    }

    fn description(self) -> &'static str {
        match self {
            Self::Load | Self::Store => "a vector load",
            Self::Lds => "an LDS operation",
            Self::Scalar => "a scalar load",
        }
    }
}

/// For each queue, how many instructions a wait leaves outstanding.
#[derive(Clone, Copy)]
pub(crate) struct Wait([Option<u8>; 4]);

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
            _ => return None,
        };
        Some(Self([load, store, lds, scalar.filter(|&left| left == 0)]))
    }
}

/// Instructions are numbered from 1 in each queue.
pub(crate) struct Waits {
    issued: [u64; 4],
    retired: [u64; 4],
    /// The last memory instruction to write each register.
    writers: [(Queue, u64); REGISTERS],
    /// Vector loads write their registers in the order of issue, so one may overwrite another's result.
    loads_write_in_order: bool,
}

impl Waits {
    pub fn new(target: &Target) -> Self {
        let loads_write_in_order = target.generation < Generation::Gfx12;
        Self { issued: [0; 4], retired: [0; 4], writers: [(Queue::Load, 0); REGISTERS], loads_write_in_order }
    }

    pub fn retire_all(&mut self) {
        self.retired = self.issued;
    }

    pub fn issued(&self, queue: Queue) -> u64 {
        self.issued[queue as usize]
    }

    pub fn retired(&self, queue: Queue) -> u64 {
        self.retired[queue as usize]
    }

    pub fn wait(&mut self, wait: Wait) {
        for (queue, left) in wait.0.into_iter().enumerate() {
            if let Some(left) = left {
                self.retired[queue] = self.retired[queue].max(self.issued[queue].saturating_sub(left.into()));
            }
        }
    }

    /// Checks an instruction's registers, and counts it if it belongs to a queue.
    pub fn issue(&mut self, uses: &Uses, queue: Option<Queue>) -> Outcome {
        let missing = |register: usize, verb: &str, pending: Queue| {
            let (name, source) = (register_name(register), pending.description());
            Cause::MissingWait.trap(format!("{name} is {verb} before the wait for {source} that writes it"))
        };
        for &register in &uses.reads {
            if let Some(pending) = self.pending(register) {
                return missing(register, "read", pending);
            }
        }
        let ordered = queue.filter(|&queue| queue == Queue::Lds || queue == Queue::Load && self.loads_write_in_order);
        for &register in &uses.writes {
            if let Some(pending) = self.pending(register).filter(|&pending| Some(pending) != ordered) {
                return missing(register, "overwritten", pending);
            }
        }
        if let Some(queue) = queue {
            self.issued[queue as usize] += 1;
            for &register in &uses.writes {
                self.writers[register] = (queue, self.issued[queue as usize]);
            }
        }
        Ok(())
    }

    fn pending(&self, register: usize) -> Option<Queue> {
        let (queue, number) = self.writers[register];
        (number > self.retired(queue)).then_some(queue)
    }
}
