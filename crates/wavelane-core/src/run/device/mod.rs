//! A GPU, real or not, with memory and kernels that last from one launch to the next.

mod addresses;
mod code;
mod kernel;
mod launch;
mod memory;

use std::sync::Arc;

pub use addresses::Address;
use addresses::Addresses;
pub use kernel::LoadedKernel;
pub use launch::Launch;
pub use memory::{Memory, Placement};
use wavelane_memory::View;

use crate::{Error, Hip, Interpreter, Options};

/// The emulator, the interpreter, or a GPU behind HIP. Clones are the same device, and any thread may use them.
#[derive(Clone)]
pub struct Device {
    engine: Engine,
    addresses: Arc<Addresses>,
}

#[derive(Clone)]
enum Engine {
    Emulator,
    Interpreter(Interpreter),
    Hip(Arc<Hip>),
}

impl Device {
    /// A device that compiles kernels, and executes their bytes on the emulator.
    pub fn emulator() -> Self {
        Self { engine: Engine::Emulator, addresses: Arc::default() }
    }

    /// A device that executes SPIR-V itself, with the interpreter's checks.
    pub fn interpreter(interpreter: Interpreter) -> Self {
        Self { engine: Engine::Interpreter(interpreter), addresses: Arc::default() }
    }

    /// A device that compiles kernels, and runs them on a GPU. Nothing checks them there.
    pub fn hip(hip: Hip) -> Self {
        Self { engine: Engine::Hip(hip.into()), addresses: Arc::default() }
    }

    /// New memory. Its contents are not defined.
    pub fn allocate(&self, bytes: u64, placement: Placement) -> Result<Memory, Error> {
        let lacking = || Error::dispatch(format_args!("cannot allocate {bytes} bytes: out of memory"));
        let len = usize::try_from(bytes).map_err(|_| lacking())?;
        match &self.engine {
            Engine::Emulator | Engine::Interpreter(_) => View::zeroed(len).map(Memory::emulated).ok_or_else(lacking),
            Engine::Hip(hip) => hip.allocate(len, placement).map(Memory::on_hip),
        }
    }

    /// Lets kernels reach memory by a 64-bit address, for as long as the result lives. Faults call it by `name`.
    pub fn expose(&self, memory: &Memory, name: &str) -> Result<Address, Error> {
        match &self.engine {
            Engine::Emulator | Engine::Interpreter(_) => self.addresses.expose(memory, name),
            Engine::Hip(_) => Address::on_hip(memory),
        }
    }

    /// Prepares one entry point of a module for many launches. On HIP, the options must name the GPU's own target.
    pub fn load(&self, spirv: &[u8], options: &Options) -> Result<LoadedKernel, Error> {
        LoadedKernel::new(self, spirv, options)
    }
}
