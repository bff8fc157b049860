//! The parts of one instruction.

use crate::outline::VOID_OPCODES;
use crate::tokens::{Kind, Token, bracketed, fields, tokens};

#[derive(Default)]
pub(crate) struct Statement<'a> {
    pub result: Option<&'a str>,
    pub opcode: &'a str,
    /// What follows the opcode, without attached metadata.
    pub rest: Vec<Token<'a>>,
}

pub(crate) enum Callee<'a> {
    Function(&'a str),
    /// Inline assembly, with its constraints.
    Assembly(&'a str),
    Indirect,
}

pub(crate) struct Call<'t, 'a> {
    pub callee: Callee<'a>,
    pub arguments: &'t [Token<'a>],
    pub attributes: &'t [Token<'a>],
}

impl<'a> Statement<'a> {
    pub fn read(text: &'a str) -> Self {
        let mut rest: Vec<_> = tokens(text).collect();
        let is_attachment = |pair: &[Token]| pair[0].depth == 0 && pair[0].is(",") && pair[1].kind == Kind::Metadata;
        rest.truncate(rest.windows(2).position(is_attachment).unwrap_or(rest.len()));
        let result = match rest[..] {
            [name, sign, ..] if name.kind == Kind::Local && sign.is("=") => Some(name.name()),
            _ => None,
        };
        let is_prefix = |token: &Token| matches!(token.text, "tail" | "musttail" | "notail");
        rest.drain(..if result.is_some() { 2 } else { 0 });
        let opcode = rest.iter().position(|token| !is_prefix(token));
        let opcode = opcode.and_then(|at| rest.drain(..=at).next_back()).filter(|token| token.kind == Kind::Word);
        Self { result, opcode: opcode.map_or("", |token| token.text), rest }
    }

    pub fn is_call(&self) -> bool {
        matches!(self.opcode, "call" | "invoke" | "callbr")
    }

    pub fn is_void(&self) -> bool {
        VOID_OPCODES.contains(&self.opcode) || self.is_call() && self.has_keyword("void")
    }

    pub fn is_terminator(&self) -> bool {
        matches!(self.opcode, "ret" | "unreachable" | "resume" | "cleanupret" | "indirectbr")
            || self.targets().next().is_some()
    }

    pub fn has_keyword(&self, keyword: &str) -> bool {
        self.rest.iter().any(|token| token.depth == 0 && token.is(keyword))
    }

    pub fn targets(&self) -> impl Iterator<Item = Token<'a>> {
        self.rest.windows(2).filter(|pair| pair[0].is("label")).map(|pair| pair[1])
    }

    pub fn field(&self, index: usize) -> &[Token<'a>] {
        fields(&self.rest).nth(index).unwrap_or_default()
    }

    /// The last token of each of a binary operation's operands.
    pub fn binary_operands(&self) -> Option<[Token<'a>; 2]> {
        Some([*self.field(0).last()?, *self.field(1).last()?])
    }

    pub fn call(&self) -> Option<Call<'_, 'a>> {
        let opens_arguments = |pair: &[Token]| {
            pair[1].depth == 0 && pair[1].is("(") && matches!(pair[0].kind, Kind::Global | Kind::String)
        };
        if !self.is_call() {
            return None;
        }
        let Some(at) = self.rest.windows(2).position(opens_arguments) else {
            return Some(Call { callee: Callee::Indirect, arguments: &[], attributes: &self.rest });
        };
        let (name, (arguments, attributes)) = (self.rest[at], bracketed(&self.rest, at + 1));
        let callee = if name.kind == Kind::Global { Callee::Function } else { Callee::Assembly };
        Some(Call { callee: callee(name.name()), arguments, attributes })
    }
}

/// The address space of the pointer type that `tokens` begin with, unless it has a symbolic name.
pub(crate) fn address_space(tokens: &[Token]) -> Option<u32> {
    let start = tokens.iter().position(|token| token.is("ptr"))?;
    match &tokens[start + 1..] {
        [keyword, _, space, ..] if keyword.is("addrspace") => space.text.parse().ok(),
        _ => Some(0),
    }
}
