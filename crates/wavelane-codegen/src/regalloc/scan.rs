//! Gives each interval, or each tuple of them, the lowest registers that are free for it, in order of first write.
//!
//! Among the VGPRs that cost no occupancy, it prefers one that makes the instruction shorter or lets VOPD pair it.

use index_vec::IndexVec;
use wavelane_isa::Op;

use super::intervals::{Alignment, Intervals, Point, Range};
use super::pairs::Pairs;
use super::register_file::RegisterFile;
use crate::machine::{Class, Code, Inst, Kind, Operand, Reg, VCC};
use crate::parity::Half;

/// A mask that lives for more instructions than this would keep VCC from several short ones.
const LONGEST_STAY_IN_VCC: u32 = 10;
/// VOPD pairing moves an instruction up to join an earlier one, but not past a read of the register that it writes.
/// So a result prefers a register that has been free for this many instructions.
const VOPD_IDLE_INSTRUCTIONS: u32 = 5;
/// Vector tuples of at least this length are placed first, while the file has no holes.
const LONG_TUPLE: u8 = 8;

/// How many VGPRs of each class are in use.
pub struct Used {
    pub vector: u32,
    pub whole_wave: u32,
    pub first_of_arrays: u32,
}

#[derive(Default)]
pub struct Scan {
    /// For scalar, vector and whole-wave values, in the order of [`Class`].
    files: Box<[RegisterFile; 3]>,
    places: IndexVec<Reg, Option<u8>>,
    /// The two results of a VOPD must be one even and one odd.
    next_parity: usize,
    pairs: Pairs,
    /// How many VGPRs may be used to meet the wishes of pairs.
    planned: usize,
}

impl Scan {
    /// Fails with the class that ran out.
    pub fn run(&mut self, code: &Code, intervals: &Intervals, sgprs: u32, vgprs: u32) -> Result<Used, Class> {
        self.files.iter_mut().for_each(RegisterFile::clear);
        self.places.clear();
        self.places.resize(code.regs.len(), None);
        self.next_parity = 0;
        self.pairs.find(code, intervals);
        self.planned = code.vgprs.planned.min(vgprs) as usize;
        let limit = |def: Operand| (if def.class == Class::Scalar { sgprs } else { vgprs }) as usize;

        let is_long = |value: Operand| value.is_vector() && code.regs[value.reg()].words >= LONG_TUPLE;
        let first_of_arrays = self.place_arrays(code, intervals, vgprs as usize)?;
        if code.regs.iter().any(|info| info.words >= LONG_TUPLE && info.class != Class::Scalar) {
            for inst in &code.insts {
                let def = inst.defs[0];
                if is_long(def) || matches!(inst.kind, Kind::Launch { .. }) {
                    self.place_lowest(intervals, def, limit(def), Point::default())?;
                }
            }
        }
        let pairs = code.issues_pairs();
        for (at, inst) in (0..).zip(&code.insts) {
            for &def in inst.defs.iter().filter(|def| def.is_register()) {
                let leader = intervals.leader(def.reg());
                if self.places[leader].is_some() {
                    continue;
                }
                let now = Point::write(at).min(intervals[leader].extent.start);
                let may_pair = def.class == Class::Vector && Half::is_possible(inst);
                let base = match may_pair.then(|| self.preferred(intervals, inst, leader, pairs, now)).flatten() {
                    Some(register) => self.take_word(intervals, def.class, leader, register, now),
                    None if intervals.is_free_word(leader) => {
                        self.place_word(intervals, def.class, leader, limit(def), now)?
                    }
                    None => self.place_lowest(intervals, def, limit(def), now)?,
                };
                if may_pair {
                    self.next_parity = !base & 1;
                }
            }
        }
        let used = |class: Class| self.files[class as usize].used as u32;
        Ok(Used { vector: used(Class::Vector), whole_wave: used(Class::WholeWave), first_of_arrays })
    }

    /// They go first, but for the launch's VGPRs.
    fn place_arrays(&mut self, code: &Code, intervals: &Intervals, limit: usize) -> Result<u32, Class> {
        let Some(extent) = code.array_extent() else { return Ok(0) };
        for inst in code.insts.iter().filter(|inst| matches!(inst.kind, Kind::Launch { .. })) {
            self.place_lowest(intervals, inst.defs[0], limit, Point::default())?;
        }
        let file = &mut self.files[Class::Vector as usize];
        let registers = file.used..file.used + code.array_words as usize;
        if registers.end > limit {
            return Err(Class::Vector);
        }
        registers.clone().for_each(|register| file.take(register, &[Range::of_insts(&extent)], Point::default()));
        Ok(registers.start as u32)
    }

    /// The register of an interval, within those of its class. One that nothing writes has none.
    #[inline]
    pub fn place(&self, leader: Reg) -> Option<u8> {
        self.places[leader]
    }

    #[inline]
    fn preferred(&mut self, intervals: &Intervals, inst: &Inst, leader: Reg, pairs: bool, now: Point) -> Option<usize> {
        if intervals.is_in_tuple(leader) || intervals[leader].fixed.is_some() {
            return None;
        }
        let (file, ranges, addend) = (&mut self.files[Class::Vector as usize], intervals.ranges(leader), inst.srcs[2]);
        // In its addend's register, `v_fma` becomes `v_fmac`.
        let in_place = (inst.op == Op::VFmaF32 && addend.class == Class::Vector)
            .then(|| self.places[intervals.leader(addend.reg())].map(usize::from))
            .flatten()
            .filter(|&register| file.fits(register, ranges, now));
        let idle_since = Point::write(now.inst().saturating_sub(VOPD_IDLE_INSTRUCTIONS));
        let wish = self.pairs.wish(leader);
        let candidates = (self.next_parity..if pairs && wish.is_none() { file.used } else { 0 }).step_by(2);
        in_place
            .filter(|&register| wish.is_none_or(|wish| wish.allows(register)))
            .or_else(|| { candidates }.find(|&it| file.is_idle_since(it, idle_since) && file.fits(it, ranges, now)))
            .filter(|&register| intervals[leader].alignment.allows(register))
    }

    /// What [`Self::place_lowest`] does, for the many intervals that ask nothing of their place.
    #[inline(always)]
    fn place_word(
        &mut self,
        intervals: &Intervals,
        class: Class,
        leader: Reg,
        limit: usize,
        now: Point,
    ) -> Result<usize, Class> {
        let (file, ranges) = (&mut self.files[class as usize], intervals.ranges(leader));
        let wished = self.pairs.wish(leader).and_then(|wish| file.lowest(self.planned, wish, ranges, now));
        let register = wished.or_else(|| file.lowest(limit, Alignment::ANY, ranges, now)).ok_or(class)?;
        Ok(self.take_word(intervals, class, leader, register, now))
    }

    #[inline(always)]
    fn take_word(&mut self, intervals: &Intervals, class: Class, word: Reg, register: usize, now: Point) -> usize {
        self.pairs.record(word, register);
        self.files[class as usize].take(register, intervals.ranges(word), now);
        self.places[word] = Some(register as u8);
        register
    }

    /// Places the tuple that a result lies in, unless it has its place, and returns its first register.
    #[inline]
    fn place_lowest(&mut self, intervals: &Intervals, def: Operand, limit: usize, now: Point) -> Result<usize, Class> {
        let first = intervals.first_of_tuple(intervals.leader(def.reg()));
        if let Some(base) = self.places[first] {
            return Ok(base.into());
        }
        let mut lowest =
            |wish, limit| lowest_free(&mut self.files[def.class as usize], intervals, first, wish, limit, now);
        let wished = self.pairs.wish(first).and_then(|wish| lowest(wish, self.planned));
        let base = wished.or_else(|| lowest(Alignment::ANY, limit)).ok_or(def.class)?;
        for (register, word) in (base..).zip(intervals.tuple_from(first)) {
            self.take_word(intervals, def.class, word, register, now);
        }
        Ok(base)
    }
}

#[inline]
fn lowest_free(
    file: &mut RegisterFile,
    intervals: &Intervals,
    first: Reg,
    wish: Alignment,
    limit: usize,
    now: Point,
) -> Option<usize> {
    let interval = &intervals[first];
    if let Some(fixed) = interval.fixed {
        return Some(fixed.into());
    }
    let (length, alignment) = (intervals.tuple_from(first).count(), intervals.tuple_alignment(first).and(wish));
    let fits = |file: &mut RegisterFile, base: usize| {
        alignment.allows(base)
            && (base..).zip(intervals.tuple_from(first)).all(|(at, word)| file.fits(at, intervals.ranges(word), now))
    };
    let is_brief_mask = interval.prefers_vcc && length <= 2 && interval.extent.instructions() <= LONGEST_STAY_IN_VCC;
    if is_brief_mask && fits(file, VCC.into()) {
        return Some(VCC.into());
    }
    let mut bases = 0..(limit + 1).checked_sub(length)?;
    loop {
        let base = file.first_idle(bases.clone(), interval.extent.start)?;
        if fits(file, base) {
            return Some(base);
        }
        bases.start = base + 1;
    }
}
