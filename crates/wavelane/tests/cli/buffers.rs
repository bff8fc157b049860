//! Buffers and push constants on their way into `run`, and out again.

use std::fs;

use crate::common::{Folder, Run};
use crate::kernels::{ENGINES, assert_has, folder_with, words};

const ADD_INDEX: &str = "if i < arrayLength(&data) { data[i] += i; }";

fn run(folder: &Folder, flags: &[&str]) -> Run {
    folder.run(&[&["run", "k.wgsl", "--on", "interpreter"], flags].concat())
}

pub fn npy(descr: &str, fortran_order: &str, shape: &str, data: &[u8]) -> Vec<u8> {
    let header = format!("{{'descr': '{descr}', 'fortran_order': {fortran_order}, 'shape': {shape}, }}\n");
    [b"\x93NUMPY\x01\x00", &(header.len() as u16).to_le_bytes()[..], header.as_bytes(), data].concat()
}

#[test]
fn raw_bytes_go_in_and_out() {
    let folder = folder_with(ADD_INDEX);
    folder.write("a b=c.bin", [10, 20, 30].map(u32::to_le_bytes).concat());
    let shown = run(&folder, &["--buffer", "0.0=a b=c.bin", "--save", "0=out.bin"]).output();
    assert_has(&shown, &["binding 0.0: 3 x u32 [10, 21, 32]"]);
    assert_eq!(words(&folder, "out.bin"), [10, 21, 32]);
}

#[test]
fn an_array_keeps_its_type_and_shape_whatever_its_order() {
    let (row_major, column_major) = ([10, 20, 30, 40, 50, 60], [10, 40, 20, 50, 30, 60]);
    let files = [
        npy("<u4", "False", "(2, 3)", &row_major.map(u32::to_le_bytes).concat()),
        npy(">u4", "False", "(2, 3)", &row_major.map(u32::to_be_bytes).concat()),
        npy("<u4", "True", "(2, 3)", &column_major.map(u32::to_le_bytes).concat()),
    ];
    for file in files {
        let folder = folder_with(ADD_INDEX);
        run(folder.write("in.NPY", file), &["--buffer", "0=in.NPY", "--save", "0=out.npy"]).output();
        let saved = fs::read(folder.path("out.npy")).unwrap();
        let saved = npyz::NpyFile::new(&saved[..]).unwrap();
        assert_eq!(saved.shape(), [2, 3]);
        assert_eq!(saved.into_vec::<u32>().unwrap(), [10, 21, 32, 43, 54, 65]);
    }
}

/// Binds 48 bytes, as an array of `descr` in rows of `row`, to `data`, or pushes them if it is no buffer.
fn bind(variable: &str, descr: &str, row: usize, engine: &str) -> Run {
    let is_pushed = variable.contains("immediate");
    let statement = if is_pushed { "let copy = data;" } else { "let pointer = &data;" };
    let source = format!(
        "enable f16; struct Same {{ a: f32, b: vec2f }} struct Mixed {{ a: f32, b: u32 }}
        @group(0) @binding(1) var<storage, read_write> out: u32; {variable};
        @compute @workgroup_size(1) fn main() {{ out = 1; {statement} }}"
    );
    let (folder, data) = (Folder::new(), (0..48).collect::<Vec<u8>>());
    let size = descr[2..].parse::<usize>().unwrap_or(8);
    let file = npy(descr, "False", &format!("({}, {row})", 48 / size / row), &data);
    folder.write("k.wgsl", source).write("in.npy", file);
    let flags = if is_pushed { &["--push", "in.npy"][..] } else { &["--buffer", "0=in.npy", "--save", "0=out.bin"] };
    let run = folder.run(&[&["run", "k.wgsl", "--on", engine, "--buffer", "1=zeros:4"], flags].concat());
    if run.status == 0 && !is_pushed {
        assert_eq!(fs::read(folder.path("out.bin")).unwrap(), data, "{descr}");
    }
    run
}

fn buffer_of(ty: &str) -> String {
    format!("@group(0) @binding(0) var<storage> data: {ty}")
}

#[test]
fn an_array_of_another_type_is_refused_by_both_names() {
    for (variable, descr, names) in [
        (buffer_of("array<f32>"), "<f8", "holds float64, but the shader declares f32"),
        (buffer_of("array<f32>"), ">i4", "holds int32, but the shader declares f32"),
        (
            buffer_of("array<atomic<u32>>").replace("storage", "storage, read_write"),
            "<i4",
            "int32, but the shader declares u32",
        ),
        (buffer_of("array<i32>"), "<i8", "holds int64, but the shader declares i32"),
        (buffer_of("array<i32>"), "|i1", "holds int8, but the shader declares i32"),
        (buffer_of("array<u32>"), "|b1", "holds bool, but the shader declares u32"),
        (buffer_of("array<vec4h>"), "<f4", "holds float32, but the shader declares f16"),
        (buffer_of("array<vec2f>"), "<c16", "holds complex128, but the shader declares f32"),
        (buffer_of("mat2x2f"), "<f2", "holds float16, but the shader declares f32"),
        (buffer_of("array<Same>"), "<u4", "holds uint32, but the shader declares f32"),
        ("var<immediate> data: Same".into(), "<f8", "push constants: it holds float64, but the shader declares f32"),
    ] {
        for engine in ["emulator", "interpreter", "hip"] {
            assert_has(&bind(&variable, descr, 1, engine).failure(), &["in.npy", names, ".view(np.uint8)"]);
        }
    }
}

#[test]
fn the_declared_type_bytes_and_mixed_buffers_pass() {
    for descr in ["<f4", "<c8", "|u1", "|S4", "|V8"] {
        bind(&buffer_of("array<vec2f>"), descr, 2, "interpreter").output();
    }
    for descr in ["|b1", "|i1", "<u2", "<i2", "<f2", "<u4", "<f4", "<u8", "<i8", "<f8", "<c8"] {
        bind(&buffer_of("array<Mixed>"), descr, 1, "interpreter").output();
    }
    let (folder, records) = (folder_with(ADD_INDEX), npy("X", "False", "(1,)", &[0; 8]));
    let records = [&records[..8], &[records[8] + 25, 0], b"{'descr': [('a', '<f4'), ('b', '<i4')]", &records[23..]];
    assert_has(&run(folder.write("in.npy", records.concat()), &["--buffer", "0=in.npy"]).output(), &["[0, 1]"]);
}

#[test]
fn rows_of_three_are_not_taken_for_padded_vectors() {
    for padded in ["array<vec3f>", "array<mat2x3f>"].map(buffer_of) {
        assert_has(&bind(&padded, "<f4", 3, "emulator").failure(), &["rows have 3 numbers", "pad each row to 4"]);
        bind(&padded, "<f4", 4, "emulator").output();
    }
    bind(&buffer_of("array<f32>"), "<f4", 3, "emulator").output();
}

#[test]
fn the_type_is_that_of_the_chosen_entry_point_however_the_array_comes() {
    let source = "@group(0) @binding(0) var<storage, read_write> a: f32;
        @group(0) @binding(0) var<storage, read_write> b: u32;
        @compute @workgroup_size(1) fn floats() { a += 1; } @compute @workgroup_size(1) fn words() { b += 1; }";
    let module = wavelane::Shader::read("k.wgsl", source.as_bytes(), &Default::default()).unwrap();
    let folder = Folder::new();
    folder.write("k.spv", module.spirv()).write("in", npy("<u4", "False", "()", &[0; 4]));
    let run = |entry, buffer| {
        let input = fs::File::open(folder.path("in")).unwrap();
        Run::of(folder.command(&["run", "k.spv", "--entry", entry, "--buffer", buffer]).stdin(input))
    };
    assert_has(&run("words", "0=-").output(), &["1 x u32 [1]"]);
    for buffer in ["0=-", "0.0[1]=-"] {
        assert_has(&run("floats", buffer).failure(), &["holds uint32, but the shader declares f32"]);
    }
}

#[test]
fn zeros_are_saved_with_the_type_that_the_shader_declares() {
    let folder = Folder::new();
    folder.write(
        "k.wgsl",
        "@group(1) @binding(2) var<storage, read_write> v: vec2f; @compute @workgroup_size(1) fn main() { v.y = 1.5; }",
    );
    assert_has(&run(&folder, &["--buffer", "1.2=zeros:8", "--save", "1.2=out.npy"]).output(), &["2 x f32 [0.0, 1.5]"]);
    let saved = fs::read(folder.path("out.npy")).unwrap();
    assert_eq!(npyz::NpyFile::new(&saved[..]).unwrap().into_vec::<f32>().unwrap(), [0.0, 1.5]);
}

#[test]
fn bad_buffers_are_named() {
    let folder = folder_with(ADD_INDEX);
    folder.write("short.npy", npy("<u4", "False", "(9,)", &[0; 8])).write("text.npy", "1, 2, 3");
    folder.write("cut.npy", b"\x93NUMPY\x02\x00\xff\xff\xff\xff{");
    let cases = [
        (&["--buffer", "0=cut.npy"][..], "ends inside its header"),
        (&[], "binding 0.0, which has no buffer"),
        (&["--buffer", "0=absent.bin"], "absent.bin: cannot read it"),
        (&["--buffer", "0=short.npy"], "short.npy: cannot read it for binding 0.0: its shape [9]"),
        (&["--buffer", "0=text.npy"], "text.npy: cannot read it"),
        (&["--buffer", "0=zeros:4", "--buffer", "0.0=zeros:4"], "binding 0.0 is given two buffers"),
        (&["--buffer", "0=zeros:4", "--save", "3=out.bin"], "cannot save binding 0.3"),
        (&["--buffer", "0=zeros:99999999999"], "up to 4294901759"),
        (&["--buffer", "x=zeros:4"], "`x` is not a binding"),
    ];
    for (flags, cause) in cases {
        assert_has(&run(&folder, flags).failure(), &[cause]);
    }
}

#[test]
fn a_buffer_or_push_constants_smaller_than_their_type_are_refused() {
    let folder = Folder::new();
    let source = "@group(0) @binding(0) var<storage, read_write> v: vec4u; var<immediate> given: vec2u;
        @compute @workgroup_size(1) fn main() { v.w = given.y; }";
    folder.write("k.wgsl", source).write("short.bin", [0; 4]).write("push.bin", [1, 2].map(u32::to_le_bytes).concat());
    for engine in ENGINES {
        let run = |buffer, push| folder.run(&["run", "k.wgsl", "--on", engine, "--buffer", buffer, "--push", push]);
        assert_has(&run("0=zeros:8", "push.bin").failure(), &["binding 0.0 has 8 bytes", "at least 16"]);
        assert_has(&run("0=zeros:16", "short.bin").failure(), &["needs 8 bytes of push constants"]);
        assert_has(&run("0=zeros:16", "push.bin").output(), &["[0, 0, 0, 2]"]);
    }
}

#[test]
fn push_constants_may_end_within_a_word() {
    let source = "enable f16; @group(0) @binding(0) var<storage, read_write> v: f32; var<immediate> given: f16;
        @compute @workgroup_size(1) fn main() { v = f32(given); }";
    let folder = Folder::new();
    folder.write("k.wgsl", source).write("push.bin", 0x3e00u16.to_le_bytes());
    for engine in ENGINES {
        let run = folder.run(&["run", "k.wgsl", "--on", engine, "--buffer", "0=zeros:4", "--push", "push.bin"]);
        assert_has(&run.output(), &["[1.5]"]);
    }
}

#[test]
#[ignore = "needs glslang"]
fn a_buffer_can_be_reached_through_its_address() {
    let source = "#version 460
        #extension GL_EXT_buffer_reference : require
        layout(buffer_reference) buffer Words { uint words[]; };
        layout(push_constant) uniform Push { uint value; Words far; };
        void main() { far.words[1] = value; }";
    let folder = Folder::new();
    folder.write("k.comp", source).write("push.bin", 7u32.to_le_bytes());
    folder.write("in.npy", npy("<f4", "False", "(2,)", &[0; 8]));
    let floats = folder.run(&["run", "k.comp", "--buffer", "5=in.npy", "--push-address", "8=5"]);
    assert_has(&floats.failure(), &["holds float32, but the shader declares u32"]);
    for engine in ENGINES {
        let flags = ["--buffer", "5=zeros:8", "--push", "push.bin", "--push-address", "8=5"];
        assert_has(&folder.run(&[&["run", "k.comp", "--on", engine], &flags[..]].concat()).output(), &["[0, 7]"]);
    }
}

#[test]
fn buffers_are_saved_all_or_none() {
    let folder = folder_with(ADD_INDEX);
    folder.write("old.bin", "old");
    for (second, cause) in [("0=missing/new.bin", "cannot write it"), ("0=./old.bin", "two buffers")] {
        assert_has(
            &run(&folder, &["--buffer", "0=zeros:8", "--save", "0=old.bin", "--save", second]).failure(),
            &[cause],
        );
        assert_eq!(fs::read(folder.path("old.bin")).unwrap(), b"old");
    }
}

#[test]
fn an_array_on_standard_input_is_known_by_its_start() {
    let folder = folder_with(ADD_INDEX);
    folder.write("in", npy("<u4", "False", "(2,)", &[10, 20].map(u32::to_le_bytes).concat()));
    let input = fs::File::open(folder.path("in")).unwrap();
    let shown = Run::of(folder.command(&["run", "k.wgsl", "--buffer", "0=-"]).stdin(input)).output();
    assert_has(&shown, &["2 x u32 [10, 21]"]);
}

#[test]
fn archives_and_oversized_buffers_are_refused_by_binding() {
    let folder = folder_with(ADD_INDEX);
    fs::File::create(folder.path("big.bin")).unwrap().set_len((1 << 32) - (1 << 16)).unwrap();
    for (buffer, cause) in [("0=big.bin", "more than 4294901759 bytes"), ("0=all.npz", "archive")] {
        assert_has(&run(&folder, &["--buffer", buffer]).failure(), &["binding 0.0", cause]);
    }
}
