//! Many values that cross many jumps make a kernel of linear size, which still computes the right result.

use wavelane_ir::IntCondition::{Eq, LeU};
use wavelane_ir::{Builder, Frontend, Hint, Kernel, Op, PassControl, Ty, Value, Variable};

use crate::machine::{output, run};

/// Builds a kernel of about `count` steps, which depend on a selector, and gives its result.
type Shape = fn(builder: &mut Builder, selector: Value, count: u32) -> Value;

fn size(kernel: &Kernel) -> usize {
    kernel.insts.len() + kernel.pool.len()
}

/// Checks the growth, and the result against `expected(selector, count)`. Gives the larger kernel.
fn check(shape: Shape, expected: fn(u32, u32) -> u32) -> Kernel {
    let mut frontend = Frontend::default();
    let [small, large] = [500, 1500].map(|count| {
        let kernel = frontend.build(&mut PassControl::default(), |builder| {
            let selector = builder.argument(0);
            let result = shape(builder, selector, count);
            output(builder, 0, result);
        });
        for selector in [0, 7, count - 1, count] {
            assert_eq!(run(kernel, &[selector])[..4], expected(selector, count).to_le_bytes(), "{selector} of {count}");
        }
        kernel.clone()
    });
    assert!(size(&large) <= 4 * size(&small), "3 times the steps take {}, not {}", size(&large), size(&small));
    large
}

/// Variables that all start at `first`.
fn variables(builder: &mut Builder, count: u32, first: Value) -> Vec<Variable> {
    let all: Vec<_> = (0..count).map(|_| builder.variable(Ty::W1)).collect();
    all.iter().for_each(|&variable| builder.write(variable, first));
    all
}

fn add_to(builder: &mut Builder, variable: Variable, addend: u32) {
    let old = builder.read(variable);
    let new = builder.binary_imm(Op::Add, old, addend);
    builder.write(variable, new);
}

fn equals(builder: &mut Builder, value: Value, constant: u32) -> Value {
    let constant = builder.constant(constant);
    builder.compare(Eq, value, constant)
}

/// Each value times its place, so that a mix-up shows.
fn weighted_sum(builder: &mut Builder, values: &[Value]) -> Value {
    (1..).zip(values).fold(builder.constant(0), |sum, (weight, &value)| {
        let term = builder.binary_imm(Op::Mul, value, weight);
        builder.add(sum, term)
    })
}

fn sum_of(builder: &mut Builder, variables: &[Variable]) -> Value {
    let values: Vec<_> = variables.iter().map(|&variable| builder.read(variable)).collect();
    weighted_sum(builder, &values)
}

fn expected_sum(count: u32, value: impl Fn(u32) -> u32) -> u32 {
    (0..count).fold(0, |sum, at| sum.wrapping_add(value(at).wrapping_mul(at + 1)))
}

/// Opens a loop in a block, and leaves for the block's end once `counter` has reached `limit`.
fn begin_counted_loop(builder: &mut Builder, counter: Variable, limit: u32) {
    let exit = builder.begin_block();
    builder.begin_loop(Hint::Keep);
    let (limit, count) = (builder.constant(limit), builder.read(counter));
    let is_over = builder.compare(LeU, limit, count);
    builder.jump_if(is_over, exit);
    add_to(builder, counter, 1);
}

fn end(builder: &mut Builder, constructs: u32) {
    (0..constructs).for_each(|_| builder.end());
}

#[test]
fn each_case_of_a_switch_in_a_loop_updates_its_own_variable() {
    let shape: Shape = |builder, selector, count| {
        let (all, zero) = (variables(builder, count, selector), builder.constant(0));
        let counter = variables(builder, 1, zero)[0];
        begin_counted_loop(builder, counter, 2);
        let switch = builder.begin_block();
        for (case, &variable) in (0..).zip(&all) {
            let is_chosen = equals(builder, selector, case);
            builder.begin_if(is_chosen, Hint::None);
            add_to(builder, variable, 5);
            builder.jump(switch);
            builder.end();
        }
        end(builder, 3);
        sum_of(builder, &all)
    };
    let kernel = check(shape, |selector, count| expected_sum(count, |at| selector + 10 * u32::from(at == selector)));
    assert_eq!(kernel.interface.private_bytes, 4 * 1500, "only the counter should stay in a register");
}

#[test]
fn each_case_of_a_switch_updates_its_own_element_of_an_array() {
    let shape: Shape = |builder, selector, count| {
        let (array, zero) = (builder.slot(0, 4 * count), builder.constant(0));
        (0..count).for_each(|at| builder.store_slot(array, zero, 4 * at, 4, selector));
        let switch = builder.begin_block();
        for case in 0..count {
            let is_chosen = equals(builder, selector, case);
            builder.begin_if(is_chosen, Hint::None);
            builder.store_slot(array, zero, 4 * case, 4, zero);
            builder.jump(switch);
            builder.end();
        }
        builder.end();
        let values: Vec<_> = (0..count).map(|at| builder.load_slot(array, zero, 4 * at, 4)).collect();
        weighted_sum(builder, &values)
    };
    check(shape, |selector, count| expected_sum(count, |at| if at == selector { 0 } else { selector }));
}

#[test]
fn each_arm_of_a_chain_of_branches_updates_its_own_variable() {
    let shape: Shape = |builder, selector, count| {
        let all = variables(builder, count, selector);
        for (case, &variable) in (0..).zip(&all) {
            let is_chosen = equals(builder, selector, case);
            builder.begin_if(is_chosen, Hint::None);
            add_to(builder, variable, 5);
            builder.begin_else();
        }
        end(builder, count);
        sum_of(builder, &all)
    };
    check(shape, |selector, count| expected_sum(count, |at| selector + 5 * u32::from(at == selector)));
}

#[test]
fn a_variable_changes_between_each_two_exits_of_a_loop() {
    let shape: Shape = |builder, selector, count| {
        let all = variables(builder, count, selector);
        let exit = builder.begin_block();
        builder.begin_loop(Hint::None);
        for &variable in &all {
            add_to(builder, variable, 1);
            let value = builder.read(variable);
            let is_over = equals(builder, value, count + 1);
            builder.jump_if(is_over, exit);
        }
        end(builder, 2);
        sum_of(builder, &all)
    };
    check(shape, |_, count| expected_sum(count, |at| count + u32::from(at == 0)));
}

/// Words and `Bool`s that change with `counter`, with no variable to carry them.
fn loop_results(builder: &mut Builder, counter: Value, count: u32) -> Vec<(Value, Value)> {
    (0..count).map(|at| (builder.binary_imm(Op::Xor, counter, at), equals(builder, counter, at))).collect()
}

fn sum_of_results(builder: &mut Builder, results: &[(Value, Value)]) -> Value {
    let one = builder.constant(1);
    let values: Vec<_> = results.iter().map(|&(word, is_equal)| builder.select(is_equal, one, word)).collect();
    weighted_sum(builder, &values)
}

#[test]
fn the_values_of_a_loop_are_used_after_its_many_exits() {
    let shape: Shape = |builder, selector, count| {
        let counter = variables(builder, 1, selector)[0];
        let exit = builder.begin_block();
        builder.begin_loop(Hint::None);
        add_to(builder, counter, 1);
        let value = builder.read(counter);
        let results = loop_results(builder, value, count);
        for at in 0..count {
            let is_over = equals(builder, value, 3 * at);
            builder.jump_if(is_over, exit);
        }
        end(builder, 2);
        sum_of_results(builder, &results)
    };
    check(shape, |selector, count| expected_sum(count, |at| ((selector + 1).next_multiple_of(3) ^ at).max(1)));
}

#[test]
fn the_values_of_the_innermost_loop_are_used_after_a_deep_nest() {
    let shape: Shape = |builder, selector, count| {
        let counter = variables(builder, 1, selector)[0];
        let open = |builder: &mut Builder| (builder.begin_block(), builder.begin_loop(Hint::None)).0;
        let exits: Vec<_> = (0..count / 4).map(|_| open(builder)).collect();
        add_to(builder, counter, 1);
        let value = builder.read(counter);
        let results = loop_results(builder, value, count);
        for (depth, &exit) in (0..).zip(exits.iter().rev()) {
            let limit = builder.constant(depth % 3);
            let is_over = builder.compare(LeU, limit, value);
            builder.jump_if(is_over, exit);
            end(builder, 2);
        }
        sum_of_results(builder, &results)
    };
    check(shape, |selector, count| expected_sum(count, |at| ((selector + 1).max(2) ^ at).max(1)));
}

#[test]
fn the_innermost_loop_of_a_deep_nest_updates_many_variables() {
    let shape: Shape = |builder, selector, count| {
        let (all, zero) = (variables(builder, count, selector), builder.constant(0));
        for counter in variables(builder, count / 4, zero) {
            begin_counted_loop(builder, counter, 1);
        }
        (0..).zip(&all).for_each(|(at, &variable)| add_to(builder, variable, at));
        end(builder, count / 4 * 2);
        sum_of(builder, &all)
    };
    check(shape, |selector, count| expected_sum(count, |at| selector + at));
}

#[test]
fn one_variable_across_a_long_chain_of_branches_stays_in_a_register() {
    let shape: Shape = |builder, selector, count| {
        let variable = variables(builder, 1, selector)[0];
        for case in 0..count {
            let value = builder.read(variable);
            let is_chosen = equals(builder, value, case);
            builder.begin_if(is_chosen, Hint::Keep);
            add_to(builder, variable, 5);
            builder.begin_else();
        }
        end(builder, count);
        builder.read(variable)
    };
    let kernel = check(shape, |selector, count| selector + 5 * u32::from(selector < count));
    assert_eq!(kernel.interface.private_bytes, 0);
}
