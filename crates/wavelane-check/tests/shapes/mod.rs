//! Builds compute shaders of any size, word by word.

use spirv::Op::{self, *};
use wavelane_spirv::{Id, Module};

const VOID: Id = 1;
const BOOL: Id = 2;
const UINT: Id = 3;
const MAIN_TYPE: Id = 4;
const HELPER_TYPE: Id = 5;
const INPUT_POINTER: Id = 6;
const LOCAL_POINTER: Id = 7;
const INDEX: Id = 8;
const MAIN: Id = 9;

pub struct Builder {
    bound: Id,
    constants: Vec<u32>,
    code: Vec<u32>,
}

fn encode(words: &mut Vec<u32>, opcode: u32, operands: &[u32]) {
    words.push((operands.len() as u32 + 1) << 16 | opcode);
    words.extend(operands);
}

impl Builder {
    pub fn id(&mut self) -> Id {
        self.bound += 1;
        self.bound - 1
    }

    pub fn raw(&mut self, opcode: u32, operands: &[u32]) {
        encode(&mut self.code, opcode, operands);
    }

    pub fn emit(&mut self, op: Op, operands: &[u32]) {
        self.raw(op as u32, operands);
    }

    pub fn value(&mut self, op: Op, operands: &[u32]) -> Id {
        let (ty, id) = (if op == ULessThan { BOOL } else { UINT }, self.id());
        self.emit(op, &[&[ty, id], operands].concat());
        id
    }

    pub fn constant(&mut self, value: u32) -> Id {
        let id = self.id();
        encode(&mut self.constants, Constant as u32, &[UINT, id, value]);
        id
    }

    pub fn is_below(&mut self, value: Id, bound: u32) -> Id {
        let bound = self.constant(bound);
        self.value(ULessThan, &[value, bound])
    }

    pub fn barrier(&mut self) {
        let (workgroup, none) = (self.constant(2), self.constant(0));
        self.emit(ControlBarrier, &[workgroup, workgroup, none]);
    }

    /// Starts the true side of a selection, and returns its merge block.
    pub fn begin_if(&mut self, condition: Id) -> Id {
        let (then, merge) = (self.id(), self.id());
        self.emit(SelectionMerge, &[merge, 0]);
        self.emit(BranchConditional, &[condition, then, merge]);
        self.emit(Label, &[then]);
        merge
    }

    pub fn go_to(&mut self, label: Id) {
        self.emit(Branch, &[label]);
        self.emit(Label, &[label]);
    }

    /// A function from a number to a number.
    pub fn helper(&mut self, body: impl FnOnce(&mut Self, Id) -> Id) -> Id {
        let (function, label) = (self.value(Function, &[0, HELPER_TYPE]), self.id());
        let parameter = self.value(FunctionParameter, &[]);
        self.emit(Label, &[label]);
        let result = body(self, parameter);
        self.emit(ReturnValue, &[result]);
        self.emit(FunctionEnd, &[]);
        function
    }

    /// Starts the entry point, and returns the local index and a local variable.
    pub fn begin_main(&mut self) -> (Id, Id) {
        let (label, local) = (self.id(), self.id());
        self.emit(Function, &[VOID, MAIN, 0, MAIN_TYPE]);
        self.emit(Label, &[label]);
        self.emit(Variable, &[LOCAL_POINTER, local, 7]);
        (self.value(Load, &[INDEX]), local)
    }
}

/// `build` must leave the entry point's last block open.
pub fn module(capability: spirv::Capability, build: impl FnOnce(&mut Builder)) -> Module {
    let mut builder = Builder { bound: MAIN + 1, constants: Vec::new(), code: Vec::new() };
    build(&mut builder);
    builder.emit(Return, &[]);
    builder.emit(FunctionEnd, &[]);
    let mut words = vec![spirv::MAGIC_NUMBER, 0x10300, 0, builder.bound, 0];
    let preamble: [(Op, &[u32]); 13] = [
        (Capability, &[capability as u32]),
        (MemoryModel, &[0, 1]),
        (EntryPoint, &[5, MAIN, u32::from_le_bytes(*b"main"), 0, INDEX]),
        (ExecutionMode, &[MAIN, 17, 64, 1, 1]),
        (Decorate, &[INDEX, 11, 29]),
        (TypeVoid, &[VOID]),
        (TypeBool, &[BOOL]),
        (TypeInt, &[UINT, 32, 0]),
        (TypeFunction, &[MAIN_TYPE, VOID]),
        (TypeFunction, &[HELPER_TYPE, UINT, UINT]),
        (TypePointer, &[INPUT_POINTER, 1, UINT]),
        (TypePointer, &[LOCAL_POINTER, 7, UINT]),
        (Variable, &[INPUT_POINTER, INDEX, 1]),
    ];
    preamble.into_iter().for_each(|(op, operands)| encode(&mut words, op as u32, operands));
    Module::from_words([words, builder.constants, builder.code].concat()).unwrap()
}

/// Takes a number of blocks, and builds a shader in which all faults have one cause.
type Shape = fn(&mut Builder, u32);

pub const SHAPES: [(&str, Shape); 5] = [
    ("dependent branches", dependent_branches),
    ("early returns", early_returns),
    ("loops in a row", loops_in_a_row),
    ("calls in a row", calls_in_a_row),
    ("nests", nests),
];

/// Each branch decides the next one's condition.
fn dependent_branches(b: &mut Builder, blocks: u32) {
    let (index, local) = b.begin_main();
    b.emit(Store, &[local, index]);
    for _ in 0..blocks / 3 {
        let (old, one, two) = (b.value(Load, &[local]), b.constant(1), b.constant(2));
        let condition = b.is_below(old, 2);
        b.emit(Store, &[local, two]);
        let merge = b.begin_if(condition);
        b.emit(Store, &[local, one]);
        b.go_to(merge);
        let next = b.id();
        b.go_to(next);
    }
    let last = b.value(Load, &[local]);
    barrier_if_small(b, last);
}

fn early_returns(b: &mut Builder, blocks: u32) {
    let (index, _) = b.begin_main();
    for _ in 0..blocks / 2 {
        let condition = b.is_below(index, 2);
        let merge = b.begin_if(condition);
        b.emit(Return, &[]);
        b.emit(Label, &[merge]);
    }
    b.barrier();
}

fn loops_in_a_row(b: &mut Builder, blocks: u32) {
    let (index, local) = b.begin_main();
    let mut bound = index;
    for _ in 0..blocks / 4 {
        let zero = b.constant(0);
        b.emit(Store, &[local, zero]);
        let labels = begin_loop(b, local, bound);
        end_loop(b, local, labels);
        bound = b.value(Load, &[local]);
    }
    barrier_if_small(b, bound);
}

/// Each call's argument depends on a branch on the last one's result.
fn calls_in_a_row(b: &mut Builder, blocks: u32) {
    let identity = b.helper(|_, parameter| parameter);
    let (mut value, local) = b.begin_main();
    for _ in 0..blocks / 2 {
        let (one, two, condition) = (b.constant(1), b.constant(2), b.is_below(value, 2));
        b.emit(Store, &[local, two]);
        let merge = b.begin_if(condition);
        b.emit(Store, &[local, one]);
        b.go_to(merge);
        let argument = b.value(Load, &[local]);
        value = b.value(FunctionCall, &[identity, argument]);
    }
    barrier_if_small(b, value);
}

/// Selections and loops in turn, nested to SPIR-V's limit.
fn nests(b: &mut Builder, blocks: u32) {
    let (index, local) = b.begin_main();
    let zero = b.constant(0);
    for _ in 0..blocks.div_ceil(3069) {
        b.emit(Store, &[local, zero]);
        let mut open = Vec::new();
        for _ in 0..511 {
            let condition = b.is_below(index, 9);
            open.push((b.begin_if(condition), begin_loop(b, local, index)));
        }
        barrier_if_small(b, zero);
        for (merge, labels) in open.into_iter().rev() {
            end_loop(b, local, labels);
            b.go_to(merge);
        }
        b.barrier();
    }
}

pub fn barrier_if_small(b: &mut Builder, value: Id) {
    let condition = b.is_below(value, 2);
    let merge = b.begin_if(condition);
    b.barrier();
    b.go_to(merge);
}

/// Returns the header, the continue target and the merge block.
fn begin_loop(b: &mut Builder, counter: Id, bound: Id) -> [Id; 3] {
    let [header, body, latch, merge] = [(); 4].map(|()| b.id());
    b.go_to(header);
    let count = b.value(Load, &[counter]);
    let condition = b.value(ULessThan, &[count, bound]);
    b.emit(LoopMerge, &[merge, latch, 0]);
    b.emit(BranchConditional, &[condition, body, merge]);
    b.emit(Label, &[body]);
    [header, latch, merge]
}

fn end_loop(b: &mut Builder, counter: Id, [header, latch, merge]: [Id; 3]) {
    b.go_to(latch);
    let (count, one) = (b.value(Load, &[counter]), b.constant(1));
    let next = b.value(IAdd, &[count, one]);
    b.emit(Store, &[counter, next]);
    b.emit(Branch, &[header]);
    b.emit(Label, &[merge]);
}
