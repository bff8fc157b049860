//! Primary and secondary command buffers, and their pools.

use ash::vk::{self, CommandBufferLevel as Level};

use crate::harness::{Digits, on_emulator, on_every_engine};

#[test]
fn buffers_run_in_order_as_often_as_they_are_submitted() {
    on_every_engine(|gpu| unsafe {
        let digits = Digits::new(gpu);
        let [one, two] = [1, 2].map(|digit| digits.appending(digit));
        gpu.finish(&[two, one, one]);
        let (first, second) = ([one], [two, two]);
        let batches = [&first[..], &[], &second].map(|buffers| vk::SubmitInfo::default().command_buffers(buffers));
        gpu.queue_submit(gpu.queues[0], &batches, vk::Fence::null()).unwrap();
        gpu.queue_wait_idle(gpu.queues[0]).unwrap();
        assert_eq!(digits.read(), 211_122);
    });
}

#[test]
fn secondary_buffers_run_in_their_place() {
    on_every_engine(|gpu| unsafe {
        let (digits, pool) = (Digits::new(gpu), gpu.command_pool());
        let [two, three] = [2, 3].map(|digit| {
            gpu.record_into(gpu.command_buffer(pool, Level::SECONDARY), |it| digits.append(it, digit)).unwrap()
        });
        gpu.run(|commands| {
            digits.append(commands, 1);
            gpu.cmd_execute_commands(commands, &[two, three, two]);
            digits.append(commands, 4);
        });
        assert_eq!(digits.read(), 12324);
    });
}

#[test]
fn a_buffer_forgets_its_commands_at_each_kind_of_reset() {
    on_emulator(|gpu| unsafe {
        let (digits, pool) = (Digits::new(gpu), gpu.command_pool());
        let commands = gpu.command_buffer(pool, Level::PRIMARY);
        let run = |digit| gpu.finish(&[gpu.record_into(commands, |it| digits.append(it, digit)).unwrap()]);
        run(1);
        run(2);
        gpu.reset_command_buffer(commands, Default::default()).unwrap();
        run(3);
        gpu.reset_command_pool(pool, vk::CommandPoolResetFlags::RELEASE_RESOURCES).unwrap();
        gpu.trim_command_pool(pool, Default::default());
        run(4);
        gpu.free_command_buffers(pool, &[vk::CommandBuffer::null(), commands]);
        gpu.reset_command_pool(pool, Default::default()).unwrap();
        assert_eq!(digits.read(), 1234);
    });
}
