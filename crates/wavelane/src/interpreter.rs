//! Runs SPIR-V without compiling it.

use std::sync::Arc;

use wavelane_interp::{AddressSpace, Buffer, Checks, Descriptor, FaultKind, Program, Region, View};
use wavelane_spirv::Module;

use crate::{Binding, Dispatch, Error, ErrorKind, Options};

/// The reference interpreter, and what it takes for a fault.
///
/// It shares nothing with the compiler but the reader of SPIR-V words. An access out of bounds is always a fault.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Interpreter {
    /// Faults at a barrier that not all of the workgroup reaches together. On by default.
    pub divergent_barriers: bool,
    /// Faults at an access to shared memory that races with another. On by default.
    pub races: bool,
    /// Faults when a value read from an inactive lane reaches a buffer, a branch or an address. On by default.
    pub inactive_lanes: bool,
    /// The same for unwritten variables, and for operations outside their domain, such as division by zero.
    pub undefined_values: bool,
}

impl Default for Interpreter {
    fn default() -> Self {
        Self { divergent_barriers: true, races: true, inactive_lanes: true, undefined_values: false }
    }
}

/// What an interpreted run did.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Interpreted {
    /// The entry point's name.
    pub entry: String,
    /// The lanes along each axis of a workgroup.
    pub workgroup_size: [u32; 3],
    /// The lanes in a subgroup.
    pub subgroup_size: u32,
    /// The scalar operations, each counted once for a whole subgroup.
    pub steps: u64,
    /// The share of lanes that were active in them, from 0 to 1.
    pub active_share: f64,
}

impl Interpreter {
    /// Runs a module's entry point. [`Options::wave_size`] may also be 8 or 16 here, whatever the target.
    pub fn run(&self, spirv: &[u8], options: &Options, dispatch: &mut Dispatch) -> Result<Interpreted, Error> {
        let module = Module::parse(spirv).map_err(Error::unreadable)?;
        let subgroup_size = options.wave_size.unwrap_or(options.known_target()?.default_wave().lanes());
        let robust = options.robust_buffer_access;
        let (entry, specialisations) = (options.entry.clone(), options.specialisations.clone());
        let options = wavelane_interp::Options { entry, specialisations, subgroup_size, observe_results: false };
        let program = Program::new(Arc::new(module), &options).map_err(Error::shader)?;

        for used in program.bindings() {
            let min_bytes = if robust { 0 } else { used.min_bytes };
            dispatch.require(Binding::new(used.set, used.binding), used.count != Some(1), min_bytes)?;
        }
        let push_constants = dispatch.resolved_push_constants(program.push_constant_bytes(), Dispatch::address_at)?;
        let (mut buffers, mut addresses) = (Vec::new(), AddressSpace::default());
        for (position, (Binding { set, binding, element }, bytes)) in dispatch.buffers().enumerate() {
            let descriptor = Descriptor { set, binding, element };
            let view = View::copy_of(bytes).ok_or_else(|| {
                Error::dispatch(format!("cannot hold {descriptor} in the interpreter: out of memory"))
            })?;
            let (name, address) = (descriptor.to_string().into(), Dispatch::address_at(position));
            addresses
                .map(Region { name, address, view: view.clone() })
                .map_err(|error| Error::dispatch(error.to_string()))?;
            buffers.push(Buffer { descriptor, view });
        }
        let Self { divergent_barriers: barriers, races, inactive_lanes, undefined_values } = *self;
        let run = wavelane_interp::Dispatch {
            addresses,
            push_constants,
            robust,
            step_limit: dispatch.step_limit,
            checks: Checks { barriers, races, inactive_lanes, undefined_values },
            ..wavelane_interp::Dispatch::new(dispatch.groups, buffers)
        };
        let outcome = program.run(&run, &mut ());
        for ((_, bytes), buffer) in dispatch.buffers.iter_mut().zip(&run.buffers) {
            buffer.view.read(0, bytes);
        }
        let summary = outcome.map_err(|fault| match fault.kind() {
            FaultKind::OutOfMemory => {
                Error::dispatch("cannot hold a workgroup's values in the interpreter: out of memory")
            }
            _ => Error::with_lines(ErrorKind::Fault, fault.to_string()),
        })?;
        Ok(Interpreted {
            entry: program.name().to_owned(),
            workgroup_size: program.workgroup_size(),
            subgroup_size,
            steps: summary.steps,
            active_share: summary.lane_steps as f64 / (summary.steps.max(1) * u64::from(subgroup_size)) as f64,
        })
    }
}
