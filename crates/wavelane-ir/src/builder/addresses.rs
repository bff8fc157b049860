//! Moves the constants in an address to the access's immediate, so that neighbouring accesses share a register.
//!
//! An offset wraps at 32 bits and the immediate does not, so a constant moves only where that makes no difference: in
//! shared memory, or where bounds rule out wrapping. Any other offset into a buffer is noted as a variable plus a constant,
//! for `passes/anchors.rs`. An access whose offset was taken from a 64-bit pointer gets `Flags::ANY_OFFSET`.

use std::ops::RangeInclusive;

use super::Builder;
use super::simplify::LOW_HALF;
use crate::draft::SplitOffset;
use crate::{Access, Coherence, EarlyOp, Flags, Inst, Op, Space, Ty, Value};

/// How many operations deep constants are looked for.
const MAX_DEPTH: u32 = 6;
/// The immediates that most targets' global instructions hold, and that all shared ones do.
pub(crate) const GLOBAL_IMMEDIATES: RangeInclusive<i64> = -2048..=4095;
const SHARED_IMMEDIATES: RangeInclusive<i64> = 0..=0xffff;

impl Builder {
    #[inline(always)]
    pub(super) fn simplify_access(&mut self, inst: &mut Inst) -> Option<Value> {
        let space = inst.op.space()?;
        if self.is_first_draft && self.is_in_loop() && !matches!(inst.op, Op::Atomic(..)) {
            // A kernel with a loop is always built again, with more known.
            return None;
        }
        if let Op::Store(access) = inst.op
            && access.bytes < 4
        {
            let data = inst.data_mut();
            *data = self.only_for(if access.bytes == 1 { 0xff } else { LOW_HALF }, *data);
        }
        if space == Space::Global {
            if self.has_checked_accesses && matches!(self.draft.inst(inst.args[0]).op, Op::Early(EarlyOp::Range { .. }))
            {
                return None;
            }
            self.take_from_base(inst);
        }
        let parts = self.take_from_offset(inst, space);
        if let Some(word) = self.table_entry(inst) {
            return Some(self.constant(word));
        }
        if let Op::Atomic(op, ..) = inst.op
            && self.is_first_draft
            && let Some(old) = self.combine_atomics(inst, op)
        {
            return Some(old);
        }
        let position = self.draft.len();
        let value = self.access_by_words(*inst, space);
        if let Some((variable, constant)) = parts {
            for access in (position..self.draft.len()).map(Value) {
                if self.draft.inst(access).op.space().is_some() {
                    self.draft.split_offsets.push(SplitOffset { access, variable, constant });
                }
            }
        }
        Some(value)
    }

    /// Splits a wide access, so that each word is numbered and dropped on its own. The last pass joins them again.
    fn access_by_words(&mut self, inst: Inst, space: Space) -> Value {
        let (Op::Load(access) | Op::Store(access)) = inst.op else { return self.numbered(&inst) };
        if access.bytes <= 4 || access.coherence == Coherence::Device {
            return self.stored_value(&inst, space).unwrap_or_else(|| self.numbered(&inst));
        }
        let mut words = [Value::ROOT; 4];
        let words = &mut words[..usize::from(access.bytes / 4)];
        for (index, word) in (0..).zip(words.iter_mut()) {
            let access = Access { bytes: 4, align: 1 << (access.align | (4 * index)).trailing_zeros(), ..access };
            let mut part =
                Inst { op: Op::Load(access), ty: Ty::W1, imm: inst.imm.wrapping_add(4 * u32::from(index)), ..inst };
            if inst.ty == Ty::Void {
                (part.op, part.ty) = (Op::Store(access), Ty::Void);
                let data = part.data_mut();
                *data = self.extract(*data, index.into());
            }
            *word = self.numbered(&part);
        }
        if inst.ty == Ty::Void { words[0] } else { self.tuple(words) }
    }

    fn take_from_base(&mut self, inst: &mut Inst) {
        for _ in 0..3 {
            let Some([a, b, _]) = self.made_by(Op::Add, inst.args[0]) else { return };
            let total = self.as_constant64(b).map(|addend| (addend as i64).wrapping_add((inst.imm as i32).into()));
            if let Some(total) = total.filter(|total| GLOBAL_IMMEDIATES.contains(total)) {
                (inst.args[0], inst.imm) = (a, total as u32);
                continue;
            }
            (inst.args[0], inst.args[1]) = match (self.as_narrow(a), self.as_narrow(b)) {
                _ if self.upper_bound(inst.args[1]) != 0 => return,
                (_, Some(offset)) => (a, offset),
                (Some(offset), _) => (b, offset),
                _ => return,
            };
            inst.flags.set(Flags::ANY_OFFSET, true);
        }
    }

    /// Gives the variable and the constant part of an offset into a buffer, if the constant cannot move yet.
    fn take_from_offset(&mut self, inst: &mut Inst, space: Space) -> Option<(Value, u32)> {
        let (variable, constant) = self.split_addend(inst.memory_operands().offset);
        let imm = i64::from(inst.imm as i32);
        let total = imm + if space == Space::Shared { i64::from(constant as i32) } else { constant.into() };
        let moves = match space {
            Space::Shared => SHARED_IMMEDIATES.contains(&total),
            _ if self.upper_bound(variable) == 0 => i32::try_from(total).is_ok(),
            _ => (self.upper_bound(variable) | constant) >> 31 == 0 && GLOBAL_IMMEDIATES.contains(&total),
        };
        let is_far = !GLOBAL_IMMEDIATES.contains(&(constant as i32).into());
        let regrouped = if space == Space::Global { self.regroup_offset(variable) } else { variable };
        if moves {
            (*inst.offset_mut(), inst.imm) = (regrouped, total as u32);
        } else if space == Space::Global && (is_far || regrouped != variable) {
            // Accesses that lie far apart then cost one addition each.
            *inst.offset_mut() = self.binary_imm(Op::Add, regrouped, constant);
        }
        (!moves && space == Space::Global && !inst.flags.has_any_offset()).then_some((regrouped, constant))
    }

    /// A word as a wrapping sum of a variable and a constant.
    pub(super) fn split_addend(&mut self, value: Value) -> (Value, u32) {
        self.split_constant(value, MAX_DEPTH)
    }

    fn split_constant(&mut self, value: Value, depth: u32) -> (Value, u32) {
        if !self.draft.info(value).has_addend || depth == 0 {
            return (value, 0);
        }
        let Inst { op, args: [a, b, _], imm, .. } = *self.draft.inst(value);
        if op == Op::Const {
            return (self.constant(0), imm);
        }
        let (a, first) = self.split_constant(a, depth - 1);
        if let Some((_, factor)) = self.as_multiple(value) {
            return (if first == 0 { value } else { self.binary_imm(Op::Mul, a, factor) }, first.wrapping_mul(factor));
        }
        let (b, second) = self.split_constant(b, depth - 1);
        match op {
            _ if (first, second) == (0, 0) => (value, 0),
            Op::Sub => (self.sub(a, b), first.wrapping_sub(second)),
            _ => (self.add(a, b), first.wrapping_add(second)),
        }
    }

    /// What a load of up to a word reads at a fixed place in the kernel's constant data.
    fn table_entry(&self, load: &Inst) -> Option<u32> {
        let Op::Load(Access { bytes: bytes @ ..=4, .. }) = load.op else { return None };
        self.made_by(Op::ConstantData, load.args[0])?;
        let start = self.as_constant(load.args[1])?.wrapping_add(load.imm) as usize;
        let entry = self.interface.constant_data.get(start..start + usize::from(bytes))?;
        Some(entry.iter().rev().fold(0, |word, &byte| word << 8 | u32::from(byte)))
    }

    /// What this lane has just stored where a load reads.
    fn stored_value(&mut self, load: &Inst, space: Space) -> Option<Value> {
        let last = self.last_write(space);
        let store = *self.draft.inst(last);
        let (Op::Load(read), Op::Store(written)) = (load.op, store.op) else { return None };
        let (from, to) = (load.memory_operands(), store.memory_operands());
        let is_same = (to.base, to.offset, store.imm, written.bytes) == (from.base, from.offset, load.imm, read.bytes);
        let is_plain = [read.coherence, written.coherence] == [Coherence::Plain; 2];
        let data = to.data.filter(|_| is_same && is_plain && self.draft.info(last).available)?;
        Some(self.extend(false, data, 8 * u32::from(read.bytes)))
    }
}
