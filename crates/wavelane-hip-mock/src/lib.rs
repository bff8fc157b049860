//! For Wavelane's tests: a HIP library whose GPU is the emulator. It refuses what AMD's runtime refuses.
//!
//! | Variable | Effect |
//! |---|---|
//! | `MOCK_HIP_GPU` | The GPU's architecture, such as `gfx942:sramecc+:xnack-`. Without it there is no GPU. |
//! | `MOCK_HIP_FAIL` | This function runs out of memory. |
//! | `MOCK_HIP_FLIP` | The last bit of each copy to the host is wrong. |
//! | `MOCK_HIP_LOG` | Each call that succeeds appends its name to this file. |
//!
//! Each function's safety rules are those of `hip_runtime_api.h`.

#![allow(unsafe_code, non_snake_case, clippy::missing_safety_doc, clippy::too_many_arguments)]

pub mod loader;

use std::collections::BTreeMap;
use std::env::var;
use std::ffi::{CStr, c_char, c_int};
use std::io::Write;
use std::slice;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{LazyLock, Mutex};

use wavelane_emu::{CodeObject, Error, Kernel, Launch};
use wavelane_memory::{AddressSpace, View};

const INVALID_VALUE: c_int = 1;
const OUT_OF_MEMORY: c_int = 2;
const NO_DEVICE: c_int = 100;
const INVALID_IMAGE: c_int = 200;
const NO_BINARY_FOR_GPU: c_int = 209;
const INVALID_HANDLE: c_int = 400;
const NOT_FOUND: c_int = 500;
const ILLEGAL_ADDRESS: c_int = 700;
const LAUNCH_OUT_OF_RESOURCES: c_int = 701;
const ANY_DIRECTION: c_int = 4;
/// `hipHostMallocCoherent | hipHostMallocNonCoherent`
const BOTH_COHERENCES: u32 = 0xc000_0000;
/// An event may have one of `hipEventReleaseToSystem`, `hipEventReleaseToDevice` and `hipEventDisableSystemFence`.
const EVENT_SCOPES: u32 = 0xe000_0000;

static IS_TORN_DOWN: AtomicBool = AtomicBool::new(false);

/// A handle is a key in one of the maps.
#[derive(Default)]
struct Gpu {
    memory: AddressSpace,
    /// The device address of each allocation on the host.
    mapped: BTreeMap<usize, u64>,
    handles: usize,
    modules: BTreeMap<usize, CodeObject>,
    /// Each with its module.
    functions: BTreeMap<usize, (usize, Kernel)>,
    /// The clock at which each event was recorded.
    events: BTreeMap<usize, Option<u64>>,
    /// An executed instruction takes a nanosecond.
    clock: u64,
    /// As on a GPU, a fault shows only when the host waits.
    faulted: bool,
}

impl Gpu {
    fn new_handle(&mut self) -> usize {
        self.handles += 1;
        self.handles
    }

    fn holds(&self, address: usize) -> bool {
        self.bytes(address, 0).is_ok()
    }

    fn bytes(&self, address: usize, size: usize) -> Result<View, c_int> {
        let region = self.memory.at_or_below(address as u64).ok_or(INVALID_VALUE)?;
        region.view.slice(address - region.address as usize, size).ok_or(INVALID_VALUE)
    }

    fn recorded(&self, event: usize) -> Result<u64, c_int> {
        self.events.get(&event).copied().flatten().ok_or(INVALID_HANDLE)
    }
}

fn require<E>(holds: bool, otherwise: E) -> Result<(), E> {
    if holds { Ok(()) } else { Err(otherwise) }
}

fn architecture() -> Result<String, c_int> {
    var("MOCK_HIP_GPU").or(Err(NO_DEVICE))
}

/// AMD's runtime tears itself down when the process exits.
fn start() -> Mutex<Gpu> {
    unsafe extern "C" {
        safe fn atexit(handler: extern "C" fn()) -> c_int;
    }
    extern "C" fn tear_down() {
        IS_TORN_DOWN.store(true, Ordering::SeqCst);
    }
    atexit(tear_down);
    Mutex::default()
}

fn enter(function: &str, body: impl FnOnce(&mut Gpu) -> Result<(), c_int>) -> c_int {
    static GPU: LazyLock<Mutex<Gpu>> = LazyLock::new(start);
    assert!(!IS_TORN_DOWN.load(Ordering::SeqCst), "{function} is called after the runtime's end");
    let allowed = architecture().and(require(var("MOCK_HIP_FAIL").as_deref() != Ok(function), OUT_OF_MEMORY));
    let outcome = allowed.and_then(|()| body(&mut GPU.lock().unwrap()));
    if let (Ok(()), Ok(log)) = (outcome, var("MOCK_HIP_LOG")) {
        writeln!(std::fs::File::options().create(true).append(true).open(log).unwrap(), "{function}").unwrap();
    }
    outcome.err().unwrap_or(0)
}

/// Exports functions whose bodies may fail with a status.
macro_rules! export {
    ($(fn $name:ident($gpu:pat, $($parameter:ident: $type:ty),*) $body:block)*) => {$(
        #[unsafe(no_mangle)]
        #[allow(unsafe_op_in_unsafe_fn)]
        pub unsafe extern "C" fn $name($($parameter: $type),*) -> c_int {
            enter(stringify!($name), |$gpu| {
                $body;
                Ok(())
            })
        }
    )*};
}

#[unsafe(no_mangle)]
pub extern "C" fn hipGetErrorString(status: c_int) -> *const c_char {
    match status {
        OUT_OF_MEMORY => c"out of memory",
        NO_DEVICE => c"no ROCm-capable device is detected",
        ILLEGAL_ADDRESS => c"an illegal memory access was encountered",
        _ => c"the call was refused",
    }
    .as_ptr()
}

export! {
    fn hipRuntimeGetVersion(_, version: *mut c_int) {
        *version = 60_342_134;
    }

    fn hipGetDeviceCount(_, count: *mut c_int) {
        *count = 1;
    }

    fn hipGetDevicePropertiesR0600(_, properties: *mut [u8; 1472], device: c_int) {
        require(device == 0, INVALID_VALUE)?;
        *properties = [0; 1472];
        for (offset, text) in [(0, "Emulated GPU"), (1160, &architecture()?)] {
            (&mut *properties)[offset..][..text.len()].copy_from_slice(text.as_bytes());
        }
    }

    fn hipMalloc(gpu, address: *mut usize, size: usize) {
        let mut allocate = || gpu.memory.allocate("an allocation", View::copy_of(&vec![0xcd; size])?);
        *address = if size == 0 { 0 } else { allocate().ok_or(OUT_OF_MEMORY)? as usize };
    }

    fn hipFree(gpu, address: usize) {
        gpu.memory.unmap(address as u64).ok_or(INVALID_VALUE)?;
    }

    fn hipHostMalloc(gpu, pointer: *mut *mut u8, size: usize, flags: u32) {
        require(flags & BOTH_COHERENCES != BOTH_COHERENCES, INVALID_VALUE)?;
        if size == 0 {
            *pointer = std::ptr::null_mut();
            return Ok(());
        }
        let view = View::copy_of(&vec![0xcd; size]).ok_or(OUT_OF_MEMORY)?;
        *pointer = view.as_ptr();
        let address = gpu.memory.allocate("host memory", view).ok_or(OUT_OF_MEMORY)?;
        gpu.mapped.insert((*pointer).addr(), address);
    }

    fn hipHostGetDevicePointer(gpu, address: *mut u64, pointer: usize, flags: u32) {
        require(flags == 0, INVALID_VALUE)?;
        *address = *gpu.mapped.get(&pointer).ok_or(INVALID_VALUE)?;
    }

    fn hipHostFree(gpu, pointer: usize) {
        let address = gpu.mapped.remove(&pointer).ok_or(INVALID_VALUE)?;
        gpu.memory.unmap(address);
    }

    fn hipMemcpy(gpu, to: *mut u8, from: *const u8, size: usize, kind: c_int) {
        if size == 0 {
            return Ok(());
        }
        require(kind == ANY_DIRECTION && !to.is_null() && !from.is_null(), INVALID_VALUE)?;
        let mut bytes = match gpu.holds(from.addr()) {
            true => gpu.bytes(from.addr(), size)?.to_vec(),
            false => slice::from_raw_parts(from, size).to_vec(),
        };
        if gpu.holds(to.addr()) {
            gpu.bytes(to.addr(), size)?.write(0, &bytes);
            return Ok(());
        }
        if let (Some(last), Ok(_)) = (bytes.last_mut(), var("MOCK_HIP_FLIP")) {
            *last ^= 0x80;
        }
        to.copy_from_nonoverlapping(bytes.as_ptr(), size);
    }

    fn hipMemsetD32(gpu, to: usize, word: c_int, words: usize) {
        if words == 0 {
            return Ok(());
        }
        assert!(to.is_multiple_of(4), "HIP 6 aborts on a fill that is not aligned");
        gpu.bytes(to, 4 * words)?.write(0, &word.to_le_bytes().repeat(words));
    }

    fn hipStreamSynchronize(gpu, stream: usize) {
        require(stream == 0, INVALID_HANDLE).and(require(!gpu.faulted, ILLEGAL_ADDRESS))?;
    }

    fn hipModuleLoadData(gpu, module: *mut usize, image: *const u8) {
        // HIP is not told the size. It takes the file to end with its section headers.
        let (table, count) = (image.add(40).cast::<usize>().read_unaligned(), image.add(60).cast::<u16>().read_unaligned());
        let file = slice::from_raw_parts(image, table + 64 * usize::from(count));
        let architecture = architecture()?;
        loader::check(file, &architecture).or(Err(INVALID_IMAGE))?;
        let object = CodeObject::parse(file).or(Err(INVALID_IMAGE))?;
        require(architecture.split(':').next() == Some(object.kernels()[0].target().name), NO_BINARY_FOR_GPU)?;
        *module = gpu.new_handle();
        gpu.modules.insert(*module, object);
    }

    fn hipModuleUnload(gpu, module: usize) {
        gpu.modules.remove(&module).ok_or(INVALID_HANDLE)?;
        gpu.functions.retain(|_, (owner, _)| *owner != module);
    }

    fn hipModuleGetFunction(gpu, function: *mut usize, module: usize, name: *const c_char) {
        let object = gpu.modules.get(&module).ok_or(INVALID_HANDLE)?;
        let kernel = object.kernel(&CStr::from_ptr(name).to_string_lossy()).ok_or(NOT_FOUND)?.clone();
        *function = gpu.new_handle();
        gpu.functions.insert(*function, (module, kernel));
    }

    fn hipModuleLaunchKernel(
        gpu, function: usize, x: u32, y: u32, z: u32, width: u32, height: u32, depth: u32, dynamic_lds_bytes: u32,
        stream: usize, parameters: usize, extra: *const [*const u8; 5]
    ) {
        let (_, kernel) = gpu.functions.get(&function).ok_or(INVALID_HANDLE)?;
        require(stream == 0 && parameters == 0 && ![x, y, z].contains(&0), INVALID_VALUE)?;
        let [first, arguments, second, size, end] = *extra;
        require([first, second, end].map(<*const u8>::addr) == [1, 2, 3], INVALID_VALUE)?;
        let arguments = slice::from_raw_parts(arguments, *size.cast());
        let takes_arguments = kernel.arguments.iter().any(|argument| !argument.kind.starts_with("hidden_"));
        require(takes_arguments || arguments.is_empty(), LAUNCH_OUT_OF_RESOURCES)?;
        let mut launch = Launch::new([x, y, z], [width, height, depth], arguments);
        launch.dynamic_lds_bytes = dynamic_lds_bytes;
        match kernel.launch(&launch, &gpu.memory) {
            Ok(profile) => gpu.clock += profile.instructions(),
            Err(Error::Fault(_)) => gpu.faulted = true,
            Err(_) => return Err(INVALID_VALUE),
        }
    }

    fn hipEventCreateWithFlags(gpu, event: *mut usize, flags: u32) {
        require(flags & !EVENT_SCOPES == 0 && flags.count_ones() <= 1, INVALID_VALUE)?;
        *event = gpu.new_handle();
        gpu.events.insert(*event, None);
    }

    fn hipEventDestroy(gpu, event: usize) {
        gpu.events.remove(&event).ok_or(INVALID_HANDLE)?;
    }

    fn hipEventRecord(gpu, event: usize, stream: usize) {
        require(stream == 0, INVALID_HANDLE)?;
        *gpu.events.get_mut(&event).ok_or(INVALID_HANDLE)? = Some(gpu.clock);
    }

    fn hipEventSynchronize(gpu, event: usize) {
        gpu.recorded(event).and(require(!gpu.faulted, ILLEGAL_ADDRESS))?;
    }

    fn hipEventElapsedTime(gpu, milliseconds: *mut f32, start: usize, stop: usize) {
        *milliseconds = (gpu.recorded(stop)? as f32 - gpu.recorded(start)? as f32) / 1e6;
    }
}
