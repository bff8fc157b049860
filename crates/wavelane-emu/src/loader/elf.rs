//! The ELF container: its header, segments, notes and symbols.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;

use object::LittleEndian as Le;
use object::elf::{self, FileHeader64, ProgramHeader64};
use object::read::elf::{FileHeader, ProgramHeader, Sym};
use wavelane_isa::Target;

use crate::setup::RUNTIME_BASE;

const NT_AMDGPU_METADATA: u32 = 32;
const MAX_IMAGE_BYTES: u64 = 1 << 28;
const MAX_SEGMENTS: usize = 32;

/// The segments as they lie in memory.
#[derive(Debug)]
pub(crate) struct Image {
    pub bytes: Vec<u8>,
    /// The executable segment.
    pub code: Range<usize>,
}

impl Image {
    pub const BASE: u64 = RUNTIME_BASE;

    fn load(segments: &[ProgramHeader64<Le>], file: &[u8]) -> Result<Self, String> {
        let mut image = Self { bytes: Vec::new(), code: 0..0 };
        for segment in segments.iter().filter(|segment| segment.p_type(Le) == elf::PT_LOAD) {
            let (start, data) = (segment.p_vaddr(Le), segment.data(Le, file).map_err(|()| "a segment is cut short")?);
            let end = start.saturating_add(segment.p_memsz(Le).max(data.len() as u64));
            if end > MAX_IMAGE_BYTES {
                return Err(format!("its segments span more than {MAX_IMAGE_BYTES} bytes"));
            }
            let place = start as usize..start as usize + data.len();
            image.bytes.resize(image.bytes.len().max(end as usize), 0);
            image.bytes[place.clone()].copy_from_slice(data);
            if segment.p_flags(Le) & elf::PF_X != 0 {
                image.code = place;
            }
        }
        Ok(image)
    }
}

pub(super) struct Elf<'a> {
    pub target: &'static Target,
    pub image: Arc<Image>,
    pub metadata: &'a [u8],
    /// The address of each dynamic symbol.
    pub symbols: HashMap<&'a [u8], u64>,
}

fn damaged(error: object::Error) -> String {
    error.to_string()
}

impl<'a> Elf<'a> {
    pub fn parse(file: &'a [u8]) -> Result<Self, String> {
        let header = FileHeader64::<Le>::parse(file).map_err(damaged)?;
        if header.e_machine(Le) != elf::EM_AMDGPU || header.e_type(Le) != elf::ET_DYN {
            return Err("it is not a linked ELF file for an AMD GPU".into());
        }
        let flags = header.e_flags(Le);
        let target =
            Target::by_e_flags(flags).ok_or_else(|| format!("its ELF flags {flags:#x} name an unknown GPU"))?;
        let segments = header.program_headers(Le, file).map_err(damaged)?;
        if segments.len() > MAX_SEGMENTS {
            return Err(format!("it has more than {MAX_SEGMENTS} segments"));
        }
        let table = header.sections(Le, file).and_then(|sections| sections.symbols(Le, file, elf::SHT_DYNSYM));
        let table = table.map_err(damaged)?;
        let symbols =
            table.iter().filter_map(|symbol| Some((symbol.name(Le, table.strings()).ok()?, symbol.st_value(Le))));
        let image = Arc::new(Image::load(segments, file)?);
        Ok(Self { target, image, metadata: metadata(segments, file)?, symbols: symbols.collect() })
    }
}

fn metadata<'a>(segments: &[ProgramHeader64<Le>], file: &'a [u8]) -> Result<&'a [u8], String> {
    for segment in segments {
        let Some(mut notes) = segment.notes(Le, file).map_err(damaged)? else { continue };
        while let Some(note) = notes.next().map_err(damaged)? {
            if note.name() == b"AMDGPU" && note.n_type(Le) == NT_AMDGPU_METADATA {
                return Ok(note.desc());
            }
        }
    }
    Err("it has no AMDGPU metadata note".into())
}
