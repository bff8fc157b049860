//! Enough of an assembler for tests.

use std::collections::HashMap;
use std::sync::LazyLock;

use spirv::{MAGIC_NUMBER, Op};

static OPCODES: LazyLock<HashMap<String, Op>> =
    LazyLock::new(|| (0..7000).filter_map(Op::from_u32).map(|op| (format!("Op{op:?}"), op)).collect());

/// Any other enumerant is written as its number.
#[rustfmt::skip]
const ENUMERANTS: &[(&str, u32)] = &[
    ("None", 0), ("Shader", 1), ("Kernel", 6), ("Int64", 11), ("Logical", 0), ("GLSL450", 1), ("GLCompute", 5),
    ("LocalSize", 17), ("SpecId", 1), ("Block", 2), ("BufferBlock", 3), ("ArrayStride", 6), ("BuiltIn", 11),
    ("Binding", 33), ("DescriptorSet", 34), ("Offset", 35), ("LocalInvocationIndex", 29), ("Input", 1), ("Uniform", 2),
    ("Private", 6), ("Function", 7), ("StorageBuffer", 12), ("Unroll", 1), ("Flatten", 1), ("DontFlatten", 2),
    ("DontUnroll", 2), ("VariablePointers", 4442), ("Int16", 22), ("Int8", 39), ("Workgroup", 4), ("NonWritable", 24),
    ("WorkgroupId", 26), ("SubgroupSize", 36), ("SubgroupLocalInvocationId", 41), ("MaximallyReconvergesKHR", 6023),
    ("GroupNonUniformVote", 62), ("GroupNonUniformArithmetic", 63), ("GroupNonUniformBallot", 64),
    ("GroupNonUniformShuffle", 65), ("GroupNonUniformShuffleRelative", 66), ("GroupNonUniformClustered", 67),
    ("GroupNonUniformQuad", 68), ("GroupNonUniformRotateKHR", 6026), ("Reduce", 0), ("InclusiveScan", 1),
    ("ExclusiveScan", 2), ("ClusteredReduce", 3),
];

/// Assembles SPIR-V 1.3. Instructions end at a line's end or at `;`. A string holds no space, and in it `\s` stands for
/// one and `\n` for a line's end. A number that ends in `L` takes two words. Ids that are numbers keep them, and must
/// be below 1000. An opcode may go by its number, as in `Op5121`.
pub fn assemble(text: &str) -> Vec<u8> {
    let (mut words, mut ids) = (vec![MAGIC_NUMBER, 0x1_0300, 0, 0, 0], HashMap::new());
    for line in text.split(['\n', ';']) {
        let mut tokens: Vec<_> = line.split_whitespace().collect();
        if let [result, "=", name, ..] = tokens[..] {
            let is_untyped = name.starts_with("OpType")
                || ["OpLabel", "OpString", "OpExtInstImport", "OpDecorationGroup"].contains(&name);
            tokens.drain(..2);
            tokens.insert(if is_untyped { 1 } else { 2 }, result);
        }
        let Some((&name, operands)) = tokens.split_first() else { continue };
        let start = words.len();
        let opcode = OPCODES.get(name).map(|&op| op as u32).or_else(|| name.strip_prefix("Op")?.parse().ok());
        words.push(opcode.unwrap_or_else(|| panic!("no opcode {name}")));
        operands.iter().for_each(|token| operand(token, &mut ids, &mut words));
        words[start] |= ((words.len() - start) as u32) << 16;
    }
    words[3] = 1000 + ids.len() as u32;
    words.into_iter().flat_map(u32::to_le_bytes).collect()
}

fn operand<'t>(token: &'t str, ids: &mut HashMap<&'t str, u32>, words: &mut Vec<u32>) {
    if let Some(name) = token.strip_prefix('%') {
        let next = 1000 + ids.len() as u32;
        words.push(name.parse().unwrap_or_else(|_| *ids.entry(name).or_insert(next)));
    } else if token.starts_with('"') {
        let mut bytes = token[1..token.len() - 1].replace("\\s", " ").replace("\\n", "\n").into_bytes();
        bytes.resize(bytes.len() / 4 * 4 + 4, 0);
        words.extend(bytes.as_chunks().0.iter().map(|&chunk| u32::from_le_bytes(chunk)));
    } else if let Some(Ok(wide)) = token.strip_suffix('L').map(str::parse::<u64>) {
        words.extend([wide as u32, (wide >> 32) as u32]);
    } else {
        let named = ENUMERANTS.iter().find(|(name, _)| *name == token).map(|&(_, value)| value);
        words.push(named.or(token.parse().ok()).unwrap_or_else(|| panic!("no operand {token}")));
    }
}
