//! Direct, base and indirect dispatches, and their push constants.

use ash::vk;

use crate::harness::shaders::wgsl;
use crate::harness::{Buffer, Gpu, Pipeline, Set, on_every_engine};

/// A kernel that marks each workgroup of a grid of 4 by 4 by 4 with the dispatch's counts, as three digits.
struct Marks {
    out: Buffer,
    set: Set,
    pipeline: Pipeline,
}

impl Marks {
    fn new(gpu: &Gpu, flags: vk::PipelineCreateFlags) -> Self {
        let shader = wgsl(
            "@group(0) @binding(0) var<storage, read_write> out: array<u32>;
            @compute @workgroup_size(2, 1, 1)
            fn main(
                @builtin(workgroup_id) group: vec3u,
                @builtin(global_invocation_id) id: vec3u,
                @builtin(num_workgroups) counts: vec3u,
            ) {
                if id.x == 2 * group.x { out[dot(group, vec3(1, 4, 16))] += dot(counts, vec3(100, 10, 1)); }
            }",
        );
        let out = gpu.buffer(&[0; 64]);
        let set = gpu.storage(&out);
        Self { out, set, pipeline: gpu.try_pipeline(gpu.pipeline_info(&shader, &[set.layout]).flags(flags)).unwrap() }
    }

    #[track_caller]
    fn assert_ran(&self, base: [u32; 3], counts: [u32; 3]) {
        let is_inside =
            |at: u32| (0..3).all(|axis| (base[axis]..base[axis] + counts[axis]).contains(&(at >> (2 * axis) & 3)));
        let mark = 100 * counts[0] + 10 * counts[1] + counts[2];
        assert_eq!(self.out.read(), Vec::from_iter((0..64).map(|at| if is_inside(at) { mark } else { 0 })));
        self.out.write(&[0; 64]);
    }
}

#[test]
fn a_dispatch_runs_each_workgroup_once() {
    on_every_engine(|gpu| unsafe {
        let marks = Marks::new(gpu, Default::default());
        for [x, y, z] in [[4, 2, 3], [1, 1, 1], [3, 0, 3]] {
            gpu.run(|commands| {
                gpu.bind(commands, marks.pipeline, &[marks.set]);
                gpu.cmd_dispatch(commands, x, y, z);
            });
            marks.assert_ran([0; 3], [x, y, z]);
        }
    });
}

#[test]
fn a_base_moves_the_ids_and_not_the_counts() {
    on_every_engine(|gpu| unsafe {
        let marks = Marks::new(gpu, vk::PipelineCreateFlags::DISPATCH_BASE);
        for [x, y, z] in [[1, 2, 3], [0, 0, 0]] {
            gpu.run(|commands| {
                gpu.bind(commands, marks.pipeline, &[marks.set]);
                gpu.cmd_dispatch_base(commands, x, y, z, 3, 2, 1);
            });
            marks.assert_ran([x, y, z], [3, 2, 1]);
        }
    });
}

#[test]
fn an_indirect_dispatch_reads_counts_that_an_earlier_one_wrote() {
    on_every_engine(|gpu| unsafe {
        let shader = wgsl(
            "@group(0) @binding(0) var<storage, read_write> words: array<u32, 4>;
            @compute @workgroup_size(3)
            fn main(@builtin(local_invocation_index) i: u32) { words[i + 1] = words[0] - i; }",
        );
        let (marks, counts) = (Marks::new(gpu, Default::default()), gpu.buffer(&[0; 4]));
        let set = gpu.storage(&counts);
        let count = gpu.pipeline(&shader, &[set.layout]);
        let commands = gpu.record(|commands| {
            gpu.bind(commands, count, &[set]);
            gpu.dispatch(commands);
            gpu.bind(commands, marks.pipeline, &[marks.set]);
            gpu.cmd_dispatch_indirect(commands, counts.raw, 4);
        });
        for first in [4, 3, 2] {
            counts.write(&[first, 0, 0, 0]);
            gpu.finish(&[commands]);
            marks.assert_ran([0; 3], [first, first - 1, first - 2]);
        }
    });
}

#[test]
fn push_constants_last_until_their_bytes_are_pushed_again() {
    on_every_engine(|gpu| {
        let shader = wgsl(
            "struct Pushed { place: u32, middle: u32, @align(16) @size(236) unused: u32, last: u32 }
            var<immediate> pushed: Pushed;
            @group(0) @binding(0) var<storage, read_write> out: array<vec2u>;
            @compute @workgroup_size(1) fn main() { out[pushed.place] = vec2(pushed.middle, pushed.last); }",
        );
        let out = gpu.buffer(&[0; 6]);
        let set = gpu.storage(&out);
        let pipelines = [(); 2].map(|()| gpu.pipeline(&shader, &[set.layout]));
        gpu.run(|commands| {
            gpu.push(commands, pipelines[0], 0, &Vec::from_iter(0..64));
            gpu.bind(commands, pipelines[0], &[set]);
            gpu.dispatch(commands);
            gpu.push(commands, pipelines[0], 0, &[1, 7]);
            gpu.dispatch(commands);
            gpu.bind(commands, pipelines[1], &[]);
            gpu.push(commands, pipelines[1], 252, &[8]);
            gpu.push(commands, pipelines[1], 0, &[2]);
            gpu.dispatch(commands);
        });
        assert_eq!(out.read(), [1, 63, 7, 63, 7, 8]);
    });
}

#[test]
#[cfg(target_arch = "x86_64")]
fn the_programs_float_mode_does_not_reach_its_kernels() {
    let set_mode = |mode: u32| unsafe { std::arch::asm!("ldmxcsr [{}]", in(reg) &mode) };
    let program = crate::harness::Program::new(|| {
        let shader = wgsl(
            "@group(0) @binding(0) var<storage, read_write> data: array<f32>;
            @compute @workgroup_size(1) fn main() { data[0] += data[1]; }",
        );
        // Denormals are flushed, as in a program that is linked with `-ffast-math`.
        set_mode(0x9fc0);
        let gpu = Gpu::new();
        let denormals = gpu.buffer(&[1, 2]);
        let set = gpu.storage(&denormals);
        gpu.run_once(gpu.pipeline(&shader, &[set.layout]), &[set]);
        assert_eq!(denormals.read(), [3, 2]);
    });
    program.passes(&[]);
    program.passes(&["--on", "interpreter"]);
}
