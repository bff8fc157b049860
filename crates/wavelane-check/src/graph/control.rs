//! Blocks, phis and terminators.

use spirv::Op as Spirv;
use wavelane_spirv::raw::{self, Inst};

use super::lower::Builder;
use super::{Block, BlockId, Choice, Holder, NodeId, Op, shape};
use crate::Result;

/// The numbers that a function's SPIR-V blocks take in the graph.
struct Numbering {
    /// By SPIR-V block: its first part.
    first: Vec<Option<BlockId>>,
    exit: BlockId,
}

impl Numbering {
    fn of(&self, block: u32) -> BlockId {
        self.first[block as usize].unwrap_or(self.exit)
    }
}

impl Builder<'_> {
    pub(super) fn blocks(&mut self, source: raw::Function<'_>) -> Result<()> {
        let is_structured = self.module.is_structured();
        let order: Vec<_> = match is_structured {
            true => source.region_tree()?.blocks().iter().map(|block| block.index).collect(),
            false => shape::reverse_post_order(source),
        };
        let numbering = self.number(source, &order)?;
        let exit = numbering.exit;
        // Invocations that return at different points meet again after the call.
        self.function.blocks[0].merge = is_structured.then_some((exit, None));
        self.link(1)?;

        let mut phis = Vec::new();
        for block in order.iter().map(|&index| source.block(index)) {
            let first = numbering.of(block.index());
            self.enter(first, block.label());
            if self.function.block(first).predecessors.is_empty() {
                continue;
            }
            let merge = block.merge().filter(|_| is_structured).map(|merge| {
                (numbering.of(merge.merge_block), merge.continue_block.map(|target| numbering.of(target)))
            });
            if let Some((merge_block, Some(target))) = merge {
                self.declare(first, merge_block, Some(target));
            }
            for inst in block.body().filter(|&inst| !self.module.is_non_semantic(inst)) {
                self.inst = inst.offset();
                // A value of an unknown type would have no leaves, and so pass for uniform.
                inst.result_type().map(|ty| self.module.def(ty)).transpose()?;
                self.sites(inst)?;
                match inst.op() {
                    Some(Spirv::Phi) if self.block == first => phis.push((inst, self.phi(inst)?)),
                    Some(Spirv::FunctionCall) => self.call(inst)?,
                    Some(op) => self.operation(op, inst)?,
                    None => self.unknown_operation(inst)?,
                }
                self.observe(inst)?;
                self.check_size()?;
            }
            if let Some((merge_block, None)) = merge {
                self.declare(self.block, merge_block, None);
            }
            self.terminator(block, &numbering)?;
        }
        self.enter(exit, 0);
        self.inst = source.inst().offset();
        self.outputs();
        self.close();
        phis.into_iter().try_for_each(|(inst, leaves)| self.connect_phi(inst, &leaves))
    }

    fn number(&mut self, source: raw::Function<'_>, order: &[u32]) -> Result<Numbering> {
        let (mut first, mut count) = (vec![None; source.block_count()], 1);
        for &index in order {
            first[index as usize] = Some(count);
            count += 1;
            for call in source.block(index).body().filter(|inst| inst.is(Spirv::FunctionCall)) {
                count += self.callee(call)?.map_or(0, |callee| 1 + u32::from(self.callees[callee].may_end));
            }
        }
        self.function.blocks.resize_with(count as usize + 1, Block::default);
        Ok(Numbering { first, exit: count })
    }

    /// Ends the current block's nodes, and starts those of `block`.
    pub(super) fn enter(&mut self, block: BlockId, label: u32) {
        self.close();
        self.block = block;
        let start = self.function.nodes.len() as NodeId;
        let block = &mut self.function.blocks[block as usize];
        (block.label, block.body) = (label, start..start);
    }

    fn declare(&mut self, header: BlockId, merge: BlockId, continue_target: Option<BlockId>) {
        self.function.blocks[header as usize].merge = Some((merge, continue_target));
        self.function.blocks[merge as usize].header = Some(header);
    }

    fn close(&mut self) {
        self.function.blocks[self.block as usize].body.end = self.function.nodes.len() as NodeId;
    }

    pub(super) fn link(&mut self, target: BlockId) -> Result<()> {
        let source = self.block;
        if target <= source && self.function.block(target).predecessors.is_empty() {
            return Err(self.current().error("enters a construct from outside").into());
        }
        self.function.blocks[source as usize].successors.push(target);
        let predecessors = &mut self.function.blocks[target as usize].predecessors;
        if predecessors.last() != Some(&source) {
            predecessors.push(source);
        }
        Ok(())
    }

    pub(super) fn choose(&mut self, choice: Choice, operand: NodeId, bits: u8) {
        self.add_sized(Op::Branch, bits, &[operand]);
        self.function.blocks[self.block as usize].choice = choice;
    }

    fn terminator(&mut self, block: raw::Block<'_>, numbering: &Numbering) -> Result<()> {
        let inst = block.terminator();
        self.inst = inst.offset();
        self.function.blocks[self.block as usize].end = self.inst;
        self.sites(inst)?;
        if inst.is_abort() {
            self.abort();
            return Ok(());
        }
        // A choice has its own node.
        if !matches!(inst.op(), Some(Spirv::BranchConditional | Spirv::Switch | Spirv::Unreachable)) {
            self.observe(inst)?;
        }
        match self.module.known_op(inst)? {
            Spirv::Return => return self.link(numbering.exit),
            Spirv::ReturnValue => {
                let leaves = self.leaves(inst.operand(0)?)?;
                let result = self.variable(Holder::Result, self.module.def(self.function.id)?.ty())?;
                self.store(&result, &leaves)?;
                return self.link(numbering.exit);
            }
            Spirv::Branch | Spirv::Unreachable => {}
            Spirv::BranchConditional => {
                let condition = self.scalar(inst.operand(0)?)?;
                self.choose(Choice::Condition, condition, 1);
            }
            Spirv::Switch => {
                let selector = self.scalar(inst.operand(0)?)?;
                let bits = self.types.bits(self.types.of(inst.operand(0)?)).unwrap_or(64);
                let literals = block.cases().map(|(literal, _)| literal & crate::analysis::mask(bits)).collect();
                self.choose(Choice::Switch(literals), selector, bits);
            }
            _ => self.function.may_end = true,
        }
        self.function.blocks[self.block as usize].is_unreachable = inst.is(Spirv::Unreachable) && self.is_empty(block);
        block.successors().iter().try_for_each(|&target| self.link(numbering.of(target)))
    }

    /// The current block ends the whole command, so no invocation is left waiting for those that come to it.
    pub(super) fn abort(&mut self) {
        const FIRST_BLOCK: BlockId = 1;
        if self.function.sites.last().is_some_and(|site| site.block == self.block) {
            // A barrier before the abort can still hang.
        } else if self.block == FIRST_BLOCK {
            self.function.only_aborts = true;
        } else {
            self.function.blocks[self.block as usize].is_unreachable = true;
        }
    }

    fn is_empty(&self, block: raw::Block<'_>) -> bool {
        block.body().all(|inst| self.module.is_non_semantic(inst))
    }

    fn phi(&mut self, inst: Inst<'_>) -> Result<Vec<NodeId>> {
        let count = self.types.leaf_count(inst.ty())?;
        let leaves: Vec<_> = (0..count).map(|_| self.add_to_head(self.block, Op::Phi, 32)).collect();
        self.define(inst, &leaves)?;
        Ok(leaves)
    }

    fn connect_phi(&mut self, inst: Inst<'_>, phis: &[NodeId]) -> Result<()> {
        let Some(&first) = phis.first() else { return Ok(()) };
        self.inst = inst.offset();
        let mut incoming = inst.operands().as_chunks::<2>().0.to_vec();
        incoming.sort_unstable_by_key(|&[_, label]| label);
        let mut columns = vec![Vec::new(); phis.len()];
        for predecessor in self.function.block(self.function.node(first).block).predecessors.clone() {
            let label = self.function.block(predecessor).label;
            let found = incoming.binary_search_by_key(&label, |&[_, label]| label);
            let found = found.map_err(|_| inst.error(format_args!("has no value for block %{label}")))?;
            let leaves = self.leaves(incoming[found][0])?;
            if leaves.len() != phis.len() {
                return Err(inst.error("has operands that do not fit its type").into());
            }
            columns.iter_mut().zip(leaves).for_each(|(column, leaf)| column.push(leaf));
        }
        phis.iter().zip(columns).for_each(|(&phi, column)| self.function.set_operands(phi, &column));
        self.check_size()
    }
}
