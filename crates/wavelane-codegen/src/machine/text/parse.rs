//! Reads the machine IR, and verifies it.

use std::fmt;
use std::str::FromStr;
use std::sync::LazyLock;

use rustc_hash::FxHashMap;
use wavelane_isa::{Op, Scope, Target, Wave};

use super::operands::{Values, number, split};
use super::{AXES, FORMS, MARKS, PSEUDOS, SCOPES, named};
use crate::finish::Fence;
use crate::machine::{Arg, Block, BlockId, Code, Inst, Kind, LaneExit, Operand, Param, Vgprs, WaveExit, verify};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ParseError {
    Syntax {
        line: usize,
        message: String,
    },
    /// The text is well formed, but the code breaks a rule of the IR.
    Invalid(String),
}

impl fmt::Display for ParseError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Syntax { line, message } => write!(f, "line {line}: {message}"),
            Self::Invalid(message) => f.write_str(message),
        }
    }
}

impl std::error::Error for ParseError {}

impl FromStr for Code {
    type Err = ParseError;

    fn from_str(text: &str) -> Result<Self, ParseError> {
        let lines = (1..).zip(text.trim_start_matches('\u{feff}').lines().map(|line| split(line, ';').0.trim()));
        let lines: Vec<_> = lines.filter(|(_, text)| !text.is_empty()).collect();
        let mut parser = Parser::default();
        for step in [Parser::declare, Parser::line] {
            for &(line, text) in &lines {
                step(&mut parser, text).map_err(|message| ParseError::Syntax { line, message })?;
            }
        }
        verify(&parser.code).map_err(ParseError::Invalid)?;
        Ok(parser.code)
    }
}

#[derive(Default)]
struct Parser<'a> {
    code: Code,
    values: Values<'a>,
    blocks: FxHashMap<&'a str, BlockId>,
}

fn op_named(name: &str) -> Result<Op, String> {
    static OPS: LazyLock<FxHashMap<&str, Op>> = LazyLock::new(|| Op::ALL.iter().map(|&op| (op.name(), op)).collect());
    OPS.get(name).copied().ok_or(format!("there is no instruction {name:?}"))
}

fn vgpr_count(text: &str) -> Result<u32, String> {
    Some(number(text)?).filter(|&count| count <= Target::VGPRS).ok_or(format!("there are not {text} VGPRs"))
}

/// The parts of `name(item, item) rest`.
fn name_and_list(text: &str) -> (&str, impl Iterator<Item = &str>, &str) {
    let (name, rest) = text.split_at(text.find(['(', ' ']).unwrap_or(text.len()));
    let (items, rest) = rest.strip_prefix('(').and_then(|rest| rest.split_once(')')).unwrap_or(("", rest));
    (name, items.split_terminator(',').map(str::trim), rest.trim())
}

impl<'a> Parser<'a> {
    fn declare(&mut self, line: &'a str) -> Result<(), String> {
        if let Some((name, ..)) = line.strip_suffix(':').map(name_and_list)
            && self.blocks.insert(name, BlockId::new(self.blocks.len())).is_some()
        {
            return Err(format!("two blocks are called {name:?}"));
        }
        self.values.declare(&mut self.code, line)
    }

    fn line(&mut self, line: &'a str) -> Result<(), String> {
        let (word, rest) = line.split_once(' ').unwrap_or((line, ""));
        if let Some(label) = line.strip_suffix(':') {
            return self.start_block(label);
        }
        let Some(block) = self.code.blocks.indices().next_back() else { return self.header(word, rest.trim()) };
        match word {
            "lanes" => self.lane_exit(block, rest.trim())?,
            "wave" => self.code.blocks[block].wave = self.wave_exit(rest.trim())?,
            _ => {
                let inst = self.inst(line)?;
                self.code.insts.push(inst);
                self.code.blocks[block].insts.end += 1;
            }
        }
        Ok(())
    }

    fn header(&mut self, word: &str, rest: &str) -> Result<(), String> {
        let code = &mut self.code;
        let (first, second) = rest.split_once(' ').unwrap_or((rest, ""));
        match word {
            "target" => {
                code.target = Target::by_name(first).map_err(|unknown| unknown.to_string())?;
                let wave = Wave::from_lanes(number(second.trim_start_matches("wave"))?);
                code.wave = wave.filter(|wave| code.target.waves.contains(wave)).ok_or("the target lacks this wave")?;
                code.vgprs.planned = Vgprs::of(code.target, code.wave).planned;
            }
            "form" => code.form = named(&FORMS, rest).ok_or(format!("there is no form {rest:?}"))?,
            "workgroup_id" => code.launch.workgroup_id = AXES.map(|axis| rest.contains(axis)),
            "local_id" => code.launch.local_id = AXES.map(|axis| rest.contains(axis)),
            "wave_index" => code.launch.wave_index = true,
            "vgpr_limit" => code.vgprs.limit = vgpr_count(rest)?,
            "vgpr_goal" => code.vgprs.goal = vgpr_count(rest)?,
            "vgprs_planned" => code.vgprs.planned = vgpr_count(rest)?,
            "array_words" => code.array_words = vgpr_count(rest)?,
            "array_vgpr" => code.array_vgpr = vgpr_count(rest)?,
            "private_bytes" => code.private_bytes = number(rest)?,
            "spill_vgpr" => code.spill_vgpr = number(rest)?,
            _ => return Err(format!("{word:?} is neither a setting nor a block's label")),
        }
        Ok(())
    }

    fn block_named(&self, name: &str) -> Result<BlockId, String> {
        self.blocks.get(name.trim()).copied().ok_or(format!("there is no block {name:?}"))
    }

    fn operand(&mut self, text: &str) -> Result<Operand, String> {
        self.values.operand(&mut self.code, text)
    }

    fn start_block(&mut self, label: &str) -> Result<(), String> {
        let (_, params, rest) = name_and_list(label);
        let fork = match rest.strip_prefix("fork ") {
            None if rest.is_empty() => None,
            name => Some(self.block_named(name.ok_or(format!("{rest:?} does not belong in a label"))?)?),
        };
        let first = self.code.insts.len() as u32;
        let block = self.code.blocks.push(Block { fork, insts: first..first, ..Block::default() });
        for text in params {
            let value = self.operand(text.trim_start_matches("union "))?;
            self.code.push_param(block, Param { value, is_union: text.starts_with("union ") });
        }
        Ok(())
    }

    fn lane_exit(&mut self, block: BlockId, text: &str) -> Result<(), String> {
        if let Some((first, second)) = text.split_once(',').filter(|_| !text.contains('(')) {
            self.code.blocks[block].lanes = LaneExit::Branch(self.block_named(first)?, self.block_named(second)?);
            return Ok(());
        }
        let (name, args, rest) = name_and_list(text);
        if !rest.is_empty() {
            return Err(format!("{rest:?} does not belong after a jump"));
        }
        for text in args {
            let (to, from) = text.split_once('=').ok_or("an argument looks like `%param = %value`")?;
            let arg = Arg { to: self.operand(to)?, from: self.operand(from)? };
            self.code.push_arg(block, arg);
        }
        self.code.blocks[block].lanes = LaneExit::Jump(self.block_named(name)?);
        Ok(())
    }

    fn wave_exit(&self, text: &str) -> Result<WaveExit, String> {
        Ok(match split(text, ' ') {
            ("end", None) => WaveExit::End,
            (target, None) => WaveExit::Jump(self.block_named(target)?),
            (op, Some(target)) => WaveExit::Branch(op_named(op)?, self.block_named(target)?),
        })
    }

    fn inst(&mut self, line: &str) -> Result<Inst, String> {
        let (line, attributes) = split(line, '{');
        let (defs, rest) = line.split_once('=').unwrap_or(("", line));
        let (name, sources) = split(rest.trim(), ' ');
        let fence = Fence { scope: Scope::Wave, acquire: false, release: false, shared: false, global: false };
        let others = [(Kind::Launch { register: 0 }, "launch"), (Kind::Fence(fence), "fence")];
        let mut inst = match named(&PSEUDOS, name).or(named(&others, name)) {
            Some(kind) => Inst::pseudo(kind, Operand::NONE, []),
            None => Inst::new(op_named(name)?, Operand::NONE, []),
        };
        for (slots, list) in [(&mut inst.defs[..], defs), (&mut inst.srcs[..], sources.unwrap_or_default())] {
            for (at, text) in list.split_terminator(',').enumerate() {
                *slots.get_mut(at).ok_or("there are too many operands")? = self.operand(text)?;
            }
        }
        let attributes = attributes.unwrap_or("}").strip_suffix('}').ok_or("attributes end in `}`")?;
        let (attributes, dpp) = attributes.split_once("dpp:").unwrap_or((attributes, ""));
        if !dpp.is_empty() {
            inst.mods.dpp = Some(dpp.parse().map_err(|error| format!("{error}"))?);
        }
        attributes.split_whitespace().try_for_each(|attribute| set_attribute(&mut inst, attribute))?;
        Ok(inst)
    }
}

fn set_attribute(inst: &mut Inst, attribute: &str) -> Result<(), String> {
    let (name, value) = attribute.split_once(':').unwrap_or((attribute, ""));
    let unknown = || format!("this instruction has no attribute {attribute:?}");
    let (mods, constraints) = (&mut inst.mods, &mut inst.constraints);
    match (name, &mut inst.kind) {
        ("tied", _) => constraints.tied = true,
        ("early", _) => constraints.early[0] = true,
        ("early_second", _) => constraints.early[1] = true,
        ("not_last", _) => constraints.not_last = true,
        ("pairs", _) => constraints.pairs = true,
        ("clamp", _) => mods.clamp = true,
        ("offset", _) => mods.offset = number(value)?,
        ("neg", _) => mods.neg = number(value)?,
        ("abs", _) => mods.abs = number(value)?,
        ("op_sel", _) => mods.op_sel = number(value)?,
        ("op_sel_hi", _) => mods.op_sel_hi = number(value)?,
        ("omod", _) => mods.omod = number(value)?,
        ("cache", _) => mods.cache.0 = number(value)?,
        ("register", Kind::Launch { register }) => *register = number(value)?,
        ("scope", Kind::Fence(fence)) => fence.scope = named(&SCOPES, value).ok_or_else(unknown)?,
        ("acquire", Kind::Fence(fence)) => fence.acquire = true,
        ("release", Kind::Fence(fence)) => fence.release = true,
        ("shared", Kind::Fence(fence)) => fence.shared = true,
        ("global", Kind::Fence(fence)) => fence.global = true,
        ("narrow", kind @ Kind::Plain) => *kind = Kind::Narrow { inverse: op_named(value)? },
        (_, kind @ Kind::Plain) => *kind = named(&MARKS, attribute).ok_or_else(unknown)?,
        _ => return Err(unknown()),
    }
    Ok(())
}
