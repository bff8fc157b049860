//! Encodes the code, and fills in the distances.

use wavelane_isa::{Generation, Illegal, Inst, Op, Target};

use super::FinishError;
use super::input::{Kernel, Label};
use super::lines::{self, Line};
use super::slot::{Code, Place, Role, Slot};

/// The code from `offset` up to the next entry came from `origin`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Origin {
    /// In bytes from the kernel's entry.
    pub offset: u32,
    pub origin: u32,
}

/// The instruction that fills the space after the code, which the hardware may prefetch.
pub struct Padding {
    pub word: u32,
    pub alignment: usize,
    pub bytes: usize,
}

impl Padding {
    pub fn of(target: &Target) -> Self {
        const S_NOP: u32 = 0xbf80_0000;
        const S_CODE_END: u32 = 0xbf9f_0000;
        match target.generation {
            Generation::Gfx9 => Self { word: S_NOP, alignment: 64, bytes: 1024 },
            Generation::Gfx10 => Self { word: S_CODE_END, alignment: 64, bytes: 192 },
            Generation::Gfx11 | Generation::Gfx12 => Self { word: S_CODE_END, alignment: 128, bytes: 384 },
        }
    }
}

/// A word that holds the distance from the word `from` to a place.
#[derive(Debug)]
struct Fixup {
    word: usize,
    from: usize,
    place: Place,
    is_branch: bool,
}

/// If any branch is out of reach, each one beyond this many words becomes a long branch. The margin is for the growth
/// of the code between.
const COMFORTABLE_REACH: usize = 0x6000;

#[derive(Debug, Default)]
pub struct Layout {
    /// The code and its padding. The constant data comes straight after.
    pub words: Vec<u32>,
    pub code_bytes: u32,
    pub instructions: u32,
    pub origins: Vec<Origin>,
    label_words: Vec<usize>,
    fixups: Vec<Fixup>,
    /// The word after the last `s_getpc`.
    pc: usize,
}

impl Layout {
    /// Says whether every branch reached its label. If not, it marks in `far` the labels that need long branches.
    pub fn encode(&mut self, code: &Code, kernel: &Kernel, far: &mut Vec<bool>) -> Result<bool, FinishError> {
        let target = kernel.target;
        self.words.clear();
        self.words.reserve(2 * code.slots.len() + 300);
        self.origins.clear();
        self.fixups.clear();
        self.label_words.resize(code.labels.len(), 0);
        self.instructions = 0;
        lines::for_each(
            &code.slots,
            target,
            #[inline(always)]
            |line| match line {
                Line::Label(label) => {
                    self.label_words[label.0 as usize] = self.words.len();
                    Ok(())
                }
                Line::Before(op, immediate, slot) => {
                    self.begin(slot.origin);
                    let word = op.encode_immediate(immediate, target);
                    word.map(|word| self.words.push(word)).map_err(|cause| illegal(slot, cause, kernel))
                }
                Line::Slot(slot, second) => {
                    self.instruction(slot, second, kernel).map_err(|cause| illegal(slot, cause, kernel))
                }
            },
        )?;
        self.code_bytes = 4 * self.words.len() as u32;
        let padding = Padding::of(target);
        self.words.resize(self.words.len().next_multiple_of(padding.alignment / 4) + padding.bytes / 4, padding.word);
        self.resolve(code, far)
    }

    /// Counts the instruction that comes next.
    #[inline]
    fn begin(&mut self, origin: u32) {
        if self.origins.last().is_none_or(|last| last.origin != origin) {
            self.origins.push(Origin { offset: 4 * self.words.len() as u32, origin });
        }
        self.instructions += 1;
    }

    #[inline(always)]
    fn instruction(&mut self, slot: &Slot, second: Option<&Inst>, kernel: &Kernel) -> Result<(), Illegal> {
        self.begin(slot.origin);
        let words = match second {
            Some(second) => slot.inst.encode_dual(second, kernel.target)?,
            None => slot.inst.encode(slot.encoding(), kernel.target, kernel.wave)?,
        };
        words.append_to(&mut self.words);
        let end = self.words.len();
        match slot.role {
            Role::Plain if slot.inst.op == Op::SGetpcB64 => self.pc = end,
            Role::Distance(place) => self.fixups.push(Fixup { word: end - 1, from: self.pc, place, is_branch: false }),
            Role::Branch(label) if slot.inst.op != Op::SSetpcB64 => {
                self.fixups.push(Fixup { word: end - 1, from: end, place: Place::Label(label), is_branch: true });
            }
            _ => {}
        }
        Ok(())
    }

    fn resolve(&mut self, code: &Code, far: &mut Vec<bool>) -> Result<bool, FinishError> {
        let mut reached = true;
        far.resize(far.len().max(code.labels.len()), false);
        for fixup in &self.fixups {
            let bytes = match fixup.place {
                Place::Label(Label(label)) if code.labels[label as usize].slot.is_none() => {
                    return Err(FinishError::MissingLabel(label));
                }
                Place::Label(label) => 4 * self.label_words[label.0 as usize],
                Place::Data(offset) => 4 * self.words.len() + offset as usize,
            } as i64;
            let distance = bytes - 4 * fixup.from as i64;
            if let (Place::Label(label), true) = (fixup.place, fixup.is_branch) {
                reached &= i16::try_from(distance / 4).is_ok();
                far[label.0 as usize] |= distance.unsigned_abs() as usize > 4 * COMFORTABLE_REACH;
                self.words[fixup.word] |= u32::from((distance / 4) as u16);
            } else {
                self.words[fixup.word] = distance as u32;
            }
        }
        Ok(reached)
    }
}

#[cold]
fn illegal(slot: &Slot, cause: Illegal, kernel: &Kernel) -> FinishError {
    let text = slot.inst.display(slot.encoding(), kernel.target, kernel.wave).to_string();
    FinishError::Illegal { text, origin: slot.origin, cause }
}
