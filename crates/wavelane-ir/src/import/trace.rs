//! Follows SPIR-V results through the passes, by storing each to its id in a memory that nothing else uses.

use crate::{Access, Address, Builder, Coherence, Kernel, Op, Space, Ty, Value};

pub(super) fn probe(builder: &mut Builder, id: u32, mut value: Value) {
    if builder.ty(value) == Ty::Bool {
        let [one, zero] = [1, 0].map(|word| builder.constant(word));
        value = builder.select(value, one, zero);
    }
    let bytes = 4 * builder.ty(value).words() as u8;
    let access = Access { space: Space::Private, bytes, align: 4, coherence: Coherence::Device };
    let address = Address { base: None, offset: builder.constant(id), imm: 0 };
    builder.store(access, address, value);
}

impl Kernel {
    /// With [`crate::Options::trace`], each scalar of each SPIR-V result with its id, once for each copy of its code.
    pub fn traced(&self) -> impl Iterator<Item = (u32, Value)> {
        self.insts.iter().filter_map(|inst| match inst.op {
            Op::Store(Access { space: Space::Private, coherence: Coherence::Device, .. }) => {
                Some((self.constant(inst.args[0])?.wrapping_add(inst.imm), inst.args[1]))
            }
            _ => None,
        })
    }
}
