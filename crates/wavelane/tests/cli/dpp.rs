use serde_json::{Value, json};

use crate::common::{Folder, Run};

fn dpp(args: &[&str]) -> Run {
    Folder::new().run(&[&["dpp"], args].concat())
}

fn answer(args: &[&str]) -> Value {
    serde_json::from_str(&dpp(&[args, &["--format", "json"]].concat()).output()).unwrap()
}

#[test]
fn the_table_has_each_targets_own_controls() {
    for (target, count, syntax) in [("gfx1100", 335, "row_share:3"), ("gfx942", 325, "row_newbcast:3")] {
        let rows = dpp(&["table", "--target", target, "--format", "json"]).json_lines();
        let row = rows.iter().find(|row| row["ctrl"] == 0x153).unwrap();
        assert_eq!((rows.len(), &row["syntax"], &row["sources"][20]), (count, &json!(syntax), &json!(19)));
    }
    assert!(dpp(&["table"]).output().contains("\n0x112  row_shr:2             .  .  0  1  2"));
}

#[test]
fn show_draws_a_control_given_by_name_or_number() {
    let drawing = dpp(&["show", "row_shr:1"]).output();
    assert!(drawing.starts_with("row_shr:1 (ctrl 0x111)\n"), "{drawing}");
    assert!(drawing.contains("\n  16  ................ ................  no source, not written\n"), "{drawing}");
    assert!(drawing.contains("\n  18  ................ .#..............  17\n"), "{drawing}");
    assert_eq!([dpp(&["show", "0x111"]).output(), dpp(&["show", "273"]).output()], [drawing.as_str(); 2]);

    let masked = dpp(&["show", "row_shr:1", "row_mask:0x1", "bound_ctrl:1"]).output();
    assert_eq!((masked.matches("masked off").count(), masked.matches("zero").count()), (16, 1));
    assert_eq!(answer(&["show", "dpp8:[7,6,5,4,3,2,1,0]"])["sources"][9], 14);
}

#[test]
fn show_refuses_what_the_target_lacks() {
    assert!(dpp(&["show", "wave_shl:1"]).failure().contains("gfx1100 does not have `wave_shl:1`"));
    assert!(dpp(&["show", "0x110"]).failure().contains("0x110 is not a DPP control"));
    assert!(dpp(&["show", "row_mirror", "--target", "gfx942", "--wave", "32"]).failure().contains("waves of 64 lanes"));
    assert!(dpp(&["table", "--target", "gfx803"]).failure().contains("gfx1201"));
}

#[test]
fn solve_prints_assembly() {
    assert_eq!(
        dpp(&["solve", "lane ^ 5"]).output(),
        "v_mov_b32_dpp v1, v0 row_xmask:5 row_mask:0xf bank_mask:0xf bound_ctrl:1\n\
         ; From v0 to v1 on gfx1100 wave32, cost 1. Exact with any lanes on. Checked on the emulator.\n"
    );
    assert!(dpp(&["solve", "7"]).output().starts_with("v_readlane_b32 s0, v0, 7\n"));
    assert!(dpp(&["solve", "lane"]).output().contains("no instruction"));
    assert!(dpp(&["solve", "lane * 5 % 32"]).output().contains("ds_bpermute_b32"));
    assert_eq!(answer(&["solve", "lane - 1"])["needs_all_lanes"], true);
    assert_eq!(answer(&["solve", "lane - 1", "--partial"])["needs_all_lanes"], false);
}

#[test]
fn patterns_are_lists_or_expressions_with_cs_precedence() {
    let cases = [
        ("1,0,_,2", json!([1, 0, null, 2, 5, 4])),
        ("lane == 0 || lane > 2 && !(lane & 1) ? 9 : lane", json!([9, 1, 2, 3, 9, 5])),
        ("[1 0]", json!([1, 0, 3, 2, 5, 4])),
        ("lane & ~3 | 1 + 1", json!([2, 2, 2, 2, 6, 6])),
        ("(lane - 2) % 0x20", json!([30, 31, 0, 1, 2, 3])),
        ("-lane + 8 - 2 - 3", json!([3, 2, 1, 0, null, null])),
        ("lane <= 1 ? _ : lane >> 1 == 1 ? 1 << lane : 20 / (lane - 4)", json!([null, null, 4, 8, null, 20])),
    ];
    for (pattern, start) in cases {
        assert_eq!(json!(answer(&["solve", pattern])["sources"].as_array().unwrap()[..6]), start, "{pattern}");
    }
}

#[test]
fn a_bad_pattern_is_explained() {
    let cases = [
        ("lane ^", "it ends where a number or `lane` should be"),
        ("(lane", "it ends where `)` should be"),
        ("lané", "expected a number or `lane` at `lané`"),
        ("lane 5", "expected an operator at `5`"),
        ("0,1,2", "a list of 3 does not divide a wave of 32 lanes"),
        (",", "a list of 0"),
        ("0,2", "`2` is neither `_` nor a lane from 0 to 1"),
        ("lane ^ 32", "no lane reads one of the wave's 32 lanes"),
        (&"(".repeat(1000), "it ends where"),
        (&"(".repeat(50_000), "at most 1000 bytes"),
    ];
    for (pattern, reason) in cases {
        let failure = dpp(&["solve", pattern]).failure();
        assert!(failure.contains(reason), "{failure}");
    }
}
