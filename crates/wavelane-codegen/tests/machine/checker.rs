//! Faults that are planted in an allocation, for the checker alone to find.

use wavelane_codegen::check_allocation;

use crate::parse;

/// `allocated` has `?` where the right allocation and the wrong one differ. The original is `allocated` without its
/// places and its moves, and with names that end in `'` joined to their stems.
#[track_caller]
fn plant(machine: &str, allocated: &str, [right, wrong]: [&str; 2], expected: &str) {
    let without_place = |word: &str| match word.split_once('@') {
        Some((name, place)) => format!("{name}{}", if place.ends_with(',') { "," } else { "" }),
        None => word.into(),
    };
    let lines = allocated.lines().filter(|line| !line.contains("= move"));
    let original: Vec<_> = lines.map(|line| line.split(' ').map(without_place).collect::<Vec<_>>().join(" ")).collect();
    let original = parse(&format!("target {machine}\nform out-of-ssa\n{}", original.join("\n").replace('\'', "")));
    let check = |choice| {
        let text = format!("target {machine}\nform allocated\nspill_vgpr 64\n{}", allocated.replace('?', choice));
        check_allocation(&original, &parse(&text))
    };
    assert_eq!(check(right), Ok(()));
    let problem = check(wrong).expect_err("the checker should find the fault");
    assert!(problem.contains(expected), "{problem}");
}

/// The lanes that skip the first side keep `%kept` for the second. Without that lane edge, it would seem dead in the head.
#[test]
fn a_lost_lane_edge() {
    let code = "head:
          %kept:v1@v0 = opaque
          %temporary:v1@? = opaque
          exec = copy 1
          lanes first, second
          wave s_cbranch_execz second
        first:
          %other:v1@v0 = opaque %temporary@?
          lanes end
        second:
          exec = copy 2
          opaque %kept@v0
          lanes end
        end:
          wave end";
    plant("gfx1100 wave32", code, ["v1", "v0"], "in b2: on some path, v0 does not hold");
}

#[test]
fn a_scalar_that_is_kept_only_along_lane_edges() {
    let code = "head:
          %kept:s1@s0 = opaque
          lanes first, second
          wave s_cbranch_execz second
        first:
          %other:s1@? = opaque
          lanes end
        second:
          opaque %kept@s0
          lanes end
        end:
          wave end";
    plant("gfx1100 wave32", code, ["s1", "s0"], "in b2: on some path, s0 does not hold");
}

#[test]
fn a_range_that_ends_before_its_loop() {
    for class in ["v", "s"] {
        let code = format!(
            "entry:
              %invariant:{class}1@{class}0 = opaque
              lanes loop
            loop:
              opaque %invariant@{class}0
              %later:{class}1@{class}? = opaque
              lanes loop, exit
              wave s_cbranch_execnz loop
            exit:
              wave end"
        );
        plant("gfx1030 wave64", &code, ["1", "0"], &format!("in b1: on some path, {class}0 does not hold"));
    }
}

#[test]
fn an_ignored_early_write() {
    let code = "entry:
          %a:v1@v1 = opaque
          %product:v2@?, null = v_mad_u64_u32 %a@v1, %a@v1, 0 {early}
          wave end";
    plant("gfx1100 wave32", code, ["v2", "v0"], "v1 does not hold");
}

#[test]
fn a_misaligned_tuple() {
    for (class, words, places) in [("v", 2, ["2", "1"]), ("s", 2, ["2", "3"]), ("s", 4, ["4", "2"])] {
        let code = format!("entry:\n%tuple:{class}{words}@{class}? = opaque\nwave end");
        plant("gfx942 wave64", &code, places, "a tuple is misaligned");
    }
}

#[test]
fn a_tuple_whose_words_lie_apart() {
    let original = parse("form out-of-ssa\nentry:\n%pair:v2[0] = copy 1\n%pair:v2[1] = copy 2\nopaque %pair\nwave end");
    let mut allocated = crate::allocate(original.clone(), false, &["tidy"]).unwrap();
    assert_eq!(check_allocation(&original, &allocated), Ok(()));
    let second = allocated.insts[1].defs[0].reg();
    allocated.places[second] = 5;
    assert!(check_allocation(&original, &allocated).unwrap_err().contains("v1 does not hold"));
}

#[test]
fn a_spill_slot_reused_too_soon() {
    for class in ["v", "s"] {
        let code = format!(
            "entry:
              %a:{class}1@{class}0 = opaque
              {class}slot0 = move %a@{class}0
              %b:{class}1@{class}0 = opaque
              {class}slot? = move %b@{class}0
              %a':{class}1@{class}0 = move {class}slot0
              opaque %a'@{class}0
              wave end"
        );
        plant("gfx1201 wave32", &code, ["1", "0"], &format!("{class}0 does not hold"));
    }
}

/// An ordinary value could take `v0` in the first side, as the lanes that hold `%kept` are off there.
#[test]
fn a_whole_wave_register_shared_with_a_live_value() {
    let code = "head:
          %kept:v1@v0 = opaque
          lanes first, second
          wave s_cbranch_execz second
        first:
          exec = copy -1
          %sum:w1@? = opaque
          lanes end
        second:
          opaque %kept@v0
          lanes end
        end:
          wave end";
    plant("gfx1100 wave32", code, ["v1", "v0"], "shares its VGPR");
}

#[test]
fn a_reload_with_all_lanes_on() {
    let code = "entry:
          %a:v1@v0 = opaque
          vslot0 = move %a@v0
          exec = copy -1
          %a':?1@v1 = move vslot0
          %sum:w1@v2 = opaque %a'@v1
          wave end";
    plant("gfx1100 wave32", code, ["w", "v"], "EXEC may hold other lanes");
}

/// Only at a loop is EXEC sure to be right where no instruction of the program needs it.
#[test]
fn a_reload_in_a_block_that_may_lack_lanes() {
    let check = |exit| {
        let text = |form, code| format!("form {form}\nentry:\n{code}\n{exit}\nlast:\nwave end");
        let before = "%a:v1 = opaque\nlanes join\njoin:\nlanes user\nuser:\nopaque %a";
        let after = "%a:v1@v0 = opaque\nvslot0 = move %a@v0\nlanes join
            join:\n%b:v1@v1 = move vslot0\nlanes user\nuser:\nopaque %b@v1";
        check_allocation(&parse(&text("out-of-ssa", before)), &parse(&text("allocated", after)))
    };
    assert_eq!(check("lanes user, last\nwave s_cbranch_execnz user"), Ok(()));
    assert!(check("lanes last").unwrap_err().contains("EXEC may hold other lanes"));
}

#[test]
fn an_argument_reloaded_from_the_wrong_word() {
    let code = "entry:
          %address:s2@s0 = launch {register:0}
          %loaded:s1@s2 = s_load_b32 %address@s0 {arguments offset:8}
          %loaded':s1@s3 = move argument?, %address@s0
          opaque %loaded'@s3
          wave end";
    plant("gfx1100 wave32", code, ["2", "3"], "s3 does not hold");
}

#[test]
fn a_register_that_is_out_of_bounds() {
    plant(
        "gfx1100 wave32",
        "entry:\n%id:v1@? = launch {register:0}\nwave end",
        ["v0", "v1"],
        "not where the launch leaves it",
    );
    plant("gfx1100 wave32", "entry:\n%a:s2@? = opaque\nwave end", ["s98", "s100"], "not among those");
    plant("gfx942 wave64", "entry:\n%a:v1@? = opaque\nopaque %a@? {not_last}\nwave end", ["v6", "v7"], "the last VGPR");
}
