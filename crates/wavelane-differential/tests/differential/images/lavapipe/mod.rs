//! Runs a kernel on lavapipe, Mesa's Vulkan driver for the CPU.

#![allow(unsafe_code)]

mod objects;

use std::sync::LazyLock;
use std::{env, fs};

use ash::vk;
use wavelane::{Binding, Dispatch, Shape};

use self::objects::{Buffer, Objects};
use super::GROUPS;
use super::kernel::Kernel;
use super::resource::{Resource, Usage};
use crate::case::words;

/// The library of the driver that the script `vk-run` names.
fn library_path() -> Option<String> {
    let script =
        env::split_paths(&env::var_os("PATH")?).find_map(|folder| fs::read_to_string(folder.join("vk-run")).ok())?;
    let manifest = script.split_once("VK_ICD_FILENAMES=")?.1.split_once(" exec ")?.0.trim_matches('\'');
    let json: serde_json::Value = serde_json::from_slice(&fs::read(manifest).ok()?).ok()?;
    let library = std::path::Path::new(manifest).with_file_name("").join(json["ICD"]["library_path"].as_str()?);
    Some(library.to_str()?.to_owned())
}

/// The driver is called with no loader in between, which could only be steered through the environment.
static INSTANCE: LazyLock<ash::Instance> = LazyLock::new(|| {
    let path = library_path().expect("the `vk-run` of `python3 tools/measure peers` should be on PATH");
    // SAFETY: the library is a Vulkan driver, and is never unloaded.
    unsafe {
        let library = Box::leak(Box::new(libloading::Library::new(path).unwrap()));
        let get_instance_proc_addr = *library.get(b"vk_icdGetInstanceProcAddr").unwrap();
        let entry = ash::Entry::from_static_fn(ash::StaticFn { get_instance_proc_addr });
        let application = vk::ApplicationInfo::default().api_version(vk::API_VERSION_1_3);
        entry.create_instance(&vk::InstanceCreateInfo::default().application_info(&application), None).unwrap()
    }
});

/// A device with robust image access, and every other feature that the kernels need.
unsafe fn device() -> ash::Device {
    let mut core = vk::PhysicalDeviceVulkan12Features::default();
    let mut robustness = vk::PhysicalDeviceRobustness2FeaturesEXT::default();
    let mut float_sums = vk::PhysicalDeviceShaderAtomicFloatFeaturesEXT::default();
    let mut float_extremes = vk::PhysicalDeviceShaderAtomicFloat2FeaturesEXT::default();
    let mut derivatives = vk::PhysicalDeviceComputeShaderDerivativesFeaturesNV::default();
    let mut newer = vk::PhysicalDeviceVulkan13Features::default();
    let mut features = vk::PhysicalDeviceFeatures2::default()
        .push_next(&mut core)
        .push_next(&mut newer)
        .push_next(&mut robustness)
        .push_next(&mut float_sums)
        .push_next(&mut float_extremes)
        .push_next(&mut derivatives);
    let extensions = [
        c"VK_EXT_robustness2",
        c"VK_EXT_shader_atomic_float",
        c"VK_EXT_shader_atomic_float2",
        c"VK_KHR_compute_shader_derivatives",
    ];
    let (extensions, queues) =
        (extensions.map(|name| name.as_ptr()), [vk::DeviceQueueCreateInfo::default().queue_priorities(&[1.0])]);
    unsafe {
        let gpu = INSTANCE.enumerate_physical_devices().unwrap()[0];
        INSTANCE.get_physical_device_features2(gpu, &mut features);
        let info = vk::DeviceCreateInfo::default().queue_create_infos(&queues).enabled_extension_names(&extensions);
        INSTANCE.create_device(gpu, &info.push_next(&mut features), None).unwrap()
    }
}

/// The descriptors of one binding. Only one list is filled.
#[derive(Default)]
struct Descriptors {
    binding: u32,
    ty: vk::DescriptorType,
    buffers: Vec<vk::DescriptorBufferInfo>,
    images: Vec<vk::DescriptorImageInfo>,
    texel_buffers: Vec<vk::BufferView>,
}

impl Descriptors {
    fn count(&self) -> u32 {
        (self.buffers.len() + self.images.len() + self.texel_buffers.len()) as u32
    }

    fn write(&self, set: vk::DescriptorSet) -> vk::WriteDescriptorSet<'_> {
        let write = vk::WriteDescriptorSet::default().dst_set(set).dst_binding(self.binding).descriptor_type(self.ty);
        write
            .buffer_info(&self.buffers)
            .image_info(&self.images)
            .texel_buffer_view(&self.texel_buffers)
            .descriptor_count(self.count())
    }
}

/// One dispatch under construction.
struct Run<'a> {
    objects: Objects<'a>,
    bindings: Vec<Descriptors>,
    /// What to read back.
    buffers: Vec<(Binding, Buffer)>,
    /// Each image with the buffer through which its texels come and go.
    copies: Vec<(vk::Image, vk::Buffer, Vec<vk::BufferImageCopy>)>,
}

impl Run<'_> {
    unsafe fn add_resource(&mut self, resource: &Resource) {
        use vk::DescriptorType as Type;
        let (is_storage, is_buffer) = (resource.usage.is_storage(), resource.shape() == Shape::Buffer);
        let ty = match (is_buffer, is_storage) {
            (true, true) => Type::STORAGE_TEXEL_BUFFER,
            (true, false) => Type::UNIFORM_TEXEL_BUFFER,
            (false, true) => Type::STORAGE_IMAGE,
            (false, false) if resource.is_combined => Type::COMBINED_IMAGE_SAMPLER,
            (false, false) => Type::SAMPLED_IMAGE,
        };
        let (class, compares) = (resource.format().class(), resource.usage == Usage::Compared);
        let samplers =
            resource.samplers.iter().map(|sampler| unsafe { self.objects.sampler(sampler, class, compares) });
        let samplers: Vec<_> = samplers.map(|sampler| vk::DescriptorImageInfo::default().sampler(sampler)).collect();
        let mut descriptors = Descriptors { binding: resource.binding, ty, ..Descriptors::default() };
        for (index, element) in resource.elements.iter().enumerate() {
            let buffer = unsafe { self.objects.buffer(&element.texels) };
            if is_buffer {
                descriptors.texel_buffers.push(unsafe { self.objects.texel_buffer(buffer.handle, &element.view) });
            } else {
                let (image, view) = unsafe { self.objects.image(&element.view, is_storage) };
                let info = samplers.get(index).copied().unwrap_or_default();
                descriptors.images.push(info.image_view(view).image_layout(vk::ImageLayout::GENERAL));
                self.copies.push((image, buffer.handle, objects::packed_regions(&element.view.image)));
            }
            self.buffers.push((Binding { element: index as u32, ..resource.binding.into() }, buffer));
        }
        self.bindings.push(descriptors);
        if !resource.is_combined && !samplers.is_empty() {
            let binding = resource.sampler_binding();
            self.bindings.push(Descriptors { binding, ty: Type::SAMPLER, images: samplers, ..Descriptors::default() });
        }
    }

    unsafe fn execute(&mut self, module: &[u8]) {
        use vk::{AccessFlags as Access, ImageLayout as Layout};
        let (device, compute) = (self.objects.device, vk::PipelineBindPoint::COMPUTE);
        let counts: Vec<_> = self.bindings.iter().map(|it| (it.binding, it.ty, it.count())).collect();
        unsafe {
            let (set, layout) = self.objects.descriptor_set(&counts);
            device.update_descriptor_sets(&self.bindings.iter().map(|it| it.write(set)).collect::<Vec<_>>(), &[]);
            let pipeline = self.objects.pipeline(&words(module).collect::<Vec<_>>(), layout);
            let commands = self.objects.command_buffer();
            let barrier = |images: &[vk::ImageMemoryBarrier]| {
                let (all, stages) = (Access::MEMORY_READ | Access::MEMORY_WRITE, vk::PipelineStageFlags::ALL_COMMANDS);
                let memory = [vk::MemoryBarrier::default().src_access_mask(all).dst_access_mask(all)];
                let later = stages | vk::PipelineStageFlags::HOST;
                device.cmd_pipeline_barrier(commands, stages, later, Default::default(), &memory, &[], images);
            };
            device.begin_command_buffer(commands, &Default::default()).unwrap();
            for &(image, buffer, ref regions) in &self.copies {
                let all = vk::ImageSubresourceRange::default().aspect_mask(regions[0].image_subresource.aspect_mask);
                let all = all.level_count(vk::REMAINING_MIP_LEVELS).layer_count(vk::REMAINING_ARRAY_LAYERS);
                barrier(&[vk::ImageMemoryBarrier::default()
                    .image(image)
                    .new_layout(Layout::GENERAL)
                    .subresource_range(all)]);
                device.cmd_copy_buffer_to_image(commands, buffer, image, Layout::GENERAL, regions);
            }
            barrier(&[]);
            device.cmd_bind_pipeline(commands, compute, pipeline);
            device.cmd_bind_descriptor_sets(commands, compute, layout, 0, &[set], &[]);
            device.cmd_dispatch(commands, GROUPS as u32, 1, 1);
            barrier(&[]);
            for &(image, buffer, ref regions) in &self.copies {
                device.cmd_copy_image_to_buffer(commands, image, Layout::GENERAL, buffer, regions);
            }
            barrier(&[]);
            device.end_command_buffer(commands).unwrap();
            let (queue, commands) = (device.get_device_queue(0, 0), [commands]);
            device
                .queue_submit(queue, &[vk::SubmitInfo::default().command_buffers(&commands)], vk::Fence::null())
                .unwrap();
            device.queue_wait_idle(queue).unwrap();
        }
    }
}

/// The kernel's buffers and images, as lavapipe leaves them.
pub fn run(kernel: &Kernel, module: &[u8]) -> Dispatch {
    let mut dispatch = kernel.dispatch();
    // SAFETY: the kernel is valid for Vulkan, and each object outlives its uses.
    unsafe {
        // A device compiles code for every pair of its views and samplers, so each kernel has its own.
        let device = device();
        let mut run =
            Run { objects: Objects::new(&device), bindings: Vec::new(), buffers: Vec::new(), copies: Vec::new() };
        for binding in [0, 1] {
            let buffer = run.objects.buffer(dispatch.buffer(binding).unwrap());
            let buffers = vec![vk::DescriptorBufferInfo::default().buffer(buffer.handle).range(vk::WHOLE_SIZE)];
            run.bindings.push(Descriptors {
                binding,
                ty: vk::DescriptorType::STORAGE_BUFFER,
                buffers,
                ..Default::default()
            });
            run.buffers.push((binding.into(), buffer));
        }
        kernel.resources.iter().for_each(|resource| run.add_resource(resource));
        run.execute(module);
        for (binding, buffer) in &run.buffers {
            dispatch.bind(*binding, (*buffer.bytes).to_vec());
        }
        drop(run);
        device.destroy_device(None);
    }
    dispatch
}
