//! CDNA's hazards: pairs of instructions that need a number of wait states between them.

use wavelane_isa::{Flags, Format, Op, Wave};

use super::Recent;
use crate::finish::flow::State;
use crate::finish::registers::{EXEC, M0, Registers, VCC};
use crate::finish::slot::Slot;
use crate::finish::waits::Wait;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Cause {
    /// This VALU instruction wrote the registers, and maybe only a half of them.
    Valu { op: Op, partly: bool },
    /// A load or the SALU wrote them.
    Other,
    /// A store of more than 64 bits read them.
    WideStore,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Event {
    registers: Registers,
    cause: Cause,
    /// The wait states since.
    age: u8,
}

/// The most wait states that any rule asks for.
const LONGEST: u8 = 5;

impl Event {
    /// How many wait states must lie between this event and `slot`.
    fn distance(&self, slot: &Slot, wave: Wave) -> u8 {
        let inst = &slot.inst;
        let (valu, dpp, lane_access) = (slot.format.is_valu(), inst.mods.dpp.is_some(), inst.op.is(Flags::LANE_ACCESS));
        let matrix = inst.op.is(Flags::MATRIX);
        let (scalars, vectors) = (self.registers.scalars(), self.registers.vectors());
        let (reads_vector, writes_vector) = (vectors.meets(&slot.reads), vectors.meets(&slot.writes));
        let read_scalars = scalars & slot.reads.scalars();
        let reads_source =
            |at: usize| self.registers.meets(&Registers::of(inst.srcs[at], inst.src_type(at).dwords(wave)));
        let longest = |rules: &[(bool, u8)]| rules.iter().map(|&(applies, states)| states * u8::from(applies)).max();
        match self.cause {
            Cause::WideStore => longest(&[(valu && writes_vector, 2)]),
            Cause::Other => longest(&[(dpp && reads_vector, 2), (inst.op.is(Flags::READS_M0) && scalars & M0 != 0, 1)]),
            Cause::Valu { op, partly } => longest(&[
                (slot.format.is_vmem() && read_scalars != 0, 5),
                ((slot.format.is_vmem() || dpp) && scalars & EXEC != 0, 5),
                (matrix && scalars & EXEC != 0, 4),
                (lane_access && (scalars & EXEC != 0 || reads_source(1)), 4),
                (inst.op.is(Flags::READS_VCC) && valu && scalars & VCC != 0, 4),
                // A dot product needs no wait states only if it feeds the accumulator of another with the same opcode.
                (
                    op.is(Flags::DOT)
                        && (reads_vector || writes_vector)
                        && (op != inst.op || reads_source(0) || reads_source(1)),
                    3,
                ),
                (valu && read_scalars != 0 || (dpp || matrix) && reads_vector, 2),
                (lane_access && inst.op.is(Flags::SCALAR_RESULT) && reads_vector, 1),
                (valu && reads_vector && op.is(Flags::TRANSCENDENTAL) && !inst.op.is(Flags::TRANSCENDENTAL), 1),
                (valu && partly && (reads_vector || writes_vector), 1),
            ]),
        }
        .unwrap_or(0)
    }
}

/// The registers of an unbroken run of scalar, or of vector, memory instructions.
///
/// After a page fault the hardware may replay the whole run, so none of it may overwrite what any of it reads.
#[derive(Debug, Default)]
struct Run {
    reads: Registers,
    writes: Registers,
}

#[derive(Debug, Default)]
pub struct History {
    events: Recent<Event>,
    runs: [Run; 2],
}

impl State for History {
    fn merge(&mut self, other: &Self) -> bool {
        // A branch ends a run, so a run never continues across a join.
        self.events.merge(&other.events)
    }

    fn clear(&mut self) {
        self.events.clear();
        self.runs = Default::default();
    }
}

impl History {
    pub fn step(&mut self, slot: &mut Slot, wave: Wave) {
        let waits = u8::from(slot.wait != Wait::NONE);
        let touched = slot.reads | slot.writes | Registers::from_scalars(EXEC);
        let related = self.events.0.iter().filter(|event| event.registers.meets(&touched));
        let missing = related.map(|event| event.distance(slot, wave).saturating_sub(event.age + waits)).max();
        slot.nops = slot.nops.max(missing.unwrap_or(0));
        self.extend_run(slot);
        let states = waits + slot.nops + u8::from(slot.issues());
        self.events.0.retain_mut(|event| {
            event.age += states;
            event.age < LONGEST
        });
        let inst = &slot.inst;
        let mut record = |registers: Registers, cause: Cause| self.events.0.push(Event { registers, cause, age: 0 });
        if inst.op.is(Flags::MATRIX) {
            // Its own rules ask for more.
        } else if slot.format.is_valu() {
            let partly = inst.mods.op_sel & 8 != 0 || slot.format == Format::Vop3p;
            record(slot.writes, Cause::Valu { op: inst.op, partly });
        } else if inst.defs[0].is_vgpr() || slot.writes.scalars() & M0 != 0 {
            record(slot.writes, Cause::Other);
        }
        let data_dwords = inst.src_type(1).dwords(wave);
        if slot.format.is_vmem() && data_dwords > 2 {
            record(Registers::of(inst.srcs[1], data_dwords), Cause::WideStore);
        }
    }

    fn extend_run(&mut self, slot: &mut Slot) {
        for (run, belongs) in self.runs.iter_mut().zip([slot.format == Format::Smem, slot.format.is_vmem()]) {
            if belongs && !slot.stalls() && !run.writes.is_empty() {
                let overwrites = (run.writes | slot.writes).meets(&(run.reads | slot.reads));
                slot.nops = u8::from(overwrites || !slot.inst.op.is(Flags::LOAD));
            }
            if slot.stalls() || !belongs && slot.issues() {
                *run = Run::default();
            }
            if belongs {
                run.reads |= slot.reads;
                run.writes |= slot.writes;
            }
        }
    }
}
