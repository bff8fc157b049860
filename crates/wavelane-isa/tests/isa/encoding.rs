use wavelane_isa::Operand::{Const, Sgpr, Vcc, Vgpr};
use wavelane_isa::{
    DecodeError, DppCtrl, Illegal, Inst, Modifiers, Op, Operand, Target, Type, Wave, decode, is_inline,
};

use crate::samples;

fn shortest(name: &str, mut inst: Inst) -> Result<String, Illegal> {
    let target = Target::by_name(name).unwrap();
    let (encoding, wave) = (inst.shrink(target), target.default_wave());
    inst.encode(encoding, target, wave).map(|_| inst.display(encoding, target, wave).to_string())
}

#[test]
fn every_form_decodes_to_what_was_encoded() {
    for (target, wave) in samples::machines() {
        for sample in samples::all(target, wave) {
            let decoded = decode(&sample.words, target).unwrap_or_else(|error| panic!("{:?}: {error}", sample.inst));
            let found = (decoded.inst, decoded.dual, decoded.encoding, usize::from(decoded.dwords));
            assert_eq!(found, (sample.inst, sample.dual, sample.encoding, sample.words.len()), "{}", target.name);
            assert_eq!(decode(&sample.words[..sample.words.len() - 1], target), Err(DecodeError::Truncated));
        }
    }
}

#[test]
fn any_words_decode_and_print_or_give_an_error() {
    let mut rng = fastrand::Rng::with_seed(1);
    let mut random = || rng.u32(..);
    for (target, wave) in samples::machines() {
        let decoded = (0..20_000).filter_map(|_| decode(&[random(), random(), random()], target).ok());
        assert!(decoded.filter(|decoded| decoded.display(target, wave).to_string().contains('_')).count() > 5_000);
    }
}

#[test]
fn sdwa_decodes_as_llvm_wrote_it() {
    let target = Target::by_name("gfx1030").unwrap();
    let text = decode(&[0x4a02_06f9, 0x8209_1502], target).unwrap().display(target, Wave::W32).to_string();
    let selects = "dst_sel:WORD_1 dst_unused:UNUSED_PRESERVE src0_sel:BYTE_1 src1_sel:BYTE_2";
    assert_eq!(text, format!("v_add_nc_u32_sdwa v1, sext(v2), s3 {selects}"));
}

#[test]
fn shrinking_finds_the_short_forms() {
    let pi = Const(0x4049_0fdb);
    let cases: [(Op, Operand, &[Operand], &str); 10] = [
        (Op::VSubF32, Vgpr(0), &[Vgpr(1), Sgpr(2)], "v_subrev_f32_e32 v0, s2, v1"),
        (Op::VCmpLtU32, Vcc, &[Vgpr(1), Const(9)], "v_cmp_gt_u32_e32 vcc_lo, 9, v1"),
        (Op::VCmpLtU32, Sgpr(4), &[Vgpr(1), Const(9)], "v_cmp_lt_u32_e64 s4, v1, 9"),
        (Op::VFmaF32, Vgpr(0), &[Vgpr(1), Sgpr(2), Vgpr(0)], "v_fmac_f32_e32 v0, s2, v1"),
        (Op::VFmaF32, Vgpr(0), &[Vgpr(1), Vgpr(2), pi], "v_fmaak_f32 v0, v1, v2, 0x40490fdb"),
        (Op::VFmaF32, Vgpr(0), &[pi, Vgpr(1), Vgpr(2)], "v_fmamk_f32 v0, v1, 0x40490fdb, v2"),
        (Op::VFmaF32, Vgpr(0), &[pi, Vgpr(1), Sgpr(2)], "v_fma_f32 v0, 0x40490fdb, v1, s2"),
        (Op::VAddF16, Vgpr(130), &[Vgpr(1), Vgpr(2)], "v_add_f16_e64 v130.l, v1.l, v2.l"),
        (Op::SMovB32, Sgpr(0), &[Const(-300i32 as u32)], "s_movk_i32 s0, 0xfed4"),
        (Op::SMovB32, Sgpr(0), &[Const(0x8000)], "s_mov_b32 s0, 0x8000"),
    ];
    for (op, def, srcs, text) in cases {
        assert_eq!(shortest("gfx1100", Inst::new(op, &[def], srcs)).as_deref(), Ok(text));
    }
}

#[test]
fn the_encoder_refuses_what_the_target_cannot_do() {
    let fma = |srcs: [Operand; 3]| Inst::new(Op::VFmaF32, &[Vgpr(0)], &srcs);
    let load = Inst::new(Op::GlobalLoadB64, &[Vgpr(1)], &[Vgpr(4)]);
    let multiply = Inst::new(Op::VMulLoU32, &[Vgpr(0)], &[Vgpr(1), Vgpr(2)]);
    let mad = Inst::new(Op::VMadU64U32, &[Vgpr(0), Vcc], &[Vgpr(1), Vgpr(2), Const(0)]);
    let cases = [
        ("gfx1100", fma([Sgpr(0), Sgpr(1), Sgpr(2)]), Illegal::ConstantBus),
        ("gfx942", fma([Sgpr(0), Sgpr(1), Vgpr(2)]), Illegal::ConstantBus),
        ("gfx1100", fma([Const(100), Const(200), Vgpr(2)]), Illegal::Literal),
        ("gfx942", load, Illegal::Misaligned),
        ("gfx1030", load.with(Modifiers::offset(2048)), Illegal::Offset),
        ("gfx1100", multiply.with(Modifiers::dpp(DppCtrl::RowMirror.into())), Illegal::Dpp),
        ("gfx1100", multiply.with(Modifiers { neg: 1, ..Modifiers::NONE }), Illegal::Modifier),
        ("gfx1100", mad, Illegal::Overlap),
        ("gfx1100", Inst::new(Op::SAddF32, &[Sgpr(0)], &[Sgpr(1), Sgpr(2)]), Illegal::Absent),
        ("gfx1100", Inst::new(Op::SMovB32, &[Sgpr(0)], &[Vgpr(1)]), Illegal::Operand),
        ("gfx1100", Inst::new(Op::SMovB64, &[Sgpr(0)], &[Const(-17i32 as u32)]), Illegal::Literal),
    ];
    for (target, inst, fault) in cases {
        assert_eq!(shortest(target, inst), Err(fault), "{inst:?}");
    }
}

#[test]
fn inline_constants_depend_on_the_type() {
    assert!(is_inline(0x3c00, Type::F16) && !is_inline(0x3c00, Type::F32) && !is_inline(0x3c00, Type::B16));
    assert!(is_inline(0xffff_ffff, Type::B32) && !is_inline(0xffff_ffff, Type::B64));
    assert!(!is_inline((-0.0f32).to_bits().into(), Type::F32) && !is_inline(8.0f32.to_bits().into(), Type::F32));
}

#[test]
fn an_unknown_target_lists_the_known_ones() {
    let message = Target::by_name("gfx7").unwrap_err().to_string();
    assert!(message.contains("`gfx7`") && Target::all().iter().all(|target| message.contains(target.name)));
}

#[test]
fn an_instruction_stays_small() {
    assert_eq!(size_of::<Inst>(), 72);
}
