//! The passes' names, and which optimisations a compile runs.

use crate::{PassControl, PassName};

const fn required(name: &'static str) -> PassName {
    PassName { name, is_optional: false }
}

const fn optional(name: &'static str) -> PassName {
    PassName { name, is_optional: true }
}

/// The optimiser's passes, in order.
pub const PASSES: &[PassName] = &[
    required("import"),
    optional("simplify"),
    optional("cse"),
    optional("unroll"),
    optional("flatten"),
    required("slots"),
    optional("pack"),
    optional("group-checks"),
    required("expand-checks"),
    optional("drop-shared"),
    optional("share-offsets"),
    optional("hoist"),
    optional("merge"),
];

/// Whether each optional pass runs. It is looked up once, since the builder asks at every instruction.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Enabled {
    /// Without this, only operations on constants are simplified.
    pub simplify: bool,
    pub cse: bool,
    pub unroll: bool,
    pub flatten: bool,
    pub pack: bool,
    pub group_checks: bool,
    pub drop_shared: bool,
    pub share_offsets: bool,
    pub hoist: bool,
    pub merge: bool,
}

impl Enabled {
    pub fn by(control: &PassControl) -> Self {
        Self {
            simplify: control.is_enabled("simplify"),
            cse: control.is_enabled("cse"),
            unroll: control.is_enabled("unroll"),
            flatten: control.is_enabled("flatten"),
            pack: control.is_enabled("pack"),
            group_checks: control.is_enabled("group-checks"),
            drop_shared: control.is_enabled("drop-shared"),
            share_offsets: control.is_enabled("share-offsets"),
            hoist: control.is_enabled("hoist"),
            merge: control.is_enabled("merge"),
        }
    }
}
