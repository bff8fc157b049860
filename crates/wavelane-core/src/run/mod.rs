//! Runs kernels: on the emulator, on the interpreter, or on a GPU through HIP.

mod arguments;
pub(crate) mod device;
pub(crate) mod dispatch;
mod emulation;
pub(crate) mod hip;
mod images;
pub(crate) mod interpreter;
pub(crate) mod profile;
mod table;
