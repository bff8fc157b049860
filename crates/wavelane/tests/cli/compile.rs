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
    assert_has(&list("ir"), &["main", "store.global"]);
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
        (&["image.wgsl", "--target", "gfx942"][..], &["image.wgsl: not supported", "texture unit"][..]),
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

#[test]
fn each_pass_prints_to_standard_error_in_every_command_that_compiles() {
    let folder = folder_with("data[i] = 12345u;");
    let flags = ["k.wgsl", "--print-after", "merge", "--verify"];
    for command in [&["compile", "-o", "out"][..], &["stats", "--repeat", "2"], &["run", "--buffer", "0=zeros:1024"]] {
        let run = folder.run(&[command, &flags].concat());
        assert_eq!((run.status, run.stderr.matches("; after ").count()), (0, 1), "{run:?}");
        assert!(run.stderr.starts_with("; k.wgsl\n; after merge\n") && !run.stdout.contains("; after"), "{run:?}");
    }
    assert_has(&folder.run(&[&["run", "--on", "interpreter"][..], &flags].concat()).failure(), &["interpreter"]);
}

#[test]
fn what_was_printed_is_shown_when_the_compile_then_fails() {
    // Only the back end knows how much scratch memory a lane may have.
    let folder = folder_with("var t: array<u32, 32768>; t[data[0]] = i; data[i] = t[data[1]];");
    let errors = folder.run(&["compile", "k.wgsl", "-o", "out", "--wave", "64", "--print-after", "all"]).failure();
    assert_has(&errors, &["; after merge\n", "bytes of scratch memory"]);
}

#[test]
fn optional_passes_can_be_disabled_and_a_wrong_name_lists_the_right_ones() {
    let folder = folder_with("for (var k = 0u; k < 4; k++) { data[i] += data[k]; }");
    let list = |flags: &[&str]| folder.run(&[&["compile", "k.wgsl", "--emit", "ir", "-o", "-"], flags].concat());
    assert_ne!(list(&["--disable", "all"]).output(), list(&[]).output());
    let (optional, required): (Vec<_>, Vec<_>) = wavelane::Pass::all().partition(|pass| pass.is_optional);
    let names: Vec<_> = optional.iter().map(|pass| pass.name).collect();
    let each: Vec<_> = names.iter().flat_map(|&name| ["--disable", name]).collect();
    assert_eq!(list(&each).output(), list(&["--disable", "all"]).output());
    for flag in ["--disable", "--print-after"] {
        assert_has(&list(&[flag, "nonesuch"]).failure(), &[&["there is no pass `nonesuch`"], &names[..]].concat());
    }
    assert_has(&list(&["--disable", required[0].name]).failure(), &["is required", names[0]]);
}

#[test]
fn a_shared_variable_takes_no_memory_once_its_accesses_are_gone() {
    let globals = "%u63 = OpConstant %uint 63; %u65 = OpConstant %uint 65; %to_shared = OpTypePointer Workgroup %uint
        %u264 = OpConstant %uint 264; %some = OpTypeArray %uint %u65; %to_some = OpTypePointer Workgroup %some
        %before = OpVariable %to_some Workgroup; %unused = OpVariable %to_some Workgroup
        %after = OpVariable %to_some Workgroup";
    // Nothing uses the load, but the import cannot know that yet.
    let body = "%a = OpAccessChain %to_shared %before %lane; OpStore %a %lane
        %b = OpAccessChain %to_shared %unused %lane; %nothing = OpLoad %uint %b
        %c = OpAccessChain %to_shared %after %lane; %more = OpIMul %uint %lane %u10; OpStore %c %more
        OpControlBarrier %u2 %u2 %u264; %other = OpISub %uint %u63 %lane
        %d = OpAccessChain %to_shared %before %other; %e = OpAccessChain %to_shared %after %other
        %x = OpLoad %uint %d; %y = OpLoad %uint %e; %sum = OpIAdd %uint %x %y; OpStore %out %sum; OpReturn";
    let folder = Folder::new();
    let bytes = |flags: &[&str]| {
        let stats = folder.run(&[&["stats", "k.spv", "--format", "json"], flags].concat());
        stats.json_lines()[0]["lds_bytes"].as_u64().unwrap()
    };
    folder.write("k.spv", wavelane_shapes::assemble(&wavelane_shapes::kernel(globals, body)));
    assert_eq!([bytes(&[]), bytes(&["--disable", "drop-shared"])], [532, 804]);
    folder.run(&["run", "k.spv", "--buffer", "0=zeros:256", "--save", "0=out"]).output();
    assert!(crate::kernels::words(&folder, "out").into_iter().eq((0..64).rev().map(|i| 11 * i)));
}
