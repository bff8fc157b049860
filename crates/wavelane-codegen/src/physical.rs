//! Writes allocated code out on physical registers, with its branches tidied.

use wavelane_isa::{self as isa, Flags, Op, Wave};

use crate::finish::{Item, Label, Step};
use crate::machine::{Class, Code, Inst, Kind, Operand};
use crate::regalloc::{Allocator, VCC};
use crate::select::MaskOps;

const LONGEST_UNSKIPPED_ARM: usize = 6;

#[derive(Default)]
pub struct Physical {
    pub items: Vec<Item>,
    /// Where a branch to each label ends up, past any chain of plain jumps.
    destinations: Vec<u32>,
    is_destination: Vec<bool>,
}

impl Physical {
    pub fn run(&mut self, code: &Code, allocator: &Allocator, wave: Wave) {
        self.thread_jumps(code);
        self.items.clear();
        let masks = MaskOps::of(wave);
        let mut reachable = true;
        for inst in &code.insts {
            let step = match inst.kind {
                Kind::Removed | Kind::Undefined => continue,
                Kind::Label if !self.is_destination[inst.label()] => continue,
                Kind::Label => {
                    reachable = true;
                    self.invert_branch_over_jump(Label(inst.label() as u32));
                    self.run_through_short_arm(Label(inst.label() as u32));
                    Step::Label(Label(inst.label() as u32))
                }
                _ if !reachable => continue,
                Kind::Branch => {
                    reachable = inst.op != Op::SBranch;
                    Step::Branch(self.test_vcc_directly(inst.op, masks), Label(self.destinations[inst.label()]))
                }
                Kind::ConstantAddress => Step::ConstantAddress { sgpr: allocator.place(inst.defs[0]), offset: 0 },
                Kind::Barrier => Step::Barrier,
                Kind::Fence(fence) => Step::Fence(fence),
                _ => Step::Inst(self.fuse_with_save(place(inst, allocator, masks), masks)),
            };
            self.items.push(Item { step, origin: inst.origin });
        }
        if !reachable {
            // The kernel never ends, but its code has to.
            self.items.push(Item { step: Step::Inst(isa::Inst::immediate(Op::SEndpgm, 0)), origin: 0 });
        }
    }

    fn thread_jumps(&mut self, code: &Code) {
        self.destinations.clear();
        self.destinations.extend(0..code.label_uses.len() as u32);
        self.is_destination.clear();
        self.is_destination.resize(code.label_uses.len(), false);
        let mut jump = None;
        for inst in code.insts.iter().rev() {
            match inst.kind {
                Kind::Removed | Kind::Undefined => {}
                // A loop's header is already a destination when the walk reaches it, and has to stay one.
                Kind::Label if self.is_destination[inst.label()] => jump = Some(inst.label() as u32),
                Kind::Label => self.destinations[inst.label()] = *jump.get_or_insert(inst.label() as u32),
                Kind::Branch => {
                    let destination = self.destinations[inst.label()];
                    self.is_destination[destination as usize] = true;
                    jump = (inst.op == Op::SBranch).then_some(destination);
                }
                _ => jump = None,
            }
        }
    }

    fn invert_branch_over_jump(&mut self, here: Label) {
        if let [.., first, Item { step: Step::Branch(Op::SBranch, far), .. }] = &mut self.items[..]
            && let Step::Branch(op, near) = first.step
            && near == here
        {
            let opposites = [
                (Op::SCbranchScc0, Op::SCbranchScc1),
                (Op::SCbranchVccz, Op::SCbranchVccnz),
                (Op::SCbranchExecz, Op::SCbranchExecnz),
            ];
            let opposite = |(a, b)| if op == a { Some(b) } else { (op == b).then_some(a) };
            if let Some(opposite) = opposites.into_iter().find_map(opposite) {
                first.step = Step::Branch(opposite, *far);
                self.items.pop();
            }
        }
    }

    /// A few vector instructions with no lane on cost less than a branch round them.
    fn run_through_short_arm(&mut self, here: Label) {
        let is_idle_without_lanes = |item: &&Item| match item.step {
            Step::Inst(inst) => inst.op.format().is_valu() && !inst.op.is(Flags::LANE_ACCESS.or(Flags::SCALAR_RESULT)),
            _ => false,
        };
        let arm = self.items.iter().rev().take(LONGEST_UNSKIPPED_ARM).take_while(is_idle_without_lanes).count();
        if let Some(before) = self.items.len().checked_sub(arm + 1)
            && self.items[before].step == Step::Branch(Op::SCbranchExecz, here)
        {
            self.items.remove(before);
        }
    }

    /// A branch on whether VCC is zero needs no compare. No SCC value outlives the branch that reads it.
    fn test_vcc_directly(&mut self, branch: Op, masks: &MaskOps) -> Op {
        let direct = match branch {
            Op::SCbranchScc0 => Op::SCbranchVccz,
            Op::SCbranchScc1 => Op::SCbranchVccnz,
            _ => return branch,
        };
        let test = isa::Inst::new(masks.differs, &[], &[isa::Operand::Vcc, isa::Operand::Const(0)]);
        if self.items.pop_if(|last| last.step == Step::Inst(test)).is_some() { direct } else { branch }
    }

    /// Saving EXEC and then changing it is one instruction.
    #[inline]
    fn fuse_with_save(&mut self, inst: isa::Inst, masks: &MaskOps) -> isa::Inst {
        const EXEC: isa::Operand = isa::Operand::Exec;
        if inst.defs[0] != EXEC {
            return inst;
        }
        let Some(&Item { step: Step::Inst(save), .. }) = self.items.last() else { return inst };
        let (op, mask) = match inst.srcs {
            [EXEC, mask, ..] if inst.op == masks.and => (masks.and_save, mask),
            [all @ isa::Operand::Const(u32::MAX), ..] if inst.op == masks.copy => (masks.or_save, all),
            _ => return inst,
        };
        if save.op != masks.copy || save.srcs[0] != EXEC || save.defs[0] == mask {
            return inst;
        }
        self.items.pop();
        isa::Inst::new(op, &[save.defs[0]], &[mask])
    }
}

#[inline(always)]
fn place_operand(operand: Operand, allocator: &Allocator) -> isa::Operand {
    match operand.class {
        Class::Scalar => match allocator.place(operand) {
            number @ ..VCC => isa::Operand::Sgpr(number),
            VCC => isa::Operand::Vcc,
            _ => isa::Operand::VccHi,
        },
        Class::Vector | Class::WholeWave => isa::Operand::Vgpr(allocator.place(operand)),
        Class::SpillLanes => isa::Operand::Vgpr(allocator.place_spill_lanes(operand)),
        Class::Const => isa::Operand::Const(operand.value),
        Class::Exec => isa::Operand::Exec,
        Class::Null => isa::Operand::Null,
        Class::None => isa::Operand::None,
        Class::Ttmp => isa::Operand::Ttmp(operand.value as u8),
    }
}

#[inline(always)]
fn place(inst: &Inst, allocator: &Allocator, masks: &MaskOps) -> isa::Inst {
    let op = match (inst.kind, inst.defs[0]) {
        (Kind::Copy, Operand { class: Class::Exec, .. }) => masks.copy,
        (Kind::Copy, Operand { words: 2, .. }) => Op::SMovB64,
        _ => inst.op,
    };
    let mut placed = isa::Inst::new(op, &[], &[]).with(inst.mods);
    for (to, &def) in placed.defs.iter_mut().zip(&inst.defs) {
        *to = place_operand(def, allocator);
    }
    for (to, &source) in placed.srcs.iter_mut().zip(&inst.srcs) {
        *to = place_operand(source, allocator);
    }
    if let (Kind::Updates, Some(tied)) = (inst.kind, op.info().tied) {
        placed.srcs[usize::from(tied)] = placed.defs[0];
    }
    placed
}
