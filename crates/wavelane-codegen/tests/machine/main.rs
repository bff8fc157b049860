//! Tests of the machine IR, its verifier, the register allocator and its checker.

mod checker;
mod generate;
mod growth;
mod random;
mod text;
mod tuples;
mod verifier;

use wavelane_codegen::machine::Code;
use wavelane_codegen::{Backend, Options};
use wavelane_ir::PassControl;

#[track_caller]
fn parse(text: &str) -> Code {
    text.parse().unwrap_or_else(|error| panic!("{error}\n{text}"))
}

/// Takes code through allocation, with the verifier and the checker on.
fn allocate(code: Code, force_spills: bool, disable: &[&str]) -> Result<Code, wavelane_codegen::Error> {
    let (mut backend, options) = (Backend::default(), Options { force_spills, ..Options::new(code.target) });
    let disable = disable.iter().map(|&name| name.into()).collect();
    backend.code = code;
    backend.allocate(&options, &mut PassControl { verify: true, disable, ..PassControl::default() })?;
    Ok(backend.code)
}
