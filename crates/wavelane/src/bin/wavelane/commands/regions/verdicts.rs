//! Each branch's uniformity.

use std::collections::HashMap;
use std::fmt;

use wavelane_spirv::Id;

use super::outline::Block;

#[derive(Clone, Copy, PartialEq)]
pub enum Verdict {
    /// With the name of the widest scope within which all invocations go the same way.
    Uniform(&'static str),
    Divergent,
}

/// By the label of the block that the branch ends.
#[derive(Default)]
pub struct Verdicts(HashMap<Id, Verdict>);

impl Verdicts {
    pub fn of(&self, block: &Block<'_>) -> Option<Verdict> {
        self.0.get(&block.raw.label()).copied()
    }
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Uniform(scope) => write!(f, "{scope}-uniform"),
            Self::Divergent => f.write_str("divergent"),
        }
    }
}
