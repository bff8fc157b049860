//! clang's code for the builtins must give the host's results, and need the pauses that it has.

use fastrand::Rng;
use wavelane_emu::{Cause, CodeObject, Error, Kernel};
use wavelane_isa::{Encoding, Generation, Inst, Modifiers, Op, decode};
use wavelane_matrix::Element::{self, BFloat16, F16, F32, Float8E4M3, Float8E5M2};

use super::{A, B, C, D, Image, host, instructions, launch, zeros};
use crate::clang::{build_file, entry_offset};
use crate::harness::{Machine, words_of};

fn builds() -> impl Iterator<Item = (Machine, Vec<u8>)> {
    let machines = Machine::all().filter(|machine| machine.target.matrix_unit.is_some());
    machines.map(|machine| (machine, build_file("matrix.cl", machine, "-O3")))
}

fn check_product(machine: Machine, op: Op, kernel: &Kernel, feeds: bool) {
    let is_rdna3 = machine.target.generation == Generation::Gfx11;
    let mods = match op.product().unwrap().accumulator {
        Element::I32 if !op.is_mfma() => Modifiers { neg: 1, clamp: true, ..Modifiers::PACKED },
        F16 | BFloat16 if is_rdna3 => Modifiers { op_sel: 4, ..Modifiers::PACKED },
        _ => Modifiers::PACKED,
    };
    let mut image = host::random_image(machine, op, 1);
    let (found, profile) = launch(kernel, &image).unwrap_or_else(|error| panic!("{machine}: {error}"));
    assert_eq!(super::matrix_instructions(&profile), 2);
    host::multiply(machine, op, mods, if feeds { D } else { C }, [A, B, C], &mut image);
    host::multiply(machine, op, mods, C, [if feeds { D } else { A }, B, C], &mut image);
    let words = op.info().defs[0].dwords(machine.wave).into();
    let is_same = found.iter().zip(&image).all(|(found, lane)| found[D..][..words] == lane[C..][..words]);
    assert!(is_same, "{machine}: {}", kernel.name);
}

/// Shortens each pause of a kernel in turn, and tells which of them the emulator misses.
fn shorten_pauses(machine: Machine, file: &[u8], kernel: &Kernel) -> Vec<bool> {
    let sites = launch(kernel, &zeros(machine)).unwrap().1.sites;
    let shorten = |offset: i64| {
        let at = entry_offset(file, &kernel.name).strict_add_signed(offset as isize);
        let states = match decode(&words_of(&file[at..at + 12]), machine.target).unwrap().inst {
            Inst { op: Op::SNop, mods, .. } if mods.offset > 0 => mods.offset - 1,
            Inst { op: Op::VNop, .. } => 0,
            _ => return None,
        };
        let (shorter, mut broken) = (Inst::immediate(Op::SNop, states), file.to_vec());
        let word = shorter.encode(Encoding::Full, machine.target, machine.wave).unwrap()[0];
        broken[at..at + 4].copy_from_slice(&word.to_le_bytes());
        let outcome = launch(CodeObject::parse(&broken).unwrap().kernel(&kernel.name).unwrap(), &zeros(machine));
        Some(matches!(outcome, Err(Error::Fault(fault)) if fault.cause == Cause::Hazard))
    };
    sites.iter().filter_map(|site| shorten(site.offset)).collect()
}

fn check_dot(machine: Machine, kernel: &Kernel, elements: [Element; 3]) {
    let (mut random, mut image, mut expected) = (Rng::with_seed(1), zeros(machine), Vec::new());
    for lane in &mut image {
        let mut draw = |word: usize, at: usize, bit: u32| {
            let bits = host::random_element(elements[at], &mut random);
            lane[word] |= bits << bit;
            host::value(elements[at], bits)
        };
        let places = (0..32).step_by(8 * elements[0].bytes() as usize);
        let addend = draw(C, 2, 0);
        expected
            .push(host::nearest(elements[2], places.fold(addend, |sum, bit| sum + draw(A, 0, bit) * draw(B, 1, bit))));
    }
    let found: Vec<u32> = launch(kernel, &image).unwrap().0.iter().map(|lane| lane[D]).collect();
    assert_eq!(found, expected, "{machine}: {}", kernel.name);
}

/// Gives each lane four of the words, on as many launches as they need.
fn in_fours(machine: Machine, kernel: &Kernel, words: &[u32]) -> Image {
    let run = |words: &[u32]| {
        let mut image = zeros(machine);
        image.iter_mut().zip(words.chunks(4)).for_each(|(lane, four)| lane[..four.len()].copy_from_slice(four));
        launch(kernel, &image).unwrap().0
    };
    words.chunks(4 * machine.lanes() as usize).flat_map(run).collect()
}

fn check_conversions(machine: Machine, object: &CodeObject, name: &str, element: Element) {
    let is_same = |a: f64, b: f64| a.to_bits() == b.to_bits() || a.is_nan() && b.is_nan();
    let words: Vec<u32> =
        (0..=255u8).flat_map(|code| [u32::from_le_bytes([code, !code, code ^ 85, code ^ 15]); 4]).collect();
    for lane in in_fours(machine, object.kernel(&format!("widen_{name}")).unwrap(), &words) {
        for (&found, code) in lane[D..D + 8].iter().zip(lane[0].to_le_bytes().into_iter().cycle()) {
            assert!(is_same(host::value(F32, found), host::value(element, code.into())), "{name} {code:#x}");
        }
    }
    // Every value and every tie, the last of which lies above the largest number, with their neighbours.
    let value = |code: u32| host::value(element, code) as f32;
    let ties =
        (1..128).flat_map(|code| [value(code - 1).midpoint(value(code)), 1.5 * value(code) - 0.5 * value(code - 1)]);
    let values = (0..128).map(value).chain(ties).chain([1e-40, 1e30, f32::INFINITY]);
    let near = values.flat_map(|value| [value.next_down(), value, value.next_up()]);
    let words: Vec<u32> = near.flat_map(|value| [value, -value]).map(f32::to_bits).collect();
    for lane in in_fours(machine, object.kernel(&format!("narrow_{name}")).unwrap(), &words) {
        for (&word, code) in lane.iter().zip(lane[D].to_le_bytes()) {
            let expected = host::nearest(element, host::value(F32, word));
            assert!(is_same(host::value(element, code.into()), host::value(element, expected)), "{name} of {word:#x}");
        }
    }
}

#[test]
#[ignore = "needs clang-22"]
fn clangs_matrix_kernels_give_the_hosts_results_and_need_their_pauses() {
    let formats = [("fp8", Float8E4M3), ("bf8", Float8E5M2)];
    for (machine, file) in builds() {
        let (object, generation) = (CodeObject::parse(&file).unwrap(), machine.target.generation);
        let mut pauses = Vec::new();
        for (_, op) in instructions().filter(|(other, _)| other.to_string() == machine.to_string()) {
            let (name, feeding) = (op.mnemonic(generation), format!("{}_feeds", op.mnemonic(generation)));
            let feeding = object.kernels().iter().find(|kernel| kernel.name == feeding);
            for (kernel, feeds) in [(object.kernel(name).unwrap(), false)].into_iter().chain(feeding.zip(Some(true))) {
                check_product(machine, op, kernel, feeds);
                pauses.extend(shorten_pauses(machine, &file, kernel));
            }
        }
        if machine.target.has(Op::VDot2F32Bf16) {
            check_dot(machine, object.kernel("v_dot2_f32_bf16").unwrap(), [BFloat16, BFloat16, F32]);
            check_dot(machine, object.kernel("v_dot2_f16_f16").unwrap(), [F16; 3]);
            check_dot(machine, object.kernel("v_dot2_bf16_bf16").unwrap(), [BFloat16; 3]);
        }
        for (name, a) in formats.into_iter().filter(|_| machine.target.has(Op::VCvtF32Fp8)) {
            check_conversions(machine, &object, name, a);
            for (other, b) in formats {
                check_dot(machine, object.kernel(&format!("v_dot4_f32_{name}_{other}")).unwrap(), [a, b, F32]);
            }
        }
        let (kernels, needed) = (object.kernels().len(), pauses.iter().filter(|&&traps| traps).count());
        eprintln!("{machine}: {kernels} kernels are right, and {needed} of {} shortened pauses trap", pauses.len());
        assert_eq!(needed, pauses.len());
    }
}
