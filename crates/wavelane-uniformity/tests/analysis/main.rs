//! Tests of the analysis through its public API, on a toy IR.

mod generate;
mod lanes;
mod naive;
mod program;
mod properties;
mod queries;
