//! Shader modules, pipeline caches and compute pipelines.

use std::ffi::c_void;
use std::sync::Arc;
use std::time::Instant;

use ash::vk::{self, PipelineCreateFlags as Flags, PipelineCreationFeedbackFlags as Feedback};
use wavelane::{Binding, LoadedKernel, Resource};

use super::handles::{Handle, objects};
use super::pointers::{array, find, string};
use super::{Allocator, guard};
use crate::descriptors::SetLayout;
use crate::device::Device;
use crate::failure::{Failure, Result, require};
use crate::gpu::properties;
use crate::pipeline::{Cache, Pipeline, Program, Recipe, ShaderModule};
use crate::threads;

unsafe fn module(info: &vk::ShaderModuleCreateInfo) -> ShaderModule {
    // SAFETY: the code has that size.
    unsafe { array(info.p_code.cast(), info.code_size) }.to_vec()
}

unsafe fn constants(info: &vk::SpecializationInfo) -> Result<Vec<(u32, u64)>> {
    // SAFETY: the pointers are those of a valid `VkSpecializationInfo`.
    let (entries, data) =
        unsafe { (array(info.p_map_entries, info.map_entry_count), array::<u8>(info.p_data.cast(), info.data_size)) };
    let value = |entry: &vk::SpecializationMapEntry| {
        let bytes = data.get(entry.offset as usize..).and_then(|rest| rest.get(..entry.size));
        let outside =
            || Failure::invalid(format!("specialisation constant {} lies outside its data", entry.constant_id));
        Ok((
            entry.constant_id,
            bytes.ok_or_else(outside)?.iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte)),
        ))
    };
    entries.iter().map(value).collect()
}

fn is_robust(device: &Device, asked: Option<&vk::PipelineRobustnessCreateInfoEXT>) -> bool {
    let kinds = asked.map_or_else(Default::default, |it| [it.storage_buffers, it.uniform_buffers]);
    let is_on = |behaviour| match behaviour {
        vk::PipelineRobustnessBufferBehaviorEXT::DEVICE_DEFAULT => device.is_robust,
        vk::PipelineRobustnessBufferBehaviorEXT::DISABLED => false,
        _ => true,
    };
    // A null descriptor reads as zero in any pipeline, which takes the same checks.
    device.has_null_descriptors || kinds.into_iter().any(is_on)
}

unsafe fn recipe(device: &Device, info: &vk::ComputePipelineCreateInfo) -> Result<Recipe> {
    let stage = &info.stage;
    // SAFETY: the pointers are those of a valid `VkComputePipelineCreateInfo`.
    unsafe {
        let required = find::<vk::PipelineShaderStageRequiredSubgroupSizeCreateInfo>(stage.p_next);
        Ok(Recipe {
            module: match find(stage.p_next) {
                Some(inline) if stage.module == vk::ShaderModule::null() => module(inline).into(),
                _ => stage.module.object()?,
            },
            entry: string(stage.p_name).into(),
            constants: stage.p_specialization_info.as_ref().map_or(Ok(Vec::new()), |info| constants(info))?,
            wave_size: required.map_or(device.gpu.wave_size, |it| it.required_subgroup_size),
            is_robust: is_robust(device, find(stage.p_next).or(find(info.p_next))),
            has_base: info.flags.contains(Flags::DISPATCH_BASE),
        })
    }
}

fn require_layout(kernel: &LoadedKernel, sets: &[Arc<SetLayout>]) -> Result {
    let slot = |at: Binding| sets.get(at.set as usize).and_then(|set| set.slots.get(&at.binding));
    for (binding, resource) in kernel.resources() {
        let wanted = match resource {
            Resource::Image(ty) => format!("{} {}", if ty.is_storage { "storage" } else { "sampled" }, ty.shape),
            Resource::Sampler => "sampler".into(),
        };
        let is_there = slot(binding).is_some_and(|slot| slot.holds(resource));
        require!(is_there, "it uses binding {binding}, which is no {wanted} in its layout");
    }
    for binding in kernel.bindings().filter(|&binding| kernel.resources().all(|(other, _)| other != binding)) {
        let is_buffer = slot(binding).is_some_and(|slot| slot.is_buffer() || slot.is_inline());
        require!(is_buffer, "it uses binding {binding}, which is no buffer in its layout");
    }
    Ok(())
}

unsafe fn create(device: &Device, cache: Option<&Cache>, info: &vk::ComputePipelineCreateInfo) -> Result<vk::Pipeline> {
    // SAFETY: the caller's `info` is valid.
    let (start, recipe) = (Instant::now(), unsafe { recipe(device, info) }?);
    let name = info.stage.module.debug_name();
    let cached = cache.and_then(|cache| cache.lock().get(&recipe).cloned());
    let flags =
        if cached.is_some() { Feedback::VALID | Feedback::APPLICATION_PIPELINE_CACHE_HIT } else { Feedback::VALID };
    let in_pipeline =
        |failure: Failure| failure.within(format!("pipeline `{}`", name.clone().unwrap_or_else(|| recipe.name())));
    let program = match cached {
        Some(program) => program,
        None if info.flags.contains(Flags::FAIL_ON_PIPELINE_COMPILE_REQUIRED) => {
            return Err(vk::Result::PIPELINE_COMPILE_REQUIRED.into());
        }
        None => Arc::new(threads::run(|| Program::build(device.gpu, recipe.clone())).map_err(in_pipeline)?),
    };
    require_layout(&program.kernel, &info.layout.object()?).map_err(in_pipeline)?;
    cache.map(|cache| cache.lock().insert(recipe, program.clone()));
    // SAFETY: the feedback is the driver's to write.
    unsafe {
        if let Some(out) = find::<vk::PipelineCreationFeedbackCreateInfo>(info.p_next) {
            let feedback = vk::PipelineCreationFeedback { flags, duration: start.elapsed().as_nanos() as u64 };
            out.p_pipeline_creation_feedback.write(feedback);
            if out.pipeline_stage_creation_feedback_count > 0 {
                out.p_pipeline_stage_creation_feedbacks.write(feedback);
            }
        }
    }
    Ok(Handle::create(Pipeline::new(program, name)))
}

entry_points!(
    fn vkCreateShaderModule(
        _: vk::Device,
        info: *const vk::ShaderModuleCreateInfo,
        _: Allocator,
        out: *mut vk::ShaderModule,
    ) -> vk::Result {
        out.write(Handle::create(module(&*info)))
    }

    fn vkDestroyShaderModule(_: vk::Device, module: vk::ShaderModule, _: Allocator) {
        module.destroy()?;
    }

    fn vkCreatePipelineCache(
        _: vk::Device,
        _: *const vk::PipelineCacheCreateInfo,
        _: Allocator,
        cache: *mut vk::PipelineCache,
    ) -> vk::Result {
        cache.write(Handle::create(Cache::default()))
    }

    fn vkDestroyPipelineCache(_: vk::Device, cache: vk::PipelineCache, _: Allocator) {
        cache.destroy()?;
    }

    fn vkMergePipelineCaches(
        _: vk::Device,
        cache: vk::PipelineCache,
        count: u32,
        sources: *const vk::PipelineCache,
    ) -> vk::Result {
        for source in objects(array(sources, count))? {
            let programs = source.lock().clone();
            cache.object()?.lock().extend(programs);
        }
    }

    // Only the header is saved, so that every run checks each pipeline.
    fn vkGetPipelineCacheData(
        device: vk::Device,
        _: vk::PipelineCache,
        size: *mut usize,
        data: *mut c_void,
    ) -> vk::Result {
        let properties = properties::core(device.object()?.gpu);
        let header = vk::PipelineCacheHeaderVersionOne {
            header_size: size_of::<vk::PipelineCacheHeaderVersionOne>() as u32,
            header_version: vk::PipelineCacheHeaderVersion::ONE,
            vendor_id: properties.vendor_id,
            device_id: properties.device_id,
            pipeline_cache_uuid: properties.pipeline_cache_uuid,
        };
        if !data.is_null() && *size < size_of_val(&header) {
            size.write(0);
            return Ok(vk::Result::INCOMPLETE);
        }
        if !data.is_null() {
            data.cast::<vk::PipelineCacheHeaderVersionOne>().write_unaligned(header);
        }
        size.write(size_of_val(&header));
        vk::Result::SUCCESS
    }

    fn vkCreateComputePipelines(
        device: vk::Device,
        cache: vk::PipelineCache,
        count: u32,
        infos: *const vk::ComputePipelineCreateInfo,
        _: Allocator,
        pipelines: *mut vk::Pipeline,
    ) -> vk::Result {
        pipelines.write_bytes(0, count as usize);
        let (device, cache, mut worst) = (device.object()?, cache.optional()?, vk::Result::SUCCESS);
        for (index, info) in array(infos, count).iter().enumerate() {
            match create(&device, cache.as_deref(), info) {
                Ok(pipeline) => pipelines.add(index).write(pipeline),
                Err(failure) => {
                    let code = guard::report("vkCreateComputePipelines", failure);
                    worst = if worst.as_raw() < 0 { worst } else { code };
                    if info.flags.contains(Flags::EARLY_RETURN_ON_FAILURE) {
                        break;
                    }
                }
            }
        }
        worst
    }

    fn vkDestroyPipeline(_: vk::Device, pipeline: vk::Pipeline, _: Allocator) {
        pipeline.destroy()?;
    }
);
