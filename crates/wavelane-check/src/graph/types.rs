//! How types split into leaves, and the leaves of constants.

use spirv::{Decoration, Op, StorageClass};
use wavelane_spirv::raw::Inst;
use wavelane_spirv::{Id, Module};

use super::operations::Arithmetic;
use crate::analysis::{Fact, apply, mask};
use crate::{Error, Result};

/// An array with more leaves than this keeps one element, which stands for all.
const MAX_ARRAY_LEAVES: u32 = 16;
const MAX_LEAVES: u32 = 1 << 16;
const MAX_CONSTANT_LEAVES: usize = 1 << 24;

#[derive(Clone, Copy, Default)]
pub(crate) struct Type {
    pub kind: Kind,
    leaves: u32,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) enum Kind {
    #[default]
    Opaque,
    Integer {
        bits: u8,
    },
    /// Its leaves are the descriptor and the address.
    Pointer {
        class: Option<StorageClass>,
        target: Id,
    },
    /// A vector, matrix or array whose elements have leaves of their own.
    Sequence {
        element: Id,
        length: u32,
    },
    /// One set of leaves stands for every element.
    Summary {
        element: Id,
    },
    /// Where its members start in [`Types::members`], and how many there are.
    Struct {
        first: u32,
        count: u32,
    },
}

/// Where an index into a composite leads.
pub(super) struct Step {
    pub ty: Id,
    /// The offset of the first leaf, and of each further one that the index may pick.
    pub offsets: std::iter::StepBy<std::ops::Range<u32>>,
    /// Whether the leaves stand for other elements too.
    pub is_shared: bool,
}

pub(crate) struct Types<'m> {
    module: &'m Module,
    types: Vec<Type>,
    /// Each struct member's type and the offset of its first leaf.
    members: Vec<(Id, u32)>,
    /// By id: one more than where a constant's leaves start in `leaves`, or 0.
    constants: Vec<u32>,
    leaves: Vec<Option<u64>>,
    /// Whether any type is a cooperative matrix.
    pub has_matrices: bool,
}

impl<'m> Types<'m> {
    /// `overrides` gives specialisation constants their bits, by `SpecId`.
    pub fn new(module: &'m Module, overrides: &[(u32, u64)]) -> Result<Self> {
        let bound = module.bound() as usize;
        let (types, constants) = (vec![Type::default(); bound], vec![0; bound]);
        let mut this = Self { module, types, members: Vec::new(), constants, leaves: Vec::new(), has_matrices: false };
        for inst in module.globals() {
            match inst.op() {
                Some(Op::TypeForwardPointer) => {
                    let kind = Kind::Pointer { class: Some(StorageClass::PhysicalStorageBuffer), target: 0 };
                    this.define(inst, inst.operand(0)?, Type { kind, leaves: 2 })?;
                }
                Some(op) if op.is_type() => {
                    let ty = this.read_type(op, inst)?;
                    this.define(inst, inst.id(), ty)?;
                }
                Some(op) if op.is_constant() => this.read_constant(op, inst, overrides)?,
                _ => {}
            }
        }
        Ok(this)
    }

    fn define(&mut self, inst: Inst<'_>, id: Id, ty: Type) -> Result<()> {
        let slot = self.types.get_mut(id as usize).filter(|slot| slot.leaves == 0 || slot.leaves == ty.leaves);
        *slot.ok_or_else(|| inst.error("does not define a new type"))? = ty;
        Ok(())
    }

    pub fn kind(&self, ty: Id) -> Kind {
        self.types.get(ty as usize).map_or(Kind::Opaque, |ty| ty.kind)
    }

    pub fn leaf_count(&self, ty: Id) -> Result<u32> {
        match self.size(ty) {
            leaves @ ..=MAX_LEAVES => Ok(leaves),
            _ => Err(Error::Limit(format!("a value of type %{ty} has more than {MAX_LEAVES} parts"))),
        }
    }

    fn size(&self, ty: Id) -> u32 {
        self.types.get(ty as usize).map_or(0, |ty| ty.leaves)
    }

    /// The width of an integer or Boolean, or of a vector's components.
    pub fn bits(&self, ty: Id) -> Option<u8> {
        let scalar = if let Kind::Sequence { element, .. } = self.kind(ty) { element } else { ty };
        if let Kind::Integer { bits } = self.kind(scalar) { Some(bits) } else { None }
    }

    /// The type of the value `id`, or 0.
    pub fn of(&self, id: Id) -> Id {
        self.module.get(id).map_or(0, Inst::ty)
    }

    /// The leaves of a constant, each where it is known.
    pub fn constant(&self, id: Id) -> Option<&[Option<u64>]> {
        let start = self.constants.get(id as usize)?.checked_sub(1)? as usize;
        self.leaves.get(start..start + self.size(self.of(id)) as usize)
    }

    pub fn scalar(&self, id: Id) -> Option<u64> {
        if let [value] = self.constant(id)? { *value } else { None }
    }

    /// `ty` without the arrays round it.
    pub fn strip_arrays(&self, mut ty: Id) -> Id {
        while let Kind::Sequence { element, .. } | Kind::Summary { element } = self.kind(ty)
            && self.is_array(ty)
        {
            ty = element;
        }
        ty
    }

    pub fn is_array(&self, ty: Id) -> bool {
        self.module.get(ty).is_some_and(|ty| ty.is(Op::TypeArray) || ty.is(Op::TypeRuntimeArray))
    }

    /// Whether `ty`, in memory of `class`, is an array of resources.
    pub fn is_descriptor_array(&self, class: StorageClass, ty: Id) -> bool {
        let is_block =
            |ty| [Decoration::Block, Decoration::BufferBlock].iter().any(|&d| self.module.has_decoration(ty, d));
        self.is_array(ty)
            && match class {
                StorageClass::UniformConstant => true,
                StorageClass::Uniform | StorageClass::StorageBuffer => is_block(self.strip_arrays(ty)),
                _ => false,
            }
    }

    /// The type of a member or element. `index` is `None` if it is not constant.
    pub fn part(&self, ty: Id, index: Option<u64>) -> Option<Id> {
        self.step(ty, index).map(|step| step.ty)
    }

    pub(super) fn step(&self, ty: Id, index: Option<u64>) -> Option<Step> {
        let single = |ty, offset: u32, is_shared| Step { ty, offsets: (offset..offset + 1).step_by(1), is_shared };
        match self.kind(ty) {
            Kind::Struct { first, count } => {
                let index = index.filter(|&index| index < count.into())?;
                let (member, offset) = self.members[first as usize + index as usize];
                Some(single(member, offset, false))
            }
            Kind::Sequence { element, length } => {
                let stride = self.size(element);
                Some(match index.filter(|&index| index < length.into()) {
                    Some(index) => single(element, index as u32 * stride, false),
                    None => {
                        Step { ty: element, offsets: (0..length * stride).step_by(stride as usize), is_shared: false }
                    }
                })
            }
            Kind::Summary { element } => Some(single(element, 0, true)),
            _ => None,
        }
    }

    fn read_type(&mut self, op: Op, inst: Inst<'_>) -> Result<Type> {
        // Parts must come first, which also keeps a type from containing itself.
        let part = |this: &Self, ty: Id| match this.types.get(ty as usize) {
            Some(found) if found.leaves > 0 || matches!(found.kind, Kind::Struct { .. } | Kind::Summary { .. }) => {
                Ok(found.leaves)
            }
            _ => {
                let damaged = || inst.error(format_args!("uses %{ty} before it is a type"));
                Err(this.module.unknown_definition(ty).unwrap_or_else(damaged))
            }
        };
        let (kind, leaves) = match op {
            Op::TypeVoid => (Kind::Opaque, 0),
            Op::TypeBool => (Kind::Integer { bits: 1 }, 1),
            Op::TypeInt => match inst.operand(0)? {
                bits @ 1..=64 => (Kind::Integer { bits: bits as u8 }, 1),
                _ => (Kind::Opaque, 1),
            },
            Op::TypePointer | Op::TypeUntypedPointerKHR => {
                let class = StorageClass::from_u32(inst.operand(0)?);
                (Kind::Pointer { class, target: inst.operand(1).unwrap_or(0) }, 2)
            }
            Op::TypeVector | Op::TypeMatrix | Op::TypeArray | Op::TypeRuntimeArray | Op::TypeVectorIdEXT => {
                let element = inst.operand(0)?;
                let length = match op {
                    Op::TypeVector | Op::TypeMatrix => Some(inst.operand(1)?.into()),
                    Op::TypeArray => self.scalar(inst.operand(1)?),
                    _ => None,
                };
                let leaves = part(self, element)?;
                match length.and_then(|length| u32::try_from(length).ok()?.checked_mul(leaves)) {
                    Some(total @ 1..=MAX_ARRAY_LEAVES) => (Kind::Sequence { element, length: total / leaves }, total),
                    _ => (Kind::Summary { element }, leaves),
                }
            }
            Op::TypeCooperativeMatrixKHR | Op::TypeCooperativeMatrixNV => {
                self.has_matrices = true;
                (Kind::Summary { element: inst.operand(0)? }, part(self, inst.operand(0)?)?)
            }
            Op::TypeStruct => {
                let (first, mut leaves) = (self.members.len() as u32, 0);
                for &member in inst.operands() {
                    self.members.push((member, leaves));
                    leaves = (leaves + part(self, member)?).min(MAX_LEAVES + 1);
                }
                (Kind::Struct { first, count: inst.operands().len() as u32 }, leaves)
            }
            _ => (Kind::Opaque, 1),
        };
        Ok(Type { kind, leaves })
    }

    fn read_constant(&mut self, op: Op, inst: Inst<'_>, overrides: &[(u32, u64)]) -> Result<()> {
        let count = self.leaf_count(inst.ty())? as usize;
        let start = self.leaves.len();
        if start > MAX_CONSTANT_LEAVES {
            return Err(Error::Limit(format!("the constants have more than {MAX_CONSTANT_LEAVES} parts")));
        }
        let literal = || inst.operands().iter().take(2).rev().fold(0, |value, &word| value << 32 | u64::from(word));
        let specialised = |default| {
            let id = self.module.decoration(inst.id(), Decoration::SpecId);
            overrides.iter().rfind(|given| Some(given.0) == id).map_or(default, |given| given.1)
        };
        let scalar = match op {
            Op::Constant => Some(literal()),
            Op::ConstantTrue => Some(1),
            Op::ConstantFalse | Op::ConstantNull => Some(0),
            Op::SpecConstant => Some(specialised(literal())),
            Op::SpecConstantTrue => Some((specialised(1) != 0).into()),
            Op::SpecConstantFalse => Some((specialised(0) != 0).into()),
            Op::SpecConstantOp if count == 1 => self.evaluate(inst),
            Op::ConstantComposite | Op::SpecConstantComposite => {
                if !matches!(self.kind(inst.ty()), Kind::Summary { .. }) {
                    for &part in inst.operands() {
                        let size = (self.size(self.of(part)) as usize).min(start + count - self.leaves.len());
                        let first = self.constants.get(part as usize).and_then(|first| first.checked_sub(1));
                        // A part that came before its own type has fewer leaves than that type.
                        match first.filter(|&first| first as usize + size <= start) {
                            Some(first) => self.leaves.extend_from_within(first as usize..first as usize + size),
                            None => self.leaves.resize(self.leaves.len() + size, None),
                        }
                    }
                }
                None
            }
            _ => None,
        };
        let bits = self.bits(inst.ty()).unwrap_or(64);
        self.leaves.resize(start + count, scalar.map(|value| value & mask(bits)));
        self.constants[inst.id() as usize] = start as u32 + 1;
        Ok(())
    }

    /// The value of a scalar `OpSpecConstantOp`.
    fn evaluate(&self, inst: Inst<'_>) -> Option<u64> {
        match (Op::from_u32(*inst.operands().first()?)?, inst.operands_from(1)) {
            (Op::Select, &[condition, a, b]) => self.scalar(if self.scalar(condition)? != 0 { a } else { b }),
            (Op::CompositeExtract, &[vector, index]) => {
                self.bits(self.of(vector))?;
                *self.constant(vector)?.get(index as usize)?
            }
            (op, operands) => {
                let bits = self.bits(self.of(*operands.first()?))?;
                let constant = |value| Fact::constant(value & mask(bits), bits);
                let values: Option<Vec<_>> = operands.iter().map(|&id| self.scalar(id).map(constant)).collect();
                let (a, b) = (*values.as_ref()?.first()?, *values?.last()?);
                let arithmetic = Arithmetic::of(op, bits, self.bits(inst.ty())?)?;
                let (a, b) = arithmetic.arrange(a, b, constant);
                let result = apply(arithmetic.operation, bits, a, b).range.constant()?;
                Some(result ^ u64::from(arithmetic.is_negated))
            }
        }
    }
}
