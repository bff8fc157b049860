//! The groups of invocations within which a value can be uniform.

use std::fmt;

/// A group of invocations. The scopes do not form a chain: a subgroup may span primitives, and a primitive subgroups.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Scope {
    /// One draw, dispatch or ray-tracing command.
    Command,
    /// One workgroup or, in a tessellation control shader, one patch.
    Workgroup,
    /// The fragments of one primitive.
    Primitive,
    /// The lanes that run in step.
    Subgroup,
    /// Four neighbours.
    Quad,
}

impl Scope {
    pub(crate) const ALL: [Self; 5] = [Self::Command, Self::Workgroup, Self::Primitive, Self::Subgroup, Self::Quad];

    /// The name in lower case.
    pub fn name(self) -> &'static str {
        match self {
            Self::Command => "command",
            Self::Workgroup => "workgroup",
            Self::Primitive => "primitive",
            Self::Subgroup => "subgroup",
            Self::Quad => "quad",
        }
    }

    /// Whether each group of `other` lies within one group of `self`.
    pub fn contains(self, other: Self) -> bool {
        self == other
            || matches!((self, other), (Self::Command, _) | (_, Self::Quad) | (Self::Workgroup, Self::Subgroup))
    }

    /// The scope that a SPIR-V scope operand asks for. Nothing wider than a workgroup executes together.
    pub(crate) fn from_spirv(value: u64) -> Option<Self> {
        match spirv::Scope::from_u32(value.try_into().ok()?)? {
            spirv::Scope::Subgroup => Some(Self::Subgroup),
            spirv::Scope::Invocation => None,
            _ => Some(Self::Workgroup),
        }
    }
}

impl fmt::Display for Scope {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

/// The scopes within which something is uniform. It displays as `uniform`, `uniform per workgroup`, and so on down to
/// `divergent`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Uniformity(u8);

impl Uniformity {
    /// Uniform within every scope.
    pub const EVERYWHERE: Self = Self((1 << Scope::ALL.len()) - 1);

    /// Whether it is uniform within `scope`.
    pub fn is_within(self, scope: Scope) -> bool {
        self.0 & 1 << scope as u8 != 0
    }

    /// The widest scope, or `None` if it is divergent. A primitive counts as wider than a subgroup.
    pub fn widest(self) -> Option<Scope> {
        Scope::ALL.into_iter().find(|&scope| self.is_within(scope))
    }

    /// What holds of both.
    pub fn and(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }

    pub(crate) fn of(scopes: impl Iterator<Item = Scope>) -> Self {
        Self(scopes.fold(0, |bits, scope| bits | 1 << scope as u8))
    }

    pub(crate) fn remove(&mut self, lost: Self) {
        self.0 &= !lost.0;
    }
}

impl fmt::Display for Uniformity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.widest() {
            Some(Scope::Command) => f.pad("uniform"),
            Some(scope) => f.pad(&format!("uniform per {scope}")),
            None => f.pad("divergent"),
        }
    }
}
