//! The hazards that follow a matrix instruction.

use std::collections::BTreeMap;
use std::ops::Range;

use wavelane_isa::{Flags, Format, Inst, Op, Target, Wave};

use super::wait_states::states_of;
use crate::error::{Cause, Outcome};
use crate::step::Step;
use crate::uses::{register_name, span};

/// The registers of A, B, C and D.
pub(super) fn matrix_registers(inst: &Inst, wave: Wave) -> [Range<usize>; 4] {
    let [a, b, c] = [0, 1, 2].map(|at| span(inst.srcs[at], inst.src_type(at).dwords(wave)));
    [a, b, c, span(inst.defs[0], inst.op.info().defs[0].dwords(wave))]
}

/// RDNA's one rule: a WMMA cannot take A or B from the VALU instruction just before it, if that is a WMMA too.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Wmma {
    wave: Wave,
    last_result: Range<usize>,
}

impl Wmma {
    pub fn new(wave: Wave) -> Self {
        Self { wave, last_result: 0..0 }
    }

    pub fn issue(&mut self, step: &Step) -> Outcome {
        if step.inst().op.is(Flags::MATRIX) {
            let [a, b, _, result] = matrix_registers(step.inst(), self.wave);
            if let Some(register) = a.chain(b).find(|register| self.last_result.contains(register)) {
                let name = register_name(register);
                return Cause::Hazard.trap(format!("needs a VALU instruction after the WMMA that wrote {name}"));
            }
            self.last_result = result;
        } else if step.is_valu() {
            self.last_result = 0..0;
        }
        Ok(())
    }
}

/// An MFMA that may still be running.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Running {
    passes: u64,
    result: Range<usize>,
    /// The wait states since it was issued.
    passed: u64,
}

impl Running {
    fn require(&self, states: u64, did: &str, register: usize) -> Outcome {
        let (passed, name) = (self.passed, register_name(register));
        if passed >= states {
            return Ok(());
        }
        Cause::Hazard.trap(format!("needs {states} wait states after an MFMA {did} {name}, but has {passed}"))
    }
}

/// CDNA's rules, whose wait states grow with the MFMA's passes.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Mfma {
    /// Those of a result of 16 by 16, and of 32 by 32.
    passes: [u64; 2],
    /// By register, the last to write it.
    writers: BTreeMap<usize, Running>,
    /// By register, the last to read it as C.
    readers: BTreeMap<usize, Running>,
}

impl Mfma {
    pub fn new(target: &Target) -> Self {
        let passes = [Op::VMfmaF32Tile16F16, Op::VMfmaF32Tile32F16].map(|op| target.matrix_passes(op).into());
        Self { passes, writers: BTreeMap::new(), readers: BTreeMap::new() }
    }

    pub fn issue(&mut self, step: &Step) -> Outcome {
        let (inst, format) = (step.inst(), step.inst().op.format());
        let Some(product) = inst.op.product() else {
            if format.is_valu() || format.is_vmem() || format == Format::Ds {
                self.require_written(step.uses.reads.iter().chain(&step.uses.writes).copied())?;
                for &register in &step.uses.writes {
                    self.readers.get(&register).map_or(Ok(()), |it| it.require(it.passes - 1, "read", register))?;
                }
            }
            self.pass(states_of(inst));
            return Ok(());
        };
        let [a, b, addend, result] = matrix_registers(inst, Wave::W64);
        self.require_written(a.chain(b))?;
        // Only a whole result is forwarded to the next C.
        for (&register, writer) in self.writers.range(addend.clone()).filter(|(_, writer)| writer.result != addend) {
            writer.require(writer.passes + 1, "wrote", register)?;
        }
        self.pass(1);
        let running = Running { passes: self.passes[usize::from(product.size[0] == 32)], result, passed: 0 };
        self.readers.extend(addend.map(|register| (register, running.clone())));
        self.writers.extend(running.result.clone().map(|register| (register, running.clone())));
        Ok(())
    }

    fn require_written(&self, mut registers: impl Iterator<Item = usize>) -> Outcome {
        registers.try_for_each(|register| {
            self.writers.get(&register).map_or(Ok(()), |writer| writer.require(writer.passes + 3, "wrote", register))
        })
    }

    fn pass(&mut self, states: u64) {
        for recent in [&mut self.writers, &mut self.readers] {
            recent.retain(|_, running| {
                running.passed += states;
                running.passed < running.passes + 3
            });
        }
    }
}
