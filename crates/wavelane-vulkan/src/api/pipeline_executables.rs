//! `VK_KHR_pipeline_executable_properties`: a pipeline's statistics and assembly.

use ash::vk;

use super::handles::Handle;
use super::pointers::enumerate_with;
use crate::gpu::properties::text;
use crate::pipeline::{assembly, statistics};

entry_points!(
    fn vkGetPipelineExecutablePropertiesKHR(
        _: vk::Device,
        info: *const vk::PipelineInfoKHR,
        count: *mut u32,
        first: *mut vk::PipelineExecutablePropertiesKHR,
    ) -> vk::Result {
        enumerate_with(&[(*info).pipeline.object()?], count, first, |place, pipeline| {
            ((*place).stages, (*place).subgroup_size) =
                (vk::ShaderStageFlags::COMPUTE, pipeline.program.recipe.wave_size);
            ((*place).name, (*place).description) = (text("Compute Shader"), text(&pipeline.name()));
        })
    }

    fn vkGetPipelineExecutableStatisticsKHR(
        device: vk::Device,
        info: *const vk::PipelineExecutableInfoKHR,
        count: *mut u32,
        first: *mut vk::PipelineExecutableStatisticKHR,
    ) -> vk::Result {
        let figures = statistics(device.object()?.gpu, &(*info).pipeline.object()?.program)?;
        enumerate_with(&figures, count, first, |place, &(name, description, value)| {
            ((*place).name, (*place).description) = (text(name), text(description));
            ((*place).format, (*place).value.u64) = (vk::PipelineExecutableStatisticFormatKHR::UINT64, value.into());
        })
    }

    fn vkGetPipelineExecutableInternalRepresentationsKHR(
        device: vk::Device,
        info: *const vk::PipelineExecutableInfoKHR,
        count: *mut u32,
        first: *mut vk::PipelineExecutableInternalRepresentationKHR,
    ) -> vk::Result {
        let assembly = assembly(device.object()?.gpu, &(*info).pipeline.object()?.program)?;
        let mut is_cut = false;
        let status = enumerate_with(&[assembly], count, first, |place, assembly| {
            let (place, whole) = (&mut *place, assembly.len() + 1);
            (place.name, place.description) = (text("Assembly"), text("The machine code, as a file for llvm-mc"));
            place.is_text = vk::TRUE;
            place.data_size = if place.p_data.is_null() { whole } else { whole.min(place.data_size) };
            is_cut = place.data_size < whole;
            if let Some(length) = place.data_size.checked_sub(1).filter(|_| !place.p_data.is_null()) {
                place.p_data.cast::<u8>().copy_from_nonoverlapping(assembly.as_ptr(), length);
                place.p_data.cast::<u8>().add(length).write(0);
            }
        });
        if is_cut { vk::Result::INCOMPLETE } else { status }
    }
);
