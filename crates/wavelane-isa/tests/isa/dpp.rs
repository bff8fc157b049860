use wavelane_isa::{Dpp, DppCtrl, DppError, Target, Wave};

fn target(name: &str) -> &'static Target {
    Target::by_name(name).unwrap()
}

#[test]
fn each_control_survives_its_code_and_its_text() {
    for (name, count) in [("gfx942", 325), ("gfx1030", 335), ("gfx1201", 335)] {
        assert_eq!(DppCtrl::all(target(name)).count(), count);
        for ctrl in DppCtrl::all(target(name)) {
            assert_eq!(DppCtrl::decode(ctrl.encode(), target(name)), Ok(ctrl));
            assert_eq!(ctrl.to_string().parse(), Ok(ctrl));
        }
    }
}

#[test]
fn masks_and_flags_survive_their_word_and_their_text() {
    let texts = ["quad_perm:[1,0,3,2] row_mask:0xa bank_mask:0x3 bound_ctrl:1 fi:1", "dpp8:[7,6,5,4,3,2,1,0] fi:1"];
    for (text, encoded) in texts.into_iter().zip([(0xfa, 0xa30c_b100), (0xea, 0x0539_7700)]) {
        let dpp: Dpp = text.parse().unwrap();
        assert_eq!((dpp.to_string().as_str(), dpp.encode()), (text, encoded));
        assert_eq!(Dpp::decode(encoded.0, encoded.1, target("gfx1100")), Ok(dpp));
        assert!(matches!(dpp.check(target("gfx942")), Err(DppError::Unsupported { .. })));
    }
}

#[test]
fn one_code_has_two_names() {
    assert_eq!(DppCtrl::decode(0x153, target("gfx942")), Ok(DppCtrl::RowNewBcast(3)));
    assert_eq!(DppCtrl::decode(0x153, target("gfx1100")), Ok(DppCtrl::RowShare(3)));
}

#[test]
fn bad_controls_are_errors() {
    for code in [0x100, 0x110, 0x120, 0x131, 0x144, 0x170, 0xffff] {
        assert_eq!(DppCtrl::decode(code, target("gfx942")), Err(DppError::UnusedCode(code)));
    }
    for text in ["row_shr:0", "row_shl:16", "row_bcast:7", "quad_perm:[0,1,2,4]", "row_mirror row_mask:16"] {
        assert!(matches!(text.parse::<Dpp>(), Err(DppError::OutOfRange(_))), "{text}");
    }
    for text in ["", "row_shr", "row_mirror:1", "dpp8:[0,1]", "row_mirror bound_ctrl:0", "é]"] {
        assert!(matches!(text.parse::<Dpp>(), Err(DppError::Syntax(_))), "{text}");
    }
    let error = DppCtrl::WaveShr1.check(target("gfx1100")).unwrap_err();
    assert_eq!(error.to_string(), "gfx1100 does not have `wave_shr:1`");
}

#[test]
fn lanes_read_where_the_name_says() {
    let cases = [
        ("row_shl:2", [Some(2), None, Some(19), None]),
        ("row_shr:2", [None, Some(13), None, Some(61)]),
        ("row_ror:2", [Some(14), Some(13), Some(31), Some(61)]),
        ("wave_shl:1", [Some(1), Some(16), Some(18), None]),
        ("wave_ror:1", [Some(63), Some(14), Some(16), Some(62)]),
        ("row_bcast:15", [None, None, Some(15), Some(47)]),
        ("row_bcast:31", [None, None, None, Some(31)]),
        ("quad_perm:[3, 3, 0, 1]", [Some(3), Some(13), Some(19), Some(61)]),
        ("dpp8:[1,2,3,4,5,6,7,0]", [Some(1), Some(8), Some(18), Some(56)]),
    ];
    for (text, sources) in cases {
        let dpp: Dpp = text.parse().unwrap();
        assert_eq!([0, 15, 17, 63].map(|lane| dpp.source_lane(lane, Wave::W64)), sources, "{text}");
    }
}
