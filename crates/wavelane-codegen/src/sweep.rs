//! Removes what nothing needs, in one backward walk: results, writes of SCC and EXEC, and branches over nothing.
//!
//! Selection leans on this. It emits each value in its plain form and every mask that a construct might need, then lets
//! the users pick. A second sweep, once copies have been coalesced, removes the masking round arms that became empty.

use wavelane_isa::{Flags, Op};

use crate::machine::{Class, Code, Inst, Kind, Operand};

#[derive(Clone, Copy)]
struct AtLabel {
    /// How many instructions that stay come after the label, or `u32::MAX` before the walk has reached it.
    followers: u32,
    exec_needed: bool,
}

#[derive(Default)]
pub struct Sweep {
    readers: Vec<u32>,
    labels: Vec<AtLabel>,
    /// The instructions that stay, last first, each with the `entries` between it and the one before in this list.
    kept: Vec<(u32, u32)>,
    /// How many branches land between here and the next instruction that stays.
    entries: u32,
}

impl Sweep {
    /// `vanishes` tells whether a copy's two sides have become one register.
    pub fn run(&mut self, code: &mut Code, vanishes: impl Fn(Operand, Operand) -> bool) {
        self.readers.clear();
        self.readers.extend(code.registers.iter().map(|register| u32::from(register.carried)));
        self.labels.clear();
        self.labels.resize(code.label_uses.len(), AtLabel { followers: u32::MAX, exec_needed: true });
        self.kept.clear();
        self.entries = 0;
        let (mut exec_needed, mut scc_needed) = (false, false);

        for at in (0..code.insts.len()).rev() {
            let inst = &code.insts[at];
            match inst.kind {
                Kind::Removed => continue,
                Kind::Label => {
                    self.labels[inst.label()] = AtLabel { followers: self.kept.len() as u32, exec_needed };
                    self.entries += code.label_uses[inst.label()];
                    continue;
                }
                Kind::Branch => {
                    let target = self.labels[inst.label()];
                    if target.followers == self.kept.len() as u32 {
                        code.label_uses[inst.label()] -= 1;
                        self.entries -= 1;
                        code.insts[at].kind = Kind::Removed;
                        continue;
                    }
                    scc_needed = inst.op.is(Flags::READS_SCC);
                    exec_needed = match inst.op {
                        Op::SBranch => target.exec_needed,
                        Op::SCbranchExecz | Op::SCbranchExecnz => true,
                        _ => exec_needed | target.exec_needed,
                    };
                    self.keep(at);
                    continue;
                }
                Kind::Narrow { .. } => exec_needed |= self.merge_with_next(code, at),
                Kind::Copy if inst.srcs[0].class == Class::Exec => exec_needed |= self.merge_with_next(code, at),
                _ => {}
            }

            let inst = &mut code.insts[at];
            let writes_scc = inst.op.is(Flags::WRITES_SCC) || inst.kind == Kind::ConstantAddress;
            let needed = self.is_read(inst.defs[0])
                || matches!(inst.kind, Kind::Effect | Kind::Barrier | Kind::Fence(_))
                || self.is_read(inst.defs[1])
                || (exec_needed && inst.writes_exec())
                || (scc_needed && writes_scc);
            if !needed {
                inst.kind = Kind::Removed;
                continue;
            }
            let readers = &mut self.readers[..];
            for source in inst.srcs.iter().filter(|source| source.is_virtual()) {
                source.each_register(|register| readers[register] += 1);
            }
            if inst.kind == Kind::Copy && vanishes(inst.defs[0], inst.srcs[0]) {
                inst.kind = Kind::Removed;
            } else if inst.kind != Kind::Undefined {
                scc_needed = (scc_needed && !writes_scc) || inst.op.is(Flags::READS_SCC);
                exec_needed = (exec_needed && !inst.writes_exec()) || inst.reads_exec();
                self.keep(at);
            }
        }
    }

    #[inline(always)]
    fn keep(&mut self, at: usize) {
        self.kept.push((at as u32, std::mem::take(&mut self.entries)));
    }

    #[inline(always)]
    fn is_read(&self, def: Operand) -> bool {
        let is_read = |register: usize| self.readers[register] != 0;
        def.is_virtual() && (is_read(def.value as usize) || def.registers().any(is_read))
    }

    /// Drops a write of EXEC that the instruction at `at` can do without, and says whether it did.
    fn merge_with_next(&mut self, code: &mut Code, at: usize) -> bool {
        let (Some(&(next_at, entries)), 0) = (self.kept.last(), self.entries) else { return false };
        let next_at = next_at as usize;
        let (inst, next) = (&code.insts[at], &code.insts[next_at]);
        let replacement = match inst.kind {
            Kind::Narrow { inverse } if next.kind == Kind::Flip => (inverse, Kind::Plain),
            Kind::Copy if restores(next, inst.defs[0]) => (inst.op, inst.kind),
            _ => return false,
        };
        let saved = next.srcs[0];
        if saved.is_virtual() {
            saved.each_register(|register| self.readers[register] -= 1);
        }
        (code.insts[at].op, code.insts[at].kind) = replacement;
        code.insts[next_at].kind = Kind::Removed;
        self.kept.pop();
        self.entries = entries;
        true
    }
}

fn restores(inst: &Inst, saved: Operand) -> bool {
    inst.kind == Kind::Copy && inst.defs[0].class == Class::Exec && inst.srcs[0] == saved
}
