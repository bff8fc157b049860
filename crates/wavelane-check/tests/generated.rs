//! Shaders that are too large, or too odd, to write in GLSL.

mod shapes;
mod sharing;

use shapes::{Builder, SHAPES, barrier_if_small, module};
use spirv::Capability::{Kernel, Shader};
use spirv::Op::*;
use wavelane_check::{Finding, Options, Rule, Scope, branch_uniformity, check};

fn findings(build: impl FnOnce(&mut Builder)) -> Vec<Finding> {
    check(&module(Shader, build), &Options::default()).unwrap()
}

#[test]
fn large_and_deep_functions_give_their_one_finding() {
    let mut strict = Options::default();
    strict.strict = true;
    for (name, shape) in SHAPES {
        let module = module(Shader, |builder| shape(builder, 3_000));
        for options in [&Options::default(), &strict] {
            let findings = check(&module, options).unwrap();
            assert_eq!((findings.len(), findings[0].repeats), (1, 0), "{name}");
            assert!(findings[0].causes.len() <= 10, "{name}");
        }
        assert!(branch_uniformity(&module, &Options::default()).unwrap().values().any(|it| it.widest().is_none()));
    }
}

#[test]
fn the_race_at_the_end_of_a_long_kernel_of_1024_lanes_is_found() {
    for (name, step) in sharing::STEPS {
        let findings = check(&sharing::module(step, 300), &Options::default()).unwrap();
        assert!(findings.iter().all(|finding| finding.rule == Rule::SharedRace), "{name}");
        // Each step of one shape has a race of its own, and only the first 100 are reported.
        assert_eq!(findings.len(), if name == "races" { 100 } else { 1 }, "{name}");
    }
}

#[test]
fn a_call_graph_that_doubles_at_40_levels_keeps_its_call_sites_apart() {
    for (varies, expected) in [(false, 0), (true, 1)] {
        let found = findings(|b| {
            let mut callee = b.helper(|_, parameter| parameter);
            for level in 0..40 {
                callee = b.helper(|b, parameter| {
                    let [first, second] = [2 * level, 1 << (level % 31)].map(|step| {
                        let step = b.constant(step);
                        let argument = b.value(IAdd, &[parameter, step]);
                        b.value(FunctionCall, &[callee, argument])
                    });
                    b.value(BitwiseXor, &[first, second])
                });
            }
            let ((index, _), seven) = (b.begin_main(), b.constant(7));
            let results = [seven, index].map(|argument| b.value(FunctionCall, &[callee, argument]));
            barrier_if_small(b, results[usize::from(varies)]);
        });
        assert_eq!(found.len(), expected);
    }
}

#[test]
fn calls_nest_to_the_limit_and_no_deeper() {
    let chain = |depth| {
        module(Shader, |b| {
            let innermost = b.helper(|_, parameter| parameter);
            let outermost =
                (2..depth).fold(innermost, |callee, _| b.helper(|b, it| b.value(FunctionCall, &[callee, it])));
            let (index, _) = b.begin_main();
            let result = b.value(FunctionCall, &[outermost, index]);
            barrier_if_small(b, result);
        })
    };
    assert_eq!(check(&chain(256), &Options::default()).unwrap().len(), 1);
    assert!(check(&chain(257), &Options::default()).unwrap_err().to_string().contains("more than 256 deep"));
}

#[test]
fn recursion_is_refused() {
    let module = module(Shader, |b| {
        let itself = b.id() + 1;
        b.helper(|b, parameter| b.value(FunctionCall, &[itself, parameter]));
        let (index, _) = b.begin_main();
        b.value(FunctionCall, &[itself, index]);
    });
    assert!(check(&module, &Options::default()).unwrap_err().to_string().contains("recursive"));
}

#[test]
fn the_result_of_an_unknown_instruction_is_divergent() {
    let found = findings(|b| {
        b.begin_main();
        let (one, uint, result) = (b.constant(1), 3, b.id());
        b.raw(60_000, &[uint, result, one]);
        barrier_if_small(b, result);
    });
    assert!(found[0].causes[1].message.contains("unknown opcode 60000"), "{found:?}");
}

#[test]
fn a_value_that_only_some_invocations_define_is_divergent() {
    for varies in [false, true] {
        let found = findings(|b| {
            let (index, _) = b.begin_main();
            let (undefined, one, five) = (b.value(Undef, &[]), b.constant(1), b.constant(5));
            let condition = b.is_below(if varies { index } else { undefined }, 2);
            let [header, arm, merge] = [(); 3].map(|()| b.id());
            b.go_to(header);
            b.emit(SelectionMerge, &[merge, 0]);
            b.emit(BranchConditional, &[condition, arm, merge]);
            b.emit(Label, &[arm]);
            b.go_to(merge);
            let value = b.value(Phi, &[undefined, header, one, arm]);
            let value = b.value(IMul, &[value, five]);
            barrier_if_small(b, value);
        });
        assert_eq!(found.len(), usize::from(varies));
    }
}

#[test]
fn a_function_without_merges_is_analysed_through_an_irreducible_cycle() {
    for varies in [false, true] {
        let mut labels = [0; 3];
        let module = module(Kernel, |b| {
            let unknown = b.helper(|b, _| b.value(Undef, &[]));
            let (index, _) = b.begin_main();
            let uniform = b.value(FunctionCall, &[unknown, index]);
            let (enters, repeats) = (b.is_below(if varies { index } else { uniform }, 2), b.is_below(uniform, 2));
            let [entry, left, right, exit] = [(); 4].map(|()| b.id());
            b.go_to(entry);
            b.emit(BranchConditional, &[enters, left, right]);
            b.emit(Label, &[left]);
            b.barrier();
            b.go_to(right);
            b.emit(BranchConditional, &[repeats, left, exit]);
            b.emit(Label, &[exit]);
            b.barrier();
            labels = [entry, left, right];
        });
        let found = check(&module, &Options::default()).unwrap();
        assert_eq!(found.iter().map(|finding| 1 + finding.repeats).sum::<usize>(), usize::from(varies));
        let branches = branch_uniformity(&module, &Options::default()).unwrap();
        assert_eq!(branches[&labels[0]].widest(), (!varies).then_some(Scope::Command));
        assert!(!branches.contains_key(&labels[1]));
    }
}
