//! Drawing, which is refused. Each entry point exists, as programs look up all of them and fail on a null one.

use ash::vk;

use super::Allocator;
use crate::failure::{Failure, Result};

/// Defines a table of commands that record nothing, and make their command buffer invalid if `outcome` fails. They
/// share one function, which reads only the first argument, as every 64-bit calling convention allows.
macro_rules! shared_commands {
    ($table:ident, $outcome:expr, [$($name:ident)*]) => {
        pub const $table: &[$crate::api::EntryPoint] = {
            extern "system" fn command(buffer: vk::CommandBuffer) {
                let record = || $crate::api::command_buffers::record(buffer, |_| $outcome);
                $crate::api::guard::guard("vkEndCommandBuffer", record)
            }
            &[$((stringify!($name), command as *const ())),*]
        };
    };
}
pub(super) use shared_commands;

pub fn cannot_draw() -> Result {
    Err(Failure::unsupported("Wavelane runs compute shaders, and cannot draw"))
}

shared_commands! { DRAWING, cannot_draw(), [
    vkCmdBindIndexBuffer vkCmdBindVertexBuffers vkCmdBindVertexBuffers2 vkCmdClearAttachments vkCmdDraw vkCmdDrawIndexed
    vkCmdDrawIndexedIndirect vkCmdDrawIndexedIndirectCount vkCmdDrawIndirect vkCmdDrawIndirectCount
]}

// These matter only to drawing, and a render pass that only clears may have them too.
shared_commands! { STATE, Ok(()), [
    vkCmdEndRenderPass vkCmdEndRenderPass2 vkCmdEndRendering vkCmdNextSubpass vkCmdNextSubpass2 vkCmdSetBlendConstants
    vkCmdSetCullMode vkCmdSetDepthBias vkCmdSetDepthBiasEnable vkCmdSetDepthBounds vkCmdSetDepthBoundsTestEnable
    vkCmdSetDepthCompareOp vkCmdSetDepthTestEnable vkCmdSetDepthWriteEnable vkCmdSetFrontFace vkCmdSetLineWidth
    vkCmdSetPrimitiveRestartEnable vkCmdSetPrimitiveTopology vkCmdSetRasterizerDiscardEnable vkCmdSetScissor
    vkCmdSetScissorWithCount vkCmdSetStencilCompareMask vkCmdSetStencilOp vkCmdSetStencilReference
    vkCmdSetStencilTestEnable vkCmdSetStencilWriteMask vkCmdSetViewport vkCmdSetViewportWithCount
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
);
