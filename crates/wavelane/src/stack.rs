//! Gives recursive work the stack that it needs, however small the caller's is.

use std::{io, panic, thread};

/// Runs `work` on a thread with `bytes` of stack. The system backs only the part that is used.
pub(crate) fn with_stack<T: Send>(bytes: usize, work: impl FnOnce() -> T + Send) -> io::Result<T> {
    thread::scope(|scope| {
        let worker = thread::Builder::new().stack_size(bytes).spawn_scoped(scope, work)?;
        Ok(worker.join().unwrap_or_else(|payload| panic::resume_unwind(payload)))
    })
}
