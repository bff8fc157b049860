//! The C boundary. Each entry point's safety rules are its "Valid Usage" in the Vulkan specification.
//!
//! Pointers are trusted, as they must be. Handles are not: each is looked up, so a stale one gives an error.

#![allow(unsafe_code)]

/// Defines a file's entry points and their table, `ENTRY_POINTS`. A body may use `?`, and is checked against the type
/// that `ash` has for its name.
macro_rules! entry_points {
    ($(fn $name:ident($($parameter:tt: $type:ty),* $(,)?) $(-> $result:ty)? $body:block)*) => {
        pub const ENTRY_POINTS: &[$crate::api::EntryPoint] = &[$({
            #[allow(non_snake_case, unused_unsafe)]
            unsafe extern "system" fn $name($($parameter: $type),*) $(-> $result)? {
                // SAFETY: the program keeps to the specification, so its pointers are to what their types say.
                $crate::api::guard::guard(stringify!($name), || Ok(unsafe { $body }))
            }
            let checked: pastey::paste!(ash::vk::[<PFN_ $name>]) = $name;
            (stringify!($name), checked as *const ())
        }),*];
    };
}

mod command_buffers;
mod commands;
mod descriptors;
mod device;
mod float_mode;
mod graphics;
mod guard;
mod handles;
mod image_commands;
mod images;
mod instance;
mod loader;
mod memory;
pub mod newer;
mod objects;
mod physical_device;
mod pipeline_executables;
mod pipelines;
mod pointers;
mod queries;
mod queues;
mod render_passes;
mod surfaces;
mod swapchains;
mod sync;
mod updates;

pub use float_mode::reset_float_mode;
pub use pointers::Chain;

/// A name, and a function of the type that Vulkan gives that name.
type EntryPoint = (&'static str, *const ());

/// Objects are allocated by Rust, which the specification allows.
type Allocator<'a> = *const ash::vk::AllocationCallbacks<'a>;
