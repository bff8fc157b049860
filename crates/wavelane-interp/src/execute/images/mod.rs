//! The steps on images. A texel that is out of range is no fault, but a descriptor that cannot be used is.

mod descriptors;

use wavelane_image::Shape;

pub(super) use self::descriptors::Descriptors;
use self::descriptors::{BoundImage, Unusable};
use super::races::Event;
use super::registers::{Cause, Cell, Undefined};
use super::subgroup::Subgroup;
use super::{Machine, lanes};
use crate::Origin;
use crate::fault::{FaultKind, Trap};
use crate::image::{ImageOperand, ImageRead, ImageWrite, ReadKind, Texel};
use crate::pointer::{Pointer, Region};
use crate::semantics::Semantics;
use crate::step::Slot;
use crate::texture::Sampling;

impl Texel {
    fn coordinates(&self) -> [Slot; 4] {
        let [x, y, slice] = self.position;
        [x, y, slice, self.level]
    }
}

/// One lane's access to a texel.
#[derive(Clone, Copy)]
struct TexelVisit<'a> {
    lane: usize,
    image: &'a BoundImage<'a>,
    offset: usize,
    volatile: bool,
    /// For a write, whether it changed the bytes.
    changes: Option<bool>,
}

impl Subgroup {
    fn word(&self, slot: Slot, lane: usize) -> u32 {
        self.registers.raw(slot, lane) as u32
    }

    /// Reports a descriptor that cannot be used. If the run goes on, it acts as a null one.
    fn usable<T>(
        &self,
        machine: &mut Machine,
        lane: usize,
        found: Result<T, Unusable>,
    ) -> Result<Option<T>, Box<Trap>> {
        let kind = FaultKind::OutOfBounds;
        found.map(Some).or_else(|why| {
            machine.report(kind, self.step, |_| self.trap(kind, 1 << lane, why.explain())).map(|()| None)
        })
    }

    fn bound_image<'a>(
        &self,
        machine: &mut Machine<'a>,
        image: ImageOperand,
        lane: usize,
    ) -> Result<Option<&'a BoundImage<'a>>, Box<Trap>> {
        self.require_defined(machine, image.descriptor, 1 << lane, "picks an image")?;
        let descriptors = machine.descriptors;
        Ok(self
            .usable(machine, lane, descriptors.image(self.registers.raw(image.descriptor, lane), image.ty))?
            .flatten())
    }

    fn texel_offset(&self, image: &BoundImage, texel: &Texel, lane: usize) -> Option<usize> {
        image.texture.offset(self.word(texel.level, lane), texel.position.map(|slot| self.word(slot, lane)))
    }

    /// An undefined coordinate makes the result undefined, which is a fault only if that is used.
    pub fn read_image(&mut self, machine: &mut Machine, read: &ImageRead) -> Result<(), Box<Trap>> {
        let (ReadKind::Texel(Texel { image: operand, .. })
        | ReadKind::Size { image: operand, .. }
        | ReadKind::Levels(operand)
        | ReadKind::Sample { image: operand, .. }) = read.kind;
        let mut reads = Vec::new();
        for lane in lanes(self.active) {
            let (mut words, mut undefined) = ([0; 4], None);
            if let Some(image) = self.bound_image(machine, operand, lane)? {
                (words, undefined) = self.read_in_lane(machine, &read.kind, image, lane, &mut reads)?;
                for offset in reads.drain(..) {
                    self.visit_texel(
                        machine,
                        TexelVisit { lane, image, offset, volatile: operand.volatile, changes: None },
                    )?;
                }
            }
            for (slot, word) in read.results.into_iter().zip(words) {
                self.registers.set(slot, lane, Cell { raw: word.into(), undefined });
            }
        }
        Ok(())
    }

    /// `reads` receives the offset of each texel that is read.
    fn read_in_lane(
        &self,
        machine: &mut Machine,
        kind: &ReadKind,
        image: &BoundImage,
        lane: usize,
        reads: &mut Vec<usize>,
    ) -> Result<([u32; 4], Option<Undefined>), Box<Trap>> {
        let (texture, mut undefined) = (&image.texture, None);
        let mut word = |slot| {
            let cell = self.registers.get(slot, lane);
            undefined = undefined.or(cell.undefined.map(Undefined::spread));
            cell.raw as u32
        };
        let words = match kind {
            ReadKind::Texel(texel) => {
                let offset = texture.offset(word(texel.level), texel.position.map(word));
                reads.extend(offset);
                let (colour, ty) = (texture.read(offset), texel.image.ty);
                if ty.is_storage || ty.shape == Shape::Buffer { colour } else { texture.swizzled(colour) }
            }
            &ReadKind::Size { level, .. } => {
                let level = word(level);
                if level >= texture.levels() {
                    undefined = undefined.or(machine.undefined(Cause::OutsideDomain { step: self.step }));
                }
                texture.size(level)
            }
            ReadKind::Levels(_) => [texture.levels(); 4],
            &ReadKind::Sample { sampler, ref request, .. } => {
                self.require_defined(machine, sampler, 1 << lane, "picks a sampler")?;
                let descriptors = machine.descriptors;
                let sampler = self.usable(machine, lane, descriptors.sampler(self.registers.raw(sampler, lane)))?;
                sampler
                    .map_or([0; 4], |sampler| Sampling { texture, sampler, request: request.map(word), reads }.result())
            }
        };
        Ok((words, undefined))
    }

    fn require_defined_texel(&self, machine: &mut Machine, texel: &Texel) -> Result<(), Box<Trap>> {
        texel
            .coordinates()
            .into_iter()
            .try_for_each(|slot| self.require_defined(machine, slot, self.active, "picks a texel"))
    }

    pub fn write_image(
        &self,
        machine: &mut Machine,
        ImageWrite { texel, colour }: &ImageWrite,
    ) -> Result<(), Box<Trap>> {
        self.require_defined_texel(machine, texel)?;
        for lane in self.lanes_in_order(machine) {
            let Some(image) = self.bound_image(machine, texel.image, lane)? else { continue };
            let Some(offset) = self.texel_offset(image, texel, lane) else { continue };
            for &component in &colour[..image.texture.format().components()] {
                self.require_defined(machine, component, 1 << lane, "is stored in an image")?;
            }
            let changes = Some(image.texture.write(offset, colour.map(|slot| self.word(slot, lane))));
            self.visit_texel(machine, TexelVisit { lane, image, offset, volatile: texel.image.volatile, changes })?;
        }
        Ok(())
    }

    pub fn texel_pointer(&mut self, machine: &mut Machine, result: Slot, texel: &Texel) -> Result<(), Box<Trap>> {
        self.require_defined_texel(machine, texel)?;
        for lane in lanes(self.active) {
            let mut pointer = Pointer::start_of(Region::NoTexel);
            if let Some(image @ &BoundImage { buffer, ref texture }) = self.bound_image(machine, texel.image, lane)? {
                if (texture.format().bytes(), texture.format().components()) != (4, 1) {
                    let descriptor = machine.dispatch.buffers[buffer].descriptor;
                    self.usable::<()>(machine, lane, Err(Unusable::NotAtomic(descriptor, texture)))?;
                } else if let Some(offset) = self.texel_offset(image, texel, lane) {
                    pointer = Pointer { region: Region::Texels { buffer }, offset: offset as i64 };
                }
            }
            self.registers.set(result, lane, Cell::defined(pointer.pack()));
        }
        Ok(())
    }

    fn visit_texel(&self, machine: &mut Machine, visit: TexelVisit) -> Result<(), Box<Trap>> {
        let TexelVisit { lane, image: BoundImage { buffer, texture }, offset, volatile, changes } = visit;
        let (address, size) = (texture.memory.as_ptr().addr() + offset, texture.format().bytes());
        if !machine.races.as_ref().is_some_and(|races| races.watches(address, size)) {
            return Ok(());
        }
        let event = Event {
            origin: Some(Origin::Image(*buffer)),
            address,
            size,
            invocation: self.index * self.width + lane,
            step: self.step,
            reads: changes.is_none(),
            writes: changes.is_some(),
            changes: changes == Some(true),
            atomic: volatile.then_some(Semantics::RELAXED),
            is_for_subgroup: false,
        };
        self.check_races(machine, &event, offset)
    }
}
