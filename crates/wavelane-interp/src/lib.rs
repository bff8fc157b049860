//! Internal to Wavelane: a reference interpreter for SPIR-V.
