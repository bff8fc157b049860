//! What the words of an instruction mean, from the tables of SPIR-V's grammar.

use spirv::Op;

use super::opcodes::{OPCODES, RECENT};
use super::{Inst, Text};
use crate::{Id, Module};

/// One operand in the grammar. Any operand may be absent at the end, and the plural kinds take all remaining words.
#[derive(Clone, Copy)]
pub(super) enum Kind {
    Type,
    Result,
    Id,
    Ids,
    Literal,
    Literals,
    Text,
    /// A constant as wide as the result type.
    Number,
    /// The operation of `OpSpecConstantOp`, followed by that operation's operands.
    Opcode,
    /// Pairs of a literal as wide as the selector and a label.
    Cases,
    /// Pairs of an id and a literal.
    Members,
    Enum(&'static Enumeration),
}

pub(super) struct Enumeration {
    pub is_mask: bool,
    /// Each member's value, its name and the operands that follow it.
    pub members: &'static [(u32, &'static str, &'static [Kind])],
}

/// What the reader needs to know about an opcode.
#[derive(Clone, Copy)]
pub(super) struct Shape {
    pub op: Option<Op>,
    /// The index of the first operand: 1, 2 after a result id, or 3 after a type and a result id.
    pub first_operand: u8,
    /// The position in `OPCODES` and, past its end, in `RECENT`.
    row: u16,
}

const UNKNOWN: Shape = Shape { op: None, first_operand: 1, row: u16::MAX };

static SHAPES: [Shape; 7000] = {
    let mut shapes = [UNKNOWN; 7000];
    let mut row = 0;
    while row < OPCODES.len() {
        let (kinds, ops) = OPCODES[row];
        let first_operand = first_operand(kinds);
        let mut index = 0;
        while index < ops.len() {
            shapes[ops[index] as usize] = Shape { op: Some(ops[index]), first_operand, row: row as u16 };
            index += 1;
        }
        row += 1;
    }
    while row < OPCODES.len() + RECENT.len() {
        let (opcode, _, _, kinds) = RECENT[row - OPCODES.len()];
        assert!(shapes[opcode as usize].op.is_none(), "an opcode is in both tables");
        shapes[opcode as usize] = Shape { op: None, first_operand: first_operand(kinds), row: row as u16 };
        row += 1;
    }
    shapes
};

const fn first_operand(kinds: &[Kind]) -> u8 {
    match kinds {
        [Kind::Type, ..] => 3,
        [Kind::Result, ..] => 2,
        _ => 1,
    }
}

impl Shape {
    #[inline]
    pub const fn of(opcode: u16) -> Self {
        if (opcode as usize) < SHAPES.len() { SHAPES[opcode as usize] } else { UNKNOWN }
    }

    /// Whether no table has the opcode.
    #[inline]
    pub fn is_unknown(self) -> bool {
        self.row == UNKNOWN.row
    }

    /// The name and the extension of an instruction that has no [`Op`].
    pub fn recent(self) -> Option<(&'static str, &'static str)> {
        RECENT.get(usize::from(self.row).checked_sub(OPCODES.len())?).map(|&(_, name, extension, _)| (name, extension))
    }

    fn operands(self) -> &'static [Kind] {
        let row = usize::from(self.row);
        let kinds = OPCODES.get(row).map(|row| row.0).or_else(|| Some(RECENT.get(row - OPCODES.len())?.3));
        kinds.map_or(&[], |kinds| &kinds[usize::from(self.first_operand) - 1..])
    }
}

/// An operand, told apart by the grammar.
#[derive(Clone, Copy, Debug)]
pub enum Operand<'m> {
    Id(Id),
    /// A literal, or any word that the grammar does not explain.
    Literal(u64),
    Text(Text<'m>),
    /// The name of an enumeration's member.
    Name(&'static str),
    /// The name of a further bit of the mask that the previous operand began.
    Flag(&'static str),
    Opcode(Op),
}

impl Module {
    /// Calls `visit` with each operand of `inst` after its result type and id.
    pub fn visit_operands<'m>(&self, inst: Inst<'m>, mut visit: impl FnMut(Operand<'m>)) {
        let wide_cases = inst.is(Op::Switch) && inst.operand(0).is_ok_and(|selector| self.is_64_bit(selector));
        let mut walk = Walk { words: inst.operands(), wide_cases, visit: &mut visit };
        walk.all(Shape::of(inst.opcode()).operands());
        walk.one(Kind::Literals);
    }

    /// Calls `visit` with each id that `inst` uses, its result type aside. Labels, functions and scopes are ids too.
    pub fn visit_ids(&self, inst: Inst<'_>, mut visit: impl FnMut(Id)) {
        self.visit_operands(inst, |operand| {
            if let Operand::Id(id) = operand {
                visit(id);
            }
        });
    }

    /// The ids that [`Module::visit_ids`] visits, for callers to whom an allocation does not matter.
    pub fn id_operands(&self, inst: Inst<'_>) -> impl Iterator<Item = Id> + use<> {
        let mut ids = Vec::new();
        self.visit_ids(inst, |id| ids.push(id));
        ids.into_iter()
    }
}

struct Walk<'m, 'v> {
    words: &'m [u32],
    wide_cases: bool,
    visit: &'v mut dyn FnMut(Operand<'m>),
}

impl<'m> Walk<'m, '_> {
    fn all(&mut self, kinds: &[Kind]) {
        kinds.iter().for_each(|&kind| self.one(kind));
    }

    fn repeat(&mut self, kinds: &[Kind]) {
        while !self.words.is_empty() {
            self.all(kinds);
        }
    }

    fn one(&mut self, kind: Kind) {
        let Some(&word) = self.words.first() else { return };
        match kind {
            Kind::Type | Kind::Result | Kind::Id => self.take(1, Operand::Id(word)),
            Kind::Literal => self.take(1, Operand::Literal(word.into())),
            Kind::Ids => self.repeat(&[Kind::Id]),
            Kind::Literals => self.repeat(&[Kind::Literal]),
            Kind::Members => self.repeat(&[Kind::Id, Kind::Literal]),
            Kind::Cases => self.repeat(&[if self.wide_cases { Kind::Number } else { Kind::Literal }, Kind::Id]),
            Kind::Number => {
                let words = &self.words[..self.words.len().min(2)];
                self.take(words.len(), Operand::Literal(super::inst::wide_literal(words)));
            }
            Kind::Text => {
                if let Some(text) = Text::new(self.words) {
                    self.take(text.word_count(), Operand::Text(text));
                }
            }
            Kind::Opcode => {
                let shape = Shape::of(word as u16);
                if let Some(op) = shape.op.filter(|&op| op != Op::SpecConstantOp) {
                    self.take(1, Operand::Opcode(op));
                    self.all(shape.operands());
                }
            }
            Kind::Enum(enumeration) => self.enumerant(enumeration, word),
        }
    }

    fn enumerant(&mut self, enumeration: &Enumeration, word: u32) {
        let by_bits = enumeration.is_mask && word != 0;
        let present = || enumeration.members.iter().filter(|m| if by_bits { m.0 & word != 0 } else { m.0 == word });
        let Some(&(_, first, _)) = present().next() else { return self.one(Kind::Literal) };
        self.take(1, Operand::Name(first));
        present().skip(1).for_each(|&(_, name, _)| (self.visit)(Operand::Flag(name)));
        present().for_each(|&(_, _, parameters)| self.all(parameters));
    }

    fn take(&mut self, count: usize, operand: Operand<'m>) {
        self.words = &self.words[count..];
        (self.visit)(operand);
    }
}

/// The bits of `mask`, the mask operand of `op`: each one's name, and how many operands it brings.
pub(crate) fn mask_members(op: Op, mask: u32) -> impl Iterator<Item = (&'static str, usize)> {
    let members = Shape::of(op as u16).operands().iter().find_map(|kind| match kind {
        Kind::Enum(enumeration) if enumeration.is_mask => Some(enumeration.members),
        _ => None,
    });
    members
        .unwrap_or_default()
        .iter()
        .filter(move |member| member.0 & mask != 0)
        .map(|member| (member.1, member.2.len()))
}
