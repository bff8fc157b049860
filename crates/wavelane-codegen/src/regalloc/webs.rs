//! Webs, which are virtual registers merged into one, and the chains of webs that must lie side by side.

/// Instruction `k` reads at position `2k` and writes at `2k + 1`. The end is not part of the span.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Span {
    pub start: u32,
    pub end: u32,
}

impl Span {
    pub const EMPTY: Self = Self { start: u32::MAX, end: 0 };
}

pub const NONE: u32 = u32::MAX;

/// One for each virtual register. Only a root's fields, `parent` aside, mean anything.
#[derive(Clone, Copy)]
pub struct Web {
    pub parent: u32,
    /// A bound on the length of the paths to it.
    pub rank: u8,
    pub hull: Span,
    /// Its spans, in [`Webs::lists`], unless the hull is the only one.
    pub list: u32,
    /// The webs in the registers just below and just above.
    pub below: u32,
    pub above: u32,
    /// Bit `r` allows registers whose number is `r` modulo 4.
    pub residues: u8,
    pub fixed: Option<u8>,
    pub prefers_vcc: bool,
    /// Its register takes part in a `Param`, so the hull is not filled in as the code is read.
    pub is_traced: bool,
}

impl Web {
    #[inline]
    pub fn allows(&self, register: usize) -> bool {
        self.residues >> (register % 4) & 1 == 1
    }
}

#[derive(Default)]
pub struct Webs {
    pub all: Vec<Web>,
    /// Sorted, disjoint spans. Only the first `lists_used` are in use; the rest keep their memory.
    lists: Vec<Vec<Span>>,
    lists_used: usize,
}

/// The residues of the register `steps` above one that has `residues`.
pub fn shifted(residues: u8, steps: u32) -> u8 {
    (residues * 0x11).rotate_left(steps % 4) & 15
}

impl Webs {
    pub fn reset(&mut self, webs: impl Iterator<Item = Web>) {
        self.all.clear();
        self.all.extend(webs);
        self.lists_used = 0;
    }

    #[inline]
    pub fn web(&self, id: u32) -> &Web {
        &self.all[id as usize]
    }

    #[inline]
    pub fn web_mut(&mut self, id: u32) -> &mut Web {
        &mut self.all[id as usize]
    }

    #[inline]
    pub fn root(&self, mut register: u32) -> u32 {
        while self.web(register).parent != NONE {
            register = self.web(register).parent;
        }
        register
    }

    #[inline]
    pub fn lowest(&self, mut web: u32) -> u32 {
        while self.web(web).below != NONE {
            web = self.web(web).below;
        }
        web
    }

    /// The web, and those above it.
    #[inline]
    pub fn chain(&self, web: u32) -> impl Iterator<Item = u32> {
        std::iter::successors(Some(web), |&web| Some(self.web(web).above).filter(|&above| above != NONE))
    }

    #[inline]
    pub fn spans(&self, id: u32) -> &[Span] {
        match self.web(id) {
            Web { list: NONE, hull: Span::EMPTY, .. } => &[],
            Web { list: NONE, hull, .. } => std::slice::from_ref(hull),
            Web { list, .. } => &self.lists[*list as usize],
        }
    }

    pub fn set_spans(&mut self, id: u32, spans: &[Span]) {
        self.web_mut(id).hull = Span { start: spans[0].start, end: spans[spans.len() - 1].end };
        if spans.len() > 1 {
            self.new_list(id).extend_from_slice(spans);
        }
    }

    fn new_list(&mut self, id: u32) -> &mut Vec<Span> {
        if self.lists_used == self.lists.len() {
            self.lists.push(Vec::new());
        }
        self.web_mut(id).list = self.lists_used as u32;
        self.lists_used += 1;
        let list = &mut self.lists[self.lists_used - 1];
        list.clear();
        list
    }

    pub fn overlap(&self, a: u32, b: u32) -> bool {
        let (a, b) = (self.spans(a), self.spans(b));
        let (few, many) = if a.len() < b.len() { (a, b) } else { (b, a) };
        few.iter().any(|span| {
            many.get(many.partition_point(|other| other.end <= span.start)).is_some_and(|other| other.start < span.end)
        })
    }

    /// Makes one web of two that do not overlap, and returns it. The caller mends the chain.
    pub fn unite(&mut self, a: u32, b: u32) -> u32 {
        let size = |id| (self.web(id).list != NONE, self.spans(id).len());
        let (longer, shorter) = if size(a) >= size(b) { (a, b) } else { (b, a) };
        let (kept, merged) = (*self.web(longer), *self.web(shorter));
        if kept.list == NONE {
            self.new_list(longer).extend((kept.hull != Span::EMPTY).then_some(kept.hull));
        }
        let list = self.web(longer).list as usize;
        let mut spans = std::mem::take(&mut self.lists[list]);
        for &span in self.spans(shorter) {
            let at = spans.partition_point(|other| other.end < span.start);
            match &mut spans[at..] {
                [before, after, ..] if before.end == span.start && span.end == after.start => {
                    before.end = after.end;
                    spans.remove(at + 1);
                }
                [before, ..] if before.end == span.start => before.end = span.end,
                [after, ..] if span.end == after.start => after.start = span.start,
                _ => spans.insert(at, span),
            }
        }
        self.lists[list] = spans;
        let (root, child) = if kept.rank >= merged.rank { (longer, shorter) } else { (shorter, longer) };
        self.web_mut(child).parent = root;
        let web = self.web_mut(root);
        web.rank += u8::from(kept.rank == merged.rank);
        web.list = list as u32;
        web.hull = Span { start: kept.hull.start.min(merged.hull.start), end: kept.hull.end.max(merged.hull.end) };
        web.fixed = kept.fixed.or(merged.fixed);
        web.prefers_vcc &= merged.prefers_vcc;
        root
    }
}
