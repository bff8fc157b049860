//! Casts that keep the bits, where the dialect is stricter about types than SPIR-V is.

use spirv::{AddressingModel, Capability};

use super::{Value, Writer};
use crate::types::{Kind, Type};
use crate::{Result, lacks};

impl Writer<'_, '_> {
    /// `value` as a `ty`, from which it may differ only in sign.
    pub(super) fn with_sign_of(&mut self, ty: Type, value: Value) -> Result<Value> {
        let types = &self.globals.types;
        if value.ty != ty && types.integer_shape(ty).is_none_or(|shape| types.integer_shape(value.ty) != Some(shape)) {
            return lacks(format_args!("{} from {} to {}", self.inst.name(), types.text(value.ty), types.text(ty)));
        }
        self.bitcast(value, ty)
    }

    pub(super) fn without_sign(&mut self, value: Value) -> Result<Value> {
        let ty = self.globals.types.signless(value.ty);
        self.bitcast(value, ty)
    }

    /// Whether the current `OpBitcast` has a pointer on just one side, which `spirv.Bitcast` does not take.
    pub(super) fn mixes_pointer_and_integer(&self, from: Type, to: Type) -> bool {
        matches!(self.kind(from), Kind::Pointer { .. }) != matches!(self.kind(to), Kind::Pointer { .. })
    }

    /// Casts between a pointer and integers by way of one integer of the pointer's width.
    pub(super) fn pointer_bitcast(&mut self, value: Value, to: Type) -> Result<Value> {
        let (module, types) = (self.globals.module, &mut self.globals.types);
        let width = if module.addressing_model() == Some(AddressingModel::Physical32) { 32 } else { 64 };
        let is_to_pointer = matches!(types.kind(to), Kind::Pointer { .. });
        let integers = if is_to_pointer { value.ty } else { to };
        if types.integer_shape(integers).is_none_or(|(each, count)| each * count != width) {
            return lacks(format_args!("OpBitcast between a pointer and {}", types.text(integers)));
        }
        if width == 64 && !types.has_capability(Capability::Int64) {
            return lacks("OpBitcast between a pointer and a vector, without the Int64 capability");
        }
        let address = types.int(width, false);
        if is_to_pointer {
            let bits = self.bitcast(value, address)?;
            self.convert("ConvertUToPtr", bits, to)
        } else {
            let bits = self.convert("ConvertPtrToU", value, address)?;
            self.bitcast(bits, to)
        }
    }

    pub(super) fn bitcast(&mut self, value: Value, to: Type) -> Result<Value> {
        if value.ty == to { Ok(value) } else { self.convert("Bitcast", value, to) }
    }

    fn convert(&mut self, name: &str, value: Value, to: Type) -> Result<Value> {
        self.compute(to, format!("spirv.{name} {value} : {} to {}", self.type_text(value.ty), self.type_text(to)))
    }
}
