//! Checks an allocation by following values symbolically through the allocated code, as regalloc2's checker does.
//!
//! It walks the code from before the allocation and the code from after it in step. It tracks which of the original
//! registers each place holds, and requires every source to be found where the allocated instruction reads it. Vector
//! values follow the lane edges, and all others the wave edges. It shares no analysis with the allocator.

mod rules;
mod state;

use std::collections::BTreeSet;

use index_vec::IndexVec;

use crate::machine::{BlockId, Class, Code, Edges, Inst, Kind, Operand, Reg};
use state::{Place, Snapshot, State};

/// An allocated instruction, with the original unless the allocator has added it.
type Step<'a> = (Option<&'a Inst>, &'a Inst);

/// The message names the first instruction that is wrong.
pub fn check_allocation(before: &Code, after: &Code) -> Result<(), String> {
    let steps = rules::pair_instructions(before, after)?;
    rules::check_constraints(after, &steps)?;
    rules::check_arrays(after)?;
    rules::check_whole_wave(after)?;
    rules::check_lanes_at_moves(after)?;
    let mut first_write = index_vec::index_vec![before.blocks.next_idx(); before.regs.len()];
    for block in before.blocks.indices().rev() {
        let defs = before.insts_of(block).iter().flat_map(|inst| inst.defs).filter(|def| def.is_register());
        defs.flat_map(Operand::regs).for_each(|reg| first_write[reg] = block);
    }
    let (steps, first_write) = (&steps, &first_write);
    [Edges::Lane, Edges::Wave].into_iter().try_for_each(|edges| Walk { before, after, steps, first_write, edges }.run())
}

fn places(code: &Code, operand: Operand) -> impl Iterator<Item = Place> {
    // The words of an operand are where the hardware looks for them, whatever places they were given.
    (0..u32::from(operand.words)).filter_map(move |at| match operand.class {
        Class::Scalar => Some(Place::Sgpr(u32::from(code.places[operand.reg()]) + at)),
        Class::Vector | Class::WholeWave => Some(Place::Vgpr(u32::from(code.places[operand.reg()]) + at)),
        Class::ScalarSlot => Some(Place::ScalarSlot(operand.number() + at)),
        Class::VectorSlot => Some(Place::VectorSlot(operand.number() + at)),
        Class::Argument => Some(Place::Argument(operand.number() + at)),
        Class::Const | Class::Exec | Class::Null | Class::Undef | Class::Ttmp | Class::Array | Class::None => None,
    })
}

/// The data-flow analysis over one of the graphs.
struct Walk<'a> {
    before: &'a Code,
    after: &'a Code,
    steps: &'a IndexVec<BlockId, Vec<Step<'a>>>,
    /// The first block that writes each register.
    first_write: &'a IndexVec<Reg, BlockId>,
    edges: Edges,
}

impl Walk<'_> {
    /// What is known at a block's start only ever shrinks, so a source that is missing once is missing for good.
    fn run(&self) -> Result<(), String> {
        let mut state = State::new(self.before.regs.len());
        let mut entries: IndexVec<BlockId, Option<Snapshot>> = index_vec::index_vec![None; self.steps.len()];
        entries[BlockId::ENTRY] = Some(state.save());
        let mut pending = BTreeSet::from([BlockId::ENTRY]);
        while let Some(block) = pending.pop_first() {
            state.load(entries[block].as_ref().expect("a block is queued once it has been reached"));
            for &(original, inst) in &self.steps[block] {
                self.step(&mut state, original, inst)
                    .map_err(|problem| format!("{}: {problem}", self.after.describe(block, inst)))?;
            }
            for next in self.before.successors(block, self.edges) {
                // A register holds nothing before its first write in program order.
                let mut arriving = state.save();
                if next <= block {
                    arriving.forget(|reg| self.first_write[reg] >= next);
                }
                let merged = entries[next].as_ref().map_or_else(|| arriving.clone(), |known| known.meet(&arriving));
                if entries[next].as_ref() != Some(&merged) {
                    entries[next] = Some(merged);
                    pending.insert(next);
                }
            }
        }
        Ok(())
    }

    fn follows(&self, operand: Operand) -> bool {
        operand.is_register() && Edges::of(operand.class) == self.edges
    }

    fn step(&self, state: &mut State, original: Option<&Inst>, inst: &Inst) -> Result<(), String> {
        let Some(original) = original else { return self.make_move(state, inst) };
        // An early result is written before the sources are read.
        for (&def, _) in inst.defs.iter().zip(original.constraints.early).filter(|&(_, is_early)| is_early) {
            places(self.after, def).for_each(|place| state.clobber(place));
        }
        for (&wanted, &source) in original.srcs.iter().zip(&inst.srcs) {
            self.require(state, wanted, source)?;
        }
        for (&value, &def) in original.defs.iter().zip(&inst.defs) {
            places(self.after, def).for_each(|place| state.clobber(place));
            if self.follows(value) && original.kind == Kind::Undefined {
                value.regs().for_each(|reg| state.undefine(reg));
            } else if self.follows(value) {
                value.regs().zip(places(self.after, def)).for_each(|(reg, place)| state.define(reg, place));
            }
        }
        if inst.defs[0].class == Class::Array {
            (0..self.after.array_words).for_each(|word| state.clobber(Place::Vgpr(self.after.array_vgpr + word)));
        }
        if original.kind == Kind::LoadArguments && self.follows(original.defs[0]) {
            let words = (original.mods.offset as u32 / 4..).map(Place::Argument);
            original.defs[0].regs().zip(words).for_each(|(reg, word)| state.add(reg, word));
        }
        Ok(())
    }

    fn make_move(&self, state: &mut State, inst: &Inst) -> Result<(), String> {
        if inst.srcs[0].class == Class::Argument {
            // A load of several words may be replayed, and then reads its address again.
            places(self.after, inst.defs[0]).filter(|_| inst.defs[0].words > 1).for_each(|place| state.clobber(place));
            let load = self.before.insts.iter().find(|inst| inst.kind == Kind::LoadArguments);
            self.require(state, load.ok_or("the kernel loads no arguments")?.srcs[0], inst.srcs[1])?;
        }
        state.copy(places(self.after, inst.defs[0]).zip(places(self.after, inst.srcs[0])));
        Ok(())
    }

    fn require(&self, state: &State, wanted: Operand, source: Operand) -> Result<(), String> {
        if !self.follows(wanted) {
            return Ok(());
        }
        let missing = wanted.regs().zip(places(self.after, source)).find(|&(reg, place)| !state.holds(place, reg));
        missing.map_or(Ok(()), |(_, place)| Err(format!("on some path, {place} does not hold the value that is read")))
    }
}
