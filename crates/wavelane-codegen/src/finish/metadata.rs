//! The metadata from which a runtime learns the kernel's arguments: MessagePack in the object, YAML in assembly.

use std::fmt::Write;

use rmp::encode::{self, ByteBuf};
use wavelane_ir::{Argument, ArgumentKind, BufferSlot, DescriptorArgument, ImageType, Resource, Shape};
use wavelane_isa::Generation;

use super::Cost;
use super::input::Kernel;

/// Takes a tree in prefix order. A map's keys and values alternate.
trait Sink {
    fn map(&mut self, entries: u32);
    fn array(&mut self, items: u32);
    fn text(&mut self, text: &str);
    fn number(&mut self, number: u32);

    fn text_entry(&mut self, key: &str, text: &str) {
        self.text(key);
        self.text(text);
    }

    fn number_entries(&mut self, entries: &[(&str, u32)]) {
        for &(key, number) in entries {
            self.text(key);
            self.number(number);
        }
    }

    fn list_entry(&mut self, key: &str, numbers: &[u32]) {
        self.text(key);
        self.array(numbers.len() as u32);
        numbers.iter().for_each(|&number| self.number(number));
    }
}

// Writing to a `ByteBuf` cannot fail.
impl Sink for ByteBuf {
    fn map(&mut self, entries: u32) {
        _ = encode::write_map_len(self, entries);
    }

    fn array(&mut self, items: u32) {
        _ = encode::write_array_len(self, items);
    }

    fn text(&mut self, text: &str) {
        _ = encode::write_str(self, text);
    }

    fn number(&mut self, number: u32) {
        _ = encode::write_uint(self, number.into());
    }
}

/// Writes YAML's flow style.
#[derive(Default)]
struct Yaml {
    text: String,
    /// For each open collection: whether it is a map, and how many nodes it still takes.
    open: Vec<(bool, u32)>,
}

impl Yaml {
    fn start(&mut self, is_map: bool, nodes: u32) {
        self.text.push_str(if is_map { "{ " } else { "[ " });
        self.open.push((is_map, nodes.max(1)));
        if nodes == 0 {
            self.end_node();
        }
    }

    fn end_node(&mut self) {
        while let Some((is_map, left)) = self.open.pop() {
            if left > 1 {
                self.open.push((is_map, left - 1));
                let ends_key = is_map && left % 2 == 0;
                let breaks_line = self.open.len() <= 4 && (is_map || self.text.ends_with('}'));
                return match (ends_key, breaks_line) {
                    (true, _) => self.text.push_str(": "),
                    (false, true) => _ = write!(self.text, ",\n{:1$}", "", 2 * self.open.len()),
                    (false, false) => self.text.push_str(", "),
                };
            }
            self.text.push_str(if is_map { " }" } else { " ]" });
        }
    }
}

impl Sink for Yaml {
    fn map(&mut self, entries: u32) {
        self.start(true, 2 * entries);
    }

    fn array(&mut self, items: u32) {
        self.start(false, items);
    }

    fn text(&mut self, text: &str) {
        let is_key = self.open.last().is_some_and(|&(is_map, left)| is_map && left % 2 == 0);
        if is_key {
            self.text.push_str(text);
        } else {
            // The tag keeps a name such as `true` a string. The escapes also hide comment markers from the assembler.
            self.text.push_str("!str \"");
            for c in text.chars() {
                match c {
                    _ if c.is_ascii_alphanumeric() || "_.-".contains(c) => self.text.push(c),
                    _ => _ = write!(self.text, "\\U{:08x}", u32::from(c)),
                }
            }
            self.text.push('"');
        }
        self.end_node();
    }

    fn number(&mut self, number: u32) {
        _ = write!(self.text, "{number}");
        self.end_node();
    }
}

fn role(resource: Resource, is_table: bool) -> &'static str {
    let roles = match resource {
        Resource::Image(ImageType { shape: Shape::Buffer, .. }) => ["texel_buffer", "texel_buffer_table"],
        Resource::Image(ImageType { is_storage: true, .. }) => ["storage_image", "storage_image_table"],
        Resource::Image(_) => ["sampled_image", "sampled_image_table"],
        Resource::Sampler => ["sampler", "sampler_table"],
    };
    roles[usize::from(is_table)]
}

fn argument(argument: &Argument, sink: &mut impl Sink) {
    let place = |slot: BufferSlot| [slot.set, slot.binding, slot.element];
    let (value_kind, role, place) = match argument.kind {
        ArgumentKind::Buffer { slot, .. } => ("global_buffer", "buffer", Some(place(slot))),
        ArgumentKind::BufferSize(slot) => ("by_value", "buffer_size", Some(place(slot))),
        ArgumentKind::BufferTable { set, binding, .. } => ("global_buffer", "buffer_table", Some([set, binding, 0])),
        ArgumentKind::Descriptor(DescriptorArgument { set, binding, resource, is_table }) => {
            (if is_table { "global_buffer" } else { "by_value" }, role(resource, is_table), Some([set, binding, 0]))
        }
        ArgumentKind::PushConstants => ("by_value", "push_constants", None),
        ArgumentKind::WorkgroupBase(_) => ("by_value", "workgroup_base", None),
        ArgumentKind::WorkgroupCount(0) => ("hidden_block_count_x", "workgroup_count", None),
        ArgumentKind::WorkgroupCount(1) => ("hidden_block_count_y", "workgroup_count", None),
        ArgumentKind::WorkgroupCount(_) => ("hidden_block_count_z", "workgroup_count", None),
    };
    let min_bytes = match argument.kind {
        ArgumentKind::Buffer { min_bytes, .. } | ArgumentKind::BufferTable { min_bytes, .. } => Some(min_bytes),
        _ => None,
    };
    let is_address = value_kind == "global_buffer";
    sink.map(4 + u32::from(is_address) + u32::from(min_bytes.is_some()) + u32::from(place.is_some()));
    sink.number_entries(&[(".offset", argument.offset), (".size", argument.size)]);
    sink.text_entry(".value_kind", value_kind);
    if is_address {
        sink.text_entry(".address_space", "global");
    }
    if let Some(min_bytes) = min_bytes {
        sink.number_entries(&[(".wavelane.min_bytes", min_bytes)]);
    }
    sink.text_entry(".wavelane.role", role);
    if let Some(place) = place {
        sink.list_entry(".wavelane.set_binding_element", &place);
    }
}

fn describe(kernel: &Kernel, symbol: &str, cost: &Cost, sink: &mut impl Sink) {
    let (target, interface) = (kernel.target, kernel.interface);
    let numbers = [
        (".agpr_count", 0),
        (".kernarg_segment_size", interface.argument_bytes),
        (".kernarg_segment_align", 8),
        (".group_segment_fixed_size", kernel.lds_bytes),
        (".private_segment_fixed_size", cost.scratch_bytes),
        (".wavefront_size", kernel.wave.lanes()),
        (".sgpr_count", cost.sgprs),
        (".vgpr_count", cost.vgprs),
        (".max_flat_workgroup_size", kernel.workgroup_items()),
        (".wavelane.argument_layout", interface.layout_version()),
        (".workgroup_processor_mode", 1),
    ];
    let numbers = if target.generation == Generation::Gfx9 { &numbers[..numbers.len() - 1] } else { &numbers[1..] };
    sink.map(3);
    sink.list_entry("amdhsa.version", &[1, 2]);
    sink.text_entry("amdhsa.target", &["amdgcn-amd-amdhsa--", target.name].concat());
    sink.text("amdhsa.kernels");
    sink.array(1);
    sink.map(numbers.len() as u32 + 4);
    sink.text_entry(".name", &interface.name);
    sink.text_entry(".symbol", &[symbol, ".kd"].concat());
    sink.number_entries(numbers);
    sink.list_entry(".reqd_workgroup_size", &interface.workgroup_size);
    sink.text(".args");
    sink.array(interface.arguments.len() as u32);
    interface.arguments.iter().for_each(|each| argument(each, sink));
}

pub fn append_message_pack(kernel: &Kernel, symbol: &str, cost: &Cost, bytes: &mut Vec<u8>) {
    let mut buffer = ByteBuf::from_vec(std::mem::take(bytes));
    describe(kernel, symbol, cost, &mut buffer);
    *bytes = buffer.into_vec();
}

pub fn yaml(kernel: &Kernel, symbol: &str, cost: &Cost) -> String {
    let mut yaml = Yaml::default();
    describe(kernel, symbol, cost, &mut yaml);
    yaml.text
}
