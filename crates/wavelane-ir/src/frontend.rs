//! The whole front end: import, then the passes.

use std::convert::Infallible;

use wavelane_spirv::Module;

use crate::passes::{Enabled, Passes};
use crate::replay::replay;
use crate::{ArrayRoom, Builder, Error, Importer, Kernel, Options, PassControl};

/// Holds the front end's buffers. Keep one to compile many kernels.
#[derive(Debug, Default)]
pub struct Frontend {
    importer: Importer,
    builder: Builder,
    passes: Passes,
    kernel: Kernel,
    always_demotes: bool,
}

impl Frontend {
    /// One that treats every kernel as if its SSA form were too large, to test that path.
    pub fn always_demoting() -> Self {
        Self { always_demotes: true, ..Self::default() }
    }

    /// Makes a kernel of one of the module's entry points.
    pub fn lower(&mut self, module: &Module, options: &Options, control: &mut PassControl) -> Result<&Kernel, Error> {
        self.run(control, |importer, builder| importer.import(module, options, builder))
    }

    /// Makes a kernel of what `build` builds, which must close every construct that it opens. It may be called twice.
    pub fn build(&mut self, control: &mut PassControl, mut build: impl FnMut(&mut Builder)) -> &Kernel {
        let Ok(kernel) = self.run(control, |_, builder| {
            builder.start();
            build(builder);
            Ok::<_, Infallible>(())
        });
        kernel
    }

    /// Runs the passes on a kernel that obeys the rules of the IR, as a parsed one does.
    pub fn optimise(&mut self, kernel: &Kernel, array_room: ArrayRoom, control: &mut PassControl) -> &Kernel {
        self.build(control, |builder| replay(kernel, array_room, builder))
    }

    fn run<E>(
        &mut self,
        control: &mut PassControl,
        mut fill: impl FnMut(&mut Importer, &mut Builder) -> Result<(), E>,
    ) -> Result<&Kernel, E> {
        let Frontend { importer, builder, passes, kernel, always_demotes } = self;
        if !*always_demotes {
            let printed = control.printed.len();
            (builder.enabled, builder.is_demoted) = (Enabled::by(control), false);
            let filled = fill(importer, builder);
            // Past the budget, reads give wrong values, so an error means nothing.
            if !builder.draft.budget.is_passed() {
                filled?;
                if passes.run(builder, control, kernel).is_ok() {
                    return Ok(kernel);
                }
            }
            control.printed.truncate(printed);
        }
        // Unrolling would multiply the operands that the promotion of slots has counted.
        (builder.enabled, builder.is_demoted) = (Enabled { unroll: false, ..Enabled::by(control) }, true);
        fill(importer, builder)?;
        passes.run(builder, control, kernel).expect("a demoted kernel has no budget");
        Ok(kernel)
    }
}
