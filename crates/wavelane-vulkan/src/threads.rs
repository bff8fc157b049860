//! The driver's own threads. A program's may have a small stack, or flush denormals, as `-ffast-math` has them do.

use std::thread::{self, JoinHandle};
use std::{io, panic};

use ash::vk;

use crate::api::reset_float_mode;
use crate::failure::{Failure, Result};

/// The system backs only the part that is used.
const STACK_BYTES: usize = 8 << 20;

fn builder() -> thread::Builder {
    thread::Builder::new().name("wavelane".into()).stack_size(STACK_BYTES)
}

fn refused(error: io::Error) -> Failure {
    Failure::new(vk::Result::ERROR_OUT_OF_HOST_MEMORY, format!("cannot start a thread: {error}"))
}

fn with_default_mode<T>(work: impl FnOnce() -> T) -> impl FnOnce() -> T {
    || {
        reset_float_mode();
        work()
    }
}

pub fn spawn(work: impl FnOnce() + Send + 'static) -> Result<JoinHandle<()>> {
    builder().spawn(with_default_mode(work)).map_err(refused)
}

/// Does work that compiles, and waits for it.
pub fn run<T: Send>(work: impl FnOnce() -> Result<T> + Send) -> Result<T> {
    thread::scope(|scope| {
        let worker = builder().spawn_scoped(scope, with_default_mode(work)).map_err(refused)?;
        worker.join().unwrap_or_else(|payload| panic::resume_unwind(payload))
    })
}
