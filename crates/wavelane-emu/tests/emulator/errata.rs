//! Each erratum that lies within one instruction or in the launch, beside the nearest code that must run.

use wavelane_emu::{Cause, CodeObject, Error};
use wavelane_isa::Operand::{Const, Vcc, Vgpr};
use wavelane_isa::{Inst, Modifiers, Op, Target};

use crate::harness::{ID, Machine, RESULT, bytes_of, inst, launch};

fn is_hazard<T>(outcome: Result<T, Error>) -> bool {
    match outcome {
        Ok(_) => false,
        Err(Error::Fault(fault)) if fault.cause == Cause::Hazard => true,
        Err(other) => panic!("{other}"),
    }
}

fn copy(to: u8) -> Inst {
    inst(Op::VMovB32, Vgpr(to), &[ID])
}

/// The encoder refuses a faulty pair, so its `words` take the place of an instruction of their size, after `before`.
fn pair_is_hazard(machine: Machine, before: &[Inst], words: Vec<u32>) -> bool {
    const MARK: u32 = 0x1234_5678;
    let object = machine.kernel(&[before, &[inst(Op::VMovB32, RESULT, &[Const(MARK)])]].concat()).code_object();
    let at = object.windows(4).position(|word| word == MARK.to_le_bytes()).unwrap() - 4;
    is_hazard(launch(&[&object[..at], &bytes_of(words), &object[at + 8..]].concat(), 32))
}

#[test]
fn the_sources_of_a_pair_must_differ_in_parity_on_gfx11() {
    let multiply = |[to, a, b]: [u8; 3]| inst(Op::VMulF32, Vgpr(to), &[Vgpr(a), Vgpr(b)]);
    let encode = |second| {
        let mut words = Vec::new();
        let lenient = Target::by_name("gfx1201").unwrap();
        multiply([1, 4, 5]).encode_dual(&multiply(second), lenient).unwrap().append_to(&mut words);
        words
    };
    for (name, has_erratum) in [("gfx1100", true), ("gfx1151", true), ("gfx1201", false)] {
        let (machine, before) = (Machine::new(name, 32), [4, 5, 6, 7].map(copy));
        for (second, clashes) in [([2, 5, 4], false), ([2, 7, 6], false), ([2, 6, 4], true), ([2, 5, 7], true)] {
            assert_eq!(pair_is_hazard(machine, &before, encode(second)), clashes && has_erratum, "{name}: {second:?}");
        }
    }
}

#[test]
fn only_rdna4_lets_a_pair_share_a_source_or_move_from_one_bank() {
    let (moved, multiplied) = (inst(Op::VMovB32, Vgpr(2), &[Vgpr(5)]), inst(Op::VMulF32, Vgpr(2), &[Vgpr(5), ID]));
    for (name, is_lenient) in [("gfx1100", false), ("gfx1201", true)] {
        let (machine, before) = (Machine::new(name, 32), [4, 8].map(copy));
        for (second, source, is_excepted) in [(multiplied, 4, true), (moved, 8, true), (multiplied, 8, false)] {
            let mut words = Vec::new();
            inst(Op::VMovB32, Vgpr(1), &[Vgpr(4)]).encode_dual(&second, machine.target).unwrap().append_to(&mut words);
            // The encoder forms no such pair. The second word starts with the second half's first source.
            words[1] = words[1] & !0xff | source;
            assert_eq!(pair_is_hazard(machine, &before, words), !(is_lenient && is_excepted), "{name}: v{source}");
        }
    }
}

#[test]
fn dpp_must_not_feed_a_reversed_integer_instruction() {
    let swap = Modifiers::dpp("quad_perm:[1,0,3,2]".parse().unwrap());
    for machine in Machine::all() {
        let traps = |inst: Inst| is_hazard(machine.kernel(&[copy(1), inst.with(swap)]).guarded().run());
        let binary = |op| inst(op, RESULT, &[ID, ID]);
        let borrow = Inst::new(Op::VSubrevCoCiU32, &[RESULT, Vcc], &[ID, ID, Vcc]);
        assert!(traps(binary(Op::VSubrevNcU32)) && traps(borrow), "{machine}");
        assert!(!traps(binary(Op::VSubNcU32)) && !traps(binary(Op::VSubrevF32)), "{machine}");
        for shift in [Op::VLshlrevB32, Op::VLshrrevB32, Op::VAshrrevI32] {
            assert_eq!(traps(binary(shift)), ["gfx942", "gfx1030"].contains(&machine.target.name), "{machine}");
        }
    }
}

#[test]
fn a_64_bit_shift_must_not_take_its_amount_from_the_last_vgpr() {
    for op in [Op::VLshlrevB64, Op::VLshrrevB64, Op::VAshrrevI64] {
        let traps = |name, amount: u8, highest: u8| {
            let body = [copy(1), copy(amount), copy(highest), inst(op, Vgpr(2), &[Vgpr(amount), Const(1)])];
            is_hazard(Machine::new(name, 64).kernel(&body).guarded().run())
        };
        assert!(traps("gfx942", 39, 39) && traps("gfx942", 255, 255));
        assert!(!traps("gfx942", 38, 39) && !traps("gfx942", 39, 40) && !traps("gfx1100", 39, 39));
    }
}

#[test]
fn a_wave_has_only_so_much_scratch_memory() {
    let limits =
        [("gfx942", 64, 131_056), ("gfx1030", 32, 262_112), ("gfx1100", 64, 131_056), ("gfx1201", 32, 2_097_088)];
    for (name, lanes, limit) in limits {
        let load = |bytes| CodeObject::parse(&Machine::new(name, lanes).kernel(&[]).scratch(bytes).code_object());
        assert!(load(limit).is_ok(), "{name}");
        assert!(load(limit + 4).unwrap_err().to_string().contains("scratch"), "{name}");
    }
}
