//! The hardware's operand for each of the machine IR's.

use std::hint::select_unpredictable;

use index_vec::IndexVec;
use wavelane_isa as isa;

use crate::machine::{Class, Code, Operand, Reg, VCC};

/// The place of each register, and then [`isa::Operand::None`].
#[derive(Default)]
pub struct Places(IndexVec<Reg, isa::Operand>);

impl Places {
    pub fn compute(&mut self, code: &Code) {
        self.0.clear();
        self.0.extend(code.regs.iter().zip(&code.places).map(|(info, &number)| register(info.class, number)));
        self.0.push(isa::Operand::None);
    }

    /// As [`place`], but with no branch among the common classes, as it could not be predicted.
    #[inline(always)]
    pub fn of(&self, code: &Code, operand: Operand) -> isa::Operand {
        if !(operand.is_register() | operand.is_const() | (operand.class == Class::None)) {
            return place(code, operand);
        }
        let constant = isa::Operand::Const(operand.payload());
        *select_unpredictable(operand.is_const(), &constant, &self.0[operand.reg_or(self.0.last_idx())])
    }
}

#[inline(always)]
fn register(class: Class, number: u8) -> isa::Operand {
    match number {
        VCC.. if class == Class::Scalar => {
            if number == VCC {
                isa::Operand::Vcc
            } else {
                isa::Operand::VccHi
            }
        }
        _ => select_unpredictable(class == Class::Scalar, isa::Operand::Sgpr(number), isa::Operand::Vgpr(number)),
    }
}

pub fn place(code: &Code, operand: Operand) -> isa::Operand {
    match operand.class {
        Class::Scalar | Class::Vector | Class::WholeWave => register(operand.class, code.places[operand.reg()]),
        Class::Array => isa::Operand::Vgpr((code.array_vgpr + operand.number()) as u8),
        Class::Const => isa::Operand::Const(operand.number()),
        Class::Exec => isa::Operand::Exec,
        Class::Null => isa::Operand::Null,
        Class::None => isa::Operand::None,
        Class::Ttmp => isa::Operand::Ttmp(operand.number() as u8),
        Class::Undef | Class::ScalarSlot | Class::VectorSlot | Class::Argument => {
            unreachable!("no instruction of the hardware names these")
        }
    }
}
