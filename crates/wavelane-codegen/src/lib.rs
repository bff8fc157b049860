//! Internal to Wavelane: turns its IR into AMD code objects.

pub mod finish;
