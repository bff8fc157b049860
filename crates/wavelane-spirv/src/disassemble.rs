//! One instruction as a line of assembly, for messages.

use std::fmt::Write;

use spirv::{GlslStd450Op, Op};

use crate::raw::{ExtSet, Inst, Operand};
use crate::{Id, Module};

#[doc(hidden)]
impl Module {
    /// `%sum = OpIAdd %uint %a %12`: an id goes by its `OpName` where it has a plain one, and by number otherwise.
    pub fn disassemble(&self, inst: Inst<'_>) -> String {
        let mut line = inst.result_id().map_or_else(String::new, |id| format!("{} = ", self.id_text(id)));
        line += &inst.name();
        if let Some(ty) = inst.result_type() {
            line = format!("{line} {}", self.id_text(ty));
        }
        let mut index = 0;
        self.visit_operands(inst, |operand| {
            // Writing to a string cannot fail.
            let _ = match operand {
                Operand::Id(id) => write!(line, " {}", self.id_text(id)),
                Operand::Literal(value) => write!(line, " {}", self.literal_text(inst, index, value)),
                Operand::Text(text) => write!(line, " {text:?}"),
                Operand::Name(name) => write!(line, " {name}"),
                Operand::Flag(name) => write!(line, "|{name}"),
                Operand::Opcode(op) => write!(line, " {op:?}"),
            };
            index += 1;
        });
        line
    }

    /// `%name`, `%uint` for a number type, or `%12`.
    pub fn id_text(&self, id: Id) -> String {
        let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || byte == b'_';
        if let Some(name) = self.name(id).filter(|name| name.bytes().all(is_plain)) {
            return format!("%{name}");
        }
        let suffix = |width: u32| if width == 32 { String::new() } else { width.to_string() };
        match self.get(id).map(|inst| (inst.op(), inst.operands())) {
            Some((Some(Op::TypeVoid), _)) => "%void".into(),
            Some((Some(Op::TypeBool), _)) => "%bool".into(),
            Some((Some(Op::TypeInt), &[width, 0])) => format!("%uint{}", suffix(width)),
            Some((Some(Op::TypeInt), &[width, _])) => format!("%int{}", suffix(width)),
            Some((Some(Op::TypeFloat), &[width])) => format!("%float{}", suffix(width)),
            _ => format!("%{id}"),
        }
    }

    fn literal_text(&self, inst: Inst<'_>, index: usize, value: u64) -> String {
        if inst.is(Op::ExtInst)
            && index == 1
            && self.ext_set(inst.operands()[0]) == Some(ExtSet::Glsl)
            && let Some(op) = GlslStd450Op::from_u32(value as u32)
        {
            return format!("{op:?}");
        }
        let ty = self.get(inst.ty()).filter(|_| inst.is(Op::Constant) || inst.is(Op::SpecConstant));
        match ty.map(|ty| (ty.op(), ty.operands())) {
            Some((Some(Op::TypeFloat), [32])) => format!("{:?}", f32::from_bits(value as u32)),
            Some((Some(Op::TypeFloat), [64])) => format!("{:?}", f64::from_bits(value)),
            Some((Some(Op::TypeFloat), _)) => format!("{value:#x}"),
            Some((Some(Op::TypeInt), [64, 1])) => (value as i64).to_string(),
            Some((Some(Op::TypeInt), [_, 1])) => (value as i32).to_string(),
            _ => value.to_string(),
        }
    }
}
