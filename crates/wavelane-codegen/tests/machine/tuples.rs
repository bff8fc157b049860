//! Long tuples, and the goal for occupancy.

use wavelane_codegen::machine::{Code, Kind};

use crate::{allocate, parse};

/// A tiled product: each iteration loads two fragments, and adds their product to each of `count` accumulators.
fn product_loop(machine: &str, words: usize, count: usize) -> String {
    let each = |line: &dyn Fn(usize) -> String, separator| (0..count).map(line).collect::<Vec<_>>().join(separator);
    format!(
        "target {machine}
        entry:
          %id:v1 = launch {{register:0}}
          {}
          lanes header(%i = 0, {})
        header(%i:s1, {}):
          %address:v1 = v_add_nc_u32 %i, %id
          %a:v8 = opaque %address
          %b:v8 = opaque %address
          {}
          %j:s1 = s_add_i32 %i, 1
          s_cmp_eq_u32 %j, 64
          lanes latch, exit
          wave s_cbranch_scc1 exit
        latch:
          lanes header(%i = %j, {})
          wave header
        exit:
          {}
          wave end",
        each(&|n| format!("%first{n}:v{words} = opaque"), "\n"),
        each(&|n| format!("%sum{n} = %first{n}"), ", "),
        each(&|n| format!("%sum{n}:v{words}"), ", "),
        each(
            &|n| format!(
                "%half{n}:v{words} = opaque %a, %b, _, %sum{n} {{tied}}\n%next{n}:v{words} = opaque %b, %a, _, %half{n} {{tied}}"
            ),
            "\n"
        ),
        each(&|n| format!("%sum{n} = %next{n}"), ", "),
        each(&|n| format!("opaque %id, %next{n}[0:3], %next{n}[5]"), "\n"),
    )
}

fn vgprs(code: &Code) -> usize {
    let vectors = code.insts.iter().flat_map(|inst| inst.defs).filter(|def| def.is_vector());
    vectors.map(|def| usize::from(code.places[def.reg()]) + usize::from(def.words)).max().unwrap()
}

#[test]
fn tied_accumulators_go_round_a_loop_with_no_copy() {
    for machine in ["gfx1030 wave32", "gfx1100 wave32", "gfx1201 wave64", "gfx942 wave64"] {
        for (words, count) in [(8, 1), (8, 16), (32, 1), (32, 7)] {
            let code = allocate(parse(&product_loop(machine, words, count)), false, &[]).unwrap();
            let in_loop = code.blocks.indices().skip(1).flat_map(|block| code.insts_of(block));
            assert_eq!(in_loop.filter(|inst| matches!(inst.kind, Kind::Copy | Kind::Move)).count(), 0, "{code}");
            // The accumulators, two fragments, the id and the address.
            assert!(vgprs(&code) <= words * count + 2 * 8 + 2 + 1, "{} VGPRs in\n{code}", vgprs(&code));
        }
    }
}

#[test]
fn the_allocator_spills_to_its_goal_and_no_further() {
    let with_goal = |goal| {
        allocate(
            parse(&format!("vgpr_goal {}\n{}", 1536 / goal / 24 * 24, product_loop("gfx1100 wave32", 8, 16))),
            false,
            &[],
        )
    };
    let spills = |code: &Code| code.insts.iter().filter(|inst| inst.defs[0].is_slot()).count();
    let [roomy, tight, tighter] = [9, 12, 16].map(|goal| (goal, with_goal(goal).unwrap()));
    for (goal, code) in [&roomy, &tight, &tighter] {
        assert_eq!(code.target.waves_per_simd(code.wave, vgprs(code) as u32), *goal);
    }
    assert!(spills(&roomy.1) == 0 && 0 < spills(&tight.1) && spills(&tight.1) < spills(&tighter.1));
}

#[test]
fn a_goal_that_one_instruction_rules_out_is_dropped() {
    let text = "vgpr_goal 32\nentry:\n%a:v32 = opaque\n%b:v32 = opaque\n%c:v32 = opaque\n%d:v32 = opaque %a, %b, %c {early}\nwave end";
    let code = allocate(parse(text), false, &[]).unwrap();
    assert_eq!((vgprs(&code), code.insts.len()), (128, 4));
    assert_eq!(
        allocate(parse(&text.replace("vgpr_goal 32", "vgpr_limit 32")), false, &[]).unwrap_err(),
        wavelane_codegen::Error::OutOfRegisters
    );
}
