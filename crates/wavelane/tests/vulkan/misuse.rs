//! Calls that fail, each with its code and at most one message.

use ash::vk::{self, MemoryPropertyFlags as Memory, Result as Code};

use crate::harness::shaders::{self, wgsl};
use crate::harness::{
    Digits, ENGINES, Gpu, Instance, PATIENCE, Program, STORAGE, has_loader, on_emulator, on_every_engine,
};

const INVALID: Code = Code::ERROR_VALIDATION_FAILED_EXT;

#[test]
fn a_missing_extension_is_refused() {
    let program = Program::new(|| {
        assert_eq!(Instance::with(&[c"VK_KHR_imaginary"]).err(), Some(Code::ERROR_EXTENSION_NOT_PRESENT));
        let names = [ash::khr::video_queue::NAME.as_ptr()];
        let created = Instance::new().device(vk::DeviceCreateInfo::default().enabled_extension_names(&names));
        assert_eq!(created.err(), Some(Code::ERROR_EXTENSION_NOT_PRESENT));
    });
    // The loader refuses these before it asks the driver.
    program.assert_errors(&[], if has_loader() { &[] } else { &["VK_KHR_imaginary", "VK_KHR_video_queue"] });
}

#[test]
fn a_missing_feature_or_queue_is_named() {
    Program::new(|| {
        let (instance, info) = (Instance::new(), vk::DeviceCreateInfo::default());
        let core = vk::PhysicalDeviceFeatures::default().geometry_shader(true).shader_int64(true);
        assert_eq!(instance.device(info.enabled_features(&core)).err(), Some(Code::ERROR_FEATURE_NOT_PRESENT));
        let mut chained =
            vk::PhysicalDeviceVulkan13Features::default().dynamic_rendering(true).texture_compression_astc_hdr(true);
        assert_eq!(instance.device(info.push_next(&mut chained)).err(), Some(Code::ERROR_FEATURE_NOT_PRESENT));
        for (family, priorities) in [(0, &[1.0; 2][..]), (2, &[1.0])] {
            let queues = [vk::DeviceQueueCreateInfo::default().queue_family_index(family).queue_priorities(priorities)];
            assert_eq!(
                instance.device(info.queue_create_infos(&queues)).err(),
                Some(Code::ERROR_INITIALIZATION_FAILED)
            );
        }
    })
    .assert_errors(
        &[],
        &["offer geometryShader", "offer textureCompressionAstcHdr", "queue family 0", "queue family 2"],
    );
}

#[test]
fn a_full_descriptor_pool_has_room_again_after_a_free_or_a_reset() {
    on_emulator(|gpu| unsafe {
        let [small, large] = [1, 4].map(|count| gpu.set_layout(&[(STORAGE, count)], Default::default()));
        let pool = gpu.descriptor_pool(2, &[(STORAGE, 6)]);
        let is_full = |layout| gpu.try_set(pool, layout).err() == Some(Code::ERROR_OUT_OF_POOL_MEMORY);
        let first = gpu.try_set(pool, large).unwrap();
        assert!(is_full(large), "it has too few descriptors");
        gpu.try_set(pool, small).unwrap();
        assert!(is_full(small), "it has too few sets");
        gpu.free_descriptor_sets(pool, &[first.raw, vk::DescriptorSet::null()]).unwrap();
        gpu.try_set(pool, large).unwrap();
        gpu.reset_descriptor_pool(pool, Default::default()).unwrap();
        for layout in [large, small] {
            gpu.try_set(pool, layout).unwrap();
        }
    });
}

#[test]
fn too_large_an_allocation_fails_quietly_as_programs_then_try_less() {
    on_every_engine(|gpu| unsafe {
        let most = gpu.instance.properties::<vk::PhysicalDeviceMaintenance3Properties>().max_memory_allocation_size;
        for size in [most + 1, u64::MAX] {
            assert_eq!(gpu.try_allocate(size, Memory::DEVICE_LOCAL), Err(Code::ERROR_OUT_OF_DEVICE_MEMORY));
            let info = vk::BufferCreateInfo::default().size(size).usage(vk::BufferUsageFlags::STORAGE_BUFFER);
            assert_eq!(gpu.create_buffer(&info, None), Err(Code::ERROR_OUT_OF_DEVICE_MEMORY));
        }
        assert_eq!(gpu.buffer(&[3]).read(), [3]);
    });
}

#[test]
fn a_heap_has_the_size_that_it_reports() {
    let program = Program::with_gpu(|gpu| unsafe {
        let allocate = || gpu.try_allocate(1 << 30, Memory::DEVICE_LOCAL);
        let all = [(); 4].map(|()| allocate().unwrap());
        assert_eq!(allocate(), Err(Code::ERROR_OUT_OF_DEVICE_MEMORY));
        all.into_iter().for_each(|memory| gpu.free_memory(memory, None));
        gpu.free_memory(allocate().unwrap(), None);
    });
    // Its product has 4 GiB.
    program.passes(&["--target", "gfx1034"]);
}

#[test]
fn only_visible_memory_is_mapped_and_only_within_its_size() {
    let program = Program::with_gpu(|gpu| unsafe {
        let map = |flags, offset, size| gpu.map_memory(gpu.memory(64, flags), offset, size, Default::default());
        assert_eq!(map(Memory::DEVICE_LOCAL, 0, 64), Err(Code::ERROR_MEMORY_MAP_FAILED));
        for (offset, size) in [(4, 64), (64, vk::WHOLE_SIZE), (u64::MAX, 2)] {
            assert_eq!(map(Memory::HOST_VISIBLE, offset, size), Err(Code::ERROR_MEMORY_MAP_FAILED));
        }
    });
    for engine in ENGINES {
        program.assert_errors(&["--on", engine], &["not visible to the host", "outside the memory"]);
    }
}

#[test]
fn a_shader_that_is_invalid_unsupported_or_too_large_has_a_code_of_its_own() {
    let program = Program::with_gpu(|gpu| {
        let layout = gpu.set(&[(STORAGE, 1), (vk::DescriptorType::SAMPLED_IMAGE, 1)]).layout;
        let refusal = |spirv: &[u8]| gpu.try_pipeline(gpu.pipeline_info(spirv, &[layout])).unwrap_err();
        let kernel = |global: &str, body: &str| {
            wgsl(&format!(
                "@group(0) @binding(0) var<storage, read_write> out: u32; {global}
                @compute @workgroup_size(1) fn main() {{ {body} }}"
            ))
        };
        let whole = shaders::append_digit();
        assert_eq!([&whole[..whole.len() - 8], b"not SPIR-V, but its size"].map(refusal), [INVALID; 2]);
        let image = kernel(
            "@group(0) @binding(1) var image: texture_multisampled_2d<f32>;",
            "out = textureDimensions(image).x;",
        );
        assert_eq!(refusal(&image), Code::ERROR_FEATURE_NOT_PRESENT);
        let tile = kernel("var<workgroup> tile: array<u32, 16385>;", "tile[out] = 1; out = tile[7];");
        assert_eq!(refusal(&tile), Code::ERROR_INITIALIZATION_FAILED);
        assert_eq!(Digits::new(gpu).read(), 0, "the device goes on");
    });
    for engine in ENGINES {
        program.assert_errors(&["--on", engine], &["pipeline `main-", "pipeline `main-", "ultisampled", "65540"]);
    }
}

#[test]
fn a_pipeline_must_fit_its_module_its_layout_and_the_gpu() {
    let program = Program::with_gpu(|gpu| {
        let info = gpu.pipeline_info(&shaders::append_digit(), &[gpu.set(&[(STORAGE, 1)]).layout]);
        let mut narrow = vk::PipelineShaderStageRequiredSubgroupSizeCreateInfo::default().required_subgroup_size(8);
        let no_sets = gpu.pipeline_info(&shaders::append_digit(), &[]);
        for info in [info.stage(info.stage.name(c"absent")), no_sets, info.stage(info.stage.push_next(&mut narrow))] {
            assert_eq!(gpu.try_pipeline(info).unwrap_err(), INVALID);
        }
    });
    for engine in ENGINES {
        program.assert_errors(&["--on", engine], &["entry point", "binding 0.0", "not 8"]);
    }
}

#[test]
fn drawing_gets_a_code_and_one_message() {
    Program::with_gpu(|gpu| unsafe {
        for _ in 0..3 {
            let recorded = gpu.try_record(|commands| {
                gpu.cmd_set_line_width(commands, 1.0);
                gpu.cmd_draw(commands, 3, 1, 0, 0);
            });
            assert_eq!(recorded, Err(Code::ERROR_FEATURE_NOT_PRESENT));
        }
        let (pipelines, code) =
            gpu.create_graphics_pipelines(Default::default(), &[Default::default()], None).unwrap_err();
        assert_eq!((pipelines, code), (vec![vk::Pipeline::null()], Code::ERROR_FEATURE_NOT_PRESENT));
    })
    .assert_errors(&[], &["cannot draw", "vkCreateGraphicsPipelines: Wavelane runs compute shaders, and cannot draw"]);
}

#[test]
fn a_destroyed_handle_is_an_error_and_no_crash() {
    Program::with_gpu(|gpu| unsafe {
        let fence = gpu.create_fence(&Default::default(), None).unwrap();
        gpu.destroy_fence(fence, None);
        gpu.destroy_fence(vk::Fence::null(), None);
        assert_eq!(gpu.wait(fence), Err(INVALID));
        gpu.destroy_fence(fence, None);
        let buffer = gpu.create_buffer(&vk::BufferCreateInfo::default().size(4), None).unwrap();
        gpu.destroy_buffer(buffer, None);
        assert_eq!(gpu.try_record(|commands| gpu.cmd_fill_buffer(commands, buffer, 0, 4, 0)), Err(INVALID));
    })
    .assert_errors(&[], &["vkWaitForFences: a VkFence", "vkDestroyFence: a VkFence", "vkCmdFillBuffer: a VkBuffer"]);
}

#[test]
fn a_command_that_breaks_a_rule_spoils_its_buffer() {
    Program::with_gpu(|gpu| unsafe {
        let (buffer, unbound) = (gpu.buffer(&[0; 4]).raw, gpu.unbound_buffer(4));
        let pipeline = gpu.pipeline(&shaders::append_digit(), &[gpu.set(&[(STORAGE, 1)]).layout]);
        let assert_spoils = |record: &dyn Fn(vk::CommandBuffer)| assert_eq!(gpu.try_record(record), Err(INVALID));
        assert_spoils(&|commands| gpu.cmd_fill_buffer(commands, buffer, 8, 12, 0));
        assert_spoils(&|commands| gpu.cmd_fill_buffer(commands, unbound, 0, 4, 0));
        assert_spoils(&|commands| gpu.push(commands, pipeline, 256, &[0]));
        assert_spoils(&|commands| gpu.dispatch(commands));
        assert_spoils(&|commands| {
            gpu.bind(commands, pipeline, &[]);
            gpu.dispatch(commands);
        });
        let unrecorded = [gpu.command_buffer(gpu.command_pool(), vk::CommandBufferLevel::PRIMARY)];
        let batch = vk::SubmitInfo::default().command_buffers(&unrecorded);
        assert_eq!(gpu.queue_submit(gpu.queues[0], &[batch], vk::Fence::null()), Err(INVALID));
    })
    .assert_errors(
        &[],
        &["12 bytes at offset 8", "no memory", "256 bytes", "no compute pipeline", "set 0", "not been ended"],
    );
}

#[test]
fn a_copy_from_freed_memory_loses_the_device() {
    Program::with_gpu(|gpu| unsafe {
        let memory = gpu.try_allocate(16, Memory::DEVICE_LOCAL).unwrap();
        let (from, to) = (gpu.buffer_in(memory, 0, 16), gpu.buffer(&[0; 4]).raw);
        let commands = gpu.record(|it| gpu.cmd_copy_buffer(it, from, to, &[vk::BufferCopy::default().size(16)]));
        gpu.free_memory(memory, None);
        assert_eq!(gpu.wait(gpu.submit(gpu.queues[0], &[commands])), Err(Code::ERROR_DEVICE_LOST));
    })
    .assert_errors(&[], &["the device is lost: a buffer or an image is used after its memory was freed"]);
}

#[test]
fn a_kernel_that_never_ends_loses_its_device_and_no_other() {
    let program = Program::with_gpu(|gpu| unsafe {
        let shader = wgsl(
            "@group(0) @binding(0) var<storage, read_write> flag: atomic<u32>;
            @compute @workgroup_size(1) fn main() { while atomicLoad(&flag) == 0 {} }",
        );
        let (set, never) = (gpu.storage(&gpu.buffer(&[0])), [gpu.timeline(0)]);
        let pipeline = gpu.pipeline(&shader, &[set.layout]);
        gpu.name(pipeline.raw, "spin");
        let commands = gpu.record(|commands| {
            gpu.bind(commands, pipeline, &[set]);
            gpu.dispatch(commands);
        });
        let (fence, lost) = (gpu.fence(), Err(Code::ERROR_DEVICE_LOST));
        gpu.queue_submit(gpu.queues[0], &[vk::SubmitInfo::default().command_buffers(&[commands])], fence).unwrap();
        assert_eq!(
            gpu.wait_semaphores(&vk::SemaphoreWaitInfo::default().semaphores(&never).values(&[1]), PATIENCE),
            lost
        );
        assert_eq!([gpu.wait(fence), gpu.device_wait_idle(), gpu.queue_submit(gpu.queues[1], &[], fence)], [lost; 3]);

        let other = Gpu::new();
        let digits = Digits::new(&other);
        other.finish(&[digits.appending(6)]);
        assert_eq!(digits.read(), 6);
    });
    for engine in ["emulator", "interpreter"] {
        program.assert_errors(&["--on", engine, "--step-limit", "5000"], &["the device is lost: pipeline `spin`"]);
        assert_eq!(program.rules(), ["step-limit"]);
    }
}

#[test]
fn a_device_can_be_destroyed_while_its_work_waits() {
    Program::new(|| unsafe {
        let instance = Instance::new();
        let device = instance.device(Default::default()).unwrap();
        let never = [device.create_semaphore(&Default::default(), None).unwrap()];
        let batch = vk::SubmitInfo::default().wait_semaphores(&never);
        let batch = batch.wait_dst_stage_mask(&[vk::PipelineStageFlags::ALL_COMMANDS]);
        device.queue_submit(device.get_device_queue(0, 0), &[batch], vk::Fence::null()).unwrap();
        device.destroy_device(None);
    })
    .assert_errors(&[], &[]);
}
