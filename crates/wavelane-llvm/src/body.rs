//! Turns a definition's statements into a [`Function`]: names first, since a use may come before its definition.

use std::borrow::Cow;
use std::collections::HashMap;

use wavelane_uniformity::{Rule, Violation, verify};

use crate::function::{Block, Function, Inst};
use crate::outline::{Definition, Outline};
use crate::rules::{Behaviour, Family, Rules, is_exact};
use crate::statement::Statement;
use crate::tokens::{Kind, Token, bracketed, fields, span, tokens};
use crate::{Error, Options};

#[derive(Clone, Copy)]
enum Named {
    Block(u32),
    /// With the instruction that defines it.
    Value(u32, Option<u32>),
}

pub(crate) struct Body<'o, 'a> {
    outline: &'o Outline<'a>,
    function: Function<'a>,
    names: HashMap<Cow<'a, str>, Named>,
    constants: HashMap<&'a str, u32>,
    /// The name that the next unnamed block or value gets.
    next_number: u64,
}

pub(crate) fn read<'a>(
    outline: &Outline<'a>,
    definition: &Definition<'a>,
    family: Family,
    options: &Options,
) -> Result<Function<'a>, Error> {
    let signature = &definition.signature;
    let rules = Rules::new(family, outline, signature, options);
    let function = Function { name: signature.name, ..Function::default() };
    let mut body = Body { outline, function, names: HashMap::new(), constants: HashMap::new(), next_number: 0 };
    for parameter in fields(&signature.parameters).filter(|parameter| !parameter[0].is("...")) {
        let name = parameter[1..].last().filter(|name| name.kind == Kind::Local).map(Token::name);
        let value = body.define_value(name, None, parameter[0].text)?;
        body.function.inputs.push((value, rules.argument(parameter)));
        body.function.arguments += 1;
    }
    body.define_names(&definition.statements)?;
    for block in 0..body.function.blocks.len() as u32 {
        body.read_block(block, &rules)?;
    }
    match verify(&body.function) {
        Ok(()) => Ok(body.function),
        Err(violation) => Err(body.describe(&violation)),
    }
}

impl<'a> Body<'_, 'a> {
    fn error(&self, at: &str, problem: impl Into<String>) -> Error {
        Error::at(self.outline.text, at, problem)
    }

    fn define(&mut self, name: Option<&'a str>, named: Named, at: &str) -> Result<Cow<'a, str>, Error> {
        let name = name.map_or_else(|| self.next_number.to_string().into(), Cow::Borrowed);
        if let Ok(number) = name.parse::<u32>() {
            self.next_number = u64::from(number) + 1;
        }
        match self.names.insert(name.clone(), named) {
            Some(_) => Err(self.error(at, format!("%{name} is defined twice"))),
            None => Ok(name),
        }
    }

    fn define_value(&mut self, name: Option<&'a str>, inst: Option<u32>, at: &str) -> Result<u32, Error> {
        let value = self.function.named_values;
        let name = self.define(name, Named::Value(value, inst), at)?;
        self.function.value_names.push(name);
        self.function.expressions.push(None);
        self.function.named_values += 1;
        Ok(value)
    }

    fn begin_block(&mut self, label: Option<&'a str>, at: &str) -> Result<(), Error> {
        let name = self.define(label, Named::Block(self.function.blocks.len() as u32), at)?;
        self.function.block_names.push(name);
        Ok(())
    }

    fn define_names(&mut self, statements: &[&'a str]) -> Result<(), Error> {
        let is_open = |function: &Function| function.block_names.len() > function.blocks.len();
        for &text in statements {
            match tokens(text).next() {
                Some(first) if first.kind == Kind::Hash || first.text.starts_with("uselistorder") => {}
                Some(first) if first.kind == Kind::Label => {
                    if is_open(&self.function) {
                        return Err(self.error(text, "the block before this label has no terminator"));
                    }
                    self.begin_block(Some(first.name()), text)?;
                }
                _ => {
                    if !is_open(&self.function) {
                        self.begin_block(None, text)?;
                    }
                    self.add_inst(text)?;
                }
            }
        }
        if is_open(&self.function) || self.function.blocks.is_empty() {
            return Err(self.error(self.function.name, "this function does not end in a terminator"));
        }
        Ok(())
    }

    fn add_inst(&mut self, text: &'a str) -> Result<(), Error> {
        let (statement, inst) = (Statement::read(text), self.function.insts.len() as u32);
        if statement.opcode.is_empty() {
            return Err(self.error(text, "this is no instruction"));
        }
        let has_result = statement.result.is_some() || !statement.is_void();
        let result = has_result.then(|| self.define_value(statement.result, Some(inst), text)).transpose()?;
        if let Some((value, last)) = result.zip(statement.rest.last()).filter(|_| is_exact(statement.opcode)) {
            self.function.expressions[value as usize] = Some(span(text, statement.opcode, last.text));
        }
        let function = &mut self.function;
        function.insts.push(Inst { behaviour: Behaviour::DIVERGENT, result, operands: 0..0 });
        function.inst_texts.push(text);
        if statement.is_terminator() {
            let start = function.blocks.last().map_or(0, |block| block.insts.end);
            function.blocks.push(Block { insts: start..inst + 1, successors: 0..0 });
        }
        Ok(())
    }

    fn read_block(&mut self, block: u32, rules: &Rules) -> Result<(), Error> {
        for inst in self.function.blocks[block as usize].insts.clone() {
            let statement = Statement::read(self.function.inst_texts[inst as usize]);
            let result = self.function.insts[inst as usize].result;
            let (operands, incoming) = match statement.opcode {
                "phi" => self.phi_arms(&statement, result)?.into_iter().unzip(),
                _ => (self.operands(&statement)?, Vec::new()),
            };
            let behaviour = rules.instruction(&statement, &Site { body: self, block, operands: &operands });
            let operands = self.pool(&operands);
            self.pool(&incoming);
            self.function.insts[inst as usize] = Inst { behaviour, result, operands };
            let targets: Vec<_> = statement.targets().map(|target| self.block(target)).collect::<Result<_, _>>()?;
            self.function.blocks[block as usize].successors = self.pool(&targets);
        }
        Ok(())
    }

    fn pool(&mut self, items: &[u32]) -> std::ops::Range<u32> {
        let start = self.function.pool.len() as u32;
        self.function.pool.extend(items);
        start..self.function.pool.len() as u32
    }

    fn block(&self, name: Token) -> Result<u32, Error> {
        match self.names.get(name.name()) {
            Some(&Named::Block(block)) => Ok(block),
            _ => Err(self.error(name.text, format!("there is no block {}", name.text))),
        }
    }

    fn value(&self, token: Token) -> Option<(u32, Option<u32>)> {
        match self.names.get(token.name()) {
            Some(&Named::Value(value, inst)) if token.kind == Kind::Local => Some((value, inst)),
            _ => None,
        }
    }

    fn operands(&self, statement: &Statement) -> Result<Vec<u32>, Error> {
        let mut operands = Vec::new();
        // Debug intrinsics mention values without reading them.
        let read = statement.rest.iter().enumerate().take_while(|(_, token)| !token.text.starts_with("@llvm.dbg."));
        for (at, &token) in read.filter(|(_, token)| token.kind == Kind::Local) {
            let is_type = self.outline.types.contains(token.name());
            match self.value(token) {
                Some(_) if is_type && stands_as_type(statement, at) => {}
                Some((value, _)) => operands.push(value),
                // Another function's block may stand in a `blockaddress`.
                None if is_type || at >= 4 && statement.rest[at - 4].is("blockaddress") => {}
                None if self.names.contains_key(token.name()) => {}
                None => return Err(self.error(token.text, format!("{} is never defined", token.text))),
            }
        }
        Ok(operands)
    }

    /// Each value with its block. As in LLVM, `undef` and `poison` are taken to equal the other values.
    fn phi_arms(&mut self, statement: &Statement<'a>, phi: Option<u32>) -> Result<Vec<(u32, u32)>, Error> {
        let (mut arms, mut has_undef) = (Vec::new(), false);
        for field in fields(&statement.rest) {
            let open = field.iter().rposition(|token| token.depth == 0 && token.is("["));
            let (value, from) = match open.map(|open| bracketed(field, open).0) {
                Some([value @ .., comma, from]) if comma.is(",") && !value.is_empty() => (value, self.block(*from)?),
                // In a block with no predecessor, only the type is left.
                _ if field.len() == statement.rest.len() => break,
                _ => return Err(self.error(field[0].text, "expected `[ value, %block ]`")),
            };
            match *value {
                [only] if only.is("undef") || only.is("poison") => has_undef = true,
                [only] if only.kind == Kind::Local => {
                    let undefined = || self.error(only.text, format!("{} is never defined", only.text));
                    arms.push((self.value(only).ok_or_else(undefined)?.0, from));
                }
                _ => arms
                    .push((self.constant(span(self.outline.text, value[0].text, value[value.len() - 1].text)), from)),
            }
        }
        // A phi of itself and one other value is that value.
        let mut others = arms.iter().map(|arm| arm.0).filter(|&value| Some(value) != phi);
        if let Some(only) = others.next().filter(|&first| !has_undef && others.all(|value| value == first)) {
            arms.iter_mut().for_each(|arm| arm.0 = only);
        }
        Ok(arms)
    }

    fn constant(&mut self, text: &'a str) -> u32 {
        *self.constants.entry(text).or_insert_with(|| {
            let value = self.function.value_names.len() as u32;
            self.function.value_names.push(text.into());
            self.function.inputs.push((value, Rule::Pure));
            value
        })
    }

    fn describe(&self, violation: &Violation<Function>) -> Error {
        let text = |inst: u32| self.function.inst_texts[inst as usize];
        match *violation {
            Violation::UndominatedUse { value, user } => {
                self.error(text(user), format!("%{} does not dominate this use", self.function.bare_name(value)))
            }
            Violation::MismatchedPhi { phi } => self.error(text(phi), "this phi names a block that is no predecessor"),
            _ => self.error(self.function.name, violation.to_string()),
        }
    }
}

/// Tells a type from a value of the same name. In doubt it says value, which can only add divergence.
fn stands_as_type(statement: &Statement, at: usize) -> bool {
    let (before, next) = (&statement.rest[..at], statement.rest.get(at + 1));
    let names_type_first = matches!(statement.opcode, "alloca" | "load" | "getelementptr");
    let is_type_attribute = |token: &Token| matches!(token.text, "byval" | "byref" | "sret" | "elementtype");
    names_type_first && at < statement.field(0).len()
        || before.last().is_some_and(|token| token.is("x"))
        || before.iter().rev().nth(1).is_some_and(is_type_attribute)
        || next.is_some_and(|next| {
            matches!(next.kind, Kind::Local | Kind::Global)
                || matches!(next.text, "undef" | "poison" | "zeroinitializer")
        })
}

/// Where an instruction stands, for rules that look at how its operands are made.
pub(crate) struct Site<'s, 'a> {
    body: &'s Body<'s, 'a>,
    block: u32,
    pub operands: &'s [u32],
}

impl<'a> Site<'_, 'a> {
    /// The instruction that defines the value `token`.
    pub fn definition(&self, token: Token) -> Option<Statement<'a>> {
        Some(Statement::read(self.body.function.inst_texts[self.body.value(token)?.1? as usize]))
    }

    pub fn is_defined_in_this_block(&self, token: Token) -> bool {
        let inst = self.body.value(token).and_then(|(_, inst)| inst);
        inst.is_some_and(|inst| self.body.function.blocks[self.block as usize].insts.contains(&inst))
    }
}
