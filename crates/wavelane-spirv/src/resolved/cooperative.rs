//! Cooperative matrices, as the words that one lane of a target holds.

use spirv::{CooperativeMatrixUse, Scope};
use wavelane_matrix::{Element, Fragment, MatrixUnit, Packing, Shape, Use};

use super::{FloatFormat, Kind, Resolved, Scalar, Type, TypeId, unsupported};
use crate::Result;
use crate::raw::Inst;

#[derive(Clone, Copy, Debug)]
pub struct MatrixTarget {
    pub unit: Option<&'static MatrixUnit>,
    pub lanes: u32,
}

#[derive(Clone, Copy, Debug)]
pub struct CooperativeMatrix {
    pub unit: &'static MatrixUnit,
    pub component: TypeId,
    /// An integer is signed here, whatever its type says.
    pub element: Element,
    pub shape: Shape,
    pub fragment: Fragment,
    pub packing: Packing,
}

impl CooperativeMatrix {
    pub fn words(&self) -> u32 {
        self.packing.words(self.element, self.fragment.length)
    }

    /// A word in which every element has these bits.
    pub(super) fn word_of(&self, bits: u64) -> u32 {
        match self.packing {
            Packing::Dense => bits as u32 * (u32::MAX / self.mask()),
            Packing::LowBits => bits as u32,
            Packing::Widened => FloatFormat::F32.nearest(FloatFormat::F16.decode(bits)) as u32,
        }
    }

    /// Undoes [`Self::word_of`].
    pub(super) fn element_of(&self, word: u64) -> u64 {
        match self.packing {
            Packing::Dense | Packing::LowBits => word & u64::from(self.mask()),
            Packing::Widened => FloatFormat::F16.nearest(FloatFormat::F32.decode(word)),
        }
    }

    fn mask(&self) -> u32 {
        u32::MAX >> (32 - 8 * self.element.bytes())
    }
}

impl Scalar {
    /// `None` for a type that no matrix unit takes. An integer comes out signed.
    pub fn element(self) -> Option<Element> {
        Some(match self {
            Self::Int { bits: 8, .. } => Element::I8,
            Self::Int { bits: 32, .. } => Element::I32,
            Self::Float(FloatFormat::F16) => Element::F16,
            Self::Float(FloatFormat::F32) => Element::F32,
            Self::Float(FloatFormat::BFloat16) => Element::BFloat16,
            Self::Float(FloatFormat::Float8E4M3) => Element::Float8E4M3,
            Self::Float(FloatFormat::Float8E5M2) => Element::Float8E5M2,
            Self::Bool | Self::Int { .. } | Self::Float(FloatFormat::F64) => return None,
        })
    }
}

impl Resolved<'_> {
    #[inline]
    pub fn has_cooperative_matrices(&self) -> bool {
        !self.matrices.is_empty()
    }

    /// `None` for any other type, and for all types if there is no target.
    #[inline]
    pub fn cooperative_matrix(&self, ty: TypeId) -> Option<&CooperativeMatrix> {
        let at = self.matrices.binary_search_by_key(&ty.index(), |(ty, _)| ty.index()).ok()?;
        Some(&self.matrices[at].1)
    }

    pub(super) fn lay_out_matrix(&mut self, inst: Inst<'_>, component: TypeId, target: MatrixTarget) -> Result<Type> {
        let [_, operands @ ..] = inst.first::<5>()?;
        let [scope, rows, columns, role] =
            operands.map(|id| self.integer(id).map(|number| number.bits.try_into().unwrap_or(u32::MAX)));
        let (role, name) = match CooperativeMatrixUse::from_u32(role?) {
            Some(CooperativeMatrixUse::MatrixAKHR) => (Use::A, "a matrix A"),
            Some(CooperativeMatrixUse::MatrixBKHR) => (Use::B, "a matrix B"),
            Some(CooperativeMatrixUse::MatrixAccumulatorKHR) => (Use::Accumulator, "an accumulator"),
            None => return Err(inst.error("names an unknown use")),
        };
        let (shape, elements) = (Shape { role, rows: rows?, columns: columns? }, self[component].kind);
        let (element, elements) = match elements {
            Kind::Scalar(scalar @ Scalar::Float(format)) => (scalar.element(), format.to_string()),
            Kind::Scalar(scalar @ Scalar::Int { bits, .. }) => (scalar.element(), format!("{bits}-bit integers")),
            _ => return self.check_layout(component).and(Err(inst.error("has elements that are not numbers"))),
        };
        let Some(unit) = target.unit else {
            return Err(unsupported(inst, "cooperative matrices, as this target has no matrix instructions"));
        };
        if scope? != Scope::Subgroup as u32 {
            return Err(unsupported(inst, "cooperative matrices of any scope but the subgroup"));
        }
        let element = element.filter(|&element| unit.has_element(element));
        let Some((element, fragment)) = element.zip(unit.fragment(shape, target.lanes)) else {
            let Shape { rows, columns, .. } = shape;
            return Err(unsupported(inst, unit.lacks(format_args!("{name} of {rows}x{columns} {elements}"))));
        };
        let packing = unit.packing(role, element);
        let matrix = CooperativeMatrix { unit, component, element, shape, fragment, packing };
        self.matrices.push((self.next_type(), matrix));
        let (kind, count) = (Kind::CooperativeMatrix { component }, matrix.words());
        Ok(Type { kind, count, parts: 1 + count, bytes: 4 * count, align: 4, ..Type::NOTHING })
    }
}
