//! Each way to give a kernel a buffer.

use ash::khr::push_descriptor;
use ash::vk::{self, DescriptorBindingFlags as Flags, DescriptorType, PipelineBindPoint};

use crate::harness::shaders::{self, wgsl};
use crate::harness::{Buffer, Gpu, STORAGE, Set, UNIFORM, on_emulator, on_every_engine, write};

/// Binding 0 gets the words at bindings 1 and 2, and the length of binding 2.
const GATHER: &str = "
    @group(0) @binding(0) var<storage, read_write> out: array<u32, 3>;
    @group(0) @binding(1) var<uniform> first: u32;
    @group(0) @binding(2) var<storage> second: array<u32>;
    @compute @workgroup_size(1) fn main() { out = array(first, second[0], arrayLength(&second)); }";
const GATHER_LAYOUT: [(DescriptorType, u32); 3] = [(STORAGE, 1), (UNIFORM, 1), (STORAGE, 1)];

/// Each lane replaces its word of binding 0 with the word in that element of binding 1.
fn look_up(array: &str) -> Vec<u8> {
    wgsl(&format!(
        "enable wgpu_binding_array;
        struct Cell {{ word: u32 }}
        @group(0) @binding(0) var<storage, read_write> out: array<u32>;
        @group(0) @binding(1) var<storage> cells: {array};
        @compute @workgroup_size(3)
        fn main(@builtin(local_invocation_index) i: u32) {{ out[i] = cells[out[i]].word; }}"
    ))
}

/// Word `n` is `100 + n`.
fn numbers(gpu: &Gpu) -> Buffer {
    gpu.buffer(&Vec::from_iter(100..132))
}

fn cell(numbers: &Buffer, word: u64) -> vk::DescriptorBufferInfo {
    numbers.words(word..word + 1)
}

fn flagged_layout(gpu: &Gpu, bindings: &[(DescriptorType, u32)], flags: &[Flags]) -> vk::DescriptorSetLayout {
    let mut flags = vk::DescriptorSetLayoutBindingFlagsCreateInfo::default().binding_flags(flags);
    let info = vk::DescriptorSetLayoutCreateInfo::default().push_next(&mut flags);
    gpu.set_layout(bindings, info.flags(vk::DescriptorSetLayoutCreateFlags::UPDATE_AFTER_BIND_POOL))
}

fn push_layout(gpu: &Gpu) -> vk::DescriptorSetLayout {
    let flags = vk::DescriptorSetLayoutCreateFlags::PUSH_DESCRIPTOR_KHR;
    gpu.set_layout(&GATHER_LAYOUT, vk::DescriptorSetLayoutCreateInfo::default().flags(flags))
}

fn entry(binding: u32, kind: DescriptorType, count: u32, offset: usize) -> vk::DescriptorUpdateTemplateEntry {
    let entry = vk::DescriptorUpdateTemplateEntry::default().dst_binding(binding).descriptor_type(kind);
    entry.descriptor_count(count).offset(offset)
}

fn template(gpu: &Gpu, info: vk::DescriptorUpdateTemplateCreateInfo) -> vk::DescriptorUpdateTemplate {
    let created = unsafe { gpu.create_descriptor_update_template(&info, None) };
    gpu.own(created, ash::Device::destroy_descriptor_update_template)
}

const INFO_BYTES: usize = size_of::<vk::DescriptorBufferInfo>();

#[test]
fn a_descriptor_is_a_range_of_its_buffer() {
    on_every_engine(|gpu| {
        let (out, numbers, set) = (gpu.buffer(&[0; 3]), numbers(gpu), gpu.set(&GATHER_LAYOUT));
        let pipeline = gpu.pipeline(&wgsl(GATHER), &[set.layout]);
        gpu.update(set, write(0, STORAGE, &[out.whole()]));
        gpu.update(set, write(1, UNIFORM, &[cell(&numbers, 3)]));
        for (range, expected) in [(numbers.words(5..12), [103, 105, 7]), (numbers.whole().offset(36), [103, 109, 23])] {
            gpu.update(set, write(2, STORAGE, &[range]));
            gpu.run_once(pipeline, &[set]);
            assert_eq!(out.read(), expected);
        }
    });
}

#[test]
fn dynamic_offsets_go_by_set_then_binding_then_element() {
    on_every_engine(|gpu| unsafe {
        let shader = wgsl(
            "enable wgpu_binding_array;
            struct Cell { word: u32 }
            @group(0) @binding(0) var<storage> a: binding_array<Cell, 2>;
            @group(0) @binding(1) var<uniform> b: u32;
            @group(0) @binding(3) var<uniform> c: u32;
            @group(1) @binding(0) var<storage, read_write> out: array<u32, 4>;
            @compute @workgroup_size(1) fn main() { out = array(a[0].word, a[1].word, b, c); }",
        );
        let (storage, uniform) = (DescriptorType::STORAGE_BUFFER_DYNAMIC, DescriptorType::UNIFORM_BUFFER_DYNAMIC);
        let (out, numbers) = (gpu.buffer(&[0; 9]), numbers(gpu));
        // The kernel does not use binding 2, which takes an offset all the same.
        let sets = [gpu.set(&[(storage, 2), (UNIFORM, 1), (uniform, 1), (uniform, 1)]), gpu.set(&[(storage, 1)])];
        gpu.update(sets[0], write(0, storage, &[cell(&numbers, 0), cell(&numbers, 10)]));
        gpu.update(sets[0], write(1, UNIFORM, &[cell(&numbers, 15)]));
        gpu.update(sets[0], write(2, uniform, &[cell(&numbers, 0), cell(&numbers, 20)]));
        gpu.update(sets[1], write(0, storage, &[out.words(0..4)]));
        let pipeline = gpu.pipeline(&shader, &sets.map(|set| set.layout));
        gpu.run(|commands| {
            let bind = |first, sets: &[_], offsets: &[_]| {
                gpu.cmd_bind_descriptor_sets(
                    commands,
                    PipelineBindPoint::COMPUTE,
                    pipeline.layout,
                    first,
                    sets,
                    offsets,
                )
            };
            gpu.bind(commands, pipeline, &[]);
            bind(0, &sets.map(|set| set.raw), &[4, 8, 12, 16, 20]);
            gpu.dispatch(commands);
            bind(1, &[sets[1].raw], &[0]);
            gpu.dispatch(commands);
        });
        assert_eq!(out.read(), [101, 112, 115, 124, 0, 101, 112, 115, 124]);
    });
}

#[test]
fn an_update_or_a_copy_that_passes_the_end_of_a_binding_goes_on_in_the_next() {
    on_every_engine(|gpu| unsafe {
        let (out, numbers) = (gpu.buffer(&[2, 0, 1]), numbers(gpu));
        let source = gpu.set(&[(STORAGE, 2), (STORAGE, 0), (STORAGE, 3)]);
        let ranges = [out.whole(), cell(&numbers, 1), cell(&numbers, 2), cell(&numbers, 3)];
        gpu.update(source, write(0, STORAGE, &ranges).dst_array_element(1));
        let set = gpu.set(&[(STORAGE, 1), (STORAGE, 3)]);
        let copy = vk::CopyDescriptorSet::default().src_set(source.raw).src_array_element(1);
        gpu.update_descriptor_sets(&[], &[copy.dst_set(set.raw).descriptor_count(4)]);
        gpu.update(source, write(2, STORAGE, &[cell(&numbers, 9)]));
        gpu.run_once(gpu.pipeline(&look_up("binding_array<Cell, 3>"), &[set.layout]), &[set]);
        assert_eq!(out.read(), [103, 101, 102]);
    });
}

#[test]
fn a_runtime_array_may_have_a_variable_count_and_gaps() {
    on_every_engine(|gpu| unsafe {
        let (out, numbers) = (gpu.buffer(&[39, 0, 17]), numbers(gpu));
        let flags = [Flags::empty(), Flags::VARIABLE_DESCRIPTOR_COUNT | Flags::PARTIALLY_BOUND];
        let layouts = [flagged_layout(gpu, &[(STORAGE, 1), (STORAGE, 1000)], &flags)];
        let mut counts = vk::DescriptorSetVariableDescriptorCountAllocateInfo::default().descriptor_counts(&[40]);
        let info = vk::DescriptorSetAllocateInfo::default().descriptor_pool(gpu.descriptor_pool(1, &[(STORAGE, 41)]));
        let raw = gpu.allocate_descriptor_sets(&info.set_layouts(&layouts).push_next(&mut counts)).unwrap()[0];
        let set = Set { raw, layout: layouts[0] };
        gpu.update(set, write(0, STORAGE, &[out.whole()]));
        for (element, word) in [(0, 5), (17, 6), (39, 7)] {
            gpu.update(set, write(1, STORAGE, &[cell(&numbers, word)]).dst_array_element(element));
        }
        // naga leaves out `OpCapability RuntimeDescriptorArray`.
        let mut shader = look_up("binding_array<Cell>");
        shader.splice(20..20, [2 << 16 | 17, 5302].into_iter().flat_map(u32::to_le_bytes));
        gpu.run_once(gpu.pipeline(&shader, &layouts), &[set]);
        assert_eq!(out.read(), [107, 105, 106]);
    });
}

#[test]
fn a_binding_that_is_not_reached_needs_no_descriptor() {
    on_every_engine(|gpu| {
        let shader = wgsl(
            "@group(0) @binding(0) var<storage, read_write> out: u32;
            @group(0) @binding(1) var<storage> unwritten: u32;
            @group(0) @binding(7) var<storage> of_another_entry_point: u32;
            @group(3) @binding(0) var image: texture_2d<f32>;
            @compute @workgroup_size(1) fn other() { out = of_another_entry_point + textureDimensions(image).x; }
            @compute @workgroup_size(1) fn main() { if out == 0 { out = unwritten; } else { out += 1; } }",
        );
        let (out, bindings) = (gpu.buffer(&[4]), [(STORAGE, 1), (STORAGE, 1)]);
        let layout = flagged_layout(gpu, &bindings, &[Flags::empty(), Flags::PARTIALLY_BOUND]);
        let set = gpu.try_set(gpu.descriptor_pool(1, &bindings), layout).unwrap();
        gpu.update(set, write(0, STORAGE, &[out.whole()]));
        gpu.run_once(gpu.pipeline(&shader, &[layout]), &[set]);
        assert_eq!(out.read(), [5]);
    });
}

#[test]
fn a_descriptor_may_be_updated_after_it_is_bound() {
    on_emulator(|gpu| {
        let layout = flagged_layout(gpu, &[(STORAGE, 1)], &[Flags::UPDATE_AFTER_BIND]);
        let set = gpu.try_set(gpu.descriptor_pool(1, &[(STORAGE, 1)]), layout).unwrap();
        let pipeline = gpu.pipeline(&shaders::increment_eight(), &[layout]);
        let commands = gpu.record(|commands| {
            gpu.bind(commands, pipeline, &[set]);
            gpu.dispatch(commands);
        });
        let buffers = [gpu.buffer(&[1; 8]), gpu.buffer(&[5; 8])];
        for buffer in &buffers {
            gpu.update(set, write(0, STORAGE, &[buffer.whole()]));
            gpu.finish(&[commands]);
        }
        assert_eq!(buffers.map(|buffer| buffer.read()), [[2; 8], [6; 8]]);
    });
}

#[test]
fn an_inline_uniform_block_is_written_and_copied_by_the_byte() {
    on_every_engine(|gpu| unsafe {
        let shader = wgsl(
            "@group(0) @binding(0) var<storage, read_write> out: vec4u;
            @group(0) @binding(1) var<uniform> block: vec4u;
            @compute @workgroup_size(1) fn main() { out = block; }",
        );
        let inline = DescriptorType::INLINE_UNIFORM_BLOCK;
        let (out, set, other) = (gpu.buffer(&[0; 4]), gpu.set(&[(STORAGE, 1), (inline, 16)]), gpu.set(&[(inline, 8)]));
        gpu.update(set, write(0, STORAGE, &[out.whole()]));
        let put = |set, binding, words: &[u32]| {
            let mut data = vk::WriteDescriptorSetInlineUniformBlock::default().data(bytemuck::cast_slice(words));
            gpu.update(set, write(binding, inline, &[]).descriptor_count(data.data_size).push_next(&mut data));
        };
        put(set, 1, &[1, 2, 3, 4]);
        put(other, 0, &[5, 6]);
        let copy = vk::CopyDescriptorSet::default().src_set(other.raw).src_array_element(4).descriptor_count(4);
        gpu.update_descriptor_sets(&[], &[copy.dst_set(set.raw).dst_binding(1).dst_array_element(8)]);
        let entries = [entry(1, inline, 4, 4).dst_array_element(12)];
        let info = vk::DescriptorUpdateTemplateCreateInfo::default().descriptor_update_entries(&entries);
        let template = template(gpu, info.descriptor_set_layout(set.layout));
        gpu.update_descriptor_set_with_template(set.raw, template, [7u32, 8].as_ptr().cast());
        gpu.run_once(gpu.pipeline(&shader, &[set.layout]), &[set]);
        assert_eq!(out.read(), [1, 2, 6, 8]);
    });
}

#[test]
fn a_template_reads_at_its_offsets_and_strides() {
    on_emulator(|gpu| unsafe {
        let (out, numbers, set) = (gpu.buffer(&[0, 1, 2]), numbers(gpu), gpu.set(&[(STORAGE, 1), (STORAGE, 3)]));
        let entries = [entry(1, STORAGE, 3, 0).stride(2 * INFO_BYTES), entry(0, STORAGE, 1, INFO_BYTES)];
        let info = vk::DescriptorUpdateTemplateCreateInfo::default().descriptor_update_entries(&entries);
        let template = template(gpu, info.descriptor_set_layout(set.layout));
        let data = [cell(&numbers, 4), out.whole(), cell(&numbers, 5), cell(&numbers, 0), cell(&numbers, 6)];
        gpu.update_descriptor_set_with_template(set.raw, template, data.as_ptr().cast());
        gpu.run_once(gpu.pipeline(&look_up("binding_array<Cell, 3>"), &[set.layout]), &[set]);
        assert_eq!(out.read(), [104, 105, 106]);
    });
}

#[test]
fn pushed_descriptors_stay_until_they_are_pushed_again() {
    on_every_engine(|gpu| unsafe {
        let (out, numbers) = (gpu.buffer(&[0; 6]), numbers(gpu));
        let pipeline = gpu.pipeline(&wgsl(GATHER), &[push_layout(gpu)]);
        let extension = push_descriptor::Device::new(&gpu.instance, gpu);
        gpu.run(|commands| {
            let push = |writes: &[vk::WriteDescriptorSet]| {
                extension.cmd_push_descriptor_set(commands, PipelineBindPoint::COMPUTE, pipeline.layout, 0, writes)
            };
            gpu.bind(commands, pipeline, &[]);
            push(&[write(0, STORAGE, &[out.words(0..3)]), write(1, UNIFORM, &[cell(&numbers, 1)])]);
            push(&[write(2, STORAGE, &[numbers.words(2..4)])]);
            gpu.dispatch(commands);
            push(&[write(0, STORAGE, &[out.words(3..6)]), write(1, UNIFORM, &[cell(&numbers, 9)])]);
            gpu.dispatch(commands);
        });
        assert_eq!(out.read(), [101, 102, 2, 109, 102, 2]);
    });
}

#[test]
fn descriptors_are_pushed_through_a_template() {
    on_emulator(|gpu| unsafe {
        let (out, numbers) = (gpu.buffer(&[0; 3]), numbers(gpu));
        let pipeline = gpu.pipeline(&wgsl(GATHER), &[push_layout(gpu)]);
        let entries = [0, 1, 2].map(|at| entry(at as u32, GATHER_LAYOUT[at].0, 1, at * INFO_BYTES));
        let info = vk::DescriptorUpdateTemplateCreateInfo::default()
            .template_type(vk::DescriptorUpdateTemplateType::PUSH_DESCRIPTORS_KHR)
            .descriptor_update_entries(&entries)
            .pipeline_bind_point(PipelineBindPoint::COMPUTE)
            .pipeline_layout(pipeline.layout);
        let (template, data) = (template(gpu, info), [out.whole(), cell(&numbers, 7), numbers.words(8..13)]);
        let extension = push_descriptor::Device::new(&gpu.instance, gpu);
        gpu.run(|commands| {
            extension.cmd_push_descriptor_set_with_template(
                commands,
                template,
                pipeline.layout,
                0,
                data.as_ptr().cast(),
            );
            gpu.bind(commands, pipeline, &[]);
            gpu.dispatch(commands);
        });
        assert_eq!(out.read(), [107, 108, 5]);
    });
}

#[test]
fn a_layout_is_supported_up_to_the_limit() {
    on_emulator(|gpu| unsafe {
        let most = gpu.instance.properties::<vk::PhysicalDeviceMaintenance3Properties>().max_per_set_descriptors;
        let is_supported = |count| {
            let binding = vk::DescriptorSetLayoutBinding::default().descriptor_type(STORAGE).descriptor_count(count);
            let (bindings, mut support) = ([binding], vk::DescriptorSetLayoutSupport::default());
            let info = vk::DescriptorSetLayoutCreateInfo::default().bindings(&bindings);
            gpu.get_descriptor_set_layout_support(&info, &mut support);
            support.supported == vk::TRUE
        };
        assert!(is_supported(most) && !is_supported(most + 1));
    });
}
