//! Gives each image and sampler its argument, and finds its descriptor.

use std::collections::BTreeSet;

use wavelane_image::{Field, Resource};
use wavelane_spirv::raw::Inst;
use wavelane_spirv::resolved::Opaque;

use crate::import::expr::Expr;
use crate::import::pointers::{Pointer, Root};
use crate::import::survey::Uses;
use crate::import::types::Scalar;
use crate::import::{Import, Result, limits};
use crate::{Access, Address, ArgumentKind, Coherence, DescriptorArgument, Space, Value};

/// A variable that holds images or samplers.
#[derive(Clone, Copy, Debug)]
pub(in crate::import) struct ResourceBinding {
    /// The offset of its instruction.
    variable: u32,
    pub opaque: Opaque,
    /// Whether another binding may show its memory.
    pub is_aliased: bool,
    pub is_written: bool,
    /// The offsets of its image's argument, and of its sampler's.
    offsets: [u32; 2],
}

impl ResourceBinding {
    fn argument(&self, resource: Resource) -> DescriptorArgument {
        let Opaque { descriptor, array_length, .. } = self.opaque;
        DescriptorArgument {
            set: descriptor.set,
            binding: descriptor.binding,
            resource,
            is_table: array_length.is_some(),
        }
    }
}

/// One image or sampler.
#[derive(Clone, Copy, Debug)]
pub(in crate::import) struct Handle {
    /// An index into [`Importer::resources`](crate::Importer).
    pub binding: u16,
    /// Its index, if the binding is an array.
    element: Value,
}

impl<'a> Import<'a> {
    pub(in crate::import) fn note_resource(&mut self, variable: Inst<'a>) -> Result {
        let opaque = self.resolved.opaque(variable).map_err(|error| self.refused_declaration(error))?;
        if self.options.texture_unit.is_none() {
            return Err(self.unsupported("images and samplers, as the target has no texture unit"));
        }
        if self.state.resources.len() == limits::RESOURCES {
            return Err(self.limit(format_args!("the kernel uses more than {} images and samplers", limits::RESOURCES)));
        }
        let (is_aliased, survey) = (self.is_aliased(variable.id()), &mut self.state.survey);
        let is_written = opaque.image.is_some_and(|image| image.is_storage)
            && (survey.writes_unknown_image || survey.uses(variable.id()).has(Uses::WRITTEN));
        let (variable, offsets) = (variable.offset(), [0; 2]);
        self.state.resources.push(ResourceBinding { variable, opaque, is_aliased, is_written, offsets });
        Ok(())
    }

    pub(in crate::import) fn add_descriptor_arguments(&mut self) {
        let mut wanted = Vec::new();
        for (index, binding) in self.state.resources.iter().enumerate() {
            wanted.extend(binding.opaque.resources().map(|resource| (binding.argument(resource), index)));
        }
        wanted.sort_unstable();
        for group in wanted.chunk_by(|a, b| a.0 == b.0) {
            let argument = group[0].0;
            let size = if argument.is_table { 8 } else { argument.resource.descriptor_bytes() };
            let offset = self.add_argument(ArgumentKind::Descriptor(argument), size, 8);
            for &(_, index) in group {
                self.state.resources[index].offsets[usize::from(argument.resource == Resource::Sampler)] = offset;
            }
        }
    }

    /// `alias_written` says whether the kernel writes memory that an aliased binding may show.
    pub(in crate::import) fn define_resources(&mut self, alias_written: bool) -> Result {
        // The variables of one binding show the same images.
        let written = self.state.resources.iter().filter(|binding| binding.is_written);
        let written: BTreeSet<_> = written.map(|binding| binding.opaque.descriptor).collect();
        for index in 0..self.state.resources.len() {
            let binding = self.state.resources[index];
            let (variable, index) = (self.module.inst_at(binding.variable), index as u16);
            self.set_origin(binding.variable);
            let may_change = written.contains(&binding.opaque.descriptor) || binding.is_aliased && alias_written;
            let coherence = match self.stated_coherence(variable) {
                Coherence::Plain if !may_change => Coherence::Constant,
                stated => stated,
            };
            let root = match binding.opaque.array_length {
                Some(_) => Root::Resources(index),
                None => self.resource(index, self.emit.word(0)),
            };
            let pointer = Pointer::new(self.type_id(variable.ty())?, self.resolved.contents(variable)?, root);
            let entry = self.state.values.add_pointer(Pointer { coherence, ..pointer });
            self.state.values.set_global(variable.id(), entry);
        }
        Ok(())
    }

    /// One element of a binding.
    pub(in crate::import) fn resource(&self, binding: u16, element: Expr<'a>) -> Root {
        let (opaque, handle) =
            (self.state.resources[usize::from(binding)].opaque, Handle { binding, element: element.value });
        Root::Resource { image: opaque.image.map(|_| handle), sampler: opaque.has_sampler.then_some(handle) }
    }

    /// The offset of the descriptor's argument, and for an array the descriptor's offset in its table.
    fn locate_descriptor(&self, handle: Handle, is_sampler: bool) -> (u32, Option<Value>) {
        let ResourceBinding { opaque, offsets, .. } = self.state.resources[usize::from(handle.binding)];
        let resource = opaque.image.filter(|_| !is_sampler).map_or(Resource::Sampler, Resource::Image);
        let in_table = |_| (self.emit.wrap(Scalar::I32, handle.element) * resource.descriptor_bytes()).value;
        (offsets[usize::from(is_sampler)], opaque.array_length.map(in_table))
    }

    /// The operand by which an image operation finds the descriptor.
    pub(super) fn descriptor(&self, handle: Handle, is_sampler: bool) -> Value {
        let ((argument, in_table), mut builder) = (self.locate_descriptor(handle, is_sampler), self.builder());
        let Some(offset) = in_table else { return builder.constant(argument) };
        let words = [builder.argument(argument), builder.argument(argument + 4), offset];
        builder.tuple(&words)
    }

    /// One word of an image's descriptor.
    pub(super) fn descriptor_word(&self, image: Handle, word: u8) -> Expr<'a> {
        let ((argument, in_table), byte) = (self.locate_descriptor(image, false), 4 * u32::from(word));
        self.emit.build(Scalar::I32, |builder| {
            let Some(offset) = in_table else { return builder.argument(argument + byte) };
            let access = Access { space: Space::Global, bytes: 4, align: 4, coherence: Coherence::Constant };
            let base = Some(builder.argument64(argument));
            builder.load(access, Address { base, offset, imm: byte as i32 })
        })
    }

    pub(super) fn descriptor_field(&self, image: Handle, field: Field) -> Expr<'a> {
        (self.descriptor_word(image, field.word) >> u32::from(field.shift)) & (field.mask() >> field.shift)
    }
}
