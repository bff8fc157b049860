//! Removes what nothing needs, in one backward walk: results, parameters, writes of SCC and EXEC, and branches over
//! nothing.
//!
//! Selection leans on this. It emits each value in its plain form and every mask that a construct might need, then lets
//! the users pick. The pass runs again after allocation, where it removes the copies that have been coalesced, and then
//! the masking round the sides of a branch that this has left empty.

use index_vec::IndexVec;
use wavelane_isa::{Flags, Op};

use crate::machine::{BlockId, Class, Code, Form, Inst, Kind, LaneExit, Operand, Reg, WaveExit};

#[derive(Clone, Copy)]
struct BlockState {
    /// How many things that stay come after its start, once the walk has got there.
    followers: Option<u32>,
    needs_exec: bool,
    /// How many branches that stay go to it.
    branches: u32,
    /// A block with scalar parameters has this as its fork, so code will be added at its end.
    is_fork: bool,
}

/// A write of EXEC that stays so far.
#[derive(Clone, Copy)]
struct MaskWrite {
    at: u32,
    /// How many things that stay come after it.
    followers: u32,
    /// How many branches land between it and the next thing that stays.
    entries: u32,
}

#[derive(Default)]
pub struct DeadCode {
    readers: IndexVec<Reg, u32>,
    blocks: IndexVec<BlockId, BlockState>,
    /// How many things stay so far: instructions, branches, and the arguments of jumps.
    kept: u32,
    /// Last first, as are the instructions that go.
    mask_writes: Vec<MaskWrite>,
    dropped: Vec<u32>,
    /// How many branches land between here and the next thing that stays.
    entries: u32,
    needs_exec: bool,
    needs_scc: bool,
    open_loops: Vec<BlockId>,
}

impl DeadCode {
    pub fn run(&mut self, code: &mut Code) {
        self.readers.clear();
        self.readers.resize(code.regs.len() + Inst::STAND_INS, 0);
        self.blocks.clear();
        self.blocks
            .resize(code.blocks.len(), BlockState { followers: None, needs_exec: true, branches: 0, is_fork: false });
        for target in code.blocks.iter().filter_map(|block| block.wave.target()) {
            self.blocks[target].branches += 1;
        }
        self.mask_writes.clear();
        self.dropped.clear();
        (self.kept, self.entries, self.needs_exec) = (0, 0, false);

        for block in code.blocks.indices().rev() {
            self.visit_wave_exit(code, block);
            self.visit_args(code, block);
            for at in code.blocks[block].insts.clone().rev() {
                if !self.keeps(code, at) {
                    self.dropped.push(at);
                }
            }
            self.visit_params(code, block);
            // The allocator may reload a value on the way into a loop.
            self.needs_exec |=
                self.open_loops.pop_if(|header| *header == block).is_some() && code.form < Form::Allocated;
            let state = &mut self.blocks[block];
            (state.followers, state.needs_exec) = (Some(self.kept), self.needs_exec);
            self.entries += state.branches;
        }
        self.compact(code);
        if code.form == Form::Allocated {
            code.form = Form::Physical;
        }
    }

    fn visit_wave_exit(&mut self, code: &mut Code, block: BlockId) {
        let exit = code.blocks[block].wave;
        self.needs_scc = false;
        if exit == WaveExit::End {
            self.needs_exec = false;
            self.keep();
        }
        let Some(target) = exit.target() else { return };
        let BlockState { followers, needs_exec, .. } = self.blocks[target];
        if followers == Some(self.kept) {
            self.blocks[target].branches -= 1;
            self.entries -= 1;
            // In SSA, a jump stays an edge, as the wave must follow the lanes to a block with scalar parameters.
            if exit.falls_through() || code.form >= Form::OutOfSsa {
                code.blocks[block].wave = WaveExit::Next;
            }
            return;
        }
        if target <= block {
            self.open_loops.push(target);
            // What reads these has not been seen yet.
            code.params_of(target).iter().for_each(|param| self.read(param.value));
        }
        (self.needs_scc, self.needs_exec) = match exit {
            WaveExit::Branch(Op::SCbranchExecz | Op::SCbranchExecnz, _) => (false, true),
            WaveExit::Branch(..) => (true, self.needs_exec || needs_exec),
            _ => (false, needs_exec),
        };
        self.keep();
    }

    fn visit_args(&mut self, code: &mut Code, block: BlockId) {
        let args = code.blocks[block].args.clone();
        let (mut end, mut becomes_code) = (args.start, self.blocks[block].is_fork);
        for at in args {
            let arg = code.args[at as usize];
            if self.is_read(arg.to) {
                code.args[end as usize] = arg;
                end += 1;
                becomes_code |= arg.from.class != Class::Undef || !arg.to.is_vector();
                self.needs_exec |=
                    arg.from.class == Class::Exec || (arg.to.is_vector() && arg.from.class != Class::Undef);
                self.read(arg.from);
            }
        }
        code.blocks[block].args.end = end;
        debug_assert!(!becomes_code || code.blocks[block].lanes != LaneExit::None);
        if becomes_code {
            self.keep();
        }
    }

    fn visit_params(&mut self, code: &mut Code, block: BlockId) {
        let params = code.blocks[block].params.clone();
        let mut end = params.start;
        for at in params {
            if self.is_read(code.params[at as usize].value) {
                code.params[end as usize] = code.params[at as usize];
                end += 1;
            }
        }
        code.blocks[block].params.end = end;
        let needs_fork = code.params_of(block).iter().any(|param| !param.value.is_vector());
        code.blocks[block].fork.take_if(|_| !needs_fork);
        if let Some(fork) = code.blocks[block].fork {
            self.blocks[fork].is_fork = true;
        }
    }

    #[inline(always)]
    fn keeps(&mut self, code: &mut Code, at: u32) -> bool {
        let inst = &code.insts[at as usize];
        let [def, carry] = inst.defs;
        let is_vector_operation =
            matches!(inst.kind, Kind::Plain) && (def.class, carry.class) == (Class::Vector, Class::None);
        if !(is_vector_operation && self.is_read(def)) {
            return self.keeps_other(code, at);
        }
        inst.each_read(code.regs.next_idx(), |reg| self.readers[reg] += 1);
        self.needs_exec = true;
        self.keep();
        true
    }

    #[inline(always)]
    fn keeps_other(&mut self, code: &mut Code, at: u32) -> bool {
        match code.insts[at as usize] {
            Inst { kind: Kind::Narrow { .. }, .. } => self.needs_exec |= self.merge_with_next(code, at),
            Inst { kind: Kind::Copy, srcs: [Operand::EXEC, ..], .. } => {
                self.needs_exec |= self.merge_with_next(code, at)
            }
            Inst { kind: Kind::Collect, .. } => self.drop_unread_parts(&mut code.insts[at as usize]),
            _ => {}
        }
        let inst = &code.insts[at as usize];
        let (def, writes_scc, writes_exec) = (inst.defs[0], inst.writes_scc(), inst.writes_exec());
        let is_needed = self.is_read(def)
            || matches!(inst.kind, Kind::Effect | Kind::Load { .. } | Kind::Barrier | Kind::Fence(_) | Kind::Opaque)
            || self.is_read(inst.defs[1])
            || (self.needs_exec && writes_exec)
            || (self.needs_scc && writes_scc)
            || matches!(def.class, Class::ScalarSlot | Class::VectorSlot | Class::Array)
            || (!self.open_loops.is_empty() && def.is_register() && code.regs[def.reg()].is_variable);
        if !is_needed {
            return false;
        }
        inst.each_read(code.regs.next_idx(), |reg| self.readers[reg] += 1);
        if code.form == Form::Allocated && vanishes(code, inst) {
            return false;
        }
        self.needs_scc = (self.needs_scc && !writes_scc) || inst.op.is(Flags::READS_SCC);
        self.needs_exec = (self.needs_exec && !writes_exec) || inst.reads_exec();
        if writes_exec {
            self.mask_writes.push(MaskWrite { at, followers: self.kept, entries: self.entries });
        }
        self.keep();
        true
    }

    fn drop_unread_parts(&self, collect: &mut Inst) {
        let mut first = 0;
        for part in collect.srcs.iter_mut().filter(|part| **part != Operand::NONE) {
            let words = part.words.into();
            if !self.is_read(collect.defs[0].part(first, words)) {
                *part = Operand::NULL.part(0, words);
            }
            first += words;
        }
    }

    #[inline(always)]
    fn keep(&mut self) {
        (self.kept, self.entries) = (self.kept + 1, 0);
    }

    #[inline(always)]
    fn read(&mut self, source: Operand) {
        if source.is_register() {
            source.each_reg(|reg| self.readers[reg] += 1);
        }
    }

    #[inline(always)]
    fn is_read(&self, def: Operand) -> bool {
        def.is_register()
            && (self.readers[def.reg()] != 0 || def.words > 1 && def.regs().any(|reg| self.readers[reg] != 0))
    }

    /// Drops a write of EXEC that the instruction at `at` can do without, and says whether it did.
    fn merge_with_next(&mut self, code: &mut Code, at: u32) -> bool {
        let is_next = |write: &&MaskWrite| write.followers + 1 == self.kept && self.entries == 0;
        let Some(&write) = self.mask_writes.last().filter(is_next) else { return false };
        let (next, inst) = (code.insts[write.at as usize], &mut code.insts[at as usize]);
        match inst.kind {
            Kind::Narrow { inverse } if next.kind == Kind::Flip => (inst.op, inst.kind) = (inverse, Kind::Plain),
            Kind::Copy if next.kind == Kind::Copy && (next.defs[0], next.srcs[0]) == (Operand::EXEC, inst.defs[0]) => {}
            _ => return false,
        }
        if next.srcs[0].is_register() {
            next.srcs[0].each_reg(|reg| self.readers[reg] -= 1);
        }
        self.mask_writes.pop();
        self.dropped.insert(self.dropped.partition_point(|&other| other > write.at), write.at);
        (self.kept, self.entries) = (write.followers, write.entries);
        true
    }

    fn compact(&self, code: &mut Code) {
        let (mut gaps, mut before) = (self.dropped.iter().rev().peekable(), 0);
        for block in &mut code.blocks {
            block.insts.start -= before;
            while gaps.next_if(|&&gap| gap < block.insts.end).is_some() {
                before += 1;
            }
            block.insts.end -= before;
        }
        let ends = self.dropped.iter().rev().skip(1).map(|&gap| gap as usize).chain([code.insts.len()]);
        for (earlier, (&gap, end)) in self.dropped.iter().rev().zip(ends).enumerate() {
            code.insts.copy_within(gap as usize + 1..end, gap as usize - earlier);
        }
        code.insts.truncate(code.insts.len() - self.dropped.len());
    }
}

/// Whether an allocated instruction needs no code.
#[inline]
fn vanishes(code: &Code, inst: &Inst) -> bool {
    match inst.kind {
        Kind::Undefined | Kind::Launch { .. } => true,
        Kind::Copy | Kind::Move => code.is_same_place(inst.defs[0], inst.srcs[0]),
        _ => false,
    }
}
