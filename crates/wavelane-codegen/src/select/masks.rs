//! The execution mask: what is known about it, and how it is saved and set.

use wavelane_ir::Interface;

use super::Selector;
use crate::machine::{Class, Inst, Operand};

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
        self.code.new_value(Class::Scalar, self.wave.mask_dwords().into())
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
