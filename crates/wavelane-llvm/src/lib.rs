//! Internal to Wavelane: reads LLVM IR text for the uniformity analysis.
