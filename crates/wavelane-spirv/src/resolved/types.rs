//! The table of types.

use std::ops::Index;

use spirv::{Decoration, Op, StorageClass};

use super::layout::NoLayout;
use super::{FloatFormat, MatrixLayout, Resolved, Scalar};
use crate::raw::Inst;
use crate::{Id, Result};

/// A type's index. [`Resolved::types`] gives them in order, from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct TypeId(u32);

impl TypeId {
    /// What an untyped pointer points to. It is like void, but no instruction declares it.
    pub const NOTHING: Self = Self(0);

    #[inline]
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Type {
    pub id: Id,
    pub kind: Kind,
    /// Of a scalar, a vector or a matrix.
    pub scalar: Option<Scalar>,
    /// How many scalars, pointers and words of cooperative matrices it holds. This and `parts` saturate, and do so for
    /// a runtime array.
    pub count: u32,
    /// How many types a walk over all of it visits.
    pub parts: u32,
    /// Up to the end of its last scalar, with an empty runtime array. Like offsets and strides, it means something only
    /// if [`Resolved::check_layout`] passes.
    pub bytes: u32,
    /// The size of its widest scalar.
    pub align: u8,
    /// Whether any member within it is coherent or volatile.
    pub coherent: bool,
    pub(super) depth: u8,
    /// Such a type is in no buffer, so its layout is ours to choose. The one that naga states gives a `Bool` one byte.
    pub(super) holds_bool: bool,
    pub(super) no_layout: Option<NoLayout>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Void,
    Scalar(Scalar),
    Vector(Elements),
    /// Its elements are its columns.
    Matrix(Elements),
    Array(Elements),
    /// [`Resolved::members`] gives the members.
    Struct {
        first: u32,
        length: u32,
    },
    Pointer {
        /// `None` for a class that is newer than this crate.
        class: Option<StorageClass>,
        /// `None` for an untyped pointer. The pointee may be declared later, and may hold this very pointer.
        pointee: Option<Id>,
        stride: Option<u32>,
    },
    Function,
    CooperativeMatrix {
        component: TypeId,
    },
    CooperativeVector {
        component: TypeId,
    },
    /// An image, a sampler, a number of an unknown width or encoding, or any other type with no parts that we know.
    Opaque,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Elements {
    pub ty: TypeId,
    /// 0 for a runtime array, and for an array whose length could not be worked out, which has no layout.
    pub length: u32,
    pub stride: u32,
}

#[derive(Clone, Copy, Debug)]
pub struct Member {
    pub ty: TypeId,
    pub offset: u32,
    /// How many of the struct's scalars come before it.
    pub first_scalar: u32,
    pub layout: MatrixLayout,
    pub coherent: bool,
    pub read_only: bool,
}

impl Type {
    pub(super) const NOTHING: Self = Self {
        id: Id::MAX,
        kind: Kind::Void,
        scalar: None,
        count: 0,
        parts: 1,
        bytes: 0,
        align: 1,
        coherent: false,
        depth: 0,
        holds_bool: false,
        no_layout: None,
    };
}

impl Index<TypeId> for Resolved<'_> {
    type Output = Type;

    #[inline]
    fn index(&self, ty: TypeId) -> &Type {
        &self.types[ty.index()]
    }
}

impl Resolved<'_> {
    /// That of the type that is being declared.
    pub(super) fn next_type(&self) -> TypeId {
        TypeId(self.types.len() as u32)
    }

    /// Every declared type that is valid, each after its members or elements.
    pub fn types(&self) -> impl ExactSizeIterator<Item = TypeId> + use<> {
        (1..self.types.len() as u32).map(TypeId)
    }

    #[inline]
    pub fn find_type(&self, id: Id) -> Option<TypeId> {
        let index = *self.indices.get(id as usize)?;
        (self.types.get(index as usize)?.id == id).then_some(TypeId(index))
    }

    /// The type that `id` declares, or why it declares none.
    #[inline]
    pub fn type_id(&self, id: Id) -> Result<TypeId> {
        self.find_type(id).ok_or_else(|| self.missing(None, id, "a type"))
    }

    /// Empty for all but a struct.
    #[inline]
    pub fn members(&self, ty: TypeId) -> &[Member] {
        match self[ty].kind {
            Kind::Struct { first, length } => &self.members[first as usize..][..length as usize],
            _ => &[],
        }
    }

    /// How many members, columns, components or elements a type has.
    #[inline]
    pub fn part_count(&self, ty: TypeId) -> u32 {
        self.elements(ty, MatrixLayout::default()).map_or(self.members(ty).len() as u32, |elements| elements.length)
    }

    /// The type of a member or an element, and how many scalars come before it.
    #[inline]
    pub fn part(&self, ty: TypeId, index: u32) -> Option<(TypeId, u32)> {
        match self.elements(ty, MatrixLayout::default()) {
            Some(Elements { ty, length, .. }) => (index < length).then(|| (ty, self[ty].count.wrapping_mul(index))),
            None => self.members(ty).get(index as usize).map(|member| (member.ty, member.first_scalar)),
        }
    }

    /// The constant that gives an array its length.
    pub fn length_constant(&self, ty: TypeId) -> Option<Id> {
        self.module.get(self[ty].id).filter(|inst| inst.is(Op::TypeArray))?.operand(1).ok()
    }

    /// A type that `user` needs to have been declared already, which also keeps a type from containing itself.
    #[inline]
    pub(super) fn earlier_type(&self, user: Inst<'_>, id: Id) -> Result<TypeId> {
        self.find_type(id).ok_or_else(|| self.missing(Some(user), id, "a type"))
    }

    pub(super) fn declare_forward(&mut self, inst: Inst<'_>, pointer: Id) -> Result<()> {
        match self.module.def(pointer)? {
            pointer if pointer.is(Op::TypePointer) || pointer.is(Op::TypeUntypedPointerKHR) => {
                self.declare_type(pointer)
            }
            _ => Err(inst.error("names what is not a pointer type")),
        }
    }

    pub(super) fn declare_type(&mut self, inst: Inst<'_>) -> Result<()> {
        let id = inst.id();
        if self.find_type(id).is_some() {
            return Ok(());
        }
        let component = |resolved: &Self| resolved.earlier_type(inst, inst.operand(0)?);
        let ty = match self.module.known_op(inst)? {
            Op::TypeVoid => Type::NOTHING,
            Op::TypeBool => Type::of_scalar(id, Scalar::Bool),
            Op::TypeInt => match inst.first()? {
                [bits @ 1..=64, sign] => Type::of_scalar(id, Scalar::Int { bits: bits as u8, signed: sign != 0 }),
                _ => Type::without_bytes(id, Kind::Opaque),
            },
            Op::TypeFloat => match FloatFormat::from_operands(inst.operands()) {
                Some(format) => Type::of_scalar(id, Scalar::Float(format)),
                None => Type::without_bytes(id, Kind::Opaque),
            },
            Op::TypeVector => self.vector_or_matrix(id, Kind::Vector, component(self)?, inst.operand(1)?),
            Op::TypeMatrix => self.vector_or_matrix(id, Kind::Matrix, component(self)?, inst.operand(1)?),
            Op::TypeArray => self.array(id, component(self)?, Some(inst.operand(1)?)),
            Op::TypeRuntimeArray => self.array(id, component(self)?, None),
            Op::TypeStruct => self.structure(inst)?,
            Op::TypePointer | Op::TypeUntypedPointerKHR => {
                let (class, pointee) = (StorageClass::from_u32(inst.operand(0)?), inst.operands().get(1).copied());
                let kind =
                    Kind::Pointer { class, pointee, stride: self.module.decoration(id, Decoration::ArrayStride) };
                Type::of_size(kind, if class == Some(StorageClass::Workgroup) { 4 } else { 8 })
            }
            Op::TypeFunction => Type::without_bytes(id, Kind::Function),
            Op::TypeCooperativeMatrixKHR if let Some(target) = self.matrix_target => {
                self.lay_out_matrix(inst, component(self)?, target)?
            }
            Op::TypeCooperativeMatrixKHR | Op::TypeCooperativeMatrixNV => {
                Type::without_bytes(id, Kind::CooperativeMatrix { component: component(self)? })
            }
            Op::TypeVectorIdEXT => Type::without_bytes(id, Kind::CooperativeVector { component: component(self)? }),
            op if op.is_type() => Type::without_bytes(id, Kind::Opaque),
            _ => return Ok(()),
        };
        self.indices[id as usize] = self.types.len() as u32;
        self.types.push(Type { id, ..ty });
        Ok(())
    }
}
