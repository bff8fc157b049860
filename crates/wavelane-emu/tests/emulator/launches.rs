//! What a driver needs of a launch: shared memory, limits, and running on after a bug.

use wavelane_emu::{Cause, CodeObject, Error, Launch, Profile};
use wavelane_isa::Operand::{self, Const, Sgpr, Vgpr};
use wavelane_isa::{Inst, Modifiers, Op};
use wavelane_memory::{AddressSpace, Region, View};

use crate::harness::{BUFFER, ID, LDS_BYTES, Machine, OFFSET, RESULT, SCRATCH_BYTES, Snippet, inst, view_of, words_of};

const NONE: Operand = Operand::None;
const FIRST: u64 = 1 << 32;
/// The distance from each view to the next.
const STRIDE: i32 = 1024;

pub fn run(kernel: &Snippet, views: &[&View], adjust: impl Fn(&mut Launch)) -> Result<Profile, Error> {
    let mut memory = AddressSpace::default();
    for (&view, address) in views.iter().zip((FIRST..).step_by(STRIDE as usize)) {
        memory.map(Region { name: "a buffer".into(), address, view: view.clone() }).unwrap();
    }
    let (object, kernarg) = (CodeObject::parse(&kernel.code_object())?, FIRST.to_le_bytes());
    let kernel = &object.kernels()[0];
    let mut launch = Launch::new([1; 3], kernel.required_group_size.unwrap(), &kernarg);
    adjust(&mut launch);
    kernel.launch(&launch, &memory)
}

/// Runs five workgroups past their bugs. Gives the buffer, whose word `i` starts as `1000 + i`, and the faults.
fn keep_going(machine: Machine, body: &[Inst]) -> (Vec<u32>, Vec<(Cause, Option<u32>)>) {
    let (input, output) = (view_of(1000..1000 + machine.lanes()), view_of(0..machine.lanes()));
    let adjust = |launch: &mut Launch| (launch.keep_going, launch.groups) = (true, [5, 1, 1]);
    let faults = run(&machine.kernel(body).guarded(), &[&output, &input], adjust).unwrap().faults;
    assert!(faults.iter().all(|fault| fault.workgroup == [0; 3]));
    (words_of(&output.to_vec()), faults.iter().map(|fault| (fault.cause, fault.lane)).collect())
}

pub fn at(offset: i32, inst: Inst) -> Inst {
    inst.with(Modifiers::offset(offset))
}

#[test]
fn lanes_out_of_range_load_zero_and_store_nothing() {
    for machine in Machine::all() {
        let (bytes, outside) = (4 * machine.lanes() as i32, (Cause::OutOfRange, Some(2)));
        let load = at(STRIDE + bytes - 8, inst(Op::GlobalLoadB32, RESULT, &[OFFSET, NONE, BUFFER]));
        let (words, faults) = keep_going(machine, &[load]);
        assert_eq!((&words[1..4], faults), (&[999 + machine.lanes(), 0, 0][..], vec![outside]), "{machine}");

        let spaces =
            [(Op::DsStoreB32, Op::DsLoadB32, LDS_BYTES), (Op::ScratchStoreB32, Op::ScratchLoadB32, SCRATCH_BYTES)];
        for (store, load, size) in spaces {
            let body = [inst(store, NONE, &[OFFSET, OFFSET]), inst(load, RESULT, &[OFFSET])];
            let (words, faults) = keep_going(machine, &body.map(|access| at(size as i32 - 8, access)));
            assert_eq!((&words[..4], faults), (&[0, 4, 0, 0][..], vec![outside; 2]), "{machine}");
        }
    }
}

#[test]
fn a_wide_load_keeps_the_dwords_that_are_in_range() {
    let load = at(STRIDE, inst(Op::GlobalLoadB64, RESULT, &[OFFSET, NONE, BUFFER]));
    let (words, faults) = keep_going(Machine::new("gfx1100", 32), &[load]);
    assert_eq!((words, faults), ((1000..1032).collect(), vec![(Cause::OutOfRange, Some(31))]));
}

#[test]
fn undefined_and_misaligned_values_are_used() {
    let body = [
        inst(Op::VAndB32, Vgpr(2), &[Const(0), Vgpr(9)]),
        at(STRIDE + 2, inst(Op::SLoadB32, Sgpr(20), &[BUFFER])),
        inst(Op::VOrB32, RESULT, &[Sgpr(20), Vgpr(2)]),
    ];
    let (words, faults) = keep_going(Machine::new("gfx1100", 32), &body);
    assert_eq!((words, faults), (vec![1000; 32], vec![(Cause::Misaligned, None), (Cause::Undefined, Some(0))]));
}

#[test]
fn the_compilers_faults_end_a_launch_that_keeps_going() {
    let kernel = Machine::new("gfx1100", 32).kernel(&[inst(Op::GlobalLoadB32, RESULT, &[OFFSET, NONE, BUFFER])]);
    let outcome = run(&kernel, &[&view_of(0..32)], |launch| launch.keep_going = true);
    assert!(matches!(outcome, Err(Error::Fault(fault)) if fault.cause == Cause::MissingWait));
}

#[test]
fn a_scalar_load_is_stale_through_any_view_of_the_stored_bytes() {
    let body =
        [inst(Op::GlobalStoreB32, NONE, &[OFFSET, ID, BUFFER]), at(STRIDE, inst(Op::SLoadB32, Sgpr(20), &[BUFFER]))];
    let kernel =
        Machine::new("gfx1100", 32).kernel(&[&[inst(Op::VMovB32, RESULT, &[ID])], &body[..]].concat()).guarded();
    let whole = view_of(0..64);
    let read_from = |offset| run(&kernel, &[&whole, &whole.slice(offset, 4).unwrap()], |_| ());
    assert!(matches!(read_from(127), Err(Error::Fault(fault)) if fault.cause == Cause::StaleScalarLoad));
    read_from(128).unwrap();
}

#[test]
fn each_workgroup_has_its_own_step_limit() {
    let (kernel, buffer) = (Machine::new("gfx1100", 32).kernel(&[inst(Op::VMovB32, RESULT, &[ID])]), view_of(0..32));
    let steps = run(&kernel, &[&buffer], |_| ()).unwrap().instructions();
    let limited =
        |limit| run(&kernel, &[&buffer], |launch| (launch.groups, launch.group_step_limit) = ([9, 1, 1], limit));
    assert_eq!(limited(steps).unwrap().instructions(), 9 * steps);
    assert!(matches!(limited(steps - 1), Err(Error::Fault(fault)) if fault.cause == Cause::StepLimit));
}

#[test]
fn a_view_may_start_and_end_at_any_byte() {
    let bytes = Vec::from_iter((0..=255).cycle().take(600));
    for (machine, start) in Machine::all().flat_map(|machine| (0..4).map(move |start| (machine, start))) {
        let size = 4 * machine.lanes() as usize;
        let whole = View::copy_of(&bytes).unwrap();
        let [output, input] = [start + 1, start + 300].map(|offset| whole.slice(offset, size).unwrap());
        let load = at(STRIDE, inst(Op::GlobalLoadB32, RESULT, &[OFFSET, NONE, BUFFER]));
        run(&machine.kernel(&[load]).guarded(), &[&output, &input], |_| ()).unwrap();
        let mut expected = bytes.clone();
        expected.copy_within(start + 300..start + 300 + size, start + 1);
        assert_eq!(whole.to_vec(), expected, "{machine}");
    }
}
