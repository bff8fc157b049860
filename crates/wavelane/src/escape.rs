//! Makes text from a shader safe to print. The command shares this, but it is not part of the stable API.

use wavelane_spirv::raw::{is_unprintable, one_line};

/// Lines that can neither drive a terminal nor command a CI runner. Names in them must have been through [`one_line`].
pub fn printable(text: &str) -> String {
    without_commands(&text.split('\n').map(one_line).collect::<Vec<_>>().join("\n"))
}

/// A name or a line of source, escaped and made [`printable`].
pub fn printable_line(text: impl std::fmt::Display) -> String {
    without_commands(&one_line(text))
}

/// GitHub's runner obeys a line that starts with `::`, or that holds `##[`.
pub fn without_commands(text: &str) -> String {
    let defuse = |line: &str| match line.trim_start().starts_with("::") {
        true => line.replacen("::", "\\::", 1),
        false => line.to_owned(),
    };
    text.split_inclusive('\n').map(defuse).collect::<String>().replace("##[", "##\\[")
}

/// JSON that means the same, and is as harmless as [`printable`] text. `serde_json` escapes only what JSON demands.
pub fn printable_json(json: &str) -> String {
    let mut text = String::with_capacity(json.len());
    for c in json.chars() {
        if is_unprintable(c) && c != '\n' || c == '[' && text.ends_with("##") {
            text += &format!("\\u{:04x}", u32::from(c));
        } else {
            text.push(c);
        }
    }
    text
}
