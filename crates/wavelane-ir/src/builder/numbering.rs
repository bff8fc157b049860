//! Value numbering: an operation that is already available is not built again.
//!
//! A value is available while it dominates the place where the builder is. A load also needs that nothing has written
//! its memory since, and a lane operation that no control flow has come between.

use super::Builder;
use crate::draft::{ValueInfo, Variance};
use crate::facts::Facts;
use crate::hash::WordMap;
use crate::properties::Class;
use crate::{Access, Coherence, Inst, Op, Space, Ty, Value};

const FIRST_CAPACITY: usize = 2048;
/// Only the latest loads from buffers are shared. Two unrolled loops may have hundreds in common, and each would hold
/// registers from the one to the other.
const SHARED_LOADS: usize = 96;

#[derive(Debug, Default)]
pub(super) struct Numbering {
    /// Open addressing. [`Value::ROOT`] marks a free entry.
    table: Vec<Value>,
    /// Leaves as many of a hash's top bits as index the table.
    shift: u32,
    entries: usize,
    /// The available values, in order.
    available: Vec<Value>,
    last_marker: u32,
    /// No arithmetic up to this position is shared.
    shared_after: u32,
    /// By [`Space`], the last position where it may have changed.
    last_write: [u32; Space::ALL.len()],
    /// The positions of the loads from buffers, and of the operations on images.
    loads: Vec<u32>,
    /// The latest bundle with each first and last word. Pooled operands cannot go in the table.
    bundles: WordMap<[Value; 2], Value>,
}

impl Numbering {
    /// Makes room for about `expected` values.
    pub fn clear(&mut self, expected: usize) {
        self.table.clear();
        self.table.resize((2 * expected).next_power_of_two().max(FIRST_CAPACITY), Value::ROOT);
        self.shift = u64::BITS - self.table.len().ilog2();
        self.available.clear();
        self.loads.clear();
        self.bundles.clear();
        (self.entries, self.last_marker, self.last_write) = (0, 0, [0; _]);
    }

    #[inline]
    pub fn record_marker(&mut self, op: Op, position: u32) {
        self.last_marker = position;
        if op == Op::Loop {
            self.last_write = [position; _];
        }
    }

    #[inline]
    fn record_effect(&mut self, op: Op, value: Value) {
        for space in Space::ALL.into_iter().filter(|&space| op.may_change(space)) {
            self.last_write[space as usize] = value.0;
        }
    }

    #[inline]
    fn loads_valid_after(&self, space: Space, coherence: Coherence) -> u32 {
        let written = if coherence == Coherence::Constant { 0 } else { self.last_write[space as usize] };
        let too_old = self.loads.iter().nth_back(SHARED_LOADS).filter(|_| space == Space::Global);
        too_old.map_or(written, |&position| position.max(written))
    }

    /// The entry that holds an equal instruction, or else the free one where it belongs.
    #[inline(always)]
    fn entry(&self, insts: &[Inst], inst: &Inst) -> usize {
        // Few instructions differ only in their operations, so the hash leaves that out.
        let [Value(a), Value(b), Value(c)] = inst.args;
        let spread = |low: u32, high: u32, factor: u64| (u64::from(high) << 32 | u64::from(low)).wrapping_mul(factor);
        let key = spread(a, b, 0xc13f_a9a9_91e1_0da5).wrapping_add(spread(c, inst.imm, 0xd1b5_4a32_9e37_79b9));
        let mut index = (key >> self.shift) as usize;
        loop {
            index &= self.table.len() - 1;
            let value = self.table[index];
            if value == Value::ROOT {
                return index;
            }
            let other = &insts[value.index()];
            if other.is_same_as(inst) {
                return index;
            }
            index += 1;
        }
    }

    #[inline]
    fn insert(&mut self, insts: &[Inst], entry: usize, value: Value) {
        self.entries += usize::from(std::mem::replace(&mut self.table[entry], value) == Value::ROOT);
        if self.entries * 2 > self.table.len() {
            self.grow(insts);
        }
    }

    #[cold]
    fn grow(&mut self, insts: &[Inst]) {
        let larger = vec![Value::ROOT; self.table.len() * 4];
        self.shift -= 2;
        for value in std::mem::replace(&mut self.table, larger).into_iter().filter(|&value| value != Value::ROOT) {
            let entry = self.entry(insts, &insts[value.index()]);
            self.table[entry] = value;
        }
    }
}

impl Builder {
    pub(super) fn invariant(&mut self, inst: &Inst) -> Value {
        if matches!(inst.op, Op::LocalId | Op::FirstLocalId)
            && let Some(simpler) = self.simplify_id(inst)
        {
            return simpler;
        }
        let entry = self.numbering.entry(&self.draft.insts, inst);
        let found = self.numbering.table[entry];
        if found != Value::ROOT {
            return found;
        }
        let variance = self.variance_of(inst, Variance::Uniform);
        let mut info = ValueInfo { is_invariant: true, variance, ..ValueInfo::new(self.origin, 0, Facts::UNKNOWN) };
        match (inst.op, inst.ty) {
            (Op::Const, Ty::Bool) => (info.constant, info.truth) = (true, Some(inst.imm != 0)),
            (Op::Const, _) => {
                (info.constant, info.facts, info.has_addend) = (true, Facts::exactly(inst.imm), inst.imm != 0)
            }
            (Op::Tuple, _) => {
                let words = inst.operands(&self.draft.pool).iter().map(|&word| self.draft.info(word));
                info.constant = words.clone().all(|word| word.constant);
                info.variance = words.fold(Variance::Uniform, |variance, word| variance.max(word.variance));
            }
            (Op::LocalId, _) => {
                let size = self.interface.workgroup_size[inst.imm as usize];
                info.facts = Facts::at_most(size.wrapping_sub(1));
            }
            (Op::FirstLocalId, _) => {
                let last = self.interface.workgroup_size[inst.imm as usize].wrapping_sub(1);
                info.facts = Facts::new(last, !self.lane_bits_of_id(inst.imm).unwrap_or(0));
            }
            (Op::LaneId, _) => info.facts = Facts::at_most(self.interface.wave_size.wrapping_sub(1)),
            _ => {}
        }
        let value = self.draft.push(*inst, info);
        self.draft.invariants.push(value);
        self.numbering.insert(&self.draft.insts, entry, value);
        value
    }

    pub(super) fn numbered(&mut self, inst: &Inst) -> Value {
        let valid_after = match (inst.op.class(), inst.op) {
            _ if !self.enabled.cse => None,
            (Class::Pure, _) => Some(self.numbering.shared_after),
            (Class::Convergent, _) => Some(self.numbering.last_marker),
            (Class::Read, Op::Load(access)) => Some(self.numbering.loads_valid_after(access.space, access.coherence)),
            (Class::Read, Op::Image(op)) => Some(self.numbering.loads_valid_after(Space::Global, op.coherence)),
            _ => None,
        };
        let mut entry = None;
        if let Some(valid_after) = valid_after {
            let found = self.numbering.table[*entry.insert(self.numbering.entry(&self.draft.insts, inst))];
            if found.0 > valid_after && self.draft.info(found).available {
                return found;
            }
            if self.numbering.shared_after != 0 && self.draft.info(found).available {
                // What follows the rare code should still find the earlier value.
                entry = None;
            }
        }
        let info = self.describe(inst);
        if info.facts.bound == 0 && self.enabled.simplify {
            return self.constant(0);
        }
        let value = self.draft.push(*inst, info);
        self.numbering.available.push(value);
        if matches!(inst.op, Op::Load(Access { space: Space::Global, .. }) | Op::Image(_)) {
            self.numbering.loads.push(value.0);
        }
        match entry {
            Some(entry) => self.numbering.insert(&self.draft.insts, entry, value),
            None => self.numbering.record_effect(inst.op, value),
        }
        value
    }

    /// Each bundle takes registers of its own, so an equal one must be found.
    #[inline(never)]
    pub(super) fn numbered_bundle(&mut self, inst: &Inst) -> Value {
        let words = inst.operands(&self.draft.pool);
        let key = [words[0], words[words.len() - 1]];
        let is_equal = |&known: &Value| self.draft.info(known).available && self.draft.args(known) == words;
        self.numbering.bundles.get(&key).copied().filter(is_equal).unwrap_or_else(|| {
            let bundle = self.numbered(inst);
            self.numbering.bundles.insert(key, bundle);
            bundle
        })
    }

    /// Builds a pure instruction that an earlier draft has simplified and described, if no equal one is available.
    #[inline(always)]
    pub(crate) fn copy(&mut self, mut inst: Inst, old: &ValueInfo) -> Result<Value, Value> {
        self.order_operands(&mut inst);
        let entry = self.numbering.entry(&self.draft.insts, &inst);
        let found = self.numbering.table[entry];
        if self.enabled.cse && self.draft.info(found).available {
            return Err(found);
        }
        let value = self.draft.push(inst, ValueInfo { scope: self.scope(), available: true, truth: None, ..*old });
        self.numbering.available.push(value);
        self.numbering.insert(&self.draft.insts, entry, value);
        Ok(value)
    }

    /// What follows for a new value from what is known of its operands.
    #[inline]
    fn describe(&self, inst: &Inst) -> ValueInfo {
        let mut info = ValueInfo { available: true, ..ValueInfo::new(self.origin, self.scope(), Facts::UNKNOWN) };
        if inst.arity == Inst::POOLED {
            return info;
        }
        let (a, b, c) = (self.draft.info(inst.args[0]), self.draft.info(inst.args[1]), self.draft.info(inst.args[2]));
        info.variance = self.variance_of(inst, a.variance.max(b.variance).max(c.variance));
        if inst.ty == Ty::W1 {
            info.facts = Facts::of(inst, [a, b, c], self.interface.wave_size);
            info.has_addend = match inst.op {
                Op::Add | Op::Sub => a.has_addend || b.has_addend,
                Op::Or => (a.has_addend || b.has_addend) && a.facts.bits & b.facts.bits == 0,
                Op::Mul | Op::Shl => a.has_addend && b.constant,
                _ => false,
            };
        }
        info
    }

    /// Builds code that is seldom run. It repeats earlier arithmetic, so that none is kept alive only for its sake.
    pub(super) fn rarely<T>(&mut self, build: impl FnOnce(&mut Self) -> T) -> T {
        let before = std::mem::replace(&mut self.numbering.shared_after, self.draft.len() - 1);
        let result = build(self);
        self.numbering.shared_after = before;
        result
    }

    /// An equal pure instruction.
    pub(super) fn find_available(&self, inst: &Inst) -> Option<Value> {
        let found = self.numbering.table[self.numbering.entry(&self.draft.insts, inst)];
        self.draft.info(found).available.then_some(found)
    }

    /// The last instruction that may have changed a memory, on any path.
    pub(super) fn last_write(&self, space: Space) -> Value {
        Value(self.numbering.last_write[space as usize])
    }

    pub(super) fn hide_values_after(&mut self, position: u32) {
        self.forget_assumptions_after(position);
        while let Some(value) = self.numbering.available.pop_if(|value| value.0 > position) {
            self.draft.infos[value.index()].available = false;
        }
    }
}
