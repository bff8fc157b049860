//! Runs a decoded kernel: workgroups one after another, and the subgroups of each in turns between barriers.

mod bounds;
mod compute;
mod exchange;
mod findings;
mod flow;
mod images;
mod matrices;
mod memory;
mod races;
mod registers;
mod shared;
mod subgroup;
mod words;

use wavelane_memory::View;

use self::bounds::Bound;
use self::findings::Findings;
use self::images::Descriptors;
use self::races::Races;
use self::registers::Causes;
use self::shared::Shared;
use self::subgroup::{Pause, Subgroup};
use crate::fault::{FaultKind, Trap, describe_lanes};
use crate::step::Step;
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
struct Machine<'a> {
    program: &'a Program,
    dispatch: &'a Dispatch,
    observer: &'a mut dyn Observer,
    bound: Bound,
    descriptors: &'a Descriptors<'a>,
    push_constants: &'a View,
    shared: Shared,
    races: Option<Races<'a>>,
    causes: Causes,
    findings: Findings,
    workgroup: [u32; 3],
    summary: Summary,
    /// The count of steps that the present workgroup must not pass.
    last_step: u64,
}

pub(crate) fn run(program: &Program, dispatch: &Dispatch, observer: &mut dyn Observer) -> Result<Summary, Fault> {
    let subgroups = (0..program.subgroups()).map(|index| Subgroup::new(program, dispatch, index));
    let state = subgroups.collect::<Option<Vec<_>>>().zip(View::copy_of(&dispatch.push_constants));
    let (mut subgroups, push_constants) = state.ok_or_else(|| {
        let (kind, message) = (FaultKind::OutOfMemory, "out of memory".into());
        Trap { kind, step: 0, lanes: vec![0], message, notes: Vec::new() }.into_fault(program, dispatch.base)
    })?;
    if dispatch.reversed {
        subgroups.reverse();
    }
    let (bound, descriptors) = (Bound::new(program, dispatch), Descriptors::new(program, dispatch));
    let written =
        program.writes.bindings.iter().flat_map(|&binding| bound.buffers(binding)).chain(descriptors.written());
    let races = dispatch.checks.races.then(|| Races::new(program, dispatch, written));
    let mut machine = Machine {
        program,
        dispatch,
        observer,
        bound,
        descriptors: &descriptors,
        push_constants: &push_constants,
        shared: Shared::new(program.shared_bytes),
        races,
        causes: Causes::new(),
        findings: Findings::default(),
        workgroup: [0; 3],
        summary: Summary::default(),
        last_step: 0,
    };
    for ordinal in 0..dispatch.workgroups() {
        machine.workgroup = dispatch.workgroup(ordinal);
        if let Some(races) = &mut machine.races {
            races.start_workgroup(ordinal as u32);
        }
        if let Err(trap) = machine.run_workgroup(&mut subgroups) {
            return Err(trap.into_fault(program, machine.workgroup).after(machine.findings.faults));
        }
    }
    Ok(Summary { faults: machine.findings.faults, ..machine.summary })
}

impl Machine<'_> {
    fn run_workgroup(&mut self, subgroups: &mut [Subgroup]) -> Result<(), Box<Trap>> {
        self.last_step =
            self.summary.steps.saturating_add(self.dispatch.group_step_limit).min(self.dispatch.step_limit);
        self.shared.clear();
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
                check_barrier(self, first, subgroups)?;
            }
            if let (Some(races), &Step::WorkgroupBarrier(semantics)) =
                (&mut self.races, &self.program.code.steps[first.step])
            {
                races.workgroup_barrier(first.step, semantics);
            }
            for subgroup in subgroups.iter_mut().filter(|subgroup| subgroup.pause == Pause::Barrier) {
                subgroup.pass_barrier();
            }
        }
    }
}

/// Requires every invocation to be at the same instance of the barrier at which `first` waits.
fn check_barrier(machine: &mut Machine, first: &Subgroup, subgroups: &[Subgroup]) -> Result<(), Box<Trap>> {
    let instance = first.flow.instance();
    let present = |subgroup: &Subgroup| {
        let here =
            subgroup.pause == Pause::Barrier && subgroup.step == first.step && subgroup.flow.instance() == instance;
        if here { subgroup.active } else { 0 }
    };
    let Some(absentee) = subgroups.iter().find(|subgroup| present(subgroup) != subgroup.launched) else {
        return Ok(());
    };
    machine.report(FaultKind::DivergentBarrier, first.step, |_| {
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
                ("reached it from another call or in another iteration of a loop", absentee.step)
            }
            Pause::Barrier if present(absentee) == 0 => ("reached this barrier instead", absentee.step),
            Pause::Barrier => ("last branched here", absentee.last_branch(absentee.launched & !absentee.active)),
            _ => ("last branched here", absentee.last_branch(absentee.launched)),
        };
        let who = absentee.invocations(absentee.launched & !present(absentee)).next().unwrap_or(0);
        trap.with_note(format!("lane {who} {place}"), step)
    })
}
