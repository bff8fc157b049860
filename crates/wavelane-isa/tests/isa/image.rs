//! What the samples of every form leave out: words that only other compilers write, and the choice of an instruction.

use wavelane_isa::Operand::{Sgpr, Vgpr};
use wavelane_isa::{DecodeError, Dim, Flags, ImageShape, Inst, Lod, Modifiers, Op, Sampling, Target, Wave, decode};

#[test]
fn a_scattered_address_decodes_as_llvm_wrote_it() {
    let cases: [(&str, &[u32], &str); 3] = [
        ("gfx1030", &[0xf088_0f14, 0x0040_0302, 0x0403_0001, 0x0807_0605], "v3, v4, v5, v6, v7, v8"),
        ("gfx1100", &[0xf070_0f09, 0x0800_0302, 0x0403_0001], "v3, v[4:8]"),
        ("gfx1201", &[0xe7c7_0002, 0x0400_0003, 0x0300_0102], "v[3:8]"),
    ];
    for (name, words, rest) in cases {
        let target = Target::by_name(name).unwrap();
        let decoded = decode(words, target).unwrap();
        let text = format!("image_sample_d v[3:6], [v2, v1, v0, {rest}], s[0:7], s[8:11] dmask:0xf dim:SQ_RSRC_IMG_3D");
        assert_eq!(decoded.display(target, Wave::W32).to_string(), text);
        assert_eq!(*decoded.address(), [2, 1, 0, 3, 4, 5, 6, 7, 8]);
        assert_eq!(decoded.reads(Wave::W32).map(|(_, dwords)| dwords).sum::<u8>(), 9 + 4 + 8);
    }
}

#[test]
fn narrow_operands_and_a_status_are_refused() {
    // An `image_load`, and the places of `d16`, `a16` and `tfe`.
    let cases: [(&str, [u32; 3], [usize; 3]); 3] = [
        ("gfx1030", [0xf000_1f08, 0x1109, 0], [63, 62, 16]),
        ("gfx1100", [0xf000_0f84, 0x1109, 0], [17, 16, 53]),
        ("gfx1201", [0xd3c0_0001, 0x11, 0x0a09], [5, 6, 55]),
    ];
    for (name, words, places) in cases {
        let target = Target::by_name(name).unwrap();
        assert_eq!(decode(&words, target).unwrap().inst.op, Op::ImageLoad);
        for place in places {
            let mut words = words;
            words[place / 32] |= 1 << (place % 32);
            assert!(matches!(decode(&words, target), Err(DecodeError::Unsupported(_))), "{name}: bit {place}");
        }
    }
}

#[test]
fn the_features_of_a_sample_spell_its_name() {
    for &op in Op::ALL.iter().filter(|&&op| op.is(Flags::SAMPLER) && op != Op::ImageGetLod) {
        let sampling = op.sampling().unwrap();
        let suffixes = [
            (sampling.compare, "_c"),
            (true, ["", "_b", "_l", "_lz", "_d"][sampling.lod as usize]),
            (sampling.clamp, "_cl"),
            (sampling.offset, "_o"),
        ];
        let suffix: String = suffixes.iter().filter(|(present, _)| *present).map(|(_, suffix)| *suffix).collect();
        assert_eq!(op.name(), format!("image_{}{suffix}", if sampling.gather { "gather4" } else { "sample" }));
        assert_eq!(sampling.op(), Some(op));
    }
    assert_eq!(Sampling { clamp: true, ..Sampling::new(Lod::Level) }.op(), None);
}

#[test]
fn the_modifiers_give_the_widths() {
    let sources = [Vgpr(0), Sgpr(8), Sgpr(0), Vgpr(20)];
    let shape = ImageShape { dim: Dim::D2Array, dmask: 0b1010, split: 2 };
    let inst = Inst::new(Op::ImageSampleCDO, &[Vgpr(40)], &sources).with(Modifiers::image(shape));
    assert_eq!(inst.reads(Wave::W64).map(|(_, dwords)| dwords).collect::<Vec<_>>(), [2, 4, 8, 7]);
    assert_eq!(inst.writes(Wave::W64).collect::<Vec<_>>(), [(Vgpr(40), 2)]);
}
