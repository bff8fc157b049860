//! Says which accesses race, and what would order them.

use super::{Event, Mark, Race, Races};
use crate::Origin;
use crate::execute::Machine;
use crate::fault::{FaultKind, Trap};
use crate::semantics::{Class, Scope, Semantics};
use crate::step::Step;

impl Event {
    pub fn fault_kind(&self) -> FaultKind {
        match self.class() {
            Class::Shared => FaultKind::SharedMemoryRace,
            Class::Buffers | Class::Images => FaultKind::BufferRace,
        }
    }
}

/// Why a barrier between two accesses leaves them unordered.
fn shortfall(semantics: Semantics, class: Class, is_one_subgroup: bool) -> String {
    if !semantics.covers(class) {
        let names = Class::ALL.into_iter().zip(["shared memory", "buffers", "images"]);
        let covered: Vec<_> = names.filter(|it| semantics.covers(it.0)).map(|it| it.1).collect();
        let covered = if covered.is_empty() { "no memory".into() } else { format!("only {}", covered.join(" and ")) };
        let remedy = match class {
            Class::Shared => "shared memory needs workgroupBarrier() in WGSL, or barrier() in GLSL",
            Class::Buffers => {
                "buffers need storageBarrier() in WGSL, or memoryBarrierBuffer() before barrier() in GLSL"
            }
            Class::Images => "images need textureBarrier() in WGSL, or memoryBarrierImage() before barrier() in GLSL",
        };
        format!("this barrier covers {covered}; {remedy}")
    } else if !semantics.acquire || !semantics.release {
        "this barrier must both release and acquire".into()
    } else if semantics.scope == Scope::Invocation || semantics.scope == Scope::Subgroup && !is_one_subgroup {
        "this barrier's memory scope must hold both lanes".into()
    } else {
        "both lanes must reach this barrier together".into()
    }
}

impl Races<'_> {
    /// The barrier or fence after the earlier access that came closest to ordering it, and why it did not.
    fn near_miss(&self, event: &Event, race: Race) -> Option<(String, usize)> {
        let subgroup = usize::from(race.touch.invocation) / self.program.subgroup_size;
        let is_one_subgroup = subgroup == event.invocation / self.program.subgroup_size;
        let marks = [self.last_barrier, self.last_subgroup_barriers[subgroup], self.last_fences[subgroup]];
        let Mark { step, .. } = marks.into_iter().find(|mark| mark.time >= race.touch.time)?;
        let note = match self.program.code.steps[step] {
            Step::SubgroupBarrier(_) if !is_one_subgroup => {
                "this barrier orders only one subgroup; these lanes need a workgroup barrier".into()
            }
            Step::SubgroupBarrier(semantics) | Step::WorkgroupBarrier(semantics) => {
                shortfall(semantics, event.class(), is_one_subgroup)
            }
            _ => "a fence alone orders nothing between lanes; a barrier must follow it".into(),
        };
        Some((note, step))
    }

    /// `offset` is the access's, in its view or in shared memory.
    pub fn explain(&self, machine: &Machine, event: &Event, offset: usize, race: Race) -> Box<Trap> {
        let (earlier, steps) = (race.touch, &self.program.code.steps);
        let is_atomic = |step: usize| matches!(steps[step], Step::Atomic { .. });
        let is_one_workgroup = earlier.group == self.group;
        let mut who = format!("lane {}", earlier.invocation);
        if !is_one_workgroup {
            let [x, y, z] = machine.dispatch.workgroup(earlier.group.into());
            who += &format!(" of workgroup ({x}, {y}, {z})");
        }
        let memory = event.origin.map_or("shared memory".into(), |origin| machine.name(origin));
        let manner = if is_atomic(event.step) { "atomic " } else { "" };
        let access = if event.writes { "write to" } else { "read of" };
        let place = match event.origin {
            Some(Origin::Image(buffer))
                if let Some(texel) =
                    machine.descriptors.name_texel(machine.dispatch.buffers[buffer].descriptor, offset) =>
            {
                texel
            }
            _ => format!("byte {offset}"),
        };
        let message = format!("this {manner}{access} {place} of {memory} races with {who}");

        let verb = if race.kind.writes() { "wrote" } else { "read" };
        let manner = if is_atomic(earlier.step as usize) { " atomically" } else { "" };
        let other = (earlier.buffer != u16::MAX).then(|| machine.name(Origin::Buffer(earlier.buffer.into())));
        let route =
            other.filter(|other| *other != memory).map_or_else(String::new, |other| format!(" through {other}"));
        let mut near_miss = None;
        let order = &self.orders[event.class() as usize];
        let remedy = if is_atomic(event.step) && is_atomic(earlier.step as usize) {
            "; the scope of each atomic must hold both lanes"
        } else if order.lacks_only_acquire(event.invocation, earlier.agent(), earlier.time) {
            "; it was released, but an acquire at a scope that holds both lanes must come before the later access"
        } else if !is_one_workgroup {
            "; no barrier orders workgroups: that takes a second dispatch, or a release and an acquire at device scope \
            through an atomic"
        } else {
            near_miss = self.near_miss(event, race);
            let is_one_subgroup = usize::from(earlier.invocation) ^ event.invocation < self.program.subgroup_size;
            match (&near_miss, is_one_subgroup) {
                (Some(_), _) => "",
                (None, true) => ", with no barrier or subgroup barrier in between",
                (None, false) => ", with no barrier in between",
            }
        };
        let note = (format!("{who} {verb} it{manner} here{route}{remedy}"), earlier.step as usize);
        let (kind, lanes) = (event.fault_kind(), vec![event.invocation as u32]);
        Box::new(Trap { kind, step: event.step, lanes, message, notes: [note].into_iter().chain(near_miss).collect() })
    }
}
