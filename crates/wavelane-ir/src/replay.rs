//! Feeds a kernel to the builder, so that the optimiser can work on one that was parsed. Its bounds are not trusted.

use crate::{ArrayRoom, Builder, EarlyOp, Inst, Kernel, Label, Op, Value, Variable};

/// `kernel` must obey the rules of the IR, and `builder` must be freshly started.
pub(crate) fn replay(kernel: &Kernel, array_room: ArrayRoom, builder: &mut Builder) {
    builder.interface = kernel.interface.clone();
    builder.array_room = array_room;
    builder.slots.clone_from(&kernel.slots);
    // Each `Param` becomes a variable, which jumps write. All three tables are by position in the kernel.
    let variables: Vec<Option<Variable>> =
        kernel.insts.iter().map(|inst| (inst.op == Op::Param).then(|| builder.variable(inst.ty))).collect();
    let mut values = vec![Value::ROOT; kernel.insts.len()];
    let mut labels = vec![Label::ROOT; kernel.insts.len()];
    // The root is already open, and the optimiser closes it.
    for at in 1..kernel.insts.len() - 1 {
        let (value, inst) = (Value(at as u32), kernel.insts[at]);
        let operands: Vec<Value> = kernel.args(value).iter().map(|operand| values[operand.index()]).collect();
        let pass_to = |target: Value, builder: &mut Builder| {
            let params = variables[kernel.first_param(target).index()..].iter().map_while(|&variable| variable);
            params.zip(&operands).for_each(|(variable, &operand)| builder.write(variable, operand));
        };
        builder.set_origin(kernel.origins[at]);
        builder.has_checked_accesses |= matches!(inst.op, Op::Early(EarlyOp::Range { .. }));
        match inst.op {
            Op::Block => labels[at] = builder.begin_block(),
            Op::If => labels[at] = builder.begin_if(operands[0], kernel.hint(value)),
            Op::Loop => {
                pass_to(value, builder);
                labels[at] = builder.begin(Op::Loop, &[], kernel.hint(value));
            }
            Op::Else => builder.begin_else(),
            Op::End => builder.end(),
            Op::Jump => {
                pass_to(Value(inst.imm), builder);
                builder.jump(labels[inst.imm as usize]);
            }
            Op::Param => values[at] = builder.read(variables[at].expect("each Param has a variable")),
            Op::Tuple => values[at] = builder.tuple(&operands),
            Op::Bundle => values[at] = builder.bundle(&operands),
            op => values[at] = builder.build(Inst { flags: inst.flags, ..Inst::new(op, inst.ty, &operands, inst.imm) }),
        }
    }
}
