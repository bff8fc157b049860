//! Writes allocated code out as one list on physical registers, with labels for the blocks that branches go to.

mod branches;
mod instructions;

use wavelane_isa::{self as isa, Flags, Op};

use crate::finish::{Item, Label, Step};
use crate::machine::{BlockId, Code, Kind, MaskOps, WaveExit};
use branches::Destinations;

#[derive(Default)]
pub struct Emitter {
    pub items: Vec<Item>,
    /// Each lane's scratch memory, spills included.
    pub scratch_bytes: u32,
    destinations: Destinations,
}

impl Emitter {
    pub fn run(&mut self, code: &Code) {
        self.destinations.compute(code);
        self.items.clear();
        self.scratch_bytes = code.private_bytes.next_multiple_of(4);
        let masks = MaskOps::of(code.wave);
        let mut is_reachable = true;
        for (id, block) in code.blocks.iter_enumerated() {
            if self.destinations.is_destination(id) {
                is_reachable = true;
                branches::invert_branch_over_jump(&mut self.items, label(id));
                branches::run_through_short_side(&mut self.items, label(id));
                self.push(Step::Label(label(id)), block.origin);
            }
            if !is_reachable {
                continue;
            }
            for inst in code.insts_of(id) {
                match inst.kind {
                    Kind::Undefined | Kind::Launch { .. } => {}
                    Kind::ConstantAddress => {
                        self.push(
                            Step::ConstantAddress { sgpr: code.places[inst.defs[0].reg()], offset: 0 },
                            inst.origin,
                        );
                    }
                    Kind::Barrier => self.push(Step::Barrier, inst.origin),
                    Kind::Fence(fence) => self.push(Step::Fence(fence), inst.origin),
                    Kind::Copy | Kind::Move => self.copy(code, inst, masks),
                    Kind::Plain if inst.op.is(Flags::READS_M0) => self.relative_move(code, inst),
                    Kind::Plain
                    | Kind::Effect
                    | Kind::Load { .. }
                    | Kind::Narrow { .. }
                    | Kind::Flip
                    | Kind::LoadArguments => {
                        self.hardware(code, inst, masks);
                    }
                    // It has no meaning, so any code will do.
                    Kind::Opaque => self.push(Step::Inst(isa::Inst::immediate(Op::SNop, 0)), inst.origin),
                    Kind::Collect => unreachable!("only SSA collects values"),
                }
            }
            let step = match block.wave {
                WaveExit::Next => continue,
                WaveExit::Jump(target) => Step::Branch(Op::SBranch, label(self.destinations.of(target))),
                WaveExit::Branch(op, target) => {
                    let op = branches::test_vcc_directly(&mut self.items, op, masks);
                    Step::Branch(op, label(self.destinations.of(target)))
                }
                WaveExit::End => END,
            };
            self.push(step, block.origin);
            is_reachable = block.wave.falls_through();
        }
        if self.items.last().is_none_or(|last| last.step != END) {
            // The kernel never ends, but its code has to.
            self.push(END, 0);
        }
    }

    #[inline]
    fn push(&mut self, step: Step, origin: u32) {
        self.items.push(Item { step, origin });
    }
}

const END: Step = Step::Inst(isa::Inst {
    op: Op::SEndpgm,
    defs: [isa::Operand::None; 2],
    srcs: [isa::Operand::None; 4],
    mods: isa::Modifiers::NONE,
});

fn label(block: BlockId) -> Label {
    Label(block.index() as u32)
}
