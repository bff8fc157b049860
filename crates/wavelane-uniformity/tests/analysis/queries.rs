//! Each query on a program small enough to work out by hand.

use wavelane_uniformity::{Cause, Merge, Rule, Uniformity, verify};

use crate::program::{Block, Program};

/// `loop { if (lane == first) { total = sum(); break } } use(total)`, in blocks 1 to 4. Returns `total` and its user.
fn waterfall() -> (Program, usize, usize) {
    let mut program = Program::with_edges(&[&[1], &[2, 3], &[4], &[1], &[]]);
    let lane = program.add(0, Rule::Divergent, &[]);
    let first = program.add(1, Rule::Uniform, &[lane]);
    program.add(1, Rule::Pure, &[lane, first]);
    let total = program.add(2, Rule::Uniform, &[lane]);
    let user = program.add(4, Rule::Pure, &[total]);
    (program, total, user)
}

#[test]
fn a_block_that_breaks_runs_once_per_iteration_of_a_declared_loop() {
    let (mut program, total, user) = waterfall();
    assert!(Uniformity::compute(&program).is_uniform_at_def(user));

    program.blocks[1].merge = Some(Merge::with_continue(4, 3));
    let uniformity = Uniformity::compute(&program);
    assert!(uniformity.is_uniform_at_def(total) && uniformity.is_divergent_at_def(user));
    assert!(uniformity.is_divergent_in(total, 4) && !uniformity.is_divergent_in(total, 2));
    let [temporal] = &uniformity.temporal_divergence(&program)[..] else { panic!("expected one temporal use") };
    assert_eq!((temporal.value, temporal.at, uniformity.cycles().header(temporal.cycle)), (total, (user, 0), 1));
    assert!(matches!(uniformity.causes_at_use(&program, (user, 0))[0], Cause::Temporal { branch: 1, .. }));
    assert_eq!([0, 1, 2, 4].map(|block| uniformity.parting_branch(block)), [None, Some(1), Some(1), None]);
    assert_eq!(uniformity.joins(1), [4]);
}

#[test]
fn the_dump_has_llvms_sections() {
    let (mut program, ..) = waterfall();
    program.blocks[1].merge = Some(Merge::at(4));
    let text = Uniformity::compute(&program).display(&program).to_string();
    for section in [
        "CYCLES WITH DIVERGENT EXIT:\n  depth=1: entries(b1) b2 b3\n",
        "TEMPORAL DIVERGENCE LIST:\nValue         :  %3 = Uniform [0]\nUsed by       :  %4 = Pure [3]\n",
        "BLOCK b1\nDEFINITIONS\n               %1 = Uniform [0]\n",
        "TERMINATORS\n  DIVERGENT:   %2 = Pure [0, 1]\nEND BLOCK\n",
    ] {
        assert!(text.contains(section), "{text}");
    }
    program.insts[0].rule = Rule::Pure;
    assert_eq!(Uniformity::compute(&program).display(&program).to_string(), "ALL VALUES UNIFORM\n");
}

#[test]
fn forgotten_and_new_things_are_divergent() {
    let (mut program, total, user) = waterfall();
    let mut uniformity = Uniformity::compute(&program);
    assert_eq!(uniformity.function(), program.blocks.len());
    assert!(uniformity.is_divergent_terminator(2) && uniformity.is_uniform_terminator(total));

    let new = program.add(4, Rule::Pure, &[total]);
    assert!(uniformity.is_divergent_at_def(new) && uniformity.is_divergent_at_use(&program, (new, 0)));
    assert!(uniformity.is_divergent_terminator(new) && uniformity.has_divergent_terminator(99));
    assert!(!uniformity.all_lanes_reach(99));

    assert!(uniformity.is_uniform_at_use(&program, (user, 0)));
    uniformity.forget_value(total);
    uniformity.forget_value(9999);
    assert!(uniformity.is_divergent_at_def(total) && uniformity.is_divergent_at_use(&program, (user, 0)));
    assert_eq!(format!("{:?}", uniformity.causes(total)), "[Unknown[3]]");
}

#[test]
fn a_lane_that_returns_is_missing_from_then_on() {
    let mut program = Program::with_edges(&[&[1, 2], &[2], &[3, 4], &[], &[]]);
    let lane = program.add(0, Rule::Divergent, &[]);
    let constants = [(); 2].map(|()| program.add(0, Rule::Pure, &[]));
    program.add(0, Rule::Pure, &[lane]);
    let phi = program.add_phi(2, &[(constants[0], 0), (constants[1], 1)]);
    program.add(2, Rule::Pure, &[phi]);
    let uniformity = Uniformity::compute(&program);
    assert_eq!([1, 2, 4].map(|block| uniformity.parting_branch(block)), [Some(0), None, Some(2)]);
    assert!(matches!(
        uniformity.branch_causes(2)[..],
        [Cause::Operand { .. }, Cause::Join { branch: 0, .. }, Cause::Operand { .. }, Cause::Source { value: 0 }]
    ));
}

/// With 4 as the header of its cycle, 1 heads `{1, 2}` and joins the lanes that diverge at its own branch.
#[test]
fn a_loop_that_other_headers_would_absorb_is_assumed_divergent() {
    let mut program = Program::with_edges(&[&[4, 2], &[2, 1], &[1, 3], &[4], &[1]]);
    let constants = [(); 2].map(|()| program.add(0, Rule::Pure, &[]));
    let phi = program.add_phi(1, &[(constants[0], 1), (constants[1], 2), (constants[1], 4)]);
    program.add(1, Rule::Divergent, &[]);
    program.add(2, Rule::Pure, &[]);
    assert!(matches!(Uniformity::compute(&program).causes(phi)[0], Cause::Irreducible { branch: 1, .. }));
}

#[test]
fn verify_names_what_is_broken_and_the_analysis_survives_it() {
    type Breakage = fn(&mut Program);
    let cases: [(Breakage, &str); 8] = [
        (|p| p.blocks[2].insts.push(0), "instruction 0 is listed twice"),
        (|p| p.blocks[3].successors.push(4), "block 3 has several successors and no instruction"),
        (|p| p.blocks[1].merge = Some(Merge::at(7)), "block 1 names block 7, which is not listed"),
        (|p| p.insts[4].operands[0] = 50, "instruction 4 reads value 50, which is never defined"),
        (|p| p.insts[1].operands[0] = 3, "value 3 does not dominate its use in instruction 1"),
        (|p| _ = p.add_phi(4, &[(0, 3)]), "phi 5 needs one predecessor for each operand"),
        (|p| p.blocks[3].merge = Some(Merge::at(4)), "block 3 does not dominate block 4, which it declares"),
        (
            |p| {
                p.blocks[1].merge = Some(Merge::at(2));
                p.blocks[0] = Block { successors: vec![4, 1], ..p.blocks[0].clone() };
                p.blocks[3].successors = vec![4];
            },
            "the edge from block",
        ),
    ];
    for (breakage, message) in cases {
        let (mut program, ..) = waterfall();
        breakage(&mut program);
        let violation = verify(&program).unwrap_err().to_string();
        assert!(violation.starts_with(message), "{violation}");
        assert!(Uniformity::compute(&program).is_divergent_at_def(0));
    }
}

/// Every loop of the nest has a divergent exit, and the innermost value is read after all of them.
#[test]
fn a_deep_nest_needs_no_stack() {
    const DEPTH: usize = 20_000;
    let mut program = Program::default();
    let successors = |block| if block <= DEPTH { vec![block + 1] } else { vec![2 * DEPTH + 1 - block, block + 1] };
    program.blocks.extend((0..=2 * DEPTH).map(|block| Block { successors: successors(block), ..Block::default() }));
    program.blocks.push(Block::default());
    let lane = program.add(0, Rule::Divergent, &[]);
    let inner = program.add(DEPTH, Rule::Uniform, &[]);
    (DEPTH + 1..=2 * DEPTH).for_each(|latch| _ = program.add(latch, Rule::Pure, &[lane]));
    let after = program.add(2 * DEPTH + 1, Rule::Pure, &[inner]);
    let uniformity = Uniformity::compute(&program);
    assert!(uniformity.is_divergent_at_def(after) && !uniformity.reached_work_limit());
    assert!(uniformity.all_lanes_reach(2 * DEPTH + 1) && uniformity.dominators().dominates(DEPTH, 2 * DEPTH));
    assert_eq!(uniformity.cycles().depth(uniformity.cycles().innermost(DEPTH).unwrap()), DEPTH);
}

/// Each step of a ladder jumps into a chain of clean-up blocks, so the frontiers are quadratic.
#[test]
fn a_quadratic_graph_reaches_the_work_limit_and_stays_sound() {
    const STEPS: usize = 3_000;
    let mut program = Program::default();
    let successors = |block| if block < STEPS { vec![block + 1, STEPS + 1 + block] } else { vec![block + 1] };
    program.blocks.extend((0..2 * STEPS).map(|block| Block { successors: successors(block), ..Block::default() }));
    program.blocks.push(Block::default());
    program.blocks[STEPS].successors.clear();
    let constants = [(); 2].map(|()| program.add(0, Rule::Pure, &[]));
    (0..STEPS).for_each(|block| _ = program.add(block, Rule::Divergent, &[]));
    let [same, different] =
        constants.map(|last| program.add_phi(2 * STEPS, &[(constants[0], STEPS - 1), (last, 2 * STEPS - 1)]));
    let uniformity = Uniformity::compute(&program);
    assert!(uniformity.reached_work_limit());
    assert!(uniformity.is_uniform_at_def(same) && uniformity.is_divergent_at_def(different));
}
