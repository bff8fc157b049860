//! A kernel that a device is ready to launch.

use std::sync::OnceLock;

use super::code::{Code, Needs};
use super::{Device, Launch};
use crate::{Binding, Dispatch, Error, ErrorKind, Fault, Kernel, Options, Profile, Resource};

/// One entry point on one [`Device`]. Several threads may launch it at once.
pub struct LoadedKernel {
    device: Device,
    spirv: Vec<u8>,
    options: Options,
    code: Code,
    /// For launches that write what `code` takes to be constant. It is compiled at the first.
    aliased_code: OnceLock<Result<Code, Error>>,
    needs: Needs,
}

impl LoadedKernel {
    pub(super) fn new(device: &Device, spirv: &[u8], options: &Options) -> Result<Self, Error> {
        let code = Code::new(device, spirv, options)?;
        let (device, spirv, options) = (device.clone(), spirv.to_vec(), options.clone());
        Ok(Self { device, spirv, options, needs: code.needs(), code, aliased_code: OnceLock::new() })
    }

    /// Its machine code and statistics. The interpreter has none.
    pub fn compiled(&self) -> Option<&Kernel> {
        self.code.compiled()
    }

    /// The bindings that it uses, in order. An array is there once, as its element 0.
    pub fn bindings(&self) -> impl Iterator<Item = Binding> {
        self.needs.bindings.keys().copied()
    }

    /// Those of its [bindings](Self::bindings) that are images and samplers, with each type that it declares there.
    pub fn resources(&self) -> impl Iterator<Item = (Binding, Resource)> {
        self.needs.resources.iter().copied()
    }

    /// Runs the kernel to its end. With [`Launch::keep_going`] it gives the faults that it went past; otherwise the
    /// first is the error.
    pub fn launch(&self, launch: &Launch) -> Result<Vec<Fault>, Error> {
        self.code_for(launch)?.launch(&self.device, &self.options, launch)
    }

    /// Does what [`launch`](Self::launch) does, and gives a profile with an estimate too. It needs the emulator.
    pub fn profile(&self, launch: &Launch) -> Result<(Vec<Fault>, Profile), Error> {
        self.code_for(launch)?.profile(&self.device, launch)
    }

    fn code_for(&self, launch: &Launch) -> Result<&Code, Error> {
        self.require(launch)?;
        if self.options.aliased_buffers || !self.may_write_constants(launch) {
            return Ok(&self.code);
        }
        let options = || Options { aliased_buffers: true, ..self.options.clone() };
        self.aliased_code
            .get_or_init(|| Code::new(&self.device, &self.spirv, &options()))
            .as_ref()
            .map_err(Clone::clone)
    }

    /// Whether a buffer that the code may write overlaps one that it may take to be constant.
    fn may_write_constants(&self, launch: &Launch) -> bool {
        let used = |(binding, memory): (&Binding, &super::Memory)| {
            Some((memory.extent(), *self.needs.bindings.get(&binding.first())?))
        };
        let mut buffers: Vec<_> = launch.buffers.iter().filter_map(used).collect();
        buffers.sort_by_key(|(extent, _)| extent.start);
        let (mut written_end, mut constant_end) = (0, 0);
        buffers.into_iter().any(|(extent, used)| {
            let overlaps =
                used.may_write && extent.start < constant_end || used.may_assume_constant && extent.start < written_end;
            written_end = written_end.max(if used.may_write { extent.end } else { 0 });
            constant_end = constant_end.max(if used.may_assume_constant { extent.end } else { 0 });
            overlaps
        })
    }

    fn require(&self, launch: &Launch) -> Result<(), Error> {
        if launch.base != [0; 3] && !self.options.dispatch_base {
            return Err(Error::new(
                ErrorKind::Options,
                "a first workgroup is given, but the kernel was not made to take one",
            ));
        }
        if let Some((binding, _)) = launch.buffers.iter().find(|(_, memory)| memory.len() > Dispatch::BUFFER_LIMIT) {
            return Err(Error::dispatch(format_args!(
                "binding {binding} is over the limit of {} bytes",
                Dispatch::BUFFER_LIMIT
            )));
        }
        launch.images.require_room(self.options.known_target()?.name, |binding| launch.buffers[&binding].len())?;
        let (needed, given) = (self.needs.push_constant_bytes, launch.push_constants.len());
        match given.next_multiple_of(4) as u64 >= needed {
            true => Ok(()),
            false => {
                Err(Error::dispatch(format_args!("the kernel needs {needed} bytes of push constants, but has {given}")))
            }
        }
    }
}
