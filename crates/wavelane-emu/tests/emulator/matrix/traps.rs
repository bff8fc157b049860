//! Each fault of a matrix instruction, beside the nearest code that must not raise it.

use wavelane_emu::{Cause, Error};
use wavelane_isa::Operand::{self, Const, Vcc, Vgpr};
use wavelane_isa::{Encoding, Inst, Modifiers, Op};

use super::{A, B, C, D, instructions, product, register, run, run_object, snippet, zeros};
use crate::harness::{BUFFER, ID, Machine, OFFSET, bytes_of, inst};

const UNWRITTEN: Operand = Vgpr(20);

fn cause<T>(outcome: Result<T, Error>) -> Option<Cause> {
    match outcome {
        Ok(_) => None,
        Err(Error::Fault(fault)) => Some(fault.cause),
        Err(other) => panic!("{other}"),
    }
}

fn outcome(machine: Machine, body: &[Inst]) -> Option<Cause> {
    cause(run(machine, body, &zeros(machine)))
}

fn copy(to: Operand, from: Operand) -> Inst {
    inst(Op::VMovB32, to, &[from])
}

#[test]
fn every_lane_must_be_on() {
    for (machine, op) in instructions() {
        let under = |exec| outcome(machine, &[machine.set_exec(exec), vec![product(op, D, [A, B, C])]].concat());
        assert_eq!([u64::MAX, !2, 0].map(under), [None, Some(Cause::SplitMatrix), Some(Cause::Hazard)], "{machine}");
    }
}

#[test]
fn rdna3s_copies_of_a_factor_must_agree() {
    for (lanes, word) in [(32, A), (32, B + 7), (64, A + 3)] {
        let machine = Machine::new("gfx1100", lanes);
        let mut image = zeros(machine);
        image[lanes as usize - 1][word] = 1 << 16;
        let multiply = [product(Op::VWmmaF32F16, D, [A, B, C])];
        let Err(Error::Fault(fault)) = run(machine, &multiply, &image) else { panic!("{machine}: no fault") };
        assert_eq!((fault.cause, fault.lane), (Cause::SplitMatrix, Some(lanes - 1)));
        image.iter_mut().skip(15).step_by(16).for_each(|lane| lane[word] = 1 << 16);
        assert_eq!(cause(run(machine, &multiply, &image)), None);
    }
}

/// Runs an instruction that the encoder refuses, made by changing the bits of a legal one.
fn patched(machine: Machine, op: Op, change: impl Fn(u64) -> u64) -> Option<Cause> {
    let legal = product(op, D, [A, B, C]);
    let words = legal.encode(Encoding::Full, machine.target, machine.wave).unwrap();
    let (mut object, bytes) = (snippet(machine, &[legal]), bytes_of(words.iter().copied()));
    let at = object.windows(8).position(|window| window == bytes).unwrap();
    object[at..at + 8].copy_from_slice(&change(u64::from_le_bytes(bytes.try_into().unwrap())).to_le_bytes());
    cause(run_object(&object, &zeros(machine)))
}

#[test]
fn only_an_mfma_that_is_small_or_in_place_may_overwrite_its_sources() {
    for (machine, op) in instructions() {
        let into = |word: usize| patched(machine, op, |bits| bits & !0xff | (32 + word as u64));
        let fault = (!op.is_mfma() || op.product().unwrap().size[0] == 32).then_some(Cause::Hazard);
        let within_addend = C + machine.target.vgpr_alignment as usize;
        assert_eq!([A, B, within_addend, C].map(into), [fault, fault, fault, None], "{machine}: {op:?}");
        let in_place =
            patched(machine, op, |bits| bits & !(0xff << 32 | 0xff) | (32 + C as u64) << 32 | (32 + C as u64));
        assert_eq!(in_place, (!op.is_mfma()).then_some(Cause::Hazard), "{machine}: {op:?}");
    }
}

#[test]
fn operands_and_modes_that_are_not_modelled_are_illegal() {
    let (rdna, cdna) = (Machine::new("gfx1201", 32), Machine::new("gfx942", 64));
    // A negated byte, a clamp of floats, an accumulator register, `cbsz`, and an odd register.
    let cases = [(rdna, 61), (rdna, 15), (cdna, 15), (cdna, 8), (cdna, 32)];
    for (machine, bit) in cases {
        let op = if machine.lanes() == 32 { Op::VWmmaF32Fp8Fp8 } else { Op::VMfmaF32Tile16F16 };
        assert_eq!(patched(machine, op, |bits| bits ^ 1 << bit), Some(Cause::IllegalInstruction), "bit {bit}");
    }
    let set_overflow = |bit| Inst::new(Op::SSetregImm32B32, &[], &[Const(bit)]).with(Modifiers::offset(23 << 6 | 1));
    let convert = inst(Op::VCvtPkFp8F32, register(D), &[register(A), register(B)]);
    let found = [0, 1].map(|bit| outcome(rdna, &[set_overflow(bit), convert]));
    assert_eq!(found, [None, Some(Cause::IllegalInstruction)]);
}

#[test]
fn an_undefined_element_spoils_only_the_sums_that_it_enters() {
    let machine = Machine::new("gfx1201", 32);
    // Lane 3 of the register holds row 3 of A, column 3 of B, or an element in column 3 of C.
    let stored = |op: Op, word: usize, fill: u32, lanes: u64| {
        let spoil = [machine.set_exec(1 << 3), vec![copy(register(word), UNWRITTEN)], machine.set_exec(u64::MAX)];
        let rest = vec![product(op, D, [A, B, C]), copy(register(word), Const(0))];
        let body = [spoil.concat(), rest, machine.set_exec(lanes)].concat();
        cause(run(machine, &body, &vec![[fill; 48]; 32]))
    };
    for (word, spoilt) in [(A, 0xffff), (B, 1 << 19 | 1 << 3), (C, 1 << 3)] {
        assert_eq!(stored(Op::VWmmaF32F16Gfx12, word, 0, !spoilt), None, "{word}");
        assert_eq!(stored(Op::VWmmaF32F16Gfx12, word, 0, 1 << spoilt.ilog2()), Some(Cause::Undefined), "{word}");
    }
    // Any integer times zero is zero.
    assert_eq!([0, 1].map(|fill| stored(Op::VWmmaI32Iu8Gfx12, A, fill, u64::MAX)), [None, Some(Cause::Undefined)]);
}

#[test]
fn the_unused_halves_of_rdna3s_sums_may_be_undefined() {
    let machine = Machine::new("gfx1100", 32);
    let low_zero = |word| inst(Op::VAddF16, register(word), &[Const(0), Const(0)]);
    let addend: Vec<Inst> = (C..C + 8).flat_map(|word| [copy(register(word), UNWRITTEN), low_zero(word)]).collect();
    let cleared: Vec<Inst> = (C..C + 8).map(|word| copy(register(word), Const(0))).collect();
    let with = |op_sel| {
        let multiply = product(Op::VWmmaF16F16, D, [A, B, C]).with(Modifiers { op_sel, ..Modifiers::PACKED });
        outcome(machine, &[&addend[..], &[multiply], &cleared].concat())
    };
    assert_eq!([0, 4].map(with), [None, Some(Cause::Undefined)]);
}

#[test]
fn a_wmma_needs_a_valu_instruction_before_its_result_is_a_factor() {
    for (name, op) in [("gfx1100", Op::VWmmaF32F16), ("gfx1151", Op::VWmmaF32F16), ("gfx1201", Op::VWmmaF32F16Gfx12)] {
        let machine = Machine::new(name, 32);
        let pair =
            |between: Inst, sources| outcome(machine, &[product(op, D, [A, B, C]), between, product(op, C, sources)]);
        let (idle, nop) = (Inst::immediate(Op::SNop, 7), Inst::new(Op::VNop, &[], &[]));
        for sources in [[D, B, C], [A, D + 7, C]] {
            assert_eq!([pair(idle, sources), pair(nop, sources)], [Some(Cause::Hazard), None], "{machine}");
        }
        assert_eq!(pair(idle, [A, B, D]), None);
    }
}

#[test]
fn an_mfma_needs_exactly_the_wait_states_of_the_manuals_table() {
    let machine = Machine::new("gfx942", 64);
    for (op, passes) in [(Op::VMfmaF32Tile16F16, 4), (Op::VMfmaI32Tile32I8, 8)] {
        let mfma = product(op, D, [A, B, C]);
        let small = |sources| product(Op::VMfmaF32Tile16Bf16, A + 4, sources);
        let load = |word| inst(Op::DsSwizzleB32, register(word), &[ID]);
        let store = Inst::new(Op::GlobalStoreB32, &[], &[OFFSET, register(D), BUFFER]);
        let dot = inst(Op::VDot4I32I8, register(B), &[ID, ID, ID]).with(Modifiers::PACKED);
        let pairs = [
            (copy(register(A + 1), ID), mfma, 2),
            (copy(register(C), ID), mfma, 2),
            (dot, mfma, 3),
            (inst(Op::VCmpxEqU32, Vcc, &[ID, ID]), mfma, 4),
            (mfma, product(op, C, [A, B, D]), 0),
            (mfma, mfma, 0),
            (mfma, copy(register(A), ID), 0),
            (mfma, small([A, B, D + 2]), passes + 1),
            (mfma, small([D, B, C]), passes + 3),
            (mfma, small([A, D + 2, C]), passes + 3),
            (mfma, copy(register(A), register(D + 3)), passes + 3),
            (mfma, copy(register(D), ID), passes + 3),
            (mfma, store, passes + 3),
            (mfma, load(D), passes + 3),
            (mfma, copy(register(C + 3), ID), passes - 1),
            (mfma, load(C), passes - 1),
        ];
        for (first, second, states) in pairs {
            let apart = |states: usize| {
                let nops = vec![Inst::immediate(Op::SNop, 0); states];
                outcome(machine, &[vec![first], nops, vec![second], machine.wait(0, 0)].concat())
            };
            assert_eq!(apart(states), None, "{first:?} then {second:?}");
            assert!(states == 0 || apart(states - 1) == Some(Cause::Hazard), "{first:?} then {second:?}");
        }
    }
}
