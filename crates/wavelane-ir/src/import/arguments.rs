//! Lays out the kernel's arguments, as `docs/kernel-arguments.md` describes, and finds each buffer in them.

use spirv::Decoration;
use wavelane_spirv::Id;
use wavelane_spirv::raw::Inst;
use wavelane_spirv::resolved::{Buffer, DerivativeGroup, Descriptor};

use super::expr::Expr;
use super::pointers::{Pointer, Root};
use super::shared_layout::SharedLayout;
use super::survey::Uses;
use super::types::{Scalar, TypeId};
use super::{Error, Import, Result, limits};
use crate::{Access, Address, Argument, ArgumentKind, BufferSlot, Coherence, Space};

/// What the importer has learnt about the kernel as a whole.
#[derive(Default)]
pub(super) struct Launch {
    pub has_vulkan_memory_model: bool,
    pub has_explicit_shared_layout: bool,
    pub is_from_webgpu: bool,
    pub derivative_group: Option<DerivativeGroup>,
    pub shared_layout: SharedLayout,
    pub push_constant_bytes: u32,
    pub push_constant_offset: u32,
    pub uses_workgroup_count: bool,
    /// Whether a variable pointer may lead to coherent memory.
    pub has_coherent_buffer: bool,
    /// Whether no write can reach the memory behind a buffer device address.
    pub addresses_are_constant: bool,
    pub workgroup_base_offset: Option<u32>,
    pub workgroup_count_offset: u32,
    /// Each constant in the constant data, with its type and its offset.
    pub tables: Vec<(Id, TypeId, u32)>,
}

/// A buffer variable. Those of one set and binding are given the same description before any is used.
#[derive(Clone, Copy, Debug)]
pub(super) struct Binding {
    /// The offset of its instruction.
    variable: u32,
    descriptor: Descriptor,
    /// How many buffers: 1 unless it is an array, and 0 for an array of no fixed length.
    count: u32,
    is_array: bool,
    min_bytes: u32,
    written: bool,
    aliased: bool,
    restricted: bool,
    measured: bool,
    /// Of its first argument.
    offset: u32,
}

impl<'a> Import<'a> {
    pub(super) fn note_buffer(&mut self, variable: Inst<'a>) -> Result {
        let (id, module) = (variable.id(), self.module);
        let Buffer { descriptor, block, array_length, is_storage } =
            self.resolved.buffer(variable).map_err(Error::of_declaration)?;
        let (uses, members) = (self.state.survey.uses(id), self.resolved.members(block));
        let least_bytes = self.resolved.least_bytes(block, self.launch.is_from_webgpu);
        let may_be_written_unseen = self.state.survey.variable_pointers
            && is_storage
            && !module.has_decoration(id, Decoration::NonWritable)
            && (members.is_empty() || !members.iter().all(|member| member.read_only));
        self.state.bindings.push(Binding {
            variable: variable.offset(),
            descriptor,
            count: array_length.unwrap_or(1),
            is_array: array_length.is_some(),
            min_bytes: if self.options.robust_buffer_access { 0 } else { least_bytes },
            written: uses.has(Uses::WRITTEN) || self.state.survey.filling(id).is_some() || may_be_written_unseen,
            aliased: self.is_aliased(id),
            restricted: module.has_decoration(id, Decoration::Restrict),
            measured: uses.has(Uses::MEASURED) || self.options.robust_buffer_access,
            offset: 0,
        });
        Ok(())
    }

    pub(super) fn is_aliased(&self, variable: Id) -> bool {
        self.module.has_decoration(variable, Decoration::Aliased)
            || self.options.aliased_buffers && !self.module.has_decoration(variable, Decoration::Restrict)
    }

    pub(super) fn lay_out_arguments(&mut self) -> Result {
        let mut bindings = std::mem::take(&mut self.state.bindings);
        bindings.sort_unstable_by_key(|binding| (binding.descriptor, binding.variable));
        let mut buffers = 0u32;
        for group in bindings.chunk_by_mut(|a, b| a.descriptor == b.descriptor) {
            let shared = group.iter().fold(group[0], |all, one| Binding {
                count: if all.count == 0 || one.count == 0 { 0 } else { all.count.max(one.count) },
                min_bytes: all.min_bytes.max(one.min_bytes),
                written: all.written || one.written,
                aliased: all.aliased || one.aliased,
                restricted: all.restricted && one.restricted,
                measured: all.measured || one.measured,
                ..all
            });
            buffers = buffers.saturating_add(shared.count.max(1));
            if buffers > limits::BUFFERS {
                return Err(self.limit(format_args!("the kernel uses more than {} buffers", limits::BUFFERS)));
            }
            let offset = self.add_buffer_arguments(shared);
            for one in group {
                *one = Binding { variable: one.variable, is_array: one.is_array, offset, ..shared };
            }
        }
        self.add_descriptor_arguments();
        if self.launch.push_constant_bytes > 0 {
            let bytes = self.launch.push_constant_bytes.next_multiple_of(4);
            self.launch.push_constant_offset = self.add_argument(ArgumentKind::PushConstants, bytes, 8);
        }
        if self.options.dispatch_base {
            let [x, ..] = [0, 1, 2].map(|axis| self.add_argument(ArgumentKind::WorkgroupBase(axis), 4, 4));
            self.launch.workgroup_base_offset = Some(x);
        }
        if self.launch.uses_workgroup_count {
            self.launch.workgroup_count_offset = self.add_argument(ArgumentKind::WorkgroupCount(0), 4, 8);
            self.add_argument(ArgumentKind::WorkgroupCount(1), 4, 4);
            self.add_argument(ArgumentKind::WorkgroupCount(2), 4, 4);
        }
        self.state.bindings = bindings;
        self.define_bindings()
    }

    fn add_buffer_arguments(&self, buffers: Binding) -> u32 {
        let Binding { descriptor: Descriptor { set, binding }, written, min_bytes, .. } = buffers;
        let offset = self.builder().interface.argument_bytes;
        if buffers.count == 0 {
            self.add_argument(ArgumentKind::BufferTable { set, binding, min_bytes }, 8, 8);
        }
        for slot in (0..buffers.count).map(|element| BufferSlot { set, binding, element }) {
            self.add_argument(ArgumentKind::Buffer { slot, writable: written, min_bytes }, 8, 8);
            if buffers.measured {
                self.add_argument(ArgumentKind::BufferSize(slot), 8, 8);
            }
        }
        offset
    }

    pub(super) fn add_argument(&self, kind: ArgumentKind, size: u32, align: u32) -> u32 {
        let interface = &mut self.builder().interface;
        let offset = interface.argument_bytes.next_multiple_of(align);
        interface.arguments.push(Argument { offset, size, kind });
        interface.argument_bytes = offset + size;
        offset
    }

    fn define_bindings(&mut self) -> Result {
        let (bindings, writes_by_address) = (&self.state.bindings, self.state.survey.writes_by_address);
        let mut written_images = self.state.resources.iter().filter(|resource| resource.is_written);
        self.launch.addresses_are_constant = !writes_by_address
            && written_images.clone().next().is_none()
            && bindings.iter().all(|binding| binding.restricted || !binding.written);
        let alias_written = writes_by_address
            || bindings.iter().any(|binding| binding.aliased && binding.written)
            || written_images.any(|image| image.is_aliased);
        self.define_resources(alias_written)?;
        for index in 0..self.state.bindings.len() {
            let binding = self.state.bindings[index];
            let variable = self.module.inst_at(binding.variable);
            self.set_origin(binding.variable);
            let coherence = match self.stated_coherence(variable) {
                Coherence::Plain if !(binding.written || binding.aliased && alias_written) => Coherence::Constant,
                stated => stated,
            };
            let root = if binding.is_array {
                Root::Buffers(index as u32)
            } else {
                self.buffer(index as u32, self.emit.word(0))
            };
            let pointer = Pointer { coherence, ..self.pointer_to_variable(variable, root)? };
            self.launch.has_coherent_buffer |= coherence == Coherence::Device || self.ty(pointer.pointee).coherent;
            let entry = self.state.values.add_pointer(pointer);
            self.state.values.set_global(variable.id(), entry);
        }
        Ok(())
    }

    /// One of the buffers of the binding at `index`.
    pub(super) fn buffer(&self, index: u32, element: Expr<'a>) -> Root {
        let Binding { count, measured, offset, .. } = self.state.bindings[index as usize];
        // naga clamps the index for an access, but not for the array length that bounds it.
        let element =
            if self.launch.is_from_webgpu && count != 0 { element.binary(crate::Op::MinU, count - 1) } else { element };
        let stride = if measured || count == 0 { 16 } else { 8 };
        let name = (self.options.robust_buffer_access && self.state.survey.variable_pointers).then(|| match count {
            0 => self.descriptor_name(self.emit.word(offset), Some(element)),
            _ => self.descriptor_name(element * stride + offset, None),
        });
        if let Some(element) = element.as_constant().filter(|&element| element < count.into()) {
            let (at, mut builder) = (offset + element as u32 * stride, self.builder());
            return Root::Buffer {
                base: builder.argument64(at),
                size: measured.then(|| builder.argument(at + 8)),
                name,
            };
        }
        let (scaled, mut builder) = (element * stride, self.builder());
        let (table, start) =
            if count == 0 { (builder.argument64(offset), 0) } else { (builder.argument_address(), offset) };
        let mut load = |at: u32, bytes| {
            let access = Access { space: Space::Global, bytes, align: 4, coherence: Coherence::Constant };
            builder.load(access, Address { base: Some(table), offset: scaled.value, imm: (start + at) as i32 })
        };
        Root::Buffer { base: load(0, 8), size: measured.then(|| load(8, 4)), name }
    }

    /// The scalar at a byte of the arguments.
    pub(super) fn argument(&self, byte: u32, scalar: Scalar) -> Expr<'a> {
        if scalar.bytes() == 8 {
            return self.emit.build(scalar, |builder| builder.argument64(byte & !3));
        }
        let word = self.emit.build(Scalar::I32, |builder| builder.argument(byte & !3));
        if byte.is_multiple_of(4) { word } else { word >> (byte % 4 * 8) }.stored_as(scalar)
    }
}
