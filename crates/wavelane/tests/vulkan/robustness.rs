//! Accesses out of range, which are bugs only without robust buffer access.

use ash::vk::{self, PipelineRobustnessBufferBehaviorEXT as Behaviour};

use crate::harness::shaders::{self, wgsl};
use crate::harness::{Gpu, Program, Robustness, STORAGE, UNIFORM, write};

fn asking_for(behaviour: Behaviour) -> vk::PipelineRobustnessCreateInfoEXT<'static> {
    vk::PipelineRobustnessCreateInfoEXT::default().storage_buffers(behaviour).uniform_buffers(behaviour)
}

/// Adds one to eight words of a range that has five. The words after it must stay as they are.
fn overrun(robustness: Robustness, behaviour: Behaviour) {
    let gpu = Gpu::with(robustness);
    let (buffer, mut asked) = (gpu.buffer(&[4; 9]), asking_for(behaviour));
    let set = gpu.storage_range(buffer.words(1..6));
    let info = gpu.pipeline_info(&shaders::increment_eight(), &[set.layout]).push_next(&mut asked);
    gpu.run_once(gpu.try_pipeline(info).unwrap(), &[set]);
    assert_eq!(buffer.read(), [4, 5, 5, 5, 5, 5, 4, 4, 4]);
}

#[track_caller]
fn assert_reported(program: Program) {
    for engine in ["emulator", "interpreter"] {
        assert_eq!(program.run(&["--on", engine]).status, 0);
        assert_eq!(program.rules(), ["out-of-range"]);
    }
}

#[test]
fn a_robust_device_drops_stores_out_of_range() {
    Program::new(|| overrun(Robustness::BufferAccess, Behaviour::DEVICE_DEFAULT)).passes_on_every_engine();
}

#[test]
fn a_pipeline_may_turn_robust_access_on() {
    Program::new(|| overrun(Robustness::Off, Behaviour::ROBUST_BUFFER_ACCESS_2)).passes_on_every_engine();
}

#[test]
fn without_robust_access_an_overrun_is_a_finding() {
    assert_reported(Program::new(|| overrun(Robustness::Off, Behaviour::DEVICE_DEFAULT)));
}

#[test]
fn a_pipeline_may_turn_robust_access_off() {
    assert_reported(Program::new(|| overrun(Robustness::BufferAccess, Behaviour::DISABLED)));
}

/// Binding 0 gets word 2 of binding 1, its length, and the word of binding 2. Then word 3 of binding 1 is written.
fn probe(
    gpu: &Gpu,
    behaviour: Behaviour,
    storage: vk::DescriptorBufferInfo,
    uniform: vk::DescriptorBufferInfo,
) -> Vec<u32> {
    let shader = wgsl(
        "@group(0) @binding(0) var<storage, read_write> out: array<u32, 3>;
        @group(0) @binding(1) var<storage, read_write> words: array<u32>;
        @group(0) @binding(2) var<uniform> four: vec4u;
        @compute @workgroup_size(1) fn main() { out = array(words[2], arrayLength(&words), four.x); words[3] = 1; }",
    );
    let (out, set) = (gpu.buffer(&[9; 3]), gpu.set(&[(STORAGE, 1), (STORAGE, 1), (UNIFORM, 1)]));
    gpu.update(set, write(0, STORAGE, &[out.whole(), storage]));
    gpu.update(set, write(2, UNIFORM, &[uniform]));
    let mut asked = asking_for(behaviour);
    gpu.run_once(gpu.try_pipeline(gpu.pipeline_info(&shader, &[set.layout]).push_next(&mut asked)).unwrap(), &[set]);
    out.read()
}

#[test]
fn a_robust_load_out_of_range_gives_zero() {
    Program::new(|| {
        let gpu = Gpu::with(Robustness::BufferAccess);
        let sevens = gpu.buffer(&[7; 8]);
        assert_eq!(probe(&gpu, Behaviour::DEVICE_DEFAULT, sevens.words(0..2), sevens.words(4..8)), [0, 2, 7]);
        assert_eq!(sevens.read(), [7; 8]);
    })
    .passes_on_every_engine();
}

#[test]
fn a_null_descriptor_is_an_empty_buffer_whatever_the_pipelines_robustness() {
    Program::new(|| {
        let gpu = Gpu::with(Robustness::NullDescriptors);
        let null = vk::DescriptorBufferInfo::default().range(vk::WHOLE_SIZE);
        for behaviour in [Behaviour::DEVICE_DEFAULT, Behaviour::DISABLED] {
            assert_eq!(probe(&gpu, behaviour, null, null), [0; 3]);
        }
    })
    .passes_on_every_engine();
}
