//! Loads and stores of cooperative matrices, in which each lane moves its own elements.

use spirv::CooperativeMatrixLayout;
use wavelane_matrix::{Packing, Position};
use wavelane_spirv::Id;
use wavelane_spirv::raw::Inst;
use wavelane_spirv::resolved::CooperativeMatrix;

use crate::import::convert::{pack_word, unpack};
use crate::import::expr::{Expr, Exprs};
use crate::import::memory::Qualifiers;
use crate::import::pointers::{Pointer, Root, alignment};
use crate::import::types::{Class, Leaf, Scalar, TypeId};
use crate::import::values::Operation;
use crate::import::{Import, Result};

/// Where a lane's elements lie: a pointer into each *line* that holds any, which is a row or a column as the layout says.
struct Places {
    /// Each with as many of the elements, in order.
    lines: Vec<Pointer>,
    /// The elements within a line.
    leaves: Vec<Leaf>,
    qualifiers: Qualifiers,
}

impl<'a> Import<'a> {
    pub(super) fn load_matrix(&mut self, operation: Operation<'a>) -> Result {
        let ([pointer], ty) = (self.operands(operation)?, self.matrix_type(operation.ty)?);
        let Places { lines, leaves, qualifiers } = self.places(ty, pointer, &operation.operands[1..])?;
        // Dense words are taken as they come, in pieces that all have one size.
        let (scalar, mut pieces) = (leaves[0].scalar, Vec::new());
        for line in lines {
            self.for_each_access(line, qualifiers, &leaves, |this, access, address, _, _| {
                let (emit, loaded) = (this.emit, this.builder().load(access, address));
                let word = |index| emit.build(Scalar::I32, |builder| builder.extract(loaded, index));
                let piece =
                    if ty.packing == Packing::Dense { Scalar::int_of(access.bytes.min(4).into()) } else { scalar };
                pieces.extend((0..u32::from(access.bytes) / piece.bytes()).map(|index| unpack(word, piece, index)));
            })?;
        }
        if ty.packing != Packing::Dense {
            return self.define_elements(operation, &pieces);
        }
        self.define_matrix(operation, &(0..ty.words()).map(|index| pack_word(&pieces, index)).collect::<Exprs<'_>>())
    }

    /// Lanes that hold copies store them too, which costs less than a mask would.
    pub(in crate::import) fn store_matrix(&mut self, inst: Inst<'a>) -> Result {
        let [pointer, matrix] = inst.first()?;
        let matrix = self.matrix_operand(matrix)?;
        let Places { lines, leaves, qualifiers } = self.places(matrix.ty, pointer, inst.operands_from(2))?;
        if !matches!(lines[0].root, Root::Shared | Root::Buffer { .. } | Root::Address(_)) {
            return Err(self.invalid("writes to memory that can only be read"));
        }
        let (elements, is_dense) = (self.elements(matrix)?, matrix.ty.packing == Packing::Dense);
        for (line, start) in lines.into_iter().zip((0..).step_by(leaves.len())) {
            self.for_each_access(line, qualifiers, &leaves, |this, access, address, first, leaves| {
                let (first, words) = (start + first, usize::from(access.bytes / 4));
                let items = match is_dense && words > 0 {
                    true => &matrix.words[first * words / leaves.len()..][..words],
                    false => &elements[first..first + leaves.len()],
                };
                let data = this.pack(items.iter().copied().collect());
                this.builder().store(access, address, data);
            })?;
        }
        Ok(())
    }

    /// `operands` are the layout, the stride and the memory operands.
    fn places(&mut self, ty: &CooperativeMatrix, pointer: Id, operands: &'a [u32]) -> Result<Places> {
        self.require_whole_subgroups()?;
        let &[layout, stride, ref rest @ ..] = operands else { return Err(self.invalid("lacks its stride")) };
        let layout = self.constant_operand(layout)?;
        let (by_rows, line_length) = match layout.try_into().ok().and_then(CooperativeMatrixLayout::from_u32) {
            Some(CooperativeMatrixLayout::RowMajorKHR) => (true, ty.shape.columns),
            Some(CooperativeMatrixLayout::ColumnMajorKHR) => (false, ty.shape.rows),
            _ => return Err(self.unsupported(format_args!("cooperative matrices in the memory layout {layout}"))),
        };
        let line = |at: Position| if by_rows { at.row } else { at.column };
        let within = |at: Position| if by_rows { at.column } else { at.row };
        let (mut pointer, (mut qualifiers, _)) = (self.pointer(pointer)?, self.qualifiers(rest)?);
        if pointer.is_local() {
            return Err(self.invalid("needs a pointer into a buffer or into shared memory"));
        }
        let (scalar, fragment) = (self.scalar_of(ty.component)?, &ty.fragment);
        let is_untyped = self.pointee(pointer.ty)? == TypeId::NOTHING;
        let unit = if is_untyped { 1 } else { self.ty(pointer.pointee).natural_stride() };
        let stride = self.scalar(stride, Class::Int)?;
        // Only at a device address can a matrix span more than a word's range.
        let is_short = stride.scalar != Scalar::I64 && self.builder().upper_bound(stride.value) < 1 << 24;
        let is_far = matches!(pointer.root, Root::Address(_)) && !is_short;
        let stride = stride.resize(false, if is_far { Scalar::I64 } else { Scalar::I32 });

        // Vulkan promises lines this well aligned. A wide access is right even where they are not, only slower.
        let promised = (line_length * scalar.bytes()).min(16);
        let stated = pointer.alignment().max(qualifiers.align);
        let align = match stride.as_constant().map(|stride| (stride as u32).wrapping_mul(unit)) {
            Some(bytes) if bytes == 0 || !bytes.is_multiple_of(promised) => alignment(stated, bytes),
            _ => promised,
        };
        let lane_steps = fragment.lane_steps.map(|step| within(step) * scalar.bytes());
        qualifiers.align = lane_steps.into_iter().fold(align, alignment);

        let by_lines = |pointer: &mut Pointer, lines: Expr<'a>| {
            self.advance(pointer, lines.resize(false, stride.scalar) * stride, unit, 0);
        };
        by_lines(&mut pointer, self.lane_sum(fragment.lane_steps.map(line)));
        let step = lane_steps.into_iter().fold(16, alignment);
        self.advance(&mut pointer, self.lane_sum(lane_steps.map(|bytes| bytes / step)), step, 0);

        // An index moves either along a line, or from line to line.
        let positions = (0..fragment.length).map(|index| fragment.position(0, index));
        let leaves = positions.clone().filter(|&at| line(at) == 0);
        let lines = positions.filter(|&at| within(at) == 0).map(|at| {
            let mut start = pointer;
            by_lines(&mut start, self.emit.word(line(at)));
            start
        });
        let (lines, leaves) =
            (lines.collect(), leaves.map(|at| Leaf { offset: within(at) * scalar.bytes(), scalar }).collect());
        self.spend(fragment.length as usize)?;
        Ok(Places { lines, leaves, qualifiers })
    }

    /// The sum of the steps whose bits are set in the lane's number. Steps that double share one bit field.
    fn lane_sum(&self, steps: [u32; 6]) -> Expr<'a> {
        let (mut sum, mut first) = (self.emit.word(0), 0);
        for run in steps.chunk_by(|&lower, &upper| upper == 2 * lower) {
            if run[0] != 0 {
                sum = sum + ((self.lane() >> first) & ((1 << run.len()) - 1)) * run[0];
            }
            first += run.len() as u32;
        }
        sum
    }
}
