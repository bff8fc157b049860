//! A quick test that a group of accesses stays in range. It may fail when they do, but never passes when they do not.
//!
//! Accesses to one buffer whose indices differ by small constants form a *family*, and share their tests. The first
//! index is compared with the buffer's size. Any other must lie within its own array, which bounds what it adds.

use super::place::{Place, Term};
use super::{Checked, bytes_of};
use crate::{Address, Builder, IntCondition, Op, Ty, Value};

/// How many bytes an index's constant may put between the members of a family.
const MAX_SPREAD: u64 = 1 << 20;

/// A term whose index is `variable` plus a constant from `least` to `most`.
#[derive(Clone, Copy, Debug)]
struct Span {
    /// With the index whose constant is `least`.
    lowest: Term,
    variable: Value,
    least: i64,
    most: i64,
}

#[derive(Debug)]
struct Family {
    base: Option<Value>,
    size: Value,
    spans: Vec<Span>,
}

#[derive(Debug)]
struct Member {
    family: usize,
    /// The constant in each index.
    addends: Vec<i64>,
    constant: i64,
    bytes: u32,
    /// Its terms did not suit the test, and have been replaced by their sum.
    is_summed: bool,
}

#[derive(Debug, Default)]
pub(super) struct Families {
    families: Vec<Family>,
    /// In the order of the group.
    members: Vec<Member>,
}

impl Span {
    fn spread(&self) -> u64 {
        self.most.abs_diff(self.least)
    }

    /// The span that also covers `other`, if there is one.
    fn with(&self, other: &Span, is_inner: bool) -> Option<Span> {
        let lowest = if other.least < self.least { other.lowest } else { self.lowest };
        let both = Span { lowest, least: self.least.min(other.least), most: self.most.max(other.most), ..*self };
        let key = |span: &Span| (span.variable, span.lowest.stride, if is_inner { span.lowest.length } else { 0 });
        let is_near = both.spread() * u64::from(lowest.stride) <= MAX_SPREAD;
        (key(self) == key(other) && is_near && (!is_inner || both.spread() < lowest.length.into())).then_some(both)
    }
}

impl Families {
    fn join(&mut self, new: Family) -> usize {
        for (number, family) in self.families.iter_mut().enumerate() {
            if (family.base, family.size, family.spans.len()) == (new.base, new.size, new.spans.len()) {
                let pairs = family.spans.iter().zip(&new.spans).enumerate();
                if let Some(spans) = pairs.map(|(at, (old, new))| old.with(new, at > 0)).collect() {
                    family.spans = spans;
                    return number;
                }
            }
        }
        self.families.push(new);
        self.families.len() - 1
    }

    /// How many bytes a member lies beyond the sum of its family's lowest terms.
    fn distance(&self, member: &Member) -> i64 {
        let spans = self.families[member.family].spans.iter().zip(&member.addends);
        let steps = spans.map(|(span, addend)| (addend - span.least) * i64::from(span.lowest.stride));
        member.constant.saturating_add(steps.sum())
    }
}

impl Builder {
    pub(super) fn families(&mut self, group: &[Checked], places: &[Place]) -> Families {
        let mut all = Families::default();
        for (access, place) in group.iter().zip(places) {
            let suits = |(at, term): (usize, &Term)| self.ty(term.index) == Ty::W1 && (at == 0 || term.length != 0);
            let is_summed = !place.terms.iter().enumerate().all(suits);
            let (spans, constant): (Vec<_>, _) = if is_summed {
                let lowest = Term { index: self.narrow_offset(place), stride: 1, length: 0 };
                (vec![Span { lowest, variable: lowest.index, least: 0, most: 0 }], 0)
            } else {
                (place.terms.iter().map(|&term| self.span_of(term)).collect(), place.constant)
            };
            let addends = spans.iter().map(|span| span.least).collect();
            let family = all.join(Family { base: place.base, size: place.size, spans });
            all.members.push(Member { family, addends, constant, bytes: bytes_of(&access.inst), is_summed });
        }
        all
    }

    fn span_of(&mut self, term: Term) -> Span {
        let (variable, addend) = self.split_addend(term.index);
        let addend = i64::from(addend as i32);
        Span { lowest: term, variable, least: addend, most: addend }
    }

    /// True in each lane for which the quick test fails.
    pub(super) fn may_leave_range(&mut self, all: &Families) -> Value {
        // Each limit, with an index that must be less than it.
        let mut tests = Vec::new();
        for (number, family) in all.families.iter().enumerate() {
            let mut end = 0;
            for member in all.members.iter().filter(|member| member.family == number) {
                let distance = u64::try_from(all.distance(member)).unwrap_or(u64::MAX);
                end = end.max(distance.saturating_add(member.bytes.into()));
            }
            for span in family.spans.iter().skip(1) {
                let (Term { index, stride, length }, spread) = (span.lowest, span.spread() as u32);
                end =
                    end.saturating_add(u64::from(self.upper_bound(index).min(length - spread - 1)) * u64::from(stride));
                tests.push((self.constant((length - spread).min(1 << 31)), index));
            }
            let Ok(end) = i32::try_from(end).map(i32::cast_unsigned) else { return self.boolean(true) };
            tests.push(match family.spans.first() {
                // All that lies within one element can share a limit.
                Some(&Span { lowest: Term { index, stride, .. }, .. }) => {
                    (self.index_limit(family.size, stride, end.max(stride)), index)
                }
                None => (family.size, self.constant(end - 1)),
            });
        }
        tests.retain(|&(limit, index)| self.as_constant(limit).is_none_or(|limit| self.upper_bound(index) >= limit));
        tests.sort_unstable();
        tests.dedup();
        tests.chunk_by(|a, b| a.0 == b.0).fold(self.boolean(false), |failed, alike| {
            let greatest = alike[1..].iter().fold(alike[0].1, |most, test| self.binary(Op::MaxU, most, test.1));
            let fails = self.compare(IntCondition::LeU, alike[0].0, greatest);
            self.or(failed, fails)
        })
    }

    /// A member's address once the quick test has passed, when no sum in it wraps.
    pub(super) fn plain_address(&mut self, all: &Families, member: usize) -> Address {
        let member = &all.members[member];
        let family = &all.families[member.family];
        let offset = self.wrapping_sum(family.spans.iter().map(|span| span.lowest));
        Address { base: family.base, offset, imm: all.distance(member) as i32 }
    }

    /// A member's place in terms of its family's lowest indices, so that its own are not needed unless the test fails.
    pub(super) fn relative_place(&mut self, all: &Families, member: usize, place: &Place) -> Place {
        let (member, mut place) = (&all.members[member], place.clone());
        if !member.is_summed {
            let spans = all.families[member.family].spans.iter().zip(&member.addends);
            for (term, (span, &addend)) in
                place.terms.iter_mut().zip(spans).filter(|(_, (span, it))| **it != span.least)
            {
                term.index = self.binary_imm(Op::Add, span.lowest.index, (addend - span.least) as u32);
            }
        }
        place
    }
}
