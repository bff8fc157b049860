//! CDNA's hazards: pairs of instructions that need a number of wait states between them.

use wavelane_isa::{Encoding, Flags, Format, Op, Part};

use crate::error::{Cause, Outcome};
use crate::registers::{EXEC, M0, SCALARS, VCC};
use crate::step::Step;
use crate::uses::{REGISTERS, register_name, span};

/// What the first instruction of a pair did to a register.
#[derive(Clone, Copy, Debug)]
enum Event {
    ValuWrite,
    SaluWrite,
    TranscendentalWrite,
    PartialWrite,
    DotWrite,
    WideStoreRead,
}

impl Event {
    const DESCRIPTIONS: [&str; 6] = [
        "a VALU instruction wrote",
        "a SALU instruction wrote",
        "a transcendental wrote",
        "an instruction wrote a part of",
        "a dot product wrote",
        "a store of more than 64 bits read",
    ];
}

pub(super) struct WaitStates {
    /// Wait states so far. It starts beyond the longest rule, so that 0 can mean "never".
    clock: u64,
    /// For each event and register, the clock just after it last happened.
    events: [[u64; REGISTERS]; 6],
    /// The last dot product to write each register.
    dots: [Op; REGISTERS],
}

impl WaitStates {
    pub fn new() -> Self {
        Self { clock: 8, events: [[0; REGISTERS]; 6], dots: [Op::VNop; REGISTERS] }
    }

    pub fn issue(&mut self, step: &Step) -> Outcome {
        self.check(step)?;
        let inst = step.inst();
        self.clock += if inst.op == Op::SNop { 1 + (inst.mods.offset & 15) as u64 } else { 1 };
        self.record(step);
        Ok(())
    }

    fn require(&self, states: u64, event: Event, register: usize) -> Outcome {
        let passed = self.clock - self.events[event as usize][register];
        if passed >= states {
            return Ok(());
        }
        let (first, name) = (Event::DESCRIPTIONS[event as usize], register_name(register));
        Cause::Hazard.trap(format!("needs {states} wait states after {first} {name}, but has {passed}"))
    }

    fn check(&self, step: &Step) -> Outcome {
        let (inst, uses) = (step.inst(), &step.uses);
        let format = inst.op.format();
        if step.is_relative {
            self.require(1, Event::SaluWrite, M0)?;
        }
        if format.is_vmem() {
            let mut scalars = uses.reads.iter().filter(|&&register| register < SCALARS);
            scalars.try_for_each(|&register| self.require(5, Event::ValuWrite, register))?;
        }
        if format.is_valu() || format.is_vmem() || format == Format::Ds {
            // Only a chain of like dot products, through their accumulator, runs with no pause.
            let factors = [inst.srcs[0], inst.srcs[1]].map(|source| span(source, 1));
            for &register in uses.reads.iter().chain(&uses.writes) {
                let is_factor = factors.iter().any(|factor| factor.contains(&register));
                if self.dots[register] != inst.op || is_factor {
                    self.require(3, Event::DotWrite, register)?;
                }
            }
        }
        if format.is_valu() { self.check_valu(step) } else { Ok(()) }
    }

    fn check_valu(&self, step: &Step) -> Outcome {
        let (inst, uses) = (step.inst(), &step.uses);
        let (dpp, lane_access) = (inst.mods.dpp.is_some(), inst.op.is(Flags::LANE_ACCESS));
        if dpp || lane_access {
            self.require(if dpp { 5 } else { 4 }, Event::ValuWrite, EXEC)?;
        }
        if inst.op.is(Flags::READS_VCC) {
            self.require(4, Event::ValuWrite, VCC)?;
        }
        if lane_access {
            span(inst.srcs[1], 1).try_for_each(|select| self.require(4, Event::ValuWrite, select))?;
        }
        for &register in &uses.reads {
            let reads_one_lane = lane_access && inst.op.is(Flags::SCALAR_RESULT);
            let states = if dpp || register < SCALARS { 2 } else { reads_one_lane.into() };
            self.require(states, Event::ValuWrite, register)?;
            self.require((!inst.op.is(Flags::TRANSCENDENTAL)).into(), Event::TranscendentalWrite, register)?;
            self.require(1, Event::PartialWrite, register)?;
        }
        for &register in uses.writes.iter().filter(|&&register| register >= SCALARS) {
            // DPP reads its destination, for the lanes that it leaves alone.
            self.require(if step.keeps_dpp_lanes() { 2 } else { 0 }, Event::ValuWrite, register)?;
            self.require(1, Event::PartialWrite, register)?;
            self.require(2, Event::WideStoreRead, register)?;
        }
        Ok(())
    }

    fn record(&mut self, step: &Step) {
        let inst = step.inst();
        let partial = match step.decoded.encoding {
            Encoding::Sdwa(sdwa) => sdwa.dst != Part::Dword,
            _ => inst.op.format() == Format::Valu && inst.mods.op_sel & 8 != 0 || inst.op == Op::VFmaMixhiF16,
        };
        let happened = [
            (Event::ValuWrite, step.is_valu()),
            (Event::SaluWrite, inst.op.format().is_salu()),
            (Event::TranscendentalWrite, inst.op.is(Flags::TRANSCENDENTAL)),
            (Event::PartialWrite, partial),
            (Event::DotWrite, inst.op.is(Flags::DOT)),
        ];
        for &register in &step.uses.writes {
            for (event, _) in happened.into_iter().filter(|&(_, happened)| happened) {
                self.events[event as usize][register] = self.clock;
            }
            if inst.op.is(Flags::DOT) {
                self.dots[register] = inst.op;
            }
        }
        if inst.op.format().is_vmem() {
            for data in step.uses.vector_sources.iter().filter(|source| source.len() > 2) {
                self.events[Event::WideStoreRead as usize][data.clone()].fill(self.clock);
            }
        }
    }
}
