//! The workgroups, buffers, images and push constants of one run.

use wavelane_memory::{AddressSpace, Region, View};

use super::images::Images;
use crate::{Binding, Error, ImageView, Sampler};

impl Binding {
    /// Element 0 of its array.
    pub(crate) fn first(self) -> Self {
        Self { element: 0, ..self }
    }

    pub(crate) fn descriptor(self) -> wavelane_interp::Descriptor {
        wavelane_interp::Descriptor { set: self.set, binding: self.binding, element: self.element }
    }
}

/// One run of a kernel. It owns its buffers, so they can pass from one kernel to the next.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Dispatch {
    /// The number of workgroups along each axis.
    pub groups: [u32; 3],
    /// The push constants.
    pub push_constants: Vec<u8>,
    /// Stops a kernel that never ends. A step is one instruction of one wave, or one scalar operation of one
    /// subgroup in the interpreter.
    pub step_limit: u64,
    /// Lets the emulator go on when a value that was never written reaches a buffer, a branch or an address.
    pub allow_undefined: bool,
    /// The emulator's threads, or 0 for one on each core. With 1, atomics come in the same order on every run.
    pub threads: usize,
    /// Has the emulator model the run's time too, for [`Profile::estimate`](crate::Profile::estimate).
    pub estimate: bool,
    pub(crate) buffers: Vec<(Binding, Vec<u8>)>,
    pub(crate) images: Images,
    pushed_addresses: Vec<(u32, Binding)>,
}

impl Dispatch {
    /// The default [`step_limit`](Self::step_limit).
    pub const STEP_LIMIT: u64 = 200_000_000;
    /// The size of the largest buffer, in bytes. Compiled code relies on the gap up to 4 GiB when it folds offsets.
    pub const BUFFER_LIMIT: u64 = (1 << 32) - (1 << 16) - 1;
    const PUSH_CONSTANT_LIMIT: u32 = 1 << 16;

    /// A dispatch of so many workgroups, with nothing bound.
    pub fn new(groups: [u32; 3]) -> Self {
        Self {
            groups,
            push_constants: Vec::new(),
            step_limit: Self::STEP_LIMIT,
            allow_undefined: false,
            threads: 0,
            estimate: false,
            buffers: Vec::new(),
            images: Images::default(),
            pushed_addresses: Vec::new(),
        }
    }

    /// Binds a buffer, in place of any that was there. A buffer that the kernel reaches only through its address
    /// may take any binding that the kernel leaves free.
    pub fn bind(&mut self, binding: impl Into<Binding>, bytes: Vec<u8>) -> &mut Self {
        let binding = binding.into();
        self.images.views.remove(&binding);
        match self.position(binding) {
            Some(position) => self.buffers[position].1 = bytes,
            None => self.buffers.push((binding, bytes)),
        }
        self
    }

    /// Binds an image or a texel buffer. `texels` are those of the whole image, in the order that
    /// [`Image::packed_bytes`](crate::Image::packed_bytes) gives, and [`buffer`](Self::buffer) gives them back so.
    pub fn bind_image(
        &mut self,
        binding: impl Into<Binding>,
        view: impl Into<ImageView>,
        texels: Vec<u8>,
    ) -> &mut Self {
        let binding = binding.into();
        self.bind(binding, texels).images.views.insert(binding, view.into());
        self
    }

    /// Binds a sampler. A combined image and sampler takes both at one binding.
    pub fn bind_sampler(&mut self, binding: impl Into<Binding>, sampler: Sampler) -> &mut Self {
        self.images.samplers.insert(binding.into(), sampler);
        self
    }

    /// The view that is bound, if the binding has an image.
    pub fn image(&self, binding: impl Into<Binding>) -> Option<&ImageView> {
        self.images.views.get(&binding.into())
    }

    /// Has the run write a buffer's 64-bit device address over the push constants, at byte `offset`.
    pub fn push_address(&mut self, offset: u32, binding: impl Into<Binding>) -> &mut Self {
        self.pushed_addresses.push((offset, binding.into()));
        self
    }

    /// The bytes of a buffer. After a run, they are its results.
    pub fn buffer(&self, binding: impl Into<Binding>) -> Option<&[u8]> {
        self.position(binding.into()).map(|position| &self.buffers[position].1[..])
    }

    /// Every buffer, in the order of binding.
    pub fn buffers(&self) -> impl ExactSizeIterator<Item = (Binding, &[u8])> {
        self.buffers.iter().map(|(binding, bytes)| (*binding, &bytes[..]))
    }

    /// A buffer's device address in the emulator and the interpreter. It depends only on how many buffers were
    /// bound before it, so it can be stored in other buffers.
    pub fn address(&self, binding: impl Into<Binding>) -> Option<u64> {
        self.position(binding.into()).map(Self::address_at)
    }

    /// Buffers lie further apart than a 32-bit offset reaches, so that an overrun never lands in a neighbour, and
    /// just below a multiple of 4 GiB, so that a lost carry in an address faults too.
    pub(crate) fn address_at(position: usize) -> u64 {
        ((position as u64 + 1) << 34) - 256
    }

    /// Lends the buffers, at their addresses, to `work`.
    pub(crate) fn share<T>(
        &mut self,
        work: impl FnOnce(AddressSpace, &[(Binding, View)]) -> Result<T, Error>,
    ) -> Result<T, Error> {
        let (mut space, mut views) = (AddressSpace::default(), Vec::new());
        let lent = self.buffers.iter_mut().enumerate().try_for_each(|(position, (binding, bytes))| {
            let name = format!("binding {binding}");
            let view = View::take(bytes).ok_or_else(|| Error::dispatch(format_args!("{name}: out of memory")))?;
            views.push((*binding, view.clone()));
            space.map(Region { name: name.into(), address: Self::address_at(position), view }).map_err(Error::dispatch)
        });
        let outcome = lent.and_then(|()| work(space, &views));
        views.into_iter().zip(&mut self.buffers).for_each(|((_, view), (_, bytes))| *bytes = view.into_vec());
        outcome
    }

    fn position(&self, binding: Binding) -> Option<usize> {
        self.buffers.iter().position(|bound| bound.0 == binding)
    }

    /// The buffers at one binding, whatever their index in its array.
    fn elements(&self, array: Binding) -> impl Iterator<Item = (Binding, &[u8])> {
        self.buffers().filter(move |(at, _)| (at.set, at.binding) == (array.set, array.binding))
    }

    /// Requires a buffer of at least `min_bytes`. Of an array, some elements may be left out.
    pub(crate) fn require(&self, binding: Binding, is_array: bool, min_bytes: u64) -> Result<(), Error> {
        let wanted = self.elements(binding).filter(|(at, _)| (is_array || *at == binding) && self.image(*at).is_none());
        let bound: Vec<_> = wanted.map(|(at, bytes)| (at, bytes.len() as u64)).collect();
        let problem = match bound.iter().find(|(_, size)| !(min_bytes..=Self::BUFFER_LIMIT).contains(size)) {
            Some((at, size)) if *size < min_bytes => {
                format!("binding {at} has {size} bytes, but the kernel needs at least {min_bytes}")
            }
            Some((at, size)) => format!("binding {at} has {size} bytes, over the limit of {}", Self::BUFFER_LIMIT),
            None if bound.is_empty() => format!("the kernel uses binding {binding}, which has no buffer"),
            None => return Ok(()),
        };
        Err(Error::dispatch(problem))
    }

    /// At least `size` bytes of push constants, with the addresses that `address_of` gives buffers by position.
    pub(crate) fn resolved_push_constants(
        &self,
        size: u64,
        address_of: impl Fn(usize) -> u64,
    ) -> Result<Vec<u8>, Error> {
        let reach = size.max(Self::PUSH_CONSTANT_LIMIT.into()).min(self.push_constants.len() as u64);
        let mut bytes = self.push_constants[..reach as usize].to_vec();
        for &(offset, binding) in &self.pushed_addresses {
            let missing =
                || Error::dispatch(format_args!("the address of binding {binding} is pushed, but it has no buffer"));
            let address = address_of(self.position(binding).ok_or_else(missing)?);
            if offset > Self::PUSH_CONSTANT_LIMIT {
                return Err(Error::dispatch(format_args!("offset {offset} is outside the push constants")));
            }
            bytes.resize(bytes.len().max(offset as usize + 8), 0);
            bytes[offset as usize..][..8].copy_from_slice(&address.to_le_bytes());
        }
        // A compiled kernel reads whole words, even of a block that ends in a byte or a half.
        let given = bytes.len();
        bytes.resize(given.next_multiple_of(4), 0);
        if (bytes.len() as u64) < size {
            return Err(Error::dispatch(format_args!(
                "the kernel needs {size} bytes of push constants, but has {given}"
            )));
        }
        Ok(bytes)
    }
}
