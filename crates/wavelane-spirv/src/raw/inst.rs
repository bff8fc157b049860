//! Views of instructions and of the strings in them.

use std::fmt;

use spirv::Op;

use super::grammar::Shape;
use super::opcodes::{ABORT, DOT2_ACC16, DOT2_ACC32, DOT4_ACC32};
use crate::{Error, ErrorKind, Id, Result};

/// One instruction. Operands are numbered from 0, *after* the result type and the result id.
#[derive(Clone, Copy)]
pub struct Inst<'m> {
    words: &'m [u32],
    offset: u32,
    pub(super) shape: Shape,
}

impl<'m> Inst<'m> {
    /// `words` must be a whole instruction.
    #[inline]
    pub(super) fn new(words: &'m [u32], offset: u32) -> Self {
        Self { words, offset, shape: Shape::of(words[0] as u16) }
    }

    /// The opcode, or `None` for one that is newer than this crate.
    #[inline]
    pub fn op(self) -> Option<Op> {
        self.shape.op
    }

    #[inline]
    pub fn is(self, op: Op) -> bool {
        self.opcode() == op as u16
    }

    /// Whether this is `OpAbortKHR`, which ends its block and the whole command, and has no [`Op`].
    #[inline]
    pub fn is_abort(self) -> bool {
        self.opcode() == ABORT
    }

    /// For a dot product of SPV_VALVE_mixed_float_dot_product, which has no [`Op`]: the length of its vectors, and the
    /// width of its sum.
    pub fn mixed_dot(self) -> Option<(u32, u32)> {
        match self.opcode() {
            DOT2_ACC32 => Some((2, 32)),
            DOT2_ACC16 => Some((2, 16)),
            DOT4_ACC32 => Some((4, 32)),
            _ => None,
        }
    }

    #[inline]
    pub fn opcode(self) -> u16 {
        self.words[0] as u16
    }

    /// `OpIAdd`, or `unknown opcode 9000`.
    #[cold]
    pub fn name(self) -> String {
        match (self.op(), self.shape.recent()) {
            (Some(op), _) => format!("Op{op:?}"),
            (None, Some((name, _))) => name.into(),
            (None, None) => format!("unknown opcode {}", self.opcode()),
        }
    }

    /// Where the instruction starts, in words from the start of the module.
    #[inline]
    pub fn offset(self) -> u32 {
        self.offset
    }

    /// The offset of the next instruction.
    #[inline]
    pub fn end(self) -> u32 {
        self.offset + self.words.len() as u32
    }

    /// The result type, which is below the module's bound, or 0 if there is none.
    #[inline]
    pub fn ty(self) -> Id {
        if self.shape.first_operand == 3 { self.words[1] } else { 0 }
    }

    /// The result id, which is below the module's bound, or 0 if there is none.
    #[inline]
    pub fn id(self) -> Id {
        if self.shape.first_operand > 1 { self.words[self.first_operand() - 1] } else { 0 }
    }

    #[inline]
    pub fn result_type(self) -> Option<Id> {
        Some(self.ty()).filter(|&id| id != 0)
    }

    #[inline]
    pub fn result_id(self) -> Option<Id> {
        Some(self.id()).filter(|&id| id != 0)
    }

    #[inline]
    pub(super) fn first_operand(self) -> usize {
        self.shape.first_operand.into()
    }

    /// All the words, the opcode's included.
    #[inline]
    pub fn words(self) -> &'m [u32] {
        self.words
    }

    /// The operand words. Ids among them have not been checked against the module's bound.
    #[inline]
    pub fn operands(self) -> &'m [u32] {
        &self.words[self.first_operand()..]
    }

    #[inline(always)]
    pub fn operand(self, index: usize) -> Result<u32> {
        self.operands().get(index).copied().ok_or_else(|| self.too_short())
    }

    /// The first `N` operands: `let [pointer, value] = inst.first()?;`.
    #[inline]
    pub fn first<const N: usize>(self) -> Result<[u32; N]> {
        self.operands().first_chunk().copied().ok_or_else(|| self.too_short())
    }

    /// The operands from `index` on, which may be none.
    #[inline(always)]
    pub fn operands_from(self, index: usize) -> &'m [u32] {
        self.operands().get(index..).unwrap_or_default()
    }

    /// An operand that is a member of an enumeration: `inst.enumerant(0, StorageClass::from_u32)?`.
    #[inline]
    pub fn enumerant<T>(self, index: usize, decode: fn(u32) -> Option<T>) -> Result<T> {
        let word = self.operand(index)?;
        decode(word).ok_or_else(|| {
            let kind = std::any::type_name::<T>().trim_start_matches("spirv::");
            Error::new(ErrorKind::Unsupported, Some(self.offset), format!("{} has unknown {kind} {word}", self.name()))
        })
    }

    /// The string that starts at operand `index`.
    pub fn text(self, index: usize) -> Result<Text<'m>> {
        Text::new(self.operands_from(index)).ok_or_else(|| self.error("has a string with no end"))
    }

    /// An error that reads "damaged SPIR-V: OpName `problem` (at word N)".
    #[cold]
    pub fn error(self, problem: impl fmt::Display) -> Error {
        Error::damaged(self.offset, format!("{} {problem}", self.name()))
    }

    #[cold]
    pub(super) fn too_short(self) -> Error {
        self.error("has too few operands")
    }
}

impl fmt::Debug for Inst<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {:?} at word {}", self.name(), &self.words[1..], self.offset)
    }
}

/// A literal of one or two words, low word first.
pub(crate) fn wide_literal(words: &[u32]) -> u64 {
    words.iter().rev().fold(0, |value, &word| value << 32 | u64::from(word))
}

/// A run of consecutive instructions.
#[derive(Clone, Debug)]
pub struct Insts<'m> {
    pub(super) words: &'m [u32],
    pub(super) offset: u32,
}

impl<'m> Insts<'m> {
    /// The next instruction that is wanted, by its opcode and its number of words. The others are never decoded.
    #[inline(always)]
    pub fn next_where(&mut self, is_wanted: impl Fn(u16, usize) -> bool) -> Option<Inst<'m>> {
        let mut skipped = 0;
        while let Some(&head) = self.words.get(skipped)
            && !is_wanted(head as u16, (head >> 16) as usize)
        {
            skipped += (head >> 16) as usize;
        }
        (self.words, self.offset) = (&self.words[skipped..], self.offset + skipped as u32);
        self.next()
    }
}

impl<'m> Iterator for Insts<'m> {
    type Item = Inst<'m>;

    #[inline]
    fn next(&mut self) -> Option<Inst<'m>> {
        let (words, rest) = self.words.split_at((*self.words.first()? >> 16) as usize);
        let inst = Inst::new(words, self.offset);
        (self.words, self.offset) = (rest, inst.end());
        Some(inst)
    }
}

/// A literal string, not yet decoded. Compare it with a `&str`, or call `to_string`.
#[derive(Clone, Copy)]
pub struct Text<'m>(&'m [u32]);

impl<'m> Text<'m> {
    pub(super) fn new(words: &'m [u32]) -> Option<Self> {
        words.iter().position(|word| word.to_le_bytes().contains(&0)).map(|last| Self(&words[..=last]))
    }

    /// How many operands the string takes up.
    pub fn word_count(self) -> usize {
        self.0.len()
    }

    pub fn bytes(self) -> impl Iterator<Item = u8> + use<'m> {
        self.0.iter().flat_map(|word| word.to_le_bytes()).take_while(|&byte| byte != 0)
    }

    pub fn is_empty(self) -> bool {
        self.0[0] as u8 == 0
    }

    pub fn starts_with(self, prefix: &str) -> bool {
        self.bytes().take(prefix.len()).eq(prefix.bytes())
    }
}

impl PartialEq<&str> for Text<'_> {
    fn eq(&self, other: &&str) -> bool {
        self.bytes().eq(other.bytes())
    }
}

impl fmt::Display for Text<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&String::from_utf8_lossy(&self.bytes().collect::<Vec<_>>()))
    }
}

impl fmt::Debug for Text<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.to_string().fmt(f)
    }
}
