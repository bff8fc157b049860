//! Splits text into tokens, and tokens into the parts between commas and brackets.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    /// A keyword, a type or a number.
    Word,
    String,
    /// A word or a string before a colon.
    Label,
    /// `%name`.
    Local,
    /// `@name`.
    Global,
    /// `!name`, `!0` or `!"text"`.
    Metadata,
    /// `#0`, or a debug record such as `#dbg_value`.
    Hash,
    Open,
    Close,
    Mark,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Token<'a> {
    pub kind: Kind,
    pub text: &'a str,
    pub starts_line: bool,
    /// How many brackets are round it. A bracket is outside itself.
    pub depth: u32,
}

impl<'a> Token<'a> {
    /// The text without sigil, quotes and colon. Escapes stay as they are written.
    pub fn name(&self) -> &'a str {
        let text = match self.kind {
            Kind::Local | Kind::Global | Kind::Metadata | Kind::Hash => &self.text[1..],
            Kind::Label => &self.text[..self.text.len() - 1],
            _ => self.text,
        };
        text.trim_matches('"')
    }

    pub fn is(&self, text: &str) -> bool {
        self.text == text
    }
}

#[derive(Clone)]
pub(crate) struct Tokens<'a> {
    rest: &'a str,
    depth: u32,
}

pub(crate) fn tokens(text: &str) -> Tokens<'_> {
    Tokens { rest: text, depth: 0 }
}

/// The length of the word or quoted string at the start of `text`.
fn name_length(text: &str) -> usize {
    match text.strip_prefix('"') {
        Some(inside) => inside.find('"').map_or(text.len(), |end| end + 2),
        None => text.bytes().take_while(|byte| byte.is_ascii_alphanumeric() || b"-$._+\\".contains(byte)).count(),
    }
}

impl Tokens<'_> {
    /// Returns whether a line ends in what it skips.
    fn skip_blanks(&mut self) -> bool {
        let start = self.rest;
        loop {
            let rest = self.rest.trim_ascii_start();
            self.rest = if rest.starts_with(';') {
                &rest[rest.find('\n').unwrap_or(rest.len())..]
            } else if rest.starts_with("/*") {
                &rest[rest.find("*/").map_or(rest.len(), |end| end + 2)..]
            } else {
                self.rest = rest;
                return start[..start.len() - rest.len()].contains('\n');
            };
        }
    }
}

impl<'a> Iterator for Tokens<'a> {
    type Item = Token<'a>;

    fn next(&mut self) -> Option<Token<'a>> {
        let starts_line = self.skip_blanks();
        let (rest, first) = (self.rest, self.rest.chars().next()?);
        let named = |kind| (kind, 1 + name_length(&rest[1..]));
        let (kind, length) = match first {
            '%' => named(Kind::Local),
            '@' => named(Kind::Global),
            '#' => named(Kind::Hash),
            '!' if rest.starts_with("!{") => (Kind::Open, 2),
            '!' => named(Kind::Metadata),
            '(' | '[' | '{' | '<' => (Kind::Open, 1),
            ')' | ']' | '}' | '>' => (Kind::Close, 1),
            _ => match name_length(rest) {
                0 => (Kind::Mark, first.len_utf8()),
                length if rest[length..].starts_with(':') => (Kind::Label, length + 1),
                length => (if first == '"' { Kind::String } else { Kind::Word }, length),
            },
        };
        self.rest = &rest[length..];
        let depth = self.depth.saturating_sub(u32::from(kind == Kind::Close));
        self.depth = depth + u32::from(kind == Kind::Open);
        Some(Token { kind, text: &rest[..length], starts_line, depth })
    }
}

/// Where `part`, a slice of `text`, begins in it.
pub(crate) fn offset(text: &str, part: &str) -> usize {
    part.as_ptr().addr() - text.as_ptr().addr()
}

/// The slice of `text` from the start of `first` to the end of `last`.
pub(crate) fn span<'a>(text: &'a str, first: &str, last: &str) -> &'a str {
    &text[offset(text, first)..offset(text, last) + last.len()]
}

/// The parts between the outermost commas.
pub(crate) fn fields<'t, 'a>(tokens: &'t [Token<'a>]) -> impl Iterator<Item = &'t [Token<'a>]> {
    let depth = tokens.first().map(|token| token.depth);
    tokens.split(move |token| Some(token.depth) == depth && token.is(",")).filter(|field| !field.is_empty())
}

/// What is inside the bracket at `open`, and what follows its partner.
pub(crate) fn bracketed<'t, 'a>(tokens: &'t [Token<'a>], open: usize) -> (&'t [Token<'a>], &'t [Token<'a>]) {
    let rest = &tokens[open + 1..];
    let length = rest.iter().take_while(|token| token.depth > tokens[open].depth).count();
    (&rest[..length], rest.get(length + 1..).unwrap_or_default())
}
