//! Recording, submitting and waiting.

use ash::Device;
use ash::prelude::VkResult;
use ash::vk::{self, AccessFlags2 as Access, CommandBuffer, PipelineBindPoint, PipelineStageFlags2 as Stage};

use super::{Gpu, Pipeline, Set};

/// The timeout of a wait that must succeed, in nanoseconds. It turns a hang into a failure.
pub const PATIENCE: u64 = 120_000_000_000;

impl Gpu {
    pub fn command_pool(&self) -> vk::CommandPool {
        let info = vk::CommandPoolCreateInfo::default().queue_family_index(self.family);
        let info = info.flags(vk::CommandPoolCreateFlags::RESET_COMMAND_BUFFER);
        self.own(unsafe { self.create_command_pool(&info, None) }, Device::destroy_command_pool)
    }

    pub fn command_buffer(&self, pool: vk::CommandPool, level: vk::CommandBufferLevel) -> CommandBuffer {
        let info = vk::CommandBufferAllocateInfo::default().command_pool(pool).level(level).command_buffer_count(1);
        unsafe { self.allocate_command_buffers(&info) }.unwrap()[0]
    }

    /// The commands end with a barrier.
    pub fn record_into(&self, commands: CommandBuffer, record: impl FnOnce(CommandBuffer)) -> VkResult<CommandBuffer> {
        let inheritance = vk::CommandBufferInheritanceInfo::default();
        let info = vk::CommandBufferBeginInfo::default().flags(vk::CommandBufferUsageFlags::SIMULTANEOUS_USE);
        unsafe { self.begin_command_buffer(commands, &info.inheritance_info(&inheritance)) }?;
        record(commands);
        self.barrier(commands);
        unsafe { self.end_command_buffer(commands) }.map(|()| commands)
    }

    pub fn try_record(&self, record: impl FnOnce(CommandBuffer)) -> VkResult<CommandBuffer> {
        self.record_into(self.command_buffer(self.command_pool(), vk::CommandBufferLevel::PRIMARY), record)
    }

    #[track_caller]
    pub fn record(&self, record: impl FnOnce(CommandBuffer)) -> CommandBuffer {
        self.try_record(record).unwrap()
    }

    /// Orders everything, the host's reads among it.
    pub fn barrier(&self, commands: CommandBuffer) {
        let barrier = vk::MemoryBarrier2::default().src_stage_mask(Stage::ALL_COMMANDS);
        let barrier = barrier.src_access_mask(Access::MEMORY_WRITE).dst_stage_mask(Stage::ALL_COMMANDS | Stage::HOST);
        let barriers = [barrier.dst_access_mask(Access::MEMORY_READ | Access::MEMORY_WRITE)];
        unsafe { self.cmd_pipeline_barrier2(commands, &vk::DependencyInfo::default().memory_barriers(&barriers)) };
    }

    pub fn bind(&self, commands: CommandBuffer, pipeline: Pipeline, sets: &[Set]) {
        unsafe { self.cmd_bind_pipeline(commands, PipelineBindPoint::COMPUTE, pipeline.raw) };
        for (index, set) in (0..).zip(sets) {
            let point = PipelineBindPoint::COMPUTE;
            unsafe { self.cmd_bind_descriptor_sets(commands, point, pipeline.layout, index, &[set.raw], &[]) };
        }
    }

    pub fn push(&self, commands: CommandBuffer, pipeline: Pipeline, offset: u32, words: &[u32]) {
        let (stage, bytes) = (vk::ShaderStageFlags::COMPUTE, bytemuck::cast_slice(words));
        unsafe { self.cmd_push_constants(commands, pipeline.layout, stage, offset, bytes) };
    }

    /// One workgroup, and then a barrier.
    pub fn dispatch(&self, commands: CommandBuffer) {
        unsafe { self.cmd_dispatch(commands, 1, 1, 1) };
        self.barrier(commands);
    }

    pub fn fence(&self) -> vk::Fence {
        self.own(unsafe { self.create_fence(&Default::default(), None) }, Device::destroy_fence)
    }

    pub fn timeline(&self, start: u64) -> vk::Semaphore {
        let kind = vk::SemaphoreTypeCreateInfo::default().semaphore_type(vk::SemaphoreType::TIMELINE);
        let mut kind = kind.initial_value(start);
        let info = vk::SemaphoreCreateInfo::default().push_next(&mut kind);
        self.own(unsafe { self.create_semaphore(&info, None) }, Device::destroy_semaphore)
    }

    pub fn signal(&self, timeline: vk::Semaphore, value: u64) {
        unsafe { self.signal_semaphore(&vk::SemaphoreSignalInfo::default().semaphore(timeline).value(value)) }.unwrap();
    }

    /// Gives a fence for the end of the work.
    pub fn submit(&self, queue: vk::Queue, buffers: &[CommandBuffer]) -> vk::Fence {
        let fence = self.fence();
        unsafe { self.queue_submit(queue, &[vk::SubmitInfo::default().command_buffers(buffers)], fence) }.unwrap();
        fence
    }

    pub fn wait(&self, fence: vk::Fence) -> VkResult<()> {
        unsafe { self.wait_for_fences(&[fence], true, PATIENCE) }
    }

    #[track_caller]
    pub fn finish(&self, buffers: &[CommandBuffer]) {
        self.wait(self.submit(self.queues[0], buffers)).unwrap();
    }

    #[track_caller]
    pub fn run(&self, record: impl FnOnce(CommandBuffer)) {
        self.finish(&[self.record(record)]);
    }

    /// Runs one workgroup.
    #[track_caller]
    pub fn run_once(&self, pipeline: Pipeline, sets: &[Set]) {
        self.run(|commands| {
            self.bind(commands, pipeline, sets);
            self.dispatch(commands);
        });
    }
}
