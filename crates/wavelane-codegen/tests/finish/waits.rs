use wavelane_codegen::finish::{Fence, Label, Step};
use wavelane_isa::Operand::{Sgpr, Vgpr};
use wavelane_isa::{Dim, ImageShape, Inst, Modifiers, Op, Scope};

use crate::kit::{branch, inst, label, lds_load, load, machine, read, scalar_load, stalls, store, write};

fn on(name: &str, steps: &[Step]) -> String {
    stalls(machine(name, 64), steps)
}

#[test]
fn loads_are_waited_for_one_by_one_at_their_first_use() {
    let steps = [load(1), load(2), write(3), read(Vgpr(1)), read(Vgpr(2)), read(Vgpr(1))];
    assert_eq!(on("gfx1100", &steps), ". . . s_waitcnt vmcnt(1) . s_waitcnt vmcnt(0) . .");
    assert_eq!(on("gfx1201", &steps), ". . . s_wait_loadcnt 0x1 . s_wait_loadcnt 0x0 . .");
}

#[test]
fn a_store_counts_among_the_loads_only_on_cdna() {
    let steps = [load(1), write(4), store(2), read(Vgpr(1))];
    assert_eq!(on("gfx942", &steps), ". . . s_waitcnt vmcnt(1) .");
    assert_eq!(on("gfx1030", &steps), ". . . s_waitcnt vmcnt(0) .");
}

#[test]
fn a_scalar_load_in_flight_makes_lds_counts_useless_before_rdna4() {
    let steps = [lds_load(1), lds_load(2), scalar_load(4), read(Vgpr(1)), read(Sgpr(4))];
    assert_eq!(on("gfx1100", &steps), ". . . s_waitcnt lgkmcnt(0) . .");
    assert_eq!(on("gfx1201", &steps), ". . . s_wait_dscnt 0x1 . s_wait_kmcnt 0x0 .");
}

#[test]
fn a_scalar_load_lands_before_anything_can_overwrite_its_memory() {
    let release = Fence { scope: Scope::Workgroup, acquire: false, release: true, shared: false, global: true };
    let atomic = inst(Op::GlobalAtomicAddU32, &[], &[Vgpr(0), Vgpr(1), Sgpr(0)]);
    for (name, wait) in
        [("gfx942", "s_waitcnt lgkmcnt(0)"), ("gfx1100", "s_waitcnt lgkmcnt(0)"), ("gfx1201", "s_wait_kmcnt 0x0")]
    {
        for step in [store(1), atomic, Step::Barrier, Step::Fence(release)] {
            let found = on(name, &[scalar_load(4), step, write(2)]);
            assert!(found.starts_with(&format!(". {wait} .")), "{name}, {step:?}: {found}");
        }
        assert_eq!(on(name, &[scalar_load(4), load(1)]), ". .");
    }
}

#[test]
fn overwriting_a_result_in_flight_waits_unless_loads_land_in_order() {
    assert_eq!(on("gfx1100", &[load(1), write(1)]), ". s_waitcnt vmcnt(0) .");
    assert_eq!(on("gfx1100", &[load(1), load(1)]), ". .");
    assert_eq!(on("gfx1201", &[load(1), load(1)]), ". s_wait_loadcnt 0x0 .");
}

#[test]
fn a_wait_after_a_join_holds_for_the_path_with_fewer_loads() {
    let steps = [load(1), load(2), branch(0), load(3), label(0), read(Vgpr(1))];
    assert_eq!(on("gfx1100", &steps), ". . . . .L0: s_waitcnt vmcnt(1) .");
}

#[test]
fn a_wait_on_one_path_does_not_serve_the_other() {
    let steps = [load(1), branch(0), read(Vgpr(1)), label(0), read(Vgpr(1))];
    assert_eq!(on("gfx1100", &steps), ". . s_waitcnt vmcnt(0) . .L0: s_waitcnt vmcnt(0) .");
}

#[test]
fn nothing_falls_through_a_jump() {
    let jump = Step::Branch(Op::SBranch, Label(1));
    let steps = [branch(0), load(1), jump, label(0), read(Vgpr(1)), label(1), read(Vgpr(1))];
    assert_eq!(on("gfx1100", &steps), ". . . .L0: . .L1: s_waitcnt vmcnt(0) .");
}

#[test]
fn a_load_at_the_end_of_a_loop_is_waited_for_on_the_next_trip() {
    let steps = [label(0), read(Vgpr(1)), load(1), load(2), branch(0)];
    assert_eq!(on("gfx1100", &steps), ".L0: s_waitcnt vmcnt(1) . . . .");
}

#[test]
fn a_load_before_a_loop_is_waited_for_once() {
    let steps = [load(1), label(0), load(2), read(Vgpr(1)), branch(0)];
    assert_eq!(on("gfx1100", &steps), ". s_waitcnt vmcnt(0) .L0: . . .");
}

#[test]
fn a_count_never_exceeds_what_the_counter_holds() {
    let steps: Vec<Step> = (1..21).map(lds_load).chain([read(Vgpr(1))]).collect();
    assert!(on("gfx942", &steps).ends_with("s_waitcnt lgkmcnt(14) ."));
    assert!(on("gfx1100", &steps).ends_with("s_waitcnt lgkmcnt(19) ."));
}

#[test]
fn a_sample_and_another_load_may_land_in_either_order() {
    let shape = Modifiers::image(ImageShape { dim: Dim::D1, dmask: 1, split: 0 });
    let sample = Step::Inst(Inst::new(Op::ImageSampleLz, &[Vgpr(1)], &[Vgpr(8), Sgpr(8), Sgpr(12)]).with(shape));
    assert_eq!(on("gfx1100", &[sample, load(1)]), ". s_waitcnt vmcnt(0) .");
    assert_eq!(on("gfx1100", &[load(1), sample]), ". s_waitcnt vmcnt(0) .");
    assert_eq!(on("gfx1100", &[sample, load(2), read(Vgpr(1))]), ". . s_waitcnt vmcnt(1) .");
    assert_eq!(on("gfx1201", &[sample, load(2), read(Vgpr(1))]), ". . s_wait_samplecnt 0x0 .");
}
