use wavelane_ir::IntCondition::Eq;
use wavelane_ir::{Frontend, Hint, Inst, Kernel, Op, PassControl, Ty, Value};

use crate::machine::output;

/// A branch and then a loop, each with a value of its own, and a store after them.
fn kernel() -> Kernel {
    let mut frontend = Frontend::default();
    let kernel = frontend.build(&mut PassControl::disabling(&["all"]), |builder| {
        let [a, b] = [0, 4].map(|byte| builder.argument(byte));
        let condition = builder.compare(Eq, a, b);
        builder.begin_if(condition, Hint::None);
        let product = builder.mul(a, b);
        output(builder, 0, product);
        builder.end();
        let exit = builder.begin_block();
        builder.begin_loop(Hint::None);
        let difference = builder.sub(a, b);
        builder.jump_if(condition, exit);
        builder.end();
        builder.end();
        let sum = builder.add(a, difference);
        output(builder, 0, sum);
    });
    kernel.clone()
}

#[test]
fn the_verifier_names_each_kind_of_fault() {
    let sound = kernel();
    assert_eq!(sound.verify(), Ok(()));
    let find = |op: Op| Value(sound.insts.iter().position(|inst| inst.op == op).unwrap() as u32);
    let refuses = |op: Op, damage: &dyn Fn(&mut Inst), fault: &str| {
        let mut kernel = sound.clone();
        damage(&mut kernel.insts[find(op).index()]);
        let message = kernel.verify().unwrap_err();
        assert!(message.contains(fault), "{message}");
    };
    refuses(Op::Add, &|inst| inst.args[0] = find(Op::Mul), "does not dominate");
    refuses(Op::Add, &|inst| inst.args[0] = find(Op::Sub), "closed loop");
    refuses(Op::Mul, &|inst| inst.args[0] = find(Op::Add), "later value");
    refuses(Op::Mul, &|inst| inst.ty = Ty::W2, "right types");
    refuses(Op::Jump, &|inst| inst.op = Op::Barrier, "fallen into");
    refuses(Op::Jump, &|inst| inst.arity = 1, "Params");
    refuses(Op::If, &|inst| inst.imm += 1, "next marker");
}
