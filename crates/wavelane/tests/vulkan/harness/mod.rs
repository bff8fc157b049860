//! What the tests share: a way to run under the command, and short forms of Vulkan's long calls.

mod buffer;
mod commands;
#[allow(dead_code)]
#[path = "../../cli/common.rs"]
mod common;
mod digits;
mod gpu;
mod image;
mod instance;
mod pipeline;
mod program;
mod set;
pub mod shaders;

pub use buffer::Buffer;
pub use commands::PATIENCE;
pub use common::{Folder, Run};
pub use digits::Digits;
pub use gpu::{Gpu, Robustness};
pub use image::{GENERAL, Image, extent, image_info, offset, with_usage};
pub use instance::{Instance, has_loader};
pub use pipeline::{Pipeline, constants};
pub use program::{ENGINES, Program, driver, on_emulator, on_every_engine, on_every_engine_with_images, with_images};
pub use set::{STORAGE, Set, UNIFORM, write, write_images};
