//! Loads an HSA code object as a runtime would. The bytes are untrusted.

mod bare;
mod descriptor;
mod elf;
mod metadata;

use std::sync::{Arc, OnceLock};

use wavelane_isa::Target;

use crate::Error;
use crate::program::Program;
pub use bare::BareShader;
pub(crate) use descriptor::{Descriptor, Preload};
pub(crate) use elf::Image;

/// A loaded code object.
#[derive(Debug, Clone)]
pub struct CodeObject {
    kernels: Vec<Kernel>,
}

/// One kernel of a [`CodeObject`], as its metadata describes it.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Kernel {
    pub name: String,
    pub arguments: Vec<Argument>,
    pub kernarg_bytes: u32,
    pub wave_size: u32,
    /// The only workgroup size that the kernel accepts, if it has one.
    pub required_group_size: Option<[u32; 3]>,
    pub max_group_items: u32,
    pub(crate) descriptor: Descriptor,
    pub(crate) image: Arc<Image>,
    /// Made by the first launch, and shared with clones.
    pub(crate) program: Arc<OnceLock<Program>>,
}

impl Kernel {
    pub fn target(&self) -> &'static Target {
        self.descriptor.target
    }
}

/// A range of the kernel's argument bytes.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Argument {
    pub name: Option<String>,
    /// The metadata's `.value_kind`, such as `global_buffer`, `by_value` or `hidden_block_count_x`.
    pub kind: String,
    pub offset: u32,
    pub size: u32,
}

impl CodeObject {
    pub fn parse(bytes: &[u8]) -> Result<Self, Error> {
        let kernels = elf::Elf::parse(bytes).and_then(|elf| metadata::kernels(&elf));
        Ok(Self { kernels: kernels.map_err(Error::CodeObject)? })
    }

    /// The kernels, of which there is at least one.
    pub fn kernels(&self) -> &[Kernel] {
        &self.kernels
    }

    pub fn kernel(&self, name: &str) -> Option<&Kernel> {
        self.kernels.iter().find(|kernel| kernel.name == name)
    }
}
