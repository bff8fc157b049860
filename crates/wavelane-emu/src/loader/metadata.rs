//! The MessagePack note that describes each kernel.

use rmpv::Value;

use super::elf::Elf;
use super::{Argument, Descriptor, Kernel};

const MAX_DEPTH: usize = 32;
const MAX_KERNARG_BYTES: u32 = 1 << 20;

pub(super) fn kernels(elf: &Elf) -> Result<Vec<Kernel>, String> {
    let root = rmpv::decode::read_value_with_max_depth(&mut &*elf.metadata, MAX_DEPTH)
        .map_err(|error| format!("its metadata is damaged: {error}"))?;
    let kernels = root["amdhsa.kernels"].as_array().filter(|kernels| !kernels.is_empty());
    kernels.ok_or("its metadata lists no kernel")?.iter().map(|map| kernel(map, elf)).collect()
}

fn kernel(map: &Value, elf: &Elf) -> Result<Kernel, String> {
    let required_group_size = match map[".reqd_workgroup_size"].as_array() {
        None => None,
        Some(sizes) => {
            let sizes: Option<Vec<u32>> = sizes.iter().map(as_u32).collect();
            Some(sizes.and_then(|sizes| sizes.try_into().ok()).ok_or(".reqd_workgroup_size is not three numbers")?)
        }
    };
    let kernel = Kernel {
        name: text(map, ".name")?,
        arguments: map[".args"].as_array().into_iter().flatten().map(argument).collect::<Result<_, _>>()?,
        kernarg_bytes: number(map, ".kernarg_segment_size")?,
        wave_size: number(map, ".wavefront_size")?,
        required_group_size,
        max_group_items: number(map, ".max_flat_workgroup_size")?,
        descriptor: Descriptor::find(elf, &text(map, ".symbol")?)?,
        image: elf.image.clone(),
        program: Default::default(),
    };
    let Kernel { name, kernarg_bytes, .. } = &kernel;
    if kernel.wave_size != kernel.descriptor.wave.lanes() {
        return Err(format!("the metadata and the descriptor of `{name}` disagree on the wave size"));
    }
    if *kernarg_bytes > MAX_KERNARG_BYTES {
        return Err(format!("`{name}` has more than {MAX_KERNARG_BYTES} bytes of arguments"));
    }
    if kernel.arguments.iter().any(|argument| argument.offset.saturating_add(argument.size) > *kernarg_bytes) {
        return Err(format!("an argument of `{name}` lies beyond its {kernarg_bytes} bytes of arguments"));
    }
    Ok(kernel)
}

fn argument(map: &Value) -> Result<Argument, String> {
    Ok(Argument {
        name: text(map, ".name").ok(),
        kind: text(map, ".value_kind")?,
        offset: number(map, ".offset")?,
        size: number(map, ".size")?,
    })
}

fn as_u32(value: &Value) -> Option<u32> {
    value.as_u64()?.try_into().ok()
}

fn number(map: &Value, key: &str) -> Result<u32, String> {
    as_u32(&map[key]).ok_or_else(|| format!("its metadata lacks a number for {key}"))
}

fn text(map: &Value, key: &str) -> Result<String, String> {
    map[key].as_str().map(String::from).ok_or_else(|| format!("its metadata lacks a string for {key}"))
}
