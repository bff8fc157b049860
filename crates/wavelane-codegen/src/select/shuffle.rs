//! Reads another lane's value in the cheapest way that its index allows.

use wavelane_ir::{Op as IrOp, Ty, Value, evaluate};
use wavelane_isa::exchange::{self, Move, Pattern, Plan, Registers};
use wavelane_isa::{self as isa, Dpp, Flags, Format, Modifiers, Op, Wave};

use super::Selector;
use crate::machine::{Class, Inst, Kind, Operand, Param, WaveExit};

/// The most operations that an index may have for us to work it out lane by lane.
const LARGEST_INDEX: u32 = 24;
const MOST_PERMUTES: usize = 16;

/// A DPP move that its users can make for themselves, while the same lanes are on.
#[derive(Clone, Copy)]
pub struct Permute {
    result: Operand,
    source: Operand,
    dpp: Dpp,
    lanes: u32,
}

impl Selector<'_> {
    pub(super) fn shuffle(&mut self, word: Value, index: Value) -> Operand {
        let source = self.get(word);
        if !self.divergence.is_divergent(word) {
            return source;
        }
        let source = self.in_vgprs(source);
        if !self.divergence.is_divergent(index) {
            let lane = self.scalar(index);
            let lane = lane.as_const().map_or(lane, |lane| Operand::constant(lane % self.wave.lanes()));
            return self.valu(Op::VReadlaneB32, [source, lane]);
        }
        let sources = self.by_lane(index, &mut { LARGEST_INDEX });
        let pattern = sources.map(|sources| Pattern::new(self.wave, |lane| Some(sources[lane as usize])));
        let lanes = if self.lanes.are_all_on() { exchange::Lanes::All } else { exchange::Lanes::Any };
        if let Some(plan) = pattern.and_then(|pattern| exchange::solve(self.target, &pattern, lanes)) {
            return self.exchange(source, &plan);
        }
        let stays_in_half =
            |pattern: Pattern| (0..64).all(|lane| pattern.source(lane).is_none_or(|from| from ^ lane < 32));
        let index = self.get(index);
        if self.wave == Wave::W32 || self.target.wide_bpermute || pattern.is_some_and(stays_in_half) {
            let address = self.valu(Op::VLshlrevB32, [Operand::constant(2), index]);
            self.pull(address, source)
        } else if self.target.has(Op::VPermlane64B32) {
            self.pull_from_both_halves(source, index)
        } else {
            self.read_each_lane(source, index)
        }
    }

    /// Each lane's value, if only the lane's number decides it.
    fn by_lane(&self, value: Value, budget: &mut u32) -> Option<[u32; 64]> {
        *budget = budget.checked_sub(1)?;
        let (inst, size) = (self.kernel.inst(value), self.kernel.interface.workgroup_size);
        match inst.op {
            IrOp::Const => return Some([inst.imm; _]),
            IrOp::LaneId => return Some(std::array::from_fn(|lane| lane as u32)),
            IrOp::LocalId if inst.imm == 0 && self.wave.lanes().is_multiple_of(size[0]) => {
                return Some(std::array::from_fn(|lane| lane as u32 % size[0]));
            }
            _ if !matches!(inst.ty, Ty::W1 | Ty::Bool) || !(1..=3).contains(&inst.arity) => return None,
            _ => {}
        }
        let args = self.kernel.args(value);
        let mut operands = [[0; 64]; 3];
        for (operand, &arg) in operands.iter_mut().zip(args) {
            *operand = self.by_lane(arg, budget)?;
        }
        let mut results = [0; 64];
        for (lane, result) in results.iter_mut().enumerate().take(self.wave.lanes() as usize) {
            *result = evaluate(inst, &operands.each_ref().map(|operand| operand[lane])[..args.len()])?;
        }
        Some(results)
    }

    fn exchange(&mut self, source: Operand, plan: &Plan) -> Operand {
        // The solver writes instructions on physical registers, so these stand in for ours.
        const SOURCE: isa::Operand = isa::Operand::Vgpr(0);
        const RESULT: isa::Operand = isa::Operand::Vgpr(1);
        const SCALAR: isa::Operand = isa::Operand::Sgpr(0);
        let (mut result, mut scalar) = (source, Operand::NONE);
        let registers = Registers { source: SOURCE, previous: RESULT, result: RESULT, scalar: SCALAR };
        for step in plan.steps() {
            for theirs in step.instructions(registers) {
                let sources = theirs.srcs.map(|operand| match operand {
                    SOURCE => source,
                    RESULT => result,
                    SCALAR => scalar,
                    isa::Operand::Const(bits) => Operand::constant(bits),
                    _ => Operand::NONE,
                });
                let mut inst = Inst::new(theirs.op, Operand::NONE, sources).with(theirs.mods);
                if theirs.defs[0] == SCALAR {
                    scalar = self.code.new_value(Class::Scalar, 1);
                    self.push(Inst { defs: [scalar, Operand::NONE], ..inst });
                } else {
                    inst.srcs[inst.tied_source()] = Operand::NONE;
                    result = self.vector_word(if step.updates { inst.tied_to(result) } else { inst });
                }
            }
        }
        if let [exchange::Step { exchange: Move::Dpp(dpp), updates: false, .. }] = *plan.steps() {
            if self.permutes.len() == MOST_PERMUTES {
                self.permutes.remove(0);
            }
            self.permutes.push(Permute { result, source, dpp, lanes: self.lanes.id });
        }
        if plan.uniform_lane().is_some() { scalar } else { result }
    }

    /// Has an instruction read through DPP itself, where one of its sources came from a DPP move.
    pub(super) fn take_in_permute(&self, inst: &mut Inst) {
        let find = |at: usize| self.permutes.iter().find(|it| it.result == inst.srcs[at] && it.lanes == self.lanes.id);
        let (permute, op, other) = match (find(0), find(1), inst.op.swapped()) {
            (Some(permute), ..) => (permute, inst.op, inst.srcs[1]),
            (_, Some(permute), Some(swapped)) => (permute, swapped, inst.srcs[0]),
            _ => return,
        };
        let writes_every_lane = match permute.dpp {
            Dpp::Dpp16(dpp) => dpp.bound_ctrl && dpp.row_mask & dpp.bank_mask == 0xf,
            Dpp::Dpp8(_) => true,
        };
        let is_plain = inst.mods == Modifiers::NONE && inst.kind == Kind::Plain && op.format() == Format::Valu;
        let has_masks = matches!(inst.srcs[2].class, Class::Scalar | Class::Exec)
            || inst.defs[1] != Operand::NONE
            || op.is(Flags::COMPARE);
        let third_fits = !inst.srcs[2].is_const() && (self.target.dpp_vop3 || !has_masks);
        let second_fits = other.is_vector() || other == Operand::NONE;
        if writes_every_lane && is_plain && second_fits && third_fits && self.target.has_dpp(op) {
            (inst.op, inst.srcs[0], inst.srcs[1], inst.mods.dpp) = (op, permute.source, other, Some(permute.dpp));
        }
    }

    fn pull(&mut self, address: Operand, source: Operand) -> Operand {
        let pulled = self.new_vector(1);
        self.push(Inst::new(Op::DsBpermuteB32, pulled, [address, source]));
        pulled
    }

    /// Where `ds_bpermute` stays within half a wave, it runs again on the halves exchanged.
    fn pull_from_both_halves(&mut self, source: Operand, index: Operand) -> Operand {
        let address = self.valu(Op::VLshlrevB32, [Operand::constant(2), index]);
        let near = self.pull(address, source);
        let far = self.with_all_lanes(|this, _| {
            let exchanged = this.valu(Op::VPermlane64B32, [source]);
            this.pull(address, exchanged)
        });
        let lane = self.lane_id();
        let distance = self.valu(Op::VXorB32, [index, lane]);
        let is_far = self.valu(Op::VCmpLeU32, [Operand::constant(32), distance]);
        self.valu(Op::VCndmaskB32, [near, far, is_far])
    }

    /// With no way across the halves of a wave but the scalar unit, each iteration of a loop serves one source lane.
    fn read_each_lane(&mut self, source: Operand, index: Operand) -> Operand {
        let (index, header, exit) = (self.in_vgprs(index), self.new_block(), self.new_block());
        let (waiting, so_far) = (self.new_mask(), self.new_vector(1));
        for (value, first) in [(waiting, Operand::EXEC), (so_far, Operand::UNDEF)] {
            self.code.push_param(header, Param { value, is_union: false });
            self.pass(value, first);
        }
        self.lanes_jump(header);
        self.start_block(header);
        let reader = self.salu(self.masks.first_set, [waiting]);
        let lane = self.valu(Op::VReadlaneB32, [index, reader]);
        let value = self.valu(Op::VReadlaneB32, [source, lane]);
        let is_served = self.valu(Op::VCmpEqU32, [lane, index]);
        let result = self.valu(Op::VCndmaskB32, [so_far, value, is_served]);
        let still_waiting = self.salu(self.masks.and_not, [waiting, is_served]);
        self.exit_wave(WaveExit::Branch(Op::SCbranchScc0, exit));
        self.split_lanes(exit);
        self.pass(waiting, still_waiting);
        self.pass(so_far, result);
        self.lanes_jump(header);
        self.exit_wave(WaveExit::Jump(header));
        self.start_block(exit);
        result
    }
}
