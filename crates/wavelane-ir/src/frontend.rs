//! The whole front end: import, then the passes.

use wavelane_spirv::Module;

use crate::passes::Passes;
use crate::{Builder, Error, Importer, Kernel, Options};

/// Holds the front end's buffers. Keep one to compile many kernels.
#[derive(Debug, Default)]
pub struct Frontend {
    importer: Importer,
    builder: Builder,
    passes: Passes,
    kernel: Kernel,
}

impl Frontend {
    /// Makes a kernel of one of the module's entry points.
    pub fn lower(&mut self, module: &Module, options: &Options) -> Result<&Kernel, Error> {
        self.builder.optimise = options.optimise;
        self.importer.import(module, options, &mut self.builder)?;
        Ok(self.finish())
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
