//! Images and samplers on their way into `run`, and out again.

mod arrays;
mod example;
mod flags;
mod levels;
mod pictures;
mod samplers;
mod saves;
mod wgsl;

use png::chunk::ChunkType;
use png::{BitDepth, ColorType};

use crate::common::{Folder, Run};
use crate::kernels::words;

/// `k.wgsl`, which has `image` of type `ty` at binding 0, and stores each of `results`, a vector of four, at binding 9.
/// A sampler `blend` is at binding 1.
fn reading(ty: &str, results: &[impl AsRef<str>]) -> Folder {
    let stores = results.iter().enumerate().map(|(at, it)| format!("out[{at}] = vec4f({});", it.as_ref()));
    let sampler = if ty.contains("depth") { "sampler_comparison" } else { "sampler" };
    let folder = Folder::new();
    let source = format!(
        "enable wgpu_binding_array;
        @group(0) @binding(0) var image: {ty};
        @group(0) @binding(1) var blend: {sampler};
        @group(0) @binding(9) var<storage, read_write> out: array<vec4f, {}>;
        @compute @workgroup_size(1) fn main() {{ {} }}",
        results.len(),
        stores.collect::<String>(),
    );
    folder.write("k.wgsl", source);
    folder
}

/// A shader from [`reading`] that loads the first two texels of a 2D image.
fn reading_two(ty: &str) -> Folder {
    let level = if ty.contains("storage") { "" } else { ", 0" };
    reading(ty, &[0, 1].map(|x| format!("textureLoad(image, vec2({x}, 0){level})")))
}

/// Runs a shader from [`reading`], on the interpreter unless `flags` say otherwise.
fn run(folder: &Folder, flags: &str) -> Run {
    let engine = if flags.contains("--on") { "" } else { "--on interpreter" };
    let line = format!("run k.wgsl --buffer 9=zeros:256 --save 9=results {engine} {flags}");
    folder.run(&line.split_whitespace().collect::<Vec<_>>())
}

/// Requires the first results of a run, times `scale`, to be `expected`.
#[track_caller]
fn assert_reads(folder: &Folder, flags: &str, scale: f32, expected: &[[f32; 4]]) {
    run(folder, flags).output();
    let results: Vec<_> = words(folder, "results").into_iter().map(|word| f32::from_bits(word) * scale).collect();
    let (expected, results) = (expected.as_flattened(), &results[..4 * expected.len()]);
    let is_close = |(result, expected): (&f32, &f32)| (result - expected).abs() < 0.02;
    assert!(results.iter().zip(expected).all(is_close), "{flags}: {results:?}, not {expected:?}");
}

/// A PNG file's header and other chunks.
#[derive(Clone, Copy)]
struct Png<'a> {
    size: [u32; 2],
    colour: ColorType,
    depth: u8,
    is_interlaced: bool,
    chunks: &'a [(&'a [u8; 4], &'a [u8])],
}

impl Png<'_> {
    fn new(size: [u32; 2], colour: ColorType, depth: u8) -> Self {
        Self { size, colour, depth, is_interlaced: false, chunks: &[] }
    }

    /// A file with these rows, neither filtered nor compressed, and whether or not they fit the header.
    fn with_rows(self, rows: &[&[u8]]) -> Vec<u8> {
        let data: Vec<u8> = rows.iter().flat_map(|row| [&[0], *row].concat()).collect();
        let add =
            |(low, high): (u32, u32), &byte| ((low + u32::from(byte)) % 65521, (high + low + u32::from(byte)) % 65521);
        let ((low, high), length) = (data.iter().fold((1, 0), add), data.len() as u16);
        let start = [&[0x78, 1, 1][..], &length.to_le_bytes(), &(!length).to_le_bytes()].concat();
        let zlib = [start, data, (high << 16 | low).to_be_bytes().into()].concat();

        let (mut file, mut info) = (Vec::new(), png::Info::with_size(self.size[0], self.size[1]));
        (info.color_type, info.bit_depth) = (self.colour, BitDepth::from_u8(self.depth).unwrap());
        info.interlaced = self.is_interlaced;
        let mut writer = png::Encoder::with_info(&mut file, info).unwrap().write_header().unwrap();
        for &(name, data) in self.chunks.iter().chain(&[(b"IDAT", &zlib[..])]) {
            writer.write_chunk(ChunkType(*name), data).unwrap();
        }
        drop(writer);
        file
    }
}

/// A picture of 8-bit grey, in rows of `width`.
fn grey(width: usize, pixels: &[u8]) -> Vec<u8> {
    let rows: Vec<_> = pixels.chunks(width).collect();
    Png::new([width as u32, rows.len() as u32], ColorType::Grayscale, 8).with_rows(&rows)
}

/// What [`reading`] gives for a grey pixel, scaled by 255.
fn opaque(grey: f32) -> [f32; 4] {
    [grey, grey, grey, 255.0]
}

/// A saved PNG's size, colour type, depth and samples.
fn decoded(folder: &Folder, name: &str) -> ([u32; 2], ColorType, u8, Vec<u16>) {
    let file = std::io::Cursor::new(std::fs::read(folder.path(name)).unwrap());
    let mut reader = png::Decoder::new(file).read_info().unwrap();
    let mut data = vec![0; reader.output_buffer_size().unwrap()];
    let frame = reader.next_frame(&mut data).unwrap();
    let sample = |bytes: &[u8]| bytes.iter().fold(0, |sample, &byte| sample << 8 | u16::from(byte));
    let samples = data.chunks(frame.bit_depth as usize / 8).map(sample).collect();
    ([frame.width, frame.height], frame.color_type, frame.bit_depth as u8, samples)
}

fn floats(values: &[f32]) -> Vec<u8> {
    values.iter().flat_map(|value| value.to_le_bytes()).collect()
}
