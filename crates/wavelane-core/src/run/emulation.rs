//! Runs a code object's bytes on the emulator.

use wavelane_emu::{Cause, CodeObject, Launch};
use wavelane_memory::AddressSpace;
use wavelane_spirv::Module;
use wavelane_spirv::raw::one_line;

use crate::{Dispatch, Error, ErrorKind, Fault, FaultKind, Kernel, Profile, Site};

impl Kernel {
    /// Executes the code object's bytes on a strict emulator, which faults wherever hardware would quietly go wrong.
    ///
    /// After a fault, the buffers hold what had been stored until then.
    pub fn emulate(&self, dispatch: &mut Dispatch) -> Result<Profile, Error> {
        dispatch.with_laid_out_images(self.target(), |dispatch| self.emulate_laid_out(dispatch))
    }

    fn emulate_laid_out(&self, dispatch: &mut Dispatch) -> Result<Profile, Error> {
        let emulation = Emulation::new(self, None)?;
        let values = self.argument_layout().values(dispatch, Dispatch::address_at)?;
        let Dispatch { step_limit, allow_undefined, threads, estimate, .. } = *dispatch;
        let profile = dispatch.share(|mut space, buffers| {
            let mut position = buffers.len();
            let arguments = self.fill_arguments(&values, |table| {
                let address = Dispatch::address_at(position);
                position += 1;
                table.regions(address).try_for_each(|region| space.map(region?).map_err(Error::dispatch))?;
                Ok(address)
            })?;
            let mut launch = Launch::new(values.groups, self.workgroup_size(), &arguments);
            (launch.step_limit, launch.allow_undefined, launch.threads) = (step_limit, allow_undefined, threads);
            launch.estimate = estimate;
            emulation.run(self, &launch, &space, [0; 3])
        })?;
        Ok(Profile::new(self, &profile))
    }
}

/// A kernel's code object as the emulator has loaded it.
pub(crate) struct Emulation {
    object: CodeObject,
    /// For source lines.
    module: Option<Module>,
}

fn bug(cause: impl std::fmt::Display) -> Error {
    Error::new(ErrorKind::Bug, format_args!("a bug in Wavelane: {cause}"))
}

impl Emulation {
    pub fn new(kernel: &Kernel, module: Option<Module>) -> Result<Self, Error> {
        Ok(Self { object: CodeObject::parse(kernel.code_object()).map_err(bug)?, module })
    }

    /// `base` is the id of the first workgroup.
    pub fn run(
        &self,
        kernel: &Kernel,
        launch: &Launch,
        space: &AddressSpace,
        base: [u32; 3],
    ) -> Result<wavelane_emu::Profile, Error> {
        self.object.kernels()[0].launch(launch, space).map_err(|error| {
            let wavelane_emu::Error::Fault(stop) = error else { return Error::dispatch(error) };
            let earlier = stop.earlier.iter().filter_map(|earlier| self.fault(kernel, earlier, base));
            let error = match (self.fault(kernel, &stop, base), stop.cause) {
                (None, Cause::OutOfMemory) => return Error::dispatch(stop.message),
                (None, _) => bug(&stop),
                (Some(fault), Cause::Undefined) => {
                    Error::faulted(format!("{} (`--allow undefined` lets this pass)", one_line(&stop)), vec![fault])
                }
                (Some(fault), _) => Error::faulted(one_line(&stop), earlier.chain([fault]).collect()),
            };
            error.at(kernel.origin(stop.offset))
        })
    }

    /// `None` if the kernel's author is not to blame.
    pub fn fault(&self, kernel: &Kernel, fault: &wavelane_emu::Fault, base: [u32; 3]) -> Option<Fault> {
        let kind = match fault.cause {
            Cause::OutOfRange => FaultKind::OutOfRange,
            Cause::Misaligned => FaultKind::Misaligned,
            Cause::Undefined | Cause::UnfitImage => FaultKind::UndefinedValue,
            Cause::StaleScalarLoad => FaultKind::StaleRead,
            Cause::SplitMatrix => FaultKind::DivergentBarrier,
            Cause::Trap => FaultKind::Unreachable,
            Cause::StepLimit => FaultKind::StepLimit,
            _ => return None,
        };
        Some(Fault {
            kind,
            kernel: kernel.entry().into(),
            workgroup: [0, 1, 2].map(|axis| base[axis].wrapping_add(fault.workgroup[axis])),
            lane: fault.lane.map(|lane| fault.wave * kernel.wave_size() + lane),
            message: fault.message.clone(),
            site: Site::new(kernel.origin(fault.offset), self.module.as_ref()),
            notes: Vec::new(),
        })
    }
}
