//! The ELF container: its header, segments, notes and symbols.

use object::LittleEndian as Le;
use object::elf::{EM_AMDGPU, ET_DYN, FileHeader64};
use object::read::elf::{FileHeader, ProgramHeader};

const NT_AMDGPU_METADATA: u32 = 32;

pub(super) fn metadata(bytes: &[u8]) -> Result<&[u8], String> {
    let damaged = |error: object::Error| error.to_string();
    let header = FileHeader64::<Le>::parse(bytes).map_err(damaged)?;
    if header.e_machine(Le) != EM_AMDGPU || header.e_type(Le) != ET_DYN {
        return Err("it is not a linked ELF file for an AMD GPU".into());
    }
    for segment in header.program_headers(Le, bytes).map_err(damaged)? {
        let Some(mut notes) = segment.notes(Le, bytes).map_err(damaged)? else { continue };
        while let Some(note) = notes.next().map_err(damaged)? {
            if note.name() == b"AMDGPU" && note.n_type(Le) == NT_AMDGPU_METADATA {
                return Ok(note.desc());
            }
        }
    }
    Err("it has no AMDGPU metadata note".into())
}
