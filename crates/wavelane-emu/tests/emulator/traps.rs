//! Each fault, beside the nearest code that must not raise it.

use wavelane_emu::{Cause, Error, Fault};
use wavelane_isa::Operand::{self, Const, Exec, Sgpr, Vcc, Vgpr};
use wavelane_isa::{AluWait, Inst, Modifiers, Op};

use crate::harness::{BUFFER, ID, LDS_BYTES, Machine, OFFSET, RESULT, SCRATCH_BYTES, Snippet, inst, repeat, steps};

const NONE: Operand = Operand::None;

#[track_caller]
fn fault(kernel: Snippet) -> Fault {
    match kernel.run() {
        Err(Error::Fault(fault)) => *fault,
        other => panic!("no fault, but {other:?}"),
    }
}

/// The code traps without `fix` between its two parts, and runs with it.
#[track_caller]
fn needs(machine: Machine, cause: Cause, before: &[Inst], fix: &[Inst], after: &[Inst]) {
    let found = fault(machine.kernel(&[before, after].concat()));
    assert_eq!(found.cause, cause, "{machine}: {found}");
    if let Err(error) = machine.kernel(&[before, fix, after].concat()).run() {
        panic!("{machine}, with the fix: {error}");
    }
}

fn copy(to: Operand, from: Operand) -> Inst {
    inst(Op::VMovB32, to, &[from])
}

fn load(to: Operand) -> Inst {
    inst(Op::GlobalLoadB32, to, &[OFFSET, NONE, BUFFER])
}

fn alu_wait(wait: AluWait) -> Inst {
    Inst::immediate(Op::SWaitcntDepctr, wait.pack())
}

fn dpp(text: &str) -> Inst {
    copy(RESULT, ID).with(Modifiers::dpp(text.parse().unwrap()))
}

#[test]
fn a_result_needs_its_wait() {
    for machine in Machine::all() {
        let check = |before: &[Inst], loads, lds, after| {
            needs(machine, Cause::MissingWait, before, &machine.wait(loads, lds), &[after]);
        };
        let (read, swizzle) = (copy(RESULT, Vgpr(2)), inst(Op::DsSwizzleB32, Vgpr(2), &[ID]));
        check(&[load(Vgpr(2)), load(Vgpr(3))], 1, 15, read);
        check(&[&[load(Vgpr(3)), load(Vgpr(2))][..], &machine.wait(1, 15)].concat(), 0, 15, read);
        check(&[load(RESULT)], 0, 15, copy(RESULT, ID));
        check(&[swizzle], 63, 0, read);
        // Scalar loads arrive in any order, so a count of 1 proves nothing.
        let scalar = |to| inst(Op::SLoadB32, Sgpr(to), &[BUFFER]);
        check(&[&[scalar(20), scalar(21)][..], &machine.wait(63, 1)].concat(), 63, 0, copy(RESULT, Sgpr(20)));
    }
}

#[test]
fn a_block_is_checked_again_when_it_is_reached_with_a_load_outstanding() {
    for machine in Machine::all() {
        // The branch goes nowhere, but makes every round start a block at the read.
        let round = [Inst::immediate(Op::SCbranchExecz, 0), copy(RESULT, Vgpr(2)), load(Vgpr(2))];
        let kernel = |rounds| machine.program(&[steps(&[copy(Vgpr(2), ID)]), repeat(40, rounds, &round)].concat());
        kernel(1).run().unwrap();
        assert_eq!(fault(kernel(2)).cause, Cause::MissingWait, "{machine}");
    }
}

#[test]
fn a_barrier_does_not_wait_for_lds() {
    let machine = Machine::new("gfx1100", 32);
    let (store, barrier) = (inst(Op::DsStoreB32, NONE, &[OFFSET, ID]), Inst::immediate(Op::SBarrier, 0));
    let read_other_wave = [inst(Op::VXorB32, Vgpr(2), &[Const(128), OFFSET]), inst(Op::DsLoadB32, RESULT, &[Vgpr(2)])];
    let kernel =
        |fix: &[Inst]| machine.kernel(&[&[store], fix, &[barrier], &read_other_wave, &machine.wait(0, 0)].concat());
    assert_eq!(fault(kernel(&[]).items(64)).cause, Cause::MissingWait);
    assert_eq!(kernel(&machine.wait(0, 0)).items(64).run().unwrap(), (0..64).map(|id| id ^ 32).collect::<Vec<_>>());
}

#[test]
fn cdna_needs_its_wait_states() {
    let check = |first: Inst, states: i32, second: Inst| {
        let nops = vec![Inst::immediate(Op::SNop, 0); states as usize];
        let before = [&[copy(RESULT, ID), Inst::immediate(Op::SNop, 7), first], &nops[1..]].concat();
        needs(Machine::new("gfx942", 64), Cause::Hazard, &before, &nops[..1], &[second]);
    };
    let first_lane = inst(Op::VReadfirstlaneB32, Sgpr(20), &[ID]);
    check(copy(ID, OFFSET), 2, dpp("row_mirror"));
    check(inst(Op::VCmpxEqU32, Vcc, &[ID, ID]), 5, dpp("row_mirror"));
    check(copy(ID, OFFSET), 1, first_lane);
    check(first_lane, 2, copy(RESULT, Sgpr(20)));
    check(first_lane, 4, inst(Op::VReadlaneB32, Sgpr(21), &[ID, Sgpr(20)]));
    check(inst(Op::VRcpF32, Vgpr(2), &[ID]), 1, copy(RESULT, Vgpr(2)));
}

#[test]
fn rdna_needs_its_alu_waits() {
    let (narrow, wide, rdna4) = (Machine::new("gfx1100", 32), Machine::new("gfx1100", 64), Machine::new("gfx1201", 32));
    let check = |machine, before: &[Inst], fix, after| needs(machine, Cause::Hazard, before, &[fix], &[after]);
    check(narrow, &[inst(Op::VRcpF32, Vgpr(2), &[ID])], alu_wait(AluWait::VA_VDST), copy(RESULT, Vgpr(2)));

    let permlane = inst(Op::VPermlane16B32, RESULT, &[ID, Const(0), Const(0), RESULT]);
    check(narrow, &[inst(Op::VCmpxEqU32, NONE, &[ID, ID])], copy(ID, ID), permlane);

    let set = |to| inst(Op::SMovB64, to, &[Const(u32::MAX)]);
    let around_exec = [copy(Vgpr(2), ID), set(Exec), copy(Vgpr(3), ID)];
    check(wide, &around_exec, alu_wait(AluWait::VA_VDST), inst(Op::VOrB32, RESULT, &[Vgpr(2), Vgpr(3)]));

    let select = inst(Op::VCndmaskB32, RESULT, &[ID, ID, Sgpr(20)]);
    check(wide, &[set(Sgpr(20)), select, set(Sgpr(20))], alu_wait(AluWait::SA_SDST), select);
    let read = copy(RESULT, Sgpr(20));
    check(rdna4, &[set(Sgpr(20)), read, set(Sgpr(20))], alu_wait(AluWait::SA_SDST), read);
}

#[test]
fn poison_traps_only_once_it_is_observable() {
    for machine in Machine::all() {
        let (unset, define) = (Vgpr(9), [copy(Vgpr(9), OFFSET)]);
        let check = |after: &[Inst]| {
            let after = machine.kernel(after).guarded();
            assert_eq!(fault(after).cause, Cause::Undefined, "{machine}");
        };
        needs(machine, Cause::Undefined, &[], &define, &[inst(Op::VOrB32, RESULT, &[ID, unset])]);
        check(&[inst(Op::GlobalLoadB32, RESULT, &[unset, NONE, BUFFER])]);
        check(&[inst(Op::DsLoadB32, RESULT, &[OFFSET])]);
        check(&[copy(Vgpr(2), Const(8)), inst(Op::ScratchLoadB32, RESULT, &[Vgpr(2)])]);
        check(&[copy(RESULT, ID), inst(Op::SMovB32, Exec, &[Sgpr(40)])]);
        check(&[copy(RESULT, ID), inst(Op::VCmpEqU32, Vcc, &[unset, ID]), Inst::immediate(Op::SCbranchVccz, 0)]);

        let unseen = [
            inst(Op::DsStoreB32, NONE, &[OFFSET, unset]),
            inst(Op::VCmpEqU32, Vcc, &[ID, ID]),
            inst(Op::VCndmaskB32, RESULT, &[unset, ID, Vcc]),
        ];
        assert_eq!(machine.kernel(&unseen).guarded().run().unwrap()[5], 5);
    }
}

#[test]
fn the_defined_bits_of_a_mask_survive_a_spill() {
    for machine in Machine::all() {
        let (mask, slot) = (Sgpr(40), Vgpr(9));
        let define_low_byte = inst(Op::SOrB32, mask, &[mask, Const(0xff)]);
        let through_slot = [
            inst(Op::VWritelaneB32, slot, &[mask, Const(3)]),
            inst(Op::VReadlaneB32, mask, &[slot, Const(3)]),
            inst(Op::SAndB32, mask, &[mask, Const(0xf)]),
            copy(RESULT, mask),
        ];
        assert_eq!(fault(machine.kernel(&through_slot).guarded()).cause, Cause::Undefined, "{machine}");
        let defined = [&[define_low_byte][..], &through_slot].concat();
        assert_eq!(machine.kernel(&defined).guarded().run().unwrap()[0], 0xf, "{machine}");
    }
}

#[test]
fn an_access_out_of_range_names_its_first_lane() {
    for machine in Machine::all() {
        let bytes = 4 * machine.lanes();
        let accesses = [
            (load(RESULT), bytes, "the buffer"),
            (inst(Op::DsStoreB32, NONE, &[OFFSET, ID]), LDS_BYTES, "LDS"),
            (inst(Op::ScratchStoreB32, NONE, &[OFFSET, ID]), SCRATCH_BYTES, "scratch"),
        ];
        for (access, size, name) in accesses {
            let found = fault(machine.kernel(&[access.with(Modifiers::offset(size as i32 - 12))]).guarded());
            assert_eq!((found.cause, found.lane), (Cause::OutOfRange, Some(3)), "{found}");
            assert!(found.message.contains(name), "{found}");
        }
    }
}

#[test]
fn a_fault_says_where_it_happened() {
    let found =
        fault(Machine::new("gfx1100", 32).kernel(&[load(RESULT).with(Modifiers::offset(8))]).guarded().items(64));
    let offset = found.offset;
    assert_eq!(
        found.to_string(),
        format!(
            "kernel `snippet`, workgroup (0, 0, 0), wave 1, lane 30, at +{offset:#x} `global_load_b32 v1, v31, s[2:3] \
             offset:8`: an access of 4 bytes at offset 256 is outside the buffer, which has 256 bytes"
        )
    );
}

#[test]
fn the_disputed_corners_of_dpp_trap() {
    let (rdna, cdna) = (Machine::new("gfx1100", 32), Machine::new("gfx942", 64));
    let cases = [
        (rdna, !1, "row_ror:1", "row_ror:1 bound_ctrl:1"),
        (cdna, !0, "row_bcast:15", "row_bcast:15 row_mask:0xa"),
        (cdna, !0, "row_bcast:31 row_mask:0xe", "row_bcast:31 row_mask:0xc"),
    ];
    for (machine, on, disputed, agreed) in cases {
        let kernel =
            |text| machine.kernel(&[&[copy(RESULT, ID)][..], &machine.set_exec(on), &[dpp(text)]].concat()).guarded();
        assert_eq!(fault(kernel(disputed)).cause, Cause::Disputed, "{disputed}");
        kernel(agreed).run().unwrap();
    }
}

#[test]
fn a_scalar_load_must_not_read_what_the_dispatch_stored() {
    let body = [inst(Op::GlobalStoreB32, NONE, &[OFFSET, ID, BUFFER]), inst(Op::SLoadB32, Sgpr(20), &[BUFFER])];
    assert_eq!(fault(Machine::new("gfx1100", 32).kernel(&body).guarded()).cause, Cause::StaleScalarLoad);
}

#[test]
fn a_store_must_not_overtake_a_scalar_load() {
    for machine in Machine::all() {
        let before = [copy(RESULT, ID), inst(Op::SLoadB32, Sgpr(20), &[BUFFER])];
        needs(machine, Cause::StaleScalarLoad, &before, &machine.wait(63, 0), &[]);
        machine.kernel(&before).guarded().run().unwrap();
    }
}

#[test]
fn a_64_bit_shift_and_add_shifts_by_at_most_4() {
    let kernel = |by| {
        let body = [inst(Op::VLshlAddU64, Vgpr(2), &[Const(1), Const(by), Const(2)]), copy(RESULT, Vgpr(2))];
        Machine::new("gfx942", 64).kernel(&body)
    };
    assert_eq!((kernel(4).run().unwrap()[0], fault(kernel(5)).cause), (18, Cause::IllegalInstruction));
}

#[test]
fn a_kernel_that_never_ends_is_stopped() {
    assert_eq!(fault(Machine::new("gfx1100", 32).kernel(&[Inst::immediate(Op::SBranch, -1)])).cause, Cause::StepLimit);
}
