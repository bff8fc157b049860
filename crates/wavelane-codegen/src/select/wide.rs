//! 64-bit integer arithmetic.

use wavelane_ir::{Op as IrOp, Value};
use wavelane_isa::Op::{self, *};
use wavelane_isa::Type;

use super::Selector;
use crate::machine::{Inst, Operand};

impl Selector<'_> {
    pub(super) fn wide_integer(&mut self, value: Value) -> Operand {
        let inst = self.kernel.inst(value);
        let [a, b, _] = inst.args;
        let on_salu = self.plan.is_on_salu(value);
        if inst.op == IrOp::Add && !on_salu {
            for (product, addend) in [(b, a), (a, b)] {
                if let Some((IrOp::Tuple, [low, high, _])) = self.sole(product)
                    && self.plan.uses(high) == 1
                    && self.are_one_product(low, high)
                {
                    let addend = self.pair(addend, Type::B64);
                    return self.multiply_add(high, addend);
                }
            }
        }
        let (scalar, vector) = match inst.op {
            IrOp::Shl => (SLshlB64, VLshlrevB64),
            IrOp::ShrU => (SLshrB64, VLshrrevB64),
            IrOp::ShrS => (SAshrI64, VAshrrevI64),
            op => return self.wide_sum(&self.words(a), &self.words(b), op == IrOp::Sub, on_salu),
        };
        let (shifted, amount) = (self.pair(a, Type::B64), self.get(b));
        if on_salu {
            return self.salu(scalar, [shifted, amount]);
        }
        self.valu(vector, [amount, shifted])
    }

    pub(super) fn wide_sum(&mut self, a: &[Operand], b: &[Operand], subtracts: bool, on_salu: bool) -> Operand {
        if on_salu {
            let ops = if subtracts { [SSubU32, SSubbU32] } else { [SAddU32, SAddcU32] };
            return self.word_by_word(2, |this, at| this.salu(ops[at], [a[at], b[at]]));
        }
        let [low, high] = if subtracts { [VSubCoU32, VSubCoCiU32] } else { [VAddCoU32, VAddCoCiU32] };
        let (sum, carry) = ([self.new_vector(1), self.new_vector(1)], self.new_lane_mask());
        self.push_valu(Inst { defs: [sum[0], carry], ..Inst::new(low, sum[0], [a[0], b[0]]) });
        let defs = [sum[1], self.unread_mask()];
        self.push_valu(Inst { defs, ..Inst::new(high, sum[1], [a[1], b[1], carry]) });
        self.collect(self.vector_class, &sum)
    }

    /// Whether these are the two words of one product, which the slow vector multiplier would work out twice.
    fn are_one_product(&self, low: Value, high: Value) -> bool {
        let (low_inst, high_inst) = (self.kernel.inst(low), self.kernel.inst(high));
        let [a, b, _] = high_inst.args;
        let is_high = matches!(high_inst.op, IrOp::MulHighU | IrOp::MulHighS) && !self.plan.is_scalar(high);
        is_high && low_inst.op == IrOp::Mul && low_inst.args[..2] == [a, b] && !self.fits_24_bits([a, b])
    }

    /// Makes the upper word of a product together with the lower one, if that comes just before it.
    pub(super) fn multiply_with_low_word(&mut self, high: Value) -> Option<Operand> {
        let low = Value(high.0 - 1);
        if !self.are_one_product(low, high) || self.plan.is_scalar(low) {
            return None;
        }
        let product = self.multiply_add(high, Operand::ZERO);
        self.held[low.index()].operand = product.word(0);
        Some(product.word(1))
    }

    fn multiply_add(&mut self, high: Value, addend: Operand) -> Operand {
        let op = if self.kernel.inst(high).op == IrOp::MulHighU { VMadU64U32 } else { VMadI64I32 };
        let [a, b, _] = self.operands(high);
        let defs = [self.new_vector(2), self.unread_mask()];
        self.push_valu(Inst { defs, ..Inst::new(op, defs[0], [a, b, addend]) });
        defs[0]
    }

    /// The low 64 bits of a product.
    pub(super) fn wide_product(&mut self, a: Operand, b: Operand) -> Operand {
        let mut part = |op: Op, x: usize, y: usize| self.valu(op, [a.word(x), b.word(y)]);
        let upper = [part(VMulHiU32, 0, 0), part(VMulLoU32, 0, 1), part(VMulLoU32, 1, 0)];
        let product = [part(VMulLoU32, 0, 0), self.valu(VAdd3U32, upper)];
        self.collect(self.vector_class, &product)
    }

    fn unread_mask(&mut self) -> Operand {
        if self.target.null_register { Operand::NULL } else { self.new_lane_mask() }
    }
}
