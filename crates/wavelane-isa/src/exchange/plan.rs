//! The solver's answer, and the instructions that it stands for.

use crate::{Dpp, Dpp16, DppCtrl, Inst, Modifiers, Op, Operand, Type, is_inline};

/// An LDS instruction and the wait for it, in ALU instructions.
pub(super) const LDS_COST: u32 = 4;

/// One way to move a 32-bit value between lanes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Move {
    Copy,
    Dpp(Dpp),
    /// Lane `i` reads the lane of its own row that nibble `i % 16` names.
    Permlane16(u64),
    /// Likewise from the neighbouring row.
    Permlanex16(u64),
    /// Lane `i` reads `i ^ 32`.
    Permlane64,
    /// `ds_swizzle` with this offset.
    Swizzle(u16),
    /// Puts this lane's value in the scalar register, and leaves the vector result as it is.
    Readlane(u8),
    /// Puts the scalar register in this lane.
    Writelane(u8),
}

/// What a step reads.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Input {
    /// The value to exchange, which no step changes.
    Source,
    /// The vector result of the steps before.
    Previous,
    /// What the last [`Move::Readlane`] read.
    Scalar,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Step {
    pub exchange: Move,
    pub input: Input,
    /// The step leaves some lanes of the previous result alone, so it must write the same register.
    pub updates: bool,
    /// With lanes off, the step could lose a value, write such a lane, or meet a disputed corner of DPP.
    pub needs_all_lanes: bool,
}

/// Where a step finds and leaves its values.
#[derive(Clone, Copy, Debug)]
pub struct Registers {
    pub source: Operand,
    /// It may be the same as `result`, and must be if the step [updates](Step::updates) it.
    pub previous: Operand,
    /// It must differ from `source` unless the plan has one step.
    pub result: Operand,
    /// An SGPR, for [`Input::Scalar`] and for half of a permlane's selectors.
    pub scalar: Operand,
}

/// A sequence of steps. With none, the source is the result.
#[derive(Clone, Copy, Debug)]
pub struct Plan {
    steps: [Step; Self::CAPACITY],
    len: usize,
}

impl Plan {
    /// The search gives up before a plan costs this much.
    const CAPACITY: usize = 2 * super::BPERMUTE_COST as usize;
    pub(super) const EMPTY: Self = Self { steps: [Step::new(Move::Copy, Input::Source); Self::CAPACITY], len: 0 };

    pub fn steps(&self) -> &[Step] {
        &self.steps[..self.len]
    }

    /// The lane that all read, if the plan is one [`Move::Readlane`]. Its result is then the scalar register.
    pub fn uniform_lane(&self) -> Option<u8> {
        if let [Step { exchange: Move::Readlane(lane), .. }] = self.steps() { Some(*lane) } else { None }
    }

    /// 1 for each ALU instruction, and 4 for each that goes through LDS.
    pub fn cost(&self) -> u32 {
        self.steps().iter().map(|step| step.exchange.cost()).sum()
    }

    /// It is never true of a plan made for [`Lanes::Any`](super::Lanes::Any).
    pub fn needs_all_lanes(&self) -> bool {
        self.steps().iter().any(|step| step.needs_all_lanes)
    }

    /// The whole plan, with one VGPR for all its results.
    pub fn instructions(&self, source: Operand, result: Operand, scalar: Operand) -> impl Iterator<Item = Inst> {
        self.steps()
            .iter()
            .flat_map(move |step| step.instructions(Registers { source, previous: result, result, scalar }))
    }

    fn with(mut self, step: Step) -> Self {
        self.steps[self.len] = step;
        Self { len: self.len + 1, ..self }
    }

    pub(super) fn then(self, exchange: Move, input: Input) -> Self {
        self.with(Step::new(exchange, input))
    }

    /// Adds a masked move from the source.
    pub(super) fn under(self, dpp: Dpp16) -> Self {
        let step = Step::new(Move::Dpp(Dpp::Dpp16(dpp)), Input::Source);
        self.with(Step { updates: true, needs_all_lanes: !dpp.bound_ctrl, ..step })
    }

    pub(super) fn patched(self, lane: u8, source: u8) -> Self {
        let write = Step { updates: true, needs_all_lanes: true, ..Step::new(Move::Writelane(lane), Input::Scalar) };
        self.then(Move::Readlane(source), Input::Source).with(write)
    }
}

/// An instruction has room for one literal, so of two different ones the first goes through an SGPR.
fn needs_register(selectors: u64) -> bool {
    let (low, high) = (selectors & 0xffff_ffff, selectors >> 32);
    low != high && !is_inline(low, Type::B32) && !is_inline(high, Type::B32)
}

impl Move {
    /// A DPP move that writes every lane.
    pub(super) const fn whole(ctrl: DppCtrl) -> Self {
        Self::Dpp(Dpp::Dpp16(Dpp16 { bound_ctrl: true, ..Dpp16::new(ctrl) }))
    }

    pub(super) fn cost(self) -> u32 {
        match self {
            Self::Permlane16(selectors) | Self::Permlanex16(selectors) => 1 + u32::from(needs_register(selectors)),
            Self::Swizzle(_) => LDS_COST,
            _ => 1,
        }
    }
}

impl Step {
    const fn new(exchange: Move, input: Input) -> Self {
        Self { exchange, input, updates: false, needs_all_lanes: matches!(input, Input::Previous) }
    }

    /// The step's one or two instructions. A permlane writes every lane that is on, so its tied source is unused.
    pub fn instructions(self, registers: Registers) -> impl Iterator<Item = Inst> {
        const BOUND_CONTROL: u8 = 2;
        let Registers { source, previous, result, scalar } = registers;
        let input = match self.input {
            Input::Source => source,
            Input::Previous => previous,
            Input::Scalar => scalar,
        };
        let unary = |op| Inst::new(op, &[result], &[input]);
        let mut prelude = None;
        let mut permlane = |op, selectors: u64| {
            let [mut low, high] = [selectors, selectors >> 32].map(|half| Operand::Const(half as u32));
            if needs_register(selectors) {
                prelude = Some(Inst::new(Op::SMovB32, &[scalar], &[std::mem::replace(&mut low, scalar)]));
            }
            Inst::new(op, &[result], &[input, low, high, result])
                .with(Modifiers { op_sel: BOUND_CONTROL, ..Modifiers::NONE })
        };
        let inst = match self.exchange {
            Move::Copy => unary(Op::VMovB32),
            Move::Dpp(dpp) => unary(Op::VMovB32).with(Modifiers::dpp(dpp)),
            Move::Permlane16(selectors) => permlane(Op::VPermlane16B32, selectors),
            Move::Permlanex16(selectors) => permlane(Op::VPermlanex16B32, selectors),
            Move::Permlane64 => unary(Op::VPermlane64B32),
            Move::Swizzle(offset) => unary(Op::DsSwizzleB32).with(Modifiers::offset(offset.into())),
            Move::Readlane(lane) => Inst::new(Op::VReadlaneB32, &[scalar], &[input, Operand::Const(lane.into())]),
            Move::Writelane(lane) => {
                Inst::new(Op::VWritelaneB32, &[result], &[input, Operand::Const(lane.into()), result])
            }
        };
        prelude.into_iter().chain([inst])
    }
}
