//! The machine IR: AMD instructions on virtual registers, from selection until emission.
//!
//! - A *value* is 1 to 32 words, and each word is a [`Reg`]. An operand names a whole value or a slice of it, so taking
//!   a tuple apart needs no instruction. [`Kind::Collect`] puts one together.
//! - Blocks have two kinds of edge. *Lane edges* are the steps that one lane can take, and vector values follow them.
//!   *Wave edges* are the branches, which run both sides of a divergent `if`, and all other values follow those.
//! - Blocks lie in program order. Only a loop's last block has an edge backwards, to its header, so a loop is a range.
//! - A register holds nothing before its first write in program order, even in a loop's later iterations. What must go
//!   round a loop is a parameter of its header. A value that follows wave edges is not read outside its loop.
//! - SCC never outlives its block. When lanes enter a loop, or pass arguments, EXEC holds just those lanes.
//!
//! The passes take the code through each [`Form`] in turn. [`verify`] checks the rules of each, and every form prints
//! and parses.

mod block;
mod flow;
mod ids;
mod inst;
mod mask_ops;
mod operand;
mod text;
mod verify;

use std::ops::Range;

use index_vec::IndexVec;
use wavelane_isa::{Target, Wave};

pub use block::{Arg, Block, LaneExit, Param, WaveExit};
pub use flow::{Dominance, Edges, Flow};
pub use ids::{BlockId, Reg};
pub use inst::{Constraints, Inst, Kind};
pub use mask_ops::MaskOps;
pub use operand::{Class, MAX_WORDS, Operand};
pub use text::ParseError;
pub use verify::verify;

use crate::finish::LaunchNeeds;

/// The scalar register number that stands for VCC.
pub const VCC: u8 = 106;

/// How far the code has come.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Form {
    /// Each value has one definition, which dominates its uses. An instruction may have sources that no encoding takes.
    Ssa,
    /// Still SSA. Each instruction can be encoded, once its [`Constraints`] are met.
    Legal,
    /// Still SSA, and in its final order.
    Scheduled,
    /// Copies of single words have replaced block parameters and `Collect`, so variables have several writes.
    OutOfSsa,
    /// Each register has its place.
    Allocated,
    /// The copies within one place are gone, so only places still connect a use with its definition.
    Physical,
}

/// What is known about one word of a value.
#[derive(Clone, Copy, Debug)]
pub struct RegInfo {
    pub class: Class,
    /// Its position in the value.
    pub index: u8,
    /// The length of the value.
    pub words: u8,
    /// It may be written more than once: it was a block parameter or a tied result.
    pub is_variable: bool,
    /// It is a lane mask, for which VCC gives shorter encodings.
    pub prefers_vcc: bool,
}

/// How many VGPRs a kernel may use, which decides how many waves fit on a SIMD.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Vgprs {
    /// With more, a workgroup would not fit, or the caller's limit would be passed.
    pub limit: u32,
    /// The allocator spills to reach this, unless no spilling can.
    pub goal: u32,
    /// This many cost no occupancy, so they may as well be used to go faster.
    pub planned: u32,
}

impl Vgprs {
    /// No limit, and a plan for as many waves as can be.
    pub fn of(target: &Target, wave: Wave) -> Self {
        Self { limit: Target::VGPRS, goal: Target::VGPRS, planned: target.vgprs_for_waves(wave, target.max_waves) }
    }
}

#[derive(Clone, Debug)]
pub struct Code {
    pub target: &'static Target,
    pub wave: Wave,
    pub form: Form,
    pub launch: LaunchNeeds,
    pub vgprs: Vgprs,
    /// How many VGPRs hold local arrays, and once allocated, the first of them.
    pub array_words: u32,
    pub array_vgpr: u32,
    /// Each lane's scratch memory for local arrays. Spill slots come after it.
    pub private_bytes: u32,
    pub blocks: IndexVec<BlockId, Block>,
    pub insts: Vec<Inst>,
    pub params: Vec<Param>,
    pub args: Vec<Arg>,
    pub regs: IndexVec<Reg, RegInfo>,
    /// Once allocated, the number of each register's SGPR or VGPR.
    pub places: IndexVec<Reg, u8>,
    /// Once allocated, the first of the VGPRs whose lanes are the scalar spill slots.
    pub spill_vgpr: u32,
}

impl Default for Code {
    fn default() -> Self {
        let target = &Target::all()[0];
        Self {
            target,
            wave: target.default_wave(),
            form: Form::Ssa,
            launch: LaunchNeeds::default(),
            vgprs: Vgprs::of(target, target.default_wave()),
            array_words: 0,
            array_vgpr: 0,
            private_bytes: 0,
            blocks: IndexVec::new(),
            insts: Vec::new(),
            params: Vec::new(),
            args: Vec::new(),
            regs: IndexVec::new(),
            places: IndexVec::new(),
            spill_vgpr: 0,
        }
    }
}

fn indices(range: &Range<u32>) -> Range<usize> {
    range.start as usize..range.end as usize
}

fn push_to_run<T>(pool: &mut Vec<T>, run: &mut Range<u32>, item: T) {
    let next = pool.len() as u32;
    debug_assert!(run.start == run.end || run.end == next);
    *run = next - run.len() as u32..next + 1;
    pool.push(item);
}

impl Code {
    /// Empties the code, and keeps its memory.
    pub fn reset(&mut self, target: &'static Target, wave: Wave) {
        (self.target, self.wave, self.form, self.spill_vgpr) = (target, wave, Form::Ssa, 0);
        self.blocks.clear();
        self.insts.clear();
        self.params.clear();
        self.args.clear();
        self.regs.clear();
        self.places.clear();
    }

    #[inline]
    pub fn new_value(&mut self, class: Class, words: usize) -> Operand {
        let info = RegInfo { class, index: 0, words: words as u8, is_variable: false, prefers_vcc: false };
        let first = self.regs.push(info);
        if words > 1 {
            self.regs.extend((1..info.words).map(|index| RegInfo { index, ..info }));
        }
        Operand::register(class, first, words)
    }

    /// Makes one value of this one and the next, which must be as long.
    pub fn fuse_with_next(&mut self, value: Operand) -> Operand {
        let both = value.part(0, 2 * usize::from(value.words));
        for (index, reg) in (0..).zip(both.regs()) {
            (self.regs[reg].index, self.regs[reg].words) = (index, both.words);
        }
        both
    }

    /// The value of which `operand` is a slice.
    pub fn value_of(&self, operand: Operand) -> Operand {
        let RegInfo { class, index, words, .. } = self.regs[operand.reg()];
        Operand::register(class, operand.reg() - usize::from(index), words.into())
    }

    /// The first register of its value, and whether an odd number of words lie between them.
    #[inline]
    pub fn in_value(&self, reg: Reg) -> (Reg, bool) {
        let index = self.regs[reg].index;
        (reg - index.into(), index % 2 == 1)
    }

    /// Whether two vector instructions can issue as one VOPD.
    pub fn issues_pairs(&self) -> bool {
        self.target.dual_issue && self.wave == Wave::W32
    }

    #[inline]
    pub fn mark(&mut self, operand: Operand, mark: impl Fn(&mut RegInfo)) {
        if operand.is_register() {
            operand.each_reg(|reg| mark(&mut self.regs[reg]));
        }
    }

    /// Whether the operands are equal, or have been allocated to the same registers.
    #[inline]
    pub fn is_same_place(&self, a: Operand, b: Operand) -> bool {
        let are_placed = self.form >= Form::Allocated && a.is_register() && (a.class, a.words) == (b.class, b.words);
        a == b || (are_placed && self.places[a.reg()] == self.places[b.reg()])
    }

    /// A tuple of this class and length starts at a multiple of the result.
    #[inline]
    pub fn alignment(&self, class: Class, words: usize) -> usize {
        match (class, words) {
            (_, 1) => 1,
            (Class::Scalar, 2) => 2,
            (Class::Scalar, _) => 4,
            _ => self.target.vgpr_alignment as usize,
        }
    }

    #[inline]
    pub fn insts_of(&self, block: BlockId) -> &[Inst] {
        &self.insts[indices(&self.blocks[block].insts)]
    }

    #[inline]
    pub fn params_of(&self, block: BlockId) -> &[Param] {
        &self.params[indices(&self.blocks[block].params)]
    }

    /// The arguments that lanes pass as they leave a block.
    #[inline]
    pub fn args_of(&self, block: BlockId) -> &[Arg] {
        &self.args[indices(&self.blocks[block].args)]
    }

    /// A block's parameters must be added in one run.
    pub fn push_param(&mut self, block: BlockId, param: Param) {
        push_to_run(&mut self.params, &mut self.blocks[block].params, param);
    }

    /// So must its arguments.
    pub fn push_arg(&mut self, block: BlockId, arg: Arg) {
        push_to_run(&mut self.args, &mut self.blocks[block].args, arg);
    }

    /// Gives `rewrite` each block's instructions, for it to push their replacements. `spare` is a buffer to reuse.
    #[inline]
    pub fn rewrite(&mut self, spare: &mut Vec<Inst>, mut rewrite: impl FnMut(&mut Self, BlockId, &[Inst])) {
        std::mem::swap(&mut self.insts, spare);
        self.insts.clear();
        self.insts.reserve(spare.len());
        for block in self.blocks.indices() {
            let start = self.insts.len() as u32;
            rewrite(self, block, &spare[indices(&self.blocks[block].insts)]);
            self.blocks[block].insts = start..self.insts.len() as u32;
        }
    }

    /// Appends `insts`, but leaves it to `rewrite` to append each that `needs` it.
    #[inline]
    pub fn push_rewritten(
        &mut self,
        insts: &[Inst],
        needs: impl Fn(&Self, &Inst) -> bool,
        mut rewrite: impl FnMut(&mut Self, &Inst),
    ) {
        let mut copied = 0;
        for (at, inst) in insts.iter().enumerate() {
            if needs(self, inst) {
                self.insts.extend_from_slice(&insts[copied..at]);
                rewrite(self, inst);
                copied = at + 1;
            }
        }
        self.insts.extend_from_slice(&insts[copied..]);
    }

    /// Renumbers the blocks as `order` lists them, and drops the others, which nothing may name.
    pub fn lay_out(&mut self, order: &[BlockId]) {
        let mut numbers = index_vec::index_vec![BlockId::ENTRY; self.blocks.len()];
        for (number, &block) in order.iter().enumerate() {
            numbers[block] = BlockId::new(number);
        }
        self.blocks = order.iter().map(|&block| self.blocks[block].renumbered(|named| numbers[named])).collect();
    }
}
