//! What HIP and ROCr ask of a code object before they load it. `docs/code-object.md` lists the same, with sources.

use std::collections::HashSet;

use object::LittleEndian as Le;
use object::elf::{self, FileHeader64};
use object::read::elf::{FileHeader, ProgramHeader, SectionTable, Sym};
use rmpv::Value;

use crate::require;

type Header = FileHeader64<Le>;
type Sections<'a> = SectionTable<'a, Header>;

const ELFOSABI_AMDGPU_HSA: u8 = 64;
const NT_AMDGPU_METADATA: u32 = 32;
const VALUE_KINDS: [&str; 7] =
    ["by_value", "global_buffer", "dynamic_shared_pointer", "sampler", "image", "pipe", "queue"];
const HIDDEN_KINDS_BY_AXIS: [&str; 4] = ["global_offset_", "block_count_", "group_size_", "remainder_"];
const HIDDEN_KINDS: [&str; 12] = [
    "none",
    "printf_buffer",
    "default_queue",
    "completion_action",
    "multigrid_sync_arg",
    "heap_v1",
    "hostcall_buffer",
    "grid_dims",
    "private_base",
    "shared_base",
    "queue_ptr",
    "dynamic_lds_size",
];

/// Says why AMD's runtime would refuse the object, crash on it or misread its arguments, on a GPU such as `gfx942:sramecc+:xnack-`.
pub fn check(file: &[u8], architecture: &str) -> Result<(), &'static str> {
    let header = Header::parse(file).or(Err("it is no 64-bit ELF file"))?;
    check_header(header, architecture)?;
    check_segments(header, file)?;
    let sections = header.sections(Le, file).or(Err("its section table is damaged"))?;
    require(sections.section_by_name(Le, b".strtab").is_some(), "it has no section named .strtab")?;
    check_metadata(&metadata(header, file)?, &objects(&sections, file)?)
}

fn check_header(header: &Header, architecture: &str) -> Result<(), &'static str> {
    let ident = header.e_ident();
    require(header.e_machine(Le) == elf::EM_AMDGPU, "its machine is not AMDGPU")?;
    require(ident.os_abi == ELFOSABI_AMDGPU_HSA, "its OS ABI is not HSA")?;
    require((1..=4).contains(&ident.abi_version), "its code object version is not from 3 to 6")?;
    require(header.e_version(Le) == elf::EV_CURRENT.into(), "its ELF version is not 1")?;
    require([elf::ET_DYN, elf::ET_EXEC].contains(&header.e_type(Le)), "it is not linked")?;
    // Each feature has two bits: unsupported, any, off or on.
    for (feature, shift) in [("xnack", 8), ("sramecc", 10)] {
        let sign = match header.e_flags(Le) >> shift & 3 {
            2 => '-',
            3 => '+',
            _ => continue,
        };
        require(architecture.contains(&format!(":{feature}{sign}")), "its XNACK or SRAM ECC mode is not the GPU's")?;
    }
    Ok(())
}

/// ROCr sizes one allocation by the last segment, and copies them all into it.
fn check_segments(header: &Header, file: &[u8]) -> Result<(), &'static str> {
    let all = header.program_headers(Le, file).or(Err("its program headers are damaged"))?;
    let loaded: Vec<_> = all.iter().filter(|segment| segment.p_type(Le) == elf::PT_LOAD).collect();
    require(!loaded.is_empty(), "it has no segment to load")?;
    require(loaded.is_sorted_by_key(|segment| segment.p_vaddr(Le)), "its segments are out of order")?;
    let fits =
        loaded.iter().all(|segment| segment.p_filesz(Le) <= segment.p_memsz(Le) && segment.data(Le, file).is_ok());
    require(fits, "a segment is larger than its memory or than the file")
}

/// The global data symbols. ROCr takes them from the static symbol table, not the dynamic one.
fn objects<'a>(sections: &Sections<'a>, file: &'a [u8]) -> Result<HashSet<&'a [u8]>, &'static str> {
    let table = sections.symbols(Le, file, elf::SHT_SYMTAB).or(Err("its symbol table is damaged"))?;
    let mut names = HashSet::new();
    for symbol in table.iter().filter(|symbol| symbol.st_type() == elf::STT_OBJECT && !symbol.is_local()) {
        require(!symbol.is_undefined(Le), "it has an undefined symbol")?;
        let name = symbol.name(Le, table.strings()).or(Err("a symbol's name is damaged"))?;
        require(names.insert(name), "it defines a symbol twice")?;
    }
    Ok(names)
}

fn metadata(header: &Header, file: &[u8]) -> Result<Value, &'static str> {
    let segments = header.program_headers(Le, file).unwrap_or_default();
    for mut notes in segments.iter().filter_map(|segment| segment.notes(Le, file).ok()?) {
        while let Ok(Some(note)) = notes.next() {
            if note.name() == b"AMDGPU" && note.n_type(Le) == NT_AMDGPU_METADATA {
                return rmpv::decode::read_value(&mut note.desc()).or(Err("its metadata is damaged"));
            }
        }
    }
    Err("it has no metadata note")
}

/// HIP's reader fails on an unknown key too, but comgr drops that status, and clang's own objects count on it.
fn check_metadata(root: &Value, objects: &HashSet<&[u8]>) -> Result<(), &'static str> {
    let version = [0, 1].map(|part| root["amdhsa.version"][part].as_u64());
    require(matches!(version, [Some(1), Some(0..=2)]), "its metadata's version is not from 1.0 to 1.2")?;
    for kernel in root["amdhsa.kernels"].as_array().into_iter().flatten() {
        require(kernel[".name"].is_str(), "a kernel has no name")?;
        let has_descriptor = |symbol: &str| symbol.ends_with(".kd") && objects.contains(symbol.as_bytes());
        require(kernel[".symbol"].as_str().is_some_and(has_descriptor), "a kernel's descriptor is not in .symtab")?;
        let most_items = kernel[".max_flat_workgroup_size"].as_u64();
        require(most_items.is_some_and(|items| items > 0), "a kernel has no largest workgroup size")?;
        let mut arguments = kernel[".args"].as_array().into_iter().flatten();
        let is_known = |argument: &Value| argument[".value_kind"].as_str().is_some_and(is_value_kind);
        require(arguments.all(is_known), "an argument is of a kind that HIP does not know")?;
    }
    Ok(())
}

fn is_value_kind(kind: &str) -> bool {
    let Some(hidden) = kind.strip_prefix("hidden_") else { return VALUE_KINDS.contains(&kind) };
    HIDDEN_KINDS.contains(&hidden)
        || hidden.strip_suffix(['x', 'y', 'z']).is_some_and(|stem| HIDDEN_KINDS_BY_AXIS.contains(&stem))
}
