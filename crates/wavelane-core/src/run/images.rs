//! The images and samplers of one run. An image's texels are bound as a buffer, and a view gives them their meaning.

use std::collections::BTreeMap;
use std::fmt::Display;

use crate::{Binding, Dispatch, Error, ImageView, Resource, Sampler, Shape, Textures};

#[derive(Clone, Debug, Default)]
pub(crate) struct Images {
    pub views: BTreeMap<Binding, ImageView>,
    pub samplers: BTreeMap<Binding, Sampler>,
}

fn at(binding: Binding, problem: impl Display) -> Error {
    Error::dispatch(format_args!("binding {binding}: {problem}"))
}

impl Images {
    /// Requires each view to be valid, and its image to fit in the bytes that `size` gives for its binding.
    pub fn require_room(&self, target: &str, size: impl Fn(Binding) -> u64) -> Result<(), Error> {
        self.views.iter().try_for_each(|(&binding, view)| {
            let textures = Textures::of(target)?;
            let layout = view.check().and_then(|()| textures.layout(&view.image));
            let (needed, given) = (layout.map_err(|error| at(binding, error))?.bytes(), size(binding));
            match needed <= given {
                true => Ok(()),
                false => Err(at(binding, format_args!("the image takes {needed} bytes, but its memory has {given}"))),
            }
        })
    }

    /// Requires what a kernel declares: each binding with one of its types, and whether it is an array. Of an array,
    /// some elements may be left out.
    pub fn require_declared(&self, declared: &[(Binding, Resource, bool)]) -> Result<(), Error> {
        for &(binding, resource, is_array) in declared {
            let elements = binding..=Binding { element: if is_array { u32::MAX } else { 0 }, ..binding };
            let (is_bound, wanted) = match resource {
                Resource::Image(ty) => (self.views.range(elements.clone()).next().is_some(), ty.shape.to_string()),
                Resource::Sampler => (self.samplers.range(elements.clone()).next().is_some(), "sampler".into()),
            };
            if !is_bound {
                return Err(Error::dispatch(format_args!("the kernel uses binding {binding}, which has no {wanted}")));
            }
            let Resource::Image(ty) = resource else { continue };
            for (&element, view) in self.views.range(elements) {
                // A bindless heap is declared once for each type that it holds.
                let fits = |&(other, resource, _): &(Binding, Resource, bool)| {
                    other == binding && matches!(resource, Resource::Image(ty) if ty.check(view).is_ok())
                };
                if !declared.iter().any(fits) {
                    ty.check(view).map_err(|error| at(element, error))?;
                }
            }
        }
        Ok(())
    }

    /// The bytes of a descriptor, if something of that kind is bound. `address` is that of the binding's memory.
    pub fn descriptor(
        &self,
        textures: Textures,
        binding: Binding,
        resource: Resource,
        address: Option<u64>,
    ) -> Result<Option<Vec<u8>>, Error> {
        let words = match (resource, address, self.views.get(&binding), self.samplers.get(&binding)) {
            (Resource::Image(ty), Some(address), Some(view), _)
                if (ty.shape == Shape::Buffer) == (view.shape == Shape::Buffer) =>
            {
                textures.describe_image(view, address, ty).map_err(|error| at(binding, error))?
            }
            // Memory with no view is a null descriptor.
            (Resource::Image(_), Some(_), None, _) => vec![0; resource.descriptor_bytes() as usize / 4],
            (Resource::Sampler, .., Some(sampler)) => textures.describe_sampler(sampler).into(),
            _ => return Ok(None),
        };
        Ok(Some(words.into_iter().flat_map(u32::to_le_bytes).collect()))
    }
}

impl Dispatch {
    /// Gives `work` the dispatch with its images in the target's layout, and then packs their texels again.
    pub(crate) fn with_laid_out_images<T>(
        &mut self,
        target: &str,
        work: impl FnOnce(&mut Self) -> Result<T, Error>,
    ) -> Result<T, Error> {
        let mut others = Vec::new();
        for (position, (binding, texels)) in self.buffers.iter().enumerate() {
            let Some(view) = self.images.views.get(binding) else { continue };
            let textures = Textures::of(target)?;
            let layout =
                view.check().and_then(|()| textures.layout(&view.image)).map_err(|error| at(*binding, error))?;
            let (needed, given, bytes) = (view.image.packed_bytes(), texels.len(), layout.bytes());
            if needed != given as u64 {
                return Err(at(
                    *binding,
                    format_args!("the image has {needed} bytes of texels, but {given} are given"),
                ));
            }
            if bytes > Self::BUFFER_LIMIT {
                let limit = Self::BUFFER_LIMIT;
                return Err(at(*binding, format_args!("the image takes {bytes} bytes, over the limit of {limit}")));
            }
            let mut memory = Vec::new();
            memory.try_reserve_exact(bytes as usize).map_err(|_| at(*binding, "out of memory"))?;
            memory.resize(bytes as usize, 0);
            layout.rows().fold(0, |start, row| {
                let end = start + row.len();
                memory[row].copy_from_slice(&texels[start..end]);
                end
            });
            others.push((position, layout, memory));
        }
        for (position, _, other) in &mut others {
            std::mem::swap(&mut self.buffers[*position].1, other);
        }
        let outcome = work(self);
        for (position, layout, mut texels) in others {
            let memory = &mut self.buffers[position].1;
            texels.clear();
            layout.rows().for_each(|row| texels.extend_from_slice(&memory[row]));
            *memory = texels;
        }
        outcome
    }
}
