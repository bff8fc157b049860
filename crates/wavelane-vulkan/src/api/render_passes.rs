//! Render passes. Nothing can be drawn in one, so all that it does is to clear its attachments as it begins. wgpu and
//! Dawn zero some textures that way, even in a program that only computes.

use std::collections::BTreeSet;
use std::sync::Arc;

use ash::vk::{self, AttachmentLoadOp, CommandBuffer};

use super::Allocator;
use super::command_buffers::append;
use super::handles::{Handle, objects};
use super::pointers::{array, find};
use crate::commands::Command;
use crate::failure::{Failure, Result};
use crate::images::View;

pub struct RenderPass {
    /// The indices of those attachments.
    cleared: BTreeSet<usize>,
}

pub struct Framebuffer {
    attachments: Vec<Arc<View>>,
    layers: u32,
}

fn require_one_view(masks: impl IntoIterator<Item = u32>) -> Result {
    let is_single = masks.into_iter().all(|mask| mask == 0);
    is_single.then_some(()).ok_or_else(|| Failure::unsupported("Wavelane has no render passes with multiview"))
}

/// Reads either form of the structure. An attachment that no subpass uses is not cleared.
macro_rules! render_pass {
    ($info:ident) => {{
        let attachments = array((*$info).p_attachments, (*$info).attachment_count);
        let used = array((*$info).p_subpasses, (*$info).subpass_count).iter().flat_map(|it| {
            let colours =
                [it.p_color_attachments, it.p_resolve_attachments].map(|first| array(first, it.color_attachment_count));
            colours.into_iter().flatten().chain(it.p_depth_stencil_attachment.as_ref())
        });
        let is_cleared =
            |&index: &usize| attachments.get(index).is_some_and(|it| it.load_op == AttachmentLoadOp::CLEAR);
        RenderPass { cleared: used.map(|it| it.attachment as usize).filter(is_cleared).collect() }
    }};
}

unsafe fn clear(view: &View, area: vk::Rect2D, layers: u32, value: &vk::ClearValue) -> Result<Command> {
    let to = view.attachment(area, layers)?;
    // SAFETY: the program has set the member that the format needs.
    let colour = unsafe {
        if to.format.is_depth() { [value.depth_stencil.depth.to_bits(), 0, 0, 0] } else { value.color.uint32 }
    };
    Ok(Command::Clear { to: to.into(), colour })
}

unsafe fn begin(info: &vk::RenderPassBeginInfo) -> Result<Vec<Command>> {
    let framebuffer = info.framebuffer.object()?;
    // SAFETY: the pointers are those of a valid `VkRenderPassBeginInfo`.
    let command = |&index: &usize| unsafe {
        let lacking = || Failure::invalid(format_args!("attachment {index} has no view, or no value to be cleared to"));
        let values = array(info.p_clear_values, info.clear_value_count);
        let (view, value) = framebuffer.attachments.get(index).zip(values.get(index)).ok_or_else(lacking)?;
        clear(view, info.render_area, framebuffer.layers, value)
    };
    info.render_pass.object()?.cleared.iter().map(command).collect()
}

unsafe fn begin_dynamic(info: &vk::RenderingInfo) -> Result<Vec<Command>> {
    require_one_view([info.view_mask])?;
    let is_cleared = |it: &&vk::RenderingAttachmentInfo| {
        it.load_op == AttachmentLoadOp::CLEAR
            && it.image_view != vk::ImageView::null()
            && !info.flags.contains(vk::RenderingFlags::RESUMING)
    };
    // SAFETY: the pointers are those of a valid `VkRenderingInfo`.
    unsafe {
        let colours = array(info.p_color_attachments, info.color_attachment_count);
        let cleared = colours.iter().chain(info.p_depth_attachment.as_ref()).filter(is_cleared);
        cleared
            .map(|it| clear(&*it.image_view.object()?, info.render_area, info.layer_count, &it.clear_value))
            .collect()
    }
}

entry_points!(
    fn vkCreateRenderPass(
        _: vk::Device,
        info: *const vk::RenderPassCreateInfo,
        _: Allocator,
        pass: *mut vk::RenderPass,
    ) -> vk::Result {
        let multiview = find::<vk::RenderPassMultiviewCreateInfo>((*info).p_next);
        require_one_view(multiview.iter().flat_map(|it| array(it.p_view_masks, it.subpass_count)).copied())?;
        pass.write(Handle::create(render_pass!(info)))
    }

    fn vkCreateRenderPass2(
        _: vk::Device,
        info: *const vk::RenderPassCreateInfo2,
        _: Allocator,
        pass: *mut vk::RenderPass,
    ) -> vk::Result {
        require_one_view(array((*info).p_subpasses, (*info).subpass_count).iter().map(|it| it.view_mask))?;
        pass.write(Handle::create(render_pass!(info)))
    }

    fn vkDestroyRenderPass(_: vk::Device, pass: vk::RenderPass, _: Allocator) {
        pass.destroy()?;
    }

    fn vkGetRenderAreaGranularity(_: vk::Device, _: vk::RenderPass, out: *mut vk::Extent2D) {
        out.write(vk::Extent2D { width: 1, height: 1 })
    }

    fn vkCreateFramebuffer(
        _: vk::Device,
        info: *const vk::FramebufferCreateInfo,
        _: Allocator,
        framebuffer: *mut vk::Framebuffer,
    ) -> vk::Result {
        if (*info).flags.contains(vk::FramebufferCreateFlags::IMAGELESS) {
            return Err(Failure::unsupported("Wavelane has no imageless framebuffers"));
        }
        let attachments = objects(array((*info).p_attachments, (*info).attachment_count))?;
        framebuffer.write(Handle::create(Framebuffer { attachments, layers: (*info).layers }))
    }

    fn vkDestroyFramebuffer(_: vk::Device, framebuffer: vk::Framebuffer, _: Allocator) {
        framebuffer.destroy()?;
    }

    fn vkCmdBeginRenderPass(buffer: CommandBuffer, info: *const vk::RenderPassBeginInfo, _: vk::SubpassContents) {
        append(buffer, || begin(&*info))?
    }

    fn vkCmdBeginRenderPass2(
        buffer: CommandBuffer,
        info: *const vk::RenderPassBeginInfo,
        _: *const vk::SubpassBeginInfo,
    ) {
        append(buffer, || begin(&*info))?
    }

    fn vkCmdBeginRendering(buffer: CommandBuffer, info: *const vk::RenderingInfo) {
        append(buffer, || begin_dynamic(&*info))?
    }
);
