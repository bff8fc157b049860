//! Results, the profile and the estimate.

use wavelane_emu::{CodeObject, Launch, Time, Unit};
use wavelane_isa::Operand::Const;
use wavelane_isa::{Encoding, Inst, Modifiers, Op};
use wavelane_memory::AddressSpace;

use super::{A, B, C, D, host, instructions, product, register, run, run_object, snippet, zeros};
use crate::harness::{Machine, RESULT, inst, view_of};

#[test]
fn every_product_gives_the_hosts_result_with_each_modifier() {
    let plain = Modifiers::PACKED;
    let signs =
        [(0, 0), (1, 0), (2, 0), (3, 0), (1, 2), (4, 0), (4, 4)].map(|(neg, abs)| Modifiers { neg, abs, ..plain });
    let others = [Modifiers { op_sel: 4, ..plain }, Modifiers { neg: 3, clamp: true, ..plain }];
    for (seed, (machine, op)) in (0..).zip(instructions()) {
        let image = host::random_image(machine, op, seed);
        for (result, mods) in [D, C].into_iter().cycle().zip(signs.into_iter().chain(others)) {
            let (inst, mut expected) = (product(op, result, [A, B, C]).with(mods), image.clone());
            if mods == plain || inst.encode(Encoding::Full, machine.target, machine.wave).is_ok() {
                host::multiply(machine, op, mods, result, [A, B, C], &mut expected);
                assert!(run(machine, &[inst], &image).unwrap() == expected, "{machine}: {inst:?}");
            }
        }
    }
}

#[test]
fn a_constant_fills_the_addend() {
    for (seed, (machine, op)) in (0..).zip(instructions()) {
        let bits = if machine.target.takes_constant(op, 2, 2f32.to_bits()) { 2f32.to_bits() } else { 0 };
        let mut image = host::random_image(machine, op, seed);
        let found = run(machine, &[inst(op, register(D), &[register(A), register(B), Const(bits)])], &image).unwrap();
        image.iter_mut().for_each(|lane| lane[C..D].fill(bits));
        host::multiply(machine, op, Modifiers::PACKED, D, [A, B, C], &mut image);
        assert!(found.iter().zip(&image).all(|(found, lane)| found[D..] == lane[D..]), "{machine}: {op:?}");
    }
}

#[test]
fn narrow_floats_round_overflow_and_flush_as_documented() {
    let machine = Machine::new("gfx1201", 32);
    let (bits, upper) = (f32::to_bits, Modifiers { op_sel: 8, ..Modifiers::NONE });
    let cases = [
        (Op::VCvtPkFp8F32, Modifiers::NONE, [bits(464.0), bits(-465.0), 0], 0xaaaa_ff7e),
        (Op::VCvtPkBf8F32, upper, [bits(1.125), bits(61440.0), 0], 0x7c3c_aaaa),
        (Op::VCvtF32Fp8, Modifiers::byte(1), [0x0000_0100, 0, 0], bits(1.0 / 512.0)),
        (Op::VCvtF32Bf8, Modifiers::byte(2), [0x00fc_0000, 0, 0], bits(f32::NEG_INFINITY)),
        (Op::VDot4F32Fp8Bf8, Modifiers::PACKED, [0x3800_0040, 0x4400_003c, bits(0.5)], bits(6.5)),
        (Op::VDot2F16F16, upper, [0x0001_0001, 0x4000_3c00, 1], 0x0004_aaaa),
        (Op::VDot2Bf16Bf16, Modifiers::NONE, [0x3f80_0040, 0x0080_7f00, 1], 0xaaaa_0080),
        (Op::VDot2F32Bf16, Modifiers { abs: 1, ..Modifiers::PACKED }, [0x4000_3f80, 0x4040_3f80, 0], bits(-5.0)),
    ];
    for (op, mods, sources, expected) in cases {
        let mut image = zeros(machine);
        image[0][..3].copy_from_slice(&sources);
        image[0][D] = 0xaaaa_aaaa;
        let mut inst = inst(op, register(D), &[0, 1, 2].map(register)).with(mods);
        if op.info().tied.is_some() {
            inst.srcs[2] = register(D);
        }
        assert_eq!(run(machine, &[inst], &image).unwrap()[0][D], expected, "{op:?}");
    }
}

#[test]
fn the_profile_counts_products_and_the_estimate_times_them() {
    let cases = [
        ("gfx1100", 32, Op::VWmmaF32F16, 32),
        ("gfx1100", 64, Op::VWmmaI32Iu8, 32),
        ("gfx1201", 32, Op::VWmmaF32F16Gfx12, 16),
        ("gfx1201", 64, Op::VWmmaF32Fp8Fp8, 8),
        ("gfx942", 64, Op::VMfmaF32Tile16F16, 16),
        ("gfx942", 64, Op::VMfmaI32Tile32I8, 32),
    ];
    for (name, lanes, op, cycles) in cases {
        let machine = Machine::new(name, lanes);
        let profile = |count: usize| {
            let body: Vec<Inst> =
                [C, D].into_iter().cycle().take(count).map(|sum| product(op, sum, [A, B, sum])).collect();
            run_object(&snippet(machine, &body), &zeros(machine)).unwrap().1
        };
        let (short, long) = (profile(10), profile(20));
        assert_eq!([&short, &long].map(super::matrix_instructions), [10, 20]);
        let [short, long] = [short, long].map(|profile| profile.estimate.unwrap());
        let alone = |sites: &[(i64, Time)]| sites.iter().map(|(_, time)| time.cycles).sum::<u64>();
        assert_eq!(alone(&long.sites) - alone(&short.sites), 10 * cycles, "{machine}: {op:?}");
    }
}

#[test]
fn many_waves_of_mfma_are_bound_by_the_matrix_unit() {
    let machine = Machine::new("gfx942", 64);
    let mfma = inst(Op::VMfmaF32Tile32F16, register(D), &[register(A), register(B), Const(0)]);
    let body = [&[inst(Op::VMovB32, RESULT, &[Const(0)])][..], &[mfma; 20]].concat();
    let object = CodeObject::parse(&machine.kernel(&body).items(256).code_object()).unwrap();
    let mut memory = AddressSpace::default();
    let kernarg = memory.allocate("the buffer", view_of(0..256)).unwrap().to_le_bytes();
    let mut launch = Launch::new([1; 3], [256, 1, 1], &kernarg);
    launch.estimate = true;
    let estimate = object.kernels()[0].launch(&launch, &memory).unwrap().estimate.unwrap();
    assert_eq!((estimate.bottleneck, estimate.cycles), (Some(Unit::Matrix), 4 * 20 * 32));
}
