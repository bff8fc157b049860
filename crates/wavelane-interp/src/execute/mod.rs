//! Runs a decoded kernel: workgroups one after another, and the subgroups of each in turns between barriers.

mod exchange;
mod flow;
mod memory;
mod races;
mod registers;
mod subgroup;

use self::memory::Memory;
use self::registers::Causes;
use self::subgroup::{Pause, Subgroup};
use crate::fault::{FaultKind, Trap, describe_lanes};
use crate::{Dispatch, Fault, Observer, Program, Summary};

/// The lanes whose bits are set, lowest first.
pub(crate) fn lanes(mut mask: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lane = (mask != 0).then(|| mask.trailing_zeros() as usize)?;
        mask &= mask - 1;
        Some(lane)
    })
}

/// All the state that subgroups share.
struct Machine<'a, 'buffers> {
    program: &'a Program<'a>,
    dispatch: &'a mut Dispatch<'buffers>,
    observer: &'a mut dyn Observer,
    memory: Memory,
    causes: Causes,
    workgroup: [u32; 3],
    summary: Summary,
}

pub(crate) fn run(program: &Program, dispatch: &mut Dispatch, observer: &mut dyn Observer) -> Result<Summary, Fault> {
    let subgroups = (0..program.subgroups()).map(|index| Subgroup::new(program, dispatch, index));
    let mut subgroups = subgroups.collect::<Option<Vec<_>>>().ok_or_else(|| {
        let (kind, message) = (FaultKind::OutOfMemory, "out of memory".into());
        Trap { kind, step: 0, lanes: vec![0], message, notes: Vec::new() }.into_fault(program, [0; 3])
    })?;
    let ([x, y, z], reversed) = (dispatch.groups.map(u128::from), dispatch.reversed);
    if reversed {
        subgroups.reverse();
    }
    let memory = Memory::new(program, dispatch);
    let (causes, summary) = (Causes::new(), Summary::default());
    let mut machine = Machine { program, dispatch, observer, memory, causes, workgroup: [0; 3], summary };
    for index in 0..x * y * z {
        let index = if reversed { x * y * z - 1 - index } else { index };
        machine.workgroup = [index % x, index / x % y, index / (x * y)].map(|id| id as u32);
        machine.run_workgroup(&mut subgroups).map_err(|trap| trap.into_fault(program, machine.workgroup))?;
    }
    Ok(machine.summary)
}

impl Machine<'_, '_> {
    fn run_workgroup(&mut self, subgroups: &mut [Subgroup]) -> Result<(), Box<Trap>> {
        self.memory.start_workgroup();
        for subgroup in &mut *subgroups {
            subgroup.launch(self.program, self.workgroup);
        }
        loop {
            while subgroups.iter().any(|subgroup| subgroup.pause == Pause::Turn) {
                for subgroup in subgroups.iter_mut().filter(|subgroup| subgroup.pause == Pause::Turn) {
                    subgroup.pause = subgroup.run(self)?;
                }
            }
            let Some(first) = subgroups.iter().find(|subgroup| subgroup.pause == Pause::Barrier) else {
                return Ok(());
            };
            if self.dispatch.checks.barriers {
                check_barrier(first, subgroups)?;
            }
            self.memory.races.workgroup_barrier();
            for subgroup in subgroups.iter_mut().filter(|subgroup| subgroup.pause == Pause::Barrier) {
                subgroup.pass_barrier();
            }
        }
    }
}

/// Requires every invocation to be at the same instance of the barrier at which `first` waits.
fn check_barrier(first: &Subgroup, subgroups: &[Subgroup]) -> Result<(), Box<Trap>> {
    let instance = first.flow.instance();
    let present = |subgroup: &Subgroup| {
        let here =
            subgroup.pause == Pause::Barrier && subgroup.step == first.step && subgroup.flow.instance() == instance;
        if here { subgroup.active } else { 0 }
    };
    let Some(absentee) = subgroups.iter().find(|subgroup| present(subgroup) != subgroup.launched) else {
        return Ok(());
    };
    let gather = |mask: &dyn Fn(&Subgroup) -> u64| {
        let mut all: Vec<_> = subgroups.iter().flat_map(|subgroup| subgroup.invocations(mask(subgroup))).collect();
        all.sort_unstable();
        all
    };
    let absent = describe_lanes(&gather(&|subgroup| subgroup.launched & !present(subgroup)));
    let mut trap = first.trap(FaultKind::DivergentBarrier, 0, format!("this barrier is reached without {absent}"));
    trap.lanes = gather(&present);

    let (place, step) = match absentee.pause {
        Pause::Barrier if present(absentee) == 0 && absentee.step == first.step => {
            ("reached it from another call or on another trip of a loop", absentee.step)
        }
        Pause::Barrier if present(absentee) == 0 => ("reached this barrier instead", absentee.step),
        Pause::Barrier => ("last branched here", absentee.last_branch(absentee.launched & !absentee.active)),
        _ => ("last branched here", absentee.last_branch(absentee.launched)),
    };
    let who = absentee.invocations(absentee.launched & !present(absentee)).next().unwrap_or(0);
    Err(trap.with_note(format!("lane {who} {place}"), step))
}
