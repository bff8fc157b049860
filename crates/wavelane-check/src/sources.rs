//! Finds where an instruction is in the source text that its module embeds.

use std::cell::{OnceCell, RefCell};
use std::ops::Range;

use foldhash::HashMap;
use wavelane_spirv::Module;

use crate::{Line, LineIndex, Place, Rule, Span, allowances, names};

/// A line of more bytes, as a minifier writes, is not underlined whole.
const LONG_LINE: usize = 512;

pub(crate) struct Sources<'m> {
    module: &'m Module,
    /// By name.
    files: OnceCell<HashMap<&'m str, File<'m>>>,
    /// By file name, line and rule. Many instructions may share one long line.
    allowed: RefCell<HashMap<(&'m str, u32, Rule), bool>>,
}

struct File<'m> {
    lines: Vec<&'m str>,
    index: LineIndex,
}

impl<'m> Sources<'m> {
    pub fn new(module: &'m Module) -> Self {
        Self { module, files: OnceCell::new(), allowed: RefCell::default() }
    }

    /// The file's name and the line's number.
    pub fn position(&self, offset: u32) -> Option<(&'m str, u32)> {
        self.module.nearest_location(offset).map(|location| (location.file.name.as_str(), location.line))
    }

    /// The instruction at `offset`, on the line of the one at `shown_at`. Its span is `name`, if that is on the line.
    pub fn place(&self, offset: u32, shown_at: u32, name: Option<&str>) -> Place {
        let line = self.module.nearest_location(shown_at).map(|location| Line {
            source: location.file.name.clone(),
            number: location.line,
            column: Some(location.column).filter(|&column| column > 0),
        });
        let span = line.as_ref().and_then(|line| self.span(line, name));
        let function = self.module.function_at(offset).map(|function| names::of(self.module, function.id()));
        let instruction = self.module.disassemble(self.module.inst_at(offset));
        Place { function: function.unwrap_or_default(), instruction, offset, line, span }
    }

    fn span(&self, line: &Line, name: Option<&str>) -> Option<Span> {
        let file = self.file(&line.source)?;
        let (text, start) = (file.lines.get(line.number as usize - 1)?, file.index.start_of(line.number)?);
        let code = code_in(text, line.column);
        let found = name.and_then(|name| find_word(&text[code.clone()], name)).unwrap_or(0..code.len());
        Some(file.index.span(start + code.start + found.start..start + code.start + found.end))
    }

    fn file(&self, name: &str) -> Option<&File<'m>> {
        let files = self.files.get_or_init(|| {
            // Of several files with one name, the first counts.
            let files = self.module.source_files().iter().rev();
            let read = |text: &'m str| File { lines: text.lines().collect(), index: LineIndex::new(text) };
            files.filter_map(|file| Some((file.name.as_str(), read(file.text.as_ref()?)))).collect()
        });
        files.get(name)
    }

    /// Whether the source allows `rule` at an instruction.
    pub fn allows(&self, offset: u32, rule: Rule) -> bool {
        let Some((name, number)) = self.position(offset) else { return false };
        *self.allowed.borrow_mut().entry((name, number, rule)).or_insert_with(|| {
            let file = self.file(name).filter(|file| number as usize <= file.lines.len());
            file.is_some_and(|file| allowances::allows(&file.lines, number as usize - 1, rule))
        })
    }
}

/// The line without its indentation and its comment or, of a long line, the statement at `column`.
fn code_in(line: &str, column: Option<u32>) -> Range<usize> {
    let (mut start, mut code) = (0, line);
    if line.len() > LONG_LINE {
        start = line.floor_char_boundary(column.map_or(0, |column| column as usize - 1));
        code = &line[start..line.floor_char_boundary(start + LONG_LINE)];
        code = code.split_inclusive([';', '{']).next().unwrap_or(code);
    }
    let code = code.split("//").next().unwrap_or(code).trim_end();
    start + code.len() - code.trim_start().len()..start + code.len()
}

/// The first `name` that is not part of a longer word.
fn find_word(code: &str, name: &str) -> Option<Range<usize>> {
    let is_word = |c: char| c.is_alphanumeric() || c == '_';
    let mut matches = code.match_indices(name).map(|(at, _)| at..at + name.len());
    matches.find(|at| !at.is_empty() && !code[..at.start].ends_with(is_word) && !code[at.end..].starts_with(is_word))
}
