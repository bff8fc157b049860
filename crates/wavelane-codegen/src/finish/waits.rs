//! Inserts the waits for memory results. Each comes as late as it can, and leaves as many accesses in flight as it can.
//!
//! Each load in flight is kept with its age: the number of instructions that its counter has counted since. Waiting
//! until at most that many are outstanding proves that it has landed. Where paths meet, the lower age holds.

use wavelane_isa::{Flags, Format, Generation, Op, Operand, Target, Waitcnt, Wave};

use super::flow::{self, State};
use super::registers::Registers;
use super::slot::{Code, Role, Slot};

/// A kind of memory instruction. Each completes in order within itself, except for scalar loads.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Queue {
    Load,
    Store,
    Lds,
    Scalar,
    /// Loads through a sampler, where they have a counter of their own. Elsewhere they are `Load`s.
    Sample,
}

const QUEUES: [Queue; 5] = [Queue::Load, Queue::Store, Queue::Lds, Queue::Scalar, Queue::Sample];

impl Queue {
    /// The queue whose counter counts this one.
    fn counter(self, target: &Target) -> Self {
        match self {
            Self::Store if target.counters.store.is_none() => Self::Load,
            Self::Scalar if target.counters.scalar.is_none() => Self::Lds,
            _ => self,
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Queues(u8);

impl Queues {
    pub const NONE: Self = Self(0);

    pub fn insert(&mut self, queue: Queue) {
        self.0 |= 1 << queue as u8;
    }

    fn remove(&mut self, queue: Queue) {
        self.0 &= !(1 << queue as u8);
    }

    fn has(self, queue: Queue) -> bool {
        self.0 >> queue as u8 & 1 == 1
    }
}

/// For each counter, how many instructions may stay outstanding.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Wait([u8; QUEUES.len()]);

impl Wait {
    const ANY: u8 = u8::MAX;
    pub const NONE: Self = Self([Self::ANY; _]);

    fn tighten(&mut self, counter: Queue, count: u8) {
        self.0[counter as usize] = self.0[counter as usize].min(count);
    }

    pub fn instructions(self, target: &Target, mut emit: impl FnMut(Op, u16)) {
        let [mut load, mut store, mut lds, scalar, sample] = self.0.map(|count| (count != Self::ANY).then_some(count));
        if target.has(Op::SWaitcnt) {
            if load.is_some() || lds.is_some() {
                let counts =
                    Waitcnt { vm: load.unwrap_or(target.counters.load), lgkm: lds.unwrap_or(target.counters.lds) };
                emit(Op::SWaitcnt, counts.pack(target.generation) as u16);
            }
            if let Some(count) = store {
                emit(Op::SWaitcntVscnt, count.into());
            }
            return;
        }
        for (vector, op) in [(&mut load, Op::SWaitLoadcntDscnt), (&mut store, Op::SWaitStorecntDscnt)] {
            if let (Some(high), Some(low)) = (*vector, lds) {
                emit(op, u16::from_le_bytes([low, high]));
                (*vector, lds) = (None, None);
            }
        }
        let singles = [
            (load, Op::SWaitLoadcnt),
            (store, Op::SWaitStorecnt),
            (lds, Op::SWaitDscnt),
            (scalar, Op::SWaitKmcnt),
            (sample, Op::SWaitSamplecnt),
        ];
        singles.into_iter().filter_map(|(count, op)| Some((op, count?))).for_each(|(op, count)| emit(op, count.into()));
    }
}

/// A vector or LDS load in flight.
#[derive(Clone, Copy, Debug)]
struct Load {
    vgpr: u8,
    dwords: u8,
    queue: Queue,
    age: u8,
}

impl Load {
    fn registers(self) -> Registers {
        Registers::of(Operand::Vgpr(self.vgpr), self.dwords)
    }

    fn fills(self, (operand, dwords): (Operand, u8)) -> bool {
        let end = |first: u8, dwords: u8| u16::from(first) + u16::from(dwords);
        matches!(operand, Operand::Vgpr(first) if u16::from(first) < end(self.vgpr, self.dwords) && u16::from(self.vgpr) < end(first, dwords))
    }
}

#[derive(Debug, Default)]
pub struct InFlight {
    loads: Vec<Load>,
    /// The results of `loads`, and those of scalar loads, for which only a wait for zero will do.
    registers: Registers,
    /// The queues that may hold something. Without a fence in the kernel, only the scalar one matters.
    busy: Queues,
}

impl State for InFlight {
    fn merge(&mut self, other: &Self) -> bool {
        let mut grew = other.busy.0 & !self.busy.0 != 0 || other.registers.scalars() & !self.registers.scalars() != 0;
        self.busy.0 |= other.busy.0;
        self.registers |= other.registers;
        for load in &other.loads {
            grew |= self.track(*load);
        }
        grew
    }

    fn clear(&mut self) {
        self.loads.clear();
        (self.registers, self.busy) = (Registers::EMPTY, Queues::NONE);
    }
}

impl InFlight {
    /// Records a load in flight. Returns whether the state changed.
    fn track(&mut self, load: Load) -> bool {
        let same = |known: &&mut Load| (known.vgpr, known.dwords, known.queue) == (load.vgpr, load.dwords, load.queue);
        match self.loads.iter_mut().find(same) {
            Some(known) if known.age <= load.age => return false,
            Some(known) => known.age = load.age,
            None => self.loads.push(load),
        }
        true
    }

    /// Tightens `wait` to cover each load that writes a register of `needed`. Those sets can overlap falsely, so
    /// `matters` gives the exact answer for a load.
    fn demand(&self, needed: &Registers, wait: &mut Wait, target: &Target, matters: impl Fn(Load) -> bool) {
        if needed.scalars() & self.registers.scalars() != 0 {
            wait.tighten(Queue::Scalar.counter(target), 0);
        }
        for &load in self.loads.iter().filter(|&&load| load.registers().meets(needed) && matters(load)) {
            wait.tighten(load.queue, load.age);
        }
    }

    fn retire(&mut self, wait: &mut Wait, target: &Target) {
        let scalar_counter = Queue::Scalar.counter(target);
        if self.busy.has(Queue::Scalar) && wait.0[scalar_counter as usize] != Wait::ANY {
            wait.tighten(scalar_counter, 0);
        }
        for queue in QUEUES {
            if wait.0[queue.counter(target) as usize] == 0 {
                self.busy.remove(queue);
            }
        }
        self.loads.retain(|load| load.age < wait.0[load.queue as usize]);
        let scalars = Registers::from_scalars(if self.busy.has(Queue::Scalar) { self.registers.scalars() } else { 0 });
        self.registers = self.loads.iter().fold(scalars, |all, load| all | load.registers());
    }

    fn issue(&mut self, slot: &Slot, has_fence: bool, target: &Target, wave: Wave) {
        let inst = &slot.inst;
        let accesses = inst.op.is(Flags::LOAD.or(Flags::STORE).or(Flags::ATOMIC));
        let queue = match (slot.format, inst.op) {
            (Format::Smem, _) => Queue::Scalar,
            (Format::Ds, _) => Queue::Lds,
            (_, Op::BufferGl0Inv | Op::BufferGl1Inv | Op::BufferInv) => return,
            (_, Op::GlobalInv) => Queue::Load,
            _ if inst.defs[0] == Operand::None => Queue::Store.counter(target),
            (_, op) if op.is(Flags::SAMPLER) && target.counters.sample.is_some() => Queue::Sample,
            _ => Queue::Load,
        };
        if has_fence || queue == Queue::Scalar {
            self.busy.insert(queue);
        }
        self.registers |= slot.writes;
        if accesses || queue == Queue::Lds {
            let oldest = if queue == Queue::Lds { target.counters.lds } else { target.counters.load } - 1;
            self.loads.iter_mut().for_each(|load| load.age += u8::from(load.queue == queue && load.age < oldest));
        }
        if let Operand::Vgpr(vgpr) = inst.defs[0] {
            self.track(Load { vgpr, dwords: inst.def_dwords(0, wave), queue, age: 0 });
        }
    }

    /// Waits before a loop for the earlier loads that it reads. Inside the loop, that wait would also stall on the
    /// loop's own loads in each iteration.
    fn enter_loop(&self, body: &[Slot], wait: &mut Wait, target: &Target) {
        let needed = body.iter().fold(Registers::EMPTY, |all, slot| all | slot.reads);
        self.demand(&needed, wait, target, |_| true);
        for queue in [Queue::Load, Queue::Lds, Queue::Sample] {
            if wait.0[queue as usize] != Wait::ANY {
                wait.tighten(queue, 0);
            }
        }
    }
}

pub fn insert(code: &mut Code, target: &Target, wave: Wave, at_labels: &mut Vec<InFlight>) {
    // A load that goes through a sampler may write its registers before or after one that does not.
    let loads_land_in_order = target.generation < Generation::Gfx12 && !code.has_sample;
    flow::run(code, at_labels, |state, code, at| {
        let slot = &code.slots[at];
        let mut wait = slot.wait;
        let touched = slot.reads | slot.writes;
        if touched.meets(&state.registers) {
            let halves = &code.slots[at..=at + usize::from(matches!(slot.role, Role::DualFirst))];
            let follows_loads = loads_land_in_order && slot.format.is_vmem() && slot.inst.op.info().tied.is_none();
            state.demand(&touched, &mut wait, target, |load| {
                let may_overwrite = follows_loads && load.queue == Queue::Load;
                halves.iter().any(|Slot { inst, .. }| {
                    inst.reads(wave).any(|source| load.fills(source))
                        || !may_overwrite && inst.writes(wave).any(|result| load.fills(result))
                })
            });
        }
        if let Role::Label(label) = slot.role
            && let Some(body) = code.slots.get(at..=code.labels[label.0 as usize].last_branch as usize)
            && !state.registers.is_empty()
        {
            state.enter_loop(body, &mut wait, target);
        }
        let fenced = Queues(slot.drain.0 & state.busy.0);
        if fenced != Queues::NONE {
            let queues = QUEUES.into_iter().filter(|&queue| fenced.has(queue));
            queues.for_each(|queue| wait.tighten(queue.counter(target), 0));
        }
        // A store may overtake a scalar load, which then reads the new value if two bindings share a buffer.
        if state.busy.has(Queue::Scalar)
            && (slot.format == Format::Global || slot.format.is_texture())
            && slot.inst.op.is(Flags::STORE.or(Flags::ATOMIC))
        {
            wait.tighten(Queue::Scalar.counter(target), 0);
        }
        if wait != Wait::NONE {
            state.retire(&mut wait, target);
            code.slots[at].wait = wait;
        }
        let slot = &code.slots[at];
        if slot.format.is_memory() {
            state.issue(slot, code.has_fence, target, wave);
        }
    });
}
