//! Where the bytes of a type lie: as its decorations state, or else with each scalar aligned to its size.

use spirv::{Decoration, Op};

use super::{Elements, Kind, Member, Resolved, Scalar, Type, TypeId, limit, unsupported};
use crate::raw::Inst;
use crate::{Id, Result};

/// Composite types within one another, as in SPIR-V's universal limit on structs.
pub const MAX_TYPE_DEPTH: u8 = u8::MAX;

/// How the matrices in a struct's member lie in memory. The default is columns with no gaps.
#[derive(Clone, Copy, Debug, Default)]
pub struct MatrixLayout {
    /// 0 if none is stated.
    pub stride: u32,
    pub row_major: bool,
}

/// Why a type has no layout. The fault may lie in a part of it.
#[derive(Clone, Copy, Debug)]
pub(super) struct NoLayout {
    culprit: Id,
    cause: Cause,
}

#[derive(Clone, Copy, Debug)]
enum Cause {
    NoBytes,
    UnknownLength,
    OffsetById,
    TooLarge,
    TooDeep,
}

impl Type {
    /// The distance between two in an array that states none.
    pub fn natural_stride(&self) -> u32 {
        self.bytes.checked_next_multiple_of(self.align.into()).unwrap_or(u32::MAX)
    }

    pub(super) fn of_size(kind: Kind, bytes: u8) -> Self {
        Self { kind, count: 1, bytes: bytes.into(), align: bytes, ..Self::NOTHING }
    }

    pub(super) fn without_bytes(id: Id, kind: Kind) -> Self {
        Self { kind, count: 1, no_layout: Some(NoLayout { culprit: id, cause: Cause::NoBytes }), ..Self::NOTHING }
    }

    pub(super) fn of_scalar(id: Id, scalar: Scalar) -> Self {
        let ty = match (Kind::Scalar(scalar), scalar.bits()) {
            (kind, _) if scalar == Scalar::Bool => Self { holds_bool: true, ..Self::of_size(kind, 4) },
            (kind, bits @ (8 | 16 | 32 | 64)) => Self::of_size(kind, bits as u8 / 8),
            (kind, _) => Self::without_bytes(id, kind),
        };
        Self { scalar: Some(scalar), ..ty }
    }

    fn lose_layout(&mut self, cause: Cause) {
        self.no_layout.get_or_insert(NoLayout { culprit: self.id, cause });
    }

    /// Takes in `repeats` parts of one type, the last of which ends at the byte `end`.
    fn include(&mut self, part: &Type, repeats: u32, end: u64) {
        self.count = self.count.saturating_add(part.count.saturating_mul(repeats));
        self.parts = self.parts.saturating_add(part.parts.saturating_mul(repeats));
        self.align = self.align.max(part.align);
        self.coherent |= part.coherent;
        self.holds_bool |= part.holds_bool;
        self.no_layout = self.no_layout.or(part.no_layout);
        match u32::try_from(end) {
            Ok(end) => self.bytes = self.bytes.max(end),
            Err(_) => self.lose_layout(Cause::TooLarge),
        }
        match part.depth {
            MAX_TYPE_DEPTH => self.lose_layout(Cause::TooDeep),
            depth => self.depth = self.depth.max(depth + 1),
        }
    }
}

impl Elements {
    fn last_offset(self) -> u64 {
        u64::from(self.length.saturating_sub(1)) * u64::from(self.stride)
    }
}

/// A part of a type in memory.
#[derive(Clone, Copy)]
struct Place {
    ty: TypeId,
    layout: MatrixLayout,
    offset: u32,
}

impl Resolved<'_> {
    /// Fails if the type's size, offsets and strides mean nothing, and says why.
    #[inline]
    pub fn check_layout(&self, ty: TypeId) -> Result<()> {
        self[ty].no_layout.map_or(Ok(()), |no_layout| self.explain(no_layout))
    }

    #[cold]
    fn explain(&self, NoLayout { culprit, cause }: NoLayout) -> Result<()> {
        let inst = self.module.def(culprit)?;
        Err(match (cause, inst.op(), inst.operands()) {
            (Cause::NoBytes, Some(Op::TypeInt), [bits, ..]) => unsupported(inst, format_args!("{bits}-bit integers")),
            (Cause::NoBytes, Some(Op::TypeFloat), [bits]) => unsupported(inst, format_args!("{bits}-bit floats")),
            (Cause::NoBytes, Some(Op::TypeFloat), [bits, encoding, ..]) => {
                unsupported(inst, format_args!("{bits}-bit floats of encoding {encoding}"))
            }
            (Cause::NoBytes, ..) => unsupported(inst, inst.name()),
            (Cause::UnknownLength, ..) => {
                self.integer(inst.operand(1)?)?;
                inst.error("comes before the constant that gives its length")
            }
            (Cause::OffsetById, ..) => unsupported(inst, "the OffsetIdEXT decoration"),
            (Cause::TooLarge, ..) => limit(inst, "a type takes 4 GiB or more"),
            (Cause::TooDeep, ..) => limit(inst, format_args!("types nest more than {MAX_TYPE_DEPTH} deep")),
        })
    }

    /// The components, columns or elements of a type, within a member that has this `layout`.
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

    /// Gives the type and the offset of each scalar, pointer and cooperative matrix in a type, in order. It takes
    /// [`Type::parts`] steps.
    #[inline]
    pub fn visit_scalars(&self, ty: TypeId, layout: MatrixLayout, mut visit: impl FnMut(TypeId, u32)) {
        let is_leaf = |ty: TypeId| {
            matches!(self[ty].kind, Kind::Scalar(_) | Kind::Pointer { .. } | Kind::CooperativeMatrix { .. })
        };
        if is_leaf(ty) {
            return visit(ty, 0);
        }
        let (mut whole, mut next, mut outer) = (Place { ty, layout, offset: 0 }, 0, Vec::new());
        loop {
            if next == 0
                && let Some(elements) = self.elements(whole.ty, whole.layout).filter(|elements| is_leaf(elements.ty))
            {
                while next < elements.length {
                    visit(elements.ty, whole.offset.wrapping_add(next.wrapping_mul(elements.stride)));
                    next += 1;
                }
            }
            match self.place_of_part(whole, next) {
                Some(part) if is_leaf(part.ty) => {
                    visit(part.ty, part.offset);
                    next += 1;
                }
                Some(part) => {
                    outer.push((whole, next + 1));
                    (whole, next) = (part, 0);
                }
                None if let Some(resumed) = outer.pop() => (whole, next) = resumed,
                None => return,
            }
        }
    }

    #[inline]
    fn place_of_part(&self, whole: Place, index: u32) -> Option<Place> {
        let (ty, layout, offset) = match self.elements(whole.ty, whole.layout) {
            Some(elements) if index < elements.length => {
                (elements.ty, whole.layout, index.wrapping_mul(elements.stride))
            }
            Some(_) => return None,
            None => self.members(whole.ty).get(index as usize).map(|it| (it.ty, it.layout, it.offset))?,
        };
        Some(Place { ty, layout, offset: whole.offset.wrapping_add(offset) })
    }

    /// The bytes of a member, which grow with the stride of its matrices.
    #[inline(always)]
    pub fn extent(&self, mut ty: TypeId, layout: MatrixLayout) -> u64 {
        let mut last = 0u64;
        while layout.stride != 0
            && self[ty].no_layout.is_none()
            && let Some(elements) = self.elements(ty, layout)
        {
            if elements.length == 0 {
                return last;
            }
            (ty, last) = (elements.ty, last.saturating_add(elements.last_offset()));
        }
        last.saturating_add(self[ty].bytes.into())
    }

    fn sequence(&self, id: Id, kind: fn(Elements) -> Kind, elements: Elements) -> Type {
        let (mut whole, element) = (Type { id, kind: kind(elements), ..Type::NOTHING }, &self[elements.ty]);
        let end = if elements.length == 0 { 0 } else { elements.last_offset() + u64::from(element.bytes) };
        whole.include(element, elements.length, end);
        whole
    }

    pub(super) fn vector_or_matrix(&self, id: Id, kind: fn(Elements) -> Kind, ty: TypeId, length: u32) -> Type {
        Type { scalar: self[ty].scalar, ..self.sequence(id, kind, Elements { ty, length, stride: self[ty].bytes }) }
    }

    /// `length` is the id of a constant, or `None` for a runtime array.
    pub(super) fn array(&self, id: Id, ty: TypeId, length: Option<Id>) -> Type {
        let stride = self.module.decoration(id, Decoration::ArrayStride).filter(|_| !self[ty].holds_bool);
        let stride = stride.unwrap_or(self[ty].natural_stride());
        let cause = match length.map(|length| self.integer(length).map(|length| u32::try_from(length.bits))) {
            // Shipped shaders specialise arrays that they then leave alone to a length of 0.
            Some(Ok(Ok(length))) => {
                return self.sequence(id, Kind::Array, Elements { ty, length: length.max(1), stride });
            }
            Some(Ok(Err(_))) => Some(Cause::TooLarge),
            Some(Err(_)) => Some(Cause::UnknownLength),
            None => None,
        };
        let empty = self.sequence(id, Kind::Array, Elements { ty, length: 0, stride });
        let no_layout = empty.no_layout.or(cause.map(|cause| NoLayout { culprit: id, cause }));
        Type { count: u32::MAX, parts: u32::MAX, no_layout, ..empty }
    }

    pub(super) fn structure(&mut self, inst: Inst<'_>) -> Result<Type> {
        const UNSTATED: u32 = u32::MAX;
        let first = self.members.len();
        let kind = Kind::Struct { first: first as u32, length: inst.operands().len() as u32 };
        let mut whole = Type { id: inst.id(), kind, ..Type::NOTHING };
        for &member in inst.operands() {
            let (ty, layout) = (self.earlier_type(inst, member)?, MatrixLayout::default());
            whole.holds_bool |= self[ty].holds_bool;
            self.members.push(Member {
                ty,
                offset: UNSTATED,
                first_scalar: 0,
                layout,
                coherent: false,
                read_only: false,
            });
        }
        for decoration in self.module.all_decorations(inst.id()) {
            let members = &mut self.members[first..];
            let Some(member) = decoration.member.and_then(|index| members.get_mut(index as usize)) else { continue };
            match decoration.kind {
                Some(Decoration::Offset) if !whole.holds_bool => member.offset = decoration.value()?,
                Some(Decoration::MatrixStride) => member.layout.stride = decoration.value()?,
                Some(Decoration::RowMajor) => member.layout.row_major = true,
                Some(Decoration::Coherent | Decoration::Volatile) => member.coherent = true,
                Some(Decoration::NonWritable) => member.read_only = true,
                Some(Decoration::OffsetIdEXT) => whole.lose_layout(Cause::OffsetById),
                _ => {}
            }
        }
        for index in first..self.members.len() {
            let mut member = self.members[index];
            let part = &self[member.ty];
            if member.offset == UNSTATED {
                member.offset = whole.bytes.checked_next_multiple_of(part.align.into()).unwrap_or(u32::MAX);
            }
            member.first_scalar = whole.count;
            // An empty runtime array has no last scalar, so the padding before it does not count.
            let is_empty = matches!(part.kind, Kind::Array(Elements { length: 0, .. }));
            let end = self.extent(member.ty, member.layout).saturating_add(member.offset.into());
            whole.include(part, 1, if is_empty { 0 } else { end });
            whole.coherent |= member.coherent;
            self.members[index] = member;
        }
        Ok(whole)
    }
}
