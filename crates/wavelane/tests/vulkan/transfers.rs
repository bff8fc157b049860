//! Copies, fills and updates.

use ash::vk;

use crate::harness::on_every_engine;

#[test]
fn a_copy_moves_each_region_to_the_byte() {
    on_every_engine(|gpu| unsafe {
        let (from, to) = (gpu.buffer(&[0x4433_2211, 0x8877_6655, 3, 4]), gpu.buffer(&[0; 4]));
        let region = |src_offset, dst_offset, size| vk::BufferCopy { src_offset, dst_offset, size };
        gpu.run(|commands| gpu.cmd_copy_buffer(commands, from.raw, to.raw, &[region(3, 1, 2), region(8, 8, 8)]));
        assert_eq!(to.read(), [0x0055_4400, 0, 3, 4]);

        let regions = [vk::BufferCopy2::default().src_offset(12).dst_offset(4).size(4)];
        let within = vk::CopyBufferInfo2::default().src_buffer(to.raw).dst_buffer(to.raw).regions(&regions);
        gpu.run(|commands| gpu.cmd_copy_buffer2(commands, &within));
        assert_eq!(to.read(), [0x0055_4400, 4, 3, 4]);
    });
}

#[test]
fn large_copies_and_fills_are_whole() {
    on_every_engine(|gpu| unsafe {
        let words = Vec::from_iter(0..50_001);
        let (from, to) = (gpu.buffer(&words), gpu.buffer(&vec![0; words.len()]));
        gpu.run(|commands| {
            gpu.cmd_copy_buffer(commands, from.raw, to.raw, &[vk::BufferCopy::default().size(4 * 50_001)]);
            gpu.barrier(commands);
            gpu.cmd_fill_buffer(commands, from.raw, 0, vk::WHOLE_SIZE, 7);
        });
        assert!(to.read() == words && from.read() == vec![7; words.len()]);
    });
}

#[test]
fn a_fill_to_the_end_stops_at_the_last_whole_word() {
    on_every_engine(|gpu| unsafe {
        let whole = gpu.buffer(&[9; 8]);
        let ragged = gpu.buffer_in(whole.memory, 0, 27);
        gpu.run(|commands| {
            gpu.cmd_fill_buffer(commands, ragged, 4, 4, 0x0102_0304);
            gpu.cmd_fill_buffer(commands, ragged, 16, vk::WHOLE_SIZE, 5);
        });
        assert_eq!(whole.read(), [9, 0x0102_0304, 9, 9, 5, 5, 9, 9]);
    });
}

#[test]
fn an_update_takes_its_data_when_it_is_recorded() {
    on_every_engine(|gpu| unsafe {
        let (buffer, mut data) = (gpu.buffer(&[0; 4]), [5u32, 6]);
        let commands = gpu.record(|commands| gpu.cmd_update_buffer(commands, buffer.raw, 4, bytemuck::bytes_of(&data)));
        std::hint::black_box(&mut data).fill(1);
        assert_eq!(buffer.read(), [0; 4]);
        gpu.finish(&[commands]);
        assert_eq!(buffer.read(), [0, 5, 6, 0]);
    });
}
