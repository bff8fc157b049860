//! Signs of life during long work. They draw only if standard error is a terminal, and clear themselves.

use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use indicatif::ProgressBar;

/// Work that ends sooner than this shows no progress.
pub const PATIENCE: Duration = Duration::from_millis(300);

/// Shows a spinner and the time so far, for work whose length is not known.
pub fn with_spinner<T>(doing: &str, work: impl FnOnce() -> T) -> T {
    let (working, finished) = mpsc::channel::<()>();
    thread::scope(|scope| {
        // Without the memory for a thread, the work goes on unannounced.
        let _ = thread::Builder::new().spawn_scoped(scope, move || {
            let spinner = ProgressBar::new_spinner();
            while finished.recv_timeout(PATIENCE) == Err(RecvTimeoutError::Timeout) {
                spinner.set_message(format!("{doing} for {} s", spinner.elapsed().as_secs()));
                spinner.tick();
            }
            spinner.finish_and_clear();
        });
        let _working = working;
        work()
    })
}
