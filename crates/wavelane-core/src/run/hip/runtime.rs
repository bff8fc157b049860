//! The few calls of HIP's C interface that a launch needs. The names and types are those of `hip_runtime_api.h`.

#![allow(unsafe_code)]

use std::ffi::{CStr, CString, OsStr, c_char, c_int, c_uint, c_void};
use std::ptr::{null_mut, without_provenance_mut};
use std::time::Duration;

use libloading::Library;

use super::exit;
use crate::{Error, ErrorKind, Kernel, Placement, Refusal};

type Status = c_int;
type Handle = *mut c_void;

const ILLEGAL_ADDRESS: Status = 700;
const LAUNCH_FAILURE: Status = 719;
/// `hipHostMallocNonCoherent`. The GPU caches such memory, so every atomic works on it; on coherent memory, one that PCIe
/// lacks may do nothing. All host memory is mapped, and HIP's manual says that `hipHostMallocMapped` cancels this flag.
const NON_COHERENT: c_uint = 0x8000_0000;
/// `hipEventReleaseToSystem`. Only such an event is promised to show a kernel's writes in non-coherent memory to the host.
const RELEASE_TO_SYSTEM: c_uint = 0x8000_0000;
/// `hipMemcpyDefault`: the runtime tells from the addresses where each side lies.
const ANY_DIRECTION: c_int = 4;
const DEFAULT_STREAM: Handle = null_mut();

/// `hipDeviceProp_tR0600`, whose layout is fixed for the symbol of that name.
#[repr(C, align(8))]
struct Properties {
    name: [u8; 256],
    unread: [u8; 904],
    architecture: [u8; 256],
    rest: [u8; 56],
}

macro_rules! functions {
    ($($name:ident($($type:ty),*) -> $result:ty;)*) => {
        #[allow(non_snake_case)]
        pub(super) struct Runtime {
            $($name: unsafe extern "C" fn($($type),*) -> $result,)*
        }

        impl Runtime {
            pub fn load(path: &OsStr) -> Result<Self, libloading::Error> {
                // SAFETY: the library is HIP, whose functions have these types. It is never unloaded, since it
                // leaves threads running, so the pointers stay valid.
                unsafe {
                    let library = std::mem::ManuallyDrop::new(Library::new(path)?);
                    exit::watch();
                    Ok(Self { $($name: *library.get(stringify!($name).as_bytes())?,)* })
                }
            }
        }
    };
}

functions! {
    hipGetErrorString(Status) -> *const c_char;
    hipRuntimeGetVersion(*mut c_int) -> Status;
    hipGetDeviceCount(*mut c_int) -> Status;
    hipGetDevicePropertiesR0600(*mut Properties, c_int) -> Status;
    hipMalloc(*mut Handle, usize) -> Status;
    hipFree(Handle) -> Status;
    hipHostMalloc(*mut Handle, usize, c_uint) -> Status;
    hipHostGetDevicePointer(*mut Handle, Handle, c_uint) -> Status;
    hipHostFree(Handle) -> Status;
    hipMemcpy(*mut c_void, *const c_void, usize, c_int) -> Status;
    hipMemsetD32(Handle, c_int, usize) -> Status;
    hipStreamSynchronize(Handle) -> Status;
    hipModuleLoadData(*mut Handle, *const c_void) -> Status;
    hipModuleUnload(Handle) -> Status;
    hipModuleGetFunction(*mut Handle, Handle, *const c_char) -> Status;
    hipModuleLaunchKernel(Handle, c_uint, c_uint, c_uint, c_uint, c_uint, c_uint, c_uint, Handle, *mut Handle, *mut Handle) -> Status;
    hipEventCreateWithFlags(*mut Handle, c_uint) -> Status;
    hipEventDestroy(Handle) -> Status;
    hipEventRecord(Handle, Handle) -> Status;
    hipEventSynchronize(Handle) -> Status;
    hipEventElapsedTime(*mut f32, Handle, Handle) -> Status;
}

/// Calls a function, and turns its status into an error that names it.
macro_rules! call {
    ($runtime:expr, $name:ident($($argument:expr),*)) => {
        // SAFETY: at each use, every pointer is to live memory of the size that the call takes, and every handle
        // comes from this runtime and has not been released.
        $runtime.check(stringify!($name), exit::unless_exiting(|| unsafe { ($runtime.$name)($($argument),*) }))
    };
}

/// Memory, a module or an event, which is released when dropped.
struct Owned {
    handle: Handle,
    release: unsafe extern "C" fn(Handle) -> Status,
}

impl Owned {
    fn new(
        release: unsafe extern "C" fn(Handle) -> Status,
        create: impl FnOnce(*mut Handle) -> Result<(), Error>,
    ) -> Result<Self, Error> {
        let mut handle = null_mut();
        create(&raw mut handle).map(|()| Self { handle, release })
    }
}

impl Drop for Owned {
    fn drop(&mut self) {
        // SAFETY: the handle is live, and this is its only release. A failure leaves nothing to be done.
        exit::unless_exiting(|| unsafe { (self.release)(self.handle) });
    }
}

// SAFETY: HIP's handles belong to no thread, and its calls may be made from several at once.
unsafe impl Send for Owned {}
// SAFETY: as above.
unsafe impl Sync for Owned {}

pub(super) struct Allocation {
    memory: Owned,
    placement: Placement,
    /// Where kernels find it.
    pub address: usize,
}

impl Allocation {
    pub fn host_pointer(&self) -> Option<*mut u8> {
        (self.placement == Placement::Host).then_some(self.memory.handle.cast())
    }
}

/// A code object, and its one kernel.
pub(super) struct Module {
    _module: Owned,
    function: usize,
}

/// Only HIP follows such a pointer.
fn pointer(address: u64) -> Handle {
    without_provenance_mut(address as usize)
}

impl Runtime {
    fn check(&self, function: &str, status: Option<Status>) -> Result<(), Error> {
        let Some(status) = status else {
            return Err(Error::new(ErrorKind::Device, format_args!("cannot call {function}: the process is exiting")));
        };
        if status == 0 {
            return Ok(());
        }
        // SAFETY: HIP returns a static string for any number.
        let text = unsafe { CStr::from_ptr((self.hipGetErrorString)(status)) }.to_string_lossy();
        let kind =
            if matches!(status, ILLEGAL_ADDRESS | LAUNCH_FAILURE) { ErrorKind::Fault } else { ErrorKind::Device };
        Err(Error::new(kind, format_args!("{function} failed: {text} (HIP error {status})")))
    }

    pub fn version(&self) -> Result<[c_int; 3], Error> {
        let mut version = 0;
        call!(self, hipRuntimeGetVersion(&raw mut version))?;
        Ok([version / 10_000_000, version / 100_000 % 100, version % 100_000])
    }

    /// The first device's product name, and its architecture, such as `gfx942:sramecc+:xnack-`.
    pub fn first_device(&self) -> Result<[String; 2], Error> {
        // With no device, this call gives the clearer error.
        call!(self, hipGetDeviceCount(&mut 0))?;
        let mut properties = Properties { name: [0; _], unread: [0; _], architecture: [0; _], rest: [0; _] };
        call!(self, hipGetDevicePropertiesR0600(&raw mut properties, 0))?;
        let text =
            |field: [u8; 256]| CStr::from_bytes_until_nul(&field).unwrap_or_default().to_string_lossy().into_owned();
        Ok([properties.name, properties.architecture].map(text))
    }

    pub fn allocate(&self, len: usize, placement: Placement) -> Result<Allocation, Error> {
        // An empty buffer still gets an address of its own.
        let len = len.max(1);
        let memory = match placement {
            Placement::Device => Owned::new(self.hipFree, |handle| call!(self, hipMalloc(handle, len)))?,
            Placement::Host => {
                Owned::new(self.hipHostFree, |handle| call!(self, hipHostMalloc(handle, len, NON_COHERENT)))?
            }
        };
        let mut on_device = memory.handle;
        if placement == Placement::Host {
            call!(self, hipHostGetDevicePointer(&raw mut on_device, memory.handle, 0))?;
        }
        Ok(Allocation { memory, placement, address: on_device.addr() })
    }

    pub fn upload(&self, to: u64, bytes: &[u8]) -> Result<(), Error> {
        call!(self, hipMemcpy(pointer(to), bytes.as_ptr().cast(), bytes.len(), ANY_DIRECTION))
    }

    pub fn download(&self, from: u64, bytes: &mut [u8]) -> Result<(), Error> {
        call!(self, hipMemcpy(bytes.as_mut_ptr().cast(), pointer(from), bytes.len(), ANY_DIRECTION))
    }

    /// Like [`Self::fill`], a copy within the GPU may return before it is done.
    pub fn copy(&self, to: u64, from: u64, len: usize) -> Result<(), Error> {
        call!(self, hipMemcpy(pointer(to), pointer(from), len, ANY_DIRECTION))?;
        call!(self, hipStreamSynchronize(DEFAULT_STREAM))
    }

    /// HIP 6 ends the process if `to` is not a multiple of 4.
    pub fn fill(&self, to: u64, word: u32, words: usize) -> Result<(), Error> {
        call!(self, hipMemsetD32(pointer(to), word.cast_signed(), words))?;
        call!(self, hipStreamSynchronize(DEFAULT_STREAM))
    }

    pub fn load_module(&self, kernel: &Kernel) -> Result<Module, Error> {
        let name = CString::new(kernel.entry()).map_err(|error| Error::refused(Refusal::Invalid, error))?;
        let image = kernel.code_object().as_ptr().cast();
        let module = Owned::new(self.hipModuleUnload, |handle| call!(self, hipModuleLoadData(handle, image)))?;
        let mut function = null_mut();
        call!(self, hipModuleGetFunction(&raw mut function, module.handle, name.as_ptr()))?;
        Ok(Module { _module: module, function: function.addr() })
    }

    /// Runs a kernel to its end, and gives the time between an event before it and one after.
    pub fn launch(
        &self,
        module: &Module,
        groups: [u32; 3],
        group_size: [u32; 3],
        arguments: &mut [u8],
    ) -> Result<Duration, Error> {
        let function = without_provenance_mut(module.function);
        let event = || {
            Owned::new(self.hipEventDestroy, |handle| call!(self, hipEventCreateWithFlags(handle, RELEASE_TO_SYSTEM)))
        };
        let (start, stop) = (event()?, event()?);
        let ([x, y, z], [width, height, depth], mut size) = (groups, group_size, arguments.len());
        let [buffer_pointer, buffer_size, end] = [1, 2, 3].map(without_provenance_mut);
        let mut extra: [Handle; 5] =
            [buffer_pointer, arguments.as_mut_ptr().cast(), buffer_size, (&raw mut size).cast(), end];
        let extra = extra.as_mut_ptr();
        // This event also empties the GPU's caches, so that the kernel sees what the host has written.
        call!(self, hipEventRecord(start.handle, DEFAULT_STREAM))?;
        call!(
            self,
            hipModuleLaunchKernel(function, x, y, z, width, height, depth, 0, DEFAULT_STREAM, null_mut(), extra)
        )?;
        call!(self, hipEventRecord(stop.handle, DEFAULT_STREAM))?;
        call!(self, hipEventSynchronize(stop.handle))?;
        let mut milliseconds = 0.0;
        call!(self, hipEventElapsedTime(&raw mut milliseconds, start.handle, stop.handle))?;
        Ok(Duration::try_from_secs_f32(milliseconds / 1000.0).unwrap_or_default())
    }
}
