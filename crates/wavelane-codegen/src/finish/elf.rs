//! Writes the HSA code object: a shared ELF file with one kernel, laid out as a linker would.
//!
//! It has three loaded segments: the headers, tables and descriptor; the code and constant data; and `.dynamic`. They
//! lie back to back in the file, and each a page further on in memory than the one before.

use super::descriptor::{self, DESCRIPTOR_BYTES};
use super::{Finished, metadata};

const PAGE: u64 = 0x1000;
const HEADER_BYTES: u16 = 64;
const SEGMENT_BYTES: u16 = 56;
const SEGMENTS: u16 = 5;
const SECTION_BYTES: u16 = 64;
const SYMBOL_BYTES: u64 = 24;

const ALLOC: u64 = 2;
const MERGED_STRINGS: u64 = 0x30;
const PRODUCER: &str = concat!("Wavelane ", env!("CARGO_PKG_VERSION"), "\0");

const DYNSYM: u32 = 2;
const DYNSTR: u32 = 5;
const RODATA: u16 = 6;
const TEXT: u16 = 7;
const SHSTRTAB: u16 = 11;
const STRTAB: u32 = 12;

/// What is fixed about a section.
struct Kind {
    name: &'static str,
    ty: u32,
    flags: u64,
    alignment: u64,
    link: u32,
    info: u32,
    entry_bytes: u64,
}

const fn kind(name: &'static str, ty: u32, flags: u64, alignment: u64) -> Kind {
    Kind { name, ty, flags, alignment, link: 0, info: 0, entry_bytes: 0 }
}

/// The sections, numbered from 1, as lld has them. HIP finds `.strtab` by name, and crashes without it.
const SECTIONS: [Kind; 12] = [
    kind(".note", 7, ALLOC, 4),
    Kind { link: DYNSTR, info: 1, entry_bytes: SYMBOL_BYTES, ..kind(".dynsym", 11, ALLOC, 8) },
    Kind { link: DYNSYM, ..kind(".gnu.hash", 0x6fff_fff6, ALLOC, 8) },
    Kind { link: DYNSYM, entry_bytes: 4, ..kind(".hash", 5, ALLOC, 4) },
    kind(".dynstr", 3, ALLOC, 1),
    kind(".rodata", 1, ALLOC, 64),
    kind(".text", 1, ALLOC | 4, 256),
    Kind { link: DYNSTR, entry_bytes: 16, ..kind(".dynamic", 6, ALLOC | 1, 8) },
    Kind { entry_bytes: 1, ..kind(".comment", 1, MERGED_STRINGS, 1) },
    Kind { link: STRTAB, info: 2, entry_bytes: SYMBOL_BYTES, ..kind(".symtab", 2, 0, 8) },
    kind(".shstrtab", 3, 0, 1),
    kind(".strtab", 3, 0, 1),
];

#[derive(Clone, Copy, Default)]
struct Extent {
    offset: u64,
    address: u64,
    bytes: u64,
}

/// Appends each value in little-endian order.
macro_rules! put {
    ($bytes:expr, $($value:expr),*) => {{
        $($bytes.extend_from_slice(&$value.to_le_bytes());)*
    }};
}

struct File {
    bytes: Vec<u8>,
    sections: Vec<Extent>,
    /// How much further on in memory than in the file the current segment lies.
    shift: u64,
}

impl File {
    fn align(&mut self, alignment: u64) -> u64 {
        self.bytes.resize(self.bytes.len().next_multiple_of(alignment as usize), 0);
        self.bytes.len() as u64
    }

    /// Writes the next section.
    fn section(&mut self, fill: impl FnOnce(&mut Vec<u8>)) -> Extent {
        let kind = &SECTIONS[self.sections.len()];
        let offset = self.align(kind.alignment);
        fill(&mut self.bytes);
        let address = if kind.flags & ALLOC == 0 { 0 } else { offset + self.shift };
        *self.sections.push_mut(Extent { offset, address, bytes: self.bytes.len() as u64 - offset })
    }

    fn overwrite(&mut self, offset: u64, bytes: &[u8]) {
        self.bytes[offset as usize..][..bytes.len()].copy_from_slice(bytes);
    }
}

fn note(finished: &Finished, symbol: &str, bytes: &mut Vec<u8>) {
    const NT_AMDGPU_METADATA: u32 = 32;
    let size_at = bytes.len() + 4;
    put!(bytes, 7u32, 0u32, NT_AMDGPU_METADATA);
    bytes.extend_from_slice(b"AMDGPU\0\0");
    let start = bytes.len();
    metadata::append_message_pack(&finished.kernel, symbol, &finished.cost, bytes);
    let size = (bytes.len() - start) as u32;
    bytes[size_at..][..4].copy_from_slice(&size.to_le_bytes());
    bytes.resize(bytes.len().next_multiple_of(4), 0);
}

/// One bucket chains both symbols, behind a Bloom filter of one word.
fn gnu_hash(symbol: &str, bytes: &mut Vec<u8>) {
    const BLOOM_SHIFT: u32 = 26;
    let extend =
        |hash: u32, text: &str| text.bytes().fold(hash, |hash, c| hash.wrapping_mul(33).wrapping_add(c.into()));
    let code = extend(5381, symbol);
    let descriptor = extend(code, ".kd");
    let bloom = |hash: u32| 1u64 << (hash % 64) | 1 << (hash >> BLOOM_SHIFT);
    let (buckets, first_symbol, bloom_words) = (1u32, 1u32, 1u32);
    put!(bytes, buckets, first_symbol, bloom_words, BLOOM_SHIFT, bloom(code) | bloom(descriptor));
    // The low bit ends the chain.
    put!(bytes, first_symbol, code & !1, descriptor | 1);
}

pub fn write(finished: &Finished) -> Vec<u8> {
    let Finished { kernel, launch, cost, layout, .. } = finished;
    let (symbol, data) = (kernel.symbol(), &kernel.interface.constant_data);
    let capacity = 3072 + 192 * kernel.interface.arguments.len() + 4 * layout.words.len() + data.len();
    let mut file = File { bytes: Vec::with_capacity(capacity), sections: Vec::with_capacity(SECTIONS.len()), shift: 0 };
    file.bytes.resize(usize::from(HEADER_BYTES + SEGMENTS * SEGMENT_BYTES), 0);

    let note = file.section(|bytes| note(finished, &symbol, bytes));
    let dynsym = file.section(|bytes| bytes.extend_from_slice(&[0; 3 * SYMBOL_BYTES as usize]));
    let gnu_hash = file.section(|bytes| gnu_hash(&symbol, bytes));
    // One bucket, which chains both symbols.
    let hash = file.section(|bytes| put!(bytes, 1u32, 3u32, 1u32, 0u32, 2u32, 0u32));
    let names = ["\0", &symbol, "\0", &symbol, ".kd\0", &symbol, ".data\0"].concat();
    let dynstr = file.section(|bytes| bytes.extend_from_slice(names.as_bytes()));
    let rodata = file.section(|bytes| bytes.extend_from_slice(&[0; DESCRIPTOR_BYTES]));
    file.shift = PAGE;
    let text = file.section(|bytes| {
        bytes.extend(layout.words.iter().flat_map(|word| word.to_le_bytes()));
        bytes.extend_from_slice(data);
    });
    file.shift = 2 * PAGE;
    let dynamic = file.section(|bytes| {
        let (hash_tag, strtab, symtab, strsz, syment, end) = (4u64, 5u64, 6u64, 10u64, 11u64, 0u64);
        put!(bytes, symtab, dynsym.address, syment, SYMBOL_BYTES, strtab, dynstr.address, strsz, dynstr.bytes);
        let gnu_hash_tag = 0x6fff_fef5u64;
        put!(bytes, gnu_hash_tag, gnu_hash.address, hash_tag, hash.address, end, 0u64);
    });
    file.overwrite(rodata.offset, &descriptor::bytes(kernel, launch, cost, (text.address - rodata.address) as u32));

    file.section(|bytes| bytes.extend_from_slice(PRODUCER.as_bytes()));
    let symtab = file.section(|bytes| {
        let (local_object, global_object, global_function, protected) = (0x01u8, 0x11u8, 0x12u8, 3u8);
        let length = symbol.len() as u32;
        let data_address = text.address + 4 * layout.words.len() as u64;
        bytes.extend_from_slice(&[0; SYMBOL_BYTES as usize]);
        put!(bytes, 2 * length + 6, local_object, 0u8, TEXT, data_address, data.len() as u64);
        put!(bytes, 1u32, global_function, protected, TEXT, text.address, u64::from(cost.code_bytes));
        put!(bytes, length + 2, global_object, protected, RODATA, rodata.address, rodata.bytes);
    });
    let globals = (symtab.offset + 2 * SYMBOL_BYTES) as usize..(symtab.offset + symtab.bytes) as usize;
    file.bytes.copy_within(globals, (dynsym.offset + SYMBOL_BYTES) as usize);

    let mut name_offsets = [0; SECTIONS.len()];
    file.section(|bytes| {
        let start = bytes.len();
        bytes.push(0);
        for (kind, offset) in SECTIONS.iter().zip(&mut name_offsets) {
            *offset = (bytes.len() - start) as u32;
            bytes.extend_from_slice(kind.name.as_bytes());
            bytes.push(0);
        }
    });
    file.section(|bytes| bytes.extend_from_slice(names.as_bytes()));
    let section_table = file.align(8);
    file.bytes.extend_from_slice(&[0; SECTION_BYTES as usize]);
    for ((kind, extent), name) in SECTIONS.iter().zip(&file.sections).zip(name_offsets) {
        put!(file.bytes, name, kind.ty, kind.flags, extent.address, extent.offset, extent.bytes);
        put!(file.bytes, kind.link, kind.info, kind.alignment, kind.entry_bytes);
    }

    let tables = Extent { offset: 0, address: 0, bytes: rodata.offset + rodata.bytes };
    let (load, read, write, execute) = (1, 4, 2, 1);
    let segments = [
        (load, read, tables, PAGE),
        (load, read | execute, text, PAGE),
        (load, read | write, dynamic, PAGE),
        (2, read | write, dynamic, 8),
        (4, read, note, 4),
    ];
    file.overwrite(0, &headers(kernel.target.e_flags, section_table, segments));
    file.bytes
}

/// The file header, and a program header for each type, set of permissions, extent and alignment.
fn headers(e_flags: u32, section_table: u64, segments: [(u32, u32, Extent, u64); SEGMENTS as usize]) -> Vec<u8> {
    const AMDGPU_HSA: u8 = 64;
    const CODE_OBJECT_V5: u8 = 3;
    const ET_DYN: u16 = 3;
    const EM_AMDGPU: u16 = 224;
    let mut bytes = Vec::with_capacity(usize::from(HEADER_BYTES + SEGMENTS * SEGMENT_BYTES));
    bytes.extend_from_slice(&[0x7f, b'E', b'L', b'F', 2, 1, 1, AMDGPU_HSA, CODE_OBJECT_V5, 0, 0, 0, 0, 0, 0, 0]);
    put!(bytes, ET_DYN, EM_AMDGPU, 1u32, 0u64, u64::from(HEADER_BYTES), section_table, e_flags);
    put!(bytes, HEADER_BYTES, SEGMENT_BYTES, SEGMENTS, SECTION_BYTES, SECTIONS.len() as u16 + 1, SHSTRTAB);
    for (ty, flags, extent, alignment) in segments {
        put!(bytes, ty, flags, extent.offset, extent.address, extent.address, extent.bytes, extent.bytes, alignment);
    }
    bytes
}
