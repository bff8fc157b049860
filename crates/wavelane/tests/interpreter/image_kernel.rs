//! Short ways to run kernels on images. Each has its output at binding 0, an image at 1, and a sampler at 2.

use wavelane::{
    Dispatch, Error, Format, Image, ImageView, Interpreter, Options, Sampler, Shader, Shape, SourceOptions,
};
use wavelane_shapes::{assemble, kernel};

/// Of `r32_sfloat`.
pub fn image(shape: Shape, extent: [u32; 3], layers: u32, levels: u32) -> Image {
    let mut image = Image::new(shape, Format::R32Float, extent);
    (image.layers, image.levels) = (layers, levels);
    image
}

/// Each 32-bit texel holds its own position in the packed order, as a float or an integer.
pub fn counting(view: impl Into<ImageView>, sampler: Sampler) -> Dispatch {
    let (view, mut dispatch): (ImageView, _) = (view.into(), Dispatch::new([1; 3]));
    let word = |count: u32| if view.image.format == Format::R32Uint { count } else { (count as f32).to_bits() };
    let texels = (0..view.image.packed_bytes() as u32 / 4).flat_map(|count| word(count).to_le_bytes()).collect();
    dispatch.bind(0, vec![0; 1024]).bind_image(1, view, texels).bind_sampler(2, sampler);
    dispatch
}

pub fn wgsl(globals: &str, size: &str, body: &str) -> Vec<u8> {
    let text = format!(
        "@group(0) @binding(0) var<storage, read_write> out: array<vec4f>; {globals}
        @compute @workgroup_size({size}) fn main(@builtin(local_invocation_index) i: u32) {{ {body} }}"
    );
    Shader::read("k.wgsl", text.as_bytes(), &SourceOptions::default()).unwrap().spirv().to_vec()
}

/// A kernel with the variable `%images`, an array of two `%image`s at binding 1, and `%sampler`. `ty` is the operands of
/// `OpTypeImage`, and `%first` is the first image.
pub fn assembly(ty: &str, globals: &str, body: &str) -> String {
    let globals = format!(
        "%float = OpTypeFloat 32; %vec2 = OpTypeVector %float 2; %vec4 = OpTypeVector %float 4; %ulong = OpTypeInt 64 0
        %uvec2 = OpTypeVector %uint 2; %image = OpTypeImage {ty}; %combined = OpTypeSampledImage %image
        %pair = OpTypeArray %image %u2; %to_pair = OpTypePointer 0 %pair; %to_image = OpTypePointer 0 %image
        %images = OpVariable %to_pair 0; %state = OpTypeSampler; %to_state = OpTypePointer 0 %state
        %sampler = OpVariable %to_state 0; %to_texel = OpTypePointer 11 %uint; {globals}"
    );
    let body = format!("%at0 = OpAccessChain %to_image %images %u0; %first = OpLoad %image %at0; {body}; OpReturn");
    kernel(&globals, &body)
        .replace("OpDecorate %words", "OpDecorate %images Binding 1; OpDecorate %sampler Binding 2; OpDecorate %words")
}

/// Gives [`assembly`] a workgroup of 8 x 4 x 2, whose quads are squares or else rows.
pub fn with_quads(text: &str, squares: bool) -> Vec<u8> {
    assemble(
        &text.replace(
            "LocalSize 64 1 1",
            &format!("LocalSize 8 4 2; OpExecutionMode %main {}", 5290 - u32::from(squares)),
        ),
    )
}

/// With every check on. Gives the output's words.
pub fn run(module: &[u8], dispatch: &mut Dispatch) -> Result<Vec<u32>, Error> {
    let mut interpreter = Interpreter::default();
    interpreter.undefined_values = true;
    interpreter.run(module, &Options::default(), dispatch)?;
    Ok(words(dispatch.buffer(0).unwrap()))
}

pub fn words(bytes: &[u8]) -> Vec<u32> {
    bytes.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)).collect()
}

pub fn floats(words: &[u32]) -> Vec<f32> {
    words.iter().map(|&word| f32::from_bits(word)).collect()
}

/// Requires each WGSL expression to give its floats, where `t` is an image of the type `ty` and `s` a sampler.
#[track_caller]
pub fn assert_gives(ty: &str, dispatch: &Dispatch, cases: &[(&str, &[f32])]) {
    let sampler = if ty.contains("depth") { "sampler_comparison" } else { "sampler" };
    let globals = format!("@group(0) @binding(1) var t: {ty}; @group(0) @binding(2) var s: {sampler};");
    let body: String = cases.iter().enumerate().map(|(at, case)| format!("out[{at}] = vec4f({});", case.0)).collect();
    let output = floats(&run(&wgsl(&globals, "1", &body), &mut dispatch.clone()).unwrap());
    for ((expression, expected), actual) in cases.iter().zip(output.chunks(4)) {
        assert_eq!(&actual[..expected.len()], *expected, "{expression}");
    }
}
