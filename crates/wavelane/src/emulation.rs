//! Runs a code object's bytes on the emulator.

use std::collections::BTreeMap;

use wavelane_emu::{Cause, Class, CodeObject, Launch};
use wavelane_memory::{AddressSpace, Region, View};

use crate::arguments::Placement;
use crate::{Dispatch, Error, ErrorKind, Kernel};

/// What an emulated run executed. An instruction counts once for a whole wave; these are not timings.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Profile {
    /// The waves that ran.
    pub waves: u64,
    /// The whole run.
    pub total: Work,
    /// By the unit that executes them, such as "vector ALU".
    pub by_class: Vec<(&'static str, Work)>,
    /// By the word offset of the SPIR-V instruction that they were made for.
    pub by_origin: Vec<(u32, Work)>,
}

/// Some executed instructions.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Work {
    /// How many there were.
    pub instructions: u64,
    /// The lanes that were on, summed over the vector instructions among them.
    pub active_lanes: u64,
    /// The lanes that were off, which is what divergence costs.
    pub idle_lanes: u64,
}

impl Work {
    /// The share of lanes that were on, from 0 to 1. It is 1 if there was no vector instruction.
    pub fn active_share(&self) -> f64 {
        if self.idle_lanes == 0 { 1.0 } else { self.active_lanes as f64 / (self.active_lanes + self.idle_lanes) as f64 }
    }
}

impl std::ops::AddAssign for Work {
    fn add_assign(&mut self, other: Self) {
        self.instructions += other.instructions;
        self.active_lanes += other.active_lanes;
        self.idle_lanes += other.idle_lanes;
    }
}

struct Emulated {
    memory: AddressSpace,
    /// The position that the next table takes, after the buffers.
    next: usize,
}

impl Emulated {
    fn map(&mut self, name: &str, address: u64, bytes: &[u8]) -> Result<View, Error> {
        let view =
            View::copy_of(bytes).ok_or_else(|| Error::dispatch(format_args!("cannot copy {name}: out of memory")))?;
        self.memory.map(Region { name: name.into(), address, view: view.clone() }).map_err(Error::dispatch)?;
        Ok(view)
    }
}

impl Placement for Emulated {
    fn address(&self, position: usize) -> u64 {
        Dispatch::address_at(position)
    }

    fn upload(&mut self, table: Vec<u8>) -> Result<u64, Error> {
        let address = self.address(self.next);
        self.next += 1;
        self.map("the table of a buffer array", address, &table)?;
        Ok(address)
    }
}

fn bug(cause: impl std::fmt::Display) -> Error {
    Error::new(ErrorKind::Bug, format_args!("a bug in Wavelane: {cause}"))
}

impl Kernel {
    /// Executes the code object's bytes on a strict emulator, which faults wherever hardware would quietly go wrong.
    ///
    /// After a fault, the buffers hold what had been stored until then.
    pub fn emulate(&self, dispatch: &mut Dispatch) -> Result<Profile, Error> {
        let object = CodeObject::parse(self.code_object()).map_err(bug)?;
        let mut device = Emulated { memory: AddressSpace::default(), next: dispatch.buffers.len() };
        let arguments = self.argument_layout().fill(dispatch, &mut device)?;
        let views = dispatch.buffers.iter().enumerate().map(|(position, (binding, bytes))| {
            device.map(&format!("binding {binding}"), Dispatch::address_at(position), bytes)
        });
        let views: Vec<View> = views.collect::<Result<_, _>>()?;
        let mut launch = Launch::new(dispatch.groups, self.workgroup_size(), &arguments);
        (launch.step_limit, launch.allow_undefined) = (dispatch.step_limit, dispatch.allow_undefined);
        let outcome = object.kernels()[0].launch(&launch, &device.memory);
        views.iter().zip(&mut dispatch.buffers).for_each(|(view, (_, bytes))| view.read(0, bytes));
        match outcome {
            Ok(profile) => Ok(self.summarise(&profile)),
            Err(wavelane_emu::Error::Fault(fault)) if fault.cause == Cause::OutOfMemory => {
                Err(Error::dispatch(fault.message))
            }
            Err(wavelane_emu::Error::Fault(fault)) => {
                let error = match fault.cause {
                    Cause::MissingWait | Cause::Hazard | Cause::Disputed | Cause::IllegalInstruction => bug(&fault),
                    Cause::Undefined => {
                        Error::new(ErrorKind::Fault, format_args!("{fault} (`--allow undefined` lets this pass)"))
                    }
                    _ => Error::new(ErrorKind::Fault, &fault),
                };
                Err(error.at(self.origin(fault.offset)))
            }
            Err(error) => Err(Error::dispatch(error)),
        }
    }

    fn summarise(&self, profile: &wavelane_emu::Profile) -> Profile {
        let (mut total, mut by_class, mut by_origin) =
            (Work::default(), BTreeMap::<Class, Work>::new(), BTreeMap::new());
        for site in &profile.sites {
            let work =
                Work { instructions: site.executions, active_lanes: site.active_lanes, idle_lanes: site.idle_lanes };
            total += work;
            *by_class.entry(site.class).or_default() += work;
            if let Some(origin) = self.origin(site.offset) {
                *by_origin.entry(origin).or_default() += work;
            }
        }
        let by_class = by_class.into_iter().map(|(class, work)| (class.name(), work)).collect();
        Profile { waves: profile.waves, total, by_class, by_origin: by_origin.into_iter().collect() }
    }
}
