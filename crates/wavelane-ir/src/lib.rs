//! Internal to Wavelane: the compiler's SSA form, its import and its optimiser.
