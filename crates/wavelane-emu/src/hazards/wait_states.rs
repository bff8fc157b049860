//! CDNA's hazards: pairs of instructions that need a number of wait states between them.

use std::collections::BTreeMap;

use wavelane_isa::{Encoding, Flags, Format, Inst, Op, Part};

use crate::error::{Cause, Outcome};
use crate::registers::{EXEC, M0, SCALARS, VCC};
use crate::step::Step;
use crate::uses::{register_name, span};

/// What the first instruction of a pair did to a register.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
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

/// The most wait states that any rule asks for.
const LONGEST_RULE: u64 = 5;

/// The wait states that an instruction puts between its neighbours.
pub(super) fn states_of(inst: &Inst) -> u64 {
    if inst.op == Op::SNop { 1 + (inst.mods.offset & 15) as u64 } else { 1 }
}

#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub(super) struct WaitStates {
    /// For each recent event and its register, the wait states since.
    events: BTreeMap<(Event, usize), u64>,
    /// The dot product behind each `DotWrite`.
    dots: BTreeMap<usize, Op>,
}

impl WaitStates {
    pub fn issue(&mut self, step: &Step) -> Outcome {
        self.check(step)?;
        let states = states_of(step.inst());
        self.events.retain(|_, passed| {
            *passed += states;
            *passed < LONGEST_RULE
        });
        self.dots.retain(|&register, _| self.events.contains_key(&(Event::DotWrite, register)));
        self.record(step);
        Ok(())
    }

    fn require(&self, states: u64, event: Event, register: usize) -> Outcome {
        debug_assert!(states <= LONGEST_RULE);
        let passed = self.events.get(&(event, register)).copied().unwrap_or(LONGEST_RULE);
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
                if self.dots.get(&register) != Some(&inst.op) || is_factor {
                    self.require(3, Event::DotWrite, register)?;
                }
            }
        }
        if format.is_valu() { self.check_valu(step) } else { Ok(()) }
    }

    fn check_valu(&self, step: &Step) -> Outcome {
        let (inst, uses) = (step.inst(), &step.uses);
        let (dpp, lane_access) = (inst.mods.dpp.is_some(), inst.op.is(Flags::LANE_ACCESS));
        let is_mfma = inst.op.is(Flags::MATRIX);
        if dpp || lane_access || is_mfma {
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
            let states = if dpp || is_mfma || register < SCALARS { 2 } else { reads_one_lane.into() };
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
            (Event::ValuWrite, step.is_valu() && !inst.op.is(Flags::MATRIX)),
            (Event::SaluWrite, inst.op.format().is_salu()),
            (Event::TranscendentalWrite, inst.op.is(Flags::TRANSCENDENTAL)),
            (Event::PartialWrite, partial),
            (Event::DotWrite, inst.op.is(Flags::DOT)),
        ];
        for &register in &step.uses.writes {
            for (event, _) in happened.into_iter().filter(|&(_, happened)| happened) {
                self.events.insert((event, register), 0);
            }
            if inst.op.is(Flags::DOT) {
                self.dots.insert(register, inst.op);
            }
        }
        if inst.op.format().is_vmem() {
            for data in step.uses.vector_sources.iter().filter(|source| source.len() > 2) {
                self.events.extend(data.clone().map(|register| ((Event::WideStoreRead, register), 0)));
            }
        }
    }
}
