//! Keeps calls away from HIP once the process has begun to exit.
//!
//! HIP tears itself down in a static destructor. A program's own destructors run later if they were registered before
//! HIP was loaded, and they often release Vulkan objects. Other threads run on too.

#![allow(unsafe_code)]

use std::ffi::c_int;
use std::sync::Once;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::time::{Duration, Instant};

/// How long an exit waits for calls in progress. One may never end, as on a hung kernel or in the child of a fork.
const PATIENCE: Duration = Duration::from_secs(5);

static IS_EXITING: AtomicBool = AtomicBool::new(false);
static CALLS: AtomicUsize = AtomicUsize::new(0);

unsafe extern "C" {
    safe fn atexit(handler: extern "C" fn()) -> c_int;
}

extern "C" fn end_calls() {
    IS_EXITING.store(true, SeqCst);
    let start = Instant::now();
    while CALLS.load(SeqCst) > 0 && start.elapsed() < PATIENCE {
        std::thread::sleep(Duration::from_millis(1));
    }
}

/// Call this after loading HIP: handlers run newest first, so ours then comes before HIP's.
pub fn watch() {
    static ONCE: Once = Once::new();
    ONCE.call_once(|| _ = atexit(end_calls));
}

pub fn unless_exiting<T>(call: impl FnOnce() -> T) -> Option<T> {
    CALLS.fetch_add(1, SeqCst);
    let result = (!IS_EXITING.load(SeqCst)).then(call);
    CALLS.fetch_sub(1, SeqCst);
    result
}
