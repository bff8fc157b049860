//! The builder and the passes, tested on programs that are built by hand or at random.

mod division;
mod extremes;
mod growth;
mod machine;
mod programs;
mod random;
mod rules;
mod text;
mod verifier;
