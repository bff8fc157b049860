//! An instance, from the loader or straight from the driver.

use std::ffi::CStr;
use std::ops::Deref;
use std::sync::LazyLock;

use ash::prelude::VkResult;
use ash::vk;
use libloading::Library;

pub fn has_loader() -> bool {
    std::env::var_os("WAVELANE_TEST_LOADER").is_some_and(|value| value == "1")
}

/// With no loader, this does what ncnn does: it opens the library that the manifest names.
unsafe fn open() -> ash::Entry {
    let (path, symbol) = if has_loader() {
        ("libvulkan.so.1".to_owned(), "vkGetInstanceProcAddr")
    } else {
        let manifest = std::fs::read(std::env::var_os("VK_DRIVER_FILES").unwrap()).unwrap();
        let manifest: serde_json::Value = serde_json::from_slice(&manifest).unwrap();
        (manifest["ICD"]["library_path"].as_str().unwrap().to_owned(), "vk_icdGetInstanceProcAddr")
    };
    unsafe {
        let library = Box::leak(Box::new(Library::new(path).unwrap()));
        ash::Entry::from_static_fn(ash::StaticFn { get_instance_proc_addr: *library.get(symbol.as_bytes()).unwrap() })
    }
}

pub struct Instance {
    raw: ash::Instance,
    pub physical: vk::PhysicalDevice,
}

impl Instance {
    pub fn entry() -> &'static ash::Entry {
        static ENTRY: LazyLock<ash::Entry> = LazyLock::new(|| unsafe { open() });
        &ENTRY
    }

    pub fn new() -> Self {
        Self::with(&[]).unwrap()
    }

    pub fn with(extensions: &[&CStr]) -> VkResult<Self> {
        Self::of_engine(c"", extensions)
    }

    pub fn of_engine(engine: &CStr, extensions: &[&CStr]) -> VkResult<Self> {
        let debug_utils = has_loader().then_some(ash::ext::debug_utils::NAME);
        let names: Vec<_> = extensions.iter().copied().chain(debug_utils).map(CStr::as_ptr).collect();
        let application = vk::ApplicationInfo::default().engine_name(engine).api_version(vk::API_VERSION_1_3);
        let info = vk::InstanceCreateInfo::default().application_info(&application).enabled_extension_names(&names);
        let raw = unsafe { Self::entry().create_instance(&info, None) }?;
        let [physical] = unsafe { raw.enumerate_physical_devices() }?.try_into().unwrap();
        Ok(Self { raw, physical })
    }

    pub fn properties<T: vk::ExtendsPhysicalDeviceProperties2 + Default>(&self) -> T {
        let mut structure = T::default();
        let mut chain = vk::PhysicalDeviceProperties2::default().push_next(&mut structure);
        unsafe { self.get_physical_device_properties2(self.physical, &mut chain) };
        structure
    }

    pub fn features<T: vk::ExtendsPhysicalDeviceFeatures2 + Default>(&self) -> T {
        let mut structure = T::default();
        let mut chain = vk::PhysicalDeviceFeatures2::default().push_next(&mut structure);
        unsafe { self.get_physical_device_features2(self.physical, &mut chain) };
        structure
    }

    /// A device with one queue, unless `info` asks for others.
    pub fn device(&self, info: vk::DeviceCreateInfo) -> VkResult<ash::Device> {
        let queues = [vk::DeviceQueueCreateInfo::default().queue_priorities(&[1.0])];
        let info = if info.queue_create_info_count == 0 { info.queue_create_infos(&queues) } else { info };
        unsafe { self.create_device(self.physical, &info, None) }
    }
}

impl Deref for Instance {
    type Target = ash::Instance;

    fn deref(&self) -> &ash::Instance {
        &self.raw
    }
}

impl Drop for Instance {
    fn drop(&mut self) {
        unsafe { self.destroy_instance(None) };
    }
}
