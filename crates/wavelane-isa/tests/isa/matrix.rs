//! Matrix instructions, and those on bfloat16 and 8-bit floats.

use wavelane_isa::Operand::{Const, Sgpr, Vgpr};
use wavelane_isa::{Encoding, Flags, Illegal, Inst, Modifiers, Op, Operand, Target, decode};
use wavelane_matrix::Element::{F16, F32, I8, I32, U8, U32};

#[test]
fn each_product_finds_its_instruction() {
    for target in Target::all() {
        for &op in Op::ALL.iter().filter(|&&op| target.has(op)) {
            let found = op.product().and_then(|it| target.matrix_op(it.size[0], it.a, it.b, it.accumulator));
            assert_eq!(found, op.is(Flags::MATRIX).then_some(op), "{}", target.name);
        }
    }
    let [cdna, rdna2, rdna3] = ["gfx942", "gfx1030", "gfx1100"].map(|name| Target::by_name(name).unwrap());
    assert_eq!(rdna3.matrix_op(16, U8, I8, U32), Some(Op::VWmmaI32Iu8));
    assert_eq!(cdna.matrix_op(16, U8, I8, I32), None);
    assert_eq!(rdna2.matrix_op(16, F16, F16, F32), None);
    assert_eq!([Op::VMfmaI32Tile16I8, Op::VMfmaF32Tile32F16].map(|op| cdna.matrix_passes(op)), [4, 8]);
}

#[test]
fn the_encoder_refuses_overlaps_and_doubtful_constants() {
    let inst = |op: Op, def: u8, srcs: [Operand; 3]| Inst::new(op, &[Vgpr(def)], &srcs).with(Modifiers::PACKED);
    let (a, b, one) = (Vgpr(32), Vgpr(40), Const(1f32.to_bits()));
    let cases = [
        ("gfx1201", inst(Op::VWmmaF32F16Gfx12, 0, [a, b, one]), None),
        ("gfx1201", inst(Op::VWmmaF32F16Gfx12, 0, [a, b, Const(99)]), Some(Illegal::Operand)),
        ("gfx1100", inst(Op::VWmmaF16F16, 0, [a, b, one]), Some(Illegal::Operand)),
        ("gfx1100", inst(Op::VWmmaF32F16, 0, [Const(0), b, Const(0)]), Some(Illegal::Operand)),
        ("gfx1100", inst(Op::VWmmaF32F16, 0, [a, b, Sgpr(0)]), Some(Illegal::Operand)),
        ("gfx1100", inst(Op::VWmmaF32F16, 25, [a, b, Const(0)]), Some(Illegal::Overlap)),
        ("gfx1100", inst(Op::VWmmaF32F16, 0, [a, b, Vgpr(7)]), Some(Illegal::Overlap)),
        ("gfx942", inst(Op::VMfmaF32Tile16F16, 32, [a, b, Vgpr(34)]), None),
        ("gfx942", inst(Op::VMfmaF32Tile32F16, 32, [a, b, one]), Some(Illegal::Overlap)),
        ("gfx1201", inst(Op::VDot2F32Bf16, 0, [a, Const(0), one]), None),
        ("gfx1201", inst(Op::VDot2F32Bf16, 0, [a, one, one]), Some(Illegal::Operand)),
    ];
    for (name, inst, fault) in cases {
        let target = Target::by_name(name).unwrap();
        assert_eq!(inst.encode(Encoding::Full, target, target.default_wave()).err(), fault, "{inst:?}");
    }
}

#[test]
fn the_decoder_names_the_modes_of_mfma_that_it_lacks() {
    let target = Target::by_name("gfx942").unwrap();
    for (bit, mode) in [(15, "accumulator register"), (59, "accumulator register"), (8, "cbsz"), (61, "blgp")] {
        let bits = 0x041a_0502_d3cd_0002_u64 | 1 << bit;
        let error = decode(&[bits as u32, (bits >> 32) as u32], target).unwrap_err().to_string();
        assert!(error.contains(mode), "{error}");
    }
}
