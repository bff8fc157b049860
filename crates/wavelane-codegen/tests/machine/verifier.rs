//! The verifier refuses code that breaks each of its rules.

use wavelane_codegen::machine::{Code, ParseError};

#[track_caller]
fn refuses(text: &str, expected: &str) {
    let error = text.replace(" / ", "\n").parse::<Code>().expect_err(text);
    assert!(matches!(&error, ParseError::Invalid(message) if message.contains(expected)), "{text}: {error}");
}

#[test]
fn operands_of_the_wrong_kind() {
    let cases = [
        ("%x:s1 = s_add_i32 %v[0], 1", "must be scalar"),
        ("%x:s1 = v_add_nc_u32 %v[0], 1", "wrong register file"),
        ("%x:v2 = v_add_nc_u32 %v[0], 1", "a result has the wrong length"),
        ("%x:v1 = v_add_nc_u32 %v, 1", "a source has the wrong length"),
        ("%x:v1 = v_add_nc_u32 1", "a source is missing"),
        ("%x:v1 = ds_load_b32 %s[0]", "must be in a VGPR"),
        ("%x:s2 = s_and_b64 %s[1:2], 0", "no tuple can"),
        ("%x:s1 = s_add_f32 1, 2", "the target lacks"),
        ("%x:s1 = copy %v[0]", "cannot take a VGPR"),
        ("%x:v3 = collect %v", "do not fill"),
        ("%x:v1 = opaque _, _, _, %v {tied}", "another length"),
        ("vslot0 = move %v[0]", "only the allocator"),
        ("%x:s1 = s_cselect_b32 1, 2", "SCC has not been written"),
        ("s_cmp_eq_u32 1, 2 / exec = copy -1 / %x:s1 = s_cselect_b32 1, 2", "or has been lost"),
        ("%x:v1 = launch {register:0}", "before all else"),
        ("%x:v1 = v_add3_u32 %s[0], %s[1], %s[2]", "constant bus"),
        ("%x:s1 = s_add_i32 1000, 2000", "two literals"),
    ];
    for (line, expected) in cases {
        refuses(&format!("form legal / a: / %v:v2 = opaque / %s:s4 = opaque / {line} / wave end"), expected);
    }
}

#[test]
fn uses_that_their_definitions_do_not_reach() {
    refuses("a: / opaque %x / %x:v1 = opaque / wave end", "before it is written");
    refuses("a: / %x:v1 = opaque / %x:v1 = opaque / wave end", "defined twice");
    refuses("a: / %x:v2[0] = opaque / wave end", "defined whole");
    refuses("a: / lanes b, c / b: / %x:v1 = opaque / lanes c / c: / opaque %x / wave end", "does not dominate");
    let looped =
        "a: / lanes b / b: / %x:s1 = opaque / lanes b, c / wave s_cbranch_execnz b / c: / opaque %x / wave end";
    refuses(looped, "outside its loop");
}

#[test]
fn edges_and_parameters() {
    refuses("a: / barrier", "past the last");
    refuses("a: / lanes b / b: / lanes b, c / c: / wave end", "does not end that loop");
    refuses("a: / wave c / b: / barrier / c: / wave b", "not its header");
    refuses("a: / wave s_cbranch_scc0 b / b: / wave end", "branches on SCC");
    refuses("a: / lanes b / b(%x:v1): / opaque %x / wave end", "gets no argument");
    refuses("a: / lanes b(%x = 1, %x = 2) / b(%x:v1): / wave end", "two arguments");
    refuses(
        "a: / lanes b, c / b: / lanes c(%x = 1) / c(%x:v1): / wave end",
        "lanes branch to a block that has parameters",
    );
    refuses("a: / lanes b(%x = 1) / b(union %x:s1): / wave end", "after a fork");
    let sides = "a: / lanes b, c / b: / lanes d(%x = 1) / c: / lanes d(%x = 1) / d(%x:s1): / wave end";
    refuses(sides, "the wave must arrive with the lanes");
    refuses("form out-of-ssa / a: / lanes b(%x = 1) / b(%x:v1): / wave end", "only SSA");
}
