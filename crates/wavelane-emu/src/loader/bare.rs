//! Machine code with no code object round it, as a graphics driver launches it.

use std::sync::Arc;

use wavelane_isa::{Target, Wave};

use super::{Descriptor, Image, Kernel};
use crate::Error;

/// A compute shader, and the registers that a driver sets to run it. Its user SGPRs come from
/// [`Launch::user_sgprs`](crate::Launch::user_sgprs).
#[derive(Debug, Clone, Copy)]
pub struct BareShader<'a> {
    pub target: &'static Target,
    pub wave: Wave,
    /// It starts at the first byte, and any constant data follows it.
    pub code: &'a [u8],
    /// `COMPUTE_PGM_RSRC1` and `COMPUTE_PGM_RSRC2`.
    pub resources: [u32; 2],
    pub group_size: [u32; 3],
    pub lds_bytes: u32,
    /// For each lane.
    pub scratch_bytes: u32,
}

impl BareShader<'_> {
    pub fn load(&self) -> Result<Kernel, Error> {
        let descriptor =
            Descriptor::of_bare(self).map_err(|reason| Error::CodeObject(format!("the shader {reason}")))?;
        Ok(Kernel {
            name: "shader".into(),
            arguments: Vec::new(),
            kernarg_bytes: 0,
            wave_size: self.wave.lanes(),
            required_group_size: Some(self.group_size),
            max_group_items: u32::MAX,
            descriptor,
            image: Arc::new(Image { bytes: self.code.to_vec(), code: 0..self.code.len() }),
            program: Arc::default(),
        })
    }
}
