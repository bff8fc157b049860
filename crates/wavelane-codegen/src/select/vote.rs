//! Operations on the set of active lanes.

use wavelane_ir::{Ty, Value};
use wavelane_isa::{Op, Type, Wave};

use super::Selector;
use crate::machine::{Class, Operand};

impl Selector<'_> {
    pub(super) fn lane_id(&mut self) -> Operand {
        self.bits_below(&[Operand::ONES; 2][..self.wave.mask_dwords().into()])
    }

    pub(super) fn count_below(&mut self, ballot: Value) -> Operand {
        self.bits_below(&self.words(ballot))
    }

    fn bits_below(&mut self, mask: &[Operand]) -> Operand {
        let halves = mask.iter().zip([Op::VMbcntLoU32B32, Op::VMbcntHiU32B32]);
        halves.fold(Operand::ZERO, |count, (&half, op)| self.valu(op, [half, count]))
    }

    pub(super) fn inverse_ballot(&mut self, ballot: Value) -> Operand {
        if !self.divergence.is_divergent(ballot) {
            return self.gather(&self.words(ballot), Class::Scalar);
        }
        let lane = self.lane_id();
        let shifted = match self.wave {
            Wave::W32 => self.valu(Op::VLshrrevB32, [lane, self.get(ballot)]),
            Wave::W64 => {
                let bits = self.pair(ballot, Type::B64);
                self.valu(Op::VLshrrevB64, [lane, bits])
            }
        };
        let bit = self.valu(Op::VAndB32, [Operand::constant(1), shifted.word(0)]);
        self.valu(Op::VCmpNeU32, [Operand::ZERO, bit])
    }

    pub(super) fn any(&mut self, value: Value) -> Operand {
        self.test_any(self.kernel.inst(value).args[0]);
        self.bool_from_scc(value)
    }

    pub(super) fn read_first(&mut self, value: Value) -> Operand {
        let inst = self.kernel.inst(value);
        if !self.divergence.is_divergent(inst.args[0]) {
            return if inst.ty == Ty::Bool { self.scalar_bool(inst.args[0]) } else { self.scalar(inst.args[0]) };
        }
        if inst.ty != Ty::Bool {
            // An earlier copy of the word will not do, as another lane may be first by now.
            return self.first_lane(self.get(inst.args[0]));
        }
        let first = self.salu(self.masks.first_set, [Operand::EXEC]);
        self.salu(self.masks.test_bit, [self.get(inst.args[0]), first]);
        self.bool_from_scc(value)
    }
}
