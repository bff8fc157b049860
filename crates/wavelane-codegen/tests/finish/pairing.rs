use wavelane_codegen::finish::Step;
use wavelane_isa::Operand::{Const, Exec, Sgpr, Vcc, Vgpr};
use wavelane_isa::{Inst, Modifiers, Op, Operand};

use crate::kit::{Parts, code, inst, machine};

fn binary(op: Op, [result, a, b]: [u8; 3]) -> Step {
    inst(op, &[Vgpr(result)], &[Vgpr(a), Vgpr(b)])
}

fn multiply(registers: [u8; 3]) -> Step {
    binary(Op::VMulF32, registers)
}

fn pairs(steps: &[Step]) -> Vec<String> {
    pairs_on("gfx1100", steps)
}

fn pairs_on(target: &str, steps: &[Step]) -> Vec<String> {
    let lines = Parts::new(machine(target, 32), steps).finish(|finished| code(&finished.assembly()));
    lines.into_iter().filter(|line| line.contains("::")).map(|line| line.replace("v_dual_", "")).collect()
}

#[test]
fn sources_trade_places_to_reach_other_banks() {
    assert_eq!(
        pairs(&[multiply([8, 0, 1]), binary(Op::VSubF32, [9, 4, 3])]),
        ["mul_f32 v8, v0, v1 :: subrev_f32 v9, v3, v4"]
    );
}

#[test]
fn on_gfx11_sources_must_differ_in_parity() {
    let steps = [multiply([8, 0, 1]), multiply([9, 2, 6])];
    assert_eq!(["gfx1100", "gfx1151", "gfx1201"].map(|target| pairs_on(target, &steps).len()), [0, 0, 1]);
}

#[test]
fn a_half_reads_at_most_one_scalar() {
    let select = |first| [multiply([8, 0, 1]), inst(Op::VCndmaskB32, &[Vgpr(9)], &[first, Vgpr(2), Vcc])];
    assert_eq!([Vgpr(3), Const(7), Sgpr(4), Const(1234)].map(|first| pairs(&select(first)).len()), [1, 1, 0, 0]);
    let add_literal = |first| [multiply([8, 0, 1]), inst(Op::VFmaF32, &[Vgpr(9)], &[first, Vgpr(2), Const(1234)])];
    assert_eq!([Vgpr(3), Sgpr(4)].map(|first| pairs(&add_literal(first)).len()), [1, 0]);
}

#[test]
fn partners_meet_across_what_does_not_concern_them() {
    let between = binary(Op::VXorB32, [10, 8, 8]);
    assert_eq!(pairs(&[multiply([8, 0, 1]), between, multiply([9, 2, 3])]).len(), 1);
    assert_eq!(pairs(&[multiply([8, 0, 1]), between, multiply([9, 10, 3])]).len(), 0);
}

#[test]
fn nothing_pairs_across_a_change_of_exec_or_with_its_own_input() {
    let narrow = inst(Op::SMovB32, &[Exec], &[Sgpr(4)]);
    assert_eq!(pairs(&[multiply([8, 0, 1]), narrow, multiply([9, 2, 3])]).len(), 0);
    assert_eq!(pairs(&[multiply([8, 0, 1]), multiply([9, 2, 8])]).len(), 0);
}

const REGISTERS: u8 = 12;

/// Fills some registers, mixes them at random, and stores them all.
fn random_steps(random: &mut fastrand::Rng) -> Vec<Step> {
    use Op::*;
    let row = |vgpr: u8| Modifiers::offset(128 * i32::from(vgpr - 1));
    let load =
        |to: u8, from: u8| Inst::new(GlobalLoadB32, &[Vgpr(to)], &[Vgpr(0), Operand::None, Sgpr(0)]).with(row(from));
    let store = |vgpr: u8| Inst::new(GlobalStoreB32, &[], &[Vgpr(0), Vgpr(vgpr), Sgpr(0)]).with(row(vgpr));
    let mut insts = vec![
        Inst::new(SLoadB64, &[Sgpr(0)], &[Sgpr(0)]),
        Inst::new(VLshlrevB32, &[Vgpr(0)], &[Const(2), Vgpr(0)]),
        Inst::new(SMovB32, &[Vcc], &[Const(0x1234_5678)]),
        Inst::new(SMovB32, &[Sgpr(4)], &[Const(0x3fc0_0000)]),
    ];
    insts.extend((1..=REGISTERS).map(|vgpr| load(vgpr, vgpr)));
    for _ in 0..40 {
        let [result, a, b, c] = [(); 4].map(|()| random.u8(1..=REGISTERS));
        let first = [Vgpr(a), Vgpr(a), Vgpr(a), Sgpr(4), Const(0x3f90_0000), Const(0x3fa0_0000)][random.usize(..6)];
        let (defs, srcs) = (&[Vgpr(result)], &[first, Vgpr(b)]);
        insts.push(match random.u8(..14) {
            0 => Inst::new(VMovB32, defs, &[first]),
            1 => Inst::new(VCndmaskB32, defs, &[first, Vgpr(b), Vcc]),
            2 => Inst::new(VCmpLtF32, &[Vcc], srcs),
            3 => Inst::new(VFmaF32, defs, &[first, Vgpr(b), Vgpr(c)]),
            4 => Inst::new(VFmaF32, defs, &[first, Vgpr(b), Vgpr(result)]),
            5 => Inst::new(VReadfirstlaneB32, &[Sgpr(4)], &[Vgpr(a)]),
            6 => load(result, a),
            choice => Inst::new(
                [VAddF32, VSubF32, VMulF32, VMaxF32, VAndB32, VAddNcU32, VXorB32][usize::from(choice - 7)],
                defs,
                srcs,
            ),
        });
    }
    insts.extend((1..=REGISTERS).map(store));
    insts.into_iter().map(Step::Inst).collect()
}

#[test]
fn pairing_changes_no_result() {
    let mut random = fastrand::Rng::with_seed(1);
    // Which payload a sum of two NaNs keeps depends on their order, so the test keeps clear of them.
    let is_tame = |words: &[u32]| words.iter().all(|&word| !f32::from_bits(word).is_nan());
    let mut paired = 0;
    for target in ["gfx1100", "gfx1201"].repeat(100) {
        let mut parts = Parts::new(machine(target, 32), &random_steps(&mut random));
        (parts.interface.workgroup_size, parts.interface.argument_bytes) = ([32, 1, 1], 8);
        let input: Vec<u32> = (0..32 * u32::from(REGISTERS)).map(|_| (1.0 + random.f32()).to_bits()).collect();
        let (with_pairs, assembly) = (parts.run(&input), parts.finish(|finished| finished.assembly()));
        parts.switches.omit_dual_issue = true;
        let without = parts.run(&input);
        assert!(with_pairs == without || !is_tame(&without), "{assembly}");
        paired += assembly.matches("::").count() * usize::from(is_tame(&without));
    }
    assert!(paired > 300, "only {paired} pairs were tested");
}
