//! Instructions that the dialect lacks, written as their definitions in terms of those that it has.

use spirv::{Decoration, GlslStd450Op, Op};
use wavelane_spirv::Id;

use super::{Value, Writer};
use crate::syntax::list;
use crate::types::{Kind, Type};
use crate::{Result, lacks};

/// A composite whose parts are being copied to another type.
struct Rebuild {
    source: Value,
    ty: Type,
    parts: Vec<Value>,
}

impl Writer<'_, '_> {
    /// `OpAll` and `OpAny`.
    pub(super) fn reduce_booleans(&mut self, op: Op) -> Result<Value> {
        let (vector, bool) = (self.value(self.inst.operand(0)?)?, self.globals.types.bool());
        let mut result = self.extract(vector, 0, bool)?;
        for index in 1..self.globals.types.components(vector.ty) as usize {
            let next = self.extract(vector, index, bool)?;
            result = self.apply(if op == Op::All { "LogicalAnd" } else { "LogicalOr" }, &[result, next], bool)?;
        }
        Ok(result)
    }

    /// `OpCopyLogical`: takes the value apart as far as the two types differ, and builds it again.
    pub(super) fn copy_logical(&mut self) -> Result<Value> {
        let mut copy =
            Rebuild { source: self.value(self.inst.operand(0)?)?, ty: self.result_type()?, parts: Vec::new() };
        let mut outer = Vec::new();
        loop {
            let index = copy.parts.len();
            let value = match (self.part_type(copy.source.ty, index), self.part_type(copy.ty, index)) {
                _ if copy.source.ty == copy.ty => copy.source,
                (Some(from), Some(ty)) => {
                    let source = self.extract(copy.source, index, from)?;
                    outer.push(std::mem::replace(&mut copy, Rebuild { source, ty, parts: Vec::new() }));
                    continue;
                }
                (None, None) if index <= super::MAX_CONSTITUENTS && self.is_aggregate(copy.ty) => {
                    self.compute_located(copy.ty, self.construction(copy.ty, &copy.parts))?
                }
                _ => return lacks(format_args!("OpCopyLogical to {}", self.type_text(copy.ty))),
            };
            let Some(whole) = outer.pop() else { return Ok(value) };
            copy = whole;
            copy.parts.push(value);
        }
    }

    fn is_aggregate(&self, ty: Type) -> bool {
        matches!(self.kind(ty), Kind::Array { .. } | Kind::Struct { .. })
    }

    fn part_type(&self, ty: Type, index: usize) -> Option<Type> {
        match *self.kind(ty) {
            Kind::Array { element, length } => ((index as u64) < length).then_some(element),
            Kind::Struct { ref members, .. } => members.get(index).copied(),
            _ => None,
        }
    }

    /// An instruction of GLSL.std.450 that the dialect lacks.
    pub(super) fn expand_glsl(&mut self, op: GlslStd450Op, operands: &[Id]) -> Result<Value> {
        let (operands, ty) = (self.values_of(operands)?, self.result_type()?);
        if self.globals.module.has_decoration(self.inst.id(), Decoration::NoContraction) {
            return lacks(format_args!("GLSL.std.450 {op:?} with NoContraction"));
        }
        match (op, &operands[..]) {
            (GlslStd450Op::Trunc, &[x]) => {
                let (zero, booleans) = (self.float(ty, 0.0)?, self.globals.types.booleans_like(ty));
                let is_negative = self.apply("FOrdLessThan", &[x, zero], booleans)?;
                let (up, down) = (self.apply("GL.Ceil", &[x], ty)?, self.apply("GL.Floor", &[x], ty)?);
                self.apply("Select", &[is_negative, up, down], ty)
            }
            (GlslStd450Op::SmoothStep, &[low, high, x]) => {
                let (rise, width) = (self.apply("FSub", &[x, low], ty)?, self.apply("FSub", &[high, low], ty)?);
                let ratio = self.apply("FDiv", &[rise, width], ty)?;
                let (t, two, three) = (self.saturate(ratio)?, self.float(ty, 2.0)?, self.float(ty, 3.0)?);
                let (square, twice) = (self.apply("FMul", &[t, t], ty)?, self.apply("FMul", &[two, t], ty)?);
                let factor = self.apply("FSub", &[three, twice], ty)?;
                self.apply("FMul", &[square, factor], ty)
            }
            (GlslStd450Op::UnpackUnorm4x8, &[packed]) => {
                let (packed, (words, shifts)) = (self.without_sign(packed)?, self.byte_shifts()?);
                let copies = self.compute_located(words, self.construction(words, &[packed; 4]))?;
                let (shifted, mask) =
                    (self.apply("ShiftRightLogical", &[copies, shifts], words)?, self.vector(words, &[255; 4])?);
                let bytes = self.apply("BitwiseAnd", &[shifted, mask], words)?;
                let (numbers, most) = (self.apply("ConvertUToF", &[bytes], ty)?, self.float(ty, 255.0)?);
                self.apply("FDiv", &[numbers, most], ty)
            }
            (GlslStd450Op::PackUnorm4x8, &[x]) => {
                let (clamped, most) = (self.saturate(x)?, self.float(x.ty, 255.0)?);
                let (scaled, (words, shifts)) = (self.apply("FMul", &[clamped, most], x.ty)?, self.byte_shifts()?);
                let rounded = self.apply("GL.Round", &[scaled], x.ty)?;
                let bytes = self.apply("ConvertFToU", &[rounded], words)?;
                let (placed, word) =
                    (self.apply("ShiftLeftLogical", &[bytes, shifts], words)?, self.globals.types.int(32, false));
                let mut packed = self.extract(placed, 0, word)?;
                for index in 1..4 {
                    let next = self.extract(placed, index, word)?;
                    packed = self.apply("BitwiseOr", &[packed, next], word)?;
                }
                self.bitcast(packed, ty)
            }
            _ => lacks(format_args!("GLSL.std.450 {op:?}")),
        }
    }

    /// The type of a vector of four words, and one that holds where each byte of a word starts.
    fn byte_shifts(&mut self) -> Result<(Type, Value)> {
        let word = self.globals.types.int(32, false);
        let words = self.globals.types.vector(word, 4);
        Ok((words, self.vector(words, &[0, 8, 16, 24])?))
    }

    fn saturate(&mut self, x: Value) -> Result<Value> {
        let (zero, one) = (self.float(x.ty, 0.0)?, self.float(x.ty, 1.0)?);
        self.apply("GL.FClamp", &[x, zero, one], x.ty)
    }

    /// A float, or a vector of copies of it.
    fn float(&mut self, ty: Type, number: f64) -> Result<Value> {
        let (scalar, length) = match *self.kind(ty) {
            Kind::Vector { element, length } => (element, length as usize),
            _ => (ty, 1),
        };
        let format = if let Kind::Float(format) = *self.kind(scalar) { Some(format) } else { None };
        let bits = format.map(|format| format.nearest(number)).ok_or_else(|| self.inst.error("needs floats"))?;
        if ty == scalar { self.scalar(ty, bits) } else { self.vector(ty, &vec![bits; length]) }
    }

    /// Writes the operation `name` in MLIR's generic form.
    pub(super) fn apply(&mut self, name: &str, operands: &[Value], ty: Type) -> Result<Value> {
        let types = format!("({}) -> {}", self.types_of(operands), self.type_text(ty));
        self.compute_located(ty, format_args!("\"spirv.{name}\"({}) : {types}", list(operands)))
    }
}
