//! Work whose result tells what ran, and in what order.

use ash::vk::CommandBuffer;

use super::{Buffer, Gpu, Pipeline, Set, shaders};

/// A number in a buffer, to which each dispatch appends a decimal digit.
pub struct Digits<'a> {
    gpu: &'a Gpu,
    number: Buffer,
    set: Set,
    pipeline: Pipeline,
}

impl<'a> Digits<'a> {
    pub fn new(gpu: &'a Gpu) -> Self {
        let number = gpu.buffer(&[0]);
        let set = gpu.storage(&number);
        Self { gpu, number, set, pipeline: gpu.pipeline(&shaders::append_digit(), &[set.layout]) }
    }

    pub fn append(&self, commands: CommandBuffer, digit: u32) {
        self.gpu.bind(commands, self.pipeline, &[self.set]);
        self.gpu.push(commands, self.pipeline, 0, &[digit]);
        self.gpu.dispatch(commands);
    }

    /// A command buffer that appends the digit.
    pub fn appending(&self, digit: u32) -> CommandBuffer {
        self.gpu.record(|commands| self.append(commands, digit))
    }

    pub fn read(&self) -> u32 {
        self.number.read()[0]
    }
}
