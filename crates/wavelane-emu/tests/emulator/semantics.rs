//! Results worked out by hand, for corners that clang's kernels do not reach.

use wavelane_emu::Class;
use wavelane_isa::Operand::{Const, Sgpr, Vgpr};
use wavelane_isa::{Format, Inst, Modifiers, Op};

use crate::harness::{ID, Machine, RESULT, inst, launch, repeat, steps};

#[test]
fn single_instructions_give_their_documented_results() {
    let (one, nan) = (1f32.to_bits(), f32::NAN.to_bits());
    let cases: [(Op, &[u32], u32); 22] = [
        (Op::VBfeI32, &[0x0000_0f00, 8, 4], u32::MAX),
        (Op::VBfeU32, &[u32::MAX, 4, 32], 0),
        (Op::VPermB32, &[0x8877_6655, 0x4433_2211, 0x0d0c_0700], 0xff00_8811),
        (Op::VAlignbitB32, &[1, 0x8000_0000, 31], 3),
        (Op::VMulHiI32, &[u32::MAX, 2], u32::MAX),
        (Op::VMadI32I24, &[0x80_0000, 2, 1], 0xff00_0001),
        (Op::VClsI32, &[0xffff_8000], 17),
        (Op::VDot4U32U8, &[0x0102_03ff, 0x0101_0102, 4], 520),
        (Op::VCvtI32F32, &[nan], 0),
        (Op::VCvtU32F32, &[0xbf80_0000], 0),
        (Op::VMinF32, &[nan, one], one),
        (Op::VMaxF32, &[0x8000_0000, 0], 0),
        (Op::VFractF32, &[0x8080_0000], one - 1),
        (Op::VAddF32, &[0x7f80_0000, 0xff80_0000], 0xffc0_0000),
        (Op::VFmaF32, &[one, 0x7f80_0001, 0xffc0_0002], 0x7fc0_0001),
        (Op::VFloorF32, &[0xff80_0001], 0xffc0_0001),
        (Op::VExpF32, &[0x3f00_0000], std::f32::consts::SQRT_2.to_bits()),
        (Op::VExpF32, &[0xff80_0000], 0),
        // The product lies halfway between two halves, and the smallest addend breaks the tie.
        (Op::VPkFmaF16, &[0x4e06_4e06, 0x4e00_4e00, 0x0001_0000], 0x6085_6084),
        (Op::SBfeI32, &[0x0000_0f00, 4 << 16 | 8], u32::MAX),
        (Op::SAbsdiffI32, &[2, 5], 3),
        (Op::SClzI32U32, &[0], u32::MAX),
    ];
    for machine in Machine::all() {
        for (op, values, expected) in cases {
            let (mov, register): (_, fn(u8) -> _) =
                if op.format().is_salu() { (Op::SMovB32, Sgpr) } else { (Op::VMovB32, Vgpr) };
            let mut body: Vec<Inst> =
                (20..).zip(values).map(|(at, &value)| inst(mov, register(at), &[Const(value)])).collect();
            let sources: Vec<_> = body.iter().map(|mov| mov.defs[0]).collect();
            let mods = if op.format() == Format::Vop3p { Modifiers::PACKED } else { Modifiers::NONE };
            body.extend([inst(op, register(24), &sources).with(mods), inst(Op::VMovB32, RESULT, &[register(24)])]);
            assert_eq!(machine.kernel(&body).guarded().run().unwrap()[0], expected, "{op:?} on {machine}");
        }
    }
}

#[test]
fn a_packed_instruction_reads_both_halves_before_it_writes() {
    for machine in Machine::all() {
        let swapped = Modifiers { op_sel: 1, op_sel_hi: 0b110, ..Modifiers::NONE };
        let body = [
            inst(Op::VMovB32, RESULT, &[Const(0x0001_0020)]),
            inst(Op::VPkAddU16, RESULT, &[RESULT, Const(0)]).with(swapped),
        ];
        assert_eq!(machine.kernel(&body).guarded().run().unwrap()[0], 0x0020_0001, "{machine}");
    }
}

#[test]
fn the_same_code_follows_a_change_of_the_denormal_mode() {
    let round = [
        Inst::immediate(Op::SCbranchExecz, 0),
        inst(Op::VAddF32, Vgpr(2), &[Const(0), ID]),
        inst(Op::VLshlOrB32, RESULT, &[RESULT, Const(8), Vgpr(2)]),
        Inst::immediate(Op::SDenormMode, 0),
    ];
    let start = steps(&[inst(Op::VMovB32, RESULT, &[Const(0)]), Inst::immediate(Op::SDenormMode, 15)]);
    let kernel = Machine::new("gfx1100", 32).program(&[start, repeat(40, 2, &round)].concat());
    assert_eq!(kernel.run().unwrap()[5], 0x0500);
}

#[test]
fn dpp_treats_a_source_that_is_off_as_its_flags_say() {
    let machine = Machine::new("gfx1100", 32);
    let cases = [
        ("row_ror:1 bound_ctrl:1", [1000, 1001, 0, 2]),
        ("row_ror:1 fi:1", [1000, 1001, 1, 2]),
        ("row_ror:1 bank_mask:0xe", [1000, 1001, 2, 3]),
        ("dpp8:[0,0,1,7,0,0,0,0]", [1000, 1001, 0, 7]),
        ("dpp8:[0,0,1,7,0,0,0,0] fi:1", [1000, 1001, 1, 7]),
    ];
    for (text, expected) in cases {
        let copy = inst(Op::VMovB32, RESULT, &[ID]);
        let body = [&[copy][..], &machine.set_exec(!3), &[copy.with(Modifiers::dpp(text.parse().unwrap()))]].concat();
        assert_eq!(machine.kernel(&body).run().unwrap()[..4], expected, "{text}");
    }
}

#[test]
fn bpermute_crosses_the_halves_of_a_wave_only_where_the_target_can() {
    for (name, expected) in [("gfx942", 40), ("gfx1030", 8), ("gfx1100", 8), ("gfx1201", 40)] {
        let body = [inst(Op::VMovB32, Vgpr(2), &[Const(160)]), inst(Op::DsBpermuteB32, RESULT, &[Vgpr(2), ID])];
        assert_eq!(Machine::new(name, 64).kernel(&body).guarded().run().unwrap()[0], expected, "{name}");
    }
}

#[test]
fn the_profile_counts_waves_classes_and_idle_lanes() {
    let kernel = Machine::new("gfx1030", 32).kernel(&[inst(Op::VRcpF32, RESULT, &[ID])]).items(48);
    let (_, profile) = launch(&kernel.code_object(), 48).unwrap();
    let counts = [Class::Transcendental, Class::VectorMemory, Class::ScalarMemory]
        .map(|class| profile.sites.iter().filter(|site| site.class == class).map(|site| site.executions).sum::<u64>());
    assert_eq!((profile.waves, counts, profile.active_share()), (2, [2; 3], 0.75));
}
