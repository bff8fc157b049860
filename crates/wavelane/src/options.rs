//! What to compile, and for which GPU.

use wavelane_isa::Target;

use crate::{Error, ErrorKind};

/// The choices for compiling or interpreting a module.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Options {
    /// The GPU, such as `gfx1100`, which is the default.
    pub target: String,
    /// 32 or 64. The default is 32, or 64 where the target has only that.
    pub wave_size: Option<u32>,
    /// The entry point. It may be left out when the module has only one for compute.
    pub entry: Option<String>,
    /// Specialisation constants: each `SpecId` with the bits of its value, as [`Shader::specs`](crate::Shader::specs)
    /// gives them. Ids that the module lacks are ignored, as in Vulkan.
    pub specialisations: Vec<(u32, u64)>,
}

impl Default for Options {
    fn default() -> Self {
        Self { target: "gfx1100".into(), wave_size: None, entry: None, specialisations: Vec::new() }
    }
}

impl Options {
    /// The names that [`target`](Self::target) may have.
    pub fn targets() -> impl Iterator<Item = &'static str> {
        Target::all().iter().map(|target| target.name)
    }

    pub(crate) fn known_target(&self) -> Result<&'static Target, Error> {
        Target::by_name(&self.target).map_err(|unknown| Error::new(ErrorKind::Options, unknown))
    }
}
