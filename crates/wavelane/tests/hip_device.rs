//! A `Device` on `wavelane-hip-mock`.

#![allow(unsafe_code)]

use std::env::consts::{DLL_PREFIX, DLL_SUFFIX};
use std::env::{current_exe, var_os};
use std::ffi::c_int;
use std::process::Command;
use std::sync::Mutex;
use std::thread;

use wavelane::{Device, Hip, Launch, LoadedKernel, Memory, Options, Placement, Shader, SourceOptions};

const PLACEMENTS: [Placement; 2] = [Placement::Device, Placement::Host];

/// The environment chooses the library, so the test runs again in a process of its own.
fn on_mock(test: impl FnOnce()) {
    if var_os("MOCK_HIP_GPU").is_some() {
        return test();
    }
    let program = current_exe().unwrap();
    let mock = program.with_file_name(format!("{DLL_PREFIX}wavelane_hip_mock{DLL_SUFFIX}"));
    let mut command = Command::new(program);
    command.args(["--exact", thread::current().name().unwrap()]);
    let output = command.env("WAVELANE_HIP_LIBRARY", mock).env("MOCK_HIP_GPU", "gfx1100").output().unwrap();
    assert!(output.status.success() && String::from_utf8_lossy(&output.stdout).contains("1 passed"), "{output:?}");
}

fn open() -> Device {
    Device::hip(Hip::open().unwrap())
}

fn counter(device: &Device) -> LoadedKernel {
    let source = "@group(0) @binding(0) var<storage, read_write> count: atomic<u32>;
        @compute @workgroup_size(64) fn main() { atomicAdd(&count, 1); }";
    let shader = Shader::read("count.wgsl", source.as_bytes(), &SourceOptions::default()).unwrap();
    let mut options = Options::default();
    options.target = Hip::open().unwrap().target().into();
    device.load(shader.spirv(), &options).unwrap()
}

fn contents(memory: &Memory) -> Vec<u8> {
    let mut bytes = vec![0; memory.len() as usize];
    memory.read(0, &mut bytes).unwrap();
    bytes
}

#[test]
fn the_host_and_a_kernel_share_host_memory() {
    on_mock(|| {
        let device = open();
        assert_eq!(device.allocate(4, Placement::Device).unwrap().host_pointer(), None);
        let count = device.allocate(64, Placement::Host).unwrap().slice(16, 4).unwrap();
        let pointer = count.host_pointer().unwrap().cast::<u32>();
        // SAFETY: the word is aligned and live, and no kernel is running.
        unsafe { pointer.write(1000) };
        counter(&device).launch(Launch::new([2, 1, 1]).bind(0, &count)).unwrap();
        // SAFETY: as above.
        assert_eq!(unsafe { pointer.read() }, 1128);
    });
}

#[test]
fn fills_and_copies_take_any_offset_and_any_size() {
    on_mock(|| {
        let device = open();
        for (from, to) in PLACEMENTS.into_iter().flat_map(|from| PLACEMENTS.map(|to| (from, to))) {
            for (offset, len) in [(0, 16), (1, 8), (2, 12), (4, 8), (7, 0), (16, 0)] {
                let [source, copy] = [from, to].map(|placement| device.allocate(16, placement).unwrap());
                source.fill(0).and(copy.fill(0)).unwrap();
                let part = source.slice(offset, len).unwrap();
                part.fill(0x0403_0201).unwrap();
                copy.slice(offset, len).unwrap().copy_from(&part).unwrap();
                let mut expected = [0; 16];
                expected[offset as usize..][..len as usize].copy_from_slice(&[1, 2, 3, 4].repeat(len as usize / 4));
                assert_eq!([contents(&source), contents(&copy)], [expected; 2], "{from:?} to {to:?} at {offset}");
            }
        }
    });
}

#[test]
fn empty_memory_has_an_address_of_its_own() {
    on_mock(|| {
        let device = open();
        let [first, second] = [(); 2].map(|()| device.allocate(0, Placement::Host).unwrap());
        first.fill(1).and(first.copy_from(&second)).and(first.write(0, &[])).unwrap();
        assert_ne!(first.host_pointer(), second.host_pointer());
    });
}

#[test]
fn several_threads_launch_at_once() {
    on_mock(|| {
        let device = open();
        let (kernel, count) = (counter(&device), device.allocate(4, Placement::Device).unwrap());
        count.fill(0).unwrap();
        thread::scope(|scope| {
            for _ in 0..4 {
                scope.spawn(|| (0..5).for_each(|_| _ = kernel.launch(Launch::new([1; 3]).bind(0, &count)).unwrap()));
            }
        });
        assert_eq!(contents(&count), (4 * 5 * 64u32).to_le_bytes());
    });
}

#[test]
fn a_destructor_that_outlives_hip_does_not_call_it() {
    static KEPT: Mutex<Option<(LoadedKernel, [Memory; 2])>> = Mutex::new(None);
    extern "C" fn destructor() {
        let (_kernel, memories) = KEPT.lock().unwrap().take().unwrap();
        assert!(memories[0].fill(0).unwrap_err().to_string().contains("the process is exiting"));
    }
    unsafe extern "C" {
        safe fn atexit(handler: extern "C" fn()) -> c_int;
    }
    on_mock(|| {
        atexit(destructor);
        let device = open();
        let memories = PLACEMENTS.map(|placement| device.allocate(4, placement).unwrap());
        *KEPT.lock().unwrap() = Some((counter(&device), memories));
    });
}
