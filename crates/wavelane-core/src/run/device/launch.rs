//! One run of a loaded kernel.

use std::collections::BTreeMap;

use super::Memory;
use crate::run::arguments::Values;
use crate::run::images::Images;
use crate::{Binding, Dispatch, Error, ImageView, Sampler};

/// The workgroups, buffers, images and push constants of a launch.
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
    pub(super) images: Images,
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
            images: Images::default(),
        }
    }

    /// Binds memory, in place of any that was there. Bindings may overlap, whether or not the shader says `Aliased`.
    pub fn bind(&mut self, binding: impl Into<Binding>, memory: &Memory) -> &mut Self {
        let binding = binding.into();
        self.images.views.remove(&binding);
        self.buffers.insert(binding, memory.clone());
        self
    }

    /// Binds an image or a texel buffer. `memory` holds the whole image, as [`Textures::layout`](crate::Textures::layout)
    /// places it. Where a kernel expects an image, memory with no view is a null descriptor.
    pub fn bind_image(
        &mut self,
        binding: impl Into<Binding>,
        view: impl Into<ImageView>,
        memory: &Memory,
    ) -> &mut Self {
        let binding = binding.into();
        self.bind(binding, memory).images.views.insert(binding, view.into());
        self
    }

    /// Binds a sampler. A combined image and sampler takes both at one binding.
    pub fn bind_sampler(&mut self, binding: impl Into<Binding>, sampler: Sampler) -> &mut Self {
        self.images.samplers.insert(binding.into(), sampler);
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
            images: self.images.clone(),
        })
    }
}
