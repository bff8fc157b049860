//! Fences, events and semaphores. Work that waits for the host also shows that a submit does not block.

use std::thread;

use ash::vk::{self, PipelineStageFlags as Stage};

use crate::harness::{Digits, Gpu, PATIENCE, Program, on_emulator, on_every_engine};

/// The timeout of a wait that cannot succeed, in nanoseconds.
const MOMENT: u64 = 20_000_000;

fn event(gpu: &Gpu) -> vk::Event {
    gpu.own(unsafe { gpu.create_event(&Default::default(), None) }, ash::Device::destroy_event)
}

fn binary(gpu: &Gpu) -> vk::Semaphore {
    gpu.own(unsafe { gpu.create_semaphore(&Default::default(), None) }, ash::Device::destroy_semaphore)
}

/// Each semaphore comes with its value.
fn submit2(gpu: &Gpu, queue: usize, wait: (vk::Semaphore, u64), work: vk::CommandBuffer, signal: (vk::Semaphore, u64)) {
    let [waits, signals] = [wait, signal].map(|(semaphore, value)| {
        let info = vk::SemaphoreSubmitInfo::default().semaphore(semaphore).value(value);
        [info.stage_mask(vk::PipelineStageFlags2::ALL_COMMANDS)]
    });
    let buffers = [vk::CommandBufferSubmitInfo::default().command_buffer(work)];
    let batch = vk::SubmitInfo2::default().wait_semaphore_infos(&waits).signal_semaphore_infos(&signals);
    unsafe { gpu.queue_submit2(gpu.queues[queue], &[batch.command_buffer_infos(&buffers)], vk::Fence::null()) }
        .unwrap();
}

fn wait(gpu: &Gpu, semaphore: vk::Semaphore, value: u64, timeout: u64) -> ash::prelude::VkResult<()> {
    unsafe { gpu.wait_semaphores(&vk::SemaphoreWaitInfo::default().semaphores(&[semaphore]).values(&[value]), timeout) }
}

#[test]
fn fences_are_waited_for_all_together_or_one_of_them() {
    on_emulator(|gpu| unsafe {
        let info = vk::FenceCreateInfo::default().flags(vk::FenceCreateFlags::SIGNALED);
        let fences = [gpu.own(gpu.create_fence(&info, None), ash::Device::destroy_fence), gpu.fence()];
        assert_eq!(fences.map(|fence| gpu.get_fence_status(fence)), [Ok(true), Ok(false)]);
        assert_eq!(gpu.wait_for_fences(&fences, false, 0), Ok(()));
        for timeout in [0, MOMENT] {
            assert_eq!(gpu.wait_for_fences(&fences, true, timeout), Err(vk::Result::TIMEOUT));
        }
        gpu.queue_submit(gpu.queues[0], &[], fences[1]).unwrap();
        assert_eq!(gpu.wait_for_fences(&fences, true, u64::MAX), Ok(()));
        gpu.reset_fences(&fences).unwrap();
        assert_eq!(gpu.wait_for_fences(&fences, false, 0), Err(vk::Result::TIMEOUT));
    });
}

#[test]
fn the_fence_of_an_empty_submit_waits_for_earlier_work() {
    on_emulator(|gpu| unsafe {
        let (digits, gate, fence) = (Digits::new(gpu), gpu.timeline(0), gpu.fence());
        submit2(gpu, 0, (gate, 1), digits.appending(7), (gate, 2));
        gpu.queue_submit2(gpu.queues[0], &[], fence).unwrap();
        assert_eq!(gpu.wait_for_fences(&[fence], true, MOMENT), Err(vk::Result::TIMEOUT));
        gpu.signal(gate, 1);
        gpu.wait(fence).unwrap();
        assert_eq!(digits.read(), 7);
    });
}

#[test]
fn commands_set_and_reset_events() {
    on_emulator(|gpu| unsafe {
        let events = [(); 4].map(|()| event(gpu));
        events[2..].iter().for_each(|&event| gpu.set_event(event).unwrap());
        let all = vk::PipelineStageFlags2::ALL_COMMANDS;
        let barriers = [vk::MemoryBarrier2::default().src_stage_mask(all).dst_stage_mask(all)];
        let dependency = vk::DependencyInfo::default().memory_barriers(&barriers);
        gpu.run(|commands| {
            gpu.cmd_set_event(commands, events[0], Stage::ALL_COMMANDS);
            gpu.cmd_set_event2(commands, events[1], &dependency);
            gpu.cmd_wait_events2(commands, &events[1..2], &[dependency]);
            gpu.cmd_reset_event(commands, events[2], Stage::ALL_COMMANDS);
            gpu.cmd_reset_event2(commands, events[3], all);
        });
        assert_eq!(events.map(|event| gpu.get_event_status(event).unwrap()), [true, true, false, false]);
        gpu.reset_event(events[0]).unwrap();
        assert_eq!(gpu.get_event_status(events[0]), Ok(false));
    });
}

/// Today's specification forbids this, but its early versions allowed it.
#[test]
fn commands_wait_for_an_event_that_the_host_sets_after_the_submit() {
    Program::with_gpu(|gpu| unsafe {
        let (digits, event) = (Digits::new(gpu), event(gpu));
        let commands = gpu.record(|commands| {
            gpu.cmd_wait_events(commands, &[event], Stage::HOST, Stage::COMPUTE_SHADER, &[], &[], &[]);
            digits.append(commands, 5);
        });
        let fence = gpu.submit(gpu.queues[0], &[commands]);
        assert_eq!((gpu.wait_for_fences(&[fence], true, MOMENT), digits.read()), (Err(vk::Result::TIMEOUT), 0));
        gpu.set_event(event).unwrap();
        gpu.wait(fence).unwrap();
        assert_eq!(digits.read(), 5);
    })
    .assert_errors(&[], &[]);
}

#[test]
fn a_binary_semaphore_orders_two_queues_each_time_that_it_is_used() {
    on_every_engine(|gpu| unsafe {
        let (digits, gate, between) = (Digits::new(gpu), gpu.timeline(0), [binary(gpu)]);
        let (one, two) = (digits.appending(1), [digits.appending(2)]);
        for (round, expected) in [(1, 12), (2, 1212)] {
            submit2(gpu, 0, (gate, round), one, (between[0], 0));
            let batch = vk::SubmitInfo::default().wait_semaphores(&between).wait_dst_stage_mask(&[Stage::ALL_COMMANDS]);
            gpu.signal(gate, round);
            gpu.queue_submit(gpu.queues[1], &[batch.command_buffers(&two)], vk::Fence::null()).unwrap();
            gpu.device_wait_idle().unwrap();
            assert_eq!(digits.read(), expected);
        }
    });
}

#[test]
fn a_timeline_orders_work_that_was_submitted_backwards() {
    on_every_engine(|gpu| unsafe {
        let (digits, timeline) = (Digits::new(gpu), gpu.timeline(5));
        for step in [3, 2, 1] {
            let value = 10 * u64::from(step);
            submit2(gpu, step as usize, (timeline, value), digits.appending(step), (timeline, value + 10));
        }
        assert_eq!(wait(gpu, timeline, 6, MOMENT), Err(vk::Result::TIMEOUT));
        assert_eq!((gpu.get_semaphore_counter_value(timeline), digits.read()), (Ok(5), 0));
        thread::scope(|scope| {
            scope.spawn(|| gpu.signal(timeline, 11));
            wait(gpu, timeline, 35, PATIENCE).unwrap();
        });
        assert_eq!((gpu.get_semaphore_counter_value(timeline), digits.read()), (Ok(40), 123));
    });
}

#[test]
fn the_first_kind_of_submit_takes_timeline_values_beside_binary_semaphores() {
    on_emulator(|gpu| unsafe {
        let (digits, timelines, between) = (Digits::new(gpu), [gpu.timeline(0), gpu.timeline(0)], binary(gpu));
        let (work, signals) = ([digits.appending(4)], [between, timelines[1]]);
        let mut values =
            vk::TimelineSemaphoreSubmitInfo::default().wait_semaphore_values(&[3]).signal_semaphore_values(&[99, 8]);
        let batch =
            vk::SubmitInfo::default().wait_semaphores(&timelines[..1]).wait_dst_stage_mask(&[Stage::ALL_COMMANDS]);
        let batch = batch.command_buffers(&work).signal_semaphores(&signals).push_next(&mut values);
        gpu.queue_submit(gpu.queues[0], &[batch], vk::Fence::null()).unwrap();

        gpu.signal(timelines[0], 2);
        let both = vk::SemaphoreWaitInfo::default().semaphores(&timelines).values(&[2, 8]);
        assert_eq!(gpu.wait_semaphores(&both.flags(vk::SemaphoreWaitFlags::ANY), 0), Ok(()));
        assert_eq!(gpu.wait_semaphores(&both, MOMENT), Err(vk::Result::TIMEOUT));
        gpu.signal(timelines[0], 3);
        submit2(gpu, 1, (between, 0), digits.appending(5), (timelines[1], 9));
        wait(gpu, timelines[1], 9, PATIENCE).unwrap();
        assert_eq!(digits.read(), 45);
    });
}

#[test]
fn many_threads_build_and_run_work_at_once() {
    on_every_engine(|gpu| {
        let queues: Vec<_> = gpu.queues.iter().copied().map(std::sync::Mutex::new).collect();
        thread::scope(|scope| {
            for (digit, queue) in (1..=8).zip(queues.iter().cycle()) {
                scope.spawn(move || {
                    let digits = Digits::new(gpu);
                    for _ in 0..6 {
                        let work = digits.appending(digit);
                        let fence = gpu.submit(*queue.lock().unwrap(), &[work]);
                        gpu.wait(fence).unwrap();
                    }
                    assert_eq!(digits.read(), 111_111 * digit);
                });
            }
        });
    });
}
