//! Cooperative matrices. Each is the words that a lane holds of it, as the matrix instructions want them, so that
//! variables, calls and loops carry it with no repacking.

mod elements;
mod memory;

use spirv::{CooperativeMatrixOperands, Op};
use wavelane_matrix::{Element, Packing, Product, Use};
use wavelane_spirv::Id;
use wavelane_spirv::resolved::CooperativeMatrix;

use super::expr::{Expr, Exprs};
use super::types::{Class, Scalar, TypeId};
use super::values::{Object, Operation};
use super::{Import, Result};
use crate::{Tile, Value};
pub(super) use elements::ElementPointer;

/// How many more registers a product may need at once than any other instruction. Local arrays must leave them free.
pub(super) const EXTRA_REGISTERS: u32 = 16;

/// An operand that is a cooperative matrix.
#[derive(Clone, Copy)]
struct Matrix<'a> {
    ty: &'a CooperativeMatrix,
    words: Exprs<'a>,
}

impl<'a> Import<'a> {
    fn matrix_type(&self, ty: TypeId) -> Result<&'a CooperativeMatrix> {
        self.resolved.cooperative_matrix(ty).ok_or_else(|| self.mismatch())
    }

    /// In a subgroup that lacks lanes, their share of each matrix would be missing.
    fn require_whole_subgroups(&self) -> Result {
        let (lanes, wave) = (self.workgroup_lanes(), self.options.wave_size);
        if lanes.is_multiple_of(wave) {
            return Ok(());
        }
        Err(self.invalid(format_args!("needs whole subgroups of {wave} lanes, but the workgroup has {lanes}")))
    }

    fn matrix_operand(&mut self, id: Id) -> Result<Matrix<'a>> {
        let object = self.object(id)?;
        let ty = self.matrix_type(object.ty)?;
        Ok(Matrix { ty, words: self.scalars(object).iter().map(|&word| self.emit.wrap(Scalar::I32, word)).collect() })
    }

    fn define_matrix(&mut self, operation: Operation<'_>, words: &[Expr<'a>]) -> Result {
        let (object, ty) = (self.new_object(operation.ty), self.matrix_type(operation.ty)?);
        // An operand of many products is put side by side once, where it is made.
        let words =
            if ty.shape.role == Use::Accumulator { words.iter().copied().collect() } else { self.bundled(words) };
        words.iter().for_each(|word| self.push(word.value));
        self.spend(words.len())?;
        self.define(operation.id, object)
    }

    fn bundled(&self, words: &[Expr<'a>]) -> Exprs<'a> {
        self.words_of(self.bundle_of(words), words.len())
    }

    fn bundle_of(&self, words: &[Expr<'a>]) -> Value {
        let values: [Value; 16] = std::array::from_fn(|at| words.get(at).map_or(Value::ROOT, |word| word.value));
        self.builder().bundle(&values[..words.len()])
    }

    fn words_of(&self, tuple: Value, count: usize) -> Exprs<'a> {
        (0..count as u32).map(|at| self.emit.build(Scalar::I32, |builder| builder.extract(tuple, at))).collect()
    }

    /// An instruction whose result is a cooperative matrix. `None` for those that treat it as any other composite.
    #[inline(never)]
    pub(super) fn matrix_result(&mut self, op: Op, operation: Operation<'a>) -> Option<Result> {
        use Class::{Float, Int};
        Some(match op {
            Op::CooperativeMatrixLoadKHR => self.load_matrix(operation),
            Op::CooperativeMatrixMulAddKHR => self.multiply_add(operation),
            Op::CompositeConstruct | Op::CompositeConstructReplicateEXT => self.fill_matrix(operation),
            Op::MatrixTimesScalar => self.scale_matrix(operation),
            Op::Bitcast => self.cast_matrix(operation),
            Op::FConvert | Op::SConvert | Op::UConvert => self.convert_matrix(op, operation),
            Op::ConvertFToS | Op::ConvertFToU | Op::ConvertSToF | Op::ConvertUToF => self.convert_matrix(op, operation),
            Op::SNegate => self.map_matrices(operation, Int, |[a]| -a),
            Op::IAdd => self.map_matrices(operation, Int, |[a, b]| a + b),
            Op::ISub => self.map_matrices(operation, Int, |[a, b]| a - b),
            Op::IMul => self.map_matrices(operation, Int, |[a, b]| a * b),
            Op::SDiv | Op::UDiv => self.map_matrices(operation, Int, |[a, b]| a.divide(op == Op::SDiv, b)),
            Op::FNegate => self.map_matrices(operation, Float, |[a]| -a),
            Op::FAdd => self.map_matrices(operation, Float, |[a, b]| a + b),
            Op::FSub => self.map_matrices(operation, Float, |[a, b]| a - b),
            Op::FMul => self.map_matrices(operation, Float, |[a, b]| a * b),
            Op::FDiv => self.map_matrices(operation, Float, |[a, b]| a / b),
            _ => return None,
        })
    }

    pub(super) fn matrix_length(&mut self, operation: Operation<'_>) -> Result {
        let ty = self.matrix_type(self.type_id(self.operands::<1>(operation)?[0])?)?;
        self.define_from(operation, &[self.emit.word(ty.fragment.length)])
    }

    /// The elements of an operand that has the shape of the result.
    fn elements_like_result(&mut self, id: Id, operation: Operation<'_>) -> Result<Exprs<'a>> {
        let matrix = self.matrix_operand(id)?;
        if matrix.ty.shape != self.matrix_type(operation.ty)?.shape {
            return Err(self.mismatch());
        }
        self.elements(matrix)
    }

    fn define_elements(&mut self, operation: Operation<'_>, elements: &[Expr<'a>]) -> Result {
        let words = self.pack_elements(self.matrix_type(operation.ty)?, elements)?;
        self.define_matrix(operation, &words)
    }

    fn map_matrices<const N: usize>(
        &mut self,
        operation: Operation<'_>,
        class: Class,
        f: impl Fn([Expr<'a>; N]) -> Expr<'a>,
    ) -> Result {
        let (ids, ty): ([Id; N], _) = (self.operands(operation)?, self.matrix_type(operation.ty)?);
        let (scalar, mut operands) = (self.scalar_of(ty.component)?, Vec::with_capacity(N));
        for id in ids {
            operands.push(self.elements_like_result(id, operation)?);
        }
        if operands.iter().any(|elements| elements[0].scalar != scalar) || scalar.class() != class {
            return Err(self.wrong_class(scalar));
        }
        let results = (0..operands[0].len()).map(|at| f(std::array::from_fn(|operand| operands[operand][at])));
        self.define_elements(operation, &results.collect::<Exprs<'_>>())
    }

    fn scale_matrix(&mut self, operation: Operation<'_>) -> Result {
        let [_, factor] = self.operands(operation)?;
        let scalar = self.scalar_of(self.matrix_type(operation.ty)?.component)?;
        let class = if scalar.class() == Class::Int { Class::Int } else { Class::Float };
        match self.scalar(factor, class)? {
            factor if factor.scalar == scalar => self.map_matrices(operation, class, |[a]| a * factor),
            _ => Err(self.mismatch()),
        }
    }

    fn fill_matrix(&mut self, operation: Operation<'_>) -> Result {
        let (value, ty) = (self.numbers(self.operands::<1>(operation)?[0])?, self.matrix_type(operation.ty)?);
        let elements: Exprs<'_> = (0..ty.fragment.length).map(|_| self.component(value, 0)).collect();
        self.define_elements(operation, &elements)
    }

    fn convert_matrix(&mut self, op: Op, operation: Operation<'_>) -> Result {
        let elements = self.elements_like_result(self.operands::<1>(operation)?[0], operation)?;
        let to = self.scalar_of(self.matrix_type(operation.ty)?.component)?;
        let conversion = self.conversion(op, operation.id, elements[0].scalar, to)?;
        self.define_elements(operation, &conversion.apply_to_all(&elements))
    }

    fn cast_matrix(&mut self, operation: Operation<'_>) -> Result {
        let elements = self.elements_like_result(self.operands::<1>(operation)?[0], operation)?;
        let to = self.scalar_of(self.matrix_type(operation.ty)?.component)?;
        if to.bytes() != elements[0].scalar.bytes() {
            return Err(self.mismatch());
        }
        self.define_elements(operation, &elements.map(|element| element.cast(to)))
    }

    fn multiply_add(&mut self, operation: Operation<'_>) -> Result {
        use CooperativeMatrixOperands as Flags;
        self.require_whole_subgroups()?;
        let ([a, b, c], result) = (self.operands(operation)?, self.matrix_type(operation.ty)?);
        let (a, b, c) = (self.matrix_operand(a)?, self.matrix_operand(b)?, self.matrix_operand(c)?);
        let flags = Flags::from_bits_retain(operation.operands.get(3).copied().unwrap_or(0));
        let element = |ty: &CooperativeMatrix, signed: Flags| ty.element.with_sign(flags.contains(signed));
        let product = Product {
            size: [a.ty.shape.rows, b.ty.shape.columns, a.ty.shape.columns],
            a: element(a.ty, Flags::MATRIX_A_SIGNED_COMPONENTS_KHR),
            b: element(b.ty, Flags::MATRIX_B_SIGNED_COMPONENTS_KHR),
            accumulator: element(result, Flags::MATRIX_RESULT_SIGNED_COMPONENTS_KHR),
        };
        if product.shapes() != [a.ty.shape, b.ty.shape, c.ty.shape] || c.ty.shape != result.shape {
            return Err(self.invalid("has matrices whose shapes or uses do not fit together"));
        }
        let (unit, saturates) = (result.unit, flags.contains(Flags::SATURATING_ACCUMULATION_KHR));
        // A sum that wraps has the same bits whatever its sign.
        let serves = |offered: &Product| match saturates {
            true => *offered == product && product.can_saturate(),
            false => offered.signless_sum() == product.signless_sum(),
        };
        let addend = element(c.ty, Flags::MATRIX_C_SIGNED_COMPONENTS_KHR);
        if c.ty.element != result.element || saturates && addend != product.accumulator {
            return Err(self.unsupported(unit.lacks("a product whose addend and result differ in type")));
        }
        if !unit.products().any(serves) {
            let kind = if saturates { "saturating product" } else { "product" };
            return Err(self.unsupported(unit.lacks(format_args!("the {kind} {product}"))));
        }
        if !saturates {
            return self.define_matrix(operation, &self.product_by_instruction(product, [a, b, c]));
        }
        // The product alone cannot overflow. MFMA has no `clamp`, and WMMA's is only for signed sums.
        let zero = Matrix { words: c.words.map(|word| word.like(0)), ..c };
        let is_signed = product.accumulator == Element::I32;
        let alone = self.product_by_instruction(product, [a, b, zero]);
        self.define_matrix(operation, &alone.zip(&c.words, |product, sum| product.saturating_add(is_signed, sum)))
    }

    /// A product that is smaller than the instruction fills the rest of each operand with zeros.
    fn product_by_instruction(&self, product: Product, [a, b, c]: [Matrix<'a>; 3]) -> Exprs<'a> {
        let (unit, side, lanes) = (c.ty.unit, c.ty.shape.tile(), self.options.wave_size);
        let padded = |words: Exprs<'a>, count: u32| {
            let word = |at: usize| words.get(at).copied().unwrap_or_else(|| self.emit.word(0));
            self.bundle_of(&(0..count as usize).map(word).collect::<Exprs<'_>>())
        };
        let operand = |Matrix { ty, words }: Matrix<'a>| {
            let bits = 8 * ty.element.bytes() * ty.fragment.length;
            let words = if bits < 32 { words.map(|word| word & ((1 << bits) - 1)) } else { words };
            padded(words, Packing::Dense.words(ty.element, unit.operand_length(side, product.a, lanes)))
        };
        let accumulator = match (c.ty.packing, c.ty.element) {
            (Packing::Widened, _) => Element::F32,
            // The low bits of a wider sum are right.
            (_, Element::I8) => Element::I32,
            (_, element) => element,
        };
        let operands = [operand(a), operand(b), padded(c.words, c.ty.packing.words(c.ty.element, side * side / lanes))];
        let tile = Tile { side: side as u8, a: product.a, b: product.b, accumulator };
        let sum = self.builder().matrix_multiply_add(tile, operands);
        self.words_of(sum, c.words.len())
    }

    /// The matrix that `OpCompositeExtract` or `OpCompositeInsert` indexes, if its last index names an element.
    pub(super) fn indexed_matrix(&self, whole: Object, indices: &[u32]) -> Option<(Object, u32)> {
        let (&last, outer) = indices.split_last().filter(|_| self.resolved.has_cooperative_matrices())?;
        let matrix = self.descend(whole, outer).ok()?;
        self.resolved.cooperative_matrix(matrix.ty).map(|_| (matrix, last))
    }
}
