//! Internal to Wavelane: turns its IR into AMD code objects.

pub mod finish;
mod machine;
mod physical;
mod regalloc;
mod select;
mod sweep;

use std::fmt;

use wavelane_ir::{Divergence, Kernel};
use wavelane_isa::{Target, Wave};

use finish::{FinishError, Finished, Finisher, Switches};
use machine::Code;
use physical::Physical;
use regalloc::{Allocator, Budget};
use select::Selection;
use sweep::Sweep;

#[derive(Clone, Copy, Debug)]
pub struct Options {
    pub target: &'static Target,
    /// Spills nearly every value, to test that path.
    pub force_spills: bool,
    pub switches: Switches,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Error {
    WaveSize { target: &'static str, lanes: u32 },
    SharedMemory { target: &'static str, needed: u32, limit: u32 },
    ScratchMemory { target: &'static str, lanes: u32, needed: u32, limit: u32 },
    OutOfRegisters,
    Bug(FinishError),
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::WaveSize { target, lanes } => write!(f, "{target} has no waves of {lanes} lanes"),
            Self::SharedMemory { target, needed, limit } => {
                write!(f, "the kernel needs {needed} bytes of shared memory, but {target} has {limit}")
            }
            Self::ScratchMemory { target, lanes, needed, limit } => write!(
                f,
                "each lane needs {needed} bytes of scratch memory for its local arrays and spills, but the limit on \
                 {target} in wave{lanes} is {limit}"
            ),
            Self::OutOfRegisters => f.write_str("the kernel needs more registers than there are, even with spilling"),
            Self::Bug(cause) => write!(f, "a bug in Wavelane: {cause}"),
        }
    }
}

impl std::error::Error for Error {}

/// Holds the passes' buffers. Keep one to compile many kernels with few allocations.
#[derive(Default)]
pub struct Backend {
    divergence: Divergence,
    selection: Selection,
    code: Code,
    sweep: Sweep,
    allocator: Allocator,
    physical: Physical,
    finisher: Finisher,
}

impl Backend {
    pub fn compile<'a>(&'a mut self, kernel: &'a Kernel, options: &Options) -> Result<Finished<'a>, Error> {
        let Self { divergence, selection, code, sweep, allocator, physical, finisher } = self;
        let (target, interface) = (options.target, &kernel.interface);
        let wave = Wave::from_lanes(interface.wave_size).filter(|wave| target.waves.contains(wave));
        let wave = wave.ok_or(Error::WaveSize { target: target.name, lanes: interface.wave_size })?;
        let lds_bytes = interface.shared_bytes;
        if lds_bytes > target.lds_bytes {
            return Err(Error::SharedMemory { target: target.name, needed: lds_bytes, limit: target.lds_bytes });
        }

        divergence.compute(kernel);
        let launch = selection.run(kernel, divergence, target, wave, code);
        sweep.run(code, |_, _| false);
        allocator.run(code, Budget::new(interface, wave, options)).map_err(|_| Error::OutOfRegisters)?;
        sweep.run(code, |to, from| {
            to.is_virtual() && to.class == from.class && allocator.place(to) == allocator.place(from)
        });
        physical.run(code, allocator, wave);

        let (scratch_bytes, limit) = (allocator.scratch_bytes(), target.lane_scratch_bytes(wave));
        if scratch_bytes > limit {
            return Err(Error::ScratchMemory {
                target: target.name,
                lanes: wave.lanes(),
                needed: scratch_bytes,
                limit,
            });
        }
        let placed =
            finish::Kernel { target, wave, interface, launch, lds_bytes, scratch_bytes, code: &physical.items };
        finisher.finish(&placed, options.switches).map_err(Error::Bug)
    }
}
