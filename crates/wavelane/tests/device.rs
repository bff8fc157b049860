//! `Device`, as a program that embeds the library would use it.

use wavelane::{
    Device, ErrorKind, FaultKind, Format, Image, Interpreter, Launch, LoadedKernel, Memory, Options, Placement,
    Purpose, Refusal, Shader, Shape, SourceOptions,
};

const INCREMENT: &str = "@group(0) @binding(0) var<storage, read_write> data: array<u32>;
    @compute @workgroup_size(4) fn increment(@builtin(global_invocation_id) id: vec3u) {
        data[id.x] += 1;
    }";

fn devices() -> [Device; 2] {
    [Device::emulator(), Device::interpreter(Interpreter::default())]
}

/// Indices are not clamped.
fn load(device: &Device, source: &str) -> Result<LoadedKernel, wavelane::Error> {
    let mut options = SourceOptions::default();
    options.purpose = Purpose::Inspect;
    device.load(Shader::read("k.wgsl", source.as_bytes(), &options).unwrap().spirv(), &Options::default())
}

fn filled(device: &Device, words: u64, word: u32) -> Memory {
    let memory = device.allocate(4 * words, Placement::Device).unwrap();
    memory.fill(word).unwrap();
    memory
}

fn words(memory: &Memory) -> Vec<u32> {
    let mut words = vec![[0; 4]; memory.len() as usize / 4];
    memory.read(0, words.as_flattened_mut()).unwrap();
    words.into_iter().map(u32::from_le_bytes).collect()
}

#[test]
fn slices_share_their_memory_and_stay_inside_it() {
    let device = Device::emulator();
    let whole = filled(&device, 4, 1);
    let (head, tail) = (whole.slice(0, 8).unwrap(), whole.slice(8, 8).unwrap());
    tail.write(4, &[7]).unwrap();
    head.copy_from(&tail).unwrap();
    assert_eq!(words(&whole), [1, 7, 1, 7]);
    assert!(head.slice(4, 8).is_none() && whole.slice(u64::MAX, 2).is_none());
    for refused in
        [head.write(8, &[0]), head.read(1, &mut [0; 8]), head.copy_from(&whole), whole.slice(0, 3).unwrap().fill(0)]
    {
        assert_eq!(refused.unwrap_err().kind(), ErrorKind::Dispatch);
    }
    assert_eq!(device.allocate(u64::MAX, Placement::Host).unwrap_err().kind(), ErrorKind::Dispatch);
    drop((whole, head, device));
    assert_eq!(words(&tail), [1, 7]);
}

#[test]
fn threads_launch_one_kernel_at_once() {
    for device in devices() {
        let (kernel, memory) = (load(&device, INCREMENT).unwrap(), filled(&device, 32, 0));
        std::thread::scope(|scope| {
            for part in 0..4 {
                let (kernel, own) = (&kernel, memory.slice(32 * part, 32).unwrap());
                scope.spawn(move || (0..=part).for_each(|_| drop(kernel.launch(Launch::new([2, 1, 1]).bind(0, &own)))));
            }
        });
        assert_eq!(words(&memory), Vec::from_iter((0..32).map(|word| word / 8 + 1)));
    }
}

#[test]
fn a_fault_has_its_kernel_workgroup_lane_and_line() {
    for device in devices() {
        let (kernel, memory) = (load(&device, INCREMENT).unwrap(), filled(&device, 8, 0));
        let mut launch = Launch::new([2, 1, 1]);
        let error = kernel.launch(launch.bind(0, &memory.slice(0, 24).unwrap())).unwrap_err();
        assert_eq!((error.kind(), error.refusal()), (ErrorKind::Fault, None));
        let [fault] = error.faults() else { panic!("{error:?}") };
        assert_eq!((fault.kind, &*fault.kernel), (FaultKind::OutOfRange, "increment"));
        assert_eq!(
            (fault.workgroup, fault.lane, &fault.site.source),
            ([1, 0, 0], Some(2), &Some(("k.wgsl".into(), 3)))
        );

        memory.fill(0).unwrap();
        launch.keep_going = true;
        assert_eq!(kernel.launch(&launch).unwrap()[0], *fault);
        assert_eq!(words(&memory), [1, 1, 1, 1, 1, 1, 0, 0]);
    }
}

#[test]
fn an_error_lists_the_faults_that_were_passed_and_last_the_one_that_ended_the_run() {
    let source = "@group(0) @binding(0) var<storage, read_write> flags: array<atomic<u32>>;
        @compute @workgroup_size(1) fn main() { atomicStore(&flags[9], 1); while atomicLoad(&flags[0]) == 0 {} }";
    for device in devices() {
        let mut launch = Launch::new([1, 1, 1]);
        (launch.keep_going, launch.step_limit) = (true, 1000);
        let error = load(&device, source).unwrap().launch(launch.bind(0, &filled(&device, 1, 0))).unwrap_err();
        let kinds: Vec<_> = error.faults().iter().map(|fault| fault.kind).collect();
        assert_eq!(kinds, [FaultKind::OutOfRange, FaultKind::StepLimit]);
    }
}

#[test]
fn a_launch_that_lacks_something_does_not_start() {
    let source = "@group(0) @binding(0) var<storage, read_write> out: u32; var<immediate> value: u32;
        @compute @workgroup_size(1) fn main() { out = value; }";
    for device in devices() {
        let (kernel, memory, mut launch) = (load(&device, source).unwrap(), filled(&device, 1, 5), Launch::new([1; 3]));
        assert_eq!(kernel.launch(launch.bind(0, &memory)).unwrap_err().kind(), ErrorKind::Dispatch);
        (launch.push_constants, launch.base) = (vec![9, 0, 0, 0], [1, 0, 0]);
        assert_eq!(kernel.launch(&launch).unwrap_err().kind(), ErrorKind::Options);
        assert_eq!(words(&memory), [5]);
        launch.base = [0; 3];
        assert_eq!((kernel.launch(&launch), words(&memory)), (Ok(Vec::new()), vec![9]));
    }
}

#[test]
fn every_device_refuses_a_shader_for_the_same_reason() {
    for device in devices() {
        let refusal = |global: &str, size: u32, body: &str| {
            let out = "@group(0) @binding(0) var<storage, read_write> out: u32;";
            let source = format!("{out} {global} @compute @workgroup_size({size}) fn main() {{ {body} }}");
            load(&device, &source).err().and_then(|error| error.refusal())
        };
        let image = "@group(0) @binding(1) var image: texture_multisampled_2d<f32>;";
        assert_eq!(refusal(image, 1, "out = textureDimensions(image).x;"), Some(Refusal::Unsupported));
        let tile = |words: u32| format!("var<workgroup> tile: array<u32, {words}>;");
        assert_eq!(refusal(&tile(16384), 1, "tile[out] = 1; out = tile[7];"), None);
        assert_eq!(refusal(&tile(1 << 20), 1, "tile[out] = 1; out = tile[7];"), Some(Refusal::Limit));
        assert_eq!(refusal("", 1025, "out = 1;"), Some(Refusal::Limit));
        assert_eq!(device.load(&[0; 20], &Options::default()).err().unwrap().refusal(), Some(Refusal::Invalid));
    }
}

#[test]
fn a_kernel_reads_through_one_binding_what_it_wrote_through_another() {
    let source = "@group(0) @binding(0) var<storage, read> a: array<u32>;
        @group(0) @binding(1) var<storage, read_write> b: array<u32>;
        @compute @workgroup_size(1) fn main() { b[0] = a[1] + 5; b[0] = a[1] * 2; }";
    for device in devices() {
        let (kernel, memory) = (load(&device, source).unwrap(), filled(&device, 3, 1));
        for (offset, expected) in [(4, [1, 12, 1]), (8, [1, 1, 2])] {
            memory.fill(1).unwrap();
            let [a, b] = [(0, 8), (offset, 4)].map(|(offset, len)| memory.slice(offset, len).unwrap());
            kernel.launch(Launch::new([1; 3]).bind(0, &a).bind(1, &b)).unwrap();
            assert_eq!(words(&memory), expected);
        }
    }
}

#[test]
fn a_kernel_reads_through_one_storage_image_what_it_wrote_through_another() {
    let source = "@group(0) @binding(0) var a: texture_storage_1d<r32uint, read>;
        @group(0) @binding(1) var b: texture_storage_1d<r32uint, write>;
        @compute @workgroup_size(1) fn main() {
            textureStore(b, 0, textureLoad(a, 0) + 5);
            textureStore(b, 0, textureLoad(a, 0) * 2);
        }";
    for device in devices() {
        let (memory, image) = (filled(&device, 64, 1), Image::new(Shape::D1, Format::R32Uint, [1; 3]));
        let mut launch = Launch::new([1; 3]);
        launch.bind_image(0, image, &memory).bind_image(1, image, &memory);
        load(&device, source).unwrap().launch(&launch).unwrap();
        assert_eq!(words(&memory)[0], 12);
    }
}

#[test]
fn a_word_that_is_packed_from_parts_is_defined_once_all_are_there() {
    let by_atomics = "atomicAnd(&flags[lane], ~(255u << at)); atomicOr(&flags[lane], (out[lane] & 255) << at);";
    let by_halves = "words[lane] = insertBits(words[lane], out[lane], at, 16);";
    for (step, width, result, expected) in
        [(by_atomics, 8, "atomicLoad(&flags[lane])", 0x0707_0707), (by_halves, 16, "words[lane]", 0x7_0007)]
    {
        for (end, is_defined) in [(32, true), (16, false)] {
            let steps: String = (0..end).step_by(width).map(|at| format!("{{ const at = {at}u; {step} }}")).collect();
            let source = format!(
                "@group(0) @binding(0) var<storage, read_write> out: array<u32>;
                var<workgroup> flags: array<atomic<u32>, 2>;
                var<workgroup> words: array<u32, 2>;
                @compute @workgroup_size(2) fn main(@builtin(local_invocation_index) lane: u32) {{
                    {steps} out[lane] = {result};
                }}"
            );
            let mut interpreter = Interpreter::default();
            interpreter.undefined_values = true;
            for device in [Device::emulator(), Device::interpreter(interpreter)] {
                let out = filled(&device, 2, 7);
                match load(&device, &source).unwrap().launch(Launch::new([1; 3]).bind(0, &out)) {
                    Ok(_) => assert!(is_defined && words(&out) == [expected; 2], "{source}"),
                    Err(error) => {
                        assert!(!is_defined && error.faults()[0].kind == FaultKind::UndefinedValue, "{error}")
                    }
                }
            }
        }
    }
}
