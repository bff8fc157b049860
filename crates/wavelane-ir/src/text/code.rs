//! Parses a kernel's instructions, and puts back those that the text leaves out.

use std::collections::HashMap;

use super::ParseError;
use super::mnemonic::{self, Named};
use super::words::{self, Result, Words};
use crate::verify::Stage;
use crate::{AtomicOp, EarlyOp, Flags, FloatOp, Hint, Inst, Kernel, Number, Op, Precision, Ty, Value};

/// Marks an operand as an index into [`Code::constants`], until those get their positions.
const CONSTANT: u32 = 1 << 31;

struct Construct<'a> {
    opener: Value,
    label: Option<&'a str>,
    /// The opener or the `Else`, whose `imm` is to point to what ends the current arm.
    arm: Value,
    /// The first jump to it, or the loop itself. That gives its `Param`s their types.
    first_jump: Option<Value>,
}

pub(super) struct Code<'a> {
    kernel: Kernel,
    /// The line of each instruction, and the one being read.
    lines: Vec<usize>,
    line: usize,
    values: HashMap<&'a str, Value>,
    labels: HashMap<&'a str, usize>,
    constants: Vec<Inst>,
    /// By type and bits, or `None` for `undef`.
    known_constants: HashMap<(Ty, Option<u32>), Value>,
    open: Vec<Construct<'a>>,
    /// The jump whose target may have a `Param` here, if any may.
    arrival: Option<Value>,
    is_reachable: bool,
}

impl<'a> Code<'a> {
    pub fn new(kernel: Kernel) -> Self {
        let mut code = Code {
            kernel,
            lines: Vec::new(),
            line: 1,
            values: HashMap::new(),
            labels: HashMap::new(),
            constants: Vec::new(),
            known_constants: HashMap::new(),
            open: Vec::new(),
            arrival: None,
            is_reachable: true,
        };
        code.begin(Op::Block, &[], None);
        code
    }

    pub fn read(&mut self, line: usize, mut words: Words<'a>) -> Result {
        self.line = line;
        let label = words.take_if(|word| word.starts_with('@') && word.ends_with(':')).map(|it| &it[..it.len() - 1]);
        let result = words.take_if(|word| word.starts_with('%'));
        if result.is_some() && !words.eat("=") {
            return Err("`=` must follow the name of a result".into());
        }
        let name = words.require("an operation")?;
        let operation = if name == "return" { Some((Op::Jump, 0)) } else { mnemonic::parse(name) };
        let (op, imm) = operation.ok_or_else(|| format!("`{name}` is not an operation"))?;
        let target = (name == "jump").then(|| self.target(words.require("a label")?)).transpose()?;
        let operands = self.operands(&mut words)?;
        match label {
            Some(_) if !matches!(op, Op::Block | Op::Loop | Op::If) => return Err(format!("`{name}` takes no label")),
            Some(label) if self.labels.contains_key(label) => return Err(format!("`{label}` is already open")),
            _ => {}
        }
        let value = match op {
            Op::Else | Op::End | Op::Param if !operands.is_empty() => {
                return Err(format!("`{name}` takes no operands"));
            }
            Op::Else => self.begin_else()?,
            Op::End if self.open.len() == 1 => return Err("this `end` has nothing to close".into()),
            Op::End => self.end()?,
            _ if !self.is_reachable => return Err("this cannot be reached".into()),
            Op::Block | Op::Loop | Op::If => self.begin(op, &operands, label),
            Op::Jump => self.jump(target.unwrap_or(0), &operands),
            Op::Param => self.param()?,
            _ => self.push(op, self.result_type(op, &operands), &operands, imm),
        };
        self.name_result(name, result, value)?;
        self.attributes(words, value)
    }

    fn target(&self, label: &str) -> Result<usize> {
        self.labels.get(label).copied().ok_or_else(|| format!("no open construct has the label `{label}`"))
    }

    fn operands(&mut self, words: &mut Words) -> Result<Vec<Value>> {
        let is_operand = |word: &str| {
            word.starts_with(|c: char| c == '%' || c == '-' || c.is_ascii_digit())
                || matches!(word.split(':').next(), Some("true" | "false" | "undef"))
        };
        let (mut operands, mut next) = (Vec::new(), words.take_if(is_operand));
        while let Some(word) = next {
            operands.push(self.operand(word)?);
            next = words.eat(",").then(|| words.require("an operand")).transpose()?;
        }
        Ok(operands)
    }

    fn operand(&mut self, word: &str) -> Result<Value> {
        let (ty, bits) = match (word, word.strip_prefix("undef:")) {
            _ if word.starts_with('%') => {
                return self.values.get(word).copied().ok_or_else(|| format!("no earlier line defines `{word}`"));
            }
            ("true" | "false", _) => (Ty::Bool, Some(u32::from(word == "true"))),
            ("undef", _) => (Ty::W1, None),
            (_, Some(ty)) => (value_type(ty)?, None),
            _ => (Ty::W1, Some(words::literal(word)?)),
        };
        Ok(*self.known_constants.entry((ty, bits)).or_insert_with(|| {
            let op = if bits.is_some() { Op::Const } else { Op::Undef };
            self.constants.push(Inst::new(op, ty, &[], bits.unwrap_or(0)));
            Value(CONSTANT | (self.constants.len() as u32 - 1))
        }))
    }

    fn type_of(&self, value: Value) -> Ty {
        value.0.checked_sub(CONSTANT).map_or_else(|| self.kernel.inst(value).ty, |at| self.constants[at as usize].ty)
    }

    /// The type that an operation gives if its operands are right. The verifier checks that they are.
    fn result_type(&self, op: Op, operands: &[Value]) -> Ty {
        let like = |operand: Option<&Value>| operand.map_or(Ty::W1, |&operand| self.type_of(operand));
        let of_words = |words: usize| Ty::of_words(words.clamp(1, 4));
        let pair_if = |is_pair: bool| if is_pair { Ty::W2 } else { Ty::W1 };
        match op {
            Op::Store(_) | Op::Barrier | Op::Fence(_) | Op::Early(EarlyOp::StoreSlot { .. }) => Ty::Void,
            Op::Compare(_) | Op::FloatCompare(..) | Op::InverseBallot => Ty::Bool,
            Op::Image(op) => op.result_type(),
            Op::Extract | Op::CountBelow | Op::Float(FloatOp::FrexpExponent, _) => Ty::W1,
            Op::ConstantData | Op::ArgumentAddress | Op::Early(EarlyOp::Index) => Ty::W2,
            Op::Float(_, precision) => pair_if(precision == Precision::F64),
            Op::Convert { to, .. } => pair_if(to == Number::F64),
            Op::Ballot => pair_if(self.kernel.interface.wave_size == 64),
            Op::Tuple | Op::Bundle if matches!(operands.len(), 5..=11 | 16) => Ty::of_words(operands.len()),
            Op::Tuple | Op::Bundle => of_words(operands.len()),
            Op::Load(access) => of_words(usize::from(access.bytes).div_ceil(4)),
            Op::Atomic(AtomicOp::CompareExchange, ..) => of_words(like(operands.last()).words() / 2),
            Op::Atomic(..) | Op::Select | Op::MatrixMulAdd(_) => like(operands.last()),
            _ => like(operands.first()),
        }
    }

    fn name_result(&mut self, operation: &str, result: Option<&'a str>, value: Value) -> Result {
        let Some(result) = result else { return Ok(()) };
        let (name, stated) = result.split_once(':').map_or((result, None), |(name, ty)| (name, Some(ty)));
        let ty = self.type_of(value);
        if ty == Ty::Void {
            return Err(format!("`{operation}` has no result"));
        }
        if stated.map(value_type).transpose()?.is_some_and(|stated| stated != ty) {
            return Err(format!("`{name}` has the type `{}`", ty.name()));
        }
        self.values.insert(name, value).map_or(Ok(()), |_| Err(format!("`{name}` is already defined")))
    }

    fn attributes(&mut self, mut words: Words, value: Value) -> Result {
        let (kernel, at) = (&mut self.kernel, value.index());
        let inst = &mut kernel.insts[at];
        if let Some(bytes) = words.take_if(|word| mnemonic::has_displacement(inst.op) && word.starts_with(['+', '-'])) {
            inst.imm = words::integer(bytes)?;
        }
        let (flag, name) =
            if inst.op.space().is_some() { (Flags::ANY_OFFSET, "any_offset") } else { (Flags::EXACT, "exact") };
        inst.flags.set(flag, words.eat(name));
        if matches!(inst.op, Op::Loop | Op::If) {
            let is_given = |&hint: &Hint| mnemonic::hint_name(hint, inst.op).is_some_and(|name| words.eat(name));
            let hint = [Hint::Remove, Hint::Keep, Hint::Unlikely].into_iter().find(is_given);
            kernel.hints.extend(hint.map(|hint| (value, hint)));
        }
        if inst.ty == Ty::W1 {
            kernel.upper_bounds[at] = words.number_after("<=")?.unwrap_or(u32::MAX);
        }
        kernel.origins[at] = words.number_after("origin")?.unwrap_or(0);
        words.finish()
    }

    fn push(&mut self, op: Op, ty: Ty, operands: &[Value], imm: u32) -> Value {
        let kernel = &mut self.kernel;
        kernel.insts.push(Inst::with_pool(op, ty, operands, imm, &mut kernel.pool));
        kernel.origins.push(0);
        kernel.upper_bounds.push(u32::MAX);
        self.lines.push(self.line);
        self.arrival.take_if(|_| op != Op::Param);
        Value(kernel.insts.len() as u32 - 1)
    }

    fn begin(&mut self, op: Op, operands: &[Value], label: Option<&'a str>) -> Value {
        let opener = self.push(op, Ty::Void, operands, 0);
        self.arrival = (op == Op::Loop).then_some(opener);
        self.labels.extend(label.map(|label| (label, self.open.len())));
        self.open.push(Construct { opener, label, arm: opener, first_jump: self.arrival });
        opener
    }

    fn jump(&mut self, depth: usize, operands: &[Value]) -> Value {
        let jump = self.push(Op::Jump, Ty::Void, operands, self.open[depth].opener.0);
        self.open[depth].first_jump.get_or_insert(jump);
        self.is_reachable = false;
        jump
    }

    fn param(&mut self) -> Result<Value> {
        let jump = self.arrival.ok_or("a `param` must follow a `loop`, an `end` or another `param`")?;
        let inst = self.kernel.inst(jump);
        let construct = if inst.op == Op::Loop { jump } else { Value(inst.imm) };
        let place = self.kernel.insts.len() - self.kernel.first_param(construct).index();
        let given = self.kernel.args(jump).get(place);
        let given =
            given.ok_or_else(|| format!("line {} passes no value for this `param`", self.lines[jump.index()]))?;
        Ok(self.push(Op::Param, self.type_of(*given), &[], construct.0))
    }

    fn is_in_first_arm(&self) -> bool {
        self.open.last().is_some_and(|construct| self.kernel.inst(construct.arm).op == Op::If)
    }

    /// Ends the current arm with an `Else` or an `End`.
    fn close_arm(&mut self, op: Op) -> Value {
        let depth = self.open.len() - 1;
        if self.is_reachable {
            self.jump(depth, &[]);
        }
        let closer = self.push(op, Ty::Void, &[], self.open[depth].opener.0);
        self.kernel.insts[std::mem::replace(&mut self.open[depth].arm, closer).index()].imm = closer.0;
        closer
    }

    fn begin_else(&mut self) -> Result<Value> {
        if !self.is_in_first_arm() {
            return Err("this `else` has no `if`".into());
        }
        let marker = self.close_arm(Op::Else);
        self.is_reachable = true;
        Ok(marker)
    }

    fn end(&mut self) -> Result<Value> {
        if self.is_in_first_arm() {
            self.begin_else()?;
        }
        let end = self.close_arm(Op::End);
        let Construct { opener, label, first_jump, .. } = self.open.pop().expect("the root is open");
        label.map(|label| self.labels.remove(label));
        self.arrival = first_jump.filter(|&jump| jump != opener);
        self.is_reachable = self.arrival.is_some();
        Ok(end)
    }

    pub fn finish(mut self) -> std::result::Result<Kernel, ParseError> {
        if let [_, .., innermost] = &self.open[..] {
            return Err(ParseError { line: self.lines[innermost.opener.index()], message: "this has no `end`".into() });
        }
        self.close_arm(Op::End);
        self.place_constants();
        let Code { mut kernel, lines, .. } = self;
        if kernel.interface.argument_bytes == 0 {
            let declared = kernel.interface.arguments.iter().map(|it| it.offset.saturating_add(it.size));
            let read =
                kernel.insts.iter().filter(|inst| inst.op == Op::Argument).map(|inst| inst.imm.saturating_add(4));
            kernel.interface.argument_bytes = declared.chain(read).max().unwrap_or(0);
        }
        match kernel.find_fault(Stage::Unfinished) {
            Ok(()) => Ok(kernel),
            Err((value, fault)) => Err(ParseError { line: lines[value.index()], message: format!("this {fault}") }),
        }
    }

    /// Puts the constants straight after the root, as the optimiser does.
    fn place_constants(&mut self) {
        let (kernel, count) = (&mut self.kernel, self.constants.len());
        let moved = |value: Value| match value.0.checked_sub(CONSTANT) {
            Some(index) => Value(1 + index),
            None if value == Value::ROOT => value,
            None => Value(value.0 + count as u32),
        };
        for inst in &mut kernel.insts {
            if inst.arity != Inst::POOLED {
                inst.args = inst.args.map(moved);
            }
            if inst.op.is_control() || inst.op == Op::Param {
                inst.imm = moved(Value(inst.imm)).0;
            }
        }
        let listed = kernel.pool.iter_mut().chain(kernel.hints.iter_mut().map(|(construct, _)| construct));
        listed.for_each(|value| *value = moved(*value));
        let bound = |inst: &Inst| if (inst.op, inst.ty) == (Op::Const, Ty::W1) { inst.imm } else { u32::MAX };
        kernel.upper_bounds.splice(1..1, self.constants.iter().map(bound));
        kernel.origins.splice(1..1, vec![0; count]);
        self.lines.splice(1..1, vec![1; count]);
        kernel.insts.splice(1..1, self.constants.drain(..));
    }
}

fn value_type(name: &str) -> Result<Ty> {
    Ty::named(name).filter(|&ty| ty != Ty::Void).ok_or_else(|| format!("`{name}` is not a type"))
}
