//! Compute pipelines.

use ash::prelude::VkResult;
use ash::{Device, vk};

use super::Gpu;

#[derive(Clone, Copy, Debug)]
pub struct Pipeline {
    pub raw: vk::Pipeline,
    pub layout: vk::PipelineLayout,
}

/// Each constant is its id and its bytes. They are leaked, so that the result borrows nothing.
pub fn constants(values: &[(u32, &[u8])]) -> &'static vk::SpecializationInfo<'static> {
    let (mut entries, mut data) = (Vec::new(), Vec::new());
    for &(constant_id, bytes) in values {
        entries.push(vk::SpecializationMapEntry { constant_id, offset: data.len() as u32, size: bytes.len() });
        data.extend(bytes);
    }
    Box::leak(Box::new(vk::SpecializationInfo::default().map_entries(entries.leak()).data(data.leak())))
}

impl Gpu {
    /// For the entry point `main`, with all the push constants that there are.
    pub fn pipeline_info<'a>(
        &self,
        spirv: &[u8],
        sets: &[vk::DescriptorSetLayout],
    ) -> vk::ComputePipelineCreateInfo<'a> {
        let compute = vk::ShaderStageFlags::COMPUTE;
        let words: Vec<u32> = bytemuck::pod_collect_to_vec(spirv);
        let module = unsafe { self.create_shader_module(&vk::ShaderModuleCreateInfo::default().code(&words), None) };
        let ranges = [vk::PushConstantRange { stage_flags: compute, offset: 0, size: 256 }];
        let info = vk::PipelineLayoutCreateInfo::default().set_layouts(sets).push_constant_ranges(&ranges);
        let layout = self.own(unsafe { self.create_pipeline_layout(&info, None) }, Device::destroy_pipeline_layout);
        let stage = vk::PipelineShaderStageCreateInfo::default().stage(compute).name(c"main");
        let stage = stage.module(self.own(module, Device::destroy_shader_module));
        vk::ComputePipelineCreateInfo::default().stage(stage).layout(layout)
    }

    pub fn try_cached_pipeline(
        &self,
        cache: vk::PipelineCache,
        info: vk::ComputePipelineCreateInfo,
    ) -> VkResult<Pipeline> {
        let created = unsafe { self.create_compute_pipelines(cache, &[info], None) }.map_err(|(_, code)| code)?;
        Ok(Pipeline { raw: self.own(Ok(created[0]), Device::destroy_pipeline), layout: info.layout })
    }

    pub fn try_pipeline(&self, info: vk::ComputePipelineCreateInfo) -> VkResult<Pipeline> {
        self.try_cached_pipeline(vk::PipelineCache::null(), info)
    }

    #[track_caller]
    pub fn pipeline(&self, spirv: &[u8], sets: &[vk::DescriptorSetLayout]) -> Pipeline {
        self.try_pipeline(self.pipeline_info(spirv, sets)).unwrap()
    }
}
