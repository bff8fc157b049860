//! Prints a kernel, even one that breaks the rules.

use std::fmt::{self, Display, Formatter, Write};

use super::header;
use super::mnemonic::{self, Named};
use crate::{FloatOp, Inst, Kernel, Number, Op, Precision, Ty, Value};

/// Deeper constructs are not indented further, so that the text stays linear in size.
const MAX_INDENT: usize = 40;
/// Larger numbers are printed in hexadecimal.
const MAX_DECIMAL: u32 = 4096;

/// The alternate form, `{:#}`, adds each instruction's origin.
impl Display for Kernel {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        header::write(f, self)?;
        let (printer, mut depth) = (Printer::new(self), 1usize);
        for (value, inst) in (0..).map(Value).zip(&self.insts).filter(|(value, _)| printer.is_shown[value.index()]) {
            depth = depth.saturating_sub(usize::from(matches!(inst.op, Op::Else | Op::End)));
            write!(f, "{:1$}", "", 2 * depth.min(MAX_INDENT))?;
            printer.write_inst(f, value)?;
            match self.origins.get(value.index()) {
                Some(origin @ 1..) if f.alternate() => writeln!(f, " origin {origin}")?,
                _ => writeln!(f)?,
            }
            depth += usize::from(matches!(inst.op, Op::Block | Op::Loop | Op::If | Op::Else));
        }
        Ok(())
    }
}

impl Kernel {
    /// One instruction, with the names that it has in the whole text.
    pub(crate) fn inst_text(&self, value: Value) -> String {
        let mut text = String::new();
        Printer::new(self).write_inst(&mut text, value).expect("a string takes any text");
        text
    }
}

struct Printer<'a> {
    kernel: &'a Kernel,
    /// By position, whether it has a line.
    is_shown: Vec<bool>,
    /// By position, the number of a value or of a construct's label. Each counts from 0, so that a small change to a
    /// kernel makes a small change to its text.
    numbers: Vec<Option<u32>>,
}

impl<'a> Printer<'a> {
    fn new(kernel: &'a Kernel) -> Self {
        let (insts, mut is_target) = (&kernel.insts, vec![false; kernel.insts.len()]);
        let is_shown = shown(insts);
        for (jump, _) in insts.iter().zip(&is_shown).filter(|(inst, is_shown)| inst.op == Op::Jump && **is_shown) {
            if let Some(is_target) = is_target.get_mut(jump.imm as usize) {
                *is_target = jump.imm != Value::ROOT.0;
            }
        }
        let (mut values, mut labels) = (0.., 0..);
        let number = |(at, inst): (usize, &Inst)| match inst.ty {
            Ty::Void if is_target[at] => labels.next(),
            _ if inst.ty == Ty::Void || !is_shown[at] => None,
            _ => values.next(),
        };
        Printer { kernel, numbers: insts.iter().enumerate().map(number).collect(), is_shown }
    }

    fn write_name(&self, out: &mut impl Write, sigil: char, value: Value) -> fmt::Result {
        match self.numbers.get(value.index()) {
            Some(Some(number)) => write!(out, "{sigil}{number}"),
            _ => write!(out, "{sigil}?"),
        }
    }

    fn write_inst(&self, out: &mut impl Write, value: Value) -> fmt::Result {
        let (kernel, inst) = (self.kernel, self.kernel.inst(value));
        match (self.numbers[value.index()], inst.ty) {
            (None, _) => {}
            (Some(label), Ty::Void) => write!(out, "@{label}: ")?,
            (Some(number), Ty::Bool | Ty::W1) => write!(out, "%{number} = ")?,
            (Some(number), ty) => write!(out, "%{number}:{} = ", ty.name())?,
        }
        match inst.op {
            Op::Jump if inst.imm == Value::ROOT.0 => out.write_str("return")?,
            Op::Jump => out.write_str("jump ").and_then(|()| self.write_name(out, '@', Value(inst.imm)))?,
            op => mnemonic::write(out, op, inst.imm)?,
        }
        for (index, &operand) in kernel.args(value).iter().enumerate() {
            out.write_str(if index == 0 { " " } else { ", " })?;
            self.write_operand(out, operand, reads_f32(inst.op, index))?;
        }
        if mnemonic::has_displacement(inst.op) && inst.imm != 0 {
            write!(out, " {:+}", inst.imm as i32)?;
        }
        out.write_str(if inst.flags.is_exact() { " exact" } else { "" })?;
        out.write_str(if inst.flags.has_any_offset() { " any_offset" } else { "" })?;
        mnemonic::hint_name(kernel.hint(value), inst.op).iter().try_for_each(|hint| write!(out, " {hint}"))?;
        match kernel.upper_bounds.get(value.index()) {
            None | Some(&u32::MAX) => Ok(()),
            Some(bound @ ..=MAX_DECIMAL) => write!(out, " <= {bound}"),
            Some(bound) => write!(out, " <= {bound:#x}"),
        }
    }

    fn write_operand(&self, out: &mut impl Write, operand: Value, is_f32: bool) -> fmt::Result {
        match self.kernel.insts.get(operand.index()).map(|inst| (inst.op, inst.ty, inst.imm)) {
            Some((Op::Const, Ty::Bool, truth)) => write!(out, "{}", truth != 0),
            // `Debug` gives the shortest digits that read back the same, and always a point or an exponent.
            Some((Op::Const, _, bits)) if is_f32 && f32::from_bits(bits).is_finite() => {
                write!(out, "{:?}", f32::from_bits(bits))
            }
            Some((Op::Const, _, word)) if (word as i32).unsigned_abs() <= MAX_DECIMAL => write!(out, "{}", word as i32),
            Some((Op::Const, _, word)) => write!(out, "{word:#x}"),
            Some((Op::Undef, Ty::W1, _)) => out.write_str("undef"),
            Some((Op::Undef, ty, _)) => write!(out, "undef:{}", ty.name()),
            _ => self.write_name(out, '%', operand),
        }
    }
}

fn reads_f32(op: Op, operand: usize) -> bool {
    match op {
        Op::Float(FloatOp::Ldexp, _) if operand == 1 => false,
        Op::Float(_, precision) | Op::FloatCompare(_, precision) => precision == Precision::F32,
        _ => matches!(op, Op::Convert { from: Number::F32, .. }),
    }
}

/// By position, whether the parser needs to see the instruction.
fn shown(insts: &[Inst]) -> Vec<bool> {
    let (mut is_shown, mut open) = (vec![true; insts.len()], Vec::new());
    for (at, inst) in insts.iter().enumerate() {
        let next = insts.get(at + 1).map(|next| next.op);
        match inst.op {
            Op::Const | Op::Undef => is_shown[at] = false,
            Op::Block | Op::Loop | Op::If => {
                is_shown[at] = at != 0;
                open.push(at as u32);
            }
            Op::End => is_shown[at] = open.pop() != Some(0),
            Op::Jump
                if inst.arity == 0 && open.last() == Some(&inst.imm) && matches!(next, Some(Op::Else | Op::End)) =>
            {
                is_shown[at] = false;
                is_shown[at - 1] &= insts[at - 1].op != Op::Else;
            }
            _ => {}
        }
    }
    is_shown
}
