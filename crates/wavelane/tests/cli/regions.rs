//! `regions`, and what every command owes to deep and unusual control flow.

use serde_json::json;
use wavelane_shapes::{BUFFER_BYTES, assemble, kernel, mutate, nest, random, seeds};

use crate::common::Folder;

const SEARCH: &str = "\
@group(0) @binding(0) var<storage, read_write> data: array<u32>;
@compute @workgroup_size(64)
fn main(@builtin(local_invocation_index) lane: u32, @builtin(workgroup_id) group: vec3u) {
    if group.x > 3 {
        if lane > 7 { data[0] = 1; }
    }
    data[1] = 2;
}";

/// A loop at %1 with a selection at %2, from which %3 breaks.
fn search() -> Vec<u8> {
    let body = "OpBranch %1; %1 = OpLabel; OpLoopMerge %6 %5 257 4; OpBranch %2
        %2 = OpLabel; OpSelectionMerge %4 Flatten; OpBranchConditional %odd %3 %4; %3 = OpLabel; OpBranch %6
        %4 = OpLabel; OpBranch %5; %5 = OpLabel; OpBranchConditional %true %6 %1; %6 = OpLabel; OpReturn";
    assemble(&kernel("", body))
}

#[test]
fn the_tree_has_source_lines_and_uniformity() {
    let text = Folder::new().write("a.wgsl", SEARCH).run(&["regions", "a.wgsl"]).output();
    let lines: Vec<_> = text.lines().collect();
    assert_eq!((lines[0], lines.len()), ("a.wgsl: function main", 3), "{text}");
    assert!(
        lines[1].starts_with("  selection %")
            && lines[1].ends_with("uniform per workgroup  a.wgsl:4  if group.x > 3 {")
    );
    assert!(lines[2].starts_with("    selection %") && lines[2].contains(" divergent "), "{text}");
    let text = Folder::new().write("a.spv", search()).run(&["regions", "a.spv"]).output();
    let expected = "\
a.spv: function main
  loop %1, merge %6, continue %5 [Unroll|PartialCount 4]
    selection %2, merge %4 [Flatten]                      divergent
      %3: break to %6
    continue construct %5
      %5: break to %6, or back to %1                      uniform
";
    assert_eq!(text, expected);
}

#[test]
fn json_has_each_region_and_branch() {
    let run = Folder::new().write("a.spv", search()).run(&["regions", "a.spv", "--format", "json"]);
    let [function] = &run.json_lines()[..] else { panic!("{run:?}") };
    assert_eq!((&function["file"], &function["function"]), (&json!("a.spv"), &json!("main")));
    let region = |index: usize| {
        json!(["kind", "header", "merge", "continue", "control", "parent"].map(|key| &function["regions"][index][key]))
    };
    assert_eq!(region(0), json!(["loop", 1, 6, 5, "Unroll|PartialCount 4", null]));
    assert_eq!(region(1), json!(["selection", 2, 4, null, "Flatten", 1]));
    assert_eq!(function["branches"][0]["uniformity"], "divergent");
    assert_eq!(
        function["branches"][1]["edges"],
        json!([{"kind": "break", "target": 6}, {"kind": "back", "target": 1}])
    );
}

#[test]
fn dot_nests_its_clusters_and_keeps_names_as_text() {
    let folder = Folder::new();
    let text = folder.write("a&b.spv", search()).run(&["regions", "a&b.spv", "--format", "dot"]).output();
    let depth_at = |part: &str| {
        let before = &text[..text.find(part).expect(part)];
        before.matches('{').count() - before.matches('}').count()
    };
    assert_eq!(
        ["b1 [", "b3 [", "b4 [", "b5 [", "b6 [", "b3 -> b6 [label=\"break\"]"].map(depth_at),
        [3, 4, 3, 4, 2, 2]
    );
    assert!(text.starts_with("digraph \"a&amp;b.spv\" {"));
    let named = kernel("", "OpReturn").replace("\"main\"", r#""x"]\N""#);
    let text = folder.write("a.spv", assemble(&named)).run(&["regions", "a.spv", "--format", "dot"]).output();
    assert!(text.contains(r#"label="function x\"]\\N";"#), "{text}");
}

#[test]
fn mlir_yields_a_flag_for_a_break() {
    let text = Folder::new().write("a.spv", search()).run(&["regions", "a.spv", "--format", "mlir"]).output();
    assert!(text.contains("spirv.mlir.loop control(Unroll) {"), "{text}");
    let (before, _) = text.split_once(" = spirv.mlir.selection control(Flatten) -> i1 {").expect(&text);
    let flag = before.rsplit(' ').next().unwrap();
    assert!(text.contains(&format!("spirv.BranchConditional {flag}, ^merge6, ")), "{text}");
}

#[test]
fn mlir_names_what_the_dialect_lacks() {
    let module = assemble(&kernel("", "%x = OpAtomicLoad %uint %out %u1 %u0; OpReturn"));
    let error = Folder::new().write("a.spv", module).run(&["regions", "a.spv", "--format", "mlir"]).failure();
    assert_eq!(error, "error: a.spv: MLIR's spirv dialect has no OpAtomicLoad\n");
}

#[test]
fn a_name_cannot_forge_a_line_of_a_refusal() {
    let module = assemble(&kernel("OpExtension \"x\\nerror:\\sforged\"", "OpReturn"));
    let error = Folder::new().write("a.spv", module).run(&["regions", "a.spv", "--format", "mlir"]).failure();
    assert!(error.contains("has no extension x") && error.lines().count() == 1, "{error}");
}

#[test]
fn only_a_kernel_may_do_without_merges_and_its_cycles_are_shown() {
    let body = "OpBranch %1; %1 = OpLabel; OpBranchConditional %odd %2 %3; %2 = OpLabel; OpBranch %3
        %3 = OpLabel; OpBranchConditional %odd %2 %4; %4 = OpLabel; OpBranchConditional %odd %1 %5; %5 = OpLabel; OpReturn";
    let (folder, shader) = (Folder::new(), kernel("", body));
    folder.write("shader.spv", assemble(&shader)).write("cl.spv", assemble(&shader.replace("Shader", "Kernel")));
    let error = folder.run(&["regions", "shader.spv"]).failure();
    assert!(error.starts_with("error: shader.spv: invalid control flow: block %1 ends in a choice"), "{error}");
    let function = &folder.run(&["regions", "cl.spv", "--format", "json"]).json_lines()[0];
    let (outer, inner) = (&function["cycles"][0], &function["cycles"][1]);
    assert_eq!(*outer, json!({"header": 1, "entries": [1], "irreducible": false, "parent": null}));
    assert!([json!([2, 3]), json!([3, 2])].contains(&inner["entries"]) && inner["irreducible"] == true, "{inner}");
    assert_eq!((&inner["parent"], &function["branches"][0]["uniformity"]), (&json!(1), &json!("divergent")));
    assert!(folder.run(&["regions", "cl.spv"]).output().contains("\n    irreducible cycle, entries %"));
    assert!(folder.run(&["explain", "cl.spv"]).output().contains("divergent"));
}

#[test]
fn an_entry_point_brings_only_what_it_calls() {
    let source = "fn used() {} fn other() {}
        @compute @workgroup_size(1) fn first() { used(); } @compute @workgroup_size(1) fn second() { other(); }";
    let run = Folder::new().write("a.wgsl", source).run(&["regions", "a.wgsl", "--entry", "first", "--format", "json"]);
    assert_eq!(run.json_lines().iter().map(|line| &line["function"]).collect::<Vec<_>>(), ["used", "first"]);
}

/// What a kernel leaves in its buffer.
fn output(folder: &Folder, file: &str, engine: &str) -> Vec<u8> {
    let buffer = format!("0=zeros:{BUFFER_BYTES}");
    folder.run(&["run", file, "--on", engine, "--groups", "1", "--buffer", &buffer, "--save", "0=out"]).output();
    std::fs::read(folder.path("out")).unwrap()
}

#[test]
fn every_command_takes_the_deepest_nest_that_spirv_allows() {
    let folder = Folder::new();
    folder.write("a.spv", assemble(&nest(1023)));
    assert!(folder.run(&["regions", "a.spv"]).output().contains("(1023) switch"));
    for command in
        ["regions --format json", "regions --format dot", "regions --format mlir", "check", "explain", "stats"]
    {
        let run = folder.run(&command.split(' ').chain(["a.spv"]).collect::<Vec<_>>());
        assert!(run.status == 0 && !run.stderr.contains("note:"), "{command}: {}", run.stderr);
    }
    for engine in ["interpreter", "emulator"] {
        assert_eq!(output(&folder, "a.spv", engine)[..256], [0, 0, 0, 0, 7, 0, 0, 0].repeat(32));
    }
}

#[test]
fn every_legal_shape_compiles_to_its_meaning() {
    let folder = Folder::new();
    for seed in 0..20 {
        folder.write("a.spv", assemble(&random(seed)));
        assert!(output(&folder, "a.spv", "emulator") == output(&folder, "a.spv", "interpreter"), "seed {seed}");
    }
}

#[test]
#[ignore = "needs spirv-as and ../shared"]
fn outside_tests_compile_unless_they_are_out_of_scope() {
    let (folder, mut compiled) = (Folder::new(), 0);
    let tests = concat!(env!("CARGO_MANIFEST_DIR"), "/../../../shared/outside/spirv-tests");
    for row in std::fs::read_to_string(format!("{tests}/MANIFEST.tsv")).unwrap().lines().skip(1) {
        let path = format!("{tests}/{}", row.split('\t').next().unwrap());
        if std::fs::read_to_string(&path).unwrap().contains("OpEntryPoint GLCompute") {
            let run = folder.run(&["compile", &path, "--language", "spvasm", "-o", "out"]);
            let is_out_of_scope = |what| run.stderr.contains(&format!("not supported: {what}"));
            assert!(run.status == 0 || ["cooperative", "ray"].into_iter().any(is_out_of_scope), "{run:?}");
            compiled += usize::from(run.status == 0);
        }
    }
    assert!(compiled >= 20, "only {compiled} compile");
}

#[test]
fn a_constant_that_comes_before_its_type_is_survived() {
    let globals = "%early = OpConstantNull %wide; %wide = OpTypeArray %uint %u15; %pair = OpTypeStruct %wide
        %late = OpConstantComposite %pair %early";
    let run = Folder::new().write("a.spv", assemble(&kernel(globals, "OpReturn"))).run(&["regions", "a.spv"]);
    assert_eq!(run.output(), "a.spv: function main\n");
}

/// `WAVELANE_FUZZ_MODULES` may name a folder of more modules to damage.
#[test]
fn damaged_modules_get_an_answer_in_every_format() {
    let corpus =
        std::env::var("WAVELANE_FUZZ_MODULES").into_iter().flat_map(|folder| std::fs::read_dir(folder).unwrap());
    let mut modules = vec![search(), assemble(&random(2)), assemble(&random(3).replace("Shader", "Kernel"))];
    modules.extend(corpus.map(|entry| std::fs::read(entry.unwrap().path()).unwrap()));
    for batch in seeds(0..150).collect::<Vec<_>>().chunks(150) {
        let folder = Folder::new();
        for &seed in batch {
            folder.write(&format!("{seed}.spv"), mutate(&modules[seed as usize % modules.len()], seed));
        }
        for format in ["text", "json", "dot", "mlir"] {
            let run = folder.run(&["regions", ".", "--format", format]);
            assert!(run.status == 2 && !run.stdout.is_empty(), "from seed {}, {format}: {}", batch[0], run.stderr);
        }
    }
}

#[test]
fn mlir_takes_no_address_of_the_struct_that_naga_wraps() {
    let source = "struct Params { count: u32, lane: u32 }
        @group(0) @binding(0) var<uniform> params: Params;
        @group(0) @binding(1) var<storage, read_write> data: u32;
        @compute @workgroup_size(1) fn main() { data = params.count; }";
    let mlir = |source: &str| Folder::new().write("k.wgsl", source).run(&["regions", "k.wgsl", "--format", "mlir"]);
    let text = mlir(source).output();
    let results =
        text.lines().filter(|line| line.contains("spirv.AccessChain")).filter_map(|it| it.split("-> ").nth(1));
    assert_eq!(results.map(|ty| ty.starts_with("!spirv.ptr<i32")).collect::<Vec<_>>(), [true, true], "{text}");
}
