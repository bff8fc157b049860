//! Cooperative matrices, bfloat16 and 8-bit floats on the command line.

use half::f16;
use wavelane_shapes::{assemble, kernel};

use crate::buffers::npy;
use crate::common::Folder;
use crate::kernels::{ENGINES, assert_has, words};

const TILED_PRODUCT: &str = include_str!("../../../../examples/tiled_product.wgsl");
const SIZE: usize = 64;

#[test]
fn the_example_multiplies_on_each_matrix_unit() {
    let [a, b] = [7, 11].map(|step| (0..SIZE * SIZE).map(|at| (at * step % 13) as f32 - 6.0).collect::<Vec<_>>());
    let element = |at: usize| (0..SIZE).map(|k| a[at / SIZE * SIZE + k] * b[k * SIZE + at % SIZE]).sum::<f32>();
    let halves = |all: &[f32]| all.iter().flat_map(|&it| f16::from_f32(it).to_le_bytes()).collect::<Vec<_>>();
    let folder = Folder::new();
    folder.write("k.wgsl", TILED_PRODUCT).write("a", halves(&a)).write("b", halves(&b));
    let machines = [("gfx1100", 32), ("gfx1151", 64), ("gfx1201", 32), ("gfx1201", 64), ("gfx942", 64)];
    for ((target, wave), engine) in machines.into_iter().flat_map(|machine| ENGINES.map(|engine| (machine, engine))) {
        let command = format!(
            "run k.wgsl --groups 2,2 --buffer 0=a --buffer 1=b --buffer 2=zeros:16384 --save 2=c --on {engine} \
            --target {target} --wave {wave} --spec LANES={wave}"
        );
        let shown = folder.run(&command.split(' ').collect::<Vec<_>>()).output();
        assert!(words(&folder, "c").into_iter().map(f32::from_bits).eq((0..SIZE * SIZE).map(element)), "{command}");
        assert_eq!(shown.contains("64 of them on matrices"), engine == "emulator", "{shown}");
    }
}

#[test]
fn accumulators_stay_in_their_registers_round_a_loop() {
    let folder = Folder::new();
    for (target, wave) in [("gfx1100", "32"), ("gfx1100", "64"), ("gfx1201", "32"), ("gfx942", "64")] {
        let command = format!(
            "compile k.wgsl --emit asm -o - --spec SIZE=4096 --spec LANES={wave} --target {target} --wave {wave}"
        );
        let code = folder.write("k.wgsl", TILED_PRODUCT).run(&command.split(' ').collect::<Vec<_>>()).output();
        let is_product = |line: &str| line.contains("v_wmma") || line.contains("v_mfma");
        let (_, body) = code.split_once("\n.L").unwrap();
        let body: Vec<&str> = body.lines().take_while(|line| !line.contains("global_store")).collect();
        assert!(body.iter().filter(|line| is_product(line)).count() >= 4, "{code}");
        assert!(!body.iter().any(|line| line.contains("mov_b32") && line.contains("\tv_")), "{code}");
    }
}

#[test]
fn a_product_that_the_target_lacks_is_refused_with_those_that_it_has() {
    let folder = Folder::new();
    folder.write("k.wgsl", TILED_PRODUCT).write("small.wgsl", TILED_PRODUCT.replace("16x16", "8x8"));
    let refusal = |file, target| folder.run(&["stats", file, "--target", target]).failure();
    assert_has(&refusal("k.wgsl", "gfx1030"), &["cooperative matrices, as this target has no matrix instructions"]);
    assert_has(&refusal("small.wgsl", "gfx1100"), &["the product 8x8x8 f16*f16+f32", "are 16x16x16 f16*f16+f32, "]);
    assert_has(&refusal("small.wgsl", "gfx942"), &["of 8x8 ", "16x16x32 i8*i8+i32, 32x32x8 f16*f16+f32"]);
}

#[test]
fn a_product_that_lacks_lanes_is_the_shaders_fault() {
    let folder = Folder::new();
    let refusal = folder.write("k.wgsl", TILED_PRODUCT).run(&["stats", "k.wgsl", "--target", "gfx942"]).failure();
    assert_has(&refusal, &["needs whole subgroups of 64 lanes, but the workgroup has 32"]);

    let globals = "%half = OpTypeFloat 16; %float = OpTypeFloat 32; %side = OpConstant %uint 16
        %A = OpTypeCooperativeMatrixKHR %half %u3 %side %side %u0; %a = OpConstantNull %A
        %B = OpTypeCooperativeMatrixKHR %half %u3 %side %side %u1; %b = OpConstantNull %B
        %C = OpTypeCooperativeMatrixKHR %float %u3 %side %side %u2; %c = OpConstantNull %C";
    let body = "OpSelectionMerge %end None; OpBranchConditional %odd %then %end; %then = OpLabel
        %d = OpCooperativeMatrixMulAddKHR %C %a %b %c; %first = OpCompositeExtract %float %d 0
        %bits = OpBitcast %uint %first; OpStore %out %bits; OpBranch %end; %end = OpLabel; OpReturn";
    folder.write("split.spv", assemble(&kernel(globals, body)));
    let fault = folder.run(&["run", "split.spv", "--buffer", "0=zeros:256"]);
    assert_has(&fault.stderr, &["lane 0", "a product of matrices needs the whole wave"]);
    assert_eq!(fault.status, 1);
}

#[test]
fn local_arrays_leave_registers_for_a_product() {
    let source = TILED_PRODUCT.replace(
        "let corner = 32 * group.xy;",
        "var table: array<u32, WORDS>;
        for (var at = 0u; at < group.z; at++) { table[at % WORDS] = u32(c[at * 64 + lane]); }
        let corner = 32 * group.xy;",
    );
    let source = source.replace("group: vec3u", "group: vec3u, @builtin(local_invocation_index) lane: u32");
    let (start, _) = source.rsplit_once('}').unwrap();
    let folder = Folder::new();
    for words in ["8", "16", "24"] {
        folder.write("k.wgsl", format!("{start} c[lane] = f32(table[group.x % WORDS]); }}").replace("WORDS", words));
        for limit in ["32", "40", "48", "56"] {
            assert_has(&folder.run(&["stats", "k.wgsl", "--max-vgprs", limit]).output(), &["k.wgsl"]);
        }
    }
}

/// Copies the first of a buffer's floats over its second.
fn copier(float: &str, bytes: usize) -> Vec<u8> {
    let globals = format!(
        "%t = OpTypeFloat {float}; %all = OpTypeRuntimeArray %t; %floats = OpTypeStruct %all
        %to_floats = OpTypePointer StorageBuffer %floats; %to_t = OpTypePointer StorageBuffer %t
        %data = OpVariable %to_floats StorageBuffer"
    );
    let body = "%from = OpAccessChain %to_t %data %u0 %u0; %to = OpAccessChain %to_t %data %u0 %u1
        OpCopyMemory %to %from; OpReturn";
    let decorations = format!(
        "1 1 1; OpDecorate %all ArrayStride {bytes}; OpDecorate %floats Block; OpMemberDecorate %floats 0 Offset 0
        OpDecorate %data DescriptorSet 0; OpDecorate %data Binding 1"
    );
    assemble(&kernel(&globals, body).replace("64 1 1", &decorations))
}

#[test]
fn small_floats_go_in_as_numpy_can_hold_them_and_are_printed_as_numbers() {
    let bfloat16 = [0xc020u16, 0, 0x3f80, 0x7f80].map(u16::to_le_bytes).concat();
    for (float, name, data, types, last) in [
        ("16 0", "bf16", &bfloat16[..], &["<V2", "<u2", "<i2"][..], "inf"),
        ("8 4214", "e4m3", &[0xc2, 0, 0x38, 0x7e], &["<V1", "|u1"], "448.0"),
        ("8 4215", "e5m2", &[0xc1, 0, 0x3c, 0x7c], &["<f1", "|u1"], "inf"),
    ] {
        let (folder, size) = (Folder::new(), data.len() / 4);
        let flags = ["run", "k.spv", "--buffer", "0=zeros:1024", "--buffer", "1=in.npy", "--save", "1=out.npy"];
        folder.write("k.spv", copier(float, size));
        for descr in types {
            let shown = folder.write("in.npy", npy(descr, "False", "(4,)", data)).run(&flags).output();
            assert_has(&shown, &[&format!("4 x {name} [-2.5, -2.5, 1.0, {last}]")]);
            let saved = std::fs::read(folder.path("out.npy")).unwrap();
            assert_eq!(npyz::NpyFile::new(&saved[..]).unwrap().shape(), [4]);
            assert!(saved.ends_with(&[&data[..size], &data[..size], &data[2 * size..]].concat()));
        }
        let error = folder.write("in.npy", npy("<f2", "False", "(2,)", &data[..4])).run(&flags).failure();
        assert_has(&error, &[&format!("it holds float16, but the shader declares {name}"), "ml_dtypes."]);
    }
}
