//! `compile`: what it writes, and what it refuses.

use std::fs;

use crate::common::Folder;
use crate::kernels::{PRIMES, assert_has, folder_with};

#[test]
fn the_same_input_gives_the_same_code_object() {
    let folder = Folder::new();
    let objects = ["a.hsaco", "b.hsaco"].map(|name| {
        folder.write("primes.wgsl", PRIMES).run(&["compile", "primes.wgsl", "-o", name]).output();
        fs::read(folder.path(name)).unwrap()
    });
    assert!(objects[0].starts_with(b"\x7fELF"));
    assert_eq!(objects[0], objects[1]);
}

#[test]
fn a_reduction_uses_dpp_and_no_shared_memory() {
    let folder = folder_with("data[i] = subgroupAdd(data[i]);");
    let assembly = folder.run(&["compile", "k.wgsl", "--emit", "asm", "-o", "-"]).output();
    assert_has(&assembly, &[".amdhsa_kernel main", "gfx1100", "_dpp", "s_endpgm"]);
    assert!(!assembly.contains(" ds_") && !assembly.contains("\tds_"), "{assembly}");
}

#[test]
fn each_listing_has_its_own_form() {
    let folder = folder_with("data[i] = 12345u;");
    let list = |form| folder.run(&["compile", "k.wgsl", "--emit", form, "-o", "-"]).output();
    assert_has(&list("mir"), &["S_ENDPGM"]);
    assert_has(&list("ir"), &["main", "Store"]);
}

#[test]
fn a_refusal_names_its_cause_and_leaves_the_output_whole() {
    let folder = folder_with("data[i] = i;");
    let image = "@group(0) @binding(0) var image: texture_storage_2d<r32uint, write>;
        @compute @workgroup_size(1) fn main() { textureStore(image, vec2(0), vec4(1u)); }";
    folder.write("image.wgsl", image).write("out", "earlier");
    folder.write("fragment.wgsl", "@fragment fn main() -> @location(0) vec4f { return vec4(1.0); }");
    folder.write("cut.spv", [0x0723_0203, 0x0001_0300, 0, 9, 0, 5 << 16 | 17].map(u32::to_le_bytes).concat());
    let cases = [
        (&["image.wgsl"][..], &["image.wgsl: not supported", "image"][..]),
        (&["fragment.wgsl"], &["fragment.wgsl: ", "ragment"]),
        (&["cut.spv"], &["cut.spv: "]),
        (&["k.wgsl", "--target", "gfx9999"], &["gfx9999", "gfx942", "gfx1201"]),
        (&["k.wgsl", "--target", "gfx942", "--wave", "32"], &["gfx942 has waves of 64 lanes, not 32"]),
        (&["k.wgsl", "--entry", "other"], &["`other`", "main"]),
    ];
    for (flags, parts) in cases {
        assert_has(&folder.run(&[&["compile", "-o", "out"], flags].concat()).failure(), parts);
        assert_eq!(fs::read(folder.path("out")).unwrap(), b"earlier");
    }
}
