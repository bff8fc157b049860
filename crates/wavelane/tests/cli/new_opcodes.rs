//! Instructions that are newer than the `spirv` crate, or than Wavelane.

use wavelane_shapes::{assemble, kernel};

use crate::common::{Folder, Run};

const CHECK: &[&str] = &["check", "k.spv"];
const COMPILE: &[&str] = &["compile", "k.spv", "-o", "out"];
const INTERPRET: &[&str] = &["run", "k.spv", "--on", "interpreter", "--buffer", "0=zeros:512"];
const BARRIER: &str = "OpControlBarrier %u2 %u2 %u0";

fn run(globals: &str, body: &str, command: &[&str]) -> Run {
    let text = kernel(globals, body).replace("OpMemoryModel", "OpExtension \"SPV_NEW_thing\"; OpMemoryModel");
    Folder::new().write("k.spv", assemble(&text)).run(command)
}

fn when(condition: &str, arm: &str) -> String {
    format!("OpSelectionMerge %2 None; OpBranchConditional {condition} %1 %2; %1 = OpLabel; {arm}; %2 = OpLabel")
}

#[test]
fn an_abort_ends_a_block_and_leaves_nobody_waiting() {
    let body = |arm: &str| format!("{}; {BARRIER}; OpReturn", when("%odd", arm));
    assert_eq!(run("", &body("Op5121 %uint %u0"), CHECK).output(), "");
    assert_eq!(run("", &body("OpReturn"), CHECK).status, 1);
    assert!(run("", "Op5121 %uint %u0", &["explain", "k.spv"]).output().contains("OpAbortKHR %uint"));

    let hangs_first = when("%odd", &format!("{BARRIER}; Op5121 %uint %u0")) + "; OpReturn";
    assert_eq!(run("", &hangs_first, CHECK).status, 1);

    let helper = "%fail = OpFunction %void None %signature; %9 = OpLabel; Op5121 %uint %u0; OpFunctionEnd";
    assert_eq!(run(helper, &body("%8 = OpFunctionCall %void %fail; OpBranch %2"), CHECK).output(), "");
}

#[test]
fn a_refusal_names_the_instruction_and_its_extension() {
    let unknown = "unknown opcode 9000 (presumably from SPV_NEW_thing)";
    let extract = "OpBitcastExtractEXT (from SPV_EXT_ocp_microscaling_types)";
    for (globals, body, name, also_in_check) in [
        ("", "Op5121 %uint %u0", "OpAbortKHR (from SPV_KHR_abort)", false),
        ("", "%7 = Op4195 %uint %u1 %u1; OpStore %out %7; OpReturn", extract, false),
        ("%7 = Op5158 %uint", "OpStore %out %7; OpReturn", "OpPoisonKHR (from SPV_KHR_poison_freeze)", false),
        ("", "%7 = Op9000 %uint %u1; OpStore %out %7; OpReturn", unknown, false),
        // As a terminator, a constant, a type, and a part of a type.
        ("", "Op9000 %u1", unknown, true),
        ("%7 = Op9000 %uint", "OpStore %out %7; OpReturn", unknown, true),
        ("Op9000 %7", "%8 = OpUndef %7; OpReturn", unknown, true),
        ("Op9000 %7; %8 = OpTypeStruct %7", "%9 = OpUndef %8; OpReturn", unknown, true),
    ] {
        for command in [COMPILE, INTERPRET].into_iter().chain(also_in_check.then_some(CHECK)) {
            let error = run(globals, &format!("{BARRIER}; {body}"), command).failure();
            assert!(error.contains(name) && !error.contains("damaged"), "{body}, {command:?}: {error}");
        }
    }
}

#[test]
fn a_finding_names_the_extension_behind_a_guess() {
    for (opcode, extension) in [(5159, "SPV_KHR_poison_freeze"), (9000, "SPV_NEW_thing")] {
        let branch = when("%7", &format!("{BARRIER}; OpBranch %2"));
        let run = run("", &format!("%7 = Op{opcode} %bool %true; {branch}; OpReturn"), CHECK);
        assert!(run.status == 1 && run.stdout.contains(extension), "{run:?}");
    }
}
