//! Each broken rule of structure gets an error that names the blocks and the rule.

use wavelane_spirv::ErrorKind;

/// Blocks are written `N: ...`, and `%9` returns.
#[track_caller]
fn assert_breaks(body: &str, expected: &[&str]) {
    let block = |text: &str| match text.split_once(':') {
        Some((label, rest)) => format!("%{} = OpLabel; {rest}\n", label.trim()),
        None => format!("{text}\n"),
    };
    let body: String = body.split('|').chain(["9: OpReturn"]).map(block).collect();
    let error = crate::tree(&body.replace("If ", "OpBranchConditional %odd ")).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Structure, "{error}");
    assert!(error.offset().is_some() && expected.iter().all(|part| error.to_string().contains(part)), "{error}");
}

#[test]
fn a_choice_needs_a_merge() {
    assert_breaks("If %2 %3 | 2: OpBranch %9 | 3: OpBranch %9", &["%1 ", "%2 and %3", "must be structured"]);
    assert_breaks("OpSwitch %lane %9", &["%1 ends in a switch", "must be structured"]);
    assert_breaks("OpSelectionMerge %9 None; OpBranch %9", &["%1 has OpSelectionMerge before OpBranch"]);
}

#[test]
fn a_cycle_needs_a_loop_header() {
    assert_breaks("OpBranch %2 | 2: If %1 %9", &["%2 branches to %1", "OpLoopMerge"]);
    assert_breaks("If %entry %9", &["%1 branches", "the entry block"]);
}

#[test]
fn a_loop_has_one_back_edge_from_its_continue_construct() {
    let head = "OpLoopMerge %9 %3 None; OpBranch %2";
    assert_breaks(&format!("{head} | 2: If %1 %3 | 3: OpBranch %1"), &["%2 branches to %1", "starts at %3"]);
    assert_breaks(
        &format!("{head} | 2: OpBranch %3 | 3: If %1 %4 | 4: OpBranch %1"),
        &["%4", "as %3", "one back edge"],
    );
    assert_breaks(&format!("{head} | 2: OpBranch %3 | 3: OpUnreachable"), &["loop at %1", "one back edge"]);
    assert_breaks(&format!("{head} | 2: OpBranch %3 | 3: If %9 %4 | 4: OpBranch %1"), &["%3 leaves the continue"]);
}

#[test]
fn a_block_merges_one_header() {
    assert_breaks(
        "OpSelectionMerge %9 None; If %2 %9 | 2: OpSelectionMerge %9 None; If %3 %9 | 3: OpBranch %9",
        &["%9 is the merge block of the selection at %2", "selection at %1", "only one such role"],
    );
}

#[test]
fn only_the_innermost_loop_can_be_left() {
    let body = |exit| {
        format!(
            "OpLoopMerge %9 %6 None; OpBranch %2 | 2: OpLoopMerge %5 %4 None; OpBranch %3 | 3: If {exit} %4
            | 4: If %2 %5 | 5: OpBranch %6 | 6: OpBranch %1"
        )
    };
    assert_breaks(&body("%9"), &["%3 branches to %9", "the loop at %1", "leave only the innermost"]);
    assert_breaks(&body("%6"), &["%3 branches to %6", "continue only the innermost"]);
}

#[test]
fn a_construct_is_entered_at_its_header() {
    assert_breaks(
        "OpSelectionMerge %9 None; If %2 %5 | 2: OpSelectionMerge %4 None; If %3 %4 | 3: OpBranch %4 | 4: OpBranch %9
        | 5: OpBranch %3",
        &["%3", "selection at %2"],
    );
}

#[test]
fn fall_through_is_one_to_one_and_in_order() {
    let head = "OpSelectionMerge %9 None; OpSwitch %lane %9 0 %2 1 %3 2 %4";
    assert_breaks(&format!("{head} | 2: If %3 %4 | 3: OpBranch %9 | 4: OpBranch %9"), &["%2", "to only one other"]);
    assert_breaks(&format!("{head} | 2: OpBranch %4 | 3: OpBranch %4 | 4: OpBranch %9"), &["%4", "only one case can"]);
    assert_breaks(
        &format!("{head} | 2: OpBranch %4 | 3: OpBranch %9 | 4: OpBranch %9"),
        &["%2", "%4", "after the other"],
    );
}
