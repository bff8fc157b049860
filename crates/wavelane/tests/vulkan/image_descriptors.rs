//! Each type of descriptor for images, samplers and texel buffers, by each way to write one.

use ash::vk::{self, DescriptorType as Kind, Format, PipelineBindPoint as Point};

use crate::harness::shaders::over_pair;
use crate::harness::{
    GENERAL, Gpu, STORAGE, Set, image_info, on_every_engine_with_images, with_usage, write, write_images,
};

/// Each kind, with the words that the first two lanes read through it.
const KINDS: [(Kind, [u32; 2]); 6] = [
    (Kind::SAMPLER, [10, 11]),
    (Kind::COMBINED_IMAGE_SAMPLER, [10, 21]),
    (Kind::SAMPLED_IMAGE, [11, 21]),
    (Kind::STORAGE_IMAGE, [11, 21]),
    (Kind::UNIFORM_TEXEL_BUFFER, [11, 21]),
    (Kind::STORAGE_TEXEL_BUFFER, [11, 21]),
];

/// One element of a binding, whatever its kind.
#[derive(Clone, Copy)]
#[repr(C)]
struct Element {
    image: vk::DescriptorImageInfo,
    texels: vk::BufferView,
}

/// The first has the texels 10 and 11, and a sampler that repeats. The second has 20 and 21, and one that clamps.
fn pair(gpu: &Gpu) -> [Element; 2] {
    let buffer = gpu.buffer(&[10, 11, 20, 21]).raw;
    [(0, vk::SamplerAddressMode::REPEAT), (1, vk::SamplerAddressMode::CLAMP_TO_EDGE)].map(|(index, mode)| {
        let info = with_usage(image_info(Format::R32_UINT, &[2, 1]), vk::ImageUsageFlags::STORAGE);
        let image_view = gpu.view_2d(gpu.image_of(info, &[10 + 10 * index, 11 + 10 * index]));
        let sampler = gpu.sampler(vk::SamplerCreateInfo::default().address_mode_u(mode));
        let texels = vk::BufferViewCreateInfo::default().buffer(buffer).format(Format::R32_UINT).range(vk::WHOLE_SIZE);
        let texels = gpu.buffer_view(texels.offset(8 * index as u64).range(8));
        Element { image: vk::DescriptorImageInfo { sampler, image_view, image_layout: GENERAL }, texels }
    })
}

/// A write of binding 1. Its arrays are leaked, so that it borrows nothing.
fn write_pair(kind: Kind, pair: [Element; 2]) -> vk::WriteDescriptorSet<'static> {
    let (images, texels) = (pair.map(|it| it.image).to_vec().leak(), pair.map(|it| it.texels).to_vec().leak());
    write(1, kind, &[]).image_info(images).texel_buffer_view(texels)
}

fn bindings(kind: Kind) -> [(Kind, u32); 3] {
    [(STORAGE, 1), (kind, 2), (Kind::SAMPLED_IMAGE, 1)]
}

/// Writes the set's other bindings, runs [`over_pair`] on it, and gives what the first two lanes read.
fn read(gpu: &Gpu, kind: Kind, set: Set, pair: [Element; 2]) -> [u32; 2] {
    let out = gpu.buffer(&[!0; 64]);
    gpu.update(set, write(0, STORAGE, &[out.whole()]));
    gpu.update(set, write(2, Kind::SAMPLED_IMAGE, &[]).image_info(&[pair[0].image]));
    gpu.run_once(gpu.pipeline(&over_pair(kind), &[set.layout]), &[set]);
    let words = out.read();
    assert_eq!(words, words[..2].repeat(32));
    [words[0], words[1]]
}

#[test]
fn each_kind_can_be_written_and_copied() {
    on_every_engine_with_images(|gpu| unsafe {
        let pair = pair(gpu);
        for (kind, expected) in KINDS {
            let [first, second] = [(); 2].map(|()| gpu.set(&bindings(kind)));
            gpu.update(first, write_pair(kind, pair));
            let copy = vk::CopyDescriptorSet::default().src_set(first.raw).src_binding(1).descriptor_count(2);
            gpu.update_descriptor_sets(&[], &[copy.dst_set(second.raw).dst_binding(1)]);
            assert_eq!(read(gpu, kind, second, pair), expected, "{kind:?}");
        }
    });
}

#[test]
fn each_kind_can_be_written_through_a_template() {
    on_every_engine_with_images(|gpu| unsafe {
        let pair = pair(gpu);
        for (kind, expected) in KINDS {
            let set = gpu.set(&bindings(kind));
            let is_texels = matches!(kind, Kind::UNIFORM_TEXEL_BUFFER | Kind::STORAGE_TEXEL_BUFFER);
            let entry =
                vk::DescriptorUpdateTemplateEntry::default().dst_binding(1).descriptor_count(2).descriptor_type(kind);
            let start = if is_texels { std::mem::offset_of!(Element, texels) } else { 0 };
            let entries = [entry.offset(start).stride(size_of::<Element>())];
            let info = vk::DescriptorUpdateTemplateCreateInfo::default().descriptor_update_entries(&entries);
            let template = gpu.create_descriptor_update_template(&info.descriptor_set_layout(set.layout), None);
            let template = gpu.own(template, ash::Device::destroy_descriptor_update_template);
            gpu.update_descriptor_set_with_template(set.raw, template, pair.as_ptr().cast());
            assert_eq!(read(gpu, kind, set, pair), expected, "{kind:?}");
        }
    });
}

#[test]
fn each_kind_can_be_pushed() {
    on_every_engine_with_images(|gpu| unsafe {
        let (pair, pusher) = (pair(gpu), ash::khr::push_descriptor::Device::new(&gpu.instance, gpu));
        for (kind, expected) in KINDS {
            let info = vk::DescriptorSetLayoutCreateInfo::default()
                .flags(vk::DescriptorSetLayoutCreateFlags::PUSH_DESCRIPTOR_KHR);
            let (pipeline, out) =
                (gpu.pipeline(&over_pair(kind), &[gpu.set_layout(&bindings(kind), info)]), gpu.buffer(&[0; 64]));
            let (buffers, images) = ([out.whole()], [pair[0].image]);
            let writes = [
                write(0, STORAGE, &buffers),
                write_pair(kind, pair),
                write(2, Kind::SAMPLED_IMAGE, &[]).image_info(&images),
            ];
            gpu.run(|commands| {
                gpu.bind(commands, pipeline, &[]);
                pusher.cmd_push_descriptor_set(commands, Point::COMPUTE, pipeline.layout, 0, &writes);
                gpu.dispatch(commands);
            });
            assert_eq!(out.read()[..2], expected, "{kind:?}");
        }
    });
}

#[test]
fn a_null_descriptor_reads_as_zero() {
    on_every_engine_with_images(|gpu| {
        let mut pair = pair(gpu);
        (pair[1].image.image_view, pair[1].texels) = Default::default();
        for &(kind, [first, _]) in &KINDS[1..] {
            let set = gpu.set(&bindings(kind));
            gpu.update(set, write_pair(kind, pair));
            assert_eq!(read(gpu, kind, set, pair), [first, 0], "{kind:?}");
        }
    });
}

#[test]
fn an_immutable_sampler_needs_no_write_and_outlasts_one() {
    on_every_engine_with_images(|gpu| unsafe {
        let pair = pair(gpu);
        let swapped = [pair[1].image.sampler, pair[0].image.sampler];
        for (kind, expected) in [(Kind::SAMPLER, [11, 10]), (Kind::COMBINED_IMAGE_SAMPLER, [11, 20])] {
            let mut all = [0, 1, 2].map(|index| {
                let (kind, count) = bindings(kind)[index as usize];
                let binding = vk::DescriptorSetLayoutBinding::default().binding(index).descriptor_type(kind);
                binding.descriptor_count(count).stage_flags(vk::ShaderStageFlags::COMPUTE)
            });
            all[1] = all[1].immutable_samplers(&swapped);
            let layout =
                gpu.create_descriptor_set_layout(&vk::DescriptorSetLayoutCreateInfo::default().bindings(&all), None);
            let layout = gpu.own(layout, ash::Device::destroy_descriptor_set_layout);
            let set = gpu.try_set(gpu.descriptor_pool(1, &bindings(kind)), layout).unwrap();
            if kind == Kind::COMBINED_IMAGE_SAMPLER {
                let [first, second] = pair.map(|it| it.image);
                let both = [(first.image_view, first.sampler), (second.image_view, vk::Sampler::null())];
                gpu.update(set, write_images(1, kind, &both));
            }
            assert_eq!(read(gpu, kind, set, pair), expected, "{kind:?}");
        }
    });
}
