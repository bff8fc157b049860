//! Loads, stores, atomics and their ordering.

use wavelane_ir::{self as ir, Access, AtomicOp, Coherence, Space, Ty, Value};
use wavelane_isa::Op::{self, *};
use wavelane_isa::Scope;

use super::Selector;
use super::address::Address;
use crate::finish::Fence;
use crate::machine::{Class, Inst, Kind, Operand};

const NO_DATA: [Operand; 2] = [Operand::NONE; 2];

/// For global, shared and private memory.
fn by_space(space: Space, ops: [Op; 3]) -> Op {
    ops[space as usize]
}

fn load_op(space: Space, bytes: u8) -> Op {
    let ops = match bytes {
        1 => [GlobalLoadU8, DsLoadU8, ScratchLoadU8],
        2 => [GlobalLoadU16, DsLoadU16, ScratchLoadU16],
        4 => [GlobalLoadB32, DsLoadB32, ScratchLoadB32],
        8 => [GlobalLoadB64, DsLoadB64, ScratchLoadB64],
        12 => [GlobalLoadB96, DsLoadB96, ScratchLoadB96],
        _ => [GlobalLoadB128, DsLoadB128, ScratchLoadB128],
    };
    by_space(space, ops)
}

fn store_op(space: Space, bytes: u8, from_upper_half: bool) -> Op {
    let ops = match bytes {
        1 if from_upper_half => [GlobalStoreD16HiB8, DsStoreB8D16Hi, ScratchStoreD16HiB8],
        2 if from_upper_half => [GlobalStoreD16HiB16, DsStoreB16D16Hi, ScratchStoreD16HiB16],
        1 => [GlobalStoreB8, DsStoreB8, ScratchStoreB8],
        2 => [GlobalStoreB16, DsStoreB16, ScratchStoreB16],
        4 => [GlobalStoreB32, DsStoreB32, ScratchStoreB32],
        8 => [GlobalStoreB64, DsStoreB64, ScratchStoreB64],
        12 => [GlobalStoreB96, DsStoreB96, ScratchStoreB96],
        _ => [GlobalStoreB128, DsStoreB128, ScratchStoreB128],
    };
    by_space(space, ops)
}

/// For one word and for two: in global memory, in shared memory, and there without a result.
fn atomic_ops(op: AtomicOp) -> [[Op; 3]; 2] {
    match op {
        AtomicOp::Exchange => [
            [GlobalAtomicSwapB32, DsStorexchgRtnB32, DsStorexchgRtnB32],
            [GlobalAtomicSwapB64, DsStorexchgRtnB64, DsStorexchgRtnB64],
        ],
        AtomicOp::CompareExchange => [
            [GlobalAtomicCmpswapB32, DsCmpstoreRtnB32, DsCmpstoreB32],
            [GlobalAtomicCmpswapB64, DsCmpstoreRtnB64, DsCmpstoreB64],
        ],
        AtomicOp::Add => [[GlobalAtomicAddU32, DsAddRtnU32, DsAddU32], [GlobalAtomicAddU64, DsAddRtnU64, DsAddU64]],
        AtomicOp::Sub => [[GlobalAtomicSubU32, DsSubRtnU32, DsSubU32], [GlobalAtomicSubU64, DsSubRtnU64, DsSubU64]],
        AtomicOp::MinU => [[GlobalAtomicMinU32, DsMinRtnU32, DsMinU32], [GlobalAtomicMinU64, DsMinRtnU64, DsMinU64]],
        AtomicOp::MinS => [[GlobalAtomicMinI32, DsMinRtnI32, DsMinI32], [GlobalAtomicMinI64, DsMinRtnI64, DsMinI64]],
        AtomicOp::MaxU => [[GlobalAtomicMaxU32, DsMaxRtnU32, DsMaxU32], [GlobalAtomicMaxU64, DsMaxRtnU64, DsMaxU64]],
        AtomicOp::MaxS => [[GlobalAtomicMaxI32, DsMaxRtnI32, DsMaxI32], [GlobalAtomicMaxI64, DsMaxRtnI64, DsMaxI64]],
        AtomicOp::And => [[GlobalAtomicAndB32, DsAndRtnB32, DsAndB32], [GlobalAtomicAndB64, DsAndRtnB64, DsAndB64]],
        AtomicOp::Or => [[GlobalAtomicOrB32, DsOrRtnB32, DsOrB32], [GlobalAtomicOrB64, DsOrRtnB64, DsOrB64]],
        AtomicOp::Xor => [[GlobalAtomicXorB32, DsXorRtnB32, DsXorB32], [GlobalAtomicXorB64, DsXorRtnB64, DsXorB64]],
        AtomicOp::AddF32 => [[GlobalAtomicAddF32, DsAddRtnF32, DsAddF32], [GlobalAtomicAddF64, DsAddRtnF64, DsAddF64]],
    }
}

fn machine_scope(scope: ir::Scope) -> Scope {
    match scope {
        ir::Scope::Subgroup => Scope::Wave,
        ir::Scope::Workgroup => Scope::Workgroup,
        ir::Scope::Device => Scope::Device,
    }
}

/// One instruction's share of an access.
#[derive(Clone, Copy)]
struct Piece {
    skip: u8,
    bytes: u8,
    /// Two elements in shared memory, since they lack the alignment to go as one.
    is_pair: bool,
}

impl Piece {
    fn all(access: Access) -> impl Iterator<Item = Self> {
        let Access { bytes, align, space, .. } = access;
        let is_whole = space != Space::Shared || align >= bytes.next_power_of_two();
        let size = if is_whole || (bytes, align) == (16, 8) { bytes } else { 8 };
        (0..bytes).step_by(size.into()).map(move |skip| {
            let bytes = size.min(bytes - skip);
            Self { skip, bytes, is_pair: !is_whole && bytes > align }
        })
    }

    fn words(self) -> std::ops::Range<usize> {
        usize::from(self.skip / 4)..usize::from((self.skip + self.bytes).div_ceil(4))
    }
}

impl Selector<'_> {
    fn piece_address(&mut self, value: Value, access: Access, piece: Piece) -> Address {
        match access.space {
            Space::Shared if piece.is_pair => self.shared_pair_address(value, piece.skip, piece.bytes / 2),
            Space::Shared => self.shared_address(value, piece.skip),
            space => self.address(value, space),
        }
    }

    fn push_access(&mut self, mut inst: Inst, access: Access) {
        // Later addresses may rest on an access to a buffer being in range, so it must happen.
        match access.coherence {
            Coherence::Device => inst.kind = Kind::Effect,
            coherence if access.space == Space::Global && inst.kind == Kind::Plain => {
                inst.kind = Kind::Load { is_constant: coherence == Coherence::Constant };
            }
            _ => {}
        }
        if access.coherence == Coherence::Device && access.space == Space::Global {
            inst.mods.cache = self.target.cache(inst.op, Scope::Device);
        }
        self.push(inst);
    }

    pub(super) fn load(&mut self, value: Value, access: Access) -> Operand {
        let words = usize::from(access.bytes.div_ceil(4));
        if self.plan.is_on_salu(value) {
            return self.load_constant(value, access, words);
        }
        let (mut parts, mut count) = ([Operand::NONE; 2], 0);
        for piece in Piece::all(access) {
            let op = match piece {
                Piece { is_pair: true, bytes: 8, .. } => DsLoad2addrB32,
                Piece { is_pair: true, .. } => DsLoad2addrB64,
                _ => load_op(access.space, piece.bytes),
            };
            let load = self.piece_address(value, access, piece).instruction(op, Operand::NONE, NO_DATA);
            if (access.space, access.coherence) == (Space::Shared, Coherence::Plain) {
                parts[count] = self.push_shared_load(load, piece.words().len());
            } else {
                parts[count] = self.new_vector(piece.words().len());
                self.push_access(Inst { defs: [parts[count], Operand::NONE], ..load }, access);
            }
            count += 1;
        }
        self.collect(Class::Vector, &parts[..count])
    }

    fn load_constant(&mut self, value: Value, access: Access, words: usize) -> Operand {
        let pieces: &[(Op, u8)] = match words {
            1 => &[(SLoadB32, 0)],
            2 => &[(SLoadB64, 0)],
            3 if self.target.has(SLoadB96) => &[(SLoadB96, 0)],
            3 => &[(SLoadB64, 0), (SLoadB32, 2)],
            _ => &[(SLoadB128, 0)],
        };
        let mut parts = [Operand::NONE; 2];
        for (part, &(op, first)) in parts.iter_mut().zip(pieces) {
            *part = self.code.new_value(Class::Scalar, op.info().defs[0].dwords(self.wave).into());
            let load = self.scalar_load(value, 4 * first, op, *part);
            self.push_access(load, access);
        }
        self.collect(Class::Scalar, &parts[..pieces.len()])
    }

    /// Has the load under a sign extension do the work.
    pub(super) fn extend_in_load(&mut self, extension: Value) -> Option<Operand> {
        let [loaded, offset, width] = self.kernel.inst(extension).args;
        let ir::Op::Load(Access { space, bytes, .. }) = self.kernel.inst(loaded).op else { return None };
        let ops = match (bytes, self.kernel.constant(offset)?, self.kernel.constant(width)?) {
            (1, 0, 8) => [GlobalLoadI8, DsLoadI8, ScratchLoadI8],
            (2, 0, 16) => [GlobalLoadI16, DsLoadI16, ScratchLoadI16],
            _ => return None,
        };
        let held = self.held[loaded.index()];
        (self.plan.uses(loaded) == 1 && held.operand.is_vector()).then(|| {
            self.code.insts[held.writer as usize].op = by_space(space, ops);
            held.operand
        })
    }

    pub(super) fn store(&mut self, value: Value, access: Access) {
        let data = self.kernel.inst(value).memory_operands().data.expect("a store has data");
        let upper = self.upper_half_of(data).filter(|&word| access.bytes <= 2 && self.get(word).is_vector());
        let words = self.words(upper.unwrap_or(data));
        for piece in Piece::all(access) {
            let words = &words[piece.words()];
            let (op, data) = if piece.is_pair {
                let (first, second) = words.split_at(words.len() / 2);
                let op = if piece.bytes == 8 { DsStore2addrB32 } else { DsStore2addrB64 };
                (op, [first, second].map(|element| self.gather(element, Class::Vector)))
            } else {
                (
                    store_op(access.space, piece.bytes, upper.is_some()),
                    [self.gather(words, Class::Vector), Operand::NONE],
                )
            };
            let store = self.piece_address(value, access, piece).instruction(op, Operand::NONE, data);
            match (access.space, access.coherence) {
                (Space::Shared, Coherence::Plain) => self.push_shared_store(store.of_kind(Kind::Effect)),
                _ => self.push_access(store.of_kind(Kind::Effect), access),
            }
        }
    }

    pub(super) fn atomic(&mut self, value: Value, atomic: AtomicOp, space: Space, scope: ir::Scope) -> Operand {
        let inst = self.kernel.inst(value);
        let is_global = space == Space::Global;
        let words = self.words(inst.memory_operands().data.expect("an atomic has data"));
        let data = if atomic == AtomicOp::CompareExchange && !is_global {
            let (new, expected) = words.split_at(words.len() / 2);
            [new, expected].map(|part| self.gather(part, Class::Vector))
        } else {
            [self.gather(&words, Class::Vector), Operand::NONE]
        };
        let [global, returning, silent] = atomic_ops(atomic)[usize::from(inst.ty == Ty::W2)];
        let returns = self.plan.uses(value) != 0 || (!is_global && returning == silent);
        let op = if is_global { global } else { [silent, returning][usize::from(returns)] };
        let result = if returns { self.new_vector(inst.ty.words()) } else { Operand::NONE };
        let mut instruction = self.address(value, space).instruction(op, result, data);
        if is_global {
            instruction.mods.cache = self.target.cache(op, machine_scope(scope));
        }
        self.push(instruction.of_kind(Kind::Effect));
        result
    }

    pub(super) fn barrier(&mut self) {
        self.push(Inst::pseudo(Kind::Barrier, Operand::NONE, []));
    }

    pub(super) fn fence(&mut self, fence: ir::Fence) {
        let ir::Fence { scope, acquire, release, global } = fence;
        let scope = machine_scope(scope);
        self.push(Inst::pseudo(
            Kind::Fence(Fence { scope, acquire, release, shared: true, global }),
            Operand::NONE,
            [],
        ));
    }
}
