//! The lines before a kernel's code: its interface, arguments, slots and constant data.

use std::fmt::{self, Formatter};

use wavelane_image::{ImageType, Resource};

use super::mnemonic::Named;
use super::words::{self, Result, Words};
use crate::{Argument, ArgumentKind, BufferSlot, DescriptorArgument, Interface, Kernel, SlotInfo};

const DATA_LINE_BYTES: usize = 32;

pub(super) fn write(f: &mut Formatter<'_>, kernel: &Kernel) -> fmt::Result {
    let Interface { name, wave_size, workgroup_size: [x, y, z], arguments, constant_data, .. } = &kernel.interface;
    let Interface { argument_bytes, shared_bytes, private_bytes, array_words, .. } = kernel.interface;
    f.write_str("kernel ")?;
    words::write_quoted(f, name)?;
    write!(f, " wave {wave_size} workgroup {x} {y} {z}")?;
    let sizes = [
        ("argument_bytes", argument_bytes),
        ("shared_bytes", shared_bytes),
        ("private_bytes", private_bytes),
        ("array_words", array_words),
    ];
    sizes.iter().filter(|(_, bytes)| *bytes != 0).try_for_each(|(key, bytes)| write!(f, " {key} {bytes}"))?;
    writeln!(f)?;
    arguments.iter().try_for_each(|argument| write_argument(f, argument))?;
    for SlotInfo { bytes, variable } in &kernel.slots {
        write!(f, "slot {bytes}")?;
        variable.iter().try_for_each(|variable| write!(f, " variable {variable}"))?;
        writeln!(f)?;
    }
    for line in constant_data.chunks(DATA_LINE_BYTES) {
        f.write_str("data")?;
        for (at, byte) in line.iter().enumerate() {
            write!(f, "{}{byte:02x}", if at % 4 == 0 { " " } else { "" })?;
        }
        writeln!(f)?;
    }
    Ok(())
}

fn write_argument(f: &mut Formatter<'_>, &Argument { offset, size, kind }: &Argument) -> fmt::Result {
    let place = |BufferSlot { set, binding, element }| format!("set {set} binding {binding} element {element}");
    write!(f, "argument {offset} size {size} ")?;
    match kind {
        ArgumentKind::Buffer { slot, writable, min_bytes } => {
            writeln!(f, "buffer {} min_bytes {min_bytes}{}", place(slot), if writable { " writable" } else { "" })
        }
        ArgumentKind::BufferSize(slot) => writeln!(f, "buffer_size {}", place(slot)),
        ArgumentKind::BufferTable { set, binding, min_bytes } => {
            writeln!(f, "buffer_table set {set} binding {binding} min_bytes {min_bytes}")
        }
        ArgumentKind::Descriptor(DescriptorArgument { set, binding, resource, is_table }) => {
            write!(f, "{} set {set} binding {binding} ", if is_table { "descriptor_table" } else { "descriptor" })?;
            let Resource::Image(ImageType { shape, class, format, is_storage }) = resource else {
                return writeln!(f, "sampler");
            };
            write!(f, "{} {} {}", if is_storage { "storage" } else { "sampled" }, shape.name(), class.name())?;
            writeln!(f, "{}", format.map_or_else(String::new, |format| format!(" format {format}")))
        }
        ArgumentKind::PushConstants => writeln!(f, "push_constants"),
        ArgumentKind::WorkgroupBase(axis) => writeln!(f, "workgroup_base {axis}"),
        ArgumentKind::WorkgroupCount(axis) => writeln!(f, "workgroup_count {axis}"),
    }
}

/// The word that starts each item of a header, and what reads the rest of it. A line may hold several items.
type Item = (&'static str, fn(&mut Kernel, &mut Words) -> Result);

const ITEMS: [Item; 10] = [
    ("kernel", |kernel, words| words::unquoted(words.require("a name")?).map(|name| kernel.interface.name = name)),
    ("wave", read_wave),
    ("workgroup", read_workgroup),
    ("argument_bytes", |kernel, words| words.number().map(|bytes| kernel.interface.argument_bytes = bytes)),
    ("shared_bytes", |kernel, words| words.number().map(|bytes| kernel.interface.shared_bytes = bytes)),
    ("array_words", |kernel, words| words.number().map(|count| kernel.interface.array_words = count)),
    ("private_bytes", |kernel, words| words.number().map(|bytes| kernel.interface.private_bytes = bytes)),
    ("argument", read_argument),
    ("slot", read_slot),
    ("data", read_data),
];

fn next_item(words: &Words) -> Option<Item> {
    ITEMS.into_iter().find(|(key, _)| words.peek() == Some(key))
}

pub(super) fn is_header(words: &Words) -> bool {
    next_item(words).is_some()
}

/// A kernel with no code yet.
pub(super) struct Header(Kernel);

impl Default for Header {
    fn default() -> Self {
        let (name, workgroup_size) = ("main".into(), [64, 1, 1]);
        let interface = Interface { name, wave_size: 32, workgroup_size, ..Interface::default() };
        Header(Kernel { interface, ..Kernel::default() })
    }
}

impl Header {
    pub fn read(&mut self, mut words: Words) -> Result {
        while let Some((_, read)) = next_item(&words) {
            words.take();
            read(&mut self.0, &mut words)?;
        }
        words.finish()
    }

    pub fn finish(self) -> Kernel {
        self.0
    }
}

fn read_wave(kernel: &mut Kernel, words: &mut Words) -> Result {
    kernel.interface.wave_size = words.number()?;
    if matches!(kernel.interface.wave_size, 32 | 64) { Ok(()) } else { Err("a wave has 32 or 64 lanes".into()) }
}

fn read_workgroup(kernel: &mut Kernel, words: &mut Words) -> Result {
    let size = [words.number()?, words.number()?, words.number()?];
    kernel.interface.workgroup_size = size;
    let lanes = size.into_iter().fold(1, u32::saturating_mul);
    if (1..=1024).contains(&lanes) { Ok(()) } else { Err("a workgroup has from 1 to 1024 lanes".into()) }
}

fn read_argument(kernel: &mut Kernel, words: &mut Words) -> Result {
    let (offset, size) = (words.number()?, words.number_after("size")?.ok_or("an argument needs a `size`")?);
    let or_zero = |words: &mut Words, key| words.number_after(key).map(Option::unwrap_or_default);
    let place = |words: &mut Words| -> Result<BufferSlot> {
        let (set, binding) = (or_zero(words, "set")?, or_zero(words, "binding")?);
        Ok(BufferSlot { set, binding, element: or_zero(words, "element")? })
    };
    let axis = |words: &mut Words| match words.number()? {
        axis @ 0..3 => Ok(axis as u8),
        _ => Err("an axis is 0, 1 or 2".to_owned()),
    };
    let kind = match words.require("the kind of argument")? {
        "buffer" => {
            let (slot, min_bytes) = (place(words)?, or_zero(words, "min_bytes")?);
            ArgumentKind::Buffer { slot, min_bytes, writable: words.eat("writable") }
        }
        "buffer_size" => ArgumentKind::BufferSize(place(words)?),
        "buffer_table" => {
            let (set, binding) = (or_zero(words, "set")?, or_zero(words, "binding")?);
            ArgumentKind::BufferTable { set, binding, min_bytes: or_zero(words, "min_bytes")? }
        }
        kind @ ("descriptor" | "descriptor_table") => {
            let (set, binding) = (or_zero(words, "set")?, or_zero(words, "binding")?);
            let (resource, is_table) = (read_resource(words)?, kind == "descriptor_table");
            ArgumentKind::Descriptor(DescriptorArgument { set, binding, resource, is_table })
        }
        "push_constants" => ArgumentKind::PushConstants,
        "workgroup_base" => ArgumentKind::WorkgroupBase(axis(words)?),
        "workgroup_count" => ArgumentKind::WorkgroupCount(axis(words)?),
        other => return Err(format!("`{other}` is no kind of argument")),
    };
    kernel.interface.arguments.push(Argument { offset, size, kind });
    Ok(())
}

fn named<T: Named>(words: &mut Words, what: &str) -> Result<T> {
    let word = words.require(what)?;
    T::named(word).ok_or_else(|| format!("`{word}` is not {what}"))
}

fn read_resource(words: &mut Words) -> Result<Resource> {
    let is_storage = match words.require("the kind of resource")? {
        "sampler" => return Ok(Resource::Sampler),
        "sampled" => false,
        "storage" => true,
        other => return Err(format!("`{other}` is no kind of resource")),
    };
    let (shape, class) = (named(words, "a shape")?, named(words, "a class of texel")?);
    let format = words.eat("format").then(|| words.require("a format")?.parse().map_err(|error| format!("{error}")));
    Ok(Resource::Image(ImageType { shape, class, format: format.transpose()?, is_storage }))
}

fn read_slot(kernel: &mut Kernel, words: &mut Words) -> Result {
    kernel.slots.push(SlotInfo { bytes: words.number()?, variable: words.number_after("variable")? });
    Ok(())
}

fn read_data(kernel: &mut Kernel, words: &mut Words) -> Result {
    while let Some(word) = words.take() {
        kernel.interface.constant_data.extend(words::bytes(word)?);
    }
    Ok(())
}
