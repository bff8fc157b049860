//! The checker's verdicts, against labelled shaders and against the interpreter.

mod against_interpreter;
mod labelled;
mod races;
mod remedies;
mod saved;
