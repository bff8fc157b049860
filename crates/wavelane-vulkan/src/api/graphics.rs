//! Drawing, which is refused. Each entry point exists, as programs look up all of them and fail on a null one.

use ash::vk;

use super::Allocator;
use crate::failure::{Failure, Result};

/// Defines a table of commands that make their command buffer invalid. They share one function, which reads only the
/// first argument, as every 64-bit calling convention allows.
macro_rules! refused_commands {
    ($table:ident, $refusal:path, [$($name:ident)*]) => {
        pub const $table: &[$crate::api::EntryPoint] = {
            extern "system" fn refuse(buffer: vk::CommandBuffer) {
                $crate::api::guard::guard("vkEndCommandBuffer", || $crate::api::command_buffers::record(buffer, |_| $refusal()))
            }
            &[$((stringify!($name), refuse as *const ())),*]
        };
    };
}
pub(super) use refused_commands;

pub fn cannot_draw() -> Result {
    Err(Failure::unsupported("Wavelane runs compute shaders, and cannot draw"))
}

refused_commands! { DRAWING, cannot_draw, [
    vkCmdBeginRenderPass vkCmdBeginRenderPass2 vkCmdBeginRendering vkCmdBindIndexBuffer vkCmdBindVertexBuffers
    vkCmdBindVertexBuffers2 vkCmdClearAttachments vkCmdDraw vkCmdDrawIndexed vkCmdDrawIndexedIndirect
    vkCmdDrawIndexedIndirectCount vkCmdDrawIndirect vkCmdDrawIndirectCount vkCmdEndRenderPass vkCmdEndRenderPass2
    vkCmdEndRendering vkCmdNextSubpass vkCmdNextSubpass2 vkCmdSetBlendConstants vkCmdSetCullMode vkCmdSetDepthBias
    vkCmdSetDepthBiasEnable vkCmdSetDepthBounds vkCmdSetDepthBoundsTestEnable vkCmdSetDepthCompareOp
    vkCmdSetDepthTestEnable vkCmdSetDepthWriteEnable vkCmdSetFrontFace vkCmdSetLineWidth vkCmdSetPrimitiveRestartEnable
    vkCmdSetPrimitiveTopology vkCmdSetRasterizerDiscardEnable vkCmdSetScissor vkCmdSetScissorWithCount
    vkCmdSetStencilCompareMask vkCmdSetStencilOp vkCmdSetStencilReference vkCmdSetStencilTestEnable
    vkCmdSetStencilWriteMask vkCmdSetViewport vkCmdSetViewportWithCount
]}

entry_points!(
    fn vkCreateGraphicsPipelines(
        _: vk::Device,
        _: vk::PipelineCache,
        count: u32,
        _: *const vk::GraphicsPipelineCreateInfo,
        _: Allocator,
        pipelines: *mut vk::Pipeline,
    ) -> vk::Result {
        pipelines.write_bytes(0, count as usize);
        cannot_draw()?
    }

    fn vkCreateRenderPass(
        _: vk::Device,
        _: *const vk::RenderPassCreateInfo,
        _: Allocator,
        _: *mut vk::RenderPass,
    ) -> vk::Result {
        cannot_draw()?
    }

    fn vkCreateRenderPass2(
        _: vk::Device,
        _: *const vk::RenderPassCreateInfo2,
        _: Allocator,
        _: *mut vk::RenderPass,
    ) -> vk::Result {
        cannot_draw()?
    }

    fn vkCreateFramebuffer(
        _: vk::Device,
        _: *const vk::FramebufferCreateInfo,
        _: Allocator,
        _: *mut vk::Framebuffer,
    ) -> vk::Result {
        cannot_draw()?
    }

    fn vkGetRenderAreaGranularity(_: vk::Device, _: vk::RenderPass, _: *mut vk::Extent2D) {
        cannot_draw()?
    }

    fn vkDestroyRenderPass(_: vk::Device, _: vk::RenderPass, _: Allocator) {}

    fn vkDestroyFramebuffer(_: vk::Device, _: vk::Framebuffer, _: Allocator) {}
);
