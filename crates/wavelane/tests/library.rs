//! The library, as a program that embeds it would use it.

use wavelane::{
    ArgumentKind, Binding, CheckOptions, Compiler, Device, Dispatch, ErrorKind, Format, Image, Interpreter, Launch,
    Options, Placement, Refusal, Shader, Shape, SourceOptions,
};

const SCALE: &str = "
    @group(1) @binding(0) var<storage, read_write> output: array<u32, 4>;
    @group(0) @binding(5) var<storage, read> input: array<u32>;
    var<immediate> factor: u32;
    @compute @workgroup_size(4)
    fn scale(@builtin(local_invocation_index) i: u32) { output[i] = input[i] * factor; }";
const PRIMES: &str = include_str!("../../../examples/primes.wgsl");

fn spirv(source: &str) -> Vec<u8> {
    Shader::read("kernel.wgsl", source.as_bytes(), &SourceOptions::default()).unwrap().spirv().to_vec()
}

#[test]
fn a_compiler_remembers_nothing_of_earlier_kernels_or_failures() {
    let (options, mut compiler) = (Options::default(), Compiler::new());
    let first = compiler.compile(&spirv(SCALE), &options).unwrap();
    let again = std::thread::spawn(move || {
        compiler.compile(&spirv(PRIMES), &options).unwrap();
        let damaged = spirv(PRIMES);
        assert_eq!(compiler.compile(&damaged[..damaged.len() - 8], &options).unwrap_err().kind(), ErrorKind::Shader);
        compiler.compile(&spirv(SCALE), &options).unwrap()
    });
    assert_eq!(first.code_object(), again.join().unwrap().code_object());
}

#[test]
fn a_refusal_says_whether_the_shader_is_wrong_or_asks_too_much() {
    let refusal = |module: &[u8]| Compiler::new().compile(module, &Options::default()).unwrap_err().refusal();
    let kernel = |globals, body| spirv(&format!("{globals} @compute @workgroup_size(1) fn main() {{ {body} }}"));
    let image =
        kernel("@group(0) @binding(0) var image: texture_multisampled_2d<f32>;", "_ = textureDimensions(image);");
    assert_eq!(refusal(&image), Some(Refusal::Unsupported));
    assert_eq!(refusal(&kernel("var<workgroup> tile: array<u32, 20000>;", "tile[0] = 1u;")), Some(Refusal::Limit));
    let mut module = spirv(SCALE);
    assert_eq!(refusal(&module[..module.len() - 8]), Some(Refusal::Invalid));
    module[5] = 9;
    assert_eq!(refusal(&module), Some(Refusal::Unsupported), "for SPIR-V 1.9");
}

#[test]
fn either_byte_order_gives_the_same_code() {
    let mut module = spirv(SCALE);
    let little = Compiler::new().compile(&module, &Options::default()).unwrap();
    module.chunks_mut(4).for_each(<[u8]>::reverse);
    assert_eq!(little.code_object(), Compiler::new().compile(&module, &Options::default()).unwrap().code_object());
}

/// Programs store code objects and fill these offsets, so a change here needs a new version.
#[test]
fn arguments_follow_the_documented_layout() {
    let kernel = Compiler::new().compile(&spirv(SCALE), &Options::default()).unwrap();
    let layout = kernel.argument_layout();
    let places: Vec<_> = layout.arguments.iter().map(|argument| (argument.offset, argument.size)).collect();
    assert_eq!((layout.version, &places[..]), (1, &[(0, 8), (8, 8), (16, 8), (24, 4)][..]));
    let kinds: Vec<_> = layout.arguments.iter().map(|argument| argument.kind).collect();
    assert!(matches!(
        kinds[0],
        ArgumentKind::Buffer { binding: Binding { set: 0, binding: 5, .. }, writable: false, .. }
    ));
    assert_eq!(kinds[1], ArgumentKind::BufferSize(Binding::new(0, 5)));
    assert!(matches!(
        kinds[2],
        ArgumentKind::Buffer { binding: Binding { set: 1, .. }, writable: true, min_bytes: 16, .. }
    ));
    assert_eq!(kinds[3], ArgumentKind::PushConstants);
}

#[test]
fn a_dispatch_carries_its_inputs_and_results() {
    let kernel = Compiler::new().compile(&spirv(SCALE), &Options::default()).unwrap();
    let mut dispatch = Dispatch::new([1, 1, 1]);
    dispatch.push_constants = 3u32.to_le_bytes().to_vec();
    dispatch.bind(5, [1, 2, 3, 4].map(u32::to_le_bytes).concat());
    assert_eq!(kernel.emulate(&mut dispatch).unwrap_err().kind(), ErrorKind::Dispatch);
    assert_eq!(kernel.emulate(dispatch.bind(Binding::new(1, 0), vec![0; 16])).unwrap().waves, 1);
    assert_eq!(dispatch.buffer(Binding::new(1, 0)).unwrap(), [3, 6, 9, 12].map(u32::to_le_bytes).concat());
}

/// The first word that the kernel writes, which the compiler, the interpreter and both kinds of device must agree on.
fn first_word(spirv: &[u8], options: &Options) -> i32 {
    let mut compiled = Dispatch::new([1, 1, 1]);
    let mut interpreted = compiled.bind(0, vec![0; 256]).clone();
    Compiler::new().compile(spirv, options).unwrap().emulate(&mut compiled).unwrap();
    Interpreter::default().run(spirv, options, &mut interpreted).unwrap();
    assert_eq!(compiled.buffer(0), interpreted.buffer(0));
    let word = *compiled.buffer(0).unwrap().first_chunk().unwrap();
    for device in [Device::emulator(), Device::interpreter(Interpreter::default())] {
        let (memory, mut bytes) = (device.allocate(256, Placement::Device).unwrap(), [0; 4]);
        device.load(spirv, options).unwrap().launch(Launch::new([1, 1, 1]).bind(0, &memory)).unwrap();
        memory.read(0, &mut bytes).unwrap();
        assert_eq!(bytes, word);
    }
    i32::from_le_bytes(word)
}

/// The shader with constant 0 set to -2, and constant 1 to true.
fn with_constants(name: &str, bytes: &[u8]) -> Shader {
    let mut source = SourceOptions::default();
    source.specs = vec![("0".into(), "-2".into()), ("1".into(), "true".into())];
    Shader::read(name, bytes, &source).unwrap()
}

#[test]
fn constants_given_with_spirv_reach_every_engine_unless_the_options_override_them() {
    let globals = "OpDecorate %n SpecId 0; OpDecorate %on SpecId 1; %short = OpTypeInt 16 1
        %n = OpSpecConstant %short 1; %on = OpSpecConstantFalse %bool";
    let body = "%wide = OpSConvert %uint %n; %x = OpSelect %uint %on %wide %u0; OpStore %out %x; OpReturn";
    let shader = with_constants("k.spv", &wavelane_shapes::assemble(&wavelane_shapes::kernel(globals, body)));
    let mut options = Options::default();
    assert_eq!(first_word(shader.spirv(), &options), -2);
    assert_eq!(first_word(wavelane::fix(&shader, &CheckOptions::default()).unwrap().spirv(), &options), -2);
    options.specialisations.push((0, 9));
    assert_eq!(first_word(shader.spirv(), &options), 9);
}

#[test]
fn constants_given_with_wgsl_reach_every_engine() {
    let text = b"@id(0) override n = 1i; @id(1) override on = false;
        @group(0) @binding(0) var<storage, read_write> o: i32;
        @compute @workgroup_size(1) fn main() { o = select(0, n, on); }";
    assert_eq!(first_word(with_constants("k.wgsl", text).spirv(), &Options::default()), -2);
}

#[test]
#[ignore = "needs glslang"]
fn constants_given_with_glsl_reach_every_engine() {
    let text = b"#version 460
        layout(constant_id = 0) const int n = 1; layout(constant_id = 1) const bool on = false;
        layout(binding = 0) buffer Output { int o; };
        void main() { o = on ? n : 0; }";
    assert_eq!(first_word(with_constants("k.comp", text).spirv(), &Options::default()), -2);
}

#[test]
fn a_dispatch_with_too_many_buffers_for_the_emulator_keeps_them_all() {
    let kernel = Compiler::new().compile(&spirv(PRIMES), &Options::default()).unwrap();
    let mut dispatch = Dispatch::new([1, 1, 1]);
    for binding in 0..8200u32 {
        dispatch.bind(binding, vec![7; 8]);
    }
    assert_eq!(kernel.emulate(&mut dispatch).unwrap_err().kind(), ErrorKind::Dispatch);
    assert!(dispatch.buffers().all(|(_, bytes)| bytes == [7; 8]));
}

#[test]
fn an_element_with_no_view_is_a_null_image_on_both_engines() {
    let module = spirv(
        "enable wgpu_binding_array;
        @group(0) @binding(0) var<storage, read_write> widths: array<u32, 2>;
        @group(0) @binding(1) var images: binding_array<texture_1d<u32>, 2>;
        @compute @workgroup_size(2)
        fn main(@builtin(local_invocation_index) i: u32) { widths[i] = textureDimensions(images[i]); }",
    );
    let (options, mut emulated) = (Options::default(), Dispatch::new([1; 3]));
    emulated.bind(0, vec![9; 8]).bind_image(1, Image::new(Shape::D1, Format::R32Uint, [3, 1, 1]), vec![0; 12]);
    let mut interpreted = emulated.bind(Binding { element: 1, ..1.into() }, Vec::new()).clone();
    Compiler::new().compile(&module, &options).unwrap().emulate(&mut emulated).unwrap();
    Interpreter::default().run(&module, &options, &mut interpreted).unwrap();
    for dispatch in [emulated, interpreted] {
        assert_eq!(dispatch.buffer(0).unwrap(), [3, 0, 0, 0, 0, 0, 0, 0]);
    }
}
