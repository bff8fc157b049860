//! The words of one line, and the forms of numbers and strings.

use std::fmt::{self, Write};

/// A fault in a line, whose number the caller knows.
pub(super) type Result<T = ()> = std::result::Result<T, String>;

/// What is left of a line. Spaces separate words, and a comma is a word of its own.
#[derive(Clone, Copy, Debug)]
pub(super) struct Words<'a>(&'a str);

impl<'a> Words<'a> {
    /// A semicolon starts a comment.
    pub fn of(line: &'a str) -> Self {
        Words(line.split_once(';').map_or(line, |(code, _)| code).trim())
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn peek(&self) -> Option<&'a str> {
        let length = self.0.find(|c: char| c.is_whitespace() || c == ',').map_or(self.0.len(), |end| end.max(1));
        self.0.get(..length).filter(|word| !word.is_empty())
    }

    pub fn take_if(&mut self, is_wanted: impl FnOnce(&str) -> bool) -> Option<&'a str> {
        let word = self.peek().filter(|word| is_wanted(word))?;
        self.0 = self.0[word.len()..].trim_start();
        Some(word)
    }

    pub fn take(&mut self) -> Option<&'a str> {
        self.take_if(|_| true)
    }

    /// Takes the next word if it is this one.
    pub fn eat(&mut self, word: &str) -> bool {
        self.take_if(|next| next == word).is_some()
    }

    pub fn require(&mut self, what: &str) -> Result<&'a str> {
        self.take().ok_or_else(|| format!("the line ends where {what} should be"))
    }

    pub fn number(&mut self) -> Result<u32> {
        integer(self.require("a number")?)
    }

    /// The number after `key`, if that is the next word.
    pub fn number_after(&mut self, key: &str) -> Result<Option<u32>> {
        self.eat(key).then(|| self.number()).transpose()
    }

    pub fn finish(self) -> Result {
        self.peek().map_or(Ok(()), |word| Err(format!("`{word}` does not belong here")))
    }
}

/// A signed or unsigned word, in decimal or after `0x`.
pub(super) fn integer(text: &str) -> Result<u32> {
    let digits = text.strip_prefix(['-', '+']).unwrap_or(text);
    let size = digits.strip_prefix("0x").map_or_else(|| digits.parse(), |hex| u32::from_str_radix(hex, 16)).ok();
    let word = if text.starts_with('-') { size.filter(|&size| size <= 1 << 31).map(u32::wrapping_neg) } else { size };
    word.ok_or_else(|| format!("`{text}` is not a 32-bit number"))
}

/// An integer, or the bits of a 32-bit float.
pub(super) fn literal(text: &str) -> Result<u32> {
    let is_float = text.contains(['.', 'e']) && !text.contains("0x");
    text.parse().ok().filter(|_| is_float).map_or_else(|| integer(text), |float: f32| Ok(float.to_bits()))
}

/// Bytes as pairs of hexadecimal digits.
pub(super) fn bytes(text: &str) -> Result<Vec<u8>> {
    let byte = |at: usize| u8::from_str_radix(text.get(at..at + 2)?, 16).ok();
    let all: Option<_> = (0..text.len()).step_by(2).map(byte).collect();
    all.ok_or_else(|| format!("`{text}` is not pairs of hexadecimal digits"))
}

/// Writes a string as one word, with `\XX` for each byte that could split or end it.
pub(super) fn write_quoted(out: &mut impl Write, text: &str) -> fmt::Result {
    out.write_char('"')?;
    for byte in text.bytes() {
        if byte.is_ascii_graphic() && !b"\"\\,;".contains(&byte) {
            out.write_char(byte.into())?;
        } else {
            write!(out, "\\{byte:02x}")?;
        }
    }
    out.write_char('"')
}

pub(super) fn unquoted(word: &str) -> Result<String> {
    let fault = || format!("`{word}` is not a quoted name");
    let mut parts = word.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')).ok_or_else(fault)?.split('\\');
    let mut all = parts.next().unwrap_or_default().as_bytes().to_vec();
    for part in parts {
        let (escape, rest) = part.split_at_checked(2).ok_or_else(fault)?;
        all.extend(bytes(escape)?.into_iter().chain(rest.bytes()));
    }
    String::from_utf8(all).map_err(|_| fault())
}
