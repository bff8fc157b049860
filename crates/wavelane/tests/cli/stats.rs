//! `stats`, and its comparison with a saved run.

use crate::common::Folder;
use crate::kernels::{assert_has, folder_with, kernel};

/// Keeps 40 loaded words alive across a barrier.
fn hungry() -> String {
    let loads: String = (0..40).map(|n| format!("let v{n} = data[i * 64u + {n}u];\n")).collect();
    let stores: String = (0..40).map(|n| format!("data[i + {n}u * 64u] = v{n};\n")).collect();
    kernel(&format!("{loads}storageBarrier();\n{stores}"))
}

fn save(folder: &Folder) {
    folder.write("saved.jsonl", folder.run(&["stats", ".", "--format", "json"]).output());
}

#[test]
fn json_has_the_figures() {
    let folder = folder_with("tile[i] = i; workgroupBarrier(); data[i] = tile[63u - i];");
    let rows = folder.run(&["stats", "k.wgsl", "--format", "json", "--repeat", "2"]).json_lines();
    let [row] = &rows[..] else { panic!("{rows:?}") };
    assert_eq!((row["file"].as_str(), row["entry"].as_str()), (Some("k.wgsl"), Some("main")));
    assert_eq!(["lds_bytes", "scratch_bytes", "waves_per_simd"].map(|key| row[key].as_u64().unwrap()), [256, 0, 16]);
    for key in ["compile_us", "instructions", "code_bytes", "vgprs", "sgprs"] {
        assert!(row[key].as_f64().unwrap() > 0.0, "{key}");
    }
}

#[test]
fn one_bad_file_does_not_stop_the_others() {
    let folder = folder_with("data[i] = i;");
    let run = folder.write("bad.wgsl", "fn (").run(&["stats", ".", "--format", "json"]);
    let rows = run.json_lines();
    assert_eq!((run.status, rows.len()), (2, 2));
    assert!(rows[0]["error"].is_string() && rows[1]["vgprs"].is_u64(), "{rows:?}");
}

#[test]
fn more_registers_fail_the_comparison_and_fewer_pass() {
    let folder = folder_with("data[i] = i;");
    let compare = || folder.run(&["stats", "k.wgsl", "--compare", "saved.jsonl"]);
    save(&folder);
    assert_eq!(compare().status, 0);

    folder.write("k.wgsl", hungry());
    let worse = compare();
    assert_eq!(worse.status, 1, "{worse:?}");
    assert_has(&worse.stdout, &["vgprs went from", "which is worse"]);
    assert_has(&worse.stderr, &["1 of 1 kernel got worse"]);

    save(&folder);
    folder.write("k.wgsl", kernel("data[i] = i;"));
    assert_has(&compare().output(), &["vgprs went from"]);
}

#[test]
fn a_saved_run_that_cannot_be_compared_is_an_error() {
    let folder = folder_with("data[i] = i;");
    save(&folder);
    let saved = std::fs::read_to_string(folder.path("saved.jsonl")).unwrap();
    folder.write("other.wgsl", kernel("")).write("empty.jsonl", "");
    folder.write("later.jsonl", saved.replace("\"version\":1", "\"version\":2"));
    let cases = [
        (&["k.wgsl", "--wave", "64", "--compare", "saved.jsonl"][..], "saved for wave 32"),
        (&["other.wgsl", "--compare", "saved.jsonl"], "none of these files"),
        (&["k.wgsl", "--compare", "empty.jsonl"], "holds no figures"),
        (&["k.wgsl", "--compare", "k.wgsl"], "not from `stats --format json`"),
        (&["k.wgsl", "--compare", "later.jsonl"], "saved for version 2"),
    ];
    for (flags, cause) in cases {
        assert_has(&folder.run(&[&["stats"], flags].concat()).failure(), &[cause]);
    }
}

#[test]
fn a_folder_gives_a_row_for_each_compute_entry_point() {
    let folder = folder_with("data[i] = i;");
    folder.write("k.wgsl", kernel("data[i] = i;") + "@compute @workgroup_size(1) fn clear() { data[0] = 0; }");
    folder.write("paint.wgsl", "@fragment fn main() -> @location(0) vec4f { return vec4f(1); }");
    let run = folder.run(&["stats", ".", "--format", "json"]);
    assert_eq!(run.json_lines().iter().map(|row| row["entry"].clone()).collect::<Vec<_>>(), ["main", "clear"]);
    assert_has(&run.stderr, &["paint.wgsl: skipped"]);
    save(&folder);
    assert_has(&folder.run(&["stats", ".", "--compare", "saved.jsonl"]).output(), &["k.wgsl (main)", "k.wgsl (clear)"]);
    assert_has(&folder.run(&["stats", "paint.wgsl"]).failure(), &["Fragment"]);
}
