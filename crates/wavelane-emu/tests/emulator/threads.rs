//! Workgroups on several threads. The kernels run long enough for more threads to join.

use wavelane_codegen::finish::{Label, Step};
use wavelane_emu::{Cause, Error, Fault, Launch, Profile};
use wavelane_isa::Operand::{self, Const, Sgpr, Ttmp, Vgpr};
use wavelane_isa::{Cache, Inst, Modifiers, Op};
use wavelane_memory::View;

use crate::harness::{BUFFER, ID, Machine, OFFSET, RESULT, inst, repeat, steps, view_of, words_of};
use crate::launches::{at, run};

const NONE: Operand = Operand::None;
const WORKGROUP: Operand = Ttmp(9);
const ZERO: Operand = Vgpr(2);
/// The offset of the workgroup's flag.
const FLAG: Operand = Vgpr(3);
/// Where the data starts in the buffer, after the words that every workgroup stores at its end.
const DATA: i32 = 128;

fn launch(
    body: &[Vec<Step>],
    buffer: &View,
    groups: u32,
    threads: usize,
    adjust: impl Fn(&mut Launch),
) -> Result<Profile, Error> {
    let start = [(RESULT, ID), (ZERO, Const(0)), (FLAG, WORKGROUP)].map(|(to, from)| inst(Op::VMovB32, to, &[from]));
    let body = [steps(&start), steps(&[inst(Op::VLshlrevB32, FLAG, &[Const(2), FLAG])]), body.concat()].concat();
    run(&Machine::new("gfx1201", 32).program(&body).guarded(), &[buffer], |launch| {
        (launch.groups, launch.threads) = ([groups, 1, 1], threads);
        adjust(launch);
    })
}

/// The outcome of six workgroups, which must not depend on the number of threads.
#[track_caller]
fn agreed(body: &[Vec<Step>], adjust: impl Fn(&mut Launch)) -> Result<Profile, Error> {
    let [alone, shared] = [1, 4].map(|threads| launch(body, &view_of([0; 64]), 6, threads, &adjust));
    assert_eq!(alone, shared);
    alone
}

#[track_caller]
fn fault(outcome: Result<Profile, Error>) -> (Cause, u32) {
    let Err(Error::Fault(fault)) = outcome else { panic!("no fault, but {outcome:?}") };
    (fault.cause, fault.workgroup[0])
}

fn work(steps: u32) -> Vec<Step> {
    repeat(40, steps / 3, &[])
}

/// Runs `body` in the workgroups whose number has this relation to `workgroup`.
fn when(compare: Op, workgroup: u32, label: u32, body: Vec<Step>) -> Vec<Step> {
    let test = Step::Inst(Inst::new(compare, &[], &[WORKGROUP, Const(workgroup)]));
    [vec![test, Step::Branch(Op::SCbranchScc0, Label(label))], body, vec![Step::Label(Label(label))]].concat()
}

/// Spins until the workgroup's flag is set.
fn wait_for_flag() -> Vec<Step> {
    let coherent = Modifiers { cache: Cache(2 << Cache::SCOPE_SHIFT), ..Modifiers::offset(DATA) };
    let poll = [
        inst(Op::GlobalLoadB32, Vgpr(4), &[FLAG, NONE, BUFFER]).with(coherent),
        inst(Op::VCmpEqU32, Operand::Vcc, &[Const(0), Vgpr(4)]),
    ];
    [vec![Step::Label(Label(1))], steps(&poll), vec![Step::Branch(Op::SCbranchVccnz, Label(1))]].concat()
}

#[test]
fn atomics_and_single_bytes_all_land() {
    let (groups, rounds) = (64, 40);
    let prepare = [
        inst(Op::VMovB32, Vgpr(4), &[Const(u32::MAX)]),
        inst(Op::VMovB32, Vgpr(5), &[Const(0)]),
        inst(Op::VLshlAddU32, Vgpr(6), &[ID, Const(6), WORKGROUP]),
    ];
    let round = [
        at(DATA, inst(Op::GlobalAtomicAddU64, NONE, &[ZERO, Vgpr(4), BUFFER])),
        at(DATA + 8, inst(Op::GlobalAtomicSubU32, NONE, &[ZERO, Vgpr(4), BUFFER])),
        at(DATA + 16, inst(Op::GlobalLoadU8, Vgpr(7), &[Vgpr(6), NONE, BUFFER])),
        inst(Op::VAddNcU32, Vgpr(7), &[Const(1), Vgpr(7)]),
        at(DATA + 16, inst(Op::GlobalStoreB8, NONE, &[Vgpr(6), Vgpr(7), BUFFER])),
    ];
    let buffer = View::zeroed(DATA as usize + 16 + 32 * 64).unwrap();
    launch(
        &[steps(&prepare), when(Op::SCmpEqU32, 0, 2, work(20_000)), repeat(41, rounds, &round)],
        &buffer,
        groups,
        4,
        |_| (),
    )
    .unwrap();
    let (words, count) = (words_of(&buffer.to_vec()[DATA as usize..]), 32 * groups * rounds);
    assert_eq!(words[..3], [count.wrapping_neg(), count - 1, count]);
    assert_eq!(words[4..], [rounds * 0x0101_0101; 512]);
}

#[test]
fn waiting_for_another_thread_does_not_use_up_the_step_limit() {
    let pass_on = [
        inst(Op::VMovB32, Vgpr(5), &[Const(1)]),
        at(DATA + 4, inst(Op::GlobalStoreB32, NONE, &[FLAG, Vgpr(5), BUFFER])),
    ];
    let buffer = view_of((0..64).map(|word| u32::from(word == 32)));
    let body = [wait_for_flag(), work(60_000), steps(&pass_on)];
    launch(&body, &buffer, 4, 4, |launch| launch.group_step_limit = 80_000).unwrap();
    assert_eq!(words_of(&buffer.to_vec())[32..38], [1, 1, 1, 1, 1, 0]);
}

#[test]
fn a_wait_that_nobody_ends_meets_the_step_limit() {
    let outcome = launch(&[wait_for_flag()], &view_of([0; 64]), 3, 3, |launch| launch.group_step_limit = 40_000);
    assert_eq!(fault(outcome), (Cause::StepLimit, 0));
}

#[test]
fn a_workgroup_that_waits_for_one_that_faulted_gives_up() {
    let body = [when(Op::SCmpEqU32, 1, 2, steps(&[Inst::immediate(Op::STrap, 2)])), wait_for_flag()];
    let outcome = launch(&body, &view_of([0; 64]), 2, 2, |launch| launch.group_step_limit = 100_000);
    assert_eq!(fault(outcome), (Cause::Trap, 1));
}

#[test]
fn the_lowest_workgroup_is_blamed_though_others_fault_sooner() {
    let stray = steps(&[at(1000, inst(Op::GlobalLoadB32, RESULT, &[OFFSET, NONE, BUFFER]))]);
    let body = [when(Op::SCmpLeU32, 1, 2, work(50_000)), when(Op::SCmpGeU32, 1, 3, stray)];
    assert_eq!(fault(agreed(&body, |_| ())), (Cause::OutOfRange, 1));
    let profile = agreed(&body, |launch| launch.keep_going = true).unwrap();
    assert!(matches!(profile.faults[..], [Fault { workgroup: [1, 0, 0], .. }]), "{:?}", profile.faults);
}

#[test]
fn a_scalar_load_is_stale_after_earlier_workgroups_only() {
    let load = steps(&[at(DATA, inst(Op::SLoadB32, Sgpr(20), &[BUFFER]))]);
    let store = steps(&[at(DATA, inst(Op::GlobalStoreB32, NONE, &[ZERO, ID, BUFFER]))]);
    let body = |first: &Vec<Step>, second: &Vec<Step>| {
        [when(Op::SCmpEqU32, 0, 2, [work(60_000), first.clone()].concat()), when(Op::SCmpEqU32, 1, 3, second.clone())]
    };
    assert_eq!(fault(agreed(&body(&store, &load), |_| ())), (Cause::StaleScalarLoad, 1));
    agreed(&body(&load, &store), |_| ()).unwrap();
}

#[test]
fn the_launchs_step_limit_is_exact_on_any_number_of_threads() {
    let body = [work(20_000)];
    let total = agreed(&body, |_| ()).unwrap().instructions();
    agreed(&body, |launch| launch.step_limit = total).unwrap();
    for (limit, workgroup) in [(total - 1, 5), (total * 5 / 12, 2)] {
        assert_eq!(fault(agreed(&body, |launch| launch.step_limit = limit)), (Cause::StepLimit, workgroup));
    }
}
