//! Matrix products, and the bundles that they take.

use wavelane_ir::{Element, Op as IrOp, Tile, Value};
use wavelane_isa::Modifiers;

use super::Selector;
use crate::machine::{Class, Inst, Operand};

impl Selector<'_> {
    /// The words of a value in consecutive VGPRs, however many they are. Unlike [`Self::vector`], this shares no copy with
    /// another value, as a part of two tuples would have to be copied into one of them.
    pub(super) fn side_by_side(&mut self, value: Value) -> Operand {
        let (whole, count) = (self.get(value), self.kernel.inst(value).ty.words());
        if whole.is_vector() {
            return whole;
        }
        let mut parts = [Operand::NONE; 4];
        for (first, part) in (0..count).step_by(4).zip(&mut parts) {
            let words: [Operand; 4] = std::array::from_fn(|at| self.word(value, (first + at).min(count - 1)));
            let words = &words[..count.min(4)];
            *part = match words[0].is_vector() && self.is_aligned_run(words) {
                true => words[0].part(0, words.len()),
                false => self.collect(Class::Vector, words),
            };
        }
        self.collect(Class::Vector, &parts[..count.div_ceil(4)])
    }

    pub(super) fn matrix_product(&mut self, value: Value, tile: Tile) -> Operand {
        let op = self.target.matrix_op(tile.side.into(), tile.a, tile.b, tile.accumulator);
        let op = op.expect("the importer takes only the target's products");
        let [a, b, sum] = self.kernel.inst(value).args;
        let constant = self.splat(sum).filter(|&bits| self.target.takes_constant(op, 2, bits));
        let [a, b] = [a, b].map(|factor| self.side_by_side(factor));
        let c = constant.map_or_else(|| self.side_by_side(sum), Operand::constant);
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
