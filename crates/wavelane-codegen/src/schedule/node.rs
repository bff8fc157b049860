//! What the scheduler needs to know of each instruction, beside its operands.

use std::ops::Range;

use wavelane_isa::{Flags, Format, Op, Rate};

use super::pressure::Lives;
use crate::machine::{BlockId, Class, Code, Flow, Inst, Kind, LaneExit, MaskOps, WaveExit};

/// Accesses to different spaces may pass each other.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Space {
    Global,
    Shared,
    Scratch,
    /// The VGPRs of local arrays.
    Arrays,
}

pub const SPACES: usize = 4;

#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(u8)]
pub enum Memory {
    Untouched,
    /// It passes any write on its way up. No write passes it, as two bindings may share a buffer.
    ReadsConstant,
    Reads(Space),
    /// A store, an atomic or a volatile load.
    Writes(Space),
    /// A barrier or a fence. One that waits for loads from global memory leaves them nothing to gain by passing it.
    Orders {
        waits_for_loads: bool,
    },
}

/// Where an instruction stands: at its own position, or ahead of another's. Those ahead of one stand in levels, so that
/// a load comes after the loads that its address needs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Place(pub u32);

impl Place {
    const LEVELS: u32 = 16;

    pub fn ahead_of(position: u32) -> Self {
        Self(position * Self::LEVELS)
    }

    pub fn at(position: u32) -> Self {
        Self(position * Self::LEVELS + Self::LEVELS - 1)
    }

    pub fn position(self) -> u32 {
        self.0 / Self::LEVELS
    }

    pub fn next(self) -> Self {
        Self(self.0 + 1 + u32::from(self.0 % Self::LEVELS == Self::LEVELS - 2))
    }
}

#[derive(Clone, Copy)]
pub struct Node {
    pub place: Place,
    /// An instruction that it should not pass: the last to read the loop parameter that its result replaces. Without
    /// one, it is its own position.
    pub follows: u32,
    /// When its result can be read, once it has been issued.
    pub done: u32,
    /// `None` if it needs no instruction.
    pub rate: Option<Rate>,
    pub memory: Memory,
    pub reads_scc: bool,
    pub writes_scc: bool,
    /// Something later reads what SCC holds after it.
    pub keeps_scc: bool,
    pub is_in_region: bool,
    /// Its slot, while it is in the window.
    pub slot: Option<u8>,
}

impl Node {
    #[inline]
    fn of(inst: &Inst, at: u32) -> Self {
        let (to, from) = (inst.defs[0].class, inst.srcs[0].class);
        let arithmetic = Self {
            place: Place::at(at),
            follows: at,
            done: 0,
            rate: Some(inst.op.rate()),
            memory: Memory::Untouched,
            reads_scc: inst.op.is(Flags::READS_SCC),
            writes_scc: inst.writes_scc(),
            keeps_scc: false,
            is_in_region: true,
            slot: None,
        };
        let is_special = inst.op.is(Flags::LOAD.or(Flags::READS_M0).or(Flags::WRITES_EXEC));
        if matches!(inst.kind, Kind::Plain) && inst.defs[0].is_register() && !is_special {
            return arithmetic;
        }
        let rate = match inst.kind {
            Kind::Collect | Kind::Undefined => None,
            Kind::Copy if to == from => None,
            Kind::Copy if to != Class::Scalar => Some(Rate::Dual),
            Kind::Copy | Kind::ConstantAddress => Some(Rate::Scalar),
            _ => arithmetic.rate,
        };
        let writes_scc = arithmetic.writes_scc || inst.clobbers_scc();
        Self { rate, memory: memory(inst), writes_scc, is_in_region: !ends_region(inst), ..arithmetic }
    }

    /// Whether SCC is live just before it.
    #[inline]
    pub fn needs_scc(&self) -> bool {
        self.reads_scc || (self.keeps_scc && !self.writes_scc)
    }
}

#[inline]
fn memory(inst: &Inst) -> Memory {
    let space = || match inst.op.format() {
        Format::Ds => Space::Shared,
        Format::Scratch => Space::Scratch,
        _ => Space::Global,
    };
    match inst.kind {
        Kind::Barrier => Memory::Orders { waits_for_loads: false },
        Kind::Fence(fence) => Memory::Orders { waits_for_loads: fence.global },
        Kind::LoadArguments | Kind::Load { is_constant: true } => Memory::ReadsConstant,
        _ if inst.defs[0].class == Class::Array => Memory::Writes(Space::Arrays),
        _ if inst.srcs[0].class == Class::Array => Memory::Reads(Space::Arrays),
        Kind::Effect => Memory::Writes(space()),
        _ if inst.op.is(Flags::LOAD) => Memory::Reads(space()),
        _ => Memory::Untouched,
    }
}

/// Whether nothing may pass the instruction. A save of EXEC stays beside the write that it will be fused with.
#[inline]
fn ends_region(inst: &Inst) -> bool {
    inst.writes_exec()
        || matches!(inst.kind, Kind::Launch { .. } | Kind::Opaque)
        || (inst.kind, inst.srcs[0].class) == (Kind::Copy, Class::Exec)
}

/// A stretch of a block that may be reordered.
pub struct Region {
    pub insts: Range<u32>,
    pub is_in_loop: bool,
}

/// Makes a node of each instruction, and lists the regions that hold enough to reorder.
pub fn describe(code: &Code, flow: &Flow, lives: &Lives, nodes: &mut Vec<Node>, regions: &mut Vec<Region>) {
    nodes.clear();
    nodes.extend((0..).zip(&code.insts).map(|(at, inst)| Node::of(inst, at)));
    regions.clear();
    for (id, block) in code.blocks.iter_enumerated().rev() {
        let mut is_scc_live = matches!(block.wave, WaveExit::Branch(Op::SCbranchScc0 | Op::SCbranchScc1, _));
        // Beside its branch, this test may become part of it.
        let is_test = |inst: &Inst| is_scc_live && inst.op == MaskOps::of(code.wave).differs;
        let mut end = block.insts.end - u32::from(code.insts_of(id).last().is_some_and(is_test));
        let is_in_loop = flow.loop_depth(id) > 0;
        let mut close = |start: u32, end: u32| {
            regions.extend((start + 1 < end).then_some(Region { insts: start..end, is_in_loop }))
        };
        for at in block.insts.clone().rev() {
            let node = &mut nodes[at as usize];
            node.keeps_scc = is_scc_live;
            is_scc_live = node.needs_scc();
            if !node.is_in_region {
                close(at + 1, std::mem::replace(&mut end, at));
            }
        }
        close(block.insts.start, end);
        keep_params_coalesced(code, lives, id, nodes);
    }
    regions.reverse();
}

/// A loop's next value can share its parameter's register only if it is written after the parameter's last use.
fn keep_params_coalesced(code: &Code, lives: &Lives, block: BlockId, nodes: &mut [Node]) {
    if matches!(code.blocks[block].lanes, LaneExit::Jump(header) if header <= block) {
        for arg in code.args_of(block).iter().filter(|arg| arg.from.is_register()) {
            let (last_use, after_writer) = (lives[arg.to.reg()].end, lives[arg.from.reg()].start);
            if last_use + 1 < after_writer {
                nodes[after_writer as usize - 1].follows = last_use;
            }
        }
    }
}
