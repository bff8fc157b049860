//! Names and source text stay text: they can neither drive a terminal nor forge a line.
#![cfg(unix)]

use wavelane_shapes::{assemble, kernel};

use crate::common::Folder;

/// Every way to start a line or a command, each before the word that must start none.
const EVIL: &str = "::forged\x1b[2J\u{9b}2J\x7f\u{202e}##[error]\rforged\u{85}forged\u{2028}forged\n::forged\nforged";

#[track_caller]
fn assert_harmless(folder: &Folder, arguments: &[&str]) -> String {
    let run = folder.run(arguments);
    let text = run.stdout + "\n" + &run.stderr;
    let is_unprintable =
        |c: char| c.is_control() && !matches!(c, '\n' | '\t') || ('\u{2028}'..='\u{202e}').contains(&c);
    let is_forged = |line: &str| line.trim_start().starts_with("::forged") || line.trim_start().starts_with("forged");
    assert!(
        run.status <= 2 && !text.contains(is_unprintable) && !text.lines().any(is_forged),
        "{arguments:?}:\n{text}"
    );
    // An annotation's message is not searched for commands, and a listing must keep the kernel's name.
    let is_safe = |line: &str| line.starts_with("::error") || !line.contains("##[");
    assert!(arguments[0] == "compile" || text.lines().all(is_safe), "{arguments:?}:\n{text}");
    text
}

fn assert_all_harmless(folder: &Folder, file: &str) {
    let commands = [
        "check --format text",
        "check --format json",
        "check --format sarif",
        "check --format github",
        "check --entry none",
        "check --spec none=1",
        "explain --format text",
        "explain --format json",
        "explain --format html",
        "regions --format text",
        "regions --format json",
        "regions --format dot",
        "regions --entry none",
        "stats --format text",
        "stats --format json",
        "compile -o - --emit ir",
        "compile -o - --emit asm",
        "compile -o - --emit mir",
        "compile -o - --entry none --emit ir",
        "run --buffer 0=zeros:512 --profile",
        "run --buffer 0=zeros:4",
        "run --buffer 0=zeros:512 --on interpreter",
        "run --buffer 0=zeros:512 --on interpreter --allow divergent-barrier",
        "run --on interpreter --entry none",
    ];
    for command in commands {
        assert_harmless(folder, &command.split(' ').chain([file]).collect::<Vec<_>>());
    }
}

#[test]
fn in_a_module() {
    let body = "OpLine %file 1 0; OpSelectionMerge %2 None; OpBranchConditional %odd %1 %2
        %1 = OpLabel; OpLine %file 2 0; OpControlBarrier %u2 %u2 %u0; OpStore %out %lane; OpBranch %2
        %2 = OpLabel; OpReturn";
    for source in ["", "OpSource 2 450 %file \"@\";"] {
        let names = format!(
            "%file = OpString \"@\"; {source} OpName %main \"@\"; OpName %index \"@\"; OpName %n \"@\"
            OpDecorate %n SpecId 0; OpDecorate %index"
        );
        let text = kernel("%n = OpSpecConstant %uint 1", body).replace("OpDecorate %index", &names);
        // The assembler would split the name at its white space, so it goes in afterwards.
        let placeholder = "?".repeat(EVIL.len());
        let mut module = assemble(&text.replace("\"main\"", "\"@\"").replace('@', &placeholder));
        while let Some(at) = module.windows(EVIL.len()).position(|window| window == placeholder.as_bytes()) {
            module[at..][..EVIL.len()].copy_from_slice(EVIL.as_bytes());
        }
        let folder = Folder::new();
        assert_all_harmless(folder.write("k.spv", module), "k.spv");
        let finding = &folder.run(&["check", "k.spv", "--format", "json"]).json_lines()[0];
        assert_eq!((&finding["source"], &finding["entry"]), (&EVIL.into(), &EVIL.into()));
    }
}

#[test]
fn in_a_file_name_and_in_wgsl() {
    let (name, comment) = (format!("{EVIL}.wgsl"), EVIL.replace(['\n', '\r'], ""));
    for statement in ["if i < 3 { workgroupBarrier(); data[i] = i; }", "nonsense;"] {
        let folder = Folder::new();
        folder.write(&name, crate::kernels::kernel(&format!("{statement} /* {comment} */")));
        assert_all_harmless(&folder, &name);
        assert_all_harmless(folder.write(&format!("{EVIL}.hlsl"), ""), ".");
    }
}

#[test]
fn in_llvm_ir() {
    let text = format!(
        "target triple = \"amdgcn\"\ndefine void @\"{EVIL}\"(i1 %\"{EVIL}.\") {{\n\"{EVIL}\":\n\
         br i1 %\"{EVIL}.\", label %a, label %b\na:\nbr label %b\nb:\nret void\n}}"
    );
    let folder = Folder::new();
    folder.write("a.ll", &text).write("b.ll", text.replacen(".\"", "!\"", 1));
    for flag in ["--format=text", "--format=json", "--dump"] {
        assert!(assert_harmless(&folder, &["explain", "a.ll", flag]).to_lowercase().contains("divergent"));
        assert!(assert_harmless(&folder, &["explain", "b.ll", flag]).contains("error: b.ll"));
    }
}

#[test]
#[ignore = "needs glslang"]
fn in_a_tools_messages() {
    let (folder, name) = (Folder::new(), format!("{EVIL}.comp"));
    folder.write(&name, "#version 450\nvoid main() { nonsense; }");
    assert!(assert_harmless(&folder, &["check", &name]).contains("nonsense"));
}
