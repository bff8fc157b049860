//! Turns each instruction into the hardware's, on the registers that the allocator chose.

use wavelane_isa::{self as isa, Modifiers, Op};

use super::{END, Emitter};
use crate::finish::{ALLOCATABLE_SGPRS, Item, Step};
use crate::machine::{Class, Code, Inst, MaskOps, Operand, VCC};

/// Carries the offset of a far spill slot. Otherwise only a long branch uses it.
const SLOT_OFFSET: isa::Operand = isa::Operand::Sgpr(ALLOCATABLE_SGPRS);
/// How many instructions back an index is looked for in M0.
const M0_REACH: usize = 64;

impl Emitter {
    #[inline(always)]
    pub(super) fn hardware(&mut self, code: &Code, inst: &Inst, masks: &MaskOps) {
        // Filling it in place is much faster than building it and then copying it.
        let item = self.items.push_mut(Item { step: END, origin: inst.origin });
        let Step::Inst(placed) = &mut item.step else { unreachable!("just pushed") };
        (placed.op, placed.mods) = (inst.op, inst.mods);
        place_all(code, &inst.defs, &mut placed.defs);
        place_all(code, &inst.srcs, &mut placed.srcs);
        if inst.constraints.tied && inst.op.info().tied.is_none() {
            placed.srcs[inst.tied_source()] = isa::Operand::None;
        }
        if inst.defs[0].class == Class::Exec {
            self.fuse_with_save(masks);
        }
    }

    pub(super) fn copy(&mut self, code: &Code, inst: &Inst, masks: &MaskOps) {
        let (to, from) = (inst.defs[0], inst.srcs[0]);
        let at = |operand| place(code, operand);
        let placed = match (to.class, from.class) {
            _ if code.is_same_place(to, from) => return,
            (Class::ScalarSlot, _) => {
                let [register, lane] = lane_of(code, to);
                isa::Inst::new(Op::VWritelaneB32, &[register], &[at(from), lane, register])
            }
            (_, Class::ScalarSlot) => isa::Inst::new(Op::VReadlaneB32, &[at(to)], &lane_of(code, from)),
            (Class::VectorSlot, _) => {
                let (base, mods) = self.slot_address(code, to, inst.origin);
                isa::Inst::new(Op::ScratchStoreB32, &[], &[isa::Operand::None, at(from), base]).with(mods)
            }
            (_, Class::VectorSlot) => {
                let (base, mods) = self.slot_address(code, from, inst.origin);
                isa::Inst::new(Op::ScratchLoadB32, &[at(to)], &[isa::Operand::None, isa::Operand::None, base])
                    .with(mods)
            }
            (_, Class::Argument) => {
                let op = if to.words == 2 { Op::SLoadB64 } else { Op::SLoadB32 };
                isa::Inst::new(op, &[at(to)], &[at(inst.srcs[1])]).with(Modifiers::offset(4 * from.number() as i32))
            }
            (Class::Exec, _) => isa::Inst::new(masks.copy, &[at(to)], &[at(from)]),
            (Class::Scalar, _) => {
                isa::Inst::new(if to.words == 2 { Op::SMovB64 } else { Op::SMovB32 }, &[at(to)], &[at(from)])
            }
            _ => isa::Inst::new(Op::VMovB32, &[at(to)], &[at(from)]),
        };
        self.push(Step::Inst(placed), inst.origin);
        if to.class == Class::Exec {
            self.fuse_with_save(masks);
        }
    }

    /// `v_movrels` or `v_movreld`, whose index must first be in M0.
    pub(super) fn relative_move(&mut self, code: &Code, inst: &Inst) {
        let index = place(code, inst.srcs[1]);
        let set = isa::Inst::new(Op::SMovB32, &[isa::Operand::M0], &[index]);
        let may_change = |item: &&Item| match item.step {
            Step::Inst(other) => {
                let writes = |(def, words): (isa::Operand, u8)| {
                    let distance = index.scalar_index().zip(def.scalar_index()).map(|(a, b)| a.wrapping_sub(b));
                    def == isa::Operand::M0 || distance.is_some_and(|distance| distance < words)
                };
                other.writes(code.wave).any(writes)
            }
            _ => true,
        };
        if self.items.iter().rev().take(M0_REACH).find(may_change).is_none_or(|last| last.step != Step::Inst(set)) {
            self.push(Step::Inst(set), inst.origin);
        }
        self.push(
            Step::Inst(isa::Inst::new(inst.op, &[place(code, inst.defs[0])], &[place(code, inst.srcs[0])])),
            inst.origin,
        );
    }

    fn slot_address(&mut self, code: &Code, slot: Operand, origin: u32) -> (isa::Operand, Modifiers) {
        let offset = code.private_bytes.next_multiple_of(4) + 4 * slot.number();
        self.scratch_bytes = self.scratch_bytes.max(offset + 4);
        if code.target.scratch_offsets.contains(&(offset as i32)) {
            return (isa::Operand::None, Modifiers::offset(offset as i32));
        }
        self.push(Step::Inst(isa::Inst::new(Op::SMovB32, &[SLOT_OFFSET], &[isa::Operand::Const(offset)])), origin);
        (SLOT_OFFSET, Modifiers::NONE)
    }

    /// Saving EXEC and then changing it, as the last instruction does, is one instruction.
    fn fuse_with_save(&mut self, masks: &MaskOps) {
        const EXEC: isa::Operand = isa::Operand::Exec;
        let [.., Item { step: Step::Inst(save), .. }, Item { step: Step::Inst(inst), origin }] = self.items[..] else {
            return;
        };
        let (op, mask) = match inst.srcs {
            [EXEC, mask, ..] if inst.op == masks.and => (masks.and_save, mask),
            [all @ isa::Operand::Const(u32::MAX), ..] if inst.op == masks.copy => (masks.or_save, all),
            _ => return,
        };
        if save.op == masks.copy && save.srcs[0] == EXEC && save.defs[0] != mask {
            self.items.truncate(self.items.len() - 2);
            self.push(Step::Inst(isa::Inst::new(op, &[save.defs[0]], &[mask])), origin);
        }
    }
}

/// The VGPR and the lane of a scalar slot.
fn lane_of(code: &Code, slot: Operand) -> [isa::Operand; 2] {
    let lanes = code.wave.lanes();
    [isa::Operand::Vgpr((code.spill_vgpr + slot.number() / lanes) as u8), isa::Operand::Const(slot.number() % lanes)]
}

#[inline(always)]
fn place_all<const N: usize>(code: &Code, operands: &[Operand; N], places: &mut [isa::Operand; N]) {
    for (to, &operand) in places.iter_mut().zip(operands).filter(|(_, operand)| operand.class != Class::None) {
        *to = place(code, operand);
    }
}

#[inline(always)]
fn place(code: &Code, operand: Operand) -> isa::Operand {
    match operand.class {
        Class::Scalar => match code.places[operand.reg()] {
            number @ ..VCC => isa::Operand::Sgpr(number),
            VCC => isa::Operand::Vcc,
            _ => isa::Operand::VccHi,
        },
        Class::Vector | Class::WholeWave => isa::Operand::Vgpr(code.places[operand.reg()]),
        Class::Array => isa::Operand::Vgpr((code.array_vgpr + operand.number()) as u8),
        Class::Const => isa::Operand::Const(operand.number()),
        Class::Exec => isa::Operand::Exec,
        Class::Null => isa::Operand::Null,
        Class::None => isa::Operand::None,
        Class::Ttmp => isa::Operand::Ttmp(operand.number() as u8),
        Class::Undef | Class::ScalarSlot | Class::VectorSlot | Class::Argument => {
            unreachable!("no instruction of the hardware names these")
        }
    }
}
