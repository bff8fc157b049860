//! The type of number that a buffer holds.

use half::f16;
use wavelane::Binding;
use wavelane_spirv::Module;
use wavelane_spirv::spirv::{Decoration, Op};

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Element {
    /// `u`, `i` or `f`, as in Rust and NumPy.
    pub kind: char,
    /// 1, 2, 4 or 8.
    pub bytes: usize,
}

/// A buffer's type is looked into this far.
const MOST_TYPES: usize = 256;

impl Element {
    const WORD: Self = Self { kind: 'u', bytes: 4 };

    pub fn new(kind: char, bytes: usize) -> Option<Self> {
        matches!((kind, bytes), ('u' | 'i', 1 | 2 | 4 | 8) | ('f', 2 | 4 | 8)).then_some(Self { kind, bytes })
    }

    /// The type of every number that the shader declares at `binding`, or plain words if they differ.
    pub fn declared(module: &Module, binding: Binding) -> Self {
        let variables = module.globals().filter(|inst| {
            module.decoration(inst.id(), Decoration::Binding) == Some(binding.binding)
                && module.decoration(inst.id(), Decoration::DescriptorSet).unwrap_or(0) == binding.set
        });
        let (mut pending, mut found): (Vec<_>, _) = (variables.map(|variable| variable.ty()).collect(), None);
        for _ in 0..MOST_TYPES {
            let Some(ty) = pending.pop().and_then(|id| module.get(id)) else { break };
            let (kind, bits) = match (ty.op(), ty.operands()) {
                (Some(Op::TypeInt), &[bits, signed]) => (if signed == 0 { 'u' } else { 'i' }, bits),
                (Some(Op::TypeFloat), &[bits]) => ('f', bits),
                (Some(Op::TypeStruct), inner) | (Some(Op::TypePointer), [_, inner @ ..]) => {
                    pending.extend(inner);
                    continue;
                }
                (_, operands) => {
                    pending.extend(operands.first());
                    continue;
                }
            };
            let element = Self::new(kind, bits as usize / 8).unwrap_or(Self::WORD);
            if *found.get_or_insert(element) != element {
                return Self::WORD;
            }
        }
        found.unwrap_or(Self::WORD)
    }

    pub fn name(self) -> String {
        format!("{}{}", self.kind, 8 * self.bytes)
    }

    /// One element, from its little-endian bytes.
    pub fn format(self, bytes: &[u8]) -> String {
        let (raw, spare) = (bytes.iter().rfold(0, |raw, &byte| raw << 8 | u64::from(byte)), 64 - 8 * self.bytes);
        match (self.kind, self.bytes) {
            ('f', 2) => format!("{:?}", f16::from_bits(raw as u16)),
            ('f', 4) => format!("{:?}", f32::from_bits(raw as u32)),
            ('f', _) => format!("{:?}", f64::from_bits(raw)),
            ('i', _) => ((raw << spare) as i64 >> spare).to_string(),
            _ => raw.to_string(),
        }
    }
}
