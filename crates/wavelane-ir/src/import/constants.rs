//! Constants, which are built on their first use.

use spirv::Op;
use wavelane_spirv::Id;
use wavelane_spirv::resolved::{Constant, Value};

use super::types::{MatrixLayout, TypeId};
use super::values::{Entry, Object};
use super::{Error, Import, Result, limits};

impl<'a> Import<'a> {
    /// Defines an id that waits for its first use.
    #[inline(never)]
    pub(super) fn first_use(&mut self, id: Id) -> Result<Entry> {
        let inst = self.module.get(id).filter(|inst| inst.ty() != 0);
        let inst = inst.ok_or_else(|| self.misuse(id, Entry::Missing, "a value"))?;
        let ty = self.type_id(inst.ty())?;
        let entry = match (inst.op(), self.resolved.find_constant(id).map(|found| self.resolved[found])) {
            (Some(Op::Variable | Op::UntypedVariableKHR), _) => self.shared_variable_on_demand(inst)?,
            (Some(Op::Undef), _) => Entry::Object(self.undefined(ty)?),
            (_, Some(Constant { value: Value::Number(number), .. }))
                if let (1, Some(scalar)) = (self.ty(ty).count, self.scalar_in(ty)) =>
            {
                let object = self.new_object(ty);
                self.push(self.emit.constant(scalar, number.bits).value);
                Entry::Object(object)
            }
            _ => Entry::Object(self.constant(id, ty)?),
        };
        self.state.values.set_global(id, entry);
        Ok(entry)
    }

    pub(super) fn undefined(&mut self, ty: TypeId) -> Result<Object> {
        let (object, leaves) = (self.new_object(ty), self.leaves(ty, MatrixLayout::default())?);
        for leaf in &leaves {
            let value = self.builder().undef(leaf.scalar.ty());
            self.push(value);
        }
        self.recycle(leaves);
        Ok(object)
    }

    fn constant(&mut self, id: Id, ty: TypeId) -> Result<Object> {
        let (leaves, bits) = (self.leaves(ty, MatrixLayout::default())?, self.constant_bits(id, ty)?);
        let object = self.new_object(ty);
        for (leaf, &bits) in leaves.iter().zip(&bits) {
            self.push(self.emit.constant(leaf.scalar, bits).value);
        }
        self.recycle(leaves);
        self.state.values.spare_bits = bits;
        Ok(object)
    }

    /// Lays a constant out in the kernel's constant data, once however many variables hold it, and gives its offset.
    pub(super) fn constant_table(&mut self, id: Id, ty: TypeId) -> Result<u32> {
        if let Some(&(_, _, start)) = self.launch.tables.iter().find(|table| (table.0, table.1) == (id, ty)) {
            return Ok(start);
        }
        let (leaves, bits) = (self.leaves(ty, MatrixLayout::default())?, self.constant_bits(id, ty)?);
        let mut builder = self.builder();
        let data = &mut builder.interface.constant_data;
        let start = data.len().next_multiple_of(16);
        let end = start + self.ty(ty).bytes as usize;
        if end > limits::CONSTANT_DATA_BYTES {
            return Err(self.limit(format_args!("constant arrays take over {} bytes", limits::CONSTANT_DATA_BYTES)));
        }
        data.resize(end.next_multiple_of(4), 0);
        for (leaf, bits) in leaves.iter().zip(&bits) {
            let place = data.get_mut(start + leaf.offset as usize..).unwrap_or_default();
            match (leaf.scalar.bytes(), place.first_chunk_mut()) {
                (4, Some(word)) => *word = (*bits as u32).to_le_bytes(),
                (bytes, _) => {
                    place.iter_mut().zip(bits.to_le_bytes()).take(bytes as usize).for_each(|(to, byte)| *to = byte)
                }
            }
        }
        self.work += self.launch.tables.len() / 16;
        self.launch.tables.push((id, ty, start as u32));
        self.recycle(leaves);
        self.state.values.spare_bits = bits;
        Ok(start as u32)
    }

    /// The scalars of a constant whose type is within the limit on composites.
    fn constant_bits(&mut self, id: Id, ty: TypeId) -> Result<Vec<u64>> {
        let inst = self.module.def(id)?;
        let constant = match self.resolved.find_constant(id) {
            Some(constant) => self.resolved[constant],
            None if self.module.function_at(inst.offset()).is_some() => {
                return Err(self.misuse(id, Entry::Missing, "a value"));
            }
            None => return Err(self.unsupported_instruction(self.module.known_op(inst).map(|_| inst.name())?)),
        };
        self.expect_type(self.type_id(inst.ty())?, ty)?;
        let mut bits = std::mem::take(&mut self.state.values.spare_bits);
        bits.clear();
        self.resolved.flatten(constant, &mut bits).map_err(Error::of_declaration)?;
        if bits.len() == self.ty(ty).count as usize {
            Ok(bits)
        } else {
            Err(inst.error("does not fit its type").into())
        }
    }
}
