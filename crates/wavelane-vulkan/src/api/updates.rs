//! Writing descriptors: to a set or pushed, directly or through a template. Those of images are passed over, as no
//! pipeline that uses one can be created.

use std::ffi::c_void;

use ash::vk;

use super::Allocator;
use super::command_buffers::record;
use super::handles::Handle;
use super::pointers::{array, find};
use crate::descriptors::{Descriptor, Payload, Slot, Write};
use crate::failure::{Failure, Result};

pub struct Template {
    entries: Vec<vk::DescriptorUpdateTemplateEntry>,
}

fn descriptor(info: vk::DescriptorBufferInfo) -> Result<Option<Descriptor>> {
    let Some(buffer) = info.buffer.optional()? else { return Ok(None) };
    let size = if info.range == vk::WHOLE_SIZE { buffer.size.saturating_sub(info.offset) } else { info.range };
    Ok(Some(Descriptor { buffer: buffer.range()?.clone(), offset: info.offset, size }))
}

/// An entry's descriptors, whose data lie at its offset and stride from `data`.
unsafe fn read(entry: &vk::DescriptorUpdateTemplateEntry, data: *const c_void) -> Result<Option<Write>> {
    let slot = Slot { kind: entry.descriptor_type, count: entry.descriptor_count, is_variable: false };
    let first = data.wrapping_byte_add(entry.offset);
    // SAFETY: the program has as many elements there as the entry says, of the entry's type.
    let payload = unsafe {
        let info = |index| first.byte_add(index * entry.stride).cast::<vk::DescriptorBufferInfo>().read_unaligned();
        match slot {
            _ if slot.is_buffer() => {
                Payload::Buffers((0..slot.count as usize).map(info).map(descriptor).collect::<Result<_>>()?)
            }
            _ if slot.is_inline() => Payload::Bytes(array(first.cast(), slot.count).to_vec()),
            _ => return Ok(None),
        }
    };
    Ok(Some(Write { binding: entry.dst_binding, element: entry.dst_array_element, payload }))
}

unsafe fn read_write(write: &vk::WriteDescriptorSet) -> Result<Option<Write>> {
    let entry = vk::DescriptorUpdateTemplateEntry {
        dst_binding: write.dst_binding,
        dst_array_element: write.dst_array_element,
        descriptor_count: write.descriptor_count,
        descriptor_type: write.descriptor_type,
        offset: 0,
        stride: size_of::<vk::DescriptorBufferInfo>(),
    };
    // SAFETY: a write holds the same as an entry and its data.
    unsafe {
        let inline = find::<vk::WriteDescriptorSetInlineUniformBlock>(write.p_next);
        read(&entry, inline.map_or(write.p_buffer_info.cast(), |inline| inline.p_data))
    }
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
