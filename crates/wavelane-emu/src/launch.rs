//! One dispatch of a kernel, from its parameters to its result.

use wavelane_memory::{AddressSpace, Region};

use crate::ledger::{Finding, Ledger};
use crate::schedule::Schedule;
use crate::setup::Setup;
use crate::worker::Worker;
use crate::{Error, Estimate, Fault, Kernel, Profile};

/// The grid and the arguments of one dispatch.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Launch<'a> {
    /// Workgroups in each dimension.
    pub groups: [u32; 3],
    /// Work-items in each dimension of a workgroup.
    pub group_size: [u32; 3],
    /// The explicit arguments, laid out as [`Kernel::arguments`] says. The launch fills in the hidden ones.
    pub kernarg: &'a [u8],
    /// LDS on top of what the kernel declares.
    pub dynamic_lds_bytes: u32,
    /// The most instructions that all waves together may execute.
    pub step_limit: u64,
    /// The most instructions that the waves of one workgroup may execute.
    pub group_step_limit: u64,
    /// Lets registers, LDS and scratch start with arbitrary values that count as defined.
    pub allow_undefined: bool,
    /// Runs on after a bug in the program, as hardware would, and lists it in [`Profile::faults`].
    pub keep_going: bool,
    /// The most host threads to use, or 0 for one on each core.
    pub threads: usize,
    /// Also times a sample of the workgroups, for [`Profile::estimate`].
    pub estimate: bool,
    /// For a [`BareShader`](crate::BareShader): the first SGPRs of each wave, and the read-only tables that they point
    /// to, at the top of the address space.
    pub user_sgprs: &'a [u32],
    pub driver_tables: &'a [Region],
}

impl<'a> Launch<'a> {
    pub const DEFAULT_STEP_LIMIT: u64 = 1_000_000_000;

    pub fn new(groups: [u32; 3], group_size: [u32; 3], kernarg: &'a [u8]) -> Self {
        Self {
            groups,
            group_size,
            kernarg,
            dynamic_lds_bytes: 0,
            step_limit: Self::DEFAULT_STEP_LIMIT,
            group_step_limit: u64::MAX,
            allow_undefined: false,
            keep_going: false,
            threads: 0,
            estimate: false,
            user_sgprs: &[],
            driver_tables: &[],
        }
    }
}

impl Kernel {
    /// Runs every workgroup to its end. After a fault, `memory` holds what had been stored until the threads stopped.
    ///
    /// The calling thread must have the default floating-point mode, with denormals and rounding to nearest.
    pub fn launch(&self, launch: &Launch, memory: &AddressSpace) -> Result<Profile, Error> {
        let setup = Setup::new(self, launch, memory)
            .map_err(|reason| Error::Launch(format!("kernel `{}` {reason}", self.name)))?;
        let workgroups = setup.workgroups();
        let schedule = Schedule::new(workgroups, launch.threads, Ledger::new(launch, memory));
        std::thread::scope(|scope| Worker::run(&setup, &schedule, scope, 0));
        let fault = |(place, trap): Finding| Fault {
            kernel: self.name.clone(),
            workgroup: setup.workgroup_id(place.workgroup),
            wave: place.wave,
            lane: trap.lane,
            offset: setup.program.offset(place.pc),
            instruction: setup.program.text(place.pc),
            cause: trap.cause,
            message: trap.message,
            earlier: Vec::new(),
        };
        let (bugs, end) = schedule.finish();
        let faults = bugs.into_iter().map(fault).collect();
        match end {
            Ok((sites, reading)) => {
                let estimate = || Estimate::new(reading, self, setup.lds_bytes, workgroups, setup.waves());
                let waves = workgroups * u64::from(setup.waves());
                Ok(Profile { waves, sites, faults, estimate: launch.estimate.then(estimate) })
            }
            Err(fatal) => Err(Error::Fault(Box::new(Fault { earlier: faults, ..fault(fatal) }))),
        }
    }
}
