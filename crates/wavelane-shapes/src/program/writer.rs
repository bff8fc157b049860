//! Collects assembly, and names its results, labels and constants.

use std::collections::BTreeSet;
use std::fmt;

#[derive(Clone, Copy)]
pub struct Id(u32);

impl fmt::Display for Id {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "%n{}", self.0)
    }
}

#[derive(Default)]
pub struct Writer {
    code: String,
    ids: u32,
    constants: BTreeSet<u32>,
}

impl Writer {
    pub fn id(&mut self) -> Id {
        self.ids += 1;
        Id(self.ids)
    }

    /// Adds instructions, in which `#7` stands for the 32-bit constant 7.
    pub fn add(&mut self, text: &str) {
        for after in text.split('#').skip(1) {
            let digits = after.split(|c: char| !c.is_ascii_digit()).next();
            self.constants.insert(digits.and_then(|digits| digits.parse().ok()).expect("a number follows #"));
        }
        self.code += &text.replace('#', "%c");
        self.code.push('\n');
    }

    /// Adds operations that `;` separates, and gives the last one's result. In each, `$` is the result of the one before.
    pub fn chain(&mut self, operations: &str) -> Id {
        for operation in operations.split(';') {
            let (previous, result) = (Id(self.ids), self.id());
            self.add(&format!("{result} = {}", operation.trim().replace('$', &previous.to_string())));
        }
        Id(self.ids)
    }

    /// The declarations of the constants, and then the code.
    pub fn finish(self) -> String {
        let constants = self.constants.iter().map(|number| format!("%c{number} = OpConstant %uint {number}\n"));
        constants.chain([self.code]).collect()
    }
}
