//! Slots, steps, and short ways to write scalar arithmetic.

use spirv::{GlslStd450Op as Glsl, Op};

use super::types::{Layout, Type};
use super::{Component, Decoder, Error, Result};
use crate::arithmetic::{self, Operands, Operation, Types};
use crate::scalar::{Scalar, ones};
use crate::step::{Block, Slot, Step, ZERO};

const MOST_WORK: u64 = 1 << 23;
/// A slot number from this one up is an index into [`Decoder::literals`], and not a real slot.
const FIRST_LITERAL: Slot = 1 << 31;

impl Component {
    pub(super) fn is_literal(self) -> bool {
        self.slot >= FIRST_LITERAL
    }
}

impl From<Op> for Operation {
    fn from(op: Op) -> Self {
        arithmetic::core(op).expect("the decoder builds only on operations that work by component")
    }
}

impl From<Glsl> for Operation {
    fn from(op: Glsl) -> Self {
        arithmetic::glsl(op).expect("the decoder builds only on operations that work by component")
    }
}

impl Decoder<'_> {
    pub(super) fn spend(&mut self, components: u64) -> Result<()> {
        self.work = self.work.saturating_add(components);
        if self.work > MOST_WORK {
            return Err(Error::limit(format_args!("kernels whose values have more than {MOST_WORK} components")));
        }
        Ok(())
    }

    /// The offset and type of each scalar in a value.
    pub(super) fn flatten(&mut self, ty: &Type, layout: Layout) -> Result<Vec<(u64, Scalar)>> {
        self.spend(ty.components)?;
        let mut scalars = Vec::new();
        ty.flatten(0, layout, &mut scalars);
        Ok(scalars)
    }

    pub(super) fn scalars(&mut self, ty: &Type) -> Result<Vec<Scalar>> {
        Ok(self.flatten(ty, Layout::Components)?.into_iter().map(|(_, scalar)| scalar).collect())
    }

    pub(super) fn emit(&mut self, step: Step) {
        self.code.steps.push(step);
        self.code.sources.push(self.inst.offset());
    }

    /// Returns the first of `count` new blocks.
    pub(super) fn new_blocks(&mut self, count: usize) -> Block {
        let first = self.code.block_starts.len();
        self.code.block_starts.resize(first + count, 0);
        first as Block
    }

    pub(super) fn start_block(&mut self, block: Block) {
        self.code.block_starts[block as usize] = self.code.steps.len() as u32;
    }

    pub(super) fn fresh(&mut self, scalar: Scalar) -> Component {
        self.code.constants.push(None);
        Component { slot: self.code.constants.len() as Slot - 1, scalar }
    }

    /// Consecutive new slots for a value.
    pub(super) fn fresh_value(&mut self, ty: &Type) -> Result<Vec<Component>> {
        Ok(self.scalars(ty)?.into_iter().map(|scalar| self.fresh(scalar)).collect())
    }

    /// Emits the step that `step` makes for a new result.
    pub(super) fn produce(&mut self, scalar: Scalar, step: impl FnOnce(Slot) -> Step) -> Component {
        let result = self.fresh(scalar);
        self.emit(step(result.slot));
        result
    }

    pub(super) fn require_alike(&self, a: &[Component], b: &[Component]) -> Result<()> {
        if a.iter().map(|it| it.scalar).eq(b.iter().map(|it| it.scalar)) { Ok(()) } else { Err(self.mismatch()) }
    }

    pub(super) fn copy_all(&mut self, results: &[Component], values: &[Component]) -> Result<()> {
        self.require_alike(results, values)?;
        for (result, value) in results.iter().zip(values) {
            self.emit(Step::Copy { result: result.slot, value: value.slot });
        }
        Ok(())
    }

    /// Copies `values` to new slots, which later writes to the old ones do not affect.
    pub(super) fn snapshot(&mut self, values: &[Component]) -> Vec<Component> {
        values
            .iter()
            .map(|value| self.produce(value.scalar, |result| Step::Copy { result, value: value.slot }))
            .collect()
    }

    pub(super) fn constant(&mut self, scalar: Scalar, raw: u64) -> Component {
        let (raw, constants) = (raw & ones(scalar.bits()), &mut self.code.constants);
        if !self.in_function {
            self.literals.push(raw);
            return Component { slot: FIRST_LITERAL + (self.literals.len() - 1) as Slot, scalar };
        }
        let slot = *self.constant_slots.entry(raw).or_insert_with(|| {
            constants.push(Some(raw));
            constants.len() as Slot - 1
        });
        Component { slot, scalar }
    }

    pub(super) fn uint(&mut self, value: impl Into<u64>) -> Component {
        self.constant(Scalar::U32, value.into())
    }

    pub(super) fn float(&mut self, scalar: Scalar, value: f64) -> Component {
        self.constant(scalar, scalar.encode_float(value))
    }

    pub(super) fn known(&self, component: Component) -> Option<u64> {
        self.known_slot(component.slot)
    }

    fn known_slot(&self, slot: Slot) -> Option<u64> {
        match slot.checked_sub(FIRST_LITERAL) {
            Some(position) => Some(self.literals[position as usize]),
            None => self.code.constants[slot as usize],
        }
    }

    /// The same components, for a step to read.
    pub(super) fn in_slots(&mut self, components: &[Component]) -> Vec<Component> {
        let place = |&component: &Component| match self.known(component) {
            Some(raw) if self.in_function && component.is_literal() => self.constant(component.scalar, raw),
            _ => component,
        };
        components.iter().map(place).collect()
    }

    /// An operation on one to four operands, with a result of any type.
    pub(super) fn compute(
        &mut self,
        operation: impl Into<Operation>,
        scalar: Scalar,
        inputs: &[Component],
    ) -> Component {
        let (operation, types) = (operation.into(), Types::new(inputs[0].scalar, scalar));
        let operands = std::array::from_fn(|index| inputs.get(index).map_or(ZERO, |input| input.slot));
        if let [Some(a), Some(b), Some(c), Some(d)] = operands.map(|slot| self.known_slot(slot)) {
            let known = Operands { raw: [a, b, c, d], types };
            if operation.is_defined(&known) || !self.in_function {
                return self.constant(scalar, operation.apply(&known));
            }
        }
        self.produce(scalar, |result| Step::Compute { result, operation, operands, types })
    }

    /// An operation whose result has the type of its first operand.
    pub(super) fn op(&mut self, operation: impl Into<Operation>, inputs: &[Component]) -> Component {
        self.compute(operation, inputs[0].scalar, inputs)
    }

    pub(super) fn test(&mut self, operation: Op, a: Component, b: Component) -> Component {
        self.compute(operation, Scalar::Bool, &[a, b])
    }

    /// An integer operation whose second operand is a constant.
    pub(super) fn with(&mut self, operation: impl Into<Operation>, a: Component, b: impl Into<u64>) -> Component {
        let b = self.constant(Scalar::U64, b.into());
        self.op(operation, &[a, b])
    }

    pub(super) fn select(&mut self, condition: Component, if_true: Component, if_false: Component) -> Component {
        match self.known(condition) {
            Some(0) => if_false,
            Some(_) => if_true,
            None => self.produce(if_true.scalar, |result| Step::Select {
                result,
                condition: condition.slot,
                if_true: if_true.slot,
                if_false: if_false.slot,
            }),
        }
    }

    pub(super) fn fold(&mut self, operation: Op, values: &[Component]) -> Result<Component> {
        values.iter().copied().reduce(|total, value| self.op(operation, &[total, value])).ok_or_else(|| self.mismatch())
    }

    /// Applies an operation to each component. A scalar operand serves every component.
    pub(super) fn map(
        &mut self,
        operation: impl Into<Operation>,
        scalar: Scalar,
        inputs: &[&[Component]],
    ) -> Result<Vec<Component>> {
        let (operation, count) = (operation.into(), inputs.iter().map(|input| input.len()).max().unwrap_or(0));
        if count == 0 || inputs.len() > 4 || inputs.iter().any(|input| input.len() != 1 && input.len() != count) {
            return Err(self.mismatch());
        }
        let column = |index: usize| inputs.iter().map(|input| input[index % input.len()]).collect::<Vec<_>>();
        Ok((0..count).map(|index| self.compute(operation, scalar, &column(index))).collect())
    }

    /// Converts floats to the type `scalar`, unless they have it.
    pub(super) fn converted(&mut self, values: &[Component], scalar: Scalar) -> Vec<Component> {
        values
            .iter()
            .map(|&it| if it.scalar == scalar { it } else { self.compute(Op::FConvert, scalar, &[it]) })
            .collect()
    }

    /// Converts floats to the type in which their arithmetic is done, for an instruction that takes several steps.
    pub(super) fn promoted(&mut self, values: &[Component]) -> Vec<Component> {
        values.first().map_or_else(Vec::new, |first| self.converted(values, first.scalar.working()))
    }

    /// Cuts the same bits into components of another type, lowest first.
    pub(super) fn regroup(&mut self, values: &[Component], scalar: Scalar) -> Result<Vec<Component>> {
        let (from, to) = (values.first().ok_or_else(|| self.mismatch())?.scalar.bits(), scalar.bits());
        let mut results = Vec::new();
        if from == to {
            results.extend(values.iter().map(|&value| Component { scalar, ..value }));
        } else if from > to {
            for &value in values {
                for shift in (0..from).step_by(to.into()) {
                    let shifted = self.with(Op::ShiftRightLogical, value, shift);
                    results.push(self.compute(Op::UConvert, scalar, &[shifted]));
                }
            }
        } else {
            for group in values.chunks((to / from).into()) {
                let shifted = group.iter().zip(0u8..);
                let parts: Vec<_> = shifted
                    .map(|(&part, index)| {
                        let wide = self.compute(Op::UConvert, scalar, &[part]);
                        self.with(Op::ShiftLeftLogical, wide, index * from)
                    })
                    .collect();
                results.push(self.fold(Op::BitwiseOr, &parts)?);
            }
        }
        Ok(results)
    }
}
