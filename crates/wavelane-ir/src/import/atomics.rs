//! Atomics, barriers, and the memory model's scopes and semantics.

use spirv::{MemorySemantics, Op};
use wavelane_spirv::Id;
use wavelane_spirv::raw::Inst;

use super::expr::Expr;
use super::memory::Qualifiers;
use super::pointers::{Pointer, Root};
use super::types::{Class, Scalar};
use super::{Import, Result};
use crate::{Access, Address, AtomicOp, Coherence, Fence, FloatOp, IntCondition, Scope, Space, Value};

pub(super) fn is_atomic(op: Op) -> bool {
    (Op::AtomicLoad..=Op::AtomicXor).contains(&op)
        || matches!(op, Op::AtomicFAddEXT | Op::AtomicFMinEXT | Op::AtomicFMaxEXT)
}

/// The memory that an atomic works on, and who else may be working on it.
#[derive(Clone, Copy)]
enum Place {
    Memory {
        space: Space,
        scope: Scope,
        address: Address,
    },
    /// As in [`Root::Texel`].
    Texel(u32),
}

impl<'a> Import<'a> {
    /// `None` for a single invocation. A workgroup of one wave counts as a subgroup.
    pub(super) fn scope(&mut self, id: Id) -> Result<Option<Scope>> {
        Ok(match u32::try_from(self.constant_operand(id)?).ok().and_then(spirv::Scope::from_u32) {
            Some(spirv::Scope::Invocation) => None,
            Some(spirv::Scope::Subgroup) => Some(Scope::Subgroup),
            Some(spirv::Scope::Workgroup) => Some(self.workgroup_scope()),
            Some(spirv::Scope::Device | spirv::Scope::QueueFamily) => Some(Scope::Device),
            Some(other) => return Err(self.unsupported(format_args!("the {other:?} scope"))),
            None => return Err(self.invalid("has an unknown scope")),
        })
    }

    fn workgroup_scope(&self) -> Scope {
        if self.workgroup_lanes() <= self.options.wave_size { Scope::Subgroup } else { Scope::Workgroup }
    }

    /// The fence that a scope and semantics ask for, given that the instruction itself touches the memory `own`.
    fn fence(&mut self, scope: Id, semantics: Id, own: Option<Space>) -> Result<Option<Fence>> {
        let semantics = MemorySemantics::from_bits_retain(self.constant_operand(semantics)? as u32);
        let both = MemorySemantics::ACQUIRE_RELEASE | MemorySemantics::SEQUENTIALLY_CONSISTENT;
        let acquire = semantics.intersects(both | MemorySemantics::ACQUIRE);
        let release = semantics.intersects(both | MemorySemantics::RELEASE);
        let global_memory =
            MemorySemantics::UNIFORM_MEMORY | MemorySemantics::CROSS_WORKGROUP_MEMORY | MemorySemantics::IMAGE_MEMORY;
        let global = semantics.intersects(global_memory) || own == Some(Space::Global);
        let orders =
            (acquire || release) && (global || own.is_some() || semantics.contains(MemorySemantics::WORKGROUP_MEMORY));
        Ok(self.scope(scope)?.filter(|_| orders).map(|scope| {
            let scope = if global { scope } else { scope.min(self.workgroup_scope()) };
            Fence { scope, acquire, release, global }
        }))
    }

    pub(super) fn memory_barrier(&mut self, inst: Inst<'_>) -> Result {
        let [scope, semantics] = inst.first()?;
        if let Some(fence) = self.fence(scope, semantics, None)? {
            self.builder().fence(fence);
        }
        Ok(())
    }

    pub(super) fn control_barrier(&mut self, inst: Inst<'_>) -> Result {
        let [execution, memory, semantics] = inst.first()?;
        let (execution, mut fence) = (self.scope(execution)?, self.fence(memory, semantics, None)?);
        if !self.launch.has_vulkan_memory_model {
            // GLSL's barrier orders shared memory, but old compilers leave that unsaid.
            fence = fence.or(execution.map(|scope| Fence { scope, acquire: true, release: true, global: false }));
        }
        match (execution, fence) {
            (Some(Scope::Device), _) => return Err(self.unsupported("a barrier wider than a workgroup")),
            (Some(Scope::Workgroup), _) => self.barrier(fence),
            (_, Some(fence)) => self.builder().fence(fence),
            (_, None) => {}
        }
        Ok(())
    }

    pub(super) fn barrier(&self, fence: Option<Fence>) {
        self.release(fence);
        if self.workgroup_scope() == Scope::Workgroup {
            self.builder().barrier();
        }
        self.acquire(fence);
    }

    fn release(&self, fence: Option<Fence>) {
        if let Some(fence) = fence.filter(|fence| fence.release) {
            self.builder().fence(Fence { acquire: false, ..fence });
        }
    }

    fn acquire(&self, fence: Option<Fence>) {
        if let Some(fence) = fence.filter(|fence| fence.acquire) {
            self.builder().fence(Fence { release: false, ..fence });
        }
    }

    pub(super) fn atomic(&mut self, op: Op, inst: Inst<'a>) -> Result {
        let [pointer, scope, semantics] = inst.first()?;
        let pointer = self.pointer(pointer)?;
        let space = match pointer.root {
            Root::Shared => Space::Shared,
            Root::Buffer { .. } | Root::Address(_) | Root::Texel(_) => Space::Global,
            _ => return Err(self.unsupported("atomics on what is not a buffer, an image or shared memory")),
        };
        let (fence, qualifiers) =
            (self.fence(scope, semantics, Some(space))?, Qualifiers { volatile: true, ..Qualifiers::default() });
        self.release(fence.filter(|_| op != Op::AtomicLoad));
        if op == Op::AtomicStore {
            let object = self.object(inst.operand(3)?)?;
            return self.store(Pointer { pointee: object.ty, ..pointer }, object, qualifiers);
        }
        let ty = self.type_id(inst.ty())?;
        let result = if op == Op::AtomicLoad {
            self.load(Pointer { pointee: ty, ..pointer }, qualifiers)?
        } else {
            let scalar = self.scalar_of(ty)?;
            if self.ty(ty).count != 1 {
                return Err(self.unsupported("atomics on vectors"));
            }
            let scope = self.scope(scope)?.unwrap_or(Scope::Subgroup);
            let operands = self.atomic_operands(op, inst, scalar)?;
            let old = self.if_in_range(Pointer { pointee: ty, ..pointer }, scalar, |pointer| {
                self.read_modify_write(op, operands, pointer, scope)
            })?;
            self.collect(ty, &[old])?
        };
        self.acquire(fence);
        self.define(inst.id(), result)
    }

    /// The data, and what a compare-exchange expects.
    fn atomic_operands(&mut self, op: Op, inst: Inst<'a>, scalar: Scalar) -> Result<(Expr<'a>, Option<Expr<'a>>)> {
        let class = match op {
            Op::AtomicFAddEXT | Op::AtomicFMinEXT | Op::AtomicFMaxEXT => Class::Float,
            Op::AtomicExchange if scalar != Scalar::Bool => scalar.class(),
            _ => Class::Int,
        };
        let mut operand = |index| self.scalar(inst.operand(index)?, class);
        let (data, expected) = match op {
            Op::AtomicIIncrement | Op::AtomicIDecrement => (self.emit.constant(scalar.as_int(), 1), None),
            Op::AtomicCompareExchange | Op::AtomicCompareExchangeWeak => (operand(4)?, Some(operand(5)?)),
            _ => (operand(3)?, None),
        };
        if data.scalar != scalar || expected.is_some_and(|expected| expected.scalar != scalar) {
            return Err(self.mismatch());
        }
        Ok((data, expected))
    }

    fn read_modify_write(
        &self,
        op: Op,
        (data, expected): (Expr<'a>, Option<Expr<'a>>),
        pointer: Pointer,
        scope: Scope,
    ) -> Result<Expr<'a>> {
        let place = match pointer.root {
            Root::Texel(texel) => self.texel_scalar(pointer).map(|_| Place::Texel(texel))?,
            _ => self.address(pointer).map(|(space, address)| Place::Memory { space, scope, address })?,
        };
        let (scalar, is_shared) = (data.scalar, matches!(pointer.root, Root::Shared));
        let float = |op| self.update(pointer, place, scalar, |old| old.float_binary(op, data));
        let native = match op {
            Op::AtomicFAddEXT if scalar == Scalar::F32 && is_shared => AtomicOp::AddF32,
            Op::AtomicFAddEXT => return float(FloatOp::Add),
            Op::AtomicFMinEXT => return float(FloatOp::Min),
            Op::AtomicFMaxEXT => return float(FloatOp::Max),
            Op::AtomicExchange if scalar.bytes() < 4 => return self.update(pointer, place, scalar, |_| data),
            _ if scalar.bytes() < 4 => return Err(self.unsupported("atomics on 8- and 16-bit integers")),
            _ if let Some(expected) = expected => return Ok(self.compare_exchange(place, data, expected)),
            Op::AtomicExchange => AtomicOp::Exchange,
            Op::AtomicIAdd | Op::AtomicIIncrement => AtomicOp::Add,
            Op::AtomicISub | Op::AtomicIDecrement => AtomicOp::Sub,
            Op::AtomicSMin => AtomicOp::MinS,
            Op::AtomicUMin => AtomicOp::MinU,
            Op::AtomicSMax => AtomicOp::MaxS,
            Op::AtomicUMax => AtomicOp::MaxU,
            Op::AtomicAnd => AtomicOp::And,
            Op::AtomicOr => AtomicOp::Or,
            _ => AtomicOp::Xor,
        };
        Ok(self.emit.wrap(scalar, self.native_atomic(place, native, data.value)))
    }

    fn native_atomic(&self, place: Place, op: AtomicOp, data: Value) -> Value {
        match place {
            Place::Memory { space, scope, address } => self.builder().atomic(op, space, scope, address, data),
            Place::Texel(texel) => self.texel_atomic(texel, op, data),
        }
    }

    fn compare_exchange(&self, place: Place, new: Expr<'a>, expected: Expr<'a>) -> Expr<'a> {
        let data = self.emit.build(new.scalar, |builder| {
            if new.scalar.bytes() == 8 {
                let words = [builder.split(new.value), builder.split(expected.value)];
                builder.tuple(words.as_flattened())
            } else {
                builder.tuple(&[new.value, expected.value])
            }
        });
        self.emit.wrap(new.scalar, self.native_atomic(place, AtomicOp::CompareExchange, data.value))
    }

    /// Replaces a scalar by a function of it, with a loop round a compare-exchange of the words that hold it.
    fn update(
        &self,
        pointer: Pointer,
        place: Place,
        scalar: Scalar,
        f: impl Fn(Expr<'a>) -> Expr<'a>,
    ) -> Result<Expr<'a>> {
        let (Place::Memory { space, scope, .. }, ..4) = (place, scalar.bytes()) else {
            let guess = self.current_value(place, scalar.as_int());
            return Ok(self.update_words(place, guess, |old| f(old.cast(scalar)).cast(old.scalar)).cast(scalar));
        };
        let whole = self.whole_address(pointer)?;
        let (aligned, shift) = (whole & !whole.like(3), (whole.resize(false, Scalar::I32) & 3) << 3);
        let address = match space {
            Space::Global => Address { base: Some(aligned.value), offset: self.emit.word(0).value, imm: 0 },
            _ => Address { base: None, offset: aligned.value, imm: 0 },
        };
        let mask = self.emit.word((1 << scalar.bits()) - 1) << shift;
        // The rest of the word may lie past the buffer's end, so only the exchange, which keeps it, may touch it.
        let guess = self.current_value(place, scalar.as_int()).resize(false, Scalar::I32) << shift;
        let word = self.update_words(Place::Memory { space, scope, address }, guess, |old| {
            mask.bit_select(f((old >> shift).cast(scalar)).cast(Scalar::I32) << shift, old)
        });
        Ok((word >> shift).cast(scalar))
    }

    fn current_value(&self, place: Place, scalar: Scalar) -> Expr<'a> {
        let bytes = scalar.bytes() as u8;
        let value = match place {
            Place::Memory { space, address, .. } => {
                self.builder().load(Access { space, bytes, align: bytes, coherence: Coherence::Device }, address)
            }
            Place::Texel(texel) => self.load_texel(texel),
        };
        self.emit.wrap(scalar, value)
    }

    fn update_words(&self, place: Place, guess: Expr<'a>, f: impl Fn(Expr<'a>) -> Expr<'a>) -> Expr<'a> {
        self.repeat(guess, |expected| {
            let found = self.compare_exchange(place, f(expected), expected);
            (found, found.compare(IntCondition::Eq, expected))
        })
    }
}
