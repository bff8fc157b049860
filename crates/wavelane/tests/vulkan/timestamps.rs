//! Timestamp queries.

use ash::vk::{self, QueryResultFlags as Flags};

use crate::harness::{Digits, Gpu, on_emulator, on_every_engine};

fn pool(gpu: &Gpu, count: u32) -> vk::QueryPool {
    let info = vk::QueryPoolCreateInfo::default().query_type(vk::QueryType::TIMESTAMP).query_count(count);
    let pool = gpu.own(unsafe { gpu.create_query_pool(&info, None) }, ash::Device::destroy_query_pool);
    unsafe { gpu.reset_query_pool(pool, 0, count) };
    pool
}

#[test]
fn timestamps_come_in_order_and_are_available_until_they_are_reset() {
    on_emulator(|gpu| unsafe {
        let (digits, pool) = (Digits::new(gpu), pool(gpu, 3));
        let commands = gpu.record(|commands| {
            gpu.cmd_write_timestamp(commands, vk::PipelineStageFlags::TOP_OF_PIPE, pool, 0);
            digits.append(commands, 1);
            gpu.cmd_write_timestamp2(commands, vk::PipelineStageFlags2::ALL_COMMANDS, pool, 1);
        });
        let (fence, mut times) = (gpu.submit(gpu.queues[0], &[commands]), [0u64; 2]);
        gpu.get_query_pool_results(pool, 0, &mut times, Flags::TYPE_64 | Flags::WAIT).unwrap();
        assert!(0 < times[0] && times[0] <= times[1], "{times:?}");
        gpu.wait(fence).unwrap();

        let with_availability = || {
            let mut results = [[77u64; 2]; 3];
            let status = gpu.get_query_pool_results(pool, 0, &mut results, Flags::TYPE_64 | Flags::WITH_AVAILABILITY);
            assert_eq!(status, Err(vk::Result::NOT_READY));
            results
        };
        assert_eq!(with_availability(), [[times[0], 1], [times[1], 1], [77, 0]]);
        gpu.run(|commands| gpu.cmd_reset_query_pool(commands, pool, 0, 1));
        assert_eq!(with_availability(), [[77, 0], [times[1], 1], [77, 0]]);
        gpu.reset_query_pool(pool, 1, 1);
        assert_eq!(with_availability(), [[77, 0]; 3]);
    });
}

#[test]
fn results_are_copied_at_their_offset_width_and_stride() {
    on_every_engine(|gpu| unsafe {
        let (pool, out) = (pool(gpu, 3), gpu.buffer(&[77; 10]));
        gpu.run(|commands| {
            for query in [1, 2] {
                gpu.cmd_write_timestamp(commands, vk::PipelineStageFlags::BOTTOM_OF_PIPE, pool, query);
            }
            gpu.cmd_copy_query_pool_results(
                commands,
                pool,
                1,
                2,
                out.raw,
                4,
                12,
                Flags::WAIT | Flags::WITH_AVAILABILITY,
            );
            gpu.cmd_copy_query_pool_results(commands, pool, 2, 1, out.raw, 32, 8, Flags::WAIT | Flags::TYPE_64);
        });
        let mut times = [0u64; 2];
        gpu.get_query_pool_results(pool, 1, &mut times, Flags::TYPE_64).unwrap();
        let [first, second] = times.map(|time| time as u32);
        assert_eq!(out.read(), [77, first, 1, 77, second, 1, 77, 77, second, (times[1] >> 32) as u32]);
    });
}
