//! The registers that an instruction touches, as the wait and hazard checks see them.

use std::ops::Range;

use wavelane_isa::{Decoded, Flags, Format, Op, Operand, Type, Wave};

use crate::access::used_address;
use crate::registers::{EXEC, FIRST_TTMP, M0, SCALARS, VCC};

/// Registers are numbered in one series: the scalar ones, then the VGPRs.
pub(crate) fn register_name(register: usize) -> String {
    match register {
        SCALARS.. => format!("v{}", register - SCALARS),
        EXEC.. => "exec".into(),
        M0 => "m0".into(),
        FIRST_TTMP.. => format!("ttmp{}", register - FIRST_TTMP),
        VCC.. => "vcc".into(),
        _ => format!("s{register}"),
    }
}

pub(crate) fn span(operand: Operand, dwords: u8) -> Range<usize> {
    let first = match operand {
        Operand::Vgpr(number) => Some(SCALARS + usize::from(number)),
        _ => operand.scalar_index().map(usize::from),
    };
    first.map_or(0..0, |first| first..first + usize::from(dwords))
}

/// The scalar registers among `registers`, one bit each.
pub(crate) fn scalar_set(registers: impl IntoIterator<Item = usize>) -> u128 {
    registers.into_iter().filter(|&register| register < SCALARS).fold(0, |set, register| set | 1 << register)
}

#[derive(Default)]
pub(crate) struct Uses {
    pub reads: Vec<usize>,
    pub writes: Vec<usize>,
    /// The VGPR sources, operand by operand.
    pub vector_sources: Vec<Range<usize>>,
    pub scalar_reads: u128,
    pub scalar_writes: u128,
    /// The scalar registers read as a lane mask.
    pub mask_reads: u128,
}

impl Uses {
    /// EXEC counts as read only where it is an operand.
    pub fn new(decoded: &Decoded, wave: Wave) -> Self {
        let mut uses = Self::default();
        for inst in std::iter::once(&decoded.inst).chain(&decoded.dual) {
            // A load of half a register keeps the other half without reading it.
            let kept = inst.op.info().tied.filter(|_| inst.op.is(Flags::LOAD));
            let mut sources = 0..4;
            if inst.op.format() == Format::Image {
                uses.reads.extend(used_address(decoded).iter().map(|&vgpr| SCALARS + usize::from(vgpr)));
                sources = 1..3;
            }
            for index in sources.filter(|&index| Some(index as u8) != kept) {
                let ty = inst.src_type(index);
                let registers = span(inst.srcs[index], inst.src_dwords(index, wave));
                if registers.start >= SCALARS {
                    uses.vector_sources.push(registers.clone());
                } else if ty == Type::Mask {
                    uses.mask_reads |= scalar_set(registers.clone());
                }
                uses.reads.extend(registers);
            }
            uses.writes.extend(inst.writes(wave).flat_map(|(def, dwords)| span(def, dwords)));
            let implicit = |flag, operand, dwords| if inst.op.is(flag) { span(operand, dwords) } else { 0..0 };
            uses.reads.extend(implicit(Flags::READS_VCC, Operand::Vcc, wave.mask_dwords()));
            uses.reads.extend(implicit(Flags::READS_M0, Operand::M0, 1));
            uses.writes.extend(implicit(Flags::WRITES_EXEC, Operand::Exec, wave.mask_dwords()));
            if inst.op == Op::VSwapB32 {
                uses.reads.extend(span(inst.defs[0], 1));
            }
        }
        uses.scalar_reads = scalar_set(uses.reads.iter().copied());
        uses.scalar_writes = scalar_set(uses.writes.iter().copied());
        uses
    }

    pub fn writes_exec(&self) -> bool {
        self.scalar_writes >> EXEC != 0
    }
}
