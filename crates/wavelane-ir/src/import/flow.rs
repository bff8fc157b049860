//! Walks each function's blocks in structured order, opening and closing the IR's constructs, and inlines calls.

use std::rc::Rc;

use spirv::{LoopControl, Op, SelectionControl};
use wavelane_spirv::raw::{Block, Function, Inst};
use wavelane_spirv::{Edge, EdgeKind, Region, RegionId, RegionKind};

use super::dominance::Node;
use super::expr::Expr;
use super::plan::Plan;
use super::switch::Switch;
use super::types::{Class, TypeId};
use super::values::Entry;
use super::{Import, Result, limits};
use crate::{Hint, Label, Variable};

#[derive(Debug, Default)]
pub(super) struct Flow {
    /// For each block of each open call.
    targets: Vec<Target>,
    /// What is to happen on reaching a block, by its index in `targets`. The nearest is last.
    pending: Vec<(usize, Action)>,
    /// How many loops are open.
    pub loops: u32,
}

#[derive(Clone, Copy, Debug, Default)]
struct Target {
    /// Where to jump to reach the block. Without one, it is reached by falling through.
    label: Option<Label>,
    /// The nearest common dominator of the edges so far.
    dominator: Option<Node>,
    /// The first of the variables that carry its phis.
    phis: Option<Variable>,
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Action {
    End,
    EndLoop,
    Else,
    /// Starts the case of this index.
    Case(Switch, usize),
}

/// One call that is being inlined.
pub(super) struct Frame<'a> {
    pub plan: Rc<Plan<'a>>,
    /// Where its blocks start in [`Flow::targets`].
    base: usize,
    position: u32,
    /// Within a block, the offset of the next instruction.
    resume: Option<u32>,
    /// The `OpFunctionCall` and the block that holds it, unless this is the entry point.
    call: Option<(Inst<'a>, Node)>,
    exit: Exit,
}

#[derive(Clone, Copy)]
enum Exit {
    /// A return writes its value to variables and jumps.
    Jump(Label, Variable),
    /// The one return is at the end, and leaves its value here.
    Fall(Option<Entry>),
}

impl<'a> Import<'a> {
    pub(super) fn body(&mut self, entry: Function<'a>) -> Result {
        let flow = &mut self.state.flow;
        flow.targets.clear();
        flow.pending.clear();
        flow.loops = 0;
        self.plans.resize(self.module.functions().len(), None);
        let mut callers = Vec::new();
        let mut frame = self.enter_function(entry, None)?;
        loop {
            if let Some(call) = self.walk(&mut frame)? {
                if callers.len() >= limits::NESTING {
                    return Err(self.limit(format_args!("calls nest more than {} deep", limits::NESTING)));
                }
                self.unmarked_call = self.has_lines.then(|| self.unmarked_call.unwrap_or(call.offset()));
                let callee = self.enter_function(self.module.function(call.operand(0)?)?, Some(call))?;
                callers.push(std::mem::replace(&mut frame, callee));
            } else {
                self.leave_function(&frame)?;
                let Some(caller) = callers.pop() else { return Ok(()) };
                frame = caller;
            }
        }
    }

    fn enter_function(&mut self, function: Function<'a>, call: Option<Inst<'a>>) -> Result<Frame<'a>> {
        if function.block_count() == 0 {
            return Err(self.unsupported(format_args!("calls to %{}, which is in another module", function.id())));
        }
        let plan = match &mut self.plans[function.index()] {
            Some(plan) => plan.clone(),
            empty => empty.insert(Rc::new(Plan::new(function)?)).clone(),
        };
        if plan.is_active.replace(true) {
            let name = self.module.name(function.id()).map_or(format!("%{}", function.id()), |name| name.to_string());
            return Err(self.invalid(format_args!("makes {name} call itself, and shaders may not use recursion")));
        }
        let (caller, blocks) = (self.state.dominance.here(), plan.tree.blocks().len());
        self.spend(blocks)?;
        let exit = match call {
            None => Exit::Jump(Label::ROOT, self.declare_variables(TypeId::NOTHING)?),
            Some(call) => self.pass_arguments(call, &plan)?,
        };
        let targets = &mut self.state.flow.targets;
        let base = targets.len();
        targets.resize(base + blocks, Target::default());
        targets[base].dominator = Some(caller);
        let frame = Frame { plan, base, position: 0, resume: None, call: call.map(|call| (call, caller)), exit };
        self.open_joins(&frame, None, 0..blocks as u32);
        Ok(frame)
    }

    fn pass_arguments(&mut self, call: Inst<'a>, plan: &Plan<'a>) -> Result<Exit> {
        let mut arguments = call.operands_from(1).iter();
        for parameter in plan.function.parameters() {
            let &argument = arguments.next().ok_or_else(|| self.invalid("has too few arguments"))?;
            let entry = self.entry(argument)?;
            self.define_any(parameter.id(), entry)?;
            self.work += 1;
        }
        if !plan.returns_early {
            return Ok(Exit::Fall(None));
        }
        let result = self.declare_variables(self.type_id(call.ty())?)?;
        Ok(Exit::Jump(self.builder().begin_block(), result))
    }

    fn leave_function(&mut self, frame: &Frame<'a>) -> Result {
        frame.plan.is_active.set(false);
        self.state.flow.targets.truncate(frame.base);
        let Some((call, caller)) = frame.call else { return Ok(()) };
        self.state.dominance.move_to(caller);
        self.unmarked_call.take_if(|outermost| *outermost == call.offset());
        self.set_origin(call.offset());
        let result = match frame.exit {
            Exit::Jump(_, variables) => {
                self.builder().end();
                Some(Entry::Object(self.read_variables(variables, self.type_id(call.ty())?)))
            }
            Exit::Fall(result) => result,
        };
        result.map_or(Ok(()), |result| self.define_any(call.id(), result))
    }

    /// Goes on until the function ends, or until a call, which it returns.
    fn walk(&mut self, frame: &mut Frame<'a>) -> Result<Option<Inst<'a>>> {
        let plan = frame.plan.clone();
        while let Some(block) = plan.tree.blocks().get(frame.position as usize) {
            let (block, resume) = (plan.function.block(block.index), frame.resume.take());
            if resume.is_none() {
                self.arrive(frame)?;
            }
            let region = plan.tree.headed_by(frame.position);
            if !self.builder().is_reachable() {
                // A loop's header may have opened the loop before a call that never returns.
                let skipped = region.filter(|region| resume.is_none() || region.kind != RegionKind::Loop);
                frame.position = skipped.map_or(frame.position + 1, |region| region.blocks.end);
                continue;
            }
            let end = block.merge().map_or(block.terminator(), |merge| merge.inst).offset();
            let start = match resume {
                Some(offset) => offset,
                None => self.enter_block(frame, block, region)?,
            };
            for inst in self.module.insts_in(start..end) {
                if inst.is(Op::ExtInst) && self.module.is_non_semantic(inst) {
                    // With debug info, these are most of the instructions.
                    self.work += 1;
                    continue;
                }
                self.set_origin(inst.offset());
                self.spend(1)?;
                if inst.is(Op::FunctionCall) {
                    frame.resume = Some(inst.end());
                    return Ok(Some(inst));
                }
                self.instruction(inst)?;
            }
            self.terminator(frame, block, region)?;
            frame.position += 1;
        }
        Ok(None)
    }

    /// Closes the constructs that end before the frame's block.
    #[inline]
    fn arrive(&mut self, frame: &Frame<'a>) -> Result {
        if self.state.flow.pending.len() > limits::NESTING {
            return Err(self.limit(format_args!("control flow nests more than {} constructs deep", limits::NESTING)));
        }
        let here = frame.base + frame.position as usize;
        while let Some((_, action)) = self.state.flow.pending.pop_if(|&mut (target, _)| target == here) {
            match action {
                Action::End => self.builder().end(),
                Action::EndLoop => {
                    self.builder().end();
                    self.state.flow.loops -= 1;
                }
                Action::Else => self.builder().begin_else(),
                Action::Case(switch, index) => self.start_case(frame, switch, index)?,
            }
        }
        Ok(())
    }

    /// Opens the block's loop and reads its phis. Gives the offset of the first instruction after them.
    fn enter_block(&mut self, frame: &Frame<'a>, block: Block<'a>, region: Option<&Region>) -> Result<u32> {
        let Target { dominator, phis, .. } = *self.target(frame, frame.position);
        let dominator = dominator.ok_or_else(|| self.invalid("leads into a block that no branch names"))?;
        self.work += self.state.dominance.enter(dominator) / 8;
        if let Some(region) = region.filter(|region| region.kind == RegionKind::Loop) {
            self.begin_loop(frame, region);
        }
        let mut start = block.range().start;
        let Some(mut variable) = phis else { return Ok(start) };
        for phi in self.phis(block) {
            let ty = self.type_id(phi.ty())?;
            let object = self.read_variables(variable, ty);
            self.define(phi.id(), object)?;
            (variable, start) = (variable.offset(self.ty(ty).count), phi.end());
        }
        Ok(start)
    }

    fn begin_loop(&mut self, frame: &Frame<'a>, region: &Region) {
        let (mask, tree) = (region.info.control.loop_mask(), &frame.plan.tree);
        self.set_origin(region.info.offset);
        self.open_block(frame, region.blocks.end);
        self.builder().begin_loop(hint(mask.contains(LoopControl::UNROLL), mask.contains(LoopControl::DONT_UNROLL)));
        self.state.flow.loops += 1;
        self.defer(frame, region.blocks.end, Action::EndLoop);
        let repeats_at_end = tree.edges(region.blocks.end - 1).iter().any(|edge| edge.kind == EdgeKind::Back);
        let repeat = (!repeats_at_end).then(|| self.builder().begin_block());
        if repeat.is_some() {
            self.defer(frame, region.blocks.end, Action::End);
        }
        self.target(frame, frame.position).label = repeat;
        self.open_joins(frame, tree.blocks()[frame.position as usize].region, region.blocks.clone());
    }

    fn terminator(&mut self, frame: &mut Frame<'a>, block: Block<'a>, region: Option<&Region>) -> Result {
        let inst = block.terminator();
        self.set_origin(inst.offset());
        self.spend(1)?;
        match self.module.known_op(inst)? {
            Op::Return | Op::ReturnValue => return self.return_from(frame, inst),
            Op::Unreachable => {
                self.builder().jump(Label::ROOT);
                return Ok(());
            }
            Op::Branch | Op::BranchConditional | Op::Switch => {}
            _ => return Err(self.unsupported_instruction(inst.name())),
        }
        let edges = frame.plan.tree.edges(frame.position);
        for (&edge, &successor) in edges.iter().zip(block.successors()) {
            self.prepare_edge(frame, block, edge, frame.plan.function.block(successor))?;
        }
        match (region.filter(|region| region.kind != RegionKind::Loop), edges) {
            (Some(region), _) if region.kind == RegionKind::Switch => return self.begin_switch(frame, block, region),
            (region, &[if_true, if_false]) => {
                let condition = self.scalar(inst.operand(0)?, Class::Bool)?;
                match region {
                    Some(region) => self.begin_selection(frame, region, condition, [if_true, if_false]),
                    None => self.branch(frame, condition, [if_true, if_false]),
                }
            }
            _ => self.take(frame, edges[0]),
        }
        Ok(())
    }

    fn return_from(&mut self, frame: &mut Frame<'a>, inst: Inst<'a>) -> Result {
        if let (Exit::Fall(result), &[value, ..]) = (&mut frame.exit, inst.operands())
            && let resource @ Some(_) = self.as_resource(value)?
        {
            *result = resource;
            return Ok(());
        }
        let result = match (frame.call, inst.operands()) {
            (Some((call, _)), &[value, ..]) => Some(self.object_of(value, self.type_id(call.ty())?)?),
            _ => None,
        };
        match &mut frame.exit {
            &mut Exit::Jump(label, variables) => {
                if let Some(result) = result {
                    self.write_variables(variables, result);
                }
                self.builder().jump(label);
            }
            Exit::Fall(value) => *value = result.map(Entry::Object),
        }
        Ok(())
    }

    fn phis(&self, block: Block<'a>) -> impl Iterator<Item = Inst<'a>> + use<'a> {
        let module = self.module;
        block.body().filter(move |&inst| !module.is_non_semantic(inst)).take_while(|inst| inst.is(Op::Phi))
    }

    /// Writes the target's phis. That is harmless if the edge is not taken, since any edge that is writes them again.
    #[inline]
    fn prepare_edge(&mut self, frame: &Frame<'a>, from: Block<'a>, edge: Edge, to: Block<'a>) -> Result {
        let position = position(edge);
        let mut target = *self.target(frame, position);
        let dominance = &mut self.state.dominance;
        if target.dominator == Some(dominance.here()) && edge.kind != EdgeKind::Back {
            return Ok(());
        }
        target.dominator = Some(target.dominator.map_or(dominance.here(), |other| dominance.common_with_here(other)));
        let (is_first, mut skip) = (target.phis.is_none(), 0);
        for phi in self.phis(to) {
            let ty = self.type_id(phi.ty())?;
            let declared = if is_first { Some(self.declare_variables(ty)?) } else { None };
            target.phis = target.phis.or(declared);
            let incoming = phi.operands().chunks_exact(2).find(|pair| pair[1] == from.label());
            let (Some(&[value, _]), Some(first)) = (incoming, target.phis) else {
                return Err(phi.error(format_args!("has no value for the edge from %{}", from.label())).into());
            };
            let object = self.object_of(value, ty)?;
            self.write_variables(first.offset(skip), object);
            skip += self.ty(ty).count;
            self.spend(phi.operands().len() / 64)?;
        }
        *self.target(frame, position) = target;
        Ok(())
    }

    fn begin_selection(&mut self, frame: &Frame<'a>, region: &Region, condition: Expr<'a>, edges: [Edge; 2]) {
        let (id, merge) = (frame.plan.tree.blocks()[frame.position as usize].region, region.blocks.end);
        let ([if_true, if_false], otherwise) = (edges, position(edges[1]));
        let has_false_arm = if_false.region.is_none() && frame.plan.joins(id, otherwise..otherwise + 1).is_empty();
        let outer = if has_false_arm { otherwise } else { region.blocks.start }..merge;
        let first_outer_join = frame.plan.joins(id, outer.clone()).first().map(|join| join.1);
        if first_outer_join.is_some() {
            self.open_block(frame, merge);
            self.open_joins(frame, id, outer);
        }
        // An edge that only leaves goes in the first arm, so that the other can stay open for the blocks that follow.
        let false_first = !has_false_arm && (otherwise != merge || first_outer_join.is_some());
        let condition = if false_first { !condition } else { condition };
        let label = self.builder().begin_if(condition.value, selection_hint(region));
        self.defer(frame, first_outer_join.unwrap_or(merge), Action::End);
        if first_outer_join.is_none() {
            self.set_label(frame, merge, label);
        }
        if has_false_arm {
            self.defer(frame, otherwise, Action::Else);
            self.open_joins(frame, id, region.blocks.start..otherwise);
        } else if false_first {
            self.take(frame, if_false);
            self.builder().begin_else();
        }
        self.take(frame, if_true);
    }

    /// A conditional branch that opens no selection, so that at least one edge leaves.
    fn branch(&mut self, frame: &Frame<'a>, condition: Expr<'a>, [if_true, if_false]: [Edge; 2]) {
        if if_true == if_false {
            self.take(frame, if_true);
        } else if self.target(frame, position(if_true)).label.is_some() {
            self.take_if(frame, condition, if_true);
            self.take(frame, if_false);
        } else {
            self.take_if(frame, !condition, if_false);
        }
    }

    #[inline]
    pub(super) fn take(&mut self, frame: &Frame<'a>, edge: Edge) {
        if let Some(label) = self.target(frame, position(edge)).label {
            self.builder().jump(label);
        }
    }

    pub(super) fn take_if(&mut self, frame: &Frame<'a>, condition: Expr<'a>, edge: Edge) {
        self.builder().begin_if(condition.value, Hint::None);
        self.take(frame, edge);
        self.builder().end();
    }

    /// Opens a `Block` that ends just before the block at `position`.
    pub(super) fn open_block(&mut self, frame: &Frame<'a>, position: u32) -> Label {
        let label = self.builder().begin_block();
        self.set_label(frame, position, label);
        self.defer(frame, position, Action::End);
        label
    }

    #[inline]
    pub(super) fn open_joins(&mut self, frame: &Frame<'a>, region: Option<RegionId>, range: std::ops::Range<u32>) {
        for &(_, position) in frame.plan.joins(region, range).iter().rev() {
            self.open_block(frame, position);
        }
    }

    #[inline]
    pub(super) fn set_label(&mut self, frame: &Frame<'a>, position: u32, label: Label) {
        self.target(frame, position).label = Some(label);
    }

    #[inline]
    pub(super) fn defer(&mut self, frame: &Frame<'a>, position: u32, action: Action) {
        self.state.flow.pending.push((frame.base + position as usize, action));
    }

    #[inline]
    fn target(&mut self, frame: &Frame<'a>, position: u32) -> &mut Target {
        &mut self.state.flow.targets[frame.base + position as usize]
    }

    /// Builds a loop that carries one value. `step` gives the next value, and whether to stop; the last is returned.
    pub(super) fn repeat(&self, first: Expr<'a>, step: impl FnOnce(Expr<'a>) -> (Expr<'a>, Expr<'a>)) -> Expr<'a> {
        let mut builder = self.builder();

        let variable = builder.variable(first.scalar.ty());
        builder.write(variable, first.value);
        let exit = builder.begin_block();
        builder.begin_loop(Hint::Keep);
        drop(builder);
        let (next, stop) = step(self.emit.build(first.scalar, |builder| builder.read(variable)));
        self.emit.build(first.scalar, |builder| {
            builder.write(variable, next.value);
            builder.jump_if(stop.value, exit);
            builder.end();
            builder.end();
            builder.read(variable)
        })
    }
}

#[inline]
fn position(edge: Edge) -> u32 {
    edge.target.expect("a branch has a target")
}

pub(super) fn selection_hint(region: &Region) -> Hint {
    let mask = region.info.control.selection_mask();
    hint(mask.contains(SelectionControl::FLATTEN), mask.contains(SelectionControl::DONT_FLATTEN))
}

fn hint(remove: bool, keep: bool) -> Hint {
    match (remove, keep) {
        (_, true) => Hint::Keep,
        (true, false) => Hint::Remove,
        (false, false) => Hint::None,
    }
}
