//! A kernel as text, for people and for tests.

use std::fmt::{self, Display, Formatter};

use crate::{Coherence, Inst, Kernel, Op, Ty, Value};

/// Deeper constructs are not indented further, so that the text stays linear in size.
const MAX_INDENT: usize = 40;

impl Display for Kernel {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let interface = &self.interface;
        let [x, y, z] = interface.workgroup_size;
        write!(f, "kernel {:?} wave{} workgroup {x}x{y}x{z}", interface.name, interface.wave_size)?;
        writeln!(f, " shared {} private {}", interface.shared_bytes, interface.private_bytes)?;
        let mut depth = 0usize;
        for (index, inst) in (0..).zip(&self.insts).filter(|(_, inst)| !matches!(inst.op, Op::Const | Op::Undef)) {
            depth = depth.saturating_sub(usize::from(matches!(inst.op, Op::Else | Op::End)));
            write!(f, "{:1$}", "", 2 * depth.min(MAX_INDENT))?;
            self.write_inst(f, Value(index))?;
            writeln!(f)?;
            depth += usize::from(matches!(inst.op, Op::Block | Op::Loop | Op::If | Op::Else));
        }
        Ok(())
    }
}

impl Kernel {
    fn write_inst(&self, f: &mut Formatter<'_>, value: Value) -> fmt::Result {
        let inst = self.inst(value);
        match (inst.op, inst.ty) {
            (Op::Block | Op::Loop | Op::If, _) => write!(f, "@{}: ", value.0)?,
            (_, Ty::Void) => {}
            (_, Ty::Bool | Ty::W1) => write!(f, "%{} = ", value.0)?,
            (_, ty) => write!(f, "%{}:{} = ", value.0, ty.words())?,
        }
        write_name(f, inst)?;
        for (index, &operand) in self.args(value).iter().enumerate() {
            f.write_str(if index == 0 { " " } else { ", " })?;
            match self.insts.get(operand.index()) {
                Some(Inst { op: Op::Const, ty: Ty::Bool, imm, .. }) => write!(f, "{}", *imm != 0)?,
                Some(Inst { op: Op::Const, imm, .. }) if (*imm as i32).unsigned_abs() <= 4096 => {
                    write!(f, "{}", *imm as i32)?
                }
                Some(Inst { op: Op::Const, imm, .. }) => write!(f, "{imm:#x}")?,
                Some(Inst { op: Op::Undef, .. }) => f.write_str("undef")?,
                _ => write!(f, "%{}", operand.0)?,
            }
        }
        match inst.op {
            Op::Load(_) | Op::Store(_) | Op::Atomic(..) if inst.imm != 0 => write!(f, " {:+}", inst.imm as i32),
            _ if inst.exact => f.write_str(" exact"),
            _ => Ok(()),
        }
    }
}

fn write_name(f: &mut Formatter<'_>, inst: &Inst) -> fmt::Result {
    match inst.op {
        Op::Jump | Op::End => write!(f, "{:?} @{}", inst.op, inst.imm),
        Op::Extract | Op::Argument | Op::WorkgroupId | Op::LocalId => write!(f, "{:?}.{}", inst.op, inst.imm),
        Op::Reduce(reduction) => write!(f, "Reduce.{reduction:?}.{}", inst.imm),
        Op::Compare(condition) => write!(f, "{condition:?}"),
        Op::Float(op, precision) => write!(f, "{op:?}.{precision:?}"),
        Op::FloatCompare(condition, precision) => write!(f, "{condition:?}.{precision:?}"),
        Op::Convert { from, to } => write!(f, "{from:?}To{to:?}"),
        Op::Load(access) | Op::Store(access) => {
            let verb = if inst.ty == Ty::Void { "Store" } else { "Load" };
            write!(f, "{verb}.{:?}.{}.align{}", access.space, access.bytes, access.align)?;
            if access.coherence == Coherence::Plain { Ok(()) } else { write!(f, ".{:?}", access.coherence) }
        }
        op => write!(f, "{op:?}"),
    }
}
