//! Reads off the one move that gives a pattern, with no search.

use super::{Move, Pattern};
use crate::{Dpp, Dpp8, Dpp16, DppCtrl, Op, Target, Wave};

/// The cheapest single move for the pattern.
pub(super) fn find(target: &Target, pattern: &Pattern) -> Option<Move> {
    let flips = Agreement::of(pattern.pairs().map(|(lane, source)| lane ^ source));
    if flips.ever == 0 {
        return Some(Move::Copy);
    }
    let (lane, source) = pattern.pairs().next()?;
    let permlane = |kind: fn(u64) -> Move| {
        let row = Selectors::<16>::of(pattern.pairs()).filter(|_| target.has(Op::VPermlane16B32))?;
        row.fillings().map(kind).into_iter().min_by_key(|permlane| permlane.cost())
    };
    let within_eight = || {
        let eight = Selectors::<8>::of(pattern.pairs()).filter(|_| flips.ever < 8 && target.dpp_row_controls)?;
        Some(Move::Dpp(Dpp::Dpp8(Dpp8::new(eight.filled()))))
    };
    let quad = if flips.ever < 4 { quad_perm(pattern.pairs()) } else { None };
    let gives = |ctrl: &DppCtrl| {
        pattern.pairs().all(|(lane, source)| ctrl.source_lane(lane.into(), pattern.wave()) == Some(source.into()))
    };
    (quad.or_else(|| controls(target, lane, source).find(gives)).map(control_move))
        .or_else(within_eight)
        .or_else(|| match (flips.ever >> 4, flips.always >> 4) {
            (0, 0) => permlane(Move::Permlane16),
            (1, 1) => permlane(Move::Permlanex16),
            _ => None,
        })
        .or_else(|| {
            (flips.ever == 32 && flips.always == 32 && target.has(Op::VPermlane64B32)).then_some(Move::Permlane64)
        })
        .or_else(|| swizzle(pattern, flips).map(Move::Swizzle))
}

/// The rows for which a control has any source. The others must be masked off.
pub(super) fn usable_rows(ctrl: DppCtrl) -> u8 {
    match ctrl {
        DppCtrl::RowBcast15 => 0b1110,
        DppCtrl::RowBcast31 => 0b1100,
        _ => 0b1111,
    }
}

fn control_move(ctrl: DppCtrl) -> Move {
    Move::Dpp(Dpp::Dpp16(Dpp16 { row_mask: usable_rows(ctrl), bound_ctrl: true, ..Dpp16::new(ctrl) }))
}

/// The target's controls under which `lane` reads `source`, `quad_perm` aside.
pub(super) fn controls(target: &Target, lane: u8, source: u8) -> impl Iterator<Item = DppCtrl> {
    use DppCtrl::*;
    let (rdna, cdna, moves) = (target.dpp_row_controls, target.dpp_wave_controls, lane != source);
    let back = lane.wrapping_sub(source) & 15;
    let offered = [
        (moves, if lane > source { RowShr(back) } else { RowShl(16 - back) }),
        (moves, RowRor(back)),
        (true, RowMirror),
        (true, RowHalfMirror),
        (rdna, RowShare(source & 15)),
        (rdna, RowXmask((lane ^ source) & 15)),
        (cdna, RowNewBcast(source & 15)),
        (cdna, WaveShl1),
        (cdna, WaveShr1),
        (cdna, WaveRol1),
        (cdna, WaveRor1),
        (cdna, RowBcast15),
        (cdna, RowBcast31),
    ];
    let fits = move |ctrl: DppCtrl| ctrl.source_lane(lane.into(), Wave::W64) == Some(source.into());
    offered.into_iter().filter_map(move |(present, ctrl)| (present && fits(ctrl)).then_some(ctrl))
}

/// The `quad_perm` for these lanes, if their sources lie in their own quads.
pub(super) fn quad_perm(pairs: impl Iterator<Item = (u8, u8)>) -> Option<DppCtrl> {
    Selectors::<4>::of(pairs).map(|quad| DppCtrl::quad_perm(quad.filled()))
}

/// The bits that are set in any of some numbers, and those set in all.
#[derive(Clone, Copy)]
struct Agreement {
    ever: u8,
    always: u8,
}

impl Agreement {
    fn of(numbers: impl Iterator<Item = u8>) -> Self {
        let (ever, always) = numbers.fold((0, u8::MAX), |(ever, always), number| (ever | number, always & number));
        Self { ever, always }
    }

    fn settled(self) -> u8 {
        self.always | !self.ever
    }
}

/// For each place in a group of `N` lanes, the place that it reads, where all groups agree.
struct Selectors<const N: usize>([Option<u8>; N]);

impl<const N: usize> Selectors<N> {
    fn of(pairs: impl Iterator<Item = (u8, u8)>) -> Option<Self> {
        let mut places = [None; N];
        for (lane, source) in pairs {
            let wanted = source % N as u8;
            if *places[usize::from(lane) % N].get_or_insert(wanted) != wanted {
                return None;
            }
        }
        Some(Self(places))
    }

    /// A lane that does not care reads itself.
    fn filled(&self) -> [u8; N] {
        std::array::from_fn(|place| self.0[place].unwrap_or(place as u8))
    }
}

impl Selectors<16> {
    /// Candidates for the selectors that no lane constrains. They may make a 32-bit half an inline constant, or make
    /// both halves equal, so that they share a literal.
    fn fillings(&self) -> [u64; 3] {
        let pack = |free: &dyn Fn(usize) -> u8| {
            (0..16).rfold(0, |bits, place| bits << 4 | u64::from(self.0[place].unwrap_or_else(|| free(place))))
        };
        [pack(&|_| 0), pack(&|_| 15), pack(&|place| self.0[place ^ 8].unwrap_or(0))]
    }
}

/// A `ds_swizzle` offset: each bit of the source is fixed or follows the lane's, or else a rotation.
fn swizzle(pattern: &Pattern, flips: Agreement) -> Option<u16> {
    const ROTATE: u16 = 0xc000;
    if flips.ever >= 32 {
        return None;
    }
    let sources = Agreement::of(pattern.pairs().map(|(_, source)| source));
    let follows = flips.settled() & 31;
    if (follows | sources.settled()) & 31 == 31 {
        let toggled = (follows & flips.always | !follows & sources.always) & 31;
        return Some(u16::from(toggled) << 10 | u16::from(follows));
    }
    let distances = Agreement::of(pattern.pairs().map(|(lane, source)| source.wrapping_sub(lane) & 31));
    (distances.ever == distances.always).then_some(ROTATE | u16::from(distances.ever) << 5)
}
