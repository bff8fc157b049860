//! Reductions and scans, as a logarithmic number of DPP steps with all lanes on.

use wavelane_ir::{FloatOp, Precision, Reduction, Value};
use wavelane_isa::Op::{self, *};
use wavelane_isa::{Dpp, Dpp16, DppCtrl, Format, Modifiers, Wave};

use super::Selector;
use super::float::float_op;
use super::operands::Words;
use crate::machine::{Class, Inst, Operand};

const ODD_ROWS: u8 = 0b1010;
const UPPER_ROWS: u8 = 0b1100;
/// The `ds_swizzle` pattern in which lane `i` reads `i ^ 16`.
const SWAP_ROWS: i32 = 0x401f;

/// A reduction of values of one or two words.
#[derive(Clone, Copy)]
struct Operation {
    reduction: Reduction,
    words: usize,
}

impl Operation {
    /// The instruction for one word, or for a float of any width.
    fn op(self) -> Op {
        match self.reduction {
            Reduction::Add => VAddNcU32,
            Reduction::Mul => VMulLoU32,
            Reduction::MinU => VMinU32,
            Reduction::MinS => VMinI32,
            Reduction::MaxU => VMaxU32,
            Reduction::MaxS => VMaxI32,
            Reduction::And => VAndB32,
            Reduction::Or => VOrB32,
            Reduction::Xor => VXorB32,
            Reduction::FloatAdd(precision) => float_op(FloatOp::Add, precision),
            Reduction::FloatMul(precision) => float_op(FloatOp::Mul, precision),
            Reduction::FloatMin(precision) => float_op(FloatOp::Min, precision),
            Reduction::FloatMax(precision) => float_op(FloatOp::Max, precision),
        }
    }

    fn identity(self) -> u64 {
        let sign: u64 = 1 << (32 * self.words - 1);
        let float = |precision, half: u64, number: f32| match precision {
            Precision::F16 => half,
            Precision::F16x2 => half << 16 | half,
            Precision::F32 => number.to_bits().into(),
            Precision::F64 => f64::from(number).to_bits(),
        };
        match self.reduction {
            Reduction::Add | Reduction::Or | Reduction::Xor | Reduction::MaxU | Reduction::FloatAdd(_) => 0,
            Reduction::Mul => 1,
            Reduction::And | Reduction::MinU => u64::MAX,
            Reduction::MinS => sign - 1,
            Reduction::MaxS => sign,
            Reduction::FloatMul(precision) => float(precision, 0x3c00, 1.0),
            Reduction::FloatMin(precision) => float(precision, 0x7c00, f32::INFINITY),
            Reduction::FloatMax(precision) => float(precision, 0xfc00, f32::NEG_INFINITY),
        }
    }

    fn identity_word(self, at: usize) -> Operand {
        Operand::constant((self.identity() >> (32 * at)) as u32)
    }
}

fn in_rows(ctrl: DppCtrl, row_mask: u8) -> Dpp16 {
    Dpp16 { row_mask, ..Dpp16::new(ctrl) }
}

fn through(dpp: Dpp16) -> Modifiers {
    Modifiers::dpp(Dpp::Dpp16(dpp))
}

impl Selector<'_> {
    pub(super) fn reduce(&mut self, value: Value, reduction: Reduction, cluster: u32) -> Operand {
        use DppCtrl::*;
        let own = self.vector(value);
        let operation = Operation { reduction, words: own.words.into() };
        // The last two parts are combined once the lanes are restored, which saves a copy to an ordinary VGPR.
        let (part, other) = self.with_all_lanes(|this, active| {
            let mut x = this.fill_inactive(own, operation, active);
            let steps = [DppCtrl::quad_perm([1, 0, 3, 2]), DppCtrl::quad_perm([2, 3, 0, 1]), RowHalfMirror, RowMirror];
            for ctrl in steps.into_iter().take(cluster.ilog2() as usize) {
                x = this.combine_across(operation, x, x, Dpp16 { bound_ctrl: true, ..Dpp16::new(ctrl) });
            }
            match cluster {
                ..=16 => (x, None),
                32 => (x, Some(this.last_of_other_row(x))),
                _ if this.target.dpp_wave_controls => {
                    let x = this.spread_over_rows(operation, x);
                    (this.read_lane(x, 63), None)
                }
                _ => {
                    let other = this.last_of_other_row(x);
                    let x = this.combine(operation, x, other);
                    if this.target.has(VPermlane64B32) {
                        (x, Some(this.each_word(x, |from| Inst::new(VPermlane64B32, Operand::NONE, [from]))))
                    } else {
                        (this.read_lane(x, 0), Some(this.read_lane(x, 32)))
                    }
                }
            }
        });
        match other {
            Some(other) => self.combine(operation, part, other),
            None => self.in_ordinary_vgprs(part),
        }
    }

    pub(super) fn scan(&mut self, value: Value, reduction: Reduction, exclusive: bool) -> Operand {
        let own = self.vector(value);
        let operation = Operation { reduction, words: own.words.into() };
        let can_undo = matches!(reduction, Reduction::Add | Reduction::Xor);
        let scanned = self.with_all_lanes(|this, active| {
            let mut x = this.fill_inactive(own, operation, active);
            for distance in [1, 2, 4, 8] {
                // A lane with no source then reads zero.
                let bound_ctrl = operation.identity() == 0;
                x = this.combine_across(operation, x, x, Dpp16 { bound_ctrl, ..Dpp16::new(DppCtrl::RowShr(distance)) });
            }
            let x = this.spread_over_rows(operation, x);
            if exclusive && !can_undo { this.shift_up(operation, x) } else { x }
        });
        match (reduction, operation.words) {
            _ if !(exclusive && can_undo) => self.in_ordinary_vgprs(scanned),
            (Reduction::Add, 1) => self.valu(VSubNcU32, [scanned, own]),
            (Reduction::Add, _) => self.wide_sum(&Words::of(scanned), &Words::of(own), true, false),
            _ => self.combine(operation, scanned, own),
        }
    }

    /// Makes a vector value by one instruction for each word of `from`.
    fn each_word(&mut self, from: Operand, make: impl Fn(Operand) -> Inst) -> Operand {
        self.word_by_word(from.words.into(), |this, at| this.vector_word(make(from.word(at))))
    }

    fn in_ordinary_vgprs(&mut self, x: Operand) -> Operand {
        if x.class == Class::WholeWave { self.each_word(x, |from| Inst::copy(Operand::NONE, from)) } else { x }
    }

    fn read_lane(&mut self, x: Operand, lane: u32) -> Operand {
        self.word_by_word(x.words.into(), |this, at| this.valu(VReadlaneB32, [x.word(at), Operand::constant(lane)]))
    }

    /// Without a permlane this reads lane `i ^ 16`, which serves once a row's lanes all agree.
    fn last_of_other_row(&mut self, x: Operand) -> Operand {
        let has_permlane = self.target.has(VPermlanex16B32);
        self.each_word(x, |from| {
            if has_permlane {
                Inst::new(VPermlanex16B32, Operand::NONE, [from, Operand::ONES, Operand::ONES])
            } else {
                Inst::new(DsSwizzleB32, Operand::NONE, [from]).with(Modifiers::offset(SWAP_ROWS))
            }
        })
    }

    fn fill_inactive(&mut self, own: Operand, operation: Operation, active: Option<Operand>) -> Operand {
        let Some(active) = active else { return own };
        self.word_by_word(operation.words, |this, at| {
            this.valu(VCndmaskB32, [operation.identity_word(at), own.word(at), active])
        })
    }

    /// Adds to each row the totals, held in their last lanes, of the rows before it.
    fn spread_over_rows(&mut self, operation: Operation, x: Operand) -> Operand {
        if self.target.dpp_wave_controls {
            let x = self.combine_across(operation, x, x, in_rows(DppCtrl::RowBcast15, ODD_ROWS));
            return self.combine_across(operation, x, x, in_rows(DppCtrl::RowBcast31, UPPER_ROWS));
        }
        let before = self.last_of_other_row(x);
        let x = self.combine_across(operation, before, x, in_rows(DppCtrl::IDENTITY, ODD_ROWS));
        if self.wave == Wave::W32 {
            return x;
        }
        let lower_half = self.read_lane(x, 31);
        let lower_half = self.in_vgprs(lower_half);
        self.combine_across(operation, lower_half, x, in_rows(DppCtrl::IDENTITY, UPPER_ROWS))
    }

    /// Each lane takes the value of the one before it, and the first takes the identity.
    fn shift_up(&mut self, operation: Operation, x: Operand) -> Operand {
        let shift = |ctrl| Dpp16 { bound_ctrl: operation.identity() == 0, ..Dpp16::new(ctrl) };
        if self.target.dpp_wave_controls {
            return self.fetch(operation, x, shift(DppCtrl::WaveShr1));
        }
        let mut shifted = self.fetch(operation, x, shift(DppCtrl::RowShr(1)));
        for row_start in (16..self.wave.lanes()).step_by(16) {
            let before = self.read_lane(x, row_start - 1);
            shifted = self.word_by_word(operation.words, |this, at| {
                let write = Inst::new(VWritelaneB32, Operand::NONE, [before.word(at), Operand::constant(row_start)]);
                this.vector_word(write.tied_to(shifted.word(at)))
            });
        }
        shifted
    }

    /// A DPP move, with the identity in the lanes that it does not write.
    fn fetch(&mut self, operation: Operation, from: Operand, dpp: Dpp16) -> Operand {
        self.word_by_word(operation.words, |this, at| {
            let fetch = Inst::new(VMovB32, Operand::NONE, [from.word(at)]).with(through(dpp));
            this.vector_word(if dpp.bound_ctrl { fetch } else { fetch.tied_to(operation.identity_word(at)) })
        })
    }

    /// Combines `x` with another lane's `from`. A lane that the control leaves out keeps `x`.
    fn combine_across(&mut self, operation: Operation, from: Operand, x: Operand, dpp: Dpp16) -> Operand {
        let op = operation.op();
        if operation.words != 1 || !self.target.has_dpp(op) {
            let fetched = self.fetch(operation, from, dpp);
            return self.combine(operation, fetched, x);
        }
        let combined = Inst::new(op, Operand::NONE, [from, x]).with(through(dpp));
        self.vector_word(if dpp.bound_ctrl { combined } else { combined.tied_to(x) })
    }

    fn combine(&mut self, operation: Operation, a: Operand, b: Operand) -> Operand {
        let op = operation.op();
        let compare = match operation.reduction {
            _ if operation.words == usize::from(op.info().defs[0].dwords(self.wave)) => {
                let mods = if op.format() == Format::Vop3p { Modifiers::PACKED } else { Modifiers::NONE };
                return self.finish_valu(Inst::new(op, Operand::NONE, [a, b]).with(mods));
            }
            Reduction::Add => return self.wide_sum(&Words::of(a), &Words::of(b), false, false),
            Reduction::Mul => return self.wide_product(a, b),
            Reduction::MinU => Some(VCmpGtU64),
            Reduction::MinS => Some(VCmpGtI64),
            Reduction::MaxU => Some(VCmpLtU64),
            Reduction::MaxS => Some(VCmpLtI64),
            _ => None,
        };
        let takes_b = compare.map(|compare| self.valu(compare, [a, b]));
        let (op, mask) = takes_b.map_or((op, Operand::NONE), |mask| (VCndmaskB32, mask));
        self.word_by_word(2, |this, at| this.valu(op, [a.word(at), b.word(at), mask]))
    }
}
