//! Blocks, branches and regions, in one pass over the blocks in structured order.
//!
//! A block that has only the one before it as its predecessor is joined to that one. That makes a whole continue
//! construct the single block that the dialect wants it to be.

use std::collections::HashMap;

use spirv::Op;
use wavelane_spirv::RegionKind;

use super::exits::{Frame, Jump, Slot};
use super::plan::Plan;
use super::{Value, Writer};
use crate::syntax::{joined, list, number, optional};
use crate::types::Kind;
use crate::{Result, lacks};

struct Control<'w, 'g, 't, 'm> {
    writer: &'w mut Writer<'g, 'm>,
    plan: &'w Plan<'t, 'm>,
    frames: Vec<Frame<'t, 'm>>,
    /// The operands for the phis of blocks that need no arguments, as there is only one way to them.
    arrivals: HashMap<u32, Vec<Value>>,
    /// How many more labels than one a switch has for a case with phis. Each gets a block that falls into the next.
    repeats: HashMap<u32, u32>,
    /// Whether the current MLIR block still lacks its terminator.
    is_open: bool,
    /// The blocks that the next branch comes from: one, or a whole region that has just ended.
    source: std::ops::Range<u32>,
}

/// A block and its arguments, as a branch names them.
#[derive(Clone)]
struct Successor {
    label: String,
    arguments: Vec<Value>,
}

pub(super) fn write_blocks<'m>(writer: &mut Writer<'_, 'm>, plan: &Plan<'_, 'm>) -> Result<()> {
    let (frames, arrivals, repeats) = Default::default();
    let mut control = Control { writer, plan, frames, arrivals, repeats, is_open: true, source: 0..1 };
    for position in 0..plan.tree.blocks().len() as u32 {
        if let Some(frame) = control.frames.pop_if(|frame| frame.region.blocks.end == position) {
            control.close(frame)?;
        }
        if plan.is_reachable(position) {
            control.block(position)?;
        }
    }
    Ok(())
}

impl<'t, 'm> Control<'_, '_, 't, 'm> {
    fn block(&mut self, position: u32) -> Result<()> {
        let (block, kind) = (self.plan.block(position), self.plan.tree.headed_by(position).map(|region| region.kind));
        let mut operands = match self.arrivals.remove(&position) {
            Some(operands) if self.is_open => operands,
            Some(operands) => self.start(&self.name("bb", position), &[]).map(|()| operands)?,
            None if position == 0 => Vec::new(),
            None => self.start_with_phis(&self.name("bb", position), position)?,
        };
        for repeat in 1..=self.repeats.remove(&position).unwrap_or(0) {
            let label = format!("{}_{repeat}", self.name("bb", position));
            self.branch(Successor { label: label.clone(), arguments: operands })?;
            operands = self.start_with_phis(&label, position)?;
        }
        if kind == Some(RegionKind::Loop) {
            self.open(position)?;
            self.branch(Successor { label: self.name("header", position), arguments: operands })?;
            operands = self.start_with_phis(&self.name("header", position), position)?;
        }
        self.writer.values.extend(self.plan.phis(position).iter().map(|phi| phi.id()).zip(operands));
        block.body().try_for_each(|inst| self.writer.operation(inst))?;
        if kind.is_some_and(|kind| kind != RegionKind::Loop) {
            self.open(position)?;
        }
        (self.source, self.writer.inst) = (position..position + 1, block.terminator());
        self.terminator(position, kind)
    }

    fn terminator(&mut self, position: u32, header: Option<RegionKind>) -> Result<()> {
        let inst = self.writer.inst;
        let targets: Vec<_> = self.plan.tree.edges(position).iter().filter_map(|edge| edge.target).collect();
        match (self.writer.globals.module.known_op(inst)?, &targets[..]) {
            (Op::Switch, _) => self.switch(position, &targets),
            (_, &[a, b]) if a != b || header == Some(RegionKind::Selection) => {
                let condition = self.writer.value(inst.operand(0)?)?;
                let jumps = [self.jump(position, a)?, self.jump(position, b)?];
                self.choose(condition, jumps, header.is_some())
            }
            (_, &[target, ..]) => {
                let jump = self.jump(position, target)?;
                let is_special = self.frames.last().is_some_and(|Frame { region, .. }| {
                    target == region.blocks.end || Some(target) == region.continue_target
                });
                if target == position + 1 && self.plan.has_one_predecessor(target) && header.is_none() && !is_special {
                    self.arrivals.insert(target, jump.operands);
                    return Ok(());
                }
                let successor = self.successor(jump)?;
                self.branch(successor)
            }
            (Op::Return, _) => self.end("spirv.Return".into()),
            (Op::ReturnValue, _) => {
                let value = self.writer.value(inst.operand(0)?)?;
                self.end(format!("spirv.ReturnValue {}", self.writer.typed(&[value])))
            }
            (Op::Kill | Op::TerminateInvocation, _) => self.end("spirv.Kill".into()),
            (Op::Unreachable, _) => self.unreachable(),
            _ => lacks(inst.name()),
        }
    }

    fn choose(&mut self, condition: Value, jumps: [Jump; 2], is_header: bool) -> Result<()> {
        let [mut taken, mut other] = jumps;
        if !is_header && self.leaves(taken.target) && self.leaves(other.target) {
            // Both ways lead to the end of the region, where the flags tell them apart.
            let inverse = self.writer.compute(condition.ty, format_args!("spirv.LogicalNot {condition} : i1"))?;
            (taken.condition, other.condition) = (Some(condition), Some(inverse));
            let successor = self.way_out(&[taken, other])?;
            return self.branch(successor);
        }
        let (mut taken, other, mut detours) = (self.successor(taken)?, self.successor(other)?, Vec::new());
        if taken.label == other.label && !taken.arguments.is_empty() {
            taken = self.detour(taken, &mut detours);
        }
        self.end(format!("spirv.BranchConditional {condition}, {}, {}", self.text(&taken), self.text(&other)))?;
        self.write_detours(detours)
    }

    /// A phi can take only one operand from each block, so no block with arguments may be named twice.
    fn switch(&mut self, position: u32, targets: &[u32]) -> Result<()> {
        let literals = self.plan.block(position).cases().map(|(literal, _)| literal);
        let mut cases: Vec<_> =
            literals.zip(targets[1..].iter().copied()).filter(|case| case.1 != targets[0]).collect();
        let selector = self.narrow_selector(&mut cases)?;
        let (mut known, mut detours, mut lines) = (HashMap::<u32, Successor>::new(), Vec::new(), Vec::new());
        let labels = cases.iter().map(|&(literal, target)| (number(self.writer.kind(selector.ty), literal), target));
        for (literal, target) in [("default".into(), targets[0])].into_iter().chain(labels).collect::<Vec<_>>() {
            let successor = match known.get(&target) {
                Some(first) if !first.arguments.is_empty() => {
                    let repeats = self.repeats.entry(target).or_default();
                    *repeats += 1;
                    Successor { label: format!("{}_{repeats}", first.label), arguments: first.arguments.clone() }
                }
                Some(first) => first.clone(),
                None => {
                    let jump = self.jump(position, target)?;
                    let mut successor = self.successor(jump)?;
                    if self.leaves(target) && !successor.arguments.is_empty() {
                        successor = self.detour(successor, &mut detours);
                    }
                    known.entry(target).or_insert(successor).clone()
                }
            };
            lines.push(format!("{literal}: {}", self.text(&successor)));
        }
        self.end(format!("spirv.Switch {}, [{}]", self.writer.typed(&[selector]), list(lines)))?;
        self.write_detours(detours)
    }

    /// MLIR's serialiser takes every literal for 32 bits wide. So another selector becomes the number of its case.
    fn narrow_selector(&mut self, cases: &mut [(u64, u32)]) -> Result<Value> {
        let writer = &mut *self.writer;
        let selector = writer.value(writer.inst.operand(0)?)?;
        if matches!(writer.kind(selector.ty), Kind::Int { width: 32, .. }) {
            return Ok(selector);
        }
        let (bool, word) = (writer.globals.types.bool(), writer.globals.types.int(32, false));
        let mut chosen = writer.scalar(word, 0)?;
        for (ordinal, (literal, _)) in (1..).zip(cases) {
            let (wide, narrow) = (writer.scalar(selector.ty, *literal)?, writer.scalar(word, ordinal)?);
            let is_equal = writer.compute(bool, format!("spirv.IEqual {selector}, {}", writer.typed(&[wide])))?;
            chosen = writer.compute(word, format_args!("spirv.Select {is_equal}, {narrow}, {chosen} : i1, i32"))?;
            *literal = ordinal;
        }
        Ok(chosen)
    }

    fn open(&mut self, position: u32) -> Result<()> {
        let id = self.plan.tree.blocks()[position as usize].region.expect("a header is in its own region");
        let frame = Frame::new(self.writer, self.plan, id)?;
        let (name, results) = (operation_name(&frame), optional("", &list(&frame.results), " = "));
        let types = optional(" -> ", &self.writer.types_of(&frame.results), "");
        self.writer.line(match &hints(&frame)[..] {
            [] => format!("{results}spirv.mlir.{name}{types} {{"),
            [hint] => format!("{results}spirv.mlir.{name} control({hint}){types} {{"),
            // Only the generic form takes more than one.
            hints => {
                let control = format!("{name}_control = #spirv.{name}_control<{}>", joined(hints, "|"));
                format!("{results}\"spirv.mlir.{name}\"() <{{{control}}}> ({{")
            }
        })?;
        self.writer.depth += 1;
        self.frames.push(frame);
        Ok(())
    }

    fn close(&mut self, frame: Frame<'t, 'm>) -> Result<()> {
        let (header, merge) = (frame.region.blocks.start, frame.region.blocks.end);
        if frame.region.continue_target == Some(header) && frame.has_back_edge {
            let arguments = self.start_with_phis(&self.name("continue", header), header)?;
            self.branch(Successor { label: self.name("header", header), arguments })?;
        } else if frame.region.kind == RegionKind::Loop && !frame.has_back_edge {
            self.start(&self.name("continue", header), &[])?;
            self.dead_back_edge(header)?;
        }
        let mut yielded: Vec<_> = frame.slots[..frame.arguments].iter().map(|slot| self.writer.fresh(slot.1)).collect();
        self.start(&self.name("merge", merge), &yielded)?;
        for (index, (&(slot, _), &result)) in frame.slots.iter().zip(&frame.results).enumerate() {
            if let Slot::Escaping { id, .. } = slot {
                yielded.extend((index >= frame.arguments).then(|| self.writer.value(id)).transpose()?);
                self.writer.values.insert(id, result);
            }
        }
        self.writer.line(format!("spirv.mlir.merge{}", optional(" ", &self.writer.typed(&yielded), "")))?;
        self.writer.depth -= 1;
        self.writer.inst = self.plan.block(header).terminator();
        let generic_end = format!("}}) : () -> ({})", self.writer.types_of(&frame.results));
        self.writer.located(if hints(&frame).len() > 1 { &generic_end } else { "}" })?;
        frame.replayed.iter().try_for_each(|&inst| self.writer.operation(inst))?;
        self.go_on(&frame)
    }

    /// After a region, takes each of its exits one region further, and then goes on to its merge block.
    fn go_on(&mut self, frame: &Frame<'t, 'm>) -> Result<()> {
        let (merge, exits) = (frame.region.blocks.end, self.plan.exits(frame.id));
        self.source = frame.region.blocks.clone();
        for (index, &target) in exits.iter().enumerate() {
            let mut jump = frame.jump(target);
            let flag = jump.condition.take().expect("each exit has a flag");
            let successor = self.successor(jump)?;
            if index + 1 == exits.len() && !self.plan.is_reachable(merge) {
                return self.branch(successor);
            }
            let next = format!("{}_{index}", self.name("after", merge));
            self.end(format!("spirv.BranchConditional {flag}, {}, {next}", self.text(&successor)))?;
            self.start(&next, &[])?;
        }
        if self.plan.is_reachable(merge) {
            self.arrivals.insert(merge, frame.merged(self.writer)?);
            return Ok(());
        }
        match self.frames.last_mut() {
            // A continue block must branch back even if it cannot get that far.
            Some(outer)
                if outer.region.continue_target.is_some_and(|it| outer.region.blocks.start < it && it < merge) =>
            {
                outer.has_back_edge = true;
                let header = outer.region.blocks.start;
                self.dead_back_edge(header)
            }
            _ => self.unreachable(),
        }
    }

    fn unreachable(&mut self) -> Result<()> {
        // The dialect forbids it in a function's first block.
        if self.frames.is_empty() {
            let label = self.name("end", self.source.start);
            self.branch(Successor { label: label.clone(), arguments: Vec::new() })?;
            self.start(&label, &[])?;
        }
        self.end("spirv.Unreachable".into())
    }

    fn dead_back_edge(&mut self, header: u32) -> Result<()> {
        let arguments = self.jump(u32::MAX, header)?.operands;
        self.branch(Successor { label: self.name("header", header), arguments })
    }

    fn jump(&mut self, from: u32, target: u32) -> Result<Jump> {
        let mut operands = Vec::new();
        for (index, phi) in self.plan.phis(target).iter().enumerate() {
            let ty = self.writer.globals.types.of(phi.ty())?;
            operands.push(match self.plan.incoming(from, target, index) {
                Some(id) => self.writer.value(id)?,
                None => self.writer.undefined(ty)?,
            });
        }
        Ok(Jump { target, operands, condition: None })
    }

    /// Whether the way to `target` leads through the end of the innermost region.
    fn leaves(&self, target: u32) -> bool {
        self.frames.last().is_some_and(|frame| target >= frame.region.blocks.end)
    }

    fn successor(&mut self, jump: Jump) -> Result<Successor> {
        let target = jump.target;
        if self.leaves(target) {
            return self.way_out(&[jump]);
        }
        let prefix = match self.frames.last_mut() {
            Some(frame) if frame.region.blocks.start == target => {
                frame.has_back_edge = true;
                if frame.region.continue_target == Some(target) { "continue" } else { "header" }
            }
            _ if self.plan.has_one_predecessor(target) => {
                self.arrivals.insert(target, jump.operands);
                return Ok(Successor { label: self.name("bb", target), arguments: Vec::new() });
            }
            _ => "bb",
        };
        // The serialiser comes to a loop's continue block only after all its predecessors.
        let is_late = self.frames.last().is_some_and(|frame| frame.region.continue_target == Some(target));
        let argument = |value: Value| if value.is_yielded && !is_late { self.writer.copy(value) } else { Ok(value) };
        let arguments = jump.operands.into_iter().map(argument).collect::<Result<_>>()?;
        Ok(Successor { label: self.name(prefix, target), arguments })
    }

    fn way_out(&mut self, jumps: &[Jump]) -> Result<Successor> {
        let frame = self.frames.last().expect("only a region can be left");
        let is_defined = |block| self.source.contains(&block) || self.plan.dominates(block, self.source.start);
        let arguments = frame.pass(self.writer, jumps, is_defined)?;
        Ok(Successor { label: self.name("merge", frame.region.blocks.end), arguments })
    }

    /// Puts a block of its own on the way to `successor`.
    fn detour(&self, successor: Successor, detours: &mut Vec<(String, Successor)>) -> Successor {
        let label = format!("{}_{}", self.name("from", self.source.start), detours.len());
        detours.push((label.clone(), successor));
        Successor { label, arguments: Vec::new() }
    }

    fn write_detours(&mut self, detours: Vec<(String, Successor)>) -> Result<()> {
        detours.into_iter().try_for_each(|(label, onward)| self.start(&label, &[]).and_then(|()| self.branch(onward)))
    }

    /// Starts a block with an argument for each phi of the block at `position`.
    fn start_with_phis(&mut self, label: &str, position: u32) -> Result<Vec<Value>> {
        let mut arguments = Vec::new();
        for phi in self.plan.phis(position) {
            let ty = self.writer.globals.types.of(phi.ty())?;
            arguments.push(self.writer.fresh(ty));
        }
        self.start(label, &arguments)?;
        Ok(arguments)
    }

    fn start(&mut self, label: &str, arguments: &[Value]) -> Result<()> {
        self.is_open = true;
        self.writer.label(label, arguments)
    }

    fn branch(&mut self, successor: Successor) -> Result<()> {
        self.end(format!("spirv.Branch {}", self.text(&successor)))
    }

    fn end(&mut self, terminator: String) -> Result<()> {
        self.is_open = false;
        self.writer.line(terminator)
    }

    fn name(&self, prefix: &str, position: u32) -> String {
        format!("^{prefix}{}", self.plan.block(position).label())
    }

    fn text(&self, successor: &Successor) -> String {
        format!("{}{}", successor.label, optional("(", &self.writer.typed(&successor.arguments), ")"))
    }
}

fn operation_name(frame: &Frame<'_, '_>) -> &'static str {
    if frame.region.kind == RegionKind::Loop { "loop" } else { "selection" }
}

/// The hints that the dialect can hold. It has no place for the operands of the others.
fn hints(frame: &Frame<'_, '_>) -> Vec<&'static str> {
    let is_plain =
        |name: &&str| ["Flatten", "DontFlatten", "Unroll", "DontUnroll", "DependencyInfinite"].contains(name);
    frame.region.info.control.hints().map(|(name, _)| name).filter(is_plain).collect()
}
