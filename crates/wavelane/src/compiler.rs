//! The compiler, and the kernels that it makes.

use wavelane_codegen::Backend;
use wavelane_codegen::finish::{Cost, Finished, Origin};
use wavelane_ir::Frontend;
use wavelane_isa::Target;
use wavelane_spirv::Module;

use crate::options::Switches;
use crate::{ArgumentLayout, Error, ErrorKind, Options, Refusal};

/// Compiles SPIR-V to AMD code objects.
///
/// It keeps its working memory from one kernel to the next, but no results. It is [`Send`]; use one for each thread.
#[derive(Default)]
pub struct Compiler {
    frontend: Frontend,
    backend: Backend,
}

/// A form of a kernel to read, or to give to LLVM's tools.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Listing {
    /// A complete file for `llvm-mc`.
    Assembly,
    /// LLVM's machine IR.
    Mir,
    /// Wavelane's own IR after optimisation. Its syntax may change in any release.
    Ir,
}

impl Compiler {
    /// A compiler that has not allocated anything yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// Compiles one entry point of a module, which may be in either byte order.
    pub fn compile(&mut self, spirv: &[u8], options: &Options) -> Result<Kernel, Error> {
        let (target, kernel) = lower(&mut self.frontend, spirv, options)?;
        let finished = generate(&mut self.backend, kernel, target, options)?;
        let Cost { instructions, code_bytes, vgprs, sgprs, scratch_bytes, lds_bytes, waves_per_simd } = finished.cost();
        let interface = &kernel.interface;
        Ok(Kernel {
            entry: interface.name.clone(),
            target: target.name,
            wave_size: interface.wave_size,
            workgroup_size: interface.workgroup_size,
            code_object: finished.code_object(),
            layout: ArgumentLayout::of(interface),
            statistics: Statistics { instructions, code_bytes, vgprs, sgprs, waves_per_simd, scratch_bytes, lds_bytes },
            origins: finished.origins().to_vec(),
        })
    }

    /// Compiles as [`compile`](Self::compile) does, but to text.
    pub fn list(&mut self, spirv: &[u8], options: &Options, listing: Listing) -> Result<String, Error> {
        let (target, kernel) = lower(&mut self.frontend, spirv, options)?;
        Ok(match listing {
            Listing::Assembly => generate(&mut self.backend, kernel, target, options)?.assembly(),
            Listing::Mir => generate(&mut self.backend, kernel, target, options)?.mir(),
            Listing::Ir => kernel.to_string(),
        })
    }
}

fn lower<'a>(
    frontend: &'a mut Frontend,
    spirv: &[u8],
    options: &Options,
) -> Result<(&'static Target, &'a wavelane_ir::Kernel), Error> {
    let (target, wave) = options.machine()?;
    let module = Module::parse(spirv).map_err(Error::unreadable)?;
    let mut control = wavelane_ir::PassControl::disabling(if options.switches.no_optimise { &["all"] } else { &[] });
    let options = wavelane_ir::Options {
        entry: options.entry.clone(),
        specialisations: options.specialisations.clone(),
        wave_size: wave.lanes(),
        mixed_sign_dot: target.has(wavelane_isa::Op::VDot4I32Iu8),
        robust_buffer_access: options.robust_buffer_access,
        dispatch_base: options.dispatch_base,
        aliased_buffers: options.aliased_buffers,
        ..wavelane_ir::Options::default()
    };
    let kernel = frontend.lower(&module, &options, &mut control).map_err(|error| {
        match error.kind() {
            wavelane_ir::ErrorKind::Invalid => Error::refused(Refusal::Invalid, &error),
            wavelane_ir::ErrorKind::Unsupported => Error::refused(Refusal::Unsupported, &error),
            wavelane_ir::ErrorKind::Limit => Error::refused(Refusal::Limit, &error),
            wavelane_ir::ErrorKind::Options => Error::new(ErrorKind::Options, &error),
        }
        .at(error.offset())
    })?;
    Ok((target, kernel))
}

fn generate<'a>(
    backend: &'a mut Backend,
    kernel: &'a wavelane_ir::Kernel,
    target: &'static Target,
    options: &Options,
) -> Result<Finished<'a>, Error> {
    let Switches { force_spills, finish: switches, .. } = options.switches;
    backend.compile(kernel, &wavelane_codegen::Options { target, force_spills, switches }).map_err(|error| {
        use wavelane_codegen::Error::*;
        match error {
            WaveSize { .. } => Error::new(ErrorKind::Options, error),
            SharedMemory { .. } | ScratchMemory { .. } | OutOfRegisters => Error::refused(Refusal::Limit, error),
            Bug(_) => Error::new(ErrorKind::Bug, error),
        }
    })
}

/// A compiled kernel.
#[derive(Clone, Debug)]
pub struct Kernel {
    entry: String,
    target: &'static str,
    wave_size: u32,
    workgroup_size: [u32; 3],
    code_object: Vec<u8>,
    layout: ArgumentLayout,
    statistics: Statistics,
    origins: Vec<Origin>,
}

/// What a kernel takes. These are static counts, not timings.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Statistics {
    /// Machine instructions, waits and hints among them.
    pub instructions: u32,
    /// The size of those instructions.
    pub code_bytes: u32,
    /// Vector registers.
    pub vgprs: u32,
    /// Scalar registers.
    pub sgprs: u32,
    /// How many waves fit on one SIMD, as far as registers decide.
    pub waves_per_simd: u32,
    /// Private memory for each lane, spills included.
    pub scratch_bytes: u32,
    /// Shared memory for each workgroup.
    pub lds_bytes: u32,
}

impl Kernel {
    /// The entry point's name, which is also the kernel's name in the code object.
    pub fn entry(&self) -> &str {
        &self.entry
    }

    /// The GPU that it was compiled for.
    pub fn target(&self) -> &str {
        self.target
    }

    /// The lanes in a wave.
    pub fn wave_size(&self) -> u32 {
        self.wave_size
    }

    /// The lanes along each axis of a workgroup. A launch must use exactly these.
    pub fn workgroup_size(&self) -> [u32; 3] {
        self.workgroup_size
    }

    /// The HSA code object, an ELF file for `hipModuleLoadData`.
    pub fn code_object(&self) -> &[u8] {
        &self.code_object
    }

    /// Where the kernel expects its arguments.
    pub fn argument_layout(&self) -> &ArgumentLayout {
        &self.layout
    }

    /// What the kernel takes.
    pub fn statistics(&self) -> Statistics {
        self.statistics
    }

    /// The word offset of the SPIR-V instruction behind the code at a byte offset.
    pub(crate) fn origin(&self, offset: i64) -> Option<u32> {
        let covering = self.origins.partition_point(|run| i64::from(run.offset) <= offset).checked_sub(1)?;
        Some(self.origins[covering].origin).filter(|&origin| origin != 0)
    }
}
