//! The whole front end: import, then the passes.

use wavelane_spirv::Module;

use crate::passes::Passes;
use crate::{Builder, Error, ErrorKind, Kernel, Options};

/// Holds the front end's buffers. Keep one to compile many kernels.
#[derive(Debug, Default)]
pub struct Frontend {
    builder: Builder,
    passes: Passes,
    kernel: Kernel,
}

impl Frontend {
    /// Makes a kernel of one of the module's entry points.
    pub fn lower(&mut self, _module: &Module, _options: &Options) -> Result<&Kernel, Error> {
        Err(Error::new(ErrorKind::Unsupported, None, "reading SPIR-V into the IR"))
    }

    /// Makes a kernel of what `build` builds, which must close every construct that it opens.
    pub fn build(&mut self, optimise: bool, build: impl FnOnce(&mut Builder)) -> &Kernel {
        self.builder.optimise = optimise;
        self.builder.start();
        build(&mut self.builder);
        self.finish()
    }

    fn finish(&mut self) -> &Kernel {
        self.passes.run(&mut self.builder, &mut self.kernel);
        debug_assert_eq!(self.kernel.verify(), Ok(()), "in\n{}", self.kernel);
        &self.kernel
    }
}
