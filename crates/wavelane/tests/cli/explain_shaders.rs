use crate::common::Folder;

const KERNEL: &str = "\
@group(0) @binding(0) var<storage, read_write> data: array<u32>;
@compute @workgroup_size(64)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) t: u32) {
    var row = group.x; // </code><script>alert(1)</script>
    var i = 0u;
    while i < t {
        i++;
    }
    data[row] = i;
}
";

#[test]
fn text_gives_each_line_its_scopes_and_reasons() {
    let text = Folder::new().write("k.wgsl", KERNEL).run(&["explain", "k.wgsl"]).output();
    for expected in [
        "4 uniform   workgroup |     var row = group.x;",
        "^ row: `group.x` is uniform per workgroup, but not per dispatch",
        "7 divergent uniform   |         i++;",
        "9 uniform   divergent |     data[row] = i;",
        "`i` changes in the loop, and is read after it",
    ] {
        assert!(text.contains(expected), "{expected}\n{text}");
    }
}

#[test]
fn json_lists_divergent_values_branches_and_temporal_uses() {
    let objects = Folder::new().write("k.wgsl", KERNEL).run(&["explain", "k.wgsl", "--format", "json"]).json_lines();
    let [main] = &objects[..] else { panic!("{objects:?}") };
    let count = |key: &str| main[key].as_array().unwrap().len();
    assert_eq!((count("divergent_values"), count("divergent_terminators"), count("temporal")), (3, 1, 1), "{main}");
    assert!(main["function"] == "main" && main["analysis_us"].is_f64());
}

#[test]
fn the_page_is_self_contained_escapes_the_source_and_has_a_panel_for_each_link() {
    let page = Folder::new().write("<k>.wgsl", KERNEL).run(&["explain", "<k>.wgsl", "--format", "html"]).output();
    assert!(!page.contains("<script") && !page.contains("<k>") && page.contains("&lt;script&gt;"));
    let links: Vec<_> = page.split("href=\"").skip(1).map(|rest| rest.split('"').next().unwrap()).collect();
    assert!(links.len() >= 4);
    for link in links {
        assert!(page.contains(&format!("id=\"{}\"", link.strip_prefix('#').unwrap())), "{link}");
    }
}

#[test]
fn a_module_without_source_is_listed_by_instruction() {
    let module = include_bytes!("../../../wavelane-check/tests/seeds/derivatives.spv");
    let text = Folder::new().write("plain.spv", module).run(&["explain", "plain.spv"]).output();
    assert!(text.contains("function clip") && text.contains("primitive | ") && text.contains("glslang -g"), "{text}");
}

#[test]
fn a_barrier_names_the_branch_that_keeps_lanes_from_it() {
    let kernel = KERNEL.replace("data[row] = i;", "if data[t] == 0 { return; }\nworkgroupBarrier();\ndata[t] = 1;");
    let text = Folder::new().write("k.wgsl", kernel).run(&["explain", "k.wgsl"]).output();
    let reason = text.lines().find(|line| line.contains("^ arrival:")).expect(&text);
    assert!(reason.contains("different ways here (line 9); `t` differs"), "{text}");
}
