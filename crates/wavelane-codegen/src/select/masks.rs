//! The execution mask: what is known about it, and the instructions that work on masks.

use wavelane_ir::Interface;
use wavelane_isa::{Op, Wave};

use super::Selector;
use crate::machine::{Class, Inst, Operand};

/// Scalar instructions that are as wide as the wave.
pub struct MaskOps {
    pub copy: Op,
    pub and: Op,
    pub and_not: Op,
    pub or: Op,
    pub or_not: Op,
    pub xor: Op,
    pub not: Op,
    pub select: Op,
    pub differs: Op,
    pub first_set: Op,
    pub test_bit: Op,
    pub and_save: Op,
    pub or_save: Op,
}

impl MaskOps {
    pub fn of(wave: Wave) -> &'static Self {
        match wave {
            Wave::W32 => &Self {
                copy: Op::SMovB32,
                and: Op::SAndB32,
                and_not: Op::SAndNot1B32,
                or: Op::SOrB32,
                or_not: Op::SOrNot1B32,
                xor: Op::SXorB32,
                not: Op::SNotB32,
                select: Op::SCselectB32,
                differs: Op::SCmpLgU32,
                first_set: Op::SCtzI32B32,
                test_bit: Op::SBitcmp1B32,
                and_save: Op::SAndSaveexecB32,
                or_save: Op::SOrSaveexecB32,
            },
            Wave::W64 => &Self {
                copy: Op::SMovB64,
                and: Op::SAndB64,
                and_not: Op::SAndNot1B64,
                or: Op::SOrB64,
                or_not: Op::SOrNot1B64,
                xor: Op::SXorB64,
                not: Op::SNotB64,
                select: Op::SCselectB64,
                differs: Op::SCmpLgU64,
                first_set: Op::SCtzI32B64,
                test_bit: Op::SBitcmp1B64,
                and_save: Op::SAndSaveexecB64,
                or_save: Op::SOrSaveexecB64,
            },
        }
    }
}

/// The lanes that are on. They are never none: code that no lane needs is skipped.
#[derive(Clone, Copy)]
pub struct Lanes {
    /// Two places with one id run the same lanes.
    pub id: u32,
    /// A register or constant that equals EXEC, if there is one yet.
    pub copy: Operand,
}

impl Lanes {
    /// Zero stands for no known set of lanes.
    pub const FIRST_ID: u32 = 1;

    pub fn at_launch(interface: &Interface) -> Self {
        let fills_its_waves = interface.workgroup_size.iter().product::<u32>() % interface.wave_size == 0;
        Self { id: Self::FIRST_ID, copy: if fills_its_waves { Operand::ONES } else { Operand::NONE } }
    }

    pub fn are_all_on(self) -> bool {
        self.copy == Operand::ONES
    }
}

impl Selector<'_> {
    pub(super) fn forget_lanes(&mut self) {
        self.lane_ids += 1;
        self.lanes = Lanes { id: self.lane_ids, copy: Operand::NONE };
    }

    pub(super) fn new_mask(&mut self) -> Operand {
        self.code.new_register(Class::Scalar, self.wave.mask_dwords().into())
    }

    pub(super) fn copy_mask(&mut self, mask: Operand) -> Operand {
        let copy = self.new_mask();
        self.push(Inst::copy(copy, mask));
        copy
    }

    /// Something that keeps the present value of EXEC.
    pub(super) fn saved_exec(&mut self) -> Operand {
        if self.lanes.copy == Operand::NONE {
            self.lanes.copy = self.copy_mask(Operand::EXEC);
        }
        self.lanes.copy
    }

    pub(super) fn set_exec(&mut self, mask: Operand) {
        self.push(Inst::copy(Operand::EXEC, mask));
        // The copy may later be fused with a save of EXEC into `s_or_saveexec`, which writes SCC.
        self.scc = None;
    }

    /// Runs `work` with every lane on. It gets the mask of the lanes that were on, unless that was all of them.
    pub(super) fn with_all_lanes<T>(&mut self, work: impl FnOnce(&mut Self, Option<Operand>) -> T) -> T {
        if self.lanes.are_all_on() {
            return work(self, None);
        }
        let active = self.saved_exec();
        self.set_exec(Operand::ONES);
        self.vector_class = Class::WholeWave;
        let result = work(self, Some(active));
        self.vector_class = Class::Vector;
        self.set_exec(active);
        result
    }
}
