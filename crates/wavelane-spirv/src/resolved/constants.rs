//! The table of constants, with specialisation applied. A composite names its parts, so nesting cannot blow it up.

use std::collections::BTreeMap;
use std::ops::Index;

use spirv::{BuiltIn, Decoration, Op};

use super::{Kind, Resolved, Scalar, TypeId, unsupported};
use crate::raw::{Inst, wide_literal};
use crate::{Error, ErrorKind, Id, Result};

/// A constant's index. [`Resolved::constants`] gives them in order, from 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ConstantId(u32);

impl ConstantId {
    #[inline]
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// A constant of any kind, or an `OpUndef` outside functions.
#[derive(Clone, Copy, Debug)]
pub struct Constant {
    /// 0 for a part that no instruction of its own declares.
    pub id: Id,
    pub ty: TypeId,
    pub value: Value,
}

#[derive(Clone, Copy, Debug)]
pub enum Value {
    /// A scalar, or a null or undefined composite, each of whose scalars is this. Also each word of a cooperative matrix
    /// that is laid out.
    Number(Number),
    /// [`Resolved::parts`] gives them.
    Parts { first: u32, length: u32 },
    /// It could not be worked out, because of the instruction with this result.
    Unknown(Id),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Number {
    /// Zero-extended from the width of its type.
    pub bits: u64,
    /// Whether SPIR-V promises these bits. After `OpUndef` or a division by zero, they are only Wavelane's choice.
    pub is_defined: bool,
}

impl Number {
    pub(super) const UNDEFINED: Self = Self { bits: 0, is_defined: false };

    pub(super) fn new(bits: u64) -> Self {
        Self { bits, is_defined: true }
    }

    pub fn defined(self) -> Option<u64> {
        self.is_defined.then_some(self.bits)
    }
}

/// A scalar that has a `SpecId`. Several may share one.
#[derive(Clone, Copy, Debug)]
pub struct SpecConstant {
    pub spec_id: u32,
    pub id: Id,
    /// `None` for a number of an unknown width or encoding.
    pub scalar: Option<Scalar>,
}

impl Index<ConstantId> for Resolved<'_> {
    type Output = Constant;

    #[inline]
    fn index(&self, constant: ConstantId) -> &Constant {
        &self.constants[constant.index()]
    }
}

impl Resolved<'_> {
    /// Every constant, each after its parts.
    pub fn constants(&self) -> impl ExactSizeIterator<Item = ConstantId> + use<> {
        (0..self.constants.len() as u32).map(ConstantId)
    }

    pub fn spec_constants(&self) -> &[SpecConstant] {
        &self.spec_constants
    }

    #[inline]
    pub fn find_constant(&self, id: Id) -> Option<ConstantId> {
        let index = *self.indices.get(id as usize).filter(|_| id != 0)?;
        (self.constants.get(index as usize)?.id == id).then_some(ConstantId(index))
    }

    /// The constant that `id` declares, or why it declares none.
    #[inline]
    pub fn constant(&self, id: Id) -> Result<Constant> {
        self.find_constant(id).map(|found| self[found]).ok_or_else(|| self.missing(None, id, "a constant"))
    }

    /// The value of the integer constant `id`.
    pub fn integer(&self, id: Id) -> Result<Number> {
        let constant = self.constant(id)?;
        match self[constant.ty].kind {
            Kind::Scalar(Scalar::Int { .. }) => self.number(constant),
            _ => Err(self.module.def(id)?.error("is used as an integer")),
        }
    }

    /// The value of a scalar.
    #[inline]
    pub fn number(&self, constant: Constant) -> Result<Number> {
        match constant.value {
            Value::Number(number) => Ok(number),
            Value::Unknown(culprit) => Err(self.missing(None, culprit, "a constant")),
            Value::Parts { .. } => Err(Error::new(ErrorKind::Damaged, None, "a composite is used as a scalar")),
        }
    }

    /// The parts of a [`Value::Parts`]. A replicated composite has one, which stands for all.
    #[inline]
    pub fn parts(&self, constant: Constant) -> &[ConstantId] {
        match constant.value {
            Value::Parts { first, length } => &self.constant_parts[first as usize..][..length as usize],
            Value::Number(_) | Value::Unknown(_) => &[],
        }
    }

    /// A member or an element, if the constant's type has it.
    #[inline]
    pub fn constant_part(&self, whole: Constant, index: u32) -> Option<Constant> {
        let (ty, _) = self.part(whole.ty, index)?;
        Some(match self.parts(whole) {
            [] => Constant { id: 0, ty, value: whole.value },
            &[only] => self[only],
            parts => self[parts[index as usize]],
        })
    }

    /// Appends the bits of each scalar of a constant, in order. It takes up to [`super::Type::parts`] steps.
    pub fn flatten(&self, constant: Constant, bits: &mut Vec<u64>) -> Result<()> {
        let (mut current, mut open) = (constant, Vec::new());
        loop {
            if let Value::Parts { .. } = current.value {
                // Tables have thousands of scalars, so the leading ones go by a shorter way.
                let start = bits.len();
                for part in self.parts(current) {
                    match &self.constants[part.index()] {
                        Constant { value: Value::Number(number), ty, .. } if self[*ty].count == 1 => {
                            bits.push(number.bits)
                        }
                        _ => break,
                    }
                }
                open.push((current, (bits.len() - start) as u32));
            } else {
                bits.extend(std::iter::repeat_n(self.number(current)?.bits, self[current.ty].count as usize));
            }
            current = loop {
                let Some((whole, next)) = open.last_mut() else { return Ok(()) };
                *next += 1;
                match self.constant_part(*whole, *next - 1) {
                    Some(part) => break part,
                    None => open.pop(),
                };
            };
        }
    }

    pub(super) fn declare_constant(&mut self, op: Op, inst: Inst<'_>, specs: &BTreeMap<u32, u64>) -> Result<()> {
        let (id, ty) = (inst.id(), self.earlier_type(inst, inst.ty())?);
        let value = self.value(op, inst, ty, specs).unwrap_or_else(|error| {
            self.errors.insert(id, error);
            Value::Unknown(id)
        });
        if matches!(self[ty].kind, Kind::Vector(_))
            && self.workgroup_size.is_none()
            && self.module.decoration(id, Decoration::BuiltIn) == Some(BuiltIn::WorkgroupSize as u32)
        {
            self.workgroup_size = Some(id);
        }
        self.indices[id as usize] = self.add_constant(Constant { id, ty, value }).0;
        Ok(())
    }

    #[inline]
    fn value(&mut self, op: Op, inst: Inst<'_>, ty: TypeId, specs: &BTreeMap<u32, u64>) -> Result<Value> {
        let default = match (op, self[ty].kind) {
            (Op::Constant | Op::SpecConstant, Kind::Scalar(_) | Kind::Opaque) => {
                wide_literal(inst.operands().get(..2).unwrap_or(inst.operands()))
            }
            (Op::ConstantTrue | Op::SpecConstantTrue, Kind::Scalar(Scalar::Bool)) => 1,
            (Op::ConstantFalse | Op::SpecConstantFalse, Kind::Scalar(Scalar::Bool)) | (Op::ConstantNull, _) => 0,
            (Op::Constant | Op::ConstantTrue | Op::ConstantFalse, _)
            | (Op::SpecConstant | Op::SpecConstantTrue | Op::SpecConstantFalse, _) => return Err(misfit(inst)),
            (Op::Undef, _) => return Ok(Value::Number(Number::UNDEFINED)),
            (Op::ConstantComposite | Op::SpecConstantComposite, _) => return self.composite(inst, ty, false),
            (Op::ConstantCompositeReplicateEXT | Op::SpecConstantCompositeReplicateEXT, _) => {
                return self.composite(inst, ty, true);
            }
            (Op::SpecConstantOp, _) => return self.evaluate(inst, ty),
            _ => return Err(unsupported(inst, inst.name())),
        };
        let (scalar, mut bits) = (self[ty].scalar, default);
        if matches!(op, Op::SpecConstant | Op::SpecConstantTrue | Op::SpecConstantFalse)
            && let Some(spec_id) = self.module.decoration(inst.id(), Decoration::SpecId)
        {
            self.spec_constants.push(SpecConstant { spec_id, id: inst.id(), scalar });
            bits = specs.get(&spec_id).copied().unwrap_or(default);
        }
        Ok(Value::Number(Number::new(match scalar {
            Some(Scalar::Bool) => (bits != 0).into(),
            Some(scalar) => scalar.truncate(bits),
            None => bits,
        })))
    }

    fn composite(&mut self, inst: Inst<'_>, ty: TypeId, is_replicated: bool) -> Result<Value> {
        let (parts, first) = (inst.operands(), self.constant_parts.len());
        let (length, only_type) = match self[ty].kind {
            Kind::CooperativeMatrix { component } => (1, Some(component)),
            Kind::Vector(elements) | Kind::Matrix(elements) | Kind::Array(elements) => {
                (elements.length, Some(elements.ty))
            }
            Kind::Struct { length, .. } => (length, None),
            _ => return Err(unsupported(inst, format_args!("{} of this type", inst.name()))),
        };
        if parts.len() != if is_replicated { 1 } else { length as usize } {
            return Err(misfit(inst));
        }
        for (index, &id) in parts.iter().enumerate() {
            let part = self.earlier_constant(inst, id)?;
            let fits = match only_type {
                Some(only_type) => self.is_alike(self[part].ty, only_type),
                None if is_replicated => self.is_made_of(ty, self[part].ty),
                None => self.is_alike(self[part].ty, self.members(ty)[index].ty),
            };
            if !fits {
                return Err(misfit(inst));
            }
            self.constant_parts.push(part);
        }
        if let Some(matrix) = self.cooperative_matrix(ty) {
            let number = self.number(self[self.constant_parts[first]])?;
            return Ok(Value::Number(Number { bits: matrix.word_of(number.bits).into(), ..number }));
        }
        Ok(Value::Parts { first: first as u32, length: parts.len() as u32 })
    }

    /// Whether a struct is as large as if each member were a `part`. Looking at each could take quadratic time.
    fn is_made_of(&self, ty: TypeId, part: TypeId) -> bool {
        let repeated = |each: u32| each.saturating_mul(self.part_count(ty));
        (repeated(self[part].count), repeated(self[part].parts).saturating_add(1)) == (self[ty].count, self[ty].parts)
    }

    /// Whether a constant of one type may stand where the other is wanted. Some producers declare a type twice.
    #[inline(always)]
    pub(super) fn is_alike(&self, a: TypeId, b: TypeId) -> bool {
        let shape =
            |ty: TypeId| (self[ty].scalar.map(Scalar::bits), self[ty].count, self[ty].parts, self.part_count(ty));
        a == b || shape(a) == shape(b)
    }

    #[inline]
    pub(super) fn earlier_constant(&self, user: Inst<'_>, id: Id) -> Result<ConstantId> {
        self.find_constant(id).ok_or_else(|| self.missing(Some(user), id, "a constant"))
    }

    #[inline]
    pub(super) fn add_constant(&mut self, constant: Constant) -> ConstantId {
        self.constants.push(constant);
        ConstantId(self.constants.len() as u32 - 1)
    }
}

#[cold]
pub(super) fn misfit(inst: Inst<'_>) -> Error {
    inst.error("has an operand or a result of the wrong type")
}
