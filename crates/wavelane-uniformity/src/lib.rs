//! Sound, near-linear uniformity analysis for any IR.
