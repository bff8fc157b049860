//! The list that the finishing passes work on. A slot holds one instruction or label. The passes record waits and hints
//! in a slot's fields, instead of inserting instructions.

use wavelane_isa::{AluWait, Encoding, Format, Inst};

use super::input::Label;
use super::pairing::Seats;
use super::registers::Registers;
use super::waits::{Queues, Wait};

/// What a PC-relative address points to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place {
    Label(Label),
    Data(u32),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
pub enum Role {
    Plain,
    /// Holds no instruction. Its annotations apply before the label, so only to the path that falls through.
    Label(Label),
    /// A branch, or the `s_setpc` that ends a long one.
    Branch(Label),
    /// Its literal is the distance to a place from the end of the last `s_getpc`.
    Distance(Place),
    /// The first half of a VOPD pair. It holds the pair's waits and hints. In each half, `reads` and `writes` cover
    /// both.
    DualFirst,
    DualSecond,
}

#[derive(Clone, Copy, Debug)]
pub struct Slot {
    pub reads: Registers,
    pub writes: Registers,
    pub inst: Inst,
    pub role: Role,
    pub origin: u32,
    pub format: Format,
    pub short: bool,
    pub seats: Seats,
    /// A fence wants these queues empty before the instruction.
    pub drain: Queues,
    // What precedes the instruction, in this order.
    pub wait: Wait,
    pub alu_wait: AluWait,
    pub nops: u8,
    /// The immediate of an `s_delay_alu`, or zero for none.
    pub delay: u16,
    /// The immediate of an `s_clause`, or zero for none.
    pub clause: u8,
}

impl Slot {
    #[inline]
    pub fn encoding(&self) -> Encoding {
        if self.short { Encoding::Short } else { Encoding::Full }
    }

    /// Whether an instruction is issued for it.
    #[inline]
    pub fn issues(&self) -> bool {
        !matches!(self.role, Role::Label(_) | Role::DualSecond)
    }

    /// Whether a wait or a hazard fix precedes it.
    #[inline]
    pub fn stalls(&self) -> bool {
        self.wait != Wait::NONE || self.alu_wait != AluWait::NONE || self.nops != 0
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub struct LabelInfo {
    /// The label's slot, once it is placed.
    pub slot: Option<u32>,
    /// The slot of the last branch to it.
    pub last_branch: u32,
    pub used: bool,
}

#[derive(Debug, Default)]
pub struct Code {
    pub slots: Vec<Slot>,
    pub labels: Vec<LabelInfo>,
    /// Every scalar register that an instruction names.
    pub scalars: u128,
    /// One more than the highest VGPR that an instruction names.
    pub vgprs: u32,
    pub has_fence: bool,
    pub has_transcendental: bool,
    pub has_matrix_product: bool,
    pub has_sample: bool,
}
