//! Differential tests. `docs/testing.md` lists the environment variables that steer them.

#![expect(clippy::print_stdout, reason = "a sweep reports its counts")]

mod aco_binaries;
mod aco_images;
mod aco_matrices;
mod assembly;
mod barrier_mutants;
mod beside_aco;
mod bounds;
mod carried;
mod case;
mod corpus;
mod errata;
mod families;
mod features;
mod fuzz;
mod golden;
mod images;
mod inputs;
mod llama;
mod loops_and_arrays;
mod matrices;
mod mixed;
mod precision;
mod random_kernels;
mod regressions;
mod robust;
mod settings;
mod small_floats;
mod subgroups;
mod text;
mod tools;
