//! The word reader, on whole and on damaged modules.

use wavelane_shapes::{assemble, kernel, mutate, random};
use wavelane_spirv::spirv::Decoration;
use wavelane_spirv::{ErrorKind, Module};

#[test]
fn both_byte_orders_read_alike() {
    let bytes = assemble(&random(0));
    let swapped: Vec<_> = bytes.chunks(4).flat_map(|word| word.iter().rev()).copied().collect();
    assert_eq!(Module::parse(&swapped).unwrap().words(), Module::parse(&bytes).unwrap().words());
}

#[test]
fn a_module_that_is_cut_anywhere_is_refused() {
    let bytes = assemble(&kernel("", "OpReturn"));
    let entry_point = bytes.windows(4).position(|word| word == [15, 0, 6, 0]).unwrap();
    // What comes before the entry point is a whole module, with nothing in it.
    for length in (0..bytes.len()).filter(|&length| length != entry_point) {
        assert!(Module::parse(&bytes[..length]).is_err(), "{length} bytes");
    }
}

#[test]
fn the_header_is_checked() {
    let with_word = |index: usize, word: u32| {
        let mut bytes = assemble(&kernel("", "OpReturn"));
        bytes[4 * index..][..4].copy_from_slice(&word.to_le_bytes());
        Module::parse(&bytes).unwrap_err()
    };
    assert_eq!(with_word(0, 7).kind(), ErrorKind::NotSpirv);
    assert_eq!(with_word(1, 0x1_0700).to_string(), "unsupported SPIR-V: version 1.7 is not 1.0 to 1.6");
    assert!(with_word(3, u32::MAX).to_string().contains("the id bound 4294967295"));
    assert!(with_word(3, 10).to_string().contains("ids run from 1 to 9"));
    assert!(with_word(5, 17).to_string().contains("word count of 0 (at word 5)"));
}

#[test]
fn damage_is_named() {
    for (body, expected) in [
        ("%7 = OpUndef %uint; %7 = OpUndef %uint; OpReturn", "OpUndef defines %7 a second time"),
        ("OpBranch %7", "OpBranch names %7, which is not a block of its function"),
        ("%7 = OpLabel; OpReturn", "has no terminator"),
        ("OpReturn; OpStore %out %u0", "OpStore is outside a block"),
        ("OpBranchConditional %odd %7; %7 = OpLabel; OpReturn", "OpBranchConditional has too few operands"),
        ("OpSelectionMerge %7 None; OpStore %out %u0; OpReturn", "between a merge instruction and its branch"),
    ] {
        let error = Module::parse(&assemble(&kernel("", body))).unwrap_err();
        assert!(error.kind() == ErrorKind::Damaged && error.to_string().contains(expected), "{error}");
    }
}

#[test]
fn decoration_groups_reach_their_targets() {
    let globals =
        "OpDecorate %5 Offset 12; %5 = OpDecorationGroup; OpGroupDecorate %5 %6; OpGroupMemberDecorate %5 %7 1";
    let module = Module::parse(&assemble(&kernel(globals, "OpReturn"))).unwrap();
    assert_eq!(module.decoration(6, Decoration::Offset), Some(12));
    assert_eq!(
        [0, 1].map(|member| module.member_decorations(7, member).next().map(|it| (it.kind, it.operands[0]))),
        [None, Some((Some(Decoration::Offset), 12))]
    );
}

#[test]
fn whatever_survives_damage_has_a_tree_that_holds_together() {
    let (mut refused, mut recovered) = (0, 0);
    for kernel in 0..6 {
        let whole = assemble(&random(kernel));
        for seed in 0..100 {
            let trees = Module::parse(&mutate(&whole, seed)).and_then(|module| {
                module.function_ids().map(|id| module.region_tree(id)).collect::<Result<Vec<_>, _>>()
            });
            refused += usize::from(trees.is_err());
            for tree in trees.unwrap_or_default() {
                recovered += 1;
                for (position, block) in (0..).zip(tree.blocks()) {
                    let innermost = tree.regions().iter().rposition(|region| region.blocks.contains(&position));
                    assert_eq!(block.region.map(|id| id.index()), innermost, "kernel {kernel}, seed {seed}");
                }
            }
        }
    }
    assert!(refused > 150 && recovered > 75, "{refused} refused, {recovered} recovered");
}
