//! Legal shapes, and what the tree says of them.

use wavelane_shapes::{Large, nest, random};
use wavelane_spirv::spirv::{LoopControl, SelectionControl};
use wavelane_spirv::{EdgeKind, RegionKind, RegionTree};

use crate::{tree, tree_of};

/// Each block after the entry, in order: `label:edge,edge`, with `!` if it is unreachable.
fn edges(tree: &RegionTree) -> String {
    let block = |position: u32| {
        let edge = |edge: &wavelane_spirv::Edge| match edge.target {
            Some(target) => format!("{} {}", edge.kind, tree.blocks()[target as usize].label),
            None => edge.kind.to_string(),
        };
        let (block, edges) = (&tree.blocks()[position as usize], tree.edges(position).iter().map(edge));
        format!("{}{}:{}", if block.is_reachable { "" } else { "!" }, block.label, edges.collect::<Vec<_>>().join(","))
    };
    (1..tree.blocks().len() as u32).map(block).collect::<Vec<_>>().join("; ")
}

#[test]
fn exits_from_nested_constructs_whatever_the_order_of_blocks() {
    let tree = tree(
        "OpLoopMerge %9 %7 None; OpBranch %2
        %9 = OpLabel; OpReturn
        %7 = OpLabel; OpBranch %8
        %8 = OpLabel; OpBranchConditional %odd %1 %9
        %2 = OpLabel; OpSelectionMerge %6 None; OpBranchConditional %odd %3 %4
        %6 = OpLabel; OpBranch %7
        %4 = OpLabel; OpBranchConditional %odd %7 %5
        %5 = OpLabel; OpKill
        %3 = OpLabel; OpBranchConditional %odd %9 %6",
    )
    .unwrap();
    assert_eq!(
        edges(&tree),
        "1:forward 2; 2:forward 3,forward 4; 3:break 9,forward 6; 4:continue 7,forward 5; 5:return; 6:continue 7; \
         7:forward 8; 8:back 1,break 9; 9:return"
    );
    let [outer, inner] = tree.regions() else { panic!() };
    assert_eq!((outer.kind, outer.blocks.clone(), outer.continue_target), (RegionKind::Loop, 1..9, Some(7)));
    assert_eq!((outer.info.header, outer.info.merge, outer.info.continue_target), (1, 9, Some(7)));
    assert_eq!((inner.kind, inner.blocks.clone(), inner.depth), (RegionKind::Selection, 2..6, 1));
    assert_eq!(inner.parent.map(|id| id.index()), Some(0));
    assert_eq!(tree.edges(3)[0].region, inner.parent);
}

#[test]
fn a_loop_of_one_block() {
    let tree = tree("OpLoopMerge %2 %1 None; OpBranchConditional %odd %1 %2; %2 = OpLabel; OpReturn").unwrap();
    assert_eq!(edges(&tree), "1:back 1,break 2; 2:return");
    assert_eq!(tree.regions()[0].continue_target, Some(1));
}

#[test]
fn unreachable_merges_and_continue_targets_stay_and_other_dead_blocks_go() {
    let tree = tree(
        "OpLoopMerge %4 %3 None; OpBranch %2; %2 = OpLabel; OpReturn; %3 = OpLabel; OpBranch %1
        %4 = OpLabel; OpUnreachable; %5 = OpLabel; OpBranch %2",
    )
    .unwrap();
    assert_eq!(edges(&tree), "1:forward 2; 2:return; !3:back 1; !4:");
    assert_eq!(tree.position(5), None);
}

#[test]
fn cases_fall_through_under_a_64_bit_selector() {
    let tree = tree(
        "OpSelectionMerge %9 None; OpSwitch %wide %3 4294967296L %4 7L %4 1L %2 2L %9
        %2 = OpLabel; OpBranch %9; %3 = OpLabel; OpBranch %2; %4 = OpLabel; OpBranch %3; %9 = OpLabel; OpReturn",
    )
    .unwrap();
    assert!(edges(&tree).ends_with("4:fall-through 3; 3:fall-through 2; 2:break 9; 9:return"), "{}", edges(&tree));
    let cases =
        tree.regions()[0].cases.iter().map(|it| (it.blocks.start, &it.values[..], it.is_default, it.falls_through));
    let expected = [(2, &[1 << 32, 7][..], false, true), (3, &[], true, true), (4, &[1], false, false)];
    assert_eq!(cases.collect::<Vec<_>>(), expected);
}

#[test]
fn controls_keep_their_operands() {
    let tree = tree(
        "OpLoopMerge %4 %3 265 8 4; OpBranch %2; %2 = OpLabel; OpSelectionMerge %5 DontFlatten
        OpBranchConditional %odd %4 %5; %5 = OpLabel; OpBranch %3; %3 = OpLabel; OpBranch %1; %4 = OpLabel; OpReturn",
    )
    .unwrap();
    let [repeat, choice] = [0, 1].map(|index| &tree.regions()[index].info.control);
    assert_eq!(repeat.to_string(), "Unroll|DependencyLength 8|PartialCount 4");
    assert_eq!(repeat.hints().last(), Some(("PartialCount", &[4][..])));
    assert!(repeat.loop_mask().contains(LoopControl::UNROLL) && repeat.selection_mask().is_empty());
    assert_eq!(choice.selection_mask(), SelectionControl::DONT_FLATTEN);
}

#[test]
fn random_kernels_keep_the_promises_of_the_order() {
    for seed in 0..40 {
        let assembly = random(seed);
        let tree = tree_of(&assembly).unwrap_or_else(|error| panic!("seed {seed}: {error}"));
        assert_eq!(tree.regions().len(), assembly.matches("Merge ").count());
        for (position, block) in (0..).zip(tree.blocks()) {
            let innermost = tree.regions().iter().rposition(|region| region.blocks.contains(&position));
            assert_eq!(block.region.map(|id| id.index()), innermost);
            for edge in tree.edges(position) {
                assert_eq!(edge.target.is_some_and(|target| target <= position), edge.kind == EdgeKind::Back);
            }
        }
    }
}

#[test]
fn depth_and_length_need_no_stack() {
    let work = || {
        assert_eq!(tree_of(&nest(10_000)).unwrap().regions().last().unwrap().depth, 9_999);
        for shape in Large::ALL {
            assert!(tree_of(&shape.kernel(10_000)).unwrap().blocks().len() >= 10_000);
        }
    };
    std::thread::Builder::new().stack_size(128 << 10).spawn(work).unwrap().join().unwrap();
}
