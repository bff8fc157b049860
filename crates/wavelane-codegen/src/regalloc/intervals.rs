//! Live intervals, the sets into which coalescing merges them, and the tuples that they form.

use index_vec::IndexVec;

use crate::machine::Reg;

/// A point in the program. Each instruction has two: where it reads, and where it writes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Point(u32);

impl Point {
    pub const NEVER: Self = Self(u32::MAX);

    /// Where an instruction reads its sources, and writes an early result.
    #[inline]
    pub fn read(inst: u32) -> Self {
        Self(2 * inst)
    }

    #[inline]
    pub fn write(inst: u32) -> Self {
        Self(2 * inst + 1)
    }

    #[inline]
    pub fn inst(self) -> u32 {
        self.0 / 2
    }

    #[inline]
    pub fn next(self) -> Self {
        Self(self.0 + 1)
    }

    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// A stretch of the program, without its end.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Range {
    pub start: Point,
    pub end: Point,
}

impl Range {
    pub const EMPTY: Self = Self { start: Point::NEVER, end: Point(0) };

    #[inline]
    pub fn of_insts(insts: &std::ops::Range<u32>) -> Self {
        Self { start: Point::read(insts.start), end: Point::read(insts.end) }
    }

    /// From a write to the end of its instruction.
    #[inline]
    pub fn of_write(at: Point) -> Self {
        Self { start: at, end: Point::read(at.inst() + 1) }
    }

    /// The shortest range that covers both.
    #[inline]
    pub fn join(self, other: Self) -> Self {
        Self { start: self.start.min(other.start), end: self.end.max(other.end) }
    }

    pub fn instructions(self) -> u32 {
        self.end.0.saturating_sub(self.start.0).div_ceil(2)
    }
}

/// Which registers a word may take: bit `r` allows those whose number is `r` modulo 4.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Alignment(u8);

impl Alignment {
    pub const ANY: Self = Self(0b1111);
    pub const NONE: Self = Self(0);
    /// VGPRs are handed out in blocks of 8, so the last that a wave has is 3 modulo 4.
    pub const NEVER_LAST: Self = Self(0b0111);

    /// `step` is 1, 2 or 4.
    pub fn multiple_of(step: usize) -> Self {
        Self([0b1111, 0b0101, 0b0001][step.ilog2() as usize])
    }

    #[inline]
    pub fn of_parity(is_odd: bool) -> Self {
        Self(0b0101 << u8::from(is_odd))
    }

    #[inline]
    pub fn allows(self, register: usize) -> bool {
        self.0 >> (register % 4) & 1 == 1
    }

    #[inline]
    pub fn and(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }

    /// What this asks of the register that lies `steps` below.
    #[inline]
    pub fn below(self, steps: usize) -> Self {
        Self(((self.0 | self.0 << 4) >> (steps % 4)) & Self::ANY.0)
    }
}

/// One for each register. Coalesced registers share the interval of their leader.
#[derive(Clone, Copy)]
pub struct Interval {
    /// Leads to the leader, which is its own parent.
    parent: Reg,
    /// The neighbours in its tuple, or itself at either end.
    below: Reg,
    above: Reg,
    /// From its first point to its last.
    pub extent: Range,
    /// One more than the index of its ranges in [`Intervals::lists`], or 0 if it fills its extent.
    list: u32,
    /// A bound on the length of the paths to it.
    rank: u8,
    pub alignment: Alignment,
    pub fixed: Option<u8>,
    pub prefers_vcc: bool,
}

#[derive(Clone, Default)]
pub struct Intervals {
    all: IndexVec<Reg, Interval>,
    /// Sorted, disjoint ranges. Only the first `lists_used` are in use; the rest keep their memory.
    lists: Vec<Vec<Range>>,
    lists_used: usize,
}

impl std::ops::Index<Reg> for Intervals {
    type Output = Interval;

    #[inline]
    fn index(&self, reg: Reg) -> &Interval {
        &self.all[reg]
    }
}

impl std::ops::IndexMut<Reg> for Intervals {
    #[inline]
    fn index_mut(&mut self, reg: Reg) -> &mut Interval {
        &mut self.all[reg]
    }
}

impl Intervals {
    /// Gives each register an empty interval.
    pub fn reset(&mut self, prefers_vcc: impl Iterator<Item = bool>) {
        self.all.clear();
        self.all.extend(prefers_vcc.enumerate().map(|(index, prefers_vcc)| {
            let (reg, extent, alignment) = (Reg::new(index), Range::EMPTY, Alignment::ANY);
            Interval {
                parent: reg,
                below: reg,
                above: reg,
                extent,
                list: 0,
                rank: 0,
                alignment,
                fixed: None,
                prefers_vcc,
            }
        }));
        self.lists_used = 0;
    }

    #[inline]
    pub fn leader(&self, mut reg: Reg) -> Reg {
        while self[reg].parent != reg {
            reg = self[reg].parent;
        }
        reg
    }

    /// Whether no other register has been coalesced with this one.
    pub fn is_alone(&self, reg: Reg) -> bool {
        self[reg].parent == reg && self[reg].rank == 0
    }

    /// Makes two intervals neighbours in a tuple.
    #[inline]
    pub fn link(&mut self, below: Reg, above: Reg) {
        (self[below].above, self[above].below) = (above, below);
    }

    #[inline]
    pub fn is_in_tuple(&self, reg: Reg) -> bool {
        self[reg].below != reg || self[reg].above != reg
    }

    /// Whether any one register of its class would suit it.
    #[inline]
    pub fn is_free_word(&self, reg: Reg) -> bool {
        let Interval { alignment, fixed, prefers_vcc, .. } = self[reg];
        !self.is_in_tuple(reg) && alignment == Alignment::ANY && fixed.is_none() && !prefers_vcc
    }

    /// The first interval of the tuple that this one lies in.
    #[inline]
    pub fn first_of_tuple(&self, reg: Reg) -> Reg {
        self.position_in_tuple(reg).0
    }

    /// The same, and how many words lie below this one.
    #[inline]
    pub fn position_in_tuple(&self, mut reg: Reg) -> (Reg, usize) {
        let mut index = 0;
        while self[reg].below != reg {
            (reg, index) = (self[reg].below, index + 1);
        }
        (reg, index)
    }

    /// An interval, and those above it in its tuple.
    #[inline]
    pub fn tuple_from(&self, first: Reg) -> impl Iterator<Item = Reg> {
        std::iter::successors(Some(first), |&reg| Some(self[reg].above).filter(|&above| above != reg))
    }

    /// Where a tuple may start.
    #[inline]
    pub fn tuple_alignment(&self, first: Reg) -> Alignment {
        self.tuple_from(first).enumerate().fold(Alignment::ANY, |all, (at, reg)| all.and(self[reg].alignment.below(at)))
    }

    #[inline]
    pub fn ranges(&self, reg: Reg) -> &[Range] {
        match &self[reg] {
            Interval { list: 0, extent: Range::EMPTY, .. } => &[],
            Interval { list: 0, extent, .. } => std::slice::from_ref(extent),
            Interval { list, .. } => &self.lists[*list as usize - 1],
        }
    }

    pub fn set_ranges(&mut self, reg: Reg, ranges: &[Range]) {
        self[reg].extent = ranges[0].join(ranges[ranges.len() - 1]);
        if ranges.len() > 1 {
            self.new_list(reg).extend_from_slice(ranges);
        }
    }

    fn new_list(&mut self, reg: Reg) -> &mut Vec<Range> {
        if self.lists_used == self.lists.len() {
            self.lists.push(Vec::new());
        }
        self.lists_used += 1;
        self[reg].list = self.lists_used as u32;
        let list = &mut self.lists[self.lists_used - 1];
        list.clear();
        list
    }

    pub fn overlap(&self, a: Reg, b: Reg) -> bool {
        let (a, b) = (self.ranges(a), self.ranges(b));
        let (few, many) = if a.len() < b.len() { (a, b) } else { (b, a) };
        few.iter().any(|range| {
            let next = many.get(many.partition_point(|other| other.end <= range.start));
            next.is_some_and(|other| other.start < range.end)
        })
    }

    /// Makes one interval of two that do not overlap, and returns its leader. The caller links it into its tuple.
    pub fn merge(&mut self, a: Reg, b: Reg) -> Reg {
        let size = |reg| (self[reg].list != 0, self.ranges(reg).len());
        let (longer, shorter) = if size(a) >= size(b) { (a, b) } else { (b, a) };
        let (kept, merged) = (self[longer], self[shorter]);
        if kept.list == 0 {
            self.new_list(longer).extend((kept.extent != Range::EMPTY).then_some(kept.extent));
        }
        let list = self[longer].list;
        let mut ranges = std::mem::take(&mut self.lists[list as usize - 1]);
        self.ranges(shorter).iter().for_each(|&range| insert(&mut ranges, range));
        self.lists[list as usize - 1] = ranges;
        let (leader, other) = if kept.rank >= merged.rank { (longer, shorter) } else { (shorter, longer) };
        self[other].parent = leader;
        self[leader] = Interval {
            parent: leader,
            below: leader,
            above: leader,
            extent: kept.extent.join(merged.extent),
            list,
            rank: self[leader].rank + u8::from(kept.rank == merged.rank),
            alignment: kept.alignment.and(merged.alignment),
            fixed: kept.fixed.or(merged.fixed),
            prefers_vcc: kept.prefers_vcc && merged.prefers_vcc,
        };
        leader
    }
}

/// Adds a range that overlaps none of the others, and joins it to those that it touches.
fn insert(ranges: &mut Vec<Range>, range: Range) {
    let at = ranges.partition_point(|other| other.end < range.start);
    match &mut ranges[at..] {
        [before, after, ..] if before.end == range.start && range.end == after.start => {
            before.end = after.end;
            ranges.remove(at + 1);
        }
        [before, ..] if before.end == range.start => before.end = range.end,
        [after, ..] if range.end == after.start => after.start = range.start,
        _ => ranges.insert(at, range),
    }
}
