//! Local arrays in VGPRs, which an SGPR indexes.

use wavelane_ir::{Divergence, Kernel, Op as IrOp, Space, Value};
use wavelane_isa::Op;

use super::Selector;
use crate::Error;
use crate::machine::{Class, Inst, Operand};

/// The optimiser proves each index uniform early on. A later pass must not have made one divergent.
pub fn check_array_indices(kernel: &Kernel, divergence: &Divergence) -> Result<(), Error> {
    let diverges = |inst: &wavelane_ir::Inst| {
        matches!(inst.op, IrOp::Load(access) | IrOp::Store(access) if access.space == Space::Registers)
            && divergence.is_divergent(inst.memory_operands().offset)
    };
    if kernel.interface.array_words > 0 && kernel.insts.iter().any(diverges) {
        return Err(Error::Bug("an array in registers has a divergent index".into()));
    }
    Ok(())
}

impl Selector<'_> {
    /// The word that an access counts from, and its index unless that is a constant.
    fn array_word(&mut self, access: Value) -> (Operand, Option<Operand>) {
        let inst = self.kernel.inst(access);
        let index = self.scalar(inst.memory_operands().offset);
        let word = Operand::numbered(Class::Array, inst.imm + index.as_const().unwrap_or(0));
        (word, (!index.is_const()).then(|| self.in_sgprs(index)))
    }

    pub(super) fn load_from_array(&mut self, load: Value) -> Operand {
        let (word, index) = self.array_word(load);
        let copy = Inst::copy(Operand::NONE, word);
        self.vector_word(index.map_or(copy, |index| Inst::new(Op::VMovrelsB32, Operand::NONE, [word, index])))
    }

    pub(super) fn store_to_array(&mut self, store: Value) {
        let (word, index) = self.array_word(store);
        let data = self.get(self.kernel.inst(store).memory_operands().data.expect("a store has data"));
        let data = if data.class == Class::Ttmp { self.in_vgprs(data) } else { data };
        self.push(index.map_or(Inst::copy(word, data), |index| Inst::new(Op::VMovreldB32, word, [data, index])));
    }
}
