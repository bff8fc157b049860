//! One dispatch of a kernel.

use crate::{Error, Kernel, Memory, Profile};

/// The grid and the arguments of one dispatch.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Launch<'a> {
    /// Workgroups in each dimension.
    pub groups: [u32; 3],
    /// Work-items in each dimension of a workgroup.
    pub group_size: [u32; 3],
    /// The explicit arguments, laid out as [`Kernel::arguments`] says. The launch fills in the hidden ones.
    pub kernarg: &'a [u8],
    /// LDS on top of what the kernel declares.
    pub dynamic_lds_bytes: u32,
    /// The most instructions that all waves together may execute.
    pub step_limit: u64,
}

impl<'a> Launch<'a> {
    pub const DEFAULT_STEP_LIMIT: u64 = 1_000_000_000;

    pub fn new(groups: [u32; 3], group_size: [u32; 3], kernarg: &'a [u8]) -> Self {
        Self { groups, group_size, kernarg, dynamic_lds_bytes: 0, step_limit: Self::DEFAULT_STEP_LIMIT }
    }
}

impl Kernel {
    /// Runs every workgroup to its end. After a fault, `memory` holds what had been stored until then.
    pub fn launch(&self, _launch: &Launch, _memory: &mut Memory) -> Result<Profile, Error> {
        Err(Error::Launch(format!("the emulator cannot execute `{}` yet", self.name)))
    }
}
