//! What a program is told before it has a device.

use std::fmt::Debug;

use ash::vk;

use crate::harness::{Instance, Program};

/// Runs the program, which leaves its answer in a file.
fn answer(program: &Program, flags: &[&str]) -> String {
    program.passes(flags);
    std::fs::read_to_string(program.folder.path("answer")).unwrap()
}

#[test]
fn the_device_is_the_chosen_gpu_at_the_chosen_width() {
    let program = Program::new(|| {
        let instance = Instance::new();
        let core = unsafe { instance.get_physical_device_properties(instance.physical) };
        let size = instance.properties::<vk::PhysicalDeviceSubgroupProperties>().subgroup_size;
        let sizes: vk::PhysicalDeviceSubgroupSizeControlProperties = instance.properties();
        assert_eq!((core.vendor_id, core.device_type), (0x1002, vk::PhysicalDeviceType::DISCRETE_GPU));
        assert_eq!((vk::api_version_major(core.api_version), vk::api_version_minor(core.api_version)), (1, 3));
        assert_eq!(core.limits.max_compute_shared_memory_size, 64 << 10);
        let name = core.device_name_as_c_str().unwrap().to_str().unwrap();
        let (least, most) = (sizes.min_subgroup_size, sizes.max_subgroup_size);
        std::fs::write("answer", format!("{name}: {size} of {least} to {most}")).unwrap();
    });
    for (flags, expected) in [
        ("--target gfx1100 --wave 32", "AMD Radeon RX 7900 XTX (Wavelane emulator, gfx1100): 32 of 32 to 64"),
        ("--target gfx1100 --wave 64", "AMD Radeon RX 7900 XTX (Wavelane emulator, gfx1100): 64 of 32 to 64"),
        ("--target gfx1030", "AMD Radeon RX 6900 XT (Wavelane emulator, gfx1030): 32 of 32 to 64"),
        ("--target gfx942", "AMD Instinct MI300X (Wavelane emulator, gfx942): 64 of 64 to 64"),
        ("--target gfx1201 --on interpreter", "AMD Radeon RX 9070 XT (Wavelane interpreter, gfx1201): 32 of 32 to 64"),
        ("--on hip --wave 64", "AMD Radeon RX 7900 XTX (Wavelane on HIP, gfx1100): 64 of 32 to 64"),
    ] {
        assert_eq!(answer(&program, &flags.split(' ').collect::<Vec<_>>()), expected);
    }
}

#[test]
fn matrices_and_small_floats_are_offered_by_target() {
    let program = Program::new(|| unsafe {
        let instance = Instance::new();
        let matrices = ash::khr::cooperative_matrix::Instance::new(Instance::entry(), &instance);
        let products = matrices.get_physical_device_cooperative_matrix_properties(instance.physical).unwrap();
        let extensions = instance.enumerate_device_extension_properties(instance.physical).unwrap();
        let has = |name| extensions.iter().any(|it| it.extension_name_as_c_str() == Ok(name));
        let features: vk::PhysicalDeviceCooperativeMatrixFeaturesKHR = instance.features();
        assert_eq!([has(c"VK_KHR_cooperative_matrix"), features.cooperative_matrix != 0], [!products.is_empty(); 2]);
        assert!(has(c"VK_KHR_shader_bfloat16") && has(c"VK_VALVE_shader_mixed_float_dot_product"));
        let first = products.first().map(|it| (it.m_size, it.n_size, it.k_size, it.a_type, it.c_type, it.scope));
        let (half, single) = (vk::ComponentTypeKHR::FLOAT16, vk::ComponentTypeKHR::FLOAT32);
        assert!(first.is_none_or(|first| first == (16, 16, 16, half, single, vk::ScopeKHR::SUBGROUP)));
        let saturating = products.iter().filter(|it| it.saturating_accumulation != 0).count();
        let [float8, cores] = [c"VK_EXT_shader_float8", c"VK_AMD_shader_core_properties"].map(has);
        std::fs::write("answer", format!("{} {saturating} {float8} {cores}", products.len())).unwrap();
    });
    for (target, expected) in [
        ("gfx1030", "0 0 false true"),
        ("gfx1100", "17 5 false true"),
        ("gfx1201", "21 5 true true"),
        ("gfx942", "9 2 true false"),
    ] {
        assert_eq!(answer(&program, &["--target", target]), expected, "{target}");
    }
}

#[test]
fn the_driver_says_that_it_is_not_conformant() {
    Program::new(|| {
        let driver: vk::PhysicalDeviceDriverProperties = Instance::new().properties();
        let vk::ConformanceVersion { major, minor, subminor, patch } = driver.conformance_version;
        assert_eq!([major, minor, subminor, patch], [0; 4]);
        assert_eq!(driver.driver_name_as_c_str().unwrap(), c"Wavelane");
        assert!(driver.driver_info_as_c_str().unwrap().to_str().unwrap().contains("not conformant"));
    })
    .passes(&[]);
}

#[test]
fn only_wgpu_and_dawn_are_told_what_they_need_to_take_the_device() {
    Program::new(|| unsafe {
        for (engine, expected) in [(c"wgpu-hal", (true, false)), (c"Dawn", (false, true)), (c"other", (false, false))] {
            let instance = Instance::of_engine(engine, &[]).unwrap();
            let version = instance.properties::<vk::PhysicalDeviceDriverProperties>().conformance_version;
            let features = instance.get_physical_device_features(instance.physical);
            assert_eq!((version.major > 0, features.independent_blend == vk::TRUE), expected, "{engine:?}");
            let device = instance.device(vk::DeviceCreateInfo::default().enabled_features(&features));
            device.unwrap().destroy_device(None);
        }
    })
    .passes(&[]);
}

#[test]
fn a_list_that_does_not_fit_is_incomplete() {
    Program::new(|| unsafe {
        let instance = Instance::new();
        let all = instance.enumerate_device_extension_properties(instance.physical).unwrap();
        let list = |mut count: u32| {
            let mut room = vec![vk::ExtensionProperties::default(); all.len() + 2];
            let enumerate = instance.fp_v1_0().enumerate_device_extension_properties;
            let status = enumerate(instance.physical, std::ptr::null(), &mut count, room.as_mut_ptr());
            assert_eq!(room.iter().filter(|it| it.spec_version > 0).count(), count as usize);
            (status, count)
        };
        assert_eq!(list(2), (vk::Result::INCOMPLETE, 2));
        assert_eq!(list(all.len() as u32 + 2), (vk::Result::SUCCESS, all.len() as u32));

        let (mut count, mut physical) = (0, vk::PhysicalDevice::null());
        let status = (instance.fp_v1_0().enumerate_physical_devices)(instance.handle(), &mut count, &mut physical);
        assert_eq!((status, physical), (vk::Result::INCOMPLETE, vk::PhysicalDevice::null()));

        let mut groups = [vk::PhysicalDeviceGroupProperties::default()];
        assert_eq!(instance.enumerate_physical_device_groups_len(), Ok(1));
        instance.enumerate_physical_device_groups(&mut groups).unwrap();
        assert_eq!(groups[0].physical_devices_as_slice(), [instance.physical]);
    })
    .passes(&[]);
}

#[test]
fn every_queue_that_is_offered_can_be_had() {
    Program::new(|| unsafe {
        let instance = Instance::new();
        let families = instance.get_physical_device_queue_family_properties(instance.physical);
        assert!(families.iter().all(|it| it.queue_flags.contains(vk::QueueFlags::COMPUTE | vk::QueueFlags::TRANSFER)));
        assert!(families[0].queue_flags.contains(vk::QueueFlags::GRAPHICS), "wgpu takes no device without one");
        let all = |(index, family): (u32, &vk::QueueFamilyProperties)| {
            let priorities = &[1.0; 16][..family.queue_count as usize];
            vk::DeviceQueueCreateInfo::default().queue_family_index(index).queue_priorities(priorities.to_vec().leak())
        };
        let infos: Vec<_> = (0..).zip(&families).map(all).collect();
        let device = instance.device(vk::DeviceCreateInfo::default().queue_create_infos(&infos)).unwrap();
        let mut queues = std::collections::HashSet::new();
        for (family, index) in infos.iter().flat_map(|it| (0..it.queue_count).map(|at| (it.queue_family_index, at))) {
            let queue = device.get_device_queue(family, index);
            let info = vk::DeviceQueueInfo2::default().queue_family_index(family).queue_index(index);
            assert!(queues.insert(queue) && device.get_device_queue2(&info) == queue);
            device.queue_wait_idle(queue).unwrap();
        }
        device.destroy_device(None);
    })
    .passes(&[]);
}

/// Each member with its value, but for those that every structure has.
fn members(structure: &impl Debug) -> Vec<String> {
    let text = format!("{structure:#?}").replace("\n     ", "").replace("\n    ]", "]").replace("\n    }", "}");
    let members = text.lines().filter_map(|line| line.strip_prefix("    "));
    let is_common = |member: &str| ["s_type", "p_next", "_marker"].iter().any(|name| member.starts_with(name));
    members.filter(|member| !is_common(member)).map(Into::into).collect()
}

macro_rules! assert_promoted {
    ($instance:ident.$query:ident, $version:ident: $($promoted:ident)*) => {
        let all = members(&$instance.$query::<vk::$version>());
        $(for member in members(&$instance.$query::<vk::$promoted>()) {
            let is_there = all.contains(&member) || all.contains(&format!("subgroup_{member}"));
            assert!(is_there, "{} has {member}", stringify!($promoted));
        })*
    };
}

#[test]
fn promoted_features_agree_with_their_versions() {
    Program::new(|| {
        let instance = Instance::new();
        assert_promoted! { instance.features, PhysicalDeviceVulkan11Features:
            PhysicalDevice16BitStorageFeatures PhysicalDeviceMultiviewFeatures PhysicalDeviceVariablePointersFeatures
            PhysicalDeviceProtectedMemoryFeatures PhysicalDeviceSamplerYcbcrConversionFeatures
            PhysicalDeviceShaderDrawParametersFeatures
        }
        assert_promoted! { instance.features, PhysicalDeviceVulkan12Features:
            PhysicalDevice8BitStorageFeatures PhysicalDeviceShaderAtomicInt64Features
            PhysicalDeviceShaderFloat16Int8Features PhysicalDeviceDescriptorIndexingFeatures
            PhysicalDeviceScalarBlockLayoutFeatures PhysicalDeviceImagelessFramebufferFeatures
            PhysicalDeviceUniformBufferStandardLayoutFeatures PhysicalDeviceShaderSubgroupExtendedTypesFeatures
            PhysicalDeviceSeparateDepthStencilLayoutsFeatures PhysicalDeviceHostQueryResetFeatures
            PhysicalDeviceTimelineSemaphoreFeatures PhysicalDeviceBufferDeviceAddressFeatures
            PhysicalDeviceVulkanMemoryModelFeatures
        }
        assert_promoted! { instance.features, PhysicalDeviceVulkan13Features:
            PhysicalDeviceImageRobustnessFeatures PhysicalDeviceInlineUniformBlockFeatures
            PhysicalDevicePipelineCreationCacheControlFeatures PhysicalDevicePrivateDataFeatures
            PhysicalDeviceShaderDemoteToHelperInvocationFeatures PhysicalDeviceShaderTerminateInvocationFeatures
            PhysicalDeviceSubgroupSizeControlFeatures PhysicalDeviceSynchronization2Features
            PhysicalDeviceTextureCompressionASTCHDRFeatures PhysicalDeviceZeroInitializeWorkgroupMemoryFeatures
            PhysicalDeviceDynamicRenderingFeatures PhysicalDeviceShaderIntegerDotProductFeatures
            PhysicalDeviceMaintenance4Features
        }
        let version_1_2 = members(&instance.features::<vk::PhysicalDeviceVulkan12Features>());
        assert!(version_1_2.contains(&"timeline_semaphore: 1,".into()), "{version_1_2:?}");
    })
    .passes(&[]);
}

#[test]
fn promoted_properties_agree_with_their_versions() {
    let program = Program::new(|| {
        let instance = Instance::new();
        assert_promoted! { instance.properties, PhysicalDeviceVulkan11Properties:
            PhysicalDeviceIDProperties PhysicalDeviceSubgroupProperties PhysicalDevicePointClippingProperties
            PhysicalDeviceMultiviewProperties PhysicalDeviceProtectedMemoryProperties
            PhysicalDeviceMaintenance3Properties
        }
        assert_promoted! { instance.properties, PhysicalDeviceVulkan12Properties:
            PhysicalDeviceDriverProperties PhysicalDeviceFloatControlsProperties
            PhysicalDeviceDescriptorIndexingProperties PhysicalDeviceDepthStencilResolveProperties
            PhysicalDeviceSamplerFilterMinmaxProperties PhysicalDeviceTimelineSemaphoreProperties
        }
        assert_promoted! { instance.properties, PhysicalDeviceVulkan13Properties:
            PhysicalDeviceSubgroupSizeControlProperties PhysicalDeviceInlineUniformBlockProperties
            PhysicalDeviceShaderIntegerDotProductProperties PhysicalDeviceTexelBufferAlignmentProperties
            PhysicalDeviceMaintenance4Properties
        }
    });
    program.passes(&["--target", "gfx1100"]);
    program.passes(&["--target", "gfx942"]);
}
