use wavelane_codegen::finish::{Label, Step, Switches};
use wavelane_isa::Op;
use wavelane_isa::Operand::{Const, Sgpr, Vgpr};

use crate::kit::{Machine, Parts, branch, code, inst, label, machine, machines};
use crate::object::assert_assembles_alike;

/// More words than a branch can cross.
const FAR: usize = 0x8100;

/// Makes three trips of a loop, and skips the body on the second. It stores the sum of what the bodies add and a word
/// of the constant data.
fn looping(machine: Machine, body: usize) -> Parts {
    let (trips, sum) = (Sgpr(4), Sgpr(5));
    let before = [
        inst(Op::SLoadB64, &[Sgpr(0)], &[Sgpr(0)]),
        Step::ConstantAddress { sgpr: 6, offset: 4 },
        inst(Op::SLoadB32, &[sum], &[Sgpr(6)]),
        inst(Op::SMovB32, &[trips], &[Const(0)]),
        label(0),
        inst(Op::SAddU32, &[trips], &[trips, Const(1)]),
        inst(Op::SCmpEqU32, &[], &[trips, Const(2)]),
        branch(1),
    ];
    let after = [
        label(1),
        inst(Op::SCmpLtU32, &[], &[trips, Const(3)]),
        branch(0),
        Step::Branch(Op::SBranch, Label(2)),
        inst(Op::SMovB32, &[sum], &[Const(0)]),
        label(2),
        inst(Op::VMovB32, &[Vgpr(0)], &[Const(0)]),
        inst(Op::VMovB32, &[Vgpr(1)], &[sum]),
        crate::kit::store(1),
    ];
    let body = vec![inst(Op::SAddU32, &[sum], &[sum, Const(1)]); body];
    let mut parts = Parts::new(machine, &[&before[..], &body, &after].concat());
    parts.interface.constant_data = [0u32, 1_000_000].map(u32::to_le_bytes).concat();
    parts.interface.argument_bytes = 8;
    parts
}

fn long_branches(parts: &Parts) -> usize {
    parts.finish(|finished| finished.assembly().matches("s_setpc_b64").count())
}

#[test]
fn branches_reach_any_distance() {
    for machine in machines() {
        for (body, force_long_branches, long) in [(5, false, 0), (5, true, 3), (FAR, false, 2)] {
            let switches = Switches { force_long_branches, ..Switches::default() };
            let parts = Parts { switches, ..looping(machine, body) };
            assert_eq!(long_branches(&parts), long);
            assert_eq!(parts.run(&[0]), [1_000_000 + 2 * body as u32], "{} {:?}", machine.0.name, machine.1);
        }
    }
}

#[test]
fn a_branch_stays_short_for_as_long_as_it_reaches() {
    let skipping = |words: usize| {
        let steps = [vec![branch(0)], vec![inst(Op::SMovB32, &[Sgpr(4)], &[Const(0)]); words], vec![label(0)]];
        long_branches(&Parts::new(machine("gfx1100", 32), &steps.concat()))
    };
    assert_eq!([skipping(0x7fff), skipping(0x8000)], [0, 1]);
}

#[test]
fn a_branch_to_the_next_instruction_is_dropped() {
    let parts = Parts::new(machine("gfx1100", 32), &[branch(1), label(0), label(1)]);
    assert!(parts.finish(|finished| code(&finished.assembly())).iter().all(|line| line.ends_with(':')));
}

#[test]
#[ignore = "needs llvm-mc-22"]
fn llvm_computes_the_same_distances() {
    machines().for_each(|machine| assert_assembles_alike(&looping(machine, FAR)));
}
