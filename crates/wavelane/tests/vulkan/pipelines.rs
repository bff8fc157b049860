//! Specialisation, subgroup sizes, caches, and what a pipeline tells of itself.

use ash::khr::pipeline_executable_properties;
use ash::vk::{self, PipelineCreateFlags, PipelineCreationFeedbackFlags as Feedback};
use wavelane::{Compiler, Options};

use crate::harness::shaders::{self, wgsl};
use crate::harness::{Gpu, Program, STORAGE, constants, on_emulator, on_every_engine};

fn cache(gpu: &Gpu, data: &[u8]) -> vk::PipelineCache {
    let created =
        unsafe { gpu.create_pipeline_cache(&vk::PipelineCacheCreateInfo::default().initial_data(data), None) };
    gpu.own(created, ash::Device::destroy_pipeline_cache)
}

#[test]
fn constants_are_set_by_id_and_unknown_ids_are_ignored() {
    on_every_engine(|gpu| {
        let out = gpu.buffer(&[0; 64]);
        let (set, cache) = (gpu.storage(&out), cache(gpu, &[]));
        let info = gpu.pipeline_info(&shaders::specialisable(), &[set.layout]);
        let run = |values: &[(u32, &[u8])]| {
            let info = info.stage(info.stage.specialization_info(constants(values)));
            gpu.run_once(gpu.try_cached_pipeline(cache, info).unwrap(), &[set]);
            out.read()[10]
        };
        assert_eq!(run(&[]), 10);
        assert_eq!(run(&[(77, &[1]), (2, &(5u64 << 32).to_ne_bytes()), (0, &3u32.to_ne_bytes())]), 35);
        assert_eq!(run(&[(1, &vk::FALSE.to_ne_bytes())]), 0);
    });
}

#[test]
fn a_pipeline_has_the_subgroup_size_that_it_requires_or_else_the_devices() {
    let program = Program::with_gpu(|gpu| {
        let shader = wgsl(
            "@group(0) @binding(0) var<storage, read_write> out: array<vec2u>;
            @compute @workgroup_size(128)
            fn main(@builtin(local_invocation_index) i: u32, @builtin(subgroup_size) size: u32) {
                out[i] = vec2(size, subgroupInclusiveAdd(1u));
            }",
        );
        let out = gpu.buffer(&[0; 256]);
        let set = gpu.storage(&out);
        let info = gpu.pipeline_info(&shader, &[set.layout]);
        let assert_size = |info: vk::ComputePipelineCreateInfo, size: u32| {
            gpu.run_once(gpu.try_pipeline(info).unwrap(), &[set]);
            assert_eq!(out.read(), Vec::from_iter((0..128).flat_map(|lane| [size, lane % size + 1])));
        };
        assert_size(info, gpu.instance.properties::<vk::PhysicalDeviceSubgroupProperties>().subgroup_size);
        for size in [32, 64] {
            let mut required =
                vk::PipelineShaderStageRequiredSubgroupSizeCreateInfo::default().required_subgroup_size(size);
            let stage = info.stage.flags(vk::PipelineShaderStageCreateFlags::REQUIRE_FULL_SUBGROUPS);
            assert_size(info.stage(stage.push_next(&mut required)), size);
        }
    });
    program.passes_on_every_engine();
    for target in ["gfx1030", "gfx1201"] {
        program.passes(&["--target", target, "--wave", "64"]);
    }
}

#[test]
fn a_pipeline_outlives_its_module_and_runs_the_entry_point_that_it_names() {
    on_every_engine(|gpu| unsafe {
        let shader = wgsl(
            "@group(0) @binding(0) var<storage, read_write> out: u32;
            @compute @workgroup_size(1) fn main() { out = 1; }
            @compute @workgroup_size(1) fn second() { out = 2; }",
        );
        let (out, words) = (gpu.buffer(&[0]), bytemuck::pod_collect_to_vec(&shader));
        let set = gpu.storage(&out);
        let module = gpu.create_shader_module(&vk::ShaderModuleCreateInfo::default().code(&words), None).unwrap();
        let info = gpu.pipeline_info(&shader, &[set.layout]);
        let pipeline = gpu.try_pipeline(info.stage(info.stage.module(module).name(c"second"))).unwrap();
        gpu.destroy_shader_module(module, None);
        gpu.run_once(pipeline, &[set]);
        assert_eq!(out.read(), [2]);
    });
}

#[test]
fn feedback_tells_of_a_hit_in_the_cache() {
    on_emulator(|gpu| unsafe {
        let info = gpu.pipeline_info(&shaders::append_digit(), &[gpu.set(&[(STORAGE, 1)]).layout]);
        let feedback = |cache| {
            let (mut whole, mut stages) = (vk::PipelineCreationFeedback::default(), [Default::default()]);
            let mut out = vk::PipelineCreationFeedbackCreateInfo::default()
                .pipeline_creation_feedback(&mut whole)
                .pipeline_stage_creation_feedbacks(&mut stages);
            gpu.try_cached_pipeline(cache, info.push_next(&mut out)).unwrap();
            assert_eq!(stages[0].flags, whole.flags);
            whole.flags
        };
        let hit = Feedback::VALID | Feedback::APPLICATION_PIPELINE_CACHE_HIT;
        let (first, second) = (cache(gpu, &[]), cache(gpu, &[]));
        assert_eq!([feedback(first), feedback(first)], [Feedback::VALID, hit]);
        gpu.merge_pipeline_caches(second, &[first]).unwrap();
        assert_eq!([feedback(second), feedback(vk::PipelineCache::null())], [hit, Feedback::VALID]);
    });
}

#[test]
fn a_pipeline_that_must_not_be_compiled_is_left_null() {
    on_emulator(|gpu| unsafe {
        let plain = gpu.pipeline_info(&shaders::append_digit(), &[gpu.set(&[(STORAGE, 1)]).layout]);
        let cached_only = plain.flags(PipelineCreateFlags::FAIL_ON_PIPELINE_COMPILE_REQUIRED);
        let early = cached_only.flags(cached_only.flags | PipelineCreateFlags::EARLY_RETURN_ON_FAILURE);
        for (first, expected) in [(cached_only, [false, true, true]), (early, [false; 3])] {
            let created = gpu.create_compute_pipelines(cache(gpu, &[]), &[first, plain, cached_only], None);
            let (pipelines, status) = created.unwrap_err();
            assert_eq!(status, vk::Result::PIPELINE_COMPILE_REQUIRED);
            assert_eq!(Vec::from_iter(pipelines.iter().map(|it| *it != vk::Pipeline::null())), expected);
            pipelines.into_iter().for_each(|pipeline| gpu.destroy_pipeline(pipeline, None));
        }
    });
}

#[test]
fn a_caches_data_has_the_standard_header_and_any_data_is_taken() {
    on_emulator(|gpu| unsafe {
        let (empty, properties) = (cache(gpu, &[]), gpu.instance.get_physical_device_properties(gpu.instance.physical));
        let mut data = gpu.get_pipeline_cache_data(empty).unwrap();
        assert_eq!(data[..16], [32, 1, properties.vendor_id, properties.device_id].map(u32::to_le_bytes).concat());
        assert_eq!(data[16..32], properties.pipeline_cache_uuid);
        let info = gpu.pipeline_info(&shaders::append_digit(), &[gpu.set(&[(STORAGE, 1)]).layout]);
        for initial in [&data[..], b"from another driver"] {
            gpu.try_cached_pipeline(cache(gpu, initial), info).unwrap();
        }
        let mut size = 31;
        let status = (gpu.fp_v1_0().get_pipeline_cache_data)(gpu.handle(), empty, &mut size, data.as_mut_ptr().cast());
        assert_eq!((status, size), (vk::Result::INCOMPLETE, 0));
    });
}

#[test]
fn executable_properties_give_the_compilers_statistics_and_assembly() {
    on_every_engine(|gpu| unsafe {
        let shader = shaders::increment_eight();
        let capture =
            PipelineCreateFlags::CAPTURE_STATISTICS_KHR | PipelineCreateFlags::CAPTURE_INTERNAL_REPRESENTATIONS_KHR;
        let info = gpu.pipeline_info(&shader, &[gpu.set(&[(STORAGE, 1)]).layout]).flags(capture);
        let pipeline = gpu.try_pipeline(info).unwrap().raw;
        gpu.name(pipeline, &"é".repeat(200));
        let extension = pipeline_executable_properties::Device::new(&gpu.instance, gpu);
        let all = extension.get_pipeline_executable_properties(&vk::PipelineInfoKHR::default().pipeline(pipeline));
        let [executable] = all.unwrap().try_into().unwrap();
        assert_eq!((executable.stages, executable.subgroup_size), (vk::ShaderStageFlags::COMPUTE, 32));
        assert_eq!(executable.description_as_c_str().unwrap().to_str(), Ok(&*"é".repeat(127)));

        let info = vk::PipelineExecutableInfoKHR::default().pipeline(pipeline);
        let statistics = extension.get_pipeline_executable_statistics(&info).unwrap();
        let figure = |name| statistics.iter().find(|it| it.name_as_c_str().unwrap() == name).unwrap().value.u64 as u32;
        let expected = Compiler::new().compile(&shader, &Options::default()).unwrap().statistics();
        assert_eq!([c"VGPRs", c"Code size"].map(figure), [expected.vgprs, expected.code_bytes]);

        let [mut listing] =
            extension.get_pipeline_executable_internal_representations(&info).unwrap().try_into().unwrap();
        let whole = listing.data_size;
        let mut read = |size| {
            let mut text = vec![b'?'; size];
            (listing.data_size, listing.p_data) = (size, text.as_mut_ptr().cast());
            let get = extension.fp().get_pipeline_executable_internal_representations_khr;
            (get(gpu.handle(), &info, &mut 1, &mut listing), String::from_utf8(text).unwrap())
        };
        let (status, text) = read(whole);
        assert!(status == vk::Result::SUCCESS && text.contains("s_endpgm") && text.ends_with('\0'), "{text}");
        assert_eq!(read(10), (vk::Result::INCOMPLETE, format!("{}\0", &text[..9])));
    });
}
