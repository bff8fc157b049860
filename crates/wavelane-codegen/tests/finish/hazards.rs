use wavelane_codegen::finish::{Label, Step};
use wavelane_isa::Operand::{self, Const, Exec, Sgpr, Vcc, VccHi, Vgpr};
use wavelane_isa::{Dim, DppCtrl, ImageShape, Inst, Modifiers, Op};

use crate::kit::{Parts, branch, code, inst, label, load, machine, read, stalls, write};

fn on(name: &str, lanes: u32, steps: &[Step]) -> String {
    stalls(machine(name, lanes), steps)
}

fn shift(source: u8) -> Step {
    Step::Inst(Inst::new(Op::VMovB32, &[Vgpr(9)], &[Vgpr(source)]).with(Modifiers::dpp(DppCtrl::RowShr(1).into())))
}

fn reciprocal(result: u8) -> Step {
    inst(Op::VRcpF32, &[Vgpr(result)], &[Vgpr(0)])
}

fn first_lane(sgpr: u8) -> Step {
    inst(Op::VReadfirstlaneB32, &[Sgpr(sgpr)], &[Vgpr(0)])
}

fn set(register: Operand) -> Step {
    inst(Op::SMovB64, &[register], &[Const(0)])
}

#[test]
fn cdna_gets_the_wait_states_that_are_missing() {
    let narrow = inst(Op::VCmpxEqU32, &[], &[Vgpr(0), Vgpr(0)]);
    let wide_store = inst(Op::GlobalStoreB128, &[], &[Vgpr(0), Vgpr(4), Sgpr(0)]);
    let cases: [(&[Step], &str); 10] = [
        (&[write(1), shift(1)], ". s_nop 1 ."),
        (&[write(1), write(2), shift(1)], ". . s_nop 0 ."),
        (&[write(1), write(2), write(3), shift(1)], ". . . ."),
        (&[narrow, shift(1)], ". s_nop 4 ."),
        (&[set(Exec), shift(1)], ". ."),
        (&[write(0), first_lane(4)], ". s_nop 0 ."),
        (&[first_lane(0), load(1)], ". s_nop 4 ."),
        (&[first_lane(4), read(Sgpr(4))], ". s_nop 1 ."),
        (&[reciprocal(1), read(Vgpr(1))], ". s_nop 0 ."),
        (&[wide_store, write(6)], ". s_nop 1 ."),
    ];
    for (steps, expected) in cases {
        assert_eq!(on("gfx942", 64, steps), expected, "{steps:?}");
        assert!(!on("gfx1030", 64, steps).contains("s_"));
    }
}

#[test]
fn hazards_are_seen_across_a_loops_back_edge() {
    assert_eq!(on("gfx942", 64, &[label(0), shift(1), write(1), branch(0)]), ".L0: s_nop 0 . . .");
    let steps = [label(0), read(Vgpr(1)), reciprocal(1), branch(0)];
    assert_eq!(on("gfx1100", 32, &steps), ".L0: s_waitcnt_depctr 0xf9f . . .");
}

#[test]
fn cdna_rewrites_vcc_before_a_branch_unless_it_was_written_whole() {
    let refreshes = |write: Step| {
        let steps = [write, Step::Branch(Op::SCbranchVccz, Label(0)), read(Vgpr(0)), label(0)];
        Parts::new(machine("gfx942", 64), &steps).finish(|finished| finished.assembly().contains("s_mov_b64 vcc, vcc"))
    };
    assert!(refreshes(inst(Op::SMovB32, &[VccHi], &[Const(0)])));
    assert!(!refreshes(set(Vcc)));
}

#[test]
fn a_transcendental_result_is_unsafe_for_six_instructions_on_rdna3() {
    let after = |others: u8| [vec![reciprocal(1)], (2..2 + others).map(write).collect(), vec![read(Vgpr(1))]].concat();
    assert_eq!(on("gfx1100", 32, &after(5)), ". . . . . . s_waitcnt_depctr 0xf9f .");
    assert_eq!(on("gfx1100", 32, &after(6)), ". . . . . . . .");
    assert_eq!(on("gfx1151", 32, &after(0)), ". .");
}

#[test]
fn a_permute_never_follows_a_compare_that_writes_exec() {
    let narrow = inst(Op::VCmpxEqU32, &[], &[Vgpr(0), Vgpr(0)]);
    let permute = inst(Op::VPermlanex16B32, &[Vgpr(1)], &[Vgpr(2), Const(0), Const(0)]);
    let second = |name| {
        Parts::new(machine(name, 32), &[narrow, permute]).finish(|finished| code(&finished.assembly())[1].clone())
    };
    assert_eq!([second("gfx1100"), second("gfx1201")], ["v_mov_b32_e32 v2, v2"; 2]);
    assert!(second("gfx1030").starts_with("v_permlanex16"));
}

#[test]
fn writes_on_both_sides_of_a_change_of_exec_must_land_in_wave64() {
    let steps = [write(1), set(Exec), write(2), inst(Op::VOrB32, &[Vgpr(3)], &[Vgpr(1), Vgpr(2)])];
    assert_eq!(on("gfx1100", 64, &steps), ". . . s_waitcnt_depctr 0xf9f .");
    assert_eq!(on("gfx1100", 32, &steps), ". . . .");
}

#[test]
fn overwriting_a_lane_mask_is_waited_for_in_wave64() {
    let steps = [inst(Op::VCndmaskB32, &[Vgpr(1)], &[Vgpr(2), Vgpr(3), Sgpr(4)]), set(Sgpr(4)), read(Sgpr(4))];
    assert_eq!(on("gfx1100", 64, &steps), ". . s_waitcnt_depctr 0xff9e .");
    assert_eq!(on("gfx1100", 32, &steps), ". . .");
}

#[test]
fn rdna4_waits_for_an_sgpr_only_once_the_valu_has_read_it() {
    assert_eq!(on("gfx1201", 32, &[set(Sgpr(4)), read(Sgpr(4))]), ". .");
    assert_eq!(on("gfx1201", 32, &[read(Sgpr(5)), set(Sgpr(4)), read(Sgpr(4))]), ". . s_wait_alu 0xff9e .");
    assert_eq!(on("gfx1201", 32, &[read(Sgpr(4)), first_lane(4), read(Sgpr(4))]), ". . s_wait_alu 0xf19f .");
}

#[test]
fn rdna2_keeps_a_long_scattered_address_away_from_a_write_of_exec() {
    let sample = |second_part: u8| {
        let sources = [Vgpr(0), Sgpr(8), Sgpr(12), Vgpr(second_part)];
        let shape = ImageShape { dim: Dim::D2, dmask: 1, split: 1 };
        Step::Inst(Inst::new(Op::ImageSampleD, &[Vgpr(20)], &sources).with(Modifiers::image(shape)))
    };
    assert_eq!(on("gfx1030", 64, &[set(Exec), sample(5)]), ". s_nop 0 .");
    assert_eq!(on("gfx1030", 64, &[set(Exec), sample(1)]), ". .");
    assert_eq!(on("gfx1100", 64, &[set(Exec), sample(5)]), ". .");
}
