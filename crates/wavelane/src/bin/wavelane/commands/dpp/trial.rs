//! Runs a plan on the emulator before anyone sees it.

use wavelane_codegen::finish::{Finisher, Item, Kernel, LaunchNeeds, Step, Switches};
use wavelane_emu::{CodeObject, Launch};
use wavelane_ir::Interface;
use wavelane_isa::Operand::{Const, Sgpr, Vgpr};
use wavelane_isa::exchange::{Pattern, Plan};
use wavelane_isa::{Inst, Op, Target, Wave};
use wavelane_memory::{AddressSpace, View};

use crate::outcome::Failure;

/// The plan as assembly from `v0` to `v1` or `s0`, once each lane has been seen to get what it wants.
pub fn checked_code(plan: &Plan, pattern: &Pattern, target: &'static Target) -> Result<Vec<String>, Failure> {
    let (wave, code): (_, Vec<Inst>) = (pattern.wave(), plan.instructions(Vgpr(0), Vgpr(1), Sgpr(0)).collect());
    let mut body = code.clone();
    body.extend(plan.uniform_lane().map(|_| Inst::new(Op::VMovB32, &[Vgpr(1)], &[Sgpr(0)])));
    for (lane, got) in (0..).zip(lanes_read(&body, target, wave)?) {
        if let Some(wanted) = pattern.source(lane).filter(|&wanted| wanted != got) {
            return Err(Failure::new(format_args!("a bug in the solver: lane {lane} read lane {got}, not {wanted}")));
        }
    }
    let text = |mut inst: Inst| {
        let encoding = inst.shrink(target);
        inst.display(encoding, target, wave).to_string()
    };
    Ok(code.into_iter().map(text).collect())
}

/// What `v1` holds after `body`, if it and `v0` start as each lane's number.
fn lanes_read(body: &[Inst], target: &'static Target, wave: Wave) -> Result<Vec<u32>, Failure> {
    let start = [Inst::new(Op::SLoadB64, &[Sgpr(2)], &[Sgpr(0)]), Inst::new(Op::VMovB32, &[Vgpr(1)], &[Vgpr(0)])];
    let end = [
        Inst::new(Op::VLshlrevB32, &[Vgpr(0)], &[Const(2), Vgpr(0)]),
        Inst::new(Op::GlobalStoreB32, &[], &[Vgpr(0), Vgpr(1), Sgpr(2)]),
        Inst::immediate(Op::SEndpgm, 0),
    ];
    let code: Vec<_> =
        start.iter().chain(body).chain(&end).map(|&inst| Item { step: Step::Inst(inst), origin: 0 }).collect();
    let workgroup_size = [wave.lanes(), 1, 1];
    let interface = &Interface { name: "exchange".into(), workgroup_size, argument_bytes: 8, ..Interface::default() };
    let launch = LaunchNeeds { local_id: [true, false, false], ..LaunchNeeds::default() };
    let kernel =
        Kernel { target, wave, interface, launch, arrays: (0, 0), lds_bytes: 0, scratch_bytes: 0, code: &code };
    let object = CodeObject::parse(&Finisher::default().finish(&kernel, Switches::default())?.code_object())?;

    let mut memory = AddressSpace::default();
    let view = View::zeroed(4 * wave.lanes() as usize).expect("room for one wave's results");
    let results = memory.allocate("the results", view.clone()).expect("room in an empty address space");
    object.kernels()[0].launch(&Launch::new([1; 3], workgroup_size, &results.to_le_bytes()), &memory)?;
    Ok(view.to_vec().as_chunks().0.iter().copied().map(u32::from_le_bytes).collect())
}
