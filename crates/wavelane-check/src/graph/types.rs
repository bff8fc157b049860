//! How types split into leaves, and the leaves of constants.

use spirv::{Decoration, Op, StorageClass};
use wavelane_spirv::raw::Inst;
use wavelane_spirv::resolved::{self, Constant, Scalar, TypeId, Value};
use wavelane_spirv::{Id, Resolved};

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
    pub is_summary: bool,
}

/// The checker's view of the resolved module.
pub(crate) struct Types<'m> {
    pub resolved: Resolved<'m>,
    /// By [`TypeId`].
    types: Vec<Type>,
    /// Each struct member's type and the offset of its first leaf.
    members: Vec<(Id, u32)>,
    /// By [`resolved::ConstantId`]: where its leaves start in `leaves`. One more entry ends the last.
    constants: Vec<u32>,
    leaves: Vec<Option<u64>>,
    /// Whether any type is a cooperative matrix.
    pub has_matrices: bool,
}

impl<'m> Types<'m> {
    pub fn new(resolved: Resolved<'m>) -> Result<Self> {
        for inst in resolved.module().globals().filter(|inst| inst.id() != 0 && inst.op().is_some_and(Op::is_type)) {
            resolved.type_id(inst.id())?;
        }
        let (types, constants) = (vec![Type::default()], vec![0]);
        let mut this =
            Self { resolved, types, members: Vec::new(), constants, leaves: Vec::new(), has_matrices: false };
        for ty in this.resolved.types() {
            let split = this.split_type(ty);
            this.types.push(split);
        }
        for constant in this.resolved.constants() {
            this.split_constant(this.resolved[constant])?;
            this.constants.push(this.leaves.len() as u32);
        }
        Ok(this)
    }

    fn get(&self, ty: Id) -> Type {
        self.resolved.find_type(ty).map_or_else(Type::default, |ty| self.types[ty.index()])
    }

    pub fn kind(&self, ty: Id) -> Kind {
        self.get(ty).kind
    }

    pub fn leaf_count(&self, ty: Id) -> Result<u32> {
        match self.size(ty) {
            leaves @ ..=MAX_LEAVES => Ok(leaves),
            _ => Err(Error::Limit(format!("a value of type %{ty} has more than {MAX_LEAVES} parts"))),
        }
    }

    fn size(&self, ty: Id) -> u32 {
        self.get(ty).leaves
    }

    /// The width of an integer or Boolean, or of a vector's components.
    pub fn bits(&self, ty: Id) -> Option<u8> {
        let scalar = if let Kind::Sequence { element, .. } = self.kind(ty) { element } else { ty };
        if let Kind::Integer { bits } = self.kind(scalar) { Some(bits) } else { None }
    }

    /// The type of the value `id`, or 0.
    pub fn of(&self, id: Id) -> Id {
        self.resolved.module().get(id).map_or(0, Inst::ty)
    }

    /// The leaves of a constant, each where it is known.
    pub fn constant(&self, id: Id) -> Option<&[Option<u64>]> {
        let index = self.resolved.find_constant(id)?.index();
        let leaves = &self.leaves[self.constants[index] as usize..self.constants[index + 1] as usize];
        Some(leaves).filter(|_| !self.resolved.module().get(id).is_some_and(|inst| inst.is(Op::Undef)))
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
        self.resolved.find_type(ty).is_some_and(|ty| matches!(self.resolved[ty].kind, resolved::Kind::Array(_)))
    }

    /// Whether `ty`, in memory of `class`, is an array of resources.
    pub fn is_descriptor_array(&self, class: StorageClass, ty: Id) -> bool {
        let is_block = |ty| {
            [Decoration::Block, Decoration::BufferBlock].iter().any(|&d| self.resolved.module().has_decoration(ty, d))
        };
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
        let single = |ty, offset: u32, is_summary| Step { ty, offsets: (offset..offset + 1).step_by(1), is_summary };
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
                        Step { ty: element, offsets: (0..length * stride).step_by(stride as usize), is_summary: false }
                    }
                })
            }
            Kind::Summary { element } => Some(single(element, 0, true)),
            _ => None,
        }
    }

    fn split_type(&mut self, ty: TypeId) -> Type {
        let part = |part: TypeId| (self.resolved[part].id, self.types[part.index()].leaves);
        let summary = |(element, leaves)| (Kind::Summary { element }, leaves);
        let (kind, leaves) = match self.resolved[ty].kind {
            resolved::Kind::Void => (Kind::Opaque, 0),
            resolved::Kind::Scalar(scalar @ (Scalar::Bool | Scalar::Int { .. })) => {
                (Kind::Integer { bits: scalar.bits() as u8 }, 1)
            }
            resolved::Kind::Scalar(Scalar::Float(_)) | resolved::Kind::Function | resolved::Kind::Opaque => {
                (Kind::Opaque, 1)
            }
            resolved::Kind::Pointer { class, pointee, .. } => {
                (Kind::Pointer { class, target: pointee.unwrap_or(0) }, 2)
            }
            resolved::Kind::Vector(elements) | resolved::Kind::Matrix(elements) | resolved::Kind::Array(elements) => {
                let ((element, leaves), length) = (part(elements.ty), elements.length);
                // A length of 0 is waiting to be specialised.
                let stated = self.resolved.length_constant(ty).and_then(|id| self.resolved.integer(id).ok());
                let is_known = stated.is_none_or(|stated| stated.defined() == Some(length.into()));
                match length.checked_mul(leaves).filter(|_| is_known) {
                    Some(total @ 1..=MAX_ARRAY_LEAVES) => (Kind::Sequence { element, length }, total),
                    _ => summary((element, leaves)),
                }
            }
            resolved::Kind::CooperativeVector { component } => summary(part(component)),
            resolved::Kind::CooperativeMatrix { component } => {
                self.has_matrices = true;
                summary(part(component))
            }
            resolved::Kind::Struct { length, .. } => {
                let (first, mut total) = (self.members.len() as u32, 0);
                for (member, leaves) in self.resolved.members(ty).iter().map(|member| part(member.ty)) {
                    self.members.push((member, total));
                    total = (total + leaves).min(MAX_LEAVES + 1);
                }
                (Kind::Struct { first, count: length }, total)
            }
        };
        Type { kind, leaves }
    }

    fn split_constant(&mut self, constant: Constant) -> Result<()> {
        let (start, ty) = (self.leaves.len(), self.resolved[constant.ty].id);
        if start > MAX_CONSTANT_LEAVES {
            return Err(Error::Limit(format!("the constants have more than {MAX_CONSTANT_LEAVES} parts")));
        }
        let end = start + self.leaf_count(ty)? as usize;
        let filling = match constant.value {
            Value::Number(number) => number.defined(),
            Value::Parts { .. } if !matches!(self.kind(ty), Kind::Summary { .. }) => {
                let parts = self.resolved.parts(constant);
                // The one part of a replicated composite repeats until the leaves are full.
                for part in parts.iter().cycle().take(parts.len().max(end - start)) {
                    let (first, next) =
                        (self.constants[part.index()] as usize, self.constants[part.index() + 1] as usize);
                    self.leaves.extend_from_within(first..next.min(first + end - self.leaves.len()));
                }
                None
            }
            Value::Parts { .. } | Value::Unknown(_) => None,
        };
        self.leaves.resize(end, filling);
        Ok(())
    }
}
