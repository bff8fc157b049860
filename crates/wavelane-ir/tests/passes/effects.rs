//! Each optimisation happens where it should, and not where it must not.

use wavelane_ir::IntCondition::{Eq, LeU, LtU};
use wavelane_ir::{
    Address, AtomicOp, Builder, FloatOp, Frontend, Hint, Kernel, Op, PassControl, Precision, Reduction, Scope, Space,
    Ty, Value,
};

use crate::machine::{access, output, run};

fn optimised(build: impl FnOnce(&mut Builder)) -> Kernel {
    let mut frontend = Frontend::default();
    let kernel = frontend.build(&mut PassControl::default(), |builder| {
        (builder.interface.wave_size, builder.interface.workgroup_size) = (32, [64, 1, 1]);
        build(builder);
    });
    assert_eq!(kernel.verify(), Ok(()));
    kernel.clone()
}

/// How many lines of the kernel's text hold `word`.
fn count(kernel: &Kernel, word: &str) -> usize {
    kernel.to_string().lines().filter(|line| line.contains(word)).count()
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
fn unrolling_follows_size_and_hints() {
    for (trips, hint, loops) in [(4, Hint::None, 0), (4, Hint::Keep, 1), (60, Hint::None, 1), (60, Hint::Remove, 0)] {
        let kernel = optimised(|builder| {
            let limit = builder.constant(trips);
            repeat(builder, limit, hint, |builder, index| store(builder, index, 0, index));
        });
        assert_eq!(count(&kernel, "Loop"), loops, "{kernel}");
        assert_eq!(run(&kernel, &[0; 4])[4 * (trips as usize - 1)], trips as u8 - 1);
    }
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
fn small_branches_become_selects_unless_forbidden() {
    for (hint, branches) in [(Hint::None, 0), (Hint::Keep, 1)] {
        let kernel = optimised(|builder| {
            let (variable, condition, word) = (builder.variable(Ty::W1), is_low_lane(builder), builder.argument(0));
            builder.write(variable, word);
            builder.begin_if(condition, hint);
            let square = builder.mul(word, word);
            builder.write(variable, square);
            builder.end();
            let result = builder.read(variable);
            output(builder, 0, result);
        });
        assert_eq!((count(&kernel, ": If"), count(&kernel, "Select")), (branches, 1 - branches), "{kernel}");
    }
}

#[test]
fn lane_operations_are_neither_shared_nor_moved_across_control_flow() {
    let kernel = optimised(|builder| {
        let (condition, lane, limit) = (is_low_lane(builder), builder.local_id(0), builder.argument(0));
        let sum = |builder: &mut Builder, byte| {
            let sum = builder.reduce(Reduction::Add, lane, 32);
            output(builder, byte, sum);
        };
        sum(builder, 0);
        sum(builder, 8);
        builder.begin_if(condition, Hint::Remove);
        sum(builder, 16);
        builder.end();
        repeat(builder, limit, Hint::None, |builder, _| sum(builder, 24));
    });
    let text = kernel.to_string();
    assert_eq!(count(&kernel, "Reduce"), 3, "{text}");
    assert!(text.rfind("Reduce") > text.find("Loop"), "{text}");
}

#[test]
fn invariant_arithmetic_leaves_its_loop_and_counters_are_bounded() {
    let kernel = optimised(|builder| {
        let (limit, word) = (builder.constant(1000), builder.argument(0));
        repeat(builder, limit, Hint::None, |builder, index| {
            let square = builder.mul(word, word);
            store(builder, index, 0, square);
        });
    });
    let position = |op: Op| kernel.insts.iter().position(|inst| inst.op == op).unwrap();
    assert!(position(Op::Mul) < position(Op::Loop), "{kernel}");
    assert_eq!(kernel.upper_bounds[position(Op::Param)], 1000);
}

#[test]
fn neighbouring_words_share_one_access() {
    let kernel = optimised(|builder| {
        let index = builder.argument(0);
        let words = [1, 0, 3, 2, 1].map(|further| load(builder, index, further));
        (8..).zip(words).take(4).for_each(|(further, word)| store(builder, index, further, word));
    });
    assert_eq!((count(&kernel, "Load"), count(&kernel, "Store"), count(&kernel, "Global.16")), (1, 1, 2), "{kernel}");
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
fn independent_loads_are_issued_together_but_not_before_a_store() {
    let kernel = optimised(|builder| {
        let [a, b] = [0, 4].map(|byte| builder.argument(byte));
        let first = load(builder, a, 0);
        let (square, second) = (builder.mul(first, first), load(builder, b, 0));
        let sum = builder.add(square, second);
        store(builder, b, 9, sum);
        let third = load(builder, a, 20);
        output(builder, 0, third);
    });
    let letter = |op: Op| match op {
        Op::Load(_) => Some('L'),
        Op::Store(_) => Some('S'),
        _ => (op == Op::Mul).then_some('M'),
    };
    assert_eq!(kernel.insts.iter().filter_map(|inst| letter(inst.op)).collect::<String>(), "LLMSLS");
}

#[test]
fn an_array_lives_where_its_indices_and_contents_allow() {
    // Words, whether they are constants, and then the selects, the bytes of tables and those of private memory.
    for (words, is_table, expected) in [(8, false, (7, 0, 0)), (8, true, (0, 32, 0)), (512, false, (0, 0, 2048))] {
        let kernel = optimised(|builder| {
            let (slot, zero, word) = (builder.slot(0, 4 * words), builder.constant(0), builder.argument(0));
            for index in 0..words {
                let data = builder.binary_imm(Op::Add, if is_table { zero } else { word }, index);
                builder.store_slot(slot, zero, 4 * index, 4, data);
            }
            let offset = builder.binary_imm(Op::Mul, word, 4);
            let loaded = builder.load_slot(slot, offset, 0, 4);
            output(builder, 0, loaded);
        });
        let interface = &kernel.interface;
        assert_eq!((count(&kernel, "Select"), interface.constant_data.len(), interface.private_bytes), expected);
        assert!(interface.constant_data.chunks(4).zip(0u32..).all(|(bytes, index)| bytes == index.to_le_bytes()));
    }
}

#[test]
fn halves_of_words_use_packed_arithmetic() {
    let kernel = optimised(|builder| {
        let low = [0, 4].map(|byte| builder.argument(byte));
        let high = low.map(|word| builder.binary_imm(Op::ShrU, word, 16));
        let [low, high] = [low, high].map(|halves| builder.float(FloatOp::Mul, Precision::F16, &halves));
        let both = builder.binary(Op::PackHalves, low, high);
        output(builder, 0, both);
    });
    assert_eq!((count(&kernel, "Mul"), count(&kernel, "Mul.F16x2"), count(&kernel, "Pack")), (1, 1, 0), "{kernel}");
    assert_eq!(run(&kernel, &[0x4000_4200, 0x4400_4000])[..4], 0x4800_4600u32.to_le_bytes());
}

#[test]
fn an_atomic_at_a_uniform_address_is_done_once_a_wave() {
    for (is_uniform, is_elected, branches) in [(true, false, 1), (false, false, 0), (true, true, 1)] {
        let kernel = optimised(|builder| {
            let (lane, zero, one) = (builder.local_id(0), builder.constant(0), builder.constant(1));
            let condition = if is_elected { builder.compare(Eq, lane, zero) } else { builder.boolean(true) };
            builder.begin_if(condition, Hint::None);
            let address = element(builder, if is_uniform { zero } else { lane }, 0);
            builder.atomic(AtomicOp::Add, Space::Global, Scope::Device, address, one);
            builder.end();
        });
        assert_eq!((count(&kernel, ": If"), count(&kernel, "Reduce")), (branches, 0), "{kernel}");
        assert_eq!(count(&kernel, "BitCount"), usize::from(is_uniform && !is_elected), "{kernel}");
    }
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
    assert_eq!((count(&kernel, "Loop"), count(&kernel, "Param")), (1000, 1000));
}
