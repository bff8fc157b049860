//! Kernels that are too large to be file tests, or that must be run.

use wavelane_ir::IntCondition::{LeU, LtU};
use wavelane_ir::{Address, Builder, Frontend, Hint, Kernel, Op, PassControl, Space, Ty, Value};

use crate::machine::{access, output, run};

fn optimised(build: impl Fn(&mut Builder)) -> Kernel {
    let mut frontend = Frontend::default();
    let kernel = frontend.build(&mut PassControl::default(), |builder| {
        (builder.interface.wave_size, builder.interface.workgroup_size) = (32, [64, 1, 1]);
        build(builder);
    });
    assert_eq!(kernel.verify(), Ok(()));
    kernel.clone()
}

fn count(kernel: &Kernel, op: Op) -> usize {
    kernel.insts.iter().filter(|inst| inst.op == op).count()
}

/// Word `index + further` of a buffer.
fn element(builder: &mut Builder, index: Value, further: u32) -> Address {
    let index = builder.binary_imm(Op::Add, index, further);
    Address { base: Some(builder.argument64(8)), offset: builder.binary_imm(Op::Mul, index, 4), imm: 0 }
}

fn load(builder: &mut Builder, index: Value, further: u32) -> Value {
    let address = element(builder, index, further);
    builder.load(access(Space::Global, 4), address)
}

fn store(builder: &mut Builder, index: Value, further: u32, data: Value) {
    let address = element(builder, index, further);
    builder.store(access(Space::Global, 4), address, data);
}

fn repeat(builder: &mut Builder, limit: Value, hint: Hint, body: impl FnOnce(&mut Builder, Value)) {
    let (counter, zero) = (builder.variable(Ty::W1), builder.constant(0));
    builder.write(counter, zero);
    let exit = builder.begin_block();
    builder.begin_loop(hint);
    let index = builder.read(counter);
    let done = builder.compare(LeU, limit, index);
    builder.jump_if(done, exit);
    body(builder, index);
    let next = builder.binary_imm(Op::Add, index, 1);
    builder.write(counter, next);
    builder.end();
    builder.end();
}

fn is_low_lane(builder: &mut Builder) -> Value {
    let (lane, limit) = (builder.local_id(0), builder.constant(5));
    builder.compare(LtU, lane, limit)
}

#[test]
fn nested_unrolling_stops_at_its_limit() {
    fn nest(builder: &mut Builder, depth: u32) {
        let limit = builder.constant(8);
        repeat(builder, limit, Hint::Remove, |builder, index| match depth {
            0 => store(builder, index, 0, index),
            _ => nest(builder, depth - 1),
        });
    }
    assert!(optimised(|builder| nest(builder, 12)).insts.len() < 40_000);
}

#[test]
fn an_index_that_wraps_before_its_constant_is_added_still_works() {
    let kernel = optimised(|builder| {
        let index = builder.argument(0);
        [7, 5].into_iter().for_each(|further| store(builder, index, further, index));
    });
    assert_eq!(run(&kernel, &[-5i32 as u32, 0, 0, 0])[..12], [251, 255, 255, 255, 0, 0, 0, 0, 251, 255, 255, 255]);
}

#[test]
fn a_value_leaves_a_thousand_nested_loops() {
    let kernel = optimised(|builder| {
        let (word, condition) = (builder.argument(0), is_low_lane(builder));
        let open = |builder: &mut Builder| (builder.begin_block(), builder.begin_loop(Hint::None)).0;
        let exits: Vec<_> = (0..1000).map(|_| open(builder)).collect();
        let loaded = load(builder, word, 0);
        for &exit in exits.iter().rev() {
            let again = builder.any(condition);
            builder.jump_if(again, exit);
            builder.end();
            builder.end();
        }
        output(builder, 0, loaded);
    });
    assert_eq!((count(&kernel, Op::Loop), count(&kernel, Op::Param)), (1000, 1000));
}
