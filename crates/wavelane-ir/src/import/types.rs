//! SPIR-V's types, each with its scalars counted and its bytes laid out.

use spirv::{Decoration, Op, StorageClass};
use wavelane_spirv::Id;
use wavelane_spirv::raw::Inst;

use super::values::Entry;
use super::{Error, Import, Result, limits};
use crate::{Precision, Ty};

/// A type's index in [`Types`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct TypeId(u32);

impl TypeId {
    /// Also what an untyped pointer points to.
    pub const VOID: TypeId = TypeId(0);
}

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
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Class {
    Bool,
    Int,
    Float,
}

impl Scalar {
    /// In memory, where a `Bool` takes a word.
    #[inline]
    pub fn bytes(self) -> u32 {
        match self {
            Scalar::I8 => 1,
            Scalar::I16 | Scalar::F16 => 2,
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
            _ => Ty::W1,
        }
    }

    #[inline]
    pub fn class(self) -> Class {
        match self {
            Scalar::Bool => Class::Bool,
            Scalar::I8 | Scalar::I16 | Scalar::I32 | Scalar::I64 => Class::Int,
            Scalar::F16 | Scalar::F32 | Scalar::F64 => Class::Float,
        }
    }

    /// The integer that takes as many bytes.
    #[inline]
    pub fn as_int(self) -> Scalar {
        [Scalar::I8, Scalar::I16, Scalar::I32, Scalar::I64][self.bytes().ilog2() as usize]
    }

    #[inline]
    pub fn precision(self) -> Precision {
        match self {
            Scalar::F16 => Precision::F16,
            Scalar::F64 => Precision::F64,
            _ => Precision::F32,
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Type {
    pub kind: Kind,
    /// Of a scalar, vector or matrix, or of a pointer as an address.
    pub scalar: Option<Scalar>,
    /// How many scalars it holds. This and `parts` saturate, and do so for a runtime array.
    pub count: u32,
    /// How many types a walk over all of it visits.
    pub parts: u32,
    /// Up to the end of its last scalar, with an empty runtime array.
    pub bytes: u32,
    pub align: u8,
    pub depth: u8,
    /// Whether any member within it is coherent or volatile.
    pub coherent: bool,
    /// Such a type is in no buffer, so its layout is ours to choose. The one that naga states gives a `Bool` one byte.
    holds_bool: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    Void,
    Scalar,
    Vector(Elements),
    Matrix(Elements),
    Array(Elements),
    Struct { id: Id, first: u32, length: u32 },
    Pointer { class: StorageClass, pointee: Option<Id>, stride: Option<u32> },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Elements {
    pub ty: TypeId,
    /// 0 for a runtime array.
    pub length: u32,
    pub stride: u32,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Member {
    pub ty: TypeId,
    pub offset: u32,
    /// How many of the struct's scalars come before it.
    pub first_scalar: u32,
    pub layout: MatrixLayout,
    pub coherent: bool,
    pub read_only: bool,
}

/// How the matrices in a struct's member lie in memory. The default is columns with no gaps.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct MatrixLayout {
    stride: u32,
    row_major: bool,
}

/// One scalar of a type.
#[derive(Clone, Copy, Debug)]
pub(super) struct Leaf {
    pub offset: u32,
    pub scalar: Scalar,
}

#[derive(Debug, Default)]
pub(super) struct Types {
    types: Vec<Type>,
    members: Vec<Member>,
}

impl std::ops::Index<TypeId> for Types {
    type Output = Type;

    #[inline]
    fn index(&self, id: TypeId) -> &Type {
        &self.types[id.0 as usize]
    }
}

const VOID: Type = Type {
    kind: Kind::Void,
    scalar: None,
    count: 0,
    parts: 1,
    bytes: 0,
    align: 1,
    depth: 0,
    coherent: false,
    holds_bool: false,
};

impl Type {
    fn of_scalar(kind: Kind, scalar: Scalar) -> Type {
        let (bytes, holds_bool) = (scalar.bytes(), scalar == Scalar::Bool);
        Type { kind, scalar: Some(scalar), count: 1, bytes, align: bytes as u8, holds_bool, ..VOID }
    }

    /// The distance between two in an array that states none.
    pub fn natural_stride(&self) -> u32 {
        self.bytes.checked_next_multiple_of(self.align.into()).unwrap_or(u32::MAX)
    }
}

impl Types {
    pub fn clear(&mut self) {
        self.types.clear();
        self.members.clear();
        self.types.push(VOID);
    }

    /// Empty for all but a struct.
    #[inline]
    pub fn members(&self, ty: TypeId) -> &[Member] {
        match self[ty].kind {
            Kind::Struct { first, length, .. } => &self.members[first as usize..][..length as usize],
            _ => &[],
        }
    }

    /// The components, columns or elements of a type.
    #[inline]
    pub fn elements(&self, ty: TypeId, layout: MatrixLayout) -> Option<Elements> {
        let row_major = layout.row_major && layout.stride != 0;
        match self[ty].kind {
            Kind::Vector(components) if row_major => Some(Elements { stride: layout.stride, ..components }),
            Kind::Matrix(columns) if row_major => Some(Elements { stride: self[ty].align.into(), ..columns }),
            Kind::Matrix(columns) if layout.stride != 0 => Some(Elements { stride: layout.stride, ..columns }),
            Kind::Vector(elements) | Kind::Matrix(elements) | Kind::Array(elements) => Some(elements),
            _ => None,
        }
    }

    /// Appends the scalars of a type that starts at `offset`.
    pub fn leaves(&self, ty: TypeId, layout: MatrixLayout, offset: u32, leaves: &mut Vec<Leaf>) {
        if let Some(Elements { ty, length, stride }) = self.elements(ty, layout) {
            (0..length)
                .for_each(|index| self.leaves(ty, layout, offset.wrapping_add(index.wrapping_mul(stride)), leaves));
        } else if let Some(scalar) = self[ty].scalar {
            leaves.push(Leaf { offset, scalar });
        } else {
            for member in self.members(ty) {
                self.leaves(member.ty, member.layout, offset.wrapping_add(member.offset), leaves);
            }
        }
    }

    fn extent(&self, ty: TypeId, layout: MatrixLayout) -> u64 {
        match self.elements(ty, layout) {
            Some(elements) if layout.stride != 0 => self.extent_of(elements, layout),
            _ => self[ty].bytes.into(),
        }
    }

    fn extent_of(&self, elements: Elements, layout: MatrixLayout) -> u64 {
        let Some(last) = elements.length.checked_sub(1) else { return 0 };
        (u64::from(last) * u64::from(elements.stride)).saturating_add(self.extent(elements.ty, layout))
    }
}

impl Import<'_> {
    #[inline]
    pub(super) fn type_id(&self, id: Id) -> Result<TypeId> {
        match self.state.values.entry(id) {
            Entry::Type(ty) => Ok(ty),
            other => Err(self.misuse(id, other, "a type")),
        }
    }

    #[inline]
    pub(super) fn ty(&self, ty: TypeId) -> &Type {
        &self.state.types[ty]
    }

    pub(super) fn declare_type(&mut self, inst: Inst<'_>) -> Result {
        let ty = match self.module.known_op(inst)? {
            Op::TypeFunction => return Ok(()),
            Op::TypeVoid => VOID,
            Op::TypeBool => Type::of_scalar(Kind::Scalar, Scalar::Bool),
            Op::TypeInt | Op::TypeFloat => Type::of_scalar(Kind::Scalar, self.number_type(inst)?),
            Op::TypeVector | Op::TypeMatrix => self.vector_or_matrix_type(inst)?,
            Op::TypeArray | Op::TypeRuntimeArray => self.array_type(inst)?,
            Op::TypeStruct => self.struct_type(inst)?,
            Op::TypePointer | Op::TypeUntypedPointerKHR => {
                let (class, pointee) = (inst.enumerant(0, StorageClass::from_u32)?, inst.operands().get(1).copied());
                let stride = self.module.decoration(inst.id(), Decoration::ArrayStride);
                let address = if class == StorageClass::Workgroup { Scalar::I32 } else { Scalar::I64 };
                Type::of_scalar(Kind::Pointer { class, pointee, stride }, address)
            }
            _ => return Err(self.unsupported_instruction(inst.name())),
        };
        let types = &mut self.state.types.types;
        self.state.values.set_global(inst.id(), Entry::Type(TypeId(types.len() as u32)));
        types.push(ty);
        Ok(())
    }

    fn number_type(&self, inst: Inst<'_>) -> Result<Scalar> {
        Ok(match (inst.is(Op::TypeFloat), inst.operands()) {
            (false, [8, _]) => Scalar::I8,
            (false, [16, _]) => Scalar::I16,
            (false, [32, _]) => Scalar::I32,
            (false, [64, _]) => Scalar::I64,
            (true, [16]) => Scalar::F16,
            (true, [32]) => Scalar::F32,
            (true, [64]) => Scalar::F64,
            (true, [16, 0]) => return Err(self.unsupported("bfloat16")),
            (true, _) => return Err(self.unsupported(format_args!("this {}-bit float type", inst.operand(0)?))),
            (false, _) => return Err(self.unsupported(format_args!("{}-bit integers", inst.operand(0)?))),
        })
    }

    fn vector_or_matrix_type(&self, inst: Inst<'_>) -> Result<Type> {
        let [element, length] = inst.first()?;
        let ty = self.type_id(element)?;
        let (element, elements) = (self.ty(ty), Elements { ty, length, stride: self.ty(ty).bytes });
        let kind = match element.kind {
            _ if !(2..=4).contains(&length) => {
                return Err(self.unsupported(format_args!("vectors and matrices of length {length}")));
            }
            Kind::Scalar if inst.is(Op::TypeVector) => Kind::Vector(elements),
            Kind::Vector(_) if inst.is(Op::TypeMatrix) => Kind::Matrix(elements),
            _ => return Err(self.invalid("has the wrong kind of element")),
        };
        Ok(Type { scalar: element.scalar, ..self.sequence_type(kind, elements)? })
    }

    fn array_type(&mut self, inst: Inst<'_>) -> Result<Type> {
        let ty = self.type_id(inst.operand(0)?)?;
        let stride = self.module.decoration(inst.id(), Decoration::ArrayStride).filter(|_| !self.ty(ty).holds_bool);
        let mut elements = Elements { ty, length: 0, stride: stride.unwrap_or(self.ty(ty).natural_stride()) };
        if inst.is(Op::TypeRuntimeArray) {
            return Ok(Type {
                count: u32::MAX,
                parts: u32::MAX,
                ..self.sequence_type(Kind::Array(elements), elements)?
            });
        }
        // Shipped shaders specialise arrays that they then leave alone to a length of 0.
        let length = self.constant_operand(inst.operand(1)?)?.max(1);
        elements.length = length.try_into().map_err(|_| self.type_too_large())?;
        self.sequence_type(Kind::Array(elements), elements)
    }

    fn sequence_type(&self, kind: Kind, elements: Elements) -> Result<Type> {
        let element = self.ty(elements.ty);
        let bytes = self.state.types.extent_of(elements, MatrixLayout::default());
        Ok(Type {
            kind,
            scalar: None,
            count: element.count.saturating_mul(elements.length),
            parts: element.parts.saturating_mul(elements.length).saturating_add(1),
            bytes: bytes.try_into().map_err(|_| self.type_too_large())?,
            align: element.align,
            depth: self.depth_round(element)?,
            coherent: element.coherent,
            holds_bool: element.holds_bool,
        })
    }

    fn struct_type(&mut self, inst: Inst<'_>) -> Result<Type> {
        const UNSTATED: u32 = u32::MAX;
        let first = self.state.types.members.len();
        for &member in inst.operands() {
            let (ty, layout) = (self.type_id(member)?, MatrixLayout::default());
            let member = Member { ty, offset: UNSTATED, first_scalar: 0, layout, coherent: false, read_only: false };
            self.state.types.members.push(member);
        }
        let holds_bool = self.state.types.members[first..].iter().any(|member| self.ty(member.ty).holds_bool);
        for decoration in self.module.all_decorations(inst.id()) {
            let members = &mut self.state.types.members[first..];
            let Some(member) = decoration.member.and_then(|index| members.get_mut(index as usize)) else { continue };
            match decoration.kind {
                Some(Decoration::Offset) if !holds_bool => member.offset = decoration.value()?,
                Some(Decoration::MatrixStride) => member.layout.stride = decoration.value()?,
                Some(Decoration::RowMajor) => member.layout.row_major = true,
                Some(Decoration::Coherent | Decoration::Volatile) => member.coherent = true,
                Some(Decoration::NonWritable) => member.read_only = true,
                Some(Decoration::OffsetIdEXT) => return Err(self.unsupported("the OffsetIdEXT decoration")),
                _ => {}
            }
        }
        let length = inst.operands().len();
        let mut whole = Type {
            kind: Kind::Struct { id: inst.id(), first: first as u32, length: length as u32 },
            holds_bool,
            ..VOID
        };
        for index in first..first + length {
            let mut member = self.state.types.members[index];
            let part = *self.ty(member.ty);
            if member.offset == UNSTATED {
                member.offset = whole.bytes.checked_next_multiple_of(part.align.into()).unwrap_or(u32::MAX);
            }
            member.first_scalar = whole.count;
            let end = self.state.types.extent(member.ty, member.layout).saturating_add(member.offset.into());
            let end = end.try_into().map_err(|_| self.type_too_large())?;
            if !matches!(part.kind, Kind::Array(Elements { length: 0, .. })) {
                whole.bytes = whole.bytes.max(end);
            }
            whole.count = whole.count.saturating_add(part.count);
            whole.parts = whole.parts.saturating_add(part.parts);
            whole.align = whole.align.max(part.align);
            whole.coherent |= member.coherent || part.coherent;
            whole.depth = whole.depth.max(self.depth_round(&part)?);
            self.state.types.members[index] = member;
        }
        Ok(whole)
    }

    fn depth_round(&self, part: &Type) -> Result<u8> {
        if part.depth == limits::TYPE_DEPTH {
            return Err(self.limit(format_args!("types nest more than {} deep", limits::TYPE_DEPTH)));
        }
        Ok(part.depth + 1)
    }

    #[cold]
    fn type_too_large(&self) -> Error {
        self.limit("a type takes 4 GiB or more")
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
        match *self.ty(ty) {
            Type { kind: Kind::Scalar, scalar: Some(scalar), .. } => leaves.push(Leaf { offset: 0, scalar }),
            _ => self.state.types.leaves(ty, layout, 0, &mut leaves),
        }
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

    #[cold]
    pub(super) fn mismatch(&self) -> Error {
        self.invalid("has an operand or a result of the wrong type")
    }
}
