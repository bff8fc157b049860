//! The whole front end: import, then the passes.

use wavelane_spirv::Module;

use crate::passes::{Enabled, Passes};
use crate::{Builder, Error, Importer, Kernel, Options, PassControl};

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
    pub fn lower(&mut self, module: &Module, options: &Options, control: &mut PassControl) -> Result<&Kernel, Error> {
        self.builder.enabled = Enabled::by(control);
        self.importer.import(module, options, &mut self.builder)?;
        Ok(self.finish(control))
    }

    /// Makes a kernel of what `build` builds, which must close every construct that it opens.
    pub fn build(&mut self, control: &mut PassControl, build: impl FnOnce(&mut Builder)) -> &Kernel {
        self.builder.enabled = Enabled::by(control);
        self.builder.start();
        build(&mut self.builder);
        self.finish(control)
    }

    fn finish(&mut self, control: &mut PassControl) -> &Kernel {
        self.passes.run(&mut self.builder, &mut self.kernel);
        debug_assert_eq!(self.kernel.verify(), Ok(()), "in\n{}", self.kernel);
        control.print("batch", &self.kernel);
        &self.kernel
    }
}
