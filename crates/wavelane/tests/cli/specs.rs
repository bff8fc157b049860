//! The values that `--spec` takes, in WGSL and in SPIR-V.

use std::fs;

use wavelane_shapes::{assemble, kernel};

use crate::common::{Folder, Run};
use crate::kernels::{ENGINES, assert_has};

/// `k.wgsl` and `k.spv`, which store the bits of constant 0, of the WGSL type `ty`, at the start of their buffer.
fn folder(ty: &str) -> Folder {
    let (stored, value) = if ty == "bool" { ("u32", "u32(c)") } else { (ty, "c") };
    let wgsl = format!(
        "enable f16; @id(0) override c: {ty}; @group(0) @binding(0) var<storage, read_write> out: {stored};
        @compute @workgroup_size(1) fn main() {{ out = {value}; }}"
    );
    let (definition, word) = match ty {
        "bool" => ("%c = OpSpecConstantFalse %bool", "%w = OpSelect %uint %c %u1 %u0"),
        "u32" => ("%c = OpSpecConstant %uint 0", "%w = OpCopyObject %uint %c"),
        "i32" => ("%t = OpTypeInt 32 1; %c = OpSpecConstant %t 0", "%w = OpBitcast %uint %c"),
        "f32" => ("%t = OpTypeFloat 32; %c = OpSpecConstant %t 0", "%w = OpBitcast %uint %c"),
        _ => (
            "%t = OpTypeFloat 16; %short = OpTypeInt 16 0; %c = OpSpecConstant %t 0",
            "%h = OpBitcast %short %c; %w = OpUConvert %uint %h",
        ),
    };
    let spirv = kernel(&format!("OpDecorate %c SpecId 0; {definition}"), &format!("{word}; OpStore %out %w; OpReturn"));
    let folder = Folder::new();
    folder.write("k.wgsl", wgsl).write("k.spv", assemble(&spirv));
    folder
}

fn run(folder: &Folder, file: &str, engine: &str, value: &str) -> Run {
    let spec = format!("0={value}");
    folder.run(&["run", file, "--on", engine, "--spec", &spec, "--buffer", "0=zeros:256", "--save", "0=out"])
}

#[test]
fn a_value_that_fits_arrives_rounded_once() {
    for (ty, value, bits) in [
        ("bool", "true", 1),
        ("bool", "0", 0),
        ("u32", "4294967295", u32::MAX),
        ("i32", "-2147483648", 1 << 31),
        ("i32", "0xffffffff", u32::MAX),
        // Just past a tie, by less than a single and then than a double can hold.
        ("f16", "1.0004882813", 0x3c01),
        ("f16", "1.00048828125000000000001", 0x3c01),
        ("f16", "1.00048828125", 0x3c00),
        ("f16", "-65519.9", 0xfbff),
        ("f32", "1.00000005960464477539062500001", 0x3f80_0001),
        ("f32", "3", 0x4040_0000),
    ] {
        let folder = folder(ty);
        for (file, engine) in ["k.wgsl", "k.spv"].into_iter().flat_map(|file| ENGINES.map(|engine| (file, engine))) {
            run(&folder, file, engine, value).output();
            assert_eq!(fs::read(folder.path("out")).unwrap()[..4], bits.to_le_bytes(), "{value} in {file}");
        }
    }
}

#[test]
fn a_value_that_does_not_fit_is_refused() {
    for (ty, values, expected) in [
        ("bool", &["2", "0.5", "yes"][..], "true or false"),
        ("u32", &["2.9", "-1", "-0.5", "4294967296", "0x100000000", "true", "nan", ""], "from 0 to 4294967295"),
        ("i32", &["2147483648", "-2147483649", "1e-3"], "from -2147483648 to 2147483647"),
        ("f16", &["65520", "-1e5", "1e999"], "from -65504 to 65504"),
        ("f32", &["1e39", "true", "0x10", "1,5"], "to 3.4028235e38"),
    ] {
        let folder = folder(ty);
        for (file, value) in values.iter().flat_map(|value| ["k.wgsl", "k.spv"].map(|file| (file, value))) {
            assert_has(&run(&folder, file, "emulator", value).failure(), &[expected, &format!("not `{value}`")]);
        }
    }
    let folder = folder("u32");
    for command in [&["check"][..], &["stats"], &["regions"], &["explain"], &["compile", "-o", "out"]] {
        assert_has(&folder.run(&[command, &["k.wgsl", "--spec", "c=2.9"]].concat()).failure(), &["not `2.9`"]);
    }
}

#[test]
fn only_spirv_has_an_infinity() {
    let folder = folder("f32");
    assert_has(&run(&folder, "k.spv", "emulator", "-inf").output(), &[&f32::NEG_INFINITY.to_bits().to_string()]);
    assert_has(&run(&folder, "k.wgsl", "emulator", "-inf").failure(), &["a finite number"]);
}

#[test]
fn some_shader_of_a_folder_must_have_the_key() {
    let folder = folder("u32");
    for command in ["check", "stats", "regions"] {
        folder.run(&[command, ".", "--spec", "c=1"]).output();
        let misspelt = folder.run(&[command, ".", "--spec", "c=1", "--spec", "d=1"]);
        assert_has(&misspelt.failure(), &["none of the shaders has a constant `d`"]);
    }
}
