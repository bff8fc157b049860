//! How many registers are live before each instruction. As for the allocator, a value lives from its definition to its
//! last use, or to the end of a loop that reads it.

use std::ops::Range;

use index_vec::IndexVec;

use crate::machine::{Class, Code, Flow, Inst, Operand, Reg};

/// A number of registers of each file.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Words {
    pub vector: i32,
    pub scalar: i32,
}

impl Words {
    #[inline]
    pub fn add(&mut self, class: Class, words: i32) {
        let scalar = words * i32::from(class == Class::Scalar);
        (self.scalar, self.vector) = (self.scalar + scalar, self.vector + words - scalar);
    }
}

#[derive(Clone, Copy, Default)]
pub struct Life {
    /// The first position at which it is live, which is the one after its writer's.
    pub start: u32,
    /// The last. Where a jump or a later iteration reads it, that lies past its block or its loop.
    pub end: u32,
    loop_depth: u16,
    /// Exact up to one. A use in a loop that it was not written in counts as several.
    uses: u8,
    class: Class,
}

impl Life {
    #[inline]
    pub fn has_one_use(self) -> bool {
        self.uses == 1
    }
}

#[derive(Default)]
pub struct Lives {
    of: IndexVec<Reg, Life>,
    /// The ends of the open loops, and then a zero.
    loop_ends: Vec<u32>,
}

impl std::ops::Index<Reg> for Lives {
    type Output = Life;

    #[inline]
    fn index(&self, reg: Reg) -> &Life {
        &self.of[reg]
    }
}

impl Lives {
    pub fn compute(&mut self, code: &Code, flow: &Flow) {
        self.of.clear();
        self.of.resize(code.regs.len() + Inst::STAND_INS, Life::default());
        for block in code.blocks.indices() {
            let (insts, latch) = (code.blocks[block].insts.clone(), flow.latch(block));
            self.loop_ends.truncate(flow.loop_depth(block) as usize - usize::from(latch.is_some()));
            self.loop_ends.extend(latch.map(|latch| code.blocks[latch].insts.end).into_iter().chain([0]));
            code.params_of(block).iter().for_each(|param| self.define(param.value, insts.start));
            for (at, inst) in insts.clone().zip(code.insts_of(block)) {
                inst.each_read(code.regs.next_idx(), |reg| self.read(reg, at, 1));
                inst.defs.iter().for_each(|&def| self.define(def, at + 1));
            }
            for arg in code.args_of(block).iter().filter(|arg| arg.from.is_register()) {
                arg.from.each_reg(|reg| self.read(reg, insts.end, 2));
            }
        }
        // The stand-ins for sources that are no registers must count as unused.
        self.of.raw[code.regs.len()..].fill(Life::default());
    }

    /// The registers that an instruction writes, less those that only it reads.
    #[inline(always)]
    pub fn growth(&self, inst: &Inst) -> Words {
        let mut growth = Words::default();
        for def in inst.defs.iter().filter(|def| def.is_register()) {
            growth.add(def.class, def.words.into());
        }
        let stand_ins = self.of.next_idx() - Inst::STAND_INS;
        inst.each_read(stand_ins, |reg| growth.add(self[reg].class, -i32::from(self[reg].has_one_use())));
        growth
    }

    #[inline(always)]
    fn define(&mut self, def: Operand, start: u32) {
        if def.is_register() {
            let life =
                Life { start, end: start, loop_depth: self.loop_ends.len() as u16 - 1, uses: 0, class: def.class };
            def.each_reg(|reg| self.of[reg] = life);
        }
    }

    #[inline(always)]
    fn read(&mut self, reg: Reg, at: u32, uses: u8) {
        let life = &mut self.of[reg];
        let loop_end = self.loop_ends[usize::from(life.loop_depth).min(self.loop_ends.len() - 1)];
        (life.end, life.uses) = (life.end.max(at).max(loop_end), life.uses.min(2) + uses + u8::from(loop_end > 0));
    }
}

#[derive(Default)]
pub struct Pressure {
    pub vector: Vec<i32>,
    pub scalar: Vec<i32>,
}

impl Pressure {
    pub fn compute(&mut self, code: &Code, lives: &Lives) {
        for file in [&mut self.vector, &mut self.scalar] {
            file.clear();
            file.resize(code.insts.len() + 2, 0);
        }
        let mut files = [&mut self.vector[..], &mut self.scalar[..]];
        for life in &lives.of {
            let (file, words) = (&mut files[usize::from(life.class == Class::Scalar)], i32::from(life.uses > 0));
            file[life.start as usize] += words;
            // What a jump reads is not live in the next block.
            file[life.end as usize + usize::from(life.has_one_use())] -= words;
        }
        let mut live = Words::default();
        for (vector, scalar) in self.vector.iter_mut().zip(&mut self.scalar) {
            live = Words { vector: live.vector + *vector, scalar: live.scalar + *scalar };
            (*vector, *scalar) = (live.vector, live.scalar);
        }
        if let Some(extent) = code.array_extent() {
            self.add(extent, Words { vector: code.array_words as i32, scalar: 0 });
        }
    }

    /// The most VGPRs that are live at once.
    pub fn highest(&self) -> u32 {
        self.vector.iter().fold(0, |highest, &live| highest.max(live)) as u32
    }

    /// Whether `more` registers could be live at all the positions.
    #[inline]
    pub fn has_room(&self, positions: Range<u32>, more: Words, limits: Words) -> bool {
        let positions = positions.start as usize..positions.end as usize;
        let fits =
            |file: &[i32], more, limit| more <= 0 || file[positions.clone()].iter().all(|live| live + more <= limit);
        fits(&self.vector, more.vector, limits.vector) && fits(&self.scalar, more.scalar, limits.scalar)
    }

    #[inline]
    pub fn add(&mut self, positions: Range<u32>, more: Words) {
        let positions = positions.start as usize..positions.end as usize;
        for (file, more) in [(&mut self.vector, more.vector), (&mut self.scalar, more.scalar)] {
            if more != 0 {
                file[positions.clone()].iter_mut().for_each(|live| *live += more);
            }
        }
    }
}
