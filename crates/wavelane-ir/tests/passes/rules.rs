//! Random expressions, which must give what `evaluate` gives for them as they were written.

use wavelane_ir::IntCondition::{Eq, LeS, LeU, LtS, LtU, Ne};
use wavelane_ir::{Builder, Flags, FloatOp, Frontend, Inst, Number, Op, PassControl, Precision, Ty, Value};

use crate::machine::{compute, output, run};
use crate::random::Random;

/// Builds an expression and works out its value for several inputs at once.
struct Expression<'a> {
    builder: &'a mut Builder,
    random: &'a mut Random,
    inputs: [[u32; 2]; SAMPLES],
    made: Vec<Node>,
}

const SAMPLES: usize = 12;

#[derive(Clone, Copy)]
struct Node {
    value: Value,
    ty: Ty,
    samples: [u128; SAMPLES],
}

impl Expression<'_> {
    fn op(&mut self, op: Op, ty: Ty, operands: &[Node], imm: u32) -> Node {
        let values: Vec<Value> = operands.iter().map(|node| node.value).collect();
        let inst = Inst { op, ty, flags: Flags::NONE, arity: 0, args: [Value::ROOT; 3], imm };
        let samples = std::array::from_fn(|sample| {
            let words: Vec<u128> = operands.iter().map(|node| node.samples[sample]).collect();
            compute(&inst, operands.first().map_or(Ty::Void, |node| node.ty), &words)
        });
        self.made.push(Node { value: self.builder.op(op, ty, &values, imm), ty, samples });
        self.made[self.made.len() - 1]
    }

    fn constant(&mut self, word: u32) -> Node {
        self.op(Op::Const, Ty::W1, &[], word)
    }

    fn input(&mut self) -> Node {
        let index = self.random.below(2);
        let samples = self.inputs.map(|input| input[index as usize].into());
        Node { value: self.builder.argument(4 * index), ty: Ty::W1, samples }
    }

    /// Often one that was made before, since many rules need a value twice.
    fn any(&mut self, ty: Ty, depth: u32) -> Node {
        let earlier: Vec<Node> = self.made.iter().copied().filter(|node| node.ty == ty).collect();
        match ty {
            _ if !earlier.is_empty() && self.random.below(5) == 0 => self.random.pick(&earlier),
            Ty::Bool => self.boolean(depth.saturating_sub(1)),
            Ty::W2 => self.pair(depth.saturating_sub(1)),
            _ if depth == 0 => self.input(),
            _ => self.word(depth - 1),
        }
    }

    fn operand(&mut self, op: Op, depth: u32) -> Node {
        let amount = self.random.pick(&[0, 1, 4, 8, 8, 16, 16, 24, 31, 33]);
        let mask = self.random.pick(&[1, 0xf, 0xff, 0xff00, 0xffff, 0xffff_0000]);
        let word = self.random.word();
        match (op, self.random.below(4)) {
            (_, 0) => self.any(Ty::W1, depth),
            (Op::Shl | Op::ShrU | Op::ShrS | Op::BitFieldU | Op::BitFieldS, 1 | 2) => self.constant(amount),
            (Op::And, 1 | 2) => self.constant(mask),
            (Op::Or | Op::Add | Op::Sub | Op::PackHalves, 1 | 2) => self.any(Ty::W1, depth),
            _ => self.constant(word),
        }
    }

    fn word(&mut self, depth: u32) -> Node {
        use Op::*;
        let common = self.random.pick(&[And, And, Or, Add, Shl, ShrU, Sub, Mul]);
        let rare = self.random.pick(&[Xor, Not, ShrS, MulHighU, MinU, MinS, MaxU, MaxS, BitCount, BitSelect]);
        let other = self.random.pick(&[BitFieldU, BitFieldS, PackHalves, Select, Select, Extract]);
        let op = self.random.pick(&[common, common, common, rare, other]);
        let mut operands = match op {
            Select => vec![self.any(Ty::Bool, depth), self.operand(op, depth), self.operand(op, depth)],
            Extract => vec![self.any(Ty::W2, depth)],
            Not | BitCount => vec![self.any(Ty::W1, depth)],
            BitFieldU | BitFieldS => vec![self.any(Ty::W1, depth), self.operand(op, depth), self.operand(op, depth)],
            BitSelect => vec![self.operand(And, depth), self.any(Ty::W1, depth), self.any(Ty::W1, depth)],
            _ => vec![self.any(Ty::W1, depth), self.operand(op, depth)],
        };
        if operands.len() == 2 && self.random.below(6) == 0 {
            operands.swap(0, 1);
        }
        let imm = if op == Extract { self.random.below(2) } else { 0 };
        self.op(op, Ty::W1, &operands, imm)
    }

    fn boolean(&mut self, depth: u32) -> Node {
        let compare = Op::Compare(self.random.pick(&[Eq, Ne, LtU, LeU, LtS, LeS]));
        let logic = self.random.pick(&[Op::And, Op::Or, Op::Xor]);
        let (op, mut operands) = match self.random.below(if depth == 0 { 4 } else { 9 }) {
            0 => return self.op(Op::Const, Ty::Bool, &[], depth & 1),
            1..4 => (compare, vec![self.any(Ty::W1, depth), self.operand(Op::Mul, depth)]),
            4 => (compare, vec![self.any(Ty::W2, depth), self.any(Ty::W2, depth)]),
            5 => (Op::Not, vec![self.any(Ty::Bool, depth)]),
            6 => (Op::Select, (0..3).map(|_| self.any(Ty::Bool, depth)).collect()),
            _ => (logic, (0..2).map(|_| self.any(Ty::Bool, depth)).collect()),
        };
        if self.random.below(2) == 0 {
            operands.reverse();
        }
        self.op(op, Ty::Bool, &operands, 0)
    }

    fn pair(&mut self, depth: u32) -> Node {
        let op = self.random.pick(&[Op::Add, Op::Sub, Op::Shl, Op::ShrU, Op::ShrS, Op::Tuple, Op::Tuple, Op::Tuple]);
        let (op, operands) = match (op, depth) {
            (Op::Tuple, _) | (_, 0) => (Op::Tuple, [self.operand(Op::Add, depth), self.operand(Op::Shl, depth)]),
            (Op::Add | Op::Sub, _) => (op, [self.any(Ty::W2, depth), self.any(Ty::W2, depth)]),
            _ => (op, [self.any(Ty::W2, depth), self.operand(op, depth)]),
        };
        self.op(op, Ty::W2, &operands, 0)
    }

    fn float(&mut self, number: Number, depth: u32) -> Node {
        use FloatOp::*;
        let precision = if number == Number::F16 { Precision::F16 } else { Precision::F32 };
        let inner = depth.saturating_sub(1);
        let op = self.random.pick(&[Add, Add, Mul, Mul, Fma, Min, Max, Neg, Abs, Trunc]);
        match (self.random.below(if depth == 0 { 2 } else { 7 }), number) {
            (0, _) => self.input(),
            (1, _) => {
                let value = self.builder.float_constant(precision, self.random.pick(&[0.0, -0.0, 1.0, -1.0, 3.0]));
                self.constant(self.builder.as_constant(value).unwrap())
            }
            (2 | 3, _) | (_, Number::U32 | Number::I32) => {
                let from = self.random.pick(&[Number::F16, Number::F16, Number::U32, Number::I32]);
                let from = if number == Number::F32 { from } else { Number::F32 };
                let source = self.float(from, inner);
                self.op(Op::Convert { from, to: number }, Ty::W1, &[source], 0)
            }
            _ => {
                let arity = 1 + usize::from(!matches!(op, Neg | Abs | Trunc)) + usize::from(op == Fma);
                let operands: Vec<Node> = (0..arity).map(|_| self.float(number, inner)).collect();
                self.op(Op::Float(op, precision), Ty::W1, &operands, 0)
            }
        }
    }
}

/// `same` tells whether a result is as good as the expected one.
fn check(cases: u64, make: impl Fn(&mut Expression) -> Node, same: impl Fn(u32, u32) -> bool) {
    let mut frontend = Frontend::default();
    for seed in 0..cases {
        let mut random = Random::new(seed);
        let inputs = std::array::from_fn(|_| [random.word(), random.word()]);
        let mut expected = [0; SAMPLES];
        let kernel = frontend.build(&mut PassControl::default(), |builder| {
            builder.set_exact(true);
            let node = make(&mut Expression { builder, random: &mut random, inputs, made: Vec::new() });
            output(builder, 0, node.value);
            expected = node.samples;
        });
        for (input, expected) in inputs.iter().zip(expected) {
            let result = u32::from_le_bytes(run(kernel, input)[..4].try_into().unwrap());
            assert!(same(result, expected as u32), "seed {seed} on {input:x?}: {result:x}, not {expected:x}\n{kernel}");
        }
    }
}

fn check_integers(cases: u64) {
    check(cases, |expression| expression.word(3), |a, b| a == b);
}

#[test]
fn integer_rules_keep_every_bit() {
    check_integers(3000);
}

#[test]
#[ignore = "needs a release build"]
fn integer_rules_keep_every_bit_of_many_more_expressions() {
    check_integers(400_000);
}

#[test]
fn exact_floats_keep_their_values() {
    let same = |a: u32, b: u32| a == b || f32::from_bits(a).is_nan() && f32::from_bits(b).is_nan();
    check(if cfg!(debug_assertions) { 2000 } else { 100_000 }, |expression| expression.float(Number::F32, 4), same);
}
