//! Large programs are allocated as well as small ones.

use wavelane_codegen::machine::{Class, Kind};
use wavelane_codegen::{Backend, Options};
use wavelane_ir::PassControl;

use crate::parse;

/// A loop carries `count` scalars, and a branch for each may change it. Each is live across all the branches.
fn carried_across_branches(count: usize) -> String {
    let each = |item: &dyn Fn(usize) -> String, separator| (0..count).map(item).collect::<Vec<_>>().join(separator);
    let branch = |n| {
        format!(
            "s_cmp_eq_u32 %old{n}, 0\nlanes yes{n}, no{n}\nwave s_cbranch_scc0 no{n}
            yes{n}:\n%changed{n}:s1 = opaque %old{n}\nlanes join{n}(%new{n} = %changed{n})\nwave join{n}
            no{n}:\nlanes join{n}(%new{n} = %old{n})\njoin{n}(%new{n}:s1):"
        )
    };
    format!(
        "entry:\nlanes loop({})\nloop({}):\n{}\nlanes loop({})\nwave loop",
        each(&|n| format!("%old{n} = 0"), ", "),
        each(&|n| format!("%old{n}:s1"), ", "),
        each(&branch, "\n"),
        each(&|n| format!("%old{n} = %new{n}"), ", "),
    )
}

#[test]
fn a_thousand_carried_variables_take_one_slot_each() {
    let mut backend = Backend::default();
    backend.code = parse(&carried_across_branches(1000));
    let mut control = PassControl { verify: false, ..PassControl::default() };
    backend.allocate(&Options::new(backend.code.target), &mut control).unwrap();
    let spills = backend.code.insts.iter().filter(|inst| inst.kind == Kind::Move).map(|inst| inst.defs[0]);
    let last_slot = spills.filter(|slot| slot.class == Class::ScalarSlot).map(|slot| slot.number()).max();
    assert!(matches!(last_slot, Some(900..1000)), "{last_slot:?}");
}
