//! Runs kernels on an AMD GPU, through a HIP runtime that is loaded when first wanted.

mod exit;
mod function;
mod runtime;
mod span;

use std::ffi::OsString;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

pub(crate) use function::Function;
use runtime::Runtime;
pub(crate) use span::Span;

use crate::{Dispatch, Error, ErrorKind, Kernel, Placement};

const LIBRARY_VARIABLE: &str = "WAVELANE_HIP_LIBRARY";

/// The first GPU that HIP lists. `HIP_VISIBLE_DEVICES` chooses among several.
///
/// This has been tested against a stand-in for HIP and on AMD's simulator, and has not yet run on AMD hardware.
pub struct Hip {
    runtime: Arc<Runtime>,
    name: String,
    target: String,
    version: String,
}

fn device_error(message: impl std::fmt::Display) -> Error {
    Error::with_lines(ErrorKind::Device, message.to_string())
}

/// The runtime's names for the system's loader, then its paths in a ROCm installation.
fn usual_libraries() -> Vec<OsString> {
    if cfg!(windows) {
        return vec!["amdhip64_7.dll".into(), "amdhip64_6.dll".into()];
    }
    let names = ["libamdhip64.so.7", "libamdhip64.so.6"];
    let rocm = std::env::var_os("ROCM_PATH").map_or_else(|| "/opt/rocm".into(), PathBuf::from).join("lib");
    names.map(OsString::from).into_iter().chain(names.map(|name| rocm.join(name).into())).collect()
}

fn load_runtime() -> Result<Runtime, Error> {
    let mut reasons = String::new();
    for library in std::env::var_os(LIBRARY_VARIABLE).map_or_else(usual_libraries, |path| vec![path]) {
        match Runtime::load(&library) {
            Ok(runtime) => return Ok(runtime),
            Err(reason) => reasons += &format!("\n  {reason}"),
        }
    }
    Err(device_error(format_args!(
        "cannot load a HIP runtime. Install ROCm 6 or later (its package is hip-runtime-amd), or set \
         {LIBRARY_VARIABLE} to the library's path{reasons}"
    )))
}

impl Hip {
    /// Loads the library that `WAVELANE_HIP_LIBRARY` names, or else the system's HIP 6 or 7.
    pub fn open() -> Result<Self, Error> {
        let runtime = load_runtime()?;
        let [name, architecture] = runtime.first_device()?;
        let target = architecture.split(':').next().unwrap_or_default().to_owned();
        let version = runtime.version()?.map(|part| part.to_string()).join(".");
        Ok(Self { runtime: runtime.into(), name, target, version })
    }

    /// The GPU's product name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The GPU as a value for [`Options::target`](crate::Options::target). Wavelane may not know it.
    pub fn target(&self) -> &str {
        &self.target
    }

    /// The runtime's version, such as `6.3.42134`.
    pub fn version(&self) -> &str {
        &self.version
    }

    /// Copies the buffers to the GPU, runs the kernel, and copies them back. Gives the kernel's time on the GPU.
    ///
    /// Nothing checks the kernel here: the step limit does not apply, and on a bad access HIP may end the process.
    pub fn run(&self, kernel: &Kernel, dispatch: &mut Dispatch) -> Result<Duration, Error> {
        let function = self.load(kernel)?;
        dispatch.with_laid_out_images(kernel.target(), |dispatch| {
            let spans: Vec<_> =
                dispatch.buffers().map(|(_, bytes)| Span::upload(&self.runtime, bytes)).collect::<Result<_, _>>()?;
            let values = kernel.argument_layout().values(dispatch, |position| spans[position].address())?;
            let time = function.launch(kernel, &values)?;
            dispatch.buffers.iter_mut().zip(&spans).try_for_each(|((_, bytes), span)| span.read(bytes))?;
            Ok(time)
        })
    }

    pub(crate) fn allocate(&self, len: usize, placement: Placement) -> Result<Span, Error> {
        Span::allocate(&self.runtime, len, placement)
    }

    pub(crate) fn load(&self, kernel: &Kernel) -> Result<Function, Error> {
        if kernel.target() != self.target {
            let message = format!("the kernel is compiled for {}, but the GPU is {}", kernel.target(), self.target);
            return Err(Error::new(ErrorKind::Options, message));
        }
        Function::load(&self.runtime, kernel)
    }
}
