//! Internal to Wavelane: finds divergence bugs in SPIR-V.
