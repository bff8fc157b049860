//! Every way in which one lane reads another: DPP, the permlanes, lane access and the LDS crossbar.

use wavelane_isa::{Dpp, DppCtrl, Inst, Op, Operand, Target, Type, Wave};

use crate::bugs::Bugs;
use crate::error::{Cause, Outcome};
use crate::lanes::{Lanes, all_lanes, first_lane, lanes_of};
use crate::registers::{Active, Bits, Registers, Vgpr};

const INACTIVE_SOURCE: &str = "its source lane is off and there is no bound control, which descriptions disagree on";

/// A DPP control, worked out for each lane.
#[derive(Clone)]
pub(crate) struct DppPlan {
    sources: [u8; 64],
    /// The lanes that have a source.
    sourced: u64,
    /// The lanes that the row and bank masks let through.
    enabled: u64,
    reads_zero: bool,
    fetch_inactive: bool,
    row_broadcast: bool,
}

impl DppPlan {
    pub fn new(dpp: Dpp, wave: Wave) -> Self {
        let sources: [_; 64] = std::array::from_fn(|lane| dpp.source_lane(lane as u32, wave));
        let plan = Self {
            sources: sources.map(|source| source.unwrap_or(0) as u8),
            sourced: (0..64).filter(|&lane| sources[lane].is_some()).map(|lane| 1 << lane).sum(),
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

    /// Moves the values and their poison, and gives the lanes that go on to compute.
    #[inline(always)]
    pub fn apply(&self, wave: Wave, exec: u64, from: &Lanes, poison: u64, to: &mut Vgpr) -> Outcome<u64> {
        let source_of = |lane: usize| usize::from(self.sources[lane]) % 64;
        let on = exec & self.enabled;
        let (sourced, sourceless) = (on & self.sourced, on & !self.sourced);
        let read = if self.fetch_inactive { sourced } else { permute_mask(exec, wave, sourced, source_of) };
        if read != on {
            self.check_agreed(sourced & !read, sourceless)?;
        }
        for lane in 0..if wave == Wave::W64 { 64 } else { 32 } {
            to.lanes[lane] = from[source_of(lane)];
        }
        lanes_of(on & !read).for_each(|lane| to.lanes[lane] = 0);
        to.poison = [permute_mask(poison, wave, read, source_of); 2];
        Ok(if self.reads_zero { on } else { sourced })
    }

    /// Traps in the first lane whose source is off or missing, if descriptions disagree on what it reads.
    fn check_agreed(&self, source_off: u64, sourceless: u64) -> Outcome {
        let disputes = [
            (!self.reads_zero, source_off, INACTIVE_SOURCE),
            (self.row_broadcast, sourceless, "a row broadcast must mask off the rows that have no source"),
        ];
        let disputed = disputes.into_iter().filter(|&(applies, lanes, _)| applies && lanes != 0);
        let first = disputed.min_by_key(|&(_, lanes, _)| first_lane(lanes));
        first.map_or(Ok(()), |(_, lanes, message)| Cause::Disputed.trap_in(first_lane(lanes), message))
    }
}

/// Those of `lanes` whose source is in `mask`.
#[inline]
fn permute_mask(mask: u64, wave: Wave, lanes: u64, source_of: impl Fn(usize) -> usize) -> u64 {
    match mask & all_lanes(wave) {
        0 => 0,
        all if all == all_lanes(wave) => lanes,
        _ => lanes_of(lanes).fold(0, |result, lane| result | (mask >> source_of(lane) & 1) << lane),
    }
}

pub(crate) fn is_exchange(op: Op) -> bool {
    use wavelane_isa::Flags;
    op.is(Flags::PERMUTE.or(Flags::LANE_ACCESS))
        || matches!(op, Op::DsSwizzleB32 | Op::DsPermuteB32 | Op::DsBpermuteB32 | Op::DsBpermuteFiB32)
}

/// A 32-bit operand as it is in each lane.
#[derive(Clone, Copy)]
enum Column<'a> {
    Vector(&'a Vgpr),
    Scalar(Bits),
}

impl<'a> Column<'a> {
    #[inline]
    fn new(registers: &'a Registers, operand: Operand) -> Self {
        match operand {
            Operand::Vgpr(number) => Self::Vector(&registers.vgprs[usize::from(number)]),
            _ => Self::Scalar(registers.read(operand, Type::B32)),
        }
    }

    #[inline]
    fn at(self, lane: usize) -> u32 {
        match self {
            Self::Vector(vgpr) => vgpr.lanes[lane % 64],
            Self::Scalar(bits) => bits.value as u32,
        }
    }

    fn poison(self) -> [u64; 2] {
        match self {
            Self::Vector(vgpr) => vgpr.poison,
            Self::Scalar(bits) => [Bits::poisoned_if(0, bits.poison != 0).poison; 2],
        }
    }

    fn undefined(self) -> u64 {
        self.poison()[0] & self.poison()[1]
    }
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
    let column = |index: usize| Column::new(registers, inst.srcs[index]);
    let (first, second, exec, wave) = (column(0), column(1), registers.exec(), registers.wave);
    let last = wave.lanes() as usize - 1;
    let reach = if target.wide_bpermute { last } else { 31 };
    let addressed = |lane: usize| lane & !reach | ((first.at(lane) as usize + inst.mods.offset as usize) / 4) & reach;
    let mut gather = Gather { wave, written: exec, readable: exec, reads_zero: true, unsure: 0 };
    let result = match inst.op {
        Op::VReadlaneB32 | Op::VReadfirstlaneB32 => {
            let lane = if inst.op == Op::VReadlaneB32 { second.at(0) as usize } else { first_lane(exec) } & last;
            // As in a 32-bit read by the VALU, one defined half makes the value usable.
            let is_undefined = (first.undefined() | second.undefined()) >> lane & 1 == 1;
            registers.write(inst.defs[0], Type::B32, Bits::poisoned_if(first.at(lane).into(), is_undefined));
            return Ok(());
        }
        Op::VWritelaneB32 => {
            let lane = bugs.observe(registers.read(inst.srcs[1], Type::B32), "the lane to write")? as usize & last;
            // A VGPR's lane does not track single undefined bits, and a spilled mask may have unused ones. So any
            // defined bit makes the value count as defined.
            let is_undefined = registers.read(inst.srcs[0], Type::B32).poison as u32 == u32::MAX;
            (gather.written, gather.readable) = (1 << lane, u64::MAX);
            gather.run(Column::Scalar(Bits::poisoned_if(first.at(lane).into(), is_undefined)), |lane| lane)
        }
        Op::VPermlane64B32 if wave == Wave::W32 => return Ok(()),
        Op::VPermlane64B32 => Gather { readable: u64::MAX, ..gather }.run(first, |lane| lane ^ 32),
        Op::DsSwizzleB32 => gather.run(first, |lane| swizzle_source(inst.mods.offset as usize, lane)),
        Op::DsBpermuteB32 | Op::DsBpermuteFiB32 => {
            let readable = if inst.op == Op::DsBpermuteFiB32 { u64::MAX } else { exec };
            Gather { readable, unsure: first.undefined(), ..gather }.run(second, addressed)
        }
        Op::DsPermuteB32 => {
            bugs.undefined_in(first.undefined() & exec, "the lane to write is undefined")?;
            let (mut senders, mut reached) = ([0; 64], 0);
            for lane in lanes_of(exec) {
                senders[addressed(lane)] = lane;
                reached |= 1 << addressed(lane);
            }
            // A lane that no other lane sends to gets zero.
            Gather { written: exec & reached, ..gather }.run(second, |lane| senders[lane])
        }
        _ => {
            let other_row = if matches!(inst.op, Op::VPermlanex16B32 | Op::VPermlanex16VarB32) { 16 } else { 0 };
            let variable = matches!(inst.op, Op::VPermlane16VarB32 | Op::VPermlanex16VarB32);
            let table = u64::from(column(2).at(0)) << 32 | u64::from(second.at(0));
            let select =
                |lane: usize| if variable { second.at(lane) as usize } else { (table >> (lane % 16 * 4)) as usize };
            gather.unsure = second.undefined() | if variable { 0 } else { column(2).undefined() };
            gather.readable |= if inst.mods.op_sel & 1 == 1 { u64::MAX } else { 0 };
            gather.reads_zero = inst.mods.op_sel & 2 != 0;
            gather.run(first, |lane| (lane & !15 ^ other_row) | select(lane) & 15)
        }
    }?;
    let Operand::Vgpr(number) = inst.defs[0] else { return Cause::IllegalInstruction.trap("the result is no VGPR") };
    let written = &mut registers.masks[if gather.written == exec { Active::Exec } else { Active::Exchanged } as usize];
    if written.bits != gather.written {
        written.set(wave, gather.written);
    }
    registers.vgprs[usize::from(number)].write(wave, written, &result.lanes, result.poison);
    Ok(())
}

/// Lets each written lane take the value of some lane of a source. The other lanes get zero.
#[derive(Clone, Copy)]
struct Gather {
    wave: Wave,
    written: u64,
    readable: u64,
    /// A source lane that is not readable gives zero.
    reads_zero: bool,
    /// The lanes whose choice of source is undefined.
    unsure: u64,
}

impl Gather {
    fn run(self, from: Column, source_of: impl Fn(usize) -> usize) -> Outcome<Vgpr> {
        let read = permute_mask(self.readable, self.wave, self.written, &source_of);
        if !self.reads_zero && read != self.written {
            return Cause::Disputed.trap_in(first_lane(self.written & !read), INACTIVE_SOURCE);
        }
        let mut lanes = Lanes::ZERO;
        lanes_of(read).for_each(|lane| lanes[lane] = from.at(source_of(lane)));
        let poison = from.poison().map(|half| self.unsure | permute_mask(half, self.wave, read, &source_of));
        Ok(Vgpr { lanes, poison })
    }
}
