//! Finds the source line of an instruction, and the comments that allow a rule there.

use std::cell::OnceCell;
use std::collections::HashMap;

use wavelane_spirv::Module;

use crate::{Line, Place, Rule, names};

pub(crate) struct Sources<'m> {
    module: &'m Module,
    /// By file name.
    lines: OnceCell<HashMap<&'m str, Vec<&'m str>>>,
}

impl<'m> Sources<'m> {
    pub fn new(module: &'m Module) -> Self {
        Self { module, lines: OnceCell::new() }
    }

    /// The file's name and the line's number.
    pub fn position(&self, offset: u32) -> Option<(&'m str, u32)> {
        self.module.nearest_location(offset).map(|location| (location.file.name.as_str(), location.line))
    }

    pub fn place(&self, offset: u32) -> Place {
        let line = self.module.nearest_location(offset).map(|location| Line {
            source: location.file.name.clone(),
            number: location.line,
            column: Some(location.column).filter(|&column| column > 0),
        });
        let function = self.module.function_at(offset).map(|function| names::of(self.module, function.id()));
        let instruction = self.module.disassemble(self.module.inst_at(offset));
        Place { function: function.unwrap_or_default(), instruction, offset, line }
    }

    fn text(&self, file: &str, number: u32) -> Option<&'m str> {
        let lines = self.lines.get_or_init(|| {
            let files = self.module.source_files().iter();
            files.filter_map(|file| Some((file.name.as_str(), file.text.as_ref()?.lines().collect()))).collect()
        });
        lines.get(file)?.get(number.checked_sub(1)? as usize).copied()
    }

    /// Whether `wavelane: allow(RULE, ...)` stands on the instruction's line, or in a comment alone on the line above.
    pub fn allows(&self, offset: u32, rule: Rule) -> bool {
        let Some((file, number)) = self.position(offset) else { return false };
        let above =
            self.text(file, number - 1).filter(|text| ["//", "/*"].iter().any(|it| text.trim_start().starts_with(it)));
        let lists = self.text(file, number).into_iter().chain(above).flat_map(|text| text.split("wavelane:").skip(1));
        let lists = lists.filter_map(|rest| Some(rest.trim_start().strip_prefix("allow(")?.split_once(')')?.0));
        lists.flat_map(|list| list.split(',')).any(|name| name.trim() == rule.name())
    }
}
