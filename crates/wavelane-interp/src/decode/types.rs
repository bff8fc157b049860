//! Types, and how they are laid out.

use std::rc::Rc;

use spirv::{Decoration, FPEncoding, Op, StorageClass};
use wavelane_spirv::Id;
use wavelane_spirv::raw::Inst;

use super::images::Opaque;
use super::{Decoder, Error, Result};
use crate::float::FloatFormat;
use crate::matrix::Distribution;
use crate::scalar::Scalar;

/// Walks over a type recurse, so its depth is limited. SPIR-V itself allows 255 nested structs.
const DEEPEST_TYPE: u32 = 512;

pub(super) struct Type {
    pub id: Id,
    pub kind: Kind,
    /// The number of scalars in a value.
    pub components: u64,
    /// In bytes, up to the end of the last scalar, with an empty runtime array.
    pub size: u64,
    pub alignment: u64,
    depth: u32,
    /// A `Bool` has no size in SPIR-V, so no stated layout of such a type is followed.
    holds_bool: bool,
    /// Nor has a cooperative matrix, so only local variables may have such a type.
    pub holds_cooperative: bool,
}

pub(super) enum Kind {
    Void,
    Scalar(Scalar),
    /// An untyped pointer has no pointee.
    Pointer {
        class: StorageClass,
        pointee: Option<Id>,
    },
    /// A runtime array has length 0.
    Sequence {
        shape: Shape,
        element: Rc<Type>,
        length: u64,
        stride: u64,
    },
    Struct(Vec<Member>),
    Opaque(Opaque),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Shape {
    Vector,
    Matrix,
    Array,
    /// The elements of a cooperative matrix that one lane holds.
    Cooperative(wavelane_matrix::Shape),
}

pub(super) struct Member {
    pub ty: Rc<Type>,
    offset: u64,
    first_component: u64,
    matrix: MatrixLayout,
}

/// SPIR-V decorates the struct member with a matrix's layout, and not the matrix type, so each pointer into the member
/// carries it.
#[derive(Clone, Copy, Default)]
pub(super) struct MatrixLayout {
    stride: Option<u32>,
    row_major: bool,
}

/// How offsets are counted.
#[derive(Clone, Copy)]
pub(super) enum Layout {
    Components,
    Bytes(MatrixLayout),
}

impl Type {
    pub fn scalar(&self) -> Option<Scalar> {
        match self.kind {
            Kind::Scalar(scalar) => Some(scalar),
            Kind::Pointer { .. } => Some(Scalar::Pointer),
            _ => None,
        }
    }

    /// The type of a scalar, or of a vector's components.
    pub fn vector_scalar(&self) -> Option<Scalar> {
        match &self.kind {
            Kind::Sequence { shape: Shape::Vector, element, .. } => element.scalar(),
            _ => self.scalar(),
        }
    }

    /// The shape and the element type of a cooperative matrix.
    pub fn cooperative(&self) -> Option<(wavelane_matrix::Shape, Scalar)> {
        let Kind::Sequence { shape: Shape::Cooperative(shape), element, .. } = &self.kind else { return None };
        Some((*shape, element.scalar()?))
    }

    /// The type of the first scalar.
    pub fn leading_scalar(&self) -> Option<Scalar> {
        self.scalar().or_else(|| self.child(0, Layout::Components)?.0.leading_scalar())
    }

    /// The number of elements or members.
    pub fn length(&self) -> u64 {
        match &self.kind {
            Kind::Sequence { length, .. } => *length,
            Kind::Struct(members) => members.len() as u64,
            _ => 0,
        }
    }

    /// A sequence's element and the distance between two of them.
    pub fn element(&self, layout: Layout) -> Option<(&Rc<Type>, u64)> {
        let Kind::Sequence { shape, element, stride, .. } = &self.kind else { return None };
        let stride = match (layout, shape) {
            (Layout::Components, _) => element.components,
            (Layout::Bytes(MatrixLayout { stride: Some(_), row_major: true }), Shape::Matrix) => element.alignment,
            (Layout::Bytes(MatrixLayout { stride: Some(stride), row_major: true }), Shape::Vector)
            | (Layout::Bytes(MatrixLayout { stride: Some(stride), row_major: false }), Shape::Matrix) => stride.into(),
            _ => *stride,
        };
        Some((element, stride))
    }

    /// An element or a member, with its offset and its own layout.
    pub fn child(&self, index: u64, layout: Layout) -> Option<(&Rc<Type>, u64, Layout)> {
        let Kind::Struct(members) = &self.kind else {
            return self.element(layout).map(|(element, stride)| (element, stride.saturating_mul(index), layout));
        };
        let member = members.get(usize::try_from(index).ok()?)?;
        Some(match layout {
            Layout::Components => (&member.ty, member.first_component, layout),
            Layout::Bytes(_) => (&member.ty, member.offset, Layout::Bytes(member.matrix)),
        })
    }

    /// Appends each scalar's offset and type, in the order of a value's components.
    pub fn flatten(&self, offset: u64, layout: Layout, scalars: &mut Vec<(u64, Scalar)>) {
        scalars.extend(self.scalar().map(|scalar| (offset, scalar)));
        if let Kind::Opaque(_) = self.kind {
            scalars.extend((0..self.components).map(|part| (offset.saturating_add(part), Scalar::Pointer)));
        }
        let children = if self.components == 0 { 0 } else { self.length() };
        for (child, at, layout) in (0..children).filter_map(|index| self.child(index, layout)) {
            child.flatten(offset.saturating_add(at), layout, scalars);
        }
    }

    fn size_under(&self, matrix: MatrixLayout) -> u64 {
        match (&self.kind, matrix.stride) {
            (Kind::Sequence { shape: Shape::Matrix, element, length, .. }, Some(stride)) => {
                let (lines, across) =
                    if matrix.row_major { (element.length(), *length) } else { (*length, element.length()) };
                (lines - 1) * u64::from(stride) + across * self.alignment
            }
            (Kind::Sequence { shape: Shape::Array, element, length, stride }, Some(_)) => {
                extent(*length, *stride, element.size_under(matrix))
            }
            _ => self.size,
        }
    }

    /// The size of a block with one whole element in its runtime array, if it has one.
    pub fn size_with_one_element(&self) -> u64 {
        match &self.kind {
            Kind::Struct(members)
                if let Some(last) = members.last()
                    && let Kind::Sequence { length: 0, stride, .. } = last.ty.kind =>
            {
                last.offset.saturating_add(stride)
            }
            _ => self.size,
        }
    }

    fn holds_matrices(&self) -> bool {
        matches!(&self.kind, Kind::Sequence { shape, element, .. } if *shape == Shape::Matrix || element.holds_matrices())
    }

    /// The distance between neighbours where no decoration gives one.
    pub fn natural_stride(&self) -> u64 {
        self.size.checked_next_multiple_of(self.alignment).unwrap_or(u64::MAX)
    }
}

/// No padding follows the last element.
fn extent(length: u64, stride: u64, element_size: u64) -> u64 {
    length.checked_sub(1).map_or(0, |last| last.saturating_mul(stride).saturating_add(element_size))
}

/// From the operands of `OpTypeFloat`.
fn float_format(operands: &[u32]) -> Result<FloatFormat> {
    Ok(match *operands {
        [16] => FloatFormat::F16,
        [32] => FloatFormat::F32,
        [64] => FloatFormat::F64,
        [bits, encoding] => match (bits, FPEncoding::from_u32(encoding)) {
            (16, Some(FPEncoding::BFloat16KHR)) => FloatFormat::BFloat16,
            (8, Some(FPEncoding::Float8E4M3EXT)) => FloatFormat::Float8E4M3,
            (8, Some(FPEncoding::Float8E5M2EXT)) => FloatFormat::Float8E5M2,
            _ => return Err(Error::unsupported(format_args!("{bits}-bit floats of encoding {encoding}"))),
        },
        _ => return Err(Error::unsupported("OpTypeFloat")),
    })
}

impl Decoder<'_> {
    pub(super) fn declare_type(&self, inst: Inst) -> Result<Type> {
        let leaf = |kind, size| Type {
            id: inst.id(),
            kind,
            components: 1,
            size,
            alignment: size,
            depth: 0,
            holds_bool: false,
            holds_cooperative: false,
        };
        let scalar = |scalar: Scalar| leaf(Kind::Scalar(scalar), scalar.bytes() as u64);
        let pointer = |pointee| {
            Ok::<_, Error>(leaf(Kind::Pointer { class: inst.enumerant(0, StorageClass::from_u32)?, pointee }, 8))
        };
        let ty = match (self.module.known_op(inst)?, inst.operands()) {
            (Op::TypeVoid, _) => Type { components: 0, ..leaf(Kind::Void, 1) },
            (Op::TypeBool, _) => Type { holds_bool: true, ..scalar(Scalar::Bool) },
            (Op::TypeInt, &[bits @ (8 | 16 | 32 | 64), _]) => scalar(Scalar::Int(bits as u8)),
            (Op::TypeFloat, operands) => scalar(Scalar::Float(float_format(operands)?)),
            (Op::TypePointer, &[_, pointee]) => pointer(Some(pointee))?,
            (Op::TypeUntypedPointerKHR, _) => pointer(None)?,
            (Op::TypeVector, &[element, length @ 2..=16]) => {
                self.sequence(inst, Shape::Vector, element, length.into())?
            }
            (Op::TypeMatrix, &[column, length @ 2..=4]) => self.sequence(inst, Shape::Matrix, column, length.into())?,
            // Shipped kernels leave the length of an unused array at a specialisable 0.
            (Op::TypeArray, &[element, length]) => {
                self.sequence(inst, Shape::Array, element, self.constant_value(length)?.max(1))?
            }
            (Op::TypeRuntimeArray, &[element]) => self.sequence(inst, Shape::Array, element, 0)?,
            (Op::TypeCooperativeMatrixKHR, &[element, scope, rows, columns, role]) => {
                let shape = self.cooperative_shape([scope, rows, columns, role])?;
                self.sequence(
                    inst,
                    Shape::Cooperative(shape),
                    element,
                    Distribution::length(shape, self.options).into(),
                )?
            }
            (Op::TypeCooperativeMatrixKHR, _) => return Err(inst.error("has the wrong number of operands").into()),
            (op @ (Op::TypeImage | Op::TypeSampler | Op::TypeSampledImage), _) => {
                let opaque = self.opaque_type(op, inst)?;
                Type { components: opaque.components(), ..leaf(Kind::Opaque(opaque), 1) }
            }
            (Op::TypeStruct, _) => self.structure(inst)?,
            _ => return Err(Error::unsupported(inst.name())),
        };
        if ty.depth > DEEPEST_TYPE {
            return Err(Error::limit(format_args!("types nested more than {DEEPEST_TYPE} deep")));
        }
        Ok(ty)
    }

    fn sequence(&self, inst: Inst, shape: Shape, element: Id, length: u64) -> Result<Type> {
        let element = self.ty(element)?;
        let fits = match shape {
            Shape::Vector => matches!(element.kind, Kind::Scalar(_)),
            Shape::Matrix => matches!(element.kind, Kind::Sequence { shape: Shape::Vector, .. }),
            Shape::Array => true,
            Shape::Cooperative(_) => matches!(element.kind, Kind::Scalar(Scalar::Int(_) | Scalar::Float(_))),
        };
        if !fits {
            return Err(inst.error("has elements of the wrong type").into());
        }
        let stated = self.module.decoration(inst.id(), Decoration::ArrayStride).filter(|_| !element.holds_bool);
        let stride = stated.map_or(element.natural_stride(), u64::from);
        Ok(Type {
            id: inst.id(),
            components: element.components.saturating_mul(length),
            size: extent(length, stride, element.size),
            alignment: element.alignment,
            depth: element.depth + 1,
            holds_bool: element.holds_bool,
            holds_cooperative: element.holds_cooperative || matches!(shape, Shape::Cooperative(_)),
            kind: Kind::Sequence { shape, element, length, stride },
        })
    }

    fn structure(&self, inst: Inst) -> Result<Type> {
        let mut declared = vec![(None, MatrixLayout::default()); inst.operands().len()];
        for decoration in self.module.all_decorations(inst.id()) {
            match (decoration.member.and_then(|member| declared.get_mut(member as usize)), decoration.kind) {
                (Some((offset, _)), Some(Decoration::Offset)) => *offset = Some(decoration.value()?.into()),
                (Some((_, matrix)), Some(Decoration::MatrixStride)) => matrix.stride = Some(decoration.value()?),
                (Some((_, matrix)), Some(Decoration::RowMajor)) => matrix.row_major = true,
                _ => {}
            }
        }
        let holds_bool = inst.operands().iter().any(|&member| self.ty(member).is_ok_and(|ty| ty.holds_bool));
        let mut whole = Type {
            id: inst.id(),
            kind: Kind::Void,
            components: 0,
            size: 0,
            alignment: 1,
            depth: 0,
            holds_bool,
            holds_cooperative: false,
        };
        let mut members = Vec::new();
        for (&member, (offset, matrix)) in inst.operands().iter().zip(declared) {
            let ty = self.ty(member)?;
            let matrix = if ty.holds_matrices() { matrix } else { MatrixLayout::default() };
            let offset = offset
                .filter(|_| !holds_bool)
                .or(whole.size.checked_next_multiple_of(ty.alignment))
                .unwrap_or(u64::MAX);
            let first_component = whole.components;
            whole.components = first_component.saturating_add(ty.components);
            if !matches!(ty.kind, Kind::Sequence { length: 0, .. }) {
                whole.size = whole.size.max(offset.saturating_add(ty.size_under(matrix)));
            }
            whole.alignment = whole.alignment.max(ty.alignment);
            whole.depth = whole.depth.max(ty.depth + 1);
            whole.holds_cooperative |= ty.holds_cooperative;
            members.push(Member { ty, offset, first_component, matrix });
        }
        Ok(Type { kind: Kind::Struct(members), ..whole })
    }
}
