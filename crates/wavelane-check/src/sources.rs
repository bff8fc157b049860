//! Finds the source line of an instruction.

use std::cell::OnceCell;
use std::collections::HashMap;

use wavelane_spirv::Module;

use crate::{Line, Place, Rule, allowances, names};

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

    fn lines(&self) -> &HashMap<&'m str, Vec<&'m str>> {
        self.lines.get_or_init(|| {
            let files = self.module.source_files().iter();
            files.filter_map(|file| Some((file.name.as_str(), file.text.as_ref()?.lines().collect()))).collect()
        })
    }

    /// Whether the source allows `rule` at an instruction.
    pub fn allows(&self, offset: u32, rule: Rule) -> bool {
        let Some((file, number)) = self.position(offset) else { return false };
        let lines = self.lines().get(file).filter(|lines| number as usize <= lines.len());
        lines.is_some_and(|lines| allowances::allows(lines, number as usize - 1, rule))
    }
}
