//! Modules at and past the limits of `docs/limits.md`.

use wavelane_ir::ErrorKind::Limit;
use wavelane_ir::{Builder, Importer, Options};
use wavelane_shapes::{Large, assemble, kernel, nest};
use wavelane_spirv::Module;

use crate::{assert_refused, decorated, lower};

/// `depth` functions, each of which calls the next one `calls` times.
fn call_tree(depth: usize, calls: usize) -> String {
    let function = |level: usize| {
        let call = |call| format!("%r{level}_{call} = OpFunctionCall %void %f{}\n", level + 1);
        let body: String = (0..if level < depth { calls } else { 0 }).map(call).collect();
        format!("%f{level} = OpFunction %void None %signature; %l{level} = OpLabel\n{body}OpReturn; OpFunctionEnd\n")
    };
    kernel(&(1..=depth).map(function).collect::<String>(), "%r = OpFunctionCall %void %f1; OpReturn")
}

#[test]
fn control_flow_and_calls_nest_deeply() {
    lower(&nest(1023)).unwrap();
    lower(&call_tree(8192, 1)).unwrap();
    assert_refused(&nest(8192), Limit, "control flow nests");
    assert_refused(&call_tree(8193, 1), Limit, "calls nest");
}

#[test]
fn a_function_may_have_very_many_blocks() {
    let module = Module::parse(&assemble(&Large::Loops.kernel(100_000))).unwrap();
    Importer::default().import(&module, &Options::default(), &mut Builder::default()).unwrap();
}

#[test]
fn inlining_cannot_explode() {
    assert_refused(&call_tree(60, 2), Limit, "with its calls inlined");
}

/// A kernel that loads a variable of the type `%t`, whole.
fn loading(types: &str, class: &str) -> String {
    let globals = format!("{types}; %to_t = OpTypePointer {class} %t; %v = OpVariable %to_t {class}");
    decorated("OpDecorate %v Binding 1", &globals, "%x = OpLoad %t %v; OpReturn")
}

#[test]
fn types_nest_up_to_the_limit() {
    let nested = |depth: usize| {
        let inner: String = (2..depth).map(|level| format!("%t{level} = OpTypeStruct %t{}; ", level - 1)).collect();
        loading(&format!("%t1 = OpTypeStruct %uint; {inner}%t = OpTypeStruct %t{}", depth - 1), "Private")
    };
    lower(&nested(255)).unwrap();
    assert_refused(&nested(256), Limit, "types nest");
}

#[test]
fn arrays_fit_their_memory() {
    let array =
        |words: u32, class| loading(&format!("%n = OpConstant %uint {words}; %t = OpTypeArray %uint %n"), class);
    for (most, class, words) in
        [(16384, "4", "shared memory"), (32768, "Private", "local variable"), (1024, "9", "push")]
    {
        lower(&array(most, class)).unwrap();
        assert_refused(&array(most + 1, class), Limit, words);
    }
    assert_refused(&array(u32::MAX, "Private"), Limit, "4 GiB");
    assert_refused(&array(4097, "StorageBuffer"), Limit, "4096 buffers");
    let types = "%n = OpConstant %uint 65537; %a = OpTypeArray %uint %n; %t = OpTypeStruct %a";
    assert_refused(&loading(types, "StorageBuffer"), Limit, "65536 scalars");
}

#[test]
fn empty_structs_count_too() {
    let types = "%n = OpConstant %uint 4000000000; %e = OpTypeStruct; %a = OpTypeArray %e %n; %t = OpTypeArray %a %n";
    assert_refused(&loading(types, "Private"), Limit, "instructions and scalars");
}

#[test]
fn a_workgroup_has_a_possible_size() {
    for size in ["1025 1 1", "8 0 8", "65536 65536 1"] {
        assert_refused(&kernel("", "OpReturn").replace("64 1 1", size), Limit, "a workgroup has from 1 to 1024");
    }
}
