//! Every way in which one lane reads another: DPP, the permlanes, lane access and the LDS crossbar.

use wavelane_isa::{Dpp, DppCtrl, Inst, Op, Operand, Target, Type, Wave};

use crate::bugs::Bugs;
use crate::error::{Cause, Outcome};
use crate::registers::{Bits, Lanes, Registers, Vgpr, lanes_of};

const INACTIVE_SOURCE: &str = "its source lane is off and there is no bound control, which descriptions disagree on";

/// A DPP control, worked out for each lane.
pub(crate) struct DppPlan {
    sources: [Option<u8>; 64],
    /// The lanes that the row and bank masks let through.
    enabled: u64,
    reads_zero: bool,
    fetch_inactive: bool,
    row_broadcast: bool,
}

impl DppPlan {
    pub fn new(dpp: Dpp, wave: Wave) -> Self {
        let sources = std::array::from_fn(|lane| dpp.source_lane(lane as u32, wave).map(|source| source as u8));
        let plan = Self {
            sources,
            enabled: u64::MAX,
            reads_zero: true,
            fetch_inactive: dpp.fetch_inactive(),
            row_broadcast: false,
        };
        let Dpp::Dpp16(dpp) = dpp else { return plan };
        Self {
            enabled: (0..64).filter(|&lane| dpp.enables(lane)).map(|lane| 1 << lane).sum(),
            reads_zero: dpp.bound_ctrl,
            row_broadcast: matches!(dpp.ctrl, DppCtrl::RowBcast15 | DppCtrl::RowBcast31),
            ..plan
        }
    }

    /// Moves the values and their poison, and returns the lanes that go on to compute.
    pub fn apply(&self, exec: u64, lanes: &mut Lanes, poison: &mut u64) -> Outcome<u64> {
        let (before, poison_before) = (*lanes, std::mem::take(poison));
        let mut written = exec & self.enabled;
        for lane in lanes_of(written) {
            match self.sources[lane].map(|source| usize::from(source) % 64) {
                Some(source) if self.fetch_inactive || exec >> source & 1 == 1 => {
                    lanes[lane] = before[source];
                    *poison |= (poison_before >> source & 1) << lane;
                }
                Some(_) if !self.reads_zero => return Cause::Disputed.trap_in(lane, INACTIVE_SOURCE),
                None if self.row_broadcast => {
                    return Cause::Disputed.trap_in(lane, "a row broadcast must mask off the rows that have no source");
                }
                None if self.fetch_inactive => {
                    return Cause::Disputed.trap_in(lane, "descriptions disagree on fi:1 with a source out of range");
                }
                None if !self.reads_zero => written &= !(1 << lane),
                _ => lanes[lane] = 0,
            }
        }
        Ok(written)
    }
}

pub(crate) fn is_exchange(op: Op) -> bool {
    use wavelane_isa::Flags;
    op.is(Flags::PERMUTE.or(Flags::LANE_ACCESS))
        || matches!(op, Op::DsSwizzleB32 | Op::DsPermuteB32 | Op::DsBpermuteB32 | Op::DsBpermuteFiB32)
}

/// A 32-bit operand as it is in each lane.
fn column(registers: &Registers, operand: Operand) -> Vgpr {
    if let Operand::Vgpr(number) = operand {
        return registers.vgprs[usize::from(number)];
    }
    let bits = registers.read(operand, Type::B32);
    Vgpr { lanes: [bits.value as u32; 64], poison: [Bits::poisoned_if(0, bits.poison != 0).poison; 2] }
}

/// The lane that `lane` reads under a `ds_swizzle` pattern.
fn swizzle_source(pattern: usize, lane: usize) -> usize {
    let [first, second, third] = [0, 5, 10].map(|from| pattern >> from & 31);
    let within = match pattern {
        ..0x8000 => (lane & first | second) ^ third,
        0x8000..0xc000 => lane & !3 | pattern >> (2 * (lane & 3)) & 3,
        0xc000..0xe000 => lane & first | (if third & 1 == 0 { lane + second } else { lane + 32 - second }) & !first,
        _ => usize::from((lane as u8 & 31).reverse_bits() >> 3) >> first.count_ones() | lane & first,
    };
    lane & 32 | within & 31
}

pub(crate) fn execute(inst: &Inst, registers: &mut Registers, target: &Target, bugs: &mut Bugs) -> Outcome {
    let [first, second, third] = [0, 1, 2].map(|index| column(registers, inst.srcs[index]));
    let (exec, lanes) = (registers.exec(), registers.lanes);
    let reach = if target.wide_bpermute { lanes } else { 32 };
    let addressed =
        |lane: usize| lane & !(reach - 1) | ((first.lanes[lane] as usize + inst.mods.offset as usize) / 4 % reach);
    let mut gather = Gather { result: inst.defs[0], written: exec, readable: exec, reads_zero: true, unsure: 0 };
    match inst.op {
        Op::VReadlaneB32 | Op::VReadfirstlaneB32 => {
            let lane =
                if inst.op == Op::VReadlaneB32 { second.lanes[0] } else { exec.trailing_zeros() } as usize % lanes;
            let [low, high] = first.poison.map(|half| (half | second.undefined()) >> lane & 1);
            // As in a 32-bit read by the VALU, one defined half makes the value usable.
            registers.write(inst.defs[0], Type::B32, Bits::poisoned_if(first.lanes[lane].into(), low & high == 1));
            Ok(())
        }
        Op::VWritelaneB32 => {
            let lane = bugs.observe(registers.read(inst.srcs[1], Type::B32), "the lane to write")? as usize % lanes;
            // A lane cannot say which bits are undefined, and a spilled mask may be defined only where it is used.
            let is_undefined = registers.read(inst.srcs[0], Type::B32).poison as u32 == u32::MAX;
            let first = if is_undefined { first } else { Vgpr { poison: [0; 2], ..first } };
            Gather { written: 1 << lane, readable: u64::MAX, ..gather }.run(registers, &first, Some)
        }
        Op::VPermlane64B32 if lanes == 32 => Ok(()),
        Op::VPermlane64B32 => Gather { readable: u64::MAX, ..gather }.run(registers, &first, |lane| Some(lane ^ 32)),
        Op::DsSwizzleB32 => gather.run(registers, &first, |lane| Some(swizzle_source(inst.mods.offset as usize, lane))),
        Op::DsBpermuteB32 | Op::DsBpermuteFiB32 => {
            let readable = if inst.op == Op::DsBpermuteFiB32 { u64::MAX } else { exec };
            Gather { readable, unsure: first.undefined(), ..gather }
                .run(registers, &second, |lane| Some(addressed(lane)))
        }
        Op::DsPermuteB32 => {
            bugs.undefined_in(first.undefined() & exec, "the lane to write is undefined")?;
            let mut senders = [None; 64];
            lanes_of(exec).for_each(|lane| senders[addressed(lane)] = Some(lane));
            gather.run(registers, &second, |lane| senders[lane])
        }
        _ => {
            let other_row = if matches!(inst.op, Op::VPermlanex16B32 | Op::VPermlanex16VarB32) { 16 } else { 0 };
            let variable = matches!(inst.op, Op::VPermlane16VarB32 | Op::VPermlanex16VarB32);
            let table = u64::from(third.lanes[0]) << 32 | u64::from(second.lanes[0]);
            let select =
                |lane: usize| if variable { second.lanes[lane] as usize } else { (table >> (lane % 16 * 4)) as usize };
            gather.unsure = second.undefined() | if variable { 0 } else { third.undefined() };
            gather.readable |= if inst.mods.op_sel & 1 == 1 { u64::MAX } else { 0 };
            gather.reads_zero = inst.mods.op_sel & 2 != 0;
            gather.run(registers, &first, |lane| Some((lane & !15 ^ other_row) | select(lane) & 15))
        }
    }
}

/// Lets each written lane of a VGPR take the value of some lane of a source.
struct Gather {
    result: Operand,
    written: u64,
    readable: u64,
    /// A source lane that is not readable gives zero.
    reads_zero: bool,
    /// The lanes whose choice of source is undefined.
    unsure: u64,
}

impl Gather {
    fn run(self, registers: &mut Registers, from: &Vgpr, source_of: impl Fn(usize) -> Option<usize>) -> Outcome {
        let Operand::Vgpr(number) = self.result else { return Cause::IllegalInstruction.trap("the result is no VGPR") };
        let result = &mut registers.vgprs[usize::from(number)];
        let mut poison = [self.unsure; 2];
        for lane in lanes_of(self.written) {
            result.lanes[lane] = match source_of(lane).filter(|source| self.readable >> source & 1 == 1) {
                Some(source) => {
                    poison = [0, 1].map(|half| poison[half] | (from.poison[half] >> source & 1) << lane);
                    from.lanes[source]
                }
                None if self.reads_zero => 0,
                None => return Cause::Disputed.trap_in(lane, INACTIVE_SOURCE),
            };
        }
        result.set_poison(self.written, poison);
        Ok(())
    }
}
