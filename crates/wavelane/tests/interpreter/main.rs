//! What the interpreter must refuse, and what it must not.

mod common;
mod dispatch;
mod floats;
mod image_faults;
mod image_kernel;
mod images;
mod matrices;
mod matrix_faults;
mod matrix_kernel;
mod numbers;
mod races;
mod sampling;
mod script;
mod tables;
mod types;
mod undefined;
