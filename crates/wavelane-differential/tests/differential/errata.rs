//! Kernels that would meet a hardware erratum. The emulator traps on each, so running them shows that we avoid it.

use wavelane::Listing;

use crate::case::{Case, Stress, bytes_of, words};
use crate::features::expect;
use crate::golden;
use crate::regressions::{agrees, case};
use crate::settings::{Machine, machines};

fn assembly(case: &Case, machine: &Machine) -> Result<String, wavelane::Error> {
    case.compiler().list(&case.module, &case.options(machine), Listing::Assembly)
}

#[test]
fn an_exchanged_value_may_be_subtracted_or_shift_another() {
    type Operation = fn(u32, u32) -> u32;
    let operations: [(&str, Operation); 5] = [
        ("x - y", u32::wrapping_sub),
        ("x << y", u32::wrapping_shl),
        ("x >> y", u32::wrapping_shr),
        ("u32(i32(x) >> y)", |x, y| (x as i32).wrapping_shr(y) as u32),
        ("u32((u64(x) - u64(y)) >> 16u)", |x, y| (u64::from(x).wrapping_sub(y.into()) >> 16) as u32),
    ];
    let input: Vec<u32> = words(&golden::input()).collect();
    for (text, operation) in operations {
        let case = case("reversed", "", &format!("let y = subgroupShuffleXor(input[i + 64u] & 31u, 1u); x = {text};"));
        expect(&case, &bytes_of((0..64).map(|lane| operation(input[lane], input[(lane ^ 1) + 64] & 31))));
    }
}

#[test]
fn a_64_bit_shift_takes_its_amount_from_any_word_at_any_pressure() {
    for amounts in 1..=12 {
        let shifts: String = (0..amounts)
            .map(|at| format!("wide = (wide {} (input[i * 14u + {}u] & 63u)) + u64(x);", ["<<", ">>"][at % 2], at + 2))
            .collect();
        let body = format!(
            "var wide = u64(input[i * 14u]) | u64(input[i * 14u + 1u]) << 32u; {shifts} x = u32(wide) ^ u32(wide >> 32u);"
        );
        for stress in [Stress::None, Stress::Spills] {
            Case { stress, ..case("wide-shifts", "", &body) }.assert_agrees();
        }
    }
}

#[test]
fn pairs_keep_to_the_rules_of_dual_issue() {
    let body = "let a = vec4f(vec4(x, x >> 8u, x >> 16u, x >> 24u) & vec4(15u));
        let b = vec4f(vec4(input[i + 64u], input[i + 128u], input[i + 192u], input[i + 256u]) & vec4(15u));
        let c = (a + b).xzyw * b - a.wzyx;
        x = u32(i32(max(c.x, c.y) * 64.0 + max(c.z, c.w)));";
    agrees("pairs", body);
    let machine = Machine { target: "gfx1100".into(), wave: 32 };
    assert!(assembly(&case("pairs", "", body), &machine).unwrap().contains(" :: "));
}

#[test]
fn a_scratch_access_at_an_sgpr_is_aligned() {
    let body = "var halves: array<f16, 600>;
        var words: array<u32, 600>;
        let at = input[0] & 255u;
        halves[at] = f16(x & 63u);
        words[at + 1u] = x; words[at + 2u] = x + 1u; words[at + 3u] = x + 2u; words[at + 4u] = x + 3u;
        x = u32(halves[input[1] & 511u]) + u32(halves[(at + i) & 511u]) + words[input[2] & 511u] + words[(at + i) & 511u];";
    let case = case("scratch", "enable f16;", body);
    case.assert_agrees();
    let text = assembly(&case, &Machine { target: "gfx1100".into(), wave: 32 }).unwrap();
    let at_sgpr: Vec<&str> = text.lines().filter(|line| line.contains("scratch_") && line.contains(", s")).collect();
    for line in &at_sgpr {
        let bits: u32 = line.split(' ').next().unwrap().rsplit(['b', 'u']).next().unwrap().parse().unwrap();
        let offset: u32 = line.split_once("offset:").map_or(0, |(_, offset)| offset.parse().unwrap());
        assert!(bits >= 32 && offset.is_multiple_of(bits.next_power_of_two() / 8), "{line}");
    }
    assert!(!at_sgpr.is_empty() && text.contains("scratch_store_b16"), "{text}");
}

#[test]
fn more_scratch_memory_than_a_wave_can_have_is_refused() {
    let array = |name: &str| format!("var {name}: array<u32, 24000>; {name}[x % 24000u] = i; x += {name}[i];");
    let case = case("too-much-scratch", "", &(array("a") + &array("b")));
    for machine in machines() {
        let fits = machine.wave == 32 || machine.target.starts_with("gfx12");
        match assembly(&case, &machine) {
            Ok(_) => assert!(fits, "{machine:?}"),
            Err(error) => assert!(!fits && error.to_string().contains("192000 bytes of scratch"), "{error}"),
        }
    }
}

#[test]
fn a_racing_load_is_taken_from_one_lane_where_a_wave_loads_in_halves() {
    let case = case("racing", "var<workgroup> count: atomic<u32>;", "x += subgroupBroadcastFirst(atomicLoad(&count));");
    case.assert_agrees();
    for machine in machines() {
        let has_halves = machine.wave == 64 && machine.target != "gfx942";
        assert_eq!(assembly(&case, &machine).unwrap().contains("v_readfirstlane"), has_halves, "{machine:?}");
    }
}

#[test]
fn calls_of_one_function_share_its_scratch_memory() {
    let function = "fn through(x: u32, i: u32) -> u32 { var a: array<u32, 300>; a[x % 300u] = x; return a[i] + a[x % 300u] + 1u; }";
    let case = case("shared-scratch", function, &"x = through(x, i);".repeat(5));
    case.assert_agrees();
    let kernel = case.compiler().compile(&case.module, &case.options(&machines()[0])).unwrap();
    assert_eq!(kernel.statistics().scratch_bytes, 1200);
}
