//! One run of a loaded kernel.

use std::collections::BTreeMap;

use super::Memory;
use crate::run::arguments::Values;
use crate::{Binding, Dispatch, Error};

/// The workgroups, buffers and push constants of a launch.
///
/// A buffer may be of any size, or be left out: as in Vulkan, only the bytes that the kernel reaches must be there.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Launch {
    /// The number of workgroups along each axis.
    pub groups: [u32; 3],
    /// The id of the first workgroup. Any but zero needs [`Options::dispatch_base`](crate::Options::dispatch_base).
    pub base: [u32; 3],
    /// The push constants.
    pub push_constants: Vec<u8>,
    /// The most steps for one workgroup, to stop a kernel that never ends.
    pub step_limit: u64,
    /// Goes on after a fault as hardware would, and gives the first fault at each instruction.
    pub keep_going: bool,
    /// The emulator's threads, or 0 for one on each core. With 1, atomics come in the same order on every run.
    pub threads: usize,
    pub(super) buffers: BTreeMap<Binding, Memory>,
}

impl Launch {
    /// A launch of so many workgroups, with nothing bound.
    pub fn new(groups: [u32; 3]) -> Self {
        Self {
            groups,
            base: [0; 3],
            push_constants: Vec::new(),
            step_limit: Dispatch::STEP_LIMIT,
            keep_going: false,
            threads: 0,
            buffers: BTreeMap::new(),
        }
    }

    /// Binds memory, in place of any that was there. Bindings may overlap, whether or not the shader says `Aliased`.
    pub fn bind(&mut self, binding: impl Into<Binding>, memory: &Memory) -> &mut Self {
        self.buffers.insert(binding.into(), memory.clone());
        self
    }

    /// What a compiled kernel's arguments hold, where `place` gives each buffer's address.
    pub(super) fn values(
        &self,
        mut place: impl FnMut(Binding, &Memory) -> Result<u64, Error>,
    ) -> Result<Values, Error> {
        let buffers =
            self.buffers.iter().map(|(&binding, memory)| Ok((binding, [place(binding, memory)?, memory.len()])));
        Ok(Values {
            groups: self.groups,
            base: self.base,
            push_constants: self.push_constants.clone(),
            buffers: buffers.collect::<Result<_, Error>>()?,
        })
    }
}
