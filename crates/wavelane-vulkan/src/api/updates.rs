//! Writing descriptors: to a set or pushed, directly or through a template.

use std::ffi::c_void;
use std::sync::Arc;

use ash::vk;

use super::Allocator;
use super::command_buffers::record;
use super::handles::Handle;
use super::pointers::{array, find};
use crate::descriptors::{BufferPart, Contents, Descriptor, Slot, Write};
use crate::failure::{Failure, Result, require};
use crate::gpu::formats;
use crate::images::Texels;

pub struct Template {
    entries: Vec<vk::DescriptorUpdateTemplateEntry>,
}

fn buffer(info: vk::DescriptorBufferInfo) -> Result<Descriptor> {
    let Some(buffer) = info.buffer.optional()? else { return Ok(Contents::Null.into()) };
    let size = if info.range == vk::WHOLE_SIZE { buffer.size.saturating_sub(info.offset) } else { info.range };
    Ok(Contents::Buffer(BufferPart { buffer: buffer.range()?.clone(), offset: info.offset, size }).into())
}

fn texels(slot: Slot, texels: Option<Arc<Texels>>) -> Result<Contents> {
    let Some(texels) = texels else { return Ok(Contents::Null) };
    if slot.is_for_storing() {
        formats::require_storable(texels.view.image.format)?;
    }
    Ok(Contents::Texels(texels))
}

fn image(slot: Slot, info: vk::DescriptorImageInfo) -> Result<Descriptor> {
    let contents = match slot.is_image() {
        true => texels(slot, info.image_view.optional()?.map(|view| view.texels().map(Arc::new)).transpose()?)?,
        false => Contents::Absent,
    };
    // The handle may be anything if the binding has immutable samplers, which only the set knows.
    let sampler = slot.has_sampler().then(|| info.sampler.object().ok()).flatten();
    Ok(Descriptor { contents, sampler: sampler.as_deref().copied() })
}

/// An entry's descriptors, whose data lie at its offset and stride from `data`.
unsafe fn read(entry: &vk::DescriptorUpdateTemplateEntry, data: *const c_void) -> Result<Option<Write>> {
    let slot = Slot { kind: entry.descriptor_type, count: entry.descriptor_count, is_variable: false };
    let first = data.wrapping_byte_add(entry.offset);
    let each = (0..slot.count as usize).map(|index| first.wrapping_byte_add(index * entry.stride));
    // SAFETY: the program has as many elements there as the entry says, of the entry's type.
    let descriptors: Result<_> = unsafe {
        match slot {
            _ if slot.is_buffer() => {
                each.map(|at| buffer(at.cast::<vk::DescriptorBufferInfo>().read_unaligned())).collect()
            }
            _ if slot.is_image() || slot.has_sampler() => {
                each.map(|at| image(slot, at.cast::<vk::DescriptorImageInfo>().read_unaligned())).collect()
            }
            _ if slot.is_texel_buffer() => {
                let views = each.map(|at| at.cast::<vk::BufferView>().read_unaligned());
                views.map(|view| Ok(texels(slot, view.optional()?)?.into())).collect()
            }
            _ if slot.is_inline() => {
                array(first.cast(), slot.count).iter().map(|&it| Ok(Contents::Byte(it).into())).collect()
            }
            // An input attachment is for drawing.
            _ => return Ok(None),
        }
    };
    Ok(Some(Write { binding: entry.dst_binding, element: entry.dst_array_element, descriptors: descriptors? }))
}

unsafe fn read_write(write: &vk::WriteDescriptorSet) -> Result<Option<Write>> {
    let slot = Slot { kind: write.descriptor_type, count: write.descriptor_count, is_variable: false };
    // SAFETY: the chain is that of a valid `VkWriteDescriptorSet`.
    let inline = unsafe { find::<vk::WriteDescriptorSetInlineUniformBlock>(write.p_next) };
    let (data, stride) = match inline {
        Some(inline) if slot.is_inline() => (inline.p_data, 1),
        _ if slot.is_buffer() => (write.p_buffer_info.cast(), size_of::<vk::DescriptorBufferInfo>()),
        _ if slot.is_texel_buffer() => (write.p_texel_buffer_view.cast(), size_of::<vk::BufferView>()),
        _ => (write.p_image_info.cast(), size_of::<vk::DescriptorImageInfo>()),
    };
    require!(!data.is_null() || slot.count == 0, "a write of {:?} has no descriptors of that type", slot.kind);
    let entry = vk::DescriptorUpdateTemplateEntry {
        dst_binding: write.dst_binding,
        dst_array_element: write.dst_array_element,
        descriptor_count: slot.count,
        descriptor_type: slot.kind,
        offset: 0,
        stride,
    };
    // SAFETY: a write holds the same as an entry and its data.
    unsafe { read(&entry, data) }
}

unsafe fn read_template(template: vk::DescriptorUpdateTemplate, data: *const c_void) -> Result<Vec<Write>> {
    // SAFETY: the data is laid out as the template says.
    template.object()?.entries.iter().filter_map(|entry| unsafe { read(entry, data) }.transpose()).collect()
}

fn push(buffer: vk::CommandBuffer, layout: vk::PipelineLayout, set: u32, writes: Result<Vec<Write>>) -> Result {
    record(buffer, |recorder| {
        let layout = layout.object()?.get(set as usize).cloned();
        let layout = layout.ok_or_else(|| Failure::invalid(format!("the pipeline layout has no set {set}")))?;
        recorder.push_descriptors(set, &layout, writes?)
    })
}

entry_points!(
    fn vkUpdateDescriptorSets(
        _: vk::Device,
        write_count: u32,
        writes: *const vk::WriteDescriptorSet,
        copy_count: u32,
        copies: *const vk::CopyDescriptorSet,
    ) {
        let writes = array(writes, write_count)
            .iter()
            .map(|it| read_write(it)?.map_or(Ok(()), |write| it.dst_set.object()?.write(write)));
        let copies = array(copies, copy_count).iter().map(|it| {
            let (to, from) = ((it.dst_binding, it.dst_array_element), (it.src_binding, it.src_array_element));
            it.dst_set.object()?.copy(to, &*it.src_set.object()?, from, it.descriptor_count)
        });
        // The program cannot learn of a failure, so the updates after one are still made.
        writes.chain(copies).collect::<Vec<_>>().into_iter().collect::<Result>()?
    }

    fn vkCreateDescriptorUpdateTemplate(
        _: vk::Device,
        info: *const vk::DescriptorUpdateTemplateCreateInfo,
        _: Allocator,
        template: *mut vk::DescriptorUpdateTemplate,
    ) -> vk::Result {
        let entries = array((*info).p_descriptor_update_entries, (*info).descriptor_update_entry_count).to_vec();
        template.write(Handle::create(Template { entries }))
    }

    fn vkDestroyDescriptorUpdateTemplate(_: vk::Device, template: vk::DescriptorUpdateTemplate, _: Allocator) {
        template.destroy()?;
    }

    fn vkUpdateDescriptorSetWithTemplate(
        _: vk::Device,
        set: vk::DescriptorSet,
        template: vk::DescriptorUpdateTemplate,
        data: *const c_void,
    ) {
        let set = set.object()?;
        read_template(template, data)?.into_iter().try_for_each(|write| set.write(write))?
    }

    fn vkCmdPushDescriptorSetKHR(
        buffer: vk::CommandBuffer,
        point: vk::PipelineBindPoint,
        layout: vk::PipelineLayout,
        set: u32,
        count: u32,
        writes: *const vk::WriteDescriptorSet,
    ) {
        if point == vk::PipelineBindPoint::COMPUTE {
            push(
                buffer,
                layout,
                set,
                array(writes, count).iter().filter_map(|it| read_write(it).transpose()).collect(),
            )?
        }
    }

    fn vkCmdPushDescriptorSetWithTemplateKHR(
        buffer: vk::CommandBuffer,
        template: vk::DescriptorUpdateTemplate,
        layout: vk::PipelineLayout,
        set: u32,
        data: *const c_void,
    ) {
        push(buffer, layout, set, read_template(template, data))?
    }
);
