//! The rules that tie each use to a definition.

use index_vec::{IndexVec, index_vec};
use rustc_hash::FxHashSet;

use super::require;
use crate::machine::{BlockId, Class, Code, Dominance, Edges, Flow, Form, LaneExit, Operand, Reg};

pub fn check(code: &Code, flow: &Flow) -> Result<(), String> {
    let mut walk = Walk {
        code,
        flow,
        lanes: Dominance::new(code, Edges::Lane),
        wave: Dominance::new(code, Edges::Wave),
        defined_in: index_vec![None; code.regs.len()],
        is_read: index_vec![false; code.regs.len()],
    };
    for block in code.blocks.indices() {
        let in_block = |problem| format!("{block}: {problem}");
        code.params_of(block).iter().try_for_each(|param| walk.define(param.value, block)).map_err(in_block)?;
        for inst in code.insts_of(block) {
            let verdict = inst.srcs.iter().try_for_each(|&source| walk.read(source, block));
            let verdict = verdict.and_then(|()| inst.defs.iter().try_for_each(|&def| walk.define(def, block)));
            verdict.map_err(|problem| format!("{}: {problem}", code.describe(block, inst)))?;
        }
        code.args_of(block).iter().try_for_each(|arg| walk.read(arg.from, block)).map_err(in_block)?;
    }
    code.blocks.indices().try_for_each(|block| walk.check_args(block).map_err(|problem| format!("{block}: {problem}")))
}

struct Walk<'a> {
    code: &'a Code,
    flow: &'a Flow,
    lanes: Dominance,
    wave: Dominance,
    defined_in: IndexVec<Reg, Option<BlockId>>,
    is_read: IndexVec<Reg, bool>,
}

impl Walk<'_> {
    fn define(&mut self, def: Operand, block: BlockId) -> Result<(), &'static str> {
        if !def.is_register() {
            return Ok(());
        }
        let is_ssa = self.code.form < Form::OutOfSsa;
        require(!is_ssa || def == self.code.value_of(def), "in SSA, a value is defined whole")?;
        for reg in def.regs() {
            let is_variable = self.code.regs[reg].is_variable;
            require(!(is_ssa && is_variable), "SSA has no variables")?;
            require(is_variable || self.defined_in[reg].is_none(), "a value is defined twice")?;
            self.defined_in[reg].get_or_insert(block);
        }
        Ok(())
    }

    fn read(&mut self, source: Operand, block: BlockId) -> Result<(), &'static str> {
        if !source.is_register() {
            return Ok(());
        }
        for reg in source.regs() {
            self.is_read[reg] = true;
            let home = self.defined_in[reg].ok_or("a source is read before it is written")?;
            // Only the checker follows variables along each path.
            if home == block || self.code.regs[reg].is_variable {
                continue;
            }
            let is_per_lane = source.class == Class::Vector;
            require(is_per_lane || self.flow.stays_in_loops_of(home, block), "a source is read outside its loop")?;
            // The wave skips a scalar definition when no lane needs it, and then skips its uses too.
            let dominates = self.lanes.dominates(home, block) || (!is_per_lane && self.wave.dominates(home, block));
            require(dominates, "a source's definition does not dominate it")?;
        }
        Ok(())
    }

    /// A jump gives one argument for each word of a parameter that is read. It need add nothing to a union.
    fn check_args(&self, block: BlockId) -> Result<(), &'static str> {
        let LaneExit::Jump(target) = self.code.blocks[block].lanes else { return Ok(()) };
        let mut passed = FxHashSet::default();
        let mut words = self.code.args_of(block).iter().flat_map(|arg| arg.to.regs());
        require(words.all(|reg| passed.insert(reg)), "a parameter gets two arguments")?;
        for param in self.code.params_of(target) {
            for reg in param.value.regs() {
                require(passed.remove(&reg) || param.is_union || !self.is_read[reg], "a parameter gets no argument")?;
            }
        }
        require(passed.is_empty(), "an argument goes to no parameter of the jump's target")
    }
}
