//! Gives each chain of webs the lowest registers that are free for all its spans, in order of first write.
//!
//! Among the VGPRs that are in use already, it prefers one that makes the instruction shorter or lets VOPD pair it.

use wavelane_isa::Op;

use super::webs::{NONE, Span, Webs};
use crate::machine::{Class, Code, Kind};

/// The scalar register number that stands for VCC.
pub const VCC: u8 = 106;
/// A mask that lives longer than this many positions would keep VCC from several short ones.
const LONGEST_STAY_IN_VCC: u32 = 24;
/// After this many idle positions, a register's last readers no longer keep its next write from rising to a partner.
const REST: u32 = 12;
const UNPLACED: u16 = u16::MAX;
const FILE_SIZE: usize = 256;

/// How many VGPRs of each class are in use.
pub struct Used {
    pub vector: u32,
    pub whole_wave: u32,
}

struct File {
    /// When the spans that have begun leave each register.
    busy_until: [u32; FILE_SIZE],
    /// The start of the first span in `booked`.
    next_booking: [u32; FILE_SIZE],
    /// Each register's spans that lie ahead, latest first.
    booked: [Vec<Span>; FILE_SIZE],
    used: usize,
}

impl Default for File {
    fn default() -> Self {
        Self { busy_until: [0; _], next_booking: [u32::MAX; _], booked: [const { Vec::new() }; _], used: 0 }
    }
}

impl File {
    fn clear(&mut self) {
        self.busy_until[..self.used].fill(0);
        self.next_booking[..self.used].fill(u32::MAX);
        self.booked[..self.used].iter_mut().for_each(Vec::clear);
        self.used = 0;
    }

    #[inline]
    fn fits(&mut self, register: usize, spans: &[Span], now: u32) -> bool {
        let (Some(first), Some(last)) = (spans.first(), spans.last()) else { return true };
        self.busy_until[register] <= first.start
            && (self.next_booking[register] >= last.end || self.fits_between_bookings(register, spans, now))
    }

    fn fits_between_bookings(&mut self, register: usize, spans: &[Span], now: u32) -> bool {
        let booked = &mut self.booked[register];
        while let Some(begun) = booked.pop_if(|span| span.start <= now) {
            self.busy_until[register] = self.busy_until[register].max(begun.end);
        }
        self.next_booking[register] = booked.last().map_or(u32::MAX, |span| span.start);
        let is_free = |span: &Span| {
            let later = booked.partition_point(|other| other.start >= span.end);
            booked.get(later).is_none_or(|other| other.end <= span.start)
        };
        self.busy_until[register] <= spans[0].start && spans.iter().all(is_free)
    }

    #[inline]
    fn take(&mut self, register: usize, spans: &[Span], now: u32) {
        self.used = self.used.max(register + 1);
        for &span in spans.iter().rev() {
            if span.start <= now {
                self.busy_until[register] = span.end;
            } else {
                let booked = &mut self.booked[register];
                booked.insert(booked.partition_point(|other| other.start > span.start), span);
                self.next_booking[register] = self.next_booking[register].min(span.start);
            }
        }
    }

    #[inline]
    fn fits_chain(&mut self, base: usize, webs: &Webs, lowest: u32, now: u32) -> bool {
        webs.chain(lowest).enumerate().all(|(index, web)| self.fits(base + index, webs.spans(web), now))
    }

    /// A register of this parity that has lain idle for a while.
    fn find_rested(&mut self, parity: usize, spans: &[Span], now: u32) -> Option<usize> {
        let idle_since = now.saturating_sub(REST);
        (parity..self.used)
            .step_by(2)
            .find(|&register| self.busy_until[register] <= idle_since && self.fits(register, spans, now))
    }

    fn find(&mut self, webs: &Webs, lowest: u32, limit: usize, now: u32) -> Option<usize> {
        let web = webs.web(lowest);
        if let Some(fixed) = web.fixed {
            return Some(fixed.into());
        }
        let width = if web.above == NONE { 1 } else { webs.chain(lowest).count() };
        let is_brief_mask = web.prefers_vcc && width <= 2 && web.hull.end - web.hull.start <= LONGEST_STAY_IN_VCC;
        if is_brief_mask && self.fits_chain(VCC.into(), webs, lowest, now) {
            return Some(VCC.into());
        }
        let bases = (limit + 1).checked_sub(width)?;
        let mut base = 0;
        loop {
            base += self.busy_until[base..bases].iter().position(|&until| until <= web.hull.start)?;
            if web.allows(base) && self.fits_chain(base, webs, lowest, now) {
                return Some(base);
            }
            base += 1;
        }
    }
}

#[derive(Default)]
pub struct Scan {
    /// By [`Class`].
    files: Box<[File; 3]>,
    places: Vec<u16>,
}

impl Scan {
    /// Fails with the class that ran out.
    pub fn run(&mut self, code: &Code, webs: &Webs, sgprs: u32, vgprs: u32, dual_issue: bool) -> Result<Used, Class> {
        // The two results of a VOPD must be one even and one odd.
        let mut next_parity = 0;
        self.files.iter_mut().for_each(File::clear);
        self.places.clear();
        self.places.resize(code.registers.len(), UNPLACED);
        for (at, inst) in code.insts.iter().enumerate().filter(|(_, inst)| inst.kind != Kind::Removed) {
            for def in inst.defs.iter().filter(|def| def.is_virtual()) {
                let web = webs.root(def.value);
                if self.places[web as usize] != UNPLACED {
                    continue;
                }
                let (lowest, now) = (webs.lowest(web), (2 * at as u32 + 1).min(webs.web(web).hull.start));
                let limit = if def.class == Class::Scalar { sgprs } else { vgprs };
                let file = &mut self.files[def.class as usize];
                let mut preferred = None;
                let may_pair =
                    def.class == Class::Vector && (inst.op == Op::VFmaF32 || inst.op.dual_opcode().is_some());
                if may_pair && webs.web(lowest).above == NONE && webs.web(web).fixed.is_none() {
                    // In its addend's register, `v_fma` becomes `v_fmac`.
                    let (addend, spans) = (inst.srcs[2], webs.spans(web));
                    if inst.op == Op::VFmaF32 && addend.class == Class::Vector {
                        let register = usize::from(self.places[webs.root(addend.value) as usize]);
                        preferred = (register < file.used && file.fits(register, spans, now)).then_some(register);
                    }
                    if dual_issue {
                        preferred = preferred.or_else(|| file.find_rested(next_parity, spans, now));
                    }
                }
                let preferred = preferred.filter(|&register| webs.web(lowest).allows(register));
                let base = preferred.or_else(|| file.find(webs, lowest, limit as usize, now)).ok_or(def.class)?;
                if may_pair {
                    next_parity = !base & 1;
                }
                for (register, web) in (base..).zip(webs.chain(lowest)) {
                    file.take(register, webs.spans(web), now);
                    self.places[web as usize] = register as u16;
                }
            }
        }
        let used = |class: Class| self.files[class as usize].used as u32;
        Ok(Used { vector: used(Class::Vector), whole_wave: used(Class::WholeWave) })
    }

    #[inline]
    pub fn place(&self, web: u32) -> u8 {
        self.places[web as usize] as u8
    }
}
