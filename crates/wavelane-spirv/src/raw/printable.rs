//! Keeps a module's names and source, which a stranger may have written, from acting on whatever shows them.

use std::fmt::Display;

/// Whether `c` can drive a terminal, start a line, or reorder the text round it. A tab cannot.
pub fn is_unprintable(c: char) -> bool {
    c.is_control() && c != '\t' || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// `text` with each unprintable character, line ends among them, as an escape such as `\n` or `\u{1b}`.
pub fn one_line(text: impl Display) -> String {
    let text = text.to_string();
    if !text.contains(is_unprintable) {
        return text;
    }
    let mut line = String::new();
    for c in text.chars() {
        if is_unprintable(c) { line.extend(c.escape_default()) } else { line.push(c) }
    }
    line
}
