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
        *(if class == Class::Scalar { &mut self.scalar } else { &mut self.vector }) += words;
    }
}

#[derive(Clone, Copy, Default)]
pub struct Life {
    /// The first position at which it is live, which is the one after its writer's.
    pub start: u32,
    /// The last. Where a jump or a later iteration reads it, that lies past its block or its loop.
    pub end: u32,
    loop_depth: u16,
    /// Saturates.
    uses: u16,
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
    /// The ends of the open loops.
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
        self.of.resize(code.regs.len(), Life::default());
        for block in code.blocks.indices() {
            let (insts, latch) = (code.blocks[block].insts.clone(), flow.latch(block));
            self.loop_ends.truncate(flow.loop_depth(block) as usize - usize::from(latch.is_some()));
            self.loop_ends.extend(latch.map(|latch| code.blocks[latch].insts.end));
            code.params_of(block).iter().for_each(|param| self.define(param.value, insts.start));
            for (at, inst) in insts.clone().zip(code.insts_of(block)) {
                inst.srcs.iter().for_each(|&source| self.read(source, at, 1));
                inst.defs.iter().for_each(|&def| self.define(def, at + 1));
            }
            code.args_of(block).iter().for_each(|arg| self.read(arg.from, insts.end, 2));
        }
    }

    /// The registers that an instruction writes, less those that only it reads.
    #[inline]
    pub fn growth(&self, inst: &Inst) -> Words {
        let mut growth = Words::default();
        for def in inst.defs.iter().filter(|def| def.is_register()) {
            growth.add(def.class, def.words.into());
        }
        for source in inst.srcs.iter().filter(|source| source.is_register()) {
            source.each_reg(|reg| growth.add(source.class, -i32::from(self[reg].has_one_use())));
        }
        growth
    }

    #[inline(always)]
    fn define(&mut self, def: Operand, start: u32) {
        if def.is_register() {
            let life = Life { start, end: start, loop_depth: self.loop_ends.len() as u16, uses: 0 };
            def.each_reg(|reg| self.of[reg] = life);
        }
    }

    #[inline(always)]
    fn read(&mut self, source: Operand, at: u32, uses: u16) {
        if source.is_register() {
            source.each_reg(|reg| {
                let life = &mut self.of[reg];
                let (end, uses) = self.loop_ends.get(usize::from(life.loop_depth)).map_or((at, uses), |&end| (end, 2));
                (life.end, life.uses) = (life.end.max(end), life.uses.saturating_add(uses));
            });
        }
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
        for (life, info) in lives.of.iter().zip(&code.regs).filter(|(life, _)| life.uses > 0) {
            let file = if info.class == Class::Scalar { &mut self.scalar } else { &mut self.vector };
            file[life.start as usize] += 1;
            // What a jump reads is not live in the next block.
            file[life.end as usize + usize::from(life.has_one_use())] -= 1;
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
