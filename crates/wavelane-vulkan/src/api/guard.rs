//! Turns a failure or a panic into a message and a return value.

use std::panic::{AssertUnwindSafe, catch_unwind};

use ash::vk;

use crate::failure::{Failure, Result};
use crate::journal;

/// What a body gives, for an entry point that returns `R`.
pub trait Returns<R> {
    fn returned(outcome: std::result::Result<Self, vk::Result>) -> R
    where
        Self: Sized;
}

impl Returns<vk::Result> for () {
    fn returned(outcome: std::result::Result<(), vk::Result>) -> vk::Result {
        outcome.err().unwrap_or(vk::Result::SUCCESS)
    }
}

impl Returns<vk::Result> for vk::Result {
    fn returned(outcome: std::result::Result<Self, vk::Result>) -> vk::Result {
        outcome.unwrap_or_else(|code| code)
    }
}

/// These have no way to tell the program of a failure.
macro_rules! returns_default {
    ($($type:ty),*) => {$(
        impl Returns<$type> for $type {
            fn returned(outcome: std::result::Result<Self, vk::Result>) -> Self {
                outcome.unwrap_or_default()
            }
        }
    )*};
}
returns_default!((), u32, u64, vk::PFN_vkVoidFunction);

pub fn guard<R, T: Returns<R>>(name: &str, body: impl FnOnce() -> Result<T>) -> R {
    let panicked = |_| Err(Failure::new(vk::Result::ERROR_UNKNOWN, "a bug in Wavelane: the driver panicked"));
    let outcome = catch_unwind(AssertUnwindSafe(body)).unwrap_or_else(panicked);
    T::returned(outcome.map_err(|failure| report(name, failure)))
}

pub fn report(name: &str, Failure { code, message }: Failure) -> vk::Result {
    if let Some(message) = message {
        let _ = catch_unwind(|| journal::refuse(format!("{name}: {message}")));
    }
    code
}
