//! Runs a kernel for one lane.

use wavelane_ir::{Inst, IntCondition, Interface, Kernel, Op, Space, Ty, Value, evaluate};

pub const MEMORY_BYTES: usize = 256;
const CONSTANT_DATA: u128 = 1 << 40;

/// Runs with the given argument words, from zeroed memory, and gives the global memory. That starts at any base but
/// the constant data's.
pub fn run(kernel: &Kernel, arguments: &[u32]) -> Vec<u8> {
    assert_eq!(kernel.verify(), Ok(()), "in\n{kernel}");
    let Interface { shared_bytes, private_bytes, array_words, .. } = kernel.interface;
    let sizes =
        [MEMORY_BYTES, MEMORY_BYTES.max(shared_bytes as usize), private_bytes as usize, 4 * array_words as usize];
    let mut memory = sizes.map(|bytes| vec![0u8; bytes]);
    let mut values = vec![0u128; kernel.insts.len()];
    for (value, inst) in values.iter_mut().zip(&kernel.insts).filter(|(_, inst)| inst.op == Op::Const) {
        *value = inst.imm.into();
    }
    let mut at = Value::ROOT;
    while let Some(inst) = kernel.insts.get(at.index()) {
        let operands: Vec<u128> = kernel.args(at).iter().map(|operand| values[operand.index()]).collect();
        let mut next = Value(at.0 + 1);
        let place = |space: Space, bytes: u8| {
            let start = match space {
                Space::Shared => (operands[0] as u32).wrapping_add(inst.imm) as usize,
                Space::Registers => 4 * (operands[0] as usize + inst.imm as usize),
                _ => (operands[usize::from(space == Space::Global)] as i64 + i64::from(inst.imm as i32)) as usize,
            };
            start..start + usize::from(bytes)
        };
        match inst.op {
            Op::If if operands[0] == 0 => next = Value(inst.imm + 1),
            Op::Block | Op::If | Op::Const | Op::Param | Op::Undef | Op::Barrier | Op::LocalId | Op::FirstLocalId => {}
            Op::Loop | Op::Jump => {
                next = kernel.first_param(if inst.op == Op::Loop { at } else { Value(inst.imm) });
                values[next.index()..][..operands.len()].copy_from_slice(&operands);
            }
            Op::Argument => values[at.index()] = arguments[inst.imm as usize / 4].into(),
            Op::ConstantData => values[at.index()] = CONSTANT_DATA,
            Op::Load(access) => {
                let place = place(access.space, access.bytes);
                assert!(place.start.is_multiple_of(access.align.into()), "%{} is misaligned in\n{kernel}", at.0);
                let is_table = operands[0] == CONSTANT_DATA;
                let source = if is_table { &kernel.interface.constant_data } else { &memory[access.space as usize] };
                let bytes = source[place].iter();
                values[at.index()] = bytes.rev().fold(0, |bits, &byte| bits << 8 | u128::from(byte));
            }
            Op::Store(access) => {
                let data = &operands.last().unwrap().to_le_bytes()[..access.bytes.into()];
                memory[access.space as usize][place(access.space, access.bytes)].copy_from_slice(data);
            }
            _ => values[at.index()] = compute(inst, kernel.inst(kernel.args(at)[0]).ty, &operands),
        }
        let bound = u128::from(kernel.upper_bounds[at.index()]);
        assert!(inst.ty != Ty::W1 || values[at.index()] <= bound, "%{} passes its bound in\n{kernel}", at.0);
        at = next;
    }
    std::mem::take(&mut memory[0])
}

pub fn compute(inst: &Inst, first: Ty, operands: &[u128]) -> u128 {
    match inst.op {
        Op::Tuple => operands.iter().rev().fold(0, |bits, word| bits << 32 | word),
        Op::Extract => (operands[0] >> (32 * inst.imm)) & u128::from(u32::MAX),
        _ if first == Ty::W2 => on_pairs(inst.op, operands[0] as u64, operands[1] as u64).into(),
        _ => {
            let words: Vec<u32> = operands.iter().map(|&bits| bits as u32).collect();
            evaluate(inst, &words).unwrap_or_else(|| panic!("cannot run {inst:?}")).into()
        }
    }
}

pub fn on_pairs(op: Op, a: u64, b: u64) -> u64 {
    match op {
        Op::Add => a.wrapping_add(b),
        Op::Sub => a.wrapping_sub(b),
        Op::Shl => a.wrapping_shl(b as u32),
        Op::ShrU => a.wrapping_shr(b as u32),
        Op::ShrS => (a as i64).wrapping_shr(b as u32) as u64,
        Op::Compare(IntCondition::Eq) => (a == b).into(),
        Op::Compare(IntCondition::Ne) => (a != b).into(),
        Op::Compare(IntCondition::LtU) => (a < b).into(),
        Op::Compare(IntCondition::LeU) => (a <= b).into(),
        Op::Compare(IntCondition::LtS) => ((a as i64) < b as i64).into(),
        Op::Compare(IntCondition::LeS) => (a as i64 <= b as i64).into(),
        _ => panic!("cannot run {op:?} on pairs"),
    }
}

pub fn access(space: Space, bytes: u8) -> wavelane_ir::Access {
    wavelane_ir::Access { space, bytes, align: bytes.min(4), coherence: wavelane_ir::Coherence::Plain }
}

/// Stores a word or a pair at a fixed place in global memory.
pub fn output(builder: &mut wavelane_ir::Builder, byte: i32, value: Value) {
    let address = wavelane_ir::Address { base: Some(builder.constant64(0)), offset: builder.constant(0), imm: byte };
    builder.store(access(Space::Global, 4 * builder.ty(value).words() as u8), address, value);
}
