//! The machine IR as text.
//!
//! ```text
//! target gfx1100 wave32
//! form ssa
//! b0:
//!   %0:v1 = launch {register:0}
//!   %1:v2 = collect %0, 0                 ; a value of two VGPRs
//!   lanes b1(%2 = %1[0])                  ; the lanes pass a slice to a parameter
//! b1(%2:v1):
//!   %3:s1.vcc = v_cmp_eq_u32 4, %2        ; a mask, which prefers VCC
//!   wave end
//! ```
//!
//! A definition gives the value's class (`s`, `v`, or `w` for the whole wave) and length. Variables start with `$` in
//! place of `%`, and allocated registers end in their place, as in `%1@v4`. Physical code has only the places. A block
//! with no `wave` line falls through. The text leaves out where in the SPIR-V each instruction came from.

mod operands;
mod parse;
mod print;

pub use parse::ParseError;
use wavelane_isa::Scope;

use super::{Class, Form, Kind};

const FORMS: [(Form, &str); 6] = [
    (Form::Ssa, "ssa"),
    (Form::Legal, "legal"),
    (Form::Scheduled, "scheduled"),
    (Form::OutOfSsa, "out-of-ssa"),
    (Form::Allocated, "allocated"),
    (Form::Physical, "physical"),
];
const REGISTER_CLASSES: [(Class, &str); 3] = [(Class::Scalar, "s"), (Class::Vector, "v"), (Class::WholeWave, "w")];
const NAMED_OPERANDS: [(Class, &str); 4] =
    [(Class::Exec, "exec"), (Class::Null, "null"), (Class::Undef, "undef"), (Class::None, "_")];
const NUMBERED_OPERANDS: [(Class, &str); 5] = [
    (Class::Ttmp, "ttmp"),
    (Class::Array, "array"),
    (Class::ScalarSlot, "sslot"),
    (Class::VectorSlot, "vslot"),
    (Class::Argument, "argument"),
];
const SCOPES: [(Scope, &str); 4] =
    [(Scope::Wave, "wave"), (Scope::Workgroup, "workgroup"), (Scope::Device, "device"), (Scope::System, "system")];
/// The pseudo instructions that carry nothing but operands.
const PSEUDOS: [(Kind, &str); 7] = [
    (Kind::Copy, "copy"),
    (Kind::Collect, "collect"),
    (Kind::Undefined, "undefined"),
    (Kind::ConstantAddress, "constant_address"),
    (Kind::Barrier, "barrier"),
    (Kind::Move, "move"),
    (Kind::Opaque, "opaque"),
];
/// Kinds that are written as an attribute of the hardware's instruction.
const MARKS: [(Kind, &str); 5] = [
    (Kind::Effect, "effect"),
    (Kind::Load { is_constant: false }, "kept"),
    (Kind::Load { is_constant: true }, "constant"),
    (Kind::Flip, "flip"),
    (Kind::LoadArguments, "arguments"),
];
const AXES: [&str; 3] = ["x", "y", "z"];

fn name_of<T: PartialEq>(table: &[(T, &'static str)], wanted: T) -> Option<&'static str> {
    table.iter().find(|(item, _)| *item == wanted).map(|&(_, name)| name)
}

fn named<T: Copy>(table: &[(T, &str)], wanted: &str) -> Option<T> {
    table.iter().find(|&&(_, name)| name == wanted).map(|&(item, _)| item)
}
