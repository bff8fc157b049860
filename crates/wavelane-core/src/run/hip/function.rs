//! A kernel that HIP has loaded.

use std::sync::Arc;
use std::time::Duration;

use wavelane_isa::Target;

use super::runtime::{Module, Runtime};
use super::span::Span;
use crate::run::arguments::Values;
use crate::run::table::Table;
use crate::{Error, Kernel};

pub(crate) struct Function {
    runtime: Arc<Runtime>,
    module: Module,
}

impl Function {
    pub(super) fn load(runtime: &Arc<Runtime>, kernel: &Kernel) -> Result<Self, Error> {
        Ok(Self { runtime: runtime.clone(), module: runtime.load_module(kernel)? })
    }

    /// Runs the kernel that was loaded to its end, and gives its time on the GPU.
    pub fn launch(&self, kernel: &Kernel, values: &Values) -> Result<Duration, Error> {
        // HIP would cut a count in y or z to 32 bits without a word.
        if values.groups.iter().zip(kernel.workgroup_size()).any(|(count, size)| count.checked_mul(size).is_none()) {
            return Err(Error::dispatch("HIP cannot launch 2^32 or more invocations along one axis"));
        }
        let has_short_ids = Target::by_name(kernel.target()).is_ok_and(|target| target.ttmp_ids);
        if has_short_ids && values.groups[1..].iter().any(|&count| count > 1 << 16) {
            return Err(Error::dispatch(format_args!(
                "{} has at most 65536 workgroups in y and in z",
                kernel.target()
            )));
        }
        let mut tables = Vec::new();
        let upload = |table: &Table| Ok(tables.push_mut(Span::upload(&self.runtime, &table.bytes)?).address());
        let mut arguments = kernel.fill_arguments(values, upload)?;
        // HIP 7 refuses any bytes for a kernel whose arguments are all hidden.
        arguments.truncate(kernel.argument_layout().explicit_size());
        // Vulkan allows an empty dispatch, and HIP does not.
        if values.groups.contains(&0) {
            return Ok(Duration::ZERO);
        }
        self.runtime.launch(&self.module, values.groups, kernel.workgroup_size(), &mut arguments)
    }
}
