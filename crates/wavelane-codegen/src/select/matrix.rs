//! Matrix products, and the long tuples that they take.

use wavelane_ir::{Element, Op as IrOp, Tile, Value};
use wavelane_isa::Modifiers;

use super::Selector;
use crate::machine::{Class, Inst, Operand};

impl Selector<'_> {
    /// The words of a value side by side in VGPRs, however many they are.
    pub(super) fn long_vector(&mut self, value: Value) -> Operand {
        let (whole, words) = (self.get(value), self.kernel.inst(value).ty.words());
        if words <= 4 {
            return self.vector(value);
        } else if whole.is_vector() {
            return whole;
        }
        let mut quarters = [Operand::NONE; 4];
        for (first, quarter) in (0..words).step_by(4).zip(&mut quarters) {
            let words: [Operand; 4] = std::array::from_fn(|at| self.word(value, first + at));
            // A part that two tuples shared would have to be copied into one of them.
            *quarter = match words[0].is_vector() && self.is_aligned_run(&words) {
                true => words[0].part(0, 4),
                false => self.collect(Class::Vector, &words),
            };
        }
        self.collect(Class::Vector, &quarters[..words / 4])
    }

    pub(super) fn matrix_product(&mut self, value: Value, tile: Tile) -> Operand {
        let op = self.target.matrix_op(tile.side.into(), tile.a, tile.b, tile.accumulator);
        let op = op.expect("the importer takes only the target's products");
        let [a, b, sum] = self.kernel.inst(value).args;
        let constant = self.splat(sum).filter(|&bits| self.target.takes_constant(op, 2, bits));
        let [a, b] = [a, b].map(|factor| self.long_vector(factor));
        let c = constant.map_or_else(|| self.long_vector(sum), Operand::constant);
        let signs = u8::from(tile.a == Element::I8) | u8::from(tile.b == Element::I8) << 1;
        let mods = Modifiers { neg: if op.is_mfma() { 0 } else { signs }, ..Modifiers::PACKED };
        let mut inst = Inst::new(op, Operand::NONE, [a, b, c]).with(mods);
        // The result lies apart from A and B, and either on C or apart from it too.
        if c.is_vector() && c != a && c != b && self.ends_here(sum) {
            inst = inst.tied_to(c);
        } else {
            inst.constraints.early[0] = true;
        }
        self.finish_valu(inst)
    }

    /// The constant that each word of a value is.
    fn splat(&self, value: Value) -> Option<u32> {
        match (self.kernel.inst(value).op, self.kernel.args(value)) {
            (IrOp::Tuple, [first, rest @ ..]) => {
                self.get(*first).as_const().filter(|_| rest.iter().all(|&word| self.get(word) == self.get(*first)))
            }
            _ => self.get(value).as_const(),
        }
    }

    /// Whether this is the only use of a value, and no loop repeats it.
    fn ends_here(&self, value: Value) -> bool {
        let mut inner = self.frames.iter().rev().take_while(|frame| frame.opener > value);
        self.plan.uses(value) == 1 && !inner.any(|frame| self.kernel.inst(frame.opener).op == IrOp::Loop)
    }
}
