//! Constants, which are built on their first use.

use spirv::{Decoration, Op};
use wavelane_spirv::Id;
use wavelane_spirv::raw::Inst;

use super::types::{Kind, MatrixLayout, TypeId};
use super::values::{Entry, Object, Operation};
use super::{Import, Result, limits};

impl<'a> Import<'a> {
    /// Defines an id that waits for its first use.
    #[inline(never)]
    pub(super) fn first_use(&mut self, id: Id) -> Result<Entry> {
        let inst = self.module.get(id).filter(|inst| inst.ty() != 0);
        let inst = inst.ok_or_else(|| self.misuse(id, Entry::Missing, "a value"))?;
        let ty = self.type_id(inst.ty())?;
        let entry = match (inst.op(), self.ty(ty).kind, self.ty(ty).scalar) {
            (Some(Op::Variable | Op::UntypedVariableKHR), ..) => self.shared_variable_on_demand(inst)?,
            (Some(Op::Undef), ..) => Entry::Object(self.undefined(ty)?),
            (Some(Op::Constant), Kind::Scalar, Some(scalar)) => {
                let object = self.new_object(ty);
                self.push(self.emit.constant(scalar, literal(inst)).value);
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

    pub(super) fn specialised_operation(&mut self, inst: Inst<'a>) -> Result {
        let operation = Operation { id: inst.id(), ty: self.type_id(inst.ty())?, operands: inst.operands_from(1) };
        self.set_origin(inst.offset());
        self.pure(inst.enumerant(0, Op::from_u32)?, operation)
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
            let place = data[start..].iter_mut().skip(leaf.offset as usize).take(leaf.scalar.bytes() as usize);
            place.zip(bits.to_le_bytes()).for_each(|(place, byte)| *place = byte);
        }
        self.work += self.launch.tables.len() / 16;
        self.launch.tables.push((id, ty, start as u32));
        self.recycle(leaves);
        self.state.values.spare_bits = bits;
        Ok(start as u32)
    }

    /// The scalars of a constant whose type is within the limit on composites.
    fn constant_bits(&mut self, id: Id, ty: TypeId) -> Result<Vec<u64>> {
        let mut bits = std::mem::take(&mut self.state.values.spare_bits);
        bits.clear();
        self.flatten(id, ty, &mut bits)?;
        Ok(bits)
    }

    fn flatten(&mut self, id: Id, ty: TypeId, bits: &mut Vec<u64>) -> Result {
        let inst = self.module.def(id)?;
        let (op, start, count) = (self.module.known_op(inst)?, bits.len(), self.ty(ty).count as usize);
        match op {
            Op::Constant => bits.push(literal(inst)),
            Op::ConstantTrue | Op::ConstantFalse => bits.push((op == Op::ConstantTrue).into()),
            Op::SpecConstant => bits.push(self.specialisation(id).unwrap_or(literal(inst))),
            Op::SpecConstantTrue | Op::SpecConstantFalse => {
                bits.push(self.specialisation(id).map_or(op == Op::SpecConstantTrue, |given| given != 0).into());
            }
            Op::ConstantNull | Op::Undef => bits.resize(start + count, 0),
            Op::ConstantComposite | Op::SpecConstantComposite => {
                for (index, &part) in (0..).zip(inst.operands()) {
                    self.flatten(part, self.part(ty, index)?.0, bits)?;
                }
            }
            Op::ConstantCompositeReplicateEXT | Op::SpecConstantCompositeReplicateEXT => {
                for index in 0..self.part_count(ty) {
                    self.flatten(inst.operand(0)?, self.part(ty, index)?.0, bits)?;
                }
            }
            Op::SpecConstantOp => match self.state.values.entry(id) {
                Entry::Object(object) => {
                    let builder = self.builder();
                    let known = |&value| builder.as_constant(value).map(u64::from).or(builder.as_constant64(value));
                    bits.extend(self.scalars(object).iter().map(|value| known(value).unwrap_or_default()));
                }
                other => return Err(self.misuse(id, other, "a constant")),
            },
            _ if self.module.function_at(inst.offset()).is_some() => {
                return Err(self.misuse(id, Entry::Missing, "a value"));
            }
            _ => return Err(self.unsupported_instruction(inst.name())),
        }
        if bits.len() - start == count { Ok(()) } else { Err(inst.error("does not fit its type").into()) }
    }

    fn specialisation(&self, id: Id) -> Option<u64> {
        let given = &self.options.specialisations;
        given.iter().rfind(|given| self.module.decoration(id, Decoration::SpecId) == Some(given.0)).map(|given| given.1)
    }
}

fn literal(inst: Inst<'_>) -> u64 {
    inst.operands().iter().take(2).rfold(0, |bits, &word| bits << 32 | u64::from(word))
}
