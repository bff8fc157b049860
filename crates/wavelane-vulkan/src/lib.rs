//! A Vulkan 1.3 compute driver on a [`wavelane::Device`]. `docs/vulkan.md` is its manual.
//!
//! `api` is the C boundary, and the only place with `unsafe`: it turns pointers and handles into Rust values, and
//! catches panics. The other modules are Vulkan's objects.

mod api;
mod commands;
mod descriptors;
mod device;
mod failure;
mod gpu;
mod images;
mod journal;
mod memory;
mod pipeline;
mod query;
mod queue;
mod settings;
mod sync;
mod threads;
