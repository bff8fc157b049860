//! Parts of a source text, by bytes and by lines and columns.

use std::ops::Range;

/// The part of a source text to underline.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Span {
    /// Its first character.
    pub start: Position,
    /// Just after its last character.
    pub end: Position,
    /// The same in Wavelane's copy of the text, whose line ends may differ from the file's.
    pub bytes: Range<usize>,
}

/// A point in a source text.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Position {
    /// From 1.
    pub line: u32,
    /// From 1, in UTF-16 code units, as SARIF and the Language Server Protocol count.
    pub column: u32,
}

/// Turns byte offsets in a text into lines and columns, in logarithmic time.
pub struct LineIndex {
    line_starts: Vec<usize>,
    /// For each character beyond ASCII: the offset after it, and how many more bytes than UTF-16 units precede that.
    surpluses: Vec<(usize, usize)>,
}

impl LineIndex {
    /// Only `\n` ends a line.
    pub fn new(text: &str) -> Self {
        let line_starts = [0].into_iter().chain(text.match_indices('\n').map(|(at, _)| at + 1)).collect();
        let surpluses = text.char_indices().filter(|(_, c)| !c.is_ascii()).scan(0, |surplus, (at, c)| {
            *surplus += c.len_utf8() - c.len_utf16();
            Some((at + c.len_utf8(), *surplus))
        });
        Self { line_starts, surpluses: surpluses.collect() }
    }

    /// The line that holds `offset`, from 1, and the offset at which it starts.
    pub fn line_of(&self, offset: usize) -> (u32, usize) {
        let line = self.line_starts.partition_point(|&start| start <= offset);
        (line as u32, self.line_starts[line - 1])
    }

    /// The offset at which a line starts.
    pub fn start_of(&self, line: u32) -> Option<usize> {
        self.line_starts.get(line.checked_sub(1)? as usize).copied()
    }

    /// Both ends of `bytes` must lie between characters.
    pub fn span(&self, bytes: Range<usize>) -> Span {
        Span { start: self.position(bytes.start), end: self.position(bytes.end), bytes }
    }

    fn position(&self, offset: usize) -> Position {
        let units_before = |offset: usize| {
            let earlier = &self.surpluses[..self.surpluses.partition_point(|&(end, _)| end <= offset)];
            offset - earlier.last().map_or(0, |&(_, surplus)| surplus)
        };
        let (line, start) = self.line_of(offset);
        Position { line, column: (1 + units_before(offset) - units_before(start)) as u32 }
    }
}

#[test]
fn every_position_agrees_with_counting_from_the_start() {
    let text = "a\u{e9}\n\n\u{20ac}b\u{1f600}c\r\n\u{1f600}";
    let index = LineIndex::new(text);
    for offset in (0..=text.len()).filter(|&offset| text.is_char_boundary(offset)) {
        let lines: Vec<_> = text[..offset].split('\n').collect();
        let column = 1 + lines[lines.len() - 1].encode_utf16().count() as u32;
        assert_eq!(index.position(offset), Position { line: lines.len() as u32, column });
    }
}
