//! The elements of a cooperative matrix within its words.

use wavelane_matrix::Packing;
use wavelane_spirv::resolved::CooperativeMatrix;

use super::Matrix;
use crate::import::convert::pack_word;
use crate::import::expr::{Expr, Exprs};
use crate::import::pointers::{Pointer, Root};
use crate::import::types::{Scalar, TypeId};
use crate::import::values::{Object, Operation};
use crate::import::{Import, Result};
use crate::{Access, Coherence, Op, Space, Value};

/// What a [`Root::Element`] stands for.
#[derive(Clone, Copy, Debug)]
pub(in crate::import) struct ElementPointer {
    /// To the word that holds the element, under the type of the whole matrix.
    word: Pointer,
    /// The element's first bit in that word.
    shift: Value,
}

impl<'a> Import<'a> {
    /// The word that holds an element, and the element's first bit in it.
    fn locate(ty: &CooperativeMatrix, index: Expr<'a>) -> (Expr<'a>, Expr<'a>) {
        let per_word = ty.packing.per_word(ty.element);
        (index >> per_word.ilog2(), (index & (per_word - 1)) * (8 * ty.element.bytes()))
    }

    /// An index that is out of range is valid, as long as the code never runs.
    fn locate_constant(&self, ty: &CooperativeMatrix, index: u32) -> (usize, Expr<'a>) {
        let (index, per_word) = (index.min(ty.fragment.length - 1), ty.packing.per_word(ty.element));
        ((index / per_word) as usize, self.emit.word(index % per_word * 8 * ty.element.bytes()))
    }

    fn element_in(&self, ty: &CooperativeMatrix, word: Expr<'a>, shift: Expr<'a>) -> Result<Expr<'a>> {
        let scalar = self.scalar_of(ty.component)?;
        Ok(match ty.packing {
            Packing::Widened => word.cast(Scalar::F32).to_precision(scalar),
            Packing::Dense | Packing::LowBits => {
                if shift.as_constant() == Some(0) { word } else { word >> shift }.cast(scalar)
            }
        })
    }

    /// `word` with one of its elements replaced.
    fn with_element(&self, ty: &CooperativeMatrix, word: Expr<'a>, shift: Expr<'a>, new: Expr<'a>) -> Result<Expr<'a>> {
        if ty.packing.per_word(ty.element) == 1 {
            return Ok(self.pack_elements(ty, &[new])?[0]);
        }
        if new.scalar != self.scalar_of(ty.component)? {
            return Err(self.mismatch());
        }
        let mask = word.like((1 << new.scalar.bits()) - 1).binary(Op::Shl, shift);
        Ok(mask.bit_select(new.cast(Scalar::I32) << shift, word))
    }

    pub(super) fn elements(&self, Matrix { ty, words }: Matrix<'a>) -> Result<Exprs<'a>> {
        let element = |index| {
            let (word, shift) = self.locate_constant(ty, index);
            self.element_in(ty, words[word], shift)
        };
        // A list of expressions cannot be empty, so the first may not fail.
        self.scalar_of(ty.component)?;
        (0..ty.fragment.length).map(element).collect()
    }

    pub(super) fn pack_elements(&self, ty: &CooperativeMatrix, elements: &[Expr<'a>]) -> Result<Exprs<'a>> {
        if elements[0].scalar != self.scalar_of(ty.component)? {
            return Err(self.mismatch());
        }
        let word = |index: u32| match ty.packing {
            Packing::Dense => pack_word(elements, index),
            Packing::LowBits => elements[index as usize].cast(Scalar::I32),
            Packing::Widened => elements[index as usize].to_precision(Scalar::F32).cast(Scalar::I32),
        };
        Ok((0..ty.packing.words(ty.element, elements.len() as u32)).map(word).collect())
    }

    pub(in crate::import) fn extract_element(
        &mut self,
        operation: Operation<'_>,
        matrix: Object,
        index: u32,
    ) -> Result {
        let ty = self.matrix_type(matrix.ty)?;
        let (word, shift) = self.locate_constant(ty, index);
        let element = self.element_in(ty, self.emit.wrap(Scalar::I32, self.scalars(matrix)[word]), shift)?;
        self.define_from(operation, &[element])
    }

    /// Changes `matrix` in place, so nothing may have a name for it yet.
    pub(in crate::import) fn insert_element(&mut self, matrix: Object, index: u32, new: Object) -> Result {
        let ty = self.matrix_type(matrix.ty)?;
        let ((word, shift), new) = (self.locate_constant(ty, index), self.sole_scalar(new)?);
        let old = self.emit.wrap(Scalar::I32, self.scalars(matrix)[word]);
        self.state.values.scalars[matrix.start as usize + word] = self.with_element(ty, old, shift, new)?.value;
        Ok(())
    }

    fn sole_scalar(&self, object: Object) -> Result<Expr<'a>> {
        match *self.scalars(object) {
            [value] => Ok(self.emit.wrap(self.scalar_of(object.ty)?, value)),
            _ => Err(self.mismatch()),
        }
    }

    /// Moves a pointer to a matrix on to one of its elements.
    #[inline(never)]
    pub(in crate::import) fn step_into_matrix(&mut self, pointer: &mut Pointer, index: Expr<'a>) -> Result {
        let (ty, mut word) = (self.matrix_type(pointer.pointee)?, *pointer);
        let shift = match (word.root, index.as_constant()) {
            (Root::Variables(_) | Root::Slot(_) | Root::Table, Some(index)) => {
                let (at, shift) = self.locate_constant(ty, index.try_into().unwrap_or(u32::MAX));
                word.imm += at as i64 * if matches!(word.root, Root::Variables(_)) { 1 } else { 4 };
                shift
            }
            (Root::Slot(_) | Root::Table, None) => {
                let (at, shift) = Self::locate(ty, index.resize(true, Scalar::I32));
                self.advance(&mut word, at, 4, ty.words());
                shift
            }
            _ => return Err(self.invalid("indexes a cooperative matrix that is not in a local variable")),
        };
        let root = Root::Element(self.state.values.elements.len() as u32);
        self.state.values.elements.push(ElementPointer { word, shift: shift.value });
        *pointer = Pointer::new(pointer.ty, ty.component, root);
        Ok(())
    }

    fn load_word(&self, word: Pointer) -> Result<Expr<'a>> {
        let (imm, offset) = (word.imm as u32, word.offset.unwrap_or_else(|| self.emit.word(0).value));
        let value = match word.root {
            Root::Variables(first) => self.builder().read(first.offset(imm)),
            Root::Slot(slot) => self.builder().load_slot(slot, offset, imm, 4),
            _ => {
                let (_, address) = self.address(word)?;
                let access = Access { space: Space::Global, bytes: 4, align: 4, coherence: Coherence::Constant };
                self.builder().load(access, address)
            }
        };
        Ok(self.emit.wrap(Scalar::I32, value))
    }

    #[inline(never)]
    pub(in crate::import) fn load_element(&mut self, element: u32, pointee: TypeId) -> Result<Object> {
        let ElementPointer { word, shift } = self.state.values.elements[element as usize];
        let (ty, shift) = (self.matrix_type(word.pointee)?, self.emit.wrap(Scalar::I32, shift));
        self.collect(pointee, &[self.element_in(ty, self.load_word(word)?, shift)?])
    }

    #[inline(never)]
    pub(in crate::import) fn store_element(&mut self, element: u32, new: Object) -> Result {
        let ElementPointer { word, shift } = self.state.values.elements[element as usize];
        let (ty, shift) = (self.matrix_type(word.pointee)?, self.emit.wrap(Scalar::I32, shift));
        let data = self.with_element(ty, self.load_word(word)?, shift, self.sole_scalar(new)?)?.value;
        let (imm, offset) = (word.imm as u32, word.offset.unwrap_or_else(|| self.emit.word(0).value));
        match word.root {
            Root::Variables(first) => self.builder().write(first.offset(imm), data),
            Root::Slot(slot) => self.builder().store_slot(slot, offset, imm, 4, data),
            _ => return Err(self.invalid("writes to memory that can only be read")),
        }
        Ok(())
    }
}
