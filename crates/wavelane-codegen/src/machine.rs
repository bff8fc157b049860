//! Machine code on virtual registers, between selection and register allocation.
//!
//! A virtual register is one word, and a tuple is a run of consecutive ones, so each word has its own lifetime. The
//! code is not SSA: a `Param` is a register that several copies write.

use std::ops::Range;

use wavelane_isa::{Flags, Format, Modifiers, Op};

use crate::finish::{Fence, Label};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Class {
    Scalar,
    Vector,
    /// A VGPR that is written with all lanes on. It cannot share a register with a value that other lanes still hold.
    WholeWave,
    /// A VGPR whose lanes hold spilled SGPRs, by number.
    SpillLanes,
    Const,
    Exec,
    /// A result that nothing reads.
    Null,
    /// A trap temporary, by number.
    Ttmp,
    #[default]
    None,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Operand {
    /// The first register, or a constant's bits.
    pub value: u32,
    pub class: Class,
    pub words: u8,
}

impl Operand {
    pub const NONE: Self = Self::fixed(Class::None, 0);
    pub const EXEC: Self = Self::fixed(Class::Exec, 0);
    pub const ZERO: Self = Self::constant(0);
    pub const ONES: Self = Self::constant(u32::MAX);

    pub const fn fixed(class: Class, value: u32) -> Self {
        Self { value, class, words: 1 }
    }

    pub const fn constant(bits: u32) -> Self {
        Self::fixed(Class::Const, bits)
    }

    #[inline]
    pub fn is_virtual(self) -> bool {
        matches!(self.class, Class::Scalar | Class::Vector | Class::WholeWave)
    }

    #[inline]
    pub fn is_vector(self) -> bool {
        matches!(self.class, Class::Vector | Class::WholeWave)
    }

    #[inline]
    pub fn is_const(self) -> bool {
        self.class == Class::Const
    }

    #[inline]
    pub fn word(self, index: usize) -> Self {
        self.part(index, 1)
    }

    #[inline]
    pub fn part(self, first: usize, words: usize) -> Self {
        Self { value: self.value + first as u32, words: words as u8, ..self }
    }

    /// Nearly every operand is one word, for which this beats a loop.
    #[inline(always)]
    pub fn each_register(self, mut visit: impl FnMut(usize)) {
        visit(self.value as usize);
        if self.words > 1 {
            self.registers().skip(1).for_each(visit);
        }
    }

    #[inline]
    pub fn registers(self) -> Range<usize> {
        self.value as usize..self.value as usize + usize::from(self.words)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Plain,
    /// Also reads its first result, since it leaves some lanes or bits alone.
    Updates,
    /// A load or a store that must stay, whether or not its result is used.
    Effect,
    /// Switches off the lanes that fail a test. `inverse` would switch off the others.
    Narrow {
        inverse: Op,
    },
    /// After a `Narrow`, swaps the lanes that are on for those that it switched off.
    Flip,
    Copy,
    /// Starts a register's life with no instruction.
    Undefined,
    /// This and `Branch` keep their label in `mods.offset`.
    Label,
    Branch,
    ConstantAddress,
    Barrier,
    Fence(Fence),
    Removed,
}

#[derive(Clone, Copy, Debug)]
pub struct Inst {
    pub kind: Kind,
    pub op: Op,
    pub defs: [Operand; 2],
    pub srcs: [Operand; 4],
    pub mods: Modifiers,
    pub origin: u32,
}

impl Inst {
    #[inline]
    pub fn new<const N: usize>(op: Op, def: Operand, sources: [Operand; N]) -> Self {
        let mut srcs = [Operand::NONE; 4];
        srcs[..N].copy_from_slice(&sources);
        Self { kind: Kind::Plain, op, defs: [def, Operand::NONE], srcs, mods: Modifiers::NONE, origin: 0 }
    }

    #[inline]
    pub fn pseudo(kind: Kind, def: Operand) -> Self {
        Self::new(Op::SNop, def, []).of_kind(kind)
    }

    /// A vector copy moves one word; a scalar one may move a pair.
    #[inline]
    pub fn copy(to: Operand, from: Operand) -> Self {
        Self::new(if to.is_vector() { Op::VMovB32 } else { Op::SMovB32 }, to, [from]).of_kind(Kind::Copy)
    }

    #[inline]
    pub fn of_kind(self, kind: Kind) -> Self {
        Self { kind, ..self }
    }

    #[inline]
    pub fn with(self, mods: Modifiers) -> Self {
        Self { mods, ..self }
    }

    #[inline]
    pub fn label(&self) -> usize {
        self.mods.offset as usize
    }

    #[inline]
    pub fn writes_exec(&self) -> bool {
        self.defs[0].class == Class::Exec || self.op.is(Flags::WRITES_EXEC)
    }

    #[inline]
    pub fn reads_exec(&self) -> bool {
        let format = self.op.format();
        let scalar = format.is_salu() || matches!(format, Format::Sopp | Format::Smem);
        !scalar || self.srcs[0].class == Class::Exec || self.srcs[1].class == Class::Exec
    }
}

/// What the allocator must know about one virtual register.
#[derive(Clone, Copy, Debug, Default)]
pub struct Register {
    pub class: Class,
    /// Its place in the tuple that it was made in.
    pub index: u8,
    /// It takes part in a `Param`, so its lifetime is worth working out path by path.
    pub joins: bool,
    /// A later instruction in a loop writes it for an earlier one to read.
    pub carried: bool,
    /// A lane mask, for which VCC gives shorter encodings.
    pub prefers_vcc: bool,
    pub unspillable: bool,
    /// The register in which the launch leaves it.
    pub fixed: Option<u8>,
    /// Which word of the kernel's arguments it holds, so that it can be loaded again instead of spilled.
    pub argument: Option<u16>,
}

#[derive(Default)]
pub struct Code {
    pub insts: Vec<Inst>,
    pub registers: Vec<Register>,
    /// How many branches go to each label. Every block starts with a label.
    pub label_uses: Vec<u32>,
    /// The steps from block to block that one lane can take. The branches give those of the wave.
    pub lane_edges: Vec<(Label, Label)>,
    /// The address of the kernel's arguments.
    pub arguments: Operand,
}

impl Code {
    pub fn clear(&mut self) {
        self.insts.clear();
        self.registers.clear();
        self.label_uses.clear();
        self.lane_edges.clear();
    }

    #[inline]
    pub fn new_register(&mut self, class: Class, words: usize) -> Operand {
        let value = self.registers.len() as u32;
        self.registers.push(Register { class, ..Register::default() });
        for index in 1..words as u8 {
            self.registers.push(Register { class, index, ..Register::default() });
        }
        Operand { value, class, words: words as u8 }
    }

    pub fn new_label(&mut self) -> Label {
        self.label_uses.push(0);
        Label(self.label_uses.len() as u32 - 1)
    }

    #[inline]
    pub fn mark(&mut self, operand: Operand, mark: impl Fn(&mut Register)) {
        if operand.is_virtual() {
            operand.each_register(|register| mark(&mut self.registers[register]));
        }
    }
}
