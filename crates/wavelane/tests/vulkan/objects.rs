//! Private data, debug labels, and the samplers that programs create and do not use.

use ash::vk;

use crate::harness::{Digits, Gpu, STORAGE, has_loader, on_emulator, shaders, write};

fn slot(gpu: &Gpu) -> vk::PrivateDataSlot {
    gpu.own(unsafe { gpu.create_private_data_slot(&Default::default(), None) }, ash::Device::destroy_private_data_slot)
}

#[test]
fn private_data_belongs_to_one_slot_of_one_object() {
    on_emulator(|gpu| unsafe {
        let (slots, fences) = ([slot(gpu), slot(gpu)], [gpu.fence(), gpu.fence()]);
        gpu.set_private_data(fences[0], slots[0], 1).unwrap();
        gpu.set_private_data(fences[0], slots[1], 2).unwrap();
        gpu.set_private_data(fences[0], slots[1], u64::MAX).unwrap();
        gpu.set_private_data(gpu.handle(), slots[0], 4).unwrap();
        assert_eq!(fences.map(|fence| slots.map(|slot| gpu.get_private_data(fence, slot))), [[1, u64::MAX], [0, 0]]);
        assert_eq!(gpu.get_private_data(gpu.handle(), slots[0]), 4);
    });
}

#[test]
fn an_object_does_not_inherit_private_data_with_a_handle() {
    on_emulator(|gpu| unsafe {
        let (slot, pool) = (slot(gpu), gpu.command_pool());
        for _ in 0..20 {
            let commands = gpu.command_buffer(pool, vk::CommandBufferLevel::PRIMARY);
            assert_eq!(gpu.get_private_data(commands, slot), 0);
            gpu.set_private_data(commands, slot, 9).unwrap();
            gpu.free_command_buffers(pool, &[commands]);
        }
    });
}

#[test]
fn names_and_labels_change_no_result() {
    on_emulator(|gpu| unsafe {
        let digits = Digits::new(gpu);
        gpu.name(gpu.handle(), "device");
        gpu.name(gpu.queues[0], "queue");
        // Labels are the loader's.
        let (labels, label) =
            (has_loader().then(|| gpu.debug_utils()), vk::DebugUtilsLabelEXT::default().label_name(c"x"));
        labels.iter().for_each(|labels| labels.queue_insert_debug_utils_label(gpu.queues[0], &label));
        gpu.run(|commands| {
            gpu.name(commands, "commands");
            labels.iter().for_each(|labels| labels.cmd_begin_debug_utils_label(commands, &label));
            digits.append(commands, 3);
            labels.iter().for_each(|labels| labels.cmd_end_debug_utils_label(commands));
        });
        assert_eq!(digits.read(), 3);
    });
}

#[test]
fn a_sampler_may_stand_in_a_set_unused() {
    on_emulator(|gpu| unsafe {
        let sampler = gpu.own(gpu.create_sampler(&Default::default(), None), ash::Device::destroy_sampler);
        let (out, set) = (gpu.buffer(&[1; 8]), gpu.set(&[(STORAGE, 1), (vk::DescriptorType::SAMPLER, 1)]));
        gpu.update(set, write(0, STORAGE, &[out.whole()]));
        let images = [vk::DescriptorImageInfo::default().sampler(sampler)];
        gpu.update(set, write(1, vk::DescriptorType::SAMPLER, &[]).image_info(&images));
        gpu.run_once(gpu.pipeline(&shaders::increment_eight(), &[set.layout]), &[set]);
        assert_eq!(out.read(), [2; 8]);
    });
}
