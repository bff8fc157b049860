//! The lane-exchange solver's answers, checked by running them.

use fastrand::Rng;
use wavelane_isa::Operand::{Const, Exec, Sgpr, Vgpr};
use wavelane_isa::exchange::{Lanes, Move, Pattern, Plan, solve};
use wavelane_isa::{DppCtrl, Inst, Op};

use crate::harness::{ID, Machine, RESULT};

/// Runs the plan with the lanes of `on`, and checks that it writes no other.
fn check(machine: Machine, pattern: &Pattern, plan: &Plan, on: u64) {
    const UNTOUCHED: u32 = 77;
    let (source, scalar) = (Vgpr(2), Sgpr(20));
    let mut body = vec![
        Inst::new(Op::VOrB32, &[source], &[Const(256), ID]),
        Inst::new(Op::VMovB32, &[RESULT], &[Const(UNTOUCHED)]),
    ];
    body.extend(machine.set_exec(on));
    body.extend(plan.instructions(source, RESULT, scalar));
    if plan.steps().is_empty() || plan.uniform_lane().is_some() {
        body.push(Inst::new(Op::VMovB32, &[RESULT], &[if plan.steps().is_empty() { source } else { scalar }]));
    }
    body.push(Inst::new(if machine.lanes() == 64 { Op::SMovB64 } else { Op::SMovB32 }, &[Exec], &[Const(u32::MAX)]));
    let context = || format!("{machine}, lanes {on:#x}: {pattern:?} by {:?}", plan.steps());
    let got = machine.kernel(&body).guarded().run().unwrap_or_else(|error| panic!("{}: {error}", context()));
    for (lane, got) in (0..).zip(got) {
        match pattern.source(lane) {
            _ if on >> lane & 1 == 0 => assert_eq!(got, UNTOUCHED, "lane {lane} on {}", context()),
            Some(from) if on >> from & 1 == 1 => assert_eq!(got, 256 | from, "lane {lane} on {}", context()),
            _ => {}
        }
    }
}

/// Checks the plans for all lanes and for any, and says whether there is one.
fn solves(machine: Machine, pattern: &Pattern, random: &mut Rng) -> bool {
    let [all, any] = [Lanes::All, Lanes::Any].map(|lanes| solve(machine.target, pattern, lanes));
    if let Some(plan) = all {
        check(machine, pattern, &plan, u64::MAX);
        if !plan.needs_all_lanes() {
            check(machine, pattern, &plan, random.u64(..));
        }
    }
    if let Some(plan) = any {
        assert!(!plan.needs_all_lanes() && all.is_some_and(|all| all.cost() <= plan.cost()), "{machine}: {pattern:?}");
        check(machine, pattern, &plan, random.u64(..) | random.u64(..));
    }
    all.is_some()
}

#[test]
fn every_xor_shift_rotation_and_broadcast_is_right() {
    let mut random = Rng::with_seed(1);
    for machine in Machine::all() {
        let lanes = machine.lanes();
        for by in 0..lanes {
            let families: [&dyn Fn(u32) -> Option<u32>; 7] = [
                &|lane| Some(lane ^ by),
                &|lane| lane.checked_sub(by),
                &|lane| Some(lane + by),
                &|lane| Some((lane + by) % lanes),
                &|lane| Some(lane.checked_sub(by).unwrap_or(lane)),
                &|lane| Some(lane & !(by | 3) | by & 5),
                &|_| Some(by),
            ];
            for family in families {
                solves(machine, &Pattern::new(machine.wave, family), &mut random);
            }
        }
    }
}

#[test]
fn each_control_is_found_at_the_cost_of_one() {
    for machine in Machine::all() {
        for ctrl in DppCtrl::all(machine.target) {
            let pattern = Pattern::new(machine.wave, |lane| ctrl.source_lane(lane, machine.wave));
            let plan = solve(machine.target, &pattern, Lanes::Any).unwrap();
            let moves = ![DppCtrl::IDENTITY, DppCtrl::RowXmask(0)].contains(&ctrl);
            assert_eq!(plan.cost(), u32::from(moves), "{machine}: {ctrl}");
            check(machine, &pattern, &plan, u64::MAX);
        }
    }
}

#[test]
fn random_mixtures_of_controls_are_right() {
    let mut random = Rng::with_seed(2);
    for machine in Machine::all() {
        let controls: Vec<DppCtrl> = DppCtrl::all(machine.target).skip(230).collect();
        let mut solved = 0;
        for _ in 0..150 {
            let [first, second] = [(); 2].map(|()| controls[random.usize(..controls.len())]);
            let (banks, across, sparse) = (random.u32(..16), [0, 0, 16, 32][random.usize(..4)], random.u32(..3));
            let cared = (0..sparse).fold(u64::MAX, |cared, _| cared & random.u64(..));
            let pattern = Pattern::new(machine.wave, |lane| {
                let over = first.source_lane(lane, machine.wave).filter(|_| banks >> (lane / 4 % 4) & 1 == 1);
                over.or(second.source_lane(lane ^ across, machine.wave)).filter(|_| cared >> lane & 1 == 1)
            });
            solved += u32::from(solves(machine, &pattern, &mut random));
        }
        assert!(solved > 75, "{machine}: {solved}");
    }
}

#[test]
fn well_known_patterns_cost_what_they_should() {
    /// A machine, a pattern, and its cost with all lanes on and with any.
    type Case = (&'static str, u32, fn(u32) -> Option<u32>, Option<u32>, Option<u32>);
    let cases: [Case; 13] = [
        ("gfx1100", 32, |lane| Some(lane ^ 5), Some(1), Some(1)),
        ("gfx1100", 32, |lane| Some(lane ^ 16), Some(2), Some(2)),
        ("gfx1100", 32, |lane| Some(lane & !7 | (lane * 3 % 8)), Some(1), Some(1)),
        ("gfx1100", 32, |lane| lane.checked_sub(1), Some(2), Some(4)),
        ("gfx1100", 32, |lane| Some(lane * 5 % 32), None, None),
        ("gfx1100", 64, |lane| Some(lane ^ 32), Some(1), Some(1)),
        ("gfx1100", 64, |lane| Some(lane ^ 33), Some(2), None),
        ("gfx1100", 64, |lane| lane.checked_sub(1), Some(4), None),
        ("gfx1030", 64, |lane| Some(lane ^ 32), None, None),
        ("gfx942", 64, |lane| lane.checked_sub(1), Some(1), Some(1)),
        ("gfx942", 64, |lane| lane.checked_sub(2), Some(2), None),
        ("gfx942", 64, |lane| Some(lane ^ 4), Some(2), Some(2)),
        ("gfx942", 64, |lane| Some(lane ^ 16), Some(4), Some(4)),
    ];
    for (index, (name, lanes, source, with_all, with_any)) in cases.into_iter().enumerate() {
        let Machine { target, wave } = Machine::new(name, lanes);
        let cost = |lanes| solve(target, &Pattern::new(wave, source), lanes).map(|plan| plan.cost());
        assert_eq!((cost(Lanes::All), cost(Lanes::Any)), (with_all, with_any), "case {index}");
    }
}

#[test]
fn no_xor_in_wave32_goes_through_lds() {
    for Machine { target, wave } in Machine::all().filter(|machine| machine.lanes() == 32) {
        for mask in 0..32 {
            let plan = solve(target, &Pattern::new(wave, |lane| Some(lane ^ mask)), Lanes::Any).unwrap();
            assert!(!plan.steps().iter().any(|step| matches!(step.exchange, Move::Swizzle(_))), "{mask}");
        }
    }
}
