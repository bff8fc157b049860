//! `#line` directives, after which a module's line numbers are no longer those of its embedded text.

/// `text` with each line moved to the number that it goes by. Of two with one number the later stays, since what
/// comes first is usually a generated preamble. Lines that go by another file's name are left out.
pub(crate) fn apply(text: &str, name: &str) -> String {
    if !text.lines().any(|line| directive(line).is_some()) {
        return text.to_owned();
    }
    let (mut lines, mut number, mut is_ours) = (Vec::new(), 1, true);
    for line in text.lines() {
        if let Some((next, file)) = directive(line) {
            (number, is_ours) = (next, file.map_or(is_ours, |file| file == name));
            continue;
        }
        // The bound keeps the result's size in step with the text's.
        if is_ours && (1..=text.len()).contains(&number) {
            lines.resize(lines.len().max(number), "");
            lines[number - 1] = line;
        }
        number = number.saturating_add(1);
    }
    lines.join("\n")
}

/// The number of the next line, and the file's name if one is given.
fn directive(line: &str) -> Option<(usize, Option<&str>)> {
    let rest = line.trim_start().strip_prefix('#')?.trim_start().strip_prefix("line")?;
    Some((rest.split_whitespace().next()?.parse().ok()?, rest.split('"').nth(1)))
}

#[test]
fn lines_move_to_their_numbers() {
    let text = "top\n#line 1\none\n# line 4\nfour\n#line 2 \"b.h\"\ntheirs\n#line 3 \"a\"\nthree\n#line 9999999\nfar";
    assert_eq!(apply(text, "a"), "one\n\nthree\nfour");
}
