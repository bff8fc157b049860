//! The types that the compiler takes, and their scalars as the machine sees them.

use spirv::StorageClass;
use wavelane_spirv::Id;
use wavelane_spirv::resolved::{self, FloatFormat};
pub(super) use wavelane_spirv::resolved::{Kind, MatrixLayout, Type, TypeId};

use super::values::Entry;
use super::{Error, Import, Result, limits};
use crate::{Precision, Ty};

/// Integers have no sign here: each operation states its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Scalar {
    Bool,
    I8,
    I16,
    I32,
    I64,
    F16,
    F32,
    F64,
    BFloat16,
    Float8E4M3,
    Float8E5M2,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Class {
    Bool,
    Int,
    Float,
    /// bfloat16 and the 8-bit floats, on which SPIR-V has no arithmetic but products of vectors and matrices.
    SmallFloat,
}

impl Scalar {
    /// In memory, where a `Bool` takes a word.
    #[inline]
    pub fn bytes(self) -> u32 {
        match self {
            Scalar::I8 | Scalar::Float8E4M3 | Scalar::Float8E5M2 => 1,
            Scalar::I16 | Scalar::F16 | Scalar::BFloat16 => 2,
            Scalar::Bool | Scalar::I32 | Scalar::F32 => 4,
            Scalar::I64 | Scalar::F64 => 8,
        }
    }

    #[inline]
    pub fn bits(self) -> u32 {
        self.bytes() * 8
    }

    #[inline]
    pub fn ty(self) -> Ty {
        match self {
            Scalar::Bool => Ty::Bool,
            Scalar::I64 | Scalar::F64 => Ty::W2,
            Scalar::I8 | Scalar::I16 | Scalar::I32 | Scalar::F16 | Scalar::F32 => Ty::W1,
            Scalar::BFloat16 | Scalar::Float8E4M3 | Scalar::Float8E5M2 => Ty::W1,
        }
    }

    #[inline]
    pub fn class(self) -> Class {
        match self {
            Scalar::Bool => Class::Bool,
            Scalar::I8 | Scalar::I16 | Scalar::I32 | Scalar::I64 => Class::Int,
            Scalar::F16 | Scalar::F32 | Scalar::F64 => Class::Float,
            Scalar::BFloat16 | Scalar::Float8E4M3 | Scalar::Float8E5M2 => Class::SmallFloat,
        }
    }

    /// The integer that takes as many bytes.
    #[inline]
    pub fn as_int(self) -> Scalar {
        Self::int_of(self.bytes())
    }

    #[inline]
    pub fn int_of(bytes: u32) -> Scalar {
        [Scalar::I8, Scalar::I16, Scalar::I32, Scalar::I64][bytes.ilog2() as usize]
    }

    /// A type with no float arithmetic has none, and gives that of a word.
    #[inline]
    pub fn precision(self) -> Precision {
        match self {
            Scalar::F16 => Precision::F16,
            Scalar::F64 => Precision::F64,
            Scalar::F32 | Scalar::Bool | Scalar::I8 | Scalar::I16 | Scalar::I32 | Scalar::I64 => Precision::F32,
            Scalar::BFloat16 | Scalar::Float8E4M3 | Scalar::Float8E5M2 => Precision::F32,
        }
    }
}

/// One scalar of a type.
#[derive(Clone, Copy, Debug)]
pub(super) struct Leaf {
    pub offset: u32,
    pub scalar: Scalar,
}

impl<'a> Import<'a> {
    /// A type that the compiler takes. So are all its members and elements, but not what its pointers point to.
    #[inline]
    pub(super) fn type_id(&self, id: Id) -> Result<TypeId> {
        match self.state.values.entry(id) {
            Entry::Type(ty) => Ok(ty),
            other => Err(self.not_a_type(id, other)),
        }
    }

    #[cold]
    fn not_a_type(&self, id: Id, entry: Entry) -> Error {
        match (entry, self.resolved.type_id(id)) {
            (Entry::Missing, Err(error)) if error.offset().is_some() => Error::of_declaration(error),
            _ => self.misuse(id, entry, "a type"),
        }
    }

    #[inline]
    pub(super) fn ty(&self, ty: TypeId) -> &'a Type {
        &self.resolved[ty]
    }

    /// The scalar of a scalar, vector or matrix, or of a pointer as an address.
    #[inline]
    pub(super) fn scalar_in(&self, ty: TypeId) -> Option<Scalar> {
        self.state.scalars[ty.index()]
    }

    /// Sorts the module's types into those that the compiler takes and those that it refuses if they are used.
    pub(super) fn accept_types(&mut self) {
        self.state.scalars.clear();
        self.state.scalars.resize(self.resolved.types().len() + 1, None);
        for ty in self.resolved.types() {
            let &Type { id, kind, .. } = self.ty(ty);
            let Some(inst) = self.module.get(id).filter(|_| kind != Kind::Function) else { continue };
            self.origin = inst.offset();
            match self.accept_type(ty) {
                Ok(scalar) => {
                    self.state.scalars[ty.index()] = scalar;
                    self.state.values.set_global(id, Entry::Type(ty));
                }
                Err(error) => self.state.values.refuse(id, error),
            }
        }
    }

    fn accept_type(&self, ty: TypeId) -> Result<Option<Scalar>> {
        let accepted = |part: TypeId| self.type_id(self.ty(part).id);
        let scalar = match self.ty(ty).kind {
            Kind::Scalar(scalar) => Some(self.accept_scalar(scalar)?),
            kind @ (Kind::Vector(elements) | Kind::Matrix(elements)) => {
                let element = accepted(elements.ty)?;
                if !(2..=4).contains(&elements.length) {
                    return Err(self.unsupported(format_args!("vectors and matrices of length {}", elements.length)));
                }
                match (kind, self.ty(element).kind) {
                    (Kind::Vector(_), Kind::Scalar(_)) | (Kind::Matrix(_), Kind::Vector(_)) => self.scalar_in(element),
                    _ => return Err(self.invalid("has the wrong kind of element")),
                }
            }
            Kind::Array(elements) => accepted(elements.ty).map(|_| None)?,
            Kind::Struct { .. } => {
                self.resolved.members(ty).iter().try_for_each(|member| accepted(member.ty).map(drop))?;
                None
            }
            Kind::Pointer { .. } => match self.module.inst_at(self.origin).enumerant(0, StorageClass::from_u32)? {
                StorageClass::Workgroup => Some(Scalar::I32),
                _ => Some(Scalar::I64),
            },
            Kind::Void | Kind::CooperativeMatrix { .. } => None,
            // These have no layout, and are refused for that.
            Kind::Function | Kind::CooperativeVector { .. } | Kind::Opaque => None,
        };
        self.resolved.check_layout(ty).map(|()| scalar).map_err(|error| self.refused_declaration(error))
    }

    /// Where the error names an instruction, this names its feature too.
    pub(super) fn refused_declaration(&self, error: wavelane_spirv::Error) -> Error {
        match error.kind() {
            wavelane_spirv::ErrorKind::Unsupported => self.unsupported_instruction(error.message().into()),
            _ => Error::of_declaration(error),
        }
    }

    fn accept_scalar(&self, scalar: resolved::Scalar) -> Result<Scalar> {
        use resolved::Scalar::{Bool, Float, Int};
        Ok(match scalar {
            Bool => Scalar::Bool,
            Int { bits: 8, .. } => Scalar::I8,
            Int { bits: 16, .. } => Scalar::I16,
            Int { bits: 32, .. } => Scalar::I32,
            Int { bits: 64, .. } => Scalar::I64,
            Int { bits, .. } => return Err(self.unsupported(format_args!("{bits}-bit integers"))),
            Float(FloatFormat::F16) => Scalar::F16,
            Float(FloatFormat::F32) => Scalar::F32,
            Float(FloatFormat::F64) => Scalar::F64,
            Float(FloatFormat::BFloat16) => Scalar::BFloat16,
            Float(FloatFormat::Float8E4M3) => Scalar::Float8E4M3,
            Float(FloatFormat::Float8E5M2) => Scalar::Float8E5M2,
        })
    }

    #[cold]
    pub(super) fn too_many_scalars(&self) -> Error {
        self.limit(format_args!("a composite of more than {} scalars is used whole", limits::SCALARS))
    }

    /// The scalars of a type, in a buffer that [`Import::recycle`] takes back.
    pub(super) fn leaves(&mut self, ty: TypeId, layout: MatrixLayout) -> Result<Vec<Leaf>> {
        let Type { count, parts, .. } = *self.ty(ty);
        if count > limits::SCALARS {
            return Err(self.too_many_scalars());
        }
        self.spend(parts as usize)?;
        let mut leaves = self.state.values.spare_leaves.pop().unwrap_or_default();
        self.resolved.visit_scalars(ty, layout, |ty, offset| match self.scalar_in(ty) {
            Some(scalar) => leaves.push(Leaf { offset, scalar }),
            // The words of a cooperative matrix.
            None => {
                let word = |index: u32| Leaf { offset: offset.wrapping_add(4 * index), scalar: Scalar::I32 };
                leaves.extend((0..self.ty(ty).count).map(word));
            }
        });
        Ok(leaves)
    }

    pub(super) fn recycle(&mut self, mut leaves: Vec<Leaf>) {
        leaves.clear();
        self.state.values.spare_leaves.push(leaves);
    }

    /// Fails unless both types hold the same scalars.
    #[inline]
    pub(super) fn expect_type(&mut self, found: TypeId, expected: TypeId) -> Result {
        if found == expected { Ok(()) } else { self.compare_types(found, expected) }
    }

    fn compare_types(&mut self, a: TypeId, b: TypeId) -> Result {
        let (a, b) = (self.leaves(a, MatrixLayout::default())?, self.leaves(b, MatrixLayout::default())?);
        let same = a.iter().map(|leaf| leaf.scalar).eq(b.iter().map(|leaf| leaf.scalar));
        self.recycle(a);
        self.recycle(b);
        if same { Ok(()) } else { Err(self.mismatch()) }
    }

    /// The error for an operand of a class that the instruction does not take.
    #[cold]
    pub(super) fn wrong_class(&self, found: Scalar) -> Error {
        match found.class() {
            Class::SmallFloat => self.invalid("cannot take bfloat16 or 8-bit floats; convert them first"),
            Class::Bool | Class::Int | Class::Float => self.mismatch(),
        }
    }

    #[cold]
    pub(super) fn mismatch(&self) -> Error {
        self.invalid("has an operand or a result of the wrong type")
    }
}
