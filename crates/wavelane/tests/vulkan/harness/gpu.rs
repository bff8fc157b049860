//! A logical device, which destroys its objects when it is dropped.

use std::ffi::{CStr, CString};
use std::ops::Deref;
use std::sync::Mutex;

use ash::prelude::VkResult;
use ash::{ext, khr, vk};

use super::Instance;

type Destroy<T> = unsafe fn(&ash::Device, T, Option<&vk::AllocationCallbacks>);
type Cleanup = Box<dyn FnOnce(&ash::Device) + Send>;

#[derive(Clone, Copy, PartialEq)]
pub enum Robustness {
    Off,
    BufferAccess,
    NullDescriptors,
}

pub struct Gpu {
    device: ash::Device,
    /// That of all the queues.
    pub(super) family: u32,
    pub queues: Vec<vk::Queue>,
    cleanups: Mutex<Vec<Cleanup>>,
    pub instance: Instance,
}

impl Gpu {
    pub fn new() -> Self {
        Self::with(Robustness::Off)
    }

    /// It has four queues.
    pub fn with(robustness: Robustness) -> Self {
        Self::open(robustness, 1, 4)
    }

    /// It has the graphics queue, which Vulkan requires for blits, and null descriptors.
    pub fn for_images() -> Self {
        Self::open(Robustness::NullDescriptors, 0, 1)
    }

    /// All the other features of Vulkan 1.3 that are offered are enabled.
    fn open(robustness: Robustness, family: u32, queue_count: u32) -> Self {
        let instance = Instance::new();
        let is_robust = robustness == Robustness::BufferAccess;
        let core = unsafe { instance.get_physical_device_features(instance.physical) }.robust_buffer_access(is_robust);
        let mut version_1_1: vk::PhysicalDeviceVulkan11Features = instance.features();
        let mut version_1_2: vk::PhysicalDeviceVulkan12Features = instance.features();
        let mut version_1_3: vk::PhysicalDeviceVulkan13Features = instance.features();
        let mut executables: vk::PhysicalDevicePipelineExecutablePropertiesFeaturesKHR = instance.features();
        let mut per_pipeline: vk::PhysicalDevicePipelineRobustnessFeaturesEXT = instance.features();
        let mut robustness2 = vk::PhysicalDeviceRobustness2FeaturesEXT::default()
            .robust_buffer_access2(is_robust)
            .null_descriptor(robustness == Robustness::NullDescriptors);
        let extensions = [
            ext::pipeline_robustness::NAME,
            ext::robustness2::NAME,
            khr::pipeline_executable_properties::NAME,
            khr::push_descriptor::NAME,
        ];
        // lavapipe lacks one of them.
        let offered = unsafe { instance.enumerate_device_extension_properties(instance.physical) }.unwrap();
        let is_offered = |name: &&CStr| offered.iter().any(|it| it.extension_name_as_c_str() == Ok(name));
        let extensions: Vec<_> = extensions.into_iter().filter(is_offered).map(CStr::as_ptr).collect();
        let families = unsafe { instance.get_physical_device_queue_family_properties(instance.physical) };
        assert!(families[family as usize].queue_count >= queue_count);
        let priorities = vec![1.0; queue_count as usize];
        let queues = [vk::DeviceQueueCreateInfo::default().queue_family_index(family).queue_priorities(&priorities)];
        let info = vk::DeviceCreateInfo::default()
            .queue_create_infos(&queues)
            .enabled_extension_names(&extensions)
            .enabled_features(&core)
            .push_next(&mut version_1_1)
            .push_next(&mut version_1_2)
            .push_next(&mut version_1_3)
            .push_next(&mut executables)
            .push_next(&mut per_pipeline)
            .push_next(&mut robustness2);
        let device = instance.device(info).unwrap();
        let queues = (0..queue_count).map(|index| unsafe { device.get_device_queue(family, index) }).collect();
        Self { device, family, queues, cleanups: Mutex::default(), instance }
    }

    /// Takes a new object, to destroy it at the end.
    #[track_caller]
    pub fn own<T: Copy + Send + 'static>(&self, created: VkResult<T>, destroy: Destroy<T>) -> T {
        let object = created.unwrap();
        self.cleanups.lock().unwrap().push(Box::new(move |device| unsafe { destroy(device, object, None) }));
        object
    }

    pub fn debug_utils(&self) -> ext::debug_utils::Device {
        ext::debug_utils::Device::new(&self.instance, self)
    }

    pub fn name(&self, object: impl vk::Handle, name: &str) {
        let name = CString::new(name).unwrap();
        let info = vk::DebugUtilsObjectNameInfoEXT::default().object_handle(object).object_name(&name);
        unsafe { self.debug_utils().set_debug_utils_object_name(&info) }.unwrap();
    }
}

impl Deref for Gpu {
    type Target = ash::Device;

    fn deref(&self) -> &ash::Device {
        &self.device
    }
}

impl Drop for Gpu {
    fn drop(&mut self) {
        // After a failed assertion, a queue may be waiting for something that will never come.
        if std::thread::panicking() {
            return;
        }
        let _ = unsafe { self.device_wait_idle() };
        self.cleanups.get_mut().unwrap().drain(..).rev().for_each(|cleanup| cleanup(&self.device));
        unsafe { self.destroy_device(None) };
    }
}
