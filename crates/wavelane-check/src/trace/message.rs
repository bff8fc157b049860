//! A sentence that remembers which name it is about.

use std::ops::Range;

#[derive(PartialEq)]
pub(crate) struct Message {
    pub text: String,
    /// Where the name is in `text`, between its backticks.
    pub name: Option<Range<usize>>,
}

impl Message {
    pub fn about(before: &str, name: &str, after: &str) -> Self {
        let start = before.len() + 1;
        Self { text: format!("{before}`{name}`{after}"), name: Some(start..start + name.len()) }
    }

    /// A sentence that starts with `name` or, if there is none, with `otherwise`.
    pub fn starting_with(name: Option<&str>, otherwise: &str, rest: &str) -> Self {
        name.map_or_else(|| format!("{otherwise} {rest}").into(), |name| Self::about("", name, &format!(" {rest}")))
    }

    pub fn prepend(&mut self, text: &str) {
        self.text.insert_str(0, text);
        self.name = self.name.take().map(|name| name.start + text.len()..name.end + text.len());
    }
}

impl From<String> for Message {
    fn from(text: String) -> Self {
        Self { text, name: None }
    }
}

impl From<&str> for Message {
    fn from(text: &str) -> Self {
        text.to_owned().into()
    }
}
