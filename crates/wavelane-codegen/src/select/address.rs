//! Fits an address to the registers and the immediate of each kind of memory instruction.

use std::ops::RangeInclusive;

use wavelane_ir::{Access, Inst as IrInst, Op as IrOp, Space, Value};
use wavelane_isa::{Format, Modifiers, Op};

use super::Selector;
use super::reuse::Recipe;
use crate::machine::{Class, Inst, Operand};

const SHARED_OFFSETS: RangeInclusive<i32> = 0..=0xffff;
/// How many constructs up an access looks for its loop.
const LOOP_REACH: usize = 8;

#[derive(Clone, Copy)]
pub struct Address {
    pub vector: Operand,
    pub scalar: Operand,
    pub offset: i32,
}

impl Address {
    pub fn instruction(self, op: Op, result: Operand, data: [Operand; 2]) -> Inst {
        let third = if op.format() == Format::Ds { data[1] } else { self.scalar };
        Inst::new(op, result, [self.vector, data[0], third]).with(Modifiers::offset(self.offset))
    }
}

/// A constant as a part to add and a part that fits an instruction. Neighbouring accesses get the same first part.
fn split(constant: i64, fitting: &RangeInclusive<i32>) -> (i64, i32) {
    let fits = i32::try_from(constant).is_ok_and(|constant| fitting.contains(&constant));
    let low = if fits { constant } else { constant & i64::from(*fitting.end()) };
    (constant - low, low as i32)
}

fn wide_constant(constant: i64) -> [Operand; 2] {
    [constant as u32, (constant >> 32) as u32].map(Operand::constant)
}

impl Selector<'_> {
    fn base_of(&self, access: Value) -> Value {
        self.kernel.inst(access).memory_operands().base.expect("global memory has a base")
    }

    /// The offset operand, unless it is a constant, and the access's whole constant.
    fn offset_of(&self, access: Value) -> (Option<Operand>, i64) {
        let inst = self.kernel.inst(access);
        let (offset, constant) = (self.get(inst.memory_operands().offset), i64::from(inst.imm as i32));
        offset.as_const().map_or((Some(offset), constant), |offset| (None, constant + i64::from(offset)))
    }

    fn plus(&mut self, word: Option<Operand>, constant: i64) -> Operand {
        let constant = Operand::constant(constant as u32);
        let Some(word) = word else { return constant };
        if constant == Operand::ZERO {
            return word;
        }
        self.reused(Recipe::Sum, &[word, constant], |this| {
            if word.is_vector() {
                this.valu(Op::VAddNcU32, [constant, word])
            } else {
                this.salu(Op::SAddI32, [word, constant])
            }
        })
    }

    fn wide_plus(&mut self, base: [Operand; 2], addend: [Operand; 2]) -> [Operand; 2] {
        if addend == [Operand::ZERO; 2] {
            return base;
        }
        let parts = [base[0], base[1], addend[0], addend[1]];
        let on_salu = parts.iter().all(|part| !part.is_vector());
        let sum = self.reused(Recipe::WideSum, &parts, |this| this.wide_sum(&base, &addend, false, on_salu));
        [sum.word(0), sum.word(1)]
    }

    /// In a loop, an offset that is a uniform part plus each lane's own, with no carry out of the word. With the former
    /// in the base, the loop needs no vector instruction for it. Each further buffer would need two scalar ones.
    fn uniform_and_own_parts(&self, access: Value) -> Option<[Operand; 2]> {
        let offset = self.kernel.inst(access).memory_operands().offset;
        let IrInst { op: IrOp::Add, args: [a, b, _], .. } = *self.kernel.inst(offset) else { return None };
        let (uniform, own) = if self.plan.is_scalar(a) { (a, b) } else { (b, a) };
        let innermost =
            self.frames.iter().rev().take(LOOP_REACH).find(|frame| self.kernel.inst(frame.opener).op == IrOp::Loop)?;
        let bound = |part: Value| self.kernel.upper_bounds[part.index()];
        let pays = own < innermost.opener && innermost.opener < offset && self.plan.has_one_base(offset);
        let parts = [uniform, own].map(|part| self.get(part));
        let is_split =
            parts[0].class == Class::Scalar && parts[1].is_vector() && self.plan.is_scalar(self.base_of(access));
        (pays && is_split && bound(uniform).checked_add(bound(own)).is_some()).then_some(parts)
    }

    /// The base, the offset and the immediate of an access to global memory.
    fn global_parts(&mut self, access: Value, fitting: &RangeInclusive<i32>, skip: u8) -> ([Operand; 2], Operand, i32) {
        let pointer = self.base_of(access);
        let mut base = [self.word(pointer, 0), self.word(pointer, 1)];
        let (mut offset, constant) = self.offset_of(access);
        if let Some([uniform, own]) = self.uniform_and_own_parts(access) {
            (base, offset) = (self.wide_plus(base, [uniform, Operand::ZERO]), Some(own));
        }
        let (excess, immediate) = split(constant + i64::from(skip), fitting);
        // An offset taken from a 64-bit pointer may be too large to add to.
        if u32::try_from(excess).is_ok() && (offset.is_none() || !self.kernel.inst(access).flags.has_any_offset()) {
            return (base, self.plus(offset, excess), immediate);
        }
        (self.wide_plus(base, wide_constant(excess)), self.plus(offset, 0), immediate)
    }

    /// A scalar load of the part of an access from byte `skip`.
    pub(super) fn scalar_load(&mut self, access: Value, skip: u8, op: Op, result: Operand) -> Inst {
        let (mut base, mut offset, mut immediate) = self.global_parts(access, &self.target.scalar_offsets, skip);
        // The hardware drops the two low bits of each part, not of their sum. A buffer starts aligned; a pointer may not.
        let inst = self.kernel.inst(access);
        if immediate % 4 != 0
            || (inst.flags.has_any_offset() && !self.is_multiple_of_four(inst.memory_operands().offset))
        {
            base = self.wide_plus(base, [offset, Operand::ZERO]);
            base = self.wide_plus(base, wide_constant(immediate.into()));
            (offset, immediate) = (Operand::ZERO, 0);
        }
        let base = self.gather(&base, Class::Scalar);
        let offset = if offset == Operand::ZERO { Operand::NONE } else { self.in_sgprs(offset) };
        Inst::new(op, result, [base, offset]).with(Modifiers::offset(immediate))
    }

    fn is_multiple_of_four(&self, value: Value) -> bool {
        let inst = self.kernel.inst(value);
        match (inst.op, self.kernel.constant(inst.args[1])) {
            (IrOp::Const, _) => inst.imm.is_multiple_of(4),
            (IrOp::Shl, Some(amount)) => amount % 32 >= 2,
            (IrOp::Mul, Some(factor)) => factor.is_multiple_of(4),
            _ => false,
        }
    }

    pub(super) fn address(&mut self, access: Value, space: Space) -> Address {
        match space {
            Space::Global => {
                let (base, offset, immediate) = self.global_parts(access, &self.target.global_offsets, 0);
                if !self.divergence.is_divergent(self.base_of(access)) {
                    let scalar = self.gather(&base, Class::Scalar);
                    return Address { vector: self.in_vgprs(offset), scalar, offset: immediate };
                }
                let whole = self.wide_plus(base, [offset, Operand::ZERO]);
                Address { vector: self.gather(&whole, Class::Vector), scalar: Operand::NONE, offset: immediate }
            }
            Space::Shared => self.shared_address(access, 0),
            Space::Private => self.scratch_address(access),
            Space::Registers => unreachable!("registers have no addresses"),
        }
    }

    /// Beside an SGPR offset, AMD's manual wants the immediate aligned to the access's size, and the address to 4.
    fn scratch_address(&mut self, access: Value) -> Address {
        let (IrOp::Load(Access { bytes, align, .. }) | IrOp::Store(Access { bytes, align, .. })) =
            self.kernel.inst(access).op
        else {
            unreachable!("scratch memory has no atomics")
        };
        let (offset, constant) = self.offset_of(access);
        let (excess, immediate) = split(constant, &self.target.scratch_offsets);
        let suits_sgpr = align >= 4 && (immediate as u32).is_multiple_of(bytes.next_power_of_two().max(4).into());
        let (vector, scalar) = match self.plus(offset, excess) {
            Operand::ZERO => (Operand::NONE, Operand::NONE),
            offset if offset.is_vector() || !suits_sgpr => (self.in_vgprs(offset), Operand::NONE),
            offset => (Operand::NONE, self.in_sgprs(offset)),
        };
        Address { vector, scalar, offset: immediate }
    }

    pub(super) fn shared_address(&mut self, access: Value, skip: u8) -> Address {
        let (offset, constant) = self.offset_of(access);
        let (excess, immediate) = split(constant + i64::from(skip), &SHARED_OFFSETS);
        let offset = self.plus(offset, excess);
        Address { vector: self.in_vgprs(offset), scalar: Operand::NONE, offset: immediate }
    }

    /// For a `2addr` instruction on two neighbouring elements of `size` bytes.
    pub(super) fn shared_pair_address(&mut self, access: Value, skip: u8, size: u8) -> Address {
        let (offset, constant) = self.offset_of(access);
        let (constant, size) = (constant + i64::from(skip), i64::from(size));
        let elements = constant.div_euclid(size);
        let first = if (0..255).contains(&elements) { elements } else { elements.rem_euclid(128) };
        let offset = self.plus(offset, constant - first * size);
        Address { vector: self.in_vgprs(offset), scalar: Operand::NONE, offset: (first | (first + 1) << 8) as i32 }
    }
}
