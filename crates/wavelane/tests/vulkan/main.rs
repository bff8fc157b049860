//! The Vulkan driver and `wavelane vulkan`, as a program and its user see them.
//!
//! Each test runs itself again under the command. With `WAVELANE_TEST_LOADER=1` it reaches the driver through the
//! system's loader, and otherwise it opens the driver itself.

#![cfg(unix)]
// Every call of Vulkan is unsafe, and its safety rules are the specification's.
#![allow(unsafe_code, clippy::missing_safety_doc)]

mod command;
mod command_buffers;
mod descriptors;
mod dispatches;
mod entry_points;
mod findings;
mod formats;
mod harness;
mod image_descriptors;
mod image_dispatches;
mod image_misuse;
mod image_transfers;
mod memory;
mod misuse;
mod objects;
mod physical_device;
mod pipelines;
mod random_transfers;
mod robustness;
mod synchronisation;
mod timestamps;
mod transfers;
