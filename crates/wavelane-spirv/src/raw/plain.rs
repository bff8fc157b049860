//! The reader's inner loop, over the nine instructions in ten that need only their result recorded.

use spirv::Op;

use super::grammar::Shape;

/// By opcode: the index of the first operand, or 0 if the reader has more to do than record the result.
static FIRST_OPERANDS: [u8; 512] = {
    let mut table = [0; 512];
    let mut opcode = 0;
    while opcode < table.len() {
        let shape = Shape::of(opcode as u16);
        if let Some(op) = shape.op
            && is_plain(op)
        {
            table[opcode] = shape.first_operand;
        }
        opcode += 1;
    }
    table
};

const fn is_plain(op: Op) -> bool {
    const fn within(op: Op, first: Op, last: Op) -> bool {
        first as u32 <= op as u32 && op as u32 <= last as u32
    }
    matches!(op, Op::Undef | Op::Name | Op::MemberName | Op::Line | Op::NoLine | Op::ExtInst | Op::CopyLogical)
        || within(op, Op::ConstantTrue, Op::SpecConstantOp)
        || within(op, Op::FunctionCall, Op::InBoundsPtrAccessChain)
        || within(op, Op::VectorExtractDynamic, Op::Phi)
        || within(op, Op::GroupNonUniformElect, Op::GroupNonUniformQuadSwap)
}

/// Records the results of the plain instructions from `offset` on, and returns where they end. It stops before one that
/// is damaged, or near the module's end, and leaves that to the full reader.
#[inline]
pub(super) fn define_plain(definitions: &mut [u32], words: &[u32], mut offset: u32) -> u32 {
    let (mut rest, last_id) = (&words[offset as usize..], definitions.len() as u32 - 1);
    while let [head, first, second, ..] = *rest {
        let count = head >> 16;
        let Some(&first_operand @ 1..) = FIRST_OPERANDS.get(head as u16 as usize) else { break };
        let Some(after) = rest.get(count as usize..).filter(|_| count >= first_operand.into()) else { break };
        if first_operand > 1 {
            // Each plain instruction with a result has a type too.
            match definitions.get_mut(second as usize) {
                Some(slot @ 0) if second != 0 && first.wrapping_sub(1) < last_id => *slot = offset,
                _ => break,
            }
        }
        (rest, offset) = (after, offset + count);
    }
    offset
}

#[test]
fn each_plain_result_has_a_type() {
    assert!(!FIRST_OPERANDS.contains(&2));
}
