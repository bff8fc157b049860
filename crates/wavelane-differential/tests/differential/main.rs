//! Differential tests. `docs/testing.md` lists the environment variables that steer them.

#![expect(clippy::print_stdout, reason = "a sweep reports its counts")]

mod case;
mod corpus;
mod families;
mod features;
mod fuzz;
mod golden;
mod inputs;
mod llama;
mod mixed;
mod random_kernels;
mod settings;
mod subgroups;
mod tools;
