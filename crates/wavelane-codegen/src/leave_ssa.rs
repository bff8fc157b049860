//! Takes the code out of SSA form. Block parameters and tied results become variables, which copies write.
//!
//! Every copy moves one word, or a lane mask, so that the allocator can coalesce each by itself. A jump's copies run
//! with just its lanes on, so a VGPR needs nothing more. An SGPR is shared by all lanes: where they arrive in groups,
//! its life starts at the fork, and each group adds its bits to a union.

use index_vec::IndexVec;

use crate::machine::{Arg, BlockId, Class, Code, Flow, Form, Inst, Kind, LaneExit, MaskOps, Operand, Reg};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Role {
    Value,
    Param(BlockId),
    /// A union to which no jump so far has added.
    EmptyUnion,
    Union,
}

#[derive(Default)]
pub struct LeaveSsa {
    roles: IndexVec<Reg, Role>,
    /// Each fork with a block that names it, last fork first.
    forks: Vec<(BlockId, BlockId)>,
    pending: Vec<Arg>,
}

impl LeaveSsa {
    pub fn run(&mut self, code: &mut Code, flow: &Flow, spare: &mut Vec<Inst>) {
        self.find_params(code);
        code.rewrite(spare, |code, block, insts| {
            code.push_rewritten(insts, |_, inst| needs_lowering(inst), lower);
            while let Some((_, join)) = self.forks.pop_if(|(fork, _)| *fork == block) {
                start_scalar_params(code, join, code.blocks[block].origin);
            }
            if let LaneExit::Jump(target) = code.blocks[block].lanes {
                self.pass_args(code, flow, block, target);
            }
        });
        for block in &mut code.blocks {
            (block.params, block.args, block.fork) = (0..0, 0..0, None);
        }
        code.form = Form::OutOfSsa;
    }

    fn find_params(&mut self, code: &mut Code) {
        self.roles.clear();
        self.roles.resize(code.regs.len(), Role::Value);
        for block in code.blocks.indices() {
            self.forks.extend(code.blocks[block].fork.map(|fork| (fork, block)));
            for at in code.blocks[block].params.clone() {
                let param = code.params[at as usize];
                code.mark(param.value, |info| info.is_variable = true);
                let role = if param.is_union { Role::EmptyUnion } else { Role::Param(block) };
                param.value.each_reg(|reg| self.roles[reg] = role);
            }
        }
        self.forks.sort_unstable_by(|a, b| b.cmp(a));
    }

    fn pass_args(&mut self, code: &mut Code, flow: &Flow, block: BlockId, target: BlockId) {
        let (origin, fork) = (code.blocks[block].origin, code.blocks[target].fork);
        self.pending.extend(code.args_of(block).iter().filter(|arg| arg.to != arg.from));
        // The copies happen at once, so one that reads a parameter of its own loop reads it before any is written.
        for arg in &mut self.pending {
            if arg.from.is_register() && self.roles[arg.from.reg()] == Role::Param(target) {
                let saved = code.new_value(arg.from.class, arg.from.words.into());
                push_copy(code, saved, std::mem::replace(&mut arg.from, saved), origin);
            }
        }
        for Arg { to, from } in self.pending.drain(..) {
            let role = &mut self.roles[to.reg()];
            match (*role, from.class) {
                (_, Class::Undef) if fork.is_some() && !to.is_vector() => {}
                (_, Class::Undef) => push_undefined(code, to, origin),
                (Role::Value | Role::Param(_), _) => push_copy(code, to, from, origin),
                // Unless it is in a loop that the fork is not in, the first jump finds the union empty.
                (Role::EmptyUnion, _) if fork.is_some_and(|fork| flow.loop_depth(fork) == flow.loop_depth(block)) => {
                    *role = Role::Union;
                    push_copy(code, to, from, origin);
                }
                (Role::EmptyUnion | Role::Union, _) => {
                    *role = Role::Union;
                    code.insts.push(Inst::new(MaskOps::of(code.wave).or, to, [to, from]).at(origin));
                }
            }
        }
    }
}

fn start_scalar_params(code: &mut Code, join: BlockId, origin: u32) {
    for at in code.blocks[join].params.clone() {
        let param = code.params[at as usize];
        if param.is_union {
            code.insts.push(Inst::copy(param.value, Operand::ZERO).at(origin));
        } else if !param.value.is_vector() {
            push_undefined(code, param.value, origin);
        }
    }
}

#[inline(always)]
fn needs_lowering(inst: &Inst) -> bool {
    inst.constraints.tied || matches!((inst.kind, inst.defs[0].words), (Kind::Copy, 2..) | (Kind::Collect, _))
}

fn lower(code: &mut Code, inst: &Inst) {
    let def = inst.defs[0];
    match inst.kind {
        Kind::Copy => push_copy(code, def, inst.srcs[0], inst.origin),
        Kind::Collect => {
            let parts = inst.srcs.iter().filter(|&&part| part != Operand::NONE);
            let words = parts.flat_map(|&part| (0..part.words.into()).map(move |at| word_of(part, at)));
            for (to, from) in def.each_word().zip(words).filter(|(_, from)| from.class != Class::Null) {
                code.insts.push(Inst::copy(to, from).at(inst.origin));
            }
        }
        _ => {
            let old = inst.srcs[inst.tied_source()];
            code.mark(def, |info| info.is_variable = true);
            push_copy(code, def, old, inst.origin);
            // If no other source names the old value, it can die at the copy, which then vanishes.
            let srcs = inst.srcs.map(|source| if source == old && old.class == def.class { def } else { source });
            code.insts.push(Inst { srcs, ..*inst }.tied_to(def));
        }
    }
}

/// A constant stands for each of its words.
fn word_of(operand: Operand, at: usize) -> Operand {
    operand.part(if operand.is_register() { at } else { 0 }, 1)
}

fn push_copy(code: &mut Code, to: Operand, from: Operand, origin: u32) {
    if to.words == 1 || (to.class, to.words) == (Class::Scalar, 2) {
        return code.insts.push(Inst::copy(to, from).at(origin));
    }
    code.insts.extend(to.each_word().enumerate().map(|(at, word)| Inst::copy(word, word_of(from, at)).at(origin)));
}

fn push_undefined(code: &mut Code, value: Operand, origin: u32) {
    code.insts.extend(value.each_word().map(|word| Inst::pseudo(Kind::Undefined, word, []).at(origin)));
}
