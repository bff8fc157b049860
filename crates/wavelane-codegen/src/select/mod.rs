//! Instruction selection: one walk from the IR to machine code in SSA form, with execution masks.
//!
//! Every value is emitted in its plain form. A user that can do better, such as an addition that takes in a shift,
//! looks through to the operands' operands, and the next pass drops what nothing reads. Sources that no encoding takes
//! are left to legalisation.

mod address;
mod arrays;
mod blocks;
mod boolean;
mod compare;
mod control;
mod convert;
mod descriptors;
mod emit;
mod float;
mod images;
mod integer;
mod launch;
mod masks;
mod matrix;
mod memory;
mod operands;
mod params;
mod plan;
mod reduce;
mod reuse;
mod shared_pairs;
mod shuffle;
mod small_floats;
mod vote;
mod wide;

pub use arrays::check_array_indices;
use wavelane_ir::{Divergence, Kernel, Op, Space, Ty, Value};
use wavelane_isa::{Target, Wave};

use crate::machine::{BlockId, Class, Code, MaskOps, Operand};
use blocks::Layout;
use control::Frame;
use launch::Launch;
use masks::Lanes;
use plan::Plan;
use reuse::Reuse;
use shuffle::Permute;

/// What became of an IR value.
#[derive(Clone, Copy, Default)]
struct Held {
    /// A `Tuple` has none: its words stay where they are until something needs them side by side.
    operand: Operand,
    /// The last instruction that was emitted for it.
    writer: u32,
    /// For a lane mask, the [`Lanes::id`] outside which its bits are clear.
    clear_outside: u32,
    /// Its instruction has taken in one of its operands'.
    fused: bool,
}

#[derive(Default)]
pub struct Selection {
    plan: Plan,
    held: Vec<Held>,
    frames: Vec<Frame>,
    reuse: Reuse,
    descriptors: Vec<descriptors::Loaded>,
    launch: Launch,
    layout: Layout,
    hoisted: Vec<Operand>,
    permutes: Vec<Permute>,
    singles: Vec<u32>,
}

struct Selector<'a> {
    kernel: &'a Kernel,
    divergence: &'a Divergence,
    plan: &'a Plan,
    target: &'static Target,
    wave: Wave,
    masks: &'static MaskOps,
    code: &'a mut Code,
    held: &'a mut [Held],
    frames: &'a mut Vec<Frame>,
    reuse: &'a mut Reuse,
    /// Those that were loaded lately, the oldest first.
    descriptors: &'a mut Vec<descriptors::Loaded>,
    launch: &'a mut Launch,
    layout: &'a mut Layout,
    hoisted: &'a mut Vec<Operand>,
    permutes: &'a mut Vec<Permute>,
    /// The positions of the latest accesses to shared memory that could take a second address.
    singles: &'a mut Vec<u32>,
    origin: u32,
    block: BlockId,
    lanes: Lanes,
    lane_ids: u32,
    /// The `Bool` that SCC holds.
    scc: Option<Value>,
    /// The class of new vector registers: `WholeWave` while all lanes are forced on.
    vector_class: Class,
}

impl Selection {
    /// Fills `code`, which must be empty.
    pub fn run(&mut self, kernel: &Kernel, divergence: &Divergence, code: &mut Code) {
        let (target, wave) = (code.target, code.wave);
        self.plan.run(kernel, divergence, target);
        self.held.clear();
        self.held.resize(kernel.insts.len(), Held::default());
        self.frames.clear();
        self.permutes.clear();
        self.singles.clear();
        self.reuse.clear();
        self.descriptors.clear();
        self.hoisted.clear();
        self.layout.start(code);
        code.launch = self.plan.needs;
        let mut selector = Selector {
            kernel,
            divergence,
            plan: &self.plan,
            target,
            wave,
            masks: MaskOps::of(wave),
            block: BlockId::ENTRY,
            code,
            held: &mut self.held,
            frames: &mut self.frames,
            reuse: &mut self.reuse,
            descriptors: &mut self.descriptors,
            launch: &mut self.launch,
            layout: &mut self.layout,
            hoisted: &mut self.hoisted,
            permutes: &mut self.permutes,
            singles: &mut self.singles,
            origin: 0,
            lanes: Lanes::at_launch(&kernel.interface),
            lane_ids: Lanes::FIRST_ID,
            scc: None,
            vector_class: Class::Vector,
        };
        selector.start_kernel();
        for (index, &origin) in kernel.origins.iter().enumerate() {
            selector.origin = origin;
            selector.select(Value(index as u32));
        }
        self.layout.finish(code);
    }
}

impl Selector<'_> {
    fn select(&mut self, value: Value) {
        let inst = self.kernel.inst(value);
        let [a, b, _] = inst.args;
        let result = match inst.op {
            Op::Block => return self.open_block(value),
            Op::Loop => return self.open_loop(value),
            Op::If => return self.open_if(value),
            Op::Else => return self.open_else(value),
            Op::End => return self.close(),
            Op::Jump => return self.jump(value),
            Op::Bundle => self.side_by_side(value),
            Op::Param | Op::Tuple => return,
            Op::Const | Op::Undef => return self.define_constant(value),
            Op::Store(access) if access.space == Space::Registers => return self.store_to_array(value),
            Op::Store(access) => return self.store(value, access),
            Op::Barrier => return self.barrier(),
            Op::Fence(fence) => return self.fence(fence),
            Op::Early(_) => unreachable!("the optimiser expands early operations"),

            Op::Extract => self.extract(a, inst.imm),
            Op::Argument => self.argument(inst.imm),
            Op::ArgumentAddress => self.launch.argument_address,
            Op::ConstantData => self.constant_data(),
            Op::WorkgroupId => self.workgroup_id(inst.imm as usize),
            Op::LocalId => self.local_id(inst.imm as usize),
            Op::FirstLocalId => self.first_local_id(inst.imm as usize),
            Op::LaneId => self.lane_id(),

            Op::And | Op::Or | Op::Xor | Op::Not | Op::Select if inst.ty == Ty::Bool => self.logic(value),
            Op::Compare(_) | Op::FloatCompare(..) => self.compare(value),
            Op::Select => self.choose(value),
            Op::Add | Op::Sub | Op::Shl | Op::ShrU | Op::ShrS if inst.ty == Ty::W2 => self.wide_integer(value),
            Op::Add | Op::Sub | Op::Mul | Op::MulHighU | Op::MulHighS => self.integer(value),
            Op::And | Op::Or | Op::Xor | Op::Not | Op::Shl | Op::ShrU | Op::ShrS => self.integer(value),
            Op::MinU | Op::MinS | Op::MaxU | Op::MaxS | Op::Dot4 { .. } | Op::PackHalves => self.integer(value),
            Op::BitFieldU | Op::BitFieldS | Op::BitSelect | Op::BitCount | Op::BitReverse => self.integer(value),
            Op::LeadingZeros | Op::TrailingZeros => self.integer(value),
            Op::Float(op, precision) => self.float(value, op, precision),
            Op::Convert { from, to } => self.convert(value, from, to),
            Op::PackFloat8(to) => self.pack_float8(value, to),
            Op::FloatDot { a, b, sum } => self.float_dot(value, [a, b, sum]),
            Op::Cube(part) => self.cube(value, part),
            Op::MatrixMulAdd(tile) => self.matrix_product(value, tile),

            Op::Load(access) if access.space == Space::Registers => self.load_from_array(value),
            Op::Load(access) => self.load(value, access),
            Op::Atomic(op, space, scope) => self.atomic(value, op, space, scope),
            Op::Image(op) => self.image(value, op),

            Op::Ballot => self.active_mask(a),
            Op::InverseBallot => self.inverse_ballot(a),
            Op::CountBelow => self.count_below(a),
            Op::Any => self.any(value),
            Op::ReadFirst => self.read_first(value),
            Op::Shuffle => self.shuffle(a, b),
            Op::Reduce(reduction) => self.reduce(a, reduction, inst.imm),
            Op::InclusiveScan(reduction) => self.scan(a, reduction, false),
            Op::ExclusiveScan(reduction) => self.scan(a, reduction, true),
        };
        let result = if result.is_vector() && self.plan.is_scalar(value) { self.in_sgprs(result) } else { result };
        let held = &mut self.held[value.index()];
        (held.operand, held.writer) = (result, self.code.insts.len() as u32 - 1);
    }

    fn define_constant(&mut self, value: Value) {
        let inst = self.kernel.inst(value);
        let bits = if inst.op == Op::Const { inst.imm } else { 0 };
        self.held[value.index()].operand =
            Operand::constant(if inst.ty == Ty::Bool { bits.wrapping_neg() } else { bits });
    }

    /// The operation and operands of `value`, if its only user may as well take it in.
    #[inline]
    fn sole(&self, value: Value) -> Option<(Op, [Value; 3])> {
        let inst = self.kernel.inst(value);
        (self.plan.uses(value) == 1 && !self.held[value.index()].fused).then_some((inst.op, inst.args))
    }
}
