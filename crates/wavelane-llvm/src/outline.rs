//! One pass over a module, which finds its functions' statements and whatever their rules may look up.

use std::collections::{HashMap, HashSet};
use std::iter::Peekable;

use crate::Error;
use crate::tokens::{Kind, Token, Tokens, bracketed, span, tokens};

/// The instructions that define no value.
pub(crate) const VOID_OPCODES: [&str; 10] =
    ["store", "fence", "br", "switch", "indirectbr", "ret", "unreachable", "resume", "catchret", "cleanupret"];

/// The first line of a `define` or `declare`.
#[derive(Clone, Default)]
pub(crate) struct Signature<'a> {
    pub name: &'a str,
    pub before_name: Vec<Token<'a>>,
    pub parameters: Vec<Token<'a>>,
    pub after_parameters: Vec<Token<'a>>,
}

pub(crate) struct Definition<'a> {
    pub signature: Signature<'a>,
    /// Labels and instructions.
    pub statements: Vec<&'a str>,
}

#[derive(Default)]
pub(crate) struct Outline<'a> {
    pub text: &'a str,
    pub triple: Option<&'a str>,
    pub types: HashSet<&'a str>,
    pub definitions: Vec<Definition<'a>>,
    /// The kernels that older NVPTX IR names in metadata.
    pub annotated_kernels: HashSet<&'a str>,
    /// What follows the parameters of each function.
    function_attributes: HashMap<&'a str, Vec<Token<'a>>>,
    /// The contents of attribute groups and metadata tuples, by `#0` or `!0`.
    groups: HashMap<&'a str, Vec<Token<'a>>>,
}

impl<'a> Outline<'a> {
    pub fn read(text: &'a str) -> Result<Self, Error> {
        let mut outline = Self { text, ..Self::default() };
        let mut input = tokens(text).peekable();
        let mut line = Vec::new();
        while let Some(first) = input.next() {
            if first.is("define") {
                outline.read_definition(first, &mut input)?;
                continue;
            }
            line.clear();
            line.push(first);
            let continues = |token: &Token| token.depth > 0 || token.kind == Kind::Close || !token.starts_line;
            line.extend(std::iter::from_fn(|| input.next_if(|token| continues(token) && !token.is("define"))));
            if let Some(last) = line.last().filter(|last| last.depth > 0 || last.kind == Kind::Open) {
                let open = line.iter().rfind(|token| token.depth == 0).unwrap_or(last);
                return Err(Error::at(text, open.text, format!("this `{}` is never closed", open.text)));
            }
            outline.note(&line);
        }
        Ok(outline)
    }

    fn note(&mut self, line: &[Token<'a>]) {
        match line {
            [first, second, _, triple, ..] if first.is("target") && second.is("triple") => {
                self.triple = Some(triple.name());
            }
            [name, _, keyword, ..] if name.kind == Kind::Local && keyword.is("type") => {
                self.types.insert(name.name());
            }
            [first, ..] if first.is("declare") => {
                let signature = Signature::read(line).unwrap_or_default();
                self.function_attributes.insert(signature.name, signature.after_parameters);
            }
            [first, group, rest @ ..] if first.is("attributes") => {
                self.groups.insert(group.text, rest.to_vec());
            }
            [node, _, open, contents @ ..] if open.is("!{") => {
                if contents.iter().any(|token| token.is("!\"kernel\"")) {
                    let functions = contents.iter().filter(|token| token.kind == Kind::Global);
                    self.annotated_kernels.extend(functions.map(Token::name));
                }
                self.groups.insert(node.text, contents.to_vec());
            }
            _ => {}
        }
    }

    fn read_definition(&mut self, define: Token<'a>, input: &mut Peekable<Tokens<'a>>) -> Result<(), Error> {
        let invalid = |problem| Error::at(self.text, define.text, problem);
        // A brace before the name belongs to the result's type.
        let mut is_named = false;
        let opens_body = |token: &Token| {
            is_named |= token.kind == Kind::Global;
            is_named && token.depth == 0 && token.is("{")
        };
        let header: Vec<_> = input.by_ref().map_while(until(opens_body)).collect();
        let signature = Signature::read(&header).ok_or_else(|| invalid("this function has no name or parameters"))?;
        let statements = statements(self.text, input).ok_or_else(|| invalid("this function is never closed"))?;
        self.function_attributes.insert(signature.name, signature.after_parameters.clone());
        self.definitions.push(Definition { signature, statements });
        Ok(())
    }

    /// The contents of `#0` or `!0`.
    pub fn group(&self, name: &str) -> &[Token<'a>] {
        self.groups.get(name).map_or(&[], Vec::as_slice)
    }

    /// What follows the attribute `name`, which is looked for among `written` and in the groups that they name.
    pub fn attribute<'t>(&'t self, written: &'t [Token<'a>], name: &str) -> Option<&'t [Token<'a>]> {
        let groups = written.iter().filter(|token| token.kind == Kind::Hash).map(|token| self.group(token.text));
        let after_name = |list: &'t [Token<'a>]| Some(&list[1 + list.iter().position(|token| token.is(name))?..]);
        std::iter::once(written).chain(groups).find_map(after_name)
    }

    pub fn attributes_of(&self, function: &str) -> &[Token<'a>] {
        self.function_attributes.get(function).map_or(&[], Vec::as_slice)
    }
}

fn until<'a>(mut stops: impl FnMut(&Token) -> bool) -> impl FnMut(Token<'a>) -> Option<Token<'a>> {
    move |token| (!stops(&token)).then_some(token)
}

impl<'a> Signature<'a> {
    fn read(header: &[Token<'a>]) -> Option<Self> {
        let name = header.windows(2).position(|pair| pair[0].kind == Kind::Global && pair[1].is("("))?;
        let (parameters, after) = bracketed(header, name + 1);
        Some(Self {
            name: header[name].name(),
            before_name: header[..name].to_vec(),
            parameters: parameters.to_vec(),
            after_parameters: after.to_vec(),
        })
    }
}

/// Splits a body, and takes its closing brace.
fn statements<'a>(text: &'a str, input: &mut Peekable<Tokens<'a>>) -> Option<Vec<&'a str>> {
    let mut statements = Vec::new();
    let mut first = input.next()?;
    let mut last = first;
    while last.depth > 0 {
        let token = input.next()?;
        if token.depth == 0 || token.depth == 1 && starts_statement(last, token, input.peek()) {
            statements.push(span(text, first.text, last.text));
            first = token;
        }
        last = token;
    }
    Some(statements)
}

/// The language ignores line breaks, but they are the only sign of an instruction that we do not know.
fn starts_statement(previous: Token, token: Token, next: Option<&Token>) -> bool {
    match token.kind {
        _ if previous.kind == Kind::Label && previous.depth == 1 => true,
        Kind::Label => true,
        Kind::Local => next.is_some_and(|next| next.is("=")),
        Kind::Hash => token.text.starts_with("#dbg_"),
        Kind::Word if matches!(previous.text, "=" | "," | "tail" | "musttail" | "notail") => false,
        Kind::Word if matches!(token.text, "to" | "unwind" | "cleanup" | "catch" | "filter") => false,
        Kind::Word => token.starts_line || VOID_OPCODES.contains(&token.text) || matches!(token.text, "call" | "tail"),
        _ => false,
    }
}
