//! What the checker can tell without following values.

use index_vec::IndexVec;
use rustc_hash::FxHashSet;

use super::state::Place;
use super::{Step, places};
use crate::finish::ALLOCATABLE_SGPRS;
use crate::machine::{BlockId, Class, Code, Form, Inst, Kind, LaneExit, Operand, VCC, WaveExit};

/// The allocated code must be the original with moves added, and with only its registers changed.
pub fn pair_instructions<'a>(before: &'a Code, after: &'a Code) -> Result<IndexVec<BlockId, Vec<Step<'a>>>, String> {
    let exits = |code: &'a Code| code.blocks.iter().map(|block| (block.lanes, block.wave));
    if (before.form, after.form) != (Form::OutOfSsa, Form::Allocated) || !exits(before).eq(exits(after)) {
        return Err("the allocated code does not have the blocks of the original".into());
    }
    let pair_block = |block| {
        let mut originals = before.insts_of(block).iter();
        let steps =
            after.insts_of(block).iter().map(|inst| match (inst.kind != Kind::Move).then(|| originals.next()) {
                None => Ok((None, inst)),
                Some(Some(original)) if is_same(original, inst) => Ok((Some(original), inst)),
                Some(_) => Err(format!("{}: the original has no such instruction here", after.describe(block, inst))),
            });
        let steps = steps.collect::<Result<Vec<_>, _>>()?;
        originals.next().map_or(Ok(steps), |lost| Err(format!("{} has been lost", before.describe(block, lost))))
    };
    before.blocks.indices().map(pair_block).collect()
}

fn is_same(original: &Inst, inst: &Inst) -> bool {
    let stands_for = |old: &Operand, new: &Operand, is_def: bool| match (old.class, new.class) {
        (Class::Scalar, Class::Scalar | Class::ScalarSlot)
        | (Class::Vector, Class::Vector | Class::VectorSlot)
        | (Class::WholeWave, Class::WholeWave) => old.words == new.words,
        (Class::Vector, Class::WholeWave) => old.words == new.words && !is_def,
        _ => !old.is_register() && old == new,
    };
    (original.kind, original.op, original.mods) == (inst.kind, inst.op, inst.mods)
        && original.defs.iter().zip(&inst.defs).all(|(old, new)| stands_for(old, new, true))
        && original.srcs.iter().zip(&inst.srcs).all(|(old, new)| stands_for(old, new, false))
}

pub fn check_constraints(code: &Code, steps: &IndexVec<BlockId, Vec<Step>>) -> Result<(), String> {
    let slots = code.insts.iter().map(|inst| inst.defs[0]).filter(|def| def.class == Class::ScalarSlot);
    let last_slot = slots.map(Operand::number).max();
    let most_vgprs = code.vgprs.limit;
    if last_slot.is_some_and(|last| code.spill_vgpr + last / code.wave.lanes() >= most_vgprs) {
        return Err("the scalar spill slots lie past the last VGPR".into());
    }
    let vgprs = if last_slot.is_some() { code.spill_vgpr } else { most_vgprs };
    if code.array_vgpr + code.array_words > vgprs {
        return Err("the arrays lie past the last VGPR".into());
    }
    for (block, steps) in steps.iter_enumerated() {
        for &(original, inst) in steps {
            let mut operands = inst.defs.iter().chain(&inst.srcs).filter(|operand| operand.is_register());
            let problem = operands.find_map(|&operand| misplaced(code, operand, vgprs));
            if let Some(problem) = problem.or_else(|| unmet_constraint(code, original?, inst)) {
                return Err(format!("{}: {problem}", code.describe(block, inst)));
            }
        }
    }
    Ok(())
}

fn misplaced(code: &Code, operand: Operand, vgprs: u32) -> Option<&'static str> {
    let (first, words) = (u32::from(code.places[operand.reg()]), u32::from(operand.words));
    let (step, exists) = if operand.is_vector() {
        (code.target.vgpr_alignment.min(words), first + words <= vgprs)
    } else {
        let is_in_vcc = first >= VCC.into() && first + words <= u32::from(VCC) + 2;
        (words.next_power_of_two().min(4), first + words <= ALLOCATABLE_SGPRS.into() || is_in_vcc)
    };
    (!exists)
        .then_some("a register is not among those that the kernel may use")
        .or((first % step != 0).then_some("a tuple is misaligned"))
}

fn unmet_constraint(code: &Code, original: &Inst, inst: &Inst) -> Option<&'static str> {
    let first = |operand: Operand| places(code, operand).next();
    if original.constraints.tied && first(inst.defs[0]) != first(inst.srcs[original.tied_source()]) {
        Some("a tied result is not in the register of its source")
    } else if original.constraints.not_last && code.places[inst.srcs[0].reg()] % 8 == 7 {
        Some("a source may be in the last VGPR")
    } else if matches!(original.kind, Kind::Launch { register } if !inst.defs[0].is_register() || code.places[inst.defs[0].reg()] != register)
    {
        Some("a launch value is not where the launch leaves it")
    } else {
        let overlaps = places(code, inst.defs[1]).any(|place| places(code, inst.defs[0]).any(|other| other == place));
        overlaps.then_some("the two results overlap")
    }
}

/// Nothing else may write the arrays' VGPRs while they are in use, nor at any time with all lanes on.
pub fn check_arrays(code: &Code) -> Result<(), String> {
    let Some(extent) = code.array_extent() else { return Ok(()) };
    let is_theirs =
        |place| matches!(place, Place::Vgpr(number) if number.wrapping_sub(code.array_vgpr) < code.array_words);
    for block in code.blocks.indices() {
        for (at, inst) in code.blocks[block].insts.clone().zip(code.insts_of(block)) {
            let defs = inst
                .defs
                .into_iter()
                .filter(|def| def.class == Class::WholeWave || def.class == Class::Vector && extent.contains(&at));
            if defs.flat_map(|def| places(code, def)).any(is_theirs) {
                return Err(format!("{}: it overwrites an array", code.describe(block, inst)));
            }
        }
    }
    Ok(())
}

/// Lanes that are off may hold a value in any ordinary VGPR, so nothing may write one with all lanes on.
pub fn check_whole_wave(code: &Code) -> Result<(), String> {
    let written = |class: Class| code.insts.iter().flat_map(|inst| inst.defs).filter(move |def| def.class == class);
    let ordinary: FxHashSet<Place> = written(Class::Vector).flat_map(|def| places(code, def)).collect();
    for block in code.blocks.indices() {
        let insts = code.insts_of(block);
        let is_shared =
            |def: Operand| def.class == Class::WholeWave && places(code, def).any(|place| ordinary.contains(&place));
        if let Some(inst) = insts.iter().find(|inst| inst.defs.into_iter().any(is_shared)) {
            return Err(format!(
                "{}: a whole-wave value shares its VGPR with an ordinary one",
                code.describe(block, inst)
            ));
        }
    }
    Ok(())
}

/// The allocator's moves of ordinary vector values must run with the lanes that own those values.
pub fn check_lanes_at_moves(code: &Code) -> Result<(), String> {
    let back_edges = code.blocks.iter_enumerated().filter_map(|(id, block)| block.wave.target().filter(|&to| to <= id));
    let headers: FxHashSet<BlockId> = back_edges.collect();
    for (id, block) in code.blocks.iter_enumerated() {
        let enters_loop =
            (block.lanes, block.wave) == (LaneExit::Jump(id + 1), WaveExit::Next) && headers.contains(&(id + 1));
        let mut runs = code.insts_of(id).split_inclusive(Inst::writes_exec).peekable();
        while let Some(run) = runs.next() {
            let ends_block = runs.peek().is_none() && !run.iter().any(Inst::writes_exec);
            if let Some(inst) = misplaced_move(run, ends_block && enters_loop) {
                return Err(format!("{}: EXEC may hold other lanes than the value's", code.describe(id, inst)));
            }
        }
    }
    Ok(())
}

/// In a run of instructions under one EXEC, a move of an ordinary vector value is right if the program itself works on
/// such values there, or if the lanes enter a loop from there.
fn misplaced_move(run: &[Inst], enters_loop: bool) -> Option<&Inst> {
    let is_ordinary = |operand: &Operand| matches!(operand.class, Class::Vector | Class::VectorSlot | Class::Array);
    let has_all_lanes = run.iter().any(|inst| inst.defs[0].class == Class::WholeWave);
    let uses_lanes =
        run.iter().any(|inst| inst.kind != Kind::Move && inst.defs.iter().chain(&inst.srcs).any(is_ordinary));
    let is_right = !has_all_lanes && (uses_lanes || enters_loop);
    run.iter().find(|inst| !is_right && inst.kind == Kind::Move && is_ordinary(&inst.defs[0]))
}
