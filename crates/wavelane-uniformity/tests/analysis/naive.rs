//! Dominators and cycles straight from their definitions, as sets of bits.

use crate::program::Program;

pub type Set = u128;

pub fn members(set: Set) -> impl Iterator<Item = usize> {
    (0..Set::BITS as usize).filter(move |&block| set >> block & 1 == 1)
}

/// The blocks at the end of a path of one or more edges from `start`, through `allowed`.
pub fn reach(program: &Program, start: usize, allowed: Set) -> Set {
    let (mut seen, mut stack) = (0, vec![start]);
    while let Some(block) = stack.pop() {
        for &successor in &program.blocks[block].successors {
            if allowed & !seen & 1 << successor != 0 {
                seen |= 1 << successor;
                stack.push(successor);
            }
        }
    }
    seen
}

pub fn reachable(program: &Program) -> Set {
    reach(program, 0, !0) | 1
}

/// For each block, the blocks that it dominates.
pub fn dominated(program: &Program) -> Vec<Set> {
    let all = reachable(program);
    let without = |block: usize| if block == 0 { 0 } else { reach(program, 0, !(1 << block)) | 1 };
    (0..program.blocks.len()).map(|block| all & !without(block)).collect()
}

/// Each cycle's header and blocks, parents first, if the search takes the last successor first or else the first.
pub fn cycles(program: &Program, last_first: bool) -> Vec<(usize, Set)> {
    let (mut order, mut stack) = (Vec::new(), vec![0]);
    while let Some(block) = stack.pop() {
        if !order.contains(&block) {
            order.push(block);
            let first = stack.len();
            stack.extend(&program.blocks[block].successors);
            if !last_first {
                stack[first..].reverse();
            }
        }
    }
    let (mut found, mut allowed) = (Vec::new(), reachable(program));
    for header in order {
        let returns = |&block: &usize| reach(program, block, allowed) >> header & 1 == 1;
        let blocks = members(reach(program, header, allowed)).filter(returns).map(|block| 1 << block).sum();
        if blocks != 0 {
            found.push((header, blocks));
        }
        allowed &= !(1 << header);
    }
    found
}
