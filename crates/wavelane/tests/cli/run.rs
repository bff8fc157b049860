//! `run`, from source text to results.

use crate::common::Folder;
use crate::kernels::{ENGINES, PRIMES, assert_has, folder_with, words};

const RUN_PRIMES: [&str; 6] = ["run", "primes.wgsl", "--groups", "16", "--buffer", "0=zeros:8"];

#[test]
fn the_example_counts_primes_on_every_machine() {
    let folder = Folder::new();
    folder.write("primes.wgsl", PRIMES);
    let machines = [("gfx1100", "32"), ("gfx1100", "64"), ("gfx1030", "32"), ("gfx1201", "32"), ("gfx942", "64")];
    for (target, wave) in machines {
        let shown = folder.run(&[&RUN_PRIMES[..], &["--target", target, "--wave", wave]].concat()).output();
        assert_has(&shown, &["2 x u32 [172, 1021]", &format!("for {target} wave{wave}"), "VGPRs", "of lanes active"]);
    }
    for wave in ["8", "16", "32", "64"] {
        let shown = folder.run(&[&RUN_PRIMES[..], &["--on", "interpreter", "--wave", wave]].concat()).output();
        assert_has(&shown, &["2 x u32 [172, 1021]", &format!("in subgroups of {wave}")]);
    }
}

#[test]
fn the_readme_shows_what_its_first_command_prints() {
    let (_, example) = include_str!("../../../../README.md").split_once("$ cargo run -- ").unwrap();
    let (command, shown) = example.split_once("\n\n").unwrap().0.split_once('\n').unwrap();
    let command = command.replace("examples/", "");
    let printed = Folder::new().write("primes.wgsl", PRIMES).run(&command.split(' ').collect::<Vec<_>>()).output();
    assert_eq!(printed.trim_end(), shown);
}

#[test]
fn the_profile_blames_the_line_where_lanes_idle() {
    let folder = Folder::new();
    let shown = folder.write("primes.wgsl", PRIMES).run(&[&RUN_PRIMES[..], &["--profile"]].concat()).output();
    assert_has(&shown, &["vector ALU", "scalar ALU"]);
    let costliest = shown.lines().skip_while(|line| !line.contains("share of idling")).nth(1).unwrap();
    assert_has(costliest, &["primes.wgsl:13", "if number % divisor == 0u {"]);
    let stalls =
        shown.lines().skip_while(|line| !line.starts_with("estimate: ")).find(|line| line.contains("primes.wgsl"));
    assert_has(stalls.unwrap(), &["primes.wgsl:13", "alu"]);
}

#[test]
fn wgsl_keeps_its_bounds_checks_and_zeroed_memory() {
    for engine in ENGINES {
        let folder = folder_with("if i == 0u { data[1000u + data[0]] = tile[data[1] + 5000u] + 7u; }");
        folder.run(&["run", "k.wgsl", "--on", engine, "--buffer", "0=zeros:12", "--save", "0=out.bin"]).output();
        assert_eq!(words(&folder, "out.bin"), [0, 0, 7]);
    }
}

#[test]
fn workgroups_span_three_axes() {
    let source = "@group(0) @binding(0) var<storage, read_write> data: array<u32>;
        @compute @workgroup_size(2, 1, 2)
        fn main(@builtin(global_invocation_id) id: vec3u, @builtin(num_workgroups) groups: vec3u) {
            data[(id.z * groups.y + id.y) * groups.x * 2u + id.x] = id.z * 100u + id.y * 10u + id.x;
        }";
    let expected: Vec<_> = (0..48).map(|index| index / 12 * 100 + index / 4 % 3 * 10 + index % 4).collect();
    for engine in ENGINES {
        let folder = Folder::new();
        let flags = ["--groups", "2,3,2", "--buffer", "0=zeros:192", "--save", "0=out.bin", "--quiet"];
        let shown =
            folder.write("k.wgsl", source).run(&[&["run", "k.wgsl", "--on", engine], &flags[..]].concat()).output();
        assert_eq!((words(&folder, "out.bin"), shown.as_str()), (expected.clone(), ""));
    }
}

#[test]
fn an_emulated_fault_names_its_place_and_leaves_the_output_whole() {
    let folder = folder_with("while data[0] == 0u { data[1] += 1u; }");
    folder.write("out.bin", 5u32.to_le_bytes());
    let run = folder.run(&["run", "k.wgsl", "--buffer", "0=zeros:8", "--save", "0=out.bin", "--step-limit", "500"]);
    assert_eq!(run.status, 1, "{run:?}");
    assert_has(&run.stderr, &["k.wgsl: kernel `main`, workgroup (0, 0, 0)", "500", "k.wgsl:5"]);
    assert_eq!(words(&folder, "out.bin"), [5]);
}
