//! Turns each instruction of a block's body into nodes.

use spirv::{Decoration, GlslStd450Op as Glsl, Op as Spirv, StorageClass};
use wavelane_spirv::Id;
use wavelane_spirv::raw::{ExtSet, Inst};

use super::lower::{Builder, Value};
use super::places::{Place, Storage};
use super::{Integer, Kind, NodeId, Op, Origin, Pick};
use crate::analysis::mask;
use crate::opcodes::{is_atomic, is_componentwise, is_matrix_type, is_pure, mixes_components};
use crate::{Result, Scope};

/// An integer or Boolean instruction, in terms of an [`Integer`] operation.
struct Arithmetic {
    operation: Integer,
    form: Form,
    /// Whether the Boolean result is then negated.
    is_negated: bool,
}

enum Form {
    InOrder,
    Swapped,
    AfterConstant(u64),
}

impl Arithmetic {
    fn of(op: Spirv, bits: u8, result_bits: u8) -> Option<Self> {
        use {Form::*, Integer::*};
        let (operation, form, is_negated) = match op {
            Spirv::IAdd => (Add, InOrder, false),
            Spirv::ISub => (Subtract, InOrder, false),
            Spirv::SNegate => (Subtract, AfterConstant(0), false),
            Spirv::IMul => (Multiply, InOrder, false),
            Spirv::UDiv | Spirv::SDiv => (Divide { signed: op == Spirv::SDiv }, InOrder, false),
            Spirv::UMod | Spirv::SMod | Spirv::SRem => (Remainder { signed: op != Spirv::UMod }, InOrder, false),
            Spirv::ShiftLeftLogical => (ShiftLeft, InOrder, false),
            Spirv::ShiftRightLogical => (ShiftRight { signed: false }, InOrder, false),
            Spirv::ShiftRightArithmetic => (ShiftRight { signed: true }, InOrder, false),
            Spirv::BitwiseAnd | Spirv::LogicalAnd => (And, InOrder, false),
            Spirv::BitwiseOr | Spirv::LogicalOr => (Or, InOrder, false),
            Spirv::BitwiseXor => (Xor, InOrder, false),
            Spirv::Not | Spirv::LogicalNot => (Xor, AfterConstant(mask(bits)), false),
            Spirv::IEqual | Spirv::LogicalEqual => (Equal, InOrder, false),
            Spirv::INotEqual | Spirv::LogicalNotEqual => (Equal, InOrder, true),
            Spirv::ULessThan | Spirv::SLessThan => (Less { signed: op == Spirv::SLessThan }, InOrder, false),
            Spirv::UGreaterThan | Spirv::SGreaterThan => (Less { signed: op == Spirv::SGreaterThan }, Swapped, false),
            Spirv::ULessThanEqual | Spirv::SLessThanEqual => {
                (Less { signed: op == Spirv::SLessThanEqual }, Swapped, true)
            }
            Spirv::UGreaterThanEqual | Spirv::SGreaterThanEqual => {
                (Less { signed: op == Spirv::SGreaterThanEqual }, InOrder, true)
            }
            Spirv::UConvert | Spirv::SConvert => {
                (Convert { signed: op == Spirv::SConvert, to: result_bits }, InOrder, false)
            }
            _ => return None,
        };
        Some(Self { operation, form, is_negated })
    }

    /// The operation's operands, given the instruction's first and last.
    fn arrange<T>(&self, first: T, last: T, constant: impl FnOnce(u64) -> T) -> (T, T) {
        match self.form {
            Form::InOrder => (first, last),
            Form::Swapped => (last, first),
            Form::AfterConstant(value) => (constant(value), first),
        }
    }
}

impl Builder<'_> {
    pub(super) fn operation(&mut self, op: Spirv, inst: Inst<'_>) -> Result<()> {
        if !self.memory_operation(op, inst)? && !self.group_operation(op, inst)? {
            self.value_operation(op, inst)?;
        }
        self.note_exchange(op, inst)?;
        self.trust_assertion(inst)
    }

    /// An instruction that is newer than the reader's tables has a result if it starts with a type and a new id.
    pub(super) fn unknown_operation(&mut self, inst: Inst<'_>) -> Result<()> {
        let is_defined = |&id: &Id| self.module.get(id).is_some_and(|it| it.offset() < inst.offset());
        let known: Vec<_> = inst.operands().iter().copied().filter(is_defined).collect();
        self.write_through_pointers(&known)?;
        if inst.result_type().is_some() {
            return self.own_result(inst);
        }
        if let &[ty, id, ..] = inst.operands()
            && self.module.get(ty).and_then(Inst::op).is_some_and(Spirv::is_type)
            && self.module.get(id).is_none()
        {
            let own = self.add(Op::Source(Origin::Own), &[]);
            self.unknown_results.insert(id, (own, self.types.leaf_count(ty)?));
        }
        Ok(())
    }

    /// An author may assert that a result is uniform.
    fn trust_assertion(&mut self, inst: Inst<'_>) -> Result<()> {
        let scope = self.module.decorations(inst.id()).find_map(|decoration| match decoration.kind? {
            Decoration::Uniform => Some(Scope::Subgroup),
            Decoration::UniformId => self.shader.scope(decoration.value().ok()?),
            _ => None,
        });
        if let (Some(scope), Value::Leaves(..)) = (scope, self.value(inst.id())) {
            let asserted = self.add(Op::Source(Origin::Shared(scope)), &[]);
            let leaves: Vec<_> =
                self.leaves(inst.id())?.iter().map(|&leaf| self.add(Op::Either, &[leaf, asserted])).collect();
            self.define(inst, &leaves)?;
        }
        Ok(())
    }

    fn memory_operation(&mut self, op: Spirv, inst: Inst<'_>) -> Result<bool> {
        use Spirv::*;
        let is_pointer = matches!(self.types.kind(inst.ty()), Kind::Pointer { .. });
        let is_shared = |pointer| {
            matches!(
                self.types.kind(self.types.of(pointer)),
                Kind::Pointer { class: Some(StorageClass::Workgroup), .. }
            )
        };
        if is_atomic(op) {
            self.fence(inst.operand(2)?);
        }
        match op {
            Variable => self.local(inst)?,
            AccessChain | InBoundsAccessChain => {
                let base = self.place(inst.operand(0)?)?;
                self.access_chain(inst, base, inst.operands_from(1))?;
            }
            CopyObject if is_pointer => {
                let place = self.place(inst.operand(0)?)?;
                self.define_place(inst.id(), place);
            }
            PtrAccessChain | InBoundsPtrAccessChain => self.displace(inst, inst.operand(0)?, inst.operands_from(1))?,
            UntypedAccessChainKHR | UntypedInBoundsAccessChainKHR => self.untyped_access_chain(inst)?,
            UntypedPtrAccessChainKHR | UntypedInBoundsPtrAccessChainKHR => {
                self.displace(inst, inst.operand(1)?, inst.operands_from(2))?;
            }
            Load | AtomicLoad if op == Load || is_shared(inst.operand(0)?) => {
                let place = self.place(inst.operand(0)?)?;
                let leaves = self.load(&place, inst.ty())?;
                self.define(inst, &leaves)?;
            }
            Store => {
                let (place, leaves) = (self.place(inst.operand(0)?)?, self.leaves(inst.operand(1)?)?);
                self.store(&place, &leaves)?;
            }
            CopyMemory => {
                let (target, source) = (self.place(inst.operand(0)?)?, self.place(inst.operand(1)?)?);
                let leaves = self.load(&source, target.ty)?;
                self.store(&target, &leaves)?;
            }
            CooperativeMatrixLoadKHR => {
                self.access_matrix(inst.operand(0)?, inst.ty(), inst.operands_from(1), false)?;
                return Ok(false);
            }
            CooperativeMatrixStoreKHR => {
                self.access_matrix(inst.operand(0)?, self.types.of(inst.operand(1)?), inst.operands_from(2), true)?;
            }
            CooperativeMatrixStoreNV | CooperativeMatrixStoreTensorNV | CooperativeVectorStoreNV => {
                self.write_from(inst.operand(0)?)?;
            }
            ControlBarrier => self.barrier(inst.first()?),
            ControlBarrierWaitINTEL => self.split_barrier(inst.operand(0)?),
            MemoryBarrier => self.fence(inst.operand(1)?),
            ImageRead | ImageSparseRead | ImageWrite | ImageTexelPointer => {
                let operands: Vec<_> = self.module.id_operands(inst).skip(1).collect();
                let address = self.all_leaves(&operands)?;
                let address = self.mix(&address);
                let texels = self.texels(inst.operand(0)?, address)?;
                match op {
                    ImageWrite => self.write_memory(&texels, 0, Some(address)),
                    ImageTexelPointer => {
                        self.define_place(inst.id(), Place { ty: 0, storage: Storage::Memory(texels) })
                    }
                    _ => {
                        let leaves = self.load_memory(&texels, inst.ty())?;
                        self.define(inst, &leaves)?;
                    }
                }
            }
            LifetimeStart | LifetimeStop => {}
            _ => return Ok(false),
        }
        Ok(true)
    }

    fn untyped_access_chain(&mut self, inst: Inst<'_>) -> Result<()> {
        let [ty, base] = inst.first()?;
        let Storage::Memory(mut memory) = self.place(base)?.storage else {
            return self.displace(inst, base, inst.operands_from(2));
        };
        memory.forget_path();
        self.access_chain(inst, Place { ty, storage: Storage::Memory(memory) }, inst.operands_from(2))
    }

    fn value_operation(&mut self, op: Spirv, inst: Inst<'_>) -> Result<()> {
        use Spirv::*;
        if self.types.has_matrices && is_matrix_type(self.module, inst.ty()) {
            // Each invocation holds other elements.
            let own = self.add(Op::Source(Origin::Own), &[]);
            return self.define_all(inst, own);
        }
        let is_summary = matches!(self.types.kind(inst.ty()), Kind::Summary { .. });
        let bits = self.types.bits(inst.ty());
        let leaves = match op {
            // What `spirv-opt` leaves of an unset variable, and like that some unknown value.
            Undef => vec![self.add(Op::Mix, &[]); self.types.leaf_count(inst.ty())? as usize],
            CopyObject | CopyLogical | ExpectKHR => self.leaves(inst.operand(0)?)?,
            Bitcast if bits.is_some() && bits == self.types.bits(self.types.of(inst.operand(0)?)) => {
                self.leaves(inst.operand(0)?)?
            }
            CompositeConstruct if is_summary => self.summarise(inst)?,
            CompositeConstruct => self.all_leaves(inst.operands())?,
            CompositeExtract if self.types.of(inst.operand(0)?) == 0 => {
                return self.function_of(inst, &inst.first::<1>()?);
            }
            CompositeExtract => {
                let composite = inst.operand(0)?;
                let (offset, stands_for_many) = self.locate(inst, self.types.of(composite), inst.operands_from(1))?;
                let count = self.types.leaf_count(inst.ty())? as usize;
                let leaves = self.leaves(composite)?.into_iter().skip(offset).take(count);
                leaves.map(|leaf| if stands_for_many { self.add(Op::Part(0), &[leaf]) } else { leaf }).collect()
            }
            CompositeInsert => self.insert(inst)?,
            VectorShuffle => {
                let both = self.all_leaves(&inst.first::<2>()?)?;
                let pick =
                    |&index: &u32| both.get(index as usize).copied().unwrap_or_else(|| self.add(Op::Undefined, &[]));
                inst.operands_from(2).iter().map(pick).collect()
            }
            Select => self.by_component(inst, inst.operands(), |this, leaves| this.add(Op::Select, leaves))?,
            Any | All => {
                let operation = Op::Integer(if op == Any { Integer::Or } else { Integer::And });
                let leaves = self.leaves(inst.operand(0)?)?.into_iter();
                leaves.reduce(|a, b| self.add_sized(operation, 1, &[a, b])).into_iter().collect()
            }
            ArrayLength | UntypedArrayLengthKHR => {
                let pointer = self.leaves(inst.operand((op != ArrayLength).into())?)?;
                vec![self.add(Op::Mix, &pointer)]
            }
            ExtInst => return self.extended(inst),
            _ => return self.general(op, inst),
        };
        self.define(inst, &leaves)
    }

    fn general(&mut self, op: Spirv, inst: Inst<'_>) -> Result<()> {
        let operand_bits = inst.operands().first().and_then(|&id| self.types.bits(self.types.of(id)));
        let widths = operand_bits.zip(self.types.bits(inst.ty()));
        if let Some((bits, arithmetic)) = widths.and_then(|(bits, to)| Some((bits, Arithmetic::of(op, bits, to)?))) {
            let leaves = self.by_component(inst, inst.operands(), |this, leaves| {
                let (a, b) =
                    arithmetic.arrange(leaves[0], leaves[leaves.len() - 1], |value| this.constant(value, bits));
                let result = this.add_sized(Op::Integer(arithmetic.operation), bits, &[a, b]);
                if !arithmetic.is_negated {
                    return result;
                }
                let one = this.constant(1, 1);
                this.add_sized(Op::Integer(Integer::Xor), 1, &[one, result])
            })?;
            return self.define(inst, &leaves);
        }
        if is_componentwise(op) {
            let leaves = self.by_component(inst, inst.operands(), |this, leaves| this.add(Op::Mix, leaves))?;
            return self.define(inst, &leaves);
        }
        let operands: Vec<_> = self.module.id_operands(inst).collect();
        if is_pure(op) {
            return self.function_of(inst, &operands);
        }
        match op {
            Spirv::AtomicLoad | Spirv::CooperativeVectorLoadNV => {}
            _ if is_atomic(op) => self.atomic(inst.operand(0)?, inst.operands_from(3))?,
            Spirv::CopyMemorySized => {
                self.write_from(inst.operand(0)?)?;
                // The size decides how much of a local is written, so the local is given up.
                self.leaves(inst.operand(0)?)?;
            }
            _ => self.write_through_pointers(&operands)?,
        }
        self.own_result(inst)
    }

    fn own_result(&mut self, inst: Inst<'_>) -> Result<()> {
        if inst.result_type().is_none() {
            return Ok(());
        }
        let own = self.add(Op::Source(Origin::Own), &[]);
        self.define_all(inst, own)
    }

    /// Defines the result of `inst` as some function of `operands`.
    fn function_of(&mut self, inst: Inst<'_>, operands: &[Id]) -> Result<()> {
        let leaves = self.all_leaves(operands)?;
        let result = self.add(Op::Mix, &leaves);
        self.define_all(inst, result)
    }

    fn extended(&mut self, inst: Inst<'_>) -> Result<()> {
        let ([set, number], operands) = (inst.first()?, inst.operands_from(2));
        let glsl = match self.module.ext_set(set) {
            Some(ExtSet::Glsl) => Glsl::from_u32(number),
            Some(ExtSet::OpenCl) => {
                let operands: Vec<_> = operands.iter().copied().filter(|&id| self.types.of(id) != 0).collect();
                if !operands.iter().any(|&id| matches!(self.types.kind(self.types.of(id)), Kind::Pointer { .. })) {
                    return self.function_of(inst, &operands);
                }
                None
            }
            _ if self.module.def(set)?.text(0)? == "SPV_AMD_shader_trinary_minmax" => {
                return self.function_of(inst, operands);
            }
            _ => None,
        };
        let Some(glsl) = glsl else {
            self.write_through_pointers(operands)?;
            return self.own_result(inst);
        };
        let signed = matches!(glsl, Glsl::SMin | Glsl::SMax | Glsl::SClamp);
        let (minimum, maximum) = (Integer::Minimum { signed }, Integer::Maximum { signed });
        let steps: &[Integer] = match glsl {
            Glsl::UMin | Glsl::SMin => &[minimum],
            Glsl::UMax | Glsl::SMax => &[maximum],
            Glsl::UClamp | Glsl::SClamp => &[maximum, minimum],
            Glsl::Modf | Glsl::Frexp => {
                self.function_of(inst, &[inst.operand(2)?])?;
                let value = self.scalar(inst.id())?;
                return self.fill(inst.operand(3)?, value);
            }
            Glsl::InterpolateAtCentroid | Glsl::InterpolateAtSample | Glsl::InterpolateAtOffset => {
                let input = self.place(inst.operand(2)?)?;
                let leaves = self.load(&input, inst.ty())?;
                return self.define(inst, &leaves);
            }
            _ if mixes_components(glsl) => return self.function_of(inst, operands),
            _ => &[],
        };
        let bits = self.types.bits(inst.ty()).filter(|_| operands.len() == steps.len() + 1 && !steps.is_empty());
        let leaves = self.by_component(inst, operands, |this, leaves| match bits {
            Some(bits) => steps
                .iter()
                .zip(&leaves[1..])
                .fold(leaves[0], |value, (&step, &bound)| this.add_sized(Op::Integer(step), bits, &[value, bound])),
            None => this.add(Op::Mix, leaves),
        })?;
        self.define(inst, &leaves)
    }

    /// Makes each leaf of the result from that leaf of each operand. An operand of another shape counts as a whole.
    fn by_component(
        &mut self,
        inst: Inst<'_>,
        operands: &[Id],
        mut make: impl FnMut(&mut Self, &[NodeId]) -> NodeId,
    ) -> Result<Vec<NodeId>> {
        if operands.is_empty() || operands.len() > 4 || (inst.is(Spirv::Select) && operands.len() != 3) {
            return Err(inst.error("has the wrong number of operands").into());
        }
        let count = self.types.leaf_count(inst.ty())? as usize;
        if count == 1 {
            let mut row = [0; 4];
            for (leaf, &id) in row.iter_mut().zip(operands) {
                *leaf = self.scalar(id)?;
            }
            return Ok(vec![make(self, &row[..operands.len()])]);
        }
        let mut rows = vec![[0; 4]; count];
        for (column, &id) in operands.iter().enumerate() {
            let leaves = self.leaves(id)?;
            let whole = (leaves.len() != count).then(|| self.mix(&leaves));
            for (leaf, row) in rows.iter_mut().enumerate() {
                row[column] = whole.unwrap_or_else(|| leaves[leaf]);
            }
        }
        Ok(rows.iter().map(|row| make(self, &row[..operands.len()])).collect())
    }

    /// The offset of a part's first leaf, and whether its leaves stand for other elements too.
    fn locate(&self, inst: Inst<'_>, mut ty: Id, indices: &[u32]) -> Result<(usize, bool)> {
        let (mut offset, mut stands_for_many) = (0, false);
        for &index in indices {
            let mut step =
                self.types.step(ty, Some(index.into())).ok_or_else(|| inst.error("indexes what has no such part"))?;
            offset += step.offsets.next().unwrap_or(0) as usize;
            (ty, stands_for_many) = (step.ty, stands_for_many || step.is_summary);
        }
        Ok((offset, stands_for_many))
    }

    fn insert(&mut self, inst: Inst<'_>) -> Result<Vec<NodeId>> {
        let [object, composite] = inst.first()?;
        let (offset, stands_for_many) = self.locate(inst, inst.ty(), inst.operands_from(2))?;
        let (mut leaves, zero) = (self.leaves(composite)?, self.constant(0, 32));
        for (leaf, new) in leaves.iter_mut().skip(offset).zip(self.leaves(object)?) {
            *leaf = if stands_for_many { self.add(Op::Pick(Pick::Any), &[zero, *leaf, new]) } else { new };
        }
        Ok(leaves)
    }

    /// One element that stands for all those of a long array.
    fn summarise(&mut self, inst: Inst<'_>) -> Result<Vec<NodeId>> {
        let count = self.types.leaf_count(inst.ty())? as usize;
        let (elements, zero) = (self.all_leaves(inst.operands())?, self.constant(0, 32));
        let summary = |leaf: usize| {
            let operands: Vec<_> =
                [zero].into_iter().chain(elements.iter().skip(leaf).step_by(count).copied()).collect();
            self.add(Op::Pick(Pick::Any), &operands)
        };
        Ok((0..count).map(summary).collect())
    }
}
