//! The rules of edges, loops, block parameters and SCC.

use wavelane_isa::{Flags, Op};

use super::{operands, require};
use crate::machine::{BlockId, Class, Code, Edges, Flow, Form, Kind, LaneExit, WaveExit};

pub fn check_exits(code: &Code) -> Result<(), String> {
    require(!code.blocks.is_empty(), "there is no block")?;
    for (id, block) in code.blocks.iter_enumerated() {
        let mut successors = code.successors(id, Edges::Lane).chain(code.successors(id, Edges::Wave));
        if successors.any(|to| to == BlockId::ENTRY || to >= code.blocks.next_idx()) {
            return Err(format!("{id} leads to the first block, or past the last"));
        }
        if let WaveExit::Branch(op, _) = block.wave
            && !matches!(op, Op::SCbranchScc0 | Op::SCbranchScc1 | Op::SCbranchExecz | Op::SCbranchExecnz)
        {
            return Err(format!("{id} ends in {}, which is not a branch on SCC or EXEC", op.name()));
        }
    }
    Ok(())
}

/// Loops nest, are entered at their header, and have one edge back, which the wave takes along with the lanes.
pub fn check_loops(code: &Code, flow: &Flow) -> Result<(), String> {
    let mut open: Vec<(BlockId, BlockId)> = Vec::new();
    for block in code.blocks.indices() {
        while open.pop_if(|&mut (_, latch)| latch < block).is_some() {}
        let outer = open.last().copied();
        for &from in [Edges::Lane, Edges::Wave].iter().flat_map(|&edges| flow.predecessors(block, edges)) {
            if from >= block && Some(from) != flow.latch(block) {
                return Err(format!("{from} goes back to {block}, but does not end that loop for the wave"));
            }
            if outer.is_some_and(|(header, latch)| from < header || from > latch) {
                return Err(format!("{from} enters a loop at {block}, which is not its header"));
            }
        }
        open.extend(flow.latch(block).map(|latch| (block, latch)));
    }
    Ok(())
}

pub fn check_params(code: &Code, flow: &Flow, id: BlockId) -> Result<(), &'static str> {
    let (block, params) = (&code.blocks[id], code.params_of(id));
    if code.form >= Form::OutOfSsa {
        return require(params.is_empty() && block.args.is_empty() && block.fork.is_none(), "only SSA has parameters");
    }
    require(params.iter().all(|param| param.value.is_register()), "a parameter is not a register")?;
    require(params.iter().all(|param| param.value.class != Class::WholeWave), "lanes cannot pass a whole wave")?;
    let is_mask = |words, class| words == code.wave.mask_dwords() && class == Class::Scalar;
    for union in params.iter().filter(|param| param.is_union) {
        require(
            block.fork.is_some() && is_mask(union.value.words, union.value.class),
            "a union is a mask after a fork",
        )?;
    }
    let from = flow.predecessors(id, Edges::Lane);
    if let Some(fork) = block.fork {
        require(from.iter().all(|&from| fork < from && from < id), "lanes arrive from before their fork")?;
    } else if params.iter().any(|param| param.value.class == Class::Scalar) {
        require(from == flow.predecessors(id, Edges::Wave), "with no fork, the wave must arrive with the lanes")?;
    }
    let jumps_here = |from: &BlockId| code.blocks[*from].lanes == LaneExit::Jump(id);
    require(params.is_empty() || from.iter().all(jumps_here), "lanes branch to a block that has parameters")?;
    require(block.args.is_empty() || matches!(block.lanes, LaneExit::Jump(_)), "only a jump has arguments")?;
    for arg in code.args_of(id) {
        require(arg.to.is_register(), "an argument does not go to a register")?;
        if arg.from.class != Class::Undef {
            operands::check_copy(code, arg.to, arg.from)?;
        }
    }
    Ok(())
}

/// Launch values come first, and SCC is written in the block that reads it.
pub fn check_order(code: &Code, block: BlockId) -> Result<(), String> {
    let (mut has_scc, mut is_at_launch) = (false, block == BlockId::ENTRY);
    for inst in code.insts_of(block) {
        if matches!(inst.kind, Kind::Launch { .. }) && !is_at_launch {
            return Err(format!("{}: launch values come before all else", code.describe(block, inst)));
        }
        if inst.op.is(Flags::READS_SCC) && !has_scc {
            return Err(format!(
                "{}: SCC has not been written in this block, or has been lost",
                code.describe(block, inst)
            ));
        }
        is_at_launch &= matches!(inst.kind, Kind::Launch { .. });
        has_scc = (has_scc || inst.writes_scc()) && !inst.clobbers_scc();
    }
    match code.blocks[block].wave {
        // Adding to a union would overwrite SCC.
        WaveExit::Branch(op, _) if op.is(Flags::READS_SCC) && (!has_scc || !code.blocks[block].args.is_empty()) => {
            Err(format!("{block} branches on SCC, which it does not write after all else"))
        }
        _ => Ok(()),
    }
}
