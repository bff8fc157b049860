//! Random programs, whose kernels must do what the programs do when they are run directly.

use wavelane_ir::IntCondition::{Eq, LeS, LeU, LtS, LtU, Ne};
use wavelane_ir::{
    Address, ArrayRoom, Builder, Flags, Frontend, Hint, Inst, Label, Op, PASSES, PassControl, Slot, Space, Ty, Value,
    Variable, evaluate,
};

use crate::machine::{MEMORY_BYTES, access, output, run};
use crate::random::Random;

const VARIABLES: u32 = 6;
const MAX_DEPTH: u32 = 4;
/// One array is small enough for selects and the other is not.
const SLOT_WORDS: [u32; 2] = [4, 256];

#[derive(Clone, Copy, Debug)]
enum Place {
    Slot(usize),
    Memory(Space, u8),
}

#[derive(Debug)]
enum Expr {
    Constant(u32),
    Argument(u32),
    Variable(u32),
    Operation(Op, Ty, Vec<Expr>),
    /// At an index, which is masked, and a number of elements further on.
    Load(Place, Box<Expr>, u32),
}

#[derive(Debug)]
enum Statement {
    Assign(u32, Expr),
    Store(Place, Expr, u32, Expr),
    If(Expr, Hint, Vec<Statement>, Vec<Statement>),
    Block(Vec<Statement>),
    /// Counts a variable of its own up to a limit, and has a label for `break` and one for `continue`.
    Loop(u32, Expr, Hint, Vec<Statement>),
    /// To the label of this depth, where 0 is the root.
    Jump(usize),
}

fn operation(op: Op, ty: Ty, operands: impl Into<Vec<Expr>>) -> Expr {
    Expr::Operation(op, ty, operands.into())
}

fn masked(index: Expr, mask: u32) -> Expr {
    operation(Op::And, Ty::W1, [index, Expr::Constant(mask)])
}

fn location(random: &mut Random, depth: u32) -> (Place, Expr, u32) {
    let memory = Place::Memory(random.pick(&[Space::Global, Space::Shared]), random.pick(&[1, 2, 4, 4, 4]));
    let place = random.pick(&[Place::Slot(0), Place::Slot(0), Place::Slot(1), memory, memory, memory]);
    let index = if random.below(2) == 0 { Expr::Argument(0) } else { word(random, depth) };
    match place {
        Place::Slot(slot) => (place, masked(index, SLOT_WORDS[slot] / 2 - 1), random.below(3)),
        _ => (place, masked(index, random.pick(&[0, 7, 12, 12])), random.below(6)),
    }
}

fn word(random: &mut Random, depth: u32) -> Expr {
    use Op::*;
    let inner = depth.saturating_sub(1);
    match random.below(if depth == 0 { 4 } else { 12 }) {
        0 => Expr::Constant(random.word()),
        1 => Expr::Argument(random.below(4)),
        2 | 3 => Expr::Variable(random.below(VARIABLES + MAX_DEPTH)),
        4 => operation(Select, Ty::W1, [condition(random, inner), word(random, inner), word(random, inner)]),
        5 | 6 => {
            let (place, index, further) = location(random, inner);
            Expr::Load(place, Box::new(index), further)
        }
        _ => {
            let op = random.pick(&[Add, Add, Sub, Mul, And, Or, Xor, Shl, ShrU, ShrS, MinU, MaxS]);
            operation(op, Ty::W1, [word(random, inner), word(random, inner)])
        }
    }
}

fn condition(random: &mut Random, depth: u32) -> Expr {
    match random.below(if depth == 0 { 1 } else { 5 }) {
        1 => operation(Op::Not, Ty::Bool, [condition(random, depth - 1)]),
        2 => {
            let op = random.pick(&[Op::And, Op::Or]);
            operation(op, Ty::Bool, [condition(random, depth - 1), condition(random, depth - 1)])
        }
        _ => {
            let op = Op::Compare(random.pick(&[Eq, Ne, LtU, LeU, LtS, LeS]));
            operation(op, Ty::Bool, [word(random, depth), word(random, depth)])
        }
    }
}

fn statements(random: &mut Random, depth: u32, labels: usize) -> Vec<Statement> {
    let statement = |random: &mut Random| {
        let hint = random.pick(&[Hint::None, Hint::None, Hint::Remove, Hint::Keep]);
        let body = |random: &mut Random, more: usize| statements(random, depth + 1, labels + more);
        match random.below(if depth == MAX_DEPTH { 6 } else { 11 }) {
            0..4 => Statement::Assign(random.below(VARIABLES), word(random, 2)),
            4 | 5 => {
                let (place, index, further) = location(random, 1);
                Statement::Store(place, index, further, word(random, 2))
            }
            6 | 7 => Statement::If(condition(random, 1), hint, body(random, 1), body(random, 1)),
            8 => Statement::Block(body(random, 1)),
            _ => {
                let limit = if random.below(2) == 0 { Expr::Constant(random.below(4)) } else { word(random, 0) };
                Statement::Loop(VARIABLES + depth, masked(limit, 3), hint, body(random, 2))
            }
        }
    };
    let mut list: Vec<_> = (0..random.below(if depth == 0 { 12 } else { 4 })).map(|_| statement(random)).collect();
    if depth > 0 && random.below(5) == 0 {
        list.push(Statement::Jump(labels - 1 - random.below(labels.min(4) as u32) as usize));
    }
    list
}

struct Direct {
    arguments: [u32; 4],
    variables: [u32; (VARIABLES + MAX_DEPTH) as usize],
    /// Global, shared, then the slots.
    memory: [Vec<u8>; 4],
}

impl Direct {
    fn bytes(&mut self, place: Place, index: &Expr, further: u32) -> &mut [u8] {
        let (memory, size) = match place {
            Place::Slot(slot) => (2 + slot, 4),
            Place::Memory(space, bytes) => (space as usize, usize::from(bytes)),
        };
        let start = (self.value(index) + further) as usize * size;
        &mut self.memory[memory][start..start + size]
    }

    fn value(&mut self, expr: &Expr) -> u32 {
        match *expr {
            Expr::Constant(word) => word,
            Expr::Argument(index) => self.arguments[index as usize],
            Expr::Variable(index) => self.variables[index as usize],
            Expr::Operation(op, ty, ref operands) => {
                let words: Vec<u32> = operands.iter().map(|operand| self.value(operand)).collect();
                evaluate(&Inst { op, ty, flags: Flags::NONE, arity: 0, args: [Value::ROOT; 3], imm: 0 }, &words)
                    .unwrap()
            }
            Expr::Load(place, ref index, further) => {
                self.bytes(place, index, further).iter().rev().fold(0, |word, &byte| word << 8 | u32::from(byte))
            }
        }
    }

    /// Runs the body of the label of this depth. An error is a jump to an outer one.
    fn body(&mut self, list: &[Statement], label: usize) -> Result<(), usize> {
        let outcome = list.iter().try_for_each(|statement| self.statement(statement, label));
        if outcome == Err(label) { Ok(()) } else { outcome }
    }

    fn statement(&mut self, statement: &Statement, label: usize) -> Result<(), usize> {
        match statement {
            Statement::Assign(variable, expr) => self.variables[*variable as usize] = self.value(expr),
            Statement::Store(place, index, further, expr) => {
                let data = self.value(expr).to_le_bytes();
                let bytes = self.bytes(*place, index, *further);
                bytes.copy_from_slice(&data[..bytes.len()]);
            }
            Statement::If(condition, _, yes, no) => {
                let arm = if self.value(condition) != 0 { yes } else { no };
                self.body(arm, label + 1)?;
            }
            Statement::Block(list) => self.body(list, label + 1)?,
            Statement::Loop(counter, limit, _, list) => {
                self.variables[*counter as usize] = 0;
                while self.variables[*counter as usize] < self.value(limit) {
                    match self.body(list, label + 2) {
                        Err(target) if target == label + 1 => break,
                        outcome => outcome?,
                    }
                    self.variables[*counter as usize] += 1;
                }
            }
            Statement::Jump(target) => return Err(*target),
        }
        Ok(())
    }
}

struct Translator<'a> {
    builder: &'a mut Builder,
    first: Variable,
    slots: [Slot; 2],
    labels: Vec<Label>,
}

impl Translator<'_> {
    fn address(&mut self, space: Space, bytes: u8, index: &Expr, further: u32) -> Address {
        let index = self.value(index);
        let index = self.builder.binary_imm(Op::Add, index, further);
        let offset = self.builder.binary_imm(Op::Mul, index, bytes.into());
        Address { base: (space == Space::Global).then(|| self.builder.constant64(0)), offset, imm: 0 }
    }

    fn value(&mut self, expr: &Expr) -> Value {
        match *expr {
            Expr::Constant(word) => self.builder.constant(word),
            Expr::Argument(index) => self.builder.argument(4 * index),
            Expr::Variable(index) => self.builder.read(self.first.offset(index)),
            Expr::Operation(op, ty, ref operands) => {
                let operands: Vec<Value> = operands.iter().map(|operand| self.value(operand)).collect();
                self.builder.op(op, ty, &operands, 0)
            }
            Expr::Load(Place::Slot(slot), ref index, further) => {
                let offset = self.address(Space::Private, 4, index, 0).offset;
                self.builder.load_slot(self.slots[slot], offset, 4 * further, 4)
            }
            Expr::Load(Place::Memory(space, bytes), ref index, further) => {
                let address = self.address(space, bytes, index, further);
                self.builder.load(access(space, bytes), address)
            }
        }
    }

    fn body(&mut self, list: &[Statement], label: Label) {
        self.labels.push(label);
        list.iter().for_each(|statement| self.statement(statement));
        self.labels.pop();
    }

    fn statement(&mut self, statement: &Statement) {
        match *statement {
            Statement::Assign(variable, ref expr) => {
                let value = self.value(expr);
                self.builder.write(self.first.offset(variable), value);
            }
            Statement::Store(Place::Slot(slot), ref index, further, ref expr) => {
                let (data, offset) = (self.value(expr), self.address(Space::Private, 4, index, 0).offset);
                self.builder.store_slot(self.slots[slot], offset, 4 * further, 4, data);
            }
            Statement::Store(Place::Memory(space, bytes), ref index, further, ref expr) => {
                let (data, address) = (self.value(expr), self.address(space, bytes, index, further));
                self.builder.store(access(space, bytes), address, data);
            }
            Statement::If(ref condition, hint, ref yes, ref no) => {
                let condition = self.value(condition);
                let label = self.builder.begin_if(condition, hint);
                self.body(yes, label);
                self.builder.begin_else();
                self.body(no, label);
                self.builder.end();
            }
            Statement::Block(ref list) => {
                let label = self.builder.begin_block();
                self.body(list, label);
                self.builder.end();
            }
            Statement::Loop(counter, ref limit, hint, ref list) => {
                let (counter, zero) = (self.first.offset(counter), self.builder.constant(0));
                self.builder.write(counter, zero);
                let exit = self.builder.begin_block();
                self.labels.push(exit);
                self.builder.begin_loop(hint);
                let (count, limit) = (self.builder.read(counter), self.value(limit));
                let done = self.builder.compare(LeU, limit, count);
                self.builder.jump_if(done, exit);
                let next = self.builder.begin_block();
                self.body(list, next);
                self.builder.end();
                let count = self.builder.binary_imm(Op::Add, count, 1);
                self.builder.write(counter, count);
                self.builder.end();
                self.labels.pop();
                self.builder.end();
            }
            Statement::Jump(target) => self.builder.jump(self.labels[target]),
        }
    }
}

/// The variables end up in the second half of global memory.
fn translate(builder: &mut Builder, program: &[Statement]) {
    (builder.interface.wave_size, builder.interface.workgroup_size) = (32, [1; 3]);
    (builder.interface.shared_bytes, builder.array_room.registers) = (MEMORY_BYTES as u32, 128);
    let (first, zero) = (builder.variables(Ty::W1, VARIABLES + MAX_DEPTH), builder.constant(0));
    (0..VARIABLES + MAX_DEPTH).for_each(|index| builder.write(first.offset(index), zero));
    let slots = std::array::from_fn(|index| builder.slot(index as u32, 4 * SLOT_WORDS[index]));
    for (slot, words) in slots.into_iter().zip(SLOT_WORDS) {
        (0..words / 2 + 2).for_each(|index| builder.store_slot(slot, zero, 4 * index, 4, zero));
    }
    let label = builder.begin_block();
    Translator { builder, first, slots, labels: Vec::new() }.body(program, label);
    builder.end();
    for index in 0..VARIABLES {
        let value = builder.read(first.offset(index));
        output(builder, (MEMORY_BYTES / 2) as i32 + 4 * index as i32, value);
    }
}

fn check(seeds: std::ops::Range<u64>) {
    let (mut frontend, mut demoting) = (Frontend::default(), Frontend::always_demoting());
    for seed in seeds {
        let mut random = Random::new(seed);
        let program = statements(&mut random, 0, 1);
        let mut without = |passes: &[&str]| {
            frontend.build(&mut PassControl::disabling(passes), |builder| translate(builder, &program)).clone()
        };
        let mut optional = PASSES.iter().filter(|pass| pass.is_optional).cycle();
        let [plain, full, partial] =
            [without(&["all"]), without(&[]), without(&[optional.nth(seed as usize).unwrap().name])];
        let through_text = frontend.optimise(
            &plain.to_string().parse().unwrap(),
            ArrayRoom { registers: 128, ..ArrayRoom::default() },
            &mut PassControl::default(),
        );
        let demoted = match seed % 2 {
            0 => demoting.build(&mut PassControl::default(), |builder| translate(builder, &program)),
            _ => demoting.optimise(&full, ArrayRoom::default(), &mut PassControl::default()),
        };
        for kernel in [&plain, &full, &partial, through_text, demoted] {
            for _ in 0..4 {
                let arguments = std::array::from_fn(|_| random.word());
                let memory = [MEMORY_BYTES, MEMORY_BYTES, 16, 1024].map(|bytes| vec![0; bytes]);
                let mut direct = Direct { arguments, variables: Default::default(), memory };
                direct.body(&program, 0).unwrap();
                let results = direct.variables[..VARIABLES as usize].iter().flat_map(|word| word.to_le_bytes());
                direct.memory[0][MEMORY_BYTES / 2..].iter_mut().zip(results).for_each(|(byte, result)| *byte = result);
                assert!(run(kernel, &arguments) == direct.memory[0], "seed {seed} on {arguments:?}:\n{kernel}");
            }
        }
    }
}

#[test]
fn random_programs_keep_their_meaning() {
    check(0..200);
}

#[test]
#[ignore = "needs a release build"]
fn many_more_random_programs_keep_their_meaning() {
    check(200..8000);
}
