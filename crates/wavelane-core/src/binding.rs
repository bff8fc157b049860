//! Where a buffer, an image or a sampler is bound.

use std::fmt;
use std::str::FromStr;

use crate::Error;

/// Where a buffer, an image or a sampler is bound. As text it is `[SET.]BINDING`, then `[ELEMENT]` in brackets for one of an array.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Binding {
    /// The descriptor set.
    pub set: u32,
    /// The binding's number in the set.
    pub binding: u32,
    /// The index in an array, or 0.
    pub element: u32,
}

impl Binding {
    /// A single resource, or the first of an array.
    pub const fn new(set: u32, binding: u32) -> Self {
        Self { set, binding, element: 0 }
    }
}

/// A binding of set 0.
impl From<u32> for Binding {
    fn from(binding: u32) -> Self {
        Self::new(0, binding)
    }
}

impl fmt::Display for Binding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}", self.set, self.binding)?;
        if self.element == 0 { Ok(()) } else { write!(f, "[{}]", self.element) }
    }
}

impl FromStr for Binding {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let (name, element) = text.strip_suffix(']').and_then(|rest| rest.split_once('[')).unwrap_or((text, "0"));
        let (set, binding) = name.split_once('.').unwrap_or(("0", name));
        match [set, binding, element].map(str::parse) {
            [Ok(set), Ok(binding), Ok(element)] => Ok(Self { set, binding, element }),
            _ => Err(Error::dispatch(format_args!("`{text}` is not a binding, such as 1, 0.1 or 0.1[2]"))),
        }
    }
}
